/* Ops that fold elements with a body. They fold in row-major order, starting from the initial value. */
#include "eval/body.h"
#include "eval/rules.h"
#include "eval/window.h"

/* A larger window is folded one axis at a time. */
enum { LARGEST_PLAIN_WINDOW = 256 };

/* The state of a reduce or reduce_window. Everything has been promoted to the body's element types. */
typedef struct {
    Step *step;
    Body *body;
    int count;
    Array *inputs, *initial;
    Scalar *initial_values;
    Elements *sources, *targets;
    Scalar *stack; /* partial results, `count` for each halving */
} Reduction;

static Reduction reduction_new(Step *step)
{
    Arena *scratch = step_scratch(step);
    int count = step->op->results.count;
    Reduction reduction = {step,
                           body_new(step, 0),
                           count,
                           NEW_ARRAY(scratch, Array, count),
                           NEW_ARRAY(scratch, Array, count),
                           NEW_ARRAY(scratch, Scalar, count),
                           NEW_ARRAY(scratch, Elements, count),
                           NEW_ARRAY(scratch, Elements, count),
                           NEW_ARRAY(scratch, Scalar, 64 * (int64_t)count)};
    for (int k = 0; k < count; k++) {
        const Type *element = body_argument_element(reduction.body, k);
        reduction.inputs[k] = array_convert(step, step->operands[k], element);
        reduction.initial[k] = array_convert(step, step->operands[count + k], element);
        Elements initial = elements_of(reduction.initial[k]);
        reduction.initial_values[k] = elements_get(&initial, 0);
    }
    return reduction;
}

static void copy_scalars(Scalar *to, const Scalar *from, int count)
{
    for (int k = 0; k < count; k++)
        to[k] = from[k];
}

static void load_sources(const Reduction *reduction, int64_t position, Scalar *values)
{
    for (int k = 0; k < reduction->count; k++)
        values[k] = elements_get(&reduction->sources[k], position);
}

static void store_targets(const Reduction *reduction, int64_t position, const Scalar *values)
{
    for (int k = 0; k < reduction->count; k++)
        elements_set(&reduction->targets[k], position, values[k]);
}

/* sum = body(first, second) */
static Status combine(const Reduction *reduction, const Scalar *first, const Scalar *second, Scalar *sum)
{
    Body *body = reduction->body;
    copy_scalars(body->arguments, first, reduction->count);
    copy_scalars(body->arguments + reduction->count, second, reduction->count);
    TRY(body_run(body));
    copy_scalars(sum, body->results, reduction->count);
    return STATUS_OK;
}

/* Folds the elements at start + offsets[i] into `sum`, and uses the stack above it. */
static Status fold(const Reduction *reduction, int64_t start, const int64_t *offsets, int64_t size, Scalar *sum)
{
    Scalar *next = sum + reduction->count;
    if (size > LONGEST_RUN) {
        int64_t half = size / 2;
        TRY(fold(reduction, start, offsets, half, sum));
        load_sources(reduction, start + offsets[half], next);
        TRY(fold(reduction, start, offsets + half + 1, size - half - 1, next));
        return combine(reduction, sum, next, sum);
    }
    for (int64_t i = 0; i < size; i++) {
        load_sources(reduction, start + offsets[i], next);
        TRY(combine(reduction, sum, next, sum));
    }
    return STATUS_OK;
}

/* The inputs become the sources, and new arrays of this shape the targets and the next inputs. */
static void begin_pass(Reduction *reduction, Dims shape)
{
    for (int k = 0; k < reduction->count; k++) {
        reduction->sources[k] = elements_of(reduction->inputs[k]);
        reduction->inputs[k] = array_shaped(reduction->step, shape, reduction->inputs[k].type->element);
        reduction->targets[k] = elements_new(reduction->step, &reduction->inputs[k]);
    }
}

static Status fold_each(Reduction *reduction, WindowPositions windows, Dims shape)
{
    begin_pass(reduction, shape);
    for (int64_t w = 0; w < windows.count; w++) {
        copy_scalars(reduction->stack, reduction->initial_values, reduction->count);
        TRY(fold(reduction, windows.starts[w], windows.offsets, windows.size, reduction->stack));
        store_targets(reduction, w, reduction->stack);
    }
    return STATUS_OK;
}

static Status give_results(const Reduction *reduction)
{
    Array *results = reduction->step->results;
    for (int k = 0; k < reduction->count; k++)
        results[k] = array_convert(reduction->step, reduction->inputs[k], results[k].type->element);
    return STATUS_OK;
}

Status eval_reduce(Step *step)
{
    Reduction reduction = reduction_new(step);
    Arena *scratch = step_scratch(step);
    Dims shape = array_shape(step->operands[0]), axes = op_dims(step->op, "dimensions");
    Dims kept = dims_copy(scratch, shape), folded = dims_filled(scratch, shape.count, 1);
    for (int i = 0; i < axes.count; i++) {
        folded.at[axes.at[i]] = array_count(step->operands[0]) ? shape.at[axes.at[i]] : 0;
        kept.at[axes.at[i]] = 1;
    }
    View view = array_view(step, step->operands[0]);
    WindowPositions windows = {view_positions(step, view, kept), view_positions(step, view, folded), dims_product(kept),
                               dims_product(folded)};
    TRY(fold_each(&reduction, windows, array_shape(step->results[0])));
    return give_results(&reduction);
}

static Status fold_windows(Reduction *reduction, Window window, Dims places)
{
    Step *step = reduction->step;
    for (int k = 0; k < reduction->count; k++)
        reduction->inputs[k] = window_pad(step, reduction->inputs[k], reduction->initial[k].data, window, places);
    return fold_each(reduction, window_positions(step, reduction->inputs[0], window, places), places);
}

