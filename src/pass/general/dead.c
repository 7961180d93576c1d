#include "pass/general/dead.h"

#include "pass/general/match.h"
#include "pass/pass.h"

typedef struct {
    Context *cx;
    Arena *arena;
    bool changed;
} Sweep;

/* A slot is a result of the op, with the operands, block arguments and returned values that belong to it. */
static int argument_slot(const Op *op, int argument)
{
    return op->kind == OP_SORT ? argument / 2 : argument % op->results.count;
}

/* Which slots of a body that feeds its results back to its arguments are needed. */
typedef struct {
    Arena *arena;
    const Op *owner;
    const Block *body;
    bool *live;
    Map seen;
    VECTOR(Value *) pending;
} Liveness;

static Status need_operands(void *user, Op *op)
{
    Liveness *liveness = user;
    for (int i = 0; i < op->operands.count; i++)
        if (value_block(op_operand(op, i)) == liveness->body)
            PUSH(liveness->arena, liveness->pending, op_operand(op, i));
    return STATUS_OK;
}

static void need_op(Liveness *liveness, Op *op)
{
    if (map_get(&liveness->seen, op))
        return;
    map_put(liveness->arena, &liveness->seen, op, op);
    need_operands(liveness, op);
    op_walk(op, need_operands, liveness);
}

static void need_slot(Liveness *liveness, int slot)
{
    Value *returned = op_operand(liveness->body->last, slot);
    liveness->live[slot] = true;
    if (value_block(returned) == liveness->body)
        PUSH(liveness->arena, liveness->pending, returned);
}

static void follow_feedback(Arena *arena, const Op *owner, const Block *body, bool *live)
{
    Liveness liveness = {arena, owner, body, live};
    for (int i = 0; i < owner->results.count; i++)
        if (live[i])
            need_slot(&liveness, i);
    FOR_EACH_OP (op, body)
        if (op_has_effects(op))
            need_op(&liveness, op);
    while (liveness.pending.count) {
        const Value *value = liveness.pending.at[--liveness.pending.count];
        if (value->op)
            need_op(&liveness, value->op);
        else if (!live[argument_slot(owner, value->index)])
            need_slot(&liveness, argument_slot(owner, value->index));
    }
}

static bool all_live(const Op *op, const bool *live)
{
    for (int i = 0; i < op->results.count; i++)
        if (!live[i])
            return false;
    return true;
}

/* NULL where the op keeps all its slots. */
static bool *live_slots(Arena *arena, const Op *op)
{
    bool reduces = op->kind == OP_REDUCE || op->kind == OP_REDUCE_WINDOW;
    if (!op_is_control_flow(op) && !((reduces || op->kind == OP_SORT) && !op_is_unused(op)))
        return NULL;
    bool *live = NEW_ARRAY(arena, bool, op->results.count);
    for (int i = 0; i < op->results.count; i++)
        live[i] = op->results.at[i]->uses != NULL;
    if (op->kind == OP_WHILE || op->kind == OP_SORT) {
        Values tested = op_body(op, 0)->arguments;
        for (int i = 0; i < tested.count; i++)
            live[argument_slot(op, i)] |= tested.at[i]->uses != NULL;
    }
    if ((reduces || op->kind == OP_WHILE) && !all_live(op, live))
        follow_feedback(arena, op, op_body(op, op->region_count - 1), live);
    return all_live(op, live) ? NULL : live;
}

static void keep_live_operands(Sweep *sweep, Op *op, const bool *live, int slots)
{
    Values kept = {NEW_ARRAY(sweep->arena, Value *, op->operands.count)};
    for (int i = 0; i < op->operands.count; i++)
        if (live[i % slots])
            kept.at[kept.count++] = op_operand(op, i);
    op_set_operands(sweep->cx, op, kept);
}

static void keep_live_values(const Op *op, Values *values, const bool *live, bool arguments)
{
    int kept = 0;
    for (int i = 0; i < values->count; i++) {
        Value *value = values->at[i];
        if (live[arguments ? argument_slot(op, i) : i]) {
            value->index = kept;
            values->at[kept++] = value;
        } else {
            assert(!value->uses);
        }
    }
    values->count = kept;
}

static void sweep_inside(Sweep *sweep, Op *parent);

