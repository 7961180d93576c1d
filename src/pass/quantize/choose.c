/* Decides which layers run on integers. Products and tables always do. Others do if they read integers that come from
 * those, or that are on their way to one or to an output. That leaves alone the arithmetic of counters, masks and
 * loop conditions, where a rounding could change what the model does. */
#include <string.h>

#include "pass/general/match.h"
#include "pass/quantize/quantizer.h"
#include "pass/to_tflite/to_tflite.h"

static void find_wanted_signals(Quantizer *quantizer)
{
    for (int i = 0; i < quantizer->settings.output_count; i++) {
        Signal *output = signal_for(quantizer, op_operand(op_body(quantizer->function, 0)->last, i));
        if (output)
            output->is_wanted = true;
    }
    for (int i = quantizer->layers.count - 1; i >= 0; i--) {
        const Layer *layer = quantizer->layers.at[i];
        layer->result->is_wanted |= layer->result->element != NULL;
        for (int k = 0; k < layer->inputs.count; k++)
            if (layer->inputs.at[k].signal)
                layer->inputs.at[k].signal->is_wanted |= layer_is(layer, HAS_WEIGHTS) || layer->result->is_wanted;
    }
}

static bool makes_mask(const Layer *layer)
{
    double factor;
    for (int i = 0; layer->first->kind == OP_MULTIPLY && i < 2; i++)
        if (known_float(op_operand(layer->first, i), &factor) && factor <= MASKED)
            return true;
    return false;
}

/* The ops that one op of the model was expanded into share this. */
static const Location *origin(const Op *op)
{
    return op->loc ? op->loc : op->position;
}

/* A formula, such as the polynomials of an error function, is of no use with rounding after each step. If it needs
 * floats somewhere, it keeps them throughout. */
static Status note_float_formula(void *user, Op *op)
{
    Quantizer *quantizer = user;
    bool needs_floats = op->traits & TRAIT_ELEMENTWISE && op->kind != OP_CLAMP && op->kind != OP_CONVERT &&
                        type_is_float(op_operand(op, 0)->type) && type_is_plain(op_result(op)->type) &&
                        !(quantized_kernel_for(op)->traits & TAKES_INT8);
    if (needs_floats && origin(op))
        map_put(quantizer->arena, &quantizer->float_formulas, origin(op), op);
    return STATUS_OK;
}

static bool is_in_float_formula(const Quantizer *quantizer, const Layer *layer)
{
    return !layer_is(layer, HAS_WEIGHTS) && origin(layer->first) &&
           map_get(&quantizer->float_formulas, origin(layer->first));
}

static void choose_for_layer(const Quantizer *quantizer, Layer *layer)
{
    int bits = quantizer->settings.activation_bits;
    bool any = false, all = true, after_weights = layer_is(layer, HAS_WEIGHTS) || layer_reads_table(layer);
    FOR_EACH_IN (slot, layer->inputs) {
        any |= slot->signal && slot->signal->in_integers;
        all &= !slot->signal || slot->signal->in_integers;
        after_weights |= slot->signal && slot->signal->after_weights;
    }
    bool reads_integers = layer_is(layer, PICKS_ELEMENTS) ? all && (any || layer_reads_table(layer)) : any;
    if (layer_is(layer, HAS_WEIGHTS))
        reads_integers = layer->first->kind == OP_DOT_GENERAL || layer->matrix.convolution.input_spatial.count == 2;
    layer->in_integers = reads_integers && (after_weights || layer->result->is_wanted) && !layer->kept &&
                         layer_is(layer, bits == 8 ? TAKES_INT8 : TAKES_INT16) && !makes_mask(layer) &&
                         !is_in_float_formula(quantizer, layer);
    layer->result->in_integers = layer->in_integers;
    layer->result->after_weights = after_weights;
}

/* The length of the rows, if the op is a softmax along them that does not flatten its scores; else 0. */
static int64_t softmax_row(const Op *op)
{
    int64_t last = value_rank(op_result(op)) - 1;
    if (op->kind != OP_COMPOSITE || strcmp(op_string(op, "name"), COMPOSITE_SOFTMAX) != 0 || last < 0)
        return 0;
    const Attribute *fields = op_attribute(op, "composite_attributes"), *beta = attribute_field(fields, "beta");
    bool is_plain = attribute_field_integer(fields, "axis", last) == last &&
                    (!beta || (beta->kind == ATTRIBUTE_FLOAT && attribute_float_value(beta) >= 1));
    return is_plain ? value_shape(op_result(op)).at[last] : 0;
}

/* Saturating keeps the order of numbers, so it may as well come before an op that picks among them. The producer then
 * rounds once, to the scale of a concatenation, or to the narrower range after a max pool. */
static void follow_to_destinations(const Quantizer *quantizer)
{
    for (int i = quantizer->layers.count - 1; i >= 0; i--) {
        const Layer *layer = quantizer->layers.at[i];
        for (int k = 0; layer->in_integers && k < layer->inputs.count; k++) {
            Signal *signal = layer->inputs.at[k].signal;
            if (!signal || !value_has_one_use(signal->value) || layer->inputs.at[k].broadcast ||
                value_block(signal->value) != layer->first->block)
                continue;
            if (layer_is(layer, PICKS_ELEMENTS) && !signal->element)
                signal->destination = layer->result->destination;
            signal->row = softmax_row(layer->first);
        }
    }
}

void choose_integer_layers(Quantizer *quantizer)
{
    find_wanted_signals(quantizer);
    op_walk(quantizer->function, note_float_formula, quantizer);
    for (int i = 0; i < quantizer->layers.count; i++)
        choose_for_layer(quantizer, quantizer->layers.at[i]);
    follow_to_destinations(quantizer);
}
