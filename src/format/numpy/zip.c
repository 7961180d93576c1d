#include "format/numpy/zip.h"

#include <limits.h>
#include <string.h>

#define ZLIB_CONST
#include <zlib.h>

#include "format/encoding.h"

/* The records of PKWARE's APPNOTE.TXT, section 4.3: signatures, and the sizes of their fixed parts. */
enum { LOCAL = 0x04034B50, ENTRY = 0x02014B50, END = 0x06054B50, END64 = 0x06064B50, LOCATOR = 0x07064B50 };
enum { LOCAL_BYTES = 30, ENTRY_BYTES = 46, END_BYTES = 22, END64_BYTES = 56, LOCATOR_BYTES = 20 };
enum { METHOD_STORED = 0, METHOD_DEFLATED = 8, FLAG_ENCRYPTED = 1, FLAG_UTF8 = 1 << 11 };
enum { EXTRA_ZIP64 = 1, VERSION_ZIP64 = 45, FIRST_OF_JANUARY_1980 = 0x21, DEFLATE_BEST_RATIO = 1032 };

/* NULL unless a whole record of this kind starts at `offset`. */
static const char *record_at(Bytes contents, uint64_t offset, uint32_t signature, size_t size)
{
    bool fits = offset <= contents.size && size <= contents.size - offset;
    return fits && little_endian_read(contents.at + offset, 4) == signature ? contents.at + offset : NULL;
}

bool zip_recognize(Bytes contents)
{
    return record_at(contents, 0, LOCAL, 4) || record_at(contents, 0, END, 4) || record_at(contents, 0, END64, 4);
}

static bool find_directory(Bytes contents, uint64_t *offset, uint64_t *count)
{
    /* A comment may follow the last record. */
    for (size_t back = END_BYTES; back <= contents.size && back <= END_BYTES + UINT16_MAX; back++) {
        const char *end = record_at(contents, contents.size - back, END, END_BYTES);
        if (!end)
            continue;
        const char *locator = record_at(contents, contents.size - back - LOCATOR_BYTES, LOCATOR, LOCATOR_BYTES);
        const char *wide = locator ? record_at(contents, little_endian_read(locator + 8, 8), END64, END64_BYTES) : NULL;
        *count = wide ? little_endian_read(wide + 32, 8) : little_endian_read(end + 10, 2);
        *offset = wide ? little_endian_read(wide + 48, 8) : little_endian_read(end + 16, 4);
        return true;
    }
    return false;
}

/* The zip64 extra field holds, in order, the numbers whose own 32 bits are all ones. */
static void widen(Bytes extra, uint64_t *numbers, int count)
{
    for (size_t at = 0, end; at + 4 <= extra.size; at = end) {
        end = at + 4 + little_endian_read(extra.at + at + 2, 2);
        if (little_endian_read(extra.at + at, 2) != EXTRA_ZIP64 || end > extra.size)
            continue;
        at += 4;
        for (int i = 0; i < count && at + 8 <= end; i++)
            if (numbers[i] == UINT32_MAX) {
                numbers[i] = little_endian_read(extra.at + at, 8);
                at += 8;
            }
    }
}

