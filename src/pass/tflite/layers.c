/* Convolutions and matrix products with quantized weights. Sums are taken exactly, on the integers as they are stored;
 * what the zero points would add to them is taken off with the bias. Float inputs are quantized as they arrive. */
#include <float.h>
#include <stdlib.h>

#include "pass/general/match.h"
#include "pass/tflite/weights.h"

typedef enum { DENSE, CONVOLUTION, DEPTHWISE, TRANSPOSED, BATCHED } LayerKind;

static const char *const SHARED_NAMES[] = {"tfl.fully_connected", "tfl.conv_2d", "tfl.depthwise_conv_2d",
                                           "tfl.transpose_conv", "tfl.batch_matmul"};

typedef struct {
    LayerKind kind;
    Stored x, weights, bias;
    const Attribute *attributes; /* for the shared lowering, without the activation */
} Layer;

/* Where the weights have their outputs. */
static int output_axis(const Call *call, const Layer *layer)
{
    int last = value_rank(layer->weights.value) - 1;
    if (layer->kind == BATCHED)
        return last - (integer_attribute(call, "adj_y", 0) != 0);
    return layer->kind == DEPTHWISE ? last : 0;
}

static Term contract(Call *call, const Layer *layer, Value *x, Value *weights, const Type *element)
{
    /* A convolution's operands must be of one width. */
    bool is_convolution = layer->kind != DENSE && layer->kind != BATCHED;
    if (is_convolution && x->type->element->bits > weights->type->element->bits)
        weights = build_convert(call->builder, weights, x->type->element);
    else if (is_convolution && x->type->element->bits < weights->type->element->bits)
        x = build_convert(call->builder, x, weights->type->element);
    Values operands = layer->kind == TRANSPOSED ? VALUES(operand(call, 0), weights, x) : VALUES(x, weights);
    return term(call->builder,
                lower_as(call, SHARED_NAMES[layer->kind], operands, layer->attributes, TYPES(element)).at[0]);
}

/* A convolution would pad with the integer 0, so it is left nothing to pad. */
static void pad_input(const Call *call, Layer *layer, double padding)
{
    if (layer->kind != CONVOLUTION && layer->kind != DEPTHWISE)
        return;
    Value *x = layer->x.value;
    Window window = spatial_window(call, value_shape(x), dims_part(value_shape(layer->weights.value), 1, 3));
    if (dims_all(window.low, 0) && dims_all(window.high, 0))
        return;
    layer->x.value = build_pad(call->builder, x, build_scalar(call->builder, x->type->element, padding),
                               DIMS(0, window.low.at[0], window.low.at[1], 0),
                               DIMS(0, window.high.at[0], window.high.at[1], 0), NO_DIMS);
    layer->attributes =
        attribute_with_field(call->cx, layer->attributes, "padding", attribute_string(call->cx, "VALID"));
}

static Term by_output(const Call *call, Value *vector, Term like)
{
    Value *converted = build_convert(call->builder, vector, term_element(like));
    return term(call->builder, broadcast_along(call, converted, value_shape(like.value), value_rank(like.value) - 1));
}

static Term scaled_by_output(const Call *call, Term sums, const Weights *weights, double factor)
{
    const Type *type = tensor_of(call, DIMS(weights->outputs), type_f32(call->cx));
    float *scales = arena_allocate_blob(call->cx->arena, (size_t)type_bytes(type));
    for (int64_t i = 0; i < weights->outputs; i++)
        scales[i] = (float)(weights->quantization->scales[weights->quantization->axis < 0 ? 0 : i] * factor);
    Term steps = term_cast_to(sums, type_f32(call->cx));
    return multiply(steps,
                    by_output(call, build_constant(call->builder, attribute_dense(call->cx, type, scales)), steps));
}

/* Whether each sum has all the weights of its output as terms, so that the zero point's share is a constant. */
static bool sums_whole_weights(const Layer *layer)
{
    return layer->kind != TRANSPOSED && (layer->kind != BATCHED || value_rank(layer->weights.value) == 2);
}

/* Whether all outputs at one place sum over the same inputs. */
static bool outputs_share_inputs(const Layer *layer)
{
    return layer->kind == DENSE ||
           (layer->kind == CONVOLUTION && value_shape(layer->x.value).at[3] == value_shape(layer->weights.value).at[3]);
}

