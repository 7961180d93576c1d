#include "dialect/stablehlo/attributes.h"

const Attribute *padding_attribute(Context *cx, Dims low, Dims high)
{
    int64_t *amounts = NEW_ARRAY(cx->arena, int64_t, 2 * low.count);
    for (int i = 0; i < 2 * low.count; i++)
        amounts[i] = (i % 2 ? high : low).at[i / 2];
    return attribute_dense(cx, type_tensor(cx, DIMS(low.count, 2), type_i64(cx)), amounts);
}

static const Attribute *layouts_attribute(Context *cx, const ConvolutionDimensions *layout)
{
    return attribute_record(cx, "stablehlo.conv",
                            FIELDS({"input_batch_dimension", attribute_i64(cx, layout->input_batch)},
                                   {"input_feature_dimension", attribute_i64(cx, layout->input_feature)},
                                   {"input_spatial_dimensions", attribute_dims(cx, layout->input_spatial)},
                                   {"kernel_input_feature_dimension", attribute_i64(cx, layout->kernel_input)},
                                   {"kernel_output_feature_dimension", attribute_i64(cx, layout->kernel_output)},
                                   {"kernel_spatial_dimensions", attribute_dims(cx, layout->kernel_spatial)},
                                   {"output_batch_dimension", attribute_i64(cx, layout->output_batch)},
                                   {"output_feature_dimension", attribute_i64(cx, layout->output_feature)},
                                   {"output_spatial_dimensions", attribute_dims(cx, layout->output_spatial)}));
}

const Attribute *convolution_attributes(Context *cx, const ConvolutionDimensions *layout)
{
    Window window = layout->window;
    Attribute reversal = {ATTRIBUTE_ARRAY, .type = type_bool(cx), .numbers = layout->reversal};
    return attribute_dictionary(
        cx, FIELDS({"dimension_numbers", layouts_attribute(cx, layout)},
                   {"feature_group_count", attribute_i64(cx, layout->feature_groups)},
                   {"batch_group_count", attribute_i64(cx, layout->batch_groups)},
                   {"window_strides", attribute_dims(cx, window.strides)},
                   {"padding", padding_attribute(cx, window.low, window.high)},
                   {"lhs_dilation", attribute_dims(cx, window.base_dilations)},
                   {"rhs_dilation", attribute_dims(cx, window.window_dilations)},
                   {"window_reversal", layout->reversal.count ? attribute_unique(cx, reversal) : NULL}));
}
