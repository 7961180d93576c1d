#include "format/mlir/storage.h"

#include <string.h>

#include "ir/element.h"
#include "ir/spelling.h"

static const Type *part_type(const Type *tensor)
{
    return type_is_complex(tensor) ? tensor->element->element : tensor->element;
}

bool storage_supports(const Type *tensor)
{
    return type_is_static(tensor) && part_type(tensor)->bits > 0 && part_type(tensor)->bits <= 64;
}

/* MLIR gives a number the fewest whole bytes, with zeros above its width. */
static bool convert(Context *cx, const Type *tensor, int64_t elements, Bytes stored, Bytes *converted)
{
    const Type *part = part_type(tensor);
    int64_t count = dims_product(DIMS(elements, type_is_complex(tensor) ? 2 : 1));
    size_t step = (size_t)(part->bits + 7) / 8, bytes = (size_t)type_element_bytes(part);
    /* Older releases packed booleans eight to a byte. */
    bool packed = type_is_bool(tensor) && count > 1 && (int64_t)stored.size == divide_up(count, 8);
    if (!packed && (stored.size % step || (int64_t)(stored.size / step) != count))
        return false;
    *converted = stored;
    if ((size_t)part->bits == 8 * bytes)
        return true;

    char *data = arena_allocate_blob(cx->arena, (size_t)count * bytes);
    for (int64_t i = 0; i < count; i++) {
        uint64_t bits = 0;
        if (packed)
            bits = (unsigned char)stored.at[i / 8] >> i % 8;
        else
            memcpy(&bits, stored.at + (size_t)i * step, step);
        if (part->kind == TYPE_FLOAT)
            element_set_bits(part, data, i, bits & ((UINT64_C(1) << part->bits) - 1));
        else
            element_set_integer(part, data, i, (int64_t)bits);
    }
    *converted = (Bytes){data, (size_t)count * bytes};
    return true;
}

const Attribute *dense_from_storage(Context *cx, const Type *tensor, Bytes stored)
{
    Bytes data;
    if (convert(cx, tensor, type_element_count(tensor), stored, &data))
        return attribute_dense(cx, tensor, data.at);
    return convert(cx, tensor, 1, stored, &data) ? attribute_splat(cx, tensor, data.at) : NULL;
}

bool resource_from_storage(Context *cx, Attribute *resource, Bytes stored)
{
    return convert(cx, resource->type, type_element_count(resource->type), stored, &resource->bytes);
}

const Attribute *missing_resource(Context *cx, const Type *tensor, const char *name)
{
    Text text = {.arena = cx->arena};
    text_append(&text, "dense_resource<");
    name_write(&text, name);
    text_append(&text, ">");
    return attribute_unique(cx, (Attribute){ATTRIBUTE_OPAQUE, .type = tensor, .bytes = {text.at, text.size}});
}
