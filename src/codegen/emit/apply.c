/* The element-wise operations, on scalars or vectors. */
#include <math.h>

#include "codegen/emit/element.h"
#include "loop/math.h"

static int lane_bits(const LoopBuilder *builder, Ref x)
{
    return 8 * lane_bytes(loop_type_of(builder, x).kind);
}

static Ref like(LoopBuilder *builder, Ref x, double value)
{
    return loop_number(builder, loop_type_of(builder, x), value);
}

/* A signed integer that orders as the float does, from -NaN to NaN. */
static Ref total_order(LoopBuilder *builder, Ref x)
{
    Ref bits = loop_cast(builder, LOOP_BITCAST, lane_bits(builder, x) == 64 ? LANE_I64 : LANE_I32, x);
    Ref sign = loop_binary_bits(builder, LOOP_SHIFT_RIGHT, bits, lane_bits(builder, x) - 1);
    return loop_binary(builder, LOOP_XOR, bits, loop_binary_bits(builder, LOOP_SHIFT_RIGHT_UNSIGNED, sign, 1));
}

static Ref compare(LoopBuilder *builder, const Type *type, int64_t detail, Ref x, Ref y)
{
    if (detail & COMPARE_TOTAL_ORDER) {
        x = total_order(builder, x);
        y = total_order(builder, y);
    } else if (type_is_bool(type)) {
        x = element_to_stored(builder, type, x);
        y = element_to_stored(builder, type, y);
    }
    bool is_unsigned = type_is_unsigned(type) && type->bits >= 32;
    LoopOpcode less = is_unsigned ? LOOP_LESS_UNSIGNED : LOOP_LESS;
    LoopOpcode less_equal = is_unsigned ? LOOP_LESS_EQUAL_UNSIGNED : LOOP_LESS_EQUAL;
    switch (detail & ~COMPARE_TOTAL_ORDER) {
    case COMPARE_EQ: return loop_binary(builder, LOOP_EQUAL, x, y);
    case COMPARE_NE: return loop_binary(builder, LOOP_NOT_EQUAL, x, y);
    case COMPARE_LT: return loop_binary(builder, less, x, y);
    case COMPARE_LE: return loop_binary(builder, less_equal, x, y);
    case COMPARE_GT: return loop_binary(builder, less, y, x);
    default: return loop_binary(builder, less_equal, y, x);
    }
}

static Ref sort_key(LoopBuilder *builder, const Type *type, int64_t detail, Ref x)
{
    /* Adding zero makes the two zeros equal. */
    if (type_is_float(type))
        x = total_order(builder,
                        detail & COMPARE_TOTAL_ORDER ? x : loop_binary(builder, LOOP_ADD, x, like(builder, x, 0)));
    else if (type_is_bool(type))
        x = element_to_stored(builder, type, x);
    uint64_t flipped = type_is_unsigned(type) ? 0 : UINT64_C(1) << (lane_bits(builder, x) - 1);
    return loop_binary_bits(builder, LOOP_XOR, x,
                            (int64_t)((detail & ~COMPARE_TOTAL_ORDER) == COMPARE_GT ? ~flipped : flipped));
}

/* Integers */

static Ref zero_extended(LoopBuilder *builder, const Type *type, Ref x)
{
    return type->bits < 32 ? loop_binary_bits(builder, LOOP_AND, x, (INT64_C(1) << type->bits) - 1) : x;
}

static Ref shift(LoopBuilder *builder, int operation, const Type *type, Ref x, Ref count)
{
    if (operation == OP_SHIFT_RIGHT_ARITHMETIC) {
        int spare = lane_bits(builder, x) - type->bits;
        count = loop_binary_bits(builder, LOOP_MINIMUM_UNSIGNED, count, type->bits - 1);
        return loop_binary(builder, LOOP_SHIFT_RIGHT, loop_binary_bits(builder, LOOP_SHIFT_LEFT, x, spare),
                           loop_binary_bits(builder, LOOP_ADD, count, spare));
    }
    Ref shifted = operation == OP_SHIFT_LEFT
                      ? loop_binary(builder, LOOP_SHIFT_LEFT, x, count)
                      : loop_binary(builder, LOOP_SHIFT_RIGHT_UNSIGNED, zero_extended(builder, type, x), count);
    return loop_select(builder, loop_binary_bits(builder, LOOP_LESS_UNSIGNED, count, type->bits), shifted,
                       like(builder, shifted, 0));
}

