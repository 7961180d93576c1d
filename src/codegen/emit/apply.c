/* The element-wise operations, on scalars or vectors. */
#include <math.h>

#include "codegen/emit/element.h"
#include "loop/math.h"

static int lane_bits(const LoopBuilder *b, Ref x)
{
    return 8 * lane_bytes(loop_type_of(b, x).kind);
}

static Ref like(LoopBuilder *b, Ref x, double value)
{
    return loop_number(b, loop_type_of(b, x), value);
}

/* A signed integer that orders as the float does, from -NaN to NaN. */
static Ref total_order(LoopBuilder *b, Ref x)
{
    Ref bits = loop_cast(b, LOOP_BITCAST, lane_bits(b, x) == 64 ? LANE_I64 : LANE_I32, x);
    Ref sign = loop_binary_bits(b, LOOP_SHIFT_RIGHT, bits, lane_bits(b, x) - 1);
    return loop_binary(b, LOOP_XOR, bits, loop_binary_bits(b, LOOP_SHIFT_RIGHT_UNSIGNED, sign, 1));
}

static Ref compare(LoopBuilder *b, const Type *type, int64_t detail, Ref x, Ref y)
{
    if (detail & COMPARE_TOTAL_ORDER) {
        x = total_order(b, x);
        y = total_order(b, y);
    } else if (type_is_bool(type)) {
        x = element_to_stored(b, type, x);
        y = element_to_stored(b, type, y);
    }
    bool is_unsigned = type_is_unsigned(type) && type->bits >= 32;
    LoopOpcode less = is_unsigned ? LOOP_LESS_UNSIGNED : LOOP_LESS;
    LoopOpcode less_equal = is_unsigned ? LOOP_LESS_EQUAL_UNSIGNED : LOOP_LESS_EQUAL;
    switch (detail & ~COMPARE_TOTAL_ORDER) {
    case COMPARE_EQ: return loop_binary(b, LOOP_EQUAL, x, y);
    case COMPARE_NE: return loop_binary(b, LOOP_NOT_EQUAL, x, y);
    case COMPARE_LT: return loop_binary(b, less, x, y);
    case COMPARE_LE: return loop_binary(b, less_equal, x, y);
    case COMPARE_GT: return loop_binary(b, less, y, x);
    default: return loop_binary(b, less_equal, y, x);
    }
}

static Ref sort_key(LoopBuilder *b, const Type *type, int64_t detail, Ref x)
{
    /* Adding zero makes the two zeros equal. */
    if (type_is_float(type))
        x = total_order(b, detail & COMPARE_TOTAL_ORDER ? x : loop_binary(b, LOOP_ADD, x, like(b, x, 0)));
    else if (type_is_bool(type))
        x = element_to_stored(b, type, x);
    uint64_t flipped = type_is_unsigned(type) ? 0 : UINT64_C(1) << (lane_bits(b, x) - 1);
    return loop_binary_bits(b, LOOP_XOR, x,
                            (int64_t)((detail & ~COMPARE_TOTAL_ORDER) == COMPARE_GT ? ~flipped : flipped));
}

/* Integers */

static Ref zero_extended(LoopBuilder *b, const Type *type, Ref x)
{
    return type->bits < 32 ? loop_binary_bits(b, LOOP_AND, x, (INT64_C(1) << type->bits) - 1) : x;
}

static Ref shift(LoopBuilder *b, int operation, const Type *type, Ref x, Ref count)
{
    if (operation == OP_SHIFT_RIGHT_ARITHMETIC) {
        int spare = lane_bits(b, x) - type->bits;
        count = loop_binary_bits(b, LOOP_MINIMUM_UNSIGNED, count, type->bits - 1);
        return loop_binary(b, LOOP_SHIFT_RIGHT, loop_binary_bits(b, LOOP_SHIFT_LEFT, x, spare),
                           loop_binary_bits(b, LOOP_ADD, count, spare));
    }
    Ref shifted = operation == OP_SHIFT_LEFT
                      ? loop_binary(b, LOOP_SHIFT_LEFT, x, count)
                      : loop_binary(b, LOOP_SHIFT_RIGHT_UNSIGNED, zero_extended(b, type, x), count);
    return loop_select(b, loop_binary_bits(b, LOOP_LESS_UNSIGNED, count, type->bits), shifted, like(b, shifted, 0));
}

