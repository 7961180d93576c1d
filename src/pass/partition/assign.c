/* assign_devices: the cheapest assignment of ops to two devices is a minimum cut, with the GPU as the source. */
#include "pass/partition/minimum_cut.h"
#include "pass/partition/partition.h"
#include "pass/pass.h"

enum { GPU_NODE = CUT_SOURCE, CPU_NODE = CUT_SINK };

typedef struct {
    Editor *editor;
    CutGraph graph;
    Map nodes; /* of the ops that have a choice, or must be on the GPU */
} Assigner;

static bool is_annotated(const Op *op)
{
    return op_attribute(op, SUPPORTED_DEVICES);
}

/* Weights are dequantized where they are used, before the model runs. */
static bool prepares_weights(const Op *op)
{
    return op->results.count == 1 && is_known_before_running(op_result(op));
}

/* What is not annotated, such as an argument or a return, is on the CPU. */
static int node_of(const Assigner *assigner, const Op *op)
{
    const int *node = op ? map_get(&assigner->nodes, op) : NULL;
    return node ? *node : CPU_NODE;
}

static void add_op(Assigner *assigner, const Op *op)
{
    if (!device_supports(DEVICE_GPU, op) || prepares_weights(op))
        return;
    int *node = NEW(assigner->editor->scratch, int);
    *node = GPU_NODE;
    if (device_supports(DEVICE_CPU, op)) {
        *node = cut_add_node(&assigner->graph);
        int64_t saving = op_cost(op, DEVICE_CPU) - op_cost(op, DEVICE_GPU);
        if (saving > 0)
            cut_add_edge(&assigner->graph, GPU_NODE, *node, saving);
        else
            cut_add_edge(&assigner->graph, *node, CPU_NODE, -saving);
    }
    map_put(assigner->editor->scratch, &assigner->nodes, op, node);
}

/* A tensor is copied once if its maker and its users are not all on one device, however many users are on the other.
 * So they all lead to one edge, and are all reached from it. */
static void add_transfer(Assigner *assigner, const Value *value)
{
    if (is_known_before_running(value))
        return;
    CutGraph *graph = &assigner->graph;
    int entry = cut_add_node(graph), exit = cut_add_node(graph);
    cut_add_edge(graph, entry, exit, transfer_cost(value->type));
    cut_add_edge(graph, node_of(assigner, value->op), entry, UNCUT);
    cut_add_edge(graph, exit, node_of(assigner, value->op), UNCUT);
    FOR_EACH_USE (use, value) {
        cut_add_edge(graph, node_of(assigner, use->user), entry, UNCUT);
        cut_add_edge(graph, exit, node_of(assigner, use->user), UNCUT);
    }
}

static Status add_transfers(void *assigner, Op *op)
{
    for (int i = 0; i < op->results.count; i++)
        add_transfer(assigner, op->results.at[i]);
    for (int region = 0; region < op->region_count; region++)
        FOR_EACH_BLOCK (block, &op->regions[region])
            for (int i = 0; i < block->arguments.count; i++)
                add_transfer(assigner, block->arguments.at[i]);
    return STATUS_OK;
}

static Status assign_in_module(Editor *editor)
{
    Context *cx = editor->cx;
    Assigner assigner = {editor, {editor->scratch}};
    for (int i = 0; i < CUT_FIRST_NODE; i++)
        cut_add_node(&assigner.graph);
    OpList ops = ops_matching(editor->scratch, editor->module, is_annotated);
    for (int i = 0; i < ops.count; i++)
        add_op(&assigner, ops.at[i]);
    TRY(op_walk(editor->module, add_transfers, &assigner));

    const bool *on_gpu = minimum_cut(&assigner.graph);
    for (int i = 0; i < ops.count; i++) {
        Op *op = ops.at[i];
        const Op *leader = prepares_weights(op) && op_result(op)->uses ? op_result(op)->uses->user : op;
        Device device = on_gpu[node_of(&assigner, leader)] && device_supports(DEVICE_GPU, op) ? DEVICE_GPU : DEVICE_CPU;
        op_set_attribute(cx, op, ASSIGNED_DEVICE, attribute_string(cx, DEVICE_NAMES[device]));
    }
    return STATUS_OK;
}

Status assign_devices(Context *cx, Op *module, const char *options)
{
    return edit_module(cx, module, options, assign_in_module);
}
