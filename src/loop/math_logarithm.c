/* Logarithms. With x = 2^k (1 + f) and s = f / (2 + f), log(x) = k ln(2) + 2 atanh(s). */
#include "loop/math_notation.h"

#include <math.h>

typedef struct {
    Ref exponent;    /* k, as a float */
    Ref significand; /* 1 + f, from sqrt(1/2) to sqrt(2) */
} Decomposition;

/* Of a positive normal number; of any other, finite garbage. `offset` is taken off the exponent field, which is read
 * as the low bits of rounding_magic. */
static Decomposition decompose_normal(const Math *m, Ref x, Ref offset)
{
    LoopBuilder *b = m->b;
    int64_t unit = INT64_C(1) << m->fraction_bits, one = m->bias * unit;
    /* Adding this carries into the exponent at sqrt(2). */
    int64_t lift = (int64_t)((2 - M_SQRT2) * (double)unit);
    Ref lifted = loop_binary_bits(b, LOOP_ADD, to_bits(m, x), lift);
    Ref field = from_bits(m, loop_binary_bits(b, LOOP_SHIFT_RIGHT_UNSIGNED, lifted, m->fraction_bits));
    Ref exponent = minus(m, loop_binary(b, LOOP_OR, field, number(m, rounding_magic(m))), offset);
    Ref fraction = loop_binary_bits(b, LOOP_AND, lifted, unit - 1);
    return (Decomposition){exponent, from_bits(m, loop_binary_bits(b, LOOP_ADD, fraction, one - lift))};
}

static Ref exponent_offset(const Math *m, int scaling)
{
    return number(m, rounding_magic(m) + m->bias + scaling);
}

static Decomposition decompose(const Math *m, Ref x)
{
    Ref subnormal = is_below(m, x, ldexp(1, 1 - m->bias));
    Ref normal = loop_select(m->b, subnormal, times(m, x, number(m, ldexp(1, m->fraction_bits))), x);
    Ref scaled_offset = exponent_offset(m, m->fraction_bits);
    return decompose_normal(m, normal, loop_select(m->b, subnormal, scaled_offset, exponent_offset(m, 0)));
}

/* `ordinary` where x is positive and finite, else the logarithm of x. */
static Ref with_special_cases(const Math *m, Ref x, Ref ordinary)
{
    LoopBuilder *b = m->b;
    Ref pole = number(m, -INFINITY), invalid = number(m, NAN);
    Ref special = loop_select(b, is_equal(m, x, 0), pole, invalid);
    Ref finite = loop_select(b, is_below(m, x, INFINITY), ordinary, x);
    return loop_select(b, is_above(m, x, 0), finite, special);
}

/* 2 s = f - s f, so the rounding of s reaches only the smaller term. */
static Ref assemble(const Math *m, Ref exponent, Ref f)
{
    Ref s = over(m, f, plus(m, f, number(m, 2))), z = times(m, s, s);
    Ref small = fused_negated(m, s, fused_negated(m, polynomial(m, POLYNOMIAL_LOG, z), z, f), f);
    return fused(m, exponent, number(m, M_LN2), small);
}

Ref math_log(LoopBuilder *b, Ref x)
{
    Math m = math_for(b, x);
    Decomposition parts = decompose(&m, x);
    /* Special values ride on the exponent, which is ready early. */
    Ref exponent = with_special_cases(&m, x, parts.exponent);
    return assemble(&m, exponent, minus(&m, parts.significand, number(&m, 1)));
}

Ref math_log1p(LoopBuilder *b, Ref x)
{
    Math m = math_for(b, x);
    Ref one = number(&m, 1), sum = plus(&m, x, one);
    Decomposition parts = decompose_normal(&m, sum, exponent_offset(&m, 0));
    /* f comes from x itself, because the sum has lost its low bits. */
    Ref scale = over(&m, parts.significand, sum), f = fused(&m, x, scale, minus(&m, scale, one));
    Ref result = with_special_cases(&m, sum, assemble(&m, parts.exponent, f));
    return loop_binary(b, LOOP_OR, result, sign_bit(&m, x));
}

/* x * y + z, where the product is the smaller, or z is zero. */
static Pair exact_fused(const Math *m, Ref x, Ref y, Ref z)
{
    Ref high = fused(m, x, y, z);
    return (Pair){high, fused(m, x, y, minus(m, z, high))};
}

/* atanh(f / (2 + f)) = s + s^3 t, where t is near 1/3. */
static Pair precise_atanh(const Math *m, Ref f)
{
    Ref reciprocal = over(m, number(m, 0.5), fused(m, f, number(m, 0.5), number(m, 1))), s = times(m, f, reciprocal);
    Ref s_low = times(m, fused_negated(m, s, f, fused_negated(m, s, number(m, 2), f)), reciprocal);
    Pair z = exact_product(m, s, s), cube = exact_product(m, z.high, s);
    cube.low = fused(m, z.low, s, cube.low);

    Ref series = polynomial(m, POLYNOMIAL_PRECISE_LOG, z.high);
    Pair t = exact_fused(m, series, z.high, number(m, 1.0 / 3));
    t.low = plus(m, t.low, number(m, rounding_loss(m, 1.0 / 3, 0x1p-54 / 3)));

    Pair sum = exact_fused(m, cube.high, t.high, s);
    /* The slope of atanh is 1 + z + z^2 + ... */
    Ref low = fused(m, s_low, fused(m, z.high, z.high, z.high), s_low);
    low = fused(m, cube.high, t.low, fused(m, cube.low, t.high, low));
    return (Pair){sum.high, plus(m, sum.low, low)};
}

Pair math_precise_half_log(const Math *m, Ref x)
{
    Decomposition parts = decompose(m, x);
    Pair small = precise_atanh(m, minus(m, parts.significand, number(m, 1)));
    Ref k = with_special_cases(m, x, parts.exponent), step = number(m, M_LN2 / 2);
    Ref high = fused(m, k, step, small.high);
    Ref lost = plus(m, loop_ternary(m->b, LOOP_MULTIPLY_SUBTRACT, k, step, high), small.high);
    return (Pair){high, plus(m, lost, fused(m, k, number(m, rounding_loss(m, M_LN2, LN2_LOST) / 2), small.low))};
}
