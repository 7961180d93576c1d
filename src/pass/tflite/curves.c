/* Activations and softmax of quantized tensors, by tables that are made while compiling. A table for bytes has every
 * value. One for 16 bits is interpolated, between as few entries as keep it accurate. */
#include <math.h>

#include "pass/tflite/lowerings.h"

enum { BYTE_VALUES = 256, MOST_SPACING_BITS = 7, FRACTION_BITS = 4, POWER_BITS = 30 };

/* Gives an i32 for each integer from 0 to before `count`. */
typedef struct {
    double (*function)(double x);
    int64_t count;
    double origin, step;                  /* place i stands for (i - origin) * step */
    double gain, offset, low, high;       /* what makes the function's value an entry */
    double tolerance, relative_tolerance; /* of interpolating */
} Curve;

static double entry_at(const Curve *curve, int64_t place)
{
    double value = curve->function(((double)place - curve->origin) * curve->step);
    return round(fmin(fmax(value * curve->gain + curve->offset, curve->low), curve->high));
}

/* The entries for every 2^`spacing`th place; none if a line between two of them strays too far. */
static Dims spaced_entries(const Call *call, const Curve *curve, int spacing)
{
    Dims entries = dims_new(call->scratch, (int)(curve->count >> spacing) + (spacing > 0));
    /* Near the middle, but odd, so that no period can hide between the entries. */
    int64_t probe = spacing ? ((INT64_C(1) << (spacing - 1)) - 1) | 1 : 0;
    for (int64_t i = 0; i < entries.count; i++) {
        entries.at[i] = (int64_t)entry_at(curve, i << spacing);
        if (!i || !spacing)
            continue;
        double rise = (double)(entries.at[i] - entries.at[i - 1]),
               exact = entry_at(curve, ((i - 1) << spacing) + probe);
        double error = (double)entries.at[i - 1] + ldexp(rise * (double)probe, -spacing) - exact;
        if (fabs(error) > curve->tolerance + curve->relative_tolerance * exact ||
            ldexp(fabs(rise), spacing) > INT32_MAX)
            return NO_DIMS;
    }
    return entries;
}

static Term look_up(const Call *call, const Curve *curve, Term places)
{
    int spacing = curve->count > BYTE_VALUES ? MOST_SPACING_BITS : 0;
    Dims entries = spaced_entries(call, curve, spacing);
    while (!entries.count)
        entries = spaced_entries(call, curve, --spacing);
    /* Machines gather words, not bytes. */
    Value *table = build_integers(call->builder, entries, type_i32(call->cx));
    Term index = spacing ? shift_right(places, number(spacing)) : places;
    Term first = term(call->builder, take_along(call, table, 0, index.value, 0));
    if (!spacing)
        return first;
    Term rise = subtract(term(call->builder, take_along(call, table, 0, add(index, number(1)).value, 0)), first);
    Term part = multiply(rise, both(places, number((1 << spacing) - 1)));
    return add(first, shifted_down(part, spacing));
}

static double elu(double x)
{
    return x < 0 ? expm1(x) : x;
}

static double gelu(double x)
{
    return x * erfc(-x / sqrt(2)) / 2;
}

static double approximate_gelu(double x)
{
    return x * (1 + tanh(sqrt(2 / M_PI) * (x + 0.044715 * x * x * x))) / 2;
}

static double hard_swish(double x)
{
    return x * fmin(fmax(x + 3, 0), 6) / 6;
}

static double logistic(double x)
{
    return 1 / (1 + exp(-x));
}

static double reciprocal_root(double x)
{
    return 1 / sqrt(x);
}

static const struct {
    int kind;
    double (*function)(double x);
} FUNCTIONS[] = {
    {OP_TFL_COS, cos},
    {OP_TFL_ELU, elu},
    {OP_TFL_EXP, exp},
    {OP_TFL_GELU, gelu},
    {OP_TFL_HARD_SWISH, hard_swish},
    {OP_TFL_LOG, log},
    {OP_TFL_LOGISTIC, logistic},
    {OP_TFL_RSQRT, reciprocal_root},
    {OP_TFL_SIN, sin},
    {OP_TFL_SQRT, sqrt},
    {OP_TFL_TANH, tanh},
};

