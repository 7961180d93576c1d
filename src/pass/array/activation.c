/* Activations and normalizations. */
#include <math.h>

#include "dialect/tfl/activation.h"
#include "pass/array/family.h"
#include "pass/array/rows.h"

static Term rectified(Term x, RectifierId id)
{
    return clipped(x, RECTIFIERS[id].low, RECTIFIERS[id].high);
}

Value *apply_activation(const Call *call, const char *name, Value *x)
{
    enum { TANH = RECTIFY_SYMMETRIC + 1 };
    int word = word_attribute(call, name, RECTIFIER_WORDS "|TANH");
    if (word == TANH)
        return build_unary(call->builder, OP_TANH, x);
    return word == RECTIFY_NONE ? x : rectified(term(call->builder, x), word).value;
}

static Value *lower_relu(Call *call)
{
    return rectified(operand_term(call, 0), call->lowering->variant).value;
}

static Value *lower_leaky_relu(Call *call)
{
    Term x = float_term(call, 0);
    Term scaled = multiply(x, number(float_attribute(call, "alpha", 0.2)));
    return choose(greater(x, number(0)), x, scaled).value;
}

static Term exponential_unit(Term x, double slope)
{
    Term curve = exponential_minus_one(x);
    curve = slope == 1 ? curve : multiply(curve, number(slope));
    return choose(is_negative(x), curve, x);
}

static Value *lower_elu(Call *call)
{
    return exponential_unit(float_term(call, 0), 1).value;
}

static Value *lower_selu(Call *call)
{
    return multiply(exponential_unit(float_term(call, 0), SELU_SLOPE), number(SELU_SCALE)).value;
}

static Value *lower_softplus(Call *call)
{
    Term x = float_term(call, 0), tail = log_plus_one(exponential(negate(absolute(x))));
    return add(maximum(x, number(0)), tail).value;
}

static Value *lower_softsign(Call *call)
{
    Term x = float_term(call, 0);
    return divide(x, add(absolute(x), number(1))).value;
}

static Value *lower_hard_swish(Call *call)
{
    Term x = float_term(call, 0);
    return multiply(multiply(x, rectified(add(x, number(3)), RECTIFY_SIX)), number(1.0 / 6)).value;
}

static Value *lower_gelu(Call *call)
{
    bool approximate = integer_attribute(call, "approximate", 0);
    Composite composite = composite_begin(call, float_operand(call, 0));
    Term x = term(call->builder, composite.argument), gate;
    if (approximate) {
        Term cubic = multiply(x, add(multiply(square(x), number(0.044715)), number(1)));
        gate = term_unary(OP_TANH, multiply(cubic, number(0.7978845608028654))); /* sqrt(2 / pi) */
    } else {
        gate = term_unary(OP_CHLO_ERF, multiply(x, number(sqrt(0.5))));
    }
    gate = add(gate, number(1));
    return composite_end(call, &composite, COMPOSITE_GELU,
                         attribute_dictionary(call->cx, FIELDS({"approximate", attribute_bool(call->cx, approximate)})),
                         multiply(half(x), gate).value);
}

static Term normalized_exponential(const Call *call, Term x, bool logarithmic)
{
    Dims last = DIMS(value_rank(x.value) - 1);
    Term shifted = subtract(x, reduce_in_place(call, OP_MAXIMUM, x, last)), powers = exponential(shifted);
    if (!logarithmic)
        return divide(powers, reduce_in_place(call, OP_ADD, powers, last));
    Value *scale = logarithm(term(call->builder, reduce_over(call, OP_ADD, powers.value, last))).value;
    Dims leading = dims_range(call->scratch, 0, value_rank(scale));
    return subtract(shifted, term(call->builder, build_broadcast(call->builder, scale, value_shape(x.value), leading)));
}

static Value *lower_softmax(Call *call)
{
    Context *cx = call->cx;
    bool logarithmic = call->lowering->variant;
    double beta = float_attribute(call, "beta", 1);
    Value *logits = operand_of_rank(call, 0, 1, MAX_RANK);
    expect_unbounded(call, 0, value_rank(logits) - 1);
    Composite composite = composite_begin(call, float_operand(call, 0));
    Term x = term_widen(term(call->builder, composite.argument));
    Term result = normalized_exponential(call, beta == 1 ? x : multiply(x, number(beta)), logarithmic);
    return composite_end(call, &composite, logarithmic ? COMPOSITE_LOG_SOFTMAX : COMPOSITE_SOFTMAX,
                         attribute_dictionary(cx, FIELDS({"beta", attribute_float(cx, type_f32(cx), beta)})),
                         term_cast_to(result, logits->type->element).value);
}

/* Gives each row's loss, and its gradient. The variant says that labels are class numbers. */
static Value *lower_cross_entropy(Call *call)
{
    operand_of_rank(call, 0, 2, 2);
    Term logits = float_term(call, 0), labels;
    Dims shape = value_shape(logits.value);
    if (call->lowering->variant) {
        Value *classes = build_convert(call->builder, index_operand(call, 1), type_i32(call->cx));
        Term wanted = term(call->builder, broadcast_along(call, classes, shape, 0));
        labels = term_cast_to(equal(positions_along(call, shape, 1), wanted), term_element(logits));
    } else {
        labels = spread_like(call, operand(call, 1), logits);
    }
    Term logarithms = normalized_exponential(call, logits, true);
    give_result(call, 1, subtract(exponential(logarithms), labels).value);
    Term losses = choose(is_zero(labels), labels, multiply(labels, negate(logarithms)));
    return reduce_over(call, OP_ADD, losses.value, DIMS(1));
}

