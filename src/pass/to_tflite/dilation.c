/* TensorFlow spells a dilated convolution as space to batch, a plain convolution, and batch to space. Simplifying
 * leaves those as transposes between reshapes in many forms, so they are known by where they take each element. */
#include "pass/to_tflite/normal_form.h"

enum { MOST_DILATION = 64 };

/* Whether the transpose takes an image to its `blocks` of shape `batched`, or if `inverts` back. */
static bool moves_blocks(Arena *arena, const Op *transpose, Dims batched, Dims blocks, bool inverts)
{
    Dims permutation = op_dims(transpose, "permutation"), from = value_shape(op_operand(transpose, 0));
    Dims to = value_shape(op_result(transpose));
    /* Steps through the batched tensor, and follows where each element is in the image. */
    Dims shape = inverts ? from : to, index = dims_new(arena, shape.count);
    Dims strides = dims_pick(arena, dims_strides(arena, inverts ? to : from),
                             inverts ? dims_inverse(arena, permutation) : permutation);
    int64_t row = batched.at[3], width = batched.at[2] * blocks.at[1], height = batched.at[1] * blocks.at[0];
    Dims parts =
        DIMS(blocks.at[0], blocks.at[1], batched.at[0] / dims_product(blocks), batched.at[1], batched.at[2], row);
    Dims part = dims_new(arena, parts.count);
    do {
        int64_t position = 0, y = part.at[3] * blocks.at[0] + part.at[0], x = part.at[4] * blocks.at[1] + part.at[1];
        for (int i = 0; i < index.count; i++)
            position += index.at[i] * strides.at[i];
        if (position != ((part.at[2] * height + y) * width + x) * row + part.at[5])
            return false;
        dims_advance(index, shape);
    } while (dims_advance(part, parts));
    return true;
}

static Dims image_shape(Arena *arena, Dims batched, Dims blocks)
{
    return dims_copy(arena, DIMS(batched.at[0] / dims_product(blocks), batched.at[1] * blocks.at[0],
                                 batched.at[2] * blocks.at[1], batched.at[3]));
}

static bool is_plain_and_valid(Arena *arena, const Op *op)
{
    ConvolutionDimensions conv = convolution_dimensions(arena, op);
    const Window *window = &conv.window;
    return op_is_plain(op) && value_rank(op_result(op)) == 4 && is_channels_last(arena, &conv) &&
           conv.batch_groups == 1 && type_element_count(op_result(op)->type) &&
           type_element_count(op_operand(op, 0)->type) && dims_all(window->low, 0) && dims_all(window->high, 0) &&
           dims_all(window->strides, 1) && dims_all(window->base_dilations, 1) && dims_all(window->window_dilations, 1);
}

Value *restore_dilation(Rewriter *rewriter, Op *op)
{
    Builder *builder = &rewriter->builder;
    Arena *arena = builder->scratch;
    const Op *conv = defined_by(under_reshape(op_operand(op, 0)), OP_CONVOLUTION);
    const Op *before = conv ? defined_by(under_reshape(op_operand(conv, 0)), OP_TRANSPOSE) : NULL;
    if (!before || !value_has_one_use(op_result(conv)) || !is_plain_and_valid(arena, conv))
        return NULL;
    Dims input = value_shape(op_operand(conv, 0)), output = value_shape(op_result(conv));
    for (int i = 1; i < MOST_DILATION * MOST_DILATION; i++) {
        Dims blocks = DIMS(i / MOST_DILATION + 1, i % MOST_DILATION + 1);
        if (input.at[0] % dims_product(blocks) || !moves_blocks(arena, before, input, blocks, false) ||
            !moves_blocks(arena, op, output, blocks, true))
            continue;
        Value *image = build_reshape(builder, op_operand(before, 0), image_shape(arena, input, blocks));
        builder->loc = conv->loc;
        Value *result = build_value(
            builder, OP_CONVOLUTION, VALUES(image, op_operand(conv, 1)),
            type_tensor(builder->cx, image_shape(arena, output, blocks), op_result(op)->type->element),
            attribute_with_field(builder->cx, conv->attributes, "rhs_dilation", attribute_dims(builder->cx, blocks)));
        return build_reshape(builder, result, value_shape(op_result(op)));
    }
    return NULL;
}