static Ref count_ones(LoopBuilder *builder, Ref x)
{
    for (int width = 1; width < lane_bits(builder, x); width *= 2) {
        int64_t fields = (int64_t)(UINT64_MAX / ((UINT64_C(1) << width) + 1));
        Ref high =
            loop_binary_bits(builder, LOOP_AND, loop_binary_bits(builder, LOOP_SHIFT_RIGHT_UNSIGNED, x, width), fields);
        x = loop_binary(builder, LOOP_ADD, loop_binary_bits(builder, LOOP_AND, x, fields), high);
    }
    return x;
}

static Ref count_leading_zeros(LoopBuilder *builder, const Type *type, Ref x)
{
    x = zero_extended(builder, type, x);
    for (int width = 1; width < type->bits; width *= 2)
        x = loop_binary(builder, LOOP_OR, x, loop_binary_bits(builder, LOOP_SHIFT_RIGHT_UNSIGNED, x, width));
    return loop_binary(builder, LOOP_SUBTRACT, like(builder, x, type->bits), count_ones(builder, x));
}

/* By squaring. To a negative power, only 1 and -1 give something other than zero. */
static Ref integer_power(LoopBuilder *builder, const Type *type, Ref x, Ref y)
{
    loop_match_lanes(builder, &x, &y);
    Ref start = like(builder, x, 1), bits = zero_extended(builder, type, y);
    loop_begin_loop(builder);
    Ref product = loop_carry(builder, start), square = loop_carry(builder, x), rest = loop_carry(builder, bits);
    /* Not loop_exit_unless: nothing here touches memory, so there is no need of its fence. */
    loop_add(builder, (Instruction){LOOP_EXIT_UNLESS,
                                    .a = loop_any(builder, loop_binary_bits(builder, LOOP_NOT_EQUAL, rest, 0))});
    Ref odd = loop_binary_bits(builder, LOOP_NOT_EQUAL, loop_binary_bits(builder, LOOP_AND, rest, 1), 0);
    loop_yield(builder, product,
               loop_select(builder, odd, loop_binary(builder, LOOP_MULTIPLY, product, square), product));
    loop_yield(builder, square, loop_binary(builder, LOOP_MULTIPLY, square, square));
    loop_yield(builder, rest, loop_binary_bits(builder, LOOP_SHIFT_RIGHT_UNSIGNED, rest, 1));
    loop_end(builder);
    if (type_is_unsigned(type))
        return loop_result(builder, product);
    Ref unit = loop_binary(builder, LOOP_OR, loop_binary_bits(builder, LOOP_EQUAL, x, 1),
                           loop_binary_bits(builder, LOOP_EQUAL, x, -1));
    Ref vanishes = loop_binary(builder, LOOP_AND_NOT, loop_binary_bits(builder, LOOP_LESS, y, 0), unit);
    return loop_select(builder, vanishes, like(builder, x, 0), loop_result(builder, product));
}

/* The operations whose result may need wrapping. */
static Ref integer_arithmetic(LoopBuilder *builder, int operation, const Type *type, Ref x, Ref y, Ref z)
{
    LoopOpcode divide = type_is_unsigned(type) ? LOOP_DIVIDE_UNSIGNED : LOOP_DIVIDE;
    switch (operation) {
    case OP_ABS:
        return type_is_unsigned(type)
                   ? x
                   : loop_binary(builder, LOOP_MAXIMUM, x, loop_binary(builder, LOOP_SUBTRACT, like(builder, x, 0), x));
    case OP_ADD: return loop_binary(builder, LOOP_ADD, x, y);
    case OP_COUNT_LEADING_ZEROS: return count_leading_zeros(builder, type, x);
    case OP_DIVIDE: return loop_binary(builder, divide, x, y);
    case OP_MULTIPLY: return loop_binary(builder, LOOP_MULTIPLY, x, y);
    case OP_NEGATE: return loop_binary(builder, LOOP_SUBTRACT, like(builder, x, 0), x);
    case OP_NOT: return loop_not(builder, x);
    case OP_POPCNT: return count_ones(builder, zero_extended(builder, type, x));
    case OP_POWER: return integer_power(builder, type, x, y);
    case OP_REMAINDER:
        return loop_binary(builder, LOOP_SUBTRACT, x,
                           loop_binary(builder, LOOP_MULTIPLY, loop_binary(builder, divide, x, y), y));
    case OP_SUBTRACT: return loop_binary(builder, LOOP_SUBTRACT, x, y);
    case APPLY_MULTIPLY_ADD: return loop_binary(builder, LOOP_ADD, z, loop_binary(builder, LOOP_MULTIPLY, x, y));
    default: return shift(builder, operation, type, x, y);
    }
}

