/* The functions whose results are exact: signs, order, rounding and remainders. */
#include "loop/math_notation.h"

#include <float.h>
#include <math.h>

Ref math_negate(LoopBuilder *builder, Ref x)
{
    Math math = math_for(builder, x);
    return loop_binary(builder, LOOP_XOR, x, number(&math, -0.0));
}

Ref math_abs(LoopBuilder *builder, Ref x)
{
    Math math = math_for(builder, x);
    return loop_binary(builder, LOOP_AND, x, pattern(&math, math.is_double ? INT64_MAX : INT32_MAX));
}

Ref math_copy_sign(LoopBuilder *builder, Ref magnitude, Ref sign)
{
    Math math = math_for(builder, sign);
    Ref positive = math_abs(builder, magnitude);
    return loop_binary(builder, LOOP_OR, positive, sign_bit(&math, sign));
}

/* Whether either is a constant other than NaN; if so, `x` becomes the other one. */
static bool take_limit(const Math *math, Ref *x, Ref y, double *limit)
{
    if (math_is_constant(math, *x, limit) && !isnan(*limit)) {
        *x = y;
        return true;
    }
    return math_is_constant(math, y, limit) && !isnan(*limit);
}

Ref math_maximum(LoopBuilder *builder, Ref x, Ref y)
{
    Math math = math_for_both(builder, &x, &y);
    double limit;
    if (take_limit(&math, &x, y, &limit)) {
        Ref greater = at_least(&math, x, limit);
        return limit == 0 && !signbit(limit) ? plus(&math, greater, number(&math, 0)) : greater;
    }
    /* MAXIMUM is wrong only where y is NaN, or +0 beside -0. Adding y's NaN, or a zero of y's sign, mends both. */
    Ref mend = at_least(&math, at_most(&math, y, 0), -0.0);
    return plus(&math, loop_binary(builder, LOOP_MAXIMUM, y, x), mend);
}

Ref math_minimum(LoopBuilder *builder, Ref x, Ref y)
{
    Math math = math_for_both(builder, &x, &y);
    double limit;
    Ref other = x;
    if (take_limit(&math, &other, y, &limit) && !(limit == 0 && signbit(limit)))
        return at_most(&math, other, limit);
    /* The two orders differ only on NaNs and zeros, whose bits win an OR. */
    Ref one_way = loop_binary(builder, LOOP_MINIMUM, x, y);
    return loop_binary(builder, LOOP_OR, one_way, loop_binary(builder, LOOP_MINIMUM, y, x));
}

Ref math_round_away(LoopBuilder *builder, Ref x)
{
    Math math = math_for(builder, x);
    /* A whole half would carry the number just below it up to one. */
    Ref almost_half = number(&math, 0.5 - ldexp(1, -math.fraction_bits - 2));
    return loop_unary(builder, LOOP_ROUND, plus(&math, x, math_copy_sign(builder, almost_half, x)), ROUND_TOWARD_ZERO);
}

Ref math_fmod(LoopBuilder *builder, Ref x, Ref y)
{
    Math math = math_for_both(builder, &x, &y);
    Ref dividend = math_abs(builder, x), divisor = math_abs(builder, y);
    /* While it counts in ones, the quotient is right or one too large, and either remainder is exact. */
    Ref quotient = loop_unary(builder, LOOP_ROUND, over(&math, dividend, divisor), ROUND_TOWARD_ZERO);
    Ref rest = fused_negated(&math, quotient, at_most(&math, divisor, math.is_double ? DBL_MAX : FLT_MAX), dividend);
    Ref raised = plus(&math, rest, divisor);
    rest = math_copy_sign(builder, loop_select(builder, is_below(&math, rest, 0), raised, rest), x);
    return math_libm_where(&math, is_above(&math, quotient, ldexp(1, math.fraction_bits)), rest, LIBM_FMOD, x, y);
}
