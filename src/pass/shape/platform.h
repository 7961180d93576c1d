/* The platform index that a multi-platform export takes as its first argument. */
#pragma once

#include "ir/op.h"

/* Replaces that argument by `*index`; if `index` is NULL, by the CPU's as far as the code tells. Calls are inlined. */
void bind_platform(Context *cx, Arena *arena, Op *function, const int *index);