static Ref count_ones(LoopBuilder *b, Ref x)
{
    for (int width = 1; width < lane_bits(b, x); width *= 2) {
        int64_t fields = (int64_t)(UINT64_MAX / ((UINT64_C(1) << width) + 1));
        Ref high = loop_binary_bits(b, LOOP_AND, loop_binary_bits(b, LOOP_SHIFT_RIGHT_UNSIGNED, x, width), fields);
        x = loop_binary(b, LOOP_ADD, loop_binary_bits(b, LOOP_AND, x, fields), high);
    }
    return x;
}

static Ref count_leading_zeros(LoopBuilder *b, const Type *type, Ref x)
{
    x = zero_extended(b, type, x);
    for (int width = 1; width < type->bits; width *= 2)
        x = loop_binary(b, LOOP_OR, x, loop_binary_bits(b, LOOP_SHIFT_RIGHT_UNSIGNED, x, width));
    return loop_binary(b, LOOP_SUBTRACT, like(b, x, type->bits), count_ones(b, x));
}

/* By squaring. To a negative power, only 1 and -1 give something other than zero. */
static Ref integer_power(LoopBuilder *b, const Type *type, Ref x, Ref y)
{
    loop_match_lanes(b, &x, &y);
    Ref start = like(b, x, 1), bits = zero_extended(b, type, y);
    loop_begin_loop(b);
    Ref product = loop_carry(b, start), square = loop_carry(b, x), rest = loop_carry(b, bits);
    /* Not loop_exit_unless: nothing here touches memory, so there is no need of its fence. */
    loop_add(b, (Instruction){LOOP_EXIT_UNLESS, .a = loop_any(b, loop_binary_bits(b, LOOP_NOT_EQUAL, rest, 0))});
    Ref odd = loop_binary_bits(b, LOOP_NOT_EQUAL, loop_binary_bits(b, LOOP_AND, rest, 1), 0);
    loop_yield(b, product, loop_select(b, odd, loop_binary(b, LOOP_MULTIPLY, product, square), product));
    loop_yield(b, square, loop_binary(b, LOOP_MULTIPLY, square, square));
    loop_yield(b, rest, loop_binary_bits(b, LOOP_SHIFT_RIGHT_UNSIGNED, rest, 1));
    loop_end(b);
    if (type_is_unsigned(type))
        return loop_result(b, product);
    Ref unit = loop_binary(b, LOOP_OR, loop_binary_bits(b, LOOP_EQUAL, x, 1), loop_binary_bits(b, LOOP_EQUAL, x, -1));
    Ref vanishes = loop_binary(b, LOOP_AND_NOT, loop_binary_bits(b, LOOP_LESS, y, 0), unit);
    return loop_select(b, vanishes, like(b, x, 0), loop_result(b, product));
}

/* The operations whose result may need wrapping. */
static Ref integer_arithmetic(LoopBuilder *b, int operation, const Type *type, Ref x, Ref y, Ref z)
{
    LoopOpcode divide = type_is_unsigned(type) ? LOOP_DIVIDE_UNSIGNED : LOOP_DIVIDE;
    switch (operation) {
    case OP_ABS:
        return type_is_unsigned(type)
                   ? x
                   : loop_binary(b, LOOP_MAXIMUM, x, loop_binary(b, LOOP_SUBTRACT, like(b, x, 0), x));
    case OP_ADD: return loop_binary(b, LOOP_ADD, x, y);
    case OP_COUNT_LEADING_ZEROS: return count_leading_zeros(b, type, x);
    case OP_DIVIDE: return loop_binary(b, divide, x, y);
    case OP_MULTIPLY: return loop_binary(b, LOOP_MULTIPLY, x, y);
    case OP_NEGATE: return loop_binary(b, LOOP_SUBTRACT, like(b, x, 0), x);
    case OP_NOT: return loop_not(b, x);
    case OP_POPCNT: return count_ones(b, zero_extended(b, type, x));
    case OP_POWER: return integer_power(b, type, x, y);
    case OP_REMAINDER:
        return loop_binary(b, LOOP_SUBTRACT, x, loop_binary(b, LOOP_MULTIPLY, loop_binary(b, divide, x, y), y));
    case OP_SUBTRACT: return loop_binary(b, LOOP_SUBTRACT, x, y);
    case APPLY_MULTIPLY_ADD: return loop_binary(b, LOOP_ADD, z, loop_binary(b, LOOP_MULTIPLY, x, y));
    default: return shift(b, operation, type, x, y);
    }
}

