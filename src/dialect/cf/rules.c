/* The rule of branches. */
#include "dialect/rule.h"

Status rule_jump(Inference *in)
{
    const Op *op = in->op;
    bool conditional = op->kind == OP_CF_CONDITIONAL_BRANCH;
    TRY(expect_count(in, "successors", op->successor_count, 1 + conditional));
    Values first = op->successors[0]->arguments, second = conditional ? op->successors[1]->arguments : NO_VALUES;
    TRY(expect_count(in, "operands", op->operands.count, conditional + first.count + second.count));
    if (conditional) {
        REQUIRE(in, operand_type(in, 0) == type_bool(in->cx), "has a condition of type %s; expected i1",
                type_text(in->cx, operand_type(in, 0)));
        REQUIRE(in, dims_equal(op_dims(op, "operandSegmentSizes"), DIMS(1, first.count, second.count)),
                "does not give each successor as many operands as it has arguments");
    }
    for (int i = 0; i < first.count + second.count; i++) {
        const Type *expected = (i < first.count ? first.at[i] : second.at[i - first.count])->type;
        REQUIRE(in, operand_type(in, conditional + i) == expected, "passes %s to an argument of type %s",
                type_text(in->cx, operand_type(in, conditional + i)), type_text(in->cx, expected));
    }
    return STATUS_OK;
}
