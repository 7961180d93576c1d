/* Random numbers. Each op has a Philox generator as its state, which starts from its seeds. */
#include "dialect/ml_program/build.h"
#include "pass/tflite/lowerings.h"

static const double FULL_TURN = 6.283185307179586;

/* In [0, 1): 23 random bits as the fraction of a float in [1, 2), less one. */
static Term uniform(const Call *call, Dims shape)
{
    Context *cx = call->cx;
    Builder *builder = call->builder;
    int64_t seeds[] = {integer_attribute(call, "seed", 0), 0, integer_attribute(call, "seed2", 0)};
    const Type *state = tensor_of(call, DIMS(COUNT_OF(seeds)), type_integer(cx, 64, UNSIGNED));
    const char *global = add_global(call, "generator", attribute_dense(cx, state, seeds));
    const Type *words = tensor_of(call, DIMS(dims_product(shape)), type_integer(cx, 32, UNSIGNED));
    const Attribute *algorithm = attribute_enum(cx, "stablehlo.rng_algorithm", "PHILOX");
    Op *draw = build_op(builder, OP_RNG_BIT_GENERATOR, VALUES(build_global_load(builder, global, state)),
                        TYPES(state, words), attribute_dictionary(cx, FIELDS({"rng_algorithm", algorithm})), 0);
    build_global_store(builder, global, draw->results.at[0]);
    Term bits = term(builder, build_reshape(builder, draw->results.at[1], shape));
    bits = either(both(bits, number(0x7FFFFF)), number(0x3F800000));
    return subtract(term_bitcast(bits, f32_element(call)), number(1));
}

static Value *lower_uniform(Call *call)
{
    return term_cast_to(uniform(call, constant_shape(call, 0)), result_element(call, 0)).value;
}

/* Box and Muller's method makes two from each pair of uniform numbers. */
static Value *lower_normal(Call *call)
{
    Builder *builder = call->builder;
    Dims shape = constant_shape(call, 0);
    int64_t count = dims_product(shape), pairs = divide_up(count, 2);
    Value *drawn = uniform(call, DIMS(pairs, 2)).value;
    Term first = maximum(term(builder, slice_along(call, drawn, 1, 0, 1)), number(1e-7));
    Term radius = square_root(multiply(logarithm(first), number(-2)));
    Term angle = multiply(term(builder, slice_along(call, drawn, 1, 1, 2)), number(FULL_TURN));
    Value *sines = multiply(radius, sine(angle)).value, *cosines = multiply(radius, cosine(angle)).value;
    Value *all = build_reshape(builder, build_concatenate(builder, VALUES(sines, cosines), 1), DIMS(2 * pairs));
    return build_convert(builder, build_reshape(builder, slice_along(call, all, 0, 0, count), shape),
                         result_element(call, 0));
}

/* A sample is the number of classes whose running total a uniform number has passed. */
static Value *lower_multinomial(Call *call)
{
    Builder *builder = call->builder;
    Dims shape = value_shape(operand_of_rank(call, 0, 2, 2));
    Dims draws = checked_shape(call, DIMS(shape.at[0], constant_integer(call, 1)));
    Dims all = checked_shape(call, DIMS(draws.at[0], draws.at[1], shape.at[1]));
    Term logits = term(builder, build_convert(builder, float_operand(call, 0), f32_element(call)));
    Term weights = exponential(subtract(logits, reduce_in_place(call, OP_MAXIMUM, logits, DIMS(1))));
    Term totals = term(builder, accumulate_along(call, OP_ADD, weights.value, 1, false, false));
    totals = divide(totals, reduce_in_place(call, OP_MAXIMUM, totals, DIMS(1)));
    Value *marks = build_broadcast(builder, uniform(call, draws).value, all, DIMS(0, 1));
    Value *passed = build_compare(builder, "LE", build_broadcast(builder, totals.value, all, DIMS(0, 2)), marks);
    return reduce_over(call, OP_ADD, build_convert(builder, passed, result_element(call, 0)), DIMS(2));
}

const Lowering RANDOM_LOWERINGS[] = {
    {"tfl.multinomial", lower_multinomial},
    {"tfl.random_standard_normal", lower_normal},
    {"tfl.random_uniform", lower_uniform},
    {NULL},
};
