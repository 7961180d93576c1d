/* The rule of tensor.cast. */
#include "dialect/rule.h"
#include "dialect/tf/types.h"

Status rule_tensor_cast(Inference *in)
{
    const Type *from = operand_type(in, 0), *to = declared_type(in, 0);
    REQUIRE(in, from->kind == TYPE_TENSOR && from->element == to->element && tf_types_compatible(in->cx, from, to),
            "casts %s to %s; expected tensors that differ only in the sizes that they leave unknown",
            type_text(in->cx, from), type_text(in->cx, to));
    return STATUS_OK;
}
