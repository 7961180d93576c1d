/* Changes of element type: by value, by quantization and by bits. */
#include <math.h>

#include "eval/array.h"
#include "eval/rules.h"
#include "eval/scalar.h"

const Type *expressed_element(const Type *type)
{
    return type_is_quantized(type) ? type_element(type)->quantization.expressed : type_element(type);
}

static double rounded(const ScalarType *type, double value)
{
    return scalar_narrow(type, (Scalar){.real = value}).real;
}

/* Between a quantized type and its expressed type, in either direction. As specified, each step rounds to
 * the latter. */
static Array convert_quantized(Step *step, Array array, const Type *element)
{
    bool quantizing = type_is_quantized(element);
    const Type *quantized = quantizing ? element : array.type->element;
    const Quantization *quantization = &quantized->quantization;
    ScalarType stored = scalar_type(quantized), real = scalar_type(quantization->expressed);
    Array result = {type_with_element(step->cx, array.type, element)};
    void *data = array_allocate(step, &result);
    int64_t channel_stride =
        quantization->axis < 0 ? INT64_MAX : array_view(step, array).strides.at[quantization->axis];

    for (int64_t i = 0, count = array_count(array); i < count; i++) {
        int64_t channel = i / channel_stride % quantization->count;
        double scale = rounded(&real, quantization->scales[channel]);
        int64_t zero_point = quantization->zero_points[channel];
        if (quantizing) {
            double scaled = rounded(&real, scalar_load(&real, array.data, i).real / scale);
            double level = nearbyint(rounded(&real, scaled + rounded(&real, (double)zero_point)));
            double low = (double)quantization->storage_min, high = (double)quantization->storage_max;
            level = level < low ? low : level > high ? high : level;
            scalar_store(&stored, data, i, scalar_convert(&real, &stored, (Scalar){.real = level}));
        } else {
            double level = rounded(&real, (double)(scalar_load(&stored, array.data, i).integer - zero_point));
            scalar_store(&real, data, i, (Scalar){.real = level * scale});
        }
    }
    return result;
}

static Array convert_plain(Step *step, Array array, const Type *element)
{
    if (array.type->element == element)
        return array;
    ScalarType from = scalar_type(array.type), to = scalar_type(element);
    Array result = {type_with_element(step->cx, array.type, element)};
    void *data = array_allocate(step, &result);
    for (int64_t i = 0, count = array_count(array); i < count; i++)
        scalar_store(&to, data, i, scalar_convert(&from, &to, scalar_load(&from, array.data, i)));
    return result;
}

Array array_convert(Step *step, Array array, const Type *element)
{
    if (array.type->element == element)
        return array;
    if (type_is_quantized(array.type))
        array = convert_quantized(step, array, expressed_element(array.type));
    array = convert_plain(step, array, expressed_element(element));
    return type_is_quantized(element) ? convert_quantized(step, array, element) : array;
}

Status eval_convert(Step *step)
{
    step->results[0] = array_convert(step, step->operands[0], step->results[0].type->element);
    return STATUS_OK;
}

/* A complex number is its two parts. */
static ScalarType bit_carrier(const Type *type)
{
    return scalar_type(type_is_complex(type) ? type->element->element : type);
}

/* The elements' bits in a row, the first element's lowest, cut up anew. */
Status eval_bitcast_convert(Step *step)
{
    Array operand = step->operands[0], *result = &step->results[0];
    ScalarType from = bit_carrier(operand.type), to = bit_carrier(result->type);
    if (from.bits == 8 * from.bytes && to.bits == 8 * to.bytes)
        return eval_reshape(step);

    void *data = array_allocate(step, result);
    for (int64_t i = 0, count = type_bytes(result->type) / to.bytes; i < count; i++) {
        uint64_t bits = 0;
        for (int bit = 0; bit < to.bits; bit++) {
            int64_t place = i * to.bits + bit;
            bits |= (scalar_load_bits(operand.data, place / from.bits, from.bytes) >> place % from.bits & 1) << bit;
        }
        scalar_store_bits(data, i, to.bytes,
                          to.domain == DOMAIN_REAL ? bits : (uint64_t)scalar_wrap(&to, (int64_t)bits));
    }
    return STATUS_OK;
}
