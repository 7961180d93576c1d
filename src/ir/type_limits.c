#include "ir/type_limits.h"

#include <math.h>

bool type_can_be_element(const Type *type)
{
    return type->kind != TYPE_TENSOR && type->kind != TYPE_TUPLE && type->kind != TYPE_FUNCTION;
}

bool type_can_be_part(const Type *type)
{
    return type->kind == TYPE_FLOAT || type->kind == TYPE_INTEGER;
}

void storage_range(const Type *storage, int64_t *low, int64_t *high)
{
    int64_t values = INT64_C(1) << min64(storage->bits, 62);
    *low = storage->signedness == UNSIGNED ? 0 : -values / 2;
    *high = *low + values - 1;
}

const char *quantization_fault(const Quantization *quantization)
{
    if (quantization->storage->kind != TYPE_INTEGER || quantization->storage->bits > 32)
        return "is stored in integers of at most 32 bits";
    int64_t low, high;
    storage_range(quantization->storage, &low, &high);
    if (quantization->storage_min < low || quantization->storage_max > high ||
        quantization->storage_min >= quantization->storage_max)
        return "needs a range of two or more values that its storage can hold";
    if (quantization->expressed->kind != TYPE_FLOAT)
        return "expresses floats";
    FloatKind expressed = quantization->expressed->float_kind;
    for (int i = 0; i < quantization->count; i++) {
        double scale = quantization->scales[i];
        if (!(scale > 0) || isinf(scale))
            return "needs scales that are positive and finite";
        if (scale < float_decode(expressed, 1) || !isfinite(float_decode(expressed, float_encode(expressed, scale))))
            return "needs scales within the range of the type that it expresses";
    }
    return quantization->count ? NULL : "needs a scale";
}
