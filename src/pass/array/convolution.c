/* Convolutions, their transposes and their gradients. Kernels stay in the layout that the model has. */
#include "pass/array/family.h"
#include "pass/array/rows.h"

enum { PLANAR = 0, VOLUMETRIC = 1 << 0, DEPTHWISE = 1 << 1, OUTPUTS_FIRST = 1 << 2 };

static int rank_of(const Call *call)
{
    return call->lowering->variant & VOLUMETRIC ? 5 : 4;
}

static Value *ranked_operand(const Call *call, int index)
{
    return operand_of_rank(call, index, rank_of(call), rank_of(call));
}

static Value *convolve(const Call *call, Value *x, Value *kernel, const ConvolutionDimensions *layout)
{
    Window window = layout->window;
    Dims counts = window_counts(call, dims_pick(call->scratch, value_shape(x), layout->input_spatial), window);
    Dims shape = dims_new(call->scratch, value_rank(x));
    shape.at[layout->output_batch] = value_shape(x).at[layout->input_batch] / layout->batch_groups;
    shape.at[layout->output_feature] = value_shape(kernel).at[layout->kernel_output];
    for (int i = 0; i < counts.count; i++)
        shape.at[layout->output_spatial.at[i]] = counts.at[i];
    return build_value(call->builder, OP_CONVOLUTION, VALUES(x, kernel),
                       tensor_of(call, shape, result_element(call, 0)), convolution_attributes(call->cx, layout));
}

/* Of the forward convolution, on an input and a kernel of these shapes. */
static ConvolutionDimensions forward_layout(const Call *call, Dims input, Dims kernel)
{
    int rank = rank_of(call), features = feature_axis(call, rank), variant = call->lowering->variant;
    EXPECT(call, input.count == rank && kernel.count == rank, "needs shapes of rank %d", rank);
    bool spatial_inside = variant & OUTPUTS_FIRST;
    ConvolutionDimensions layout = {
        .input_feature = features,
        .output_feature = features,
        .input_spatial = spatial_axes(call, rank),
        .output_spatial = spatial_axes(call, rank),
        .kernel_spatial = dims_range(call->scratch, spatial_inside, rank - 2),
        .kernel_input = !spatial_inside       ? rank - 2
                        : variant & DEPTHWISE ? 0
                                              : rank - 1,
        .kernel_output = spatial_inside && !(variant & DEPTHWISE) ? 0 : rank - 1,
        .batch_groups = 1,
    };
    layout.window = spatial_window(call, input, dims_pick(call->scratch, kernel, layout.kernel_spatial));
    return layout;
}

static int64_t group_count(const Call *call, int64_t inputs, int64_t per_group, int64_t outputs)
{
    EXPECT(call, inputs && per_group && inputs % per_group == 0 && outputs % (inputs / per_group) == 0,
           "has %" PRId64 " input features, but a kernel that takes %" PRId64 " and gives %" PRId64, inputs, per_group,
           outputs);
    return inputs / per_group;
}

static Value *add_bias(const Call *call, Value *x, int index)
{
    Value *bias = optional_operand(call, index);
    if (!bias)
        return x;
    return build_binary(call->builder, OP_ADD, x, broadcast_along(call, bias, value_shape(x), value_rank(x) - 1));
}

/* TensorFlow's depthwise kernel, [height, width, features, multiplier], as one with a feature in each group. */
static Dims grouped_shape(const Call *call, Dims kernel)
{
    if (call->lowering->variant != DEPTHWISE)
        return kernel;
    EXPECT(call, kernel.count == 4, "needs shapes of rank 4");
    return dims_copy(call->scratch, DIMS(kernel.at[0], kernel.at[1], 1, kernel.at[2] * kernel.at[3]));
}

static Value *lower_convolution(Call *call)
{
    Value *x = ranked_operand(call, 0), *kernel = ranked_operand(call, 1);
    kernel = build_reshape(call->builder, kernel, grouped_shape(call, value_shape(kernel)));
    Dims shape = value_shape(kernel);
    ConvolutionDimensions layout = forward_layout(call, value_shape(x), shape);
    layout.feature_groups = group_count(call, value_shape(x).at[layout.input_feature], shape.at[layout.kernel_input],
                                        shape.at[layout.kernel_output]);
    return add_bias(call, convolve(call, x, kernel, &layout), 2);
}

/* [..., inputs of a group, outputs] becomes [..., inputs, outputs of a group]. */
static Value *regroup_kernel(const Call *call, Value *kernel, int64_t groups)
{
    Dims shape = value_shape(kernel), spatial = dims_part(shape, 0, shape.count - 2);
    int64_t inputs = shape.at[spatial.count], outputs = shape.at[spatial.count + 1] / groups;
    Value *split = build_reshape(call->builder, kernel, DIMS(dims_product(spatial), inputs, groups, outputs));
    return build_reshape(call->builder, build_transpose(call->builder, split, DIMS(0, 2, 1, 3)),
                         dims_join(call->scratch, spatial, DIMS(groups * inputs, outputs)));
}

