/* Moving elements, all by one strided copy. */
#include "eval/array.h"

#include "eval/scalar.h"

Array array_shaped(Step *step, Dims shape, const Type *element)
{
    return (Array){type_tensor(step->cx, shape, element)};
}

View array_view(Step *step, Array array)
{
    Dims shape = array_shape(array);
    /* The strides of an empty array may be too large to multiply, and are never followed. */
    Arena *scratch = step_scratch(step);
    return (View){0, array_count(array) ? dims_strides(scratch, shape) : dims_new(scratch, shape.count)};
}

void view_reverse(View *view, Dims shape, int64_t axis)
{
    view->start += (shape.at[axis] - 1) * view->strides.at[axis];
    view->strides.at[axis] *= -1;
}

const int64_t *view_positions(Step *step, View view, Dims shape)
{
    int64_t count = dims_product(shape);
    int64_t *positions = NEW_ARRAY(step_scratch(step), int64_t, count);
    if (count == 0)
        return positions;
    positions[0] = view.start;
    int64_t filled = 1;
    for (int axis = shape.count - 1; axis >= 0; axis--) {
        for (int64_t i = filled; i < filled * shape.at[axis]; i++)
            positions[i] = positions[i - filled] + view.strides.at[axis];
        filled *= shape.at[axis];
    }
    return positions;
}

int64_t array_index(Array array, int64_t position)
{
    ScalarType type = scalar_type(array.type);
    int64_t index = scalar_load(&type, array.data, position).integer;
    return type.domain == DOMAIN_UNSIGNED && index < 0 ? INT64_MAX : index;
}

Dims array_indices(Step *step, Array array)
{
    Dims indices = dims_new(step_scratch(step), (int)min64(array_count(array), INT32_MAX));
    for (int i = 0; i < indices.count; i++)
        indices.at[i] = array_index(array, i);
    return indices;
}

/* One loop of a copy, with its steps in bytes. */
typedef struct {
    int64_t size, to_step, from_step;
} CopyLoop;

static void copy_loops(char *to, const char *from, const CopyLoop *loops, int count, int bytes)
{
    CopyLoop loop = loops[0];
    if (count > 1) {
        for (int64_t i = 0; i < loop.size; i++)
            copy_loops(to + i * loop.to_step, from + i * loop.from_step, loops + 1, count - 1, bytes);
    } else if (loop.to_step == bytes && loop.from_step == bytes) {
        memcpy(to, from, (size_t)(loop.size * bytes));
    } else {
        for (int64_t i = 0; i < loop.size; i++)
            scalar_move(to + i * loop.to_step, from + i * loop.from_step, bytes);
    }
}

static void copy_view(void *target, View to, Array source, View from, Dims shape)
{
    if (dims_product(shape) == 0)
        return;
    int bytes = type_element_bytes(source.type);
    /* Each further loop at least doubles a size that fits in memory. */
    CopyLoop loops[64] = {{1, 0, 0}};
    int last = 0;
    for (int axis = 0; axis < shape.count; axis++) {
        if (shape.at[axis] == 1)
            continue;
        CopyLoop loop = {shape.at[axis], to.strides.at[axis] * bytes, from.strides.at[axis] * bytes};
        if (loops[last].to_step == loop.size * loop.to_step && loops[last].from_step == loop.size * loop.from_step)
            loop.size *= loops[last].size;
        else
            last++;
        loops[last] = loop;
    }
    copy_loops((char *)target + to.start * bytes, (const char *)source.data + from.start * bytes, loops, last + 1,
               bytes);
}

Array array_from_view(Step *step, const Type *type, Array source, View view)
{
    Array result = {type};
    void *data = array_allocate(step, &result);
    copy_view(data, array_view(step, result), source, view, type->shape);
    return result;
}

void array_write_view(Step *step, void *target, View view, Array source)
{
    copy_view(target, view, source, array_view(step, source), array_shape(source));
}

Array array_filled(Step *step, const Type *type, const void *element)
{
    Array result = {type};
    void *data = array_allocate(step, &result);
    int bytes = type_element_bytes(type);
    copy_loops(data, element, &(CopyLoop){array_count(result), bytes, 0}, 1, bytes);
    return result;
}

Array array_zeros(Step *step, const Type *type)
{
    Array zeros =
        array_filled(step, type_with_element(step->cx, type, expressed_element(type)), &(Scalar){.parts = {0}});
    return array_convert(step, zeros, type->element);
}

Array array_from_attribute(Step *step, const Attribute *dense)
{
    if (dense->splat && type_element_count(dense->type) > 1)
        return array_filled(step, dense->type, dense->bytes.at);
    return (Array){dense->type, dense->bytes.at};
}

Array array_transpose(Step *step, Array array, Dims permutation)
{
    if (dims_is_identity(permutation))
        return array;
    Arena *scratch = step_scratch(step);
    const Type *type = type_tensor(step->cx, dims_pick(scratch, array_shape(array), permutation), array.type->element);
    return array_from_view(step, type, array,
                           (View){0, dims_pick(scratch, array_view(step, array).strides, permutation)});
}

Array array_part(Step *step, Array array, int64_t axis, int64_t start, int64_t size)
{
    Dims shape = dims_with(step_scratch(step), array_shape(array), (int)axis, size);
    View view = array_view(step, array);
    view.start = start * view.strides.at[axis];
    return array_from_view(step, type_tensor(step->cx, shape, array.type->element), array, view);
}

Array array_concatenate(Step *step, const Type *type, const Array *parts, int count, int64_t axis)
{
    Array result = {type};
    void *data = array_allocate(step, &result);
    View view = array_view(step, result);
    for (int i = 0; i < count; i++) {
        array_write_view(step, data, view, parts[i]);
        view.start += array_shape(parts[i]).at[axis] * view.strides.at[axis];
    }
    return result;
}

Array array_pad(Step *step, Array array, const void *padding, Dims shape, Dims low, Dims spacing)
{
    if (dims_equal(shape, array_shape(array)) && dims_all(low, 0) && dims_all(spacing, 1))
        return array;
    Array result = array_filled(step, type_tensor(step->cx, shape, array.type->element), padding);
    View from = array_view(step, array), to = array_view(step, result);
    Dims kept = dims_new(step_scratch(step), shape.count);
    for (int axis = 0; axis < shape.count; axis++) {
        int64_t first = low.at[axis] < 0 ? divide_down(-(low.at[axis] + 1), spacing.at[axis]) + 1 : 0;
        if (first >= array_shape(array).at[axis])
            return result;
        int64_t landing = low.at[axis] + first * spacing.at[axis];
        if (landing >= shape.at[axis])
            return result;
        kept.at[axis] =
            min64(array_shape(array).at[axis] - first, divide_up(shape.at[axis] - landing, spacing.at[axis]));
        from.start += first * from.strides.at[axis];
        to.start += landing * to.strides.at[axis];
        to.strides.at[axis] *= kept.at[axis] > 1 ? spacing.at[axis] : 0;
    }
    copy_view(array_make_writable(step, &result), to, array, from, kept);
    return result;
}
