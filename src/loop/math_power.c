/* Powers and roots. */
#include "loop/math_notation.h"

#include <math.h>

/* 0 unless there is a short way that is as accurate. */
static Ref constant_power(const Math *math, Ref x, double y)
{
    if (y == 1)
        return x;
    if (y == 2)
        return times(math, x, x);
    if (y == 3)
        return times(math, times(math, x, x), x);
    if (y == -1)
        return over(math, number(math, 1), x);
    if (y != 0.5)
        return 0;
    Ref root = math_abs(math->builder, loop_unary(math->builder, LOOP_SQUARE_ROOT, x, 0)),
        infinity = number(math, INFINITY);
    return loop_select(math->builder, is_equal(math, x, -INFINITY), infinity, root);
}

/* Of x >= 0. exp turns the absolute error of y log(x) into a relative one, so the product needs extra bits. */
static Ref positive_power(const Math *math, Ref x, Ref y)
{
    Pair half_log = math_precise_half_log(math, x);
    /* A larger y changes no result, and this way 1 to an infinite power is 1. */
    Ref bounded = at_most(math, at_least(math, y, -0x1p70), 0x1p70), twice = plus(math, bounded, bounded);
    Pair product = exact_product(math, twice, half_log.high);
    /* The tail is large, or NaN, only where the head settles the result alone. */
    Ref tail = fused(math, twice, half_log.low, product.low);
    tail = at_most(math, loop_binary(math->builder, LOOP_MAXIMUM, tail, number(math, -0x1p-10)), 0x1p-10);
    return math_exp_with_tail(math, product.high, tail);
}

static Ref has_fraction(const Math *math, Ref x)
{
    return loop_binary(math->builder, LOOP_NOT_EQUAL, loop_unary(math->builder, LOOP_ROUND, x, ROUND_TOWARD_ZERO), x);
}

Ref math_pow(LoopBuilder *builder, Ref x, Ref y)
{
    Math math = math_for_both(builder, &x, &y);
    double constant;
    Ref result = math_is_constant(&math, y, &constant) ? constant_power(&math, x, constant) : 0;
    if (result)
        return result;

    result = positive_power(&math, math_abs(builder, x), y);
    Ref fractional = has_fraction(&math, y);
    Ref odd = loop_binary(builder, LOOP_AND_NOT, has_fraction(&math, times(&math, y, number(&math, 0.5))), fractional);
    Ref sign = sign_bit(&math, x);
    result = loop_binary(builder, LOOP_OR, result, loop_select(builder, odd, sign, number(&math, 0)));

    Ref negative = is_below(&math, x, 0);
    Ref finite_negative = loop_binary(builder, LOOP_AND, negative, is_above(&math, x, -INFINITY));
    Ref invalid = loop_binary(builder, LOOP_AND, finite_negative, fractional);
    result = loop_select(builder, invalid, number(&math, NAN), result);

    Ref zero_power = is_equal(&math, y, 0), trivial = loop_binary(builder, LOOP_OR, zero_power, is_equal(&math, x, 1));
    return loop_select(builder, trivial, number(&math, 1), result);
}

Ref math_sqrt(LoopBuilder *builder, Ref x)
{
    return loop_unary(builder, LOOP_SQUARE_ROOT, x, 0);
}

Ref math_rsqrt(LoopBuilder *builder, Ref x)
{
    Math math = math_for(builder, x);
    Ref root = math_sqrt(builder, x);
    return over(&math, number(&math, 1), root);
}

Ref math_cbrt(LoopBuilder *builder, Ref x)
{
    Math math = math_for(builder, x);
    Ref magnitude = math_abs(builder, x), third = number(&math, 1.0 / 3);
    /* The guess has lost a few bits with the size of the logarithm. One Newton step brings them back. */
    Ref guess = math_exp(builder, times(&math, math_log(builder, magnitude), third));
    Ref residue = fused_negated(&math, guess, guess, over(&math, magnitude, guess));
    Ref root = math_copy_sign(builder, fused(&math, over(&math, residue, guess), third, guess), x);
    /* Zeros and infinities, which are their own roots, made it a NaN. */
    return loop_select(builder, loop_binary(builder, LOOP_EQUAL, root, root), root, x);
}
