/* Common subexpression elimination. */
#include "dialect/tf/types.h"
#include "pass/general/match.h"
#include "pass/pass.h"

/* The ops seen so far in a block, and in those around it that it may use. */
typedef struct Scope {
    Set ops;
    const struct Scope *outer;
} Scope;

typedef struct {
    const Op *outer;
    uint64_t hash;
} BodyHash;

static Status hash_inner_op(void *user, Op *op)
{
    BodyHash *body = user;
    body->hash = hash_pointer(hash_combine(body->hash, (uint64_t)op->kind), op->attributes);
    for (int i = 0; i < op->operands.count; i++)
        if (!op_contains(body->outer, value_block(op_operand(op, i))->region->owner))
            body->hash = hash_pointer(body->hash, op_operand(op, i));
    return STATUS_OK;
}

static uint64_t hash_op(Op *op)
{
    BodyHash body = {op, hash_pointer(hash_pointer((uint64_t)op->kind, op->attributes), op_result(op)->type)};
    if (op->traits & TRAIT_COMMUTES)
        return hash_pointer(body.hash, op_operand(op, 0)) + hash_pointer(body.hash, op_operand(op, 1));
    for (int i = 0; i < op->operands.count; i++)
        body.hash = hash_pointer(body.hash, op_operand(op, i));
    op_walk(op, hash_inner_op, &body);
    return body.hash;
}

typedef struct {
    Arena *arena;
    const Op *op;
    Map *twins; /* from the values inside `op` to those of the op that it is compared with */
} Comparison;

static bool same_value(const Comparison *comparison, const Value *a, const Value *b)
{
    return a == b || map_get(comparison->twins, a) == b;
}

static bool pair_values(const Comparison *comparison, Values a, Values b, bool inner)
{
    if (a.count != b.count)
        return false;
    for (int i = 0; i < a.count; i++) {
        if (a.at[i]->type != b.at[i]->type)
            return false;
        if (inner)
            map_put(comparison->arena, comparison->twins, a.at[i], b.at[i]);
    }
    return true;
}

static bool same_operands(const Comparison *comparison, const Op *a, const Op *b)
{
    if (a->traits & TRAIT_COMMUTES && same_value(comparison, op_operand(a, 0), op_operand(b, 1)) &&
        same_value(comparison, op_operand(a, 1), op_operand(b, 0)))
        return true;
    for (int i = 0; i < a->operands.count; i++)
        if (!same_value(comparison, op_operand(a, i), op_operand(b, i)))
            return false;
    return true;
}

static bool same_op(const Comparison *comparison, const Op *a, const Op *b)
{
    if (a->kind != b->kind || a->attributes != b->attributes || a->operands.count != b->operands.count ||
        a->region_count != b->region_count || !same_operands(comparison, a, b) ||
        !pair_values(comparison, a->results, b->results, a != comparison->op))
        return false;
    for (int i = 0; i < a->region_count; i++) {
        const Block *first = op_body(a, i), *second = op_body(b, i);
        if (!first || !second || first->next || second->next ||
            !pair_values(comparison, first->arguments, second->arguments, true))
            return false;
        const Op *x = first->first, *y = second->first;
        for (; x && y && same_op(comparison, x, y); x = x->next)
            y = y->next;
        if (x || y)
            return false;
    }
    return true;
}

static bool matches_op(const void *item, const void *key)
{
    Comparison comparison = *(const Comparison *)key;
    comparison.twins = &(Map){0};
    return same_op(&comparison, comparison.op, item);
}

static void merge_op(Arena *arena, Scope *scope, Op *op)
{
    uint64_t hash = hash_op(op);
    Op *twin = NULL;
    /* A view from outside a loop would have to be stored, where its own copy is free. */
    for (const Scope *in = scope; in && !twin; in = op_is_view(op) ? NULL : in->outer)
        twin = set_find(&in->ops, hash, matches_op, &(Comparison){arena, op});
    if (!twin) {
        set_add(arena, &scope->ops, hash, op);
        return;
    }
    for (int i = 0; i < op->results.count; i++)
        value_replace_uses(op->results.at[i], twin->results.at[i]);
    op_erase(op);
}

static void merge_inside(Arena *arena, Op *parent, const Scope *outer)
{
    for (int i = 0; i < parent->region_count; i++)
        FOR_EACH_BLOCK (block, &parent->regions[i]) {
            Scope scope = {.outer = op_is_control_flow(parent) ? outer : NULL};
            FOR_EACH_OP (op, block) {
                merge_inside(arena, op, &scope);
                /* Two empty tensor lists may go on to hold items of different shapes. */
                if (op->results.count && !op_has_effects(op) && !tf_type_is(op_result(op)->type, TF_TYPE_VARIANT))
                    merge_op(arena, &scope, op);
            }
        }
}

Status eliminate_common_subexpressions(Context *cx, Op *module, const char *options)
{
    (void)options;
    Arena *arena = arena_new(cx->heap);
    merge_inside(arena, module, NULL);
    arena_free(arena);
    return STATUS_OK;
}
