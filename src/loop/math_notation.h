/* What the math_*.c files share: a short notation for float arithmetic, and their polynomials. */
#pragma once

#include "loop/math.h"

/* Where instructions go, and the float type that they work on. */
typedef struct {
    LoopBuilder *builder;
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

Math math_for(LoopBuilder *builder, Ref x);
/* Also splats whichever is a scalar beside a vector. */
Math math_for_both(LoopBuilder *builder, Ref *x, Ref *y);
/* Whether `x` is a constant, and if so its value. */
bool math_is_constant(const Math *math, Ref x, double *value);
Ref math_evaluate(const Math *math, const Polynomial *polynomial, Ref x);
/* `common`, but libm's answer in the lanes that are `rare`. `y` may be 0. */
Ref math_libm_where(const Math *math, Ref rare, Ref common, LoopLibm function, Ref x, Ref y);
/* exp(x + tail). The tail, which may be 0, is tiny. */
Ref math_exp_with_tail(const Math *math, Ref x, Ref tail);
/* Half of log(x), to ten bits more than the type has. */
Pair math_precise_half_log(const Math *math, Ref x);

static inline Ref polynomial(const Math *math, PolynomialName name, Ref x)
{
    return math_evaluate(math, &math_polynomials[name][math->is_double], x);
}

static inline Ref number(const Math *math, double value)
{
    return loop_number(math->builder, math->type, value);
}

/* A float with these bits. */
static inline Ref pattern(const Math *math, uint64_t bits)
{
    return loop_bits(math->builder, math->type, (int64_t)bits);
}

/* What rounding to the type loses of a constant, given what rounding it to a double has lost. */
static inline double rounding_loss(const Math *math, double value, double lost)
{
    return math->is_double ? lost : value - (float)value;
}

/* Adding this rounds a smaller number to an integer, and leaves that in the low bits of the sum. */
static inline double rounding_magic(const Math *math)
{
    return 1.5 * (double)(INT64_C(1) << math->fraction_bits);
}

static inline Ref to_bits(const Math *math, Ref x)
{
    return loop_cast(math->builder, LOOP_BITCAST, math->bits_type.kind, x);
}

static inline Ref from_bits(const Math *math, Ref bits)
{
    return loop_cast(math->builder, LOOP_BITCAST, math->type.kind, bits);
}

static inline Ref sign_bit(const Math *math, Ref x)
{
    return loop_binary(math->builder, LOOP_AND, x, number(math, -0.0));
}

static inline Ref plus(const Math *math, Ref x, Ref y)
{
    return loop_binary(math->builder, LOOP_ADD, x, y);
}

static inline Ref minus(const Math *math, Ref x, Ref y)
{
    return loop_binary(math->builder, LOOP_SUBTRACT, x, y);
}

static inline Ref times(const Math *math, Ref x, Ref y)
{
    return loop_binary(math->builder, LOOP_MULTIPLY, x, y);
}

static inline Ref over(const Math *math, Ref x, Ref y)
{
    return loop_binary(math->builder, LOOP_DIVIDE, x, y);
}

/* x * y + z, and z - x * y, rounded once. */
static inline Ref fused(const Math *math, Ref x, Ref y, Ref z)
{
    return loop_ternary(math->builder, LOOP_MULTIPLY_ADD, x, y, z);
}

static inline Ref fused_negated(const Math *math, Ref x, Ref y, Ref z)
{
    return loop_ternary(math->builder, LOOP_NEGATED_MULTIPLY_ADD, x, y, z);
}

static inline Pair exact_product(const Math *math, Ref x, Ref y)
{
    Ref high = times(math, x, y);
    return (Pair){high, loop_ternary(math->builder, LOOP_MULTIPLY_SUBTRACT, x, y, high)};
}

/* These two keep a NaN. */
static inline Ref at_most(const Math *math, Ref x, double limit)
{
    return loop_binary(math->builder, LOOP_MINIMUM, number(math, limit), x);
}

static inline Ref at_least(const Math *math, Ref x, double limit)
{
    return loop_binary(math->builder, LOOP_MAXIMUM, number(math, limit), x);
}

static inline Ref is_equal(const Math *math, Ref x, double value)
{
    return loop_binary(math->builder, LOOP_EQUAL, x, number(math, value));
}

static inline Ref is_below(const Math *math, Ref x, double value)
{
    return loop_binary(math->builder, LOOP_LESS, x, number(math, value));
}

static inline Ref is_above(const Math *math, Ref x, double value)
{
    return loop_binary(math->builder, LOOP_LESS, number(math, value), x);
}

/* ln(2) less M_LN2. */
#define LN2_LOST 0x1.abc9e3b39803fp-56
