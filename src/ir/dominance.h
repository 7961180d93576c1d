/* Which blocks of a region lie on every path to which. */
#pragma once

#include "ir/op.h"

typedef struct {
    Map nodes; /* of the blocks that can be reached */
} Dominance;

/* The region has a block, and its ops branch only to its own blocks. */
Dominance dominance_new(Arena *arena, const Region *region);
/* A block that cannot be reached is dominated by all. */
bool dominates(const Dominance *dominance, const Block *first, const Block *second);
