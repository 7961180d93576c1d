/* Checks an op against its row, so that its rule can rely on what the row lists. */
#include "dialect/schema.h"

static Status check_type(Inference *in, const char *what, int index, const Type *type, TypeSet set)
{
    REQUIRE(in, type_set_holds(set, type), "has %s %d of type %s; expected %s", what, index, type_text(in->cx, type),
            type_set_text(in->arena, set));
    const char *fault = type->kind == TYPE_TENSOR && !(set & ANY_TYPE) ? tensor_type_fault(type) : NULL;
    REQUIRE(in, !fault, "has %s %d of type %s, in which %s", what, index, type_text(in->cx, type), fault);
    return STATUS_OK;
}

static Status check_values(Inference *in, const char *what, Values values, const TypeSet *sets, int most_sets)
{
    int single = 0;
    bool many = false;
    for (int i = 0; i < most_sets && sets[i]; i++) {
        single += !(sets[i] & MANY);
        many |= (sets[i] & MANY) != 0;
    }
    REQUIRE(in, many ? values.count >= single : values.count == single, "has %d %ss; expected %s%d", values.count, what,
            many ? "at least " : "", single);
    for (int index = 0; index < values.count; sets++)
        for (int left = *sets & MANY ? values.count - single : 1; left > 0; left--, index++)
            TRY(check_type(in, what, index, values.at[index]->type, *sets));
    return STATUS_OK;
}

static Status check_regions(Inference *in, int expected)
{
    const Op *op = in->op;
    if (expected == OF_ANY_FORM)
        return STATUS_OK;
    if (expected == ONE_OR_MORE)
        REQUIRE(in, op->region_count > 0, "has no region; expected at least one");
    else
        TRY(expect_count(in, "regions", op->region_count, expected));
    for (int i = 0; i < op->region_count; i++) {
        TRY(expect_body(in, i, OP_RETURN));
        const Block *block = op_body(op, i);
        TRY(check_values(in, "region argument", block->arguments, &(TypeSet){MANY | A_VALUE}, 1));
        TRY(check_values(in, "region result", block->last->operands, &(TypeSet){MANY | A_VALUE}, 1));
    }
    return STATUS_OK;
}

Status check_signature(const Schema *schema, Inference *in)
{
    const Op *op = in->op;
    TRY(check_values(in, "operand", op->operands, schema->operands, MOST_OPERAND_SETS));
    TRY(check_values(in, "result", op->results, schema->results, MOST_RESULT_SETS));
    TRY(check_regions(in, schema->regions));
    const char *fault = named_forms_fault(in->cx, schema->attributes, op->attributes);
    REQUIRE(in, !fault, "has %s", fault);
    return STATUS_OK;
}

Status apply_rule(const Schema *schema, Inference *in)
{
    const Op *op = in->op;
    in->results = values_types(in->arena, op->results);
    TRY(schema->rule(in));
    return expect_types(in, "result", values_types(in->arena, op->results), in->results);
}
