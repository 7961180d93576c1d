/* The rules of the tensor dialect. */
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

/* Without indices, which is how a branch gets its condition. */
Status rule_tensor_extract(Inference *in)
{
    const Type *from = operand_type(in, 0);
    REQUIRE(in, from->kind == TYPE_TENSOR && !from->shape.count && from->element == declared_type(in, 0),
            "takes %s out of %s; expected the element of a tensor of rank 0", type_text(in->cx, declared_type(in, 0)),
            type_text(in->cx, from));
    return STATUS_OK;
}
