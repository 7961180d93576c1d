/* What a type says about the size of a dimension, as one number: the size, a bound on it, or DYNAMIC.
 * A list of extents is a Dims, so shapes with bounds are picked and joined like any other. */
#pragma once

#include "ir/attribute.h"

static inline bool extent_is_static(int64_t extent)
{
    return extent >= 0;
}

static inline int64_t extent_at_most(int64_t bound)
{
    return -1 - min64(bound, INT64_MAX - 1);
}

/* The size or the bound; INT64_MAX where there is neither. */
static inline int64_t extent_limit(int64_t extent)
{
    return extent_is_static(extent) ? extent : -(extent + 1);
}

/* As static, bounded or unknown as `extent` is, with another limit. */
static inline int64_t extent_like(int64_t extent, int64_t limit)
{
    return extent_is_static(extent) ? limit : extent == DYNAMIC ? DYNAMIC : extent_at_most(limit);
}

/* Whether some size satisfies both. */
bool extents_agree(int64_t a, int64_t b);
bool shapes_agree(Dims a, Dims b);
/* All that two agreeing shapes say together. */
Dims shapes_meet(Arena *arena, Dims a, Dims b);
/* "[2, <=8, ?]" */
const char *extents_text(Arena *arena, Dims extents);

/* One for each dimension, DYNAMIC where it has none; empty if the tensor has no bounds. */
Dims type_bounds(const Type *tensor);
Dims type_extents(Arena *arena, const Type *tensor);
const Type *type_of_extents(Context *cx, Arena *arena, Dims extents, const Type *element);

/* Whether the types are equal but for what they leave unknown about shapes, also inside tuples. */
bool types_agree(Arena *arena, const Type *a, const Type *b);
/* Of types that agree: all that they say together, and only what both say. */
const Type *types_meet(Context *cx, Arena *arena, const Type *a, const Type *b);
const Type *types_join(Context *cx, Arena *arena, const Type *a, const Type *b);
