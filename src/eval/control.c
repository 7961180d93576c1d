/* Ops that pass whole values on: calls, branches, loops, tuples and tokens. */
#include "eval/array.h"
#include "eval/rules.h"
#include "ir/symbol.h"

static Status adopt_results(Step *step)
{
    for (int i = 0; i < step->op->results.count; i++)
        step_adopt(step, step->results[i]);
    return STATUS_OK;
}

static Status run_branch(Step *step, int region, const Array *arguments)
{
    TRY(eval_region(step, region, arguments, step->results));
    return adopt_results(step);
}

Status eval_if(Step *step)
{
    return run_branch(step, array_index(step->operands[0], 0) ? 0 : 1, NULL);
}

Status eval_case(Step *step)
{
    int64_t index = array_index(step->operands[0], 0), last = step->op->region_count - 1;
    return run_branch(step, (int)(index < 0 || index > last ? last : index), NULL);
}

/* The work is done at once, and a future is its value. */
Status eval_async_start(Step *step)
{
    return run_branch(step, 0, op_body(step->op, 0)->arguments.count ? step_take_operands(step) : NULL);
}

Status eval_while(Step *step)
{
    int count = step->op->operands.count;
    Array *state = step_take_operands(step);
    for (;;) {
        Array condition;
        TRY(step_check_cancelled(step));
        for (int i = 0; i < count; i++)
            array_retain(state[i]);
        TRY(eval_region(step, 0, state, &condition));
        bool proceeds = array_index(condition, 0);
        array_release(step->evaluator, condition);
        if (!proceeds)
            break;
        TRY(eval_region(step, 1, state, state));
    }
    for (int i = 0; i < count; i++)
        step->results[i] = state[i];
    return adopt_results(step);
}

Status eval_call(Step *step)
{
    Context *cx = step->cx;
    Evaluator *evaluator = step->evaluator;
    const char *name = op_string(step->op, step->op->kind == OP_COMPOSITE ? "decomposition" : "callee");
    Op *callee = map_get(&evaluator->callees, step->op);
    if (!callee) {
        callee = symbol_find(step->op, name);
        if (!callee || callee->kind != OP_FUNC)
            return op_error(cx, step->op, "calls @%s, which is not a function of the module", name);
        map_put(evaluator->arena, &evaluator->callees, step->op, callee);
    }

    int known = cx->diagnostics.count;
    if (eval_callee(evaluator, callee, step_take_operands(step), step->results) == STATUS_OK)
        return adopt_results(step);
    const Location *call = op_source(cx, step->op);
    for (int i = known; i < cx->diagnostics.count; i++) {
        const Location **loc = &cx->diagnostics.at[i].loc;
        /* A call that recurses is shown once. */
        if (!*loc || (*loc)->kind != LOCATION_CALL_SITE || (*loc)->caller != call)
            *loc = location_call_site(cx, *loc, call);
    }
    return STATUS_ERROR;
}

Status eval_identity(Step *step)
{
    for (int i = 0; i < step->op->results.count; i++)
        step->results[i] = step->operands[i];
    return STATUS_OK;
}

Status eval_token(Step *step)
{
    step->results[0] = (Array){type_token(step->cx)};
    return STATUS_OK;
}

Status eval_tuple(Step *step)
{
    int count = step->op->operands.count;
    Types members = {NEW_ARRAY(step_scratch(step), const Type *, count), count};
    for (int i = 0; i < count; i++)
        members.at[i] = step->operands[i].type;
    step->results[0] = array_tuple(step, type_tuple(step->cx, members), step->operands);
    return STATUS_OK;
}

Status eval_get_tuple_element(Step *step)
{
    step->results[0] = step->operands[0].members[op_integer(step->op, "index", 0)];
    return STATUS_OK;
}
