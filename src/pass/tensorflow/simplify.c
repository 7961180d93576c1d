/* Clears away what hides a value's source, so that later passes see which variable, table or list an op takes. */
#include "pass/tensorflow/build.h"

/* A tensor keeps its type, which may say more or less than its source's. For a handle that does not matter. */
static void bypass(Value *value, Value *source)
{
    bool is_handle = is_resource(value->type) || is_tensor_list(value->type);
    FOR_EACH_USE (use, value)
        if (value->type == source->type ||
            (is_handle && use->user->kind != OP_FUNC_RETURN && use->user->kind != OP_CALL))
            op_set_operand(use->user, use->index, source);
}

static void bypass_idle_carry(const Flow *loop, int index)
{
    Value *initial = op_operand(loop->op, index), *argument = loop->blocks[1]->arguments.at[index];
    if (forwarded_source(op_operand(loop->blocks[1]->last, index)) != argument)
        return;
    Builder builder = builder_before(loop->editor, loop->op);
    Value *copies[] = {loop->op->results.at[index], loop->blocks[0]->arguments.at[index], argument};
    for (int i = 0; i < COUNT_OF(copies); i++) {
        bypass(copies[i], initial);
        if (copies[i]->uses)
            value_replace_uses(copies[i], tf_cast(&builder, initial, copies[i]->type));
    }
    flow_erase_result(loop, index);
    flow_erase_input(loop, index);
}

static void bypass_common_result(const Flow *branch, int index)
{
    Value *result = branch->op->results.at[index], *common = op_operand(branch->blocks[0]->last, index);
    bool is_common = value_block(common) != branch->blocks[0];
    for (int i = 1; i < branch->count; i++)
        is_common &= op_operand(branch->blocks[i]->last, index) == common;
    if (is_common)
        bypass(result, common);
    if (!result->uses)
        flow_erase_result(branch, index);
}

static Block *taken_block(const Flow *flow)
{
    int64_t selector;
    if (flow->first_input == 0)
        return flow->loops ? NULL : flow->blocks[0];
    if (!tf_known_number(flow->editor->scratch, op_operand(flow->op, 0), &selector))
        return NULL;
    if (flow->op->kind == OP_TF_IF_REGION)
        return flow->blocks[selector == 0];
    return flow->blocks[selector < 0 || selector >= flow->count ? flow->count - 1 : selector];
}

static Status simplify_op(void *user, Op *op)
{
    const Editor *editor = user;
    for (int i = 0; only_forwards(op) && i < op->results.count; i++)
        bypass(op->results.at[i], op_operand(op, i));
    TRY(drop_forwarded_arguments(editor->cx, op));
    Flow flow;
    if (!op->region_count || !flow_of(editor, op, &flow))
        return STATUS_OK;
    Block *taken = taken_block(&flow);
    if (taken) {
        Values results = build_moved(&(Builder){.block = op->block, .before = op}, taken);
        for (int i = 0; i < results.count; i++)
            bypass(op->results.at[i], results.at[i]);
        replace_with_casts(editor, op, results);
        return STATUS_OK;
    }
    for (int i = op->results.count - 1; i >= 0; i--)
        (flow.loops ? bypass_idle_carry : bypass_common_result)(&flow, i);
    return STATUS_OK;
}

static void erase_unused_ops(Op *parent)
{
    for (int i = 0; i < parent->region_count; i++)
        FOR_EACH_BLOCK (block, &parent->regions[i])
            FOR_EACH_OP_REVERSED (op, block)
                if (op_is_unused(op) && is_removable(op))
                    op_erase(op);
                else
                    erase_unused_ops(op);
}

Status simplify_tensorflow(Context *cx, Op *module, const char *options)
{
    TRY(edit_each_op(cx, module, options, simplify_op));
    erase_unused_ops(module);
    return STATUS_OK;
}
