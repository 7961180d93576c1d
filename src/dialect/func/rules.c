/* The rules of functions. Calls are checked by their module. */
#include <string.h>

#include "dialect/rule.h"

static Status expect_exact_types(Inference *in, const char *what, Values found, Types expected)
{
    REQUIRE(in, found.count == expected.count, "has %d %ss, but the function's type lists %d", found.count, what,
            expected.count);
    for (int i = 0; i < found.count; i++)
        REQUIRE(in, found.at[i]->type == expected.at[i], "has %s %d of type %s, but the function's type lists %s", what,
                i, type_text(in->cx, found.at[i]->type), type_text(in->cx, expected.at[i]));
    return STATUS_OK;
}

Status rule_function(Inference *in)
{
    const Op *function = in->op;
    const Type *type = op_attribute(function, "function_type")->type;
    REQUIRE(in, type->kind == TYPE_FUNCTION, "has type %s; expected a function type", type_text(in->cx, type));
    TRY(expect_count(in, "regions", function->region_count, 1));

    const Attribute *arguments = op_attribute(function, "arg_attrs"), *results = op_attribute(function, "res_attrs");
    if (arguments)
        TRY(expect_count(in, "entries in 'arg_attrs'", arguments->count, type->members.count));
    if (results)
        TRY(expect_count(in, "entries in 'res_attrs'", results->count, type->results.count));

    const char *visibility = op_string(function, "sym_visibility");
    bool is_public = !*visibility || strcmp(visibility, "public") == 0;
    REQUIRE(in, is_public || strcmp(visibility, "private") == 0 || strcmp(visibility, "nested") == 0,
            "has visibility \"%s\"; expected public, private or nested", visibility);
    if (!op_body(function, 0)) {
        REQUIRE(in, !is_public, "is public but has no body; a declaration must be private");
        return STATUS_OK;
    }

    TRY(expect_exact_types(in, "argument", op_body(function, 0)->arguments, type->members));
    FOR_EACH_BLOCK (block, &function->regions[0])
        if (block->last->traits & TRAIT_TERMINATOR && !block->last->successor_count)
            TRY(expect_exact_types(&(Inference){in->cx, in->arena, block->last}, "operand", block->last->operands,
                                   type->results));
    return STATUS_OK;
}

Status rule_function_return(Inference *in)
{
    const Op *parent = op_parent(in->op);
    REQUIRE(in, parent && parent->kind == OP_FUNC, "stands outside the body of a function");
    return STATUS_OK;
}
