/* Constant folding and algebra, applied as instructions are added. Every rule gives fewer or cheaper instructions, so
 * they terminate. The float rules are exact: x + 0 and x * 0 stay, for the sake of -0 and NaN. */
#include "loop/simplify.h"

#include <math.h>

#include "support/float_format.h"

static int width_of(LaneKind kind)
{
    return 8 * lane_bytes(kind);
}

static uint64_t unsigned_value(LaneKind kind, int64_t bits)
{
    return lane_bytes(kind) == 4 ? (uint32_t)bits : (uint64_t)bits;
}

static double float_value(LaneKind kind, int64_t bits)
{
    return float_decode(kind == LANE_F32 ? FLOAT_F32 : FLOAT_F64, (uint64_t)bits);
}

static Ref fold_bits(LoopBuilder *builder, const Instruction *in, LaneKind kind, int64_t x, int64_t y)
{
    uint64_t ux = unsigned_value(kind, x), uy = unsigned_value(kind, y);
    int count = (int)(uy % (uint64_t)width_of(kind));
    switch (in->opcode) {
    case LOOP_ADD: return loop_bits(builder, in->type, (int64_t)(ux + uy));
    case LOOP_SUBTRACT: return loop_bits(builder, in->type, (int64_t)(ux - uy));
    case LOOP_MULTIPLY: return loop_bits(builder, in->type, (int64_t)(ux * uy));
    case LOOP_DIVIDE: return loop_bits(builder, in->type, y == 0 ? -1 : y == -1 ? (int64_t)-ux : x / y);
    case LOOP_DIVIDE_UNSIGNED: return loop_bits(builder, in->type, uy ? (int64_t)(ux / uy) : -1);
    case LOOP_MINIMUM: return loop_bits(builder, in->type, min64(x, y));
    case LOOP_MAXIMUM: return loop_bits(builder, in->type, max64(x, y));
    case LOOP_MINIMUM_UNSIGNED: return loop_bits(builder, in->type, ux < uy ? x : y);
    case LOOP_MAXIMUM_UNSIGNED: return loop_bits(builder, in->type, ux > uy ? x : y);
    case LOOP_AND: return loop_bits(builder, in->type, x & y);
    case LOOP_OR: return loop_bits(builder, in->type, x | y);
    case LOOP_XOR: return loop_bits(builder, in->type, x ^ y);
    case LOOP_AND_NOT: return loop_bits(builder, in->type, x & ~y);
    case LOOP_SHIFT_LEFT: return loop_bits(builder, in->type, (int64_t)(ux << count));
    case LOOP_SHIFT_RIGHT: return loop_bits(builder, in->type, x >> count);
    case LOOP_SHIFT_RIGHT_UNSIGNED: return loop_bits(builder, in->type, (int64_t)(ux >> count));
    case LOOP_EQUAL: return loop_bits(builder, in->type, x == y);
    case LOOP_NOT_EQUAL: return loop_bits(builder, in->type, x != y);
    case LOOP_LESS: return loop_bits(builder, in->type, x < y);
    case LOOP_LESS_EQUAL: return loop_bits(builder, in->type, x <= y);
    case LOOP_LESS_UNSIGNED: return loop_bits(builder, in->type, ux < uy);
    case LOOP_LESS_EQUAL_UNSIGNED: return loop_bits(builder, in->type, ux <= uy);
    default: return 0;
    }
}

/* A double has over twice the digits of an f32, so rounding its result again is harmless. */
static Ref fold_floats(LoopBuilder *builder, const Instruction *in, double x, double y)
{
    switch (in->opcode) {
    case LOOP_ADD: return loop_number(builder, in->type, x + y);
    case LOOP_SUBTRACT: return loop_number(builder, in->type, x - y);
    case LOOP_MULTIPLY: return loop_number(builder, in->type, x * y);
    case LOOP_DIVIDE: return loop_number(builder, in->type, x / y);
    case LOOP_MINIMUM: return x < y ? in->a : in->b;
    case LOOP_MAXIMUM: return x > y ? in->a : in->b;
    case LOOP_EQUAL: return loop_bits(builder, in->type, x == y);
    case LOOP_NOT_EQUAL: return loop_bits(builder, in->type, x != y);
    case LOOP_LESS: return loop_bits(builder, in->type, x < y);
    case LOOP_LESS_EQUAL: return loop_bits(builder, in->type, x <= y);
    default: return 0;
    }
}