/* `input_reach` is the largest magnitude of an input. */
static const Type *sum_element(const Call *call, const Layer *layer, const Weights *weights, int64_t input_reach,
                               int64_t headroom)
{
    int64_t most = headroom / input_reach;
    bool fits = weight_reach(call, weights, false) <= most ||
                (sums_whole_weights(layer) && weight_reach(call, weights, true) <= most);
    return type_integer(call->cx, fits ? 32 : 64, SIGNLESS);
}

/* The constant bias, less what the input's zero point adds to each sum. */
static Dims constant_offsets(const Call *call, const Weights *weights, const Attribute *bias, int64_t zero_point)
{
    Dims offsets = bias ? attribute_integers(call->scratch, bias) : dims_new(call->scratch, (int)weights->outputs);
    Dims sums = zero_point ? weight_sums(call, weights) : NO_DIMS;
    for (int i = 0; i < sums.count; i++) {
        int64_t share = zero_point * (sums.at[i] - weights->terms * weights->zero_point);
        offsets.at[i] = (int64_t)((uint64_t)offsets.at[i] - (uint64_t)share);
    }
    return offsets;
}

static Term add_offsets(const Call *call, Term sums, Dims offsets, int64_t reach)
{
    if (dims_all(offsets, 0))
        return sums;
    for (int i = 0; i < offsets.count; i++)
        if (offsets.at[i] > INT32_MAX - reach || offsets.at[i] < reach - INT32_MAX)
            sums = term_cast_to(sums, type_i64(call->cx));
    return add(sums, by_output(call, build_integers(call->builder, offsets, term_element(sums)), sums));
}

/* What the weights' zero point adds is that times the sum of the inputs. */
static Term less_weight_zero_point(Call *call, const Layer *layer, Term sums, const Weights *weights)
{
    const Type *type =
        tensor_of(call, dims_with(call->scratch, value_shape(weights->value), 0, 1), weights->value->type->element);
    Term totals = contract(call, layer, layer->x.value, build_splat(call->builder, type, 1), term_element(sums));
    return subtract(sums, spread_like(call, multiply(totals, number((double)weights->zero_point)).value, sums));
}

static Term integer_sums(Call *call, Layer layer, double unit)
{
    const Quantization *input = one_scale(call, layer.x.quantization);
    EXPECT(call, input->storage->bits <= 16, "has an input of %d bits; expected at most 16", input->storage->bits);
    Weights weights = integer_weights(call, layer.weights, output_axis(call, &layer), outputs_share_inputs(&layer));
    int64_t zero_point = input->zero_points[0], input_reach = max64(-input->storage_min, input->storage_max);
    if (zero_point && !(weights.dense && sums_whole_weights(&layer))) {
        const Type *wide = type_integer(call->cx, 2 * layer.x.value->type->element->bits, SIGNLESS);
        layer.x.value = less_zero_points(term(call->builder, layer.x.value), input, wide).value;
        input_reach += llabs(zero_point);
        zero_point = 0;
    }
    if (zero_point)
        pad_input(call, &layer, (double)zero_point);

    /* Half the range is kept for the bias. */
    const Type *element = sum_element(call, &layer, &weights, input_reach, INT32_MAX / 2);
    Term sums = contract(call, &layer, layer.x.value, weights.value, element);
    if (weights.zero_point)
        sums = less_weight_zero_point(call, &layer, sums, &weights);

    Value *bias = layer.bias.value;
    EXPECT(call, !bias || (type_is_integer(bias->type) && type_element_count(bias->type) == weights.outputs),
           "has a bias of type %s; expected %" PRId64 " integers", type_text(call->cx, bias->type), weights.outputs);
    const Attribute *known_bias = bias ? known_elements(bias) : NULL;
    sums = add_offsets(call, sums, constant_offsets(call, &weights, known_bias, zero_point), INT32_MAX / 2);
    if (bias && !known_bias) {
        sums = term_cast_to(sums, type_i64(call->cx));
        sums = add(sums, by_output(call, bias, sums));
    }
    return scaled_by_output(call, sums, &weights, input->scales[0] / unit);
}

/* An input quantized to 8 bits with a scale, and perhaps a zero point, for each entry of its leading axes. */
typedef struct {
    Value *stored;
    Term scales, zero_points;
} Measured;

