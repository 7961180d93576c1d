/* Putting tf ops into the islands of a tf_executor graph, which are the nodes of a GraphDef. */
#include "dialect/tf_executor/graph.h"
#include "pass/to_tensorflow/steps.h"

Op *graph_of(const Op *function)
{
    const Block *body = op_body(function, 0);
    return body->first->kind == OP_TF_EXECUTOR_GRAPH && body->first->next == body->last ? body->first : NULL;
}

Value *wrap_in_island(Builder *builder, Op *op, Values controls)
{
    builder->loc = op->loc;
    Op *island =
        build_op(builder, OP_TF_EXECUTOR_ISLAND, controls, values_types(builder->scratch, op->results), NULL, 1);
    for (int i = 0; i < op->results.count; i++)
        value_replace_uses(op->results.at[i], island->results.at[i]);
    Builder inside = builder_at_end(builder, build_block(builder, island, 0, NO_TYPES));
    op_insert(op, inside.block, NULL);
    build_op(&inside, OP_TF_EXECUTOR_YIELD, op->results, NO_TYPES, NULL, 0);
    return op_add_result(builder->cx, island, tf_type(builder->cx, TF_TYPE_CONTROL, NULL));
}

void form_graph(const Editor *editor, Op *function, bool ordered)
{
    Block *body = op_body(function, 0);
    Builder builder = builder_before(editor, body->first);
    Op *graph = build_op(&builder, OP_TF_EXECUTOR_GRAPH, NO_VALUES, values_types(editor->scratch, body->last->operands),
                         NULL, 1);
    builder = builder_at_end(&builder, build_block(&builder, graph, 0, NO_TYPES));
    Map latest = {0}; /* from a handle to the token of its last user */
    while (graph->next != body->last) {
        Op *op = graph->next;
        Value *handle =
            ordered && op->operands.count && is_resource(op_operand(op, 0)->type) ? op_operand(op, 0) : NULL;
        Value *earlier = handle ? map_get(&latest, handle) : NULL;
        Value *token = wrap_in_island(&builder, op, (Values){&earlier, earlier != NULL});
        if (handle)
            map_put(editor->scratch, &latest, handle, token);
    }
    VECTOR(Value *) writes = {0};
    for (int i = 0; i < body->arguments.count; i++) {
        Value *token = map_get(&latest, body->arguments.at[i]);
        if (token && op_body(token->op, 0)->first->kind != OP_TF_READ_VARIABLE_OP)
            PUSH(editor->scratch, writes, token);
    }
    Values results = body->last->operands, tokens = {writes.at, writes.count};
    /* tf.saved_model.load keeps only what a signature's outputs depend on. */
    if (results.count && tokens.count) {
        Op *gate = build_op(&builder, OP_TF_IDENTITY_N, results, values_types(editor->scratch, results), NULL, 0);
        results = data_values(wrap_in_island(&builder, gate, tokens)->op->results);
    }
    build_op(&builder, OP_TF_EXECUTOR_FETCH, values_join(&builder, results, tokens), NO_TYPES, NULL, 0);
    op_set_operands(editor->cx, body->last, graph->results);
}
