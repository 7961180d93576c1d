/* The rules of a module's variables. Loads and stores are checked by their module. */
#include "dialect/ml_program/rules.h"

Status rule_global(Inference *in)
{
    const Type *type = op_attribute(in->op, "type")->type;
    const Attribute *value = op_attribute(in->op, "value");
    REQUIRE(in, value || op_attribute(in->op, "is_mutable"), "is not mutable, so it needs an initial value");
    REQUIRE(in, !value || type_is_quantized(type) || types_agree(in->arena, value->type, type),
            "has type %s, but an initial value of type %s", type_text(in->cx, type), type_text(in->cx, value->type));
    return STATUS_OK;
}

Status check_global_access(Inference *in, const SymbolTable *symbols)
{
    const char *name = op_string(in->op, "global");
    const Op *global = symbol_table_find(symbols, name);
    REQUIRE(in, global && global->kind == OP_GLOBAL, "names @%s, which is no global of its module", name);

    bool stores = in->op->kind == OP_GLOBAL_STORE, is_mutable = op_attribute(global, "is_mutable");
    REQUIRE(in, !stores || is_mutable, "writes @%s, which is not mutable", name);
    REQUIRE(in, in->op->kind != OP_GLOBAL_LOAD_CONST || !is_mutable, "reads @%s, which is mutable", name);

    const Type *found = stores ? operand_type(in, 0) : declared_type(in, 0);
    const Type *expected = op_attribute(global, "type")->type;
    REQUIRE(in, types_agree(in->arena, found, expected), "has type %s, but @%s has type %s", type_text(in->cx, found),
            name, type_text(in->cx, expected));
    return STATUS_OK;
}

bool variable_is_shared(const Op *module, const char *name)
{
    const Attribute *shared = op_attribute(module, SHARED_VARIABLES);
    return shared && shared->kind == ATTRIBUTE_DICTIONARY && attribute_field(shared, name);
}
