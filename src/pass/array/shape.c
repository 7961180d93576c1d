/* Ops that ask for a shape, change it, or join and part tensors. */
#include "pass/array/family.h"
#include "pass/array/rows.h"

static Value *shape_vector(const Call *call, int index, const Type *element)
{
    Dims shape = value_shape(operand(call, index));
    Value *sizes = constant_of(call, DIMS(shape.count), shape, element);
    Bound bound = call->bounds[index];
    if (!bound.size)
        return sizes;
    Value *before = slice_along(call, sizes, 0, 0, bound.axis);
    Value *size = build_reshape(call->builder, build_convert(call->builder, bound.size, element), DIMS(1));
    return build_concatenate(call->builder,
                             VALUES(before, size, slice_along(call, sizes, 0, bound.axis + 1, shape.count)), 0);
}

static Value *lower_shape(Call *call)
{
    for (int i = 0; i < call->results.count; i++)
        give_result(call, i, shape_vector(call, i, result_element(call, i)));
    return NULL;
}

static Value *lower_size(Call *call)
{
    Dims shape = value_shape(operand(call, 0));
    Bound bound = call->bounds[0];
    const Type *element = result_element(call, 0);
    if (!bound.size)
        return constant_of(call, NO_DIMS, DIMS(dims_product(shape)), element);
    Term size = term_cast_to(term(call->builder, bound.size), element);
    return multiply(size, number((double)dims_product(dims_without(call->scratch, shape, bound.axis)))).value;
}

static Value *lower_rank(Call *call)
{
    return constant_of(call, NO_DIMS, DIMS(value_rank(operand(call, 0))), result_element(call, 0));
}

static Value *lower_broadcast_shapes(Call *call)
{
    Dims shape = broadcast_shapes(call, constant_shape(call, 0), constant_shape(call, 1));
    return constant_of(call, DIMS(shape.count), shape, result_element(call, 0));
}

/* For each of two shapes, the axes that a gradient is summed over. */
static Value *lower_broadcast_axes(Call *call)
{
    Dims shapes[] = {constant_shape(call, 0), constant_shape(call, 1)};
    int rank = broadcast_shapes(call, shapes[0], shapes[1]).count;
    for (int side = 0; side < 2; side++) {
        Dims axes = NO_DIMS;
        for (int axis = 0, missing = rank - shapes[side].count; axis < rank && !dims_equal(shapes[0], shapes[1]);
             axis++)
            if (axis < missing || shapes[side].at[axis - missing] == 1)
                axes = dims_appended(call->scratch, axes, axis);
        give_result(call, side, constant_of(call, DIMS(axes.count), axes, result_element(call, side)));
    }
    return NULL;
}

/* Where each of the shapes starts once they are joined. */
static Value *lower_join_offsets(Call *call)
{
    Dims start = dims_new(call->scratch, constant_shape(call, 1).count);
    int axis = axis_operand(call, 0, start.count);
    for (int i = 0; i < call->results.count; i++) {
        give_result(call, i, constant_of(call, DIMS(start.count), start, result_element(call, i)));
        expect_same_shape(call, value_shape(operand(call, i + 1)), DIMS(start.count));
        start.at[axis] += constant_shape(call, i + 1).at[axis];
    }
    return NULL;
}

static Value *lower_ensure_shape(Call *call)
{
    result_element(call, 0);
    const Type *declared = op_result(call->op)->type;
    Dims shape = value_shape(operand(call, 0));
    bool fits = declared->unranked || declared->shape.count == shape.count;
    for (int i = 0; fits && i < declared->shape.count; i++)
        fits = declared->shape.at[i] == DYNAMIC || declared->shape.at[i] == shape.at[i] ||
               (call->bounds[0].size && call->bounds[0].axis == i);
    EXPECT(call, fits, "is given shape %s; expected %s", dims_text(call->scratch, shape),
           type_text(call->cx, declared));
    return operand(call, 0);
}

