/* Logarithms. With x = 2^k (1 + f) and s = f / (2 + f), log(x) = k ln(2) + 2 atanh(s). */
#include "loop/math_notation.h"

#include <math.h>

typedef struct {
    Ref exponent;    /* k, as a float */
    Ref significand; /* 1 + f, from sqrt(1/2) to sqrt(2) */
} Decomposition;

/* Of a positive normal number; of any other, finite garbage. `offset` is taken off the exponent field, which is read
 * as the low bits of rounding_magic. */
static Decomposition decompose_normal(const Math *math, Ref x, Ref offset)
{
    LoopBuilder *builder = math->builder;
    int64_t unit = INT64_C(1) << math->fraction_bits, one = math->bias * unit;
    /* Adding this carries into the exponent at sqrt(2). */
    int64_t lift = (int64_t)((2 - M_SQRT2) * (double)unit);
    Ref lifted = loop_binary_bits(builder, LOOP_ADD, to_bits(math, x), lift);
    Ref field = from_bits(math, loop_binary_bits(builder, LOOP_SHIFT_RIGHT_UNSIGNED, lifted, math->fraction_bits));
    Ref exponent = minus(math, loop_binary(builder, LOOP_OR, field, number(math, rounding_magic(math))), offset);
    Ref fraction = loop_binary_bits(builder, LOOP_AND, lifted, unit - 1);
    return (Decomposition){exponent, from_bits(math, loop_binary_bits(builder, LOOP_ADD, fraction, one - lift))};
}

static Ref exponent_offset(const Math *math, int scaling)
{
    return number(math, rounding_magic(math) + math->bias + scaling);
}

static Decomposition decompose(const Math *math, Ref x)
{
    Ref subnormal = is_below(math, x, ldexp(1, 1 - math->bias));
    Ref normal = loop_select(math->builder, subnormal, times(math, x, number(math, ldexp(1, math->fraction_bits))), x);
    Ref scaled_offset = exponent_offset(math, math->fraction_bits);
    return decompose_normal(math, normal,
                            loop_select(math->builder, subnormal, scaled_offset, exponent_offset(math, 0)));
}

/* `ordinary` where x is positive and finite, else the logarithm of x. */
static Ref with_special_cases(const Math *math, Ref x, Ref ordinary)
{
    LoopBuilder *builder = math->builder;
    Ref pole = number(math, -INFINITY), invalid = number(math, NAN);
    Ref special = loop_select(builder, is_equal(math, x, 0), pole, invalid);
    Ref finite = loop_select(builder, is_below(math, x, INFINITY), ordinary, x);
    return loop_select(builder, is_above(math, x, 0), finite, special);
}

/* 2 s = f - s f, so the rounding of s reaches only the smaller term. */
static Ref assemble(const Math *math, Ref exponent, Ref f)
{
    Ref s = over(math, f, plus(math, f, number(math, 2))), z = times(math, s, s);
    Ref small = fused_negated(math, s, fused_negated(math, polynomial(math, POLYNOMIAL_LOG, z), z, f), f);
    return fused(math, exponent, number(math, M_LN2), small);
}

Ref math_log(LoopBuilder *builder, Ref x)
{
    Math math = math_for(builder, x);
    Decomposition parts = decompose(&math, x);
    /* Special values ride on the exponent, which is ready early. */
    Ref exponent = with_special_cases(&math, x, parts.exponent);
    return assemble(&math, exponent, minus(&math, parts.significand, number(&math, 1)));
}

Ref math_log1p(LoopBuilder *builder, Ref x)
{
    Math math = math_for(builder, x);
    Ref one = number(&math, 1), sum = plus(&math, x, one);
    Decomposition parts = decompose_normal(&math, sum, exponent_offset(&math, 0));
    /* f comes from x itself, because the sum has lost its low bits. */
    Ref scale = over(&math, parts.significand, sum), f = fused(&math, x, scale, minus(&math, scale, one));
    Ref result = with_special_cases(&math, sum, assemble(&math, parts.exponent, f));
    return loop_binary(builder, LOOP_OR, result, sign_bit(&math, x));
}

/* x * y + z, where the product is the smaller, or z is zero. */
static Pair exact_fused(const Math *math, Ref x, Ref y, Ref z)
{
    Ref high = fused(math, x, y, z);
    return (Pair){high, fused(math, x, y, minus(math, z, high))};
}

/* atanh(f / (2 + f)) = s + s^3 t, where t is near 1/3. */
static Pair precise_atanh(const Math *math, Ref f)
{
    Ref reciprocal = over(math, number(math, 0.5), fused(math, f, number(math, 0.5), number(math, 1))),
        s = times(math, f, reciprocal);
    Ref s_low = times(math, fused_negated(math, s, f, fused_negated(math, s, number(math, 2), f)), reciprocal);
    Pair z = exact_product(math, s, s), cube = exact_product(math, z.high, s);
    cube.low = fused(math, z.low, s, cube.low);

    Ref series = polynomial(math, POLYNOMIAL_PRECISE_LOG, z.high);
    Pair t = exact_fused(math, series, z.high, number(math, 1.0 / 3));
    t.low = plus(math, t.low, number(math, rounding_loss(math, 1.0 / 3, 0x1p-54 / 3)));

    Pair sum = exact_fused(math, cube.high, t.high, s);
    /* The slope of atanh is 1 + z + z^2 + ... */
    Ref low = fused(math, s_low, fused(math, z.high, z.high, z.high), s_low);
    low = fused(math, cube.high, t.low, fused(math, cube.low, t.high, low));
    return (Pair){sum.high, plus(math, sum.low, low)};
}

Pair math_precise_half_log(const Math *math, Ref x)
{
    Decomposition parts = decompose(math, x);
    Pair small = precise_atanh(math, minus(math, parts.significand, number(math, 1)));
    Ref k = with_special_cases(math, x, parts.exponent), step = number(math, M_LN2 / 2);
    Ref high = fused(math, k, step, small.high);
    Ref lost = plus(math, loop_ternary(math->builder, LOOP_MULTIPLY_SUBTRACT, k, step, high), small.high);
    return (Pair){high,
                  plus(math, lost, fused(math, k, number(math, rounding_loss(math, M_LN2, LN2_LOST) / 2), small.low))};
}