static Term by_row(const Call *call, Term rows, Term like)
{
    Dims leading = dims_range(call->scratch, 0, value_rank(rows.value));
    return term(call->builder, build_broadcast(call->builder, rows.value, value_shape(like.value), leading));
}

static Measured quantize_rows(const Call *call, Term x, int leading, bool asymmetric)
{
    Dims within = dims_range(call->scratch, leading, value_rank(x.value) - leading);
    Term high = term(call->builder, reduce_over(call, OP_MAXIMUM, (asymmetric ? x : absolute(x)).value, within));
    Measured measured = {.scales = divide(high, number(INT8_MAX))};
    Term low = {0};
    if (asymmetric) {
        low = minimum(term(call->builder, reduce_over(call, OP_MINIMUM, x.value, within)), number(0));
        measured.scales = divide(subtract(maximum(high, number(0)), low), number(UINT8_MAX));
    }
    Term inverses = divide(number(1), maximum(measured.scales, number(FLT_MIN)));
    Term steps = nearest_integer(multiply(x, by_row(call, inverses, x)));
    if (asymmetric) {
        measured.zero_points = nearest_integer(subtract(number(INT8_MIN), multiply(low, inverses)));
        steps = add(steps, by_row(call, measured.zero_points, x));
    }
    measured.stored = term_cast_to(term_clamp(steps, INT8_MIN, INT8_MAX), type_integer(call->cx, 8, SIGNLESS)).value;
    return measured;
}

static Term hybrid_sums(Call *call, Layer layer)
{
    Weights weights = integer_weights(call, layer.weights, output_axis(call, &layer), false);
    bool is_convolution = layer.kind == CONVOLUTION;
    bool asymmetric = is_convolution ? layer.weights.quantization->axis >= 0
                                     : integer_attribute(call, "asymmetric_quantize_inputs", 0) != 0;
    if (asymmetric)
        pad_input(call, &layer, 0);
    Term x = real_term(call, layer.x);
    Measured input = quantize_rows(call, x, is_convolution ? 1 : value_rank(x.value) - 1, asymmetric);
    Term sums =
        contract(call, &layer, input.stored, weights.value, sum_element(call, &layer, &weights, UINT8_MAX, INT32_MAX));
    if (asymmetric) {
        Term totals =
            by_output(call, build_integers(call->builder, weight_sums(call, &weights), term_element(sums)), sums);
        sums =
            subtract(sums, multiply(totals, by_row(call, term_cast_to(input.zero_points, term_element(sums)), sums)));
    }
    Term scaled = scaled_by_output(call, sums, &weights, 1);
    return multiply(scaled, by_row(call, input.scales, scaled));
}

/* Depthwise weights are too few to repay quantizing the input. */
static bool suits_hybrid(const Call *call, const Layer *layer)
{
    const Quantization *quantization = layer->weights.quantization;
    return quantization && is_symmetric(quantization) && quantization->storage->bits <= 8 &&
           (quantization->axis < 0 || quantization->axis == output_axis(call, layer)) &&
           known_elements(layer->weights.value) && type_is_float(layer->x.value->type) && layer->kind != DEPTHWISE &&
           sums_whole_weights(layer) && !integer_attribute(call, "adj_x", 0);
}

static Term layer_sums(Call *call, Layer layer, double unit)
{
    if (layer.x.quantization && layer.weights.quantization)
        return integer_sums(call, layer, unit);
    Term sums = suits_hybrid(call, &layer) ? hybrid_sums(call, layer)
                                           : contract(call, &layer, real_term(call, layer.x).value,
                                                      real_term(call, layer.weights).value, type_f32(call->cx));
    if (layer.bias.value)
        sums = add(sums, by_output(call, real_term(call, layer.bias).value, sums));
    return unit == 1 ? sums : multiply(sums, number(1 / unit));
}

Term dense_sums(Call *call, Stored x, Stored weights, double unit)
{
    Context *cx = call->cx;
    EXPECT(call, weights.value && value_rank(weights.value) == 2, "lacks a matrix of weights");
    if (((const Model *)call->user)->keeps_quantized && weights.quantization)
        weights = (Stored){kept_as_real(call, weights.value, weights.quantization)};
    const Attribute *attributes = attribute_dictionary(cx, FIELDS({"keep_num_dims", attribute_bool(cx, true)}));
    return layer_sums(call, (Layer){DENSE, x, weights, .attributes = attributes}, unit);
}

