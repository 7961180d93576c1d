/* Rewrites the planned layers into quantize-dequantize form. */
#include <math.h>
#include <string.h>

#include "ir/element.h"
#include "pass/lower/lowering.h"
#include "pass/quantize/scales.h"
#include "pass/shape/signature.h"

/* Smaller constants cost less as floats than their scales and the op that widens them. */
enum { LEAST_WEIGHTS = 1024, LEAST_HALVES = 64 };

Builder builder_after_definition(Context *cx, Arena *scratch, const Value *value)
{
    if (!value->op)
        return (Builder){cx, scratch, value->block, value->block->first, value->loc};
    return (Builder){cx, scratch, value->op->block, value->op->next, value->op->loc, value->op->position};
}

static Builder builder_at_slot(const Quantizer *quantizer, const Slot *slot)
{
    Builder builder = {quantizer->cx, quantizer->arena};
    builder_move_before(&builder, slot->op);
    return builder;
}

static void fill_slot(Builder *builder, const Slot *slot, Value *real)
{
    Dims shape = value_shape(op_operand(slot->op, slot->index));
    Dims axes = slot->broadcast && value_rank(real) ? op_dims(slot->broadcast, "broadcast_dimensions") : NO_DIMS;
    if (slot->broadcast || !value_rank(real))
        real = build_broadcast(builder, real, shape, axes);
    op_set_operand(slot->op, slot->index, real);
}

static Value *build_stored_constant(Builder *builder, const Attribute *dense, const Type *element)
{
    return build_dequantize(builder,
                            build_quantized_constant(builder, quantize_constant(builder->cx, dense, element), element));
}

/* The readers of a signal that is made in integers all see it rounded. An input is an exception: it is a float still.
 */
static Value *stored_signal(const Quantizer *quantizer, Signal *signal)
{
    if (signal->stored)
        return signal->stored;
    Builder builder = builder_after_definition(quantizer->cx, quantizer->arena, signal->value);
    signal->stored = build_quantize(&builder, signal->value, signal_element(quantizer, signal));
    if (signal->producer && signal->in_integers) {
        value_replace_uses_except(signal->value, build_dequantize(&builder, signal->stored), signal->stored->op);
    }
    return signal->stored;
}

static void quantize_input(const Quantizer *quantizer, const Layer *layer, const Slot *slot)
{
    Builder builder = builder_at_slot(quantizer, slot);
    const Type *element = slot_element(quantizer, layer, slot);
    const Attribute *dense = slot->constant;
    if (dense && dense->splat && slot->op->traits & TRAIT_ELEMENTWISE)
        dense = attribute_splat(builder.cx, type_scalar(builder.cx, dense->type->element), dense->bytes.at);
    Value *real = dense ? build_stored_constant(&builder, dense, element) : slot->signal->value;
    if (!dense && (slot->signal->in_integers || slot->signal->element == element))
        real = build_dequantize(&builder, stored_signal(quantizer, slot->signal));
    if (!dense && slot->signal->element != element)
        real = build_dequantize(&builder, build_quantize(&builder, real, element));
    fill_slot(&builder, slot, real);
}

static float *bias_elements(const Quantizer *quantizer, const Layer *layer)
{
    const Attribute *dense = layer->bias.constant;
    float *elements = NEW_ARRAY(quantizer->cx->arena, float, layer->matrix.channels.count);
    for (int i = 0; dense && i < layer->matrix.channels.count; i++)
        elements[i] = (float)attribute_float_at(dense, i);
    return elements;
}

/* `element` is NULL for a bias that stays in floats. */
static void correct_bias(const Quantizer *quantizer, const Layer *layer, const double *drift, const Type *element)
{
    Builder builder = builder_at_slot(quantizer, &layer->bias);
    float *elements = bias_elements(quantizer, layer);
    for (int i = 0; i < layer->matrix.channels.count; i++)
        elements[i] -= isfinite(drift[i]) ? (float)drift[i] : 0;
    const Value *sums = op_result(layer->first);
    const Type *type = type_tensor(builder.cx, DIMS(layer->matrix.channels.count), sums->type->element);
    const Attribute *dense = attribute_dense(builder.cx, type, elements);
    Value *bias = element ? build_stored_constant(&builder, dense, element) : build_constant(&builder, dense);
    op_set_operand(layer->bias.op, 1, build_broadcast(&builder, bias, value_shape(sums), DIMS(value_rank(sums) - 1)));
}

/* A channel of tiny weights needs a scale under which its bias still fits, with room for the sums. */
static const double *scales_for_bias(const Quantizer *quantizer, const Layer *layer, const Type *input)
{
    const float *bias = bias_elements(quantizer, layer);
    double *least = NEW_ARRAY(quantizer->arena, double, layer->matrix.channels.count);
    for (int i = 0; i < layer->matrix.channels.count; i++)
        least[i] = isfinite(bias[i]) ? fabsf(bias[i]) / input->quantization.scales[0] / (INT32_MAX / 2.0) : 0;
    return least;
}

