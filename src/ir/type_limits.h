/* What a reader must check before it builds a type. */
#pragma once

#include "ir/type.h"

enum { WIDEST_INTEGER = (1 << 24) - 1 };

/* Of a tensor, and of a complex number. */
bool type_can_be_element(const Type *type);
bool type_can_be_part(const Type *type);

/* The values that a quantized type's storage can hold. */
void storage_range(const Type *storage, int64_t *low, int64_t *high);
/* Words to follow "a quantized type", or NULL if all is well. */
const char *quantization_fault(const Quantization *quantization);
