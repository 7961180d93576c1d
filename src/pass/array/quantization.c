/* TensorFlow's ops that quantize by a range of floats, or pretend to. Quantized tensors are the integers they store. */
#include <float.h>
#include <math.h>

#include "pass/array/family.h"
#include "pass/array/rows.h"

/* The range, moved so that zero is one of the levels, in the shape of the tensor. */
typedef struct {
    Term low, high, step, per_unit, is_empty;
} Nudged;

/* The variant says that the range is in the operands from `first_end` on. */
static Nudged nudged_range(const Call *call, Term x, int first_end)
{
    Term range[2];
    for (int i = 0; i < 2; i++)
        range[i] = call->lowering->variant
                       ? float_term(call, first_end + i)
                       : term(call->builder, build_scalar(call->builder, term_element(x),
                                                          float_attribute(call, i ? "max" : "min", i ? 6 : -6)));
    int64_t bits = integer_attribute(call, "num_bits", 8);
    EXPECT(call, bits >= 2 && bits <= 16, "has num_bits = %" PRId64 "; expected 2 to 16", bits);
    double first = integer_attribute(call, "narrow_range", 0) != 0, last = (double)((1 << bits) - 1);
    Term width = subtract(range[1], range[0]), step = divide(width, number(last - first));
    Term zero = subtract(number(first), divide(range[0], step));
    zero = rounded_away(clipped(zero, first, last));
    Nudged nudged = {spread_like(call, multiply(subtract(number(first), zero), step).value, x)};
    nudged.high = spread_like(call, multiply(subtract(number(last), zero), step).value, x);
    nudged.step = spread_like(call, step.value, x);
    nudged.per_unit = spread_like(call, divide(number(last - first), width).value, x);
    nudged.is_empty = spread_like(call, is_zero(width).value, x);
    return nudged;
}

static Value *lower_fake_quantization(Call *call)
{
    Term x = float_term(call, 0);
    Nudged range = nudged_range(call, x, 1);
    Term offset = subtract(maximum(minimum(x, range.high), range.low), range.low);
    Term level = round_down(add(multiply(offset, range.per_unit), number(0.5)));
    return choose(range.is_empty, number(0), add(multiply(level, range.step), range.low)).value;
}

/* The slope goes to the end of the range that an element was clipped to, or else to the element. */
static Value *lower_fake_gradient(Call *call)
{
    pair_operands(call, 0, 1, MAX_RANK);
    Term slope = float_term(call, 0), x = spread_like(call, float_operand(call, 1), slope);
    Nudged range = nudged_range(call, x, 2);
    Term in_use = term_unary(OP_NOT, range.is_empty), outside[2];
    for (int i = 0; i < 2; i++) {
        outside[i] = both(in_use, i ? greater(x, range.high) : less(x, range.low));
        if (!call->lowering->variant)
            continue;
        Dims pooled = dims_range(call->scratch, 0, value_rank(x.value) - value_rank(operand(call, 2 + i)));
        give_result(call, i + 1, reduce_over(call, OP_ADD, choose(outside[i], slope, number(0)).value, pooled));
    }
    return choose(either(outside[0], outside[1]), number(0), slope).value;
}

/* The largest factor that keeps both ends among the levels. */
static Term fitting_scale(const Term ends[2], const double levels[2])
{
    Term scale = by_precision(ends[0], FLT_MAX, DBL_MAX);
    for (int i = 0; i < 2; i++) {
        Term fits = divide(number(levels[i]), ends[i]);
        scale = minimum(choose(greater(fits, number(0)), fits, number(INFINITY)), scale);
    }
    return scale;
}

/* One number, or one for each entry along the attribute `axis`, in the shape of `x`. */
static Term spread_by_axis(const Call *call, Term numbers, Term x)
{
    int64_t axis = integer_attribute(call, "axis", -1);
    Dims shape = value_shape(x.value);
    if (axis == -1)
        return spread_like(call, numbers.value, x);
    return term(call->builder, broadcast_along(call, numbers.value, shape, checked_axis(call, axis, shape.count)));
}

