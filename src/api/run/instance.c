/* Running programs. */
#include "api/run/instance.h"

#include "tensel/workspace.h"

typedef struct {
    tensel_instance *instance;
    int threads;
    bool bare;
    const tensel_network *network; /* NULL unless the caller brings the other devices */
} SetUpRequest;

static bool is_native(const tensel_instance *instance)
{
    return instance->program->options.engine == TENSEL_ENGINE_NATIVE;
}

Status settle_threads(Context *cx, int *threads)
{
    if (*threads < 0 || *threads > TENSEL_MAX_THREADS)
        return error_at(cx, NULL, "cannot run on %d threads; the most is %d", *threads, TENSEL_MAX_THREADS);
    *threads = *threads ? *threads : pool_default_threads();
    return STATUS_OK;
}

static Status join_network(Context *cx, tensel_instance *instance, tensel_network network)
{
    if (!is_native(instance))
        return error_at(cx, NULL, "the reference engine runs all devices in one process");
    if (network.device_count != instance->program->device_count || network.device < 0 ||
        network.device >= network.device_count)
        return error_at(cx, NULL, "the program is for %d devices, so it cannot run as number %d of %d",
                        instance->program->device_count, network.device, network.device_count);
    instance->link = link_new(cx->arena, network);
    return STATUS_OK;
}

static Status set_up(Context *cx, Arena *scratch, void *argument)
{
    (void)scratch;
    SetUpRequest *request = argument;
    tensel_instance *instance = request->instance;
    TRY(settle_threads(cx, &request->threads));
    if (request->network)
        TRY(join_network(cx, instance, *request->network));
    else
        request->threads = (int)max64(request->threads / instance->program->device_count, 1);
    instance->bare = request->bare;
    extras_set_up(instance);
    if (is_native(instance))
        native_set_up(instance, request->threads);
    return STATUS_OK;
}

static tensel_error *new_instance(const tensel_program *program, SetUpRequest request, tensel_instance **instance)
{
    *instance = request.instance = owner_new(&program->model->owner.environment, sizeof **instance);
    if (!*instance)
        return error_out_of_memory();
    (*instance)->program = program;
    tensel_error *error = owner_call(&(*instance)->owner, set_up, &request);
    if (!error && !request.network && program->device_count > 1)
        error = team_start(*instance, request.threads);
    if (error) {
        tensel_instance_free(*instance);
        *instance = NULL;
    }
    return error;
}

tensel_error *tensel_instance_new(const tensel_program *program, int threads, tensel_instance **instance)
{
    return new_instance(program, (SetUpRequest){.threads = threads}, instance);
}

/* A workspace has the memory of one device, so a program for several keeps its own. */
tensel_error *tensel_instance_new_bare(const tensel_program *program, tensel_instance **instance)
{
    bool bare = program->device_count == 1;
    return new_instance(program, (SetUpRequest){.threads = bare ? 1 : 0, .bare = bare}, instance);
}

tensel_error *tensel_instance_new_device(const tensel_program *program, int threads, const tensel_network *network,
                                         tensel_instance **instance)
{
    return new_instance(program, (SetUpRequest){.threads = threads, .network = network}, instance);
}

void tensel_instance_free(tensel_instance *instance)
{
    owner_free((Owner *)instance);
}

void tensel_instance_set_cancellation(tensel_instance *instance, const tensel_cancellation *cancellation)
{
    owner_watch(&instance->owner, cancellation);
}

static Status report_cancelled(Context *cx, Arena *scratch, void *op)
{
    (void)scratch;
    return check_cancelled(cx, op ? op_source(cx, op) : NULL);
}

/* The cancellation may have been reset since the run saw it, so this watches one that cannot be. */
tensel_error *instance_cancelled(tensel_instance *instance, const Op *op)
{
    return owner_call_watching(&instance->owner, &(int32_t){1}, report_cancelled, (void *)op);
}

tensel_error *instance_run(tensel_instance *instance, const void *const *inputs, void *const *outputs)
{
    if (__atomic_load_n(instance->owner.cx->cancelled, __ATOMIC_RELAXED))
        return instance_cancelled(instance, NULL);
    extras_begin_run(instance, inputs, outputs);
    tensel_error *error = instance->team        ? team_run(instance->team)
                          : is_native(instance) ? native_run(instance)
                                                : reference_run(instance);
    if (!error)
        extras_end_run(instance);
    return error;
}

static Status refuse_bare(Context *cx, Arena *scratch, void *argument)
{
    (void)scratch;
    (void)argument;
    return error_at(cx, NULL, "a bare instance needs a workspace; run it with tensel_run_in");
}

tensel_error *tensel_run(tensel_instance *instance, const void *const *inputs, void *const *outputs)
{
    return instance->bare ? owner_call(&instance->owner, refuse_bare, NULL) : instance_run(instance, inputs, outputs);
}
