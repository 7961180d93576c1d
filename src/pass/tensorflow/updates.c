/* The optimizers' steps and the scatters into variables, as resource_ops.c leaves them: they take each variable's value
 * in place of its handle, and give the new ones. */
#include "pass/tensorflow/frontend.h"

/* Hands out the operands in order, each in the shape of the first variable. */
typedef struct {
    Call *call;
    int taken;
} Operands;

static Term next(Operands *operands)
{
    Call *call = operands->call;
    return spread_like(call, float_operand(call, operands->taken++), operand_term(call, 0));
}

static Value *give_terms(Call *call, const Term *terms, int count)
{
    EXPECT(call, call->results.count == count, "takes the wrong number of variables");
    for (int i = 1; i < count; i++)
        give_result(call, i, terms[i].value);
    return terms[0].value;
}

#define GIVE(call, ...) give_terms(call, (Term[]){__VA_ARGS__}, COUNT_OF(((Term[]){__VA_ARGS__})))

static Term complement(Term x)
{
    return subtract(number(1), x);
}

static Term moving_average(Term average, Term x, Term decay)
{
    return add(average, multiply(subtract(x, average), complement(decay)));
}

/* Towards zero by `amount`, but not past it. */
static Term shrunk(Term x, Term amount)
{
    return multiply(term_unary(OP_SIGN, x), maximum(subtract(absolute(x), amount), number(0)));
}

static Value *lower_descent(Call *call)
{
    Operands in = {call};
    Term weights = next(&in), rate = next(&in), gradient = next(&in);
    return GIVE(call, subtract(weights, multiply(rate, gradient)));
}

/* Keras folds the negated rate into the velocity. */
static Value *lower_momentum(Call *call)
{
    Operands in = {call};
    Term weights = next(&in), velocity = next(&in), rate = next(&in), gradient = next(&in), momentum = next(&in);
    bool is_keras = call->lowering->variant;
    Term push = is_keras ? negate(multiply(rate, gradient)) : gradient;
    velocity = add(multiply(velocity, momentum), push);
    Term step = integer_attribute(call, "use_nesterov", false) ? add(multiply(velocity, momentum), push) : velocity;
    return GIVE(call, is_keras ? add(weights, step) : subtract(weights, multiply(step, rate)), velocity);
}

static Value *lower_adam(Call *call)
{
    Operands in = {call};
    bool keeps_peak = call->lowering->variant;
    Term weights = next(&in), mean = next(&in), variance = next(&in), peak = keeps_peak ? next(&in) : variance;
    Term mean_power = next(&in), variance_power = next(&in), rate = next(&in), mean_decay = next(&in);
    Term variance_decay = next(&in), epsilon = next(&in), gradient = next(&in);
    rate = divide(multiply(rate, square_root(complement(variance_power))), complement(mean_power));
    mean = moving_average(mean, gradient, mean_decay);
    variance = moving_average(variance, square(gradient), variance_decay);
    peak = keeps_peak ? maximum(peak, variance) : variance;
    Term step = integer_attribute(call, "use_nesterov", false) ? moving_average(mean, gradient, mean_decay) : mean;
    weights = subtract(weights, divide(multiply(step, rate), add(square_root(peak), epsilon)));
    return keeps_peak ? GIVE(call, weights, mean, variance, peak) : GIVE(call, weights, mean, variance);
}

static Value *lower_adamax(Call *call)
{
    Operands in = {call};
    Term weights = next(&in), mean = next(&in), peak = next(&in), mean_power = next(&in), rate = next(&in);
    Term mean_decay = next(&in), peak_decay = next(&in), epsilon = next(&in), gradient = next(&in);
    mean = moving_average(mean, gradient, mean_decay);
    peak = maximum(multiply(peak_decay, peak), absolute(gradient));
    Term step = multiply(divide(rate, complement(mean_power)), divide(mean, add(peak, epsilon)));
    return GIVE(call, subtract(weights, step), mean, peak);
}

static Value *lower_adadelta(Call *call)
{
    Operands in = {call};
    Term weights = next(&in), gradients = next(&in), steps = next(&in), rate = next(&in), decay = next(&in);
    Term epsilon = next(&in), gradient = next(&in);
    gradients = moving_average(gradients, square(gradient), decay);
    Term step = multiply(square_root(divide(add(steps, epsilon), add(gradients, epsilon))), gradient);
    return GIVE(call, subtract(weights, multiply(step, rate)), gradients, moving_average(steps, square(step), decay));
}

static Value *lower_adagrad(Call *call)
{
    Operands in = {call};
    Term weights = next(&in), squares = next(&in), rate = next(&in);
    Term epsilon = call->lowering->variant ? next(&in) : number(0), gradient = next(&in);
    if (integer_attribute(call, "update_slots", true))
        squares = add(squares, square(gradient));
    return GIVE(call, subtract(weights, divide(multiply(gradient, rate), add(square_root(squares), epsilon))), squares);
}

static Value *lower_rms_prop(Call *call)
{
    Operands in = {call};
    bool is_centered = call->lowering->variant;
    Term weights = next(&in), mean = is_centered ? next(&in) : weights, squares = next(&in), velocity = next(&in);
    Term rate = next(&in), decay = next(&in), momentum = next(&in), epsilon = next(&in), gradient = next(&in);
    mean = moving_average(mean, gradient, decay);
    squares = moving_average(squares, square(gradient), decay);
    Term spread = square_root(add(is_centered ? subtract(squares, square(mean)) : squares, epsilon));
    velocity = add(multiply(velocity, momentum), divide(multiply(gradient, rate), spread));
    weights = subtract(weights, velocity);
    return is_centered ? GIVE(call, weights, mean, squares, velocity) : GIVE(call, weights, squares, velocity);
}

