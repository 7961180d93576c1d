/* Conversions between elements. */
#include "eval/scalar.h"

#include <math.h>

ScalarType scalar_type(const Type *type)
{
    const Type *element = type_element(type);
    ScalarType scalar = {DOMAIN_SIGNED, element->bits, type_element_bytes(element), element->float_kind};
    if (element->kind == TYPE_COMPLEX) {
        scalar.domain = DOMAIN_COMPLEX;
        scalar.float_kind = element->element->float_kind;
    } else if (element->kind == TYPE_FLOAT) {
        scalar.domain = DOMAIN_REAL;
    } else if (type_is_unsigned(element)) {
        scalar.domain = type_is_bool(element) ? DOMAIN_BOOLEAN : DOMAIN_UNSIGNED;
    }
    return scalar;
}

static double round_to(FloatKind kind, double value)
{
    return kind == FLOAT_F32 ? (float)value : float_decode(kind, float_encode(kind, value));
}

Scalar scalar_narrow(const ScalarType *type, Scalar value)
{
    if (type->domain == DOMAIN_COMPLEX)
        return (Scalar){
            .parts = {round_to(type->float_kind, value.parts[0]), round_to(type->float_kind, value.parts[1])}};
    if (type->domain == DOMAIN_REAL)
        return (Scalar){.real = round_to(type->float_kind, value.real)};
    return (Scalar){.integer = scalar_wrap(type, value.integer)};
}

static double integer_to_real(const ScalarType *from, const ScalarType *to, int64_t value)
{
    bool negative = from->domain == DOMAIN_SIGNED && value < 0;
    uint64_t magnitude = negative ? -(uint64_t)value : (uint64_t)value;
    /* Folding the bits that a double lacks into a sticky bit keeps the later, narrower rounding from being a second
     * one. */
    const uint64_t lost = 0x7FF;
    if (to->float_kind != FLOAT_F64 && magnitude >> 53 && magnitude & lost)
        magnitude = (magnitude & ~lost) | (lost + 1);
    return negative ? -(double)magnitude : (double)magnitude;
}

static int64_t real_to_integer(const ScalarType *to, double value)
{
    if (to->domain == DOMAIN_BOOLEAN)
        return value != 0;
    if (isnan(value))
        return 0;
    uint64_t half = UINT64_C(1) << (to->bits - 1);
    if (to->domain == DOMAIN_UNSIGNED)
        return value <= 0 ? 0 : value >= 2 * (double)half ? -1 : (int64_t)(uint64_t)value;
    return value <= -(double)half ? (int64_t)-half : value >= (double)half ? (int64_t)(half - 1) : (int64_t)value;
}

Scalar scalar_convert(const ScalarType *from, const ScalarType *to, Scalar value)
{
    bool from_integer = from->domain < DOMAIN_REAL;
    if (to->domain < DOMAIN_REAL)
        return from_integer ? value : (Scalar){.integer = real_to_integer(to, value.real)};
    if (from->domain == DOMAIN_COMPLEX)
        return value;
    return (Scalar){.parts = {from_integer ? integer_to_real(from, to, value.integer) : value.real, 0}};
}

const char *scalar_text(Arena *arena, const ScalarType *type, Scalar value)
{
    int digits = type->float_kind == FLOAT_F64 ? 17 : 9;
    switch (type->domain) {
    case DOMAIN_BOOLEAN: return value.integer ? "true" : "false";
    case DOMAIN_SIGNED: return arena_format(arena, "%" PRId64, value.integer);
    case DOMAIN_UNSIGNED: return arena_format(arena, "%" PRIu64, (uint64_t)value.integer);
    case DOMAIN_REAL: return arena_format(arena, "%.*g", digits, value.real);
    default: return arena_format(arena, "(%.*g, %.*g)", digits, value.parts[0], digits, value.parts[1]);
    }
}
