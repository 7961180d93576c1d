/* Runs blocks: each value has a slot, which lets go of its array at the value's last use. */
#include <string.h>

#include "eval/step.h"
#include "support/limits.h"

typedef struct {
    int slot;
    bool is_last_use;
} Input;

typedef struct {
    const Op *op;
    Input *inputs; /* operands, then captures */
    int input_count, first_result;
} PlannedOp;

/* A block's slots are the captures of the op that holds it, its arguments, and the results of its ops. */
typedef struct {
    VECTOR(PlannedOp) ops;
    VECTOR(Input *) last_uses; /* by slot; NULL if it is never used */
    int capture_count, most_inputs;
    VECTOR(Array *) idle_frames;
} Plan;

Values eval_captures(Evaluator *evaluator, const Op *op)
{
    if (op->region_count == 0 || op->traits & TRAIT_ISOLATED)
        return NO_VALUES;
    /* A retyped op shares the regions of its original. */
    const Op *owner = op->regions[0].owner;
    Values *captures = map_get(&evaluator->captures, owner);
    if (!captures) {
        captures = NEW(evaluator->arena, Values);
        *captures = op_captures(evaluator->arena, owner);
        map_put(evaluator->arena, &evaluator->captures, owner, captures);
    }
    return *captures;
}

static void add_slots(Arena *arena, Plan *plan, Map *slots, Values values)
{
    int *numbers = NEW_ARRAY(arena, int, values.count);
    for (int i = 0; i < values.count; i++) {
        numbers[i] = plan->last_uses.count;
        map_put(arena, slots, values.at[i], &numbers[i]);
        PUSH(arena, plan->last_uses, NULL);
    }
}

static Plan *plan_for(Evaluator *evaluator, const Block *block)
{
    Plan *plan = map_get(&evaluator->plans, block);
    if (plan)
        return plan;
    Arena *arena = evaluator->arena;
    plan = NEW(arena, Plan);
    map_put(arena, &evaluator->plans, block, plan);

    Map slots = {0};
    add_slots(arena, plan, &slots, eval_captures(evaluator, block->region->owner));
    plan->capture_count = plan->last_uses.count;
    add_slots(arena, plan, &slots, block->arguments);
    FOR_EACH_OP (op, block) {
        Values captures = eval_captures(evaluator, op);
        int count = op->operands.count + captures.count;
        Input *inputs = NEW_ARRAY(arena, Input, count);
        for (int i = 0; i < count; i++) {
            const Value *value = i < op->operands.count ? op_operand(op, i) : captures.at[i - op->operands.count];
            inputs[i].slot = *(int *)map_get(&slots, value);
            plan->last_uses.at[inputs[i].slot] = &inputs[i];
        }
        PUSH(arena, plan->ops, (PlannedOp){op, inputs, count, plan->last_uses.count});
        plan->most_inputs = (int)max64(plan->most_inputs, count);
        add_slots(arena, plan, &slots, op->results);
    }
    for (int slot = 0; slot < plan->last_uses.count; slot++)
        if (plan->last_uses.at[slot])
            plan->last_uses.at[slot]->is_last_use = true;
    return plan;
}

static void release_all(Evaluator *evaluator, const Array *arrays, int count)
{
    for (int i = 0; i < count; i++)
        array_release(evaluator, arrays[i]);
}

static void release_unused(Evaluator *evaluator, const Plan *plan, const Array *slots, int first, int count)
{
    for (int slot = first; slot < first + count; slot++)
        if (!plan->last_uses.at[slot])
            array_release(evaluator, slots[slot]);
}

static Array *copy_retained(Arena *arena, const Array *arrays, int count)
{
    Array *copy = NEW_ARRAY(arena, Array, count);
    for (int i = 0; i < count; i++)
        copy[i] = array_retain(arrays[i]);
    return copy;
}

static Status run_op(Evaluator *evaluator, const Op *op, Array *inputs, Array *results)
{
    Step step = {evaluator, evaluator->cx, op, inputs, results};
    const EvalOptions *options = evaluator->options;
    /* The extra references keep the operands from being overwritten before they are seen. */
    Array *observed = options ? copy_retained(step_scratch(&step), inputs, op->operands.count) : NULL;
    Status status = eval_step(&step);
    if (status == STATUS_OK && options) {
        status = options->observe(options->user, op, observed, results);
        release_all(evaluator, observed, op->operands.count);
    }
    if (status == STATUS_OK)
        step_finish(&step);
    else
        arena_free(step.scratch);
    return status;
}

