#include "ir/symbol.h"

#include <string.h>

SymbolTable symbol_table_new(Context *cx, Arena *arena, const Op *module)
{
    SymbolTable table = {.cx = cx};
    FOR_EACH_OP_REVERSED (op, op_body(module, 0))
        if (op_attribute(op, "sym_name"))
            map_put(arena, &table.ops, intern(cx, op_string(op, "sym_name")), op);
    return table;
}

Op *symbol_table_find(const SymbolTable *table, const char *name)
{
    return map_get(&table->ops, intern(table->cx, name));
}

Op *symbol_find(const Op *from, const char *name)
{
    while (from && !(from->traits & TRAIT_SYMBOL_TABLE))
        from = op_parent(from);
    if (!from || !from->region_count || !op_body(from, 0))
        return NULL;
    FOR_EACH_OP (op, op_body(from, 0))
        if (op_attribute(op, "sym_name") && strcmp(op_string(op, "sym_name"), name) == 0)
            return op;
    return NULL;
}