static Ref apply_to_integers(LoopBuilder *b, int operation, const Type *type, Ref x, Ref y, Ref z)
{
    LoopOpcode minimum = type_is_unsigned(type) ? LOOP_MINIMUM_UNSIGNED : LOOP_MINIMUM;
    LoopOpcode maximum = type_is_unsigned(type) ? LOOP_MAXIMUM_UNSIGNED : LOOP_MAXIMUM;
    switch (operation) {
    case OP_AND: return loop_binary(b, LOOP_AND, x, y);
    case OP_MAXIMUM: return loop_binary(b, maximum, x, y);
    case OP_MINIMUM: return loop_binary(b, minimum, x, y);
    case OP_OR: return loop_binary(b, LOOP_OR, x, y);
    case OP_SIGN:
        return loop_binary_bits(b, minimum, type_is_unsigned(type) ? x : loop_binary_bits(b, maximum, x, -1), 1);
    case OP_XOR: return loop_binary(b, LOOP_XOR, x, y);
    default: return element_narrow(b, type, integer_arithmetic(b, operation, type, x, y, z));
    }
}

static Ref apply_to_booleans(LoopBuilder *b, int operation, Ref x, Ref y, Ref z)
{
    switch (operation) {
    case OP_ADD:
    case OP_MAXIMUM:
    case OP_OR: return loop_binary(b, LOOP_OR, x, y);
    case OP_NOT: return loop_not(b, x);
    case OP_XOR: return loop_binary(b, LOOP_XOR, x, y);
    case APPLY_MULTIPLY_ADD: return loop_binary(b, LOOP_OR, z, loop_binary(b, LOOP_AND, x, y));
    default: return loop_binary(b, LOOP_AND, x, y);
    }
}

/* Floats */

static Ref (*const FUNCTIONS[])(LoopBuilder *b, Ref x) = {
#define FUNCTION(id, name, of_real, of_complex, of_parts, of_vectors, cycles) [OP_##id] = of_vectors,
#include "dialect/stablehlo/functions.def"
};

/* The operations whose result may need rounding. */
static Ref float_arithmetic(LoopBuilder *b, int operation, Ref x, Ref y, Ref z)
{
    switch (operation) {
    case OP_ADD: return loop_binary(b, LOOP_ADD, x, y);
    case OP_ATAN2: return math_atan2(b, x, y);
    case OP_DIVIDE: return loop_binary(b, LOOP_DIVIDE, x, y);
    case OP_MULTIPLY: return loop_binary(b, LOOP_MULTIPLY, x, y);
    case OP_POWER: return math_pow(b, x, y);
    case OP_REMAINDER: return math_fmod(b, x, y);
    case OP_SUBTRACT: return loop_binary(b, LOOP_SUBTRACT, x, y);
    case APPLY_MULTIPLY_ADD: return loop_contracted(b, LOOP_MULTIPLY_ADD, x, y, z);
    case APPLY_MULTIPLY_SUBTRACT: return loop_contracted(b, LOOP_MULTIPLY_SUBTRACT, x, y, z);
    case APPLY_NEGATED_MULTIPLY_ADD: return loop_contracted(b, LOOP_NEGATED_MULTIPLY_ADD, x, y, z);
    default: assert(operation < COUNT_OF(FUNCTIONS)); return FUNCTIONS[operation](b, x);
    }
}

static Ref apply_to_floats(LoopBuilder *b, int operation, const Type *type, Ref x, Ref y, Ref z)
{
    switch (operation) {
    case OP_ABS: return math_abs(b, x);
    case OP_CEIL: return loop_unary(b, LOOP_ROUND, x, ROUND_UP);
    case OP_FLOOR: return loop_unary(b, LOOP_ROUND, x, ROUND_DOWN);
    case OP_MAXIMUM: return math_maximum(b, x, y);
    case OP_MINIMUM: return math_minimum(b, x, y);
    case OP_NEGATE: return math_negate(b, x);
    case OP_ROUND_NEAREST_AFZ: return math_round_away(b, x);
    case OP_ROUND_NEAREST_EVEN: return loop_unary(b, LOOP_ROUND, x, ROUND_NEAREST_EVEN);
    case OP_SIGN:
        return loop_select(b, loop_binary(b, LOOP_LESS, like(b, x, 0), math_abs(b, x)),
                           math_copy_sign(b, like(b, x, 1), x), x);
    default: return element_narrow(b, type, float_arithmetic(b, operation, x, y, z));
    }
}

