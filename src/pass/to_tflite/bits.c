/* Ops on the bits of integers. LiteRT has only an exclusive or and a shift to the right, both of up to 32 bits. */
#include "pass/to_tflite/legalize.h"

static const Type *integers_of(Term x, int bits, Signedness signedness)
{
    return type_integer(x.builder->cx, bits, signedness);
}

/* For what treats each bit alone: the halves of an i64 along a new last axis. */
static Term words_of(Term x)
{
    return term_bitcast(x, type_i32(x.builder->cx));
}

static Term shifted_word(Term x, Term count)
{
    return tfl_binary(OP_TFL_RIGHT_SHIFT, x, count);
}

/* x + y = (x ^ y) + 2 (x & y) would overflow, so it is applied to all but the lowest bit. */
static Term common_bits(Term x, Term y)
{
    Term one = term_filled(x, 1), two = term_filled(x, 2);
    Term high_x = shifted_word(x, one), high_y = shifted_word(y, one);
    Term lowest = multiply(tfl_binary(OP_TFL_FLOOR_MOD, x, two), tfl_binary(OP_TFL_FLOOR_MOD, y, two));
    return add(subtract(add(high_x, high_y), exclusive_or(high_x, high_y)), lowest);
}

static Value *expand_bitwise(Builder *builder, Op *op)
{
    Term x = operand_of(builder, op, 0);
    if (!type_is_integer(x.value->type))
        return NULL;
    if (op->kind == OP_NOT)
        return subtract(number(-1), x).value;
    Term y = operand_of(builder, op, 1);
    int64_t mask;
    if (op->kind == OP_AND && known_integer(y.value, &mask) && mask > 0 && !(mask >> (term_element(x)->bits - 2)) &&
        !(mask & (mask + 1)))
        return tfl_binary(OP_TFL_FLOOR_MOD, x, term_filled_integer(x, mask + 1)).value;
    if (op->kind == OP_OR)
        return subtract(add(x, y), both(x, y)).value;
    Term words = op->kind == OP_XOR ? tfl_binary(OP_TFL_BITWISE_XOR, words_of(x), words_of(y))
                                    : common_bits(words_of(x), words_of(y));
    return term_bitcast(words, term_element(x)).value;
}

/* A count outside [0, limit] becomes `limit`. */
static Term limited_count(Term count, int limit)
{
    count = term_bits(count);
    return choose(is_negative(count), number(limit), minimum(count, number(limit)));
}

/* Of signed integers; 0 where the count is no less than their width. */
static Term power_of_two(Term count)
{
    Builder *builder = count.builder;
    int bits = term_element(count)->bits;
    int64_t known;
    if (known_integer(count.value, &known))
        return term_filled_integer(count, known >= 0 && known < bits ? (int64_t)((uint64_t)1 << known) : 0);
    Dims powers = dims_new(builder->scratch, bits + 1);
    for (int i = 0; i < bits; i++)
        powers.at[i] = (int64_t)((uint64_t)1 << i);
    Value *indices = term_cast_to(limited_count(count, bits), type_i32(builder->cx)).value;
    return term(builder, build_tfl_gather(builder, build_integers(builder, powers, term_element(count)), 0, indices));
}

static Value *expand_shift_left(Builder *builder, Op *op)
{
    return multiply(operand_of(builder, op, 0), power_of_two(operand_of(builder, op, 1))).value;
}

/* The count is below the width. */
static Term shifted_with_sign(Term x, Term count)
{
    if (term_element(x)->bits == 32)
        return shifted_word(x, count);
    Term unit = power_of_two(minimum(count, number(62)));
    Term shifted = exact_quotient(subtract(x, tfl_binary(OP_TFL_FLOOR_MOD, x, unit)), unit);
    return choose(equal(count, number(63)), clipped(shifted, -1, 0), shifted);
}

static Value *expand_shift_right(Builder *builder, Op *op)
{
    Term x = operand_of(builder, op, 0), count = operand_of(builder, op, 1);
    const Type *element = term_element(x);
    int bits = element->bits;
    bool is_logical = op->kind == OP_SHIFT_RIGHT_LOGICAL;
    if (bits < 32) { /* extended with what the shift brings in */
        x = term_cast_to(term_bitcast(x, integers_of(x, bits, is_logical ? UNSIGNED : SIGNLESS)),
                         type_i32(builder->cx));
        return term_cast_to(shifted_word(x, limited_count(term_cast_to(count, term_element(x)), 31)), element).value;
    }
    Term within = limited_count(count, bits - 1), shifted;
    if (is_logical && bits == 32) {
        const Type *word = integers_of(x, 32, UNSIGNED);
        shifted = shifted_word(term_bitcast(x, word), term_bitcast(within, word));
    } else {
        x = term_bits(x);
        shifted = shifted_with_sign(x, within);
        if (is_logical)
            shifted = choose(is_negative(x), add(shifted, power_of_two(subtract(number(bits), within))), shifted);
    }
    shifted = term_bitcast(shifted, element);
    return (is_logical ? choose(equal(within, term_bits(count)), shifted, number(0)) : shifted).value;
}

/* Both sum over the shifts of each element by every count. */
static Value *expand_bit_count(Builder *builder, Op *op)
{
    Value *x = op_operand(op, 0);
    const Type *element = x->type->element;
    int rank = value_rank(x);
    Dims shape = dims_appended(builder->scratch, value_shape(x), element->bits);
    Term copies = term(builder, build_broadcast(builder, x, shape, dims_range(builder->scratch, 0, rank)));
    Term shifts = shift_right(copies, term(builder, build_iota(builder, copies.value->type, rank)));
    Term ones = op->kind == OP_POPCNT ? both(shifts, number(1)) : is_zero(shifts);
    Value *count = build_reduce(builder, OP_ADD, term_cast_to(ones, type_i32(builder->cx)).value,
                                build_index(builder, 0), DIMS(rank));
    return build_convert(builder, count, element);
}

const Translation BIT_EXPANSIONS[] = {
    {OP_AND, ON_BITS, expand_bitwise},
    {OP_COUNT_LEADING_ZEROS, ON_ANY, expand_bit_count},
    {OP_NOT, ON_BITS, expand_bitwise},
    {OP_OR, ON_BITS, expand_bitwise},
    {OP_POPCNT, ON_ANY, expand_bit_count},
    {OP_SHIFT_LEFT, ON_BITS, expand_shift_left},
    {OP_SHIFT_RIGHT_ARITHMETIC, ON_ANY, expand_shift_right},
    {OP_SHIFT_RIGHT_LOGICAL, ON_ANY, expand_shift_right},
    {OP_XOR, ON_BITS, expand_bitwise},
    {0},
};