static void sweep_op(Sweep *sweep, Op *op)
{
    const bool *live = live_slots(sweep->arena, op);
    if (!live) {
        sweep_inside(sweep, op);
        return;
    }
    /* A loop's condition and a sort's comparator return a boolean, not the slots. */
    bool has_test = op->kind == OP_WHILE || op->kind == OP_SORT;
    for (int i = has_test; i < op->region_count; i++)
        keep_live_operands(sweep, op_body(op, i)->last, live, op->results.count);
    sweep_inside(sweep, op);
    for (int i = 0; i < op->region_count; i++)
        keep_live_values(op, &op_body(op, i)->arguments, live, true);
    if (op->kind != OP_IF && op->kind != OP_CASE)
        keep_live_operands(sweep, op, live, op->results.count);
    keep_live_values(op, &op->results, live, false);
    sweep->changed = true;
}

static void sweep_inside(Sweep *sweep, Op *parent)
{
    for (int i = 0; i < parent->region_count; i++)
        FOR_EACH_BLOCK (block, &parent->regions[i])
            FOR_EACH_OP_REVERSED (op, block) {
                if (!(op->traits & TRAIT_TERMINATOR) && op_is_unused(op) && !op_has_effects(op)) {
                    op_erase(op);
                    sweep->changed = true;
                } else if (op->region_count) {
                    sweep_op(sweep, op);
                }
            }
}

bool sweep_dead_code(Context *cx, Op *root)
{
    Sweep sweep = {cx, arena_new(cx->heap)};
    sweep_inside(&sweep, root);
    arena_free(sweep.arena);
    return sweep.changed;
}

Status eliminate_dead_code(Context *cx, Op *module, const char *options)
{
    (void)options;
    sweep_dead_code(cx, module);
    return STATUS_OK;
}

/* A carry goes by three names: in the condition, in the body and after the loop. */
static Value *carry_value(const Op *loop, int carry, int place)
{
    return place < 2 ? op_body(loop, place)->arguments.at[carry] : loop->results.at[carry];
}

static bool carry_is_constant(const Op *loop, int carry)
{
    const Value *initial = op_operand(loop, carry), *next = op_operand(op_body(loop, 1)->last, carry);
    return next == carry_value(loop, carry, 1) || next == initial;
}

static bool same_known_value(const Value *a, const Value *b)
{
    return a == b || (known_elements(a) && known_elements(a) == known_elements(b));
}

/* They start equal, and one op that treats them alike keeps them so. */
static bool carries_agree(const Op *loop, int first, int second)
{
    const Op *yield = op_body(loop, 1)->last;
    const Value *a = op_operand(yield, first), *b = op_operand(yield, second);
    if (!same_known_value(op_operand(loop, first), op_operand(loop, second)))
        return false;
    if (a == b)
        return true;
    if (!a->op || !b->op || a->op->kind != b->op->kind || a->op->attributes != b->op->attributes ||
        a->type != b->type || a->index != b->index || a->op->operands.count != b->op->operands.count ||
        a->op->region_count || !(a->op->traits & TRAIT_PURE))
        return false;
    for (int i = 0; i < a->op->operands.count; i++) {
        const Value *x = op_operand(a->op, i), *y = op_operand(b->op, i);
        if (!same_known_value(x, y) && !(x == carry_value(loop, first, 1) && y == carry_value(loop, second, 1)))
            return false;
    }
    return true;
}

/* -1 for none. Twins lie close together, and a full search would be quadratic. */
static int earlier_twin(const Op *loop, int carry)
{
    enum { FURTHEST_TWIN = 32 };
    for (int i = (int)max64(0, carry - FURTHEST_TWIN); i < carry; i++)
        if (carries_agree(loop, i, carry) && !carry_is_constant(loop, i))
            return i;
    return -1;
}

static Status bypass_in_loop(void *changed, Op *loop)
{
    for (int i = 0; loop->kind == OP_WHILE && i < loop->operands.count; i++) {
        bool constant = carry_is_constant(loop, i);
        int twin = constant ? -1 : earlier_twin(loop, i);
        for (int place = 0; (constant || twin >= 0) && place < 3; place++) {
            Value *value = carry_value(loop, i, place);
            Value *replacement = constant ? op_operand(loop, i) : carry_value(loop, twin, place);
            if (value->uses && value->type == replacement->type) {
                value_replace_uses(value, replacement);
                *(bool *)changed = true;
            }
        }
    }
    return STATUS_OK;
}

bool bypass_idle_carries(Op *root)
{
    bool changed = false;
    op_walk(root, bypass_in_loop, &changed);
    return changed;
}
