/* The floating-point formats, and conversion between their bits and double. */
#pragma once

#include "support/base.h"

typedef enum {
    FLOAT_F4E2M1FN,
    FLOAT_F6E2M3FN,
    FLOAT_F6E3M2FN,
    FLOAT_F8E3M4,
    FLOAT_F8E4M3,
    FLOAT_F8E4M3FN,
    FLOAT_F8E4M3FNUZ,
    FLOAT_F8E4M3B11FNUZ,
    FLOAT_F8E5M2,
    FLOAT_F8E5M2FNUZ,
    FLOAT_F8E8M0FNU,
    FLOAT_BF16,
    FLOAT_F16,
    FLOAT_TF32,
    FLOAT_F32,
    FLOAT_F64,
    FLOAT_KIND_COUNT
} FloatKind;

typedef enum {
    SPECIALS_IEEE,              /* the top exponent holds the infinities and NaNs */
    SPECIALS_NAN_ALL_ONES,      /* no infinity */
    SPECIALS_NAN_NEGATIVE_ZERO, /* no infinity and no negative zero */
    SPECIALS_NONE,              /* only finite numbers: overflow saturates */
} FloatSpecials;

typedef struct {
    const char *name; /* as MLIR spells it */
    int bits, exponent_bits, mantissa_bits, bias;
    FloatSpecials specials;
} FloatFormat;

const FloatFormat *float_format(FloatKind kind);
double float_decode(FloatKind kind, uint64_t bits);
/* Rounds to nearest, ties to even. */
uint64_t float_encode(FloatKind kind, double value);
