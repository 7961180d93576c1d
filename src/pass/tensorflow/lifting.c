/* Moves reads of variables before a cluster, call, branch or loop and assignments after it, from the inside out. A
 * variable that any other op takes there stays as it is. */
#include "pass/general/match.h"
#include "pass/tensorflow/variables.h"

typedef struct {
    Value *handle; /* outside the op */
    const Type *type;
    const Op *first_access; /* whose location the lifted ones take */
    bool is_read, is_written, stays;
    int input;      /* its place among the op's inputs, or -1 */
    Value *initial; /* the read before the op */
    Value *current; /* in the block being rewritten */
} Variable;

typedef struct {
    Flow flow;
    Map by_handle; /* the blocks' arguments too */
    VECTOR(Variable *) variables;
    VECTOR(Variable *) of_input; /* NULL where the input is no handle, or stays */
} Lifting;

/* NULL for what is no handle, or is made inside the op. */
static Variable *variable_of(Lifting *lifting, Value *value)
{
    Value *handle = is_resource(value->type) ? forwarded_source(value) : value;
    Variable *variable = map_get(&lifting->by_handle, handle);
    if (variable || !is_resource(handle->type))
        return variable;
    for (int i = 0; i < lifting->flow.count; i++)
        if (op_contains(lifting->flow.blocks[i]->region->owner, value_block(handle)->region->owner))
            return NULL;
    Arena *scratch = lifting->flow.editor->scratch;
    variable = NEW(scratch, Variable);
    *variable = (Variable){handle, tf_subtype(handle->type), .input = -1};
    map_put(scratch, &lifting->by_handle, handle, variable);
    PUSH(scratch, lifting->variables, variable);
    return variable;
}

static Status note_other_use(void *user, Op *op)
{
    Lifting *lifting = user;
    for (int i = 0; i < op->operands.count; i++) {
        Variable *variable = variable_of(lifting, op_operand(op, i));
        if (variable && (!only_forwards(op) || op->results.count > 1))
            variable->stays = true;
    }
    return STATUS_OK;
}

static bool is_access(const Op *op)
{
    return op->kind == OP_TF_READ_VARIABLE_OP || op->kind == OP_TF_ASSIGN_VARIABLE_OP;
}

static void survey_block(Lifting *lifting, int index)
{
    const Block *block = lifting->flow.blocks[index];
    Map written = {0};
    for (Op *op = block->first; op != block->last; op = op->next) {
        Variable *variable = is_access(op) ? variable_of(lifting, op_operand(op, 0)) : NULL;
        if (!variable) {
            note_other_use(lifting, op);
            op_walk(op, note_other_use, lifting);
            continue;
        }
        bool reads = op->kind == OP_TF_READ_VARIABLE_OP;
        if (!variable->type)
            variable->type = reads ? op_result(op)->type : op_operand(op, 1)->type;
        variable->first_access = variable->first_access ? variable->first_access : op;
        variable->is_read |= reads && !map_get(&written, variable);
        variable->is_written |= !reads;
        variable->stays |= !reads && index < flow_first_yielding(&lifting->flow);
        if (!reads)
            map_put(lifting->flow.editor->scratch, &written, variable, variable);
    }
}

/* A handle may come out only if it is known which one it is. Its users then take the one that went in. */
static Status bypass_handle_results(Lifting *lifting)
{
    const Flow *flow = &lifting->flow;
    for (int i = flow->op->results.count - 1; i >= 0; i--) {
        Value *result = flow->op->results.at[i];
        if (!is_resource(result->type))
            continue;
        Variable *variable = variable_of(lifting, op_operand(flow->loops ? flow->op : flow->blocks[0]->last, i));
        for (int j = flow_first_yielding(flow); j < flow->count; j++)
            if (variable_of(lifting, op_operand(flow->blocks[j]->last, i)) != variable)
                return op_error(flow->editor->cx, flow->op, "chooses at run time which resource result %d is", i);
        if (!variable)
            continue;
        Builder builder = builder_before(flow->editor, flow->op);
        if (result->uses)
            value_replace_uses(result, tf_cast(&builder, variable->handle, result->type));
        if (!flow->loops)
            flow_erase_result(flow, i);
    }
    return STATUS_OK;
}

