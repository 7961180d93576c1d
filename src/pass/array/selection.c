/* Choosing entries by their values. Most of these results have a size that depends on the data. */
#include "pass/array/family.h"
#include "pass/array/rows.h"

Term count_of(const Call *call, Term flags)
{
    return term(call->builder, reduce_over(call, OP_ADD, term_cast_to(flags, type_i32(call->cx)).value, DIMS(0)));
}

/* For each flag, how many before it are set. */
static Term ranks_of(const Call *call, Term flags)
{
    Term ones = term_cast_to(flags, type_i32(call->cx));
    return subtract(term(call->builder, accumulate_along(call, OP_ADD, ones.value, 0, false, false)), ones);
}

Value *compacted(const Call *call, Value *rows, Term flags)
{
    Term places = choose(flags, ranks_of(call, flags), number(-1));
    return scatter_rows(call, OP_UNREGISTERED, zeros_of(call, value_shape(rows), rows->type->element), places.value,
                        rows);
}

static Value *lower_where(Call *call)
{
    Builder *builder = call->builder;
    Term x = term(builder, masked_operand(call, 0, build_zero(builder, operand(call, 0)->type->element)));
    Dims shape = value_shape(x.value);
    int64_t count = dims_product(shape);
    Term flags = term(builder, build_reshape(builder, not_equal(x, number(0)).value, DIMS(count)));
    Value *found = compacted(call, positions_along(call, DIMS(count), 0).value, flags);
    Term places = coordinates_of(call, found, shape);
    return build_bounded(call, term_cast_to(places, result_element(call, 0)).value,
                         (Bound){count_of(call, flags).value, 0});
}

static Value *lower_partition(Call *call)
{
    Value *data = operand(call, 0);
    Value *listed = checked_indices(call, 1, DIMS(call->results.count));
    int rank = value_rank(listed);
    EXPECT(call, rank <= value_rank(data), "has partition numbers of a higher rank than its data");
    expect_same_shape(call, dims_part(value_shape(data), 0, rank), value_shape(listed));
    int64_t count = type_element_count(listed->type);
    data = build_reshape(call->builder, data,
                         dims_inserted(call->scratch, dims_part(value_shape(data), rank, value_rank(data)), 0, count));
    Term parts = term(call->builder, build_reshape(call->builder, listed, DIMS(count)));
    for (int i = 0; i < call->results.count; i++) {
        Term flags = equal(parts, number(i));
        Value *rows = compacted(call, data, flags);
        give_result(call, i, build_bounded(call, rows, (Bound){count_of(call, flags).value, 0}));
    }
    return NULL;
}

/* For each element, the position of the first that equals it. A stable sort puts that at the head of its run. */
static Term first_occurrences(const Call *call, Term x)
{
    Builder *builder = call->builder;
    Dims shape = value_shape(x.value);
    Term places = positions_along(call, shape, 0);
    if (!shape.at[0])
        return places;
    if (type_is_float(x.value->type))
        x = choose(is_zero(x), number(0), x);
    Values sorted = build_sort_by_first(call->builder, VALUES(x.value, places.value), 0, "LT");
    Value *previous = build_pad_along(call->builder, slice_along(call, sorted.at[0], 0, 0, shape.at[0] - 1),
                                      build_zero(builder, term_element(x)), 0, 1, 0);
    Term heads = choose(not_equal(term(builder, sorted.at[0]), term(builder, previous)), places, number(0));
    Value *firsts =
        take_along(call, sorted.at[1], 0, accumulate_along(call, OP_MAXIMUM, heads.value, 0, false, false), 0);
    return term(builder, scatter_rows(call, OP_UNREGISTERED, places.value, sorted.at[1], firsts));
}

