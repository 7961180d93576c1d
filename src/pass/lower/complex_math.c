/* The inverse functions and tanh follow Kahan, "Branch cuts for complex elementary functions". */
#include "pass/lower/complex_math.h"

#include <math.h>
#include <string.h>

ComplexTerm complex_parts(Builder *builder, Value *z)
{
    Term whole = term(builder, z);
    const Op *joined = defined_by(z, OP_COMPLEX);
    if (joined)
        return (ComplexTerm){term(builder, op_operand(joined, 0)), term(builder, op_operand(joined, 1))};
    if (!type_is_complex(z->type))
        return (ComplexTerm){whole, term_filled(whole, 0)};
    return (ComplexTerm){term_unary(OP_REAL, whole), term_unary(OP_IMAG, whole)};
}

Value *complex_join(ComplexTerm z)
{
    return term_binary(OP_COMPLEX, z.real, z.imaginary).value;
}

static ComplexTerm complex_choose(Term condition, ComplexTerm z, ComplexTerm w)
{
    return (ComplexTerm){choose(condition, z.real, w.real), choose(condition, z.imaginary, w.imaginary)};
}

Term complex_compare(const char *direction, ComplexTerm z, ComplexTerm w)
{
    Term real = term_compare(direction, z.real, w.real), imaginary = term_compare(direction, z.imaginary, w.imaginary);
    if (strcmp(direction, "EQ") == 0)
        return both(real, imaginary);
    if (strcmp(direction, "NE") == 0)
        return either(real, imaginary);
    return choose(equal(z.real, w.real), imaginary, real);
}

ComplexTerm complex_maximum(ComplexTerm z, ComplexTerm w)
{
    return complex_choose(complex_compare("GT", z, w), z, w);
}

ComplexTerm complex_minimum(ComplexTerm z, ComplexTerm w)
{
    return complex_choose(complex_compare("LT", z, w), z, w);
}

static ComplexTerm real_number(double value)
{
    return (ComplexTerm){number(value), number(0)};
}

static ComplexTerm times_i(ComplexTerm z)
{
    return (ComplexTerm){negate(z.imaginary), z.real};
}

static ComplexTerm over_i(ComplexTerm z)
{
    return (ComplexTerm){z.imaginary, negate(z.real)};
}

static ComplexTerm opposite(ComplexTerm z)
{
    return (ComplexTerm){negate(z.real), negate(z.imaginary)};
}

static ComplexTerm plus_real(ComplexTerm z, double x)
{
    return (ComplexTerm){add(z.real, number(x)), z.imaginary};
}

static ComplexTerm sum(ComplexTerm z, ComplexTerm w)
{
    return (ComplexTerm){add(z.real, w.real), add(z.imaginary, w.imaginary)};
}

static ComplexTerm times_real(ComplexTerm z, Term x)
{
    return (ComplexTerm){multiply(z.real, x), multiply(z.imaginary, x)};
}

static ComplexTerm over_real(ComplexTerm z, Term x)
{
    return (ComplexTerm){divide(z.real, x), divide(z.imaginary, x)};
}

static Term modulus(ComplexTerm z)
{
    return real_hypot(z.real, z.imaginary);
}

static Term argument(ComplexTerm z)
{
    return arctangent(z.imaginary, z.real);
}

static Term is_origin(ComplexTerm z)
{
    return both(is_zero(z.real), is_zero(z.imaginary));
}

/* An exact zero stays one, even beside an infinite or undefined factor. */
static Term scale_unless_zero(Term x, Term factor)
{
    return choose(both(is_zero(x), term_unary(OP_NOT, is_finite(factor))), x, multiply(x, factor));
}

static ComplexTerm polar(Term length, Term angle)
{
    return (ComplexTerm){multiply(length, cosine(angle)), scale_unless_zero(sine(angle), length)};
}

ComplexTerm complex_conjugate(ComplexTerm z)
{
    return (ComplexTerm){z.real, negate(z.imaginary)};
}

