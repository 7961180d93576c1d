/* Result types for an op that is being made, and has none yet. */
#pragma once

#include "dialect/ops.h"

/* Gives the op its results, and checks it. `hints` is empty or has a type for each result, of which an unranked one
 * gives only the element. It is an error if some shape follows from nothing. */
Status derive_results(Context *cx, Arena *scratch, Op *op, Types hints);
