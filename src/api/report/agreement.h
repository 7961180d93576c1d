/* Whether two engines' results agree, up to rounding. */
#pragma once

#include "ir/op.h"

/* The mantissa bits of the coarsest float type, from 16 bits up, that the module computes with. */
int working_precision(Op *module);

/* Floats may differ in the lower half of `precision` or of their own mantissa, relative to their size plus the
 * tensor's typical size. Quantized numbers may differ by one step. Returns NULL if the two agree, or else a
 * description of where they do not. */
const char *find_disagreement(Arena *arena, const Type *tensor, int precision, const void *native,
                              const void *reference);