/* An error ends the whole run, so it leaves its references to evaluator_free. */
static Status run_ops(Evaluator *evaluator, const Plan *plan, Array *slots, Array *results)
{
    for (int n = 0; n < plan->ops.count; n++) {
        const PlannedOp *planned = &plan->ops.at[n];
        const Op *op = planned->op;
        bool returns = op->kind == OP_RETURN || op->kind == OP_FUNC_RETURN;
        Array *inputs = returns ? results : slots + plan->last_uses.count;
        for (int i = 0; i < planned->input_count; i++) {
            Input input = planned->inputs[i];
            inputs[i] = input.is_last_use ? slots[input.slot] : array_retain(slots[input.slot]);
        }
        if (returns)
            break;
        TRY(run_op(evaluator, op, inputs, slots + planned->first_result));
        release_all(evaluator, inputs, planned->input_count);
        release_unused(evaluator, plan, slots, planned->first_result, op->results.count);
    }
    return STATUS_OK;
}

static Status run_block(Evaluator *evaluator, const Block *block, const Array *captures, const Array *arguments,
                        Array *results)
{
    if (evaluator->depth == DEEPEST_EVALUATION)
        return op_error(evaluator->cx, block->region->owner, "is inside more than %d calls and regions",
                        DEEPEST_EVALUATION);
    if (!block->last || (block->last->kind != OP_RETURN && block->last->kind != OP_FUNC_RETURN))
        return op_error(evaluator->cx, block->region->owner, "cannot be run: its first block does not end in a return");

    Plan *plan = plan_for(evaluator, block);
    Array *slots = plan->idle_frames.count
                       ? plan->idle_frames.at[--plan->idle_frames.count]
                       : NEW_ARRAY(evaluator->arena, Array, plan->last_uses.count + plan->most_inputs);
    for (int i = 0; i < plan->capture_count; i++)
        slots[i] = array_retain(captures[i]);
    for (int i = 0; i < block->arguments.count; i++)
        slots[plan->capture_count + i] = arguments[i];
    release_unused(evaluator, plan, slots, 0, plan->capture_count + block->arguments.count);

    evaluator->depth++;
    TRY(run_ops(evaluator, plan, slots, results));
    evaluator->depth--;
    PUSH(evaluator->arena, plan->idle_frames, slots);
    return STATUS_OK;
}

Status eval_region(Step *step, int region, const Array *arguments, Array *results)
{
    const Array *captures = step->operands + step->op->operands.count;
    return run_block(step->evaluator, op_body(step->op, region), captures, arguments, results);
}

Status eval_callee(Evaluator *evaluator, const Op *function, const Array *arguments, Array *results)
{
    if (!op_body(function, 0))
        return op_error(evaluator->cx, function, "@%s is only declared, so it cannot be run",
                        op_string(function, "sym_name"));
    return run_block(evaluator, op_body(function, 0), NULL, arguments, results);
}

static Array *import_all(Arena *arena, const Array *arrays, int count)
{
    Array *imported = NEW_ARRAY(arena, Array, count);
    for (int i = 0; i < count; i++)
        imported[i] = (Array){arrays[i].type, arrays[i].data, arrays[i].members};
    return imported;
}

static Status end_run(Evaluator *evaluator, Status status, Arena *arena, Array *results, int count)
{
    for (int i = 0; i < count && status == STATUS_OK; i++)
        results[i] = array_export(arena, results[i]);
    evaluator_free(evaluator);
    return status;
}

Status eval_function(Context *cx, Arena *arena, const Op *function, const Array *arguments, const EvalOptions *options,
                     Array *results)
{
    Evaluator *evaluator = evaluator_new(cx);
    evaluator->options = options && options->observe ? options : NULL;
    const Type *signature = op_attribute(function, "function_type")->type;
    Array *imported = import_all(evaluator->arena, arguments, signature->members.count);
    Status status = eval_callee(evaluator, function, imported, results);
    return end_run(evaluator, status, arena, results, signature->results.count);
}

Status eval_op(Context *cx, Arena *arena, const Op *op, const Array *inputs, Array *results)
{
    Evaluator *evaluator = evaluator_new(cx);
    Array *imported = import_all(evaluator->arena, inputs, op->operands.count + eval_captures(evaluator, op).count);
    Status status = run_op(evaluator, op, imported, results);
    return end_run(evaluator, status, arena, results, op->results.count);
}
