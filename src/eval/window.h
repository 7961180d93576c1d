/* Windows that slide over a padded array. */
#pragma once

#include "dialect/stablehlo/dimensions.h"
#include "eval/array.h"

/* Element k of window w is padded[starts[w] + offsets[k]]; both count in row-major order. */
typedef struct {
    const int64_t *starts, *offsets;
    int64_t count, size;
} WindowPositions;

/* `places` says how many windows there are along each axis. The array is dilated, and padded as far as they reach. */
Array window_pad(Step *step, Array array, const void *padding, Window window, Dims places);
WindowPositions window_positions(Step *step, Array padded, Window window, Dims places);

/* A window of one element, which visits every element. */
Window window_trivial(Step *step, int rank);
void window_copy_axis(Window to, int to_axis, Window from, int from_axis);
