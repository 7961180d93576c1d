/* The steps that several families of math functions take. */
#include "loop/math_notation.h"

#include <string.h>

Math math_for(LoopBuilder *b, Ref x)
{
    LoopType type = loop_type_of(b, x);
    assert(lane_is_float(type.kind));
    if (type.kind == LANE_F64)
        return (Math){b, type, loop_type(LANE_I64, type.lanes), true, .width = 64, .fraction_bits = 52, .bias = 1023};
    return (Math){b, type, loop_type(LANE_I32, type.lanes), false, .width = 32, .fraction_bits = 23, .bias = 127};
}

Math math_for_both(LoopBuilder *b, Ref *x, Ref *y)
{
    loop_match_lanes(b, x, y);
    return math_for(b, *x);
}

bool math_is_constant(const Math *m, Ref x, double *value)
{
    int64_t bits;
    if (!loop_is_constant(m->b, x, &bits))
        return false;
    float narrow;
    memcpy(&narrow, &(uint32_t){(uint32_t)bits}, sizeof narrow);
    memcpy(value, &bits, sizeof *value);
    if (!m->is_double)
        *value = narrow;
    return true;
}

/* Estrin's scheme: a few more multiplications, but a chain of logarithmic length. */
static Ref evaluate_as_tree(const Math *m, Ref *terms, int count, Ref x)
{
    for (; count > 1; count = (count + 1) / 2, x = times(m, x, x))
        for (int i = 0; i < count; i += 2)
            terms[i / 2] = i + 1 < count ? fused(m, terms[i + 1], x, terms[i]) : terms[i];
    return terms[0];
}

/* How many of the first terms go by Horner's rule, which takes fewer instructions and rounds less than the tree. */
static int terms_in_turn(const Math *m, int count)
{
    if (!m->is_double || count <= 4)
        return count - 1;
    /* A long series falls slowly, so its rounding matters. One term over a power of two costs a level either way. */
    return count > 12 ? 2 : ((count - 1) & (count - 2)) == 0;
}

Ref math_evaluate(const Math *m, const Polynomial *polynomial, Ref x)
{
    Ref terms[MOST_POLYNOMIAL_TERMS] = {0};
    int count = polynomial->count;
    for (int i = 0; i < count; i++)
        terms[i] = number(m, polynomial->coefficients[i]);
    int in_turn = terms_in_turn(m, count);
    Ref sum = evaluate_as_tree(m, terms + in_turn, count - in_turn, x);
    for (int i = in_turn - 1; i >= 0; i--)
        sum = fused(m, sum, x, terms[i]);
    return sum;
}

Ref math_libm_where(const Math *m, Ref rare, Ref common, LoopLibm function, Ref x, Ref y)
{
    LoopBuilder *b = m->b;
    loop_begin_if(b, m->type.lanes > 1 ? loop_any(b, rare) : rare, true);
    Ref result = loop_carry(b, common);
    Ref exact = loop_add(b, (Instruction){LOOP_LIBM, m->type, .a = x, .b = y, .immediate = function});
    /* The other lanes keep their answer, which so does not depend on their neighbours. */
    loop_yield(b, result, loop_select(b, rare, exact, result));
    loop_end(b);
    return loop_result(b, result);
}
