/* Rebuilds a graph that has Switch and Merge nodes as one island of IfRegion, CaseRegion and WhileRegion ops. The old
 * nodes stay until the end, and their operands follow each replacement. */
#include "dialect/tf_executor/graph.h"
#include "ir/verify.h"
#include "pass/general/match.h"
#include "pass/tensorflow/nesting.h"

static Status emit_nodes(Builder *builder, Nodes nodes);

static Nodes members_of_kind(Builder *builder, const Construct *construct, OpKind kind)
{
    Nodes found = {0};
    for (int i = 0; i < construct->members.count; i++)
        if (construct->members.at[i]->op->kind == (int)kind)
            PUSH(builder->scratch, found, construct->members.at[i]);
    return found;
}

static Op *build_region_op(Builder *builder, OpKind kind, Values operands, int region_count)
{
    const Attribute *stateless = attribute_bool(builder->cx, false);
    return build_op(builder, kind, operands, NO_TYPES,
                    attribute_dictionary(builder->cx, FIELDS({"is_stateless", stateless})), region_count);
}

static Status emit_arm(const Builder *builder, Block *block, Nodes nodes)
{
    Builder inner = builder_at_end(builder, block);
    TRY(emit_nodes(&inner, nodes));
    build_op(&inner, OP_TF_YIELD, NO_VALUES, NO_TYPES, NULL, 0);
    return STATUS_OK;
}

static Status emit_branch(Builder *builder, const Construct *branch)
{
    Context *cx = builder->cx;
    const Op *first = branch->members.at[0]->op;
    bool is_if = first->kind == OP_TF_EXECUTOR_SWITCH;
    Op *op = build_region_op(builder, is_if ? OP_TF_IF_REGION : OP_TF_CASE_REGION, VALUES(op_operand(first, 1)),
                             branch->arm_count);
    Block **blocks = NEW_ARRAY(builder->scratch, Block *, branch->arm_count);
    for (int arm = 0; arm < branch->arm_count; arm++) {
        blocks[arm] = build_block(builder, op, is_if ? 1 - arm : arm, NO_TYPES);
        TRY(emit_arm(builder, blocks[arm], branch->arms[arm]));
    }
    Nodes merges = members_of_kind(builder, branch, OP_TF_EXECUTOR_MERGE);
    for (int i = 0; i < merges.count; i++)
        for (int output = 0; output < 2; output++) {
            const Node *merge = merges.at[i];
            Value *merged = merge->op->results.at[output];
            if (!merged->uses)
                continue;
            for (int arm = 0; arm < branch->arm_count; arm++) {
                Builder end = *builder;
                builder_move_before(&end, blocks[arm]->last);
                int input = merge->input_of_arm[arm];
                op_add_operand(cx, end.before, output ? tf_integer(&end, input) : op_operand(merge->op, input));
            }
            value_replace_uses(merged, op_add_result(cx, op, merged->type));
        }
    return STATUS_OK;
}

static bool lies_in(const Op *op, const Block *block)
{
    while (op && op->block != block)
        op = op_parent(op);
    return op != NULL;
}

static bool is_used_in(Values values, const Block *block)
{
    for (int i = 0; i < values.count; i++)
        FOR_EACH_USE (use, values.at[i])
            if (lies_in(use->user, block))
                return true;
    return false;
}

static void replace_uses_in(const Block *block, Values values, Values replacements)
{
    for (int i = 0; i < values.count; i++)
        FOR_EACH_USE (use, values.at[i])
            if (lies_in(use->user, block))
                op_set_operand(use->user, use->index, replacements.at[i]);
}

/* In a graph the body sees what the condition computes. A region does not, so it computes that again. */
static Status repeat_header(Builder *builder, const Block *header, Block *body)
{
    FOR_EACH_OP_REVERSED (op, header) {
        if (!is_used_in(op->results, body))
            continue;
        if (!is_removable(op))
            return op_error(builder->cx, op, "has effects, and serves both the condition and the body of a loop");
        Op *copy = op_clone(builder->cx, op, builder->scratch, &(Map){0});
        op_insert(copy, body, body->first);
        replace_uses_in(body, op->results, copy->results);
    }
    replace_uses_in(body, header->arguments, body->arguments);
    return STATUS_OK;
}

static Status emit_exits(Builder *builder, const Construct *construct, const Op *loop)
{
    Nodes exits = members_of_kind(builder, construct, OP_TF_EXECUTOR_EXIT);
    for (int i = 0; i < exits.count; i++) {
        const Op *exit = exits.at[i]->op;
        Value *leaving = forwarded_source(op_operand(exit, 0));
        if (leaving->block == op_body(loop, LOOP_HEADER))
            leaving = loop->results.at[leaving->index];
        else if (leaving->op && op_contains(loop, leaving->op))
            return op_error(builder->cx, exit, "takes a value that the loop does not carry");
        value_replace_uses(op_result(exit), leaving);
    }
    return STATUS_OK;
}

