/* Reading and writing one element of tensor memory, laid out as type_element_bytes describes.
 * `type` is the element type or the tensor's. A quantized element is its stored integer. A complex tensor is read as
 * twice as many elements of its part type. */
#pragma once

#include "ir/type.h"

/* The element's bytes, zero-extended. */
uint64_t element_bits(const Type *type, const void *data, int64_t position);
void element_set_bits(const Type *type, void *data, int64_t position, uint64_t bits);

/* Of a boolean, integer or quantized type. Writing wraps round to the type's width. */
int64_t element_integer(const Type *type, const void *data, int64_t position);
void element_set_integer(const Type *type, void *data, int64_t position, int64_t value);
int64_t integer_wrap(const Type *type, int64_t value);

/* Of a float type. Writing rounds. */
double element_float(const Type *type, const void *data, int64_t position);
void element_set_float(const Type *type, void *data, int64_t position, double value);
