/* Turns a function into a graph of TensorFlow 1: an island for each op, and Switch and Merge for loops and branches. */
#include "codegen/random/foreign/foreign.h"

typedef struct {
    Generator *generator;
    Builder builder;
    Value *last_effect; /* the control token of the latest op that has one */
} Graph;

/* `pivot` is the control token that keeps a node inside its loop or branch, or NULL. Every op gives its own last. */
static Values add_node(Graph *graph, OpKind kind, Values operands, Value *pivot, Types types,
                       const Attribute *attributes)
{
    Builder *builder = &graph->builder;
    Op *node = build_op(builder, kind, pivot ? values_join(builder, operands, VALUES(pivot)) : operands, types,
                        attributes, kind == OP_TF_EXECUTOR_ISLAND);
    op_add_result(builder->cx, node, tf_type(builder->cx, TF_TYPE_CONTROL, NULL));
    return node->results;
}

static Status refuse_effects(void *user, Op *op)
{
    (void)user;
    bool is_control = op->kind == OP_TF_WHILE_REGION || op->kind == OP_TF_IF_REGION || op->kind == OP_TF_CASE_REGION;
    return is_control || op->traits & (TRAIT_PURE | TRAIT_TERMINATOR) ? STATUS_OK : STATUS_ERROR;
}

static bool has_effects(Op *op)
{
    return refuse_effects(NULL, op) != STATUS_OK || op_walk(op, refuse_effects, NULL) != STATUS_OK;
}

static Value *control_of(const Value *value)
{
    return value->op->results.at[value->op->results.count - 1];
}

static Values add_island(Graph *graph, Op *op, Value *pivot)
{
    Builder *builder = &graph->builder;
    Value *after = has_effects(op) ? graph->last_effect : pivot;
    Values results =
        add_node(graph, OP_TF_EXECUTOR_ISLAND, NO_VALUES, after, values_types(builder->scratch, op->results), NULL);
    for (int i = 0; i < op->results.count; i++)
        value_replace_uses(op->results.at[i], results.at[i]);
    Builder inside = builder_at_end(builder, build_block(builder, results.at[0]->op, 0, NO_TYPES));
    build_op(&inside, OP_TF_EXECUTOR_YIELD, builder_insert(&inside, op)->results, NO_TYPES, NULL, 0);
    graph->last_effect = has_effects(op) ? control_of(results.at[0]) : graph->last_effect;
    return results;
}

static Value *add_identity(Graph *graph, Value *value, Value *pivot)
{
    return add_island(graph, tf_value(&graph->builder, OP_TF_IDENTITY, VALUES(value), value->type)->op, pivot).at[0];
}

static void add_ops(Graph *graph, Block *block, Value *pivot);

/* What the block yields, tied to the pivot. */
static Values add_region(Graph *graph, Block *block, Value *pivot)
{
    add_ops(graph, block, pivot);
    Values results = values_copy(&graph->builder, block->last->operands);
    for (int i = 0; i < results.count; i++)
        results.at[i] = add_identity(graph, results.at[i], pivot);
    return results;
}

static Values add_switch(Graph *graph, Value *value, Value *choice, int count, Value *pivot)
{
    Types types = {NEW_ARRAY(graph->generator->arena, const Type *, count), count};
    for (int i = 0; i < count; i++)
        types.at[i] = value->type;
    bool is_flag = type_is_bool(choice->type);
    return add_node(graph, is_flag ? OP_TF_EXECUTOR_SWITCH : OP_TF_EXECUTOR_SWITCH_N, VALUES(value, choice), pivot,
                    types, is_flag ? NULL : parsed(graph->generator, "{num_outs = %d}", count));
}

static Value *add_merge(Graph *graph, Values inputs)
{
    Types types = TYPES(inputs.at[0]->type, tf_index_type(graph->builder.cx, NO_DIMS));
    return add_node(graph, OP_TF_EXECUTOR_MERGE, inputs, NULL, types, NULL).at[0];
}

static void replace_uses_in(const Block *block, Value *value, Value *replacement)
{
    FOR_EACH_USE (use, value)
        for (const Op *op = use->user; op; op = op->block && op->block->region ? op_parent(op) : NULL)
            if (op->block == block)
                op_set_operand(use->user, use->index, replacement);
}

/* In the order of a Switch, which has false first. */
static Block *arm_of(const Op *op, int arm)
{
    return op_body(op, op->kind == OP_TF_IF_REGION ? !arm : arm);
}

