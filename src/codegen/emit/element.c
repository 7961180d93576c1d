/* Elements from one form to another. */
#include "codegen/emit/element.h"

#include <math.h>

#include "ir/element.h"
#include "loop/math.h"

static bool is_float(const Type *type, FloatKind kind)
{
    return type->kind == TYPE_FLOAT && type->float_kind == kind;
}

static LaneKind integer_kind(LaneKind kind)
{
    return lane_bytes(kind) == 8 ? LANE_I64 : LANE_I32;
}

LaneKind element_kind(const Type *type)
{
    if (type_is_float(type) && type->bits % 16 == 0)
        return type->bits == 64 ? LANE_F64 : LANE_F32;
    return type_is_bool(type) ? LANE_MASK32 : type->bits > 32 ? LANE_I64 : LANE_I32;
}

LaneKind stored_kind(const Type *type)
{
    return type->bits < 32 ? LANE_I32 : element_kind(type);
}

LoopStorage element_storage(const Type *type)
{
    bool is_signed = type_is_integer(type) && !type_is_unsigned(type);
    switch (type_element_bytes(type)) {
    case 1: return is_signed ? STORAGE_I8 : STORAGE_U8;
    case 2: return is_signed ? STORAGE_I16 : STORAGE_U16;
    default: return STORAGE_LANE;
    }
}

Ref element_from_stored(LoopBuilder *b, const Type *type, Ref stored)
{
    if (type_is_bool(type))
        return loop_binary_bits(b, LOOP_NOT_EQUAL, stored, 0);
    if (is_float(type, FLOAT_F16))
        return loop_cast(b, LOOP_FROM_HALF, LANE_F32, stored);
    if (is_float(type, FLOAT_BF16))
        return loop_cast(b, LOOP_BITCAST, LANE_F32, loop_binary_bits(b, LOOP_SHIFT_LEFT, stored, 16));
    return stored;
}

Ref element_to_stored(LoopBuilder *b, const Type *type, Ref x)
{
    if (type_is_bool(type))
        return loop_cast(b, LOOP_CONVERT, LANE_I32, loop_cast(b, LOOP_CONVERT, LANE_MASK32, x));
    if (is_float(type, FLOAT_F16))
        return loop_cast(b, LOOP_TO_HALF, LANE_I32, x);
    if (is_float(type, FLOAT_BF16))
        return loop_binary_bits(b, LOOP_SHIFT_RIGHT_UNSIGNED, loop_cast(b, LOOP_BITCAST, LANE_I32, x), 16);
    return x;
}

Ref element_constant(LoopBuilder *b, const Type *type, uint64_t bits)
{
    LoopType scalar = loop_type(element_kind(type), 1);
    if (is_float(type, FLOAT_F16))
        return loop_number(b, scalar, float_decode(FLOAT_F16, bits));
    if (is_float(type, FLOAT_BF16))
        return loop_bits(b, scalar, (int64_t)bits << 16);
    return loop_bits(b, scalar, type_is_float(type) ? (int64_t)bits : integer_wrap(type, (int64_t)bits));
}

/* Rounds away the lowest `dropped` bits of a float's, to nearest even. */
static Ref round_bits(LoopBuilder *b, Ref bits, int dropped)
{
    Ref odd = loop_binary_bits(b, LOOP_AND, loop_binary_bits(b, LOOP_SHIFT_RIGHT_UNSIGNED, bits, dropped), 1);
    Ref raised = loop_binary(b, LOOP_ADD, loop_binary_bits(b, LOOP_ADD, bits, (INT64_C(1) << (dropped - 1)) - 1), odd);
    return loop_binary_bits(b, LOOP_AND, raised, -(INT64_C(1) << dropped));
}

