/* The steps that several families of math functions take. */
#include "loop/math_notation.h"

#include <string.h>

Math math_for(LoopBuilder *builder, Ref x)
{
    LoopType type = loop_type_of(builder, x);
    assert(lane_is_float(type.kind));
    if (type.kind == LANE_F64)
        return (Math){builder,     type, loop_type(LANE_I64, type.lanes), true, .width = 64, .fraction_bits = 52,
                      .bias = 1023};
    return (Math){builder, type, loop_type(LANE_I32, type.lanes), false, .width = 32, .fraction_bits = 23, .bias = 127};
}

Math math_for_both(LoopBuilder *builder, Ref *x, Ref *y)
{
    loop_match_lanes(builder, x, y);
    return math_for(builder, *x);
}

bool math_is_constant(const Math *math, Ref x, double *value)
{
    int64_t bits;
    if (!loop_is_constant(math->builder, x, &bits))
        return false;
    float narrow;
    memcpy(&narrow, &(uint32_t){(uint32_t)bits}, sizeof narrow);
    memcpy(value, &bits, sizeof *value);
    if (!math->is_double)
        *value = narrow;
    return true;
}

/* Estrin's scheme: a few more multiplications, but a chain of logarithmic length. */
static Ref evaluate_as_tree(const Math *math, Ref *terms, int count, Ref x)
{
    for (; count > 1; count = (count + 1) / 2, x = times(math, x, x))
        for (int i = 0; i < count; i += 2)
            terms[i / 2] = i + 1 < count ? fused(math, terms[i + 1], x, terms[i]) : terms[i];
    return terms[0];
}

/* How many of the first terms go by Horner's rule, which takes fewer instructions and rounds less than the tree. */
static int terms_in_turn(const Math *math, int count)
{
    if (!math->is_double || count <= 4)
        return count - 1;
    /* A long series falls slowly, so its rounding matters. One term over a power of two costs a level either way. */
    return count > 12 ? 2 : ((count - 1) & (count - 2)) == 0;
}

Ref math_evaluate(const Math *math, const Polynomial *polynomial, Ref x)
{
    Ref terms[MOST_POLYNOMIAL_TERMS] = {0};
    int count = polynomial->count;
    for (int i = 0; i < count; i++)
        terms[i] = number(math, polynomial->coefficients[i]);
    int in_turn = terms_in_turn(math, count);
    Ref sum = evaluate_as_tree(math, terms + in_turn, count - in_turn, x);
    for (int i = in_turn - 1; i >= 0; i--)
        sum = fused(math, sum, x, terms[i]);
    return sum;
}

Ref math_libm_where(const Math *math, Ref rare, Ref common, LoopLibm function, Ref x, Ref y)
{
    LoopBuilder *builder = math->builder;
    loop_begin_if(builder, math->type.lanes > 1 ? loop_any(builder, rare) : rare, true);
    Ref result = loop_carry(builder, common);
    Ref exact = loop_add(builder, (Instruction){LOOP_LIBM, math->type, .a = x, .b = y, .immediate = function});
    /* The other lanes keep their answer, which so does not depend on their neighbours. */
    loop_yield(builder, result, loop_select(builder, rare, exact, result));
    loop_end(builder);
    return loop_result(builder, result);
}
