#include "format/flatbuffer/flatbuffer.h"

#include <string.h>

#include "format/encoding.h"

enum { SLOT_BYTES = 2, SLOTS_HEADER_BYTES = 4, READS_PER_BYTE = 16 };

static bool fail(FlatBuffer *buffer, uint64_t position, const char *fault)
{
    if (!buffer->fault) {
        buffer->fault = fault;
        buffer->fault_position = position;
    }
    return false;
}

static bool holds(FlatBuffer *buffer, uint64_t position, uint64_t size, const char *fault)
{
    return (position <= buffer->bytes.size && size <= buffer->bytes.size - position) || fail(buffer, position, fault);
}

static bool afford(FlatBuffer *buffer, size_t position, int64_t reads)
{
    buffer->allowance -= reads;
    return buffer->allowance >= 0 || fail(buffer, position, "the same parts are used far too often");
}

/* Where the offset at `position`, which is in bounds, leads. */
static size_t follow(const FlatBuffer *buffer, size_t position)
{
    return position + little_endian_read(buffer->bytes.at + position, FLAT_OFFSET_BYTES);
}

static FlatTable open_table(FlatBuffer *buffer, size_t position)
{
    FlatTable absent = {buffer};
    if (!holds(buffer, position, FLAT_OFFSET_BYTES, "a table lies past the end") || !afford(buffer, position, 1))
        return absent;
    size_t header = position - (size_t)little_endian_signed(buffer->bytes.at + position, FLAT_OFFSET_BYTES);
    if (header > buffer->bytes.size || buffer->bytes.size - header < SLOTS_HEADER_BYTES) {
        fail(buffer, position, "a table's layout lies outside the file");
        return absent;
    }
    int size = (int)little_endian_read(buffer->bytes.at + header, SLOT_BYTES);
    if (!holds(buffer, header, (uint64_t)size, "a table's layout runs past the end"))
        return absent;
    return (FlatTable){buffer, position, header + SLOTS_HEADER_BYTES, (size - SLOTS_HEADER_BYTES) / SLOT_BYTES};
}

/* 0 where the field is absent. */
static size_t field_position(FlatTable table, int slot, int width)
{
    if (slot >= table.slot_count)
        return 0;
    size_t offset = little_endian_read(table.buffer->bytes.at + table.slots + (size_t)slot * SLOT_BYTES, SLOT_BYTES);
    size_t position = table.position + offset;
    return offset && holds(table.buffer, position, (uint64_t)width, "a field lies past the end") ? position : 0;
}

static float float_at(const FlatBuffer *buffer, size_t position)
{
    uint32_t bits = (uint32_t)little_endian_read(buffer->bytes.at + position, sizeof bits);
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

FlatBuffer flat_buffer(Bytes bytes)
{
    return (FlatBuffer){bytes, .allowance = (int64_t)bytes.size * READS_PER_BYTE};
}

FlatTable flat_root(FlatBuffer *buffer)
{
    return holds(buffer, 0, FLAT_OFFSET_BYTES, "the file is too short") ? open_table(buffer, follow(buffer, 0))
                                                                        : (FlatTable){buffer};
}

int64_t flat_integer(FlatTable table, int slot, int width, int64_t otherwise)
{
    size_t position = field_position(table, slot, width);
    return position ? little_endian_signed(table.buffer->bytes.at + position, width) : otherwise;
}

float flat_float(FlatTable table, int slot)
{
    size_t position = field_position(table, slot, sizeof(float));
    return position ? float_at(table.buffer, position) : 0;
}

FlatTable flat_table(FlatTable table, int slot)
{
    size_t position = field_position(table, slot, FLAT_OFFSET_BYTES);
    return position ? open_table(table.buffer, follow(table.buffer, position)) : (FlatTable){table.buffer};
}

/* `field` is where its offset lies, or 0. */
static FlatVector open_vector(FlatBuffer *buffer, size_t field, int width)
{
    FlatVector absent = {buffer, .width = width};
    if (!field)
        return absent;
    size_t position = follow(buffer, field);
    if (!holds(buffer, position, FLAT_OFFSET_BYTES, "a vector lies past the end"))
        return absent;
    /* A count above INT32_MAX reads as negative, and so as a size that no file has. */
    int64_t count = little_endian_signed(buffer->bytes.at + position, FLAT_OFFSET_BYTES);
    position += FLAT_OFFSET_BYTES;
    if (!holds(buffer, position, (uint64_t)(count * width), "a vector runs past the end"))
        return absent;
    return (FlatVector){buffer, position, (int)count, width};
}

FlatVector flat_vector(FlatTable table, int slot, int width)
{
    FlatVector vector = open_vector(table.buffer, field_position(table, slot, FLAT_OFFSET_BYTES), width);
    if (!afford(table.buffer, vector.position, vector.count))
        vector.count = 0;
    return vector;
}

static Bytes vector_bytes(FlatVector vector)
{
    return vector.position ? (Bytes){vector.buffer->bytes.at + vector.position, (size_t)vector.count} : (Bytes){""};
}

Bytes flat_blob(FlatTable table, int slot)
{
    return vector_bytes(open_vector(table.buffer, field_position(table, slot, FLAT_OFFSET_BYTES), 1));
}

Bytes flat_string(FlatTable table, int slot)
{
    return vector_bytes(flat_vector(table, slot, 1));
}

Bytes flat_range(FlatBuffer *buffer, uint64_t position, uint64_t size)
{
    return holds(buffer, position, size, "data runs past the end") ? (Bytes){buffer->bytes.at + position, size}
                                                                   : (Bytes){buffer->bytes.at, 0};
}

static size_t element_position(FlatVector vector, int index)
{
    assert(index >= 0 && index < vector.count);
    return vector.position + (size_t)index * (size_t)vector.width;
}

int64_t flat_integer_at(FlatVector vector, int index)
{
    return little_endian_signed(vector.buffer->bytes.at + element_position(vector, index), vector.width);
}

float flat_float_at(FlatVector vector, int index)
{
    return float_at(vector.buffer, element_position(vector, index));
}

FlatTable flat_table_at(FlatVector vector, int index)
{
    return open_table(vector.buffer, follow(vector.buffer, element_position(vector, index)));
}

Bytes flat_blob_at(FlatVector vector, int index)
{
    return vector_bytes(open_vector(vector.buffer, element_position(vector, index), 1));
}
