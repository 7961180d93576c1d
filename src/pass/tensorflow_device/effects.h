/* Which variables an op may read or write. As in TensorFlow, a function's arguments are distinct variables. */
#pragma once

#include "pass/tensorflow/build.h"

typedef enum { EFFECT_READS = 1, EFFECT_WRITES = 2 } Effect;

/* Where a handle comes from, through ops and calls that only hand it on. */
Value *handle_source(const Editor *editor, Value *handle);
/* Of the op, its regions and the functions that it names, as a set. */
unsigned effects_on(const Editor *editor, Op *op, Value *handle);
/* Whether one may write a variable that the other reads or writes, so that their order matters. */
bool effects_conflict(const Editor *editor, Op *first, Op *second);