/* The entries that are in use must stay at the front of one axis, so all before it must have the same size. */
static Value *reshape_bounded(const Call *call, Dims shape, int axis, Value *wanted)
{
    Value *x = operand(call, 0);
    Dims old = value_shape(x);
    Bound bound = call->bounds[0];
    if (axis < 0 || dims_product_between(old, 0, bound.axis) != dims_product_between(shape, 0, axis))
        expect_unbounded(call, 0, -1);
    int64_t before = dims_product_between(old, bound.axis + 1, old.count);
    int64_t after = max64(dims_product_between(shape, axis + 1, shape.count), 1);
    Term size = term(call->builder, bound.size);
    if (before != after)
        size = divide(multiply(size, number((double)before)), number((double)after));
    /* Without elements, only the new shape tells the size. */
    if (wanted && !before)
        size = minimum(term(call->builder, wanted), number((double)shape.at[axis]));
    if (wanted && wanted != size.value)
        assert_at_run(call, equal(size, term(call->builder, wanted)),
                      "needs the size that depends on the data to be the one that its new shape states");
    return build_bounded(call, build_reshape(call->builder, x, shape), (Bound){size.value, axis});
}

static Value *lower_reshape(Call *call)
{
    Value *x = operand(call, 0);
    Bound wanted;
    Dims shape = bounded_shape(call, 1, &wanted), asked = dims_copy(call->scratch, shape);
    int open = wanted.size && call->bounds[0].size ? wanted.axis : dims_find(shape, -1);
    EXPECT(call, !wanted.size || call->bounds[0].size, "needs operand 1 to follow from constants and shapes");
    if (call->bounds[0].size && open < 0) { /* the new shape tells the size */
        int64_t rest = dims_product(dims_without(call->scratch, value_shape(x), call->bounds[0].axis));
        x = rest ? operand_with_size(call, 0, dims_product(checked_shape(call, shape)) / rest) : x;
        call->bounds[0] = (Bound){0};
    }
    int64_t count = type_element_count(x->type);
    if (wanted.size && dims_contain(shape, -1))
        open = dims_find(shape, -1);
    if (open >= 0) {
        int64_t others = dims_product(checked_shape(call, dims_without(call->scratch, shape, open)));
        /* Without elements, empty axes are left out of both sides. */
        shape.at[open] = others ? count / others : 1;
        for (int i = 0; !others && i < value_rank(x); i++)
            shape.at[open] *= max64(value_shape(x).at[i], 1);
        for (int i = 0; !others && i < shape.count; i++)
            shape.at[open] /= i == open ? 1 : max64(shape.at[i], 1);
    }
    EXPECT(call, dims_product(checked_shape(call, shape)) == count, "cannot give %s the shape %s",
           dims_text(call->scratch, value_shape(x)), dims_text(call->scratch, asked));
    if (call->bounds[0].size)
        return reshape_bounded(call, shape, wanted.size ? wanted.axis : open, wanted.size);
    return build_reshape(call->builder, x, shape);
}

static Value *with_new_axis(const Call *call, Value *x, int axis)
{
    return build_reshape(call->builder, x, checked_shape(call, dims_inserted(call->scratch, value_shape(x), axis, 1)));
}

static Value *lower_expand_dims(Call *call)
{
    int axis = axis_operand(call, 1, value_rank(operand(call, 0)) + 1);
    Bound bound = {call->bounds[0].size, call->bounds[0].axis + (axis <= call->bounds[0].axis)};
    return build_bounded(call, with_new_axis(call, operand(call, 0), axis), bound);
}

static Value *lower_squeeze(Call *call)
{
    Value *x = operand(call, 0);
    Dims shape = value_shape(x), listed = integers_attribute(call, "squeeze_dims"), dropped = NO_DIMS;
    Bound bound = call->bounds[0];
    for (int i = 0; i < (listed.count ? listed.count : shape.count); i++) {
        int axis = listed.count ? checked_axis(call, listed.at[i], shape.count) : i;
        if (listed.count && bound.size && bound.axis == axis) {
            x = operand_with_size(call, 0, 1);
            shape = value_shape(x);
            bound.size = NULL;
        }
        bool single = shape.at[axis] == 1 && !(bound.size && bound.axis == axis);
        EXPECT(call, single || !listed.count, "cannot drop axis %d of %s", axis, dims_text(call->scratch, shape));
        dropped = single ? dims_appended(call->scratch, dropped, axis) : dropped;
    }
    Dims kept = dims_complement(call->scratch, shape.count, dropped);
    bound.axis = dims_find(kept, bound.axis);
    return build_bounded(call, build_reshape(call->builder, x, dims_pick(call->scratch, shape, kept)), bound);
}