/* Moves `offset` on to the next entry. */
static bool read_entry(Arena *arena, Bytes contents, uint64_t *offset, ZipMember *member)
{
    const char *entry = record_at(contents, *offset, ENTRY, ENTRY_BYTES);
    if (!entry)
        return false;
    size_t name_size = little_endian_read(entry + 28, 2), extra_size = little_endian_read(entry + 30, 2);
    *offset += ENTRY_BYTES + name_size + extra_size + little_endian_read(entry + 32, 2);
    if (*offset > contents.size)
        return false;

    enum { SIZE, STORED_SIZE, POSITION };
    uint64_t numbers[] = {little_endian_read(entry + 24, 4), little_endian_read(entry + 20, 4),
                          little_endian_read(entry + 42, 4)};
    widen((Bytes){entry + ENTRY_BYTES + name_size, extra_size}, numbers, COUNT_OF(numbers));
    const char *local = record_at(contents, numbers[POSITION], LOCAL, LOCAL_BYTES);
    if (!local)
        return false;
    uint64_t start =
        numbers[POSITION] + LOCAL_BYTES + little_endian_read(local + 26, 2) + little_endian_read(local + 28, 2);
    if (start > contents.size || numbers[STORED_SIZE] > contents.size - start)
        return false;
    *member = (ZipMember){.name = arena_format(arena, "%.*s", (int)name_size, entry + ENTRY_BYTES),
                          .stored = {contents.at + start, numbers[STORED_SIZE]},
                          .size = numbers[SIZE],
                          .checksum = (uint32_t)little_endian_read(entry + 16, 4),
                          .method = (int)little_endian_read(entry + 10, 2),
                          .flags = (int)little_endian_read(entry + 8, 2)};
    return true;
}

Status zip_list(Context *cx, Arena *arena, const char *file, Bytes contents, ZipMembers *members)
{
    uint64_t offset, count;
    if (!find_directory(contents, &offset, &count))
        return error_at(cx, NULL, "%s is cut short: its zip directory is missing", file);
    size_t stored = 0;
    for (uint64_t i = 0; i < count; i++) {
        ZipMember member;
        if (!read_entry(arena, contents, &offset, &member))
            return error_at(cx, NULL, "%s is damaged: entry %" PRIu64 " of its zip directory leads nowhere", file, i);
        /* Entries that share their bytes would expand without bound. */
        if ((stored += member.stored.size) > contents.size)
            return error_at(cx, NULL, "%s is damaged: entry %" PRIu64 " of its zip directory overlaps others", file, i);
        PUSH(arena, *members, member);
    }
    return STATUS_OK;
}

static voidpf allocate_for_zlib(voidpf arena, uInt count, uInt size)
{
    return arena_allocate_blob(arena, (size_t)count * size);
}

static void release_for_zlib(voidpf arena, voidpf memory)
{
    (void)arena;
    (void)memory;
}

static bool inflate_member(Arena *arena, const ZipMember *member, Bytes *contents)
{
    if (member->size / DEFLATE_BEST_RATIO > member->stored.size)
        return false;
    Bytef *output = arena_allocate_blob(arena, member->size);
    z_stream stream = {.next_in = (const Bytef *)member->stored.at,
                       .next_out = output,
                       .zalloc = allocate_for_zlib,
                       .zfree = release_for_zlib,
                       .opaque = arena};
    int state = inflateInit2(&stream, -MAX_WBITS);
    while (state == Z_OK) {
        stream.avail_in = (uInt)min64((int64_t)(member->stored.size - stream.total_in), INT_MAX);
        stream.avail_out = (uInt)min64((int64_t)(member->size - stream.total_out), INT_MAX);
        state = inflate(&stream, Z_NO_FLUSH);
    }
    *contents = (Bytes){(const char *)output, stream.total_out};
    return state == Z_STREAM_END;
}

static uint32_t extend_checksum(uint32_t checksum, Bytes bytes)
{
    return bytes.size ? (uint32_t)crc32_z(checksum, (const Bytef *)bytes.at, bytes.size) : checksum;
}

Status zip_extract(Context *cx, Arena *arena, const char *place, const ZipMember *member, Bytes *contents)
{
    if (member->flags & FLAG_ENCRYPTED)
        return error_at(cx, NULL, "%s is encrypted", place);
    if (member->method != METHOD_STORED && member->method != METHOD_DEFLATED)
        return error_at(cx, NULL, "%s is compressed with zip method %d; only deflate can be read", place,
                        member->method);
    *contents = member->stored;
    if (member->method == METHOD_DEFLATED && !inflate_member(arena, member, contents))
        return error_at(cx, NULL, "%s is damaged: it does not decompress", place);
    if (contents->size != member->size || extend_checksum(0, *contents) != member->checksum)
        return error_at(cx, NULL, "%s is damaged: its checksum is wrong", place);
    return STATUS_OK;
}