static Value *lower_l2_normalization(Call *call)
{
    int last = value_rank(operand_of_rank(call, 0, 1, MAX_RANK)) - 1;
    expect_unbounded(call, 0, last);
    Term x = float_term(call, 0);
    return divide(x, maximum(square_root(reduce_in_place(call, OP_ADD, square(x), DIMS(last))), number(1e-6))).value;
}

static Term neighbour_sums(const Call *call, Term x)
{
    int last = value_rank(x.value) - 1;
    int64_t radius = integer_attribute(call, "depth_radius|radius", 5);
    EXPECT(call, radius >= 0, "has a negative radius");
    radius = min64(radius, value_shape(x.value).at[last]);
    Window window = unit_window(call, last + 1);
    window.sizes.at[last] = 2 * radius + 1;
    window.low.at[last] = window.high.at[last] = radius;
    return term(call->builder, reduce_windows(call, OP_ADD, x.value, window));
}

/* The variant asks for the gradient, whose operands are the slope and then the input. */
static Value *lower_local_response(Call *call)
{
    int is_gradient = call->lowering->variant;
    operand_of_rank(call, is_gradient, 2, MAX_RANK);
    Term x = float_term(call, is_gradient);
    double alpha = float_attribute(call, "alpha", 1), beta = float_attribute(call, "beta", 0.5);
    Term base = add(multiply(neighbour_sums(call, square(x)), number(alpha)), number(float_attribute(call, "bias", 1)));
    Term factor = power(base, number(-beta));
    if (!is_gradient)
        return multiply(x, factor).value;
    Term direct = multiply(spread_like(call, operand(call, 0), x), factor);
    Term indirect = multiply(x, neighbour_sums(call, divide(multiply(direct, x), base)));
    return subtract(direct, multiply(indirect, number(2 * alpha * beta))).value;
}

static Term feature_vector(const Call *call, int index, Term x, int axis)
{
    Value *vector = float_operand(call, index);
    expect_same_shape(call, value_shape(vector), DIMS(value_shape(x.value).at[axis]));
    return term_cast_to(term(call->builder, vector), term_element(x));
}

static Term along_features(const Call *call, Term vector, Term x, int axis)
{
    return term(call->builder, broadcast_along(call, vector.value, value_shape(x.value), axis));
}

static void give_running_average(Call *call, int index, Term statistic, Term x, int axis)
{
    double factor = float_attribute(call, "exponential_avg_factor", 1);
    if (factor != 1) {
        Term kept = multiply(feature_vector(call, index + 2, x, axis), number(1 - factor));
        statistic = add(kept, multiply(statistic, number(factor)));
    }
    give_result(call, index, statistic.value);
}

static Value *lower_batch_norm(Call *call)
{
    int rank = value_rank(operand_of_rank(call, 0, 4, 5)), axis = feature_axis(call, rank);
    Term x = term_widen(float_term(call, 0)), mean, variance;
    bool trains = integer_attribute(call, "is_training", 1);
    for (int i = 0; i < call->operands.count; i++)
        expect_unbounded(call, i, i == 0 && !trains ? axis : -1);
    if (trains) {
        Dims others = dims_complement(call->scratch, rank, DIMS(axis));
        double count = (double)dims_product(dims_without(call->scratch, value_shape(x.value), axis));
        mean = divide(term(call->builder, reduce_over(call, OP_ADD, x.value, others)), number(count));
        Term spread = square(subtract(x, along_features(call, mean, x, axis)));
        variance = divide(term(call->builder, reduce_over(call, OP_ADD, spread.value, others)), number(count));
        give_running_average(call, 1, mean, x, axis);
        give_running_average(call, 2, multiply(variance, number(count / fmax(count - 1, 1))), x, axis);
    } else {
        mean = feature_vector(call, 3, x, axis);
        variance = feature_vector(call, 4, x, axis);
        give_result(call, 1, mean.value);
        give_result(call, 2, variance.value);
    }
    for (int i = 3; i < 6; i++) /* only a gradient reads these */
        give_result(call, i, i == 3 ? mean.value : variance.value);
    Term scale = term_unary(OP_RSQRT, add(variance, number(float_attribute(call, "epsilon", 1e-4))));
    scale = multiply(scale, feature_vector(call, 1, x, axis));
    Term centered = subtract(x, along_features(call, mean, x, axis));
    Term scaled = multiply(centered, along_features(call, scale, x, axis));
    Term result = add(scaled, along_features(call, feature_vector(call, 2, x, axis), x, axis));
    return build_bounded(call, term_cast_to(result, operand(call, 0)->type->element).value, call->bounds[0]);
}

const Lowering ACTIVATION_LOWERINGS[] = {
#include "dialect/array/activation.def"
    {NULL},
};
