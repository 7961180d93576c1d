/* The native engine: generated machine code, and the host that it calls back. */
#include <errno.h>
#include <string.h>

#include "api/run/instance.h"
#include "dialect/ops.h"
#include "eval/registered.h"
#include "ir/symbol.h"
#include "pass/pipeline.h"
#include "pass/shard/shard.h"
#include "support/file.h"

/* Now, rather than on the first run that reaches them. */
static Status check_host_ops(Context *cx, Generated *generated)
{
    Status status = STATUS_OK;
    for (int i = 0; i < generated->host_ops.count; i++) {
        const Op *op = generated->host_ops.at[i];
        if (registered_call(cx, op) || op_is_exchange(op))
            generated->evaluator_ops -= op->results.count > 0;
        else if (!eval_supports(op))
            status = op_error(cx, op, "is not an op that can be run");
    }
    return status;
}

typedef struct {
    Host host;
    const Heap *heap;
} Preparer;

/* Weights that have been packed need not stay in memory twice. */
static void drop_packed_weights(Host *host, int64_t kernel)
{
    if (kernel < 0)
        file_drop_pages(((Preparer *)host)->heap);
}

static Status prepare_weights(Context *cx, const tensel_program *program)
{
    const Generated *generated = &program->generated;
    Arena *scratch = arena_new(cx->heap);
    Pool *pool = pool_new(scratch, pool_default_threads(), (size_t)generated->scratch_bytes);
    Preparer preparer = {{pool, pool_scratch(pool), .enter_kernel = drop_packed_weights, .cancelled = cx->cancelled},
                         cx->heap};
    EntryFunction *preparation = (EntryFunction *)program->code.functions[generated->preparation];
    int64_t failure = preparation(NULL, NULL, arena_allocate_blob(scratch, (size_t)generated->preparation_arena_bytes),
                                  &preparer.host);
    arena_free(scratch);
    return failure ? error_at(cx, NULL, "cancelled") : STATUS_OK;
}

Status native_compile(Context *cx, Arena *arena, tensel_program *program)
{
    Op *module = op_parent(program->function);
    GridPlace grid;
    TRY(needed_grid(cx, module, &grid));
    program->device_count = (int)grid_size(grid);
    TRY(prepare_for_codegen(cx, module, !program->options.no_fold));
    program->function = symbol_find(module, program->model->entry);
    if (op_body(program->function, 0)->last->kind != OP_FUNC_RETURN)
        return op_error(cx, program->function, "cannot be compiled: its first block does not end in a return");
    /* Code for export is made on any processor, but its weights are packed ahead only where we can run that step. */
    const Target *target = program->standalone ? baseline_target() : host_target();
    CodegenOptions options = {program->options.profile, !program->options.no_fold && target->is_supported(),
                              program->standalone, program->model->isolates_buffers};
    TRY(generate_code(cx, arena, program->function, target->vectors, &options, &program->generated));
    program->custom_calls = cx->custom_calls;
    TRY(check_host_ops(cx, &program->generated));
    if (program->standalone && program->generated.preparation < 0)
        return STATUS_OK;
    if (target->compile(arena, &program->generated.module, &program->code) != STATUS_OK)
        return error_at(cx, NULL, "the system refuses memory for machine code: %s", strerror(errno));
    return program->generated.preparation >= 0 ? prepare_weights(cx, program) : STATUS_OK;
}

typedef struct {
    const Op *op;
    const Word *buffers;
    const EvalOptions *observer;
    const char *message; /* of a registered call that has failed */
} HostRequest;

static Status evaluate_on_buffers(Context *cx, Arena *scratch, void *argument)
{
    const HostRequest *request = argument;
    const Op *op = request->op;
    Values captures = op_captures(scratch, op);
    int count = op->operands.count + captures.count;
    Array *inputs = NEW_ARRAY(scratch, Array, count), *results = NEW_ARRAY(scratch, Array, op->results.count);
    for (int i = 0; i < count; i++) {
        const Value *value = i < op->operands.count ? op_operand(op, i) : captures.at[i - op->operands.count];
        inputs[i] = (Array){value->type, request->buffers[i].pointer};
    }
    TRY(eval_op(cx, scratch, op, inputs, results));
    if (request->observer->observe)
        TRY(request->observer->observe(request->observer->user, op, inputs, results));
    for (int i = 0; i < op->results.count; i++) {
        int64_t size = type_bytes(op->results.at[i]->type);
        if (results[i].type->kind == TYPE_TENSOR && type_bytes(results[i].type) != size)
            return op_error(cx, op, "gave a result of another shape than it declares");
        if (size > 0)
            memmove(request->buffers[count + i].pointer, results[i].data, (size_t)size);
    }
    return STATUS_OK;
}

