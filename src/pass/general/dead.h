/* Removing what no result depends on. */
#pragma once

#include "ir/op.h"

/* Erases the dead ops inside `root`, and the dead results of loops, branches, reductions and sorts. Says whether it
 * found any. */
bool sweep_dead_code(Context *cx, Op *root);

/* Replaces each carry that a loop inside `root` hands on unchanged by its initial value, and each that repeats an
 * earlier carry by that one. That leaves them dead. Says whether it found any. */
bool bypass_idle_carries(Op *root);
