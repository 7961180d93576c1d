/* Ops whose work a runtime routine does. The routines know f32 and f64, so narrower floats are widened. */
#include "dialect/stablehlo/routine.h"

#include "eval/array.h"
#include "eval/rules.h"
#include "ir/spelling.h"

static const Type *routine_element(Context *cx, const Type *type)
{
    return type_is_float(type) && type->element->bits < 32 ? type_f32(cx) : type->element;
}

static Status require_static(Step *step, const Array *arrays, int count)
{
    for (int i = 0; i < count; i++)
        if (!type_is_static(arrays[i].type))
            return op_error(step->cx, step->op, "needs tensors of known shape, but has %s",
                            type_text(step->cx, arrays[i].type));
    return STATUS_OK;
}

Status eval_routine(Step *step)
{
    Context *cx = step->cx;
    Arena *scratch = step_scratch(step);
    int operand_count = step->op->operands.count, result_count = step->op->results.count;
    TRY(require_static(step, step->operands, operand_count));
    TRY(require_static(step, step->results, result_count));

    Array *operands = NEW_ARRAY(scratch, Array, operand_count), *results = NEW_ARRAY(scratch, Array, result_count);
    VECTOR(Word) captures = {0};
    for (int i = 0; i < operand_count; i++) {
        operands[i] = array_convert(step, step->operands[i], routine_element(cx, step->operands[i].type));
        /* A constant in a mapped file may lie at any address. */
        bool aligned = (uintptr_t)operands[i].data % (size_t)type_element_bytes(operands[i].type) == 0;
        PUSH(scratch, captures,
             (Word){.pointer = aligned ? (void *)operands[i].data : array_make_writable(step, &operands[i])});
    }
    for (int i = 0; i < result_count; i++) {
        results[i].type = type_with_element(cx, step->results[i].type, routine_element(cx, step->results[i].type));
        PUSH(scratch, captures, (Word){.pointer = array_allocate(step, &results[i])});
    }

    Routine routine;
    TRY(routine_for(cx, scratch, step_retyped_op(step, operands, operand_count, results), &routine));
    for (int i = 0; i < routine.parameters.count; i++)
        PUSH(scratch, captures, (Word){.integer = routine.parameters.at[i]});
    if (routine.items > 0)
        routine.task(captures.at, 0, routine.items, arena_allocate_blob(scratch, (size_t)routine.scratch_bytes));
    for (int i = 0; i < result_count; i++)
        step->results[i] = array_convert(step, results[i], step->results[i].type->element);
    return STATUS_OK;
}
