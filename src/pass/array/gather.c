/* Reading entries by index. */
#include "pass/array/family.h"
#include "pass/array/rows.h"
#include "pass/general/match.h"

/* Indexes `depth` axes of `x` from `axis` on. Where `vectors` is set, the last axis of `indices` lists them. */
static Value *gather(const Call *call, Value *x, int axis, int depth, Value *indices, bool vectors, int batch_axes)
{
    Context *cx = call->cx;
    Arena *arena = call->scratch;
    Dims whole = value_shape(x), listed = dims_part(value_shape(indices), 0, value_rank(indices) - vectors);
    Dims batch = dims_range(arena, 0, batch_axes), indexed = dims_range(arena, axis, depth);
    Dims middle = dims_part(listed, batch_axes, listed.count);
    Dims shape = dims_join(arena, dims_join(arena, dims_part(whole, 0, axis), middle),
                           dims_part(whole, axis + depth, whole.count));
    if (!dims_product(checked_shape(call, shape)) || !dims_product(whole))
        return zeros_of(call, shape, x->type->element);
    Dims sizes = dims_copy(arena, whole);
    for (int i = 0; i < axis + depth; i++)
        sizes.at[i] = i < batch_axes || i >= axis ? 1 : sizes.at[i];
    Dims offsets = dims_complement(arena, shape.count, dims_join(arena, batch, dims_range(arena, axis, middle.count)));
    const Attribute *numbers = attribute_record(cx, "stablehlo.gather",
                                                FIELDS({"offset_dims", axes_attribute(cx, offsets)},
                                                       {"collapsed_slice_dims", axes_attribute(cx, indexed)},
                                                       {"operand_batching_dims", axes_attribute(cx, batch)},
                                                       {"start_indices_batching_dims", axes_attribute(cx, batch)},
                                                       {"start_index_map", axes_attribute(cx, indexed)},
                                                       {"index_vector_dim", attribute_i64(cx, listed.count)}));
    return build_value(
        call->builder, OP_GATHER, VALUES(x, indices), tensor_of(call, shape, x->type->element),
        attribute_dictionary(cx, FIELDS({"dimension_numbers", numbers}, {"slice_sizes", attribute_dims(cx, sizes)})));
}

Value *take_along(const Call *call, Value *x, int axis, Value *indices, int batch_axes)
{
    return gather(call, x, axis, 1, indices, false, batch_axes);
}

Value *checked_indices(const Call *call, int index, Dims sizes)
{
    Term indices = term(call->builder, index_operand(call, index));
    if (term_element(indices)->bits < 32)
        indices = term_cast_to(indices, type_i32(call->cx));
    Term limits = spread_like(
        call, constant_of(call, sizes.count == 1 ? NO_DIMS : DIMS(sizes.count), sizes, term_element(indices)), indices);
    Term valid = greater_equal(indices, number(0));
    valid = both(valid, less(indices, limits));
    Bound bound = call->bounds[index];
    if (bound.size) {
        Term unused = positions_along(call, value_shape(indices.value), bound.axis);
        valid = either(valid, greater_equal(unused, spread_like(call, bound.size, valid)));
    }
    assert_at_run(call, valid, arena_format(call->scratch, "has an index outside %s", dims_text(call->scratch, sizes)));
    return indices.value;
}

/* The bound of the result, in which the axes of the indices stand for `depth` axes of the source from `axis` on. */
static Bound gathered_bound(const Call *call, int source, int axis, int depth, int added, int batch_axes)
{
    Bound of_source = call->bounds[source], of_indices = call->bounds[!source];
    if (of_indices.size && of_indices.axis >= batch_axes) {
        if (of_source.axis < axis || of_source.axis >= axis + depth)
            expect_unbounded(call, source, -1);
        return (Bound){of_indices.size, of_indices.axis - batch_axes + axis};
    }
    if (of_source.size && of_source.axis >= axis + depth)
        return (Bound){of_source.size, of_source.axis - depth + added};
    return of_source.size && of_source.axis < axis ? of_source : of_indices;
}

