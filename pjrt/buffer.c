/* Arrays on the device: their types and their lifetimes. */
#include <stdlib.h>
#include <sys/mman.h>

#include "plugin.h"

enum { CACHE_LINE = 64, LARGE_BYTES = 4 << 20, PAGE_BYTES = 4096, NUMBER_OF_TOKEN = 23 };

static const Event DELETED = {"the array has been deleted or donated"};

static const int ELEMENT_NUMBERS[] = {
    [TENSEL_BOOL] = 1,        [TENSEL_I8] = 2,           [TENSEL_I16] = 3,
    [TENSEL_I32] = 4,         [TENSEL_I64] = 5,          [TENSEL_U8] = 6,
    [TENSEL_U16] = 7,         [TENSEL_U32] = 8,          [TENSEL_U64] = 9,
    [TENSEL_F16] = 10,        [TENSEL_F32] = 11,         [TENSEL_F64] = 12,
    [TENSEL_BF16] = 13,       [TENSEL_COMPLEX_F32] = 14, [TENSEL_COMPLEX_F64] = 15,
    [TENSEL_F8E5M2] = 16,     [TENSEL_F8E4M3FN] = 17,    [TENSEL_F8E4M3B11FNUZ] = 18,
    [TENSEL_F8E5M2FNUZ] = 19, [TENSEL_F8E4M3FNUZ] = 20,  [TENSEL_I4] = 21,
    [TENSEL_U4] = 22,         [TENSEL_I2] = 24,          [TENSEL_U2] = 25,
    [TENSEL_F8E4M3] = 26,     [TENSEL_F8E3M4] = 27,      [TENSEL_F8E8M0FNU] = 28,
    [TENSEL_F4E2M1FN] = 29,
};

int element_number(tensel_element element)
{
    return ELEMENT_NUMBERS[element];
}

Error *type_from_pjrt(int element, Integers shape, tensel_type *type)
{
    static const int64_t EMPTY[] = {0};
    if (element == NUMBER_OF_TOKEN) {
        *type = (tensel_type){TENSEL_BOOL, 1, EMPTY};
        return NULL;
    }
    if (shape.count > TENSEL_MAX_RANK)
        return error_new(CODE_UNIMPLEMENTED, "an array has %zu axes; the most is %d", shape.count, TENSEL_MAX_RANK);
    for (size_t i = 0; element && i < sizeof ELEMENT_NUMBERS / sizeof *ELEMENT_NUMBERS; i++)
        if (ELEMENT_NUMBERS[i] == element) {
            *type = (tensel_type){(tensel_element)i, (int)shape.count, shape.at};
            return NULL;
        }
    return error_new(CODE_UNIMPLEMENTED, "tensel lacks PJRT's element type %d", element);
}

/* A large array comes fresh from the system each time, and in small pages the faults would cost more than the work. */
static void *allocate(size_t size)
{
    void *data;
    if (posix_memalign(&data, size >= LARGE_BYTES ? PAGE_BYTES : CACHE_LINE, size ? size : 1) != 0)
        return NULL;
    if (size >= LARGE_BYTES)
        (void)madvise(data, size, MADV_HUGEPAGE);
    return data;
}

Error *buffer_new(Client *client, tensel_type type, Buffer **buffer)
{
    size_t size = tensel_type_bytes(type);
    Buffer *made = malloc(sizeof *made + (size_t)type.rank * sizeof(int64_t));
    void *data = made ? allocate(size) : NULL;
    if (!data) {
        free(made);
        return error_new(CODE_RESOURCE_EXHAUSTED, "out of memory for an array of %zu bytes", size);
    }
    *made = (Buffer){client, data, size, .holds = 1, .references = 2, .type = {type.element, type.rank, made->shape}};
    for (int i = 0; i < type.rank; i++)
        made->shape[i] = type.shape[i];
    *buffer = made;
    return NULL;
}

static void drop_reference(Buffer *buffer)
{
    if (atomic_fetch_sub(&buffer->references, 1) == 1)
        free(buffer);
}

Error *buffer_hold(Buffer *buffer)
{
    for (int holds = atomic_load(&buffer->holds); holds > 0 && !atomic_load(&buffer->deleted);)
        if (atomic_compare_exchange_weak(&buffer->holds, &holds, holds + 1))
            return NULL;
    return error_new(CODE_INVALID_ARGUMENT, "%s", DELETED.failure);
}

void buffer_release(Buffer *buffer)
{
    if (atomic_fetch_sub(&buffer->holds, 1) == 1) {
        free(buffer->data);
        drop_reference(buffer);
    }
}

void buffer_discard(Buffer *buffer)
{
    if (!atomic_exchange(&buffer->deleted, true))
        buffer_release(buffer);
}

void buffer_free(Buffer *buffer)
{
    if (buffer) {
        buffer_discard(buffer);
        drop_reference(buffer);
    }
}

static Buffer *subject(void *arguments)
{
    return ((Query *)arguments)->subject;
}

Error *buffer_destroy(void *arguments)
{
    buffer_free(subject(arguments));
    return NULL;
}

Error *buffer_delete(void *arguments)
{
    buffer_discard(subject(arguments));
    return NULL;
}

Error *buffer_lend(void *arguments)
{
    return buffer_hold(subject(arguments));
}

Error *buffer_take_back(void *arguments)
{
    buffer_release(subject(arguments));
    return NULL;
}

Error *buffer_is_deleted(void *arguments)
{
    ((Query *)arguments)->flag = atomic_load(&subject(arguments)->deleted);
    return NULL;
}

Error *buffer_ready(void *arguments)
{
    ((Query *)arguments)->object = atomic_load(&subject(arguments)->deleted) ? &DELETED : &SUCCESS;
    return NULL;
}

Error *buffer_element(void *arguments)
{
    ((Query *)arguments)->number = element_number(subject(arguments)->type.element);
    return NULL;
}

Error *buffer_shape(void *arguments)
{
    tensel_type type = subject(arguments)->type;
    ((Query *)arguments)->span = (Span){type.shape, (size_t)type.rank};
    return NULL;
}

Error *buffer_size(void *arguments)
{
    ((Query *)arguments)->count = subject(arguments)->size;
    return NULL;
}

Error *buffer_place(void *arguments)
{
    ((Query *)arguments)->object = subject(arguments)->client;
    return NULL;
}

Error *buffer_address(void *arguments)
{
    Buffer *buffer = subject(arguments);
    TRY(buffer_hold(buffer));
    ((Query *)arguments)->object = buffer->data;
    buffer_release(buffer);
    return NULL;
}
