/* Element-wise arithmetic that LiteRT lacks, or does otherwise than StableHLO, as formulas on what it has. */
#include <float.h>
#include <math.h>
#include <string.h>

#include "pass/to_tflite/legalize.h"

Term tfl_binary(OpKind kind, Term x, Term y)
{
    Builder *builder = x.builder;
    const Attribute *none = attribute_string(builder->cx, "NONE");
    return term(builder,
                build_tfl_broadcasting(
                    builder, kind, VALUES(x.value, y.value), term_element(x),
                    kind == OP_TFL_DIV ? attribute_dictionary(builder->cx, FIELDS({"fused_activation_function", none}))
                                       : NULL));
}

static Value *expand_float_function(Builder *builder, Op *op)
{
    Term x = operand_of(builder, op, 0);
    switch (op->kind) {
    case OP_CBRT: return multiply(term_unary(OP_SIGN, x), power(absolute(x), number(1.0 / 3))).value;
    case OP_EXPONENTIAL_MINUS_ONE: return multiply(term_unary(OP_TANH, half(x)), add(exponential(x), number(1))).value;
    case OP_IS_FINITE: return less(absolute(x), number(INFINITY)).value;
    case OP_TAN: return divide(sine(x), cosine(x)).value;
    case OP_LOG_PLUS_ONE: { /* the quotient undoes the rounding of the sum */
        Term sum = add(x, number(1)), kept = subtract(sum, number(1));
        Term correction = choose(equal(kept, x), number(1), divide(x, kept));
        return choose(is_zero(kept), x, multiply(logarithm(sum), correction)).value;
    }
    default: { /* round, with halves away from zero */
        Term size = absolute(x), whole = round_down(size);
        whole = choose(greater_equal(subtract(size, whole), number(0.5)), add(whole, number(1)), whole);
        return multiply(term_unary(OP_SIGN, x), whole).value;
    }
    }
}

/* Rounds f32 numbers, but may lose a NaN. */
static Term with_mantissa_bits(Term x, int64_t count)
{
    int64_t dropped = FLT_MANT_DIG - 1 - count;
    if (dropped <= 0)
        return x;
    Term bits = term_bits(x), unit = term_filled_integer(bits, (int64_t)1 << dropped);
    Term odd = both(shift_right(bits, number((double)dropped)), number(1));
    bits = add(add(bits, odd), term_filled_integer(bits, ((int64_t)1 << (dropped - 1)) - 1));
    return term_bitcast(subtract(bits, tfl_binary(OP_TFL_FLOOR_MOD, bits, unit)), term_element(x));
}

static Term rounded_to_format(Term x, FloatKind kind)
{
    const FloatFormat *format = float_format(kind);
    double largest = 0, least = float_decode(kind, 1), beyond = float_decode(kind, float_encode(kind, INFINITY));
    for (uint64_t bits = 0; bits < 1U << format->bits; bits++)
        largest = isfinite(float_decode(kind, bits)) ? fmax(largest, float_decode(kind, bits)) : largest;
    Term subnormal = multiply(nearest_integer(divide(x, number(least))), number(least));
    Term rounded = choose(greater_equal(absolute(x), number(ldexp(least, format->mantissa_bits))),
                          with_mantissa_bits(x, format->mantissa_bits), subnormal);
    Term overflow = choose(is_negative(x), term_filled(x, -beyond), number(beyond));
    return choose(greater(absolute(rounded), number(largest)), overflow, rounded);
}

/* A file holds no 8-bit floats or 4-bit integers, but a trip through them, as in fake quantization, needs none. */
static Value *expand_round_trip(Builder *builder, Op *op)
{
    const Op *inner = defined_by(op_operand(op, 0), OP_CONVERT);
    const Type *narrow = op_operand(op, 0)->type->element;
    if (!inner || file_holds(op_operand(op, 0)->type) || narrow->bits > 8 ||
        type_is_complex(op_operand(inner, 0)->type) ||
        (type_is_float(narrow) && !float_format(narrow->float_kind)->mantissa_bits))
        return NULL;
    Term x = operand_of(builder, inner, 0);
    if (type_is_float(narrow)) {
        x = rounded_to_format(term_cast_to(x, type_f32(builder->cx)), narrow->float_kind);
    } else {
        double count = ldexp(1, narrow->bits), low = type_is_unsigned(narrow) ? 0 : -count / 2;
        x = type_is_float(x.value->type) ? clipped(x, low, low + count - 1) : x;
        x = add(both(subtract(term_cast_to(x, type_i32(builder->cx)), number(low)), number(count - 1)), number(low));
    }
    return term_cast_to(x, op_result(op)->type->element).value;
}

