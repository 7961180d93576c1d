#include "support/dims.h"

#include "support/text.h"

Dims dims_new(Arena *arena, int count)
{
    return (Dims){NEW_ARRAY(arena, int64_t, count), count};
}

Dims dims_filled(Arena *arena, int count, int64_t value)
{
    Dims dims = dims_new(arena, count);
    for (int i = 0; i < count; i++)
        dims.at[i] = value;
    return dims;
}

Dims dims_range(Arena *arena, int64_t first, int count)
{
    Dims dims = dims_new(arena, count);
    for (int i = 0; i < count; i++)
        dims.at[i] = first + i;
    return dims;
}

Dims dims_copy(Arena *arena, Dims dims)
{
    return (Dims){arena_copy(arena, dims.at, (size_t)dims.count * sizeof *dims.at), dims.count};
}

Dims dims_join(Arena *arena, Dims first, Dims second)
{
    Dims joined = dims_new(arena, first.count + second.count);
    for (int i = 0; i < first.count; i++)
        joined.at[i] = first.at[i];
    for (int i = 0; i < second.count; i++)
        joined.at[first.count + i] = second.at[i];
    return joined;
}

Dims dims_with(Arena *arena, Dims dims, int position, int64_t value)
{
    return dims_spliced(arena, dims, position, 1, DIMS(value));
}

Dims dims_without(Arena *arena, Dims dims, int position)
{
    return dims_spliced(arena, dims, position, 1, NO_DIMS);
}

Dims dims_inserted(Arena *arena, Dims dims, int position, int64_t value)
{
    return dims_spliced(arena, dims, position, 0, DIMS(value));
}

Dims dims_appended(Arena *arena, Dims dims, int64_t value)
{
    return dims_join(arena, dims, DIMS(value));
}

Dims dims_spliced(Arena *arena, Dims dims, int position, int removed, Dims inserted)
{
    Dims head = dims_join(arena, dims_part(dims, 0, position), inserted);
    return dims_join(arena, head, dims_part(dims, position + removed, dims.count));
}

Dims dims_part(Dims dims, int first, int end)
{
    return end > first ? (Dims){dims.at + first, end - first} : NO_DIMS;
}

Dims dims_pick(Arena *arena, Dims dims, Dims positions)
{
    Dims picked = dims_new(arena, positions.count);
    for (int i = 0; i < positions.count; i++)
        picked.at[i] = dims.at[positions.at[i]];
    return picked;
}

Dims dims_complement(Arena *arena, int rank, Dims axes)
{
    Dims others = {NEW_ARRAY(arena, int64_t, rank), 0};
    for (int axis = 0; axis < rank; axis++)
        if (!dims_contain(axes, axis))
            others.at[others.count++] = axis;
    return others;
}

Dims dims_inverse(Arena *arena, Dims permutation)
{
    Dims inverse = dims_new(arena, permutation.count);
    for (int i = 0; i < permutation.count; i++)
        inverse.at[permutation.at[i]] = i;
    return inverse;
}

static int64_t saturating_product(int64_t a, int64_t b)
{
    int64_t product;
    return __builtin_mul_overflow(a, b, &product) ? INT64_MAX : product;
}

Dims dims_strides(Arena *arena, Dims shape)
{
    Dims strides = dims_new(arena, shape.count);
    int64_t stride = 1;
    for (int i = shape.count - 1; i >= 0; i--) {
        strides.at[i] = stride;
        stride = saturating_product(stride, shape.at[i]);
    }
    return strides;
}

bool dims_equal(Dims a, Dims b)
{
    if (a.count != b.count)
        return false;
    for (int i = 0; i < a.count; i++)
        if (a.at[i] != b.at[i])
            return false;
    return true;
}

bool dims_all(Dims dims, int64_t value)
{
    for (int i = 0; i < dims.count; i++)
        if (dims.at[i] != value)
            return false;
    return true;
}

bool dims_is_identity(Dims permutation)
{
    for (int i = 0; i < permutation.count; i++)
        if (permutation.at[i] != i)
            return false;
    return true;
}

bool dims_ascend(Dims dims)
{
    for (int i = 1; i < dims.count; i++)
        if (dims.at[i] < dims.at[i - 1])
            return false;
    return true;
}

int dims_find(Dims dims, int64_t value)
{
    for (int i = 0; i < dims.count; i++)
        if (dims.at[i] == value)
            return i;
    return -1;
}

int64_t dims_product(Dims dims)
{
    int64_t product = 1;
    for (int i = 0; i < dims.count; i++)
        product = saturating_product(product, dims.at[i]);
    return product;
}

int64_t dims_product_between(Dims dims, int first, int end)
{
    return dims_product(dims_part(dims, first, end));
}

bool dims_advance(Dims index, Dims shape)
{
    for (int i = shape.count - 1; i >= 0; i--) {
        if (++index.at[i] < shape.at[i])
            return true;
        index.at[i] = 0;
    }
    return false;
}

const char *dims_text(Arena *arena, Dims dims)
{
    Text text = {.arena = arena};
    text_append(&text, "[");
    for (int i = 0; i < dims.count; i++) {
        text_append(&text, i ? ", " : "");
        if (dims.at[i] == DYNAMIC)
            text_append(&text, "?");
        else
            text_format(&text, "%" PRId64, dims.at[i]);
    }
    text_append(&text, "]");
    return text_string(&text);
}
