/* Random numbers: the counter-based generators of Salmon et al. (2011), laid out as XLA lays out their bits. */
#include <math.h>

#include "eval/array.h"
#include "eval/body.h"
#include "eval/rules.h"
#include "ir/spelling.h"

/* Threefry-2x32 with 20 rounds. The first word of a pair is the low half. */
static uint64_t threefry(uint64_t key, uint64_t counter)
{
    static const int ROTATIONS[] = {13, 15, 26, 6, 17, 29, 16, 24};
    uint32_t keys[3] = {(uint32_t)key, (uint32_t)(key >> 32), (uint32_t)(key ^ key >> 32) ^ 0x1BD11BDAU};
    uint32_t x = (uint32_t)counter + keys[0], y = (uint32_t)(counter >> 32) + keys[1];
    for (uint32_t round = 1; round <= 20; round++) {
        int rotation = ROTATIONS[(round - 1) % 8];
        x += y;
        y = (y << rotation | y >> (32 - rotation)) ^ x;
        if (round % 4 == 0) {
            x += keys[round / 4 % 3];
            y += keys[(round / 4 + 1) % 3] + round / 4;
        }
    }
    return x | (uint64_t)y << 32;
}

/* Philox-4x32 with 10 rounds: turns a 128-bit counter into as many random bits. */
static void philox(uint64_t key, uint32_t words[4])
{
    uint32_t keys[2] = {(uint32_t)key, (uint32_t)(key >> 32)};
    for (int round = 0; round < 10; round++) {
        uint64_t first = (uint64_t)words[0] * 0xD2511F53U, second = (uint64_t)words[2] * 0xCD9E8D57U;
        words[0] = (uint32_t)(second >> 32) ^ words[1] ^ keys[0];
        words[1] = (uint32_t)second;
        words[2] = (uint32_t)(first >> 32) ^ words[3] ^ keys[1];
        words[3] = (uint32_t)first;
        keys[0] += 0x9E3779B9U;
        keys[1] += 0xBB67AE85U;
    }
}

static void store_random_bits(const Elements *output, int64_t position, uint64_t bits)
{
    const ScalarType *type = &output->type;
    bits &= UINT64_MAX >> (64 - type->bits);
    scalar_store_bits(output->writable, position, type->bytes,
                      type->domain == DOMAIN_REAL ? bits : (uint64_t)scalar_wrap(type, (int64_t)bits));
}

/* The two words of a pair are neighbours along this axis: the first of even size, or else the longest. */
static int pairing_axis(Dims shape)
{
    int longest = 0;
    for (int axis = 0; axis < shape.count; axis++) {
        if (shape.at[axis] % 2 == 0)
            return axis;
        if (shape.at[axis] > shape.at[longest])
            longest = axis;
    }
    return longest;
}

/* The state is a key and a counter. */
static void generate_threefry(Step *step, uint64_t *state, const Elements *output)
{
    Array result = step->results[1];
    int64_t count = array_count(result);
    if (output->type.bits == 64 || count <= 1) {
        for (int64_t i = 0; i < count; i++)
            store_random_bits(output, i, threefry(state[0], state[1]++));
        return;
    }
    int axis = pairing_axis(array_shape(result));
    int64_t size = array_shape(result).at[axis], stride = array_view(step, result).strides.at[axis];
    for (int64_t i = 0; i < count; i++) {
        int64_t along = i / stride % size;
        if (along % 2)
            continue;
        uint64_t pair = threefry(state[0], state[1]++);
        store_random_bits(output, i, pair);
        if (along + 1 < size)
            store_random_bits(output, i + stride, pair >> 32);
    }
}

/* The state is a key and the low and high halves of a counter. */
static void generate_philox(Step *step, uint64_t *state, const Elements *output)
{
    int word_bytes = output->type.bits == 64 ? 8 : 4;
    for (int64_t i = 0, count = array_count(step->results[1]); i < count;) {
        uint32_t words[4];
        memcpy(words, state + 1, sizeof words);
        philox(state[0], words);
        state[2] += ++state[1] == 0;
        for (int k = 0; k < 16 / word_bytes && i < count; k++)
            store_random_bits(output, i++, scalar_load_bits(words, k, word_bytes));
    }
}

Status eval_rng_bit_generator(Step *step)
{
    bool is_threefry = strcmp(op_string(step->op, "rng_algorithm"), "THREE_FRY") == 0;
    const Type *state_type = step->operands[0].type;
    int64_t bytes = type_bytes(state_type);
    uint64_t state[3];
    if (bytes != 16 && bytes != 24)
        return op_error(step->cx, step->op, "needs a state of two or three 64-bit words, but has %s",
                        type_text(step->cx, state_type));
    memcpy(state, step->operands[0].data, (size_t)bytes);
    if (bytes == 16)
        state[2] = state[0];

    Elements output = elements_new(step, &step->results[1]);
    (is_threefry ? generate_threefry : generate_philox)(step, state, &output);
    memcpy(array_allocate(step, &step->results[0]), state, (size_t)bytes);
    return STATUS_OK;
}

/* stablehlo.rng has no state of its own. Every run draws the same numbers. */
static uint64_t draw_bits(Step *step)
{
    return threefry(0, step->evaluator->random_state++);
}

static double draw_fraction(Step *step)
{
    return (double)(draw_bits(step) >> 11) * 0x1p-53;
}

static Scalar draw_uniform(Step *step, const ScalarType *type, Scalar low, Scalar high)
{
    if (type->domain != DOMAIN_REAL) {
        uint64_t range = (uint64_t)high.integer - (uint64_t)low.integer;
        return (Scalar){.integer = (int64_t)((uint64_t)low.integer + (range ? draw_bits(step) % range : 0))};
    }
    double fraction = draw_fraction(step);
    Scalar value = scalar_narrow(type, (Scalar){.real = low.real * (1 - fraction) + high.real * fraction});
    /* Rounding must not reach the upper end. */
    return value.real >= high.real ? low : value;
}

/* Box and Muller's method. */
static Scalar draw_normal(Step *step, Scalar mean, Scalar deviation)
{
    double radius = sqrt(-2 * log(1 - draw_fraction(step)));
    return (Scalar){.real = mean.real + deviation.real * radius * cos(2 * M_PI * draw_fraction(step))};
}

Status eval_rng(Step *step)
{
    TRY(step_set_result_shape(step, 0, array_indices(step, step->operands[2])));
    bool is_normal = strcmp(op_string(step->op, "rng_distribution"), "NORMAL") == 0;
    Elements result = elements_new(step, &step->results[0]);
    if (is_normal && result.type.domain != DOMAIN_REAL)
        return op_error(step->cx, step->op, "can draw only floats from a normal distribution");
    Scalar a = scalar_load(&result.type, step->operands[0].data, 0),
           b = scalar_load(&result.type, step->operands[1].data, 0);
    for (int64_t i = 0, count = array_count(step->results[0]); i < count; i++)
        elements_set(&result, i, is_normal ? draw_normal(step, a, b) : draw_uniform(step, &result.type, a, b));
    return STATUS_OK;
}
