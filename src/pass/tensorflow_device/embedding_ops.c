/* Gives the ops that receive embeddings and send their gradients the forms that XLA compiles. */
#include "pass/tensorflow_device/device.h"

static Status find_sole(Context *cx, const Region *region, OpKind kind, Op **found)
{
    FOR_EACH_BLOCK (block, region)
        FOR_EACH_OP (op, block) {
            if (op->kind == (int)kind && *found)
                return op_error(cx, op, "is the second in its region; expected at most one");
            if (op->kind == (int)kind)
                *found = op;
        }
    return STATUS_OK;
}

static Op *replace_by_xla_form(const Editor *editor, Op *op, OpKind kind, Value *deduplication)
{
    Builder builder = builder_before(editor, op);
    Op *twin = build_op(&builder, kind, values_join(&builder, op->operands, VALUES(deduplication)),
                        values_types(editor->scratch, op->results), op->attributes, 0);
    replace_with_casts(editor, op, twin->results);
    return twin;
}

/* The operands are gradients, and then learning rates. */
static Status rewrite_send(const Editor *editor, Op *send, Value *deduplication)
{
    Context *cx = editor->cx;
    Dims sizes = op_dims(send, "operandSegmentSizes");
    int64_t rates = sizes.count == 2 ? sizes.at[1] : op_integer(send, "NN", 0), count = send->operands.count;
    if (rates < 0 || rates > count)
        return op_error(cx, send, "has %" PRId64 " learning rates among %" PRId64 " operands", rates, count);
    Op *twin = replace_by_xla_form(editor, send, OP_TF_XLA_SEND_EMBEDDING_GRADIENTS, deduplication);
    Attribute segments = {ATTRIBUTE_ARRAY, .type = type_integer(cx, 32, SIGNLESS),
                          .numbers = DIMS(count - rates, rates, 1)};
    op_set_attribute(cx, twin, "operandSegmentSizes", attribute_unique(cx, segments));
    op_set_attribute(cx, twin, "NN", NULL);
    return STATUS_OK;
}

static Status rewrite_regions(void *user, Op *op)
{
    const Editor *editor = user;
    Context *cx = editor->cx;
    for (int i = 0; i < op->region_count; i++) {
        Op *receive = NULL, *send = NULL;
        TRY(find_sole(cx, &op->regions[i], OP_TF_RECV_TPU_EMBEDDING_ACTIVATIONS, &receive));
        TRY(find_sole(cx, &op->regions[i], OP_TF_SEND_TPU_EMBEDDING_GRADIENTS, &send));
        Op *first = receive ? receive : send;
        if (!first)
            continue;
        Builder builder = builder_before(editor, op_body(op, i)->first);
        builder.loc = first->loc;
        Value *deduplication = build_value(&builder, OP_TF_XLA_RECV_EMBEDDING_DEDUPLICATION, NO_VALUES,
                                           type_tensor(cx, NO_DIMS, tf_type(cx, TF_TYPE_VARIANT, NULL)),
                                           attribute_dictionary(cx, FIELDS({"config", op_attribute(first, "config")})));
        set_cluster(cx, deduplication->op, cluster_of(first));
        if (receive)
            replace_by_xla_form(editor, receive, OP_TF_XLA_RECV_EMBEDDING_ACTIVATIONS, deduplication);
        if (send)
            TRY(rewrite_send(editor, send, deduplication));
    }
    return STATUS_OK;
}

Status rewrite_embedding_ops(Context *cx, Op *module, const char *options)
{
    return edit_each_op(cx, module, options, rewrite_regions);
}
