/* The geometry that reduce_window, select_and_scatter and convolution share. */
#include "eval/window.h"

static bool reads_nothing(Window window, Dims places)
{
    return dims_product(places) == 0 || dims_product(window.sizes) == 0;
}

Array window_pad(Step *step, Array array, const void *padding, Window window, Dims places)
{
    Dims shape = dims_new(step_scratch(step), places.count);
    for (int axis = 0; axis < places.count && !reads_nothing(window, places); axis++)
        shape.at[axis] = (places.at[axis] - 1) * window.strides.at[axis] +
                         (window.sizes.at[axis] - 1) * window.window_dilations.at[axis] + 1;
    return array_pad(step, array, padding, shape, window.low, window.base_dilations);
}

WindowPositions window_positions(Step *step, Array padded, Window window, Dims places)
{
    View between = array_view(step, padded), within = array_view(step, padded);
    for (int axis = 0; axis < places.count; axis++) {
        between.strides.at[axis] *= places.at[axis] > 1 ? window.strides.at[axis] : 0;
        within.strides.at[axis] *= window.sizes.at[axis] > 1 ? window.window_dilations.at[axis] : 0;
    }
    Dims sizes = reads_nothing(window, places) ? DIMS(0) : window.sizes;
    return (WindowPositions){view_positions(step, between, places), view_positions(step, within, sizes),
                             dims_product(places), dims_product(sizes)};
}

Window window_trivial(Step *step, int rank)
{
    Arena *scratch = step_scratch(step);
    return (Window){.sizes = dims_filled(scratch, rank, 1),
                    .strides = dims_filled(scratch, rank, 1),
                    .low = dims_new(scratch, rank),
                    .high = dims_new(scratch, rank),
                    .base_dilations = dims_filled(scratch, rank, 1),
                    .window_dilations = dims_filled(scratch, rank, 1)};
}

void window_copy_axis(Window to, int to_axis, Window from, int from_axis)
{
    to.sizes.at[to_axis] = from.sizes.at[from_axis];
    to.strides.at[to_axis] = from.strides.at[from_axis];
    to.low.at[to_axis] = from.low.at[from_axis];
    to.high.at[to_axis] = from.high.at[from_axis];
    to.base_dilations.at[to_axis] = from.base_dilations.at[from_axis];
    to.window_dilations.at[to_axis] = from.window_dilations.at[from_axis];
}
