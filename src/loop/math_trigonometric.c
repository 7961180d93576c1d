/* Angles. The builder shares equal instructions, so sin and cos of one argument differ only in their last steps. */
#include "loop/math_notation.h"

#include <math.h>

/* pi/2 as a sum, for f32 and f64. Every part is positive, so that subtracting its multiples keeps a -0. */
static const double quarter_turn[2][3] = {{0x1.921fb4p+0, 0x1.4442dp-24, 0x1.84698ap-48},
                                          {0x1.921fb54442d18p+0, 0x1.1a62633145c06p-54, 0x1.c1cd129024e09p-107}};

/* x = n pi/2 + r */
typedef struct {
    Ref quadrant; /* an integer whose low bits are those of n */
    Ref rest, rest_squared;
    Ref too_large; /* for the bits of pi that are used */
} Angle;

static Angle reduce(const Math *m, Ref x)
{
    Ref magic = number(m, rounding_magic(m));
    Ref biased = fused(m, x, number(m, M_2_PI), magic), count = minus(m, biased, magic), rest = x;
    for (int i = 0; i < 3; i++)
        rest = fused_negated(m, count, number(m, quarter_turn[m->is_double][i]), rest);
    Ref too_large = is_above(m, math_abs(m->b, x), m->is_double ? 0x1p40 : 0x1p17);
    Ref quadrant = to_bits(m, biased);
    return (Angle){quadrant, rest, times(m, rest, rest), too_large};
}

static Ref is_even(const Math *m, Ref integer)
{
    return loop_binary_bits(m->b, LOOP_EQUAL, loop_binary_bits(m->b, LOOP_AND, integer, 1), 0);
}

/* One bit of the integer, moved to a float's sign. */
static Ref sign_from_bit(const Math *m, Ref integer, int bit)
{
    return sign_bit(m, from_bits(m, loop_binary_bits(m->b, LOOP_SHIFT_LEFT, integer, m->width - 1 - bit)));
}

/* The cosine is the sine one quadrant on. */
static Ref sine_or_cosine(LoopBuilder *b, Ref x, LoopLibm function)
{
    Math m = math_for(b, x);
    Angle angle = reduce(&m, x);
    Ref r = angle.rest, z = angle.rest_squared;
    /* Adding zero here leaves sin(-0) its sign. */
    Ref cube = fused(&m, r, z, number(&m, 0)), sine = fused(&m, polynomial(&m, POLYNOMIAL_SIN, z), cube, r);
    Ref series = polynomial(&m, POLYNOMIAL_COS, z), cosine = fused(&m, series, z, number(&m, 1));

    bool ahead = function == LIBM_COS;
    Ref chosen = loop_select(b, is_even(&m, angle.quadrant), ahead ? cosine : sine, ahead ? sine : cosine);
    Ref sign = sign_from_bit(&m, loop_binary_bits(b, LOOP_ADD, angle.quadrant, ahead), 1);
    return math_libm_where(&m, angle.too_large, loop_binary(b, LOOP_XOR, chosen, sign), function, x, 0);
}

Ref math_sin(LoopBuilder *b, Ref x)
{
    return sine_or_cosine(b, x, LIBM_SIN);
}

Ref math_cos(LoopBuilder *b, Ref x)
{
    return sine_or_cosine(b, x, LIBM_COS);
}

/* With A = r cot(r), the tangent is r / A in even quadrants and -A / r in odd ones. */
Ref math_tan(LoopBuilder *b, Ref x)
{
    Math m = math_for(b, x);
    Angle angle = reduce(&m, x);
    Ref series = polynomial(&m, POLYNOMIAL_COT, angle.rest_squared);
    Ref scaled_cot = fused(&m, series, angle.rest_squared, number(&m, 1)), even = is_even(&m, angle.quadrant);
    Ref numerator = loop_select(b, even, angle.rest, scaled_cot);
    Ref ratio = over(&m, numerator, loop_select(b, even, scaled_cot, math_negate(b, angle.rest)));
    return math_libm_where(&m, angle.too_large, ratio, LIBM_TAN, x, 0);
}

Ref math_atan2(LoopBuilder *b, Ref y, Ref x)
{
    Math m = math_for_both(b, &x, &y);
    Ref run = math_abs(b, x), rise = math_abs(b, y), steep = loop_binary(b, LOOP_LESS, run, rise);
    Ref shorter = loop_select(b, steep, run, rise), slope = over(&m, shorter, loop_select(b, steep, rise, run));
    /* Two zeros have slope 0, and two infinities slope 1. */
    Ref diagonal = loop_binary(b, LOOP_EQUAL, run, rise), zero = number(&m, 0), one = number(&m, 1);
    slope = loop_select(b, diagonal, loop_select(b, is_equal(&m, run, 0), zero, one), slope);
    Ref z = times(&m, slope, slope), cube = times(&m, slope, z);
    Ref small = fused(&m, polynomial(&m, POLYNOMIAL_ATAN, z), cube, slope);

    /* The angle is a number of quarter turns, plus or minus the small one. */
    Ref leftward = sign_bit(&m, x), flip = loop_binary(b, LOOP_XOR, leftward, number(&m, -0.0));
    small = loop_binary(b, LOOP_XOR, small, loop_select(b, steep, flip, leftward));
    Ref turns = loop_select(b, steep, one, minus(&m, one, loop_binary(b, LOOP_OR, one, leftward)));
    const double *parts = quarter_turn[m.is_double];
    Ref rest = fused(&m, turns, number(&m, parts[1]), small), angle = fused(&m, turns, number(&m, parts[0]), rest);
    return loop_binary(b, LOOP_OR, angle, sign_bit(&m, y));
}
