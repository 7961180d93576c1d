/* The ops that prepare an embedding's minibatches need the key of the program that will consume them. */
#include "pass/tensorflow_device/device.h"
#include "pass/tensorflow_device/effects.h"

static bool wants_key(const Op *op)
{
    return op_attribute(op, "mini_batch_splits") || op_attribute(op, "mini_batch_in_csr");
}

static bool is_compilation(const Op *op)
{
    return op->kind == OP_TF_TPU_COMPILE_MLIR && op->results.count > 1;
}

/* The op of `block` that is or holds `op`, or NULL. */
static Op *ancestor_in(const Block *block, Op *op)
{
    while (op && op->block != block)
        op = op_parent(op);
    return op;
}

/* In the innermost block around `op` that has one: the last before it, or else the first after it. */
static Op *nearest_compilation(OpList compilations, Op *op, Block **block, bool *comes_first)
{
    for (Op *own = op; own->kind != OP_FUNC && own->block; own = op_parent(own)) {
        Op *found = NULL;
        bool passed = false;
        for (Op *other = own->block->first; other && !(passed && found); other = other->next) {
            passed |= other == own;
            for (int i = 0; other != own && i < compilations.count; i++)
                if (op_contains(other, compilations.at[i]) && !(passed && found)) {
                    found = compilations.at[i];
                    *comes_first = !passed;
                }
        }
        *block = own->block;
        if (found)
            return found;
    }
    return NULL;
}

/* Returns the key from the launches and replicates around it, out to `block`. Every replica has the same one. */
static Status export_key(Context *cx, Value **key, const Block *block)
{
    while ((*key)->op->block != block) {
        Op *owner = op_parent((*key)->op), *end = (*key)->op->block->last;
        int copies = 1, index = 0;
        if (owner->kind == OP_TF_DEVICE_REPLICATE)
            TRY(count_replicas(cx, owner, &copies));
        else if (owner->kind != OP_TF_DEVICE_LAUNCH)
            return op_error(cx, owner, "hides a program's key from the ops that need it");
        while (index < end->operands.count && op_operand(end, index) != *key)
            index++;
        if (index == end->operands.count)
            op_add_operand(cx, end, *key);
        while (owner->results.count < end->operands.count * copies)
            op_add_result(cx, owner, (*key)->type);
        *key = owner->results.at[(ptrdiff_t)index * copies];
    }
    return STATUS_OK;
}

static bool must_follow(Builder *builder, const Editor *editor, Op *op, OpList moved)
{
    Values inputs = inputs_of(builder, op);
    for (int i = 0; i < moved.count; i++) {
        for (int j = 0; j < inputs.count; j++)
            if (inputs.at[j]->op == moved.at[i])
                return true;
        if (effects_conflict(editor, moved.at[i], op))
            return true;
    }
    return false;
}

/* Ends an open launch, which returns the values that are used outside it. */
static void close_launch(const Editor *editor, Op *launch)
{
    Builder builder = builder_before(editor, launch);
    builder = builder_at_end(&builder, op_body(launch, 0));
    VECTOR(Value *) returned = {0};
    FOR_EACH_OP (op, builder.block)
        for (int i = 0; i < op->results.count; i++) {
            Value *inner = op->results.at[i], *outer = NULL;
            FOR_EACH_USE (use, inner) {
                if (op_contains(launch, use->user))
                    continue;
                outer = outer ? outer : op_add_result(editor->cx, launch, inner->type);
                op_set_operand(use->user, use->index, outer);
            }
            if (outer)
                PUSH(editor->scratch, returned, inner);
        }
    build_op(&builder, OP_TF_DEVICE_RETURN, (Values){returned.at, returned.count}, NO_TYPES, NULL, 0);
}

/* Gives the ops that want a key, and those that depend on them, a launch of their own right after this one. */
static Op *split_launch(const Editor *editor, Op *launch)
{
    Block *body = op_body(launch, 0);
    Builder end = builder_before(editor, body->last), builder = builder_before(editor, launch);
    for (int i = launch->results.count - 1; i >= 0; i--) {
        value_replace_uses(launch->results.at[i],
                           tf_cast(&end, op_operand(body->last, i), launch->results.at[i]->type));
        op_erase_result(launch, i);
    }
    op_erase(body->last);
    builder.before = launch->next;
    Op *second = build_op(&builder, OP_TF_DEVICE_LAUNCH, NO_VALUES, NO_TYPES, launch->attributes, 1);
    Block *rest = build_block(&builder, second, 0, NO_TYPES);
    OpList moved = {0};
    FOR_EACH_OP (op, body)
        if (wants_key(op) || op_holds(op, wants_key) || must_follow(&builder, editor, op, moved)) {
            PUSH(editor->scratch, moved, op);
            op_insert(op, rest, NULL);
        }
    close_launch(editor, launch);
    close_launch(editor, second);
    return second;
}

/* Takes along the ops in between that depend on it. */
static Status move_after(const Editor *editor, Op *first, Op *last)
{
    Builder builder = builder_before(editor, first);
    OpList moved = {0};
    PUSH(editor->scratch, moved, first);
    for (Op *op = first->next; op != last; op = op->next)
        if (must_follow(&builder, editor, op, moved))
            PUSH(editor->scratch, moved, op);
    if (must_follow(&builder, editor, last, moved))
        return op_error(editor->cx, last, "compiles a program from the results of an op that needs its key");
    for (int i = moved.count - 1; i >= 0; i--)
        op_insert(moved.at[i], last->block, last->next);
    return STATUS_OK;
}

static Status pass_keys(Editor *editor)
{
    OpList ops = ops_matching(editor->scratch, editor->module, wants_key);
    OpList compilations = ops_matching(editor->scratch, editor->module, is_compilation);
    for (int i = 0; i < ops.count; i++) {
        Op *op = ops.at[i];
        Block *block = NULL;
        bool comes_first = false;
        Op *compilation = nearest_compilation(compilations, op, &block, &comes_first);
        if (!compilation)
            continue;
        if (op->operands.count == 0)
            return op_error(editor->cx, op, "has no operand for the program's key");
        Value *key = compilation->results.at[1];
        TRY(export_key(editor->cx, &key, block));
        Op *outer = ancestor_in(block, op);
        if (!comes_first)
            TRY(move_after(editor,
                           outer != op && outer->kind == OP_TF_DEVICE_LAUNCH ? split_launch(editor, outer) : outer,
                           key->op));
        op_set_operand(op, 0, key);
    }
    return STATUS_OK;
}

Status pass_program_keys(Context *cx, Op *module, const char *options)
{
    return edit_module(cx, module, options, pass_keys);
}