Ref element_narrow(LoopBuilder *b, const Type *type, Ref x)
{
    if (type->bits >= 32 || type_is_bool(type))
        return x;
    if (is_float(type, FLOAT_F16))
        return loop_cast(b, LOOP_FROM_HALF, LANE_F32, loop_cast(b, LOOP_TO_HALF, LANE_I32, x));
    if (is_float(type, FLOAT_BF16)) {
        Ref rounded = loop_cast(b, LOOP_BITCAST, LANE_F32, round_bits(b, loop_cast(b, LOOP_BITCAST, LANE_I32, x), 16));
        return loop_select(b, loop_binary(b, LOOP_EQUAL, x, x), rounded, loop_number(b, loop_type_of(b, x), NAN));
    }
    if (type_is_unsigned(type) || type_is_float(type))
        return loop_binary_bits(b, LOOP_AND, x, (INT64_C(1) << type->bits) - 1);
    return loop_binary_bits(b, LOOP_SHIFT_RIGHT, loop_binary_bits(b, LOOP_SHIFT_LEFT, x, 32 - type->bits),
                            32 - type->bits);
}

/* Saturates, and makes NaN zero. */
static Ref float_to_integer(LoopBuilder *b, const Type *to, Ref x)
{
    LoopType type = loop_type_of(b, x);
    LaneKind kind = element_kind(to);
    bool is_unsigned = type_is_unsigned(to);
    double limit = ldexp(1, to->bits - !is_unsigned);
    Ref number = loop_select(b, loop_binary(b, LOOP_EQUAL, x, x), x, loop_bits(b, type, 0));
    number = loop_binary(b, LOOP_MAXIMUM, number, loop_number(b, type, is_unsigned ? 0 : -limit));
    if (to->bits < 24)
        return loop_cast(b, LOOP_CONVERT, kind, loop_binary(b, LOOP_MINIMUM, number, loop_number(b, type, limit - 1)));

    Ref integer = loop_cast(b, LOOP_CONVERT, kind, number);
    uint64_t top_bit = UINT64_C(1) << (to->bits - 1);
    if (is_unsigned) {
        Ref half = loop_number(b, type, limit / 2);
        Ref lowered = loop_cast(b, LOOP_CONVERT, kind, loop_binary(b, LOOP_SUBTRACT, number, half));
        integer = loop_select(b, loop_binary(b, LOOP_LESS, number, half), integer,
                              loop_binary_bits(b, LOOP_XOR, lowered, (int64_t)top_bit));
    }
    Ref most = loop_bits(b, loop_type_of(b, integer), (int64_t)(top_bit - 1 + (is_unsigned ? top_bit : 0)));
    return loop_select(b, loop_binary(b, LOOP_LESS, number, loop_number(b, type, limit)), integer, most);
}

static Ref integer_to_float(LoopBuilder *b, const Type *from, LaneKind kind, Ref x)
{
    if (!type_is_unsigned(from) || from->bits < 32)
        return loop_cast(b, LOOP_CONVERT, kind, x);
    if (from->bits == 32) {
        Ref high = loop_cast(b, LOOP_CONVERT, kind, loop_binary_bits(b, LOOP_SHIFT_RIGHT_UNSIGNED, x, 16));
        Ref low = loop_cast(b, LOOP_CONVERT, kind, loop_binary_bits(b, LOOP_AND, x, 0xFFFF));
        return loop_ternary(b, LOOP_MULTIPLY_ADD, high, loop_number(b, loop_type_of(b, high), 0x10000), low);
    }
    /* Halved with its last bit kept sticky, a large one rounds the same way. */
    Ref large = loop_binary_bits(b, LOOP_LESS, x, 0);
    Ref halved = loop_binary(b, LOOP_OR, loop_binary_bits(b, LOOP_SHIFT_RIGHT_UNSIGNED, x, 1),
                             loop_binary_bits(b, LOOP_AND, x, 1));
    Ref converted = loop_cast(b, LOOP_CONVERT, kind, loop_select(b, large, halved, x));
    return loop_select(b, large, loop_binary(b, LOOP_ADD, converted, converted), converted);
}

