#include "pass/lower/formula.h"

#include <math.h>

/* A constant has a static type, so for a dynamic shape it is a scalar that is then broadcast. */
static const Type *constant_type(Term like)
{
    const Type *type = like.value->type;
    return type_is_static(type) ? type : type_scalar(like.builder->cx, type->element);
}

static Term spread(Term like, Value *constant)
{
    if (constant->type == like.value->type)
        return term(like.builder, constant);
    Value *filled = build_broadcast_to(like.builder, constant, shape_of(like.builder, like.value), NO_DIMS);
    filled->type = like.value->type; /* with its bounds */
    return term(like.builder, filled);
}

Term term_filled(Term like, double value)
{
    return spread(like, build_splat(like.builder, constant_type(like), value));
}

Term term_filled_integer(Term like, int64_t value)
{
    return spread(like, build_splat_integer(like.builder, constant_type(like), value));
}

static void make_tensors(Term *x, Term *y)
{
    assert(x->value || y->value);
    if (!x->value)
        *x = term_filled(*y, x->number);
    if (!y->value)
        *y = term_filled(*x, y->number);
}

Term term_unary(OpKind kind, Term x)
{
    return term(x.builder, build_unary(x.builder, kind, x.value));
}

Term term_binary(OpKind kind, Term x, Term y)
{
    make_tensors(&x, &y);
    return term(x.builder, build_binary(x.builder, kind, x.value, y.value));
}

Term term_compare(const char *direction, Term x, Term y)
{
    make_tensors(&x, &y);
    return term(x.builder, build_compare(x.builder, direction, x.value, y.value));
}

Term choose(Term condition, Term x, Term y)
{
    make_tensors(&x, &y);
    return term(x.builder, build_select(x.builder, condition.value, x.value, y.value));
}

Term term_cast_to(Term x, const Type *element)
{
    return term(x.builder, build_convert(x.builder, x.value, element));
}

Term term_bitcast(Term x, const Type *element)
{
    return term(x.builder, build_bitcast(x.builder, x.value, element));
}

Term term_bits(Term x)
{
    return term_bitcast(x, type_integer(x.builder->cx, term_element(x)->bits, SIGNLESS));
}

Term term_widen(Term x)
{
    bool narrow = type_is_float(x.value->type) && term_element(x)->bits < 32;
    return narrow ? term_cast_to(x, type_f32(x.builder->cx)) : x;
}

Term term_copy_sign(Term size, Term sign)
{
    make_tensors(&size, &sign);
    Term bits = term_bits(sign);
    Term sign_bit = both(bits, term_filled_integer(bits, INT64_MIN >> (64 - term_element(sign)->bits)));
    return term_bitcast(either(term_bits(absolute(size)), sign_bit), term_element(sign));
}

Term clipped(Term x, double low, double high)
{
    x = maximum(x, number(low));
    return high == INFINITY ? x : minimum(x, number(high));
}

Term term_clamp(Term x, double low, double high)
{
    return term(x.builder, build_clamp(x.builder, term_filled(x, low).value, x.value, term_filled(x, high).value));
}

Term term_is_infinite(Term x)
{
    return equal(absolute(x), number(INFINITY));
}

Term term_polynomial(Term x, const double *coefficients, int count)
{
    while (count > 1 && coefficients[count - 1] == 0)
        count--;
    Term sum = number(coefficients[count - 1]);
    for (int i = count - 2; i >= 0; i--)
        sum = add(multiply(sum, x), number(coefficients[i]));
    return sum;
}
