/* The geometry of convolutions and pools, from either framework's attributes. */
#include "pass/array/family.h"

int feature_axis(const Call *call, int rank)
{
    return rank > 1 && word_attribute(call, "data_format", "NHWC|NDHWC|NCHW|NCDHW") >= 2 ? 1 : rank - 1;
}

Dims spatial_axes(const Call *call, int rank)
{
    return dims_complement(call->scratch, rank, DIMS(0, feature_axis(call, rank)));
}

static Dims checked_steps(const Call *call, const char *name, Dims steps, int64_t least)
{
    for (int i = 0; i < steps.count; i++)
        EXPECT(call, steps.at[i] >= least && steps.at[i] <= LARGEST_STEP, "has %s out of range: %s", name,
               dims_text(call->scratch, steps));
    return steps;
}

Dims spatial_attribute(const Call *call, int rank, const char *list, const char *const single[3])
{
    Dims all = integers_attribute(call, list), spatial = dims_new(call->scratch, rank - 2);
    if (all.count) {
        EXPECT(call, all.count == rank && all.at[0] == 1 && all.at[feature_axis(call, rank)] == 1,
               "has %s = %s; expected %d entries, with 1 for the batch and the features", list,
               dims_text(call->scratch, all), rank);
        spatial = dims_pick(call->scratch, all, spatial_axes(call, rank));
    }
    for (int i = 0; !all.count && i < spatial.count; i++)
        spatial.at[i] = integer_attribute(call, single[3 - spatial.count + i], 1);
    return checked_steps(call, list, spatial, 1);
}

Window spatial_window(const Call *call, Dims input, Dims sizes)
{
    static const char *const strides[] = {"stride_d", "stride_h", "stride_w"};
    static const char *const dilations[] = {"dilation_d_factor", "dilation_h_factor", "dilation_w_factor"};
    enum { VALID, SAME, EXPLICIT };
    Dims axes = spatial_axes(call, input.count);
    Window window = unit_window(call, axes.count);
    window.sizes = checked_steps(call, "a window", sizes, 1);
    window.strides = spatial_attribute(call, input.count, "strides", strides);
    window.window_dilations = spatial_attribute(call, input.count, "dilations|rates", dilations);
    int padding = word_attribute(call, "padding", "VALID|SAME|EXPLICIT");
    Dims amounts = checked_steps(call, "explicit_paddings", integers_attribute(call, "explicit_paddings"), 0);
    EXPECT(call, padding != EXPLICIT || amounts.count == 2 * input.count, "needs two explicit_paddings for each axis");
    for (int i = 0; i < axes.count; i++) {
        int64_t size = input.at[axes.at[i]], stride = window.strides.at[i];
        int64_t total = padding == SAME ? same_padding(size, sizes.at[i], stride, window.window_dilations.at[i]) : 0;
        window.low.at[i] = padding == EXPLICIT ? amounts.at[2 * axes.at[i]] : total / 2;
        window.high.at[i] = padding == EXPLICIT ? amounts.at[2 * axes.at[i] + 1] : total - total / 2;
    }
    return window;
}

Dims window_counts(const Call *call, Dims sizes, Window window)
{
    Dims counts = dims_new(call->scratch, sizes.count);
    for (int i = 0; i < counts.count; i++) {
        int64_t dilated = sizes.at[i] ? (sizes.at[i] - 1) * window.base_dilations.at[i] + 1 : 0;
        int64_t padded = dilated + window.low.at[i] + window.high.at[i];
        int64_t reach = (window.sizes.at[i] - 1) * window.window_dilations.at[i] + 1;
        counts.at[i] = padded < reach ? 0 : (padded - reach) / window.strides.at[i] + 1;
    }
    return counts;
}

const Attribute *window_attributes(Context *cx, const Window *window)
{
    bool dilated = !dims_all(window->window_dilations, 1);
    return attribute_dictionary(
        cx, FIELDS({"window_dimensions", attribute_dims(cx, window->sizes)},
                   {"window_strides", attribute_dims(cx, window->strides)},
                   {"window_dilations", dilated ? attribute_dims(cx, window->window_dilations) : NULL},
                   {"padding", padding_attribute(cx, window->low, window->high)}));
}

Window unit_window(const Call *call, int rank)
{
    Arena *arena = call->scratch;
    return (Window){dims_filled(arena, rank, 1), dims_filled(arena, rank, 1), dims_new(arena, rank),
                    dims_new(arena, rank),       dims_filled(arena, rank, 1), dims_filled(arena, rank, 1)};
}

Value *reduce_windows(const Call *call, OpKind combiner, Value *x, Window window)
{
    const Type *element = x->type->element;
    const Attribute *attributes = window_attributes(call->cx, &window);
    const Type *type = tensor_of(call, window_counts(call, value_shape(x), window), element);
    Op *op = build_op(call->builder, OP_REDUCE_WINDOW, VALUES(x, build_identity(call->builder, combiner, element)),
                      TYPES(type), attributes, 1);
    build_combiner(call->builder, op, combiner);
    return op_result(op);
}
