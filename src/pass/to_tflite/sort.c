/* sort: tfl.topk_v2 where the comparator compares one key, else a sorting network in a loop. Both are stable. */
#include <string.h>

#include "pass/to_tflite/legalize.h"

/* Whether two values of a comparator are the same function: one of the first of each pair of arguments, the other of
 * the second. */
static bool are_twins(const Value *first, const Value *second, const Block *body, int depth)
{
    if (first->block == body || second->block == body)
        return first->block == second->block && first->index % 2 == 0 && second->index == first->index + 1;
    const Op *a = first->op, *b = second->op;
    if (value_block(first) != body || value_block(second) != body)
        return first == second;
    bool same = depth > 0 && a->kind == b->kind && a->attributes == b->attributes && first->type == second->type;
    for (int i = 0; same && i < a->operands.count; i++)
        same = are_twins(op_operand(a, i), op_operand(b, i), body, depth - 1);
    return same;
}

/* With the sorted axis last, as rows. */
static Values rows_of(Builder *builder, const Op *op, Dims *order)
{
    Arena *arena = builder->scratch;
    Dims shape = value_shape(op_result(op));
    int64_t axis = (op_integer(op, "dimension", -1) + shape.count) % shape.count;
    *order = dims_appended(arena, dims_complement(arena, shape.count, DIMS(axis)), axis);
    Values rows = values_new(builder, op->operands.count);
    for (int i = 0; i < rows.count; i++)
        rows.at[i] = build_rearranged(builder, op_operand(op, i), *order,
                                      DIMS(dims_product(shape) / shape.at[axis], shape.at[axis]));
    return rows;
}

/* Rows that hold only the first entries are padded, and the slices that use them see through that. */
static bool replace_by_rows(Rewriter *rewriter, Op *op, Values rows, Dims order)
{
    Builder *builder = &rewriter->builder;
    Arena *arena = builder->scratch;
    int axis = (int)order.at[order.count - 1];
    Dims shape = dims_copy(arena, value_shape(op_result(op))), missing = dims_new(arena, shape.count);
    missing.at[axis] = shape.at[axis] - value_shape(rows.at[0]).at[1];
    shape.at[axis] -= missing.at[axis];
    for (int i = 0; i < op->results.count; i++) {
        Value *x = build_reshape(builder, rows.at[i], dims_pick(arena, shape, order));
        x = build_rearranged(builder, x, dims_inverse(arena, order), shape);
        Value *zero = build_scalar(builder, x->type->element, 0);
        rows.at[i] = missing.at[axis] ? build_pad(builder, x, zero, dims_new(arena, shape.count), missing, NO_DIMS) : x;
    }
    rewriter_replace(rewriter, op, values_range(rows, 0, op->results.count));
    return true;
}

static int64_t entries_used(const Op *op, int axis)
{
    int64_t count = 1;
    for (int i = 0; i < op->results.count; i++)
        FOR_EACH_USE (use, op->results.at[i])
            count = max64(
                count, (use->user->kind == OP_SLICE ? op_dims(use->user, "limit_indices") : value_shape(op_result(op)))
                           .at[axis]);
    return count;
}

static Values paired(Builder *builder, Values first, Values second, int count)
{
    Values pairs = values_new(builder, 2 * count);
    for (int i = 0; i < pairs.count; i++)
        pairs.at[i] = (i % 2 ? second : first).at[i / 2];
    return pairs;
}

/* What the comparison's first operand is for each element, such that the largest comes first; NULL if LiteRT cannot
 * order it. */
static Value *build_key(Builder *builder, const Op *op, Op *comparison, Values rows)
{
    Op *ending = comparison->block->last;
    op_set_operand(ending, 0, op_operand(comparison, 0));
    Term key = term(builder, build_mapped(builder, op_body(op, 0), paired(builder, rows, rows, rows.count)).at[0]);
    op_set_operand(ending, 0, op_result(comparison));
    bool ascends = op_string(comparison, "comparison_direction")[0] == 'L';
    if (term_element(key)->bits == 64 && term_element(key) != type_i64(builder->cx))
        return NULL;
    if (type_is_float(key.value->type)) {
        key = term_widen(key);
        /* A top-k of the numbers themselves stays the one op that it is in TensorFlow. */
        bool is_total = strcmp(op_string(comparison, "compare_type"), "TOTALORDER") == 0;
        if (!is_total || (!ascends && key.value == rows.at[0]))
            return (ascends ? negate(key) : key).value;
        key = total_order_key(key);
    }
    bool is_wide = term_element(key)->bits >= (type_is_unsigned(key.value->type) ? 32 : 64);
    key = term_cast_to(key, type_integer(builder->cx, is_wide ? 64 : 32, SIGNLESS));
    return (ascends ? term_unary(OP_NOT, key) : key).value;
}

