#include "pass/quantize/moments.h"

#include <math.h>

enum { NARROWEST_SPAN = 64, WIDEST_SPAN = 256, PATCHES_PER_TERM = 8, LEAST_PATCHES = 256 };

Moments *moments_new(Arena *arena, const Matrix *matrix, int bits)
{
    int64_t terms = matrix->terms.count, all = terms * matrix->groups;
    int64_t span =
        bits < 8 ? WIDEST_SPAN : max64((int64_t)WIDEST_SPAN * WIDEST_SPAN / max64(terms, WIDEST_SPAN), NARROWEST_SPAN);
    Moments *moments = NEW(arena, Moments);
    *moments = (Moments){matrix->terms.count, matrix->groups, (int)divide_up(terms, divide_up(terms, span))};
    moments->origin = NEW_ARRAY(arena, float, all);
    moments->patch = NEW_ARRAY(arena, float, all);
    moments->sums = NEW_ARRAY(arena, float, all);
    moments->products = NEW_ARRAY(arena, float, all * moments->span);
    return moments;
}

void add_multiple(float *restrict sums, const float *restrict x, float factor, int count)
{
    enum { LANES = 8 }; /* a fixed count, so that the compiler makes vector code of it */
    int i = 0;
    for (; i + LANES <= count; i += LANES)
        for (int k = 0; k < LANES; k++)
            sums[i + k] += factor * x[i + k];
    for (; i < count; i++)
        sums[i] += factor * x[i];
}

/* Each term has a row of `products`: with those before it in its span, and with itself. */
static void add_patch(Moments *moments, const Matrix *matrix, const float *input, int64_t index)
{
    int terms = moments->terms, all = terms * moments->groups;
    if (moments->count++ == 0)
        matrix_read_patch(matrix, input, index, moments->origin);
    float *patch = moments->patch;
    matrix_read_patch(matrix, input, index, patch);
    add_multiple(patch, moments->origin, -1, all);
    add_multiple(moments->sums, patch, 1, all);
    for (int i = 0, term = 0, before = 0; i < all; i++) {
        if (patch[i] != 0)
            add_multiple(moments->products + (int64_t)i * moments->span, patch + i - before, patch[i], before + 1);
        term = term + 1 == terms ? 0 : term + 1;
        before = term == 0 || before + 1 == moments->span ? 0 : before + 1;
    }
}

void moments_add(Moments *moments, const Matrix *matrix, const float *input, int64_t run, int64_t run_count)
{
    /* In a loop, a run visits the product many times. */
    double visits_in_all = (double)++moments->visits / (double)(run + 1) * (double)run_count;
    int64_t available = matrix->patch_count;
    moments->owed += (double)max64((int64_t)PATCHES_PER_TERM * moments->span, LEAST_PATCHES) / visits_in_all;
    int64_t count = (int64_t)fmin(moments->owed, (double)available);
    moments->owed = fmod(moments->owed, 1);
    for (int64_t i = 0; i < count; i++) {
        int64_t first = i * available / count, choices = (i + 1) * available / count - first;
        uint64_t chance = hash_combine(hash_combine(1, (uint64_t)moments->count), 0);
        add_patch(moments, matrix, input, first + (int64_t)(chance % (uint64_t)choices));
    }
}

static double offset_of_mean(const Moments *moments, int64_t term)
{
    return moments->sums[term] / (double)moments->count;
}

double moments_mean(const Moments *moments, int group, int term)
{
    int64_t at = (int64_t)group * moments->terms + term;
    return moments->origin[at] + offset_of_mean(moments, at);
}

/* The lower triangle. Returns the mean of the diagonal. */
static double fill_covariances(const Moments *moments, int group, int first, int size, bool centered, float *matrix)
{
    int64_t base = (int64_t)group * moments->terms + first;
    double trace = 0;
    for (int i = 0; i < size; i++) {
        for (int k = 0; k <= i; k++) {
            double entry = moments->products[(base + i) * moments->span + k] / (double)moments->count -
                           offset_of_mean(moments, base + i) * offset_of_mean(moments, base + k);
            if (!centered)
                entry += moments_mean(moments, group, first + i) * moments_mean(moments, group, first + k);
            matrix[i * size + k] = (float)entry;
        }
        trace += matrix[i * size + i];
    }
    return trace / size;
}

/* With the covariances as L D L', the error of a sum is least if each weight, from the last to the first, is rounded
 * after taking on L times the errors of those after it. */
void moments_feedback(const Moments *moments, int group, int first, int size, bool centered, float *feedback)
{
    /* The fewer the patches, the less their covariances are to be trusted. */
    double variance = fill_covariances(moments, group, first, size, centered, feedback);
    float damping = (float)(variance * (0.01 + 0.1 * size / (double)moments->count)), column[WIDEST_SPAN];
    for (int k = 0; k < size; k++) {
        float pivot = feedback[k * size + k] + damping;
        for (int i = k + 1; i < size; i++) {
            float *row = feedback + (int64_t)i * size;
            column[i] = row[k];
            row[k] = isnormal(pivot) && pivot > 0 ? row[k] / pivot : 0;
            add_multiple(row + k + 1, column + k + 1, -row[k], i - k);
        }
    }
}