ComplexTerm complex_multiply(ComplexTerm z, ComplexTerm w)
{
    return (ComplexTerm){subtract(multiply(z.real, w.real), multiply(z.imaginary, w.imaginary)),
                         add(multiply(z.real, w.imaginary), multiply(z.imaginary, w.real))};
}

ComplexTerm complex_square(ComplexTerm z)
{
    Term x = z.real, y = z.imaginary;
    Term diagonal = both(is_finite(x), equal(absolute(x), absolute(y))); /* where x + y may overflow */
    return (ComplexTerm){choose(diagonal, number(0), multiply(subtract(x, y), add(x, y))),
                         multiply(multiply(x, y), number(2))};
}

/* Infinite parts become one and others zero, with their signs. */
static ComplexTerm direction_of_infinity(ComplexTerm z)
{
    const Type *part = term_element(z.real);
    return (ComplexTerm){term_copy_sign(term_cast_to(term_is_infinite(z.real), part), z.real),
                         term_copy_sign(term_cast_to(term_is_infinite(z.imaginary), part), z.imaginary)};
}

static Term has_infinity(ComplexTerm z)
{
    return either(term_is_infinite(z.real), term_is_infinite(z.imaginary));
}

/* Smith's method, with the zeros and infinities of C's annex G recovered where it gives only NaNs. */
ComplexTerm complex_divide(ComplexTerm z, ComplexTerm w)
{
    Term steep = less(absolute(w.real), absolute(w.imaginary));
    ComplexTerm a = complex_choose(steep, over_i(z), z), b = complex_choose(steep, over_i(w), w);
    Term ratio = divide(b.imaginary, b.real);
    ComplexTerm quotient = over_real(sum(a, times_real(over_i(a), ratio)), add(b.real, multiply(b.imaginary, ratio)));

    ComplexTerm by_zero = times_real(z, term_copy_sign(number(INFINITY), w.real));
    ComplexTerm huge = times_real(complex_multiply(direction_of_infinity(z), complex_conjugate(w)), number(INFINITY));
    ComplexTerm tiny = times_real(complex_multiply(z, complex_conjugate(direction_of_infinity(w))), number(0));
    Term finite_divisor = both(is_finite(w.real), is_finite(w.imaginary));
    ComplexTerm special = complex_choose(has_infinity(w), tiny, quotient);
    special = complex_choose(both(has_infinity(z), finite_divisor), huge, special);
    special = complex_choose(is_origin(w), by_zero, special);
    return complex_choose(both(is_nan(quotient.real), is_nan(quotient.imaginary)), special, quotient);
}

ComplexTerm complex_sign(ComplexTerm z)
{
    return complex_choose(is_origin(z), z, over_real(z, modulus(z)));
}

ComplexTerm complex_sqrt(ComplexTerm z)
{
    /* Scaling keeps |x| + |z| from overflowing, and subnormal parts from losing bits. */
    Term x = absolute(z.real), y = absolute(z.imaginary);
    Term scale = choose(greater(maximum(x, y), number(1)), term_filled(x, 0x1p-2), number(0x1p30));
    ComplexTerm scaled = times_real((ComplexTerm){x, y}, square(scale));
    Term large = divide(square_root(half(add(scaled.real, modulus(scaled)))), scale);
    Term small = choose(is_origin(z), number(0), divide(y, add(large, large)));

    Term left = is_negative(z.real);
    ComplexTerm root = {choose(left, small, large), term_copy_sign(choose(left, large, small), z.imaginary)};
    return complex_choose(term_is_infinite(y), (ComplexTerm){y, z.imaginary}, root);
}

ComplexTerm complex_rsqrt(ComplexTerm z)
{
    ComplexTerm root = complex_conjugate(complex_sqrt(z));
    ComplexTerm result = complex_choose(has_infinity(z), real_number(0), over_real(root, modulus(z)));
    return complex_choose(is_origin(z), (ComplexTerm){number(INFINITY), number(NAN)}, result);
}

ComplexTerm complex_cbrt(ComplexTerm z)
{
    return polar(term_unary(OP_CBRT, modulus(z)), divide(argument(z), number(3)));
}

