/* Programs for several devices. Each device runs the whole program on the whole inputs; they differ by their ids. */
#pragma once

#include "dialect/stablehlo/groups.h"
#include "ir/builder.h"

/* What collectives are lowered to. The operand is a row of equal parts, and the result has one part from each source.
 * Device d takes part `parts[d]` from the devices in row d of the matrix `sources`, and zeros where that has -1. */
#define EXCHANGE_TARGET "tensel.exchange"
bool op_is_exchange(const Op *op);

/* Gives the function's arguments and results a first axis, of which each replica has one entry. */
Status spread_over_replicas(Context *cx, Arena *scratch, Op *function);

/* For the files of this folder: an all_gather or reduce_scatter along `axis`, among the devices in each row of
 * `groups`. Their ids are replicas' unless `global` is set. A reduction has an empty region. */
Op *build_collective(Builder *builder, int kind, Value *x, int axis, Dims groups, int group_size, bool global);
