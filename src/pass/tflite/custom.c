/* The custom ops of public vision models. Those from MediaPipe have a C structure of 32-bit integers as their options.
 */
#include "dialect/tfl/bytes.h"
#include "format/encoding.h"
#include "format/flatbuffer/flatbuffer.h"
#include "pass/tflite/lowerings.h"

enum { PADDING, STRIDE_WIDTH, STRIDE_HEIGHT, FILTER_WIDTH, FILTER_HEIGHT, ACTIVATION };
enum { SAME = 1, VALID };
/* The places in a window are written out one by one. */
enum { MOST_TAPS = 1024 };

Bytes custom_options(const Call *call)
{
    Bytes bytes;
    EXPECT(call, const_bytes_read(call->scratch, find_attribute(call, "custom_option"), &bytes),
           "has a custom_option that is not a #tfl<const_bytes>");
    return bytes;
}

/* Gives the call the attributes that a builtin op would have for the structure's first `count` fields. */
static void adopt_options(Call *call, int count)
{
    static const char *const names[] = {"padding",      "stride_w",      "stride_h",
                                        "filter_width", "filter_height", "fused_activation_function"};
    static const char *const activations[] = {"NONE", "RELU", "RELU_N1_TO_1", "RELU6"};
    Context *cx = call->cx;
    Bytes bytes = custom_options(call);
    EXPECT(call, bytes.size >= (size_t)count * 4, "has %zu bytes of options; expected at least %d", bytes.size,
           count * 4);
    for (int i = 0; i < count; i++) {
        int64_t number = little_endian_signed(bytes.at + (size_t)i * 4, 4);
        int64_t most = i == PADDING ? VALID : i == ACTIVATION ? COUNT_OF(activations) - 1 : LARGEST_STEP;
        EXPECT(call, number >= (i != ACTIVATION) && number <= most, "has %s = %" PRId64, names[i], number);
        const char *word = i == PADDING      ? (number == SAME ? "SAME" : "VALID")
                           : i == ACTIVATION ? activations[number]
                                             : NULL;
        call->attributes = attribute_with_field(cx, call->attributes, names[i],
                                                word ? attribute_string(cx, word) : attribute_i64(cx, number));
    }
}

/* The size of the image that a window with these options would have turned into `size` places. */
static int64_t enlarged(const Call *call, int64_t size, int64_t window, const char *stride_name)
{
    int64_t stride = integer_attribute(call, stride_name, 1);
    return word_attribute(call, "padding", "VALID|SAME") ? size * stride : (size - 1) * stride + window;
}

static Dims enlarged_shape(const Call *call, Dims shape, int64_t height, int64_t width, int64_t features)
{
    Dims larger = DIMS(shape.at[0], enlarged(call, shape.at[1], height, "stride_h"),
                       enlarged(call, shape.at[2], width, "stride_w"), features);
    return checked_shape(call, dims_copy(call->scratch, larger));
}

static Value *lower_transposed_with_bias(Call *call)
{
    adopt_options(call, STRIDE_HEIGHT + 1);
    Value *x = operand_of_rank(call, 0, 4, 4), *weights = operand_of_rank(call, 1, 4, 4);
    Dims kernel = value_shape(weights);
    Dims shape = enlarged_shape(call, value_shape(x), kernel.at[1], kernel.at[2], kernel.at[0]);
    Value *sizes = build_integers(call->builder, shape, type_i32(call->cx));
    return lower_as(call, "tfl.transpose_conv", VALUES(sizes, weights, x, operand(call, 2)), call->attributes,
                    TYPES(x->type->element))
        .at[0];
}

/* The second result tells the first place in each window that has its largest element. As a float, MediaPipe adds 0.1
 * to it, so that it survives being truncated after a trip through low precision. */
