/* Runs a model that is being quantized over its samples, with probes in it. */
#include "api/quantize/quantize.h"
#include "api/run/program.h"
#include "pass/quantize/calibration.h"

typedef struct {
    const Probing *probing;
    int64_t run;
    tensel_program program;
    tensel_instance *instance;
} Runs;

Status tell_progress(const QuantizeRequest *request, const char *stage, int64_t done, int64_t total)
{
    Context *cx = request->model->owner.cx;
    tensel_progress progress = request->options.progress;
    TRY(check_cancelled(cx, NULL));
    return !progress.update || progress.update(progress.user, stage, done, total)
               ? STATUS_OK
               : error_at(cx, NULL, "quantizing was stopped");
}

static Status observe_probe(void *user, const Op *op, const Array *operands, const Array *results)
{
    (void)results;
    const Runs *runs = user;
    int probe = probe_number(op);
    return probe < 0 ? STATUS_OK : runs->probing->observe(runs->probing->user, runs->run, probe, operands[0].data);
}

static void free_instance(void *runs)
{
    tensel_instance_free(((Runs *)runs)->instance);
}

static Status compile_and_run(QuantizeRequest *request, Arena *arena, const Probing *probing)
{
    tensel_model *model = request->model;
    Context *cx = model->owner.cx;
    Runs *runs = NEW(arena, Runs);
    runs->probing = probing;
    runs->program = (tensel_program){
        model,
        {host_target() ? TENSEL_ENGINE_NATIVE : TENSEL_ENGINE_REFERENCE},
        .inputs = model->inputs,
        .state = request->export.state,
        .function = copy_with_probes(cx, arena, request->export.function, model->outputs.count, probing->watched),
        .observer = {observe_probe, runs},
    };
    TRY(host_target() ? native_compile(cx, arena, &runs->program) : reference_compile(cx, &runs->program));
    arena_on_free(arena, free_instance, runs);
    request->cause = tensel_instance_new(&runs->program, request->options.threads, &runs->instance);
    for (; !request->cause && runs->run < probing->run_count; runs->run++) {
        TRY(tell_progress(request, probing->stage, runs->run, probing->run_count));
        request->cause = tensel_run(runs->instance,
                                    request->samples.at[runs->run * request->samples.count / probing->run_count], NULL);
    }
    return request->cause ? STATUS_ERROR : tell_progress(request, probing->stage, runs->run, probing->run_count);
}

Status run_with_probes(QuantizeRequest *request, const Probing *probing)
{
    if (!probing->run_count || !probing->watched.count)
        return STATUS_OK;
    Arena *arena = arena_new(request->model->owner.cx->heap);
    Status status = compile_and_run(request, arena, probing);
    arena_free(arena);
    return status;
}
