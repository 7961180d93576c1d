#include "format/flatbuffer/builder.h"

#include <string.h>

#include "format/flatbuffer/flatbuffer.h"
#include "support/text.h"

enum { LARGEST_JOINED_PIECE = 4096 };

typedef struct {
    Bytes content;
    FlatReference reference;
} Shared;

/* Its reference is 0 if the content is new. */
static Shared *find_shared(FlatBuilder *builder, Set *set, Bytes content)
{
    uint64_t hash = hash_bytes(0, content.at, content.size);
    Shared *shared = set_find(set, hash, same_bytes, &content);
    if (!shared) {
        shared = NEW(builder->arena, Shared);
        shared->content = (Bytes){arena_copy(builder->arena, content.at, content.size), content.size};
        set_add(builder->arena, set, hash, shared);
    }
    return shared;
}

static void store(char *at, uint64_t value, int width)
{
    for (int i = 0; i < width; i++)
        at[i] = (char)(value >> 8 * i);
}

static FlatReference prepend(FlatBuilder *builder, Bytes bytes)
{
    if (bytes.size)
        PUSH(builder->arena, builder->pieces, bytes);
    return builder->size += bytes.size;
}

static FlatReference prepend_word(FlatBuilder *builder, uint64_t word)
{
    char *bytes = arena_allocate(builder->arena, FLAT_OFFSET_BYTES, 1);
    store(bytes, word, FLAT_OFFSET_BYTES);
    return prepend(builder, (Bytes){bytes, FLAT_OFFSET_BYTES});
}

Bytes flat_padding(size_t size)
{
    static const char ZEROS[FLAT_ALIGNMENT];
    assert(size < sizeof ZEROS);
    return (Bytes){ZEROS, size};
}

/* So that the next `size` bytes start aligned. That holds from the buffer's start too, once flat_finish has
 * padded it. */
static void align_for(FlatBuilder *builder, size_t size, int alignment)
{
    prepend(builder, flat_padding(-(builder->size + size) % (size_t)alignment));
}

void flat_set_integer(FlatDraft *draft, int slot, int width, int64_t value, int64_t otherwise)
{
    assert(slot < FLAT_MOST_SLOTS);
    draft->values[slot] = value == otherwise ? 0 : (uint64_t)value;
    draft->widths[slot] = value == otherwise ? 0 : (uint8_t)width;
}

