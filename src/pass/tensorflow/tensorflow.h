/* The way from a TensorFlow module to StableHLO. */
#pragma once

#include "ir/op.h"

/* Before the name of a variable that has become an ml_program global. */
#define LOWERED_GLOBAL_PREFIX "global_ml_"

bool is_tensorflow_module(const Op *module);
/* How many trailing arguments the caller does not supply, because they are bound to a SavedModel's tensors or files. */
int bound_argument_count(const Op *function);

/* The steps of lower_tensorflow that need no shapes. */
Status prepare_tensorflow(Context *cx, Op *module);
/* Whether an op that they leave is one that the later steps know. */
bool tensorflow_lowers(const Op *op);

/* Leaves `function`, the module's only public one, in StableHLO for arguments of these static types, without its bound
 * ones. The variables that it assigns become ml_program globals. */
Status lower_tensorflow(Context *cx, Op *module, Op *function, Types arguments);

/* Leaves plain tf ops in order, with tf.If, tf.Case and tf.While, in place of the executor's graphs. */
Status make_functional(Context *cx, Op *module);
