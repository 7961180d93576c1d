/* What the rules of ml_program share with those who look for its ops. */
#pragma once

#include "dialect/rule.h"
#include "ir/symbol.h"

static inline bool accesses_global(const Op *op)
{
    return op->kind == OP_GLOBAL_LOAD || op->kind == OP_GLOBAL_LOAD_CONST || op->kind == OP_GLOBAL_STORE;
}

/* Holds a load or a store to the global that it names. */
Status check_global_access(Inference *in, const SymbolTable *symbols);

/* An attribute of a module: a dictionary with the names of the globals that other entries than its own write. */
#define SHARED_VARIABLES "tensel.shared_variables"
bool variable_is_shared(const Op *module, const char *name);
