/* Shape refinement. */
#pragma once

#include "ir/op.h"

/* Whether it is a tensor whose shape is not static, or a tuple that holds one. */
bool type_is_open(const Type *type);
bool values_are_closed(Values values);

/* Whether `root`, or anything inside it, has a shape that is not static, or computes with shapes. */
bool needs_refinement(const Op *root);

/* Works forward from the types of the function's arguments, and updates its own type. Calls have been inlined. */
Status refine_function(Context *cx, Op *function);

/* Fails at the first op inside `root` whose shape is still not known. */
Status require_static_shapes(Context *cx, Op *root);
