/* Takes padding and input dilation out of convolutions, into a pad before them. The copy is small beside the
 * arithmetic, and leaves the inner loops without a test. A depthwise convolution has too little arithmetic for that. */
#include "dialect/stablehlo/dimensions.h"
#include "pass/lower/lowering.h"

static bool pad_input(Rewriter *rewriter, Op *op)
{
    Builder *builder = &rewriter->builder;
    Value *input = op_operand(op, 0);
    if (op_has_type(op, type_is_quantized) || !values_are_static(op->operands) ||
        type_element_count(op_result(op)->type) == 0)
        return false;
    ConvolutionDimensions conv = convolution_dimensions(builder->scratch, op);
    Window window = conv.window;
    if (convolution_is_depthwise(builder->scratch, op) ||
        (dims_all(window.low, 0) && dims_all(window.high, 0) && dims_all(window.base_dilations, 1)))
        return false;

    int rank = value_rank(input);
    Dims low = dims_new(builder->scratch, rank), high = dims_new(builder->scratch, rank);
    Dims interior = dims_new(builder->scratch, rank);
    for (int i = 0; i < conv.input_spatial.count; i++) {
        int64_t dimension = conv.input_spatial.at[i];
        low.at[dimension] = window.low.at[i];
        high.at[dimension] = window.high.at[i];
        interior.at[dimension] = window.base_dilations.at[i] - 1;
    }
    Value *zero = build_scalar(builder, input->type->element, 0);
    op_set_attribute(builder->cx, op, "padding", NULL);
    op_set_attribute(builder->cx, op, "lhs_dilation", NULL);
    rewriter_set_operand(rewriter, op, 0, build_pad(builder, input, zero, low, high, interior));
    return true;
}

Status make_padding_explicit(Context *cx, Op *module, const char *options)
{
    static const Pattern pattern = {OP_CONVOLUTION, .rewrite = pad_input};
    (void)options;
    return lower_with_patterns(cx, module, &pattern, 1);
}
