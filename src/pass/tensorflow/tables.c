/* The ops on hash tables. One that never changes exists only while compiling. */
#include "dialect/tf/types.h"
#include "pass/array/rows.h"
#include "pass/array/walk.h"
#include "pass/tensorflow/changing_tables.h"
#include "pass/tensorflow/frontend.h"

static Value *lower_table(Call *call)
{
    return op_result(call->op);
}

static bool is_changing(const Call *call)
{
    return table_changes(call->walk->module, call->operands.at[0]);
}

static Value *lower_change(Call *call)
{
    EXPECT(call, is_changing(call), "changes a table that is not mutable");
    change_table(call);
    return NULL;
}

static Value *lower_fill(Call *call)
{
    if (is_changing(call))
        return lower_change(call);
    for (int i = 1; i < 3; i++)
        EXPECT(call, !tf_type_is(call->operands.at[i]->type, TF_TYPE_STRING),
               "fills a table with strings, which are not supported");
    const Table *earlier = map_get(&((Handles *)call->user)->tables, call->operands.at[0]);
    EXPECT(call, op_parent(call->op)->kind == OP_FUNC && (!earlier || earlier->filler == call->op),
           "changes a table while the model runs, which is not supported");
    map_put(call->scratch, &((Handles *)call->user)->tables, call->operands.at[0], table_from_operands(call));
    return NULL;
}

static Table table_of(const Call *call)
{
    if (is_changing(call))
        return load_table(call);
    const Table *table = map_get(&((Handles *)call->user)->tables, call->operands.at[0]);
    EXPECT(call, table, "takes a table that nothing has filled");
    return *table;
}

static Value *lower_find(Call *call)
{
    Table table = table_of(call);
    return table_find_operand(call, &table);
}

static Value *lower_size(Call *call)
{
    Table table = table_of(call);
    if (table.count)
        return build_convert(call->builder, table.count, result_element(call, 0));
    return build_scalar(call->builder, result_element(call, 0), (double)type_element_count(table.keys->type));
}

static Value *lower_export(Call *call)
{
    Table table = table_of(call);
    give_result(call, 1, build_bounded(call, table.values, (Bound){table.count, 0}));
    return build_bounded(call, table.keys, (Bound){table.count, 0});
}

const Lowering TABLE_LOWERINGS[] = {
#include "dialect/array/tables.def"
    {NULL},
};
