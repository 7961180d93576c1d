/* Random bits as integer arithmetic. The generators are those of Salmon et al., "Parallel random numbers: as easy as
 * 1, 2, 3"; which counter fills which element is XLA's choice, so that a seed gives the same numbers. */
#include <math.h>
#include <string.h>

#include "pass/general/editor.h"
#include "pass/lower/formula.h"

/* Scalars of ui64. Philox counts in 128 bits. */
typedef struct {
    Term key, counter, counter_high;
} Generator;

static Term as_unsigned(Term x, int bits)
{
    return term_cast_to(x, type_integer(x.builder->cx, bits, UNSIGNED));
}

static Term low_word(Term x)
{
    return as_unsigned(x, 32);
}

static Term high_word(Term x)
{
    return low_word(shift_right(x, number(32)));
}

static Term join_words(Term low, Term high)
{
    return either(as_unsigned(low, 64), shift_left(as_unsigned(high, 64), number(32)));
}

static Term repeated(Term scalar, Term like)
{
    return term(like.builder, build_broadcast(like.builder, scalar.value, value_shape(like.value), NO_DIMS));
}

/* Returns the next `count` counters, and moves past them. */
static Term take_counters(Generator *generator, int64_t count)
{
    Term first = generator->counter;
    Builder *builder = first.builder;
    Term offsets = term(builder, build_iota(builder, type_tensor(builder->cx, DIMS(count), term_element(first)), 0));
    generator->counter = add(first, term_filled_integer(first, count));
    return add(repeated(first, offsets), offsets);
}

/* Puts vectors side by side in runs of `run` elements, and flattens the lot. */
static Term interleave(const Term *vectors, int count, int64_t run)
{
    Builder *builder = vectors[0].builder;
    int64_t length = value_shape(vectors[0].value).at[0];
    Values columns = values_new(builder, count);
    for (int i = 0; i < count; i++)
        columns.at[i] = build_reshape(builder, vectors[i].value, DIMS(length / run, run));
    return term(builder, build_reshape(builder, build_concatenate(builder, columns, 1), DIMS(length * count)));
}

static void three_fry(Generator *generator, int64_t count, Term x[2])
{
    static const int rotations[2][4] = {{13, 15, 26, 6}, {17, 29, 16, 24}};
    Term counters = take_counters(generator, count);
    Term keys[3] = {low_word(generator->key), high_word(generator->key)};
    keys[2] = exclusive_or(exclusive_or(keys[0], keys[1]), number(0x1BD11BDA));
    x[0] = add(low_word(counters), repeated(keys[0], counters));
    x[1] = add(high_word(counters), repeated(keys[1], counters));
    for (int group = 1; group <= 5; group++) {
        for (int round = 0; round < 4; round++) {
            int by = rotations[(group - 1) % 2][round];
            x[0] = add(x[0], x[1]);
            x[1] = exclusive_or(x[0], either(shift_left(x[1], number(by)), shift_right(x[1], number(32 - by))));
        }
        x[0] = add(x[0], repeated(keys[group % 3], counters));
        x[1] = add(x[1], repeated(add(keys[(group + 1) % 3], number(group)), counters));
    }
}

/* The axis along which a counter's two words are neighbours: the first of even size, else the longest. */
static int paired_axis(Dims shape)
{
    int longest = 0;
    for (int i = 0; i < shape.count; i++) {
        if (shape.at[i] % 2 == 0)
            return i;
        longest = shape.at[i] > shape.at[longest] ? i : longest;
    }
    return longest;
}

static Value *three_fry_bits(Generator *generator, Dims shape, int bits)
{
    Builder *builder = generator->key.builder;
    Term words[2];
    if (bits == 64) {
        three_fry(generator, dims_product(shape), words);
        return join_words(words[0], words[1]).value;
    }
    Dims even = dims_copy(builder->scratch, shape.count ? shape : DIMS(1));
    int axis = paired_axis(even);
    int64_t size = even.at[axis];
    even.at[axis] = round_up(size, 2);
    three_fry(generator, dims_product(even) / 2, words);
    Term all = interleave(words, 2, dims_strides(builder->scratch, even).at[axis]);
    return build_prefix(builder, build_reshape(builder, all.value, even), axis, size);
}

static Term carry(Term sum, Term addend)
{
    return as_unsigned(less(sum, addend), 64);
}