/* Rounds under the largest scale that keeps both ends of the range, or of the data, among the levels. */
static Value *lower_quantize_and_back(Call *call)
{
    Term x = float_term(call, 0), ends[2];
    Dims shape = value_shape(x.value), pooled = dims_range(call->scratch, 0, shape.count);
    int64_t axis = integer_attribute(call, "axis", -1);
    int64_t bits = call->operands.count > 3 ? constant_integer(call, 3) : integer_attribute(call, "num_bits", 8);
    EXPECT(call, bits > 0 && bits < 62, "has num_bits = %" PRId64, bits);
    if (axis != -1)
        pooled = dims_without(call->scratch, pooled, checked_axis(call, axis, shape.count));
    bool given = integer_attribute(call, "range_given", call->operands.count > 3);
    double levels[2] = {0, ldexp(1, (int)bits) - 1};
    if (integer_attribute(call, "signed_input", 1)) {
        levels[1] = ldexp(1, (int)bits - 1) - 1;
        levels[0] = -levels[1] - !integer_attribute(call, "narrow_range", 0);
    }
    for (int i = 0; i < 2; i++)
        ends[i] = given ? spread_by_axis(call, float_term(call, i + 1), x)
                        : reduce_in_place(call, i ? OP_MAXIMUM : OP_MINIMUM, x, pooled);
    Term scale = fitting_scale(ends, levels);
    Term level = clipped(multiply(x, scale), levels[0], levels[1]);
    level = word_attribute(call, "round_mode", "HALF_TO_EVEN|HALF_UP") ? round_down(add(level, number(0.5)))
                                                                       : nearest_integer(level);
    return divide(level, scale).value;
}

enum { MIN_COMBINED, MIN_FIRST, SCALED };

/* Finds the lowest and the highest level too. */
static int quantization_mode(const Call *call, const Type *storage, double levels[2])
{
    int mode = word_attribute(call, "mode", "MIN_COMBINED|MIN_FIRST|SCALED");
    EXPECT(call, type_is_integer(storage) && storage->bits <= 32, "has levels of type %s",
           type_text(call->cx, storage));
    levels[0] = type_is_unsigned(storage) ? 0 : -ldexp(1, storage->bits - 1);
    levels[1] = levels[0] + ldexp(1, storage->bits) - 1;
    levels[0] += mode == SCALED && integer_attribute(call, "narrow_range", 0);
    return mode;
}

static Value *lower_dequantize(Call *call)
{
    double levels[2];
    const Type *storage = operand(call, 0)->type->element;
    int mode = quantization_mode(call, storage, levels);
    Term x = term_cast_to(operand_term(call, 0), type_f32(call->cx));
    Term low = spread_by_axis(call, float_term(call, 1), x), high = spread_by_axis(call, float_term(call, 2), x);
    if (mode == SCALED) {
        Term step = divide(high, number(levels[1]));
        x = multiply(x, type_is_unsigned(storage) ? step : maximum(step, divide(low, number(levels[0]))));
    } else {
        Term step = divide(subtract(high, low), number(levels[1] - levels[0]));
        if (mode == MIN_FIRST)
            low = choose(is_zero(step), low, multiply(rounded_away(divide(low, step)), step));
        x = add(multiply(subtract(x, number(levels[0])), step), low);
    }
    return term_cast_to(x, result_element(call, 0)).value;
}

/* The range is widened to hold zero, and so as not to be too narrow. */
static Value *lower_quantize(Call *call)
{
    double levels[2];
    const Type *storage = result_element(call, 0);
    int mode = quantization_mode(call, storage, levels);
    Term x = float_term(call, 0), ends[2] = {float_term(call, 1), float_term(call, 2)}, level;
    Term least = multiply(maximum(maximum(absolute(ends[0]), absolute(ends[1])), number(1)),
                          number(float_attribute(call, "ensure_minimum_range", 0.01)));
    ends[0] = minimum(ends[0], number(0));
    ends[1] = maximum(maximum(ends[1], add(ends[0], least)), number(0));
    Term scale = mode == SCALED ? fitting_scale(ends, levels)
                                : divide(number(levels[1] - levels[0]), subtract(ends[1], ends[0]));
    for (int i = 0; i < 2; i++)
        give_result(call, i + 1, (mode == SCALED ? divide(number(levels[i]), scale) : ends[i]).value);
    Term low = spread_by_axis(call, ends[0], x);
    scale = spread_by_axis(call, scale, x);
    if (mode == MIN_FIRST)
        level = add(subtract(rounded_away(multiply(x, scale)), rounded_away(multiply(low, scale))), number(levels[0]));
    else
        level = mode == SCALED ? multiply(x, scale) : add(multiply(subtract(x, low), scale), number(levels[0]));
    level = word_attribute(call, "round_mode", "HALF_AWAY_FROM_ZERO|HALF_TO_EVEN") ? nearest_integer(level)
                                                                                   : rounded_away(level);
    return term_cast_to(clipped(level, levels[0], levels[1]), storage).value;
}

const Lowering QUANTIZATION_LOWERINGS[] = {
#include "dialect/array/quantization.def"
    {NULL},
};
