/* exp and its kin. Each splits its argument into n ln(2) + r, and builds 2^n from bits. */
#include "loop/math_notation.h"

#include <math.h>

typedef struct {
    Ref rest;   /* r */
    Ref biased; /* its low bits are the exponent field of 2^(n + shift) */
    Ref count;  /* n */
} Reduction;

/* x = n * step + r, with the step as the type rounds it. */
static Reduction reduce(const Math *math, Ref x, double step, int shift)
{
    Ref magic = number(math, rounding_magic(math) + math->bias + shift);
    Ref biased = fused(math, x, number(math, 1 / step), magic), count = minus(math, biased, magic);
    return (Reduction){fused_negated(math, count, number(math, step), x), biased, count};
}

/* x = n ln(2) + r, for results whose relative error is the absolute error of r. */
static Reduction reduce_precisely(const Math *math, Ref x, int shift)
{
    Reduction parts = reduce(math, x, M_LN2, shift);
    parts.rest = fused_negated(math, parts.count, number(math, rounding_loss(math, M_LN2, LN2_LOST)), parts.rest);
    return parts;
}

static Ref power_of_two(const Math *math, Ref exponent_field)
{
    return from_bits(math, loop_binary_bits(math->builder, LOOP_SHIFT_LEFT, exponent_field, math->fraction_bits));
}

static Ref small_expm1(const Math *math, Ref r)
{
    Ref square = times(math, r, r);
    return fused(math, polynomial(math, POLYNOMIAL_EXP, r), square, r);
}

/* Beyond this on either side, exp gives zero or infinity. */
static double exp_limit(const Math *math)
{
    return (math->bias + math->fraction_bits + 4) * M_LN2;
}

/* Beyond this, one is lost beside exp(x), and exp(-x) beside one. */
static double saturation(const Math *math)
{
    return (math->fraction_bits + 3) * M_LN2;
}

Ref math_exp_with_tail(const Math *math, Ref x, Ref tail)
{
    x = at_most(math, at_least(math, x, -exp_limit(math)), exp_limit(math));
    Reduction parts = reduce_precisely(math, x, math->bias);
    /* 2^n may be out of range, so it comes as two factors, the first about its square root. */
    Ref half = to_bits(math, reduce(math, x, 2 * M_LN2, 0).biased), first = power_of_two(math, half);
    Ref second = power_of_two(math, minus(math, to_bits(math, parts.biased), half));
    Ref fraction = small_expm1(math, tail ? plus(math, parts.rest, tail) : parts.rest);
    return times(math, fused(math, fraction, first, first), second);
}

Ref math_exp(LoopBuilder *builder, Ref x)
{
    Math math = math_for(builder, x);
    return math_exp_with_tail(&math, x, 0);
}

Ref math_expm1(LoopBuilder *builder, Ref x)
{
    Math math = math_for(builder, x);
    /* Half of the result comes first, because 2^n overflows before the result does. */
    Reduction parts =
        reduce_precisely(&math, at_most(&math, at_least(&math, x, -saturation(&math)), (math.bias + 1.25) * M_LN2), -1);
    Ref scale = power_of_two(&math, to_bits(&math, parts.biased)), fraction = small_expm1(&math, parts.rest);
    Ref half = fused(&math, fraction, scale, minus(&math, scale, number(&math, 0.5)));
    Ref result = plus(&math, half, half);
    return loop_select(builder, is_below(&math, math_abs(builder, x), 0x1p-60), x, result);
}

/* gain * (h coth(h) - 1) / z, for h = r * stretch and z = r^2. With A = h coth(h), exp(2 h) = (A + h) / (A - h): a
 * function that divides anyway gets by on this much shorter polynomial. */
static Ref coth_series(const Math *math, Ref z, double stretch, double gain)
{
    Polynomial scaled = math_polynomials[POLYNOMIAL_COTH][math->is_double];
    for (int i = 0; i < scaled.count; i++)
        scaled.coefficients[i] *= gain * pow(stretch, 2 * i + 2);
    return math_evaluate(math, &scaled, z);
}

Ref math_logistic(LoopBuilder *builder, Ref x)
{
    /* The gain keeps both sides of the fraction just below 2, where rounding costs least. The shift keeps
     * 2^n normal. */
    const double gain = 27.0 / 16;
    const int shift = 64;
    Math math = math_for(builder, x);
    Reduction parts =
        reduce_precisely(&math, at_most(&math, at_least(&math, x, -exp_limit(&math)), saturation(&math)), shift);
    Ref z = times(&math, parts.rest, parts.rest), series = coth_series(&math, z, 0.5, gain);
    Ref even = fused(&math, series, z, number(&math, gain)), slope = number(&math, gain / 2);
    Ref rising = fused(&math, parts.rest, slope, even), falling = fused_negated(&math, parts.rest, slope, even);
    Ref numerator = times(&math, rising, power_of_two(&math, to_bits(&math, parts.biased)));
    return over(&math, numerator, fused(&math, falling, number(&math, ldexp(1, shift)), numerator));
}

/* With |x| = n ln(2) / 2 + r and B = A - r, tanh |x| = N / (N + B), where N = (2^n - 1) B / 2 + 2^n r. */
Ref math_tanh(LoopBuilder *builder, Ref x)
{
    Math math = math_for(builder, x);
    Reduction parts = reduce(&math, at_most(&math, math_abs(builder, x), saturation(&math) / 2 + 1), M_LN2 / 2, 0);
    Ref r = parts.rest, z = times(&math, r, r),
        excess = loop_ternary(builder, LOOP_MULTIPLY_SUBTRACT, coth_series(&math, z, 1, 1), z, r);
    Ref falling = plus(&math, excess, number(&math, 1)), scale = power_of_two(&math, to_bits(&math, parts.biased));
    Ref weight = fused(&math, scale, number(&math, 0.5), number(&math, -0.5));
    Ref numerator = fused(&math, weight, falling, times(&math, scale, r));
    Ref magnitude = over(&math, numerator, plus(&math, numerator, falling));
    return loop_binary(builder, LOOP_OR, magnitude, sign_bit(&math, x));
}