/* The same for the entries along one axis. Two that are alike so far and in the next element get one number. */
static Term first_equal_entries(const Call *call, Value *x, int axis)
{
    Builder *builder = call->builder;
    int rank = value_rank(x);
    if (rank == 1)
        return first_occurrences(call, term(builder, x));
    int64_t count = value_shape(x).at[axis], width = dims_product(dims_without(call->scratch, value_shape(x), axis));
    x = build_transpose(builder, x,
                        dims_inserted(call->scratch, dims_complement(call->scratch, rank, DIMS(axis)), 0, axis));
    x = build_reshape(builder, x, DIMS(count, width));
    Value *start = zeros_of(call, DIMS(count), type_i32(call->cx));
    if (!width)
        return term(builder, start);
    CountedLoop loop = counted_loop_begin(builder, width, VALUES(start));
    Call inner = *call;
    Builder *body = inner.builder = &loop.body;
    const Type *wide = loop.counter->type->element;
    Term here = first_occurrences(&inner, term(body, build_read_entry(body, x, 1, loop.counter)));
    Term so_far = multiply(term_cast_to(term(body, loop.carried.at[0]), wide), number((double)count));
    Term firsts = first_occurrences(&inner, add(so_far, term_cast_to(here, wide)));
    return term(builder, counted_loop_end(&loop, VALUES(firsts.value)).at[0]);
}

static Value *lower_unique(Call *call)
{
    Builder *builder = call->builder;
    bool has_axis = call->operands.count > 1 && constant_integers(call, 1).count;
    Value *x = operand_of_rank(call, 0, 1, has_axis ? MAX_RANK : 1);
    int axis = has_axis ? axis_operand(call, 1, value_rank(x)) : 0;
    if (call->bounds[0].axis != axis)
        expect_unbounded(call, 0, -1);
    Term firsts = first_equal_entries(call, x, axis);
    Dims shape = value_shape(firsts.value);
    Term places = positions_along(call, shape, 0), is_first = equal(firsts, places), in_use = term_filled(is_first, 1);
    if (call->bounds[0].size) {
        in_use = less(places, spread_like(call, call->bounds[0].size, places));
        is_first = both(is_first, in_use);
    }
    Bound bound = {count_of(call, is_first).value, 0};
    Value *numbers = take_along(call, ranks_of(call, is_first).value, 0, firsts.value, 0);
    const Type *element = result_element(call, 1);
    give_result(call, 1,
                build_bounded(call, build_convert(builder, numbers, element), (Bound){call->bounds[0].size, 0}));
    Value *counts =
        scatter_rows(call, OP_ADD, zeros_of(call, shape, element), numbers, term_cast_to(in_use, element).value);
    give_result(call, 2, build_bounded(call, counts, bound));
    Value *kept = take_along(call, x, axis, compacted(call, places.value, is_first), 0);
    return build_bounded(call, kept, (Bound){bound.size, axis});
}

static Value *lower_largest(Call *call)
{
    Context *cx = call->cx;
    Value *x = operand_of_rank(call, 0, 1, MAX_RANK);
    int last = value_rank(x) - 1;
    int64_t size = value_shape(x).at[last], count = integer_attribute(call, "k", 1);
    Bound bound = call->bounds[0].axis == last ? (Bound){0} : call->bounds[0];
    if (call->operands.count > 1) {
        index_operand(call, 1);
        Entry wanted = trace_entry(call, scalar_operand(call, 1), 0);
        count = wanted.base ? min64(entry_limit(call, wanted), size) : wanted.offset;
        if (wanted.base) {
            EXPECT(call, !bound.size, "has several sizes that depend on the data, which is not supported");
            Term asked = term(call->builder, entry_value(call, wanted));
            Term granted = clipped(asked, 0, (double)count);
            assert_at_run(call, equal(asked, granted), "asks for more entries than there are");
            bound = (Bound){granted.value, last};
        }
    }
    EXPECT(call, count >= 0 && count <= size, "asks for %" PRId64 " of %" PRId64 " entries", count, size);
    if (call->bounds[0].size && call->bounds[0].axis == last) {
        Term taken = bound.size ? term(call->builder, bound.size) : number((double)count);
        assert_at_run(call, less_equal(taken, term(call->builder, call->bounds[0].size)),
                      "asks for more entries than there are");
    }
    Dims shape = dims_with(call->scratch, value_shape(x), last, count);
    x = masked_operand(call, 0, build_identity(call->builder, OP_MAXIMUM, x->type->element));
    Op *op = build_op(call->builder, OP_CHLO_TOP_K, VALUES(x),
                      TYPES(tensor_of(call, shape, x->type->element), tensor_of(call, shape, type_i32(call->cx))),
                      attribute_dictionary(cx, FIELDS({"k", attribute_i64(cx, count)})), 0);
    give_result(call, 1,
                build_bounded(call, build_convert(call->builder, op->results.at[1], result_element(call, 1)), bound));
    return build_bounded(call, op_result(op), bound);
}

