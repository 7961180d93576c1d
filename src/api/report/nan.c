/* Finding the first op that makes a NaN. */
#include <math.h>

#include "api/arrays/describe.h"
#include "api/run/program.h"
#include "dialect/ops.h"
#include "ir/element.h"
#include "ir/spelling.h"
#include "tensel/report.h"

typedef struct {
    tensel_model *model;
    const tensel_tensor *inputs;
    const Op *function;
} NanSearch;

/* Its position; -1 if there is none. */
static int64_t first_nan(const Array *array)
{
    if (array->type->kind != TYPE_TENSOR)
        return -1;
    int parts = type_is_complex(array->type) ? 2 : 1;
    const Type *part = parts == 2 ? array->type->element->element : array->type->element;
    int64_t count = type_is_float(part) ? parts * type_element_count(array->type) : 0;
    for (int64_t i = 0; i < count; i++)
        if (isnan(element_float(part, array->data, i)))
            return i / parts;
    return -1;
}

/* Programs hold a NaN ready for a `select` or a fill that may never use it. It counts once an op passes it on. */
static bool is_filler(const Value *value)
{
    while (defined_by(value, OP_BROADCAST_IN_DIM) || defined_by(value, OP_RESHAPE) || defined_by(value, OP_CONVERT))
        value = op_operand(value->op, 0);
    const Attribute *constant = value_constant(value);
    return constant && constant->splat;
}

static bool only_passes_values_on(const Op *op)
{
    return op->kind == OP_WHILE || op->kind == OP_IF || op->kind == OP_CASE || op->kind == OP_GET_TUPLE_ELEMENT;
}

static Status blame(Context *cx, const Op *op, const Array *operands, const Array *result, int64_t position)
{
    Text text = {.arena = cx->arena};
    describe_position(&text, result->type, position);
    text_format(&text, " of its %s", type_text(cx, result->type));
    for (int i = 0; op->traits & TRAIT_ELEMENTWISE && i < op->operands.count; i++) {
        text_append(&text, i ? ", " : ", from ");
        describe_element(&text, operands[i].type, operands[i].data, operands[i].type->shape.count ? position : 0);
    }
    return op_error(cx, op, "makes a NaN at %s", text.at);
}

static Status observe(void *user, const Op *op, const Array *operands, const Array *results)
{
    const NanSearch *search = user;
    /* A composite's decomposition may compute branches that it then discards, so the composite is judged whole. */
    if (only_passes_values_on(op) || !op_contains(search->function, op))
        return STATUS_OK;
    for (int i = 0; i < op->results.count; i++) {
        int64_t position = is_filler(op->results.at[i]) ? -1 : first_nan(&results[i]);
        if (position < 0)
            continue;
        for (int k = 0; k < op->operands.count; k++)
            if (!is_filler(op_operand(op, k)) && first_nan(&operands[k]) >= 0)
                return STATUS_OK;
        return blame(search->model->owner.cx, op, operands, &results[i], position);
    }
    return STATUS_OK;
}

static Status check_nan(Context *cx, Arena *scratch, void *argument)
{
    NanSearch *search = argument;
    TRY(model_for_observing(search->model, scratch, search->inputs, false, &search->function));
    bool given = false;
    for (int i = 0; i < search->model->inputs.count; i++) {
        if (first_nan(&(Array){type_from_public(cx, search->inputs[i].type), search->inputs[i].data}) < 0)
            continue;
        diagnose(cx, SEVERITY_WARNING, NULL, "the input '%s' holds a NaN already", search->model->inputs.at[i].name);
        given = true;
    }
    const Array *results;
    const void *const *buffers = tensor_buffers(scratch, search->inputs, search->model->inputs.count);
    TRY(reference_evaluate(cx, scratch, search->function, buffers, &(EvalOptions){observe, search}, &results));
    for (int i = 0; !given && i < op_body(search->function, 0)->last->operands.count; i++)
        if (first_nan(&results[i]) >= 0)
            diagnose(cx, SEVERITY_WARNING, NULL, "result %d holds a NaN that comes from a constant", i);
    return STATUS_OK;
}

tensel_error *tensel_check_nan(tensel_model *model, const tensel_tensor *inputs)
{
    return owner_call(&model->owner, check_nan, &(NanSearch){model, inputs});
}
