/* LSH_PROJECTION, and the hash that defines it: FarmHash's Fingerprint64, of many keys of one length at once. */
#include "pass/tflite/lowerings.h"

#define FIRST_PRIME UINT64_C(0xc3a5c85c97cb3127)
#define SECOND_PRIME UINT64_C(0xb492b66fbe98f273)
#define THIRD_PRIME UINT64_C(0x9ae16a3b2f90404f)

/* The hash is written out for the keys' length. */
enum { BLOCK_BYTES = 64, LONGEST_KEY = 4096 };

typedef struct {
    const Call *call;
    Value *bytes; /* [seeds, rows, length] */
    int64_t length;
} Keys;

typedef struct {
    Term first, second;
} Lanes;

static Term times(Term x, uint64_t factor)
{
    return multiply(x, term_filled_integer(x, (int64_t)factor));
}

static Term plus(Term x, uint64_t amount)
{
    return add(x, term_filled_integer(x, (int64_t)amount));
}

static Term rotated(Term x, int bits)
{
    return either(shift_right(x, number(bits)), shift_left(x, number(64 - bits)));
}

static Term folded(Term x)
{
    return exclusive_or(x, shift_right(x, number(47)));
}

static Term mixed(Term x, Term y, Term factor)
{
    Term first = folded(multiply(exclusive_or(x, y), factor));
    return multiply(folded(multiply(exclusive_or(y, first), factor)), factor);
}

/* The little-endian integer of `size` bytes at an offset, which counts from the end if it is negative. */
static Term integer_at(const Keys *keys, int64_t offset, int size)
{
    const Call *call = keys->call;
    offset += offset < 0 ? keys->length : 0;
    Value *bytes = slice_along(call, keys->bytes, 2, offset, offset + size);
    const Type *type = tensor_of(call, dims_part(value_shape(bytes), 0, 2), type_integer(call->cx, 8 * size, UNSIGNED));
    Value *integer = build_value(call->builder, OP_BITCAST_CONVERT, VALUES(bytes), type, NULL);
    return term_cast_to(term(call->builder, integer), type_integer(call->cx, 64, UNSIGNED));
}

static Term word_at(const Keys *keys, int64_t offset)
{
    return integer_at(keys, offset, 8);
}

/* Keys have at least the four bytes of their seed. */
static Term short_fingerprint(const Keys *keys)
{
    uint64_t length = (uint64_t)keys->length;
    Term start = integer_at(keys, 0, length < 8 ? 4 : 8);
    Term factor = term_filled_integer(start, (int64_t)(THIRD_PRIME + 2 * length));
    if (length < 8)
        return mixed(plus(times(start, 8), length), integer_at(keys, -4, 4), factor);
    if (length <= 16) {
        Term a = plus(start, THIRD_PRIME), b = word_at(keys, -8);
        return mixed(add(multiply(rotated(b, 37), factor), a), multiply(add(rotated(a, 25), b), factor), factor);
    }
    Term a = times(start, length <= 32 ? SECOND_PRIME : THIRD_PRIME), b = word_at(keys, 8);
    Term c = multiply(word_at(keys, -8), factor), d = times(word_at(keys, -16), THIRD_PRIME);
    Term y = add(add(rotated(add(a, b), 43), rotated(c, 30)), d);
    Term z = mixed(y, add(add(a, rotated(plus(b, THIRD_PRIME), 18)), c), factor);
    if (length <= 32)
        return z;
    Term e = multiply(word_at(keys, 16), factor), f = word_at(keys, 24);
    Term g = multiply(add(y, word_at(keys, -32)), factor), h = multiply(add(z, word_at(keys, -24)), factor);
    return mixed(add(add(rotated(add(e, f), 43), rotated(g, 30)), h), add(add(e, rotated(add(f, a), 18)), g), factor);
}

/* Takes in 32 bytes. */
static Lanes absorbed(const Keys *keys, int64_t offset, Term a, Term b)
{
    Term start = add(a, word_at(keys, offset)), last = word_at(keys, offset + 24);
    Term sum = add(add(start, word_at(keys, offset + 8)), word_at(keys, offset + 16));
    return (Lanes){add(sum, last), add(add(rotated(add(add(b, start), last), 21), rotated(sum, 44)), start)};
}

