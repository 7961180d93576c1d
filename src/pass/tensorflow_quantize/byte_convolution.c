/* A convolution of widened bytes, as a tf.XlaConvV2. Only constant weights without a zero point are taken: with one,
 * making up for it would cost a second convolution. */
#include <string.h>

#include "dialect/stablehlo/attributes.h"
#include "pass/array/family.h"
#include "pass/tensorflow_quantize/cast_hacks.h"
#include "pass/tensorflow_quantize/numbers.h"

/* The spatial entries of a list with one for each axis; none if it is not such a list. */
static Dims spatial_steps(Arena *arena, const Op *op, const char *name, int rank)
{
    Dims all = op_attribute(op, name) ? attribute_integers(arena, op_attribute(op, name)) : dims_filled(arena, rank, 1);
    bool fits = all.count == rank && all.at[0] == 1 && all.at[rank - 1] == 1;
    for (int i = 0; i < all.count; i++)
        fits &= all.at[i] >= 1 && all.at[i] <= LARGEST_STEP;
    return fits ? (Dims){all.at + 1, rank - 2} : NO_DIMS;
}

/* The low padding is DYNAMIC where it depends on a size that is. */
static bool read_window(Arena *arena, const Op *op, Dims input, Dims kernel, Window *window)
{
    int count = input.count - 2;
    *window = (Window){{kernel.at, count},
                       spatial_steps(arena, op, "strides", input.count),
                       dims_new(arena, count),
                       dims_new(arena, count),
                       NO_DIMS,
                       spatial_steps(arena, op, "dilations", input.count)};
    Dims amounts = attribute_integers(arena, op_attribute(op, "explicit_paddings"));
    const char *padding = op_string(op, "padding");
    bool is_explicit = strcmp(padding, "EXPLICIT") == 0, is_same = strcmp(padding, "SAME") == 0;
    bool fits = window->strides.count && window->window_dilations.count &&
                (is_explicit ? amounts.count == 2 * input.count : is_same || strcmp(padding, "VALID") == 0);
    for (int i = 0; fits && i < count; i++) {
        int64_t size = input.at[i + 1], total = 0;
        if (is_same && size != DYNAMIC && size <= INT32_MAX)
            total = same_padding(size, kernel.at[i], window->strides.at[i], window->window_dilations.at[i]);
        window->low.at[i] = is_explicit ? amounts.at[2 * i + 2] : total / 2;
        window->high.at[i] = is_explicit ? amounts.at[2 * i + 3] : total - total / 2;
        fits = size <= INT32_MAX && min64(window->low.at[i], window->high.at[i]) >= 0 &&
               max64(window->low.at[i], window->high.at[i]) <= LARGEST_STEP;
        if (is_same && size == DYNAMIC)
            window->low.at[i] = DYNAMIC;
    }
    return fits;
}

static Value *with_number(Builder *builder, OpKind kind, Value *x, int64_t number)
{
    return tf_arithmetic(builder, kind, x, tf_integer(builder, number));
}

/* same_padding, at run time. */
static void build_same_padding(Builder *builder, Value *shape, const Window *window, int index, Value **amounts)
{
    int64_t stride = window->strides.at[index];
    Value *size = tf_size_at(builder, shape, index + 1, true);
    Value *places = with_number(builder, OP_TF_DIV, with_number(builder, OP_TF_ADD, size, stride - 1), stride);
    Value *last = with_number(builder, OP_TF_MUL, with_number(builder, OP_TF_SUB, places, 1), stride);
    Value *reach = tf_integer(builder, (window->sizes.at[index] - 1) * window->window_dilations.at[index] + 1);
    Value *lacking = tf_arithmetic(builder, OP_TF_SUB, tf_arithmetic(builder, OP_TF_ADD, reach, last), size);
    Value *total = with_number(builder, OP_TF_MAXIMUM, lacking, 0), *low = with_number(builder, OP_TF_DIV, total, 2);
    Value *high = tf_arithmetic(builder, OP_TF_SUB, total, low);
    amounts[0] = tf_reshape(builder, low, DIMS(1));
    amounts[1] = tf_reshape(builder, high, DIMS(1));
}

