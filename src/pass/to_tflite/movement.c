/* Ops that move elements by their shapes alone. A rank above a kernel's limit is done in steps on merged axes. */
#include "pass/to_tflite/legalize.h"

enum { MOST_PAD_RANK = 4, MOST_IOTA_CONSTANT = 1 << 14 };

static Value *translate_reshape(Builder *builder, Op *op)
{
    Value *x = op_operand(op, 0);
    const Type *type = op_result(op)->type;
    if (defined_by(x, OP_TFL_RESHAPE))
        x = op_operand(x->op, 0);
    return x->type == type
               ? x
               : build_value(builder, OP_TFL_RESHAPE, VALUES(x, build_indices(builder, type->shape)), type, NULL);
}

/* Without axes of size one, and with those that stay neighbours as one. */
static Value *transpose_merged(Builder *builder, Value *x, Dims permutation)
{
    Arena *arena = builder->scratch;
    Dims axes = long_axes(arena, value_shape(x)), sizes = dims_pick(arena, value_shape(x), axes);
    Dims order = dims_new(arena, 0);
    for (int i = 0; i < permutation.count; i++)
        if (dims_contain(axes, permutation.at[i]))
            order = dims_appended(arena, order, dims_find(axes, permutation.at[i]));
    for (int i = order.count - 1; i > 0; i--) {
        int axis = (int)order.at[i];
        if (axis != order.at[i - 1] + 1)
            continue;
        sizes = dims_spliced(builder->scratch, sizes, axis - 1, 2, DIMS(sizes.at[axis - 1] * sizes.at[axis]));
        order = dims_without(builder->scratch, order, i);
        for (int j = 0; j < order.count; j++)
            order.at[j] -= order.at[j] > axis;
    }
    x = build_reshape(builder, x, sizes);
    if (order.count <= MOST_RANK)
        return build_transpose(builder, x, order);
    /* Each step brings one more axis to its place. */
    Dims now = dims_range(arena, 0, order.count);
    for (int i = 0; i < order.count; i++) {
        int from = dims_find(now, order.at[i]);
        Dims held = dims_pick(arena, sizes, now);
        Dims parts = DIMS(dims_product_between(held, 0, i), dims_product_between(held, i, from), held.at[from],
                          dims_product_between(held, from + 1, held.count));
        if (from != i)
            x = build_transpose(builder, build_reshape(builder, x, parts), DIMS(0, 2, 1, 3));
        now = dims_inserted(builder->scratch, dims_without(builder->scratch, now, from), i, order.at[i]);
    }
    return x;
}

static Value *translate_transpose(Builder *builder, Op *op)
{
    Value *x = op_operand(op, 0);
    Dims permutation = op_dims(op, "permutation");
    if (permutation.count > MOST_RANK)
        return build_reshape(builder, transpose_merged(builder, x, permutation), value_shape(op_result(op)));
    return build_value(builder, OP_TFL_TRANSPOSE, VALUES(x, build_indices(builder, permutation)), op_result(op)->type,
                       NULL);
}

static Value *translate_slice(Builder *builder, Op *op)
{
    Value *x = op_operand(op, 0);
    Dims start = op_dims(op, "start_indices"), strides = op_dims(op, "strides"), shape = value_shape(op_result(op));
    if (shape.count > MOST_RANK) {
        Dims now = dims_copy(builder->scratch, value_shape(x));
        for (int i = 0; i < shape.count; i++) {
            if (now.at[i] != shape.at[i])
                x = build_entries(builder, build_reshape(builder, x, around_axis(builder, now, i)), 1, start.at[i],
                                  shape.at[i], strides.at[i]);
            now.at[i] = shape.at[i];
        }
        return build_reshape(builder, x, shape);
    }
    if (dims_all(strides, 1))
        return build_tfl(builder, OP_TFL_SLICE, VALUES(x, build_indices(builder, start), build_indices(builder, shape)),
                         shape, NULL);
    const Attribute *none = attribute_i32(builder->cx, 0);
    Value *limit = build_indices(builder, op_dims(op, "limit_indices"));
    return build_tfl(
        builder, OP_TFL_STRIDED_SLICE, VALUES(x, build_indices(builder, start), limit, build_indices(builder, strides)),
        shape,
        attribute_dictionary(builder->cx, FIELDS({"begin_mask", none}, {"end_mask", none}, {"ellipsis_mask", none},
                                                 {"new_axis_mask", none}, {"shrink_axis_mask", none})));
}

