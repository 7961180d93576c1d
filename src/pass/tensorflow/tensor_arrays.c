/* TensorFlow 1 keeps a tensor array's items behind a handle, and orders the ops on it by threading a scalar, its flow,
 * through them. Here the flow becomes a tensor list that holds the items. */
#include "pass/tensorflow/build.h"

typedef struct {
    const Editor *editor;
    bool changed;
} Spreading;

static bool uses_array(const Op *op)
{
    return op->kind == OP_TF_TENSOR_ARRAY_CLOSE_V3 || op->kind == OP_TF_TENSOR_ARRAY_CONCAT_V3 ||
           op->kind == OP_TF_TENSOR_ARRAY_GATHER_V3 || op->kind == OP_TF_TENSOR_ARRAY_READ_V3 ||
           op->kind == OP_TF_TENSOR_ARRAY_SCATTER_V3 || op->kind == OP_TF_TENSOR_ARRAY_SIZE_V3 ||
           op->kind == OP_TF_TENSOR_ARRAY_WRITE_V3;
}

static Value *item_shape(Builder *builder, const Op *array)
{
    const Attribute *shape = op_attribute(array, "element_shape");
    const Type *item = shape ? tf_shaped_type(builder->cx, shape, type_bool(builder->cx)) : NULL;
    return item && !item->unranked ? tf_integers(builder, item->shape) : tf_integer(builder, -1);
}

static Value *list_op_for(Builder *builder, const Op *op, const Op *array, const Type *list)
{
    Context *cx = builder->cx;
    Value *flow = op_operand(op, op->operands.count - 1), *index = op_operand(op, 1);
    const Type *type = op_result(op)->type;
    if (op->kind == OP_TF_TENSOR_ARRAY_SIZE_V3)
        return tf_value(builder, OP_TF_TENSOR_LIST_LENGTH, VALUES(flow), type);
    if (op->kind == OP_TF_TENSOR_ARRAY_SCATTER_V3)
        return tf_value(builder, OP_TF_TENSOR_LIST_SCATTER_INTO_EXISTING_LIST, VALUES(flow, op_operand(op, 2), index),
                        list);
    if (op->kind != OP_TF_TENSOR_ARRAY_WRITE_V3)
        return tf_value(builder,
                        op->kind == OP_TF_TENSOR_ARRAY_READ_V3 ? OP_TF_TENSOR_LIST_GET_ITEM : OP_TF_TENSOR_LIST_GATHER,
                        VALUES(flow, index, item_shape(builder, array)), type);
    const Attribute *grows = attribute_bool(cx, op_integer(array, "dynamic_size", false));
    return build_value(builder, OP_TF_TENSOR_LIST_SET_ITEM, VALUES(flow, index, op_operand(op, 2)), list,
                       attribute_dictionary(cx, FIELDS({"resize_if_index_out_of_bounds", grows})));
}

static Status replace_array_op(void *user, Op *op)
{
    const Editor *editor = user;
    Context *cx = editor->cx;
    const Type *list = type_scalar(cx, tf_type(cx, TF_TYPE_VARIANT, NULL));
    Builder builder = builder_before(editor, op);
    if (op->kind == OP_TF_TENSOR_ARRAY_V3)
        value_replace_uses(op->results.at[1], tf_value(&builder, OP_TF_TENSOR_LIST_RESERVE,
                                                       VALUES(item_shape(&builder, op), op_operand(op, 0)), list));
    if (!uses_array(op))
        return STATUS_OK;
    const Op *array = defined_by(forwarded_source(op_operand(op, 0)), OP_TF_TENSOR_ARRAY_V3);
    if (!array)
        return op_error(cx, op, "takes an array that is made in another function, or chosen at run time");
    if (op->kind == OP_TF_TENSOR_ARRAY_CONCAT_V3) {
        Values operands = VALUES(op_operand(op, 1), tf_integer(&builder, -1), tf_integers(&builder, NO_DIMS));
        Types results = values_types(editor->scratch, op->results);
        replace_with_casts(editor, op,
                           build_op(&builder, OP_TF_TENSOR_LIST_CONCAT_V2, operands, results, NULL, 0)->results);
        return STATUS_OK;
    }
    if (op->results.count)
        value_replace_uses(op_result(op), list_op_for(&builder, op, array, list));
    op_erase(op);
    return STATUS_OK;
}

static void spread_list_type(void *user, Value *from, Value *to)
{
    Spreading *spreading = user;
    if (is_tensor_list(from->type) == is_tensor_list(to->type))
        return;
    from->type = to->type = is_tensor_list(from->type) ? from->type : to->type;
    spreading->changed = true;
}

static Status spread_through(void *user, Op *op)
{
    Spreading *spreading = user;
    if (op->kind == OP_TF_CAST && is_tensor_list(op_operand(op, 0)->type))
        spread_list_type(spreading, op_operand(op, 0), op_result(op));
    for_each_link(spreading->editor, op, spread_list_type, spreading);
    if (has_plain_body(op))
        function_update_type(spreading->editor, op);
    else if (op->kind == OP_TF_TENSOR_ARRAY_V3 && op_is_unused(op))
        op_erase(op);
    return STATUS_OK;
}

static Status decompose_arrays(Editor *editor)
{
    TRY(op_walk(editor->module, replace_array_op, editor));
    for (Spreading spreading = {editor, true}; spreading.changed;) {
        spreading.changed = false;
        op_walk(editor->module, spread_through, &spreading);
    }
    return STATUS_OK;
}

Status decompose_tensor_arrays(Context *cx, Op *module, const char *options)
{
    return edit_module(cx, module, options, decompose_arrays);
}
