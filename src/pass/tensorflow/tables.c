/* Hash tables, which exist only while compiling. */
#include "dialect/tf/types.h"
#include "pass/array/table.h"
#include "pass/tensorflow/frontend.h"

static Value *lower_table(Call *call)
{
    return op_result(call->op);
}

static Value *lower_fill(Call *call)
{
    for (int i = 1; i < 3; i++)
        EXPECT(call, !tf_type_is(call->operands.at[i]->type, TF_TYPE_STRING),
               "fills a table with strings, which are not supported");
    const Table *earlier = map_get(&((Handles *)call->user)->tables, call->operands.at[0]);
    EXPECT(call, op_parent(call->op)->kind == OP_FUNC && (!earlier || earlier->filler == call->op),
           "changes a table while the model runs, which is not supported");
    map_put(call->scratch, &((Handles *)call->user)->tables, call->operands.at[0], table_from_operands(call));
    return NULL;
}

static const Table *table_of(const Call *call)
{
    const Table *table = map_get(&((Handles *)call->user)->tables, call->operands.at[0]);
    EXPECT(call, table, "takes a table that nothing has filled");
    return table;
}

static Value *lower_find(Call *call)
{
    return table_find_operand(call, table_of(call));
}

static Value *lower_size(Call *call)
{
    return build_scalar(call->builder, result_element(call, 0), (double)type_element_count(table_of(call)->keys->type));
}

static Value *lower_export(Call *call)
{
    give_result(call, 1, table_of(call)->values);
    return table_of(call)->keys;
}

const Lowering TABLE_LOWERINGS[] = {
    {"tf.HashTableV2 tf.MutableHashTableV2", lower_table},
    {"tf.InitializeTableV2 tf.LookupTableImportV2", lower_fill},
    {"tf.LookupTableFindV2", lower_find},
    {"tf.LookupTableSizeV2", lower_size},
    {"tf.LookupTableExportV2", lower_export},
    {NULL},
};
