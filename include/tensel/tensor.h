/* The types of inputs and outputs. */
#pragma once

#include "tensel/base.h"

/* In memory an element takes a whole number of bytes, little-endian. A boolean is 0 or 1, a narrow integer is extended
 * to fill its byte, and a narrow float sits in the low bits. A quantized tensor is passed as its stored integers. */
typedef enum {
    TENSEL_BOOL,
    TENSEL_I2,
    TENSEL_I4,
    TENSEL_I8,
    TENSEL_I16,
    TENSEL_I32,
    TENSEL_I64,
    TENSEL_U2,
    TENSEL_U4,
    TENSEL_U8,
    TENSEL_U16,
    TENSEL_U32,
    TENSEL_U64,
    TENSEL_F4E2M1FN,
    TENSEL_F6E2M3FN,
    TENSEL_F6E3M2FN,
    TENSEL_F8E3M4,
    TENSEL_F8E4M3,
    TENSEL_F8E4M3FN,
    TENSEL_F8E4M3FNUZ,
    TENSEL_F8E4M3B11FNUZ,
    TENSEL_F8E5M2,
    TENSEL_F8E5M2FNUZ,
    TENSEL_F8E8M0FNU,
    TENSEL_BF16,
    TENSEL_F16,
    TENSEL_F32,
    TENSEL_F64,
    TENSEL_COMPLEX_F32,
    TENSEL_COMPLEX_F64
} tensel_element;

/* A size or a rank that a model leaves open. */
#define TENSEL_DYNAMIC (-1)
#define TENSEL_MAX_RANK 32

typedef struct {
    tensel_element element;
    int rank;
    const int64_t *shape;
} tensel_type;

/* Dense and row-major. In a signature, `data` is NULL. */
typedef struct {
    const char *name;
    tensel_type type;
    void *data;
} tensel_tensor;

/* A view that lives as long as the object that gave it. */
typedef struct {
    const tensel_tensor *at;
    int count;
} tensel_tensors;

/* Of a type with nothing left open; SIZE_MAX otherwise, and on overflow. */
TENSEL_API size_t tensel_type_bytes(tensel_type type);
