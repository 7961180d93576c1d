/* Running programs. */
#include "api/model.h"

typedef struct {
    tensel_instance *instance;
    int threads;
} SetUpRequest;

static bool is_native(const tensel_instance *instance)
{
    return instance->program->options.engine == TENSEL_ENGINE_NATIVE;
}

static Status set_up(Context *cx, Arena *scratch, void *argument)
{
    (void)scratch;
    const SetUpRequest *request = argument;
    if (request->threads < 0 || request->threads > TENSEL_MOST_THREADS)
        return error_at(cx, NULL, "cannot run on %d threads; the most is %d", request->threads, TENSEL_MOST_THREADS);
    extras_set_up(request->instance);
    if (is_native(request->instance))
        native_set_up(request->instance, request->threads ? request->threads : pool_default_threads());
    return STATUS_OK;
}

tensel_error *tensel_instance_new(const tensel_program *program, int threads, tensel_instance **instance)
{
    *instance = owner_new(&program->model->owner.environment, sizeof **instance);
    if (!*instance)
        return error_out_of_memory();
    (*instance)->program = program;
    tensel_error *error = owner_call(&(*instance)->owner, set_up, &(SetUpRequest){*instance, threads});
    if (error) {
        tensel_instance_free(*instance);
        *instance = NULL;
    }
    return error;
}

void tensel_instance_free(tensel_instance *instance)
{
    owner_free((Owner *)instance);
}

void tensel_instance_set_cancellation(tensel_instance *instance, const tensel_cancellation *cancellation)
{
    owner_watch(&instance->owner, cancellation);
}

tensel_error *tensel_run(tensel_instance *instance, const void *const *inputs, void *const *outputs)
{
    extras_begin_run(instance, inputs, outputs);
    tensel_error *error = is_native(instance)
                              ? native_run(instance)
                              : reference_run(instance->program, instance->all_inputs, instance->all_outputs);
    if (!error)
        extras_end_run(instance);
    return error;
}
