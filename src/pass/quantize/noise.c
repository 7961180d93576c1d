#include "pass/quantize/noise.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "pass/general/match.h"
#include "pass/quantize/names.h"

/* Of one visit to a tensor, and of all those in one run. */
enum { MOST_SAMPLED = 1 << 12, MOST_RECORDED = 1 << 15 };
enum { LEAST_RUNS = 4, MOST_RUNS = 32, ELEMENTS_IN_ALL = 1 << 25 };

typedef struct {
    VECTOR(float) elements;
    int compared;
} Recording;

struct LayerNoise {
    const Layer *layer; /* NULL for an output */
    int place;          /* among the measured layers, or among the outputs */
    int64_t count;      /* of elements */
    Recording *runs;
    double signal, noise; /* sums of squares */
};

static Status count_bytes(void *total, Op *op)
{
    const Attribute *dense = op->kind == OP_CONSTANT ? value_constant(op_result(op)) : NULL;
    const Type *element = dense ? op_result(op)->type->element : NULL;
    if (dense && op_result(op)->uses)
        *(int64_t *)total += divide_up(attribute_stored_count(dense) * element->bits, 8) +
                             element->quantization.count * (int64_t)sizeof(float);
    return STATUS_OK;
}

int64_t constant_bytes(Op *function)
{
    int64_t total = 0;
    op_walk(function, count_bytes, &total);
    return total;
}

static void watch(Comparison *comparison, const Layer *layer, int place, Value *value)
{
    comparison->layers[comparison->watched.count] = (LayerNoise){
        layer, place, type_element_count(value->type), NEW_ARRAY(comparison->quantizer->arena, Recording, MOST_RUNS)};
    comparison->watched.at[comparison->watched.count++] = value;
}

static Value *output_at(const Quantizer *quantizer, int place)
{
    return op_operand(op_body(quantizer->function, 0)->last, place);
}

void comparison_begin(Comparison *comparison, Quantizer *quantizer, int64_t sample_count)
{
    Arena *arena = quantizer->arena;
    int most = quantizer->layers.count + quantizer->settings.output_count;
    *comparison = (Comparison){quantizer,
                               constant_bytes(quantizer->function),
                               {NEW_ARRAY(arena, Value *, most)},
                               NEW_ARRAY(arena, LayerNoise, most)};
    int64_t elements = 1;
    for (int i = 0; i < quantizer->layers.count; i++) {
        const Layer *layer = quantizer->layers.at[i];
        bool computes = layer->in_integers && !layer_is(layer, PICKS_ELEMENTS);
        if (!computes && !layer->kept && !layer->weights.constant && !layer_reads_table(layer))
            continue;
        watch(comparison, layer, comparison->layer_count++, layer->result->value);
        elements += type_element_count(layer->result->value->type);
    }
    for (int i = 0; i < quantizer->settings.output_count; i++)
        if (signal_for(quantizer, output_at(quantizer, i)))
            watch(comparison, NULL, i, output_at(quantizer, i));
    comparison->run_count = min64(sample_count, clamp64(ELEMENTS_IN_ALL / elements, LEAST_RUNS, MOST_RUNS));
}

Status comparison_record(void *comparison, int64_t run, int probe, const float *elements)
{
    const Comparison *self = comparison;
    Recording *recording = &self->layers[probe].runs[run];
    int64_t count = self->layers[probe].count, stride = sampling_stride(count, MOST_SAMPLED);
    for (int64_t i = 0; i < count && recording->elements.count < MOST_RECORDED; i += stride)
        PUSH(self->quantizer->arena, recording->elements, elements[i]);
    return STATUS_OK;
}

void comparison_turn(Comparison *comparison)
{
    const Quantizer *quantizer = comparison->quantizer;
    for (int i = 0; i < comparison->watched.count; i++) {
        const Layer *layer = comparison->layers[i].layer;
        Value *value = !layer                       ? output_at(quantizer, comparison->layers[i].place)
                       : layer->result->in_integers ? layer->result->stored
                                                    : layer->result->value;
        Builder builder = builder_after_definition(quantizer->cx, quantizer->arena, value);
        comparison->watched.at[i] = type_is_plain(value->type) ? value : build_dequantize(&builder, value);
    }
}