static Value *expand_reduce_precision(Builder *builder, Op *op)
{
    Term x = operand_of(builder, op, 0), rounded = with_mantissa_bits(x, op_integer(op, "mantissa_bits", 0));
    int64_t exponent = op_integer(op, "exponent_bits", 0);
    if (exponent < 8) {
        int bias = (1 << (exponent - 1)) - 1;
        Term size = absolute(rounded), infinite = choose(is_negative(x), term_filled(x, -INFINITY), number(INFINITY));
        rounded = choose(less(size, number(ldexp(1, 1 - bias))), multiply(x, number(0)), rounded);
        rounded = choose(greater_equal(size, number(ldexp(1, 1 + bias))), infinite, rounded);
    }
    return choose(is_nan(x), x, rounded).value;
}

Term total_order_key(Term x)
{
    Term bits = term_bits(x);
    return choose(is_negative(bits), exclusive_or(bits, term_filled_integer(bits, INT32_MAX)), bits);
}

static Value *expand_total_order(Builder *builder, Op *op)
{
    if (!is_f32(op_operand(op, 0)) || strcmp(op_string(op, "compare_type"), "TOTALORDER") != 0)
        return NULL;
    Term x = total_order_key(operand_of(builder, op, 0)), y = total_order_key(operand_of(builder, op, 1));
    return term_compare(op_string(op, "comparison_direction"), x, y).value;
}

/* LiteRT divides no 64-bit integers. Each round in f32 gets 22 more bits of the quotient right. */
Term exact_quotient(Term multiple, Term divisor)
{
    const Type *f32 = type_f32(multiple.builder->cx);
    Term quotient = {0}, estimate = term_cast_to(divisor, f32);
    for (int round = 0; round < 3; round++) {
        Term step = nearest_integer(divide(term_cast_to(multiple, f32), estimate));
        step = term_cast_to(round ? step : minimum(step, number(nextafterf(0x1p63F, 0))), term_element(divisor));
        quotient = round ? add(quotient, step) : step;
        multiple = subtract(multiple, multiply(step, divisor));
    }
    return quotient;
}

/* The divisor is neither 0 nor -1, on which LiteRT fails. */
static Term safe_division(OpKind kind, Term x, Term y)
{
    if (term_element(x)->bits == 32) {
        Term quotient = tfl_binary(OP_TFL_DIV, x, y);
        return kind == OP_DIVIDE ? quotient : subtract(x, multiply(quotient, y));
    }
    Term rest = tfl_binary(OP_TFL_FLOOR_MOD, x, y);
    Term went_down = both(not_equal(rest, number(0)), not_equal(is_negative(x), is_negative(y)));
    rest = choose(went_down, subtract(rest, y), rest);
    return kind == OP_DIVIDE ? exact_quotient(subtract(x, rest), y) : rest;
}

static Value *expand_division(Builder *builder, Op *op)
{
    Term x = operand_of(builder, op, 0), y = operand_of(builder, op, 1);
    if (is_f32(x.value)) {
        if (op->kind == OP_DIVIDE)
            return NULL;
        Term rest = tfl_binary(OP_TFL_FLOOR_MOD, absolute(x), absolute(y));
        return choose(is_negative(x), negate(rest), rest).value;
    }
    Range range;
    if (integer_range(y.value, &range) && (range.low > 0 || range.high < -1))
        return safe_division(op->kind, x, y).value;
    Term by_zero = is_zero(y), negates = equal(y, number(-1));
    Term result = safe_division(op->kind, x, choose(either(by_zero, negates), number(1), y));
    if (op->kind == OP_REMAINDER)
        return choose(by_zero, x, result).value;
    return choose(by_zero, number(-1), choose(negates, negate(x), result)).value;
}

static Value *expand_integer_function(Builder *builder, Op *op)
{
    Term x = operand_of(builder, op, 0);
    if (!type_is_integer(x.value->type))
        return NULL;
    return (op->kind == OP_ABS ? maximum(x, negate(x)) : clipped(x, -1, 1)).value;
}

/* LiteRT's goes through floats. This squares, from the exponent's highest bit down, which doubling brings to the sign.
 */
static Value *expand_integer_power(Builder *builder, Op *op)
{
    Term x = operand_of(builder, op, 0), exponent = operand_of(builder, op, 1);
    if (!type_is_integer(x.value->type))
        return NULL;
    CountedLoop loop =
        counted_loop_begin(builder, term_element(x)->bits, VALUES(term_filled(x, 1).value, term_bits(exponent).value));
    Term squared = square(term(&loop.body, loop.carried.at[0])), bits = term(&loop.body, loop.carried.at[1]);
    Term next = choose(is_negative(bits), multiply(squared, term(&loop.body, x.value)), squared);
    Term result = term(builder, counted_loop_end(&loop, VALUES(next.value, add(bits, bits).value)).at[0]);
    if (type_is_unsigned(x.value->type))
        return result.value;
    return choose(both(is_negative(exponent), not_equal(absolute(x), number(1))), number(0), result).value;
}