static Value *philox_bits(Generator *generator, Dims shape, int bits)
{
    int64_t count = dims_product(shape);
    Term first = generator->counter;
    Term low = take_counters(generator, divide_up(count, bits == 64 ? 2 : 4));
    Term high = add(repeated(generator->counter_high, low), carry(low, repeated(first, low)));
    generator->counter_high = add(generator->counter_high, carry(generator->counter, first));

    Term x[4] = {low_word(low), high_word(low), low_word(high), high_word(high)};
    Term keys[2] = {low_word(generator->key), high_word(generator->key)};
    for (int round = 0; round < 10; round++) {
        Term a = multiply(as_unsigned(x[0], 64), number(0xD2511F53)),
             b = multiply(as_unsigned(x[2], 64), number(0xCD9E8D57));
        x[0] = exclusive_or(exclusive_or(high_word(b), x[1]), repeated(keys[0], low));
        x[2] = exclusive_or(exclusive_or(high_word(a), x[3]), repeated(keys[1], low));
        x[1] = low_word(b);
        x[3] = low_word(a);
        keys[0] = add(keys[0], number(0x9E3779B9));
        keys[1] = add(keys[1], number(0xBB67AE85));
    }
    Term all =
        bits == 64 ? interleave((Term[]){join_words(x[0], x[1]), join_words(x[2], x[3])}, 2, 1) : interleave(x, 4, 1);
    return build_prefix(all.builder, all.value, 0, count);
}

static bool lower_bit_generator(Rewriter *rewriter, Op *op)
{
    Builder *builder = &rewriter->builder;
    Value *state = op_operand(op, 0);
    const Type *type = op->results.at[1]->type;
    bool philox = strcmp(op_string(op, "rng_algorithm"), "THREE_FRY") != 0;
    int words = dims_equal(value_shape(state), DIMS(3)) ? 3 : 2;
    if (!type_is_static(type) || !dims_equal(value_shape(state), DIMS(words)) || state->type->element->bits != 64 ||
        type_is_bool(type))
        return false;
    if (type_element_count(type) == 0) {
        rewriter_replace(rewriter, op, VALUES(state, build_splat(builder, type, 0)));
        return true;
    }

    Term word[3] = {0};
    Value *unsigned_state = build_bitcast(builder, state, type_integer(builder->cx, 64, UNSIGNED));
    for (int i = 0; i < words; i++)
        word[i] =
            term(builder,
                 build_reshape(builder, build_slice(builder, unsigned_state, DIMS(i), DIMS(i + 1), NO_DIMS), NO_DIMS));
    Generator generator = {word[0], word[1], word[words == 3 ? 2 : 0]};
    Value *bits = (philox ? philox_bits : three_fry_bits)(&generator, type->shape, type->element->bits);
    Term output = as_unsigned(term(builder, build_reshape(builder, bits, type->shape)), type->element->bits);

    Value *next[3] = {generator.key.value, generator.counter.value, generator.counter_high.value};
    for (int i = 0; i < words; i++)
        next[i] = build_reshape(builder, philox || i < 2 ? next[i] : word[i].value, DIMS(1));
    state = build_bitcast(builder, build_concatenate(builder, (Values){next, words}, 0), state->type->element);
    rewriter_replace(rewriter, op, VALUES(state, term_bitcast(output, type->element).value));
    return true;
}

/* stablehlo.rng has no state of its own. As in the evaluator, a run draws from one stream: ThreeFry with key 0. */
static Term draw_bits(Generator *stream, int64_t count)
{
    return term(stream->key.builder, three_fry_bits(stream, DIMS(count), 64));
}

static Term as_f64(Term x)
{
    return term_cast_to(x, type_float(x.builder->cx, FLOAT_F64));
}

static Term draw_fractions(Generator *stream, int64_t count)
{
    return multiply(as_f64(shift_right(draw_bits(stream, count), number(11))), number(0x1p-53));
}

static Term draw_uniform(Generator *stream, int64_t count, Term low, Term high)
{
    if (!type_is_float(low.value->type)) {
        Term bits = draw_bits(stream, count), start = as_unsigned(low, 64);
        Term range = maximum(subtract(as_unsigned(high, 64), start), number(1));
        return add(repeated(start, bits), term_binary(OP_REMAINDER, bits, repeated(range, bits)));
    }
    Term fraction = draw_fractions(stream, count);
    low = repeated(low, fraction);
    high = repeated(high, fraction);
    Term exact = add(multiply(as_f64(low), subtract(number(1), fraction)), multiply(as_f64(high), fraction));
    Term rounded = term_cast_to(exact, term_element(low));
    return choose(greater_equal(rounded, high), low, rounded);
}

