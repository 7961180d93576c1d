/* Protocol buffers' wire format, read in place and on demand.
 *
 * Damage sticks: a field that runs past its message, or is of another kind than the one asked for, sets a flag and
 * reads as absent. So every loop ends, and only whoever would report a result or another error checks the flag. */
#pragma once

#include <string.h>

#include "format/encoding.h"
#include "support/dims.h"
#include "support/table.h"
#include "support/text.h"

typedef enum { WIRE_VARINT = 0, WIRE_FIXED64 = 1, WIRE_BYTES = 2, WIRE_FIXED32 = 5 } WireKind;

/* One field; or a message, which is a field of bytes. An absent field has tag 0 and reads as zero or empty. */
typedef struct {
    bool *damaged;
    Bytes bytes;
    uint64_t number;
    int tag;
    WireKind kind;
} Wire;

/* Refuses, as damaged, a message of 2 GiB or more. */
Wire wire_open(Bytes message, bool *damaged);
/* Takes the next field off the front of `rest`; false at the end. */
bool wire_next(Wire *rest, Wire *field);

/* Visits the fields of bytes with this tag. */
#define FOR_EACH_FIELD(field, message, tag)                                                                            \
    for (Wire field, field##_rest = (message); wire_next_tagged(&field##_rest, tag, &field);)
bool wire_next_tagged(Wire *rest, int tag, Wire *field);

/* The last field with this tag, as bytes or a message, or as a varint. */
Wire wire_message(Wire message, int tag);
int64_t wire_integer(Wire message, int tag);
/* The same for any kind. */
Wire wire_field(Wire message, int tag, WireKind kind);
/* The bits of a repeated field of numbers, packed or not. */
Dims wire_numbers(Arena *arena, Wire message, int tag, WireKind kind);

/* A map is a repeated message of these two fields. */
enum { MAP_KEY = 1, MAP_VALUE = 2 };
/* In a map from strings to messages or strings. */
Wire wire_lookup(Wire message, int tag, Bytes key);

/* Takes a varint, or `size` bytes, off the front of `rest`. False if there is none. */
bool wire_take_varint(Bytes *rest, uint64_t *value);
bool wire_take_bytes(Bytes *rest, uint64_t size, Bytes *taken);
void append_varint(Text *text, uint64_t value);

/* Of at most 8 bytes. */
static inline uint64_t little_endian(Bytes bytes)
{
    return little_endian_read(bytes.at, (int)bytes.size);
}

static inline Bytes string_bytes(const char *string)
{
    return (Bytes){string, strlen(string)};
}

static inline bool bytes_are(Bytes bytes, const char *string)
{
    return bytes_equal(bytes, string_bytes(string));
}
