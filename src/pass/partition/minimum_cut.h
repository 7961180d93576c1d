/* The cheapest way to cut a directed graph in two, by Dinic's algorithm for the largest flow. */
#pragma once

#include "support/arena.h"

enum { CUT_SOURCE, CUT_SINK, CUT_FIRST_NODE };
/* The capacity of an edge that is never cut. No path from the source to the sink may consist of such. */
#define UNCUT (INT64_MAX / 2)

typedef struct {
    int to, next; /* the next edge from the same node, or -1 */
    int64_t room;
} CutEdge;

/* Start with `CutGraph graph = {arena}` and add the source and the sink. */
typedef struct {
    Arena *arena;
    VECTOR(int) first_edges;
    VECTOR(CutEdge) edges; /* each is followed by its reverse */
} CutGraph;

int cut_add_node(CutGraph *graph);
/* Costs `capacity` if `from` ends on the source's side and `to` on the sink's. */
void cut_add_edge(CutGraph *graph, int from, int to, int64_t capacity);
/* For each node, whether it is on the source's side. Of equally cheap cuts, that with the fewest such. */
const bool *minimum_cut(CutGraph *graph);
