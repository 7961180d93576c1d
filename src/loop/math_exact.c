/* The functions whose results are exact: signs, order, rounding and remainders. */
#include "loop/math_notation.h"

#include <float.h>
#include <math.h>

Ref math_negate(LoopBuilder *b, Ref x)
{
    Math m = math_for(b, x);
    return loop_binary(b, LOOP_XOR, x, number(&m, -0.0));
}

Ref math_abs(LoopBuilder *b, Ref x)
{
    Math m = math_for(b, x);
    return loop_binary(b, LOOP_AND, x, pattern(&m, m.is_double ? INT64_MAX : INT32_MAX));
}

Ref math_copy_sign(LoopBuilder *b, Ref magnitude, Ref sign)
{
    Math m = math_for(b, sign);
    Ref positive = math_abs(b, magnitude);
    return loop_binary(b, LOOP_OR, positive, sign_bit(&m, sign));
}

/* Whether either is a constant other than NaN; if so, `x` becomes the other one. */
static bool take_limit(const Math *m, Ref *x, Ref y, double *limit)
{
    if (math_is_constant(m, *x, limit) && !isnan(*limit)) {
        *x = y;
        return true;
    }
    return math_is_constant(m, y, limit) && !isnan(*limit);
}

Ref math_maximum(LoopBuilder *b, Ref x, Ref y)
{
    Math m = math_for_both(b, &x, &y);
    double limit;
    if (take_limit(&m, &x, y, &limit)) {
        Ref greater = at_least(&m, x, limit);
        return limit == 0 && !signbit(limit) ? plus(&m, greater, number(&m, 0)) : greater;
    }
    /* MAXIMUM is wrong only where y is NaN, or +0 beside -0. Adding y's NaN, or a zero of y's sign, mends both. */
    Ref mend = at_least(&m, at_most(&m, y, 0), -0.0);
    return plus(&m, loop_binary(b, LOOP_MAXIMUM, y, x), mend);
}

Ref math_minimum(LoopBuilder *b, Ref x, Ref y)
{
    Math m = math_for_both(b, &x, &y);
    double limit;
    Ref other = x;
    if (take_limit(&m, &other, y, &limit) && !(limit == 0 && signbit(limit)))
        return at_most(&m, other, limit);
    /* The two orders differ only on NaNs and zeros, whose bits win an OR. */
    Ref one_way = loop_binary(b, LOOP_MINIMUM, x, y);
    return loop_binary(b, LOOP_OR, one_way, loop_binary(b, LOOP_MINIMUM, y, x));
}

Ref math_round_away(LoopBuilder *b, Ref x)
{
    Math m = math_for(b, x);
    /* A whole half would carry the number just below it up to one. */
    Ref almost_half = number(&m, 0.5 - ldexp(1, -m.fraction_bits - 2));
    return loop_unary(b, LOOP_ROUND, plus(&m, x, math_copy_sign(b, almost_half, x)), ROUND_TOWARD_ZERO);
}

Ref math_fmod(LoopBuilder *b, Ref x, Ref y)
{
    Math m = math_for_both(b, &x, &y);
    Ref dividend = math_abs(b, x), divisor = math_abs(b, y);
    /* While it counts in ones, the quotient is right or one too large, and either remainder is exact. */
    Ref quotient = loop_unary(b, LOOP_ROUND, over(&m, dividend, divisor), ROUND_TOWARD_ZERO);
    Ref rest = fused_negated(&m, quotient, at_most(&m, divisor, m.is_double ? DBL_MAX : FLT_MAX), dividend);
    Ref raised = plus(&m, rest, divisor);
    rest = math_copy_sign(b, loop_select(b, is_below(&m, rest, 0), raised, rest), x);
    return math_libm_where(&m, is_above(&m, quotient, ldexp(1, m.fraction_bits)), rest, LIBM_FMOD, x, y);
}