static Value *lower_transpose(Call *call)
{
    Value *x = operand(call, 0);
    Dims order = dims_copy(call->scratch, constant_integers(call, 1));
    for (int i = 0; i < order.count; i++)
        order.at[i] = checked_axis(call, order.at[i], value_rank(x));
    EXPECT(call, order.count == value_rank(x) && !dims_complement(call->scratch, order.count, order).count,
           "has %s, which is no order of %d axes", dims_text(call->scratch, order), value_rank(x));
    if (call->lowering->variant && type_is_complex(x->type))
        x = build_unary(call->builder, OP_CHLO_CONJ, x);
    Bound bound = {call->bounds[0].size, dims_find(order, call->bounds[0].axis)};
    return build_bounded(call, build_transpose(call->builder, x, order), bound);
}

static Value *lower_broadcast_to(Call *call)
{
    Bound bound;
    Dims shape = bounded_shape(call, 1, &bound);
    if (!bound.size)
        expect_unbounded(call, 0, -1);
    Dims own = value_shape(operand(call, 0));
    int axis = bound.axis + own.count - shape.count;
    if (call->bounds[0].axis != axis)
        expect_unbounded(call, 0, -1);
    if (bound.size && !call->bounds[0].size && axis >= 0 && own.at[axis] != 1) {
        assert_at_run(call, equal(term(call->builder, bound.size), number((double)own.at[axis])),
                      "cannot broadcast its operand to the shape");
        shape.at[bound.axis] = own.at[axis];
        bound.size = NULL;
    }
    return build_bounded(call, broadcast_to_shape(call, operand(call, 0), shape), bound);
}

static Value *lower_tile(Call *call)
{
    Value *x = operand_of_rank(call, 0, 0, MAX_RANK / 2);
    Bound bound;
    Dims shape = value_shape(x), times = checked_shape(call, bounded_shape(call, 1, &bound));
    EXPECT(call, times.count == shape.count, "has %d multiples for %d axes", times.count, shape.count);
    Dims split = NO_DIMS, places = dims_new(call->scratch, shape.count), whole = dims_new(call->scratch, shape.count);
    for (int i = 0; i < shape.count; i++) {
        if (times.at[i] != 1) {
            expect_unbounded(call, 0, i);
            split = dims_appended(call->scratch, split, times.at[i]);
        }
        places.at[i] = split.count;
        split = dims_appended(call->scratch, split, shape.at[i]);
        whole.at[i] = times.at[i] * shape.at[i];
    }
    x = build_reshape(call->builder, build_broadcast(call->builder, x, split, places), checked_shape(call, whole));
    if (!bound.size)
        return build_bounded(call, x, call->bounds[0]);
    expect_unbounded(call, 0, -1);
    bound.size = multiply(term(call->builder, bound.size), number((double)shape.at[bound.axis])).value;
    return build_bounded(call, x, bound);
}

/* Each part is written behind the entries in use of those before it. */
static Value *join_bounded(const Call *call, Values parts, const Bound *bounds, int axis)
{
    Builder *builder = call->builder;
    Value *joined = build_concatenate(builder, parts, axis), *zero = build_zero(builder, type_i32(call->cx));
    Term size = term(builder, zero);
    for (int i = 0; i < parts.count; i++) {
        Values start = values_new(builder, value_rank(joined));
        for (int j = 0; j < start.count; j++)
            start.at[j] = j == axis ? size.value : zero;
        if (i)
            joined = build_dynamic_update_slice(builder, joined, parts.at[i], start);
        size = add(size,
                   bounds[i].size ? term(builder, bounds[i].size) : number((double)value_shape(parts.at[i]).at[axis]));
    }
    return build_bounded(call, joined, (Bound){size.value, axis});
}