static bool has_scales_of_at_least(const Rounded *rounded, const double *least, int count)
{
    for (int i = 0; rounded->element && least && i < count; i++)
        if (rounded->element->quantization.scales[i % rounded->element->quantization.count] < (float)least[i])
            return false;
    return rounded->element;
}

static Value *build_weights(Builder *builder, Layer *layer, const Rounded *rounded)
{
    layer->weight_signal = rounded->signal;
    layer->weight_noise = rounded->noise;
    return build_dequantize(builder, build_quantized_constant(builder, rounded->stored, rounded->element));
}

static void quantize_weights(const Quantizer *quantizer, Layer *layer)
{
    const QuantizerSettings *settings = &quantizer->settings;
    const Matrix *matrix = &layer->matrix;
    const Type *input = layer->in_integers ? slot_element(quantizer, layer, layer->inputs.at) : NULL;
    bool in_blocks = settings->block && layer->first->kind == OP_DOT_GENERAL && matrix->axis >= 0 &&
                     matrix->terms.count % settings->block == 0 && matrix->terms.count > settings->block;
    RoundingOptions options = {settings->weight_bits,           matrix->axis < 0 || matrix->channels.count == 1,
                               in_blocks ? settings->block : 0, input ? scales_for_bias(quantizer, layer, input) : NULL,
                               layer->shared->moments,          layer->bias.constant};
    if (!has_scales_of_at_least(&layer->shared->rounded, options.least_scales, matrix->channels.count))
        layer->shared->rounded = round_weights(quantizer->cx, quantizer->arena, matrix, &options);
    Rounded rounded = layer->shared->rounded;
    Builder builder = builder_at_slot(quantizer, &layer->weights);
    Value *real = build_weights(&builder, layer, &rounded);
    if (in_blocks)
        real =
            build_transpose(&builder, build_reshape(&builder, real, DIMS(matrix->channels.count, matrix->terms.count)),
                            DIMS(matrix->axis, !matrix->axis));
    fill_slot(&builder, &layer->weights, real);
    if (layer->bias.constant && (input || layer->shared->moments))
        correct_bias(quantizer, layer, rounded.drift,
                     input ? type_for_bias(quantizer->cx, input, rounded.element, 32, 0) : NULL);
}

static void quantize_table(const Quantizer *quantizer, Layer *layer)
{
    enum { LEAST_ROW = 16 }; /* a scale for each shorter row would cost too much */
    Matrix matrix = matrix_of_table(quantizer->arena, layer->inputs.at[0].constant);
    RoundingOptions options = {quantizer->settings.weight_bits, matrix.terms.count < LEAST_ROW};
    Rounded rounded = round_weights(quantizer->cx, quantizer->arena, &matrix, &options);
    Builder builder = builder_at_slot(quantizer, layer->inputs.at);
    fill_slot(&builder, layer->inputs.at, build_weights(&builder, layer, &rounded));
}

static bool all_finite(const Attribute *dense)
{
    bool finite = true;
    for (size_t at = 0; at < dense->bytes.size; at += sizeof(float)) {
        float x;
        memcpy(&x, dense->bytes.at + at, sizeof x);
        finite &= isfinite(x) != 0;
    }
    return finite;
}

static bool has_at_least(const Attribute *dense, int64_t count)
{
    return dense && !dense->splat && type_element_count(dense->type) >= count;
}

/* Nothing is stored if a number is too large for f16. */
static Rounded *round_to_halves(const Quantizer *quantizer, const Attribute *dense)
{
    Context *cx = quantizer->cx;
    const Type *type = type_with_element(cx, dense->type, type_float(cx, FLOAT_F16));
    void *halves = arena_allocate_blob(cx->arena, (size_t)type_bytes(type));
    Rounded *rounded = NEW(quantizer->arena, Rounded);
    for (int64_t i = 0, count = type_element_count(type); i < count; i++) {
        double x = attribute_float_at(dense, i);
        element_set_float(type, halves, i, x);
        double error = element_float(type, halves, i) - x;
        if (isinf(error))
            return rounded;
        if (isfinite(x)) {
            rounded->signal += x * x;
            rounded->noise += error * error;
        }
    }
    rounded->stored = attribute_dense(cx, type, halves);
    return rounded;
}

static void halve(Quantizer *quantizer, Layer *layer, const Slot *slot)
{
    if (!has_at_least(slot->constant, LEAST_HALVES))
        return;
    Rounded *rounded = map_get(&quantizer->halves, slot->constant);
    if (!rounded)
        map_put(quantizer->arena, &quantizer->halves, slot->constant,
                rounded = round_to_halves(quantizer, slot->constant));
    if (!rounded->stored)
        return;
    if (slot != &layer->bias) {
        layer->weight_signal += rounded->signal;
        layer->weight_noise += rounded->noise;
    }
    Builder builder = builder_at_slot(quantizer, slot);
    fill_slot(&builder, slot,
              build_convert(&builder, build_constant(&builder, rounded->stored), slot->constant->type->element));
}

