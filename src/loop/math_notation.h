/* What the math_*.c files share: a short notation for float arithmetic, and their polynomials. */
#pragma once

#include "loop/math.h"

/* Where instructions go, and the float type that they work on. */
typedef struct {
    LoopBuilder *b;
    LoopType type, bits_type;
    bool is_double;
    int width, fraction_bits, bias;
} Math;

/* The exact sum of two floats, the second much the smaller. */
typedef struct {
    Ref high, low;
} Pair;

/* With z the square of the argument, each is the P of: */
typedef enum {
    POLYNOMIAL_EXP,         /* exp(r) = 1 + r + r^2 P(r), for |r| <= ln(2) / 2 */
    POLYNOMIAL_COTH,        /* h coth(h) = 1 + z P(z), for |h| <= ln(2) / 4 */
    POLYNOMIAL_LOG,         /* 2 atanh(s) = 2 s + s z P(z), for |s| <= 3 - 2 sqrt(2) */
    POLYNOMIAL_PRECISE_LOG, /* atanh(s) = s + s z / 3 + s z^2 P(z), likewise */
    POLYNOMIAL_SIN,         /* sin(r) = r + r z P(z), for |r| <= pi / 4 */
    POLYNOMIAL_COS,         /* cos(r) = 1 + z P(z), likewise */
    POLYNOMIAL_COT,         /* r cot(r) = 1 + z P(z), likewise */
    POLYNOMIAL_ATAN,        /* atan(t) = t + t z P(z), for |t| <= 1 */
} PolynomialName;

enum { MOST_POLYNOMIAL_TERMS = 20 };

typedef struct {
    int count;
    double coefficients[MOST_POLYNOMIAL_TERMS]; /* from the constant term up */
} Polynomial;

/* By name, then for f32 and f64. */
extern const Polynomial math_polynomials[][2];

Math math_for(LoopBuilder *b, Ref x);
/* Also splats whichever is a scalar beside a vector. */
Math math_for_both(LoopBuilder *b, Ref *x, Ref *y);
/* Whether `x` is a constant, and if so its value. */
bool math_is_constant(const Math *m, Ref x, double *value);
Ref math_evaluate(const Math *m, const Polynomial *polynomial, Ref x);
/* `common`, but libm's answer in the lanes that are `rare`. `y` may be 0. */
Ref math_libm_where(const Math *m, Ref rare, Ref common, LoopLibm function, Ref x, Ref y);
/* exp(x + tail). The tail, which may be 0, is tiny. */
Ref math_exp_with_tail(const Math *m, Ref x, Ref tail);
/* Half of log(x), to ten bits more than the type has. */
Pair math_precise_half_log(const Math *m, Ref x);

static inline Ref polynomial(const Math *m, PolynomialName name, Ref x)
{
    return math_evaluate(m, &math_polynomials[name][m->is_double], x);
}

static inline Ref number(const Math *m, double value)
{
    return loop_number(m->b, m->type, value);
}

/* A float with these bits. */
static inline Ref pattern(const Math *m, uint64_t bits)
{
    return loop_bits(m->b, m->type, (int64_t)bits);
}

/* What rounding to the type loses of a constant, given what rounding it to a double has lost. */
static inline double rounding_loss(const Math *m, double value, double lost)
{
    return m->is_double ? lost : value - (float)value;
}

/* Adding this rounds a smaller number to an integer, and leaves that in the low bits of the sum. */
static inline double rounding_magic(const Math *m)
{
    return 1.5 * (double)(INT64_C(1) << m->fraction_bits);
}

static inline Ref to_bits(const Math *m, Ref x)
{
    return loop_cast(m->b, LOOP_BITCAST, m->bits_type.kind, x);
}

static inline Ref from_bits(const Math *m, Ref bits)
{
    return loop_cast(m->b, LOOP_BITCAST, m->type.kind, bits);
}

static inline Ref sign_bit(const Math *m, Ref x)
{
    return loop_binary(m->b, LOOP_AND, x, number(m, -0.0));
}

static inline Ref plus(const Math *m, Ref x, Ref y)
{
    return loop_binary(m->b, LOOP_ADD, x, y);
}

static inline Ref minus(const Math *m, Ref x, Ref y)
{
    return loop_binary(m->b, LOOP_SUBTRACT, x, y);
}

static inline Ref times(const Math *m, Ref x, Ref y)
{
    return loop_binary(m->b, LOOP_MULTIPLY, x, y);
}

static inline Ref over(const Math *m, Ref x, Ref y)
{
    return loop_binary(m->b, LOOP_DIVIDE, x, y);
}

/* x * y + z, and z - x * y, rounded once. */
static inline Ref fused(const Math *m, Ref x, Ref y, Ref z)
{
    return loop_ternary(m->b, LOOP_MULTIPLY_ADD, x, y, z);
}

static inline Ref fused_negated(const Math *m, Ref x, Ref y, Ref z)
{
    return loop_ternary(m->b, LOOP_NEGATED_MULTIPLY_ADD, x, y, z);
}

static inline Pair exact_product(const Math *m, Ref x, Ref y)
{
    Ref high = times(m, x, y);
    return (Pair){high, loop_ternary(m->b, LOOP_MULTIPLY_SUBTRACT, x, y, high)};
}

/* These two keep a NaN. */
static inline Ref at_most(const Math *m, Ref x, double limit)
{
    return loop_binary(m->b, LOOP_MINIMUM, number(m, limit), x);
}

static inline Ref at_least(const Math *m, Ref x, double limit)
{
    return loop_binary(m->b, LOOP_MAXIMUM, number(m, limit), x);
}

static inline Ref is_equal(const Math *m, Ref x, double value)
{
    return loop_binary(m->b, LOOP_EQUAL, x, number(m, value));
}

static inline Ref is_below(const Math *m, Ref x, double value)
{
    return loop_binary(m->b, LOOP_LESS, x, number(m, value));
}

static inline Ref is_above(const Math *m, Ref x, double value)
{
    return loop_binary(m->b, LOOP_LESS, number(m, value), x);
}

/* ln(2) less M_LN2. */
#define LN2_LOST 0x1.abc9e3b39803fp-56
