/* The rules of arith's ops, which take scalars and tensors alike. */
#include "dialect/rule.h"

Status rule_arithmetic(Inference *in)
{
    const Type *type = declared_type(in, 0);
    REQUIRE(in, type_is_float(type) && operand_type(in, 0) == type && operand_type(in, 1) == type,
            "needs operands and a result of one float type");
    return STATUS_OK;
}

Status rule_arith_constant(Inference *in)
{
    const Type *type = op_attribute(in->op, "value")->type;
    REQUIRE(in, type == declared_type(in, 0), "has a result of type %s, but a value of another",
            type_text(in->cx, declared_type(in, 0)));
    return STATUS_OK;
}