Status comparison_measure(void *comparison, int64_t run, int probe, const float *elements)
{
    LayerNoise *noise = &((Comparison *)comparison)->layers[probe];
    Recording *recording = &noise->runs[run];
    int64_t count = noise->count, stride = sampling_stride(count, MOST_SAMPLED);
    /* What the layer's readers will clip anyway is not noise. */
    const Signal *result = noise->layer ? noise->layer->result : NULL;
    bool clips = result && result->in_integers && (result->destination != result || result->row);
    double least = clips ? quantized_range(&result->element->quantization, 0).low : -INFINITY;
    for (int64_t i = 0; i < count && recording->compared < recording->elements.count; i += stride) {
        double exact = fmax(recording->elements.at[recording->compared++], least), error = elements[i] - exact;
        if (isfinite(error)) {
            noise->signal += exact * exact;
            noise->noise += error * error;
        }
    }
    return STATUS_OK;
}

/* NaN where nothing was measured. */
static double decibels(double signal, double noise)
{
    return 10 * log10(signal / noise);
}

static double quality_of(const LayerNoise *noise)
{
    double result = decibels(noise->signal, noise->noise);
    result = isnan(result) ? decibels(noise->layer->weight_signal, noise->layer->weight_noise) : result;
    return isnan(result) ? INFINITY : result;
}

static int worst_first(const void *first, const void *second)
{
    const LayerNoise *a = first, *b = second;
    return quality_of(a) < quality_of(b) ? -1 : quality_of(a) > quality_of(b) ? 1 : a->place - b->place;
}

static void write_decibels(Text *text, double signal, double noise)
{
    if (signal == 0 || noise == 0)
        text_format(text, "%10s  ", signal == 0 ? "-" : "exact");
    else
        text_format(text, "%7.1f dB  ", decibels(signal, noise));
}

static void write_worst_output(const Comparison *comparison, Text *text)
{
    const double poor = 12; /* the noise is then a quarter of the signal */
    const Quantizer *quantizer = comparison->quantizer;
    double worst = INFINITY;
    for (int i = comparison->layer_count; i < comparison->watched.count; i++)
        if (comparison->layers[i].signal > 0)
            worst = fmin(worst, decibels(comparison->layers[i].signal, comparison->layers[i].noise));
    if (isfinite(worst))
        text_format(text, "Signal to noise at the worst output: %.1f dB.\n", worst);
    if (worst < poor)
        diagnose(quantizer->cx, SEVERITY_WARNING, NULL, "an output has a signal to noise ratio of only %.1f dB; try %s",
                 worst,
                 quantizer->settings.activation_bits == 8 ? "--activation-bits 16, --mode dynamic or --keep-float"
                                                          : "--keep-float, or a mode with more bits");
}

void comparison_write(const Comparison *comparison, Text *text)
{
    const Quantizer *quantizer = comparison->quantizer;
    size_t count = (size_t)comparison->layer_count;
    LayerNoise *sorted = arena_copy(quantizer->arena, comparison->layers, count * sizeof *sorted);
    qsort(sorted, count, sizeof *sorted, worst_first);
    write_worst_output(comparison, text);
    text_append(text, "Signal to noise by layer, worst first:\n");
    text_format(text, "%10s  %10s  %5s  %-8s  %-14s  %s\n", "result", "weights", "order", "computes", "op", "layer");
    for (const LayerNoise *noise = sorted; noise < sorted + count; noise++) {
        const Layer *layer = noise->layer;
        const Op *op = layer->first;
        const char *position = op_position_text(quantizer->cx, quantizer->arena, op);
        write_decibels(text, noise->signal, noise->noise);
        write_decibels(text, layer->weight_signal, layer->weight_noise);
        text_format(text, "%5d  %-8s  %-14s  %s%s%s\n", noise->place + 1,
                    !layer->in_integers                        ? "float"
                    : quantizer->settings.activation_bits == 8 ? "int8"
                                                               : "int16",
                    strchr(op_kind_title(op), '.') + 1, op_title(quantizer->arena, op), *position ? " at " : "",
                    position);
    }
}
