/* Whole-array operations that ops are made of. Their results last as long as the step. */
#pragma once

#include "eval/step.h"

/* The element at an index is at start + the sum of index[axis] * strides[axis]. */
typedef struct {
    int64_t start;
    Dims strides;
} View;

/* array.c */

/* Has a type and no memory yet. */
Array array_shaped(Step *step, Dims shape, const Type *element);
/* The row-major view. */
View array_view(Step *step, Array array);
void view_reverse(View *view, Dims shape, int64_t axis);
/* The position of each element of a view of this shape, in row-major order. */
const int64_t *view_positions(Step *step, View view, Dims shape);
/* An element of an integer tensor; unsigned ones beyond INT64_MAX give that. */
int64_t array_index(Array array, int64_t position);
Dims array_indices(Step *step, Array array);

/* A new array of this type, with the elements that `view` picks from `source`. */
Array array_from_view(Step *step, const Type *type, Array source, View view);
/* Writes all of `source` where `view` says. */
void array_write_view(Step *step, void *target, View view, Array source);

Array array_filled(Step *step, const Type *type, const void *element);
Array array_zeros(Step *step, const Type *type);
Array array_from_attribute(Step *step, const Attribute *dense);
Array array_transpose(Step *step, Array array, Dims permutation);
/* The positions from `start` along one axis. */
Array array_part(Step *step, Array array, int64_t axis, int64_t start, int64_t size);
Array array_concatenate(Step *step, const Type *type, const Array *parts, int count, int64_t axis);
/* Element i along an axis lands at low + i * spacing of `shape`, if that is inside it. */
Array array_pad(Step *step, Array array, const void *padding, Dims shape, Dims low, Dims spacing);

/* convert.c */

/* Quantizes and dequantizes too. */
Array array_convert(Step *step, Array array, const Type *element);
/* The element type, or what a quantized one stands for. */
const Type *expressed_element(const Type *type);
