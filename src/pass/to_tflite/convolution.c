/* Convolutions, which are channels-last by now. What no kernel of LiteRT takes becomes a product with its patches. */
#include "pass/to_tflite/legalize.h"

typedef struct {
    Value *x, *kernel; /* [batch, spatial..., features] and [spatial..., inputs, outputs] */
    Window window;
    int64_t groups;
    Dims shape; /* of the result */
} Convolution;

static Dims spatial_sizes(Dims shape)
{
    return dims_part(shape, 1, shape.count - 1);
}

/* Groups of the batch become groups of the features. */
static Value *move_batch_groups(Builder *builder, Value *x, int64_t groups)
{
    Dims shape = dims_copy(builder->scratch, value_shape(x));
    x = build_reshape(builder, x, DIMS(groups, dims_product(shape) / groups / last_size(x), last_size(x)));
    shape.at[0] /= groups;
    shape.at[shape.count - 1] *= groups;
    return build_rearranged(builder, x, DIMS(1, 0, 2), shape);
}

static void add_leading_axis(Builder *builder, Convolution *conv)
{
    conv->window = window_after_idle_axis(builder->scratch, &conv->window);
    conv->x = build_reshape(builder, conv->x, dims_inserted(builder->scratch, value_shape(conv->x), 1, 1));
    conv->kernel =
        build_reshape(builder, conv->kernel, dims_inserted(builder->scratch, value_shape(conv->kernel), 0, 1));
    conv->shape = dims_inserted(builder->scratch, conv->shape, 1, 1);
}

/* With two spatial axes or more, and without reversal or groups of the batch. */
static Convolution plain_convolution(Builder *builder, const Op *op, const ConvolutionDimensions *given)
{
    Convolution conv = {op_operand(op, 0), op_operand(op, 1), given->window,
                        given->feature_groups * given->batch_groups, value_shape(op_result(op))};
    for (int i = 0; i < given->reversal.count; i++)
        if (given->reversal.at[i])
            conv.kernel = build_reverse(builder, conv.kernel, DIMS(i));
    if (given->batch_groups > 1)
        conv.x = move_batch_groups(builder, conv.x, given->batch_groups);
    while (conv.window.sizes.count < 2)
        add_leading_axis(builder, &conv);
    return conv;
}

/* A pad before the convolution is taken in if that makes the padding SAME. */
static const char *settle_padding(Builder *builder, Convolution *conv)
{
    const Op *pad = defined_by(conv->x, OP_PAD);
    Window *window = &conv->window;
    if (pad && is_identity_of(OP_ADD, op_operand(pad, 1)) && dims_all(window->low, 0) && dims_all(window->high, 0)) {
        Dims inner = value_shape(op_operand(pad, 0)), low = op_dims(pad, "edge_padding_low");
        Window joined = *window;
        joined.low = spatial_sizes(low);
        joined.high = spatial_sizes(op_dims(pad, "edge_padding_high"));
        const char *word = padding_word(spatial_sizes(inner), &joined);
        if (word && dims_all(op_dims(pad, "interior_padding"), 0) && !low.at[0] && !low.at[low.count - 1] &&
            inner.at[0] == value_shape(conv->x).at[0] && inner.at[low.count - 1] == last_size(conv->x)) {
            conv->x = op_operand(pad, 0);
            return word;
        }
    }
    const char *word = padding_word(spatial_sizes(value_shape(conv->x)), window);
    if (!word)
        conv->x = pad_for_window(builder, conv->x, build_zero(builder, conv->x->type->element), 1, window);
    return word ? word : "VALID";
}

