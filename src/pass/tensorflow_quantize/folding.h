/* Folding tf ops that compute on constants, as TensorFlow's rewriter would. */
#pragma once

#include "pass/tensorflow/build.h"

/* Patterns to list after a pass's own: they fold constants, put them on the right, drop neutral elements and idle
 * casts, and erase what is unused. */
#define TF_FOLDING_PATTERNS                                                                                            \
    {ANY_OP, fold_tf_op},                                                                                              \
    {                                                                                                                  \
        ANY_OP, .rewrite = tidy_tf_op                                                                                  \
    }
Value *fold_tf_op(Rewriter *rewriter, Op *op);
bool tidy_tf_op(Rewriter *rewriter, Op *op);

/* Moves the constants of each function to its start, and keeps equal ones once. */
void hoist_constants(Context *cx, Op *module);

/* The constant that an op on constants gives, however much larger than they it is; NULL if it cannot be had. */
Value *evaluate_tf_op(Builder *builder, const Op *op);