static Ref fold_unary(LoopBuilder *builder, const Instruction *in, LaneKind from, int64_t x)
{
    switch (in->opcode) {
    case LOOP_CONVERT:
        if (lane_is_float(from))
            return lane_is_float(in->type.kind) ? loop_number(builder, in->type, float_value(from, x)) : 0;
        if (!lane_is_float(in->type.kind))
            return loop_bits(builder, in->type, x);
        return loop_number(builder, in->type, in->type.kind == LANE_F32 ? (float)x : (double)x);
    case LOOP_EXTEND_UNSIGNED: return loop_bits(builder, in->type, (uint32_t)x);
    case LOOP_BITCAST:
    case LOOP_SPLAT:
    case LOOP_EXTRACT:
    case LOOP_SWAP_LANES:
    case LOOP_ANY: return loop_bits(builder, in->type, x);
    default: return 0;
    }
}

static Ref simplify_unary(LoopBuilder *builder, const Instruction *in)
{
    Instruction operand = loop_instruction(builder, in->a);
    if (operand.opcode == LOOP_CONSTANT)
        return fold_unary(builder, in, operand.type.kind, operand.immediate);
    if (in->opcode == LOOP_EXTRACT && operand.opcode == LOOP_SPLAT)
        return operand.a;
    bool undoes = in->opcode == operand.opcode && loop_type_of(builder, operand.a).kind == in->type.kind;
    if (undoes && (in->opcode == LOOP_BITCAST || (in->opcode == LOOP_CONVERT && lane_is_mask(in->type.kind))))
        return operand.a;
    return 0;
}

/* Granlund and Montgomery's multiplier, in the form that serves every divisor. */
static Ref divide_unsigned(LoopBuilder *builder, Ref x, uint64_t divisor)
{
    if ((divisor & (divisor - 1)) == 0)
        return loop_binary_bits(builder, LOOP_SHIFT_RIGHT_UNSIGNED, x, __builtin_ctzll(divisor));
    int digits = 64 - __builtin_clzll(divisor - 1);
    __uint128_t excess = ((__uint128_t)1 << digits) - divisor;
    uint64_t multiplier = (uint64_t)((excess << width_of(loop_type_of(builder, x).kind)) / divisor) + 1;
    Ref high = loop_binary_bits(builder, LOOP_MULTIPLY_HIGH_UNSIGNED, x, (int64_t)multiplier);
    Ref half = loop_binary_bits(builder, LOOP_SHIFT_RIGHT_UNSIGNED, loop_binary(builder, LOOP_SUBTRACT, x, high), 1);
    return loop_binary_bits(builder, LOOP_SHIFT_RIGHT_UNSIGNED, loop_binary(builder, LOOP_ADD, high, half), digits - 1);
}

/* -x where `sign` is all ones, x where it is zero. */
static Ref with_sign(LoopBuilder *builder, Ref x, Ref sign)
{
    return loop_binary(builder, LOOP_SUBTRACT, loop_binary(builder, LOOP_XOR, x, sign), sign);
}

static Ref divide_signed(LoopBuilder *builder, Ref x, int64_t divisor)
{
    int width = width_of(loop_type_of(builder, x).kind);
    if (divisor > 1 && (divisor & (divisor - 1)) == 0) {
        int shift = __builtin_ctzll((uint64_t)divisor);
        Ref sign = loop_binary_bits(builder, LOOP_SHIFT_RIGHT, x, shift == 1 ? 0 : width - 1);
        Ref bias = loop_binary_bits(builder, LOOP_SHIFT_RIGHT_UNSIGNED, sign, width - shift);
        return loop_binary_bits(builder, LOOP_SHIFT_RIGHT, loop_binary(builder, LOOP_ADD, x, bias), shift);
    }
    Ref sign = loop_binary_bits(builder, LOOP_SHIFT_RIGHT, x, width - 1);
    Ref quotient =
        divide_unsigned(builder, with_sign(builder, x, sign), divisor < 0 ? -(uint64_t)divisor : (uint64_t)divisor);
    return with_sign(builder, quotient, divisor < 0 ? loop_not(builder, sign) : sign);
}

