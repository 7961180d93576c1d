/* The rules of the ops that test programs use. */
#include "dialect/rule.h"

Status rule_check(Inference *in)
{
    const Type *actual = operand_type(in, 0);
    const Type *expected = in->op->operands.count == 2 ? operand_type(in, 1) : op_attribute(in->op, "value")->type;
    REQUIRE(in, types_agree(in->arena, actual, expected), "compares a %s with a %s; expected one type",
            type_text(in->cx, actual), type_text(in->cx, expected));
    return STATUS_OK;
}

Status rule_run_parallel(Inference *in)
{
    const Attribute *programs = op_attribute(in->op, "programs");
    REQUIRE(in, programs->count && programs->items[0]->count, "has no program to run");
    for (int i = 1; i < programs->count; i++)
        TRY(expect_count(in, "partitions in a replica", programs->items[i]->count, programs->items[0]->count));
    return STATUS_OK;
}
