/* Chains of reshapes, transposes, broadcasts, slices and the like.
 *
 * In the canonical form a broadcast's operand has no dimension of size one, and a broadcast comes as late as it can.
 * The rules terminate because each shortens a chain, lowers a rank or moves a broadcast later. */
#include "pass/general/rules.h"

/* Joining many parts again and again would take quadratic time. */
enum { MOST_JOINED_PARTS = 64 };

static Op *plain_producer(const Op *op, int operand, int kind)
{
    Op *producer = defined_by(op_operand(op, operand), kind);
    return producer && op_is_plain(producer) ? producer : NULL;
}

Dims long_axes(Arena *arena, Dims shape)
{
    Dims axes = dims_new(arena, shape.count);
    axes.count = 0;
    for (int i = 0; i < shape.count; i++)
        if (shape.at[i] != 1)
            axes.at[axes.count++] = i;
    return axes;
}

static Dims squeezed(Arena *arena, Dims shape)
{
    return dims_pick(arena, shape, long_axes(arena, shape));
}

bool moves_only_ones(Arena *arena, const Op *reshape)
{
    return dims_equal(squeezed(arena, value_shape(op_operand(reshape, 0))),
                      squeezed(arena, value_shape(op_result(reshape))));
}

/* A tensor as copies of a smaller one: long axis i of `source` runs along its axis `axes[i]`. */
typedef struct {
    Value *source;
    Dims axes;
} Spread;

static Spread spread_of_broadcast(Arena *arena, const Op *broadcast)
{
    Value *source = op_operand(broadcast, 0);
    return (Spread){
        source, dims_pick(arena, op_dims(broadcast, "broadcast_dimensions"), long_axes(arena, value_shape(source)))};
}

static Value *build_spread(Builder *builder, Spread spread, Dims shape)
{
    Value *source = build_reshape(builder, spread.source, squeezed(builder->scratch, value_shape(spread.source)));
    return build_broadcast(builder, source, shape, spread.axes);
}

/* Renames each of `axes` to the entry of `to` at the place where `from` lists it. */
static Dims renamed(Arena *arena, Dims axes, Dims from, Dims to)
{
    Dims result = dims_new(arena, axes.count);
    for (int i = 0; i < axes.count; i++)
        result.at[i] = to.at[dims_find(from, axes.at[i])];
    return result;
}

static Value *simplify_reshape(Builder *builder, Op *op)
{
    Arena *arena = builder->scratch;
    Value *x = op_operand(op, 0);
    Dims shape = value_shape(op_result(op));
    if (x->type == op_result(op)->type)
        return x;
    const Op *inner = plain_producer(op, 0, OP_RESHAPE);
    if (inner)
        return build_reshape(builder, op_operand(inner, 0), shape);
    if (!(inner = plain_producer(op, 0, OP_BROADCAST_IN_DIM)))
        return NULL;
    Spread spread = spread_of_broadcast(arena, inner);
    if (spread.axes.count && !moves_only_ones(arena, op))
        return NULL;
    spread.axes = renamed(arena, spread.axes, long_axes(arena, value_shape(x)), long_axes(arena, shape));
    return build_spread(builder, spread, shape);
}

Value *merge_transposes(Builder *builder, const Op *outer)
{
    const Op *inner = op_operand(outer, 0)->op;
    Dims merged = dims_pick(builder->scratch, op_dims(inner, "permutation"), op_dims(outer, "permutation"));
    return build_transpose(builder, op_operand(inner, 0), merged);
}

static Value *simplify_transpose(Builder *builder, Op *op)
{
    Arena *arena = builder->scratch;
    Dims permutation = op_dims(op, "permutation"), shape = value_shape(op_result(op));
    const Op *inner = plain_producer(op, 0, OP_TRANSPOSE);
    if (inner)
        return merge_transposes(builder, op);
    if ((inner = plain_producer(op, 0, OP_BROADCAST_IN_DIM))) {
        Dims axes = dims_pick(arena, dims_inverse(arena, permutation), op_dims(inner, "broadcast_dimensions"));
        return build_broadcast(builder, op_operand(inner, 0), shape, axes);
    }
    if ((inner = plain_producer(op, 0, OP_IOTA)))
        return build_iota(builder, op_result(op)->type, dims_find(permutation, op_integer(inner, "iota_dimension", 0)));
    bool keeps_order = dims_ascend(dims_pick(arena, permutation, long_axes(arena, shape)));
    return keeps_order ? build_reshape(builder, op_operand(op, 0), shape) : NULL;
}

