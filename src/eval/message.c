/* The custom calls that print a message or fail with it. Their "texts" stand before, between and after the operands. */
#include "dialect/stablehlo/custom_call.h"
#include "eval/rules.h"
#include "ir/element.h"

static void write_element(Text *text, const Array *array, int64_t position)
{
    const Type *element = array->type->element;
    if (type_is_complex(element))
        text_format(text, "(%g,%g)", element_float(element->element, array->data, 2 * position),
                    element_float(element->element, array->data, 2 * position + 1));
    else if (type_is_float(element))
        text_format(text, "%.*g", element->bits > 32 ? 15 : 7, element_float(element, array->data, position));
    else if (type_is_unsigned(element))
        text_format(text, "%" PRIu64, element_bits(element, array->data, position));
    else
        text_format(text, "%" PRId64, element_integer(element, array->data, position));
}

/* Shows `edge` entries at each end of an axis, or all if that is negative. */
static void write_entries(Text *text, const Array *array, int axis, int64_t position, int64_t edge)
{
    if (axis == array->type->shape.count) {
        write_element(text, array, position);
        return;
    }
    int64_t size = array->type->shape.at[axis];
    text_append(text, "[");
    for (int64_t i = 0; i < size; i++) {
        text_append(text, i ? " " : "");
        if (i == edge && size - edge > edge) {
            text_append(text, "...");
            i = size - edge - 1;
        } else {
            write_entries(text, array, axis + 1, position * size + i, edge);
        }
    }
    text_append(text, "]");
}

bool eval_is_message(const Op *custom_call)
{
    const Attribute *texts = op_attribute(custom_call, "texts");
    bool has_target = is_custom_call_to(custom_call, PRINT_TARGET) || is_custom_call_to(custom_call, FAIL_TARGET);
    if (!has_target || custom_call->results.count || !texts || texts->kind != ATTRIBUTE_LIST ||
        texts->count != custom_call->operands.count + 1)
        return false;
    for (int i = 0; i < texts->count; i++)
        if (texts->items[i]->kind != ATTRIBUTE_STRING ||
            (i > 0 && op_operand(custom_call, i - 1)->type->kind != TYPE_TENSOR))
            return false;
    return true;
}

Status eval_message(Step *step)
{
    const Op *op = step->op;
    const Attribute *texts = op_attribute(op, "texts");
    Text message = {.arena = step_scratch(step)};
    for (int i = 0; i < texts->count; i++) {
        text_append(&message, texts->items[i]->bytes.at);
        if (i < op->operands.count)
            write_entries(&message, &step->operands[i], 0, 0, op_integer(op, "summarize", -1));
    }
    if (is_custom_call_to(op, FAIL_TARGET))
        return error_at(step->cx, op_source(step->cx, op), "assertion failed: %s", text_string(&message));
    diagnose(step->cx, SEVERITY_OUTPUT, NULL, "%s", text_string(&message));
    return STATUS_OK;
}
