#include "support/float_format.h"

#include <math.h>
#include <string.h>

static const FloatFormat FORMATS[FLOAT_KIND_COUNT] = {
    [FLOAT_F4E2M1FN] = {"f4E2M1FN", 4, 2, 1, 1, SPECIALS_NONE},
    [FLOAT_F6E2M3FN] = {"f6E2M3FN", 6, 2, 3, 1, SPECIALS_NONE},
    [FLOAT_F6E3M2FN] = {"f6E3M2FN", 6, 3, 2, 3, SPECIALS_NONE},
    [FLOAT_F8E3M4] = {"f8E3M4", 8, 3, 4, 3, SPECIALS_IEEE},
    [FLOAT_F8E4M3] = {"f8E4M3", 8, 4, 3, 7, SPECIALS_IEEE},
    [FLOAT_F8E4M3FN] = {"f8E4M3FN", 8, 4, 3, 7, SPECIALS_NAN_ALL_ONES},
    [FLOAT_F8E4M3FNUZ] = {"f8E4M3FNUZ", 8, 4, 3, 8, SPECIALS_NAN_NEGATIVE_ZERO},
    [FLOAT_F8E4M3B11FNUZ] = {"f8E4M3B11FNUZ", 8, 4, 3, 11, SPECIALS_NAN_NEGATIVE_ZERO},
    [FLOAT_F8E5M2] = {"f8E5M2", 8, 5, 2, 15, SPECIALS_IEEE},
    [FLOAT_F8E5M2FNUZ] = {"f8E5M2FNUZ", 8, 5, 2, 16, SPECIALS_NAN_NEGATIVE_ZERO},
    [FLOAT_F8E8M0FNU] = {"f8E8M0FNU", 8, 8, 0, 127, SPECIALS_NAN_ALL_ONES},
    [FLOAT_BF16] = {"bf16", 16, 8, 7, 127, SPECIALS_IEEE},
    [FLOAT_F16] = {"f16", 16, 5, 10, 15, SPECIALS_IEEE},
    [FLOAT_TF32] = {"tf32", 19, 8, 10, 127, SPECIALS_IEEE},
    [FLOAT_F32] = {"f32", 32, 8, 23, 127, SPECIALS_IEEE},
    [FLOAT_F64] = {"f64", 64, 11, 52, 1023, SPECIALS_IEEE},
};

const FloatFormat *float_format(FloatKind kind)
{
    return &FORMATS[kind];
}

static uint64_t ones(int count)
{
    return (UINT64_C(1) << count) - 1;
}

static double decode_narrow(const FloatFormat *format, uint64_t bits)
{
    int magnitude_bits = format->exponent_bits + format->mantissa_bits;
    uint64_t magnitude = bits & ones(magnitude_bits);
    uint64_t exponent = magnitude >> format->mantissa_bits;
    uint64_t mantissa = magnitude & ones(format->mantissa_bits);
    double sign = bits >> magnitude_bits & 1 ? -1 : 1;

    if (format->specials == SPECIALS_IEEE && exponent == ones(format->exponent_bits))
        return copysign(mantissa ? NAN : INFINITY, sign);
    if (format->specials == SPECIALS_NAN_ALL_ONES && magnitude == ones(magnitude_bits))
        return copysign(NAN, sign);
    if (format->specials == SPECIALS_NAN_NEGATIVE_ZERO && magnitude == 0 && sign < 0)
        return NAN;
    /* A format without a mantissa has neither subnormals nor zero. */
    if (exponent == 0 && format->mantissa_bits > 0)
        return sign * ldexp((double)mantissa, 1 - format->bias - format->mantissa_bits);
    mantissa |= UINT64_C(1) << format->mantissa_bits;
    return sign * ldexp((double)mantissa, (int)exponent - format->bias - format->mantissa_bits);
}

double float_decode(FloatKind kind, uint64_t bits)
{
    if (kind == FLOAT_F64) {
        double value;
        memcpy(&value, &bits, sizeof value);
        return value;
    }
    if (kind == FLOAT_F32) {
        uint32_t word = (uint32_t)bits;
        float value;
        memcpy(&value, &word, sizeof value);
        return value;
    }
    return decode_narrow(&FORMATS[kind], bits);
}

static uint64_t encode_power_of_two(const FloatFormat *format, double value)
{
    if (!(value > 0) || isinf(value))
        return ones(format->bits);
    int exponent;
    double fraction = frexp(value, &exponent);
    return (uint64_t)clamp64(exponent - (fraction < 0.75) + format->bias, 0, (int64_t)ones(format->bits));
}

/* The magnitude's bits as if exponents had no upper limit. */
static uint64_t round_magnitude(const FloatFormat *format, double magnitude)
{
    if (isinf(magnitude))
        return UINT64_MAX;
    if (magnitude == 0)
        return 0;
    int exponent = (int)max64(ilogb(magnitude), 1 - format->bias);
    uint64_t steps = (uint64_t)nearbyint(ldexp(magnitude, format->mantissa_bits - exponent));
    return ((uint64_t)(exponent + format->bias - 1) << format->mantissa_bits) + steps;
}

static uint64_t encode_narrow(const FloatFormat *format, double value)
{
    uint64_t sign_bit = UINT64_C(1) << (format->bits - 1);
    uint64_t sign = signbit(value) ? sign_bit : 0;
    uint64_t largest = sign_bit - 1;
    uint64_t infinity = ones(format->exponent_bits) << format->mantissa_bits;
    uint64_t magnitude = isnan(value) ? UINT64_MAX : round_magnitude(format, fabs(value));

    switch (format->specials) {
    case SPECIALS_IEEE:
        if (isnan(value))
            return sign | infinity | UINT64_C(1) << (format->mantissa_bits - 1);
        return sign | (magnitude < infinity ? magnitude : infinity);
    case SPECIALS_NAN_NEGATIVE_ZERO: return magnitude > largest ? sign_bit : magnitude ? sign | magnitude : 0;
    default: return sign | (magnitude < largest ? magnitude : largest);
    }
}

uint64_t float_encode(FloatKind kind, double value)
{
    if (kind == FLOAT_F64) {
        uint64_t bits;
        memcpy(&bits, &value, sizeof bits);
        return bits;
    }
    if (kind == FLOAT_F32) {
        float narrowed = (float)value;
        uint32_t word;
        memcpy(&word, &narrowed, sizeof word);
        return word;
    }
    const FloatFormat *format = &FORMATS[kind];
    return format->mantissa_bits ? encode_narrow(format, value) : encode_power_of_two(format, value);
}
