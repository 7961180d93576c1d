/* Groups ops into layers. */
#include <math.h>

#include "dialect/tfl/activation.h"
#include "pass/quantize/names.h"
#include "pass/to_tflite/normal_form.h"

static bool is_quantizable(const Value *value)
{
    return type_is_plain(value->type) && type_is_float(value->type) && value->type->element->float_kind == FLOAT_F32 &&
           type_element_count(value->type) > 0 && type_element_count(value->type) <= INT32_MAX;
}

static bool compares(const Op *op)
{
    return op->kind == OP_MAXIMUM || op->kind == OP_MINIMUM || op->kind == OP_CLAMP;
}

static const QuantizedKernel *kernel_for(const Op *op)
{
    if (op->results.count != 1 || !is_quantizable(op_result(op)) || op->kind == OP_BROADCAST_IN_DIM ||
        (op->kind == OP_REDUCE && op->operands.count != 2))
        return NULL;
    const QuantizedKernel *kernel = op->kind == OP_CLAMP ? quantized_kernel(OP_TFL_MAXIMUM) : quantized_kernel_for(op);
    return kernel->traits ? kernel : NULL;
}

Signal *signal_for(Quantizer *quantizer, Value *value)
{
    Signal *signal = map_get(&quantizer->signal_of, value);
    if (signal || !is_quantizable(value))
        return signal;
    signal = NEW(quantizer->arena, Signal);
    *signal = (Signal){value, .destination = signal, .least_peak = INFINITY};
    const Op *dequantize = defined_by(value, OP_UNIFORM_DEQUANTIZE);
    const Value *trained = dequantize ? op_operand(dequantize, 0) : NULL;
    for (const Use *use = value->uses; use && !trained; use = use->next)
        trained = use->user->kind == OP_UNIFORM_QUANTIZE ? op_result(use->user) : NULL;
    if (trained && trained->type->element->quantization.axis < 0) {
        signal->element = trained->type->element;
        signal->stored = dequantize ? op_operand(dequantize, 0) : NULL;
        signal->in_integers = signal->after_weights = dequantize;
    }
    map_put(quantizer->arena, &quantizer->signal_of, value, signal);
    PUSH(quantizer->arena, quantizer->signals, signal);
    return signal;
}

static Slot slot_at(Quantizer *quantizer, Op *op, int index)
{
    Slot slot = {op, index, defined_by(op_operand(op, index), OP_BROADCAST_IN_DIM)};
    Value *source = slot.broadcast ? op_operand(slot.broadcast, 0) : op_operand(op, index);
    slot.constant = known_elements(source);
    slot.signal = slot.constant ? NULL : signal_for(quantizer, source);
    return slot;
}

/* The last of the ops, from `op` on, that together clip `x` as an activation of LiteRT does; or NULL. */
static Op *activation_end(Op *op, const Value *x, bool fused)
{
    double low = -INFINITY, high = INFINITY;
    Op *end = NULL;
    for (; op && clipped_operand(op, &low, &high) == x; x = op_result(op), op = sole_user(x)) {
        const Rectifier *rectifier = rectifier_between(low, high);
        if (rectifier && (rectifier->fused || !fused))
            end = op;
    }
    return end;
}

static Op *take_weights_and_bias(Quantizer *quantizer, Layer *layer)
{
    Op *product = layer->first, *add = sole_user(op_result(product));
    layer->weights = layer->inputs.at[--layer->inputs.count];
    layer->matrix = matrix_of_product(quantizer->arena, product, layer->weights.constant);
    if (!add || add->kind != OP_ADD || op_operand(add, 0) != op_result(product) || layer->matrix.axis < 0 ||
        !per_feature_source(quantizer->arena, op_operand(add, 1)))
        return product;
    Slot bias = slot_at(quantizer, add, 1);
    layer->bias = bias.constant ? bias : layer->bias;
    return bias.constant ? add : product;
}

/* Operands that LiteRT's op does not have, such as the zeros of a padding, must stay what they are. */
static int operands_to_quantize(const Op *op)
{
    if (op->region_count || (op->kind == OP_PAD && known_to_be(op_operand(op, 1), 0)))
        return 1;
    return scale_keeping_operands(op) ? scale_keeping_operands(op) : op->operands.count;
}

