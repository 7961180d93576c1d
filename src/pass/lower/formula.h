/* Element-wise StableHLO, written as formulas: divide(number(1), add(x, number(1))). */
#pragma once

#include "pass/lower/lowering.h"

/* A tensor, or a number that takes the type of the tensor it meets. */
typedef struct {
    Builder *builder;
    Value *value; /* NULL for a number */
    double number;
} Term;

static inline Term term(Builder *builder, Value *value)
{
    return (Term){builder, value};
}

static inline Term number(double value)
{
    return (Term){.number = value};
}

/* Constants of the type and shape of `like`. */
Term term_filled(Term like, double value);
Term term_filled_integer(Term like, int64_t value);

/* At least one of `x` and `y` is a tensor. */
Term term_unary(OpKind kind, Term x);
Term term_binary(OpKind kind, Term x, Term y);
Term term_compare(const char *direction, Term x, Term y);
Term choose(Term condition, Term x, Term y);
Term term_cast_to(Term x, const Type *element);
Term term_bitcast(Term x, const Type *element);
/* The same bits as signed integers. */
Term term_bits(Term x);
/* Floats narrower than f32 become f32. */
Term term_widen(Term x);
Term term_copy_sign(Term size, Term sign);
/* A maximum and a minimum, which is left out for infinity; and the same as one clamp op. */
Term clipped(Term x, double low, double high);
Term term_clamp(Term x, double low, double high);
/* Coefficients start at the constant; trailing zeros are ignored. */
Term term_polynomial(Term x, const double *coefficients, int count);

static inline const Type *term_element(Term x)
{
    return x.value->type->element;
}

/* One of two numbers, by the precision of `x`. */
static inline Term by_precision(Term x, double for_f32, double for_f64)
{
    return number(term_element(x)->bits == 64 ? for_f64 : for_f32);
}

#define UNARY(name, kind)                                                                                              \
    static inline Term name(Term x)                                                                                    \
    {                                                                                                                  \
        return term_unary(kind, x);                                                                                    \
    }
#define BINARY(name, function, which)                                                                                  \
    static inline Term name(Term x, Term y)                                                                            \
    {                                                                                                                  \
        return function(which, x, y);                                                                                  \
    }

UNARY(absolute, OP_ABS)
UNARY(cosine, OP_COSINE)
UNARY(exponential, OP_EXPONENTIAL)
UNARY(exponential_minus_one, OP_EXPONENTIAL_MINUS_ONE)
UNARY(is_finite, OP_IS_FINITE)
UNARY(log_plus_one, OP_LOG_PLUS_ONE)
UNARY(logarithm, OP_LOG)
UNARY(nearest_integer, OP_ROUND_NEAREST_EVEN)
UNARY(negate, OP_NEGATE)
UNARY(round_down, OP_FLOOR)
UNARY(rounded_away, OP_ROUND_NEAREST_AFZ)
UNARY(sine, OP_SINE)
UNARY(square_root, OP_SQRT)
UNARY(tangent, OP_TAN)

BINARY(add, term_binary, OP_ADD)
BINARY(subtract, term_binary, OP_SUBTRACT)
BINARY(multiply, term_binary, OP_MULTIPLY)
BINARY(divide, term_binary, OP_DIVIDE)
BINARY(power, term_binary, OP_POWER)
BINARY(arctangent, term_binary, OP_ATAN2)
BINARY(maximum, term_binary, OP_MAXIMUM)
BINARY(minimum, term_binary, OP_MINIMUM)
BINARY(both, term_binary, OP_AND)
BINARY(either, term_binary, OP_OR)
BINARY(exclusive_or, term_binary, OP_XOR)
BINARY(shift_left, term_binary, OP_SHIFT_LEFT)
BINARY(shift_right, term_binary, OP_SHIFT_RIGHT_LOGICAL)
BINARY(equal, term_compare, "EQ")
BINARY(not_equal, term_compare, "NE")
BINARY(less, term_compare, "LT")
BINARY(less_equal, term_compare, "LE")
BINARY(greater, term_compare, "GT")
BINARY(greater_equal, term_compare, "GE")

#undef UNARY
#undef BINARY

static inline Term square(Term x)
{
    return multiply(x, x);
}

static inline Term half(Term x)
{
    return multiply(x, number(0.5));
}

static inline Term is_zero(Term x)
{
    return equal(x, number(0));
}

static inline Term is_negative(Term x)
{
    return less(x, number(0));
}

static inline Term is_nan(Term x)
{
    return not_equal(x, x);
}

Term term_is_infinite(Term x);
