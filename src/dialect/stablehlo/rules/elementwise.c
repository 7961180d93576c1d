/* The rules of the element-wise ops. */
#include <string.h>

#include "dialect/form.h"
#include "dialect/rule.h"

/* The result has the shape that the operands share. Those whose bit is set in `scalars` may have rank 0 instead. */
static Status give_common_shape(Inference *in, unsigned scalars, const Type *element)
{
    const Type *common = NULL;
    for (int i = 0; i < in->op->operands.count; i++) {
        const Type *type = operand_type(in, i);
        if (type == common || type->unranked || (scalars >> i & 1 && type->shape.count == 0))
            continue;
        if (type->element != element)
            type = type_with_element(in->cx, type, element);
        if (common)
            TRY(expect_shape(in, "an operand", type_extents(in->arena, type), type_extents(in->arena, common)));
        common = common ? types_meet(in->cx, in->arena, common, type) : type;
    }
    in->results.at[0] = common ? common : type_unranked(in->cx, element);
    return STATUS_OK;
}

Status rule_same_shape(Inference *in)
{
    return give_common_shape(in, 0, declared_element(in, 0));
}

Status rule_same_type(Inference *in)
{
    TRY(expect_one_baseline(in));
    return rule_same_shape(in);
}

static double tolerance(const Attribute *accuracy, const char *name)
{
    const Attribute *field = attribute_field(accuracy, name);
    return field ? attribute_float_value(field) : 0;
}

Status rule_approximation(Inference *in)
{
    const Attribute *accuracy = op_attribute(in->op, "result_accuracy");
    if (accuracy) {
        const char *fault = named_forms_fault(in->cx, NAMED_FORMS(NEEDS("mode", ACCURACY_MODE)), accuracy);
        REQUIRE(in, !fault, "has in 'result_accuracy' %s", fault);
        const char *mode = attribute_field(accuracy, "mode")->bytes.at;
        int64_t ulps = attribute_field_integer(accuracy, "ulps", 0);
        double absolute = tolerance(accuracy, "atol"), relative = tolerance(accuracy, "rtol");
        bool is_exact = absolute == 0 && relative == 0 && ulps == 0;
        REQUIRE(in, absolute >= 0 && relative >= 0 && ulps >= 0, "has a negative tolerance in 'result_accuracy'");
        REQUIRE(in, is_exact || strcmp(mode, "TOLERANCE") == 0, "gives tolerances with accuracy mode %s; expected none",
                mode);
    }
    return rule_same_type(in);
}

Status rule_add(Inference *in)
{
    if (!type_is_quantized(declared_type(in, 0)))
        return rule_same_type(in);
    const Quantization *result = &declared_element(in, 0)->quantization;
    for (int i = 0; i < 2; i++) {
        const Quantization *operand = &operand_element(in, i)->quantization;
        REQUIRE(in,
                operand->storage == result->storage && operand->expressed == result->expressed &&
                    (operand->axis < 0 || operand->axis == result->axis),
                "adds %s into %s; expected the same storage type, expressed type and quantized dimension",
                type_text(in->cx, operand_element(in, i)), type_text(in->cx, declared_element(in, 0)));
    }
    REQUIRE(in, result->axis < 0 || is_per_axis(operand_type(in, 0)) || is_per_axis(operand_type(in, 1)),
            "has a per-axis quantized result, but no such operand");
    return rule_same_shape(in);
}

Status rule_real_part(Inference *in)
{
    const Type *element = operand_element(in, 0);
    return type_is_complex(element) ? give_common_shape(in, 0, element->element) : rule_same_type(in);
}

Status rule_complex(Inference *in)
{
    TRY(expect_element(in, "an operand", operand_type(in, 1), operand_type(in, 0)));
    return give_common_shape(in, 0, type_complex(in->cx, operand_element(in, 0)));
}

/* Released artifacts have a `compare_type` that contradicts the elements, so we let the elements decide. */
Status rule_compare(Inference *in)
{
    TRY(expect_baseline(in, "an operand", operand_type(in, 1), operand_type(in, 0)));
    return rule_same_shape(in);
}

Status rule_select(Inference *in)
{
    TRY(expect_baseline(in, "an operand", operand_type(in, 2), operand_type(in, 1)));
    TRY(expect_baseline(in, "a result", declared_type(in, 0), operand_type(in, 1)));
    return give_common_shape(in, 1 << 0, declared_element(in, 0));
}

Status rule_clamp(Inference *in)
{
    TRY(expect_one_baseline(in));
    return give_common_shape(in, 1 << 0 | 1 << 2, declared_element(in, 0));
}

static const Type *expressed(const Type *element)
{
    return type_is_quantized(element) ? element->quantization.expressed : element;
}

Status rule_quantization(Inference *in)
{
    const Type *from = expressed(operand_element(in, 0)), *to = expressed(declared_element(in, 0));
    REQUIRE(in, from == to, "has a result that expresses %s; expected %s", type_text(in->cx, to),
            type_text(in->cx, from));
    return rule_same_shape(in);
}