static Ref apply_to_integers(LoopBuilder *builder, int operation, const Type *type, Ref x, Ref y, Ref z)
{
    LoopOpcode minimum = type_is_unsigned(type) ? LOOP_MINIMUM_UNSIGNED : LOOP_MINIMUM;
    LoopOpcode maximum = type_is_unsigned(type) ? LOOP_MAXIMUM_UNSIGNED : LOOP_MAXIMUM;
    switch (operation) {
    case OP_AND: return loop_binary(builder, LOOP_AND, x, y);
    case OP_MAXIMUM: return loop_binary(builder, maximum, x, y);
    case OP_MINIMUM: return loop_binary(builder, minimum, x, y);
    case OP_OR: return loop_binary(builder, LOOP_OR, x, y);
    case OP_SIGN:
        return loop_binary_bits(builder, minimum,
                                type_is_unsigned(type) ? x : loop_binary_bits(builder, maximum, x, -1), 1);
    case OP_XOR: return loop_binary(builder, LOOP_XOR, x, y);
    default: return element_narrow(builder, type, integer_arithmetic(builder, operation, type, x, y, z));
    }
}

static Ref apply_to_booleans(LoopBuilder *builder, int operation, Ref x, Ref y, Ref z)
{
    switch (operation) {
    case OP_ADD:
    case OP_MAXIMUM:
    case OP_OR: return loop_binary(builder, LOOP_OR, x, y);
    case OP_NOT: return loop_not(builder, x);
    case OP_XOR: return loop_binary(builder, LOOP_XOR, x, y);
    case APPLY_MULTIPLY_ADD: return loop_binary(builder, LOOP_OR, z, loop_binary(builder, LOOP_AND, x, y));
    default: return loop_binary(builder, LOOP_AND, x, y);
    }
}

/* Floats */

static Ref (*const FUNCTIONS[])(LoopBuilder *builder, Ref x) = {
#define FUNCTION(id, name, of_real, of_complex, of_parts, of_vectors, cycles) [OP_##id] = of_vectors,
#include "dialect/stablehlo/functions.def"
};

/* The operations whose result may need rounding. */
static Ref float_arithmetic(LoopBuilder *builder, int operation, Ref x, Ref y, Ref z)
{
    switch (operation) {
    case OP_ADD: return loop_binary(builder, LOOP_ADD, x, y);
    case OP_ATAN2: return math_atan2(builder, x, y);
    case OP_DIVIDE: return loop_binary(builder, LOOP_DIVIDE, x, y);
    case OP_MULTIPLY: return loop_binary(builder, LOOP_MULTIPLY, x, y);
    case OP_POWER: return math_pow(builder, x, y);
    case OP_REMAINDER: return math_fmod(builder, x, y);
    case OP_SUBTRACT: return loop_binary(builder, LOOP_SUBTRACT, x, y);
    case APPLY_MULTIPLY_ADD: return loop_contracted(builder, LOOP_MULTIPLY_ADD, x, y, z);
    case APPLY_MULTIPLY_SUBTRACT: return loop_contracted(builder, LOOP_MULTIPLY_SUBTRACT, x, y, z);
    case APPLY_NEGATED_MULTIPLY_ADD: return loop_contracted(builder, LOOP_NEGATED_MULTIPLY_ADD, x, y, z);
    default: assert(operation < COUNT_OF(FUNCTIONS)); return FUNCTIONS[operation](builder, x);
    }
}

static Ref apply_to_floats(LoopBuilder *builder, int operation, const Type *type, Ref x, Ref y, Ref z)
{
    switch (operation) {
    case OP_ABS: return math_abs(builder, x);
    case OP_CEIL: return loop_unary(builder, LOOP_ROUND, x, ROUND_UP);
    case OP_FLOOR: return loop_unary(builder, LOOP_ROUND, x, ROUND_DOWN);
    case OP_MAXIMUM: return math_maximum(builder, x, y);
    case OP_MINIMUM: return math_minimum(builder, x, y);
    case OP_NEGATE: return math_negate(builder, x);
    case OP_ROUND_NEAREST_AFZ: return math_round_away(builder, x);
    case OP_ROUND_NEAREST_EVEN: return loop_unary(builder, LOOP_ROUND, x, ROUND_NEAREST_EVEN);
    case OP_SIGN:
        return loop_select(builder, loop_binary(builder, LOOP_LESS, like(builder, x, 0), math_abs(builder, x)),
                           math_copy_sign(builder, like(builder, x, 1), x), x);
    default: return element_narrow(builder, type, float_arithmetic(builder, operation, x, y, z));
    }
}

