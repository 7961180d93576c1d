#include "pass/tflite/weights.h"

#include <stdlib.h>

#include "ir/element.h"
#include "pass/general/match.h"

/* Loops of this fixed length become vector code in any optimized build. So many bytes have a sum that fits 16 bits. */
enum { BLOCK = 16, MOST_BLOCKS = 255, UNSIGNED_OFFSET = 128 };

/* Unsigned bytes less 128. */
static Value *flip_signs(const Call *call, const Attribute *dense)
{
    const Type *type = type_with_element(call->cx, dense->type, type_integer(call->cx, 8, SIGNLESS));
    int64_t count = type_element_count(type);
    const uint8_t *from = attribute_elements(call->scratch, dense);
    uint8_t *to = arena_allocate_blob(call->cx->arena, (size_t)count);
    for (int64_t i = 0; i < count; i++)
        to[i] = from[i] ^ UNSIGNED_OFFSET;
    return build_constant(call->builder, attribute_dense(call->cx, type, to));
}

static Value *center(const Call *call, Stored stored, const Attribute *dense)
{
    const Quantization *quantization = stored.quantization;
    const Type *element = type_integer(call->cx, 2 * stored.value->type->element->bits, SIGNLESS);
    if (!dense)
        return less_zero_points(term(call->builder, stored.value), quantization, element).value;
    const Type *type = type_with_element(call->cx, dense->type, element);
    const void *from = attribute_elements(call->scratch, dense);
    void *to = arena_allocate_blob(call->cx->arena, (size_t)type_bytes(type));
    int64_t count = type_element_count(type),
            run = dims_product_between(type->shape, quantization->axis + 1, type->shape.count);
    for (int64_t i = 0; i < count; i++)
        element_set_integer(type, to, i,
                            element_integer(dense->type, from, i) -
                                quantization->zero_points[i / run % quantization->count]);
    return build_constant(call->builder, attribute_dense(call->cx, type, to));
}

Weights integer_weights(const Call *call, Stored stored, int axis, bool may_keep_zero_point)
{
    const Quantization *quantization = stored.quantization;
    Dims shape = value_shape(stored.value);
    EXPECT(call, quantization->axis < 0 || quantization->axis == axis,
           "has weights with scales along dimension %d; expected %d", quantization->axis, axis);
    EXPECT(call, quantization->storage->bits <= 16, "has weights of %d bits; expected at most 16",
           quantization->storage->bits);
    Weights weights = {stored.value,
                       known_elements(stored.value),
                       axis,
                       shape.at[axis],
                       dims_product(dims_without(call->scratch, shape, axis)),
                       .quantization = quantization};

    bool is_unsigned = type_is_unsigned(stored.value->type);
    int64_t signed_zero = quantization->zero_points[0] - UNSIGNED_OFFSET;
    if (is_unsigned && weights.dense && quantization->axis < 0 && quantization->storage->bits == 8 &&
        (may_keep_zero_point || !signed_zero)) {
        weights.value = flip_signs(call, weights.dense);
        weights.zero_point = signed_zero;
    } else if (is_unsigned || !is_symmetric(quantization)) {
        weights.value = center(call, stored, weights.dense);
    }
    weights.dense = known_elements(weights.value);
    return weights;
}

static int64_t sum_bytes(const int8_t *bytes, int64_t count)
{
    int64_t total = 0, i = 0;
    while (i + BLOCK <= count) {
        int16_t lanes[BLOCK] = {0};
        for (int64_t end = min64(count, i + (int64_t)MOST_BLOCKS * BLOCK); i + BLOCK <= end; i += BLOCK)
            for (int j = 0; j < BLOCK; j++)
                lanes[j] = (int16_t)(lanes[j] + bytes[i + j]);
        int part = 0;
        for (int j = 0; j < BLOCK; j++)
            part += lanes[j];
        total += part;
    }
    for (; i < count; i++)
        total += bytes[i];
    return total;
}

static Dims sum_by_output(const Call *call, const Weights *weights, bool magnitudes)
{
    const Type *type = weights->dense->type;
    const int8_t *data = attribute_elements(call->scratch, weights->dense);
    bool is_byte = type->element->bits == 8;
    int64_t term_step = weights->axis == 0 ? 1 : weights->outputs,
            output_step = weights->axis == 0 ? weights->terms : 1;
    Dims sums = dims_new(call->scratch, (int)weights->outputs);
    for (int output = 0; output < sums.count; output++) {
        if (is_byte && term_step == 1 && !magnitudes) {
            sums.at[output] = sum_bytes(data + output * output_step, weights->terms);
            continue;
        }
        for (int64_t i = 0, at = output * output_step; i < weights->terms; i++, at += term_step) {
            int64_t value = is_byte ? data[at] : element_integer(type, data, at);
            sums.at[output] += magnitudes ? llabs(value) : value;
        }
    }
    return sums;
}

Dims weight_sums(const Call *call, const Weights *weights)
{
    return sum_by_output(call, weights, false);
}

int64_t weight_reach(const Call *call, const Weights *weights, bool exact)
{
    int64_t reach = weights->terms << (weights->value->type->element->bits - 1);
    if (exact && weights->dense) {
        Dims sums = sum_by_output(call, weights, true);
        reach = 0;
        for (int i = 0; i < sums.count; i++)
            reach = max64(reach, sums.at[i]);
    }
    return reach + weights->terms * llabs(weights->zero_point);
}