/* Each entry becomes a row that is padded at its end; the last row's padding is cut off. */
static Value *spread_axis(Builder *builder, Value *x, Value *padding, int axis, int64_t gap)
{
    Dims shape = value_shape(x), parts = around_axis(builder, shape, axis);
    int64_t spread = shape.at[axis] * (gap + 1);
    x = build_reshape(builder, x, dims_inserted(builder->scratch, parts, 2, 1));
    x = build_pad(builder, x, padding, DIMS(0, 0, 0, 0), DIMS(0, 0, gap, 0), NO_DIMS);
    return build_reshape(builder, x, dims_with(builder->scratch, shape, axis, spread));
}

static Value *pad_edges(Builder *builder, Value *x, Value *padding, Dims low, Dims high)
{
    Dims shape = dims_copy(builder->scratch, value_shape(x)), pairs = NO_DIMS;
    bool is_stepwise = shape.count > MOST_PAD_RANK;
    if (dims_all(low, 0) && dims_all(high, 0))
        return x;
    for (int i = 0; i < shape.count; i++) {
        if (is_stepwise && (low.at[i] || high.at[i]))
            x = pad_edges(builder, build_reshape(builder, x, around_axis(builder, shape, i)), padding,
                          DIMS(0, low.at[i], 0), DIMS(0, high.at[i], 0));
        pairs = dims_join(builder->scratch, pairs, DIMS(low.at[i], high.at[i]));
        shape.at[i] += low.at[i] + high.at[i];
    }
    if (is_stepwise)
        return build_reshape(builder, x, shape);
    Value *amounts = build_reshape(builder, build_indices(builder, pairs), DIMS(shape.count, 2));
    if (is_identity_of(OP_ADD, padding))
        return build_tfl(builder, OP_TFL_PAD, VALUES(x, amounts), shape, NULL);
    return build_tfl(builder, OP_TFL_PADV2, VALUES(x, amounts, padding), shape, NULL);
}

static Value *translate_pad(Builder *builder, Op *op)
{
    Arena *arena = builder->scratch;
    Value *x = op_operand(op, 0), *padding = op_operand(op, 1);
    Dims low = dims_copy(arena, op_dims(op, "edge_padding_low")), shape = value_shape(op_result(op));
    Dims high = dims_new(arena, shape.count), start = dims_new(arena, shape.count),
         limit = dims_new(arena, shape.count);
    for (int i = 0; i < shape.count; i++) {
        int64_t gap = op_dims(op, "interior_padding").at[i];
        if (gap && value_shape(x).at[i] > 1)
            x = spread_axis(builder, x, padding, i, gap);
        start.at[i] = max64(-low.at[i], 0);
        limit.at[i] = min64(value_shape(x).at[i], shape.at[i] - low.at[i]);
        if (start.at[i] >= limit.at[i])
            return build_broadcast(builder, padding, shape, NO_DIMS);
        low.at[i] = max64(low.at[i], 0);
        high.at[i] = shape.at[i] - low.at[i] - (limit.at[i] - start.at[i]);
    }
    if (!dims_all(start, 0) || !dims_equal(limit, value_shape(x)))
        x = build_slice(builder, x, start, limit, NO_DIMS);
    return pad_edges(builder, x, padding, low, high);
}

static Value *translate_concatenate(Builder *builder, Op *op)
{
    Context *cx = builder->cx;
    if (value_rank(op_result(op)) > MOST_RANK) {
        Values parts = values_new(builder, op->operands.count);
        for (int i = 0; i < parts.count; i++)
            parts.at[i] = build_reshape(
                builder, op_operand(op, i),
                around_axis(builder, value_shape(op_operand(op, i)), (int)op_integer(op, "dimension", 0)));
        return build_reshape(builder, build_concatenate(builder, parts, 1), value_shape(op_result(op)));
    }
    return build_value(
        builder, OP_TFL_CONCATENATION, op->operands, op_result(op)->type,
        attribute_dictionary(builder->cx, FIELDS({"axis", attribute_i32(cx, op_integer(op, "dimension", 0))},
                                                 {"fused_activation_function", attribute_string(cx, "NONE")})));
}

static Value *translate_reverse(Builder *builder, Op *op)
{
    Value *x = op_operand(op, 0);
    Dims shape = value_shape(x), axes = op_dims(op, "dimensions");
    for (int i = 0; i < axes.count; i++) {
        bool merges = shape.count > MOST_RANK;
        x = merges ? build_reshape(builder, x, around_axis(builder, shape, (int)axes.at[i])) : x;
        x = build_tfl(builder, OP_TFL_REVERSE_V2, VALUES(x, build_indices(builder, DIMS(merges ? 1 : axes.at[i]))),
                      value_shape(x), NULL);
    }
    return build_reshape(builder, x, shape);
}

