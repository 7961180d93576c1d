/* Loop simplification: unrolling, and moving code across a loop's boundary. */
#include "pass/general/dead.h"
#include "pass/general/rules.h"
#include "pass/pass.h"

/* Enough for the rounds of a random number generator and the pivots of a small matrix. */
enum { MOST_UNROLLED_TRIPS = 16, MOST_UNROLLED_OPS = 400 };

typedef struct {
    Builder builder;
    bool changed;
} LoopPass;

/* Ops that become kernels of their own cost much to compile again, and gain nothing from it. */
static Status weigh_op(void *weight, Op *op)
{
    bool heavy = op->kind == OP_WHILE || op->kind == OP_DOT_GENERAL || op->kind == OP_CONVOLUTION ||
                 op->kind == OP_SORT || op->kind == OP_CUSTOM_CALL || op->kind == OP_CALL;
    *(int64_t *)weight += heavy ? MOST_UNROLLED_OPS : op->kind != OP_CONSTANT;
    return STATUS_OK;
}

static bool can_unroll(Op *loop, int64_t trips)
{
    if (trips < 0 || trips > MOST_UNROLLED_TRIPS)
        return false;
    FOR_EACH_OP (op, op_body(loop, 0))
        if (op_has_effects(op))
            return false;
    const Block *body = op_body(loop, 1);
    for (int i = 0; i < loop->operands.count; i++) {
        const Type *type = op_operand(loop, i)->type;
        if (body->arguments.at[i]->type != type || op_operand(body->last, i)->type != type ||
            loop->results.at[i]->type != type)
            return false;
    }
    int64_t weight = 0;
    op_walk(loop, weigh_op, &weight);
    return trips <= 1 || trips * weight <= MOST_UNROLLED_OPS;
}

static Status unroll_if_short(void *user, Op *loop)
{
    LoopPass *pass = user;
    int64_t trips = loop->kind == OP_WHILE ? loop_trip_count(loop) : -1;
    if (!can_unroll(loop, trips))
        return STATUS_OK;
    builder_move_before(&pass->builder, loop);
    Values carries = loop->operands;
    for (int64_t trip = 0; trip < trips; trip++)
        carries = build_inlined(&pass->builder, op_body(loop, 1), carries);
    for (int i = 0; i < carries.count; i++)
        value_replace_uses(loop->results.at[i], carries.at[i]);
    op_erase(loop);
    pass->changed = true;
    return STATUS_OK;
}

static bool is_expansion(const Value *value)
{
    return defined_by(value, OP_BROADCAST_IN_DIM) || defined_by(value, OP_IOTA) || known_splat(value);
}

/* Whether computing it on each trip, inside its users, beats reading a stored copy. */
static bool is_cheaper_inside(const Op *op)
{
    if (op_is_view(op) || op->kind == OP_CONSTANT)
        return true;
    if ((op->kind != OP_CONVERT && op->kind != OP_COMPARE) || value_rank(op_result(op)) == 0)
        return false;
    if (op->kind == OP_COMPARE)
        return is_expansion(op_operand(op, 0)) && is_expansion(op_operand(op, 1));
    return type_element(op_result(op)->type)->bits > type_element(op_operand(op, 0)->type)->bits;
}

typedef struct {
    const Block *block;
    Map outside; /* from the invariant values of the block to their copies before the loop */
} Hoisting;

/* A loop within might not end, and the loop around it might not start. */
static Status require_invariant(void *user, Op *op)
{
    const Hoisting *hoisting = user;
    for (int i = 0; i < op->operands.count; i++)
        if (value_block(op_operand(op, i)) == hoisting->block && !map_get(&hoisting->outside, op_operand(op, i)))
            return STATUS_ERROR;
    return op->kind == OP_WHILE ? STATUS_ERROR : STATUS_OK;
}

/* Copies all that is invariant; what stays in use inside leaves its copy dead. */
static void hoist_from(LoopPass *pass, const Block *block)
{
    Hoisting hoisting = {block};
    FOR_EACH_OP (op, block) {
        if (op == block->last || require_invariant(&hoisting, op) != STATUS_OK ||
            op_walk(op, require_invariant, &hoisting) != STATUS_OK || op_has_effects(op))
            continue;
        Op *copy = op_clone(pass->builder.cx, op, pass->builder.scratch, &hoisting.outside);
        builder_insert(&pass->builder, copy);
        if (is_cheaper_inside(op))
            continue;
        for (int i = 0; i < op->results.count; i++)
            value_replace_uses(op->results.at[i], copy->results.at[i]);
        op_erase(op);
    }
}

/* A broadcast or iota from outside would have to be stored. */
static Status copy_expansions_in(void *user, Op *op)
{
    LoopPass *pass = user;
    if (!op_is_control_flow(op_parent(op)))
        return STATUS_OK;
    for (int i = 0; i < op->operands.count; i++) {
        const Value *value = op_operand(op, i);
        if (!is_expansion(value) || value->op->kind == OP_CONSTANT || value->op->block == op->block)
            continue;
        Op *copy = op_clone(pass->builder.cx, value->op, pass->builder.scratch, &(Map){0});
        op_insert(copy, op->block, op);
        op_set_operand(op, i, op_result(copy));
    }
    return STATUS_OK;
}

static Status hoist_invariants(void *user, Op *loop)
{
    LoopPass *pass = user;
    if (loop->kind != OP_WHILE)
        return STATUS_OK;
    builder_move_before(&pass->builder, loop);
    hoist_from(pass, op_body(loop, 0));
    hoist_from(pass, op_body(loop, 1));
    return STATUS_OK;
}

static Status run_loop_pass(LoopPass *pass, Op *module, const char *options)
{
    /* Unrolling one level may reveal the trip counts of the next. */
    enum { ROUNDS = 3 };
    Context *cx = pass->builder.cx;
    TRY(eliminate_common_subexpressions(cx, module, ""));
    bypass_idle_carries(module);
    sweep_dead_code(cx, module);
    for (int round = 0; round < ROUNDS; round++) {
        pass->changed = false;
        op_walk(module, unroll_if_short, pass);
        if (!pass->changed)
            break;
        TRY(canonicalize_module(cx, module, options));
    }
    op_walk(module, hoist_invariants, pass);
    op_walk(module, copy_expansions_in, pass);
    sweep_dead_code(cx, module);
    return eliminate_common_subexpressions(cx, module, "");
}

Status simplify_loops(Context *cx, Op *module, const char *options)
{
    if (!op_holds_kind(module, OP_WHILE))
        return STATUS_OK;
    LoopPass pass = {{cx, arena_new(cx->heap)}};
    Status status = run_loop_pass(&pass, module, options);
    arena_free(pass.builder.scratch);
    return status;
}
