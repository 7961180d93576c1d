/* A node runs only when all its inputs are live, so it belongs in the deepest of their places. */
#include "pass/tensorflow/nesting.h"

#include "dialect/tf_executor/graph.h"
#include "support/limits.h"

typedef struct {
    Context *cx;
    Arena *arena;
    Op *graph;
    Nodes nodes;
    Map nodes_by_op, loops_by_frame;
} Nesting;

static Construct *representative(Construct *construct)
{
    Construct *root = construct;
    while (root && root->merged_into)
        root = root->merged_into;
    if (construct != root)
        construct->merged_into = root;
    return root;
}

static Place current(Place place)
{
    return (Place){representative(place.construct), place.arm};
}

static int depth_of(Place place)
{
    return place.construct ? place.construct->depth : 0;
}

static Construct *construct_new(Nesting *nesting, int arm_count)
{
    Construct *construct = NEW(nesting->arena, Construct);
    construct->node.construct = construct;
    construct->arm_count = arm_count;
    construct->arms = NEW_ARRAY(nesting->arena, Nodes, arm_count);
    PUSH(nesting->arena, nesting->nodes, &construct->node);
    return construct;
}

static Node *producer_of(const Nesting *nesting, const Value *value)
{
    return value->op ? map_get(&nesting->nodes_by_op, value->op) : NULL;
}

/* Its operands, and for an island what it captures. */
static Values inputs_of(const Nesting *nesting, const Op *op)
{
    return values_join(&(Builder){nesting->cx, nesting->arena}, op->operands, op_captures(nesting->arena, op));
}

static bool is_back_edge(const Value *value)
{
    return defined_by(value, OP_TF_EXECUTOR_NEXT_ITERATION_SOURCE) != NULL;
}

/* Each node after those that it needs, and otherwise in the order that they had. */
static Status sort_nodes(Nesting *nesting)
{
    Nodes sorted = {0}, path = {0};
    for (int i = 0; i < nesting->nodes.count; i++) {
        PUSH(nesting->arena, path, nesting->nodes.at[i]);
        while (path.count) {
            Node *node = path.at[path.count - 1];
            if (node->needs_met < node->needs.count) {
                Node *needed = node->needs.at[node->needs_met++];
                node->state = NODE_OPEN;
                if (needed->state == NODE_OPEN)
                    return op_error(nesting->cx, node->op ? node->op : nesting->graph,
                                    "has a branch or loop that depends on its own result");
                PUSH(nesting->arena, path, needed);
                continue;
            }
            if (node->state != NODE_SORTED)
                PUSH(nesting->arena, sorted, node);
            node->state = NODE_SORTED;
            path.count--;
        }
    }
    for (int i = 0; i < sorted.count; i++) {
        sorted.at[i]->needs.count = sorted.at[i]->needs_met = 0;
        sorted.at[i]->state = NODE_WAITING;
    }
    nesting->nodes = sorted;
    return STATUS_OK;
}

/* A loop's place follows from all its Enter nodes, so whatever uses one waits for the loop. */
static void add_node(Nesting *nesting, Op *op)
{
    Node *node = NEW(nesting->arena, Node);
    node->op = op;
    map_put(nesting->arena, &nesting->nodes_by_op, op, node);
    PUSH(nesting->arena, nesting->nodes, node);
    Values inputs = inputs_of(nesting, op);
    for (int i = 0; i < inputs.count; i++) {
        Node *producer = producer_of(nesting, inputs.at[i]);
        if (producer)
            PUSH(nesting->arena, node->needs,
                 producer->op->kind == OP_TF_EXECUTOR_ENTER ? &producer->construct->node : producer);
    }
    if (op->kind != OP_TF_EXECUTOR_ENTER)
        return;
    const char *frame = intern(nesting->cx, op_string(op, "frame_name"));
    node->construct = map_get(&nesting->loops_by_frame, frame);
    if (!node->construct) {
        node->construct = construct_new(nesting, LOOP_ARMS);
        node->construct->loops = true;
        map_put(nesting->arena, &nesting->loops_by_frame, frame, node->construct);
    }
    PUSH(nesting->arena, node->construct->node.needs, node);
    PUSH(nesting->arena, node->construct->members, node);
}

static bool is_switch(const Op *op)
{
    return op->kind == OP_TF_EXECUTOR_SWITCH || op->kind == OP_TF_EXECUTOR_SWITCH_N;
}

