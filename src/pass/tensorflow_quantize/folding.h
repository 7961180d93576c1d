/* Building tf ops that compute on constants, and folding them away again as TensorFlow's rewriter would. */
#pragma once

#include "pass/tensorflow/kit.h"

/* Patterns to list after a pass's own: they fold constants, put them on the right, drop neutral elements and idle
 * casts, and erase what is unused. */
#define TF_FOLDING_PATTERNS {ANY_OP, fold_tf_op}, {ANY_OP, .rewrite = tidy_tf_op}
Value *fold_tf_op(Rewriter *rewriter, Op *op);
bool tidy_tf_op(Rewriter *rewriter, Op *op);

/* Moves the constants of each function to its start, and keeps equal ones once. */
void hoist_constants(Context *cx, Op *module);

/* The constant that an op on constants gives, however much larger than they it is; NULL if it cannot be had. */
Value *evaluate_tf_op(Builder *builder, const Op *op);

Value *tf_numbers(Builder *builder, Dims shape, Dims numbers, const Type *element);
/* A vector of i64. */
Value *tf_sizes(Builder *builder, Dims sizes);
/* With the shape that both broadcast to, as far as it is known. */
Value *tf_arithmetic(Builder *builder, OpKind kind, Value *x, Value *y);
/* These two take a ranked tensor, and return it where they would change nothing. One size may be DYNAMIC. */
Value *tf_reshape(Builder *builder, Value *x, Dims shape);
Value *tf_transpose(Builder *builder, Value *x, Dims permutation);
/* Of one vector or more, of static sizes. */
Value *tf_join_vectors(Builder *builder, Values vectors);
/* One entry of a tf.Shape, as a scalar or as a vector. */
Value *tf_size_at(Builder *builder, Value *shape, int64_t axis, bool as_scalar);