/* Box and Muller's method. */
static Term draw_normal(Generator *stream, int64_t count, Term mean, Term deviation)
{
    Builder *builder = mean.builder;
    Value *pairs = draw_fractions(stream, 2 * count).value;
    Term u = term(builder, build_slice(builder, pairs, DIMS(0), DIMS(2 * count), DIMS(2)));
    Term v = term(builder, build_slice(builder, pairs, DIMS(1), DIMS(2 * count), DIMS(2)));
    Term radius = square_root(multiply(logarithm(subtract(number(1), u)), number(-2)));
    Term spread = multiply(repeated(as_f64(deviation), u), radius);
    return add(repeated(as_f64(mean), u), multiply(spread, cosine(multiply(v, number(2 * M_PI)))));
}

static bool is_rng(const Op *op)
{
    return op->kind == OP_RNG;
}

/* This and the next two take the stream's position, and return the one that follows. */
static Value *lower_rng(Builder *builder, Op *op, Value *position)
{
    const Type *type = op_result(op)->type;
    bool normal = strcmp(op_string(op, "rng_distribution"), "NORMAL") == 0;
    if (!type_is_static(type) || (normal && !type_is_float(type)))
        return position;
    Generator stream = {term_filled(term(builder, position), 0), term(builder, position)};
    int64_t count = type_element_count(type);
    Value *result = build_splat(builder, type, 0);
    if (count > 0) {
        Term a = term(builder, op_operand(op, 0)), b = term(builder, op_operand(op, 1));
        Term drawn = (normal ? draw_normal : draw_uniform)(&stream, count, a, b);
        result = build_reshape(builder, term_cast_to(drawn, type->element).value, type->shape);
    }
    replace_op(op, VALUES(result));
    return stream.counter.value;
}

static Value *thread_through_block(Builder *builder, Block *block, Value *position);

static Value *thread_through_regions(Builder *builder, Op *op, Value *position)
{
    Context *cx = builder->cx;
    bool loops = op->kind == OP_WHILE;
    Values operands = loops ? values_join(builder, op->operands, VALUES(position)) : op->operands;
    Types results = values_types(builder->scratch, values_join(builder, op->results, VALUES(position)));
    Op *successor = build_successor(builder, op, operands, results);
    for (int i = 0; i < successor->region_count; i++) {
        Block *block = op_body(successor, i);
        Value *start = loops ? block_add_argument(cx, block, position->type, op->loc) : position;
        Value *end = thread_through_block(builder, block, start);
        if (!loops || i == 1)
            op_set_operands(cx, block->last, values_join(builder, block->last->operands, VALUES(end)));
    }
    replace_op(op, successor->results);
    return successor->results.at[results.count - 1];
}

static Value *thread_through_block(Builder *builder, Block *block, Value *position)
{
    FOR_EACH_OP (op, block) {
        builder_move_before(builder, op);
        if (is_rng(op))
            position = lower_rng(builder, op, position);
        else if (op_is_control_flow(op) && op_holds(op, is_rng))
            position = thread_through_regions(builder, op, position);
    }
    return position;
}

/* A function that others call is left alone: it would draw the same numbers each time. */
static void lower_streams(Context *cx, Op *module)
{
    FOR_EACH_OP (function, op_body(module, 0)) {
        if (function->kind != OP_FUNC || symbol_is_private(function) || !op_holds(function, is_rng))
            continue;
        Builder builder = {cx, arena_new(cx->heap)};
        builder_move_before(&builder, op_body(function, 0)->first);
        Value *start = build_scalar(&builder, type_integer(cx, 64, UNSIGNED), 0);
        thread_through_block(&builder, op_body(function, 0), start);
        arena_free(builder.scratch);
    }
}

Status expand_random(Context *cx, Op *module, const char *options)
{
    static const Pattern pattern = {OP_RNG_BIT_GENERATOR, .rewrite = lower_bit_generator};
    (void)options;
    lower_streams(cx, module);
    return lower_with_patterns(cx, module, &pattern, 1);
}