static Status emit_loop(Builder *builder, const Construct *construct)
{
    Context *cx = builder->cx;
    Nodes tests = members_of_kind(builder, construct, OP_TF_EXECUTOR_LOOP_COND);
    if (tests.count != 1)
        return op_error(cx, construct->members.at[0]->op, "enters a loop that has %d LoopCond nodes", tests.count);
    Op *loop = build_region_op(builder, OP_TF_WHILE_REGION, NO_VALUES, 2);
    Block *header = build_block(builder, loop, LOOP_HEADER, NO_TYPES);
    Block *body = build_block(builder, loop, LOOP_BODY, NO_TYPES);
    Nodes merges = members_of_kind(builder, construct, OP_TF_EXECUTOR_MERGE);
    OpList sinks = {0};
    for (int i = 0; i < merges.count; i++) {
        const Op *merge = merges.at[i]->op;
        int back = defined_by(op_operand(merge, 1), OP_TF_EXECUTOR_NEXT_ITERATION_SOURCE) != NULL;
        Op *sink = back_edge_sink(op_operand(merge, back)->op);
        if (!sink || merge->results.at[1]->uses)
            return op_error(cx, merge, "starts a loop, but has no NextIteration, or has its index read");
        PUSH(builder->scratch, sinks, sink);
        const Type *type = op_result(merge)->type;
        op_add_operand(cx, loop, op_operand(merge, 1 - back));
        op_add_result(cx, loop, type);
        block_add_argument(cx, body, type, NULL);
        value_replace_uses(op_result(merge), block_add_argument(cx, header, type, NULL));
    }
    TRY(emit_arm(builder, header, construct->arms[LOOP_HEADER]));
    op_add_operand(cx, header->last, op_operand(tests.at[0]->op, 0));
    TRY(emit_arm(builder, body, construct->arms[LOOP_BODY]));
    for (int i = 0; i < sinks.count; i++)
        op_add_operand(cx, body->last, op_operand(sinks.at[i], 1));
    TRY(repeat_header(builder, header, body));
    return emit_exits(builder, construct, loop);
}

static void emit_op(Builder *builder, const Node *node)
{
    Op *op = node->op;
    if (op->kind == OP_TF_EXECUTOR_ISLAND) {
        empty_island(op, builder);
    } else if (op->kind == OP_TF_EXECUTOR_MERGE && !node->construct) {
        value_replace_uses(op->results.at[0], op_operand(op, 0));
        value_replace_uses(op->results.at[1], tf_integer(builder, 0));
    } else if (node->construct && op->kind != OP_TF_EXECUTOR_MERGE && op->kind != OP_TF_EXECUTOR_EXIT) {
        for (int i = 0; i + 1 < op->results.count; i++)
            value_replace_uses(op->results.at[i], op_operand(op, 0));
    }
}

static Status emit_nodes(Builder *builder, Nodes nodes)
{
    for (int i = 0; i < nodes.count; i++) {
        const Node *node = nodes.at[i];
        const Op *source = node->op ? node->op : node->construct->members.at[0]->op;
        builder->loc = source->loc;
        builder->position = source->position;
        if (node->op)
            emit_op(builder, node);
        else
            TRY(node->construct->loops ? emit_loop(builder, node->construct) : emit_branch(builder, node->construct));
    }
    return STATUS_OK;
}

static bool steers(const Op *op)
{
    return op->kind == OP_TF_EXECUTOR_SWITCH || op->kind == OP_TF_EXECUTOR_SWITCH_N ||
           op->kind == OP_TF_EXECUTOR_MERGE || op->kind == OP_TF_EXECUTOR_ENTER;
}

static Status structure_graph(void *user, Op *graph)
{
    const Editor *editor = user;
    Context *cx = editor->cx;
    if (graph->kind != OP_TF_EXECUTOR_GRAPH || !op_holds(graph, steers))
        return STATUS_OK;
    Nodes top = {0};
    TRY(find_nesting(editor, graph, &top));

    Op *fetch = op_body(graph, 0)->last;
    Builder builder = builder_before(editor, fetch);
    Op *island = build_op(&builder, OP_TF_EXECUTOR_ISLAND, NO_VALUES, NO_TYPES, NULL, 1);
    builder = builder_at_end(&builder, build_block(&builder, island, 0, NO_TYPES));
    TRY(emit_nodes(&builder, top));
    Values outputs = data_values(fetch->operands);
    build_op(&builder, OP_TF_EXECUTOR_YIELD, outputs, NO_TYPES, NULL, 0);
    for (int i = 0; i < outputs.count; i++)
        op_add_result(cx, island, outputs.at[i]->type);
    op_add_result(cx, island, tf_type(cx, TF_TYPE_CONTROL, NULL));
    op_set_operands(cx, fetch, island->results);
    while (island->previous)
        op_erase(island->previous);
    /* A graph that is ill-formed in a way not foreseen above shows as a use outside its value's region. */
    return verify(cx, op_parent(graph));
}

Status structure_control_flow(Context *cx, Op *module, const char *options)
{
    return edit_each_op(cx, module, options, structure_graph);
}
