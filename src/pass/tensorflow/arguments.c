/* Removes the arguments of private functions that are unused or only returned. */
#include "pass/tensorflow/build.h"

typedef struct {
    OpList calls;
    bool is_pinned; /* something other than a call names it */
} Callers;

typedef struct {
    Editor *editor;
    Map callers; /* by function */
} CallSurvey;

static Callers *callers_of(CallSurvey *survey, const Op *function)
{
    Callers *callers = map_get(&survey->callers, function);
    if (!callers)
        map_put(survey->editor->scratch, &survey->callers, function, callers = NEW(survey->editor->scratch, Callers));
    return callers;
}

static void pin_named_functions(CallSurvey *survey, const Attribute *attribute)
{
    if (!attribute || attribute->kind == ATTRIBUTE_DENSE)
        return;
    const Op *function = function_named_by(survey->editor, attribute);
    if (function)
        callers_of(survey, function)->is_pinned = true;
    for (int i = 0; i < attribute->count; i++)
        pin_named_functions(survey, attribute->fields ? attribute->fields[i].value : attribute->items[i]);
}

static Status survey_calls(void *user, Op *op)
{
    CallSurvey *survey = user;
    Flow flow;
    if (is_function_call(op) && flow_of(survey->editor, op, &flow)) {
        PUSH(survey->editor->scratch, callers_of(survey, flow.blocks[0]->region->owner)->calls, op);
    } else {
        pin_named_functions(survey, op->attributes);
        pin_named_functions(survey, op->properties);
    }
    return STATUS_OK;
}

static bool is_only_returned(const Value *argument)
{
    FOR_EACH_USE (use, argument)
        if (use->user != argument->block->last)
            return false;
    return true;
}

static void remove_argument(const Editor *editor, Op *function, int index, OpList calls)
{
    const Value *argument = op_body(function, 0)->arguments.at[index];
    while (argument->uses) {
        int position = argument->uses->index;
        for (int i = 0; i < calls.count; i++) {
            Builder builder = builder_before(editor, calls.at[i]);
            Value *result = calls.at[i]->results.at[position];
            value_replace_uses(result, tf_cast(&builder, op_operand(calls.at[i], index), result->type));
            op_erase_result(calls.at[i], position);
        }
        function_erase_result(editor, function, position);
    }
    for (int i = 0; i < calls.count; i++)
        op_erase_operand(calls.at[i], index);
    function_erase_argument(editor, function, index);
}

static Status remove_arguments(Editor *editor)
{
    CallSurvey survey = {editor};
    op_walk(editor->module, survey_calls, &survey);
    FOR_EACH_OP (function, op_body(editor->module, 0)) {
        const Callers *callers = callers_of(&survey, function);
        if (!has_plain_body(function) || !symbol_is_private(function) || callers->is_pinned)
            continue;
        for (int i = op_body(function, 0)->arguments.count - 1; i >= 0; i--)
            if (is_only_returned(op_body(function, 0)->arguments.at[i]))
                remove_argument(editor, function, i, callers->calls);
    }
    return STATUS_OK;
}

Status remove_unused_arguments(Context *cx, Op *module, const char *options)
{
    return edit_module(cx, module, options, remove_arguments);
}
