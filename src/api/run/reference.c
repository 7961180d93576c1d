/* The reference engine: the evaluator on the caller's buffers. */
#include <string.h>

#include "api/entry.h"
#include "api/run/instance.h"
#include "eval/eval.h"
#include "pass/pipeline.h"

Status reference_compile(Context *cx, tensel_program *program)
{
    program->device_count = 1; /* the evaluator plays them all */
    return prepare_for_evaluator(cx, op_parent(program->function));
}

/* These two take a buffer from `*buffers` for each leaf of the type. */
static Array gather(Arena *arena, const Type *type, const void *const **buffers)
{
    if (type->kind != TYPE_TUPLE)
        return (Array){type, *(*buffers)++};
    Array *members = NEW_ARRAY(arena, Array, type->members.count);
    for (int i = 0; i < type->members.count; i++)
        members[i] = gather(arena, type->members.at[i], buffers);
    return (Array){type, .members = members};
}

static void scatter(const Array *array, void *const **buffers)
{
    if (array->type->kind == TYPE_TUPLE) {
        for (int i = 0; i < array->type->members.count; i++)
            scatter(&array->members[i], buffers);
        return;
    }
    void *buffer = *(*buffers)++;
    if (array->type->kind == TYPE_TENSOR && type_bytes(array->type) > 0)
        memcpy(buffer, array->data, (size_t)type_bytes(array->type));
}

Status reference_evaluate(Context *cx, Arena *arena, const Op *function, const void *const *inputs,
                          const EvalOptions *options, const Array **results)
{
    Values parameters = entry_arguments(function);
    Array *arguments = NEW_ARRAY(arena, Array, parameters.count);
    for (int i = 0; i < parameters.count; i++)
        arguments[i] = gather(arena, parameters.at[i]->type, &inputs);
    Array *made = NEW_ARRAY(arena, Array, entry_result_types(function).count);
    *results = made;
    return eval_on_devices(cx, arena, function, arguments, options, made);
}

typedef struct {
    const tensel_program *program;
    const void *const *inputs;
    void *const *outputs;
} RunRequest;

static Status run(Context *cx, Arena *scratch, void *argument)
{
    RunRequest *request = argument;
    const Op *function = request->program->function;
    const Array *results;
    TRY(reference_evaluate(cx, scratch, function, request->inputs, &request->program->observer, &results));
    Types declared = entry_result_types(function);
    for (int i = 0; i < declared.count; i++) {
        /* A dynamic op can give another shape than it declares, which would overrun the caller's buffer. */
        if (results[i].type != declared.at[i] &&
            (results[i].type->kind != TYPE_TENSOR || !dims_equal(results[i].type->shape, declared.at[i]->shape)))
            return op_error(cx, function, "gave a result of another shape than it declares");
        scatter(&results[i], &request->outputs);
    }
    return STATUS_OK;
}

tensel_error *reference_run(tensel_instance *instance)
{
    const tensel_program *program = instance->program;
    return owner_call_watching(&program->model->owner, instance->owner.cx->cancelled, run,
                               &(RunRequest){program, instance->all_inputs, instance->all_outputs});
}
