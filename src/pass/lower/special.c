/* The error, gamma, zeta and Bessel functions. */
#include <math.h>

#include "pass/lower/real_math.h"

typedef struct {
    double numerator[16], denominator[16];
} Rational;

typedef struct {
    Rational f32, f64;
} Fit;

#include "pass/lower/special_fits.inc"

static Term fitted(const Fit *fit, Term x)
{
    const Rational *r = term_element(x)->bits == 64 ? &fit->f64 : &fit->f32;
    return divide(term_polynomial(x, r->numerator, COUNT_OF(r->numerator)),
                  term_polynomial(x, r->denominator, COUNT_OF(r->denominator)));
}

/* Lets a NaN through, and is cheaper than `minimum`, which orders zeros too. */
static Term at_most(Term x, Term limit)
{
    return choose(greater(x, limit), limit, x);
}

/* The exponential would magnify the rounding error of a * a, so that is found, from the upper half of a, and undone. */
static Term gaussian(Term a)
{
    Term bits = term_bits(a);
    Term upper = term_bitcast(both(bits, by_precision(a, -0x1p12, -0x1p27)), term_element(a));
    Term rounded = square(a);
    Term error = add(multiply(subtract(a, upper), add(a, upper)), subtract(square(upper), rounded));
    Term e = exponential(negate(rounded));
    return subtract(e, multiply(e, error));
}

Term real_erfc(Term x)
{
    Term a = at_most(absolute(x), by_precision(x, 10.25, 27.5)); /* where the result is zero already */
    Term scaled = fitted(&erfc_fit, a);
    if (term_element(x)->bits == 64) /* one fit would be long, and round too often */
        scaled = choose(less(a, number(2)), scaled, divide(fitted(&erfc_far_fit, divide(number(1), square(a))), a));
    Term tail = multiply(gaussian(a), scaled);
    return choose(is_negative(x), subtract(number(2), tail), tail);
}

/* In f32 one short fit reaches to where the result is 1. */
Term real_erf(Term x)
{
    Term a = absolute(x);
    Term near = at_most(multiply(a, fitted(&erf_fit, square(a))), number(1));
    Term far = term_element(x)->bits == 64 ? subtract(number(1), real_erfc(a)) : number(1);
    return term_copy_sign(choose(greater(a, by_precision(x, 4, 1)), far, near), x);
}

/* Giles, "Approximating the erfinv function". XLA has the same f32 polynomials, and seeded normal samples follow. */
static Term erf_inverse_ratio_f32(Term w)
{
    static const double middle[] = {1.50140941,      0.246640727,    -0.00417768164, -0.00125372503, 0.00021858087,
                                    -4.39150654e-06, -3.5233877e-06, 3.43273939e-07, 2.81022636e-08};
    static const double tail[] = {2.83297682,     1.00167406,    0.00943887047,  -0.0076224613,  0.00573950773,
                                  -0.00367342844, 0.00134934322, 0.000100950558, -0.000200214257};
    return choose(less(w, number(5)), term_polynomial(subtract(w, number(2.5)), middle, COUNT_OF(middle)),
                  term_polynomial(subtract(square_root(w), number(3)), tail, COUNT_OF(tail)));
}

static Term erf_inverse_ratio_f64(Term w)
{
    return choose(less(w, number(6.25)), fitted(&erf_inverse_middle_fit, w),
                  fitted(&erf_inverse_tail_fit, subtract(square_root(w), number(2.5))));
}

Term real_erf_inverse(Term x)
{
    Term w = negate(log_plus_one(negate(square(x))));
    Term ratio = term_element(x)->bits == 64 ? erf_inverse_ratio_f64(w) : erf_inverse_ratio_f32(w);
    return multiply(x, choose(equal(absolute(x), number(1)), number(INFINITY), ratio));
}

/* Pi times the distance to the nearest integer, which is exact where pi * x is not. */
static Term reduced_angle(Term x)
{
    return multiply(subtract(x, nearest_integer(x)), number(M_PI));
}

static Term is_pole(Term x)
{
    return both(less_equal(x, number(0)), equal(x, round_down(x)));
}

Term real_log_gamma(Term x)
{
    Term a = absolute(x), log_a = logarithm(a);

    /* Below 4 the zeros at 1 and 2 are factored out; below 1/2, gamma(a) = gamma(a + 1) / a. */
    Term small = less(a, number(0.5));
    Term zeros = multiply(subtract(a, number(1)), choose(small, a, subtract(a, number(2))));
    Term from_half = choose(small, add(a, number(0.5)), subtract(a, number(0.5)));
    Term near = subtract(multiply(zeros, fitted(&log_gamma_near_fit, from_half)), choose(small, log_a, number(0)));

    Term inverse = divide(number(1), a);
    Term rest = add(multiply(inverse, fitted(&log_gamma_far_fit, square(inverse))), number(log(2 * M_PI) / 2 - 0.5));
    Term stirling = add(multiply(from_half, subtract(log_a, number(1))), rest);
    Term positive = choose(less(a, number(4)), near, stirling);

    /* gamma(-a) gamma(a) = -pi / (a sin(pi a)) */
    Term log_sine = logarithm(divide(absolute(sine(reduced_angle(a))), number(M_PI)));
    Term reflected = subtract(negate(log_sine), add(log_a, positive));
    return choose(is_pole(x), number(INFINITY), choose(is_negative(x), reflected, positive));
}

