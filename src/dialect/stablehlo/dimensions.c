/* Reads the attributes of dots, windows, convolutions, gathers and scatters. */
#include "dialect/stablehlo/dimensions.h"

#include "dialect/ops.h"

DotDimensions dot_dimensions(Arena *arena, const Op *dot_general)
{
    const Attribute *numbers =
        op_attribute(dot_general, dot_general->kind == OP_CHLO_RAGGED_DOT ? "ragged_dot_dimension_numbers"
                                                                          : "dot_dimension_numbers");
    DotDimensions dot = {
        .lhs_batching = attribute_field_dims(numbers, "lhs_batching_dimensions"),
        .rhs_batching = attribute_field_dims(numbers, "rhs_batching_dimensions"),
        .lhs_contracting = attribute_field_dims(numbers, "lhs_contracting_dimensions"),
        .rhs_contracting = attribute_field_dims(numbers, "rhs_contracting_dimensions"),
    };
    dot.lhs_free = dims_complement(arena, value_rank(op_operand(dot_general, 0)),
                                   dims_join(arena, dot.lhs_batching, dot.lhs_contracting));
    dot.rhs_free = dims_complement(arena, value_rank(op_operand(dot_general, 1)),
                                   dims_join(arena, dot.rhs_batching, dot.rhs_contracting));
    return dot;
}

static Dims dims_or(Arena *arena, const Op *op, const char *name, int count, int64_t otherwise)
{
    Dims dims = op_dims(op, name);
    return dims.count ? (Dims){dims.at, count} : dims_filled(arena, count, otherwise);
}

/* `padding` holds a low and a high amount for each dimension, and may be NULL. */
static Window padded_window(Arena *arena, const Op *op, Dims sizes, const Attribute *padding,
                            const char *base_dilations, const char *window_dilations)
{
    Window window = {
        .sizes = sizes,
        .strides = dims_or(arena, op, "window_strides", sizes.count, 1),
        .low = dims_new(arena, sizes.count),
        .high = dims_new(arena, sizes.count),
        .base_dilations = dims_or(arena, op, base_dilations, sizes.count, 1),
        .window_dilations = dims_or(arena, op, window_dilations, sizes.count, 1),
    };
    Dims amounts = attribute_integers(arena, padding);
    for (int i = 0; i < amounts.count; i++)
        (i % 2 ? window.high : window.low).at[i / 2] = amounts.at[i];
    return window;
}

Window op_window(Arena *arena, const Op *op)
{
    Dims sizes = dims_or(arena, op, "window_dimensions", value_rank(op_operand(op, 0)), 1);
    Window window = padded_window(arena, op, sizes, op_attribute(op, "padding"), "base_dilations", "window_dilations");
    if (op->kind == OP_SELECT_AND_SCATTER)
        window.base_dilations = window.window_dilations = dims_filled(arena, sizes.count, 1);
    return window;
}

ConvolutionDimensions convolution_dimensions(Arena *arena, const Op *convolution)
{
    const Attribute *numbers = op_attribute(convolution, "dimension_numbers");
    ConvolutionDimensions result = {
        .input_batch = attribute_field_integer(numbers, "input_batch_dimension", 0),
        .input_feature = attribute_field_integer(numbers, "input_feature_dimension", 0),
        .kernel_input = attribute_field_integer(numbers, "kernel_input_feature_dimension", 0),
        .kernel_output = attribute_field_integer(numbers, "kernel_output_feature_dimension", 0),
        .output_batch = attribute_field_integer(numbers, "output_batch_dimension", 0),
        .output_feature = attribute_field_integer(numbers, "output_feature_dimension", 0),
        .input_spatial = attribute_field_dims(numbers, "input_spatial_dimensions"),
        .kernel_spatial = attribute_field_dims(numbers, "kernel_spatial_dimensions"),
        .output_spatial = attribute_field_dims(numbers, "output_spatial_dimensions"),
        .feature_groups = op_integer(convolution, "feature_group_count", 1),
        .batch_groups = op_integer(convolution, "batch_group_count", 1),
    };
    const Attribute *padding = convolution->kind == OP_DYNAMIC_CONV ? value_constant(op_operand(convolution, 2))
                                                                    : op_attribute(convolution, "padding");
    Dims sizes = dims_pick(arena, value_shape(op_operand(convolution, 1)), result.kernel_spatial);
    result.window = padded_window(arena, convolution, sizes, padding, "lhs_dilation", "rhs_dilation");
    result.reversal = dims_or(arena, convolution, "window_reversal", sizes.count, 0);
    return result;
}

IndexingDimensions indexing_dimensions(const Op *gather_or_scatter)
{
    bool scatter = gather_or_scatter->kind == OP_SCATTER;
    const Attribute *numbers =
        op_attribute(gather_or_scatter, scatter ? "scatter_dimension_numbers" : "dimension_numbers");
    return (IndexingDimensions){
        .window = attribute_field_dims(numbers, scatter ? "update_window_dims" : "offset_dims"),
        .collapsed = attribute_field_dims(numbers, scatter ? "inserted_window_dims" : "collapsed_slice_dims"),
        .operand_batching = attribute_field_dims(numbers, scatter ? "input_batching_dims" : "operand_batching_dims"),
        .indices_batching =
            attribute_field_dims(numbers, scatter ? "scatter_indices_batching_dims" : "start_indices_batching_dims"),
        .index_map = attribute_field_dims(numbers, scatter ? "scatter_dims_to_operand_dims" : "start_index_map"),
        .index_vector_dimension = attribute_field_integer(numbers, "index_vector_dim", 0),
    };
}

bool convolution_is_depthwise(Arena *arena, const Op *convolution)
{
    enum { LEAST_GROUP_FEATURES = 4 };
    ConvolutionDimensions conv = convolution_dimensions(arena, convolution);
    int64_t features = value_shape(op_operand(convolution, 1)).at[conv.kernel_output];
    return features / conv.feature_groups / conv.batch_groups < LEAST_GROUP_FEATURES;
}
