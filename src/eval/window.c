/* The geometry that reduce_window, select_and_scatter and convolution share. */
#include "eval/window.h"

static bool reads_nothing(Window window, Dims places)
{
    return dims_product(places) == 0 || dims_product(window.sizes) == 0;
}

static int64_t reach(Window window, Dims places, int axis)
{
    return (places.at[axis] - 1) * window.strides.at[axis] +
           (window.sizes.at[axis] - 1) * window.window_dilations.at[axis] + 1;
}

/* Strides and dilations can make the padded axis far longer than what is read of it. Its windows are then laid end to
 * end instead. */
static bool is_sparse(Window window, Dims places, int axis)
{
    enum { SPARSENESS = 4 };
    return !reads_nothing(window, places) &&
           reach(window, places, axis) / SPARSENESS > dims_product(DIMS(places.at[axis], window.sizes.at[axis]));
}

static Array lay_end_to_end(Step *step, Array array, const void *padding, Window window, int64_t place_count, int axis)
{
    Dims shape = dims_copy(step_scratch(step), array_shape(array));
    int64_t length = shape.at[axis], size = window.sizes.at[axis], spacing = window.base_dilations.at[axis];
    shape.at[axis] = place_count * size;
    Array laid = array_filled(step, type_tensor(step->cx, shape, array.type->element), padding);
    void *data = array_make_writable(step, &laid);
    View view = array_view(step, laid);
    for (int64_t i = 0; i < shape.at[axis] && array_count(array); i++) {
        int64_t padded = i / size * window.strides.at[axis] + i % size * window.window_dilations.at[axis], dilated;
        if (__builtin_sub_overflow(padded, window.low.at[axis], &dilated) || dilated < 0 || dilated % spacing ||
            dilated / spacing >= length)
            continue;
        view.start = i * view.strides.at[axis];
        array_write_view(step, data, view, array_part(step, array, axis, dilated / spacing, 1));
    }
    return laid;
}

Array window_pad(Step *step, Array array, const void *padding, Window window, Dims places)
{
    Arena *scratch = step_scratch(step);
    Dims shape = dims_new(scratch, places.count), low = dims_copy(scratch, window.low),
         spacing = dims_copy(scratch, window.base_dilations);
    for (int axis = 0; axis < places.count && !reads_nothing(window, places); axis++) {
        shape.at[axis] = reach(window, places, axis);
        if (is_sparse(window, places, axis)) {
            array = lay_end_to_end(step, array, padding, window, places.at[axis], axis);
            shape.at[axis] = array_shape(array).at[axis];
            low.at[axis] = 0;
            spacing.at[axis] = 1;
        }
    }
    return array_pad(step, array, padding, shape, low, spacing);
}

WindowPositions window_positions(Step *step, Array padded, Window window, Dims places)
{
    View between = array_view(step, padded), within = array_view(step, padded);
    for (int axis = 0; axis < places.count; axis++) {
        bool sparse = is_sparse(window, places, axis);
        between.strides.at[axis] *= places.at[axis] > 1 ? (sparse ? window.sizes : window.strides).at[axis] : 0;
        within.strides.at[axis] *= window.sizes.at[axis] > 1 && !sparse ? window.window_dilations.at[axis] : 1;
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
