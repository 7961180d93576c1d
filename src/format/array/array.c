#include "format/array/array.h"

#include <string.h>

#include "ir/element.h"

void *array_copy_data(Arena *arena, const Type *type, const void *data)
{
    size_t size = (size_t)type_bytes(type);
    unsigned char *copy = arena_allocate_blob(arena, size);
    if (size)
        memcpy(copy, data, size);
    if (type_is_bool(type))
        for (size_t i = 0; i < size; i++)
            copy[i] = copy[i] != 0;
    return copy;
}

static bool convert_integers(const Type *from, const void *source, const Type *to, void *target, int64_t count)
{
    bool signs_differ = type_is_unsigned(from) != type_is_unsigned(to);
    for (int64_t i = 0; i < count; i++) {
        int64_t value = element_integer(from, source, i);
        if (integer_wrap(to, value) != value || (value < 0 && signs_differ))
            return false;
        element_set_integer(to, target, i, value);
    }
    return true;
}

void *named_array_convert(Arena *arena, const NamedArray *array, const Type *to)
{
    const Type *from = array->type->element;
    int64_t count = type_element_count(array->type);
    void *converted = arena_allocate_blob(arena, (size_t)count * (size_t)type_element_bytes(to));
    if (type_is_integer(from))
        return convert_integers(from, array->data, to, converted, count) ? converted : NULL;
    if (type_is_complex(from)) {
        from = from->element;
        to = to->element;
        count *= 2;
    }
    for (int64_t i = 0; i < count; i++)
        element_set_float(to, converted, i, element_float(from, array->data, i));
    return converted;
}