static Term long_fingerprint(const Keys *keys)
{
    const uint64_t seed = 81, start = seed * SECOND_PRIME + 113, spread = start * THIRD_PRIME + 113;
    Term x = plus(word_at(keys, 0), seed * THIRD_PRIME), zero = term_filled(x, 0), factor = plus(zero, SECOND_PRIME);
    Term y = plus(zero, start), z = plus(zero, (spread ^ spread >> 47) * THIRD_PRIME);
    Lanes v = {zero, zero}, w = v;
    for (int64_t next = 0; next < keys->length; next += BLOCK_BYTES) {
        /* The last block ends with the key, and is mixed in a little differently. */
        bool is_last = next + BLOCK_BYTES >= keys->length;
        int64_t at = is_last ? keys->length - BLOCK_BYTES : next;
        uint64_t weight = is_last ? 9 : 1;
        if (is_last) {
            factor = add(factor, times(both(z, number(UINT8_MAX)), 2));
            w.first = plus(w.first, (uint64_t)(keys->length - 1) % BLOCK_BYTES);
            v.first = add(v.first, w.first);
            w.first = add(w.first, v.first);
        }
        Term turned = multiply(rotated(add(add(x, y), add(v.first, word_at(keys, at + 8))), 37), factor);
        y = multiply(rotated(add(add(y, v.second), word_at(keys, at + 48)), 42), factor);
        y = add(add(y, times(v.first, weight)), word_at(keys, at + 40));
        x = multiply(rotated(add(z, w.first), 33), factor);
        z = exclusive_or(turned, times(w.second, weight));
        v = absorbed(keys, at, multiply(v.second, factor), add(z, w.first));
        w = absorbed(keys, at + 32, add(x, w.second), add(y, word_at(keys, at + 16)));
    }
    Term first = add(add(mixed(v.first, w.first, factor), times(folded(y), FIRST_PRIME)), z);
    return mixed(first, add(mixed(v.second, w.second, factor), x), factor);
}

/* The bytes of the rows of `x`, which follow axis `axis` of the keys. */
static Value *key_part(const Call *call, Value *x, Dims counts, int axis)
{
    int64_t size = type_element_bytes(x->type), length = type_bytes(x->type) / counts.at[axis];
    EXPECT(call, !type_is_complex(x->type) && x->type->element->bits == 8 * size && length <= LONGEST_KEY,
           "cannot hash the rows of a %s", type_text(call->cx, x->type));
    const Type *byte = type_integer(call->cx, 8, UNSIGNED);
    x = build_reshape(call->builder, x, DIMS(type_element_count(x->type)));
    Dims shape = size > 1 ? DIMS(type_element_count(x->type), size) : value_shape(x);
    x = build_value(call->builder, OP_BITCAST_CONVERT, VALUES(x), tensor_of(call, shape, byte), NULL);
    return build_broadcast(call->builder, build_reshape(call->builder, x, DIMS(counts.at[axis], length)),
                           checked_shape(call, DIMS(counts.at[0], counts.at[1], length)), DIMS(axis, 2));
}

/* Each seed gives a bit: whether the weighted sum of the hashes of the seed with each row of the input is positive.
 * The sparse form joins each row of bits into a number, and gives each row a range of its own. */
Value *lower_lsh_projection(Call *call)
{
    enum { SPARSE, DENSE };
    Builder *builder = call->builder;
    Value *input = operand_of_rank(call, 1, 1, MAX_RANK), *weights = optional_operand(call, 2);
    Dims seeds = value_shape(operand_of_rank(call, 0, 2, 2)),
         counts = DIMS(dims_product(seeds), value_shape(input).at[0]);
    EXPECT(call, counts.at[0] > 0 && counts.at[1] > 0 && seeds.at[1] <= 32, "has %s seeds for %" PRId64 " rows",
           dims_text(call->scratch, seeds), counts.at[1]);
    Value *floats = build_convert(builder, float_operand(call, 0), type_f32(call->cx));
    Keys keys = {call, build_concatenate(
                           builder, VALUES(key_part(call, floats, counts, 0), key_part(call, input, counts, 1)), 2)};
    keys.length = value_shape(keys.bytes).at[2];
    Term hashes = keys.length <= BLOCK_BYTES ? short_fingerprint(&keys) : long_fingerprint(&keys);
    hashes = term_cast_to(term_bitcast(hashes, type_i64(call->cx)), type_float(call->cx, FLOAT_F64));
    if (weights) {
        expect_same_shape(call, value_shape(weights), DIMS(counts.at[1]));
        weights = broadcast_along(call, build_convert(builder, weights, term_element(hashes)), counts, 1);
        hashes = multiply(hashes, term(builder, weights));
    }
    Term positive = greater(term(builder, reduce_over(call, OP_ADD, hashes.value, DIMS(1))), number(0));
    Term bits = term_cast_to(positive, type_i32(call->cx));
    if (word_attribute(call, "type", "SPARSE|DENSE") == DENSE)
        return bits.value;
    bits = shift_left(term(builder, build_reshape(builder, bits.value, seeds)),
                      subtract(number((double)seeds.at[1] - 1), positions_along(call, seeds, 1)));
    Term ranges = shift_left(positions_along(call, DIMS(seeds.at[0]), 0), number((double)seeds.at[1]));
    return add(term(builder, reduce_over(call, OP_ADD, bits.value, DIMS(1))), ranges).value;
}
