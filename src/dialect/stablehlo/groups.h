/* The grid of processes that run a program, and the groups of them that its collectives name. */
#pragma once

#include "ir/op.h"

enum { MOST_PROCESSES = 1024 };

/* A process's number is replica * partitions + partition. */
typedef struct {
    int64_t replicas, partitions, self;
} GridPlace;

static inline int64_t grid_size(GridPlace grid)
{
    return grid.replicas * grid.partitions;
}

/* The grid that the module's attributes ask for. */
Status declared_grid(Context *cx, const Op *module, GridPlace *grid);
/* The same, but one process if nothing in the module tells processes apart, or if it starts grids of its own. */
Status needed_grid(Context *cx, const Op *module, GridPlace *grid);
/* Collectives, sending and receiving, and the ops that give a process's ids. */
bool op_spans_processes(const Op *op);
/* 0 for none. */
int64_t op_channel(const Op *op);

/* The group that this process is in. It is empty only for a broadcast or a reduction to one root. */
Status own_group(Context *cx, Arena *arena, const Op *op, GridPlace place, Dims *group);

typedef enum { PAIR_SOURCE, PAIR_TARGET } PairRole;

/* The other end of the pair in which this process has that role; -1 if there is no such pair. */
Status own_partner(Context *cx, Arena *arena, const Op *op, GridPlace place, PairRole role, int64_t *partner);
