/* Which device has which part of a tensor, from the two ways that XLA spells it. */
#pragma once

#include "ir/op.h"

/* `devices` is a row-major array of partition ids. Its shape has the number of tiles along each axis of the tensor, and
 * then the number of copies of each tile. */
typedef struct {
    Dims shape, devices;
} Tiling;

/* Of each operand or result of an sdy.manual_computation, along its manual axes alone. `name` is the attribute's. */
Status shardy_tilings(Context *cx, Arena *arena, const Op *op, const char *name, Values values, Tiling *tilings);
/* From the op's mhlo.sharding. */
Status hlo_tiling(Context *cx, Arena *arena, const Op *op, int rank, Tiling *tiling);

/* The elements of a row-major array, as they lie once its axes are in this order. */
Dims permuted_array(Arena *arena, Dims elements, Dims shape, Dims order);
