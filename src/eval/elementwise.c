/* Ops that compute each result element on its own. */
#include "eval/array.h"
#include "eval/body.h"
#include "eval/rules.h"
#include "ir/spelling.h"

/* A scalar operand, such as a clamp's bound, serves every position. */
static int64_t position_step(Array operand)
{
    return array_shape(operand).count > 0;
}

Status eval_elementwise(Step *step)
{
    int operand_count = step->op->operands.count;
    ScalarOp op = scalar_op(step->op, step->operands[operand_count - 1].type, step->results[0].type);
    if (!scalar_op_is_defined(&op))
        return op_error(step->cx, step->op, "has no meaning for %s",
                        type_text(step->cx, step->operands[0].type->element));

    Elements operands[3], result = elements_new(step, &step->results[0]);
    int64_t steps[3];
    for (int k = 0; k < operand_count; k++) {
        operands[k] = elements_of(step->operands[k]);
        steps[k] = position_step(step->operands[k]);
    }
    Scalar values[3] = {{0}};
    for (int64_t i = 0, count = array_count(step->results[0]); i < count; i++) {
        for (int k = 0; k < operand_count; k++)
            values[k] = elements_get(&operands[k], i * steps[k]);
        elements_set(&result, i, scalar_apply(&op, values));
    }
    return STATUS_OK;
}

/* Moves bytes, so that even a NaN's payload is kept. */
Status eval_select(Step *step)
{
    const uint8_t *condition = step->operands[0].data;
    const char *on_true = step->operands[1].data, *on_false = step->operands[2].data;
    char *result = array_allocate(step, &step->results[0]);
    int bytes = type_element_bytes(step->results[0].type);
    int64_t condition_step = position_step(step->operands[0]);
    for (int64_t i = 0, count = array_count(step->results[0]); i < count; i++)
        scalar_move(result + i * bytes, (condition[i * condition_step] ? on_true : on_false) + i * bytes, bytes);
    return STATUS_OK;
}

Status eval_iota(Step *step)
{
    const Type *type = step->results[0].type;
    int64_t axis = op_integer(step->op, "iota_dimension", 0);
    int64_t length = type_element_count(type) ? type->shape.at[axis] : 0;
    Array line = array_shaped(step, DIMS(length), type_i64(step->cx));
    int64_t *indices = array_allocate(step, &line);
    for (int64_t i = 0; i < length; i++)
        indices[i] = i;

    View view = {0, dims_new(step_scratch(step), type->shape.count)};
    view.strides.at[axis] = 1;
    step->results[0] = array_from_view(step, type, array_convert(step, line, type->element), view);
    return STATUS_OK;
}

Status eval_map(Step *step)
{
    Body *body = body_new(step, 0);
    Elements *operands = NEW_ARRAY(step_scratch(step), Elements, body->argument_count);
    for (int k = 0; k < body->argument_count; k++)
        operands[k] = elements_of(step->operands[k]);
    Elements result = elements_new(step, &step->results[0]);
    for (int64_t i = 0, count = array_count(step->results[0]); i < count; i++) {
        for (int k = 0; k < body->argument_count; k++)
            body->arguments[k] = elements_get(&operands[k], i);
        TRY(body_run(body));
        elements_set(&result, i, body->results[0]);
    }
    return STATUS_OK;
}
