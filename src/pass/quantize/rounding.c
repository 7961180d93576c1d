#include "pass/quantize/rounding.h"

#include <math.h>
#include <string.h>

#include "pass/quantize/histogram.h"

typedef struct {
    const Matrix *matrix;
    const RoundingOptions *options;
    int terms, run; /* `run` terms share a scale */
    float lowest, highest;
    float *weights; /* a row for each channel */
    double *scales; /* for each run */
    int8_t *stored;
    Rounded result;
} Rounder;

static float nearest_step(const Rounder *rounder, float steps)
{
    const float shift = 0x1.8p23F; /* adding it leaves no fraction */
    steps = steps > rounder->lowest ? steps : rounder->lowest;
    return (steps < rounder->highest ? steps : rounder->highest) + shift - shift;
}

static double rounding_error(const Rounder *rounder, const float *weights, int64_t count, double scale)
{
    float per_unit = (float)(1 / scale), error = 0;
    for (int64_t i = 0; i < count; i++) {
        float miss = weights[i] * per_unit - nearest_step(rounder, weights[i] * per_unit);
        error += miss * miss;
    }
    return error * scale * scale;
}

/* With few bits, it pays to clip the largest weights. */
static double best_scale(const Rounder *rounder, const float *weights, int64_t count)
{
    enum { TRIES = 10 };
    const double least_extent = 1e-6, shrinking = 0.95;
    float largest = 0;
    for (int64_t i = 0; i < count; i++)
        largest = fabsf(weights[i]) > largest ? fabsf(weights[i]) : largest;
    if (largest == 0)
        return least_extent / rounder->highest;
    double exact = exact_step(weights, count, largest, (int)rounder->highest), best = largest / rounder->highest;
    if (exact > 0 || rounder->options->bits >= 8)
        return exact > 0 ? exact : best;
    double least = INFINITY;
    for (int i = 0; i < TRIES; i++) {
        double scale = largest / rounder->highest * pow(shrinking, i),
               error = rounding_error(rounder, weights, count, scale);
        if (error < least) {
            least = error;
            best = scale;
        }
    }
    return best;
}

static void choose_scales(Rounder *rounder, int count)
{
    const RoundingOptions *options = rounder->options;
    const double least_half = 0x1p-14, most_half = 65504, least_scale = 1e-20;
    double shared = options->one_scale ? best_scale(rounder, rounder->weights, (int64_t)count * rounder->run) : 0;
    for (int i = 0; options->one_scale && options->least_scales && i < count; i++)
        shared = fmax(shared, options->least_scales[i]);
    for (int i = 0; i < count; i++) {
        double scale = options->one_scale
                           ? shared
                           : best_scale(rounder, rounder->weights + (int64_t)i * rounder->run, rounder->run);
        if (options->block)
            scale = float_decode(FLOAT_F16, float_encode(FLOAT_F16, fmin(fmax(scale, least_half), most_half)));
        rounder->scales[i] =
            (float)fmax(fmax(scale, least_scale), options->least_scales ? options->least_scales[i] : 0);
    }
}

/* From the last term of a span to the first. `feedback` may be NULL. */
static void round_span(Rounder *rounder, int channel, int first, int size, const float *feedback, float *targets)
{
    const Matrix *matrix = rounder->matrix;
    const Moments *moments = rounder->options->moments;
    int64_t start = (int64_t)channel * rounder->terms + first;
    int group = channel / (matrix->channels.count / matrix->groups);
    memcpy(targets, rounder->weights + start, (size_t)size * sizeof *targets);
    for (int i = size - 1; i >= 0; i--) {
        float scale = (float)rounder->scales[rounder->options->block ? (start + i) / rounder->run : channel];
        float weight = rounder->weights[start + i], step = nearest_step(rounder, targets[i] / scale);
        float error = weight - step * scale;
        int64_t place =
            rounder->options->block ? start + i : matrix->channels.at[channel] + matrix->terms.at[first + i];
        rounder->stored[place] = (int8_t)step;
        rounder->result.signal += (double)weight * weight;
        rounder->result.noise += (double)error * error;
        if (feedback) {
            add_multiple(targets, feedback + (int64_t)i * size, error, i);
            rounder->result.drift[channel] -= error * moments_mean(moments, group, first + i);
        }
    }
}

static void round_all(Rounder *rounder, Arena *scratch)
{
    const Moments *moments = rounder->options->moments;
    bool informed = moments && moments->count > 0;
    int span = informed ? moments->span : rounder->terms;
    int each = rounder->matrix->channels.count / rounder->matrix->groups;
    float *feedback = informed ? NEW_ARRAY(scratch, float, span *span) : NULL;
    float *targets = NEW_ARRAY(scratch, float, span);
    for (int group = 0; group < rounder->matrix->groups; group++)
        for (int first = 0; first < rounder->terms; first += span) {
            int size = (int)min64(span, rounder->terms - first);
            if (informed)
                moments_feedback(moments, group, first, size, rounder->options->has_bias, feedback);
            for (int channel = group * each; channel < (group + 1) * each; channel++)
                round_span(rounder, channel, first, size, feedback, targets);
        }
}

Rounded round_weights(Context *cx, Arena *arena, const Matrix *matrix, const RoundingOptions *options)
{
    Arena *scratch = arena_new(cx->heap);
    int channels = matrix->channels.count, terms = matrix->terms.count, run = options->block ? options->block : terms;
    int runs = channels * (terms / run), highest = (1 << (options->bits - 1)) - 1;
    /* LiteRT's 8-bit kernels count on never meeting -128. */
    int lowest = options->bits < 8 ? -highest - 1 : -highest;
    Rounder rounder = {matrix, options, terms, run, (float)lowest, (float)highest};
    rounder.weights = arena_allocate_blob(scratch, (size_t)channels * (size_t)terms * sizeof(float));
    rounder.scales = NEW_ARRAY(scratch, double, runs);
    rounder.stored = arena_allocate_blob(cx->arena, (size_t)channels * (size_t)terms);
    rounder.result.drift = NEW_ARRAY(arena, double, channels);
    for (int i = 0; i < channels; i++)
        matrix_read_channel(matrix, i, rounder.weights + (int64_t)i * terms);
    choose_scales(&rounder, runs);
    round_all(&rounder, scratch);

    const Type *storage = type_integer(cx, options->bits, SIGNLESS), *like = matrix->weights->type;
    int axis = options->one_scale ? -1 : options->block ? 0 : matrix->axis;
    rounder.result.element =
        type_quantized(cx, &(Quantization){storage, like->element, lowest, highest, axis, options->one_scale ? 1 : runs,
                                           rounder.scales, NEW_ARRAY(scratch, int64_t, runs)});
    rounder.result.stored =
        attribute_dense(cx, type_tensor(cx, options->block ? DIMS(runs, run) : like->shape, storage), rounder.stored);
    arena_free(scratch);
    return rounder.result;
}
