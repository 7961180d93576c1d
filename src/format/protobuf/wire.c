#include "format/protobuf/wire.h"

bool wire_take_varint(Bytes *rest, uint64_t *value)
{
    *value = 0;
    for (int shift = 0; shift < 64 && rest->size; shift += 7) {
        unsigned char byte = (unsigned char)*rest->at++;
        rest->size--;
        *value |= (uint64_t)(byte & 0x7F) << shift;
        if (byte < 0x80)
            return true;
    }
    return false;
}

bool wire_take_bytes(Bytes *rest, uint64_t size, Bytes *taken)
{
    if (size > rest->size)
        return false;
    *taken = (Bytes){rest->at, size};
    if (size)
        *rest = (Bytes){rest->at + size, rest->size - size};
    return true;
}

void append_varint(Text *text, uint64_t value)
{
    for (; value >= 0x80; value >>= 7)
        *text_extend(text, 1) = (char)(value | 0x80);
    *text_extend(text, 1) = (char)value;
}

static Wire absent(bool *damaged)
{
    return (Wire){damaged, {"", 0}};
}

Wire wire_open(Bytes message, bool *damaged)
{
    *damaged |= message.size > INT32_MAX;
    return message.size > INT32_MAX ? absent(damaged) : (Wire){damaged, message, .kind = WIRE_BYTES};
}

static bool take_number(Bytes *rest, WireKind kind, uint64_t *number)
{
    Bytes fixed;
    if (kind == WIRE_VARINT)
        return wire_take_varint(rest, number);
    if ((kind != WIRE_FIXED32 && kind != WIRE_FIXED64) || !wire_take_bytes(rest, kind == WIRE_FIXED32 ? 4 : 8, &fixed))
        return false;
    *number = little_endian(fixed);
    return true;
}

static bool take_field(Bytes *rest, Wire *field)
{
    uint64_t key, size;
    if (!wire_take_varint(rest, &key) || key >> 3 == 0 || key > UINT32_MAX)
        return false;
    field->tag = (int)(key >> 3);
    field->kind = (WireKind)(key & 7);
    if (field->kind != WIRE_BYTES)
        return take_number(rest, field->kind, &field->number);
    return wire_take_varint(rest, &size) && wire_take_bytes(rest, size, &field->bytes);
}

bool wire_next(Wire *rest, Wire *field)
{
    *field = absent(rest->damaged);
    if (!rest->bytes.size)
        return false;
    if (take_field(&rest->bytes, field))
        return true;
    *rest->damaged = true;
    return false;
}

static bool next_of_kind(Wire *rest, int tag, WireKind kind, Wire *field)
{
    while (wire_next(rest, field)) {
        if (field->tag == tag && field->kind == kind)
            return true;
        *rest->damaged |= field->tag == tag;
    }
    return false;
}

bool wire_next_tagged(Wire *rest, int tag, Wire *field)
{
    return next_of_kind(rest, tag, WIRE_BYTES, field);
}

Wire wire_field(Wire message, int tag, WireKind kind)
{
    Wire last = absent(message.damaged);
    for (Wire field; next_of_kind(&message, tag, kind, &field);)
        last = field;
    return last;
}

Wire wire_message(Wire message, int tag)
{
    return wire_field(message, tag, WIRE_BYTES);
}

int64_t wire_integer(Wire message, int tag)
{
    return (int64_t)wire_field(message, tag, WIRE_VARINT).number;
}

Dims wire_numbers(Arena *arena, Wire message, int tag, WireKind kind)
{
    VECTOR(int64_t) numbers = {0};
    for (Wire field; wire_next(&message, &field);) {
        if (field.tag != tag)
            continue;
        if (field.kind == kind)
            PUSH(arena, numbers, (int64_t)field.number);
        else if (field.kind != WIRE_BYTES)
            *message.damaged = true;
        while (field.bytes.size) {
            *message.damaged |= !take_number(&field.bytes, kind, &field.number);
            if (*message.damaged)
                return NO_DIMS;
            PUSH(arena, numbers, (int64_t)field.number);
        }
    }
    return (Dims){numbers.at, numbers.count};
}

Wire wire_lookup(Wire message, int tag, Bytes key)
{
    Wire value = absent(message.damaged);
    FOR_EACH_FIELD (entry, message, tag)
        if (bytes_equal(wire_message(entry, MAP_KEY).bytes, key))
            value = wire_message(entry, MAP_VALUE);
    return value;
}
