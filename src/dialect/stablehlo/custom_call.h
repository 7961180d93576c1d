/* Telling custom calls apart. */
#pragma once

#include <string.h>

#include "dialect/ops.h"

/* Ours: one prints a message, and the other fails the run with it. */
#define PRINT_TARGET "tensel.print"
#define FAIL_TARGET "tensel.fail"

static inline bool is_custom_call_to(const Op *op, const char *target)
{
    return op->kind == OP_CUSTOM_CALL && strcmp(op_string(op, "call_target_name"), target) == 0;
}
