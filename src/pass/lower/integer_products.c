/* Gives products of bytes the form in which they are multiplied two at a time: both operands 16 bits wide, and an even
 * number of them to sum. The widening then fuses into whatever makes the input, and into the packing of the weights. */
#include "dialect/stablehlo/dimensions.h"
#include "pass/lower/lowering.h"

static bool is_small_integer(const Value *x)
{
    return type_is_integer(x->type) && x->type->element->bits + type_is_unsigned(x->type) <= 16;
}

static Value *widen(Builder *builder, Value *x, int64_t axis, int64_t extra)
{
    if (extra)
        x = build_pad_along(builder, x, build_zero(builder, x->type->element), (int)axis, 0, extra);
    return build_convert(builder, x, type_integer(builder->cx, 16, SIGNLESS));
}

static bool widen_operands(Rewriter *rewriter, Op *op)
{
    Builder *builder = &rewriter->builder;
    Value *lhs = op_operand(op, 0), *rhs = op_operand(op, 1);
    const Type *result = op_result(op)->type;
    if (!values_are_static(op->operands) || !is_small_integer(lhs) || !is_small_integer(rhs) ||
        !type_is_integer(result) || result->element->bits != 32)
        return false;

    int64_t lhs_axis, rhs_axis;
    bool can_grow = true;
    if (op->kind == OP_CONVOLUTION) {
        ConvolutionDimensions conv = convolution_dimensions(builder->scratch, op);
        if (convolution_is_depthwise(builder->scratch, op))
            return false;
        lhs_axis = conv.input_feature;
        rhs_axis = conv.kernel_input;
        can_grow = conv.feature_groups == 1;
    } else {
        DotDimensions dot = dot_dimensions(builder->scratch, op);
        if (!dot.lhs_contracting.count)
            return false;
        lhs_axis = dot.lhs_contracting.at[dot.lhs_contracting.count - 1];
        rhs_axis = dot.rhs_contracting.at[dot.rhs_contracting.count - 1];
    }
    int64_t extra = can_grow ? value_shape(rhs).at[rhs_axis] % 2 : 0;
    if (!extra && lhs->type->element->bits == 16)
        return false;
    rewriter_set_operand(rewriter, op, 0, widen(builder, lhs, lhs_axis, extra));
    rewriter_set_operand(rewriter, op, 1, widen(builder, rhs, rhs_axis, extra));
    return true;
}

Status widen_integer_products(Context *cx, Op *module, const char *options)
{
    static const Pattern patterns[] = {{OP_CONVOLUTION, .rewrite = widen_operands},
                                       {OP_DOT_GENERAL, .rewrite = widen_operands}};
    (void)options;
    return lower_with_patterns(cx, module, patterns, COUNT_OF(patterns));
}
