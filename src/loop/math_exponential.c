/* exp and its kin. Each splits its argument into n ln(2) + r, and builds 2^n from bits. */
#include "loop/math_notation.h"

#include <math.h>

typedef struct {
    Ref rest;   /* r */
    Ref biased; /* its low bits are the exponent field of 2^(n + shift) */
    Ref count;  /* n */
} Reduction;

/* x = n * step + r, with the step as the type rounds it. */
static Reduction reduce(const Math *m, Ref x, double step, int shift)
{
    Ref magic = number(m, rounding_magic(m) + m->bias + shift);
    Ref biased = fused(m, x, number(m, 1 / step), magic), count = minus(m, biased, magic);
    return (Reduction){fused_negated(m, count, number(m, step), x), biased, count};
}

/* x = n ln(2) + r, for results whose relative error is the absolute error of r. */
static Reduction reduce_precisely(const Math *m, Ref x, int shift)
{
    Reduction parts = reduce(m, x, M_LN2, shift);
    parts.rest = fused_negated(m, parts.count, number(m, rounding_loss(m, M_LN2, LN2_LOST)), parts.rest);
    return parts;
}

static Ref power_of_two(const Math *m, Ref exponent_field)
{
    return from_bits(m, loop_binary_bits(m->b, LOOP_SHIFT_LEFT, exponent_field, m->fraction_bits));
}

static Ref small_expm1(const Math *m, Ref r)
{
    Ref square = times(m, r, r);
    return fused(m, polynomial(m, POLYNOMIAL_EXP, r), square, r);
}

/* Beyond this on either side, exp gives zero or infinity. */
static double exp_limit(const Math *m)
{
    return (m->bias + m->fraction_bits + 4) * M_LN2;
}

/* Beyond this, one is lost beside exp(x), and exp(-x) beside one. */
static double saturation(const Math *m)
{
    return (m->fraction_bits + 3) * M_LN2;
}

Ref math_exp_with_tail(const Math *m, Ref x, Ref tail)
{
    x = at_most(m, at_least(m, x, -exp_limit(m)), exp_limit(m));
    Reduction parts = reduce_precisely(m, x, m->bias);
    /* 2^n may be out of range, so it comes as two factors, the first about its square root. */
    Ref half = to_bits(m, reduce(m, x, 2 * M_LN2, 0).biased), first = power_of_two(m, half);
    Ref second = power_of_two(m, minus(m, to_bits(m, parts.biased), half));
    Ref fraction = small_expm1(m, tail ? plus(m, parts.rest, tail) : parts.rest);
    return times(m, fused(m, fraction, first, first), second);
}

Ref math_exp(LoopBuilder *b, Ref x)
{
    Math m = math_for(b, x);
    return math_exp_with_tail(&m, x, 0);
}

Ref math_expm1(LoopBuilder *b, Ref x)
{
    Math m = math_for(b, x);
    /* Half of the result comes first, because 2^n overflows before the result does. */
    Reduction parts = reduce_precisely(&m, at_most(&m, at_least(&m, x, -saturation(&m)), (m.bias + 1.25) * M_LN2), -1);
    Ref scale = power_of_two(&m, to_bits(&m, parts.biased)), fraction = small_expm1(&m, parts.rest);
    Ref half = fused(&m, fraction, scale, minus(&m, scale, number(&m, 0.5)));
    Ref result = plus(&m, half, half);
    return loop_select(b, is_below(&m, math_abs(b, x), 0x1p-60), x, result);
}

/* gain * (h coth(h) - 1) / z, for h = r * stretch and z = r^2. With A = h coth(h), exp(2 h) = (A + h) / (A - h): a
 * function that divides anyway gets by on this much shorter polynomial. */
static Ref coth_series(const Math *m, Ref z, double stretch, double gain)
{
    Polynomial scaled = math_polynomials[POLYNOMIAL_COTH][m->is_double];
    for (int i = 0; i < scaled.count; i++)
        scaled.coefficients[i] *= gain * pow(stretch, 2 * i + 2);
    return math_evaluate(m, &scaled, z);
}

Ref math_logistic(LoopBuilder *b, Ref x)
{
    /* The gain keeps both sides of the fraction just below 2, where rounding costs least. The shift keeps
     * 2^n normal. */
    const double gain = 27.0 / 16;
    const int shift = 64;
    Math m = math_for(b, x);
    Reduction parts = reduce_precisely(&m, at_most(&m, at_least(&m, x, -exp_limit(&m)), saturation(&m)), shift);
    Ref z = times(&m, parts.rest, parts.rest), series = coth_series(&m, z, 0.5, gain);
    Ref even = fused(&m, series, z, number(&m, gain)), slope = number(&m, gain / 2);
    Ref rising = fused(&m, parts.rest, slope, even), falling = fused_negated(&m, parts.rest, slope, even);
    Ref numerator = times(&m, rising, power_of_two(&m, to_bits(&m, parts.biased)));
    return over(&m, numerator, fused(&m, falling, number(&m, ldexp(1, shift)), numerator));
}

/* With |x| = n ln(2) / 2 + r and B = A - r, tanh |x| = N / (N + B), where N = (2^n - 1) B / 2 + 2^n r. */
Ref math_tanh(LoopBuilder *b, Ref x)
{
    Math m = math_for(b, x);
    Reduction parts = reduce(&m, at_most(&m, math_abs(b, x), saturation(&m) / 2 + 1), M_LN2 / 2, 0);
    Ref r = parts.rest, z = times(&m, r, r),
        excess = loop_ternary(b, LOOP_MULTIPLY_SUBTRACT, coth_series(&m, z, 1, 1), z, r);
    Ref falling = plus(&m, excess, number(&m, 1)), scale = power_of_two(&m, to_bits(&m, parts.biased));
    Ref weight = fused(&m, scale, number(&m, 0.5), number(&m, -0.5));
    Ref numerator = fused(&m, weight, falling, times(&m, scale, r));
    Ref magnitude = over(&m, numerator, plus(&m, numerator, falling));
    return loop_binary(b, LOOP_OR, magnitude, sign_bit(&m, x));
}
