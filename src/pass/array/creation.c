/* Constants, and tensors that are made from a few numbers. */
#include <math.h>

#include "pass/array/family.h"
#include "pass/array/rows.h"

static Value *lower_constant(Call *call)
{
    const Attribute *value = find_attribute(call, "value");
    EXPECT(call, value && call->results.count == 1, "needs a value and one result");
    if (value->kind != ATTRIBUTE_DENSE || value->type->element->kind > TYPE_QUANTIZED)
        return op_result(call->op);                   /* a handle, which array ops refuse */
    const Type *declared = op_result(call->op)->type; /* a splat of tfl may have any shape */
    if (value->splat && is_tfl(call) && type_is_static(declared))
        value = attribute_splat(call->cx, type_with_element(call->cx, declared, value->type->element), value->bytes.at);
    return build_constant(call->builder, value);
}

static Value *lower_fill(Call *call)
{
    Bound bound;
    Dims shape = bounded_shape(call, 0, &bound);
    return build_bounded(call, broadcast_to_shape(call, scalar_operand(call, 1), shape), bound);
}

static Value *lower_empty(Call *call)
{
    return zeros_of(call, constant_shape(call, 0), result_element(call, 0));
}

static Value *lower_filled_like(Call *call)
{
    return term_filled(operand_term(call, 0), call->lowering->variant).value;
}

static Value *steps_from(const Call *call, Value *start, Value *step, int64_t count)
{
    Term steps = term_cast_to(positions_along(call, DIMS(count), 0), start->type->element);
    steps = multiply(steps, spread_like(call, step, steps));
    return add(steps, spread_like(call, start, steps)).value;
}

static Value *integer_range_of(const Call *call, Value *start, Value *step)
{
    Entry from = trace_entry(call, start, 0), to = trace_entry(call, scalar_operand(call, 1), 0);
    int64_t stride = clamp64(constant_integer(call, 2), -INT64_MAX, INT64_MAX), distance;
    EXPECT(call, stride, "has a step of zero");
    if (from.base == to.base && from.position == to.position) {
        bool overflows = __builtin_sub_overflow(to.offset, from.offset, &distance) || distance == INT64_MIN;
        EXPECT(call, !overflows, "has too many elements");
        return steps_from(call, start, step, max64(divide_up(stride < 0 ? -distance : distance, imaxabs(stride)), 0));
    }
    int64_t limit = entry_limit(call, to);
    EXPECT(call, !from.base && from.offset >= 0 && stride > 0 && limit < INT32_MAX,
           "needs its ends to follow from constants and shapes");
    Term count = term(call->builder, entry_value(call, to));
    if (from.offset || stride > 1) {
        double step_size = (double)min64(stride, INT32_MAX);
        count = maximum(divide(add(count, number(step_size - 1 - (double)from.offset)), number(step_size)), number(0));
    }
    Value *buffer = steps_from(call, start, step, max64(divide_up(limit - from.offset, stride), 0));
    return build_bounded(call, buffer, (Bound){count.value, 0});
}

static Value *lower_range(Call *call)
{
    Value *start = scalar_operand(call, 0), *step = scalar_operand(call, 2);
    if (type_is_integer(start->type) && index_operand(call, 1))
        return integer_range_of(call, start, step);
    double distance = constant_number(call, 1) - constant_number(call, 0), count = distance / constant_number(call, 2);
    if (start->type->element->bits <= 32) /* the count is worked out in the elements' own precision */
        count = (float)distance / (float)constant_number(call, 2);
    EXPECT(call, count >= 0 && count <= INT32_MAX, "never reaches its limit, or has too many elements");
    return steps_from(call, start, step, (int64_t)ceil(count));
}

static Value *lower_linear_space(Call *call)
{
    int64_t count = constant_integer(call, 2);
    EXPECT(call, count > 0, "needs a positive count");
    Term start = term(call->builder, scalar_operand(call, 0)), stop = term(call->builder, scalar_operand(call, 1));
    if (count == 1)
        return build_reshape(call->builder, start.value, DIMS(1));
    Value *steps =
        steps_from(call, start.value, divide(subtract(stop, start), number((double)(count - 1))).value, count - 1);
    return build_concatenate(call->builder, VALUES(steps, build_reshape(call->builder, stop.value, DIMS(1))), 0);
}

static Value *lower_one_hot(Call *call)
{
    Value *indices = index_operand(call, 0);
    int rank = value_rank(indices) + 1, axis = checked_axis(call, integer_attribute(call, "axis", -1), rank);
    Dims shape =
        checked_shape(call, dims_inserted(call->scratch, value_shape(indices), axis, constant_integer(call, 1)));
    if (indices->type->element->bits < 32)
        indices = build_convert(call->builder, indices, type_i32(call->cx));
    Term wanted = term(call->builder, build_broadcast(call->builder, indices, shape,
                                                      dims_complement(call->scratch, rank, DIMS(axis))));
    Term hot = equal(wanted, term_cast_to(positions_along(call, shape, axis), term_element(wanted)));
    Term on = spread_like(call, scalar_operand(call, 2), hot);
    Value *result = choose(hot, on, spread_like(call, scalar_operand(call, 3), hot)).value;
    return build_bounded(call, result,
                         (Bound){call->bounds[0].size, call->bounds[0].axis + (axis <= call->bounds[0].axis)});
}

const Lowering CREATION_LOWERINGS[] = {
#include "dialect/array/creation.def"
    {"tf.Const tf.HostConst tfl.pseudo_const arith.constant", lower_constant, MOVES},
    {NULL},
};
