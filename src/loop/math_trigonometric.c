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

static Angle reduce(const Math *math, Ref x)
{
    Ref magic = number(math, rounding_magic(math));
    Ref biased = fused(math, x, number(math, M_2_PI), magic), count = minus(math, biased, magic), rest = x;
    for (int i = 0; i < 3; i++)
        rest = fused_negated(math, count, number(math, quarter_turn[math->is_double][i]), rest);
    Ref too_large = is_above(math, math_abs(math->builder, x), math->is_double ? 0x1p40 : 0x1p17);
    Ref quadrant = to_bits(math, biased);
    return (Angle){quadrant, rest, times(math, rest, rest), too_large};
}

static Ref is_even(const Math *math, Ref integer)
{
    return loop_binary_bits(math->builder, LOOP_EQUAL, loop_binary_bits(math->builder, LOOP_AND, integer, 1), 0);
}

/* One bit of the integer, moved to a float's sign. */
static Ref sign_from_bit(const Math *math, Ref integer, int bit)
{
    return sign_bit(math,
                    from_bits(math, loop_binary_bits(math->builder, LOOP_SHIFT_LEFT, integer, math->width - 1 - bit)));
}

/* The cosine is the sine one quadrant on. */
static Ref sine_or_cosine(LoopBuilder *builder, Ref x, LoopLibm function)
{
    Math math = math_for(builder, x);
    Angle angle = reduce(&math, x);
    Ref r = angle.rest, z = angle.rest_squared;
    /* Adding zero here leaves sin(-0) its sign. */
    Ref cube = fused(&math, r, z, number(&math, 0)), sine = fused(&math, polynomial(&math, POLYNOMIAL_SIN, z), cube, r);
    Ref series = polynomial(&math, POLYNOMIAL_COS, z), cosine = fused(&math, series, z, number(&math, 1));

    bool ahead = function == LIBM_COS;
    Ref chosen = loop_select(builder, is_even(&math, angle.quadrant), ahead ? cosine : sine, ahead ? sine : cosine);
    Ref sign = sign_from_bit(&math, loop_binary_bits(builder, LOOP_ADD, angle.quadrant, ahead), 1);
    return math_libm_where(&math, angle.too_large, loop_binary(builder, LOOP_XOR, chosen, sign), function, x, 0);
}

Ref math_sin(LoopBuilder *builder, Ref x)
{
    return sine_or_cosine(builder, x, LIBM_SIN);
}

Ref math_cos(LoopBuilder *builder, Ref x)
{
    return sine_or_cosine(builder, x, LIBM_COS);
}

/* With A = r cot(r), the tangent is r / A in even quadrants and -A / r in odd ones. */
Ref math_tan(LoopBuilder *builder, Ref x)
{
    Math math = math_for(builder, x);
    Angle angle = reduce(&math, x);
    Ref series = polynomial(&math, POLYNOMIAL_COT, angle.rest_squared);
    Ref scaled_cot = fused(&math, series, angle.rest_squared, number(&math, 1)), even = is_even(&math, angle.quadrant);
    Ref numerator = loop_select(builder, even, angle.rest, scaled_cot);
    Ref ratio = over(&math, numerator, loop_select(builder, even, scaled_cot, math_negate(builder, angle.rest)));
    return math_libm_where(&math, angle.too_large, ratio, LIBM_TAN, x, 0);
}

Ref math_atan2(LoopBuilder *builder, Ref y, Ref x)
{
    Math math = math_for_both(builder, &x, &y);
    Ref run = math_abs(builder, x), rise = math_abs(builder, y), steep = loop_binary(builder, LOOP_LESS, run, rise);
    Ref shorter = loop_select(builder, steep, run, rise),
        slope = over(&math, shorter, loop_select(builder, steep, rise, run));
    /* Two zeros have slope 0, and two infinities slope 1. */
    Ref diagonal = loop_binary(builder, LOOP_EQUAL, run, rise), zero = number(&math, 0), one = number(&math, 1);
    slope = loop_select(builder, diagonal, loop_select(builder, is_equal(&math, run, 0), zero, one), slope);
    Ref z = times(&math, slope, slope), cube = times(&math, slope, z);
    Ref small = fused(&math, polynomial(&math, POLYNOMIAL_ATAN, z), cube, slope);

    /* The angle is a number of quarter turns, plus or minus the small one. */
    Ref leftward = sign_bit(&math, x), flip = loop_binary(builder, LOOP_XOR, leftward, number(&math, -0.0));
    small = loop_binary(builder, LOOP_XOR, small, loop_select(builder, steep, flip, leftward));
    Ref turns = loop_select(builder, steep, one, minus(&math, one, loop_binary(builder, LOOP_OR, one, leftward)));
    const double *parts = quarter_turn[math.is_double];
    Ref rest = fused(&math, turns, number(&math, parts[1]), small),
        angle = fused(&math, turns, number(&math, parts[0]), rest);
    return loop_binary(builder, LOOP_OR, angle, sign_bit(&math, y));
}
