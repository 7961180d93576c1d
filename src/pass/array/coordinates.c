/* Arithmetic on indices: flat ones and their coordinates, those of sparse tensors, and the axes of a layout. */
#include <string.h>

#include "pass/array/family.h"
#include "pass/array/rows.h"

Term coordinates_of(const Call *call, Value *flat, Dims shape)
{
    Builder *builder = call->builder;
    const Type *element = flat->type->element;
    Term places = term(builder, broadcast_along(call, flat, DIMS(type_element_count(flat->type), shape.count), 0));
    if (shape.count < 2 || !dims_product(shape))
        return places;
    places =
        divide(places, spread_like(call, build_integers(builder, dims_strides(call->scratch, shape), element), places));
    return term_binary(OP_REMAINDER, places, spread_like(call, build_integers(builder, shape, element), places));
}

static Value *lower_unravel(Call *call)
{
    Dims shape = constant_shape(call, 1);
    int rank = value_rank(operand_of_rank(call, 0, 0, 1));
    Value *places = coordinates_of(call, checked_indices(call, 0, DIMS(dims_product(shape))), shape).value;
    return rank ? build_transpose(call->builder, places, DIMS(1, 0))
                : build_reshape(call->builder, places, DIMS(shape.count));
}

static Value *lower_sparse_reshape(Call *call)
{
    Dims old = constant_shape(call, 1), shape = dims_copy(call->scratch, constant_integers(call, 2));
    int open = dims_find(shape, -1);
    if (open >= 0)
        shape.at[open] =
            dims_product(old) / max64(dims_product(checked_shape(call, dims_without(call->scratch, shape, open))), 1);
    EXPECT(call, dims_product(checked_shape(call, shape)) == dims_product(old), "cannot give %s the shape %s",
           dims_text(call->scratch, old), dims_text(call->scratch, shape));
    operand_of_rank(call, 0, 2, 2);
    expect_unbounded(call, 0, 1);
    Term places = term(call->builder, index_operand(call, 0));
    Value *strides = build_integers(call->builder, dims_strides(call->scratch, old), term_element(places));
    Value *flat = reduce_over(call, OP_ADD, multiply(places, spread_like(call, strides, places)).value, DIMS(1));
    give_result(call, 1, build_integers(call->builder, shape, term_element(places)));
    return build_bounded(call, coordinates_of(call, flat, shape).value, call->bounds[0]);
}

/* Every row gets a spare entry. A stable sort by row moves those that are not needed to the end. */
static Value *lower_fill_empty_rows(Call *call)
{
    Builder *builder = call->builder;
    pair_operands(call, 0, 1, 1);
    Dims shape = constant_shape(call, 2);
    int64_t count = value_shape(operand_of_rank(call, 1, 1, 1)).at[0];
    EXPECT(call, shape.count, "needs a sparse tensor with at least one axis");
    expect_same_shape(call, value_shape(operand(call, 0)), DIMS(count, shape.count));
    const Type *element = checked_indices(call, 0, shape)->type->element;
    Value *last = build_identity(call->builder, OP_MINIMUM, element), *indices = masked_operand(call, 0, last);
    Value *rows = build_reshape(builder, slice_along(call, indices, 1, 0, 1), DIMS(count));
    Term spare = term_cast_to(positions_along(call, DIMS(shape.at[0]), 0), element);
    Term spare_rows = term(builder, scatter_rows(call, OP_UNREGISTERED, spare.value, rows, last));
    Term is_empty = equal(spare_rows, spare);

    Value *keys = build_concatenate(builder, VALUES(rows, spare_rows.value), 0);
    Value *places = positions_along(call, value_shape(keys), 0).value;
    Value *order = build_sort_by_first(call->builder, VALUES(keys, places), 0, "LT").at[1];
    Term in_use = not_equal(term(builder, keys), spread_like(call, last, term(builder, keys)));
    Bound bound = {reduce_over(call, OP_ADD, term_cast_to(in_use, type_i32(call->cx)).value, DIMS(0)), 0};
    Value *values = build_pad_along(call->builder, operand(call, 1), scalar_operand(call, 3), 0, 0, shape.at[0]);
    give_result(call, 1, build_bounded(call, take_along(call, values, 0, order, 0), bound));
    give_result(call, 2, is_empty.value);
    Value *moved_to = slice_along(call, scatter_rows(call, OP_UNREGISTERED, places, order, places), 0, 0, count);
    give_result(call, 3, build_bounded(call, build_convert(builder, moved_to, element), call->bounds[1]));
    Value *added = build_pad_along(call->builder, build_reshape(builder, spare.value, DIMS(shape.at[0], 1)),
                                   build_zero(builder, element), 1, 0, shape.count - 1);
    return build_bounded(call, take_along(call, build_concatenate(builder, VALUES(indices, added), 0), 0, order, 0),
                         bound);
}

static const char *layout_attribute(const Call *call, const char *name, const char *otherwise, bool spatial_only)
{
    const Attribute *found = find_attribute(call, name);
    Text letters = {.arena = call->scratch};
    for (const char *at = found && found->kind == ATTRIBUTE_STRING ? found->bytes.at : otherwise; *at; at++)
        if (!spatial_only || (*at != 'N' && *at != 'C'))
            text_append_bytes(&letters, at, 1);
    return text_string(&letters);
}

/* Where each axis of the source layout lies in the other. */
static Dims layout_places(const Call *call, bool spatial_only)
{
    const char *from = layout_attribute(call, "src_format", "NHWC", spatial_only);
    const char *to = layout_attribute(call, "dst_format", "NCHW", spatial_only);
    int count = (int)strnlen(from, MAX_RANK);
    Dims places = dims_new(call->scratch, count);
    for (int i = 0; i < count; i++)
        places.at[i] = (int64_t)strcspn(to, (char[]){from[i], 0});
    EXPECT(call,
           count && strlen(to) == (size_t)count && !dims_contain(places, count) &&
               !dims_complement(call->scratch, count, places).count,
           "has layouts that are no orders of the same axes");
    return places;
}

static Value *lower_layout_axes(Call *call)
{
    Dims places = layout_places(call, false);
    Term axes = term(call->builder, index_operand(call, 0));
    axes = term_binary(OP_REMAINDER, add(axes, number(places.count)), number(places.count));
    return take_along(call, build_integers(call->builder, places, term_element(axes)), 0, axes.value, 0);
}

static Value *lower_layout_vector(Call *call)
{
    Value *x = operand_of_rank(call, 0, 1, 2);
    Dims places = layout_places(call, value_shape(x).at[0] < layout_places(call, false).count);
    expect_same_shape(call, dims_part(value_shape(x), 0, 1), DIMS(places.count));
    return take_along(call, x, 0,
                      build_integers(call->builder, dims_inverse(call->scratch, places), type_i32(call->cx)), 0);
}

const Lowering COORDINATE_LOWERINGS[] = {
#include "dialect/array/coordinates.def"
    {NULL},
};