static uint32_t float_bits(float value)
{
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

void flat_set_float(FlatDraft *draft, int slot, float value)
{
    flat_set_integer(draft, slot, sizeof value, float_bits(value), 0);
}

void flat_set_reference(FlatDraft *draft, int slot, FlatReference reference)
{
    flat_set_integer(draft, slot, FLAT_OFFSET_BYTES, (int64_t)reference, 0);
    draft->references |= (reference ? 1U : 0) << slot;
}

typedef struct {
    uint16_t offsets[FLAT_MOST_SLOTS];
    int slot_count, size;
    bool has_long; /* a field of 8 bytes */
} Layout;

/* The widest fields come first, which leaves no gaps. */
static Layout lay_out(const FlatDraft *draft)
{
    Layout layout = {.size = FLAT_OFFSET_BYTES};
    for (int width = 8; width > 0; width /= 2)
        for (int slot = 0; slot < FLAT_MOST_SLOTS; slot++) {
            if (draft->widths[slot] != width)
                continue;
            layout.offsets[slot] = (uint16_t)layout.size;
            layout.size += width;
            layout.slot_count = (int)max64(layout.slot_count, slot + 1);
            layout.has_long |= width == 8;
        }
    return layout;
}

static FlatReference add_vtable(FlatBuilder *builder, const Layout *layout)
{
    char bytes[4 + 2 * FLAT_MOST_SLOTS];
    size_t size = 4 + 2 * (size_t)layout->slot_count;
    store(bytes, size, 2);
    store(bytes + 2, (uint64_t)layout->size, 2);
    for (int slot = 0; slot < layout->slot_count; slot++)
        store(&bytes[4 + 2 * slot], layout->offsets[slot], 2);
    Shared *shared = find_shared(builder, &builder->vtables, (Bytes){bytes, size});
    if (!shared->reference) {
        align_for(builder, size, 2);
        shared->reference = prepend(builder, shared->content);
    }
    return shared->reference;
}

FlatReference flat_add_table(FlatBuilder *builder, const FlatDraft *draft)
{
    static_assert(sizeof *draft == sizeof draft->values + sizeof draft->widths + sizeof draft->references,
                  "drafts are compared as bytes");
    Shared *shared = find_shared(builder, &builder->tables, (Bytes){(const char *)draft, sizeof *draft});
    if (shared->reference)
        return shared->reference;

    Layout layout = lay_out(draft);
    FlatReference vtable = add_vtable(builder, &layout);
    size_t size = (size_t)layout.size;
    align_for(builder, size - FLAT_OFFSET_BYTES, layout.has_long ? 8 : FLAT_OFFSET_BYTES);
    FlatReference table = builder->size + size;
    char *bytes = arena_allocate(builder->arena, size, 1);
    store(bytes, vtable - table, FLAT_OFFSET_BYTES);
    for (int slot = 0; slot < layout.slot_count; slot++) {
        uint64_t value = draft->values[slot], offset = layout.offsets[slot];
        store(bytes + offset, draft->references >> slot & 1 ? table - offset - value : value, draft->widths[slot]);
    }
    return shared->reference = prepend(builder, (Bytes){bytes, size});
}

/* `elements` may end with a terminator that `count` leaves out. */
static FlatReference add_vector(FlatBuilder *builder, Bytes elements, size_t count, int width)
{
    Text whole = {.arena = builder->arena};
    store(text_extend(&whole, FLAT_OFFSET_BYTES), count, FLAT_OFFSET_BYTES);
    text_append_bytes(&whole, elements.at, elements.size);
    Shared *shared = find_shared(builder, &builder->vectors, (Bytes){whole.at, whole.size});
    if (!shared->reference) {
        align_for(builder, elements.size, (int)max64(width, FLAT_OFFSET_BYTES));
        shared->reference = prepend(builder, shared->content);
    }
    return shared->reference;
}

FlatReference flat_add_string(FlatBuilder *builder, Bytes string)
{
    char *terminated = memcpy(arena_allocate(builder->arena, string.size + 1, 1), string.at, string.size);
    return add_vector(builder, (Bytes){terminated, string.size + 1}, string.size, 1);
}

FlatReference flat_add_integers(FlatBuilder *builder, const int64_t *integers, int count, int width)
{
    size_t size = (size_t)count * (size_t)width;
    char *bytes = arena_allocate(builder->arena, size, 1);
    for (int64_t i = 0; i < count; i++)
        store(bytes + i * width, (uint64_t)integers[i], width);
    /* Empty vectors are equal whatever their width, so they all get the widest alignment. */
    return add_vector(builder, (Bytes){bytes, size}, (size_t)count, count ? width : 8);
}

FlatReference flat_add_floats(FlatBuilder *builder, const double *floats, int count)
{
    int64_t *bits = NEW_ARRAY(builder->arena, int64_t, count);
    for (int i = 0; i < count; i++)
        bits[i] = float_bits((float)floats[i]);
    return flat_add_integers(builder, bits, count, sizeof(float));
}

FlatReference flat_add_references(FlatBuilder *builder, const FlatReference *references, int count)
{
    align_for(builder, 0, FLAT_OFFSET_BYTES);
    for (int i = count - 1; i >= 0; i--)
        prepend_word(builder, builder->size + FLAT_OFFSET_BYTES - references[i]);
    return prepend_word(builder, (uint64_t)count);
}

FlatReference flat_add_blob(FlatBuilder *builder, Bytes blob)
{
    align_for(builder, blob.size, FLAT_ALIGNMENT);
    prepend(builder, blob);
    return prepend_word(builder, blob.size);
}

Pieces flat_finish(FlatBuilder *builder, FlatReference root, const char *identifier)
{
    align_for(builder, FLAT_OFFSET_BYTES + strlen(identifier), FLAT_ALIGNMENT);
    prepend(builder, (Bytes){identifier, strlen(identifier)});
    prepend_word(builder, builder->size + FLAT_OFFSET_BYTES - root);

    Pieces pieces = {0};
    for (int i = builder->pieces.count - 1; i >= 0; i--) {
        Text joined = {.arena = builder->arena};
        for (; i >= 0 && builder->pieces.at[i].size <= LARGEST_JOINED_PIECE; i--)
            text_append_bytes(&joined, builder->pieces.at[i].at, builder->pieces.at[i].size);
        if (joined.size)
            PUSH(builder->arena, pieces, {joined.at, joined.size});
        if (i >= 0)
            PUSH(builder->arena, pieces, builder->pieces.at[i]);
    }
    return pieces;
}
