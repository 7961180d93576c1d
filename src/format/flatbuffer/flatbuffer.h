/* Reads a FlatBuffer in place, trusting none of it. What lies out of bounds reads as absent and sets `fault`, so a
 * caller may check once after many reads. */
#pragma once

#include "support/base.h"

typedef struct {
    Bytes bytes;
    const char *fault;     /* the first one; NULL while all is well */
    size_t fault_position; /* in bytes */
    int64_t allowance;     /* tables share their parts, so a small file could describe endless work */
} FlatBuffer;

/* An absent table has `position` 0, and no fields. */
typedef struct {
    FlatBuffer *buffer;
    size_t position;
    size_t slots; /* where the offsets of its fields are */
    int slot_count;
} FlatTable;

/* An absent vector is empty. */
typedef struct {
    FlatBuffer *buffer;
    size_t position;
    int count;
    int width; /* of an element, in bytes */
} FlatVector;

enum { FLAT_OFFSET_BYTES = 4 };

FlatBuffer flat_buffer(Bytes bytes);
FlatTable flat_root(FlatBuffer *buffer);

/* A signed field of `width` bytes. */
int64_t flat_integer(FlatTable table, int slot, int width, int64_t otherwise);
float flat_float(FlatTable table, int slot);
FlatTable flat_table(FlatTable table, int slot);
FlatVector flat_vector(FlatTable table, int slot, int width);
/* A vector of bytes that the caller will not go through, unlike a string. */
Bytes flat_blob(FlatTable table, int slot);
Bytes flat_string(FlatTable table, int slot);
/* `size` bytes at a position that the file itself gave. */
Bytes flat_range(FlatBuffer *buffer, uint64_t position, uint64_t size);

/* `index` is below the vector's count. */
int64_t flat_integer_at(FlatVector vector, int index);
float flat_float_at(FlatVector vector, int index);
FlatTable flat_table_at(FlatVector vector, int index);
Bytes flat_blob_at(FlatVector vector, int index);