static const Attribute *window_options(Builder *builder, const char *padding, Dims strides, Dims dilations,
                                       const Fused *fused)
{
    static const char *const STRIDES[] = {"stride_w", "stride_h", "stride_d"};
    static const char *const DILATIONS[] = {"dilation_w_factor", "dilation_h_factor", "dilation_d_factor"};
    Context *cx = builder->cx;
    const Attribute *options =
        attribute_dictionary(builder->cx, FIELDS({"padding", attribute_string(cx, padding)},
                                                 {"fused_activation_function", fused->activation}));
    for (int i = 0; i < strides.count; i++)
        options = attribute_with_field(cx, options, STRIDES[i], attribute_i32(cx, strides.at[strides.count - 1 - i]));
    for (int i = 0; i < dilations.count; i++)
        options =
            attribute_with_field(cx, options, DILATIONS[i], attribute_i32(cx, dilations.at[dilations.count - 1 - i]));
    return options;
}

/* LiteRT's convolutions need one. */
static Value *bias_or_zeros(Builder *builder, const Convolution *conv, const Fused *fused)
{
    const Type *type = type_tensor(builder->cx, DIMS(conv->shape.at[conv->shape.count - 1]), conv->x->type->element);
    return fused->bias ? fused->bias : build_splat(builder, type, 0);
}

static Value *build_direct(Builder *builder, Convolution conv, const Fused *fused)
{
    const char *padding = settle_padding(builder, &conv);
    const Attribute *options =
        window_options(builder, padding, conv.window.strides, conv.window.window_dilations, fused);
    Dims kernel = value_shape(conv.kernel);
    OpKind kind = conv.window.sizes.count == 3 ? OP_TFL_CONV_3D : OP_TFL_CONV_2D;
    if (kind == OP_TFL_CONV_2D && conv.groups > 1 && kernel.at[2] == 1) {
        kind = OP_TFL_DEPTHWISE_CONV_2D;
        options = attribute_with_field(builder->cx, options, "depth_multiplier",
                                       attribute_i32(builder->cx, kernel.at[3] / conv.groups));
        conv.kernel = build_reshape(builder, conv.kernel, DIMS(1, kernel.at[0], kernel.at[1], kernel.at[3]));
    } else if (kind == OP_TFL_CONV_2D) {
        conv.kernel = build_transpose(builder, conv.kernel, DIMS(3, 0, 1, 2));
    }
    return build_tfl(builder, kind, VALUES(conv.x, conv.kernel, bias_or_zeros(builder, &conv, fused)), conv.shape,
                     options);
}

static bool is_transposed(const Convolution *conv)
{
    const Window *window = &conv->window;
    return window->sizes.count == 2 && conv->groups == 1 && !dims_all(window->base_dilations, 1) &&
           dims_all(window->strides, 1) && dims_all(window->window_dilations, 1);
}

/* That of the convolution from the result back to the input, of which this one is the gradient; or NULL. */
static const char *transposed_padding(Builder *builder, const Convolution *conv)
{
    Window forward = conv->window;
    forward.strides = conv->window.base_dilations;
    forward.base_dilations = conv->window.strides;
    forward.low = dims_new(builder->scratch, 2);
    forward.high = dims_new(builder->scratch, 2);
    for (int i = 0; i < 2; i++) {
        forward.low.at[i] = forward.sizes.at[i] - 1 - conv->window.low.at[i];
        forward.high.at[i] = forward.sizes.at[i] - 1 - conv->window.high.at[i];
    }
    return padding_word(spatial_sizes(conv->shape), &forward);
}

static Value *build_transposed(Builder *builder, const Convolution *conv, const char *padding, const Fused *fused)
{
    Dims shape = dims_copy(builder->scratch, conv->shape), low = DIMS(0, 0, 0, 0), high = DIMS(0, 0, 0, 0);
    for (int i = 0; !padding && i < 2; i++) {
        low.at[i + 1] = conv->window.low.at[i] - (conv->window.sizes.at[i] - 1);
        high.at[i + 1] = conv->window.high.at[i] - (conv->window.sizes.at[i] - 1);
        shape.at[i + 1] -= low.at[i + 1] + high.at[i + 1];
    }
    Value *kernel = build_transpose(builder, build_reverse(builder, conv->kernel, DIMS(0, 1)), DIMS(3, 0, 1, 2));
    Value *result =
        build_value(builder, OP_TFL_TRANSPOSE_CONV,
                    VALUES(build_indices(builder, shape), kernel, conv->x, bias_or_zeros(builder, conv, fused)),
                    type_tensor(builder->cx, shape, conv->x->type->element),
                    window_options(builder, padding ? padding : "VALID", conv->window.base_dilations, NO_DIMS, fused));
    return padding ? result
                   : build_pad(builder, result, build_zero(builder, result->type->element), low, high, NO_DIMS);
}