ComplexTerm complex_exp(ComplexTerm z)
{
    /* Near overflow the parts may fit where the length does not, so that is applied in two halves. */
    Term steep = greater(z.real, number(80));
    Term length = exponential(choose(steep, half(z.real), z.real));
    ComplexTerm result = polar(length, z.imaginary);
    ComplexTerm twice = {multiply(result.real, length), scale_unless_zero(result.imaginary, length)};
    return complex_choose(equal(z.real, number(-INFINITY)), real_number(0), complex_choose(steep, twice, result));
}

ComplexTerm complex_expm1(ComplexTerm z)
{
    ComplexTerm e = complex_exp(z);
    Term versine = multiply(square(sine(half(z.imaginary))), number(2));
    Term near = subtract(multiply(exponential_minus_one(z.real), cosine(z.imaginary)), versine);
    return (ComplexTerm){choose(less(absolute(z.real), number(1)), near, subtract(e.real, number(1))), e.imaginary};
}

static Term log_modulus(ComplexTerm z)
{
    Term x = absolute(z.real), y = absolute(z.imaginary);
    Term large = maximum(x, y), small = minimum(x, y);
    Term near_one = both(greater(large, number(0.5)), less(large, number(2)));
    Term excess = add(multiply(subtract(large, number(1)), add(large, number(1))), square(small));
    Term ratio = choose(is_zero(small), small, divide(small, large));
    Term rest = half(log_plus_one(choose(near_one, excess, square(ratio))));
    return choose(has_infinity(z), number(INFINITY), choose(near_one, rest, add(logarithm(large), rest)));
}

ComplexTerm complex_log(ComplexTerm z)
{
    return (ComplexTerm){log_modulus(z), argument(z)};
}

ComplexTerm complex_log1p(ComplexTerm z)
{
    ComplexTerm far = complex_log(plus_real(z, 1));
    Term near = half(log_plus_one(add(multiply(z.real, add(z.real, number(2))), square(z.imaginary))));
    Term small = both(less(absolute(z.real), number(0.5)), less(absolute(z.imaginary), number(2)));
    return (ComplexTerm){choose(small, near, far.real), far.imaginary};
}

ComplexTerm complex_power(ComplexTerm z, ComplexTerm w)
{
    ComplexTerm log_z = complex_log(z);
    ComplexTerm exponent = {
        subtract(multiply(w.real, log_z.real), multiply(w.imaginary, log_z.imaginary)),
        add(scale_unless_zero(log_z.imaginary, w.real), scale_unless_zero(w.imaginary, log_z.real))};
    Term is_one = either(is_origin(w), is_origin(log_z));
    return complex_choose(is_one, real_number(1), complex_exp(exponent));
}

ComplexTerm complex_logistic(ComplexTerm z)
{
    ComplexTerm one = {term_filled(z.real, 1), term_filled(z.real, 0)};
    return complex_divide(one, plus_real(complex_exp(opposite(z)), 1));
}

/* -i log((x + iy) / sqrt(x^2 + y^2)) */
ComplexTerm complex_atan2(ComplexTerm z, ComplexTerm w)
{
    ComplexTerm length = complex_sqrt(sum(complex_multiply(w, w), complex_multiply(z, z)));
    return over_i(complex_log(complex_divide(sum(w, times_i(z)), length)));
}

ComplexTerm complex_sinh(ComplexTerm z)
{
    return (ComplexTerm){scale_unless_zero(real_sinh(z.real), cosine(z.imaginary)),
                         scale_unless_zero(sine(z.imaginary), real_cosh(z.real))};
}

ComplexTerm complex_cosh(ComplexTerm z)
{
    return (ComplexTerm){multiply(real_cosh(z.real), cosine(z.imaginary)),
                         scale_unless_zero(sine(z.imaginary), real_sinh(z.real))};
}

