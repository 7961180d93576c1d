/* Reading and writing one element of tensor memory, laid out as type_element_bytes describes.
 * `type` is the element type or the tensor's. A quantized element is its stored integer. A complex tensor is read as
 * twice as many elements of its part type. */
#pragma once

#include "ir/type.h"

/* An element type, in a form that a constant table can hold. */
typedef struct {
    TypeKind kind;
    int detail; /* an integer's bits, or the FloatKind of a float or of a complex number's parts */
    Signedness signedness;
} ElementCode;

const Type *element_of_code(Context *cx, ElementCode code);

/* The element's bytes, zero-extended. */
uint64_t element_bits(const Type *type, const void *data, int64_t position);
void element_set_bits(const Type *type, void *data, int64_t position, uint64_t bits);

/* Of a boolean, integer or quantized type. Writing wraps round to the type's width. */
int64_t element_integer(const Type *type, const void *data, int64_t position);
void element_set_integer(const Type *type, void *data, int64_t position, int64_t value);
int64_t integer_wrap(const Type *type, int64_t value);
static inline int64_t wrap_to_bits(int64_t value, int bits, bool is_unsigned)
{
    int unused = 64 - bits;
    uint64_t raised = (uint64_t)value << unused;
    return is_unsigned ? (int64_t)(raised >> unused) : (int64_t)raised >> unused;
}

/* Of a float type. Writing rounds. */
double element_float(const Type *type, const void *data, int64_t position);
void element_set_float(const Type *type, void *data, int64_t position, double value);
