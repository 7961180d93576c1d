/* Gives every convolution one layout, [b, 0, 1, f] x [0, 1, i, o] -> [b, 0, 1, f], in which vectors run along the
 * features. The transposes that this adds mostly cancel between layers or fold into weights. */
#include "dialect/stablehlo/dimensions.h"
#include "pass/lower/lowering.h"

static const Attribute *channels_last_numbers(Builder *builder, int spatial)
{
    Context *cx = builder->cx;
    const Attribute *first = attribute_i64(cx, 0), *last = attribute_i64(cx, spatial + 1);
    const Attribute *middle = attribute_dims(cx, dims_range(builder->scratch, 1, spatial));
    return attribute_record(
        cx, "stablehlo.conv",
        FIELDS({"input_batch_dimension", first}, {"input_spatial_dimensions", middle},
               {"input_feature_dimension", last},
               {"kernel_spatial_dimensions", attribute_dims(cx, dims_range(builder->scratch, 0, spatial))},
               {"kernel_input_feature_dimension", attribute_i64(cx, spatial)},
               {"kernel_output_feature_dimension", last}, {"output_batch_dimension", first},
               {"output_spatial_dimensions", middle}, {"output_feature_dimension", last}));
}

static Dims activation_order(Arena *arena, int64_t batch, Dims spatial, int64_t feature)
{
    return dims_appended(arena, dims_join(arena, DIMS(batch), spatial), feature);
}

static Value *put_channels_last(Rewriter *rewriter, Op *op)
{
    Builder *builder = &rewriter->builder;
    Context *cx = builder->cx;
    Arena *scratch = builder->scratch;
    ConvolutionDimensions conv = convolution_dimensions(scratch, op);
    Dims input = activation_order(scratch, conv.input_batch, conv.input_spatial, conv.input_feature);
    Dims kernel = dims_join(scratch, conv.kernel_spatial, DIMS(conv.kernel_input, conv.kernel_output));
    Dims output = activation_order(scratch, conv.output_batch, conv.output_spatial, conv.output_feature);
    if ((dims_is_identity(input) && dims_is_identity(kernel) && dims_is_identity(output)) ||
        op_has_type(op, type_is_quantized))
        return NULL;

    Value *lhs = build_transpose(builder, op_operand(op, 0), input);
    Value *rhs = build_transpose(builder, op_operand(op, 1), kernel);
    const Type *type = op_result(op)->type;
    const Attribute *numbers = channels_last_numbers(builder, conv.input_spatial.count);
    Value *result = build_value(builder, OP_CONVOLUTION, VALUES(lhs, rhs),
                                type_tensor(cx, dims_pick(scratch, type->shape, output), type->element),
                                attribute_with_field(cx, op->attributes, "dimension_numbers", numbers));
    return build_transpose(builder, result, dims_inverse(scratch, output));
}

Status convert_to_channels_last(Context *cx, Op *module, const char *options)
{
    static const Pattern pattern = {OP_CONVOLUTION, put_channels_last};
    (void)options;
    return lower_with_patterns(cx, module, &pattern, 1);
}