static Value *simplify_broadcast(Builder *builder, Op *op)
{
    Arena *arena = builder->scratch;
    Value *x = op_operand(op, 0);
    Dims axes = op_dims(op, "broadcast_dimensions"), shape = value_shape(op_result(op));
    const Op *inner = plain_producer(op, 0, OP_BROADCAST_IN_DIM);
    if (inner)
        return build_broadcast(builder, op_operand(inner, 0), shape,
                               dims_pick(arena, axes, op_dims(inner, "broadcast_dimensions")));

    Spread spread = spread_of_broadcast(arena, op);
    if (type_element_count(x->type) == dims_product(shape)) {
        if (dims_ascend(spread.axes))
            return build_reshape(builder, x, shape);
        if (axes.count == shape.count)
            return build_transpose(builder, x, dims_inverse(arena, axes));
    }
    if (spread.axes.count < axes.count)
        return build_spread(builder, spread, shape);
    if ((inner = plain_producer(op, 0, OP_IOTA)))
        return build_iota(builder, op_result(op)->type, axes.at[op_integer(inner, "iota_dimension", 0)]);
    return NULL;
}

static Value *zero_for_short_iota(Builder *builder, Op *op)
{
    const Type *type = op_result(op)->type;
    return type->shape.at[op_integer(op, "iota_dimension", 0)] == 1 ? build_splat(builder, type, 0) : NULL;
}

/* `source` is NULL for a value that is no broadcast, constant or reshape that adds axes of size one. */
static Spread spread_of(Arena *arena, Value *value)
{
    const Attribute *dense = known_elements(value);
    const Op *op = value->op;
    if (dense || value_rank(value) == 0)
        return (Spread){value, dense && dense->splat ? NO_DIMS : long_axes(arena, value_shape(value))};
    if (!op || (op->kind != OP_BROADCAST_IN_DIM && op->kind != OP_RESHAPE) || !op_is_plain(op))
        return (Spread){0};
    if (op->kind == OP_BROADCAST_IN_DIM)
        return spread_of_broadcast(arena, op);
    if (value_rank(op_operand(op, 0)) >= value_rank(value) || !moves_only_ones(arena, op))
        return (Spread){0};
    return (Spread){op_operand(op, 0), long_axes(arena, value_shape(value))};
}

Value *compute_before_broadcast(Builder *builder, Op *op)
{
    Arena *arena = builder->scratch;
    const Type *type = op_result(op)->type;
    Spread spreads[3];
    int64_t extents[MAX_RANK];
    if (!type->shape.count || !type_element_count(type) || op->operands.count > COUNT_OF(spreads))
        return NULL;
    for (int axis = 0; axis < type->shape.count; axis++)
        extents[axis] = 1;
    for (int i = 0; i < op->operands.count; i++) {
        spreads[i] = spread_of(arena, op_operand(op, i));
        if (!spreads[i].source)
            return NULL;
        for (int j = 0; j < spreads[i].axes.count; j++)
            extents[spreads[i].axes.at[j]] = type->shape.at[spreads[i].axes.at[j]];
    }
    Dims varying = long_axes(arena, (Dims){extents, type->shape.count});
    if (varying.count == type->shape.count)
        return NULL;

    Dims shape = dims_pick(arena, type->shape, varying);
    Value *operands[COUNT_OF(spreads)];
    for (int i = 0; i < op->operands.count; i++) {
        const Attribute *splat = known_splat(spreads[i].source);
        spreads[i].axes = renamed(arena, spreads[i].axes, varying, dims_range(arena, 0, varying.count));
        const Type *small = type_tensor(builder->cx, shape, spreads[i].source->type->element);
        operands[i] = splat ? build_constant(builder, attribute_splat(builder->cx, small, splat->bytes.at))
                            : build_spread(builder, spreads[i], shape);
    }
    Value *result = build_value(builder, op->kind, (Values){operands, op->operands.count},
                                type_tensor(builder->cx, shape, type->element), op->attributes);
    return build_broadcast(builder, result, type->shape, varying);
}

/* Ops on constants alone are the folder's business. */
static Value *delay_broadcast(Builder *builder, Op *op)
{
    for (int i = 0; op_maps_elements(op) && i < op->operands.count; i++)
        if (!known_elements(op_operand(op, i)))
            return compute_before_broadcast(builder, op);
    return NULL;
}

/* The elements start + i * strides, for i below sizes. */
typedef struct {
    Dims start, strides, sizes;
} Box;

static Value *build_box(Builder *builder, Value *x, Box box)
{
    Dims limit = dims_new(builder->scratch, box.start.count);
    for (int i = 0; i < limit.count; i++)
        limit.at[i] = box.start.at[i] + (box.sizes.at[i] - 1) * box.strides.at[i] + 1;
    return build_slice(builder, x, box.start, limit, box.strides);
}

static Value *slice_of_slice(Builder *builder, const Op *inner, Box box)
{
    Dims start = op_dims(inner, "start_indices"), strides = op_dims(inner, "strides");
    for (int i = 0; i < start.count; i++) {
        box.start.at[i] = start.at[i] + box.start.at[i] * strides.at[i];
        box.strides.at[i] = box.sizes.at[i] == 1 ? 1 : box.strides.at[i] * strides.at[i];
    }
    return build_box(builder, op_operand(inner, 0), box);
}

