/* Sums, products and rectifiers of quantized tensors, in i32. */
#include <math.h>

#include "pass/tflite/lowerings.h"

enum {
    WORD_BITS = 30,
    /* Of a second word for each multiplier, which 16-bit operands need. */
    LOW_BITS = 13,
    /* What the multipliers' rounding may add up to is 2 to the minus this, in steps of the result. */
    ACCURACY_BITS = 6,
};

typedef struct {
    Term stored; /* as i32 */
    int64_t zero_point;
    double reach;  /* the furthest that it can be from there */
    double factor; /* from its steps to the result's */
} Addend;

static Addend addend(const Call *call, int index, Dims shape)
{
    Stored x = stored_operand(call, index);
    const Quantization *quantization = x.quantization;
    int64_t zero = quantization->zero_points[0];
    Value *wide = broadcast_to_shape(call, build_convert(call->builder, x.value, type_i32(call->cx)), shape);
    return (Addend){term(call->builder, wide), zero,
                    (double)max64(quantization->storage_max - zero, zero - quantization->storage_min),
                    quantization->scales[0] / result_quantization(call, 0)->scales[0]};
}

static Dims result_shape(const Call *call)
{
    return broadcast_shapes(call, value_shape(operand(call, 0)), value_shape(operand(call, 1)));
}

/* Parts of the sum may wrap round; the whole does not. */
static Term sum_word(const Addend *addends, const int64_t *multipliers, int count, int64_t constant)
{
    for (int i = 0; i < count; i++)
        constant -= addends[i].zero_point * multipliers[i];
    Term sum = term_filled_integer(addends[0].stored, (int32_t)constant);
    for (int i = 0; i < count; i++)
        sum = add(multiply(addends[i].stored, number((double)multipliers[i])), sum);
    return sum;
}

Term shifted_down(Term x, int bits)
{
    return term_binary(OP_SHIFT_RIGHT_ARITHMETIC, x, number(bits));
}

/* The result's stored integers, not yet clamped; ties round up. False if the scales are too far apart for i32. */
static bool scaled_sum(const Call *call, const Addend *addends, int count, Term *sum)
{
    int64_t zero_point = result_quantization(call, 0)->zero_points[0], high[2], low[2];
    double reach = 0, most = fabs((double)zero_point) + 1;
    for (int i = 0; i < count; i++) {
        reach += addends[i].reach;
        most += addends[i].reach * fabs(addends[i].factor);
    }
    if (!(most < ldexp(1, WORD_BITS - ACCURACY_BITS)))
        return false;
    int shift = WORD_BITS - 1 - ilogb(most);
    for (int i = 0; i < count; i++) {
        double multiplier = ldexp(addends[i].factor, shift);
        high[i] = llround(multiplier);
        low[i] = llround(ldexp(multiplier - (double)high[i], LOW_BITS));
    }
    *sum = sum_word(addends, high, count, (2 * zero_point + 1) * (INT64_C(1) << (shift - 1)));
    if (reach > ldexp(1, shift + 1 - ACCURACY_BITS))
        *sum = add(*sum, shifted_down(sum_word(addends, low, count, 0), LOW_BITS));
    *sum = shifted_down(*sum, shift);
    return true;
}

static void give_within(Call *call, Term stored, const Rectifier *rectifier)
{
    double range[2];
    stored_range(result_quantization(call, 0), rectifier, range);
    give_result(call, 0, term_cast_to(term_clamp(stored, range[0], range[1]), result_element(call, 0)).value);
}

void lower_integer_sum(Call *call)
{
    Dims shape = result_shape(call);
    Addend addends[] = {addend(call, 0, shape), addend(call, 1, shape)};
    addends[1].factor *= call->op->kind == OP_TFL_SUB ? -1 : 1;
    Term sum;
    if (scaled_sum(call, addends, COUNT_OF(addends), &sum))
        give_within(call, sum, fused_rectifier(call));
    else
        run_on_reals(call);
}

void lower_integer_product(Call *call)
{
    Dims shape = result_shape(call);
    Addend x = addend(call, 0, shape), y = addend(call, 1, shape);
    const Type *wide = type_integer(call->cx, x.reach * y.reach <= INT32_MAX ? 32 : 64, SIGNLESS);
    const Quantization *second = stored_operand(call, 1).quantization;
    Term product = multiply(less_zero_points(x.stored, stored_operand(call, 0).quantization, wide),
                            less_zero_points(y.stored, second, wide));
    Term steps = multiply(term_cast_to(product, type_f32(call->cx)), number(x.factor * second->scales[0]));
    give_result(call, 0, store_steps(call, steps, result_quantization(call, 0), true));
}

void lower_integer_relu(Call *call)
{
    bool leaks = call->op->kind == OP_TFL_LEAKY_RELU;
    Addend x = addend(call, 0, value_shape(operand(call, 0))), leak = x;
    leak.factor *= float_attribute(call, "alpha", 0.2);
    Term above, below;
    if (!scaled_sum(call, &x, 1, &above) || (leaks && !scaled_sum(call, &leak, 1, &below))) {
        run_on_reals(call);
        return;
    }
    const Rectifier *rectifier = &RECTIFIERS[RECTIFY_NONE];
    while (!leaks && (int)rectifier->kind != call->op->kind)
        rectifier++;
    give_within(call, leaks ? choose(less(x.stored, number((double)x.zero_point)), below, above) : above, rectifier);
}
