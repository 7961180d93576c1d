/* A convolution or dot_general with constant weights, seen as a matrix: each channel of the result is a sum of terms,
 * and each term a weight times an element of a patch of the input. */
#pragma once

#include "dialect/stablehlo/dimensions.h"

typedef struct {
    const Attribute *weights;
    int axis;   /* of the weights, that counts the channels; -1 if no one axis does, or there are batches of weights */
    int groups; /* each has its own share of the channels, and its own patch */
    Dims channels, terms; /* the offset of a weight is the sum of one entry of each */

    int64_t patch_count; /* in one input; 0 where patches are not at hand */
    const Op *product;
    ConvolutionDimensions convolution;
    Dims patches, elements; /* of a dot_general: likewise the offset in the input */
} Matrix;

/* The weights are its second operand. */
Matrix matrix_of_product(Arena *arena, const Op *product, const Attribute *weights);
/* With a channel for each entry along the first axis, and no patches. */
Matrix matrix_of_table(Arena *arena, const Attribute *table);

void matrix_read_channel(const Matrix *matrix, int channel, float *weights);
/* Fills `patch` with the terms of each group in turn. */
void matrix_read_patch(const Matrix *matrix, const float *input, int64_t index, float *patch);
