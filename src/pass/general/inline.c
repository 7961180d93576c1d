/* Inlining, from the public functions downwards, so that each op of the result is copied once. */
#include "pass/general/inline.h"

#include "dialect/ops.h"
#include "ir/builder.h"
#include "ir/symbol.h"
#include "pass/general/symbols.h"
#include "pass/pass.h"
#include "support/limits.h"

typedef struct Function Function;
struct Function {
    Op *op;
    VECTOR(Function *) callers; /* one for each call */
    int open_calls;             /* those that stay above zero lead into recursion */
    int64_t size;               /* with the calls inlined */
};

typedef struct {
    Context *cx;
    Arena *arena;
    Map functions; /* by name */
    Function *current;
    int64_t ops_left;
    VECTOR(Op *) calls;
    const Location *call_site;
    bool follows_composites;
} Inliner;

static Function *function_named(const Inliner *inliner, const char *name)
{
    return map_get(&inliner->functions, intern(inliner->cx, name));
}

static bool have_types(Values values, Types types)
{
    for (int i = 0; i < values.count && i < types.count; i++)
        if (values.at[i]->type != types.at[i])
            return false;
    return values.count == types.count;
}

/* TensorFlow's call may know more or less of shapes than its function does, and then stays. */
static Function *partitioned_callee(const Inliner *inliner, const Op *op)
{
    Function *callee = function_named(inliner, op_string(op, "f"));
    const Type *type = callee ? op_attribute(callee->op, "function_type")->type : NULL;
    return type && have_types(op->operands, type->members) && have_types(op->results, type->results) ? callee : NULL;
}

static Function *callee_of(const Inliner *inliner, const Op *op)
{
    if (op->kind == OP_TF_PARTITIONED_CALL)
        return partitioned_callee(inliner, op);
    if (op->kind == OP_COMPOSITE && inliner->follows_composites)
        return function_named(inliner, op_string(op, "decomposition"));
    return op->kind == OP_CALL ? function_named(inliner, op_string(op, "callee")) : NULL;
}

static Status count_op(void *user, Op *op)
{
    Inliner *inliner = user;
    Function *callee = callee_of(inliner, op);
    inliner->current->size++;
    if (callee) {
        inliner->current->open_calls++;
        PUSH(inliner->arena, callee->callers, inliner->current);
    }
    return STATUS_OK;
}

static void study_calls(Inliner *inliner, Op *module)
{
    VECTOR(Function *) functions = {0}, closed = {0};
    FOR_EACH_OP (op, op_body(module, 0))
        if (op->kind == OP_FUNC) {
            Function *function = NEW(inliner->arena, Function);
            function->op = op;
            map_put(inliner->arena, &inliner->functions, intern(inliner->cx, op_string(op, "sym_name")), function);
            PUSH(inliner->arena, functions, function);
        }
    for (int i = 0; i < functions.count; i++) {
        inliner->current = functions.at[i];
        op_walk(inliner->current->op, count_op, inliner);
        if (!inliner->current->open_calls)
            PUSH(inliner->arena, closed, inliner->current);
    }
    for (int i = 0; i < closed.count; i++)
        for (int j = 0; j < closed.at[i]->callers.count; j++) {
            Function *caller = closed.at[i]->callers.at[j];
            caller->size = min64(caller->size + closed.at[i]->size, INT64_MAX / 2);
            if (--caller->open_calls == 0)
                PUSH(inliner->arena, closed, caller);
        }
}

static bool can_inline(const Op *call, const Function *callee)
{
    const Block *body = callee && !callee->open_calls ? op_body(callee->op, 0) : NULL;
    if (!body || body->next || op_attribute(callee->op, "no_inline") || op_attribute(call, "no_inline"))
        return false;
    return body->last && (body->last->kind == OP_FUNC_RETURN || body->last->kind == OP_RETURN);
}

static Status note_call(void *user, Op *op)
{
    Inliner *inliner = user;
    if (can_inline(op, callee_of(inliner, op)))
        PUSH(inliner->arena, inliner->calls, op);
    return STATUS_OK;
}

static void adopt(void *user, Op *op)
{
    Inliner *inliner = user;
    if (inliner->call_site)
        op->loc = op->loc ? location_call_site(inliner->cx, op->loc, inliner->call_site) : inliner->call_site;
    note_call(inliner, op);
}

/* Beyond the limit, the frames between the outer ones and the op's own are left out. */
static const Location *call_site_of(const Op *call)
{
    int depth = 0;
    for (const Location *loc = call->loc; loc && loc->kind == LOCATION_CALL_SITE; loc = loc->caller)
        if (++depth == DEEPEST_CALL_SITE)
            return call->loc->caller;
    return call->loc;
}

static Status inline_call(Inliner *inliner, Op *call)
{
    TRY(check_cancelled(inliner->cx, NULL));
    int depth = 0;
    for (const Op *outer = call; outer; outer = op_parent(outer))
        depth++;
    if (depth > DEEPEST_INLINED_REGION)
        return op_error(inliner->cx, call, "would nest regions more than %d deep if inlined", DEEPEST_INLINED_REGION);

    Builder builder = {inliner->cx, inliner->arena, .on_insert = adopt, .listener = inliner};
    builder_move_before(&builder, call);
    inliner->call_site = call_site_of(call);
    Values results = build_inlined(&builder, op_body(callee_of(inliner, call)->op, 0), call->operands);
    for (int i = 0; i < results.count; i++)
        value_replace_uses(call->results.at[i], results.at[i]);
    op_erase(call);
    return STATUS_OK;
}

static Status inline_into(void *user, Op *function)
{
    Inliner *inliner = user;
    if (function->kind != OP_FUNC)
        return STATUS_OK;
    op_walk(function, note_call, inliner);
    for (int i = 0; i < inliner->calls.count; i++) {
        inliner->ops_left -= callee_of(inliner, inliner->calls.at[i])->size;
        if (inliner->ops_left < 0)
            return op_error(inliner->cx, inliner->calls.at[i], "would grow the program past %d ops if inlined",
                            MOST_INLINED_OPS);
    }
    /* In program order, so that no use is moved twice. */
    for (int i = 0; i < inliner->calls.count; i++)
        TRY(inline_call(inliner, inliner->calls.at[i]));
    inliner->calls.count = 0;
    return STATUS_OK;
}

Status check_call_growth(Context *cx, Op *function)
{
    if (!function->next && !function->previous)
        return STATUS_OK;
    Inliner inliner = {cx, arena_new(cx->heap), .follows_composites = true};
    study_calls(&inliner, op_parent(function));
    int64_t size = function_named(&inliner, op_string(function, "sym_name"))->size;
    arena_free(inliner.arena);
    return size > MOST_CALLED_OPS ? op_error(cx, function, "would run over %d ops through its calls", MOST_CALLED_OPS)
                                  : STATUS_OK;
}

Status inline_calls(Context *cx, Op *module, const char *options)
{
    (void)options;
    Inliner inliner = {cx, arena_new(cx->heap), .ops_left = MOST_INLINED_OPS};
    study_calls(&inliner, module);
    Status status = prune_symbols(cx, module, inline_into, &inliner);
    arena_free(inliner.arena);
    return status;
}

Status allow_inlining(void *cx, Op *op)
{
    if (op->kind == OP_FUNC || op->kind == OP_CALL)
        op_set_attribute(cx, op, "no_inline", NULL);
    return STATUS_OK;
}
