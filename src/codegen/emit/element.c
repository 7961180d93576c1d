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

Ref element_from_stored(LoopBuilder *builder, const Type *type, Ref stored)
{
    if (type_is_bool(type))
        return loop_binary_bits(builder, LOOP_NOT_EQUAL, stored, 0);
    if (is_float(type, FLOAT_F16))
        return loop_cast(builder, LOOP_FROM_HALF, LANE_F32, stored);
    if (is_float(type, FLOAT_BF16))
        return loop_cast(builder, LOOP_BITCAST, LANE_F32, loop_binary_bits(builder, LOOP_SHIFT_LEFT, stored, 16));
    return stored;
}

Ref element_to_stored(LoopBuilder *builder, const Type *type, Ref x)
{
    if (type_is_bool(type))
        return loop_cast(builder, LOOP_CONVERT, LANE_I32, loop_cast(builder, LOOP_CONVERT, LANE_MASK32, x));
    if (is_float(type, FLOAT_F16))
        return loop_cast(builder, LOOP_TO_HALF, LANE_I32, x);
    if (is_float(type, FLOAT_BF16))
        return loop_binary_bits(builder, LOOP_SHIFT_RIGHT_UNSIGNED, loop_cast(builder, LOOP_BITCAST, LANE_I32, x), 16);
    return x;
}

Ref element_constant(LoopBuilder *builder, const Type *type, uint64_t bits)
{
    LoopType scalar = loop_type(element_kind(type), 1);
    if (is_float(type, FLOAT_F16))
        return loop_number(builder, scalar, float_decode(FLOAT_F16, bits));
    if (is_float(type, FLOAT_BF16))
        return loop_bits(builder, scalar, (int64_t)bits << 16);
    return loop_bits(builder, scalar, type_is_float(type) ? (int64_t)bits : integer_wrap(type, (int64_t)bits));
}

/* Rounds away the lowest `dropped` bits of a float's, to nearest even. */
static Ref round_bits(LoopBuilder *builder, Ref bits, int dropped)
{
    Ref odd =
        loop_binary_bits(builder, LOOP_AND, loop_binary_bits(builder, LOOP_SHIFT_RIGHT_UNSIGNED, bits, dropped), 1);
    Ref raised = loop_binary(builder, LOOP_ADD,
                             loop_binary_bits(builder, LOOP_ADD, bits, (INT64_C(1) << (dropped - 1)) - 1), odd);
    return loop_binary_bits(builder, LOOP_AND, raised, -(INT64_C(1) << dropped));
}

Ref element_narrow(LoopBuilder *builder, const Type *type, Ref x)
{
    if (type->bits >= 32 || type_is_bool(type))
        return x;
    if (is_float(type, FLOAT_F16))
        return loop_cast(builder, LOOP_FROM_HALF, LANE_F32, loop_cast(builder, LOOP_TO_HALF, LANE_I32, x));
    if (is_float(type, FLOAT_BF16)) {
        Ref rounded = loop_cast(builder, LOOP_BITCAST, LANE_F32,
                                round_bits(builder, loop_cast(builder, LOOP_BITCAST, LANE_I32, x), 16));
        return loop_select(builder, loop_binary(builder, LOOP_EQUAL, x, x), rounded,
                           loop_number(builder, loop_type_of(builder, x), NAN));
    }
    if (type_is_unsigned(type) || type_is_float(type))
        return loop_binary_bits(builder, LOOP_AND, x, (INT64_C(1) << type->bits) - 1);
    return loop_binary_bits(builder, LOOP_SHIFT_RIGHT, loop_binary_bits(builder, LOOP_SHIFT_LEFT, x, 32 - type->bits),
                            32 - type->bits);
}