static Value *predicate_source(Value *value)
{
    for (;;) {
        value = forwarded_source(value);
        const Op *op = value->op;
        if (!op || value->index == op->results.count - 1) /* a node's last result is its control token */
            return value;
        if (op->kind == OP_TF_EXECUTOR_ISLAND)
            value = op_operand(op_body(op, 0)->last, value->index);
        else if (is_switch(op) || op->kind == OP_TF_EXECUTOR_ENTER)
            value = op_operand(op, 0);
        else
            return value;
    }
}

static Place place_of(const Nesting *nesting, const Value *value)
{
    const Node *node = producer_of(nesting, value);
    if (!node)
        return (Place){0};
    if (node->op->kind == OP_TF_EXECUTOR_ENTER)
        return (Place){node->construct, LOOP_HEADER};
    if (!is_switch(node->op) || tf_type_is(value->type, TF_TYPE_CONTROL))
        return current(node->place);
    if (node->construct->loops)
        return (Place){node->construct, value->index ? LOOP_BODY : LOOP_LEAVING};
    return current((Place){node->construct, value->index});
}

static bool deepen(Place *place, Place other);

static bool unify(Construct *a, Construct *b)
{
    if (a == b)
        return true;
    if (!a || !b || a->loops || b->loops || a->predicate != b->predicate || a->arm_count != b->arm_count ||
        a->depth != b->depth || !deepen(&a->node.place, b->node.place))
        return false;
    b->merged_into = a;
    return true;
}

/* Makes `place` the deeper of the two. False if neither lies inside the other. */
static bool deepen(Place *place, Place other)
{
    Place deep = current(*place), shallow = current(other);
    if (depth_of(deep) < depth_of(shallow)) {
        deep = shallow;
        shallow = current(*place);
    }
    *place = deep;
    Place *level = place;
    while (depth_of(*level) > depth_of(shallow))
        level = &representative(level->construct)->node.place;
    *level = current(*level);
    if (!unify(level->construct, shallow.construct))
        return false;
    if (level->construct && level->construct->loops)
        level->arm = (int)max64(level->arm, shallow.arm);
    return level->arm == shallow.arm || level->construct->loops;
}

static Status place_construct(Nesting *nesting, Construct *construct, const Node *member)
{
    if (!deepen(&construct->node.place, member->place))
        return op_error(nesting->cx, member->op, "enters a loop from another place than the loop's other inputs");
    construct->depth = depth_of(construct->node.place) + 1;
    if (construct->depth > DEEPEST_CONSTRUCT)
        return op_error(nesting->cx, member->op, "nests control flow more than %d deep", DEEPEST_CONSTRUCT);
    return STATUS_OK;
}

static Status join_loop(Nesting *nesting, Node *node, int arm)
{
    node->construct = node->place.construct;
    if (!node->construct || !node->construct->loops || node->place.arm > arm)
        return op_error(nesting->cx, node->op, "is not where it belongs in a loop");
    return STATUS_OK;
}

static Status place_branch_merge(Nesting *nesting, Node *node, Values inputs)
{
    Construct *branch = place_of(nesting, inputs.at[0]).construct;
    bool fits = branch && !branch->loops && branch->arm_count == inputs.count;
    bool *covered = NEW_ARRAY(nesting->arena, bool, inputs.count);
    node->input_of_arm = NEW_ARRAY(nesting->arena, int, inputs.count);
    for (int i = 0; fits && i < inputs.count; i++) {
        Place place = place_of(nesting, inputs.at[i]);
        fits = unify(branch, place.construct) && !covered[place.arm];
        if (fits) {
            covered[place.arm] = true;
            node->input_of_arm[place.arm] = i;
        }
    }
    if (!fits)
        return op_error(nesting->cx, node->op, "does not take one input from each branch of one condition");
    node->construct = branch;
    node->place = branch->node.place;
    return STATUS_OK;
}

static Status place_switch(Nesting *nesting, Node *node)
{
    Value *predicate = predicate_source(op_operand(node->op, 1));
    if (defined_by(predicate, OP_TF_EXECUTOR_LOOP_COND))
        return join_loop(nesting, node, LOOP_HEADER);
    node->construct = construct_new(nesting, node->op->results.count - 1);
    node->construct->predicate = predicate;
    return place_construct(nesting, node->construct, node);
}