static Status apply_to_layer(Quantizer *quantizer, Layer *layer)
{
    const Attribute *weights = layer_reads_table(layer) ? layer->inputs.at[0].constant : layer->weights.constant;
    if (quantizer->settings.weight_bits > 8) {
        halve(quantizer, layer, &layer->weights);
        halve(quantizer, layer, &layer->bias);
        for (int i = 0; i < layer->inputs.count; i++)
            halve(quantizer, layer, &layer->inputs.at[i]);
        return STATUS_OK;
    }
    if (layer->weights.constant && !all_finite(weights))
        return op_error(quantizer->cx, layer->first, "has weights that are not finite, which no integer stands for");
    if (layer->in_integers) {
        settle_result(quantizer, layer);
        for (int i = 0; i < layer->inputs.count; i++)
            quantize_input(quantizer, layer, &layer->inputs.at[i]);
        if (layer->weights.constant)
            quantize_weights(quantizer, layer);
        keep_result_within_reach(quantizer, layer);
        stored_signal(quantizer, layer->result);
    } else if (has_at_least(weights, LEAST_WEIGHTS)) {
        if (layer->weights.constant)
            quantize_weights(quantizer, layer);
        else if (all_finite(weights))
            quantize_table(quantizer, layer);
    }
    return STATUS_OK;
}

static const Type *border_element(const Quantizer *quantizer, Signal *signal, IntegerFormat format)
{
    const Type *inner = signal_element(quantizer, signal);
    Quantization quantization = inner->quantization;
    if (format.bits != inner->bits)
        return type_for_range(quantizer->cx, format, quantization.expressed, quantized_range(&quantization, 0));
    if (!format.is_unsigned)
        return inner;
    quantization.storage = type_integer(quantizer->cx, format.bits, UNSIGNED);
    quantization.zero_points = &(int64_t){quantization.zero_points[0] - quantization.storage_min};
    quantization.storage_max -= quantization.storage_min;
    quantization.storage_min = 0;
    return type_quantized(quantizer->cx, &quantization);
}

/* `outputs` has the signal of each result from before the layers were rewritten. */
static void quantize_outputs(Quantizer *quantizer, Signal **outputs)
{
    const QuantizerSettings *settings = &quantizer->settings;
    Block *body = op_body(quantizer->function, 0);
    Builder builder = {quantizer->cx, quantizer->arena};
    builder_move_before(&builder, body->last);
    for (int i = 0; settings->output_format.bits && i < settings->output_count; i++)
        if (outputs[i])
            op_set_operand(body->last, i,
                           build_quantize(&builder, op_operand(body->last, i),
                                          border_element(quantizer, outputs[i], settings->output_format)));
    update_signature(quantizer->cx, quantizer->arena, quantizer->function);
}

/* Nothing is erased here, so the signals still know their values. */
static Status bypass_idle_pair(void *unused, Op *op)
{
    (void)unused;
    const Op *dequantize =
        op->kind == OP_UNIFORM_QUANTIZE ? defined_by(op_operand(op, 0), OP_UNIFORM_DEQUANTIZE) : NULL;
    if (dequantize && op_operand(dequantize, 0)->type == op_result(op)->type)
        value_replace_uses(op_result(op), op_operand(dequantize, 0));
    return STATUS_OK;
}

Status apply_quantization(Quantizer *quantizer)
{
    Signal **outputs = NEW_ARRAY(quantizer->arena, Signal *, quantizer->settings.output_count);
    for (int i = 0; i < quantizer->settings.output_count; i++)
        outputs[i] = signal_for(quantizer, op_operand(op_body(quantizer->function, 0)->last, i));
    for (int i = 0; i < quantizer->layers.count; i++)
        if (!quantizer->layers.at[i]->kept)
            TRY(apply_to_layer(quantizer, quantizer->layers.at[i]));
    quantize_outputs(quantizer, outputs);
    return op_walk(quantizer->function, bypass_idle_pair, NULL);
}

Status quantize_inputs(Quantizer *quantizer)
{
    const QuantizerSettings *settings = &quantizer->settings;
    Block *body = op_body(quantizer->function, 0);
    for (int i = 0; settings->input_format.bits && i < settings->input_count; i++) {
        Value *argument = body->arguments.at[i];
        Signal *input = signal_for(quantizer, argument);
        if (!input)
            continue;
        Builder builder = builder_after_definition(quantizer->cx, quantizer->arena, argument);
        argument->type =
            type_with_element(quantizer->cx, argument->type, border_element(quantizer, input, settings->input_format));
        Value *real = build_dequantize(&builder, argument);
        value_replace_uses_except(argument, real, real->op);
    }
    update_signature(quantizer->cx, quantizer->arena, quantizer->function);
    return op_walk(quantizer->function, bypass_idle_pair, NULL);
}
