/* Finding ops by their sym_name. */
#pragma once

#include "ir/op.h"

/* A snapshot of the symbols of one module, for many look-ups. */
typedef struct {
    Context *cx;
    Map ops;
} SymbolTable;

SymbolTable symbol_table_new(Context *cx, Arena *arena, const Op *module);
/* NULL where there is none. */
Op *symbol_table_find(const SymbolTable *table, const char *name);

/* One look-up, in the nearest symbol table that is or holds `from`. */
Op *symbol_find(const Op *from, const char *name);