static Value *lower_in_top_k(Call *call)
{
    Builder *builder = call->builder;
    Term scores = term(builder, operand_of_rank(call, 0, 2, 2));
    Dims shape = value_shape(scores.value);
    expect_same_shape(call, value_shape(index_operand(call, 1)), DIMS(shape.at[0]));
    Term targets = operand_term(call, 1), own = term(builder, take_along(call, scores.value, 1, targets.value, 1));
    Term beats =
        term_cast_to(greater(scores, term(builder, broadcast_along(call, own.value, shape, 0))), type_i32(call->cx));
    Term better = term(builder, reduce_over(call, OP_ADD, beats.value, DIMS(1)));
    Term k = call->operands.count > 2
                 ? spread_like(call, build_convert(builder, scalar_operand(call, 2), type_i32(call->cx)), better)
                 : number((double)integer_attribute(call, "k", 1));
    Term valid = greater_equal(targets, number(0));
    valid = both(valid, less(targets, number((double)shape.at[1])));
    valid = both(valid, is_finite(own));
    return both(valid, less(better, k)).value;
}

/* A binary search, unrolled. The variant says that equal entries count as lying before. */
static Value *lower_search_sorted(Call *call)
{
    Value *sorted = operand_of_rank(call, 0, 2, 2);
    Term values = term(call->builder, operand_of_rank(call, 1, 2, 2));
    int64_t size = value_shape(sorted).at[1], step = 1;
    EXPECT(call, size < 1 << 30, "has rows that are too long");
    Term found = term(call->builder, zeros_of(call, value_shape(values.value), type_i32(call->cx)));
    while (2 * step <= size)
        step *= 2;
    for (; step && size; step /= 2) {
        Term next = add(found, number((double)step));
        Term entry = term(call->builder, take_along(call, sorted, 1, subtract(next, number(1)).value, 1));
        Term before = term_compare(call->lowering->variant ? "LE" : "LT", entry, values);
        found = choose(both(before, less_equal(next, number((double)size))), next, found);
    }
    return term_cast_to(found, result_element(call, 0)).value;
}

/* The elements of the first operand that the second lacks, and their positions. */
static Value *lower_list_difference(Call *call)
{
    Builder *builder = call->builder;
    Value *x = operand_of_rank(call, 0, 1, 1), *y = operand_of_rank(call, 1, 1, 1);
    Dims pairs = checked_shape(call, DIMS(value_shape(x).at[0], value_shape(y).at[0]));
    Term left = term(builder, broadcast_along(call, x, pairs, 0));
    Term differs = not_equal(left, term(builder, broadcast_along(call, y, pairs, 1)));
    Term kept = term(builder, reduce_over(call, OP_AND, differs.value, DIMS(1)));
    Bound bound = {count_of(call, kept).value, 0};
    Term places = term_cast_to(positions_along(call, value_shape(x), 0), result_element(call, 1));
    give_result(call, 1, build_bounded(call, compacted(call, places.value, kept), bound));
    return build_bounded(call, compacted(call, x, kept), bound);
}

/* The exact answer meets any target for the recall. */
static Value *lower_approximate_largest(Call *call)
{
    Value *x = operand(call, 0);
    int axis = checked_axis(call, integer_attribute(call, "reduction_dimension", -1), value_rank(x));
    Values sorted = build_sort_by_first(call->builder, VALUES(x, positions_along(call, value_shape(x), axis).value),
                                        axis, integer_attribute(call, "is_max_k", 1) ? "GT" : "LT");
    int64_t count = integer_attribute(call, "k", 1);
    give_result(call, 1, slice_along(call, sorted.at[1], axis, 0, count));
    return slice_along(call, sorted.at[0], axis, 0, count);
}

const Lowering SELECTION_LOWERINGS[] = {
#include "dialect/array/selection.def"
    {NULL},
};
