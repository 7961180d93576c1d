#include "pass/general/region_outline.h"

Values outlining_arguments(const Editor *editor, const Op *op, Values first)
{
    VECTOR(Value *) arguments = {0};
    Map listed = {0};
    for (int i = 0; i < first.count; i++) {
        PUSH(editor->scratch, arguments, first.at[i]);
        map_put(editor->scratch, &listed, first.at[i], first.at[i]);
    }
    Values captures = op_captures(editor->scratch, op);
    for (int i = 0; i < captures.count; i++)
        if (!value_constant(captures.at[i]) && !map_get(&listed, captures.at[i]))
            PUSH(editor->scratch, arguments, captures.at[i]);
    return (Values){arguments.at, arguments.count};
}

static Status take_inner_operands(void *inner_values, Op *op)
{
    for (int i = 0; i < op->operands.count; i++) {
        Value *inner = map_get(inner_values, op_operand(op, i));
        if (inner)
            op_set_operand(op, i, inner);
    }
    return STATUS_OK;
}

Op *outline_region(Editor *editor, Region *region, const char *name, Values captures, Values also_returned)
{
    Context *cx = editor->cx;
    Op *function = add_function(editor, name, region->owner->loc);
    function->position = region->owner->position;
    region_move(region, &function->regions[0]);
    Block *body = op_body(function, 0);
    Op *terminator = body->last;
    Builder builder = builder_before(editor, terminator);
    Op *ending = build_op(&builder, OP_FUNC_RETURN, terminator->operands, NO_TYPES, NULL, 0);
    op_erase(terminator);

    Map inner = {0};
    for (int i = 0; i < captures.count; i++)
        map_put(editor->scratch, &inner, captures.at[i], block_add_argument(cx, body, captures.at[i]->type, NULL));
    for (int i = 0; i < also_returned.count; i++)
        op_add_operand(cx, ending, also_returned.at[i]);
    Values outer = op_captures(editor->scratch, function);
    for (int i = outer.count - 1; i >= 0; i--)
        if (!map_get(&inner, outer.at[i]))
            op_insert(op_clone(cx, outer.at[i]->op, editor->scratch, &inner), body, body->first);
    op_walk(function, take_inner_operands, &inner);
    function_update_type(editor, function);
    return function;
}

Op *sole_call(const Block *block)
{
    Op *call = block->first;
    if (call->kind != OP_CALL || call->next != block->last || call->results.count != block->last->operands.count)
        return NULL;
    for (int i = 0; i < call->results.count; i++)
        if (call->results.at[i] != op_operand(block->last, i))
            return NULL;
    return call;
}
