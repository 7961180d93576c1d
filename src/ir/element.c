#include "ir/element.h"

#include <string.h>

uint64_t element_bits(const Type *type, const void *data, int64_t position)
{
    const char *bytes = data;
    uint64_t bits = 0;
    switch (type_element_bytes(type)) {
    case 1: memcpy(&bits, bytes + position, 1); break;
    case 2: memcpy(&bits, bytes + 2 * position, 2); break;
    case 4: memcpy(&bits, bytes + 4 * position, 4); break;
    default: memcpy(&bits, bytes + 8 * position, 8); break;
    }
    return bits;
}

void element_set_bits(const Type *type, void *data, int64_t position, uint64_t bits)
{
    char *bytes = data;
    switch (type_element_bytes(type)) {
    case 1: memcpy(bytes + position, &bits, 1); break;
    case 2: memcpy(bytes + 2 * position, &bits, 2); break;
    case 4: memcpy(bytes + 4 * position, &bits, 4); break;
    default: memcpy(bytes + 8 * position, &bits, 8); break;
    }
}

const Type *element_of_code(Context *cx, ElementCode code)
{
    if (code.kind == TYPE_INTEGER)
        return type_integer(cx, code.detail, code.signedness);
    const Type *real = type_float(cx, (FloatKind)code.detail);
    return code.kind == TYPE_FLOAT ? real : type_complex(cx, real);
}

int64_t integer_wrap(const Type *type, int64_t value)
{
    return wrap_to_bits(value, (int)clamp64(type_element(type)->bits, 1, 64), type_is_unsigned(type));
}

int64_t element_integer(const Type *type, const void *data, int64_t position)
{
    return integer_wrap(type, (int64_t)element_bits(type, data, position));
}

void element_set_integer(const Type *type, void *data, int64_t position, int64_t value)
{
    element_set_bits(type, data, position, (uint64_t)integer_wrap(type, value));
}

double element_float(const Type *type, const void *data, int64_t position)
{
    return float_decode(type_element(type)->float_kind, element_bits(type, data, position));
}

void element_set_float(const Type *type, void *data, int64_t position, double value)
{
    element_set_bits(type, data, position, float_encode(type_element(type)->float_kind, value));
}