static bool is_ui64(const Type *type)
{
    return type_is_unsigned(type) && type->element->bits == 64;
}

/* Half of the dividend fits a signed division, which leaves the quotient at most 1 short. */
static Value *expand_unsigned_division(Builder *builder, Op *op)
{
    if (!is_ui64(op_result(op)->type))
        return NULL;
    Term x = operand_of(builder, op, 0), y = operand_of(builder, op, 1);
    Term quotient = divide(term_bits(shift_right(x, number(1))), term_bits(y));
    quotient = term_bitcast(choose(is_negative(term_bits(y)), number(0), add(quotient, quotient)), term_element(x));
    quotient = choose(less(subtract(x, multiply(quotient, y)), y), quotient, add(quotient, number(1)));
    return (op->kind == OP_DIVIDE ? quotient : subtract(x, multiply(quotient, y))).value;
}

/* Adding the least signed number keeps the order. */
static Value *expand_unsigned_order(Builder *builder, Op *op)
{
    const Type *type = op_operand(op, 0)->type;
    if (!type_is_unsigned(type) || type->element->bits < 32)
        return NULL;
    Term x = operand_of(builder, op, 0), y = operand_of(builder, op, 1);
    if (op->kind != OP_COMPARE)
        return choose(term_compare(op->kind == OP_MAXIMUM ? "GT" : "LT", x, y), x, y).value;
    Term least = term_filled_integer(term_bits(x), is_ui64(type) ? INT64_MIN : INT32_MIN);
    return term_compare(op_string(op, "comparison_direction"), add(term_bits(x), least), add(term_bits(y), least))
        .value;
}

/* LiteRT casts no ui64. */
static Value *expand_unsigned_conversion(Builder *builder, Op *op)
{
    Term x = operand_of(builder, op, 0);
    const Type *to = op_result(op)->type, *i64 = type_i64(builder->cx);
    if (is_ui64(x.value->type) && type_is_float(to)) {
        Term value = term_cast_to(term_bits(x), type_f32(builder->cx));
        return term_cast_to(choose(is_negative(value), add(value, number(0x1p64)), value), to->element).value;
    }
    if (is_ui64(x.value->type))
        return is_ui64(to) ? x.value : term_cast_to(term_bits(x), to->element).value;
    if (is_ui64(to) && type_is_float(x.value->type)) {
        x = choose(greater(term_widen(x), number(0)), term_widen(x), number(0));
        x = choose(less(x, number(0x1p63)), x, minimum(subtract(x, number(0x1p64)), number(-1)));
    }
    return is_ui64(to) ? term_bitcast(term_cast_to(x, i64), to->element).value : NULL;
}

const Translation ARITHMETIC_EXPANSIONS[] = {
    {OP_ABS, ON_NUMBERS, expand_integer_function},
    {OP_CBRT, ON_NUMBERS, expand_float_function},
    {OP_COMPARE, ON_ANY, expand_unsigned_order},
    {OP_COMPARE, ON_NUMBERS, expand_total_order},
    {OP_CONVERT, ON_ANY, expand_round_trip},
    {OP_CONVERT, ON_ANY, expand_unsigned_conversion},
    {OP_DIVIDE, ON_ANY, expand_unsigned_division},
    {OP_DIVIDE, ON_NUMBERS, expand_division},
    {OP_EXPONENTIAL_MINUS_ONE, ON_NUMBERS, expand_float_function},
    {OP_IS_FINITE, ON_NUMBERS, expand_float_function},
    {OP_LOG_PLUS_ONE, ON_NUMBERS, expand_float_function},
    {OP_MAXIMUM, ON_ANY, expand_unsigned_order},
    {OP_MINIMUM, ON_ANY, expand_unsigned_order},
    {OP_POWER, ON_ANY, expand_integer_power},
    {OP_REDUCE_PRECISION, ON_NUMBERS, expand_reduce_precision},
    {OP_REMAINDER, ON_ANY, expand_unsigned_division},
    {OP_REMAINDER, ON_NUMBERS, expand_division},
    {OP_ROUND_NEAREST_AFZ, ON_NUMBERS, expand_float_function},
    {OP_SIGN, ON_NUMBERS, expand_integer_function},
    {OP_TAN, ON_NUMBERS, expand_float_function},
    {0},
};