/* Saturates, and makes NaN zero. */
static Ref float_to_integer(LoopBuilder *builder, const Type *to, Ref x)
{
    LoopType type = loop_type_of(builder, x);
    LaneKind kind = element_kind(to);
    bool is_unsigned = type_is_unsigned(to);
    double limit = ldexp(1, to->bits - !is_unsigned);
    Ref number = loop_select(builder, loop_binary(builder, LOOP_EQUAL, x, x), x, loop_bits(builder, type, 0));
    number = loop_binary(builder, LOOP_MAXIMUM, number, loop_number(builder, type, is_unsigned ? 0 : -limit));
    if (to->bits < 24)
        return loop_cast(builder, LOOP_CONVERT, kind,
                         loop_binary(builder, LOOP_MINIMUM, number, loop_number(builder, type, limit - 1)));

    Ref integer = loop_cast(builder, LOOP_CONVERT, kind, number);
    uint64_t top_bit = UINT64_C(1) << (to->bits - 1);
    if (is_unsigned) {
        Ref half = loop_number(builder, type, limit / 2);
        Ref lowered = loop_cast(builder, LOOP_CONVERT, kind, loop_binary(builder, LOOP_SUBTRACT, number, half));
        integer = loop_select(builder, loop_binary(builder, LOOP_LESS, number, half), integer,
                              loop_binary_bits(builder, LOOP_XOR, lowered, (int64_t)top_bit));
    }
    Ref most = loop_bits(builder, loop_type_of(builder, integer), (int64_t)(top_bit - 1 + (is_unsigned ? top_bit : 0)));
    return loop_select(builder, loop_binary(builder, LOOP_LESS, number, loop_number(builder, type, limit)), integer,
                       most);
}

static Ref integer_to_float(LoopBuilder *builder, const Type *from, LaneKind kind, Ref x)
{
    if (!type_is_unsigned(from) || from->bits < 32)
        return loop_cast(builder, LOOP_CONVERT, kind, x);
    if (from->bits == 32) {
        Ref high = loop_cast(builder, LOOP_CONVERT, kind, loop_binary_bits(builder, LOOP_SHIFT_RIGHT_UNSIGNED, x, 16));
        Ref low = loop_cast(builder, LOOP_CONVERT, kind, loop_binary_bits(builder, LOOP_AND, x, 0xFFFF));
        return loop_ternary(builder, LOOP_MULTIPLY_ADD, high,
                            loop_number(builder, loop_type_of(builder, high), 0x10000), low);
    }
    /* Halved with its last bit kept sticky, a large one rounds the same way. */
    Ref large = loop_binary_bits(builder, LOOP_LESS, x, 0);
    Ref halved = loop_binary(builder, LOOP_OR, loop_binary_bits(builder, LOOP_SHIFT_RIGHT_UNSIGNED, x, 1),
                             loop_binary_bits(builder, LOOP_AND, x, 1));
    Ref converted = loop_cast(builder, LOOP_CONVERT, kind, loop_select(builder, large, halved, x));
    return loop_select(builder, large, loop_binary(builder, LOOP_ADD, converted, converted), converted);
}

/* Clears the low bits, and sets the next one if any of them was set. */
static Ref rounded_to_odd(LoopBuilder *builder, Ref bits, int count)
{
    const int64_t dropped = (INT64_C(1) << count) - 1;
    Ref sticky = loop_binary_bits(builder, LOOP_ADD, loop_binary_bits(builder, LOOP_AND, bits, dropped), dropped);
    return loop_binary_bits(builder, LOOP_AND, loop_binary(builder, LOOP_OR, bits, sticky), ~dropped);
}

/* f64 to f32, rounding to odd, after which rounding to a narrower type gives what one rounding would. */
static Ref to_odd_f32(LoopBuilder *builder, Ref x)
{
    Ref bits = rounded_to_odd(builder, loop_cast(builder, LOOP_BITCAST, LANE_I64, x), 29);
    return loop_cast(builder, LOOP_CONVERT, LANE_F32, loop_cast(builder, LOOP_BITCAST, LANE_F64, bits));
}

/* The same from an integer of 32 or 64 bits, by way of the float of its own width. */
static Ref integer_to_odd_f32(LoopBuilder *builder, const Type *from, Ref x)
{
    bool is_long = from->bits == 64;
    LaneKind kind = is_long ? LANE_F64 : LANE_F32;
    int exact_bits = float_format(is_long ? FLOAT_F64 : FLOAT_F32)->mantissa_bits + 1;
    Ref nearest = integer_to_float(builder, from, kind, x);
    Ref limit = loop_number(builder, loop_type_of(builder, nearest), ldexp(1, exact_bits));
    Ref odd = loop_select(builder, loop_binary(builder, LOOP_LESS, math_abs(builder, nearest), limit), nearest,
                          integer_to_float(builder, from, kind, rounded_to_odd(builder, x, from->bits - exact_bits)));
    return is_long ? to_odd_f32(builder, odd) : odd;
}

