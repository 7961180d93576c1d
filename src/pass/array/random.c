/* Random numbers, the same as TensorFlow draws on a CPU. The variant says where the generator's state comes from. */
#include <math.h>

#include "dialect/ml_program/build.h"
#include "pass/array/family.h"
#include "pass/array/rows.h"
#include "pass/array/walk.h"

/* A global that lasts from call to call, an operand with a seed, or operands with a key and a counter. */
enum { FROM_GLOBAL, FROM_SEED, FROM_KEY };
enum { ALGORITHM_PHILOX = 1, ALGORITHM_AUTOMATIC = 3 };

static const Type *unsigned_element(const Call *call, int bits)
{
    return type_integer(call->cx, bits, UNSIGNED);
}

/* A state that was loaded from a global is stored back. */
static void store_state(const Call *call, const Value *before, Value *after)
{
    const Op *load = defined_by(before, OP_GLOBAL_LOAD);
    if (load)
        build_global_store(call->builder, op_string(load, "global"), after);
}

/* `state` is a key and a counter of two words. */
static Value *philox(const Call *call, Value *state, int64_t count, int bits)
{
    const Attribute *algorithm = attribute_enum(call->cx, "stablehlo.rng_algorithm", "PHILOX");
    Op *draw = build_op(call->builder, OP_RNG_BIT_GENERATOR, VALUES(state),
                        TYPES(state->type, tensor_of(call, DIMS(count), unsigned_element(call, bits))),
                        attribute_dictionary(call->cx, FIELDS({"rng_algorithm", algorithm})), 0);
    store_state(call, state, draw->results.at[0]);
    return draw->results.at[1];
}

static Value *words_operand(const Call *call, int index, int count)
{
    expect_same_shape(call, value_shape(index_operand(call, index)), DIMS(count));
    Term words = operand_term(call, index);
    if (!type_is_unsigned(words.value->type))
        words = term_cast_to(words, type_i64(call->cx));
    return (term_element(words)->bits == 64 ? term_bitcast : term_cast_to)(words, unsigned_element(call, 64)).value;
}

/* One round under a fixed key scrambles the seed into the key and the counter's high word. */
static Value *seeded_state(const Call *call, int index)
{
    Builder *builder = call->builder;
    const Type *word = unsigned_element(call, 64);
    Value *key = build_integers(builder, DIMS(0x02461E293EC8F720), word);
    Value *mixed = philox(call, build_concatenate(builder, VALUES(key, words_operand(call, index, 2)), 0), 2, 64);
    return build_pad(builder, mixed, build_zero(builder, word), DIMS(0), DIMS(0), DIMS(1));
}

static Value *global_state(const Call *call)
{
    Walk *walk = call->walk;
    const Type *type = tensor_of(call, DIMS(3), unsigned_element(call, 64));
    const char *name = map_get(&walk->generators, call->op);
    if (!name) {
        int64_t words[] = {integer_attribute(call, "seed", 0), 0, integer_attribute(call, "seed2", 0)};
        Builder outside = {call->cx, call->scratch, op_body(walk->module, 0), .loc = call->builder->loc};
        name = fresh_symbol(call, "tensel.generator");
        build_global(&outside, name, attribute_dense(call->cx, type, words));
        map_put(call->scratch, &walk->generators, call->op, (void *)name);
    }
    return build_global_load(call->builder, name, type);
}

/* `seed` is the position of that operand. */
static Value *generator_state(const Call *call, int seed)
{
    if (call->lowering->variant != FROM_KEY)
        return call->lowering->variant == FROM_SEED ? seeded_state(call, seed) : global_state(call);
    int64_t algorithm = constant_integer(call, 3);
    EXPECT(call, algorithm == ALGORITHM_PHILOX || algorithm == ALGORITHM_AUTOMATIC,
           "asks for an algorithm other than Philox");
    Value *key = words_operand(call, 1, 1);
    return build_concatenate(call->builder, VALUES(key, words_operand(call, 2, 2)), 0);
}

static Value *lower_key_and_counter(Call *call)
{
    Value *state = seeded_state(call, 0);
    give_result(call, 1, slice_along(call, state, 0, 1, 3));
    give_result(call, 2, build_scalar(call->builder, type_i32(call->cx), ALGORITHM_PHILOX));
    return slice_along(call, state, 0, 0, 1);
}

