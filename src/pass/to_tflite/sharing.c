/* LiteRT lets some ops write over their operand. It asks whether that operand has other readers, and whether the first
 * tensor in its memory has; it forgets the tensors in between. Where one of those has, the op gets a copy. */
#include "pass/to_tflite/legalize.h"
#include "pass/to_tflite/to_tflite.h"

static bool is_view(const Op *op)
{
    return op && dims_contain(DIMS(OP_TFL_BITCAST, OP_TFL_EXPAND_DIMS, OP_TFL_RESHAPE, OP_TFL_SQUEEZE), op->kind);
}

static bool may_overwrite(const Op *op)
{
    const Dims kinds =
        DIMS(OP_TFL_ADD, OP_TFL_DIV, OP_TFL_DYNAMIC_UPDATE_SLICE, OP_TFL_MUL, OP_TFL_SOFTMAX, OP_TFL_SUB);
    return op && dims_contain(kinds, op->kind);
}

static bool has_hidden_reader(const Value *value)
{
    if (!value_has_one_use(value))
        return false;
    while (value_has_one_use(value) && is_view(value->op))
        value = op_operand(value->op, 0);
    return !value_has_one_use(value) && (is_view(value->op) || may_overwrite(value->op));
}

static Status copy_shared_operands(void *editor, Op *op)
{
    for (int i = 0; may_overwrite(op) && i < min64(op->operands.count, 2); i++) {
        Value *x = op_operand(op, i);
        if (!type_is_static(x->type) || type_element_count(x->type) < 2 ||
            type_bytes(x->type) != type_bytes(op_result(op)->type) || !has_hidden_reader(x))
            continue;
        Builder builder = builder_before(editor, op);
        const Type *type = type_tensor(builder.cx, DIMS(value_rank(x)), type_i32(builder.cx));
        const Attribute *shape = attribute_dense_integers(builder.cx, type, value_shape(x));
        Value *sizes = build_value(&builder, OP_TFL_PSEUDO_CONST, NO_VALUES, type,
                                   attribute_dictionary(builder.cx, FIELDS({"value", shape})));
        op_set_operand(op, i, build_tfl(&builder, OP_TFL_BROADCAST_TO, VALUES(x, sizes), value_shape(x), NULL));
    }
    return STATUS_OK;
}

Status protect_shared_tensors(Context *cx, Op *module)
{
    return edit_each_op(cx, module, "", copy_shared_operands);
}
