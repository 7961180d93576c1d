/* Writing protocol buffers' wire format. Each function appends one field. */
#pragma once

#include "format/protobuf/wire.h"

void wire_put_integer(Text *out, int tag, int64_t value);
void wire_put_fixed32(Text *out, int tag, uint32_t bits);
void wire_put_bytes(Text *out, int tag, Bytes bytes);
void wire_put_string(Text *out, int tag, const char *string);

/* Around the fields of a nested message; the second takes what the first returns. */
size_t wire_begin(Text *out, int tag);
void wire_end(Text *out, size_t start);

/* The statement that follows writes the fields of a nested message, and must not jump out. */
#define WIRE_MESSAGE(out, tag)                                                                                         \
    for (size_t tag##_start = wire_begin(out, tag); tag##_start; wire_end(out, tag##_start), tag##_start = 0)
