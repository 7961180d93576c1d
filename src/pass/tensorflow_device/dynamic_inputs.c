/* Carries the note that a tensor's length varies from the host into the type of a cluster's argument. */
#include "dialect/extent.h"
#include "pass/tensorflow_device/device.h"

/* Other callers must keep the function as it is. */
static Op *own_function(Editor *editor, Op *call, Op *function)
{
    if (users_of_function(editor, function).count == 1)
        return function;
    Op *copy = op_clone(editor->cx, function, editor->scratch, &(Map){0});
    op_set_attribute(editor->cx, copy, "sym_visibility", attribute_string(editor->cx, "private"));
    add_symbol(editor, copy, op_string(function, "sym_name"));
    op_set_attribute(editor->cx, call, "func", attribute_symbol(editor->cx, op_string(copy, "sym_name")));
    return copy;
}

static void bound_first_axis(const Editor *editor, Value *argument)
{
    const Type *type = argument->type;
    if (type->kind != TYPE_TENSOR || type->shape.count == 0 || type->shape.at[0] == DYNAMIC)
        return;
    Dims extents = dims_copy(editor->scratch, type_extents(editor->scratch, type));
    extents.at[0] = extent_at_most(type->shape.at[0]);
    argument->type = type_of_extents(editor->cx, editor->scratch, extents, type->element);
}

static Status annotate_call(void *user, Op *call)
{
    Editor *editor = user;
    if (call->kind != OP_TF_DEVICE_CLUSTER_FUNC)
        return STATUS_OK;
    Dims dynamic = {NEW_ARRAY(editor->scratch, int64_t, call->operands.count), 0};
    for (int i = 0; i < call->operands.count; i++)
        if (defined_by(launched_source(op_operand(call, i)), OP_TF_TPU_ANNOTATE_DYNAMIC_SHAPE))
            dynamic.at[dynamic.count++] = i;
    op_set_attribute(editor->cx, call, "_dynamic_arg_index", integer_list(editor, dynamic, 32));
    if (dynamic.count == 0)
        return STATUS_OK;
    Op *function = function_named_by(editor, op_attribute(call, "func"));
    if (!function || op_body(function, 0)->arguments.count != call->operands.count)
        return op_error(editor->cx, call, "names no function of %d arguments", call->operands.count);
    function = own_function(editor, call, function);
    for (int i = 0; i < dynamic.count; i++)
        bound_first_axis(editor, op_body(function, 0)->arguments.at[dynamic.at[i]]);
    function_update_type(editor, function);
    return STATUS_OK;
}

static Status erase_annotation(void *user, Op *op)
{
    const Editor *editor = user;
    if (op->kind != OP_TF_TPU_ANNOTATE_DYNAMIC_SHAPE)
        return STATUS_OK;
    if (op->operands.count != op->results.count)
        return op_error(editor->cx, op, "has %d results for %d operands", op->results.count, op->operands.count);
    replace_with_casts(editor, op, op->operands);
    return STATUS_OK;
}

Status annotate_dynamic_inputs(Context *cx, Op *module, const char *options)
{
    TRY(edit_each_op(cx, module, options, annotate_call));
    return edit_each_op(cx, module, options, erase_annotation);
}
