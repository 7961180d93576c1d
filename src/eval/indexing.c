/* Gather and scatter: windows of an operand, at places that a tensor of indices gives. */
#include "dialect/stablehlo/dimensions.h"
#include "eval/array.h"
#include "eval/body.h"
#include "eval/rules.h"

/* The "packed" array is a gather's result or a scatter's update: it holds one window for each index vector. */
typedef struct {
    IndexingDimensions axes;
    Array indices;
    Dims operand_shape, operand_strides;
    Dims window_shape; /* one entry for each axis of the operand */
    int64_t window_size;
    const int64_t *operand_offsets, *packed_offsets; /* of each element of a window */
    int64_t count;                                   /* of windows */
    const int64_t *vector_starts, *packed_starts;    /* of each window */
    Dims indices_strides;
} Indexing;

static Indexing indexing_new(Step *step, Array operand, Array indices, Array packed)
{
    Arena *scratch = step_scratch(step);
    Indexing indexing = {indexing_dimensions(step->op), indices, array_shape(operand),
                         array_view(step, operand).strides};
    IndexingDimensions axes = indexing.axes;
    Dims packed_strides = array_view(step, packed).strides;
    int rank = indexing.operand_shape.count;

    Dims sizes = dims_pick(scratch, array_shape(packed), axes.window);
    Dims spanned = dims_complement(scratch, rank, dims_join(scratch, axes.collapsed, axes.operand_batching));
    indexing.window_shape = dims_filled(scratch, rank, 1);
    for (int i = 0; i < spanned.count; i++)
        indexing.window_shape.at[spanned.at[i]] = sizes.at[i];
    indexing.window_size = dims_product(sizes);
    indexing.operand_offsets = view_positions(step, (View){0, indexing.operand_strides}, indexing.window_shape);
    indexing.packed_offsets = view_positions(step, (View){0, dims_pick(scratch, packed_strides, axes.window)}, sizes);

    /* An index vector that lies past the last axis has one component. */
    Dims indices_shape = array_shape(indices), strides = dims_strides(scratch, indices_shape);
    indexing.indices_strides = dims_join(scratch, strides, DIMS(0));
    Dims vector_axes = dims_complement(scratch, indices_shape.count, DIMS(axes.index_vector_dimension));
    Dims batch_axes = dims_complement(scratch, array_shape(packed).count, axes.window);
    Dims batch = dims_pick(scratch, array_shape(packed), batch_axes);
    indexing.count = dims_product(batch);
    indexing.vector_starts = view_positions(step, (View){0, dims_pick(scratch, strides, vector_axes)}, batch);
    indexing.packed_starts = view_positions(step, (View){0, dims_pick(scratch, packed_strides, batch_axes)}, batch);
    return indexing;
}

/* The index in the operand at which window `number` starts, before any clamping. */
static void window_start(const Indexing *indexing, int64_t number, Dims start)
{
    const IndexingDimensions *axes = &indexing->axes;
    for (int axis = 0; axis < start.count; axis++)
        start.at[axis] = 0;
    int64_t component_stride = indexing->indices_strides.at[axes->index_vector_dimension];
    for (int i = 0; i < axes->index_map.count; i++)
        start.at[axes->index_map.at[i]] =
            array_index(indexing->indices, indexing->vector_starts[number] + i * component_stride);

    Dims shape = array_shape(indexing->indices);
    for (int axis = shape.count - 1; axes->indices_batching.count && axis >= 0; axis--) {
        if (axis == axes->index_vector_dimension)
            continue;
        int pair = dims_find(axes->indices_batching, axis);
        if (pair >= 0)
            start.at[axes->operand_batching.at[pair]] = number % shape.at[axis];
        number /= shape.at[axis];
    }
}

Status eval_gather(Step *step)
{
    Array operand = step->operands[0], *result = &step->results[0];
    /* A collapsed axis of size zero leaves nothing to read. */
    if (array_count(operand) == 0 || array_count(*result) == 0) {
        *result = array_zeros(step, result->type);
        return STATUS_OK;
    }
    char *data = array_allocate(step, result);
    int bytes = type_element_bytes(operand.type);
    Indexing indexing = indexing_new(step, operand, step->operands[1], *result);
    Dims start = dims_new(step_scratch(step), indexing.operand_shape.count);
    for (int64_t w = 0; w < indexing.count; w++) {
        window_start(&indexing, w, start);
        int64_t first = 0;
        for (int axis = 0; axis < start.count; axis++)
            first += clamp64(start.at[axis], 0, indexing.operand_shape.at[axis] - indexing.window_shape.at[axis]) *
                     indexing.operand_strides.at[axis];
        for (int64_t k = 0; k < indexing.window_size; k++)
            scalar_move(data + (indexing.packed_starts[w] + indexing.packed_offsets[k]) * bytes,
                        (const char *)operand.data + (first + indexing.operand_offsets[k]) * bytes, bytes);
    }
    return STATUS_OK;
}

/* The position of the operand's element at start + within, or -1 if there is none. */
static int64_t position_inside(const Indexing *indexing, Dims start, Dims within)
{
    int64_t position = 0;
    for (int axis = 0; axis < start.count; axis++) {
        if (start.at[axis] < -within.at[axis] || start.at[axis] >= indexing->operand_shape.at[axis] - within.at[axis])
            return -1;
        position += (start.at[axis] + within.at[axis]) * indexing->operand_strides.at[axis];
    }
    return position;
}

/* Of a window that sticks out, the elements inside are still updated. */
static Status scatter_windows(Step *step, Body *body, const Elements *targets, const Elements *updates)
{
    int count = step->op->results.count;
    Indexing indexing = indexing_new(step, step->operands[0], step->operands[count], step->operands[count + 1]);
    Dims start = dims_new(step_scratch(step), indexing.operand_shape.count);
    Dims within = dims_new(step_scratch(step), start.count);
    for (int64_t w = 0; w < indexing.count; w++) {
        window_start(&indexing, w, start);
        for (int64_t k = 0; k < indexing.window_size; k++, dims_advance(within, indexing.window_shape)) {
            int64_t position = position_inside(&indexing, start, within);
            if (position < 0)
                continue;
            for (int i = 0; i < count; i++) {
                body->arguments[i] = elements_get(&targets[i], position);
                body->arguments[count + i] =
                    elements_get(&updates[i], indexing.packed_starts[w] + indexing.packed_offsets[k]);
            }
            TRY(body_run(body));
            for (int i = 0; i < count; i++)
                elements_set(&targets[i], position, body->results[i]);
        }
    }
    return STATUS_OK;
}

Status eval_scatter(Step *step)
{
    int count = step->op->results.count;
    Body *body = body_new(step, 0);
    Elements *targets = NEW_ARRAY(step_scratch(step), Elements, count);
    Elements *updates = NEW_ARRAY(step_scratch(step), Elements, count);
    for (int i = 0; i < count; i++) {
        const Type *element = body_argument_element(body, i);
        step->results[i] = array_convert(step, step->operands[i], element);
        void *data = array_make_writable(step, &step->results[i]);
        targets[i] = (Elements){scalar_type(element), data, data};
        updates[i] = elements_of(array_convert(step, step->operands[count + 1 + i], element));
    }
    return array_count(step->operands[count + 1]) ? scatter_windows(step, body, targets, updates) : STATUS_OK;
}