/* The variant is the position of the operand that is read from. */
static Value *lower_gather(Call *call)
{
    int source = call->lowering->variant;
    Value *x = operand(call, source);
    Dims shape = value_shape(x), listed = value_shape(operand(call, !source));
    int axis = call->operands.count > 2 ? axis_operand(call, 2, shape.count)
                                        : checked_axis(call, integer_attribute(call, "axis", 0), shape.count);
    int64_t asked = integer_attribute(call, "batch_dims", 0);
    int batch_axes = asked == listed.count ? listed.count : checked_axis(call, asked, listed.count);
    EXPECT(call, batch_axes <= axis, "has more batch axes than lie before axis %d", axis);
    expect_same_shape(call, dims_part(listed, 0, batch_axes), dims_part(shape, 0, batch_axes));
    Value *indices = checked_indices(call, !source, DIMS(shape.at[axis]));
    /* As a slice, one size out of a shape can still be traced. */
    int64_t only;
    bool is_entry = shape.count == 1 && !listed.count && known_integer(settled(call, indices), &only) && only >= 0 &&
                    only < shape.at[0];
    Value *result = is_entry ? build_reshape(call->builder, slice_along(call, x, 0, only, only + 1), NO_DIMS)
                             : take_along(call, x, axis, indices, batch_axes);
    if (call->bounds[source].size && call->bounds[source].axis == axis) {
        Value *before_all = build_scalar(call->builder, operand(call, !source)->type->element, -1);
        Term in_use = term_cast_to(term(call->builder, masked_operand(call, !source, before_all)), type_i32(call->cx));
        assert_at_run(call, less(in_use, spread_like(call, call->bounds[source].size, in_use)),
                      "has an index outside its operand");
    }
    return build_bounded(call, result, gathered_bound(call, source, axis, 1, listed.count - batch_axes, batch_axes));
}

static Value *lower_gather_nd(Call *call)
{
    Value *x = operand(call, 0);
    Dims listed = value_shape(operand_of_rank(call, 1, 1, MAX_RANK));
    int64_t depth = listed.at[listed.count - 1];
    expect_unbounded(call, 1, listed.count - 1);
    EXPECT(call, depth <= value_rank(x), "indexes %" PRId64 " axes of %d", depth, value_rank(x));
    Value *indices = checked_indices(call, 1, dims_part(value_shape(x), 0, (int)depth));
    Value *result = gather(call, x, 0, (int)depth, indices, true, 0);
    return build_bounded(call, result, gathered_bound(call, 0, 0, (int)depth, listed.count - 1, 0));
}

static Value *lower_reverse_sequence(Call *call)
{
    Builder *builder = call->builder;
    Value *x = operand(call, 0);
    int rank = value_rank(x), time = checked_axis(call, integer_attribute(call, "seq_dim", 0), rank);
    int batch = checked_axis(call, integer_attribute(call, "batch_dim", 0), rank);
    EXPECT(call, time != batch, "has the same axis for the batch and the sequence");
    Dims order = dims_join(call->scratch, DIMS(batch, time), dims_complement(call->scratch, rank, DIMS(batch, time)));
    x = build_transpose(builder, x, order);
    Dims plane = dims_part(value_shape(x), 0, 2);
    Value *listed = build_convert(builder, checked_indices(call, 1, DIMS(plane.at[1] + 1)), type_i32(call->cx));
    Term lengths = term(builder, broadcast_along(call, listed, plane, 0)), steps = positions_along(call, plane, 1);
    Term mirrored = subtract(subtract(lengths, number(1)), steps);
    x = take_along(call, x, 1, choose(less(steps, lengths), mirrored, steps).value, 1);
    return build_transpose(builder, x, dims_inverse(call->scratch, order));
}

/* Where each glimpse starts along one axis: 0 for the height, or 1. */
static Term glimpse_start(const Call *call, int axis, int64_t whole, int64_t part)
{
    Term offset = term(call->builder, slice_along(call, float_operand(call, 2), 1, axis, axis + 1));
    bool centered = integer_attribute(call, "centered", 1), normalized = integer_attribute(call, "normalized", 1);
    if (normalized)
        offset = multiply(offset, number((double)whole));
    if (centered)
        offset = add(normalized ? half(offset) : offset, number((double)(normalized ? whole - part : whole) / 2));
    return term_cast_to(offset, type_i32(call->cx));
}

/* What lies outside the image is zero. TensorFlow's noise there cannot be repeated. */
static Value *lower_glimpses(Call *call)
{
    Builder *builder = call->builder;
    Value *x = operand_of_rank(call, 0, 4, 4);
    Dims size = constant_shape(call, 1), shape = value_shape(x);
    EXPECT(call, size.count == 2, "needs a height and a width");
    expect_same_shape(call, value_shape(operand(call, 2)), DIMS(shape.at[0], 2));
    bool has_noise = word_attribute(call, "noise", "uniform|gaussian|zero") != 2;
    for (int axis = 1; axis < 3; axis++) {
        Term places = positions_along(call, DIMS(shape.at[0], size.at[axis - 1]), 1);
        places = add(places,
                     spread_like(call, glimpse_start(call, axis - 1, shape.at[axis], size.at[axis - 1]).value, places));
        if (has_noise)
            assert_at_run(call, equal(places, clipped(places, 0, (double)shape.at[axis] - 1)),
                          "reaches outside its image, which is supported only with noise='zero'");
        x = build_pad_along(call->builder, x, build_zero(builder, x->type->element), axis, 1, 1);
        x = take_along(call, x, axis, add(places, number(1)).value, 1);
    }
    return x;
}

const Lowering GATHER_LOWERINGS[] = {
#include "dialect/array/gather.def"
    {NULL},
};