/* XLA would pad with a stored 0, which stands for another number. */
static Value *pad_with_zero_point(Builder *builder, Factor input, const Window *window)
{
    Context *cx = builder->cx;
    int rank = value_rank(input.bytes);
    Dims shape = dims_copy(builder->scratch, value_shape(input.bytes));
    Values amounts = values_new(builder, 2 * rank);
    Value *sizes = tf_value(builder, OP_TF_SHAPE, VALUES(input.bytes), tf_index_type(cx, DIMS(rank)));
    for (int axis = 0; axis < rank; axis++) {
        bool spatial = axis > 0 && axis < rank - 1;
        int64_t low = spatial ? window->low.at[axis - 1] : 0, high = spatial ? window->high.at[axis - 1] : 0;
        Value **pair = amounts.at + 2 * (ptrdiff_t)axis;
        if (low == DYNAMIC) {
            build_same_padding(builder, sizes, window, axis - 1, pair);
            continue;
        }
        pair[0] = tf_integers(builder, DIMS(low));
        pair[1] = tf_integers(builder, DIMS(high));
        shape.at[axis] += shape.at[axis] == DYNAMIC ? 0 : low + high;
    }
    Value *paddings = tf_reshape(builder, tf_join_vectors(builder, amounts), DIMS(rank, 2));
    const Type *byte = input.bytes->type->element;
    Value *filler = tf_numbers(builder, NO_DIMS, DIMS(input.zero_point), byte);
    return tf_value(builder, OP_TF_PAD_V2, VALUES(input.bytes, paddings, filler), type_tensor(cx, shape, byte));
}

Value *convolve_bytes(Builder *builder, const Op *op, const Factor factors[2], const Type *type)
{
    Context *cx = builder->cx;
    Arena *arena = builder->scratch;
    Value *input = factors[0].bytes;
    const Attribute *weights = known_elements(behind_identity(factors[1].bytes));
    int rank = op->kind == OP_TF_CONV3D ? 5 : 4;
    Window window;
    if (!weights || factors[1].zero_point || value_rank(input) != rank || weights->type->shape.count != rank ||
        !type_element_count(weights->type) || strncmp(op_string(op, "data_format"), "NC", 2) == 0 ||
        !read_window(arena, op, value_shape(input), weights->type->shape, &window))
        return NULL;
    Dims kernel = dims_copy(arena, weights->type->shape);
    if (op->kind == OP_TF_DEPTHWISE_CONV2D_NATIVE) {
        kernel.at[3] *= kernel.at[2];
        kernel.at[2] = 1;
    }
    int64_t features = value_shape(input).at[rank - 1];
    if (features <= 0 || features > INT32_MAX || features % kernel.at[rank - 2])
        return NULL;
    const Type *kernel_type = type_tensor(cx, kernel, weights->type->element);
    Value *filter = behind_identity(factors[1].bytes);
    if (kernel_type != filter->type) {
        weights = attribute_retyped(cx, weights, kernel_type);
        filter = tf_constant(builder, weights);
    }

    Dims padding = dims_new(arena, 2 * (rank - 2)), spatial = dims_range(arena, 1, rank - 2);
    for (int i = 0; i < padding.count; i++)
        padding.at[i] = (i % 2 ? window.high : window.low).at[i / 2];
    if (dims_contain(padding, DYNAMIC) || (factors[0].zero_point && !dims_all(padding, 0))) {
        input = pad_with_zero_point(builder, factors[0], &window);
        padding = dims_new(arena, padding.count);
    }
    ConvolutionDimensions axes = {
        0, rank - 1, rank - 2, rank - 1, 0, rank - 1, spatial, dims_range(arena, 0, rank - 2), spatial};
    Values operands =
        VALUES(input, filter, tf_integers(builder, window.strides),
               tf_numbers(builder, DIMS(rank - 2, 2), padding, type->element),
               tf_integers(builder, dims_filled(arena, rank - 2, 1)), tf_integers(builder, window.window_dilations),
               tf_integer(builder, features / kernel.at[rank - 2]));
    Value *sums = build_value(builder, OP_TF_XLA_CONV_V2, operands, type,
                              xla_product_attributes(cx, convolution_numbers(cx, arena, &axes)));
    if (!factors[0].zero_point)
        return sums;
    Value *excess = build_weight_sums(builder, weights, dims_range(arena, 0, rank - 1), factors[0].zero_point);
    return tf_value(builder, OP_TF_SUB, VALUES(sums, excess), type);
}