static tensel_instance *instance_of(Host *host)
{
    return (tensel_instance *)((char *)host - offsetof(tensel_instance, host));
}

static Status report_call(Context *cx, Arena *scratch, void *argument)
{
    (void)scratch;
    const HostRequest *request = argument;
    return report_failed_call(cx, request->op, request->message);
}

static Status report_link(Context *cx, Arena *scratch, void *argument)
{
    (void)scratch;
    const HostRequest *request = argument;
    if (!request->op)
        return error_at(cx, NULL, "cannot finish the run: %s", request->message);
    return error_at(cx, op_source(cx, request->op), "'%s' cannot be completed: %s",
                    op_string(request->op, "collective"), request->message);
}

static int64_t evaluate(Host *host, int64_t number, const Word *buffers)
{
    tensel_instance *instance = instance_of(host);
    const tensel_program *program = instance->program;
    HostRequest request = {program->generated.host_ops.at[number], buffers, &program->observer};
    if (instance->call_sites[number]) {
        request.message = call_site_run(instance->call_sites[number], buffers);
        instance->error = request.message ? owner_call(&instance->owner, report_call, &request) : NULL;
    } else if (op_is_exchange(request.op)) {
        request.message = link_exchange(&instance->link, request.op, number, buffers);
        instance->error = request.message ? owner_call(&instance->owner, report_link, &request) : NULL;
    } else {
        instance->error = (instance->model_is_held ? owner_call_helping : owner_call_watching)(
            &program->model->owner, instance->owner.cx->cancelled, evaluate_on_buffers, &request);
    }
    return instance->error != NULL;
}

static void enter_kernel(Host *host, int64_t kernel)
{
    profile_enter(instance_of(host)->profile, kernel);
}

void native_lend(tensel_instance *instance, Pool *pool, void *arena)
{
    instance->arena = arena;
    instance->host.pool = pool;
    instance->host.scratch = pool_scratch(pool);
}

void native_set_up(tensel_instance *instance, int threads)
{
    const Generated *generated = &instance->program->generated;
    Arena *arena = instance->owner.cx->arena;
    instance->host = (Host){.evaluate = evaluate, .enter_kernel = enter_kernel};
    if (!instance->bare)
        native_lend(instance, pool_new(arena, threads, (size_t)generated->scratch_bytes),
                    arena_allocate_blob(arena, (size_t)generated->arena_bytes));
    instance->owner.cx->custom_calls = instance->program->custom_calls;
    instance->call_sites = NEW_ARRAY(arena, CallSite *, generated->host_ops.count);
    for (int i = 0; i < generated->host_ops.count; i++)
        instance->call_sites[i] = call_site_new(instance->owner.cx, arena, generated->host_ops.at[i]);
    if (instance->program->options.profile)
        instance->profile = profile_new(arena, generated->kernels.count);
}

tensel_error *native_run(tensel_instance *instance)
{
    const tensel_program *program = instance->program;
    EntryFunction *entry = (EntryFunction *)program->code.functions[program->generated.entry];
    instance->host.cancelled = instance->owner.cx->cancelled;
    instance->link.has_failed = false;
    instance->running = true;
    if (instance->profile)
        profile_start_run(instance->profile);
    int64_t failure = entry(instance->all_inputs, instance->all_outputs, instance->arena, &instance->host);
    if (instance->profile)
        profile_end_run(instance->profile);
    instance->running = false;
    if (failure < 0)
        return instance_cancelled(instance, program->generated.kernels.at[-1 - failure].op);
    if (failure)
        return instance->error;
    const char *message = link_finish(&instance->link);
    return message ? owner_call(&instance->owner, report_link, &(HostRequest){.message = message}) : NULL;
}