static Status place_node(Nesting *nesting, Node *node)
{
    const Op *op = node->op;
    Values inputs = op->kind == OP_TF_EXECUTOR_MERGE ? data_values(op->operands) : inputs_of(nesting, op);
    int back_edges = 0;
    for (int i = 0; i < inputs.count; i++)
        back_edges += is_back_edge(inputs.at[i]);
    if (op->kind == OP_TF_EXECUTOR_MERGE && !back_edges && inputs.count > 1)
        return place_branch_merge(nesting, node, inputs);
    if (op->kind == OP_TF_EXECUTOR_CONTROL_TRIGGER)
        return STATUS_OK;
    for (int i = 0; i < inputs.count; i++)
        if (!is_back_edge(inputs.at[i]) && !deepen(&node->place, place_of(nesting, inputs.at[i])))
            return op_error(nesting->cx, op, "takes inputs from branches or loops that never run together");

    if (op->kind == OP_TF_EXECUTOR_EXIT) {
        TRY(join_loop(nesting, node, LOOP_LEAVING));
        node->place = node->construct->node.place;
        return STATUS_OK;
    }
    if (node->place.construct && node->place.construct->loops)
        TRY(join_loop(nesting, &(Node){node->op, .place = node->place}, LOOP_BODY));
    if (op->kind == OP_TF_EXECUTOR_NEXT_ITERATION_SINK)
        return join_loop(nesting, node, LOOP_BODY);
    if (back_edges && (op->kind != OP_TF_EXECUTOR_MERGE || inputs.count != 2))
        return op_error(nesting->cx, op, "reads a NextIteration, but is not a Merge of it and one other input");
    if (back_edges || op->kind == OP_TF_EXECUTOR_LOOP_COND)
        return join_loop(nesting, node, LOOP_HEADER);
    return is_switch(op) ? place_switch(nesting, node) : STATUS_OK;
}

/* Between the two nodes, or the constructs around them, that share a place. */
static void add_need(Nesting *nesting, Node *node, Node *needed)
{
    for (;;) {
        Place here = current(node->place), there = current(needed->place);
        if (here.construct == there.construct) {
            if (node != needed && here.arm == there.arm)
                PUSH(nesting->arena, node->needs, needed);
            return;
        }
        if (depth_of(here) >= depth_of(there))
            node = &here.construct->node;
        else
            needed = &there.construct->node;
    }
}

static Status add_needs(Nesting *nesting, Node *node)
{
    Values inputs = inputs_of(nesting, node->op);
    for (int i = 0; i < inputs.count; i++)
        if (producer_of(nesting, inputs.at[i]) && !is_back_edge(inputs.at[i]))
            add_need(nesting, node, producer_of(nesting, inputs.at[i]));
    Construct *construct = node->construct = representative(node->construct);
    if (!construct)
        return STATUS_OK;
    if (node->op->kind != OP_TF_EXECUTOR_ENTER)
        PUSH(nesting->arena, construct->members, node);
    if (!node->input_of_arm && node->op->kind != OP_TF_EXECUTOR_EXIT) {
        add_need(nesting, &construct->node, node);
        return STATUS_OK;
    }
    add_need(nesting, node, &construct->node);
    if (node->place.arm != construct->node.place.arm)
        return op_error(nesting->cx, node->op, "ends a branch or loop that lies partly in a loop's condition");
    return STATUS_OK;
}

static Status place_nodes(Nesting *nesting)
{
    for (int i = 0, count = nesting->nodes.count; i < count; i++) {
        Node *node = nesting->nodes.at[i];
        if (node->op)
            TRY(place_node(nesting, node));
        for (int j = 0; !node->op && j < node->construct->members.count; j++)
            TRY(place_construct(nesting, node->construct, node->construct->members.at[j]));
    }
    const Op *fetch = op_body(nesting->graph, 0)->last;
    for (int i = 0; i < nesting->graph->results.count; i++)
        if (place_of(nesting, op_operand(fetch, i)).construct || is_back_edge(op_operand(fetch, i)))
            return op_error(nesting->cx, fetch, "takes output %d from inside a branch or loop", i);
    return STATUS_OK;
}

Status find_nesting(const Editor *editor, Op *graph, Nodes *top)
{
    Nesting nesting = {editor->cx, editor->scratch, graph};
    for (Op *op = op_body(graph, 0)->first; op->next; op = op->next)
        add_node(&nesting, op);
    TRY(sort_nodes(&nesting));
    TRY(place_nodes(&nesting));
    for (int i = 0; i < nesting.nodes.count; i++)
        if (nesting.nodes.at[i]->op)
            TRY(add_needs(&nesting, nesting.nodes.at[i]));
    TRY(sort_nodes(&nesting));

    for (int i = 0; i < nesting.nodes.count; i++) {
        Node *node = nesting.nodes.at[i];
        Place place = current(node->place);
        if (node->op || !node->construct->merged_into)
            PUSH(nesting.arena, *(place.construct ? &place.construct->arms[place.arm] : top), node);
    }
    return STATUS_OK;
}