static Ref apply_within_type(LoopBuilder *b, int operation, const Type *type, Ref x, Ref y, Ref z)
{
    if (type_is_bool(type))
        return apply_to_booleans(b, operation, x, y, z);
    if (!type_is_float(type))
        return apply_to_integers(b, operation, type, x, y, z);
    if (y)
        loop_match_lanes(b, &x, &y);
    return apply_to_floats(b, operation, type, x, y, z);
}

Ref element_combine(LoopBuilder *b, int operation, const Type *type, Ref x, Ref y)
{
    return apply_within_type(b, operation, type, x, y, 0);
}

/* Pairs of i16 */

static Ref half_of(LoopBuilder *b, Ref pair, int which, int bits)
{
    return loop_binary_bits(b, LOOP_SHIFT_RIGHT, loop_binary_bits(b, LOOP_SHIFT_LEFT, pair, 32 - (which + 1) * bits),
                            32 - bits);
}

static Ref pair_of(LoopBuilder *b, Ref low, Ref high)
{
    return loop_binary(b, LOOP_OR, loop_binary_bits(b, LOOP_AND, low, UINT16_MAX),
                       loop_binary_bits(b, LOOP_SHIFT_LEFT, high, 16));
}

/* The loop IR has these for vectors alone. */
static Ref apply_to_pairs(LoopBuilder *b, LoopOpcode opcode, Ref x, Ref y)
{
    if (loop_type_of(b, x).lanes > 1 || loop_type_of(b, y).lanes > 1)
        return loop_binary(b, opcode, x, y);
    Ref halves[2];
    for (int i = 0; i < 2; i++)
        halves[i] = loop_binary(b, opcode == LOOP_ADD_PAIRS ? LOOP_ADD : LOOP_MULTIPLY, half_of(b, x, i, 16),
                                half_of(b, y, i, 16));
    return opcode == LOOP_ADD_PAIRS ? pair_of(b, halves[0], halves[1]) : loop_binary(b, LOOP_ADD, halves[0], halves[1]);
}

Ref element_apply(LoopBuilder *b, const Term *term, const Ref *operands)
{
    const Type *from = term->operands[0]->type, *type = term->type;
    Ref x = operands[0], y = operands[1], z = operands[2];
    switch (term->operation) {
    case OP_BITCAST_CONVERT: return element_bitcast(b, from, type, x);
    case OP_CLAMP: return element_combine(b, OP_MINIMUM, type, element_combine(b, OP_MAXIMUM, type, y, x), z);
    case OP_COMPARE: return compare(b, from, term->number, x, y);
    case OP_CONVERT:
        return term->number == CONVERT_FITS ? loop_cast(b, LOOP_CONVERT, element_kind(type), x)
                                            : element_convert(b, from, type, x);
    case OP_IS_FINITE: return loop_binary(b, LOOP_LESS, math_abs(b, x), like(b, x, INFINITY));
    case OP_REDUCE_PRECISION:
        return element_reduce_precision(b, type, x, (int)(term->number >> 8), (int)(term->number & 0xFF));
    case OP_SELECT: return loop_select(b, x, y, z);
    case APPLY_ADD_PAIRS: return apply_to_pairs(b, LOOP_ADD_PAIRS, x, y);
    case APPLY_MULTIPLY_ADD_PAIRS: return loop_binary(b, LOOP_ADD, z, apply_to_pairs(b, LOOP_MULTIPLY_PAIRS, x, y));
    case APPLY_WIDEN_PAIR: return pair_of(b, half_of(b, x, 0, 8), half_of(b, x, 1, 8));
    case APPLY_SORT_KEY: return sort_key(b, from, term->number, x);
    default: return apply_within_type(b, term->operation, type, x, y, z);
    }
}