/* Returns the layer's last op, or NULL if the ops turn out not to make one. */
static Op *gather_ops(Quantizer *quantizer, Layer *layer)
{
    Op *op = layer->first, *last = op;
    Op *clipping = compares(op) ? activation_end(op, op_operand(op, op->kind == OP_CLAMP), false) : NULL;
    int first = op->kind == OP_SELECT || (clipping && op->kind == OP_CLAMP);
    for (int i = first; i < (clipping ? first + 1 : operands_to_quantize(op)); i++) {
        if (!is_quantizable(op_operand(op, i)))
            return NULL;
        PUSH(quantizer->arena, layer->inputs, slot_at(quantizer, op, i));
    }
    if (clipping)
        return clipping;
    if (layer_is(layer, HAS_WEIGHTS) && known_elements(op_operand(op, 1)))
        last = take_weights_and_bias(quantizer, layer);
    else if (layer_is(layer, HAS_WEIGHTS))
        return op->kind == OP_DOT_GENERAL ? op : NULL;
    bool takes_activation =
        layer_is(layer, HAS_WEIGHTS) || op->kind == OP_ADD || op->kind == OP_SUBTRACT || op->kind == OP_MULTIPLY;
    Op *activation = takes_activation ? activation_end(sole_user(op_result(last)), op_result(last), true) : NULL;
    return activation ? activation : last;
}

bool layer_reads_table(const Layer *layer)
{
    return (layer->first->kind == OP_GATHER || layer->first->kind == OP_DYNAMIC_SLICE) &&
           layer->inputs.at[0].constant && !layer->inputs.at[0].broadcast;
}

typedef struct {
    Quantizer *quantizer;
    Map layer_of;  /* by op */
    Map reader_of; /* the latest layer with such weights */
    bool *matched; /* for each name that keeps a layer in float */
} Planner;

static void add_op(Planner *planner, Layer *layer, const Op *op)
{
    Quantizer *quantizer = planner->quantizer;
    map_put(quantizer->arena, &planner->layer_of, op, layer);
    for (int i = 0; i < quantizer->settings.keep_float_count; i++)
        if (op_answers_to(quantizer->cx, quantizer->arena, op, quantizer->settings.keep_float[i]))
            layer->kept = planner->matched[i] = true;
}

/* The steps of an unrolled recurrence must not each get a copy of the weights. */
static SharedWeights *share_weights(Planner *planner, const Layer *layer)
{
    if (!layer->weights.constant || layer->kept)
        return NULL;
    Arena *arena = planner->quantizer->arena;
    const Layer *earlier = map_get(&planner->reader_of, layer->weights.constant);
    if (earlier && earlier->first->kind == layer->first->kind && earlier->matrix.groups == layer->matrix.groups &&
        earlier->matrix.axis == layer->matrix.axis && dims_equal(earlier->matrix.terms, layer->matrix.terms) &&
        !earlier->bias.constant == !layer->bias.constant)
        return earlier->shared;
    map_put(arena, &planner->reader_of, layer->weights.constant, (void *)layer);
    return NEW(arena, SharedWeights);
}

static Status plan_op(void *user, Op *op)
{
    Planner *planner = user;
    Quantizer *quantizer = planner->quantizer;
    const QuantizedKernel *kernel = map_get(&planner->layer_of, op) || is_in_scalar_body(op) ? NULL : kernel_for(op);
    if (!kernel)
        return STATUS_OK;
    Layer *layer = NEW(quantizer->arena, Layer);
    *layer = (Layer){kernel, op};
    Op *last = gather_ops(quantizer, layer);
    if (!last)
        return STATUS_OK;
    for (; op != last; op = sole_user(op_result(op)))
        add_op(planner, layer, op);
    add_op(planner, layer, last);
    layer->shared = share_weights(planner, layer);
    layer->result = signal_for(quantizer, op_result(last));
    layer->result->producer = layer;
    PUSH(quantizer->arena, quantizer->layers, layer);
    return STATUS_OK;
}

Status plan_quantization(Quantizer *quantizer, const char *const *input_names)
{
    const QuantizerSettings *settings = &quantizer->settings;
    Planner planner = {quantizer, .matched = NEW_ARRAY(quantizer->arena, bool, settings->keep_float_count)};
    for (int i = 0; i < settings->input_count; i++) {
        Signal *input = signal_for(quantizer, op_body(quantizer->function, 0)->arguments.at[i]);
        if (input) {
            input->name = input_names[i];
            input->in_integers = settings->activation_bits;
        }
    }
    op_walk(quantizer->function, plan_op, &planner);
    for (int i = 0; i < settings->keep_float_count; i++)
        if (!planner.matched[i])
            return error_at(quantizer->cx, NULL, "no layer has '%s' in its name or location; the report lists them",
                            settings->keep_float[i]);
    if (settings->activation_bits)
        choose_integer_layers(quantizer);
    return STATUS_OK;
}
