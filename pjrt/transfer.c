/* Copying arrays from and to the caller's memory, in any layout. */
#include <string.h>

#include "plugin.h"

/* In bytes. */
typedef struct {
    int64_t at[TENSEL_MAX_RANK];
} Strides;

static size_t element_bytes(tensel_type type)
{
    return tensel_type_bytes((tensel_type){type.element});
}

/* NULL stands for row-major order. */
static Error *strides_of(const MemoryLayout *layout, tensel_type type, Strides *strides)
{
    if (layout && (layout->kind != LAYOUT_AXES || layout->tile_count || layout->values.count != (size_t)type.rank))
        return error_new(CODE_UNIMPLEMENTED, "tensel knows only layouts that give an order of the axes");
    *strides = (Strides){0};
    int64_t step = (int64_t)element_bytes(type);
    for (int i = 0; i < type.rank; i++) {
        int64_t axis = layout ? layout->values.at[i] : type.rank - 1 - i;
        if (axis < 0 || axis >= type.rank)
            return error_new(CODE_INVALID_ARGUMENT, "a layout names an axis that the array lacks");
        strides->at[axis] = step;
        step *= type.shape[axis];
    }
    return NULL;
}

static Strides row_major(tensel_type type)
{
    Strides strides;
    strides_of(NULL, type, &strides);
    return strides;
}

static Error *buffer_as_asked(Client *client, int element, Integers shape, const MemoryLayout *layout, Buffer **buffer)
{
    tensel_type type;
    TRY(type_from_pjrt(element, shape, &type));
    Strides asked, dense = row_major(type);
    TRY(strides_of(layout, type, &asked));
    if (memcmp(&asked, &dense, sizeof asked) != 0)
        return error_new(CODE_UNIMPLEMENTED, "tensel keeps every array in row-major order");
    return buffer_new(client, type, buffer);
}

typedef struct {
    const int64_t *shape, *to_strides, *from_strides;
    int rank;     /* without the last axes, where these are dense on both sides */
    size_t piece; /* the bytes that those cover */
} Copy;

static void copy_from_axis(const Copy *copy, int axis, char *to, const char *from)
{
    if (axis == copy->rank) {
        memcpy(to, from, copy->piece);
        return;
    }
    for (int64_t i = 0; i < copy->shape[axis]; i++)
        copy_from_axis(copy, axis + 1, to + i * copy->to_strides[axis], from + i * copy->from_strides[axis]);
}

static void copy_strided(tensel_type type, void *to, const int64_t *to_strides, const void *from,
                         const int64_t *from_strides)
{
    Copy copy = {type.shape, to_strides, from_strides, type.rank, element_bytes(type)};
    while (copy.rank && to_strides[copy.rank - 1] == (int64_t)copy.piece &&
           from_strides[copy.rank - 1] == (int64_t)copy.piece)
        copy.piece *= (size_t)type.shape[--copy.rank];
    if (tensel_type_bytes(type))
        copy_from_axis(&copy, 0, to, from);
}

/* The caller has a narrow integer in the low bits of its byte, where tensel extends it to fill the byte. */
static void fill_high_bits(tensel_element element, uint8_t *data, size_t count, bool extend)
{
    int bits = element == TENSEL_I4 || element == TENSEL_U4 ? 4 : element == TENSEL_I2 || element == TENSEL_U2 ? 2 : 0;
    int sign = extend && (element == TENSEL_I4 || element == TENSEL_I2) ? 1 << (bits - 1) : 0;
    for (size_t i = 0; bits && i < count; i++)
        data[i] = (uint8_t)(((data[i] & ((1 << bits) - 1)) ^ sign) - sign);
}

Error *buffer_from_host(void *arguments)
{
    FromHost *request = arguments;
    TRY(buffer_as_asked(request->client, request->element, request->shape, request->layout, &request->buffer));
    Buffer *buffer = request->buffer;
    tensel_type type = buffer->type;
    Strides dense = row_major(type);
    copy_strided(type, buffer->data, dense.at, request->data, request->strides.count ? request->strides.at : dense.at);
    fill_high_bits(type.element, buffer->data, buffer->size, true);
    request->done = &SUCCESS;
    return NULL;
}

Error *buffer_to_host(void *arguments)
{
    ToHost *request = arguments;
    Buffer *buffer = request->buffer;
    if (!request->destination) {
        request->size = buffer->size;
        request->done = &SUCCESS;
        return NULL;
    }
    if (request->size < buffer->size)
        return error_new(CODE_INVALID_ARGUMENT, "an array of %zu bytes does not fit into %zu", buffer->size,
                         request->size);
    Strides asked, dense = row_major(buffer->type);
    TRY(strides_of(buffer->size ? request->layout : NULL, buffer->type, &asked));
    TRY(buffer_hold(buffer));
    copy_strided(buffer->type, request->destination, asked.at, buffer->data, dense.at);
    fill_high_bits(buffer->type.element, request->destination, buffer->size, false);
    buffer_release(buffer);
    request->done = &SUCCESS;
    return NULL;
}

Error *buffer_copy(void *arguments)
{
    CopyBuffer *request = arguments;
    Buffer *buffer = request->buffer;
    TRY(buffer_hold(buffer));
    Error *error = buffer_new(buffer->client, buffer->type, &request->copy);
    if (!error)
        memcpy(request->copy->data, buffer->data, buffer->size);
    buffer_release(buffer);
    return error;
}

Error *buffer_create(void *arguments)
{
    CreateBuffer *request = arguments;
    TRY(buffer_as_asked(request->client, request->element, request->shape, request->layout, &request->buffer));
    /* Not every byte is a valid boolean or narrow number. */
    memset(request->buffer->data, 0, request->buffer->size);
    return NULL;
}