static Value *lower_algorithm(Call *call)
{
    return build_scalar(call->builder, type_i32(call->cx), ALGORITHM_PHILOX);
}

/* In [0, 1): random bits as the fraction of a float in [1, 2), less one. */
static Term unit_floats(const Call *call, Value *state, int64_t count, const Type *element)
{
    EXPECT(call, type_is_float(element) && element->bits >= 16, "gives %s; expected floats",
           type_text(call->cx, element));
    Term bits = term(call->builder, philox(call, state, count, element->bits == 64 ? 64 : 32));
    if (element->bits == 64) { /* the first word drawn is the high one */
        Term low = shift_right(bits, number(32));
        bits = either(shift_left(bits, number(32)), low);
    }
    bits = term_cast_to(bits, unsigned_element(call, element->bits));
    bits = both(bits, term_filled_integer(bits, (INT64_C(1) << float_format(element->float_kind)->mantissa_bits) - 1));
    bits = either(bits, term_filled_integer(bits, (int64_t)float_encode(element->float_kind, 1)));
    return subtract(term_bitcast(bits, element), number(1));
}

static Value *lower_uniform(Call *call)
{
    Dims shape = constant_shape(call, 0);
    Term numbers = unit_floats(call, generator_state(call, 1), dims_product(shape), result_element(call, 0));
    return build_reshape(call->builder, numbers.value, shape);
}

/* Box and Muller's transform makes two from each pair. */
static Value *normal_floats(const Call *call, Value *state, int64_t count)
{
    Builder *builder = call->builder;
    const Type *element = result_element(call, 0);
    int64_t pairs = divide_up(count, 2);
    Term units = unit_floats(call, state, 2 * pairs, element->bits == 16 ? type_f32(call->cx) : element);
    Value *paired = build_reshape(builder, units.value, DIMS(pairs, 2));
    Term radius = maximum(term(builder, slice_along(call, paired, 1, 0, 1)), number(1e-7));
    radius = square_root(multiply(logarithm(radius), number(-2)));
    Term angle = multiply(term(builder, slice_along(call, paired, 1, 1, 2)), number(2 * M_PI));
    Value *first = multiply(sine(angle), radius).value;
    Value *all = build_concatenate(builder, VALUES(first, multiply(cosine(angle), radius).value), 1);
    return slice_along(call, build_reshape(builder, all, DIMS(2 * pairs)), 0, 0, count);
}

static Value *lower_normal(Call *call)
{
    Dims shape = constant_shape(call, 0);
    Value *all = normal_floats(call, generator_state(call, 1), dims_product(shape));
    return build_convert(call->builder, build_reshape(call->builder, all, shape), result_element(call, 0));
}

Value *advanced_counter(const Call *call, Value *counter, Value *steps)
{
    Term low = term(call->builder, slice_along(call, counter, 0, 0, 1)), sum = add(low, spread_like(call, steps, low));
    Term carry = term_cast_to(less(sum, low), term_element(low));
    Term high = add(carry, term(call->builder, slice_along(call, counter, 0, 1, 2)));
    return build_concatenate(call->builder, VALUES(sum.value, high.value), 0);
}

static Value *advanced_state(const Call *call, Value *state, int64_t steps)
{
    Value *counter = advanced_counter(call, slice_along(call, state, 0, 1, 3),
                                      build_scalar(call->builder, state->type->element, (double)steps));
    return build_concatenate(call->builder, VALUES(slice_along(call, state, 0, 0, 1), counter), 0);
}

/* Each group of results has a stretch of the counter to itself, and takes the first draws there that lie within two
 * deviations. Too few of 16 do once in 10^14 groups; then the rest are zero. */
static Value *lower_truncated_normal(Call *call)
{
    enum { DRAWS = 16, COUNTS_PER_RESULT = 64 };
    Builder *builder = call->builder;
    Dims shape = constant_shape(call, 0);
    const Type *element = result_element(call, 0);
    int64_t group = element->bits == 64 ? 2 : 4, groups = divide_up(dims_product(shape), group);
    Value *state = generator_state(call, 1), *all = zeros_of(call, DIMS(groups, group), element);
    if (groups) {
        CountedLoop loop = counted_loop_begin(builder, groups, VALUES(state, all));
        Call inner = *call;
        inner.builder = &loop.body;
        Term drawn = term(inner.builder, normal_floats(&inner, loop.carried.at[0], DRAWS));
        Value *kept =
            slice_along(&inner, compacted(&inner, drawn.value, less(absolute(drawn), number(2))), 0, 0, group);
        all = build_write_entry(inner.builder, loop.carried.at[1], 0, loop.counter,
                                build_convert(inner.builder, kept, element));
        Values after =
            counted_loop_end(&loop, VALUES(advanced_state(&inner, loop.carried.at[0], group * COUNTS_PER_RESULT), all));
        store_state(call, state, after.at[0]);
        all = after.at[1];
    }
    return build_reshape(
        builder, slice_along(call, build_reshape(builder, all, DIMS(groups * group)), 0, 0, dims_product(shape)),
        shape);
}

