#include "pass/quantize/scales.h"

#include <math.h>

#include "pass/general/match.h"

/* A score this far below the highest of its row gets no share of a softmax. */
enum { NEGLIGIBLE = 14 };

/* Of a layer that only multiplies a signal by a number; else 0. Its integers can then stay what they are. */
static double plain_factor(const Layer *layer)
{
    double factor;
    const Op *op = layer->first;
    bool scales = op->kind == OP_MULTIPLY && layer->result->value->op == op && layer->inputs.at[0].signal &&
                  known_float(op_operand(op, 1), &factor);
    return scales && isnormal((float)factor) ? factor : 0;
}

static bool inherits_scale(const Layer *layer)
{
    return (layer_is(layer, SHARES_SCALE) && layer->inputs.count == 1) || plain_factor(layer) != 0;
}

static void ask_for_range(Quantizer *quantizer, Signal *signal)
{
    if (!signal || (signal->producer && signal->in_integers &&
                    (signal->producer->kernel->int8.steps || inherits_scale(signal->producer))))
        return;
    signal = signal->destination;
    if (!signal->element && !signal->histogram)
        signal->histogram = NEW(quantizer->arena, Histogram);
}

void ask_for_ranges(Quantizer *quantizer)
{
    const QuantizerSettings *settings = &quantizer->settings;
    for (int i = 0; i < quantizer->layers.count; i++) {
        const Layer *layer = quantizer->layers.at[i];
        if (!layer->in_integers)
            continue;
        for (int k = 0; k < layer->inputs.count; k++)
            ask_for_range(quantizer, layer->inputs.at[k].signal);
        ask_for_range(quantizer, layer->result);
    }
    const Block *body = op_body(quantizer->function, 0);
    for (int i = 0; settings->input_format.bits && i < settings->input_count; i++)
        ask_for_range(quantizer, signal_for(quantizer, body->arguments.at[i]));
    for (int i = 0; settings->output_format.bits && i < settings->output_count; i++)
        ask_for_range(quantizer, signal_for(quantizer, op_operand(body->last, i)));
}

static const Type *activation_type(const Quantizer *quantizer, RealRange range)
{
    return type_for_range(quantizer->cx, ACTIVATION_FORMAT(quantizer->settings.activation_bits),
                          type_f32(quantizer->cx), range);
}

/* Whether it holds scores, some of which are masked out. */
static bool is_masked(const Signal *signal)
{
    return signal->histogram && isfinite(signal->least_peak) && signal->histogram->range.low <= MASKED;
}

static RealRange measured_range(const Quantizer *quantizer, const Signal *signal)
{
    const QuantizerSettings *settings = &quantizer->settings;
    const Histogram *histogram = signal->histogram;
    if (is_masked(signal))
        return (RealRange){signal->least_peak - NEGLIGIBLE, histogram->range.high};
    if (settings->percentile > 0)
        return histogram_percentile(histogram, settings->percentile);
    return histogram_least_error(histogram, (1 << settings->activation_bits) - 1);
}

const Type *signal_element(const Quantizer *quantizer, Signal *signal)
{
    Signal *destination = signal->destination;
    if (!signal->element && !destination->element)
        destination->element = activation_type(quantizer, measured_range(quantizer, destination));
    return signal->element = signal->element ? signal->element : destination->element;
}

static RealRange slot_range(const Quantizer *quantizer, const Slot *slot)
{
    if (slot->constant)
        return *constant_ranges(quantizer->arena, slot->constant, -1);
    return quantized_range(&signal_element(quantizer, slot->signal)->quantization, 0);
}

static const Type *own_element(const Quantizer *quantizer, const Slot *slot)
{
    return slot->constant ? activation_type(quantizer, slot_range(quantizer, slot))
                          : signal_element(quantizer, slot->signal);
}

static const Type *scaled_element(Context *cx, const Type *element, double factor)
{
    Quantization quantization = element->quantization;
    quantization.scales = &(double){storable_scale(quantization.scales[0] * fabs(factor))};
    int64_t mirrored = quantization.storage->bits > 8
                           ? 0
                           : quantization.storage_min + quantization.storage_max - quantization.zero_points[0];
    quantization.zero_points = factor < 0 ? &mirrored : quantization.zero_points;
    return type_quantized(cx, &quantization);
}

/* The type that all inputs have, if they are signals and have one. */
static const Type *shared_element(const Quantizer *quantizer, const Layer *layer)
{
    const Type *shared = own_element(quantizer, layer->inputs.at);
    FOR_EACH_IN (slot, layer->inputs)
        if (slot->constant || own_element(quantizer, slot) != shared)
            return NULL;
    return shared;
}

void settle_result(const Quantizer *quantizer, Layer *layer)
{
    const Type *element = NULL;
    if (layer->kernel->int8.steps)
        element = fixed_result_element(quantizer->cx, layer->kernel, own_element(quantizer, layer->inputs.at));
    else if (plain_factor(layer) != 0)
        element = scaled_element(quantizer->cx, own_element(quantizer, layer->inputs.at), plain_factor(layer));
    else if (inherits_scale(layer))
        element = own_element(quantizer, layer->inputs.at);
    else if (layer_is(layer, PICKS_ELEMENTS))
        element = shared_element(quantizer, layer);
    layer->result->element = element ? element : signal_element(quantizer, layer->result);
}

void keep_result_within_reach(const Quantizer *quantizer, Layer *layer)
{
    enum { REACH = 128 };
    double coarsest = 0;
    bool adds = layer->first->kind == OP_ADD || layer->first->kind == OP_SUBTRACT;
    for (int i = 0; i < layer->inputs.count; i++) {
        double scale = slot_element(quantizer, layer, &layer->inputs.at[i])->quantization.scales[0];
        coarsest = adds || i == 0 ? fmax(coarsest, scale) : coarsest * scale;
    }
    if (layer->weights.constant) {
        const Quantization *weights = &layer->shared->rounded.element->quantization;
        double largest = 0;
        for (int i = 0; i < weights->count; i++)
            largest = fmax(largest, weights->scales[i]);
        coarsest *= largest;
    }
    double factor = coarsest / REACH / layer->result->element->quantization.scales[0];
    if (factor > 1 && (adds || layer->first->kind == OP_MULTIPLY || layer_is(layer, HAS_WEIGHTS)))
        layer->result->element = scaled_element(quantizer->cx, layer->result->element, factor);
}

const Type *slot_element(const Quantizer *quantizer, const Layer *layer, const Slot *slot)
{
    if (layer_is(layer, PICKS_ELEMENTS))
        return layer->result->element;
    RealRange range = slot_range(quantizer, slot);
    if (layer->first->kind == OP_ADD && range.low <= MASKED && is_masked(layer->result)) {
        /* A mask need only take the highest score below the range of the sum. */
        double highest = slot_range(quantizer, &layer->inputs.at[!slot->index]).high;
        range.low = quantized_range(&layer->result->element->quantization, 0).low - highest;
        return activation_type(quantizer, range);
    }
    return own_element(quantizer, slot);
}
