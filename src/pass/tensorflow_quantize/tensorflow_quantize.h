/* What running a model needs, if TensorFlow's quantizer has been through it. */
#pragma once

#include "pass/array/array.h"

bool is_quantization_mark(const Op *op);
/* Leaves no op of the quantization dialect, and makes an ordinary call of each lifted function. */
Status lower_quantization_marks(Context *cx, Op *module);
/* A tensor of !tf_type.qint8 or its kin as one of integers; any other type as it is. */
const Type *with_stored_integers(Context *cx, const Type *type);
/* Gives !tf_type.qint8 and its kin their integer types. */
Status store_quantized_integers(Context *cx, Op *module, const char *options);

extern const Lowering UNIFORM_LOWERINGS[], XLA_PRODUCT_LOWERINGS[];