/* Each spatial axis is gathered into the places of the window and the taps at each. */
static Value *multiply_patches(Builder *builder, Convolution conv, const Type *element)
{
    Arena *arena = builder->scratch;
    int count = conv.window.sizes.count;
    Value *x = pad_for_window(builder, conv.x, build_zero(builder, conv.x->type->element), 1, &conv.window);
    Dims taps = dims_new(arena, count + 1);
    for (int i = count - 1; i >= 0; i--) {
        Dims shape = DIMS(conv.shape.at[i + 1], conv.window.sizes.at[i]);
        Term places = multiply(indices_along(builder, shape, 0), number((double)conv.window.strides.at[i]));
        Term offsets = multiply(indices_along(builder, shape, 1), number((double)conv.window.window_dilations.at[i]));
        x = build_tfl_gather(builder, x, i + 1, add(places, offsets).value);
        taps.at[i] = 2 * i + 2;
    }
    int last = value_rank(x) - 1;
    taps.at[count] = last + 1;
    x = build_reshape(
        builder, x,
        dims_spliced(builder->scratch, value_shape(x), last, 1, DIMS(conv.groups, last_size(x) / conv.groups)));
    int64_t outputs = last_size(conv.kernel) / conv.groups;
    Value *kernel = build_reshape(
        builder, conv.kernel,
        dims_spliced(builder->scratch, value_shape(conv.kernel), count + 1, 1, DIMS(conv.groups, outputs)));
    Value *product = build_dot_general(builder, x, kernel, (Dims[]){DIMS(last), DIMS(count + 1)},
                                       (Dims[]){taps, dims_range(arena, 0, count + 1)}, element, NULL);
    product =
        build_reshape(builder, product, DIMS(conv.groups, dims_product_between(conv.shape, 0, count + 1), outputs));
    return build_rearranged(builder, product, DIMS(1, 0, 2), conv.shape);
}

static bool translate_convolution(Rewriter *rewriter, Op *op)
{
    Builder *builder = &rewriter->builder;
    ConvolutionDimensions given = convolution_dimensions(builder->scratch, op);
    if (!op_is_plain(op) || !is_channels_last(builder->scratch, &given) || 2 * value_rank(op_result(op)) > MAX_RANK)
        return false;
    Convolution conv = plain_convolution(builder, op, &given);
    Fused fused = fuse_nothing(builder, op);
    Value *result;
    if (!is_f32(op_result(op)) || conv.window.sizes.count > (conv.groups > 1 ? 2 : 3)) {
        result = multiply_patches(builder, conv, op_result(op)->type->element);
    } else if (is_transposed(&conv)) {
        const char *padding = transposed_padding(builder, &conv);
        fused = padding ? fuse_users(builder, op, last_size(conv.kernel)) : fused;
        result = build_transposed(builder, &conv, padding, &fused);
    } else {
        fused = fuse_users(builder, op, last_size(conv.kernel));
        result = build_direct(builder, conv, &fused);
    }
    return replace_fused(rewriter, &fused, build_reshape(builder, result, value_shape(op_result(op))));
}

const Translation CONVOLUTION_TRANSLATIONS[] = {
    {OP_CONVOLUTION, ON_ANY, convert_factors_to_floats},
    {OP_CONVOLUTION, ON_STORED, .rewrite = translate_convolution},
    {0},
};
