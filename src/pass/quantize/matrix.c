#include "pass/quantize/matrix.h"

#include <string.h>

#include "dialect/ops.h"

/* Of every index along `axes`, in row-major order. */
static Dims offsets_along(Arena *arena, Dims shape, Dims axes)
{
    Dims sizes = dims_pick(arena, shape, axes), strides = dims_pick(arena, dims_strides(arena, shape), axes);
    Dims offsets = dims_new(arena, (int)dims_product(sizes)), index = dims_new(arena, axes.count);
    for (int i = 0; i < offsets.count; i++, dims_advance(index, sizes))
        for (int k = 0; k < axes.count; k++)
            offsets.at[i] += index.at[k] * strides.at[k];
    return offsets;
}

static Matrix matrix_summing(Arena *arena, const Attribute *weights, Dims summed)
{
    Dims shape = weights->type->shape, kept = dims_complement(arena, shape.count, summed);
    return (Matrix){weights, kept.count == 1 ? (int)kept.at[0] : -1, 1, offsets_along(arena, shape, kept),
                    offsets_along(arena, shape, summed)};
}

Matrix matrix_of_table(Arena *arena, const Attribute *table)
{
    return matrix_summing(arena, table, dims_range(arena, 1, table->type->shape.count - 1));
}

Matrix matrix_of_product(Arena *arena, const Op *product, const Attribute *weights)
{
    Matrix matrix;
    if (product->kind == OP_CONVOLUTION) {
        ConvolutionDimensions conv = convolution_dimensions(arena, product);
        matrix = matrix_summing(arena, weights, dims_join(arena, DIMS(conv.kernel_input), conv.kernel_spatial));
        matrix.convolution = conv;
        matrix.groups = (int)conv.feature_groups;
        if (conv.batch_groups == 1)
            matrix.patch_count = type_element_count(op_result(product)->type) / matrix.channels.count;
    } else {
        DotDimensions dot = dot_dimensions(arena, product);
        Dims input = value_shape(op_operand(product, 0));
        matrix = matrix_summing(arena, weights, dot.rhs_contracting);
        matrix.patches = offsets_along(arena, input, dot.lhs_free);
        matrix.elements = offsets_along(arena, input, dot.lhs_contracting);
        matrix.patch_count = dot.lhs_batching.count ? 0 : matrix.patches.count;
        matrix.axis = dot.lhs_batching.count ? -1 : matrix.axis;
    }
    matrix.product = product;
    return matrix;
}

void matrix_read_channel(const Matrix *matrix, int channel, float *weights)
{
    size_t size = matrix->weights->splat ? 0 : sizeof *weights;
    const char *first = matrix->weights->bytes.at + (size_t)matrix->channels.at[channel] * size;
    for (int i = 0; i < matrix->terms.count; i++)
        memcpy(&weights[i], first + (size_t)matrix->terms.at[i] * size, sizeof *weights);
}

static int64_t stride_along(Dims shape, int64_t axis)
{
    return dims_product_between(shape, (int)axis + 1, shape.count);
}

/* The offset of the first feature under one tap of one window; -1 in the padding. */
static int64_t tap_offset(const Matrix *matrix, int64_t patch, int64_t tap)
{
    const ConvolutionDimensions *conv = &matrix->convolution;
    const Window *window = &conv->window;
    Dims input = value_shape(op_operand(matrix->product, 0)), output = value_shape(op_result(matrix->product));
    int64_t offset = 0;
    for (int k = conv->input_spatial.count - 1; k >= 0; k--) {
        int64_t places = output.at[conv->output_spatial.at[k]], taps = window->sizes.at[k];
        int64_t within = conv->reversal.at[k] ? taps - 1 - tap % taps : tap % taps;
        int64_t dilated =
            patch % places * window->strides.at[k] + within * window->window_dilations.at[k] - window->low.at[k];
        int64_t place = dilated / window->base_dilations.at[k];
        if (dilated < 0 || dilated % window->base_dilations.at[k] || place >= input.at[conv->input_spatial.at[k]])
            return -1;
        offset += place * stride_along(input, conv->input_spatial.at[k]);
        patch /= places;
        tap /= taps;
    }
    return offset + patch * stride_along(input, conv->input_batch);
}

void matrix_read_patch(const Matrix *matrix, const float *input, int64_t index, float *patch)
{
    if (matrix->product->kind != OP_CONVOLUTION) {
        for (int i = 0; i < matrix->elements.count; i++)
            patch[i] = input[matrix->patches.at[index] + matrix->elements.at[i]];
        return;
    }
    Dims shape = value_shape(op_operand(matrix->product, 0));
    int64_t axis = matrix->convolution.input_feature, stride = stride_along(shape, axis);
    int64_t taps = dims_product(matrix->convolution.window.sizes);
    for (int64_t tap = 0; tap < taps; tap++) {
        int64_t offset = tap_offset(matrix, index, tap);
        for (int64_t feature = 0; feature < shape.at[axis]; feature++)
            patch[feature * taps + tap] = offset < 0 ? 0 : input[offset + feature * stride];
    }
}
