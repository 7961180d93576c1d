#include "eval/registered.h"

#include "dialect/stablehlo/custom_call.h"
#include "eval/rules.h"
#include "ir/spelling.h"

const CustomCalls *registered_call(const Context *cx, const Op *op)
{
    const CustomCalls *call = op->kind == OP_CUSTOM_CALL ? cx->custom_calls : NULL;
    while (call && !is_custom_call_to(op, call->target))
        call = call->next;
    return call && !eval_supports(op) ? call : NULL;
}

Status eval_registered_call(Step *step)
{
    int operand_count = step->op->operands.count, result_count = step->op->results.count;
    Word *buffers = NEW_ARRAY(step_scratch(step), Word, operand_count + result_count);
    for (int i = 0; i < operand_count; i++)
        buffers[i].pointer = (void *)step->operands[i].data;
    for (int i = 0; i < result_count; i++) {
        const Type *type = step->results[i].type;
        if (type->kind != TYPE_TOKEN && !type_is_static(type))
            return op_error(step->cx, step->op, "gives a %s; expected a known shape", type_text(step->cx, type));
        buffers[operand_count + i].pointer = type->kind == TYPE_TOKEN ? NULL : array_allocate(step, &step->results[i]);
    }
    const Op *op = step_retyped_op(step, step->operands, operand_count, step->results);
    return registered_call(step->cx, op)->run(step->cx, step->scratch, op, buffers);
}
