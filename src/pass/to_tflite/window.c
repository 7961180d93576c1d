/* reduce_window: running sums, pools, and for any other body a logarithmic number of steps on slices. */
#include <math.h>

#include "pass/to_tflite/legalize.h"

static int64_t window_span(const Window *window, int axis)
{
    return (window->sizes.at[axis] - 1) * window->window_dilations.at[axis] + 1;
}

/* How many places the window takes along an axis whose base is not dilated. */
static int64_t window_places(const Window *window, int axis, int64_t size)
{
    int64_t room = size + window->low.at[axis] + window->high.at[axis] - window_span(window, axis);
    return divide_down(room, window->strides.at[axis]) + 1;
}

const char *padding_word(Dims sizes, const Window *window)
{
    bool is_valid = dims_all(window->base_dilations, 1), is_same = is_valid;
    for (int i = 0; i < sizes.count; i++) {
        int64_t stride = window->strides.at[i], span = window_span(window, i), size = sizes.at[i];
        int64_t places = window_places(window, i, size), total = max64((places - 1) * stride + span - size, 0);
        is_valid &= window->low.at[i] == 0 && places == divide_down(size - span, stride) + 1;
        is_same &= window->low.at[i] == total / 2 && places == divide_up(size, stride);
    }
    return is_valid ? "VALID" : is_same ? "SAME" : NULL;
}

Value *pad_for_window(Builder *builder, Value *x, Value *padding, int first, Window *window)
{
    int count = window->sizes.count;
    Dims zeros = dims_new(builder->scratch, value_rank(x)), gaps = dims_copy(builder->scratch, zeros);
    for (int i = 0; i < count; i++)
        gaps.at[first + i] = window->base_dilations.at[i] - 1;
    if (!dims_all(window->low, 0) || !dims_all(window->high, 0) || !dims_all(gaps, 0))
        x = build_pad(builder, x, padding, dims_spliced(builder->scratch, zeros, first, count, window->low),
                      dims_spliced(builder->scratch, zeros, first, count, window->high), gaps);
    window->low = window->high = (Dims){zeros.at, count};
    window->base_dilations = dims_filled(builder->scratch, count, 1);
    return x;
}

static bool is_idle(const Window *window, int axis)
{
    return window->sizes.at[axis] == 1 && window->strides.at[axis] == 1 && !window->low.at[axis] &&
           !window->high.at[axis] && window->base_dilations.at[axis] == 1;
}

Window window_after_idle_axis(Arena *arena, const Window *window)
{
    return (Window){dims_inserted(arena, window->sizes, 0, 1),
                    dims_inserted(arena, window->strides, 0, 1),
                    dims_inserted(arena, window->low, 0, 0),
                    dims_inserted(arena, window->high, 0, 0),
                    dims_inserted(arena, window->base_dilations, 0, 1),
                    dims_inserted(arena, window->window_dilations, 0, 1)};
}

/* The two axes that end at `last`, as the height and width of an image; the height may lie before the first axis. */
static Window image_window(Builder *builder, const Window *window, int last)
{
    Window longer = window_after_idle_axis(builder->scratch, window);
    int end = last + 2;
    return (Window){dims_part(longer.sizes, last, end),
                    dims_part(longer.strides, last, end),
                    dims_part(longer.low, last, end),
                    dims_part(longer.high, last, end),
                    dims_part(longer.base_dilations, last, end),
                    dims_part(longer.window_dilations, last, end)};
}

/* `padding` is for what the pool's own padding, which counts for nothing, cannot do. Without it that gives NULL. */
static Value *build_pool(Builder *builder, OpKind kind, Value *x, Window image, int last, Value *padding)
{
    Context *cx = builder->cx;
    Dims whole = value_shape(x), sizes = DIMS(last ? whole.at[last - 1] : 1, whole.at[last]);
    Dims shape = DIMS(dims_product_between(whole, 0, last - 1), sizes.at[0], sizes.at[1],
                      dims_product_between(whole, last + 1, whole.count));
    const char *word = padding_word(sizes, &image);
    if (!word && !padding)
        return NULL;
    x = build_reshape(builder, x, shape);
    if (!word || (padding && kind == OP_TFL_AVERAGE_POOL_2D && word[0] == 'S')) {
        x = pad_for_window(builder, x, padding, 1, &image);
        word = "VALID";
    }
    for (int i = 1; i < 3; i++)
        shape.at[i] = window_places(&image, i - 1, value_shape(x).at[i]);
    x = build_tfl(
        builder, kind, VALUES(x), shape,
        attribute_dictionary(builder->cx, FIELDS({"padding", attribute_string(cx, word)},
                                                 {"filter_height", attribute_i32(cx, image.sizes.at[0])},
                                                 {"filter_width", attribute_i32(cx, image.sizes.at[1])},
                                                 {"stride_h", attribute_i32(cx, image.strides.at[0])},
                                                 {"stride_w", attribute_i32(cx, image.strides.at[1])},
                                                 {"fused_activation_function", attribute_string(cx, "NONE")})));
    int count = last ? 2 : 1;
    return build_reshape(
        builder, x, dims_spliced(builder->scratch, whole, last + 1 - count, count, dims_part(shape, 3 - count, 3)));
}

/* Two axes at a time, from the last. */
static Value *build_pools(Builder *builder, OpKind kind, Value *x, const Window *window, Value *padding)
{
    for (int last = value_rank(x) - 1; x && last >= 0; last--) {
        if (is_idle(window, last))
            continue;
        /* An image that is pooled along its height alone keeps its shape. */
        last += last == 1 && value_rank(x) == 4 && is_idle(window, 0) && is_idle(window, 2);
        x = build_pool(builder, kind, x, image_window(builder, window, last), last, padding);
        last--;
    }
    return x;
}

