#include "ir/rewriter.h"

struct Worklist {
    Arena *arena;
    VECTOR(Op *) stack;
    VECTOR(Op *) fresh; /* queued by the current step, in order */
    Map queued;
};

static void enqueue(void *listener, Op *op)
{
    Worklist *worklist = listener;
    if (!op || map_get(&worklist->queued, op))
        return;
    map_put(worklist->arena, &worklist->queued, op, op);
    PUSH(worklist->arena, worklist->fresh, op);
}

static Status enqueue_visited(void *worklist, Op *op)
{
    enqueue(worklist, op);
    return STATUS_OK;
}

static Op *dequeue(Worklist *worklist)
{
    while (worklist->fresh.count)
        PUSH(worklist->arena, worklist->stack, worklist->fresh.at[--worklist->fresh.count]);
    if (!worklist->stack.count)
        return NULL;
    Op *op = worklist->stack.at[--worklist->stack.count];
    map_put(worklist->arena, &worklist->queued, op, NULL);
    return op;
}

static void enqueue_users(Worklist *worklist, const Value *value)
{
    FOR_EACH_USE (use, value)
        enqueue(worklist, use->user);
}

/* An op that loses a use may be dead, or down to the one use that a pattern waits for. */
static Status enqueue_producers(void *worklist, Op *op)
{
    for (int i = 0; i < op->operands.count; i++)
        enqueue(worklist, op_operand(op, i)->op);
    return STATUS_OK;
}

void rewriter_erase(Rewriter *rewriter, Op *op)
{
    op_walk(op, enqueue_producers, rewriter->worklist);
    enqueue_producers(rewriter->worklist, op);
    op_erase(op);
}

void rewriter_replace_uses(Rewriter *rewriter, Value *value, Value *replacement)
{
    enqueue_users(rewriter->worklist, value);
    enqueue(rewriter->worklist, value->op);
    value_replace_uses(value, replacement);
}

void rewriter_replace(Rewriter *rewriter, Op *op, Values replacements)
{
    assert(replacements.count == op->results.count);
    for (int i = 0; i < replacements.count; i++)
        if (op->results.at[i]->uses)
            rewriter_replace_uses(rewriter, op->results.at[i], replacements.at[i]);
    rewriter_erase(rewriter, op);
}

void rewriter_set_operand(Rewriter *rewriter, Op *op, int index, Value *value)
{
    enqueue(rewriter->worklist, op_operand(op, index)->op);
    op_set_operand(op, index, value);
    rewriter_changed(rewriter, op);
}

void rewriter_changed(Rewriter *rewriter, Op *op)
{
    enqueue(rewriter->worklist, op);
    for (int i = 0; i < op->results.count; i++)
        enqueue_users(rewriter->worklist, op->results.at[i]);
}

static bool apply(Rewriter *rewriter, const Pattern *pattern, Op *op)
{
    if (pattern->rewrite)
        return pattern->rewrite(rewriter, op);
    Value *replacement = pattern->replace(rewriter, op);
    if (replacement)
        rewriter_replace(rewriter, op, VALUES(replacement));
    return replacement != NULL;
}

Status apply_patterns(Context *cx, Op *root, const Pattern *patterns, int count, void *user)
{
    Worklist worklist = {.arena = arena_new(cx->heap)};
    Rewriter rewriter = {.builder = {cx, worklist.arena, .on_insert = enqueue, .listener = &worklist},
                         .user = user,
                         .worklist = &worklist};
    op_walk(root, enqueue_visited, &worklist);

    for (Op *op; rewriter.status == STATUS_OK && (op = dequeue(&worklist));) {
        if (!op->block || op == root || !op_contains(root, op))
            continue;
        if (op->traits & TRAIT_PURE && !(op->traits & TRAIT_TERMINATOR) && op_is_unused(op) && op_is_pure(op)) {
            rewriter_erase(&rewriter, op);
            continue;
        }
        rewriter.status = check_cancelled(cx, NULL);
        builder_move_before(&rewriter.builder, op);
        for (int i = 0; i < count && rewriter.status == STATUS_OK; i++)
            if ((patterns[i].kind == op->kind || patterns[i].kind == ANY_OP) && apply(&rewriter, &patterns[i], op))
                break;
    }
    arena_free(worklist.arena);
    return rewriter.status;
}
