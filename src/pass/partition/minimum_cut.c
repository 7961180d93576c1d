#include "pass/partition/minimum_cut.h"

int cut_add_node(CutGraph *graph)
{
    PUSH(graph->arena, graph->first_edges, -1);
    return graph->first_edges.count - 1;
}

static void add_one_way(CutGraph *graph, int from, int to, int64_t room)
{
    PUSH(graph->arena, graph->edges, {to, graph->first_edges.at[from], room});
    graph->first_edges.at[from] = graph->edges.count - 1;
}

void cut_add_edge(CutGraph *graph, int from, int to, int64_t capacity)
{
    add_one_way(graph, from, to, capacity);
    add_one_way(graph, to, from, 0);
}

/* Counts steps from the source, starting at 1, along edges that have room. Out of reach is 0. */
static void find_levels(const CutGraph *graph, int *levels, int *queue)
{
    for (int node = 0; node < graph->first_edges.count; node++)
        levels[node] = node == CUT_SOURCE;
    queue[0] = CUT_SOURCE;
    for (int head = 0, count = 1; head < count; head++)
        for (int i = graph->first_edges.at[queue[head]]; i >= 0; i = graph->edges.at[i].next) {
            const CutEdge *edge = &graph->edges.at[i];
            if (edge->room > 0 && !levels[edge->to]) {
                levels[edge->to] = levels[queue[head]] + 1;
                queue[count++] = edge->to;
            }
        }
}

static void fill_path(CutEdge *edges, const int *path, int length)
{
    int64_t flow = UNCUT;
    for (int i = 0; i < length; i++)
        flow = min64(flow, edges[path[i]].room);
    for (int i = 0; i < length; i++) {
        edges[path[i]].room -= flow;
        edges[path[i] ^ 1].room += flow;
    }
}

/* Fills every path that goes up one level at each step. `untried` has each node's first edge that may still serve. */
static void fill_shortest_paths(CutGraph *graph, int *levels, int *untried, int *path)
{
    CutEdge *edges = graph->edges.at;
    for (int length = 0; levels[CUT_SOURCE];) {
        int node = length ? edges[path[length - 1]].to : CUT_SOURCE, edge = untried[node];
        if (node == CUT_SINK) {
            fill_path(edges, path, length);
            length = 0;
        } else if (edge < 0) {
            levels[node] = 0;
            length--;
        } else if (edges[edge].room > 0 && levels[edges[edge].to] == levels[node] + 1) {
            path[length++] = edge;
        } else {
            untried[node] = edges[edge].next;
        }
    }
}

const bool *minimum_cut(CutGraph *graph)
{
    int count = graph->first_edges.count;
    int *levels = NEW_ARRAY(graph->arena, int, count), *untried = NEW_ARRAY(graph->arena, int, count);
    int *work = NEW_ARRAY(graph->arena, int, count);
    for (find_levels(graph, levels, work); levels[CUT_SINK]; find_levels(graph, levels, work)) {
        for (int node = 0; node < count; node++)
            untried[node] = graph->first_edges.at[node];
        fill_shortest_paths(graph, levels, untried, work);
    }
    bool *reached = NEW_ARRAY(graph->arena, bool, count);
    for (int node = 0; node < count; node++)
        reached[node] = levels[node] > 0;
    return reached;
}
