/* Which runtime routine does an op's work: FFTs, factorizations and triangular solves. */
#pragma once

#include "ir/op.h"
#include "runtime/task.h"

/* The task's captures are the op's operands, then its results, then `parameters`. No result overlaps an operand. */
typedef struct {
    const char *name; /* of the task */
    Task *task;
    Dims parameters;
    int64_t items; /* independent, so threads may share them; may be 0 */
    int64_t scratch_bytes;
    double operations; /* rough, for all items */
} Routine;

/* For stablehlo.fft, cholesky and triangular_solve, and custom calls to lapack_*. */
bool op_has_routine(const Op *op);
/* The op's types are static. Fails on a custom call whose operands or options do not fit its target. */
Status routine_for(Context *cx, Arena *arena, const Op *op, Routine *routine);