static Status survey(Lifting *lifting)
{
    const Flow *flow = &lifting->flow;
    Values inputs = flow_inputs(flow);
    for (int i = 0; i < inputs.count; i++) {
        Variable *variable = variable_of(lifting, inputs.at[i]);
        for (int j = 0; variable && j < flow->count; j++)
            map_put(flow->editor->scratch, &lifting->by_handle, flow->blocks[j]->arguments.at[i], variable);
    }
    for (int i = 0; i < flow->count; i++)
        survey_block(lifting, i);
    /* A handle that is made inside may lead to any of the variables. */
    for (int i = 0; i < flow->count; i++)
        if (op_holds_kind(flow->blocks[i]->region->owner, OP_TF_VAR_HANDLE_OP))
            for (int j = 0; j < lifting->variables.count; j++)
                lifting->variables.at[j]->stays = true;
    return bypass_handle_results(lifting);
}

static Variable *lifted_variable(Lifting *lifting, Value *value)
{
    Variable *variable = variable_of(lifting, value);
    return variable && !variable->stays ? variable : NULL;
}

static Status erase_handle_copy(void *lifting, Op *op)
{
    if (only_forwards(op) && op->results.count == 1 && lifted_variable(lifting, op_operand(op, 0))) {
        value_replace_uses(op_result(op), op_operand(op, 0));
        op_erase(op);
    }
    return STATUS_OK;
}

static void read_before(Lifting *lifting)
{
    const Flow *flow = &lifting->flow;
    Builder builder = builder_before(flow->editor, flow->op);
    for (int i = 0; i < flow_inputs(flow).count; i++) {
        PUSH(builder.scratch, lifting->of_input, lifted_variable(lifting, flow_inputs(flow).at[i]));
        if (lifting->of_input.at[i])
            lifting->of_input.at[i]->input = i;
    }
    for (int i = 0; i < lifting->variables.count; i++) {
        Variable *variable = lifting->variables.at[i];
        if (variable->stays || !(variable->is_read || (variable->is_written && flow->count > 1)))
            continue;
        builder.loc = variable->first_access->loc;
        variable->initial = tf_read_variable(&builder, variable->handle, variable->type);
        if (flow->loops && variable->is_written && variable->input < 0) {
            variable->input = lifting->of_input.count;
            PUSH(builder.scratch, lifting->of_input, variable);
            flow_add_input(flow, variable->initial);
            op_add_operand(builder.cx, flow->blocks[1]->last, variable->initial);
            op_add_result(builder.cx, flow->op, variable->type);
        }
    }
    for (int i = 0; i < lifting->of_input.count; i++) {
        const Variable *variable = lifting->of_input.at[i];
        if (!variable || !variable->initial)
            continue;
        op_set_operand(flow->op, flow->first_input + i, variable->initial);
        for (int j = 0; j < flow->count; j++)
            flow->blocks[j]->arguments.at[i]->type = variable->type;
        if (flow->loops)
            flow->op->results.at[i]->type = variable->type;
    }
}

static void rewrite_block(Lifting *lifting, int index)
{
    const Flow *flow = &lifting->flow;
    Block *block = flow->blocks[index];
    for (int i = 0; i < lifting->variables.count; i++) {
        Variable *variable = lifting->variables.at[i];
        variable->current = variable->input < 0 ? variable->initial : block->arguments.at[variable->input];
    }
    FOR_EACH_OP (op, block) {
        Variable *variable = is_access(op) ? lifted_variable(lifting, op_operand(op, 0)) : NULL;
        if (variable && op->kind == OP_TF_ASSIGN_VARIABLE_OP)
            variable->current = op_operand(op, 1);
        if (variable)
            replace_with_casts(flow->editor, op, VALUES(variable->current));
    }
    Builder end = builder_before(flow->editor, block->last);
    for (int i = 0; flow->loops && index == 1 && i < lifting->of_input.count; i++) {
        const Variable *variable = lifting->of_input.at[i];
        if (variable && variable->initial)
            op_set_operand(block->last, i, tf_cast(&end, variable->current, variable->type));
    }
    for (int i = 0; !flow->loops && i < lifting->variables.count; i++) {
        const Variable *variable = lifting->variables.at[i];
        if (variable->is_written && !variable->stays)
            op_add_operand(end.cx, block->last, tf_cast(&end, variable->current, variable->type));
    }
}

