/* Evaluating ops on constants at compile time. */
#pragma once

#include "ir/builder.h"

/* In elements computed. The evaluator is slow, and the compiled program does larger things sooner than it could. */
enum { FOLD_FREE_WORK = 2 * MAX_RANK, FOLD_WORK_PER_OP = 4096, FOLD_WORK_PER_PASS = 1 << 18, FOLD_MOST_WORK = 1 << 28 };

/* Builds constants equal to the op's results, or builds nothing and returns false. Work above FOLD_FREE_WORK is taken
 * from `budget`. NULL is for a model that is written out, whose weights must be folded: up to FOLD_MOST_WORK. */
bool fold_op(Builder *builder, const Op *op, int64_t *budget, Values *constants);
