/* The two halves of the builder, for each other. */
#pragma once

#include "loop/builder.h"

/* A value that equals the pure instruction and is cheaper, or 0. May reorder its operands. */
Ref loop_simplify(LoopBuilder *builder, Instruction *instruction);
/* Adds a load that may be shared and hoisted. */
Ref loop_add_invariant(LoopBuilder *builder, Instruction load);