Value *build_average_pool(Builder *builder, Value *x, const Window *window)
{
    return build_pools(builder, OP_TFL_AVERAGE_POOL_2D, x, window, NULL);
}

static OpKind plain_combiner(const Op *op)
{
    OpKind combiner = op->results.count == 1 ? combiner_kind(op_body(op, 0)) : OP_UNREGISTERED;
    return combiner && op_operand(op, 0)->type->element == op_result(op)->type->element &&
                   is_identity_of(combiner, op_operand(op, 1))
               ? combiner
               : OP_UNREGISTERED;
}

static Value *translate_running_sum(Builder *builder, Op *op)
{
    Value *x = op_operand(op, 0);
    Window window = op_window(builder->scratch, op);
    int axis = 0, moving = 0;
    for (int i = 0; i < value_rank(x); i++)
        if (!is_idle(&window, i)) {
            axis = i;
            moving++;
        }
    if (plain_combiner(op) != OP_ADD || moving != 1 || type_is_bool(x->type) || window.strides.at[axis] != 1 ||
        window.base_dilations.at[axis] != 1 || window.window_dilations.at[axis] != 1)
        return NULL;
    int64_t size = window.sizes.at[axis], low = window.low.at[axis], high = window.high.at[axis];
    if (size < value_shape(x).at[axis] || min64(low, high) != 0 || max64(low, high) != size - 1)
        return NULL;
    return build_tfl(builder, OP_TFL_CUMSUM, VALUES(x, build_index(builder, axis)), value_shape(x),
                     attribute_dictionary(builder->cx, FIELDS({"exclusive", attribute_bool(builder->cx, false)},
                                                              {"reverse", attribute_bool(builder->cx, high > 0)})));
}

static Value *translate_pool(Builder *builder, Op *op)
{
    enum { MOST_POOLED = 1 << 12 }; /* a pool's work grows with its window, as the steps below do not */
    Term x = operand_of(builder, op, 0);
    Window window = op_window(builder->scratch, op);
    OpKind combiner = plain_combiner(op);
    int64_t count = dims_product(window.sizes);
    if (!is_f32(x.value) || !dims_all(window.window_dilations, 1) || count > MOST_POOLED)
        return NULL;
    /* A sum by way of a mean is rounded twice, which shows unless it is scaled anyway. */
    const Use *use = op_result(op)->uses;
    if (combiner == OP_ADD && use && !use->next && (use->user->kind == OP_DIVIDE || use->user->kind == OP_MULTIPLY)) {
        Value *means = build_pools(builder, OP_TFL_AVERAGE_POOL_2D, x.value, &window, op_operand(op, 1));
        return multiply(term(builder, means), number((double)count)).value;
    }
    if (combiner != OP_MAXIMUM && combiner != OP_MINIMUM)
        return NULL;
    Value *lowest = build_splat(builder, op_operand(op, 1)->type, -INFINITY);
    x = combiner == OP_MINIMUM ? negate(x) : x;
    x.value = build_pools(builder, OP_TFL_MAX_POOL_2D, x.value, &window, lowest);
    return (combiner == OP_MINIMUM ? negate(x) : x).value;
}

/* `runs` holds the fold of 1, 2, 4, ... taps from each position, and the size's binary digits say which to join. */
static Values fold_windows_along(Builder *builder, const Block *body, Values runs, const Window *window, int axis)
{
    int64_t size = window->sizes.at[axis], step = window->window_dilations.at[axis], stride = window->strides.at[axis];
    int64_t places = window_places(window, axis, value_shape(runs.at[0]).at[axis]), done = 0;
    Values folded = NO_VALUES;
    for (int64_t length = 1;; length *= 2) {
        if (size & length) {
            Values part = entries_of_each(builder, runs, axis, done * step, places, stride);
            folded = done ? build_combined(builder, body, folded, part) : part;
            done += length;
        }
        if (done == size)
            return folded;
        int64_t left = value_shape(runs.at[0]).at[axis] - length * step;
        runs = build_combined(builder, body, entries_of_each(builder, runs, axis, 0, left, 1),
                              entries_of_each(builder, runs, axis, length * step, left, 1));
    }
}

static bool expand_reduce_window(Rewriter *rewriter, Op *op)
{
    Builder *builder = &rewriter->builder;
    const Block *body = op_body(op, 0);
    if (!is_elementwise_on_scalars(body))
        return false;
    Values folded = promoted_inputs(builder, op), initial = values_range(folded, op->results.count, op->results.count);
    Window window = op_window(builder->scratch, op), padded = window;
    folded.count = op->results.count;
    for (int i = 0; i < folded.count; i++) {
        padded = window;
        folded.at[i] = pad_for_window(builder, folded.at[i], initial.at[i], 0, &padded);
    }
    for (int axis = padded.sizes.count - 1; axis >= 0; axis--)
        folded = fold_windows_along(builder, body, folded, &padded, axis);
    rewriter_replace(rewriter, op, combined_with_initial(builder, body, folded, initial));
    return true;
}

static Value *translate_select_and_scatter(Builder *builder, Op *op)
{
    return op_is_plain(op) ? expand_select_and_scatter(builder, op) : NULL;
}

const Translation WINDOW_TRANSLATIONS[] = {
    {OP_REDUCE_WINDOW, ON_NUMBERS, translate_running_sum},
    {OP_REDUCE_WINDOW, ON_NUMBERS, translate_pool},
    {OP_REDUCE_WINDOW, ON_ANY, .rewrite = expand_reduce_window},
    {OP_SELECT_AND_SCATTER, ON_ANY, translate_select_and_scatter},
    {0},
};