static Value *translate_iota(Builder *builder, Op *op)
{
    const Type *type = op_result(op)->type;
    int64_t axis = op_integer(op, "iota_dimension", 0), size = type->shape.at[axis];
    Value *counting =
        size <= MOST_IOTA_CONSTANT
            ? build_indices(builder, dims_range(builder->scratch, 0, (int)size))
            : build_tfl(builder, OP_TFL_RANGE,
                        VALUES(build_index(builder, 0), build_index(builder, size), build_index(builder, 1)),
                        DIMS(size), NULL);
    return build_broadcast(builder, build_convert(builder, counting, type->element), type->shape, DIMS(axis));
}

const Translation MOVEMENT_TRANSLATIONS[] = {
    {OP_CONCATENATE, ON_STORED, translate_concatenate},
    {OP_IOTA, ON_ANY, translate_iota},
    {OP_PAD, ON_STORED, translate_pad},
    {OP_REVERSE, ON_STORED, translate_reverse},
    {OP_SLICE, ON_STORED, translate_slice},
    {OP_TRANSPOSE, ON_STORED, translate_transpose},
    {0},
};

static Value *translate_broadcast(Builder *builder, Op *op)
{
    Arena *arena = builder->scratch;
    Value *x = op_operand(op, 0);
    Dims shape = value_shape(op_result(op)), axes = op_dims(op, "broadcast_dimensions");
    Dims sizes = dims_filled(arena, shape.count, 1), order = dims_new(arena, 0);
    for (int axis = 0; axis < shape.count; axis++)
        if (dims_contain(axes, axis)) {
            order = dims_appended(arena, order, dims_find(axes, axis));
            sizes.at[axis] = value_shape(x).at[dims_find(axes, axis)];
        }
    if (shape.count <= MOST_RANK && !dims_equal(sizes, shape)) {
        x = value_rank(x) ? build_rearranged(builder, x, order, sizes) : x;
        return build_tfl(builder, OP_TFL_BROADCAST_TO, VALUES(x, build_indices(builder, shape)), shape, NULL);
    }
    x = build_rearranged(builder, x, order, sizes);
    for (int first = shape.count - 1, end = shape.count; first >= 0; first--) {
        if (sizes.at[first] != 1) {
            end = first;
        } else if ((first == 0 || sizes.at[first - 1] != 1) && dims_product_between(shape, first, end) > 1) {
            int64_t before = dims_product_between(sizes, 0, first),
                    after = dims_product_between(shape, end, shape.count);
            x = build_broadcast(builder, build_reshape(builder, x, DIMS(before, after)),
                                DIMS(before, dims_product_between(shape, first, end), after), DIMS(0, 2));
        }
    }
    return build_reshape(builder, x, shape);
}

static Value *broadcast_parts(Builder *builder, Op *op)
{
    if (!type_is_complex(op_result(op)->type))
        return NULL;
    Value *parts[2];
    for (int i = 0; i < 2; i++) {
        Value *part = build_unary(builder, i ? OP_IMAG : OP_REAL, op_operand(op, 0));
        parts[i] = build_like(builder, op, VALUES(part), part->type->element);
    }
    return build_value(builder, OP_COMPLEX, (Values){parts, 2}, op_result(op)->type, NULL);
}

/* LiteRT wants the weights of a layer as they are. */
static Value *shrink_splat(Builder *builder, Op *op)
{
    const Value *result = op_result(op);
    const Attribute *splat = known_splat(result);
    if (!splat || type_is_complex(result->type) || type_element_count(result->type) <= FREE_ELEMENTS)
        return NULL;
    FOR_EACH_USE (use, result)
        if (use->index > 0 && inherent_attribute(use->user->kind, "fused_activation_function") &&
            use->user->operands.count > 2 && use->user->kind != OP_TFL_CONCATENATION)
            return NULL;
    const Type *scalar = type_scalar(builder->cx, result->type->element);
    return build_broadcast(builder, build_constant(builder, attribute_splat(builder->cx, scalar, splat->bytes.at)),
                           value_shape(result), NO_DIMS);
}

const Translation VIEW_TRANSLATIONS[] = {
    {OP_BROADCAST_IN_DIM, ON_STORED, translate_broadcast},
    {OP_BROADCAST_IN_DIM, ON_ANY, broadcast_parts},
    {OP_CONSTANT, ON_ANY, shrink_splat},
    {OP_RESHAPE, ON_ANY, translate_reshape},
    {0},
};