ComplexTerm complex_tanh(ComplexTerm z)
{
    Term t = tangent(z.imaginary), s = real_sinh(z.real), secant_squared = add(square(t), number(1));
    Term c = square_root(add(square(s), number(1)));
    ComplexTerm result = over_real((ComplexTerm){multiply(secant_squared, multiply(c, s)), t},
                                   add(multiply(secant_squared, square(s)), number(1)));

    Term decay = multiply(exponential(multiply(absolute(z.real), number(-2))), number(4));
    ComplexTerm saturated = {term_copy_sign(number(1), z.real), scale_unless_zero(decay, divide(t, secant_squared))};
    Term has_limit = either(is_finite(z.imaginary), term_is_infinite(z.real));
    result = complex_choose(both(greater(absolute(z.real), by_precision(t, 10, 20)), has_limit), saturated, result);
    return (ComplexTerm){result.real, choose(is_zero(z.imaginary), z.imaginary, result.imaginary)};
}

ComplexTerm complex_sin(ComplexTerm z)
{
    return over_i(complex_sinh(times_i(z)));
}

ComplexTerm complex_cos(ComplexTerm z)
{
    return complex_cosh(times_i(z));
}

ComplexTerm complex_tan(ComplexTerm z)
{
    return over_i(complex_tanh(times_i(z)));
}

ComplexTerm complex_asin_acos_kernel(ComplexTerm z)
{
    ComplexTerm below = complex_sqrt(plus_real(opposite(z), 1)), above = complex_sqrt(plus_real(z, 1));
    Term leg = complex_multiply(below, above).real;
    Term height = complex_multiply(complex_conjugate(below), above).imaginary;
    ComplexTerm at_infinity = {absolute(z.imaginary), number(INFINITY)};
    ComplexTerm finite = {leg, absolute(real_asinh(height))};
    return complex_choose(has_infinity(z), at_infinity, finite);
}

ComplexTerm complex_asin(ComplexTerm z)
{
    ComplexTerm kernel = complex_asin_acos_kernel(z);
    return (ComplexTerm){arctangent(z.real, kernel.real), term_copy_sign(kernel.imaginary, z.imaginary)};
}

ComplexTerm complex_acos(ComplexTerm z)
{
    ComplexTerm kernel = complex_asin_acos_kernel(z);
    return (ComplexTerm){arctangent(kernel.real, z.real), negate(term_copy_sign(kernel.imaginary, z.imaginary))};
}

ComplexTerm complex_asinh(ComplexTerm z)
{
    return over_i(complex_asin(times_i(z)));
}

ComplexTerm complex_acosh(ComplexTerm z)
{
    ComplexTerm kernel = complex_asin_acos_kernel(z);
    return (ComplexTerm){kernel.imaginary, term_copy_sign(arctangent(kernel.real, z.real), z.imaginary)};
}

ComplexTerm complex_atanh(ComplexTerm z)
{
    Term x = absolute(z.real), y = z.imaginary, gap = subtract(number(1), x);
    Term distance = real_hypot(gap, y);
    Term usual = multiply(log_plus_one(multiply(divide(divide(x, distance), distance), number(4))), number(0.25));
    Term near_pole = half(subtract(number(M_LN2), logarithm(distance))); /* where that quotient overflows */
    Term real = choose(less(distance, number(0x1p-60)), near_pole, usual);

    /* Both arguments of atan2 are scaled down, so that the squares do not overflow. */
    Term scale = maximum(distance, number(1));
    Term across = divide(y, scale);
    Term along = subtract(multiply(divide(gap, scale), add(x, number(1))), multiply(across, y));
    ComplexTerm at_infinity = {number(0), choose(is_nan(y), y, term_copy_sign(number(M_PI_2), y))};
    ComplexTerm finite = {choose(is_zero(x), x, real), half(arctangent(add(across, across), along))};
    ComplexTerm result = complex_choose(has_infinity(z), at_infinity, finite);
    return (ComplexTerm){term_copy_sign(result.real, z.real), result.imaginary};
}

ComplexTerm complex_atan(ComplexTerm z)
{
    return over_i(complex_atanh(times_i(z)));
}
