/* Small pieces of StableHLO that many lowerings are made of. */

#include "pass/array/family.h"

#include "pass/general/match.h"

const Type *tensor_of(const Call *call, Dims shape, const Type *element)
{
    return type_tensor(call->cx, checked_shape(call, shape), element);
}

Value *constant_of(const Call *call, Dims shape, Dims numbers, const Type *element)
{
    EXPECT(call, type_is_integer(element), "gives %s; expected integers", type_text(call->cx, element));
    return build_reshape(call->builder, build_integers(call->builder, numbers, element), shape);
}

Value *zeros_of(const Call *call, Dims shape, const Type *element)
{
    return broadcast_to_shape(call, build_zero(call->builder, element), shape);
}

Term positions_along(const Call *call, Dims shape, int axis)
{
    return term(call->builder, build_iota(call->builder, tensor_of(call, shape, type_i32(call->cx)), axis));
}

Dims broadcast_shapes(const Call *call, Dims first, Dims second)
{
    Dims longer = first.count > second.count ? first : second, shorter = first.count > second.count ? second : first;
    Dims shape = dims_copy(call->scratch, longer);
    for (int i = 0; i < shorter.count; i++) {
        int64_t *size = &shape.at[longer.count - shorter.count + i];
        EXPECT(call, *size == shorter.at[i] || *size == 1 || shorter.at[i] == 1, "cannot broadcast %s against %s",
               dims_text(call->scratch, first), dims_text(call->scratch, second));
        *size = *size == 1 ? shorter.at[i] : *size;
    }
    return checked_shape(call, shape);
}

Value *broadcast_to_shape(const Call *call, Value *x, Dims shape)
{
    EXPECT(call, dims_equal(broadcast_shapes(call, value_shape(x), shape), shape), "cannot broadcast %s to %s",
           dims_text(call->scratch, value_shape(x)), dims_text(call->scratch, shape));
    int rank = value_rank(x);
    return build_broadcast(call->builder, x, shape, dims_range(call->scratch, shape.count - rank, rank));
}

Term spread_like(const Call *call, Value *x, Term like)
{
    return term(call->builder, broadcast_to_shape(call, x, value_shape(like.value)));
}

Term broadcast_operand(const Call *call, int index)
{
    Dims shape = NO_DIMS;
    fit_bounds_to_others(call);
    for (int i = 0; i < call->operands.count; i++)
        shape = broadcast_shapes(call, shape, value_shape(operand(call, i)));
    return term(call->builder, broadcast_to_shape(call, operand(call, index), shape));
}

Term float_term(const Call *call, int index)
{
    return term(call->builder, float_operand(call, index));
}

Value *broadcast_along(const Call *call, Value *vector, Dims shape, int axis)
{
    EXPECT(call, type_element_count(vector->type) == shape.at[axis],
           "has an operand of shape %s; expected [%" PRId64 "]", dims_text(call->scratch, value_shape(vector)),
           shape.at[axis]);
    return build_broadcast(call->builder, build_reshape(call->builder, vector, DIMS(shape.at[axis])), shape,
                           DIMS(axis));
}

Value *slice_along(const Call *call, Value *x, int axis, int64_t start, int64_t limit)
{
    Dims shape = value_shape(x);
    EXPECT(call, 0 <= start && start <= limit && limit <= shape.at[axis],
           "takes entries %" PRId64 " to %" PRId64 " of %" PRId64, start, limit, shape.at[axis]);
    return build_entries(call->builder, x, axis, start, limit - start, 1);
}

Value *reduce_over(const Call *call, OpKind combiner, Value *x, Dims axes)
{
    if (!axes.count)
        return x;
    return build_reduce(call->builder, combiner, x, build_identity(call->builder, combiner, x->type->element), axes);
}

Term reduce_in_place(const Call *call, OpKind combiner, Term x, Dims axes)
{
    Dims kept = dims_complement(call->scratch, value_rank(x.value), axes);
    Value *reduced = reduce_over(call, combiner, x.value, axes);
    return term(call->builder, build_broadcast(call->builder, reduced, value_shape(x.value), kept));
}

void assert_at_run(const Call *call, Term condition, const char *message)
{
    Context *cx = call->cx;
    Dims all = dims_range(call->scratch, 0, value_rank(condition.value));
    Value *holds = settled(call, reduce_over(call, OP_AND, condition.value, all));
    int64_t known;
    if (known_integer(holds, &known) && known)
        return;
    const char *text = arena_format(call->scratch, "'%s' %s", call->op->name, message);
    build_custom_call(call->builder, "shape_assertion", VALUES(holds), NO_TYPES,
                      attribute_dictionary(cx, FIELDS({"error_message", attribute_string(cx, text)})));
}