/* Each row in turn changes places with itself or a later one. */
static Value *lower_shuffle(Call *call)
{
    Value *x = operand(call, 0);
    int64_t rows = value_rank(x) ? value_shape(x).at[0] : 0;
    if (rows < 2)
        return x;
    Value *draws = philox(call, generator_state(call, 1), rows - 1, 32);
    CountedLoop loop = counted_loop_begin(call->builder, rows - 1, VALUES(positions_along(call, DIMS(rows), 0).value));
    Builder *body = &loop.body;
    Term own = term(body, loop.counter);
    Term draw = term_cast_to(term(body, build_read_entry(body, draws, 0, own.value)), term_element(own));
    Value *other = add(own, term_binary(OP_REMAINDER, draw, subtract(number((double)rows), own))).value;
    Value *order = loop.carried.at[0], *first = build_read_entry(body, order, 0, own.value);
    order = build_write_entry(body, order, 0, own.value, build_read_entry(body, order, 0, other));
    order = counted_loop_end(&loop, VALUES(build_write_entry(body, order, 0, other, first))).at[0];
    return take_along(call, x, 0, order, 0);
}

/* Between the last two operands, if the op has them. */
static Value *lower_integers(Call *call)
{
    Dims shape = constant_shape(call, 0);
    const Type *element = result_element(call, 0);
    EXPECT(call, type_is_integer(element) && element->bits >= 32, "gives %s; expected 32- or 64-bit integers",
           type_text(call->cx, element));
    Term bits = term(call->builder, philox(call, generator_state(call, 1), dims_product(shape), element->bits));
    int first = call->lowering->variant == FROM_KEY ? 4 : 1 + call->lowering->variant;
    if (call->operands.count > first) {
        Term ends[2];
        for (int i = 0; i < 2; i++)
            ends[i] = term_cast_to(term(call->builder, scalar_operand(call, first + i)), element);
        assert_at_run(call, less(ends[0], ends[1]), "needs a minimum below its maximum");
        for (int i = 0; i < 2; i++)
            ends[i] = spread_like(call, term_bitcast(ends[i], term_element(bits)).value, bits);
        bits = add(ends[0], term_binary(OP_REMAINDER, bits, subtract(ends[1], ends[0])));
    }
    return build_reshape(call->builder, term_bitcast(bits, element).value, shape);
}

/* Each sample is the first class at which the running total of the weights passes a uniform share of all. */
static Value *lower_categorical(Call *call)
{
    Builder *builder = call->builder;
    const Type *f64 = type_float(call->cx, FLOAT_F64);
    Dims shape = value_shape(operand_of_rank(call, 0, 2, 2));
    Dims drawn = checked_shape(call, DIMS(shape.at[0], constant_integer(call, 1)));
    Term logits = term_cast_to(term(builder, float_operand(call, 0)), f64);
    logits = choose(is_finite(logits), logits, number(-INFINITY));
    Term weights = exponential(subtract(logits, reduce_in_place(call, OP_MAXIMUM, logits, DIMS(1))));
    Value *totals = accumulate_along(call, OP_ADD, weights.value, 1, false, false);
    Term shares = term(
        builder,
        build_reshape(builder, unit_floats(call, generator_state(call, 2), dims_product(drawn), f64).value, drawn));
    shares = multiply(shares, spread_like(call, slice_along(call, totals, 1, shape.at[1] - 1, shape.at[1]), shares));
    return lower_as(call, "tf.UpperBound", VALUES(totals, shares.value), NULL, TYPES(result_element(call, 0))).at[0];
}

const Lowering RANDOM_LOWERINGS[] = {
#include "dialect/array/random.def"
    {NULL},
};
