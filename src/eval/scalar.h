/* One element, widened so that a single piece of arithmetic serves every type of its domain. */
#pragma once

#include <complex.h>
#include <string.h>

#include "ir/element.h"
#include "ir/op.h"

/* A quantized element is its stored integer. */
typedef enum { DOMAIN_BOOLEAN, DOMAIN_SIGNED, DOMAIN_UNSIGNED, DOMAIN_REAL, DOMAIN_COMPLEX } Domain;

typedef union {
    int64_t integer;
    double real;
    double parts[2]; /* of a complex */
} Scalar;

/* A longer run of elements is folded in halves, so that a sum's rounding error does not grow with its length. */
enum { LONGEST_RUN = 1024 };

/* An element type, unpacked for inner loops. */
typedef struct {
    Domain domain;
    int bits, bytes;
    FloatKind float_kind;
} ScalarType;

/* Of an element type, or a tensor's. */
ScalarType scalar_type(const Type *type);

/* The value that storing and loading would give: integers wrap, floats round. */
Scalar scalar_narrow(const ScalarType *type, Scalar value);
/* Not yet narrowed. Floats saturate as integers, and NaN becomes 0. */
Scalar scalar_convert(const ScalarType *from, const ScalarType *to, Scalar value);
/* For messages. */
const char *scalar_text(Arena *arena, const ScalarType *type, Scalar value);

static inline double complex scalar_complex(Scalar value)
{
    return __builtin_complex(value.parts[0], value.parts[1]);
}

static inline Scalar scalar_from_complex(double complex value)
{
    return (Scalar){.parts = {creal(value), cimag(value)}};
}

static inline int64_t scalar_wrap(const ScalarType *type, int64_t value)
{
    return type->domain == DOMAIN_BOOLEAN ? value != 0
                                          : wrap_to_bits(value, type->bits, type->domain == DOMAIN_UNSIGNED);
}

/* Copies one element. Each constant size becomes a single move. */
static inline void scalar_move(void *to, const void *from, int bytes)
{
    switch (bytes) {
    case 1: memcpy(to, from, 1); break;
    case 2: memcpy(to, from, 2); break;
    case 4: memcpy(to, from, 4); break;
    case 8: memcpy(to, from, 8); break;
    default: memcpy(to, from, 16); break;
    }
}

static inline uint64_t scalar_load_bits(const void *data, int64_t position, int bytes)
{
    const char *at = (const char *)data + position * bytes;
    uint16_t half;
    uint32_t word;
    uint64_t whole;
    switch (bytes) {
    case 1: return (uint8_t)*at;
    case 2: return memcpy(&half, at, 2), half;
    case 4: return memcpy(&word, at, 4), word;
    default: return memcpy(&whole, at, 8), whole;
    }
}

static inline void scalar_store_bits(void *data, int64_t position, int bytes, uint64_t bits)
{
    uint64_t little_endian[2] = {bits, 0};
    scalar_move((char *)data + position * bytes, little_endian, bytes);
}

/* These two spare f32, the common type, a call. */
static inline double scalar_load_float(FloatKind kind, const void *data, int64_t position, int bytes)
{
    float single;
    if (kind == FLOAT_F32)
        return memcpy(&single, (const char *)data + position * bytes, sizeof single), single;
    return float_decode(kind, scalar_load_bits(data, position, bytes));
}

static inline void scalar_store_float(FloatKind kind, void *data, int64_t position, int bytes, double value)
{
    if (kind == FLOAT_F32)
        memcpy((char *)data + position * bytes, &(float){(float)value}, sizeof(float));
    else
        scalar_store_bits(data, position, bytes, float_encode(kind, value));
}

static inline Scalar scalar_load(const ScalarType *type, const void *data, int64_t position)
{
    if (type->domain == DOMAIN_REAL)
        return (Scalar){.real = scalar_load_float(type->float_kind, data, position, type->bytes)};
    if (type->domain != DOMAIN_COMPLEX)
        return (Scalar){.integer = scalar_wrap(type, (int64_t)scalar_load_bits(data, position, type->bytes))};
    Scalar value;
    for (int part = 0; part < 2; part++)
        value.parts[part] = scalar_load_float(type->float_kind, data, 2 * position + part, type->bytes / 2);
    return value;
}

static inline void scalar_store(const ScalarType *type, void *data, int64_t position, Scalar value)
{
    if (type->domain == DOMAIN_REAL)
        scalar_store_float(type->float_kind, data, position, type->bytes, value.real);
    else if (type->domain != DOMAIN_COMPLEX)
        scalar_store_bits(data, position, type->bytes, (uint64_t)scalar_wrap(type, value.integer));
    else
        for (int part = 0; part < 2; part++)
            scalar_store_float(type->float_kind, data, 2 * position + part, type->bytes / 2, value.parts[part]);
}

/* An element-wise op with its attributes read. */
typedef struct {
    int kind;
    ScalarType operand, result; /* the operand is the last one, so never a select's condition */
    unsigned accepted_orders;   /* of a compare */
    bool total_order;
    int64_t exponent_bits, mantissa_bits; /* of a reduce_precision */
} ScalarOp;

ScalarOp scalar_op(const Op *op, const Type *last_operand, const Type *result);
/* Whether the specification gives the op a meaning in its operand's domain. */
bool scalar_op_is_defined(const ScalarOp *op);
/* `operands` has room for three, however many the op takes. The result is not yet narrowed. */
Scalar scalar_apply(const ScalarOp *op, const Scalar *operands);