/* The input as rows that the weights fit, so that each can have a scale. */
static void make_rows(const Call *call, Layer *layer)
{
    Dims shape = value_shape(layer->x.value);
    int64_t depth = value_shape(layer->weights.value).at[1], count = dims_product(shape);
    if (integer_attribute(call, "keep_num_dims", 0) || depth == 0 || count % depth != 0)
        return;
    if (count / depth != shape.at[0])
        expect_unbounded(call, 0, -1);
    layer->x.value = build_reshape(call->builder, layer->x.value, DIMS(count / depth, depth));
}

/* Shuffled weights are bytes with their top bits flipped, in tiles of 4 rows by 16 columns. The op has a second result,
 * which is room for LiteRT's kernel to work in. */
static void unshuffle_weights(Call *call, Layer *layer)
{
    enum { ROWS = 4, COLUMNS = 16, TOP_BIT = 128 };
    Builder *builder = call->builder;
    Value *weights = layer->weights.value;
    Dims shape = value_shape(weights);
    EXPECT(call,
           layer->weights.quantization && weights->type->element == type_integer(call->cx, 8, UNSIGNED) &&
               shape.at[0] % ROWS == 0 && shape.at[1] % COLUMNS == 0,
           "has shuffled weights of type %s; expected unsigned bytes in whole tiles",
           type_text(call->cx, weights->type));
    weights = build_reshape(builder, exclusive_or(term(builder, weights), number(TOP_BIT)).value,
                            DIMS(shape.at[0] / ROWS, shape.at[1] / COLUMNS, ROWS, COLUMNS));
    layer->weights.value = build_reshape(builder, build_transpose(builder, weights, DIMS(0, 2, 1, 3)), shape);
    layer->attributes = attribute_with_field(call->cx, layer->attributes, "weights_format", NULL);
    if (call->results.count > 1)
        give_result(call, 1, zeros_of(call, value_shape(operand(call, 0)), result_element(call, 1)));
}

static Value *lower_layer(Call *call)
{
    LayerKind kind = (LayerKind)call->lowering->variant;
    if (!is_quantized_call(call)) {
        call->lowering = shared_lowering(call, SHARED_NAMES[kind]);
        run_lowering(call);
        return NULL;
    }
    int input = kind == TRANSPOSED ? 2 : 0;
    bool is_matrix = kind == DENSE || kind == BATCHED;
    operand_of_rank(call, input, kind == DENSE ? 1 : is_matrix ? 2 : 4, is_matrix ? MAX_RANK : 4);
    operand_of_rank(call, 1, is_matrix ? 2 : 4, kind == BATCHED ? MAX_RANK : is_matrix ? 2 : 4);
    Layer layer = {kind, stored_operand(call, input), stored_operand(call, 1),
                   optional_stored(call, kind == TRANSPOSED ? 3 : 2),
                   attribute_with_field(call->cx, call->attributes, "fused_activation_function", NULL)};
    if (word_attribute(call, "weights_format", "DEFAULT|SHUFFLED4x16INT8") && kind == DENSE)
        unshuffle_weights(call, &layer);
    if (kind == DENSE)
        make_rows(call, &layer);
    const Quantization *result = result_quantization(call, 0);
    EXPECT(call, result || type_is_float(result_element(call, 0)), "gives %s; expected floats or a quantized type",
           type_text(call->cx, result_element(call, 0)));
    Term sums = layer_sums(call, layer, scale_of(call, result));
    if (result)
        return store_steps(call, sums, result, true);
    return build_convert(call->builder, apply_activation(call, "fused_activation_function", sums.value),
                         result_element(call, 0));
}

const Lowering LAYER_LOWERINGS[] = {
    {"tfl.batch_matmul", lower_layer, BY_ROW | TAKES_STORED, BATCHED},
    {"tfl.conv_2d", lower_layer, BY_ROW | TAKES_STORED, CONVOLUTION},
    {"tfl.depthwise_conv_2d", lower_layer, BY_ROW | TAKES_STORED, DEPTHWISE},
    {"tfl.fully_connected", lower_layer, BY_ROW | TAKES_STORED, DENSE},
    {"tfl.transpose_conv", lower_layer, TAKES_STORED, TRANSPOSED},
    {NULL},
};