/* f64 to f32, rounding to odd, after which rounding to a narrower type gives what one rounding would. */
static Ref to_odd_f32(LoopBuilder *b, Ref x)
{
    const int64_t dropped = (INT64_C(1) << 29) - 1;
    Ref bits = loop_cast(b, LOOP_BITCAST, LANE_I64, x);
    Ref sticky = loop_binary_bits(b, LOOP_ADD, loop_binary_bits(b, LOOP_AND, bits, dropped), dropped);
    bits = loop_binary_bits(b, LOOP_AND, loop_binary(b, LOOP_OR, bits, sticky), ~dropped);
    return loop_cast(b, LOOP_CONVERT, LANE_F32, loop_cast(b, LOOP_BITCAST, LANE_F64, bits));
}

Ref element_convert(LoopBuilder *b, const Type *from, const Type *to, Ref x)
{
    LaneKind kind = element_kind(to);
    if (type_is_bool(to))
        return type_is_bool(from) ? x : loop_binary_bits(b, LOOP_NOT_EQUAL, x, 0);
    if (type_is_bool(from))
        return loop_select(b, x, element_narrow(b, to, loop_number(b, loop_type(kind, 1), 1)),
                           loop_bits(b, loop_type(kind, 1), 0));
    if (type_is_float(from) && type_is_float(to))
        return element_narrow(
            b, to, from->bits == 64 && to->bits < 32 ? to_odd_f32(b, x) : loop_cast(b, LOOP_CONVERT, kind, x));
    if (type_is_float(from))
        return float_to_integer(b, to, x);
    if (type_is_float(to))
        return element_narrow(b, to, integer_to_float(b, from, kind, x));
    x = loop_cast(b, kind == LANE_I64 && type_is_unsigned(from) ? LOOP_EXTEND_UNSIGNED : LOOP_CONVERT, kind, x);
    bool fits = from->bits < to->bits && (type_is_unsigned(from) || !type_is_unsigned(to));
    return fits ? x : element_narrow(b, to, x);
}

Ref element_bitcast(LoopBuilder *b, const Type *from, const Type *to, Ref x)
{
    Ref bits = loop_cast(b, LOOP_BITCAST, stored_kind(to), element_to_stored(b, from, x));
    return element_from_stored(b, to, to->bits != 16 || !type_is_float(to) ? element_narrow(b, to, bits) : bits);
}

Ref element_reduce_precision(LoopBuilder *b, const Type *type, Ref x, int exponent_bits, int mantissa_bits)
{
    LoopType lanes = loop_type_of(b, x);
    const FloatFormat *format = float_format(type->float_kind);
    int held = float_format(lanes.kind == LANE_F64 ? FLOAT_F64 : FLOAT_F32)->mantissa_bits;
    Ref rounded = x;
    if (mantissa_bits < format->mantissa_bits) {
        /* f16's subnormals are normal in f32, so they are rounded in their own bits. */
        bool half = is_float(type, FLOAT_F16);
        Ref bits = half ? element_to_stored(b, type, x) : loop_cast(b, LOOP_BITCAST, integer_kind(lanes.kind), x);
        bits = round_bits(b, bits, (half ? format->mantissa_bits : held) - mantissa_bits);
        rounded = half ? element_from_stored(b, type, bits) : loop_cast(b, LOOP_BITCAST, lanes.kind, bits);
    }
    if (exponent_bits < format->exponent_bits) {
        int bias = (1 << (exponent_bits - 1)) - 1;
        Ref magnitude = math_abs(b, rounded);
        Ref overflows = loop_binary(b, LOOP_LESS_EQUAL, loop_number(b, lanes, ldexp(1, bias + 1)), magnitude);
        Ref underflows = loop_binary(b, LOOP_LESS, magnitude, loop_number(b, lanes, ldexp(1, 1 - bias)));
        magnitude = loop_select(b, overflows, loop_number(b, lanes, INFINITY), magnitude);
        rounded = math_copy_sign(b, loop_select(b, underflows, loop_number(b, lanes, 0), magnitude), x);
    }
    /* A format without a mantissa has no way to write NaN. */
    return loop_select(b, loop_binary(b, LOOP_EQUAL, x, x), rounded,
                       mantissa_bits ? x : loop_number(b, lanes, INFINITY));
}
