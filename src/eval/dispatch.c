/* From an op to the function that evaluates it, with what many ops share: result types and quantization. */
#include "dialect/infer.h"
#include "dialect/stablehlo/custom_call.h"
#include "dialect/stablehlo/routine.h"
#include "eval/array.h"
#include "eval/registered.h"
#include "eval/rules.h"
#include "ir/size_limit.h"
#include "ir/spelling.h"

typedef struct {
    Evaluate *evaluate;
    Treatment treatment;
} Rule;

static Evaluate *custom_call_rule(const Op *op)
{
    if (eval_is_check_call(op))
        return eval_check;
    if (eval_is_message(op))
        return eval_message;
    if (is_custom_call_to(op, "shape_assertion"))
        return eval_shape_assertion;
    if (is_custom_call_to(op, PROBE_TARGET) && !op->results.count)
        return eval_identity;
    return op_has_routine(op) ? eval_routine : NULL;
}

Status eval_custom_call(Step *step)
{
    Evaluate *evaluate = registered_call(step->cx, step->op) ? eval_registered_call : custom_call_rule(step->op);
    if (!evaluate)
        return op_error(step->cx, step->op, "has the unknown target @%s", op_string(step->op, "call_target_name"));
    return evaluate(step);
}

static const Rule RULES[OP_KIND_COUNT] = {
#define NOT_EVALUATED                                                                                                  \
    {                                                                                                                  \
        0                                                                                                              \
    }
#define EVALUATION(evaluate, treatment)                                                                                \
    {                                                                                                                  \
        evaluate, treatment                                                                                            \
    }
#define HLO(id, name, traits, rule, evaluation, ...) [OP_##id] = evaluation,
#include "dialect/stablehlo/ops.def"
    [OP_CALL] = FINDS_TYPES(eval_call),
    [OP_CHECK_EXPECT_ALMOST_EQ] = FINDS_TYPES(eval_check),
    [OP_CHECK_EXPECT_ALMOST_EQ_CONST] = FINDS_TYPES(eval_check),
    [OP_CHECK_EXPECT_CLOSE] = FINDS_TYPES(eval_check),
    [OP_CHECK_EXPECT_EQ] = FINDS_TYPES(eval_check),
    [OP_CHECK_EXPECT_EQ_CONST] = FINDS_TYPES(eval_check),
    [OP_RUN_PARALLEL] = FINDS_TYPES(eval_run_parallel),
};

bool eval_supports(const Op *op)
{
    return op->kind == OP_CUSTOM_CALL ? custom_call_rule(op) != NULL : RULES[op->kind].evaluate != NULL;
}

static Values stand_in_values(Arena *arena, Op *definer, const Array *arrays, int count)
{
    Values values = {NEW_ARRAY(arena, Value *, count), count};
    for (int i = 0; i < count; i++) {
        values.at[i] = NEW(arena, Value);
        *values.at[i] = (Value){.type = arrays[i].type, .op = definer, .index = i};
    }
    return values;
}

Op *step_retyped_op(Step *step, const Array *operands, int operand_count, const Array *results)
{
    Op *op = arena_copy(step_scratch(step), step->op, sizeof *op);
    op->operands = stand_in_values(step->scratch, NULL, operands, operand_count);
    op->results = stand_in_values(step->scratch, op, results, op->results.count);
    return op;
}

Status step_set_result_shape(Step *step, int result, Dims shape)
{
    const Type *declared = step->op->results.at[result]->type;
    bool fits = shape.count <= MAX_RANK && (declared->unranked || declared->shape.count == shape.count);
    for (int axis = 0; fits && axis < shape.count; axis++) {
        int64_t size = declared->unranked ? DYNAMIC : declared->shape.at[axis];
        fits = shape.at[axis] >= 0 && (size == DYNAMIC || size == shape.at[axis]);
    }
    if (!fits)
        return op_error(step->cx, step->op, "gives the shape %s, which does not fit its result type %s",
                        dims_text(step_scratch(step), shape), type_text(step->cx, declared));
    step->results[result].type = type_tensor(step->cx, shape, declared->element);
    return STATUS_OK;
}

Status step_infer_results(Step *step, const Op *op)
{
    Types inferred;
    TRY(infer_result_types(step->cx, step_scratch(step), op, &inferred));
    for (int i = 0; i < inferred.count; i++)
        TRY(step_set_result_shape(step, i, inferred.at[i]->shape));
    return STATUS_OK;
}

/* Whether the verifier has seen the op with the very shapes that it has now. */
static bool is_as_verified(const Step *step)
{
    for (int i = 0; i < step->op->operands.count; i++)
        if (step->operands[i].type != op_operand(step->op, i)->type)
            return false;
    for (int i = 0; i < step->op->results.count; i++)
        if (!type_is_static(step->results[i].type))
            return false;
    return true;
}

static bool any_quantized(const Array *arrays, int count)
{
    for (int i = 0; i < count; i++)
        if (type_is_quantized(arrays[i].type))
            return true;
    return false;
}

static Status evaluate_on_real_values(Step *step, Evaluate *evaluate)
{
    Array *operands = step->operands, *results = step->results;
    int operand_count = step->op->operands.count, result_count = step->op->results.count;
    if (!any_quantized(operands, operand_count) && !any_quantized(results, result_count))
        return evaluate(step);

    Array *real = NEW_ARRAY(step_scratch(step), Array, operand_count + result_count);
    for (int i = 0; i < operand_count; i++)
        real[i] = array_convert(step, operands[i], expressed_element(operands[i].type));
    for (int i = 0; i < result_count; i++)
        real[operand_count + i].type = type_with_element(step->cx, results[i].type, expressed_element(results[i].type));
    step->operands = real;
    step->results = real + operand_count;
    Status status = evaluate(step);
    step->operands = operands;
    step->results = results;
    for (int i = 0; i < result_count && status == STATUS_OK; i++)
        results[i] = array_convert(step, real[operand_count + i], results[i].type->element);
    return status;
}

Status eval_as(Step *step, const Op *op)
{
    const Op *original = step->op;
    Rule rule = RULES[op->kind];
    step->op = op;
    Status status =
        rule.treatment == ON_REAL_VALUES ? evaluate_on_real_values(step, rule.evaluate) : rule.evaluate(step);
    step->op = original;
    return status;
}

Status eval_step(Step *step)
{
    const Op *op = step->op;
    if (!RULES[op->kind].evaluate)
        return op_error(step->cx, op, "is not an op that can be run");
    TRY(step_check_cancelled(step));
    for (int i = 0; i < op->results.count; i++)
        step->results[i] = (Array){op->results.at[i]->type};
    if (RULES[op->kind].treatment != FINDS_OWN_TYPES && !is_as_verified(step)) {
        op = step_retyped_op(step, step->operands, op->operands.count, step->results);
        TRY(step_infer_results(step, op));
    }
    for (int i = 0; i < op->results.count; i++)
        TRY(check_storable(step->cx, step->op, step->results[i].type));
    return eval_as(step, op);
}
