/* The rule of arith's element-wise ops, which take scalars and tensors alike. */
#include "dialect/rule.h"

Status rule_arithmetic(Inference *in)
{
    const Type *type = declared_type(in, 0);
    REQUIRE(in, type_is_float(type) && operand_type(in, 0) == type && operand_type(in, 1) == type,
            "needs operands and a result of one float type");
    return STATUS_OK;
}
