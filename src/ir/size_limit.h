/* Refusing tensors that no machine could hold, before memory is asked for. */
#pragma once

#include "ir/op.h"

/* An error at `op` if the type is a tensor of more than MOST_STORED_BYTES, or a tuple with one. */
Status check_storable(Context *cx, const Op *op, const Type *type);
Status check_all_storable(Context *cx, const Op *op, Values values);
