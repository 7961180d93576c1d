/* From an op to the function that evaluates it, with what many ops share: result types and quantization. */
#include "dialect/infer.h"
#include "dialect/stablehlo/custom_call.h"
#include "dialect/stablehlo/routine.h"
#include "eval/array.h"
#include "eval/registered.h"
#include "eval/rules.h"
#include "ir/size_limit.h"
#include "ir/spelling.h"

typedef enum {
    ON_STORED_VALUES, /* quantized elements are moved as they are, or left to the op's body */
    ON_REAL_VALUES,   /* quantized operands are dequantized, and the results quantized */
    FINDS_OWN_TYPES,  /* the results' types depend on more than the operands' types */
} Treatment;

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

static Status eval_custom_call(Step *step)
{
    Evaluate *evaluate = registered_call(step->cx, step->op) ? eval_registered_call : custom_call_rule(step->op);
    if (!evaluate)
        return op_error(step->cx, step->op, "has the unknown target @%s", op_string(step->op, "call_target_name"));
    return evaluate(step);
}

static const Rule RULES[OP_KIND_COUNT] = {
    [OP_ABS] = {eval_elementwise, ON_REAL_VALUES},
    [OP_ADD] = {eval_elementwise, ON_REAL_VALUES},
    [OP_AFTER_ALL] = {eval_token, FINDS_OWN_TYPES},
    [OP_ALL_GATHER] = {eval_all_gather, FINDS_OWN_TYPES},
    [OP_ALL_REDUCE] = {eval_all_reduce, FINDS_OWN_TYPES},
    [OP_ALL_TO_ALL] = {eval_all_to_all, FINDS_OWN_TYPES},
    [OP_AND] = {eval_elementwise, ON_REAL_VALUES},
    [OP_ASYNC_DONE] = {eval_identity, FINDS_OWN_TYPES},
    [OP_ASYNC_START] = {eval_async_start, FINDS_OWN_TYPES},
    [OP_ATAN2] = {eval_elementwise, ON_REAL_VALUES},
    [OP_BATCH_NORM_GRAD] = {eval_batch_norm_grad, ON_REAL_VALUES},
    [OP_BATCH_NORM_INFERENCE] = {eval_batch_norm_inference, ON_REAL_VALUES},
    [OP_BATCH_NORM_TRAINING] = {eval_batch_norm_training, ON_REAL_VALUES},
    [OP_BITCAST_CONVERT] = {eval_bitcast_convert},
    [OP_BROADCAST_IN_DIM] = {eval_broadcast_in_dim},
    [OP_CALL] = {eval_call, FINDS_OWN_TYPES},
    [OP_CASE] = {eval_case, FINDS_OWN_TYPES},
    [OP_CBRT] = {eval_elementwise, ON_REAL_VALUES},
    [OP_CEIL] = {eval_elementwise, ON_REAL_VALUES},
    [OP_CHECK_EXPECT_ALMOST_EQ] = {eval_check, FINDS_OWN_TYPES},
    [OP_CHECK_EXPECT_ALMOST_EQ_CONST] = {eval_check, FINDS_OWN_TYPES},
    [OP_CHECK_EXPECT_CLOSE] = {eval_check, FINDS_OWN_TYPES},
    [OP_CHECK_EXPECT_EQ] = {eval_check, FINDS_OWN_TYPES},
    [OP_CHECK_EXPECT_EQ_CONST] = {eval_check, FINDS_OWN_TYPES},
    [OP_CHOLESKY] = {eval_routine, ON_REAL_VALUES},
    [OP_CLAMP] = {eval_elementwise, ON_REAL_VALUES},
    [OP_COLLECTIVE_BROADCAST] = {eval_collective_broadcast, FINDS_OWN_TYPES},
    [OP_COLLECTIVE_PERMUTE] = {eval_collective_permute, FINDS_OWN_TYPES},
    [OP_COLLECTIVE_REDUCE] = {eval_collective_reduce, FINDS_OWN_TYPES},
    [OP_COMPARE] = {eval_elementwise, ON_REAL_VALUES},
    [OP_COMPLEX] = {eval_elementwise, ON_REAL_VALUES},
    [OP_COMPOSITE] = {eval_call, FINDS_OWN_TYPES},
    [OP_CONCATENATE] = {eval_concatenate},
    [OP_CONSTANT] = {eval_constant},
    [OP_CONVERT] = {eval_convert},
    [OP_CONVOLUTION] = {eval_convolution, ON_REAL_VALUES},
    [OP_COSINE] = {eval_elementwise, ON_REAL_VALUES},
    [OP_COUNT_LEADING_ZEROS] = {eval_elementwise, ON_REAL_VALUES},
    [OP_CREATE_TOKEN] = {eval_token, FINDS_OWN_TYPES},
    [OP_CUSTOM_CALL] = {eval_custom_call, FINDS_OWN_TYPES},
    [OP_DIVIDE] = {eval_elementwise, ON_REAL_VALUES},
    [OP_DOT_GENERAL] = {eval_dot_general, ON_REAL_VALUES},
    [OP_DYNAMIC_BROADCAST_IN_DIM] = {eval_dynamic_broadcast_in_dim, FINDS_OWN_TYPES},
    [OP_DYNAMIC_CONV] = {eval_dynamic_conv, FINDS_OWN_TYPES},
    [OP_DYNAMIC_GATHER] = {eval_dynamic_gather, FINDS_OWN_TYPES},
    [OP_DYNAMIC_IOTA] = {eval_dynamic_iota, FINDS_OWN_TYPES},
    [OP_DYNAMIC_PAD] = {eval_dynamic_pad, FINDS_OWN_TYPES},
    [OP_DYNAMIC_RESHAPE] = {eval_dynamic_reshape, FINDS_OWN_TYPES},
    [OP_DYNAMIC_SLICE] = {eval_dynamic_slice},
    [OP_DYNAMIC_UPDATE_SLICE] = {eval_dynamic_update_slice},
    [OP_EXPONENTIAL] = {eval_elementwise, ON_REAL_VALUES},
    [OP_EXPONENTIAL_MINUS_ONE] = {eval_elementwise, ON_REAL_VALUES},
    [OP_FFT] = {eval_fft},
    [OP_FLOOR] = {eval_elementwise, ON_REAL_VALUES},
    [OP_GATHER] = {eval_gather},
    [OP_GET_DIMENSION_SIZE] = {eval_get_dimension_size},
    [OP_GET_TUPLE_ELEMENT] = {eval_get_tuple_element, FINDS_OWN_TYPES},
    [OP_IF] = {eval_if, FINDS_OWN_TYPES},
    [OP_IMAG] = {eval_elementwise, ON_REAL_VALUES},
    [OP_INFEED] = {eval_infeed, FINDS_OWN_TYPES},
    [OP_IOTA] = {eval_iota, ON_REAL_VALUES},
    [OP_IS_FINITE] = {eval_elementwise, ON_REAL_VALUES},
    [OP_LOG] = {eval_elementwise, ON_REAL_VALUES},
    [OP_LOGISTIC] = {eval_elementwise, ON_REAL_VALUES},
    [OP_LOG_PLUS_ONE] = {eval_elementwise, ON_REAL_VALUES},
    [OP_MAP] = {eval_map},
    [OP_MAXIMUM] = {eval_elementwise, ON_REAL_VALUES},
    [OP_MINIMUM] = {eval_elementwise, ON_REAL_VALUES},
    [OP_MULTIPLY] = {eval_elementwise, ON_REAL_VALUES},
    [OP_NEGATE] = {eval_elementwise, ON_REAL_VALUES},
    [OP_NOT] = {eval_elementwise, ON_REAL_VALUES},
    [OP_OPTIMIZATION_BARRIER] = {eval_identity, FINDS_OWN_TYPES},
    [OP_OR] = {eval_elementwise, ON_REAL_VALUES},
    [OP_OUTFEED] = {eval_outfeed, FINDS_OWN_TYPES},
    [OP_PAD] = {eval_pad},
    [OP_PARTITION_ID] = {eval_partition_id},
    [OP_POPCNT] = {eval_elementwise, ON_REAL_VALUES},
    [OP_POWER] = {eval_elementwise, ON_REAL_VALUES},
    [OP_REAL] = {eval_elementwise, ON_REAL_VALUES},
    [OP_REAL_DYNAMIC_SLICE] = {eval_real_dynamic_slice, FINDS_OWN_TYPES},
    [OP_RECV] = {eval_receive, FINDS_OWN_TYPES},
    [OP_REDUCE] = {eval_reduce},
    [OP_REDUCE_PRECISION] = {eval_elementwise, ON_REAL_VALUES},
    [OP_REDUCE_SCATTER] = {eval_reduce_scatter, FINDS_OWN_TYPES},
    [OP_REDUCE_WINDOW] = {eval_reduce_window},
    [OP_REMAINDER] = {eval_elementwise, ON_REAL_VALUES},
    [OP_REPLICA_ID] = {eval_replica_id},
    [OP_RESHAPE] = {eval_reshape},
    [OP_REVERSE] = {eval_reverse},
    [OP_RNG] = {eval_rng, FINDS_OWN_TYPES},
    [OP_RNG_BIT_GENERATOR] = {eval_rng_bit_generator},
    [OP_ROUND_NEAREST_AFZ] = {eval_elementwise, ON_REAL_VALUES},
    [OP_ROUND_NEAREST_EVEN] = {eval_elementwise, ON_REAL_VALUES},
    [OP_RSQRT] = {eval_elementwise, ON_REAL_VALUES},
    [OP_RUN_PARALLEL] = {eval_run_parallel, FINDS_OWN_TYPES},
    [OP_SCATTER] = {eval_scatter},
    [OP_SELECT] = {eval_select, ON_REAL_VALUES},
    [OP_SELECT_AND_SCATTER] = {eval_select_and_scatter},
    [OP_SEND] = {eval_send, FINDS_OWN_TYPES},
    [OP_SET_DIMENSION_SIZE] = {eval_set_dimension_size, FINDS_OWN_TYPES},
    [OP_SHIFT_LEFT] = {eval_elementwise, ON_REAL_VALUES},
    [OP_SHIFT_RIGHT_ARITHMETIC] = {eval_elementwise, ON_REAL_VALUES},
    [OP_SHIFT_RIGHT_LOGICAL] = {eval_elementwise, ON_REAL_VALUES},
    [OP_SIGN] = {eval_elementwise, ON_REAL_VALUES},
    [OP_SINE] = {eval_elementwise, ON_REAL_VALUES},
    [OP_SLICE] = {eval_slice},
    [OP_SORT] = {eval_sort},
    [OP_SQRT] = {eval_elementwise, ON_REAL_VALUES},
    [OP_SUBTRACT] = {eval_elementwise, ON_REAL_VALUES},
    [OP_TAN] = {eval_elementwise, ON_REAL_VALUES},
    [OP_TANH] = {eval_elementwise, ON_REAL_VALUES},
    [OP_TRANSPOSE] = {eval_transpose},
    [OP_TRIANGULAR_SOLVE] = {eval_routine, ON_REAL_VALUES},
    [OP_TUPLE] = {eval_tuple, FINDS_OWN_TYPES},
    [OP_UNIFORM_DEQUANTIZE] = {eval_convert},
    [OP_UNIFORM_QUANTIZE] = {eval_convert},
    [OP_WHILE] = {eval_while, FINDS_OWN_TYPES},
    [OP_XOR] = {eval_elementwise, ON_REAL_VALUES},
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
