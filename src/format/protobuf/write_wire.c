#include "format/protobuf/write_wire.h"

static void put_tag(Text *out, int tag, WireKind kind)
{
    append_varint(out, (uint64_t)tag << 3 | kind);
}

void wire_put_integer(Text *out, int tag, int64_t value)
{
    put_tag(out, tag, WIRE_VARINT);
    append_varint(out, (uint64_t)value);
}

void wire_put_fixed32(Text *out, int tag, uint32_t bits)
{
    put_tag(out, tag, WIRE_FIXED32);
    text_append_bytes(out, &bits, sizeof bits);
}

void wire_put_bytes(Text *out, int tag, Bytes bytes)
{
    put_tag(out, tag, WIRE_BYTES);
    append_varint(out, bytes.size);
    text_append_bytes(out, bytes.at, bytes.size);
}

void wire_put_string(Text *out, int tag, const char *string)
{
    wire_put_bytes(out, tag, string_bytes(string));
}

size_t wire_begin(Text *out, int tag)
{
    put_tag(out, tag, WIRE_BYTES);
    return out->size;
}

/* The length is appended, and then moved to the front. */
void wire_end(Text *out, size_t start)
{
    enum { MOST_VARINT_BYTES = 10 };
    char length[MOST_VARINT_BYTES];
    size_t end = out->size;
    append_varint(out, end - start);
    size_t size = out->size - end;
    memcpy(length, out->at + end, size);
    memmove(out->at + start + size, out->at + start, end - start);
    memcpy(out->at + start, length, size);
}
