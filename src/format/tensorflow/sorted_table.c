#include "format/tensorflow/sorted_table.h"

#include <stdlib.h>

#include "format/protobuf/wire.h"
#include "support/crc32c.h"

/* A block is followed by a byte for its compression and the checksum of both. */
enum { FOOTER_BYTES = 48, MAGIC_BYTES = 8, WORD_BYTES = 4, UNCOMPRESSED = 0, SNAPPY = 1 };
/* Keys share their prefixes, so without a limit a small file could fill the memory. */
enum { LONGEST_KEY = 4096 };
#define TABLE_MAGIC 0xDB4775248B80FB57U

static const char DAMAGED[] = "is truncated or damaged";

uint32_t masked_checksum(Bytes bytes)
{
    uint32_t crc = crc32c(bytes);
    return (crc >> 15 | crc << 17) + 0xA282EAD8U;
}

/* An element is a literal, which has distance 0, or a copy of earlier output. */
static bool take_snappy_element(Bytes *rest, uint64_t *length, uint64_t *distance)
{
    enum { LITERAL, NEAR_COPY, COPY, FAR_COPY, FIRST_LONG_LITERAL = 60 };
    Bytes tag, extra;
    if (!wire_take_bytes(rest, 1, &tag))
        return false;
    uint64_t kind = little_endian(tag) & 3, upper = little_endian(tag) >> 2;
    bool long_literal = kind == LITERAL && upper >= FIRST_LONG_LITERAL;
    if (!wire_take_bytes(rest, long_literal ? upper - FIRST_LONG_LITERAL + 1 : kind == FAR_COPY ? 4 : kind, &extra))
        return false;
    *length = long_literal ? little_endian(extra) + 1 : kind == NEAR_COPY ? 4 + (upper & 7) : upper + 1;
    *distance = kind == LITERAL ? 0 : little_endian(extra) | (kind == NEAR_COPY ? upper >> 3 << 8 : 0);
    return kind == LITERAL || *distance;
}

bool snappy_decompress(Arena *arena, Bytes compressed, Bytes *plain)
{
    enum { MOST_GROWTH = 22 }; /* three bytes copy at most 64 */
    uint64_t size, done = 0, length, distance;
    if (!wire_take_varint(&compressed, &size) || size / MOST_GROWTH > compressed.size)
        return false;
    char *out = arena_allocate_blob(arena, size);
    for (Bytes literal; compressed.size; done += length) {
        if (!take_snappy_element(&compressed, &length, &distance) || length > size - done || distance > done)
            return false;
        if (!distance && !wire_take_bytes(&compressed, length, &literal))
            return false;
        for (uint64_t i = 0; i < length; i++)
            out[done + i] = distance ? out[done + i - distance] : literal.at[i];
    }
    *plain = (Bytes){out, size};
    return done == size;
}

static const char *add_entries(Arena *arena, Bytes block, SortedTable *table)
{
    if (block.size < WORD_BYTES)
        return DAMAGED;
    uint64_t restarts = little_endian_read(block.at + block.size - WORD_BYTES, WORD_BYTES);
    if (restarts >= block.size / WORD_BYTES)
        return DAMAGED;
    block.size -= (restarts + 1) * WORD_BYTES;
    for (TableEntry entry = {{"", 0}}; block.size;) {
        uint64_t shared, fresh, value_size;
        Bytes suffix;
        if (!wire_take_varint(&block, &shared) || !wire_take_varint(&block, &fresh) ||
            !wire_take_varint(&block, &value_size) || shared > entry.key.size ||
            !wire_take_bytes(&block, fresh, &suffix) || !wire_take_bytes(&block, value_size, &entry.value) ||
            shared + fresh > LONGEST_KEY)
            return DAMAGED;
        char *key = memcpy(arena_allocate(arena, 1, shared + fresh + 1), entry.key.at, shared);
        memcpy(key + shared, suffix.at, fresh);
        entry.key = (Bytes){key, shared + fresh};
        PUSH(arena, *table, entry);
    }
    return NULL;
}