/* Each result along the axis extends its neighbour by one element. */
static Status fold_cumulatively(Reduction *reduction, int axis, bool backwards)
{
    Step *step = reduction->step;
    Dims shape = array_shape(reduction->inputs[0]), lines = dims_with(step_scratch(step), shape, axis, 1);
    View view = array_view(step, reduction->inputs[0]);
    const int64_t *starts = view_positions(step, view, lines);
    Scalar *sum = reduction->stack, *next = sum + reduction->count;
    begin_pass(reduction, shape);
    for (int64_t line = 0, count = dims_product(lines); line < count; line++) {
        copy_scalars(sum, reduction->initial_values, reduction->count);
        for (int64_t i = 0; i < shape.at[axis]; i++) {
            int64_t position = starts[line] + (backwards ? shape.at[axis] - 1 - i : i) * view.strides.at[axis];
            load_sources(reduction, position, next);
            TRY(backwards ? combine(reduction, next, sum, sum) : combine(reduction, sum, next, sum));
            store_targets(reduction, position, sum);
        }
    }
    return STATUS_OK;
}

static Status fold_one_axis(Reduction *reduction, Window window, int axis, int64_t place_count)
{
    Dims places = dims_copy(step_scratch(reduction->step), array_shape(reduction->inputs[0]));
    int64_t size = window.sizes.at[axis], low = window.low.at[axis], high = window.high.at[axis];
    bool dense =
        window.strides.at[axis] == 1 && window.base_dilations.at[axis] == 1 && window.window_dilations.at[axis] == 1;
    if (dense && size == 1 && low == 0 && high == 0)
        return STATUS_OK;
    if (dense && size >= places.at[axis] && min64(low, high) == 0 && max64(low, high) == size - 1)
        return fold_cumulatively(reduction, axis, high > 0);
    Window along_axis = window_trivial(reduction->step, places.count);
    window_copy_axis(along_axis, axis, window, axis);
    places.at[axis] = place_count;
    return fold_windows(reduction, along_axis, places);
}

/* If so, it does not matter how often the initial values enter a fold. */
static Status initial_values_are_idempotent(const Reduction *reduction, bool *idempotent)
{
    TRY(combine(reduction, reduction->initial_values, reduction->initial_values, reduction->stack));
    *idempotent = true;
    for (int k = 0; k < reduction->count; k++) {
        ScalarType type = scalar_type(reduction->initial[k].type);
        Scalar stored;
        scalar_store(&type, &stored, 0, reduction->stack[k]);
        *idempotent = *idempotent && memcmp(&stored, reduction->initial[k].data, (size_t)type.bytes) == 0;
    }
    return STATUS_OK;
}

Status eval_reduce_window(Step *step)
{
    Reduction reduction = reduction_new(step);
    Window window = op_window(step_scratch(step), step->op);
    Dims places = array_shape(step->results[0]);
    bool by_axis = false;
    if (dims_product(window.sizes) > LARGEST_PLAIN_WINDOW)
        TRY(initial_values_are_idempotent(&reduction, &by_axis));
    if (!by_axis)
        TRY(fold_windows(&reduction, window, places));
    /* Taking the last axis first keeps the row-major order. */
    for (int axis = places.count - 1; by_axis && axis >= 0; axis--)
        TRY(fold_one_axis(&reduction, window, axis, places.at[axis]));
    return give_results(&reduction);
}

/* For each position of the padded operand, the position in the operand itself, or -1. */
static Array padded_positions(Step *step, Array operand, Window window, Dims places)
{
    Array positions = array_shaped(step, array_shape(operand), type_i64(step->cx));
    int64_t *at = array_allocate(step, &positions);
    for (int64_t i = 0, count = array_count(operand); i < count; i++)
        at[i] = i;
    return window_pad(step, positions, &(int64_t){-1}, window, places);
}

Status eval_select_and_scatter(Step *step)
{
    Body *select = body_new(step, 0), *scatter = body_new(step, 1);
    const Type *element = body_argument_element(scatter, 0);
    Elements operand = elements_of(step->operands[0]);
    Elements source = elements_of(array_convert(step, step->operands[1], element));
    Array sums = array_filled(step, type_with_element(step->cx, step->operands[0].type, element),
                              array_convert(step, step->operands[2], element).data);
    Elements result = {source.type, sums.data, array_make_writable(step, &sums)};

    Window window = op_window(step_scratch(step), step->op);
    Array padded = padded_positions(step, step->operands[0], window, array_shape(step->operands[1]));
    WindowPositions windows = window_positions(step, padded, window, array_shape(step->operands[1]));
    for (int64_t w = 0; w < windows.count; w++) {
        int64_t selected = -1;
        for (int64_t k = 0; k < windows.size; k++) {
            int64_t candidate = ((const int64_t *)padded.data)[windows.starts[w] + windows.offsets[k]];
            if (candidate < 0)
                continue;
            if (selected >= 0) {
                select->arguments[0] = elements_get(&operand, selected);
                select->arguments[1] = elements_get(&operand, candidate);
                TRY(body_run(select));
            }
            if (selected < 0 || !select->results[0].integer)
                selected = candidate;
        }
        if (selected < 0)
            continue;
        scatter->arguments[0] = elements_get(&result, selected);
        scatter->arguments[1] = elements_get(&source, w);
        TRY(body_run(scatter));
        elements_set(&result, selected, scatter->results[0]);
    }
    step->results[0] = array_convert(step, sums, step->results[0].type->element);
    return STATUS_OK;
}
