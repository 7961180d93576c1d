#include "pass/quantize/calibration.h"

#include <math.h>

#include "dialect/stablehlo/build.h"
#include "eval/eval.h"
#include "pass/general/editor.h"
#include "pass/quantize/names.h"
#include "pass/quantize/scales.h"
#include "pass/shape/signature.h"

/* It fills one of the two. */
struct Probe {
    const Layer *layer; /* its moments */
    Signal *signal;     /* its histogram */
};

Op *copy_with_probes(Context *cx, Arena *arena, const Op *function, int output_count, Values watched)
{
    Map copies = {0};
    op_clone(cx, op_parent(function), arena, &copies);
    for (int i = 0; i < watched.count; i++) {
        Value *value = map_get(&copies, watched.at[i]);
        Builder builder = builder_after_definition(cx, arena, value);
        build_custom_call(&builder, PROBE_TARGET, VALUES(value), NO_TYPES,
                          attribute_dictionary(cx, FIELDS({PROBE_TARGET, attribute_i64(cx, i)})));
    }
    Block *body = map_get(&copies, op_body(function, 0));
    for (int i = 0; i < output_count; i++)
        op_erase_operand(body->last, 0);
    op_set_attribute(cx, body->region->owner, "res_attrs", NULL);
    update_signature(cx, arena, body->region->owner);
    return body->region->owner;
}

int probe_number(const Op *op)
{
    return op->kind == OP_CUSTOM_CALL ? (int)op_integer(op, PROBE_TARGET, -1) : -1;
}

static void watch(Calibration *calibration, Value *value, Probe probe)
{
    calibration->probes[calibration->watched.count] = probe;
    calibration->watched.at[calibration->watched.count++] = value;
}

Status calibration_begin(Calibration *calibration, Quantizer *quantizer, int64_t run_count)
{
    Arena *arena = quantizer->arena;
    ask_for_ranges(quantizer);
    int most = quantizer->signals.count + quantizer->layers.count;
    *calibration =
        (Calibration){quantizer, run_count, {NEW_ARRAY(arena, Value *, most)}, NEW_ARRAY(arena, Probe, most)};
    for (int i = 0; i < quantizer->signals.count; i++) {
        Signal *signal = quantizer->signals.at[i];
        if (signal->histogram && !run_count)
            return error_at(quantizer->cx, signal_location(quantizer->cx, signal),
                            "%s has no range from training, so it takes samples to quantize it; "
                            "give --calibration FILE, or --mode dynamic, which needs none",
                            signal_title(arena, signal));
        if (signal->histogram)
            watch(calibration, signal->value, (Probe){.signal = signal});
    }
    for (int i = 0; run_count && quantizer->settings.weight_bits <= 8 && i < quantizer->layers.count; i++) {
        Layer *layer = quantizer->layers.at[i];
        if (layer->matrix.patch_count && !layer->kept) {
            if (!layer->shared->moments)
                layer->shared->moments = moments_new(arena, &layer->matrix, quantizer->settings.weight_bits);
            watch(calibration, op_operand(layer->first, 0), (Probe){layer});
        }
    }
    return STATUS_OK;
}

static void note_peaks(Signal *signal, const float *elements, int64_t count)
{
    for (const float *row = elements; row < elements + count; row += signal->row) {
        float peak = row[0];
        for (int64_t i = 1; i < signal->row; i++)
            peak = row[i] > peak ? row[i] : peak;
        if (peak > MASKED && peak < signal->least_peak)
            signal->least_peak = peak;
    }
}

Status calibration_observe(void *user, int64_t run, int probe, const float *elements)
{
    const Calibration *calibration = user;
    const Quantizer *quantizer = calibration->quantizer;
    Signal *signal = calibration->probes[probe].signal;
    if (!signal) {
        const Layer *layer = calibration->probes[probe].layer;
        moments_add(layer->shared->moments, &layer->matrix, elements, run, calibration->run_count);
        return STATUS_OK;
    }
    int64_t count = type_element_count(signal->value->type);
    histogram_add(signal->histogram, elements, count, calibration->run_count);
    if (signal->row)
        note_peaks(signal, elements, count);
    if (!signal->histogram->has_nan)
        return STATUS_OK;
    return error_at(quantizer->cx, signal_location(quantizer->cx, signal),
                    "%s holds NaN for calibration sample %" PRId64, signal_title(quantizer->arena, signal), run);
}

static bool was_missed(const Signal *signal)
{
    return signal->histogram->seen == 0;
}

static bool was_zero(const Signal *signal)
{
    return !was_missed(signal) && !signal->name && signal->histogram->range.low == 0 &&
           signal->histogram->range.high == 0;
}

static void warn_of(const Calibration *calibration, bool (*matches)(const Signal *signal), const char *complaint)
{
    const Quantizer *quantizer = calibration->quantizer;
    const Signal *first = NULL;
    int count = 0;
    for (int i = 0; i < calibration->watched.count; i++) {
        const Signal *signal = calibration->probes[i].signal;
        if (signal && matches(signal))
            first = count++ ? first : signal;
    }
    if (first)
        diagnose(quantizer->cx, SEVERITY_WARNING, signal_location(quantizer->cx, first), "%s%s %s",
                 signal_title(quantizer->arena, first),
                 count > 1 ? arena_format(quantizer->arena, " and %d more", count - 1) : "", complaint);
}

void calibration_end(const Calibration *calibration)
{
    const Quantizer *quantizer = calibration->quantizer;
    warn_of(calibration, was_zero, "had no value but 0 during calibration, which leaves the range a guess");
    warn_of(calibration, was_missed, "had no finite value during calibration, so that branch or body stays in floats");
    Map missed = {0};
    for (int i = 0; i < calibration->watched.count; i++)
        if (calibration->probes[i].signal && was_missed(calibration->probes[i].signal))
            map_put(quantizer->arena, &missed, value_block(calibration->watched.at[i]), calibration->watched.at[i]);
    for (int i = 0; i < quantizer->layers.count; i++) {
        Layer *layer = quantizer->layers.at[i];
        for (const Op *op = layer->first; op != quantizer->function; op = op_parent(op))
            if (map_get(&missed, op->block))
                layer->in_integers = layer->result->in_integers = false;
    }
}