static bool translate_top_k(Rewriter *rewriter, Op *op)
{
    enum { MOST_KEY_DEPTH = 8 };
    Builder *builder = &rewriter->builder;
    const Block *body = op_body(op, 0);
    Op *comparison = defined_by(op_operand(body->last, 0), OP_COMPARE);
    if (!op_is_plain(op) || !is_elementwise_on_scalars(body) || !comparison || comparison->block != body ||
        op_string(comparison, "comparison_direction")[1] != 'T' ||
        !are_twins(op_operand(comparison, 0), op_operand(comparison, 1), body, MOST_KEY_DEPTH))
        return false;
    Dims order;
    Values rows = rows_of(builder, op, &order);
    Value *key = build_key(builder, op, comparison, rows);
    if (!key)
        return false;
    int axis = (int)order.at[order.count - 1];
    Dims whole = value_shape(key), shape = DIMS(whole.at[0], entries_used(op, axis));
    Op *top = build_op(builder, OP_TFL_TOPK_V2, VALUES(key, build_index(builder, shape.at[1])),
                       TYPES(type_tensor(builder->cx, shape, key->type->element),
                             type_tensor(builder->cx, shape, type_i32(builder->cx))),
                       NULL, 0);
    Value *positions = top->results.at[1];
    Term flat = add(term(builder, positions), multiply(indices_along(builder, shape, 0), number((double)whole.at[1])));
    for (int i = 0; i < rows.count; i++)
        if (rows.at[i] == key)
            rows.at[i] = op_result(top);
        else if (counts_along(builder->scratch, op_operand(op, i), axis))
            rows.at[i] = build_convert(builder, positions, rows.at[i]->type->element);
        else
            rows.at[i] =
                build_tfl_gather(builder, build_reshape(builder, rows.at[i], DIMS(dims_product(whole))), 0, flat.value);
    return replace_by_rows(rewriter, op, rows, order);
}

/* The bitonic network whose comparisons all ascend, so that it needs no padding. In each step an element meets the one
 * whose index differs by a mask. */
static bool expand_to_network(Rewriter *rewriter, Op *op)
{
    Builder *builder = &rewriter->builder;
    if (!op_is_plain(op) || !is_elementwise_on_scalars(op_body(op, 0)))
        return false;
    Dims order, masks = NO_DIMS;
    Values rows = rows_of(builder, op, &order);
    Dims shape = value_shape(rows.at[0]);
    for (int64_t run = 1; run < max64(shape.at[1], 2); run *= 2)
        for (int64_t mask = run; mask > 0; mask /= 2)
            masks = dims_appended(builder->scratch, masks, mask == run ? 2 * run - 1 : mask);
    int count = rows.count;
    CountedLoop loop = counted_loop_begin(builder, masks.count,
                                          values_join(builder, rows, VALUES(indices_along(builder, shape, 1).value)));
    Builder *body = &loop.body;
    Term own = indices_along(body, DIMS(shape.at[1]), 0);
    Term partner = exclusive_or(
        own, filled_with(body, build_read_entry(body, build_indices(body, masks), 0, loop.counter), own.value));
    partner = choose(less(partner, number((double)shape.at[1])), partner, own);
    Values mine = loop.carried, theirs = values_new(builder, count + 1);
    for (int i = 0; i <= count; i++)
        theirs.at[i] = build_tfl_gather(body, mine.at[i], 1, partner.value);
    Term precedes = term(body, build_mapped(body, op_body(op, 0), paired(body, theirs, mine, count)).at[0]);
    Term follows = term(body, build_mapped(body, op_body(op, 0), paired(body, mine, theirs, count)).at[0]);
    precedes =
        choose(equal(precedes, follows), less(term(body, theirs.at[count]), term(body, mine.at[count])), precedes);
    Term swaps = equal(precedes, term(body, build_broadcast(body, greater(partner, own).value, shape, DIMS(1))));
    for (int i = 0; i <= count; i++)
        theirs.at[i] = build_select(body, swaps.value, theirs.at[i], mine.at[i]);
    return replace_by_rows(rewriter, op, values_copy(builder, counted_loop_end(&loop, theirs)), order);
}

const Translation SORT_TRANSLATIONS[] = {
    {OP_SORT, ON_STORED, .rewrite = translate_top_k},
    {OP_SORT, ON_STORED, .rewrite = expand_to_network},
    {0},
};