static Value *lower_proximal(Call *call)
{
    Operands in = {call};
    bool adapts = call->lowering->variant;
    Term weights = next(&in), squares = adapts ? next(&in) : weights, rate = next(&in), l1 = next(&in), l2 = next(&in);
    Term gradient = next(&in);
    squares = add(squares, square(gradient));
    rate = adapts ? divide(rate, square_root(squares)) : rate;
    weights = shrunk(subtract(weights, multiply(rate, gradient)), multiply(rate, l1));
    weights = divide(weights, add(number(1), multiply(rate, l2)));
    return adapts ? GIVE(call, weights, squares) : GIVE(call, weights);
}

static Value *lower_ftrl(Call *call)
{
    Operands in = {call};
    Term weights = next(&in), squares = next(&in), linear = next(&in), gradient = next(&in), rate = next(&in);
    Term l1 = next(&in), l2 = next(&in), pull = gradient;
    if (call->lowering->variant)
        pull = add(gradient, multiply(multiply(number(2), next(&in)), weights));
    Term exponent = negate(next(&in)), before = power(squares, exponent);
    squares = add(squares, square(gradient));
    Term after = power(squares, exponent);
    if (integer_attribute(call, "multiply_linear_by_lr", false)) {
        pull = multiply(pull, rate);
        l1 = multiply(l1, rate);
        l2 = multiply(l2, rate);
    } else {
        before = divide(before, rate);
        after = divide(after, rate);
    }
    linear = add(linear, subtract(pull, multiply(subtract(after, before), weights)));
    return GIVE(call, divide(negate(shrunk(linear, l1)), add(after, multiply(number(2), l2))), squares, linear);
}

static Value *lower_scatter(Call *call)
{
    pair_operands(call, 1, 2, value_rank(operand(call, 1)));
    Value *x = operand_of_rank(call, 0, 1, MAX_RANK), *indices = index_operand(call, 1);
    expect_unbounded(call, 0, -1);
    checked_indices(call, 1, DIMS(value_shape(x).at[0]));
    indices = masked_operand(call, 1, build_identity(call->builder, OP_MINIMUM, indices->type->element));
    Dims shape = checked_shape(
        call, dims_join(call->scratch, value_shape(indices), dims_without(call->scratch, value_shape(x), 0)));
    Value *updates = broadcast_to_shape(call, operand(call, 2), shape);
    return scatter_rows(call, call->lowering->variant, x, indices, updates);
}

/* A generator's state is a counter of two words and a key. Each number that is asked for may use 256 counts. */
static Value *lower_generator_skip(Call *call)
{
    Builder *builder = call->builder;
    const Type *word = type_integer(call->cx, 64, UNSIGNED);
    Value *state = index_operand(call, 0);
    EXPECT(call, dims_equal(value_shape(state), DIMS(3)) && state->type->element->bits == 64,
           "needs the state of a Philox generator");
    Term steps = multiply(term_cast_to(term(builder, scalar_operand(call, 2)), word), number(256));
    Value *counter =
        advanced_counter(call, build_bitcast(builder, slice_along(call, state, 0, 0, 2), word), steps.value);
    counter = build_bitcast(builder, counter, state->type->element);
    return build_concatenate(builder, VALUES(counter, slice_along(call, state, 0, 2, 3)), 0);
}

const Lowering UPDATE_LOWERINGS[] = {
    {"tf._ApplyAdaMax", lower_adamax},
    {"tf._ApplyAdadelta", lower_adadelta},
    {"tf._ApplyAdagrad", lower_adagrad},
    {"tf._ApplyAdagradV2", lower_adagrad, .variant = true},
    {"tf._ApplyAdam", lower_adam},
    {"tf._ApplyAdamWithAmsgrad", lower_adam, .variant = true},
    {"tf._ApplyFtrl", lower_ftrl},
    {"tf._ApplyFtrlV2", lower_ftrl, .variant = true},
    {"tf._ApplyGradientDescent", lower_descent},
    {"tf._ApplyMomentum", lower_momentum},
    {"tf._ApplyKerasMomentum", lower_momentum, .variant = true},
    {"tf._ApplyProximalGradientDescent", lower_proximal},
    {"tf._ApplyProximalAdagrad", lower_proximal, .variant = true},
    {"tf._ApplyRMSProp", lower_rms_prop},
    {"tf._ApplyCenteredRMSProp", lower_rms_prop, .variant = true},
    {"tf._RngSkip", lower_generator_skip},
    {"tf._ScatterAdd", lower_scatter, OWN_BOUNDS, OP_ADD},
    {"tf._ScatterDiv", lower_scatter, OWN_BOUNDS, OP_DIVIDE},
    {"tf._ScatterMax", lower_scatter, OWN_BOUNDS, OP_MAXIMUM},
    {"tf._ScatterMin", lower_scatter, OWN_BOUNDS, OP_MINIMUM},
    {"tf._ScatterMul", lower_scatter, OWN_BOUNDS, OP_MULTIPLY},
    {"tf._ScatterSub", lower_scatter, OWN_BOUNDS, OP_SUBTRACT},
    {"tf._ScatterUpdate", lower_scatter, OWN_BOUNDS, OP_UNREGISTERED},
    {NULL},
};
