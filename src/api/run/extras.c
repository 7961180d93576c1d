/* What an instance adds to the caller's buffers: a model's variables, and the sizes of its bounded outputs. */
#include <string.h>

#include "api/run/instance.h"

static size_t variable_bytes(const tensel_instance *instance, int index)
{
    return (size_t)type_bytes(instance->program->state.at[index].type);
}

static void set_up_outputs(tensel_instance *instance, Arena *arena)
{
    const tensel_program *program = instance->program;
    for (int i = 0; i < program->outputs.count; i++) {
        tensel_tensor output = program->outputs.at[i];
        output.type.shape = arena_copy(arena, output.type.shape, (size_t)output.type.rank * sizeof(int64_t));
        PUSH(arena, instance->actual_outputs, output);
    }
    instance->sizes = NEW_ARRAY(arena, int32_t, program->sized_axes.count);
    for (int i = 0; i < program->sized_axes.count; i++)
        instance->all_outputs[program->outputs.count + program->state.count + i] = &instance->sizes[i];
}

void extras_set_up(tensel_instance *instance)
{
    const tensel_program *program = instance->program;
    Context *cx = instance->owner.cx;
    State state = program->state;
    instance->all_inputs = NEW_ARRAY(cx->arena, const void *, program->inputs.count + state.count);
    instance->all_outputs =
        NEW_ARRAY(cx->arena, void *, program->outputs.count + state.count + program->sized_axes.count);
    for (int i = 0; i < state.count; i++) {
        tensel_tensor variable = {state.at[i].name,
                                  .data = arena_allocate_blob(cx->arena, variable_bytes(instance, i))};
        type_to_public(cx, state.at[i].type, &variable.type);
        PUSH(cx->arena, instance->state, variable);
        instance->all_outputs[program->outputs.count + i] = arena_allocate_blob(cx->arena, variable_bytes(instance, i));
    }
    set_up_outputs(instance, cx->arena);
    tensel_instance_reset(instance);
}

void extras_begin_run(tensel_instance *instance, const void *const *inputs, void *const *outputs)
{
    const tensel_program *program = instance->program;
    for (int i = 0; i < program->inputs.count; i++)
        instance->all_inputs[i] = inputs[i];
    for (int i = 0; i < instance->state.count; i++)
        instance->all_inputs[program->inputs.count + i] = instance->state.at[i].data;
    for (int i = 0; i < program->outputs.count; i++)
        instance->all_outputs[i] = outputs[i];
}

/* Closes the gaps that a smaller size along `axis` leaves in the buffer. */
static void shrink_output(tensel_tensor *output, int axis, int64_t size)
{
    int64_t *shape = (int64_t *)output->type.shape, runs = dims_product((Dims){shape, axis});
    size_t entry =
        tensel_type_bytes((tensel_type){output->type.element, output->type.rank - axis - 1, shape + axis + 1});
    size_t from = entry * (size_t)shape[axis], to = entry * (size_t)size;
    for (int64_t run = 1; to && to < from && run < runs; run++)
        memmove((char *)output->data + (size_t)run * to, (char *)output->data + (size_t)run * from, to);
    shape[axis] = size;
}

void extras_end_run(tensel_instance *instance)
{
    const tensel_program *program = instance->program;
    for (int i = 0; i < instance->state.count; i++) {
        void **next = &instance->all_outputs[program->outputs.count + i], *previous = instance->state.at[i].data;
        instance->state.at[i].data = *next;
        *next = previous;
    }
    SizedAxes sized = program->sized_axes;
    for (int i = 0; i < sized.count; i++) {
        int result = sized.at[i].result, axis = sized.at[i].axis;
        ((int64_t *)instance->actual_outputs.at[result].type.shape)[axis] =
            program->outputs.at[result].type.shape[axis];
    }
    for (int i = 0; i < sized.count; i++) {
        tensel_tensor output = instance->actual_outputs.at[sized.at[i].result];
        output.data = instance->all_outputs[sized.at[i].result];
        shrink_output(&output, sized.at[i].axis, instance->sizes[i]);
    }
}

void tensel_instance_reset(tensel_instance *instance)
{
    for (int i = 0; i < instance->state.count; i++) {
        Bytes initial = instance->program->state.at[i].initial->bytes;
        for (size_t at = 0, size = variable_bytes(instance, i); at < size; at += initial.size)
            memcpy((char *)instance->state.at[i].data + at, initial.at, initial.size);
    }
}

tensel_tensors tensel_instance_state(const tensel_instance *instance)
{
    return tensor_list_view(instance->state);
}

tensel_tensors tensel_instance_outputs(const tensel_instance *instance)
{
    return tensor_list_view(instance->actual_outputs);
}
