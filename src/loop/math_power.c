/* Powers and roots. */
#include "loop/math_notation.h"

#include <math.h>

/* 0 unless there is a short way that is as accurate. */
static Ref constant_power(const Math *m, Ref x, double y)
{
    if (y == 1)
        return x;
    if (y == 2)
        return times(m, x, x);
    if (y == 3)
        return times(m, times(m, x, x), x);
    if (y == -1)
        return over(m, number(m, 1), x);
    if (y != 0.5)
        return 0;
    Ref root = math_abs(m->b, loop_unary(m->b, LOOP_SQUARE_ROOT, x, 0)), infinity = number(m, INFINITY);
    return loop_select(m->b, is_equal(m, x, -INFINITY), infinity, root);
}

/* Of x >= 0. exp turns the absolute error of y log(x) into a relative one, so the product needs extra bits. */
static Ref positive_power(const Math *m, Ref x, Ref y)
{
    Pair half_log = math_precise_half_log(m, x);
    /* A larger y changes no result, and this way 1 to an infinite power is 1. */
    Ref bounded = at_most(m, at_least(m, y, -0x1p70), 0x1p70), twice = plus(m, bounded, bounded);
    Pair product = exact_product(m, twice, half_log.high);
    /* The tail is large, or NaN, only where the head settles the result alone. */
    Ref tail = fused(m, twice, half_log.low, product.low);
    tail = at_most(m, loop_binary(m->b, LOOP_MAXIMUM, tail, number(m, -0x1p-10)), 0x1p-10);
    return math_exp_with_tail(m, product.high, tail);
}

static Ref has_fraction(const Math *m, Ref x)
{
    return loop_binary(m->b, LOOP_NOT_EQUAL, loop_unary(m->b, LOOP_ROUND, x, ROUND_TOWARD_ZERO), x);
}

Ref math_pow(LoopBuilder *b, Ref x, Ref y)
{
    Math m = math_for_both(b, &x, &y);
    double constant;
    Ref result = math_is_constant(&m, y, &constant) ? constant_power(&m, x, constant) : 0;
    if (result)
        return result;

    result = positive_power(&m, math_abs(b, x), y);
    Ref fractional = has_fraction(&m, y);
    Ref odd = loop_binary(b, LOOP_AND_NOT, has_fraction(&m, times(&m, y, number(&m, 0.5))), fractional);
    Ref sign = sign_bit(&m, x);
    result = loop_binary(b, LOOP_OR, result, loop_select(b, odd, sign, number(&m, 0)));

    Ref negative = is_below(&m, x, 0);
    Ref finite_negative = loop_binary(b, LOOP_AND, negative, is_above(&m, x, -INFINITY));
    Ref invalid = loop_binary(b, LOOP_AND, finite_negative, fractional);
    result = loop_select(b, invalid, number(&m, NAN), result);

    Ref zero_power = is_equal(&m, y, 0), trivial = loop_binary(b, LOOP_OR, zero_power, is_equal(&m, x, 1));
    return loop_select(b, trivial, number(&m, 1), result);
}

Ref math_sqrt(LoopBuilder *b, Ref x)
{
    return loop_unary(b, LOOP_SQUARE_ROOT, x, 0);
}

Ref math_rsqrt(LoopBuilder *b, Ref x)
{
    Math m = math_for(b, x);
    Ref root = math_sqrt(b, x);
    return over(&m, number(&m, 1), root);
}

Ref math_cbrt(LoopBuilder *b, Ref x)
{
    Math m = math_for(b, x);
    Ref magnitude = math_abs(b, x), third = number(&m, 1.0 / 3);
    /* The guess has lost a few bits with the size of the logarithm. One Newton step brings them back. */
    Ref guess = math_exp(b, times(&m, math_log(b, magnitude), third));
    Ref residue = fused_negated(&m, guess, guess, over(&m, magnitude, guess));
    Ref root = math_copy_sign(b, fused(&m, over(&m, residue, guess), third, guess), x);
    /* Zeros and infinities, which are their own roots, made it a NaN. */
    return loop_select(b, loop_binary(b, LOOP_EQUAL, root, root), root, x);
}
