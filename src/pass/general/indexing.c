/* Gathers, scatters and dynamic slices that are simpler ops in disguise. */
#include "dialect/stablehlo/dimensions.h"
#include "ir/element.h"
#include "pass/general/rules.h"
#include "pass/general/static_form.h"

static Value *slice_at_known_start(Builder *builder, Op *op)
{
    Value *x = op_operand(op, 0);
    Dims sizes = value_shape(op_result(op));
    Dims start = dims_new(builder->scratch, sizes.count), limit = dims_new(builder->scratch, sizes.count);
    for (int i = 0; i < sizes.count; i++) {
        int64_t room = value_shape(x).at[i] - sizes.at[i];
        if (room && !known_integer(op_operand(op, 1 + i), &start.at[i]))
            return NULL;
        start.at[i] = clamp64(start.at[i], 0, room);
        limit.at[i] = start.at[i] + sizes.at[i];
    }
    return build_slice(builder, x, start, limit, NO_DIMS);
}

static Value *drop_trivial_update(Builder *builder, Op *op)
{
    (void)builder;
    Value *x = op_operand(op, 0), *update = op_operand(op, 1);
    return update->type == x->type ? update : type_element_count(update->type) == 0 ? x : NULL;
}

static bool has_one_window(const Op *op, IndexingDimensions indexing)
{
    return !indexing.operand_batching.count && indexing.index_map.count &&
           type_element_count(op_operand(op, 1)->type) == indexing.index_map.count;
}

static Value *gather_one_window(Builder *builder, Op *op)
{
    IndexingDimensions indexing = indexing_dimensions(op);
    Dims sizes = op_dims(op, "slice_sizes");
    if (!has_one_window(op, indexing) || dims_contain(sizes, 0))
        return NULL;
    Values start = build_start_indices(builder, op_operand(op, 1), indexing.index_map, sizes.count);
    Value *window = build_dynamic_slice(builder, op_operand(op, 0), start, sizes);
    return build_reshape(builder, window, value_shape(op_result(op)));
}

/* A scatter drops what lies outside, where dynamic_update_slice would shift the window. */
static bool window_is_inside(Arena *arena, const Op *scatter, Dims index_map, Dims sizes)
{
    Dims known;
    Range range;
    bool constant = known_integers(arena, op_operand(scatter, 1), &known);
    if (!constant && !integer_range(op_operand(scatter, 1), &range))
        return false;
    for (int i = 0; i < index_map.count; i++) {
        int64_t axis = index_map.at[i];
        if (constant)
            range = (Range){known.at[i], known.at[i]};
        if (range.low < 0 || range.high > value_shape(op_result(scatter)).at[axis] - sizes.at[axis])
            return false;
    }
    return true;
}

/* A window that is one element thick wherever it is indexed lies wholly inside or wholly outside. */
static bool window_is_thin(const Op *scatter, Dims index_map, Dims sizes)
{
    for (int i = 0; i < index_map.count; i++) {
        int64_t last = value_shape(op_result(scatter)).at[index_map.at[i]] - 1;
        if (sizes.at[index_map.at[i]] != 1 || integer_wrap(op_operand(scatter, 1)->type, last) != last)
            return false;
    }
    return true;
}

static Value *build_is_inside(Builder *builder, Values start, Dims index_map, Dims shape)
{
    Value *inside = NULL;
    for (int i = 0; i < index_map.count; i++) {
        Value *index = start.at[index_map.at[i]];
        Value *first = build_splat_integer(builder, index->type, 0);
        Value *last = build_splat_integer(builder, index->type, shape.at[index_map.at[i]] - 1);
        Value *fits = build_compare(builder, "EQ", index, build_clamp(builder, first, index, last));
        inside = inside ? build_binary(builder, OP_AND, inside, fits) : fits;
    }
    return inside;
}

static Value *scatter_one_window(Builder *builder, Op *op)
{
    Arena *arena = builder->scratch;
    Value *x = op_operand(op, 0), *update = op_operand(op, 2);
    const Block *body = op_body(op, 0);
    IndexingDimensions indexing = indexing_dimensions(op);
    bool overwrites = body->first == body->last && op_operand(body->last, 0) == body->arguments.at[1];
    OpKind combiner = combiner_kind(body);
    if (x->type != op_result(op)->type || update->type->element != x->type->element)
        return NULL;
    if (type_element_count(update->type) == 0)
        return x;
    if (!has_one_window(op, indexing) || !(overwrites || combiner))
        return NULL;

    Dims sizes = dims_filled(arena, value_rank(x), 1), axes = dims_complement(arena, sizes.count, indexing.collapsed);
    for (int i = 0; i < axes.count; i++)
        sizes.at[axes.at[i]] = value_shape(update).at[indexing.window.at[i]];
    bool inside = window_is_inside(arena, op, indexing.index_map, sizes);
    if (!inside && !window_is_thin(op, indexing.index_map, sizes))
        return NULL;

    Values start = build_start_indices(builder, op_operand(op, 1), indexing.index_map, sizes.count);
    Value *before = build_dynamic_slice(builder, x, start, sizes), *after = build_reshape(builder, update, sizes);
    if (combiner)
        after = build_binary(builder, combiner, before, after);
    if (!inside)
        after =
            build_select(builder, build_is_inside(builder, start, indexing.index_map, value_shape(x)), after, before);
    return build_dynamic_update_slice(builder, x, after, start);
}

const Rule INDEXING_RULES[] = {
    {OP_DYNAMIC_SLICE, slice_at_known_start},
    {OP_DYNAMIC_UPDATE_SLICE, drop_trivial_update},
    {OP_GATHER, gather_one_window},
    {OP_SCATTER, scatter_one_window},
    {0},
};