static void add_branches_as_nodes(Graph *graph, Op *op, Value *pivot)
{
    Builder *builder = &graph->builder;
    int count = op->region_count;
    Value *choice = op_operand(op, 0);
    Values captures = op_captures(builder->scratch, op), pivots = add_switch(graph, choice, choice, count, pivot);
    Values *arms = NEW_ARRAY(builder->scratch, Values, count);
    for (int i = 0; i < captures.count; i++) {
        Values switched = add_switch(graph, captures.at[i], choice, count, pivot);
        for (int arm = 0; arm < count; arm++)
            replace_uses_in(arm_of(op, arm), captures.at[i], switched.at[arm]);
    }
    for (int arm = 0; arm < count; arm++)
        arms[arm] = add_region(graph, arm_of(op, arm), control_of(add_identity(graph, pivots.at[arm], NULL)));
    for (int i = 0; i < op->results.count; i++) {
        Values inputs = values_new(builder, count);
        for (int arm = 0; arm < count; arm++)
            inputs.at[arm] = arms[arm].at[i];
        value_replace_uses(op->results.at[i], add_merge(graph, inputs));
    }
    op_erase(op);
}

static Value *add_enter(Graph *graph, Value *value, int frame, bool is_constant, Value *pivot)
{
    const Attribute *attributes =
        parsed(graph->generator, "{frame_name = \"frame%d\", is_constant = %s}", frame, is_constant ? "true" : "false");
    return add_node(graph, OP_TF_EXECUTOR_ENTER, VALUES(value), pivot, TYPES(value->type), attributes).at[0];
}

static void add_loop_as_nodes(Graph *graph, Op *loop, Value *pivot)
{
    Builder *builder = &graph->builder;
    int frame = graph->generator->function_count++, count = loop->operands.count;
    Block *condition = op_body(loop, 0), *body = op_body(loop, 1);
    Values captures = op_captures(builder->scratch, loop);
    for (int i = 0; i < captures.count; i++) {
        Value *entered = add_enter(graph, captures.at[i], frame, true, pivot);
        replace_uses_in(condition, captures.at[i], entered);
        replace_uses_in(body, captures.at[i], entered);
    }

    Values tokens = values_new(builder, count), merged = values_new(builder, count), again = values_new(builder, count);
    for (int i = 0; i < count; i++) {
        Types types = TYPES(op_operand(loop, i)->type, tf_type(builder->cx, TF_TYPE_TOKEN, NULL));
        Values source = add_node(graph, OP_TF_EXECUTOR_NEXT_ITERATION_SOURCE, NO_VALUES, NULL, types, NULL);
        tokens.at[i] = source.at[1];
        merged.at[i] =
            add_merge(graph, VALUES(add_enter(graph, op_operand(loop, i), frame, false, pivot), source.at[0]));
        value_replace_uses(condition->arguments.at[i], merged.at[i]);
    }
    Values flag = add_region(graph, condition, control_of(merged.at[0]));
    flag = add_node(graph, OP_TF_EXECUTOR_LOOP_COND, flag, NULL, TYPES(flag.at[0]->type), NULL);
    for (int i = 0; i < count; i++) {
        Values switched = add_switch(graph, merged.at[i], flag.at[0], 2, NULL);
        again.at[i] = add_identity(graph, switched.at[1], NULL);
        value_replace_uses(body->arguments.at[i], again.at[i]);
        Values left =
            add_node(graph, OP_TF_EXECUTOR_EXIT, VALUES(switched.at[0]), NULL, TYPES(merged.at[i]->type), NULL);
        value_replace_uses(loop->results.at[i], left.at[0]);
    }
    Values next = add_region(graph, body, control_of(again.at[0]));
    for (int i = 0; i < count; i++)
        build_op(builder, OP_TF_EXECUTOR_NEXT_ITERATION_SINK, VALUES(tokens.at[i], next.at[i]), NO_TYPES, NULL, 0);
    op_erase(loop);
}

/* One chain of control tokens orders the effects, so a loop or branch that has some stays whole. */
static void add_ops(Graph *graph, Block *block, Value *pivot)
{
    while (block->first != block->last) {
        Op *op = block->first;
        bool may_open = op->region_count && !has_effects(op) && !one_in(graph->generator, 4);
        if (may_open && op->kind == OP_TF_WHILE_REGION)
            add_loop_as_nodes(graph, op, pivot);
        else if (may_open && op->region_count > 1 && op_in_dialect(op, "tf"))
            add_branches_as_nodes(graph, op, pivot);
        else
            add_island(graph, op, pivot);
    }
}

void turn_into_graph(Generator *generator, Op *function)
{
    Block *body = op_body(function, 0), *nodes = block_new(generator->cx, NULL);
    Graph graph = {generator, {generator->cx, generator->arena, nodes}};
    add_ops(&graph, body, NULL);
    Op *end = body->last;
    Values fetched = end->operands;
    if (graph.last_effect)
        fetched =
            values_join(&graph.builder, fetched,
                        add_node(&graph, OP_TF_EXECUTOR_CONTROL_TRIGGER, NO_VALUES, graph.last_effect, NO_TYPES, NULL));
    build_op(&graph.builder, OP_TF_EXECUTOR_FETCH, fetched, NO_TYPES, NULL, 0);
    Builder builder = building_before(generator, end);
    Op *whole =
        build_op(&builder, OP_TF_EXECUTOR_GRAPH, NO_VALUES, values_types(generator->arena, end->operands), NULL, 1);
    region_append(&whole->regions[0], nodes);
    op_set_operands(generator->cx, end, whole->results);
}
