/* The rules of the ops that slide a window. */
#include "dialect/stablehlo/rules/contraction.h"

/* An attribute that is absent or empty stands for its default. */
static Status expect_factors(Inference *in, const char *name, int count)
{
    Dims factors = op_dims(in->op, name);
    /* JAX has exported dynamic_conv with surplus strides, which mean nothing. */
    bool is_surplus = factors.count > count && in->op->kind == OP_DYNAMIC_CONV;
    REQUIRE(in, factors.count == 0 || factors.count == count || is_surplus, "has %d entries in '%s'; expected %d",
            factors.count, name, count);
    for (int i = 0; i < factors.count; i++)
        REQUIRE(in, factors.at[i] > 0, "has %s = %s; expected positive numbers", name, dims_text(in->arena, factors));
    return STATUS_OK;
}

static Status expect_padding(Inference *in, const Type *padding, int count)
{
    if (!padding || (count == 0 && type_element_count(padding) == 0))
        return STATUS_OK;
    return expect_shape(in, "padding", padding->shape, DIMS(count, 2));
}

static const Type *padding_attribute_type(const Inference *in)
{
    const Attribute *padding = op_attribute(in->op, "padding");
    return padding ? padding->type : NULL;
}

static WideSize dilated(int64_t size, int64_t dilation)
{
    return size ? (WideSize)(size - 1) * dilation + 1 : 0;
}

/* Turns the extent of the input into the number of places for the window. */
static Status slide(Inference *in, const Window *window, int i, int64_t *extent)
{
    if (*extent == DYNAMIC || window->sizes.at[i] == DYNAMIC) {
        *extent = DYNAMIC;
        return STATUS_OK;
    }
    WideSize input = dilated(extent_limit(*extent), window->base_dilations.at[i]);
    WideSize padded = input + window->low.at[i] + window->high.at[i];
    WideSize span = dilated(window->sizes.at[i], window->window_dilations.at[i]);
    REQUIRE(in, input < INT64_MAX && padded < INT64_MAX && padded > INT64_MIN && span < INT64_MAX,
            "dilates or pads a dimension beyond 64 bits");
    return resize_extent(in, extent, span > padded ? 0 : (padded - span) / window->strides.at[i] + 1);
}

/* For reduce_window and select_and_scatter. */
static Status count_windows(Inference *in, Dims input, Dims *counts)
{
    TRY(expect_count(in, "entries in 'window_dimensions'", op_dims(in->op, "window_dimensions").count, input.count));
    TRY(expect_factors(in, "window_dimensions", input.count));
    TRY(expect_factors(in, "window_strides", input.count));
    TRY(expect_factors(in, "base_dilations", input.count));
    TRY(expect_factors(in, "window_dilations", input.count));
    TRY(expect_padding(in, padding_attribute_type(in), input.count));
    Window window = op_window(in->arena, in->op);
    *counts = dims_copy(in->arena, input);
    for (int i = 0; i < input.count; i++)
        TRY(slide(in, &window, i, &counts->at[i]));
    return STATUS_OK;
}

Status rule_reduce_window(Inference *in)
{
    Dims input, counts;
    TRY(reduction_inputs(in, &input));
    TRY(count_windows(in, input, &counts));
    return give_reduced(in, 0, in->results.count, counts);
}

Status rule_select_and_scatter(Inference *in)
{
    const Type *scalar = type_scalar(in->cx, operand_element(in, 0));
    Dims counts;
    TRY(expect_element(in, "a source", operand_type(in, 1), scalar));
    TRY(expect_element(in, "an initial value", operand_type(in, 2), scalar));
    TRY(expect_region(in, "selector", 0, TYPES(scalar, scalar), TYPES(type_scalar(in->cx, type_bool(in->cx)))));
    TRY(count_windows(in, operand_extents(in, 0), &counts));
    TRY(expect_shape(in, "a source", operand_extents(in, 1), counts));
    return give_reduced(in, 1, 1, operand_extents(in, 0));
}

static Status check_layout(Inference *in, const char *what, const char *first, const char *second, const char *spatial)
{
    const Attribute *numbers = op_attribute(in->op, "dimension_numbers");
    Dims named = DIMS(attribute_field_integer(numbers, first, 0), attribute_field_integer(numbers, second, 0));
    Dims axes = dims_join(in->arena, named, attribute_field_dims(numbers, spatial));
    int rank = operand_type(in, 0)->shape.count;
    REQUIRE(in, axes.count == rank, "has %d dimensions in %s, but its input has rank %d", axes.count, what, rank);
    return expect_axes(in, what, axes, rank);
}

