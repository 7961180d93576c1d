/* TensorFlow's products have no kernels for bytes, so a quantized graph widens them and subtracts their zero points.
 * XLA's products take the bytes, and the zero points can be made up for afterwards. */
#pragma once

#include "pass/tensorflow_quantize/folding.h"

typedef struct {
    Value *bytes; /* ranked */
    int64_t zero_point;
} Factor;

/* Constant weights stand behind an identity, which kept the cast from being folded. */
Value *behind_identity(Value *x);
/* The sums of a constant along `axes`, which are kept with size 1, times `multiplier`. */
Value *build_weight_sums(Builder *builder, const Attribute *weights, Dims axes, int64_t multiplier);

/* Each gives i32 sums of type `type`, or NULL having built nothing. */
Value *convolve_bytes(Builder *builder, const Op *op, const Factor factors[2], const Type *type);
Value *multiply_bytes(Builder *builder, const Op *op, const Factor factors[2], const Type *type);
