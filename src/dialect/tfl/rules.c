/* The rules of TensorFlow Lite's constants and control flow. */
#include "dialect/rule.h"

Status rule_tfl_constant(Inference *in)
{
    const Type *stored = op_attribute(in->op, "value")->type, *type = declared_type(in, 0);
    REQUIRE(in, type->kind == TYPE_TENSOR, "has type %s; expected a tensor", type_text(in->cx, type));
    /* TensorFlow lets a splat have any shape. */
    if (!type->unranked && (type_is_quantized(type) || !op_attribute(in->op, "value")->splat))
        TRY(expect_shape(in, "value", stored->shape, declared_extents(in, 0)));
    if (!type_is_quantized(type))
        return expect_element(in, "value", stored->element, type->element);
    REQUIRE(in, type_is_integer(stored) && stored->element->bits == type->element->bits,
            "has a value of type %s; expected integers of %d bits", type_text(in->cx, stored), type->element->bits);
    return STATUS_OK;
}

static Status expect_yielding(Inference *in, int region, int arguments, int yielded)
{
    TRY(expect_body(in, region, OP_TFL_YIELD));
    const Block *block = op_body(in->op, region);
    TRY(expect_count(in, "region arguments", block->arguments.count, arguments));
    return expect_count(in, "yielded values", block->last->operands.count, yielded);
}

Status rule_tfl_while(Inference *in)
{
    int carried = in->op->operands.count;
    TRY(expect_count(in, "regions", in->op->region_count, 2));
    TRY(expect_count(in, "results", in->op->results.count, carried));
    /* After outlining, the last operands only list what the regions capture. */
    int taken = op_body(in->op, 1) ? (int)min64(op_body(in->op, 1)->arguments.count, carried) : carried;
    TRY(expect_yielding(in, 0, taken, 1));
    return expect_yielding(in, 1, taken, carried);
}

Status rule_tfl_if(Inference *in)
{
    TRY(expect_count(in, "regions", in->op->region_count, 2));
    TRY(expect_yielding(in, 0, 0, in->op->results.count));
    return expect_yielding(in, 1, 0, in->op->results.count);
}