/* The operands are the result's shape, the kernel of the forward convolution, and what that would give. */
static Value *lower_transposed(Call *call)
{
    Value *kernel = ranked_operand(call, 1), *x = ranked_operand(call, 2);
    int rank = rank_of(call), features = feature_axis(call, rank), variant = call->lowering->variant;
    Dims wanted = constant_shape(call, 0), shape = value_shape(kernel);
    if (wanted.count == rank - 2 && !variant)
        wanted = dims_inserted(call->scratch, dims_inserted(call->scratch, wanted, 0, value_shape(x).at[0]), features,
                               shape.at[rank - 2]);
    ConvolutionDimensions layout = forward_layout(call, wanted, shape);
    layout.feature_groups = variant == DEPTHWISE ? shape.at[2] : 1;
    if (!(variant & OUTPUTS_FIRST)) { /* that layout names the features as this op sees them */
        layout.kernel_input = rank - 1;
        layout.kernel_output = rank - 2;
    }
    if (!(variant & (OUTPUTS_FIRST | DEPTHWISE)))
        layout.feature_groups = group_count(call, wanted.at[features], shape.at[rank - 2], shape.at[rank - 1]);
    if (variant != DEPTHWISE && layout.feature_groups > 1)
        kernel = regroup_kernel(call, kernel, layout.feature_groups);

    Window forward = layout.window, window = unit_window(call, rank - 2);
    window.sizes = forward.sizes;
    window.base_dilations = forward.strides;
    window.window_dilations = forward.window_dilations;
    for (int i = 0; i < rank - 2; i++) {
        int64_t axis = layout.input_spatial.at[i];
        window.low.at[i] = (forward.sizes.at[i] - 1) * forward.window_dilations.at[i] - forward.low.at[i];
        window.high.at[i] =
            wanted.at[axis] + forward.low.at[i] - (value_shape(x).at[axis] - 1) * forward.strides.at[i] - 1;
    }
    layout.window = window;
    layout.reversal = dims_filled(call->scratch, rank - 2, 1);
    return add_bias(call, convolve(call, x, kernel, &layout), 3);
}

/* A convolution in which the batch is summed over, and the result's gradient is the kernel. */
static Value *lower_kernel_gradient(Call *call)
{
    Value *x = ranked_operand(call, 0), *slope = ranked_operand(call, 2);
    Dims wanted = constant_shape(call, 1), shape = grouped_shape(call, wanted);
    ConvolutionDimensions forward = forward_layout(call, value_shape(x), shape);
    ConvolutionDimensions layout = {
        .input_batch = forward.input_feature,
        .input_spatial = forward.input_spatial,
        .kernel_output = forward.output_feature,
        .kernel_spatial = forward.output_spatial,
        .output_batch = forward.kernel_input,
        .output_feature = forward.kernel_output,
        .output_spatial = forward.kernel_spatial,
        .feature_groups = 1,
        .batch_groups = group_count(call, value_shape(x).at[forward.input_feature], shape.at[forward.kernel_input],
                                    shape.at[forward.kernel_output]),
        .window = forward.window,
    };
    Window *window = &layout.window;
    window->sizes = dims_pick(call->scratch, value_shape(slope), layout.kernel_spatial);
    window->strides = forward.window.window_dilations;
    window->window_dilations = forward.window.strides;
    for (int i = 0; i < window->sizes.count; i++)
        window->high.at[i] = (shape.at[i] - 1) * window->strides.at[i] +
                             (window->sizes.at[i] - 1) * window->window_dilations.at[i] + 1 -
                             value_shape(x).at[layout.input_spatial.at[i]] - window->low.at[i];
    return build_reshape(call->builder, convolve(call, x, slope, &layout), wanted);
}

/* Any number of batch axes, which are merged, before two or three spatial ones. */
static Value *lower_general_convolution(Call *call)
{
    Value *x = operand(call, 0), *kernel = operand_of_rank(call, 1, 4, 5);
    int rank = value_rank(kernel), batch_axes = value_rank(x) - rank + 1;
    EXPECT(call, batch_axes >= 0, "has an input of rank %d for a kernel of rank %d", value_rank(x), rank);
    Dims batch = dims_part(value_shape(x), 0, batch_axes);
    x = build_reshape(
        call->builder, x,
        dims_inserted(call->scratch, dims_part(value_shape(x), batch_axes, value_rank(x)), 0, dims_product(batch)));
    const char *format = word_attribute(call, "data_format", "CHANNELS_LAST|CHANNELS_FIRST") ? "NCHW" : "NHWC";
    const Attribute *attributes =
        attribute_with_field(call->cx, call->attributes, "data_format", attribute_string(call->cx, format));
    x = lower_one_as(call, rank == 4 ? "tf.Conv2D" : "tf.Conv3D", VALUES(x, kernel), attributes);
    return build_reshape(call->builder, x, dims_join(call->scratch, batch, dims_part(value_shape(x), 1, rank)));
}

const Lowering CONVOLUTION_LOWERINGS[] = {
#include "dialect/array/convolution.def"
    {NULL},
};