static Value *join(const Call *call, Values parts, const Bound *bounds, int axis)
{
    Bound bound = {0};
    for (int i = 0; i < parts.count; i++) {
        Dims shape = value_shape(parts.at[i]), first = value_shape(parts.at[0]);
        expect_same_shape(call, shape,
                          shape.count == first.count ? dims_with(call->scratch, first, axis, shape.at[axis]) : first);
        EXPECT(call, !bound.size || !bounds[i].size || bound.axis == bounds[i].axis,
               "has several sizes that depend on the data, which is not supported");
        bound = bounds[i].size ? bounds[i] : bound;
    }
    if (bound.size && bound.axis == axis)
        return join_bounded(call, parts, bounds, axis);
    return build_bounded(call, parts.count == 1 ? parts.at[0] : build_concatenate(call->builder, parts, axis), bound);
}

enum { AXIS_IN_ATTRIBUTE, AXIS_FIRST, AXIS_LAST };

static Value *lower_concatenate(Call *call)
{
    int where = call->lowering->variant, first = where == AXIS_FIRST, rank = value_rank(operand(call, first));
    Values parts = values_new(call->builder, call->operands.count - (where != AXIS_IN_ATTRIBUTE));
    EXPECT(call, parts.count, "has nothing to join");
    int axis = where == AXIS_IN_ATTRIBUTE ? checked_axis(call, integer_attribute(call, "axis", 0), rank)
                                          : axis_operand(call, first ? 0 : parts.count, rank);
    for (int i = 0; i < parts.count; i++)
        parts.at[i] = operand(call, first + i);
    return join(call, parts, call->bounds + first, axis);
}

static Value *lower_pack(Call *call)
{
    int rank = value_rank(operand(call, 0)), axis = checked_axis(call, integer_attribute(call, "axis", 0), rank + 1);
    Values parts = values_new(call->builder, call->operands.count);
    for (int i = 0; i < parts.count; i++) {
        parts.at[i] = with_new_axis(call, operand_of_rank(call, i, rank, rank), axis);
        call->bounds[i].axis += axis <= call->bounds[i].axis;
    }
    return join(call, parts, call->bounds, axis);
}

static Value *lower_unpack(Call *call)
{
    Value *x = operand(call, 0);
    int axis = checked_axis(call, integer_attribute(call, "axis", 0), value_rank(x));
    expect_unbounded(call, 0, axis);
    EXPECT(call, value_shape(x).at[axis] == call->results.count, "has %d results for %" PRId64 " entries",
           call->results.count, value_shape(x).at[axis]);
    Bound bound = {call->bounds[0].size, call->bounds[0].axis - (axis < call->bounds[0].axis)};
    for (int i = 0; i < call->results.count; i++) {
        Value *entry = build_reshape(call->builder, slice_along(call, x, axis, i, i + 1),
                                     dims_without(call->scratch, value_shape(x), axis));
        give_result(call, i, build_bounded(call, entry, bound));
    }
    return NULL;
}

/* The variant says that the sizes are listed; one of them may be -1. */
static Value *lower_split(Call *call)
{
    int listed = call->lowering->variant, count = call->results.count;
    Value *x = operand(call, !listed);
    int axis = axis_operand(call, listed ? 2 : 0, value_rank(x));
    expect_unbounded(call, !listed, axis);
    int64_t whole = value_shape(x).at[axis], rest = whole, start = 0;
    Dims sizes = listed ? constant_integers(call, 1) : dims_filled(call->scratch, count, whole / max64(count, 1));
    EXPECT(call, sizes.count == count, "has %d results for %d sizes", count, sizes.count);
    for (int i = 0; i < count; i++)
        rest -= clamp64(sizes.at[i], 0, INT32_MAX);
    for (int i = 0; i < count; i++) {
        int64_t size = sizes.at[i] == -1 ? rest : min64(sizes.at[i], INT32_MAX);
        give_result(call, i,
                    build_bounded(call, slice_along(call, x, axis, start, start + size), call->bounds[!listed]));
        start += size;
    }
    EXPECT(call, start == whole, "cannot split %" PRId64 " entries into %s", whole, dims_text(call->scratch, sizes));
    return NULL;
}

const Lowering SHAPE_LOWERINGS[] = {
#include "dialect/array/shape.def"
    {NULL},
};
