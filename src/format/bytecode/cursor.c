#include "format/bytecode/cursor.h"

#include <string.h>

void cursor_fail(const Cursor *cursor, const char *format, ...)
{
    Source *source = cursor->source;
    if (source->failed)
        return;
    Text message = {.arena = source->cx->arena};
    va_list arguments;
    va_start(arguments, format);
    text_format_list(&message, format, arguments);
    va_end(arguments);
    error_at(source->cx, NULL, "%s, at byte %td: %s", source->file, cursor->at - source->contents.at,
             text_string(&message));
    source->failed = true;
}

Cursor take_part(Cursor *cursor, uint64_t size)
{
    if (size > cursor_left(cursor)) {
        cursor_fail(cursor, "the bytecode is cut short: expected %" PRIu64 " more bytes, found %zu", size,
                    cursor_left(cursor));
        size = 0;
    }
    cursor->at += size;
    return (Cursor){cursor->source, cursor->at - size, cursor->at};
}

static Bytes take_bytes(Cursor *cursor, uint64_t size)
{
    Cursor part = take_part(cursor, size);
    return (Bytes){part.at, cursor_left(&part)};
}

Bytes take_blob(Cursor *cursor)
{
    return take_bytes(cursor, take_varint(cursor));
}

Bytes take_terminated(Cursor *cursor)
{
    Bytes text = take_bytes(cursor, strnlen(cursor->at, cursor_left(cursor)));
    take_byte(cursor);
    return text;
}

static uint64_t take_little_endian(Cursor *cursor, int size)
{
    Bytes bytes = take_bytes(cursor, (uint64_t)size);
    uint64_t value = 0;
    memcpy(&value, bytes.at, bytes.size);
    return value;
}

unsigned take_byte(Cursor *cursor)
{
    return (unsigned)take_little_endian(cursor, 1);
}

/* The zeros at the bottom of the first byte count the bytes that follow it. */
uint64_t take_varint(Cursor *cursor)
{
    unsigned first = take_byte(cursor);
    if (first == 0)
        return take_little_endian(cursor, 8);
    int more = __builtin_ctz(first);
    return (take_little_endian(cursor, more) << 8 | first) >> (more + 1);
}

int64_t take_signed(Cursor *cursor)
{
    uint64_t zigzag = take_varint(cursor);
    return (int64_t)(zigzag >> 1 ^ (0 - (zigzag & 1)));
}

uint64_t take_flagged(Cursor *cursor, bool *flag)
{
    uint64_t value = take_varint(cursor);
    *flag = value & 1;
    return value >> 1;
}

int checked_count(const Cursor *cursor, uint64_t count)
{
    if (count <= cursor_left(cursor) && count <= INT32_MAX / 2)
        return (int)count;
    cursor_fail(cursor, "%" PRIu64 " items cannot fit in the %zu bytes that are left", count, cursor_left(cursor));
    return 0;
}

int take_count(Cursor *cursor)
{
    return checked_count(cursor, take_varint(cursor));
}

Dims take_dims(Cursor *cursor, Arena *arena)
{
    Dims dims = dims_new(arena, take_count(cursor));
    for (int i = 0; i < dims.count; i++)
        dims.at[i] = take_signed(cursor);
    return dims;
}

bool check_index(const Cursor *cursor, uint64_t index, int count, const char *what)
{
    if (index >= (uint64_t)count)
        cursor_fail(cursor, "%s %" PRIu64 " is referred to, but there are only %d", what, index, count);
    return !cursor->source->failed;
}

Cursor take_section(Cursor *cursor, unsigned *id)
{
    enum { IS_ALIGNED = 0x80 };
    unsigned first = take_byte(cursor);
    uint64_t size = take_varint(cursor);
    if (first & IS_ALIGNED) {
        uint64_t alignment = take_varint(cursor), offset = (uint64_t)(cursor->at - cursor->source->contents.at);
        if (alignment == 0 || alignment & (alignment - 1))
            cursor_fail(cursor, "a section's alignment is %" PRIu64 "; expected a power of two", alignment);
        take_part(cursor, (0 - offset) & (alignment - 1));
    }
    *id = first & ~(unsigned)IS_ALIGNED;
    return take_part(cursor, size);
}
