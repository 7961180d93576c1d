/* Choosing the scales and the integers of a matrix of weights. */
#pragma once

#include "pass/quantize/moments.h"

typedef struct {
    int bits;
    bool one_scale;             /* for the whole matrix, rather than one for each channel */
    int block;                  /* if not 0, a channel has a scale for each so many terms, which f16 can hold */
    const double *least_scales; /* for each channel; may be NULL */
    const Moments *moments;     /* may be NULL */
    bool has_bias;
} RoundingOptions;

typedef struct {
    const Type *element;
    const Attribute *stored; /* shaped like the weights; with blocks, a row for each block */
    double *drift;           /* for each channel, how much too large its sums are on average */
    double signal, noise;    /* sums of squares, of the weights and of their errors */
} Rounded;

Rounded round_weights(Context *cx, Arena *arena, const Matrix *matrix, const RoundingOptions *options);