Ref element_convert(LoopBuilder *builder, const Type *from, const Type *to, Ref x)
{
    LaneKind kind = element_kind(to);
    if (type_is_bool(to))
        return type_is_bool(from) ? x : loop_binary_bits(builder, LOOP_NOT_EQUAL, x, 0);
    if (type_is_bool(from))
        return loop_select(builder, x, element_narrow(builder, to, loop_number(builder, loop_type(kind, 1), 1)),
                           loop_bits(builder, loop_type(kind, 1), 0));
    if (type_is_float(from) && type_is_float(to))
        return element_narrow(builder, to,
                              from->bits == 64 && to->bits < 32 ? to_odd_f32(builder, x)
                                                                : loop_cast(builder, LOOP_CONVERT, kind, x));
    if (type_is_float(from))
        return float_to_integer(builder, to, x);
    if (type_is_float(to))
        return element_narrow(builder, to,
                              is_float(to, FLOAT_BF16) && from->bits >= 32 ? integer_to_odd_f32(builder, from, x)
                                                                           : integer_to_float(builder, from, kind, x));
    x = loop_cast(builder, kind == LANE_I64 && type_is_unsigned(from) ? LOOP_EXTEND_UNSIGNED : LOOP_CONVERT, kind, x);
    bool fits = from->bits < to->bits && (type_is_unsigned(from) || !type_is_unsigned(to));
    return fits ? x : element_narrow(builder, to, x);
}

Ref element_bitcast(LoopBuilder *builder, const Type *from, const Type *to, Ref x)
{
    Ref bits = loop_cast(builder, LOOP_BITCAST, stored_kind(to), element_to_stored(builder, from, x));
    return element_from_stored(builder, to,
                               to->bits != 16 || !type_is_float(to) ? element_narrow(builder, to, bits) : bits);
}

Ref element_reduce_precision(LoopBuilder *builder, const Type *type, Ref x, int exponent_bits, int mantissa_bits)
{
    LoopType lanes = loop_type_of(builder, x);
    const FloatFormat *format = float_format(type->float_kind);
    int held = float_format(lanes.kind == LANE_F64 ? FLOAT_F64 : FLOAT_F32)->mantissa_bits;
    Ref rounded = x;
    if (mantissa_bits < format->mantissa_bits) {
        /* f16's subnormals are normal in f32, so they are rounded in their own bits. */
        bool half = is_float(type, FLOAT_F16);
        Ref bits =
            half ? element_to_stored(builder, type, x) : loop_cast(builder, LOOP_BITCAST, integer_kind(lanes.kind), x);
        bits = round_bits(builder, bits, (half ? format->mantissa_bits : held) - mantissa_bits);
        rounded = half ? element_from_stored(builder, type, bits) : loop_cast(builder, LOOP_BITCAST, lanes.kind, bits);
    }
    if (exponent_bits < format->exponent_bits) {
        int bias = (1 << (exponent_bits - 1)) - 1;
        Ref magnitude = math_abs(builder, rounded);
        Ref overflows =
            loop_binary(builder, LOOP_LESS_EQUAL, loop_number(builder, lanes, ldexp(1, bias + 1)), magnitude);
        Ref underflows = loop_binary(builder, LOOP_LESS, magnitude, loop_number(builder, lanes, ldexp(1, 1 - bias)));
        magnitude = loop_select(builder, overflows, loop_number(builder, lanes, INFINITY), magnitude);
        rounded =
            math_copy_sign(builder, loop_select(builder, underflows, loop_number(builder, lanes, 0), magnitude), x);
    }
    /* A format without a mantissa has no way to write NaN. */
    return loop_select(builder, loop_binary(builder, LOOP_EQUAL, x, x), rounded,
                       mantissa_bits ? x : loop_number(builder, lanes, INFINITY));
}
