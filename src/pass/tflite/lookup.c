/* Look-ups by key, and sparse embeddings. */
#include "pass/array/rows.h"
#include "pass/array/table.h"
#include "pass/tflite/lowerings.h"

/* Gives the row of each key that is asked for, or zeros, and whether it is there. */
static Value *lower_hashtable_lookup(Call *call)
{
    Builder *builder = call->builder;
    Value *wanted = operand_of_rank(call, 0, 1, 1), *keys = operand_of_rank(call, 1, 1, 1);
    Value *rows = operand_of_rank(call, 2, 1, MAX_RANK);
    Dims pairs = checked_shape(call, DIMS(value_shape(wanted).at[0], value_shape(rows).at[0]));
    Term matches = equal(term(builder, broadcast_along(call, wanted, pairs, 0)),
                         term(builder, broadcast_along(call, keys, pairs, 1)));
    Term places = choose(matches, positions_along(call, pairs, 1), number(-1));
    places = term(builder, reduce_over(call, OP_MAXIMUM, places.value, DIMS(1)));
    Value *hits = greater_equal(places, number(0)).value;
    give_result(call, 1, build_convert(builder, hits, result_element(call, 1)));
    Term found = term(builder, take_along(call, rows, 0, places.value, 0));
    return choose(term(builder, broadcast_along(call, hits, value_shape(found.value), 0)), found, number(0)).value;
}

/* The operands are a sparse tensor of row numbers (its values, indices and shape), a weight for each, and the table.
 * The rows are combined along the sparse tensor's last axis. */
static Value *lower_sparse_embedding(Call *call)
{
    enum { ROWS, INDICES, SHAPE, WEIGHTS, TABLE };
    enum { SUM, MEAN, SQRTN };
    Builder *builder = call->builder;
    Value *table = operand_of_rank(call, TABLE, 2, MAX_RANK), *indices = operand_of_rank(call, INDICES, 2, 2);
    Dims sparse = constant_shape(call, SHAPE), row = dims_without(call->scratch, value_shape(table), 0);
    int64_t count = value_shape(operand_of_rank(call, ROWS, 1, 1)).at[0];
    EXPECT(call, sparse.count >= 2, "has a sparse tensor of rank %d; expected at least 2", sparse.count);
    expect_same_shape(call, value_shape(indices), DIMS(count, sparse.count));
    expect_same_shape(call, value_shape(operand(call, WEIGHTS)), DIMS(count));

    Dims buckets = dims_part(sparse, 0, sparse.count - 1), shape = dims_join(call->scratch, buckets, row);
    indices = slice_along(call, indices, 1, 0, buckets.count);
    Term weights = term(builder, float_operand(call, WEIGHTS));
    Term rows =
        term(builder, take_along(call, table, 0, checked_indices(call, ROWS, DIMS(value_shape(table).at[0])), 0));
    rows = multiply(rows, term(builder, broadcast_along(call, weights.value, value_shape(rows.value), 0)));
    Value *sums = scatter_entries(call, OP_ADD, zeros_of(call, shape, term_element(rows)), indices, rows.value);
    int combiner = word_attribute(call, "combiner", "SUM|MEAN|SQRTN");
    if (combiner == SUM)
        return sums;
    Term totals = term(builder, scatter_entries(call, OP_ADD, zeros_of(call, buckets, term_element(rows)), indices,
                                                (combiner == MEAN ? weights : square(weights)).value));
    totals = choose(is_zero(totals), number(1), combiner == MEAN ? totals : square_root(totals));
    Value *divisors = build_broadcast(builder, totals.value, shape, dims_range(call->scratch, 0, buckets.count));
    return build_binary(builder, OP_DIVIDE, sums, divisors);
}

/* Subgraphs share a table by its number. */
static const Attribute *table_number(const Call *call)
{
    const Op *handle = defined_by(call->operands.at[0], OP_TFL_HASHTABLE);
    EXPECT(call, handle, "needs a table that comes from tfl.hashtable");
    const Attribute *number = op_attribute(handle, "table_id");
    return attribute_i64(call->cx, number ? number->integer : 0);
}

/* As in LiteRT, only the first import counts. */
static Value *lower_import(Call *call)
{
    Model *model = call->user;
    EXPECT(call, !call->builder->block->region, "fills a table in a loop or branch, which is not supported");
    if (!map_get(&model->tables, table_number(call)))
        map_put(call->scratch, &model->tables, table_number(call), table_from_operands(call));
    return NULL;
}

static const Table *filled_table(const Call *call)
{
    const Table *table = map_get(&((Model *)call->user)->tables, table_number(call));
    EXPECT(call, table, "takes a table that nothing has filled");
    return table;
}

static Value *lower_find(Call *call)
{
    return table_find_operand(call, filled_table(call));
}

static Value *lower_size(Call *call)
{
    return constant_of(call, DIMS(1), DIMS(type_element_count(filled_table(call)->keys->type)),
                       result_element(call, 0));
}

const Lowering LOOKUP_LOWERINGS[] = {
#include "dialect/array/lookup.def"
    {NULL},
};
