#include "pass/quantize/histogram.h"

#include <math.h>
#include <string.h>

enum { MIDDLE = HISTOGRAM_BINS / 2, SAMPLED_IN_ALL = 1 << 19, LEAST_SAMPLED = 1 << 10 };

/* Written in lanes, so that the compiler makes vector code of it. False if an element may not be finite. */
static bool widen_quickly(RealRange *range, const float *elements, int64_t count)
{
    enum { LANES = 16 };
    float low[LANES], high[LANES], sums[LANES] = {0}, run[LANES];
    for (int k = 0; k < LANES; k++)
        low[k] = high[k] = run[k] = elements[0];
    for (int64_t i = 0; i < count; i += LANES) {
        const float *x = i + LANES <= count ? elements + i : memcpy(run, elements + i, (size_t)(count - i) * sizeof *x);
        for (int k = 0; k < LANES; k++) {
            low[k] = low[k] < x[k] ? low[k] : x[k];
            high[k] = high[k] > x[k] ? high[k] : x[k];
            sums[k] += x[k];
        }
    }
    for (int k = 0; k < LANES; k++)
        if (!isfinite(sums[k]))
            return false;
    for (int k = 0; k < LANES; k++)
        *range = (RealRange){fmin(range->low, low[k]), fmax(range->high, high[k])};
    return true;
}

static void widen(Histogram *histogram, const float *elements, int64_t count)
{
    RealRange range = histogram->seen ? histogram->range : (RealRange){INFINITY, -INFINITY};
    bool all_finite = widen_quickly(&range, elements, count);
    histogram->seen += all_finite ? count : 0;
    for (int64_t i = 0; !all_finite && i < count; i++) {
        histogram->has_nan |= isnan(elements[i]);
        histogram->seen += isfinite(elements[i]) != 0;
        if (isfinite(elements[i]))
            range = (RealRange){fmin(range.low, elements[i]), fmax(range.high, elements[i])};
    }
    if (histogram->seen)
        histogram->range = range;
}

/* Doubling the reach merges pairs of bins, so one pass over the samples is enough. */
static void extend_reach(Histogram *histogram)
{
    double needed = fmax(-histogram->range.low, histogram->range.high) * (1 + 1.0 / MIDDLE);
    if (histogram->reach == 0)
        histogram->reach = needed;
    float *bins = histogram->bins;
    while (histogram->reach < needed) {
        histogram->reach *= 2;
        for (int i = 0; i < MIDDLE; i++) {
            bool inside = 2 * i < MIDDLE;
            bins[MIDDLE + i] = inside ? bins[MIDDLE + 2 * i] + bins[MIDDLE + 2 * i + 1] : 0;
            bins[MIDDLE - 1 - i] = inside ? bins[MIDDLE - 1 - 2 * i] + bins[MIDDLE - 2 - 2 * i] : 0;
        }
    }
}

static void note_level(Histogram *histogram, float x)
{
    for (int i = 0; i < histogram->level_count; i++)
        if (histogram->levels[i] == x)
            return;
    histogram->levels[histogram->level_count++] = x;
}

int64_t sampling_stride(int64_t count, int64_t most)
{
    int64_t stride = divide_up(count, most);
    while (greatest_common_divisor(count, stride) > 1)
        stride++;
    return stride;
}

void histogram_add(Histogram *histogram, const float *elements, int64_t count, int64_t run_count)
{
    if (count == 0)
        return;
    widen(histogram, elements, count);
    extend_reach(histogram);
    int64_t stride = sampling_stride(count, max64(SAMPLED_IN_ALL / run_count, LEAST_SAMPLED));
    double per_unit = histogram->reach > 0 ? MIDDLE / histogram->reach : 0;
    for (int64_t i = histogram->sampled % stride; i < count; i += stride) {
        float x = elements[i];
        if (!isfinite(x))
            continue;
        histogram->sampled++;
        histogram->bins[(int)(x * per_unit + MIDDLE)] += (float)(x != 0);
        if (histogram->level_count < HISTOGRAM_LEVELS)
            note_level(histogram, x);
    }
}

/* The side is 1 or -1, and `distance` counts bins from zero. */
static double count_at(const Histogram *histogram, int side, int distance)
{
    return histogram->bins[side > 0 ? MIDDLE + distance : MIDDLE - 1 - distance];
}

