#include "pass/tensorflow/flow.h"

#include "pass/tensorflow/build.h"

/* Recursion would ask for copies without end. */
enum { MOST_COPIED_FUNCTIONS = 4096 };

typedef struct {
    OpKind kind;
    bool loops;
    int first_input;
    const char *callees[2]; /* attributes, each a symbol or a list of them; none if the op has regions */
} FlowForm;

static const FlowForm FLOW_FORMS[] = {
    {OP_CALL, false, 0, {"callee"}},
    {OP_TF_PARTITIONED_CALL, false, 0, {"f"}},
    {OP_TF_STATEFUL_PARTITIONED_CALL, false, 0, {"f"}},
    {OP_TF_IF, false, 1, {"then_branch", "else_branch"}},
    {OP_TF_CASE, false, 1, {"branches"}},
    {OP_TF_WHILE, true, 0, {"cond", "body"}},
    {OP_TF_IF_REGION, false, 1},
    {OP_TF_CASE_REGION, false, 1},
    {OP_TF_WHILE_REGION, true, 0},
    {OP_TFL_WHILE, true, 0},
    {OP_TF_DEVICE_CLUSTER, false, 0},
    {OP_TF_DEVICE_LAUNCH, false, 0},
};

static const FlowForm *form_of(const Op *op)
{
    for (int i = 0; i < COUNT_OF(FLOW_FORMS); i++)
        if ((int)FLOW_FORMS[i].kind == op->kind)
            return &FLOW_FORMS[i];
    return NULL;
}

bool is_function_call(const Op *op)
{
    return op->kind == OP_CALL || op->kind == OP_TF_PARTITIONED_CALL || op->kind == OP_TF_STATEFUL_PARTITIONED_CALL;
}

Status drop_forwarded_arguments(Context *cx, Op *op)
{
    Op *yield = op->kind == OP_TF_WHILE_REGION ? op_body(op, 0)->last : NULL;
    for (int i = yield ? yield->operands.count - 1 : 0; i > 0; i--) {
        if (op_operand(yield, i) != yield->block->arguments.at[i - 1])
            return op_error(cx, op, "changes value %d in its condition, which is not supported", i - 1);
        op_erase_operand(yield, i);
    }
    return STATUS_OK;
}

static bool block_fits(const Flow *flow, int index)
{
    const Block *block = flow->blocks[index];
    return block && !block->next && block->last && block->arguments.count == flow_inputs(flow).count &&
           block->last->operands.count == (index < flow_first_yielding(flow) ? 1 : flow->op->results.count);
}

bool flow_of(const Editor *editor, Op *op, Flow *flow)
{
    const FlowForm *form = form_of(op);
    if (!form || op->operands.count < form->first_input || (form->loops && op->operands.count != op->results.count))
        return false;
    VECTOR(Block *) blocks = {0};
    for (int i = 0; i < op->region_count; i++)
        PUSH(editor->scratch, blocks, op_body(op, i));
    for (int i = 0; i < 2 && form->callees[i]; i++) {
        const Attribute *named = op_attribute(op, form->callees[i]);
        bool several = named->kind == ATTRIBUTE_LIST;
        for (int j = 0; j < (several ? named->count : 1); j++) {
            const Op *function = function_named_by(editor, several ? named->items[j] : named);
            PUSH(editor->scratch, blocks, function ? op_body(function, 0) : NULL);
        }
    }
    *flow = (Flow){editor, op, form->loops, form->first_input, blocks.count, blocks.at};
    for (int i = 0; i < flow->count; i++)
        if (!block_fits(flow, i))
            return false;
    return flow->count > flow_first_yielding(flow);
}

void flow_add_input(const Flow *flow, Value *value)
{
    op_add_operand(flow->editor->cx, flow->op, value);
    for (int i = 0; i < flow->count; i++)
        block_add_argument(flow->editor->cx, flow->blocks[i], value->type, NULL);
}