static Ref apply_within_type(LoopBuilder *builder, int operation, const Type *type, Ref x, Ref y, Ref z)
{
    if (type_is_bool(type))
        return apply_to_booleans(builder, operation, x, y, z);
    if (!type_is_float(type))
        return apply_to_integers(builder, operation, type, x, y, z);
    if (y)
        loop_match_lanes(builder, &x, &y);
    return apply_to_floats(builder, operation, type, x, y, z);
}

Ref element_combine(LoopBuilder *builder, int operation, const Type *type, Ref x, Ref y)
{
    return apply_within_type(builder, operation, type, x, y, 0);
}

/* Pairs of i16 */

static Ref half_of(LoopBuilder *builder, Ref pair, int which, int bits)
{
    return loop_binary_bits(builder, LOOP_SHIFT_RIGHT,
                            loop_binary_bits(builder, LOOP_SHIFT_LEFT, pair, 32 - (which + 1) * bits), 32 - bits);
}

static Ref pair_of(LoopBuilder *builder, Ref low, Ref high)
{
    return loop_binary(builder, LOOP_OR, loop_binary_bits(builder, LOOP_AND, low, UINT16_MAX),
                       loop_binary_bits(builder, LOOP_SHIFT_LEFT, high, 16));
}

/* The loop IR has these for vectors alone. */
static Ref apply_to_pairs(LoopBuilder *builder, LoopOpcode opcode, Ref x, Ref y)
{
    if (loop_type_of(builder, x).lanes > 1 || loop_type_of(builder, y).lanes > 1)
        return loop_binary(builder, opcode, x, y);
    Ref halves[2];
    for (int i = 0; i < 2; i++)
        halves[i] = loop_binary(builder, opcode == LOOP_ADD_PAIRS ? LOOP_ADD : LOOP_MULTIPLY,
                                half_of(builder, x, i, 16), half_of(builder, y, i, 16));
    return opcode == LOOP_ADD_PAIRS ? pair_of(builder, halves[0], halves[1])
                                    : loop_binary(builder, LOOP_ADD, halves[0], halves[1]);
}

Ref element_apply(LoopBuilder *builder, const Term *term, const Ref *operands)
{
    const Type *from = term->operands[0]->type, *type = term->type;
    Ref x = operands[0], y = operands[1], z = operands[2];
    switch (term->operation) {
    case OP_BITCAST_CONVERT: return element_bitcast(builder, from, type, x);
    case OP_CLAMP:
        return element_combine(builder, OP_MINIMUM, type, element_combine(builder, OP_MAXIMUM, type, y, x), z);
    case OP_COMPARE: return compare(builder, from, term->number, x, y);
    case OP_CONVERT:
        return term->number == CONVERT_FITS ? loop_cast(builder, LOOP_CONVERT, element_kind(type), x)
                                            : element_convert(builder, from, type, x);
    case OP_IS_FINITE: return loop_binary(builder, LOOP_LESS, math_abs(builder, x), like(builder, x, INFINITY));
    case OP_REDUCE_PRECISION:
        return element_reduce_precision(builder, type, x, (int)(term->number >> 8), (int)(term->number & 0xFF));
    case OP_SELECT: return loop_select(builder, x, y, z);
    case APPLY_ADD_PAIRS: return apply_to_pairs(builder, LOOP_ADD_PAIRS, x, y);
    case APPLY_MULTIPLY_ADD_PAIRS:
        return loop_binary(builder, LOOP_ADD, z, apply_to_pairs(builder, LOOP_MULTIPLY_PAIRS, x, y));
    case APPLY_WIDEN_PAIR: return pair_of(builder, half_of(builder, x, 0, 8), half_of(builder, x, 1, 8));
    case APPLY_SORT_KEY: return sort_key(builder, from, term->number, x);
    default: return apply_within_type(builder, term->operation, type, x, y, z);
    }
}
