/* Questions that the TensorFlow passes ask about values and ops. */
#pragma once

#include "dialect/tf/types.h"
#include "pass/general/match.h"

bool same_values(Values a, Values b);
bool is_resource(const Type *type);
bool is_tensor_list(const Type *type);
/* Whether each result is the operand of its number, perhaps under a more or less precise type. */
bool only_forwards(const Op *op);
/* The value that such ops hand on. */
Value *forwarded_source(Value *value);
/* Whether the op, with all in its regions, can go once its results are unused. */
bool is_removable(const Op *op);

/* The elements of a short integer constant, seen through ops that only forward. */
bool tf_known_numbers(Arena *arena, Value *value, Dims *numbers);
bool tf_known_number(Arena *arena, Value *value, int64_t *number);
