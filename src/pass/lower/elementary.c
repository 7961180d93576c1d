/* Inverse trigonometric and hyperbolic functions, arranged so that nothing cancels or overflows early. */
#include <math.h>

#include "pass/lower/real_math.h"

static Term other_leg(Term x)
{
    return square_root(multiply(subtract(number(1), x), add(x, number(1))));
}

Term real_asin(Term x)
{
    return arctangent(x, other_leg(x));
}

Term real_acos(Term x)
{
    return arctangent(other_leg(x), x);
}

Term real_atan(Term x)
{
    return arctangent(x, number(1));
}

/* From here on exp(-a) is lost beside exp(a), whose half is taken as a product, since it overflows later. */
static Term is_steep(Term a)
{
    return greater(a, number(80));
}

Term real_sinh(Term x)
{
    Term a = absolute(x), steep = is_steep(a);
    Term t = exponential_minus_one(choose(steep, half(a), a));
    Term gentle = half(add(t, divide(t, add(t, number(1)))));
    return term_copy_sign(choose(steep, multiply(half(t), t), gentle), x);
}

Term real_cosh(Term x)
{
    Term a = absolute(x), steep = is_steep(a);
    Term e = exponential(choose(steep, half(a), a));
    return choose(steep, multiply(half(e), e), add(half(e), divide(number(0.5), e)));
}

/* log(1 + t), or log(2a) where `a` is so large that the two agree and `t` may have overflowed. */
static Term log_plus_one_or_twice(Term t, Term a)
{
    Term huge = greater(a, number(0x1p60));
    Term result = log_plus_one(choose(huge, a, t));
    return choose(huge, add(result, number(M_LN2)), result);
}

Term real_asinh(Term x)
{
    Term a = absolute(x), a2 = square(a);
    Term t = add(a, divide(a2, add(square_root(add(a2, number(1))), number(1))));
    return term_copy_sign(log_plus_one_or_twice(t, a), x);
}

Term real_acosh(Term x)
{
    Term above = subtract(x, number(1));
    Term t = add(above, square_root(multiply(above, add(x, number(1)))));
    return choose(less(x, number(1)), number(NAN), log_plus_one_or_twice(t, x));
}

Term real_atanh(Term x)
{
    Term a = absolute(x);
    return term_copy_sign(half(log_plus_one(divide(add(a, a), subtract(number(1), a)))), x);
}

Term real_hypot(Term x, Term y)
{
    Term a = absolute(x), b = absolute(y);
    Term large = maximum(a, b), small = minimum(a, b);
    Term length = multiply(large, square_root(add(square(divide(small, large)), number(1))));
    Term infinite = either(equal(a, number(INFINITY)), equal(b, number(INFINITY)));
    return choose(infinite, number(INFINITY), choose(is_zero(small), large, length));
}