static Value *lower_pool_with_argmax(Call *call)
{
    Builder *builder = call->builder;
    adopt_options(call, ACTIVATION + 1);
    Dims shape = value_shape(operand_of_rank(call, 0, 4, 4));
    Value *x = float_operand(call, 0);
    Window window = pool_window(call, shape);
    EXPECT(call, dims_product(window.sizes) <= MOST_TAPS, "has a window of more than %d places", MOST_TAPS);
    Term best = term(builder, reduce_windows(call, OP_MAXIMUM, x, window));
    Term places = term(builder, zeros_of(call, value_shape(best.value), result_element(call, 1)));
    double excess = type_is_float(term_element(places)) ? 0.1 : 0;
    Value *padded = build_pad(builder, x, build_identity(call->builder, OP_MAXIMUM, x->type->element), window.low,
                              window.high, NO_DIMS);
    for (int64_t tap = dims_product(window.sizes) - 1; tap >= 0 && type_element_count(best.value->type); tap--) {
        Dims start = DIMS(0, tap / window.sizes.at[2], tap % window.sizes.at[2], 0), limit = dims_new(call->scratch, 4);
        for (int i = 0; i < 4; i++)
            limit.at[i] = start.at[i] + (value_shape(best.value).at[i] - 1) * window.strides.at[i] + 1;
        Term seen = term(builder, build_slice(builder, padded, start, limit, window.strides));
        places = choose(equal(seen, best), number((double)tap + excess), places);
    }
    give_result(call, 1, places.value);
    return apply_activation(call, "fused_activation_function", best.value);
}

/* One coordinate in the image of a place in each window. */
static Term coordinate(const Call *call, Term within, int axis, int64_t window, int64_t stride)
{
    Dims shape = value_shape(within.value);
    int64_t padding = max64((shape.at[axis] - 1) * (stride - window), 0) / 2;
    Term starts = multiply(positions_along(call, shape, axis), number((double)stride));
    return add(starts, subtract(within, number((double)padding)));
}

/* MediaPipe's indices are floats that tell a place in the window; LiteRT's are integers that tell one in the image. */
static Value *lower_unpool(Call *call)
{
    Builder *builder = call->builder;
    adopt_options(call, FILTER_HEIGHT + 1);
    Value *x = operand_of_rank(call, 0, 4, 4), *indices = operand(call, 1);
    Dims shape = value_shape(x);
    expect_same_shape(call, value_shape(indices), shape);
    int64_t height = integer_attribute(call, "filter_height", 1), width = integer_attribute(call, "filter_width", 1);
    bool in_window = type_is_float(indices->type);
    Dims larger = in_window
                      ? checked_shape(call, DIMS(shape.at[0], shape.at[1] * height, shape.at[2] * width, shape.at[3]))
                      : enlarged_shape(call, shape, height, width, shape.at[3]);
    Dims flat = checked_shape(call, DIMS(shape.at[0], larger.at[1] * larger.at[2] * larger.at[3]));

    Term places = term(builder, build_convert(builder, indices, type_i32(call->cx)));
    if (in_window) {
        Term across = term_binary(OP_REMAINDER, places, number((double)width)),
             down = divide(places, number((double)width));
        Term row = coordinate(call, down, 1, height, integer_attribute(call, "stride_h", 1));
        Term column = coordinate(call, across, 2, width, integer_attribute(call, "stride_w", 1));
        places = add(multiply(row, number((double)larger.at[2])), column);
        places = add(multiply(places, number((double)shape.at[3])), positions_along(call, shape, 3));
    }
    Dims column = dims_inserted(call->scratch, shape, 4, 1);
    Values parts = VALUES(positions_along(call, column, 0).value, build_reshape(builder, places.value, column));
    Value *image = scatter_entries(call, OP_UNREGISTERED, zeros_of(call, flat, x->type->element),
                                   build_concatenate(builder, parts, 4), x);
    return build_reshape(builder, image, larger);
}

const Lowering CUSTOM_LOWERINGS[] = {
    {CUSTOM_PREFIX "Convolution2DTransposeBias", lower_transposed_with_bias, BY_ROW},
    {CUSTOM_PREFIX "MaxPoolingWithArgmax2D", lower_pool_with_argmax, BY_ROW},
    {CUSTOM_PREFIX "MaxUnpooling2D", lower_unpool},
    {CUSTOM_PREFIX "TFLite_Detection_PostProcess", lower_detection, TAKES_STORED},
    {NULL},
};
