/* The activation that a tfl op may apply to its result. */
#pragma once

#include <string.h>

#include "ir/op.h"

static inline bool is_activated(const Op *op)
{
    const char *activation = op_string(op, "fused_activation_function");
    return *activation && strcmp(activation, "NONE") != 0;
}
