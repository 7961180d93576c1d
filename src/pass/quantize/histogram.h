/* The values that a tensor takes during calibration, and the range that serves them best. */
#pragma once

#include "pass/quantize/parameters.h"

enum { HISTOGRAM_BINS = 8192, HISTOGRAM_LEVELS = 32 };

/* Starts as zero. */
typedef struct {
    int64_t seen; /* finite elements */
    bool has_nan;
    RealRange range;
    /* Large tensors are sampled for the rest. The bins lie evenly between -reach and reach, and leave out zeros. */
    int64_t sampled;
    double reach;
    float bins[HISTOGRAM_BINS];
    float levels[HISTOGRAM_LEVELS]; /* the first few distinct values */
    int level_count;
} Histogram;

/* For taking at most `most` of `count` elements. It shares no factor with the count, so it reaches every channel. */
int64_t sampling_stride(int64_t count, int64_t most);

/* For one of `run_count` runs. Infinities are left out: they saturate under any scale. */
void histogram_add(Histogram *histogram, const float *elements, int64_t count, int64_t run_count);

/* Leaves out (100 - `percentile`) percent of the values at each end. */
RealRange histogram_percentile(const Histogram *histogram, double percentile);
/* The range whose `steps` even steps should give the least squared error on inputs like the samples, from rounding and
 * clipping together. */
RealRange histogram_least_error(const Histogram *histogram, int steps);

/* The finest step that divides `extent` at most `steps` times and has all the numbers among its multiples; or 0. That
 * is how pixels, and weights that were rounded in training, are stored without loss. */
double exact_step(const float *numbers, int64_t count, double extent, int steps);
