/* The means and covariances of the patches that a matrix meets during calibration. They say how an error in one weight
 * can be made up for by the others, and by the bias. */
#pragma once

#include "pass/quantize/matrix.h"

typedef struct {
    int terms, groups;
    /* Covariances are kept only within spans of this many terms, which bounds the work for each weight. */
    int span;
    int64_t count, visits;
    double owed;   /* the fraction of a patch that is still to be taken */
    float *origin; /* the first patch: sums are taken round it, which keeps f32 precise enough */
    float *patch, *sums, *products;
} Moments;

/* Spans are narrower for deep sums, unless weights will have so few `bits` that every gain counts. */
Moments *moments_new(Arena *arena, const Matrix *matrix, int bits);
/* Takes some patches of an input, during run `run` of `run_count`. */
void moments_add(Moments *moments, const Matrix *matrix, const float *input, int64_t run, int64_t run_count);

double moments_mean(const Moments *moments, int group, int term);
/* For the `size` terms of the span that starts at `first`: fills row i of `feedback`, which has `size` columns, with
 * how much of the error in weight i each earlier weight should take on. With `centered`, a bias absorbs the mean. */
void moments_feedback(const Moments *moments, int group, int first, int size, bool centered, float *feedback);

/* sums[i] += factor * x[i] */
void add_multiple(float *restrict sums, const float *restrict x, float factor, int count);