void flow_erase_input(const Flow *flow, int index)
{
    op_erase_operand(flow->op, flow->first_input + index);
    for (int i = 0; i < flow->count; i++)
        if (flow->op->region_count)
            block_erase_argument(flow->blocks[i], index);
        else
            function_erase_argument(flow->editor, flow->blocks[i]->region->owner, index);
}

void flow_erase_result(const Flow *flow, int index)
{
    op_erase_result(flow->op, index);
    for (int i = flow_first_yielding(flow); i < flow->count; i++)
        if (flow->op->region_count)
            op_erase_operand(flow->blocks[i]->last, index);
        else
            function_erase_result(flow->editor, flow->blocks[i]->region->owner, index);
}

void flow_update_types(const Flow *flow)
{
    for (int i = 0; !flow->op->region_count && i < flow->count; i++)
        function_update_type(flow->editor, flow->blocks[i]->region->owner);
}

void for_each_link(const Editor *editor, Op *op, void (*link)(void *user, Value *from, Value *to), void *user)
{
    Flow flow = {0};
    bool flows = flow_of(editor, op, &flow);
    for (int i = 0; (flows ? flow.loops : only_forwards(op)) && i < op->results.count; i++)
        link(user, op_operand(op, i), op->results.at[i]);
    for (int i = 0; flows && i < flow.count; i++) {
        const Block *block = flow.blocks[i];
        for (int j = 0; j < block->arguments.count; j++)
            link(user, flow_inputs(&flow).at[j], block->arguments.at[j]);
        for (int j = 0; i >= flow_first_yielding(&flow) && j < op->results.count; j++)
            link(user, op_operand(block->last, j), op->results.at[j]);
    }
}

typedef struct {
    Editor *editor;
    bool (*matches)(const Op *op);
    Map taken; /* functions */
    OpList callers;
    int copies;
} Separation;

static void add_callers(Separation *separation, Op *root)
{
    OpList found = ops_matching(separation->editor->scratch, root, separation->matches);
    for (int i = 0; i < found.count; i++)
        PUSH(separation->editor->scratch, separation->callers, found.at[i]);
}

static const Attribute *own_callee(Separation *separation, const Attribute *symbol)
{
    Editor *editor = separation->editor;
    Op *function = function_named_by(editor, symbol);
    if (symbol_is_private(function) && !map_get(&separation->taken, function)) {
        map_put(editor->scratch, &separation->taken, function, function);
        return symbol;
    }
    Op *copy = op_clone(editor->cx, function, editor->scratch, &(Map){0});
    op_set_attribute(editor->cx, copy, "sym_visibility", attribute_string(editor->cx, "private"));
    add_symbol(editor, copy, symbol->name);
    map_put(editor->scratch, &separation->taken, copy, copy);
    add_callers(separation, copy);
    separation->copies++;
    return attribute_symbol(editor->cx, op_string(copy, "sym_name"));
}

static const Attribute *own_callees(Separation *separation, const Attribute *named)
{
    if (named->kind != ATTRIBUTE_LIST)
        return own_callee(separation, named);
    const Attribute **items = NEW_ARRAY(separation->editor->scratch, const Attribute *, named->count);
    for (int i = 0; i < named->count; i++)
        items[i] = own_callee(separation, named->items[i]);
    return attribute_list(separation->editor->cx, items, named->count);
}

Status separate_callees(Editor *editor, bool (*matches)(const Op *op))
{
    Separation separation = {editor, matches};
    add_callers(&separation, editor->module);
    for (int i = 0; i < separation.callers.count; i++) {
        Op *op = separation.callers.at[i];
        Flow flow;
        if (!flow_of(editor, op, &flow))
            continue;
        if (separation.copies > MOST_COPIED_FUNCTIONS)
            return op_error(editor->cx, op, "is recursive, or needs more than %d copies of functions",
                            MOST_COPIED_FUNCTIONS);
        const FlowForm *form = form_of(op);
        for (int j = 0; j < 2 && form->callees[j]; j++)
            op_set_attribute(editor->cx, op, form->callees[j],
                             own_callees(&separation, op_attribute(op, form->callees[j])));
    }
    return STATUS_OK;
}