static Ref simplify_integer_constant(LoopBuilder *builder, const Instruction *in, int64_t y)
{
    Instruction left = loop_instruction(builder, in->a);
    int64_t inner;
    switch (in->opcode) {
    case LOOP_ADD:
        if (left.opcode == LOOP_ADD && loop_is_constant(builder, left.b, &inner))
            return loop_binary_bits(builder, LOOP_ADD, left.a, (int64_t)((uint64_t)inner + (uint64_t)y));
        return y == 0 ? in->a : 0;
    case LOOP_SUBTRACT: return loop_binary_bits(builder, LOOP_ADD, in->a, (int64_t) - (uint64_t)y);
    case LOOP_MULTIPLY:
        if (y > 0 && (y & (y - 1)) == 0)
            return loop_binary_bits(builder, LOOP_SHIFT_LEFT, in->a, __builtin_ctzll((uint64_t)y));
        return y == 0 ? in->b : 0;
    case LOOP_DIVIDE: return y == 1 ? in->a : y ? divide_signed(builder, in->a, y) : 0;
    case LOOP_DIVIDE_UNSIGNED: return y ? divide_unsigned(builder, in->a, unsigned_value(in->type.kind, y)) : 0;
    case LOOP_SHIFT_LEFT:
    case LOOP_SHIFT_RIGHT:
    case LOOP_SHIFT_RIGHT_UNSIGNED: return y == 0 ? in->a : 0;
    default: return 0;
    }
}

static Ref simplify_float_constant(LoopBuilder *builder, const Instruction *in, double y)
{
    if ((in->opcode == LOOP_MULTIPLY || in->opcode == LOOP_DIVIDE) && y == 1)
        return in->a;
    if (y == 0 && in->opcode == (signbit(y) ? LOOP_ADD : LOOP_SUBTRACT))
        return in->a;
    return in->opcode == LOOP_MULTIPLY_ADD && y == 1 ? loop_binary(builder, LOOP_ADD, in->a, in->c) : 0;
}

static Ref simplify_bitwise_constant(const Instruction *in, int64_t y)
{
    bool ones = lane_is_mask(in->type.kind) ? y == 1 : y == -1;
    if (in->opcode == LOOP_AND)
        return ones ? in->a : y == 0 ? in->b : 0;
    return y == 0 ? in->a : ones && in->opcode == LOOP_OR ? in->b : 0;
}

static Ref simplify_select(LoopBuilder *builder, const Instruction *in)
{
    int64_t known;
    if (loop_is_constant(builder, in->a, &known))
        return known ? in->b : in->c;
    if (in->b == in->c)
        return in->b;
    Instruction mask = loop_instruction(builder, in->a);
    if (mask.opcode == LOOP_XOR && loop_is_constant(builder, mask.b, &known))
        return loop_select(builder, mask.a, in->c, in->b);
    return 0;
}

Ref loop_simplify(LoopBuilder *builder, Instruction *in)
{
    if (!in->b)
        return simplify_unary(builder, in);
    if (in->opcode == LOOP_SELECT)
        return simplify_select(builder, in);

    int64_t x, y;
    bool commutes = loop_opcode_flags(in->opcode) & OPCODE_COMMUTES || in->opcode == LOOP_MULTIPLY_ADD;
    if (commutes && loop_is_constant(builder, in->a, &x)) {
        Ref constant = in->a;
        in->a = in->b;
        in->b = constant;
    }
    if (!loop_is_constant(builder, in->b, &y))
        return in->a == in->b && (in->opcode == LOOP_AND || in->opcode == LOOP_OR) ? in->a : 0;

    LaneKind kind = loop_type_of(builder, in->a).kind;
    bool bitwise = in->opcode >= LOOP_AND && in->opcode <= LOOP_AND_NOT;
    if (!in->c && loop_is_constant(builder, in->a, &x))
        return lane_is_float(kind) && !bitwise ? fold_floats(builder, in, float_value(kind, x), float_value(kind, y))
                                               : fold_bits(builder, in, kind, x, y);
    if (bitwise)
        return simplify_bitwise_constant(in, y);
    return lane_is_float(kind) ? simplify_float_constant(builder, in, float_value(kind, y))
                               : simplify_integer_constant(builder, in, y);
}
