/* Ops that only move elements. */
#include "eval/array.h"
#include "eval/rules.h"

static Status give_view(Step *step, View view)
{
    step->results[0] = array_from_view(step, step->results[0].type, step->operands[0], view);
    return STATUS_OK;
}

/* The result's own type may differ in how it is quantized. */
static Status give_elements(Step *step, Array array)
{
    array.type = step->results[0].type;
    step->results[0] = array;
    return STATUS_OK;
}

Status eval_constant(Step *step)
{
    const Attribute *value = op_attribute(step->op, "value");
    if (value->kind != ATTRIBUTE_DENSE || (!value->splat && (int64_t)value->bytes.size != type_bytes(value->type)))
        return op_error(step->cx, step->op, "cannot be run: its elements are not in the file");
    return give_elements(step, array_from_attribute(step, value));
}

Status eval_reshape(Step *step)
{
    return give_elements(step, step->operands[0]);
}

Status eval_transpose(Step *step)
{
    return give_elements(step, array_transpose(step, step->operands[0], op_dims(step->op, "permutation")));
}

Status eval_broadcast_in_dim(Step *step)
{
    Array operand = step->operands[0];
    Dims axes = op_dims(step->op, "broadcast_dimensions"), strides = array_view(step, operand).strides;
    View view = {0, dims_new(step_scratch(step), array_shape(step->results[0]).count)};
    for (int i = 0; i < axes.count; i++)
        if (array_shape(operand).at[i] != 1)
            view.strides.at[axes.at[i]] = strides.at[i];
    return give_view(step, view);
}

Status eval_reverse(Step *step)
{
    Dims axes = op_dims(step->op, "dimensions");
    View view = array_view(step, step->operands[0]);
    for (int i = 0; i < axes.count; i++)
        view_reverse(&view, array_shape(step->operands[0]), axes.at[i]);
    return give_view(step, view);
}

Status eval_slice(Step *step)
{
    Dims start = op_dims(step->op, "start_indices"), strides = op_dims(step->op, "strides");
    View view = array_view(step, step->operands[0]);
    for (int axis = 0; axis < start.count; axis++) {
        view.start += start.at[axis] * view.strides.at[axis];
        view.strides.at[axis] *= array_shape(step->results[0]).at[axis] > 1 ? strides.at[axis] : 0;
    }
    return give_view(step, view);
}

/* A window of the first operand at these scalar indices, moved so that it lies inside. */
static View clamped_window(Step *step, const Array *start, Dims sizes)
{
    Dims shape = array_shape(step->operands[0]);
    View view = array_view(step, step->operands[0]);
    for (int axis = 0; axis < shape.count; axis++)
        view.start += clamp64(array_index(start[axis], 0), 0, shape.at[axis] - sizes.at[axis]) * view.strides.at[axis];
    return view;
}

Status eval_dynamic_slice(Step *step)
{
    return give_view(step, clamped_window(step, step->operands + 1, array_shape(step->results[0])));
}

Status eval_dynamic_update_slice(Step *step)
{
    Array result = step->operands[0], update = step->operands[1];
    View window = clamped_window(step, step->operands + 2, array_shape(update));
    array_write_view(step, array_make_writable(step, &result), window, update);
    return give_elements(step, result);
}

Status eval_concatenate(Step *step)
{
    return give_elements(step, array_concatenate(step, step->results[0].type, step->operands, step->op->operands.count,
                                                 op_integer(step->op, "dimension", 0)));
}

Status eval_pad(Step *step)
{
    Dims spacing = dims_copy(step_scratch(step), op_dims(step->op, "interior_padding"));
    for (int axis = 0; axis < spacing.count; axis++)
        spacing.at[axis] += spacing.at[axis] < INT64_MAX;
    return give_elements(step, array_pad(step, step->operands[0], step->operands[1].data, array_shape(step->results[0]),
                                         op_dims(step->op, "edge_padding_low"), spacing));
}
