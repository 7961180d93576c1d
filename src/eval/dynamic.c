/* Ops that take a shape from an operand's elements. Each becomes its static twin, whose constraints are
 * then checked. */
#include "eval/array.h"
#include "eval/rules.h"

/* `fields` are the attributes that the twin has in place of the operands after its own. */
static Status eval_twin(Step *step, OpKind kind, int operand_count, const Field *fields, int field_count)
{
    Op *twin = step_retyped_op(step, step->operands, operand_count, step->results);
    twin->kind = (int)kind;
    for (int i = 0; i < field_count; i++)
        twin->attributes = attribute_with_field(step->cx, twin->attributes, fields[i].name, fields[i].value);
    TRY(step_infer_results(step, twin));
    return eval_as(step, twin);
}

static const Attribute *operand_as_dims(Step *step, int operand)
{
    return attribute_dims(step->cx, array_indices(step, step->operands[operand]));
}

/* For those whose last operand is the result's shape. */
static Status eval_shaped_twin(Step *step, OpKind kind)
{
    int last = step->op->operands.count - 1;
    TRY(step_set_result_shape(step, 0, array_indices(step, step->operands[last])));
    return eval_twin(step, kind, last, NULL, 0);
}

Status eval_dynamic_broadcast_in_dim(Step *step)
{
    return eval_shaped_twin(step, OP_BROADCAST_IN_DIM);
}

Status eval_dynamic_iota(Step *step)
{
    return eval_shaped_twin(step, OP_IOTA);
}

Status eval_dynamic_reshape(Step *step)
{
    return eval_shaped_twin(step, OP_RESHAPE);
}

Status eval_dynamic_conv(Step *step)
{
    const Type *type = type_with_element(step->cx, step->operands[2].type, type_i64(step->cx));
    Dims padding = array_indices(step, step->operands[2]);
    if (padding.count > 2 * MAX_RANK)
        return op_error(step->cx, step->op, "has %d padding values, more than any convolution takes", padding.count);
    return eval_twin(step, OP_CONVOLUTION, 2, FIELDS({"padding", attribute_dense(step->cx, type, padding.at)}));
}

Status eval_dynamic_gather(Step *step)
{
    return eval_twin(step, OP_GATHER, 2, FIELDS({"slice_sizes", operand_as_dims(step, 2)}));
}

Status eval_dynamic_pad(Step *step)
{
    return eval_twin(step, OP_PAD, 2,
                     FIELDS({"edge_padding_low", operand_as_dims(step, 2)},
                            {"edge_padding_high", operand_as_dims(step, 3)},
                            {"interior_padding", operand_as_dims(step, 4)}));
}

/* JAX writes a dynamic_slice of symbolic size with this op, so the window is moved inside as that op's is. */
Status eval_real_dynamic_slice(Step *step)
{
    Dims shape = array_shape(step->operands[0]);
    Dims start = array_indices(step, step->operands[1]), limit = array_indices(step, step->operands[2]);
    for (int axis = 0; axis < shape.count && axis < start.count && axis < limit.count; axis++) {
        int64_t size;
        if (__builtin_sub_overflow(limit.at[axis], start.at[axis], &size) || size < 0 || size > shape.at[axis])
            continue;
        start.at[axis] = clamp64(start.at[axis], 0, shape.at[axis] - size);
        limit.at[axis] = start.at[axis] + size;
    }
    return eval_twin(step, OP_SLICE, 1,
                     FIELDS({"start_indices", attribute_dims(step->cx, start)},
                            {"limit_indices", attribute_dims(step->cx, limit)}, {"strides", operand_as_dims(step, 3)}));
}

Status eval_get_dimension_size(Step *step)
{
    int64_t size = array_shape(step->operands[0]).at[op_integer(step->op, "dimension", 0)];
    if (size > INT32_MAX)
        return op_error(step->cx, step->op, "finds the size %" PRId64 ", which does not fit in 32 bits", size);
    *(int32_t *)array_allocate(step, &step->results[0]) = (int32_t)size;
    return STATUS_OK;
}

/* Elements that come into being are zero. */
Status eval_set_dimension_size(Step *step)
{
    Arena *scratch = step_scratch(step);
    Dims shape = dims_copy(scratch, array_shape(step->operands[0]));
    shape.at[op_integer(step->op, "dimension", 0)] = array_index(step->operands[1], 0);
    TRY(step_set_result_shape(step, 0, shape));
    const uint64_t zero[2] = {0};
    step->results[0] = array_pad(step, step->operands[0], zero, shape, dims_new(scratch, shape.count),
                                 dims_filled(scratch, shape.count, 1));
    return STATUS_OK;
}