/* `handle` is its offset and size. Blocks follow each other, so none may start before `*end`, which moves on. */
static const char *read_block(Arena *arena, Bytes file, Bytes handle, uint64_t *end, SortedTable *table)
{
    uint64_t offset, size;
    Bytes skipped, block, compression, checksum;
    if (!wire_take_varint(&handle, &offset) || !wire_take_varint(&handle, &size) || offset < *end ||
        !wire_take_bytes(&file, offset, &skipped) || !wire_take_bytes(&file, size, &block) ||
        !wire_take_bytes(&file, 1, &compression) || !wire_take_bytes(&file, WORD_BYTES, &checksum))
        return DAMAGED;
    *end = offset + size;
    if (masked_checksum((Bytes){block.at, block.size + 1}) != little_endian(checksum))
        return "is damaged: a block does not match its checksum";
    if (*compression.at != UNCOMPRESSED && (*compression.at != SNAPPY || !snappy_decompress(arena, block, &block)))
        return "has a block that cannot be decompressed";
    return add_entries(arena, block, table);
}

const char *sorted_table_read(Arena *arena, Bytes file, SortedTable *table)
{
    if (file.size < FOOTER_BYTES || little_endian_read(file.at + file.size - MAGIC_BYTES, MAGIC_BYTES) != TABLE_MAGIC)
        return "is truncated, or is no checkpoint's index";
    Bytes footer = {file.at + file.size - FOOTER_BYTES, FOOTER_BYTES - MAGIC_BYTES};
    uint64_t metadata_offset, metadata_size, index_end = 0, end = 0;
    if (!wire_take_varint(&footer, &metadata_offset) || !wire_take_varint(&footer, &metadata_size))
        return DAMAGED;
    SortedTable blocks = {0};
    const char *fault = read_block(arena, file, footer, &index_end, &blocks);
    for (int i = 0; i < blocks.count && !fault; i++)
        fault = read_block(arena, file, blocks.at[i].value, &end, table);
    return fault;
}

static int compare_keys(const void *key, const void *entry)
{
    Bytes a = *(const Bytes *)key, b = ((const TableEntry *)entry)->key;
    int order = memcmp(a.at, b.at, a.size < b.size ? a.size : b.size);
    return order ? order : (a.size > b.size) - (a.size < b.size);
}

const Bytes *sorted_table_find(SortedTable table, Bytes key)
{
    const TableEntry *entry =
        table.count ? bsearch(&key, table.at, (size_t)table.count, sizeof *entry, compare_keys) : NULL;
    return entry ? &entry->value : NULL;
}

static void append_word(Text *file, size_t number)
{
    little_endian_append(file, number, WORD_BYTES);
}

/* No key shares a prefix, so a search may start at each. The block's offset and size go to `handle`. */
static void write_block(Text *file, const TableEntry *entries, int count, Text *handle)
{
    size_t start = file->size;
    Text restarts = {.arena = file->arena};
    append_word(&restarts, 0);
    for (int i = 0; i < count; i++) {
        if (i)
            append_word(&restarts, file->size - start);
        append_varint(file, 0);
        append_varint(file, entries[i].key.size);
        append_varint(file, entries[i].value.size);
        text_append_bytes(file, entries[i].key.at, entries[i].key.size);
        text_append_bytes(file, entries[i].value.at, entries[i].value.size);
    }
    text_append_bytes(file, restarts.at, restarts.size);
    append_word(file, restarts.size / WORD_BYTES);
    append_varint(handle, start);
    append_varint(handle, file->size - start);
    *text_extend(file, 1) = UNCOMPRESSED;
    append_word(file, masked_checksum((Bytes){file->at + start, file->size - start}));
}

/* One block of entries, an empty one of metadata, and the index. */
Bytes sorted_table_write(Arena *arena, SortedTable table)
{
    qsort(table.at, (size_t)table.count, sizeof *table.at, compare_keys);
    Text file = {.arena = arena}, handle = {.arena = arena}, footer = {.arena = arena};
    write_block(&file, table.at, table.count, &handle);
    write_block(&file, NULL, 0, &footer);
    write_block(&file, &(TableEntry){table.at[table.count - 1].key, {handle.at, handle.size}}, 1, &footer);
    while (footer.size < FOOTER_BYTES - MAGIC_BYTES)
        *text_extend(&footer, 1) = 0;
    text_append_bytes(&file, footer.at, footer.size);
    little_endian_append(&file, TABLE_MAGIC, MAGIC_BYTES);
    return (Bytes){file.at, file.size};
}