static void assign_after(Lifting *lifting)
{
    const Flow *flow = &lifting->flow;
    Builder builder = builder_before(flow->editor, flow->op);
    builder.before = flow->op->next;
    for (int i = 0; i < lifting->variables.count; i++) {
        const Variable *variable = lifting->variables.at[i];
        if (!variable->is_written || variable->stays)
            continue;
        builder.loc = variable->first_access->loc;
        tf_assign_variable(&builder, variable->handle,
                           flow->loops ? flow->op->results.at[variable->input]
                                       : op_add_result(builder.cx, flow->op, variable->type));
    }
}

static Status lift_block(const Editor *editor, Block *block);

static Status lift_op(const Editor *editor, Op *op)
{
    Lifting lifting = {0};
    const Flow *flow = &lifting.flow;
    if (!flow_of(editor, op, &lifting.flow) || (!op->region_count && !op_has_type(op, is_resource)))
        return STATUS_OK;
    for (int i = 0; i < flow->count; i++)
        TRY(lift_block(editor, flow->blocks[i]));
    TRY(survey(&lifting));
    for (int i = 0; i < flow->count; i++)
        op_walk(flow->blocks[i]->region->owner, erase_handle_copy, &lifting);
    read_before(&lifting);
    for (int i = 0; i < flow->count; i++)
        rewrite_block(&lifting, i);
    assign_after(&lifting);
    for (int i = lifting.of_input.count - 1; i >= 0; i--)
        if (lifting.of_input.at[i] && !lifting.of_input.at[i]->initial) {
            if (flow->loops)
                flow_erase_result(flow, i);
            flow_erase_input(flow, i);
        }
    flow_update_types(flow);
    return STATUS_OK;
}

static Status lift_block(const Editor *editor, Block *block)
{
    FOR_EACH_OP (op, block)
        TRY(lift_op(editor, op));
    return STATUS_OK;
}

static bool passes_resources(const Op *op)
{
    return op_has_type(op, is_resource);
}

static bool is_cluster(const Op *op)
{
    return op->kind == OP_TF_DEVICE_CLUSTER;
}

static Status lift_clusters(Editor *editor)
{
    TRY(separate_callees(editor, passes_resources));
    FOR_EACH_OP (function, op_body(editor->module, 0)) {
        OpList clusters = ops_matching(editor->scratch, function, is_cluster);
        if (clusters.count)
            merge_handles(editor, function);
        for (int i = 0; i < clusters.count; i++)
            TRY(lift_op(editor, clusters.at[i]));
    }
    return STATUS_OK;
}

Status lift_cluster_resources(Context *cx, Op *module, const char *options)
{
    return edit_module(cx, module, options, lift_clusters);
}

/* A whole body is lifted as a cluster that is made for the purpose. */
static Status lift_function(const Editor *editor, Op *function)
{
    Block *body = op_body(function, 0);
    Op *ending = body->last;
    Builder builder = builder_before(editor, ending);
    Op *cluster =
        build_op(&builder, OP_TF_DEVICE_CLUSTER, NO_VALUES, values_types(editor->scratch, ending->operands), NULL, 1);
    builder = builder_at_end(&builder, build_block(&builder, cluster, 0, NO_TYPES));
    while (body->first != cluster)
        op_insert(body->first, builder.block, NULL);
    build_op(&builder, OP_TF_DEVICE_RETURN, ending->operands, NO_TYPES, NULL, 0);
    op_set_operands(editor->cx, ending, cluster->results);
    merge_handles(editor, function);
    TRY(lift_op(editor, cluster));
    replace_with_casts(editor, cluster, build_moved(&(Builder){.block = body, .before = cluster}, builder.block));
    return STATUS_OK;
}

static Status lift_functions(Editor *editor)
{
    TRY(separate_callees(editor, passes_resources));
    FOR_EACH_OP (function, op_body(editor->module, 0))
        if (is_entry_function(function))
            TRY(lift_function(editor, function));
    return STATUS_OK;
}

Status lift_function_resources(Context *cx, Op *module, const char *options)
{
    return edit_module(cx, module, options, lift_functions);
}