typedef struct {
    uint64_t value;
    int size;
} Number;

#define APPEND_NUMBERS(text, ...) append_numbers(text, (Number[]){__VA_ARGS__}, COUNT_OF(((Number[]){__VA_ARGS__})))

static void append_numbers(Text *text, const Number *numbers, int count)
{
    for (int i = 0; i < count; i++)
        little_endian_append(text, numbers[i].value, numbers[i].size);
}

/* The fields that a local header and a directory entry share. Sizes are always left to the zip64 field. */
static void append_description(Text *text, uint32_t checksum, size_t name_size, size_t extra_size)
{
    APPEND_NUMBERS(text, {VERSION_ZIP64, 2}, {FLAG_UTF8, 2}, {METHOD_STORED, 2}, {0, 2}, {FIRST_OF_JANUARY_1980, 2},
                   {checksum, 4}, {UINT32_MAX, 4}, {UINT32_MAX, 4}, {name_size, 2}, {extra_size, 2});
}

Status zip_add(Context *cx, ZipWriter *writer, const char *name, Pieces contents)
{
    size_t name_size = strlen(name);
    if (name_size > UINT16_MAX)
        return error_at(cx, NULL, "a name of %zu bytes is too long for a zip archive", name_size);
    uint64_t size = 0;
    uint32_t checksum = 0;
    for (int i = 0; i < contents.count; i++) {
        size += contents.at[i].size;
        checksum = extend_checksum(checksum, contents.at[i]);
    }

    Arena *arena = writer->directory.arena;
    Text local = {.arena = arena}, *entry = &writer->directory;
    APPEND_NUMBERS(&local, {LOCAL, 4});
    append_description(&local, checksum, name_size, 4 + 16);
    text_append(&local, name);
    APPEND_NUMBERS(&local, {EXTRA_ZIP64, 2}, {16, 2}, {size, 8}, {size, 8});
    PUSH(arena, *writer->pieces, {local.at, local.size});
    for (int i = 0; i < contents.count; i++)
        PUSH(arena, *writer->pieces, contents.at[i]);

    APPEND_NUMBERS(entry, {ENTRY, 4}, {VERSION_ZIP64, 2});
    append_description(entry, checksum, name_size, 4 + 24);
    APPEND_NUMBERS(entry, {0, 2}, {0, 2}, {0, 2}, {0, 4}, {UINT32_MAX, 4});
    text_append(entry, name);
    APPEND_NUMBERS(entry, {EXTRA_ZIP64, 2}, {24, 2}, {size, 8}, {size, 8}, {writer->offset, 8});
    writer->offset += local.size + size;
    writer->count++;
    return STATUS_OK;
}

void zip_finish(ZipWriter *writer)
{
    Text *text = &writer->directory;
    uint64_t size = text->size, offset = writer->offset, count = writer->count;
    if (count >= UINT16_MAX || offset + size >= UINT32_MAX) {
        APPEND_NUMBERS(text, {END64, 4}, {END64_BYTES - 12, 8}, {VERSION_ZIP64, 2}, {VERSION_ZIP64, 2}, {0, 4}, {0, 4},
                       {count, 8}, {count, 8}, {size, 8}, {offset, 8});
        APPEND_NUMBERS(text, {LOCATOR, 4}, {0, 4}, {offset + size, 8}, {1, 4});
        count = size = offset = UINT64_MAX;
    }
    APPEND_NUMBERS(text, {END, 4}, {0, 2}, {0, 2}, {count, 2}, {count, 2}, {size, 4}, {offset, 4}, {0, 2});
    PUSH(text->arena, *writer->pieces, {text->at, text->size});
}
