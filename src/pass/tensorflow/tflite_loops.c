/* Gives the regions of each tfl.while functions of their own, as a file has subgraphs. */
#include "pass/general/outline.h"
#include "pass/pass.h"

static bool needs_outlining(const Op *op)
{
    if (op->kind != OP_TFL_WHILE)
        return false;
    for (int i = 0; i < 2; i++)
        if (!sole_call(op_body(op, i)) || op_body(op, i)->first->operands.count != op->operands.count)
            return true;
    return false;
}

/* The operands that a tfl.while has beyond its regions' arguments are values that the regions capture. */
static void outline_loop(Editor *editor, Op *loop)
{
    int carried = op_body(loop, 1)->arguments.count, listed = loop->operands.count - carried;
    Values captures = outlining_arguments(editor, loop, values_range(loop->operands, carried, listed));
    Builder builder = builder_before(editor, loop);
    for (int i = 0; i < 2; i++) {
        Types arguments = values_types(editor->scratch, op_body(loop, i)->arguments);
        Values returned = values_range(captures, listed, i ? captures.count - listed : 0);
        Op *function =
            outline_region(editor, &loop->regions[i], i ? "tfl.while_body" : "tfl.while_cond", captures, returned);
        Builder inner = builder_at_end(&builder, build_block(&builder, loop, i, arguments));
        Op *call = build_call(&inner, function, values_join(&inner, inner.block->arguments, captures));
        build_op(&inner, OP_TFL_YIELD, call->results, NO_TYPES, NULL, 0);
    }
    for (int i = listed; i < captures.count; i++) {
        op_add_operand(editor->cx, loop, captures.at[i]);
        op_add_result(editor->cx, loop, captures.at[i]->type);
    }
}

static Status outline_loops(Editor *editor)
{
    OpList loops = ops_matching(editor->scratch, editor->module, needs_outlining);
    for (int i = 0; i < loops.count; i++)
        outline_loop(editor, loops.at[i]);
    return STATUS_OK;
}

Status outline_tflite_loops(Context *cx, Op *module, const char *options)
{
    return edit_module(cx, module, options, outline_loops);
}
