/* The ops of TensorFlow's quantization dialect, under either of its names. */
#pragma once

#include "pass/quantize/parameters.h"
#include "pass/tensorflow/build.h"

#define IS_MARK(op, id) ((op) && ((op)->kind == OP_QUANTFORK_##id || (op)->kind == OP_QUANTIZATION_##id))

/* These two use the dialect's name that `like`, which is one of its ops, has; the newer one for NULL. */
Value *build_qcast(Builder *builder, const Op *like, Value *x, const Type *element);
Value *build_dcast(Builder *builder, const Op *like, Value *x);

/* What a dcast made `real` from, or NULL. */
Value *dcast_source(const Value *real);

/* Leaves no mark inside `root`: casts become StableHLO's, and ranges are dropped. */
Status lower_marks(Context *cx, Op *root);