/* All that convolution_dimensions relies on. */
static Status check_convolution_attributes(Inference *in)
{
    int rank = operand_type(in, 0)->shape.count, spatial = rank - 2;
    TRY(expect_count(in, "dimensions in its kernel", operand_type(in, 1)->shape.count, rank));
    TRY(check_layout(in, "the layout of its input", "input_batch_dimension", "input_feature_dimension",
                     "input_spatial_dimensions"));
    TRY(check_layout(in, "the layout of its kernel", "kernel_input_feature_dimension",
                     "kernel_output_feature_dimension", "kernel_spatial_dimensions"));
    TRY(check_layout(in, "the layout of its output", "output_batch_dimension", "output_feature_dimension",
                     "output_spatial_dimensions"));
    TRY(expect_factors(in, "window_strides", spatial));
    TRY(expect_factors(in, "lhs_dilation", spatial));
    TRY(expect_factors(in, "rhs_dilation", spatial));
    if (op_dims(in->op, "window_reversal").count)
        TRY(expect_count(in, "entries in 'window_reversal'", op_dims(in->op, "window_reversal").count, spatial));
    TRY(expect_padding(in, in->op->kind == OP_DYNAMIC_CONV ? operand_type(in, 2) : padding_attribute_type(in),
                       spatial));
    return check_precisions(in);
}

static Status expect_groups(Inference *in, const char *what, int64_t extent, int64_t groups)
{
    REQUIRE(in, !extent_is_static(extent) || extent % groups == 0,
            "cannot split %" PRId64 " %s into %" PRId64 " groups", extent, what, groups);
    return STATUS_OK;
}

static Status check_groups(Inference *in, const ConvolutionDimensions *numbers)
{
    Dims input = operand_extents(in, 0), kernel = operand_extents(in, 1);
    int64_t features = input.at[numbers->input_feature];
    REQUIRE(in, numbers->feature_groups == 1 || numbers->batch_groups == 1,
            "groups both its features and its batch; expected one group count to be 1");
    TRY(expect_groups(in, "batch entries", input.at[numbers->input_batch], numbers->batch_groups));
    TRY(expect_groups(in, "input features", features, numbers->feature_groups));
    TRY(expect_groups(in, "output features", kernel.at[numbers->kernel_output],
                      numbers->feature_groups * numbers->batch_groups));
    return expect_shape(in, "kernel input features", DIMS(kernel.at[numbers->kernel_input]),
                        DIMS(extent_like(features, extent_limit(features) / numbers->feature_groups)));
}

static Status check_convolution_elements(Inference *in, const ConvolutionDimensions *numbers)
{
    const Type *input = operand_element(in, 0), *kernel = operand_element(in, 1), *result = declared_element(in, 0);
    TRY(check_quantized_contraction(in));
    REQUIRE(in, !is_per_axis(kernel) || kernel->quantization.axis == numbers->kernel_output,
            "quantizes dimension %d of its kernel; expected the output features", kernel->quantization.axis);
    REQUIRE(in, !is_per_axis(result) || result->quantization.axis == numbers->output_feature,
            "quantizes dimension %d of its result; expected the features", result->quantization.axis);
    /* Frameworks mix the 8-bit formats of one kind. */
    if (type_is_quantized(kernel) || (input->kind == kernel->kind && input->bits == 8 && kernel->bits == 8))
        return STATUS_OK;
    return expect_element(in, "a kernel", kernel, input);
}

Status rule_convolution(Inference *in)
{
    TRY(check_convolution_attributes(in));
    ConvolutionDimensions numbers = convolution_dimensions(in->arena, in->op);
    TRY(check_groups(in, &numbers));
    TRY(check_convolution_elements(in, &numbers));
    REQUIRE(in, !dims_contain(numbers.window.sizes, 0), "has an empty window, of shape %s",
            dims_text(in->arena, numbers.window.sizes));

    Dims input = operand_extents(in, 0), extents = dims_filled(in->arena, input.count, DYNAMIC), padding;
    int64_t batch = input.at[numbers.input_batch];
    extents.at[numbers.output_batch] = extent_like(batch, extent_limit(batch) / numbers.batch_groups);
    extents.at[numbers.output_feature] = operand_extents(in, 1).at[numbers.kernel_output];
    bool knows_padding = in->op->kind == OP_CONVOLUTION || operand_constant(in, 2, &padding);
    for (int i = 0; knows_padding && i < numbers.input_spatial.count; i++) {
        int64_t *extent = &extents.at[numbers.output_spatial.at[i]];
        *extent = input.at[numbers.input_spatial.at[i]];
        TRY(slide(in, &numbers.window, i, extent));
    }
    return give(in, 0, extents, declared_element(in, 0));
}
