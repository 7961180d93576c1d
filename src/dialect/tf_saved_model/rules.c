/* The rule of a SavedModel's variables. */
#include "dialect/rule.h"
#include "dialect/tf/types.h"

Status rule_global_tensor(Inference *in)
{
    const Type *type = op_attribute(in->op, "type")->type;
    const Attribute *value = op_attribute(in->op, "value");
    REQUIRE(in, type->kind == TYPE_TENSOR, "has type %s; expected a tensor", type_text(in->cx, type));
    REQUIRE(in, !value || !value->type || tf_types_compatible(in->cx, type, value->type),
            "has type %s, but a value of type %s", type_text(in->cx, type), type_text(in->cx, value->type));
    return STATUS_OK;
}
