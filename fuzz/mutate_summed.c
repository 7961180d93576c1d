/* Mutations of the formats that have checksums, which are put right afterwards. */
#include <zlib.h>

#include "folder.h"
#include "format/numpy/zip.h"
#include "format/protobuf/wire.h"
#include "format/tensorflow/schema.h"
#include "format/tensorflow/sorted_table.h"
#include "mutate.h"

enum { SUM_BYTES = 4, FOOTER_BYTES = 48 };

/* Wherever it stands in `file`, which is the mutation's own copy. */
static void replace_sum(Bytes file, uint32_t old, uint32_t fresh)
{
    for (size_t at = 0; at + SUM_BYTES <= file.size; at++)
        if (memcmp(file.at + at, &old, SUM_BYTES) == 0)
            memcpy((char *)file.at + at, &fresh, SUM_BYTES);
}

Bytes mutate_zip(Mutation *mutation, Bytes input)
{
    Context *cx = mutation->cx;
    Bytes file = pick(mutation, 8) ? mutate_in_place(mutation, input) : mutate_bytes(mutation, input);
    ZipMembers members = {0};
    (void)zip_list(cx, cx->arena, "", file, &members);
    for (int i = 0; i < members.count; i++) {
        Bytes contents = {0};
        if (zip_extract(cx, cx->arena, "", &members.at[i], &contents) != STATUS_OK && contents.size)
            replace_sum(file, members.at[i].checksum, (uint32_t)crc32_z(0, (const Bytef *)contents.at, contents.size));
    }
    return file;
}

static bool take_range(Bytes file, uint64_t offset, uint64_t size, Bytes *range)
{
    return wire_take_bytes(&file, offset, range) && wire_take_bytes(&file, size, range);
}

/* Takes a block's offset and size off `handle`. A byte for its compression and the checksum of both follow it. */
static Bytes repair_block(Bytes table, Bytes *handle)
{
    uint64_t offset, size;
    Bytes block;
    if (!wire_take_varint(handle, &offset) || !wire_take_varint(handle, &size) || size > table.size ||
        !take_range(table, offset, size + 1 + SUM_BYTES, &block))
        return (Bytes){"", 0};
    memcpy((char *)block.at + size + 1, &(uint32_t){masked_checksum((Bytes){block.at, size + 1})}, SUM_BYTES);
    return (Bytes){block.at, size};
}

static void repair_blocks(Bytes table)
{
    if (table.size < FOOTER_BYTES)
        return;
    Bytes footer = {table.at + table.size - FOOTER_BYTES, FOOTER_BYTES}, key, handle;
    repair_block(table, &footer);
    Bytes index = repair_block(table, &footer);
    for (uint64_t shared, key_size, handle_size;
         wire_take_varint(&index, &shared) && wire_take_varint(&index, &key_size) &&
         wire_take_varint(&index, &handle_size) && wire_take_bytes(&index, key_size, &key) &&
         wire_take_bytes(&index, handle_size, &handle);)
        repair_block(table, &handle);
}

static Bytes find_member(Bytes folder, const char *part_of_name)
{
    Member members[MOST_MEMBERS];
    for (int i = list_members(folder.at, folder.size, members); i--;)
        if (strstr(members[i].name, part_of_name))
            return (Bytes){folder.at + members[i].offset, members[i].size};
    return (Bytes){folder.at, 0};
}

static void repair_entry(Mutation *mutation, Bytes folder, Bytes value)
{
    enum { STRING = 7 }; /* whose length is summed as four bytes */
    Arena *arena = mutation->cx->arena;
    Wire entry = wire_open(value, NEW(arena, bool));
    Bytes shard =
        find_member(folder, arena_format(arena, "data-%05" PRId64, wire_integer(entry, TAG_BUNDLE_ENTRY_SHARD_ID)));
    Bytes data;
    uint64_t length;
    if (!take_range(shard, (uint64_t)wire_integer(entry, TAG_BUNDLE_ENTRY_OFFSET),
                    (uint64_t)wire_integer(entry, TAG_BUNDLE_ENTRY_SIZE), &data))
        return;
    if (wire_integer(entry, TAG_BUNDLE_ENTRY_DTYPE) == STRING && wire_take_varint(&data, &length))
        data = with_part(mutation, data, (Bytes){data.at, 0}, (Bytes){(const char *)&length, sizeof(uint32_t)});
    Wire sum = wire_field(entry, TAG_BUNDLE_ENTRY_CRC32C, WIRE_FIXED32);
    if (sum.tag)
        replace_sum(value, (uint32_t)sum.number, masked_checksum(data));
}

Bytes mutate_checkpoint(Mutation *mutation, Bytes input)
{
    Bytes part = find_member(input, pick(mutation, 3) ? ".index" : ".data");
    Bytes folder = with_part(mutation, input, part, mutate_in_place(mutation, part));
    Bytes table = find_member(folder, ".index");
    SortedTable entries = {0};
    repair_blocks(table);
    (void)sorted_table_read(mutation->cx->arena, table, &entries);
    for (int i = 0; i < entries.count; i++)
        repair_entry(mutation, folder, entries.at[i].value);
    repair_blocks(table);
    return folder;
}
