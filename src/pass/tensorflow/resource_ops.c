/* Writes every op on variables as reads, an op on their values, and assignments. */
#include <string.h>

#include "pass/tensorflow/build.h"

static const char RESOURCE[] = "tf.Resource";

static bool is_update(const Op *op)
{
    return op->kind != OP_UNREGISTERED && op->results.count == 0 && strncmp(op->name, RESOURCE, strlen(RESOURCE)) == 0;
}

/* The name of the op on values, or NULL. Those that start with an underscore are lowered in updates.c. */
static const char *name_on_values(Arena *arena, const Op *op)
{
    switch (op->kind) {
    case OP_TF_ASSIGN_ADD_VARIABLE_OP: return "tf.AddV2";
    case OP_TF_ASSIGN_SUB_VARIABLE_OP: return "tf.Sub";
    case OP_TF_RESOURCE_GATHER: return "tf.GatherV2";
    case OP_TF_RESOURCE_GATHER_ND: return "tf.GatherNd";
    case OP_TF_RESOURCE_SCATTER_ND_ADD: return "tf.TensorScatterAdd";
    case OP_TF_RESOURCE_SCATTER_ND_SUB: return "tf.TensorScatterSub";
    case OP_TF_RESOURCE_SCATTER_ND_UPDATE: return "tf.TensorScatterUpdate";
    case OP_TF_RESOURCE_STRIDED_SLICE_ASSIGN: return "tf.TensorStridedSliceUpdate";
    case OP_TF_RNG_READ_AND_SKIP: return "tf._RngSkip";
    case OP_TF_VARIABLE_SHAPE: return "tf.Shape";
    default: return is_update(op) ? arena_format(arena, "tf._%s", op->name + strlen(RESOURCE)) : NULL;
    }
}

/* Where the handle does not say, the elements are those of what the op gives, or of its last operand. */
static const Type *variable_type(Context *cx, const Op *op, Value *handle)
{
    const Type *type = tf_subtype(forwarded_source(handle)->type);
    if (type || op->kind == OP_TF_VARIABLE_SHAPE)
        return type;
    const Value *like = op->results.count ? op_result(op) : op_operand(op, op->operands.count - 1);
    return type_unranked(cx, type_element(like->type));
}

static Status decompose(const Editor *editor, Op *op, const char *name)
{
    Builder builder = builder_before(editor, op);
    Values operands = values_copy(&builder, op->operands);
    int count = 0;
    for (; count < operands.count && is_resource(operands.at[count]->type); count++) {
        const Type *type = variable_type(editor->cx, op, operands.at[count]);
        if (!type)
            return op_error(editor->cx, op, "takes a variable whose type is not known");
        operands.at[count] = tf_read_variable(&builder, operands.at[count], type);
    }
    if (!count)
        return op_error(editor->cx, op, "does not take a variable first");
    if (op->kind == OP_TF_RESOURCE_GATHER)
        operands = values_join(&builder, operands, VALUES(tf_integer(&builder, op_integer(op, "batch_dims", 0))));
    bool writes = !op->results.count || op->kind == OP_TF_RNG_READ_AND_SKIP;
    Values like = !writes ? op->results : values_range(operands, 0, count);
    Op *on_values = tf_op_named(&builder, name, operands, values_types(editor->scratch, like), op->attributes);
    for (int i = 0; writes && i < count; i++)
        tf_assign_variable(&builder, op_operand(op, i), on_values->results.at[i]);
    replace_with_casts(editor, op, writes ? operands : on_values->results);
    return STATUS_OK;
}

static Status decompose_resource_op(void *user, Op *op)
{
    const Editor *editor = user;
    Context *cx = editor->cx;
    if (op->kind == OP_TF_VAR_IS_INITIALIZED_OP) {
        Builder builder = builder_before(editor, op);
        const Attribute *yes = attribute_splat(cx, type_scalar(cx, type_bool(cx)), &(bool){true});
        replace_with_casts(editor, op, VALUES(tf_constant(&builder, yes)));
    } else if (op->kind == OP_TF_DESTROY_RESOURCE_OP || op->kind == OP_TF_DISABLE_COPY_ON_READ) {
        op_erase(op);
    }
    const char *name = name_on_values(editor->scratch, op);
    return name ? decompose(editor, op, name) : STATUS_OK;
}

Status decompose_resource_ops(Context *cx, Op *module, const char *options)
{
    return edit_each_op(cx, module, options, decompose_resource_op);
}
