/* A convolution over a dilated input, as in upsampling and the gradient of a strided layer, mostly multiplies the zeros
 * between its elements. Outputs a dilation apart meet the same taps of the kernel, so each such phase is a small plain
 * convolution, and their results are interleaved. */
#include "dialect/stablehlo/attributes.h"
#include "pass/general/match.h"
#include "pass/lower/lowering.h"

enum { MOST_PHASES = 4 };

/* Outputs `phase`, `phase` + dilation, ... along spatial dimension `i`. */
static Value *build_phase(Builder *builder, const Op *op, const ConvolutionDimensions *conv, int i, int64_t phase,
                          const Type *type)
{
    Context *cx = builder->cx;
    Arena *arena = builder->scratch;
    const Window *window = &conv->window;
    int64_t dilation = window->base_dilations.at[i], shift = window->low.at[i] - phase;
    int64_t low = divide_down(shift, dilation), first_tap = shift - low * dilation;
    int64_t taps = divide_up(window->sizes.at[i] - first_tap, dilation);
    if (taps <= 0)
        return build_splat(builder, type, 0);

    Value *input = op_operand(op, 0), *kernel = op_operand(op, 1);
    int rank = value_rank(kernel);
    int64_t axis = conv->kernel_spatial.at[i];
    if (conv->reversal.at[i])
        first_tap = window->sizes.at[i] - 1 - first_tap - (taps - 1) * dilation;
    kernel = build_slice(builder, kernel, dims_with(arena, dims_new(arena, rank), axis, first_tap), value_shape(kernel),
                         dims_with(arena, dims_filled(arena, rank, 1), axis, dilation));
    int64_t high =
        type->shape.at[conv->output_spatial.at[i]] + taps - 1 - low - value_shape(input).at[conv->input_spatial.at[i]];

    Value *result = build_value(builder, OP_CONVOLUTION, VALUES(input, kernel), type, op->attributes);
    op_set_attribute(
        cx, result->op, "padding",
        padding_attribute(cx, dims_with(arena, window->low, i, low), dims_with(arena, window->high, i, high)));
    op_set_attribute(cx, result->op, "lhs_dilation",
                     attribute_dims(cx, dims_with(arena, window->base_dilations, i, 1)));
    return result;
}

static int dimension_to_split(const Window *window)
{
    for (int i = 0; i < window->sizes.count; i++)
        if (window->base_dilations.at[i] > 1 && window->base_dilations.at[i] <= MOST_PHASES &&
            window->strides.at[i] == 1 && window->window_dilations.at[i] == 1)
            return i;
    return -1;
}

/* One dimension at a time. Terminates: the new convolutions have one dilation fewer. */
static Value *split_phases(Rewriter *rewriter, Op *op)
{
    Builder *builder = &rewriter->builder;
    Arena *arena = builder->scratch;
    if (!op_is_plain(op) || !type_element_count(op_operand(op, 0)->type) || !type_element_count(op_result(op)->type))
        return NULL;
    ConvolutionDimensions conv = convolution_dimensions(arena, op);
    int i = dimension_to_split(&conv.window);
    if (i < 0 || conv.window.sizes.count > 3)
        return NULL;

    Dims shape = value_shape(op_result(op));
    int axis = (int)conv.output_spatial.at[i];
    int64_t dilation = conv.window.base_dilations.at[i], each = divide_up(shape.at[axis], dilation);
    const Type *type = type_tensor(builder->cx, dims_with(arena, shape, axis, each), op_result(op)->type->element);
    Dims slot = dims_inserted(arena, type->shape, axis + 1, 1);
    Values phases = values_new(builder, (int)dilation);
    for (int phase = 0; phase < dilation; phase++)
        phases.at[phase] = build_reshape(builder, build_phase(builder, op, &conv, i, phase, type), slot);
    Value *whole = build_reshape(builder, build_concatenate(builder, phases, axis + 1),
                                 dims_with(arena, shape, axis, each * dilation));
    return each * dilation == shape.at[axis] ? whole : build_prefix(builder, whole, axis, shape.at[axis]);
}

Status split_convolution_phases(Context *cx, Op *module, const char *options)
{
    static const Pattern pattern = {OP_CONVOLUTION, split_phases};
    (void)options;
    return lower_with_patterns(cx, module, &pattern, 1);
}