static Value *slice_of_broadcast(Builder *builder, const Op *inner, Box box)
{
    Arena *arena = builder->scratch;
    Dims axes = op_dims(inner, "broadcast_dimensions");
    if (dims_contain(value_shape(op_operand(inner, 0)), 1))
        return NULL;
    Box small = {dims_pick(arena, box.start, axes), dims_pick(arena, box.strides, axes),
                 dims_pick(arena, box.sizes, axes)};
    return build_broadcast(builder, build_box(builder, op_operand(inner, 0), small), box.sizes, axes);
}

static Value *slice_of_concatenate(Builder *builder, const Op *inner, Box box)
{
    int64_t axis = op_integer(inner, "dimension", 0);
    int64_t *start = &box.start.at[axis], span = (box.sizes.at[axis] - 1) * box.strides.at[axis];
    for (int i = 0; i < inner->operands.count && *start >= 0; i++) {
        int64_t size = value_shape(op_operand(inner, i)).at[axis];
        if (*start + span < size)
            return build_box(builder, op_operand(inner, i), box);
        *start -= size;
    }
    return NULL;
}

static Value *slice_of_pad(Builder *builder, const Op *inner, Box box)
{
    Dims low = op_dims(inner, "edge_padding_low"), shape = value_shape(op_operand(inner, 0));
    if (!dims_all(op_dims(inner, "interior_padding"), 0))
        return NULL;
    for (int i = 0; i < shape.count; i++) {
        box.start.at[i] -= low.at[i];
        if (box.start.at[i] < 0 || box.start.at[i] + (box.sizes.at[i] - 1) * box.strides.at[i] >= shape.at[i])
            return NULL;
    }
    return build_box(builder, op_operand(inner, 0), box);
}

static Value *simplify_slice(Builder *builder, Op *op)
{
    Value *x = op_operand(op, 0);
    if (x->type == op_result(op)->type)
        return x;
    if (!x->op || !op_is_plain(x->op))
        return NULL;
    Box box = {dims_copy(builder->scratch, op_dims(op, "start_indices")),
               dims_copy(builder->scratch, op_dims(op, "strides")), value_shape(op_result(op))};
    switch (x->op->kind) {
    case OP_SLICE: return slice_of_slice(builder, x->op, box);
    case OP_BROADCAST_IN_DIM: return slice_of_broadcast(builder, x->op, box);
    case OP_CONCATENATE: return slice_of_concatenate(builder, x->op, box);
    case OP_PAD: return slice_of_pad(builder, x->op, box);
    default: return NULL;
    }
}

static Value *simplify_reverse(Builder *builder, Op *op)
{
    Dims axes = op_dims(op, "dimensions");
    if (dims_all(dims_pick(builder->scratch, value_shape(op_result(op)), axes), 1))
        return op_operand(op, 0);
    const Op *inner = plain_producer(op, 0, OP_REVERSE);
    return inner && dims_equal(axes, op_dims(inner, "dimensions")) ? op_operand(inner, 0) : NULL;
}

static Value *simplify_pad(Builder *builder, Op *op)
{
    Value *x = op_operand(op, 0);
    Dims low = op_dims(op, "edge_padding_low"), high = op_dims(op, "edge_padding_high");
    Dims sizes = value_shape(op_result(op));
    if (type_element_count(x->type) == 0)
        return build_broadcast(builder, op_operand(op, 1), sizes, NO_DIMS);
    Box box = {dims_new(builder->scratch, sizes.count), dims_filled(builder->scratch, sizes.count, 1), sizes};
    for (int i = 0; i < sizes.count; i++) {
        if (low.at[i] > 0 || high.at[i] > 0 || op_dims(op, "interior_padding").at[i])
            return NULL;
        box.start.at[i] = -low.at[i];
    }
    return build_box(builder, x, box);
}

static Value *simplify_concatenate(Builder *builder, Op *op)
{
    int64_t axis = op_integer(op, "dimension", 0);
    VECTOR(Value *) parts = {0};
    bool changed = false;
    for (int i = 0; i < op->operands.count; i++) {
        Value *part = op_operand(op, i);
        const Op *inner = plain_producer(op, i, OP_CONCATENATE);
        if (value_shape(part).at[axis] == 0) {
            changed = true;
        } else if (inner && value_has_one_use(part) && op_integer(inner, "dimension", 0) == axis &&
                   inner->operands.count < MOST_JOINED_PARTS) {
            for (int j = 0; j < inner->operands.count; j++)
                PUSH(builder->scratch, parts, op_operand(inner, j));
            changed = true;
        } else {
            PUSH(builder->scratch, parts, part);
        }
    }
    if (parts.count == 1)
        return parts.at[0];
    return changed ? build_concatenate(builder, (Values){parts.at, parts.count}, axis) : NULL;
}

const Rule VIEW_RULES[] = {
    {OP_RESHAPE, simplify_reshape},
    {OP_TRANSPOSE, simplify_transpose},
    {OP_BROADCAST_IN_DIM, simplify_broadcast},
    {OP_IOTA, zero_for_short_iota},
    {OP_SLICE, simplify_slice},
    {OP_REVERSE, simplify_reverse},
    {OP_PAD, simplify_pad},
    {OP_CONCATENATE, simplify_concatenate},
    {ANY_OP, delay_broadcast},
    {0},
};
