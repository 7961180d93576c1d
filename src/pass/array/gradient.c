/* The gradients of activations and of batch normalization, which a model's training step holds. */
#include "pass/array/family.h"
#include "pass/array/rows.h"

/* Up to RECIPROCAL the operands are the function's result and the slope; after it, the slope comes first. */
enum { TANH, SIGMOID, SQRT, RSQRT, RECIPROCAL, RELU, RELU6, LEAKY_RELU, ELU, SELU, SOFTPLUS, SOFTSIGN };

static Term derivative(const Call *call, Term x)
{
    switch (call->lowering->variant) {
    case TANH: return subtract(number(1), square(x));
    case SIGMOID: return multiply(x, subtract(number(1), x));
    case SQRT: return divide(number(0.5), x);
    case RSQRT: return multiply(multiply(square(x), x), number(-0.5));
    case RECIPROCAL: return negate(square(x));
    case ELU: return minimum(add(x, number(1)), number(1));
    case SOFTPLUS: return term_unary(OP_LOGISTIC, x);
    case SOFTSIGN: return divide(number(1), square(add(absolute(x), number(1))));
    case SELU: {
        Term curve = add(x, number(SELU_SCALE * SELU_SLOPE));
        return choose(is_negative(x), curve, number(SELU_SCALE));
    }
    default: {
        Term one = term_filled(x, 1);
        return choose(greater(x, number(0)), one, number(float_attribute(call, "alpha", 0.2)));
    }
    }
}

static Value *lower_activation_gradient(Call *call)
{
    int kind = call->lowering->variant;
    fit_bounds_to_others(call);
    Term slope = term(call->builder, float_operand(call, kind <= RECIPROCAL));
    Term x = spread_like(call, float_operand(call, kind > RECIPROCAL), slope);
    if (kind == RELU6)
        slope = choose(less(x, number(6)), slope, number(0));
    if (kind == RELU || kind == RELU6)
        return choose(greater(x, number(0)), slope, number(0)).value;
    return multiply(slope, derivative(call, x)).value;
}

/* The operands are the slope, the input, the scale, and the mean and variance that the forward op used. */
static Value *lower_batch_norm_gradient(Call *call)
{
    Builder *builder = call->builder;
    int rank = value_rank(operand_of_rank(call, 0, 4, 5)), axis = feature_axis(call, rank);
    Term slope = term_widen(term(builder, float_operand(call, 0))),
         x = term_widen(spread_like(call, operand(call, 1), slope));
    Dims shape = value_shape(x.value), others = dims_complement(call->scratch, rank, DIMS(axis));
    Term scale = term(builder, broadcast_along(call, operand(call, 2), shape, axis));
    Term mean = term(builder, broadcast_along(call, operand(call, 3), shape, axis));
    Term variance = add(operand_term(call, 4), number(float_attribute(call, "epsilon", 1e-4)));
    Term inverse = term(builder, broadcast_along(call, term_unary(OP_RSQRT, variance).value, shape, axis));
    Term normal = multiply(subtract(x, mean), inverse);
    Value *sums[] = {reduce_over(call, OP_ADD, multiply(slope, normal).value, others), NULL};
    sums[1] = reduce_over(call, OP_ADD, slope.value, others);
    for (int i = 0; i < 4; i++)
        give_result(call, i + 1, i < 2 ? sums[i] : zeros_of(call, DIMS(0), term_element(x)));
    if (integer_attribute(call, "is_training", 1)) {
        Term shift = multiply(normal, term(builder, broadcast_along(call, sums[0], shape, axis)));
        shift = add(shift, term(builder, broadcast_along(call, sums[1], shape, axis)));
        slope = subtract(slope, divide(shift, number((double)dims_product(dims_without(call->scratch, shape, axis)))));
    }
    return term_cast_to(multiply(slope, multiply(scale, inverse)), operand(call, 0)->type->element).value;
}

const Lowering GRADIENT_LOWERINGS[] = {
#include "dialect/array/gradient.def"
    {NULL},
};
