/* Lowers tf.XlaConvV2 and tf.XlaDotV2, which are StableHLO's two products under other attributes. */
#include "dialect/stablehlo/attributes.h"
#include "pass/array/family.h"
#include "pass/array/rows.h"
#include "pass/general/static_form.h"
#include "pass/tensorflow_quantize/numbers.h"
#include "pass/tensorflow_quantize/tensorflow_quantize.h"

static Bytes numbers_of(const Call *call)
{
    const Attribute *numbers = find_attribute(call, "dimension_numbers");
    EXPECT(call, numbers && numbers->kind == ATTRIBUTE_STRING, "has no 'dimension_numbers'");
    return numbers->bytes;
}

/* XLA lets the factors differ in type; both fit the result's. */
static Value *factor(const Call *call, int index)
{
    bool agree = operand(call, 0)->type->element == operand(call, 1)->type->element;
    return agree ? operand(call, index) : build_convert(call->builder, operand(call, index), result_element(call, 0));
}

static Value *lower_xla_convolution(Call *call)
{
    ConvolutionDimensions conv = {.feature_groups = constant_integer(call, 6),
                                  .batch_groups = integer_attribute(call, "batch_group_count", 1)};
    EXPECT(call, read_convolution_numbers(call->scratch, NUMBERS_OF_XLA, numbers_of(call), &conv),
           "has damaged 'dimension_numbers'");
    int rank = value_rank(operand_of_rank(call, 0, 2, MAX_RANK));
    Dims padding = constant_integers(call, 3);
    EXPECT(call, padding.count == 2 * (rank - 2), "needs two amounts of padding for each spatial axis");
    conv.window = unit_window(call, rank - 2);
    conv.window.strides = constant_integers(call, 2);
    conv.window.base_dilations = constant_integers(call, 4);
    conv.window.window_dilations = constant_integers(call, 5);
    for (int i = 0; i < padding.count; i++)
        (i % 2 ? conv.window.high : conv.window.low).at[i / 2] = padding.at[i];
    const Type *open = type_tensor(call->cx, dims_filled(call->scratch, rank, DYNAMIC), result_element(call, 0));
    Value *result = build_value(call->builder, OP_CONVOLUTION, VALUES(factor(call, 0), factor(call, 1)), open,
                                convolution_attributes(call->cx, &conv));
    must(call, refine_results(call->cx, call->scratch, result->op));
    return result;
}

static Value *lower_xla_dot(Call *call)
{
    DotDimensions dot;
    EXPECT(call, read_dot_numbers(call->scratch, numbers_of(call), &dot), "has damaged 'dimension_numbers'");
    Dims batching[2] = {dot.lhs_batching, dot.rhs_batching}, summed[2] = {dot.lhs_contracting, dot.rhs_contracting};
    for (int side = 0; side < 2; side++) {
        Dims axes = dims_join(call->scratch, batching[side], summed[side]);
        for (int i = 0; i < axes.count; i++)
            EXPECT(call,
                   axes.at[i] >= 0 && axes.at[i] < value_rank(operand(call, side)) && dims_find(axes, axes.at[i]) == i,
                   "lists the axes %s of an operand of rank %d", dims_text(call->scratch, axes),
                   value_rank(operand(call, side)));
    }
    return build_dot_general(call->builder, factor(call, 0), factor(call, 1), batching, summed, result_element(call, 0),
                             NULL);
}

const Lowering XLA_PRODUCT_LOWERINGS[] = {
#include "dialect/array/xla_products.def"
    {NULL},
};
