/* A random program as machine code, with a guard page at every buffer. */
#pragma once

#include "codegen/random/trial.h"

/* Copies of the arguments, and room for the results, each against the guard after it or the one before. */
void **guarded_inputs(const Trial *trial, bool at_end);
/* `program`, which may be NULL, has the bounds of sizes that depend on the data. */
void **guarded_outputs(const Trial *trial, const tensel_program *program, bool at_end);

/* Compiles it with and without folding. Each program runs on one thread and on three, and then on hostile bytes. */
TrialCheck check_machine_code;
