/* The rule of a module. It checks the ops that name a symbol, so that one table of symbols serves them all. */
#include "dialect/ml_program/rules.h"

static Status find_function(Inference *in, const SymbolTable *symbols, const char *name, const Type **type)
{
    const Op *function = symbol_table_find(symbols, name);
    REQUIRE(in, function && function->kind == OP_FUNC, "names @%s, which is no function of its module", name);
    *type = op_attribute(function, "function_type")->type;
    return STATUS_OK;
}

static Status check_call(Inference *in, const SymbolTable *symbols, const char *name)
{
    const Type *callee;
    TRY(find_function(in, symbols, name, &callee));
    const Type *call = type_function(in->cx, operand_types(in), values_types(in->arena, in->op->results));
    REQUIRE(in, call == callee, "has type %s, but @%s has type %s", type_text(in->cx, call), name,
            type_text(in->cx, callee));
    return STATUS_OK;
}

static Status check_functions_exist(Inference *in, const SymbolTable *symbols, const Attribute *names)
{
    const Type *type;
    for (int i = 0; names && i < names->count; i++)
        TRY(find_function(in, symbols, names->items[i]->name, &type));
    return STATUS_OK;
}

static Status check_symbol_use(Inference *in, const SymbolTable *symbols)
{
    if (in->op->kind == OP_CALL || in->op->kind == OP_COMPOSITE)
        return check_call(in, symbols, op_string(in->op, in->op->kind == OP_CALL ? "callee" : "decomposition"));
    if (accesses_global(in->op))
        return check_global_access(in, symbols);
    if (in->op->kind != OP_RUN_PARALLEL)
        return STATUS_OK;
    const Attribute *programs = op_attribute(in->op, "programs");
    for (int i = 0; i < programs->count; i++)
        TRY(check_functions_exist(in, symbols, programs->items[i]));
    return check_functions_exist(in, symbols, op_attribute(in->op, "infeed"));
}

static Status check_symbol_uses_inside(const Inference *module, const SymbolTable *symbols, const Op *parent)
{
    for (int i = 0; i < parent->region_count; i++)
        FOR_EACH_BLOCK (block, &parent->regions[i])
            FOR_EACH_OP (op, block) {
                TRY(check_symbol_use(&(Inference){module->cx, module->arena, op}, symbols));
                if (!(op->traits & TRAIT_SYMBOL_TABLE))
                    TRY(check_symbol_uses_inside(module, symbols, op));
            }
    return STATUS_OK;
}

Status rule_module(Inference *in)
{
    TRY(expect_count(in, "block arguments", op_body(in->op, 0)->arguments.count, 0));
    SymbolTable symbols = symbol_table_new(in->cx, in->arena, in->op);
    return check_symbol_uses_inside(in, &symbols, in->op);
}
