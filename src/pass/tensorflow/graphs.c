/* Pruning tf_executor graphs, and replacing them by plain ops. */
#include "pass/tensorflow/graphs.h"

Op *back_edge_sink(const Op *source)
{
    if (source->kind != OP_TF_EXECUTOR_NEXT_ITERATION_SOURCE)
        return NULL;
    FOR_EACH_USE (use, source->results.at[1])
        if (use->user->kind == OP_TF_EXECUTOR_NEXT_ITERATION_SINK)
            return use->user;
    return NULL;
}

void empty_island(Op *island, Builder *builder)
{
    Values yielded = build_moved(builder, op_body(island, 0));
    for (int i = 0; i < yielded.count; i++)
        value_replace_uses(island->results.at[i], yielded.at[i]);
}

typedef struct {
    Arena *arena;
    const Block *graph;
    Map kept;
    OpList reached;
} Pruning;

static void keep(Pruning *pruning, Op *node)
{
    if (!node || node->block != pruning->graph || map_get(&pruning->kept, node))
        return;
    map_put(pruning->arena, &pruning->kept, node, node);
    PUSH(pruning->arena, pruning->reached, node);
}

static Status keep_producers(void *pruning, Op *op)
{
    for (int i = 0; i < op->operands.count; i++)
        keep(pruning, op_operand(op, i)->op);
    return STATUS_OK;
}

static Status prune_graph(void *user, Op *graph)
{
    const Editor *editor = user;
    if (graph->kind != OP_TF_EXECUTOR_GRAPH)
        return STATUS_OK;
    Pruning pruning = {editor->scratch, op_body(graph, 0)};
    keep(&pruning, pruning.graph->last);
    for (int i = 0; i < pruning.reached.count; i++) {
        Op *node = pruning.reached.at[i];
        keep_producers(&pruning, node);
        op_walk(node, keep_producers, &pruning);
        keep(&pruning, back_edge_sink(node));
    }
    FOR_EACH_OP_REVERSED (node, pruning.graph)
        if (!map_get(&pruning.kept, node))
            op_erase(node);
    return STATUS_OK;
}

Status prune_graphs(Context *cx, Op *module, const char *options)
{
    return edit_each_op(cx, module, options, prune_graph);
}

/* A token is defined before it is used, so the islands' order respects every control dependency. */
static Status dissolve_graph(void *user, Op *graph)
{
    const Editor *editor = user;
    if (graph->kind != OP_TF_EXECUTOR_GRAPH)
        return STATUS_OK;
    Builder builder = builder_before(editor, graph);
    Block *nodes = op_body(graph, 0);
    FOR_EACH_OP (node, nodes)
        if (node->kind == OP_TF_EXECUTOR_ISLAND)
            empty_island(node, &builder);
        else if (node->next && node->kind != OP_TF_EXECUTOR_CONTROL_TRIGGER)
            return op_error(editor->cx, node, "is not an island; run tf-executor-structure-control-flow first");
    replace_with_casts(editor, graph, nodes->last->operands);
    return STATUS_OK;
}

Status dissolve_graphs(Context *cx, Op *module, const char *options)
{
    return edit_each_op(cx, module, options, dissolve_graph);
}