static double extreme(const Histogram *histogram, int side)
{
    return fmax(side > 0 ? histogram->range.high : -histogram->range.low, 0);
}

RealRange histogram_percentile(const Histogram *histogram, double percentile)
{
    double ends[2];
    for (int side = -1; side <= 1; side += 2) {
        double spare = (double)histogram->sampled * (100 - percentile) / 100;
        int distance = MIDDLE;
        for (; distance > 1 && count_at(histogram, side, distance - 1) <= spare; distance--)
            spare -= count_at(histogram, side, distance - 1);
        ends[side > 0] = fmin(distance * histogram->reach / MIDDLE, extreme(histogram, side));
    }
    return percentile < 100 ? (RealRange){-ends[0], ends[1]} : histogram->range;
}

/* The middle of a bin, or the extreme in it. */
static double value_at(const Histogram *histogram, int side, int distance)
{
    return fmin((distance + 0.5) * histogram->reach / MIDDLE, extreme(histogram, side));
}

/* Moves one end inwards, bin by bin, given how far the other lies from zero. `rounding` times the square of the
 * range's width is the sum of the squared rounding errors. */
static double end_for_samples(const Histogram *histogram, int side, double other, double rounding)
{
    double width = histogram->reach / MIDDLE, clipped = 0, sum = 0, squares = 0;
    double best = extreme(histogram, side), least = rounding * (best + other) * (best + other);
    for (int distance = (int)(best / width); distance > 0; distance--) {
        double end = distance * width, x = value_at(histogram, side, distance);
        double count = count_at(histogram, side, distance);
        clipped += count;
        sum += count * x;
        squares += count * x * x;
        double error = squares - 2 * end * sum + end * end * clipped + rounding * (end + other) * (end + other);
        if (error < least) {
            least = error;
            best = end;
        }
    }
    return best;
}

/* Other inputs will go beyond the samples' extreme. The outermost samples are taken for an exponential tail, which
 * says how much further out an end still pays for its coarser steps. Real tails fall faster, so it goes half as far. */
static double end_for_tail(const Histogram *histogram, int side, double other, double rounding)
{
    enum { TAIL = 12 };
    double count = 0, sum = 0;
    for (int distance = MIDDLE - 1; distance >= 0; distance--) {
        double x = value_at(histogram, side, distance), here = count_at(histogram, side, distance);
        if (count + here > TAIL) {
            double excess = count > 0 ? (sum - count * x) / TAIL : 0;
            return excess > 0 ? x + excess / 2 * log(TAIL * excess / (rounding * (extreme(histogram, side) + other)))
                              : 0;
        }
        count += here;
        sum += here * x;
    }
    return 0;
}

static double best_end(const Histogram *histogram, int side, double other, int steps)
{
    double total = 0;
    for (int i = 0; i < HISTOGRAM_BINS; i++)
        total += histogram->bins[i];
    double rounding = total / (12.0 * steps * steps);
    return fmax(end_for_samples(histogram, side, other, rounding), end_for_tail(histogram, side, other, rounding));
}

RealRange histogram_least_error(const Histogram *histogram, int steps)
{
    double below = extreme(histogram, -1), above = extreme(histogram, 1);
    if (below + above == 0)
        return histogram->range;
    /* Among many more steps, some would fit any levels. */
    double step = steps <= UINT8_MAX ? exact_step(histogram->levels, histogram->level_count, below + above, steps) : 0;
    if (step > 0 && exact_step(&(float){(float)below}, 1, step, 1) > 0)
        return (RealRange){-below, step * steps - below};
    above = best_end(histogram, 1, below, steps);
    return (RealRange){-best_end(histogram, -1, above, steps), above};
}

/* Only zero is on the step at zero: else any numbers would fit the coarse grid that an outlier spans. */
static bool is_whole(double steps)
{
    return fabs(steps - rint(steps)) <= 1e-3 * fmin(fabs(steps), 1);
}

double exact_step(const float *numbers, int64_t count, double extent, int steps)
{
    for (; steps > 0; steps--) {
        double per_unit = steps / extent;
        int64_t i = 0;
        while (i < count && is_whole(numbers[i] * per_unit))
            i++;
        if (i == count)
            return extent / steps;
    }
    return 0;
}
