/* Runs the loop IR as opcodes.def describes it, to be compared with compiled code. */
#pragma once

#include "loop/loop.h"

enum { LOOP_MOST_ARGUMENTS = 6 };

/* As a constant of that kind holds it. */
int64_t loop_float_bits(LaneKind kind, double number);

int64_t loop_interpret(const LoopModule *module, int function, const int64_t arguments[LOOP_MOST_ARGUMENTS]);
/* Calls machine code in the same way. */
int64_t loop_invoke(void (*function)(void), const int64_t arguments[LOOP_MOST_ARGUMENTS]);