static int64_t value_count(const Value *x)
{
    return INT64_C(1) << x->type->element->bits;
}

void lower_by_table(Call *call)
{
    Stored x = stored_operand(call, 0);
    const Quantization *result = result_quantization(call, 0);
    int row = 0;
    while (FUNCTIONS[row].kind != call->op->kind)
        row++;
    bool is_approximate = call->op->kind == OP_TFL_GELU && integer_attribute(call, "approximate", 0);
    int64_t count = value_count(x.value), bias = type_is_unsigned(x.value->type) ? 0 : count / 2;
    /* Interpolated entries have a fraction, and go on past the result's range so that its ends are no corners. */
    bool is_wide = count > BYTE_VALUES;
    double unit = is_wide ? 1 << FRACTION_BITS : 1, margin = is_wide ? (double)count : 0;
    Curve curve = {is_approximate ? approximate_gelu : FUNCTIONS[row].function,
                   count,
                   .origin = (double)(x.quantization->zero_points[0] + bias),
                   .step = x.quantization->scales[0],
                   .gain = unit / result->scales[0],
                   .offset = unit * (double)result->zero_points[0] + floor(unit / 2),
                   .low = unit * ((double)result->storage_min - margin),
                   .high = unit * ((double)result->storage_max + margin),
                   .tolerance = unit / 8};
    Term places = add(term_cast_to(term(call->builder, x.value), type_i32(call->cx)), number((double)bias));
    Term stored = look_up(call, &curve, places);
    if (is_wide)
        stored =
            term_clamp(shifted_down(stored, FRACTION_BITS), (double)result->storage_min, (double)result->storage_max);
    give_result(call, 0, term_cast_to(stored, result_element(call, 0)).value);
}

/* An element's power is looked up by its distance from the largest in its row. */
void lower_integer_softmax(Call *call)
{
    Dims shape = value_shape(operand_of_rank(call, 0, 1, MAX_RANK)), last = DIMS(shape.count - 1);
    expect_unbounded(call, 0, shape.count - 1);
    Stored x = stored_operand(call, 0);
    const Quantization *result = result_quantization(call, 0);
    double step = float_attribute(call, "beta", 1) * x.quantization->scales[0];
    /* The powers' rounding errors must add up to little, even where all but one are tiny; else the sum is widened. */
    int row_bits = ilogb((double)max64(shape.at[shape.count - 1], 1)) + 1, result_bits = result->storage->bits;
    bool is_wide = 2 * row_bits + result_bits + 2 > POWER_BITS;
    double unit = ldexp(1, is_wide ? POWER_BITS : POWER_BITS - row_bits);
    Curve curve = {exp,
                   value_count(x.value),
                   .step = -fabs(step),
                   .gain = unit,
                   .high = unit,
                   .tolerance = 1,
                   .relative_tolerance = ldexp(1, -result_bits - 3)};

    Term logits = term_cast_to(term(call->builder, x.value), type_i32(call->cx));
    Term best = reduce_in_place(call, step < 0 ? OP_MINIMUM : OP_MAXIMUM, logits, last);
    Term powers = look_up(call, &curve, step < 0 ? subtract(logits, best) : subtract(best, logits));
    Value *addends = term_cast_to(powers, type_integer(call->cx, is_wide ? 64 : 32, SIGNLESS)).value;
    Term sums = term_cast_to(term(call->builder, reduce_over(call, OP_ADD, addends, last)), type_f32(call->cx));
    Value *factors = build_broadcast(call->builder, divide(number(1 / result->scales[0]), sums).value, shape,
                                     dims_range(call->scratch, 0, shape.count - 1));
    Term steps = multiply(term_cast_to(powers, type_f32(call->cx)), term(call->builder, factors));
    give_result(call, 0, store_steps(call, steps, result, false));
}
