/* From the quantize-dequantize form, in which every op computes on floats, to ops on quantized types. */
#pragma once

#include "ir/rewriter.h"

/* Folds dequantize, op, quantize inside `root`, wherever StableHLO has the op on those types; the rest stays float.
 * Products of bytes accumulate in 32 bits, and take their bias there. An activation that the result's range implies
 * disappears. A product whose weights alone can be taken as integers becomes a hybrid one. */
Status fuse_quantization(Context *cx, Op *root);

/* Only replaces each uniform_quantize of a constant by the integers that it gives. */
Status store_quantized_constants(Context *cx, Op *root);
/* The same as a pattern. */
Value *store_quantized_constant(Rewriter *rewriter, Op *op);

/* An op like `op` on other operands, whose one result, and any scalar body, has the quantized type `element`. */
Value *build_on_quantized(Builder *builder, const Op *op, Values operands, const Type *element);