Term real_digamma(Term x)
{
    Term negative = is_negative(x);
    Term a = choose(negative, subtract(number(1), x), x), inverse = divide(number(1), a);

    /* Below 8 the zero, given in two parts, is factored out; below 1, psi(a) = psi(a + 1) - 1 / a. */
    Term small = less(a, number(1));
    Term from_one = choose(small, a, subtract(a, number(1)));
    Term from_zero = subtract(subtract(from_one, number(0x1.d8b618p-2)), number(1.2438149938918909e-08));
    Term near = subtract(multiply(from_zero, fitted(&digamma_near_fit, from_one)), choose(small, inverse, number(0)));

    Term t = square(inverse);
    Term far = subtract(logarithm(a), add(half(inverse), multiply(t, fitted(&digamma_far_fit, t))));
    Term positive = choose(less(a, number(8)), near, far);

    Term reflected = subtract(positive, divide(number(M_PI), tangent(reduced_angle(x))));
    return choose(is_pole(x), number(NAN), choose(negative, reflected, positive));
}

/* For q > 0: the first terms of the series, and the rest by the Euler-Maclaurin formula. */
static Term zeta_series(Term s, Term q)
{
    static const double bernoulli[] = {1.0 / 6,       -1.0 / 30, 1.0 / 42,      -1.0 / 30,     5.0 / 66,
                                       -691.0 / 2730, 7.0 / 6,   -3617.0 / 510, 43867.0 / 798, -174611.0 / 330};
    bool wide = term_element(s)->bits == 64;
    int terms = wide ? 10 : 5, corrections = wide ? COUNT_OF(bernoulli) : 5;

    Term exponent = negate(s), a = add(q, number(terms)), last = power(a, exponent);
    Term sum = add(divide(power(a, subtract(number(1), s)), subtract(s, number(1))), half(last));
    Term factor = half(divide(multiply(last, s), a)); /* s (s + 1) ... (s + 2k - 2) / (2k)! / a^(s + 2k - 1) */
    Term correction = multiply(factor, number(bernoulli[0]));
    for (int k = 1; k < corrections; k++) {
        for (int j = 2 * k - 1; j <= 2 * k; j++)
            factor = multiply(factor, divide(add(s, number(j)), multiply(a, number(j + 2))));
        correction = add(correction, multiply(factor, number(bernoulli[k])));
    }
    sum = add(sum, choose(is_zero(last), number(0), correction));
    for (int k = terms - 1; k >= 0; k--)
        sum = add(sum, power(add(q, number(k)), exponent));
    return sum;
}

static Term is_even(Term n)
{
    return equal(half(n), round_down(half(n)));
}

Term real_zeta(Term s, Term q)
{
    /* For q < 0 and an integer s, the terms with a negative base are the difference of two series. */
    Term negative = is_negative(q), even = is_even(s);
    Term fraction = subtract(q, round_down(q)), complement = subtract(add(round_down(q), number(1)), q);
    Term below = subtract(zeta_series(s, complement), zeta_series(s, subtract(number(1), q)));
    Term sum = zeta_series(s, choose(negative, fraction, q));
    sum = choose(negative, add(sum, choose(even, below, negate(below))), sum);

    sum = choose(both(negative, not_equal(s, round_down(s))), number(NAN), sum);
    sum = choose(is_pole(q), choose(even, term_filled(s, INFINITY), number(NAN)), sum);
    return choose(equal(s, number(1)), number(INFINITY), choose(less(s, number(1)), number(NAN), sum));
}

Term real_polygamma(Term n, Term x)
{
    Term s = add(n, number(1));
    Term factorial = nearest_integer(exponential(real_log_gamma(s)));
    Term size = multiply(factorial, real_zeta(s, x));
    Term result = choose(is_zero(n), real_digamma(x), choose(is_even(s), size, negate(size)));
    return choose(either(is_negative(n), not_equal(n, round_down(n))), number(NAN), result);
}

Term real_bessel_i1e(Term x)
{
    Term a = absolute(x);
    Term near = multiply(a, fitted(&bessel_near_fit, a));
    Term far = divide(fitted(&bessel_far_fit, divide(number(1), a)), square_root(a));
    return term_copy_sign(choose(less(a, number(16)), near, far), x);
}
