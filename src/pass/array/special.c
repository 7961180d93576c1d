/* The special functions that CHLO lacks. They are worked out in 64 bits, since their logarithms cancel. */
#include <math.h>

#include "pass/array/family.h"
#include "pass/array/rows.h"

enum { MOST_FRACTION_TERMS = 100000 };

static Term wide_operand(const Call *call, int index)
{
    float_operand(call, index);
    return term_cast_to(broadcast_operand(call, index), type_float(call->cx, FLOAT_F64));
}

static Value *narrowed(const Call *call, Term x)
{
    return term_cast_to(x, operand(call, 0)->type->element).value;
}

/* I0(x) / exp(|x|): the power series near zero, and the asymptotic one beyond. */
static Term scaled_bessel_zero(Term x)
{
    enum { NEAR_TERMS = 36, FAR_TERMS = 24, BORDER = 20 };
    double near[NEAR_TERMS] = {1}, far[FAR_TERMS] = {1 / sqrt(2 * M_PI)};
    for (int k = 1; k < NEAR_TERMS; k++)
        near[k] = near[k - 1] / (4.0 * k * k);
    for (int k = 1; k < FAR_TERMS; k++)
        far[k] = far[k - 1] * (2 * k - 1) * (2 * k - 1) / (8 * k);
    Term size = absolute(x);
    Term series = multiply(term_polynomial(square(size), near, NEAR_TERMS), exponential(negate(size)));
    Term tail = divide(term_polynomial(divide(number(1), size), far, FAR_TERMS), square_root(size));
    return choose(less(size, number(BORDER)), series, tail);
}

enum { ORDER_ONE = 1 << 0, UNSCALED = 1 << 1 };

static Value *lower_bessel(Call *call)
{
    int variant = call->lowering->variant;
    Term x = wide_operand(call, 0);
    Term scaled = variant & ORDER_ONE ? term_unary(OP_CHLO_BESSEL_I1E, x) : scaled_bessel_zero(x);
    return narrowed(call, variant & UNSCALED ? multiply(scaled, exponential(absolute(x))) : scaled);
}

typedef struct {
    Term a, b, x;
    Term mirrored; /* where the complement is worked out, because that converges faster */
} Integral;

typedef struct {
    Term numerator, denominator;
} Partial;

/* Term `n` of a continued fraction, from 1 on. `m` is half of `n`, rounded down. */
typedef Partial PartialAt(Integral at, Term n, Term m, Term is_odd);

static Term off_zero(Term x)
{
    return choose(less(absolute(x), number(1e-300)), number(1e-300), x);
}

/* Lentz's method, until no element changes any more. */
static Term continued_fraction(const Call *call, Integral at, Term first, PartialAt *partial_at)
{
    Builder *builder = call->builder;
    first = off_zero(first);
    Value *yes = build_scalar(builder, type_bool(call->cx), 1);
    CountedLoop loop = counted_loop_begin(builder, MOST_FRACTION_TERMS,
                                          VALUES(yes, first.value, first.value, term_filled(first, 0).value));
    counted_loop_while_first(&loop);
    Call inner = *call;
    Builder *body = inner.builder = &loop.body;
    at = (Integral){term(body, at.a.value), term(body, at.b.value), term(body, at.x.value),
                    term(body, at.mirrored.value)};
    Term value = term(body, loop.carried.at[1]), upper = term(body, loop.carried.at[2]);
    Term n =
        spread_like(&inner, add(term_cast_to(term(body, loop.counter), term_element(value)), number(1)).value, value);
    Term m = round_down(half(n));
    Partial partial = partial_at(at, n, m, not_equal(n, add(m, m)));
    Term lower = add(partial.denominator, multiply(partial.numerator, term(body, loop.carried.at[3])));
    lower = divide(number(1), off_zero(lower));
    upper = off_zero(add(partial.denominator, divide(partial.numerator, upper)));
    Term change = multiply(upper, lower);
    double tolerance = operand(call, 0)->type->element->bits == 64 ? 1e-15 : 1e-11;
    Term moves = greater(absolute(subtract(change, number(1))), number(tolerance));
    Value *goes_on = reduce_over(&inner, OP_OR, moves.value, dims_range(call->scratch, 0, value_rank(moves.value)));
    Value *next = multiply(value, change).value;
    return term(builder, counted_loop_end(&loop, VALUES(goes_on, next, upper.value, lower.value)).at[1]);
}

static Partial gamma_partial(Integral at, Term n, Term m, Term is_odd)
{
    Term of_lower = multiply(choose(is_odd, negate(add(at.a, m)), m), at.x);
    Term numerator = choose(at.mirrored, multiply(n, subtract(at.a, n)), of_lower);
    Term of_upper = add(subtract(at.x, at.a), add(add(n, n), number(1)));
    return (Partial){numerator, choose(at.mirrored, of_upper, add(at.a, n))};
}

static Term log_gamma(Term x)
{
    return term_unary(OP_CHLO_LGAMMA, x);
}

/* The variant asks for the upper integral. */
static Value *lower_incomplete_gamma(Call *call)
{
    Term a = wide_operand(call, 0), x = wide_operand(call, 1), distance = add(subtract(x, a), number(1));
    Integral at = {a, .x = x, .mirrored = greater(distance, number(2))};
    Term front = exponential(subtract(subtract(multiply(a, logarithm(x)), x), log_gamma(a)));
    Term part = divide(front, continued_fraction(call, at, choose(at.mirrored, distance, a), gamma_partial));
    part = choose(equal(x, number(INFINITY)), number(0), part);
    Term rest = subtract(number(1), part);
    Term result = call->lowering->variant ? choose(at.mirrored, part, rest) : choose(at.mirrored, rest, part);
    return narrowed(call, choose(both(greater(a, number(0)), greater_equal(x, number(0))), result, number(NAN)));
}

static Partial beta_partial(Integral at, Term n, Term m, Term is_odd)
{
    Term odd = negate(multiply(add(at.a, m), add(add(at.a, at.b), m))), reach = add(at.a, n);
    Term top = multiply(choose(is_odd, odd, multiply(m, subtract(at.b, m))), at.x);
    return (Partial){divide(top, multiply(reach, subtract(reach, number(1)))), number(1)};
}

static Value *lower_incomplete_beta(Call *call)
{
    Term a = wide_operand(call, 0), b = wide_operand(call, 1), x = wide_operand(call, 2), sum = add(a, b);
    Term mirrored = greater(multiply(x, add(sum, number(2))), add(a, number(1)));
    Integral at = {choose(mirrored, b, a), choose(mirrored, a, b), choose(mirrored, subtract(number(1), x), x)};
    Term exponent = add(multiply(a, logarithm(x)), multiply(b, log_plus_one(negate(x))));
    Term front = exponential(add(exponent, subtract(log_gamma(sum), add(log_gamma(a), log_gamma(b)))));
    Term part = divide(front, multiply(at.a, continued_fraction(call, at, term_filled(x, 1), beta_partial)));
    Term result = choose(mirrored, subtract(number(1), part), part);
    return narrowed(call, choose(greater(minimum(a, b), number(0)), result, number(NAN)));
}

const Lowering SPECIAL_LOWERINGS[] = {
#include "dialect/array/special.def"
    {NULL},
};
