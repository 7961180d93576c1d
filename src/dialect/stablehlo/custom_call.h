/* Telling custom calls apart. */
#pragma once

#include <string.h>

#include "dialect/ops.h"

static inline bool is_custom_call_to(const Op *op, const char *target)
{
    return op->kind == OP_CUSTOM_CALL && strcmp(op_string(op, "call_target_name"), target) == 0;
}
