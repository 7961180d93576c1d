/* Colour spaces and adjustments of images. */
#include "pass/array/family.h"
#include "pass/array/rows.h"

typedef struct {
    Term at[3];
} Channels;

static Channels channels_operand(const Call *call)
{
    int last = value_rank(operand_of_rank(call, 0, 1, MAX_RANK)) - 1;
    Value *x = float_operand(call, 0);
    EXPECT(call, value_shape(x).at[last] == 3, "needs 3 channels, not %" PRId64, value_shape(x).at[last]);
    Channels channels;
    for (int i = 0; i < 3; i++)
        channels.at[i] = term(call->builder, slice_along(call, x, last, i, i + 1));
    return channels;
}

static Value *join_channels(const Call *call, Channels x)
{
    return build_concatenate(call->builder, VALUES(x.at[0].value, x.at[1].value, x.at[2].value),
                             value_rank(x.at[0].value) - 1);
}

static Term fraction(Term x)
{
    return subtract(x, round_down(x));
}

static Channels to_hsv(Channels rgb)
{
    Term value = maximum(maximum(rgb.at[0], rgb.at[1]), rgb.at[2]);
    Term range = subtract(value, minimum(minimum(rgb.at[0], rgb.at[1]), rgb.at[2])), sixths = {0};
    for (int i = 2; i >= 0; i--) {
        Term sector = add(divide(subtract(rgb.at[(i + 1) % 3], rgb.at[(i + 2) % 3]), range), number(2 * i));
        sixths = i == 2 ? sector : choose(equal(rgb.at[i], value), sector, sixths);
    }
    Term hue = fraction(divide(sixths, number(6))), saturation = divide(range, value);
    return (Channels){{choose(greater(range, number(0)), hue, number(0)),
                       choose(greater(value, number(0)), saturation, number(0)), value}};
}

static Channels to_rgb(Channels hsv)
{
    static const double centers[] = {3, 2, 4};
    Channels rgb;
    for (int i = 0; i < 3; i++) {
        Term distance = absolute(subtract(multiply(hsv.at[0], number(6)), number(centers[i])));
        Term pure = clipped(i ? subtract(number(2), distance) : subtract(distance, number(1)), 0, 1);
        rgb.at[i] = multiply(add(multiply(subtract(pure, number(1)), hsv.at[1]), number(1)), hsv.at[2]);
    }
    return rgb;
}

static Value *lower_rgb_to_hsv(Call *call)
{
    return join_channels(call, to_hsv(channels_operand(call)));
}

static Value *lower_hsv_to_rgb(Call *call)
{
    return join_channels(call, to_rgb(channels_operand(call)));
}

static Term amount_like(const Call *call, Term like)
{
    return spread_like(call, build_convert(call->builder, scalar_operand(call, 1), term_element(like)), like);
}

static Value *lower_adjust_hue(Call *call)
{
    Channels hsv = to_hsv(channels_operand(call));
    hsv.at[0] = fraction(add(hsv.at[0], amount_like(call, hsv.at[0])));
    return join_channels(call, to_rgb(hsv));
}

static Value *lower_adjust_saturation(Call *call)
{
    Channels hsv = to_hsv(channels_operand(call));
    hsv.at[1] = clipped(multiply(hsv.at[1], amount_like(call, hsv.at[1])), 0, 1);
    return join_channels(call, to_rgb(hsv));
}

static Value *lower_adjust_contrast(Call *call)
{
    int rank = value_rank(operand_of_rank(call, 0, 3, MAX_RANK));
    Term x = term(call->builder, float_operand(call, 0));
    double pixels = (double)dims_product_between(value_shape(x.value), rank - 3, rank - 1);
    Term mean = divide(reduce_in_place(call, OP_ADD, x, DIMS(rank - 3, rank - 2)), number(pixels));
    Term factor = amount_like(call, x);
    return add(multiply(subtract(x, mean), factor), mean).value;
}

const Lowering COLOR_LOWERINGS[] = {
#include "dialect/array/color.def"
    {NULL},
};
