/* Shape inference. The lowerings know every op's result shapes, so this lowers each public function, notes what each
 * value became, and throws the result away. A loop's body is lowered several times, last under the weakest
 * assumptions, so only what holds every time is kept. */
#include "pass/general/match.h"
#include "pass/tensorflow/frontend.h"
#include "pass/tensorflow/lists.h"
#include "pass/tensorflow_quantize/tensorflow_quantize.h"

typedef struct {
    Value *value;
    const Type *type;          /* NULL if it is not one static type */
    const Attribute *constant; /* likewise */
} Finding;

typedef struct {
    Handles handles; /* first, for the other lowerings */
    Lists lists;
    Map by_value;
    Map pushed; /* from a list to the Finding of its items */
    VECTOR(Finding *) findings;
} Survey;

/* `lowered` is NULL for a value of which nothing is known. */
static void note_in(Survey *survey, Map *findings, const void *key, Value *value, const Value *lowered)
{
    Arena *arena = survey->lists.editor->scratch;
    bool is_plain = lowered && type_is_plain(lowered->type) && lowered->type->element->kind != TYPE_OPAQUE;
    Finding found = {value, is_plain ? lowered->type : NULL};
    if (is_plain && lowered->type->element->kind == TYPE_INTEGER && type_element_count(lowered->type) <= MAX_RANK)
        found.constant = known_elements(lowered);
    Finding *finding = map_get(findings, key);
    if (!finding) {
        finding = arena_copy(arena, &found, sizeof found);
        map_put(arena, findings, key, finding);
        if (value)
            PUSH(arena, survey->findings, finding);
    }
    finding->type = finding->type == found.type ? found.type : NULL;
    finding->constant = finding->constant == found.constant ? found.constant : NULL;
}

static void note(Survey *survey, Value *value, const Value *lowered)
{
    note_in(survey, &survey->by_value, value, value, lowered);
}

static Value *unknown_value(const Call *call, const Type *type)
{
    return op_result(build_custom_call(call->builder, "unknown", NO_VALUES, TYPES(type), NULL));
}

static Value *unknown_length(const Call *call, const List *list)
{
    if (!list->length_varies && list->length >= 0)
        return build_scalar(call->builder, type_i32(call->cx), (double)list->length);
    Value *length = unknown_value(call, tensor_of(call, NO_DIMS, type_i32(call->cx)));
    if (list->length >= 0 && !list->growers.count)
        note_limit(call, length, list->length);
    return length;
}

/* A length that depends on the data counts as its limit. */
static void learn_open_length(Call *call, List *list)
{
    int last = call->operands.count - 1;
    bool is_of_tensor = call->op->kind == OP_TF_TENSOR_LIST_FROM_TENSOR;
    for (int i = is_of_tensor; i <= last && call->op->kind != OP_TF_TENSOR_LIST_GATHER; i++)
        expect_unbounded(call, i, -1);
    if (is_of_tensor && call->bounds[0].axis != 0)
        expect_unbounded(call, 0, -1);
    list->length_varies |= is_of_tensor && call->bounds[0].size;
    if (call->op->kind != OP_TF_TENSOR_LIST_RESERVE && call->op->kind != OP_TF_TENSOR_LIST_RESIZE)
        return;
    index_operand(call, last);
    Entry length = trace_entry(call, scalar_operand(call, last), 0);
    if (!length.base)
        return;
    EXPECT(call, entry_limit(call, length) < INT32_MAX, "makes a list whose length has no known limit");
    list->length = max64(list->length, entry_limit(call, length));
    list->length_varies = true;
}

/* A loop's gradient keeps the sizes that it will need in lists, to which one op pushes the same constant each time. */
static Value *unknown_item(const Call *call, const List *list)
{
    const Finding *pushed = map_get(&((Survey *)call->user)->pushed, list);
    if (pushed && pushed->constant && list->growers.count == 1 && !list->is_written_in_place)
        return build_constant(call->builder, pushed->constant);
    return unknown_value(call, list->item);
}

static Value *infer_concatenation(Call *call, const List *list)
{
    Dims item = list->item->shape;
    int64_t count;
    EXPECT(call, item.count, "needs a list whose items are not scalars");
    must(call, list_capacity(&((Survey *)call->user)->lists, list, call->op, &count));
    checked_shape(call, dims_inserted(call->scratch, item, 0, count));
    Term length = term(call->builder, unknown_length(call, list));
    Value *lengths = unknown_value(call, tensor_of(call, DIMS(count), result_element(call, 1)));
    give_result(call, 1, build_bounded(call, lengths, (Bound){length.value}));
    Value *joined = unknown_value(
        call, tensor_of(call, dims_with(call->scratch, item, 0, item.at[0] * count), list->item->element));
    return build_bounded(call, joined, (Bound){multiply(length, number((double)item.at[0])).value});
}

/* Only the list's shapes are followed: one handle stands for all its states. */
static Value *infer_list_op(Call *call)
{
    Lists *lists = &((Survey *)call->user)->lists;
    const Op *op = call->op;
    List *list = list_of_op(lists, op);
    EXPECT(call, list, "does not take or make a list");
    list_learn(lists, list, op, call->operands);
    learn_open_length(call, list);
    if (op->kind == OP_TF_TENSOR_LIST_PUSH_BACK)
        note_in(call->user, &((Survey *)call->user)->pushed, list, NULL, call->operands.at[1]);
    int last = op->results.count - 1;
    if (is_tensor_list(op->results.at[last]->type))
        return list->handle;
    if (op->kind == OP_TF_TENSOR_LIST_LENGTH)
        return unknown_length(call, list);

    EXPECT(call, list->item && type_is_static(list->item), "reads a list whose items' shape is not known");
    checked_shape(call, stacked_type(lists, list, 1)->shape);
    if (gives_item(op, last)) {
        give_result(call, last, unknown_item(call, list));
        return last ? list->handle : NULL;
    }
    if (op->kind == OP_TF_TENSOR_LIST_ELEMENT_SHAPE)
        return build_integers(call->builder, list->item->shape, result_element(call, 0));
    if (op->kind == OP_TF_TENSOR_LIST_CONCAT_V2)
        return infer_concatenation(call, list);
    if (op->kind == OP_TF_TENSOR_LIST_GATHER) {
        Value *items = unknown_value(call, stacked_type(lists, list, type_element_count(index_operand(call, 1)->type)));
        return build_bounded(call, items, call->bounds[1]);
    }
    Dims declared = value_shape(op_result(op));
    int64_t count = max64(integer_attribute(call, "num_elements", -1), declared.count ? declared.at[0] : -1);
    if (count >= 0)
        return unknown_value(call, stacked_type(lists, list, count));
    must(call, list_capacity(lists, list, op, &count));
    return build_bounded(call, unknown_value(call, stacked_type(lists, list, count)),
                         (Bound){unknown_length(call, list)});
}

static const Lowering LIST_INFERENCE[] = {
    {"tf.EmptyTensorList tf.TensorListElementShape tf.TensorListFromTensor tf.TensorListGetItem tf.TensorListLength "
     "tf.TensorListPopBack tf.TensorListPushBack tf.TensorListReserve tf.TensorListScatterIntoExistingList "
     "tf.TensorListConcatV2 tf.TensorListScatterV2 tf.TensorListSetItem tf.TensorListStack tf.TensorListGather "
     "tf.TensorListResize",
     infer_list_op, OWN_BOUNDS},
    {NULL},
};

/* A variable's value has the type that its handle gives. */
static Value *infer_read(Call *call)
{
    const Type *type = tf_subtype(call->operands.at[0]->type);
    EXPECT(call, type && type_is_static(type), "reads a variable whose shape is not known");
    return unknown_value(call, type);
}

static Value *infer_nothing(Call *call)
{
    return call->results.count ? op_result(call->op) : NULL;
}

static const Lowering VARIABLE_INFERENCE[] = {
    {"tf.ReadVariableOp", infer_read},
    {"tf.AssignVariableOp tf.VarHandleOp", infer_nothing},
    {NULL},
};

static void note_flow(Call *call, const Flow *flow)
{
    Survey *survey = call->user;
    Values given = values_range(call->operands, flow->first_input, flow_inputs(flow).count);
    for (int i = 0; i < flow->count; i++)
        for (int j = 0; j < given.count; j++)
            note(survey, flow->blocks[i]->arguments.at[j], flow->loops ? call->results.at[j] : given.at[j]);
    if (!flow->loops)
        return;
    const Op *loop = call->builder->block->last;
    while (loop && (loop->kind == OP_SET_DIMENSION_SIZE || loop->kind == OP_TUPLE))
        loop = loop->previous;
    int64_t trips = loop && loop->kind == OP_WHILE && loop->loc == call->builder->loc ? loop_trip_limit(loop) : -1;
    op_set_attribute(call->cx, flow->op, MOST_TRIPS, trips < 0 ? NULL : attribute_i64(call->cx, trips));
}

static void infer_op(Call *call)
{
    Survey *survey = call->user;
    Op *op = (Op *)call->op;
    bool bounded = false;
    for (int i = 0; i < op->operands.count; i++) {
        bounded |= call->bounds[i].size != NULL;
        note(survey, op_operand(op, i), call->bounds[i].size ? NULL : call->operands.at[i]);
    }
    for (int i = 0; i < op->results.count; i++)
        call->elements.at[i] = type_element(with_stored_integers(call->cx, op->results.at[i]->type));
    if (op->results.count == 1 && is_tensor_list(op_result(op)->type) && !flow_of(survey->lists.editor, op, &(Flow){0}))
        call->lowering = LIST_INFERENCE;
    if (call->lowering == LIST_INFERENCE && only_forwards(op))
        give_result(call, 0, call->operands.at[0]);
    else
        run_lowering(call);
    for (int i = 0; i < op->results.count; i++)
        note(survey, op->results.at[i], bounded ? NULL : settled(call, call->results.at[i]));
    Flow flow;
    if (flow_of(survey->lists.editor, op, &flow))
        note_flow(call, &flow);
}

/* The walk consumes the function that it is given, so it is given one that only makes a call. */
static Status infer_function(Survey *survey, Op *function)
{
    Editor *editor = survey->lists.editor;
    Types arguments = values_types(editor->scratch, op_body(function, 0)->arguments);
    Op *caller = add_function(editor, "infer", function->loc);
    Builder builder = {editor->cx, editor->scratch};
    builder = builder_at_end(&builder, build_block(&builder, caller, 0, arguments));
    build_call(&builder, function, builder.block->arguments);
    build_op(&builder, OP_FUNC_RETURN, NO_VALUES, NO_TYPES, NULL, 0);
    function_update_type(editor, caller);
    static const Lowering *const tables[] = {TENSORFLOW_LOWERINGS, LIST_INFERENCE, VARIABLE_INFERENCE, NULL};
    Status status =
        lower_arrays(editor->cx, editor->module, caller, arguments, &(Frontend){tables, infer_op, .user = survey});
    op_erase(caller);
    return status;
}

/* A branch that was not taken keeps its declared types, which the op's results must still fit. */
static bool fits_every_block(const Editor *editor, const Finding *finding)
{
    Flow flow;
    if (!finding->value->op || !flow_of(editor, finding->value->op, &flow) || flow.loops)
        return true;
    for (int i = 0; i < flow.count; i++)
        if (!tf_types_compatible(editor->cx, op_operand(flow.blocks[i]->last, finding->value->index)->type,
                                 finding->type))
            return false;
    return true;
}

static void apply(const Editor *editor, const Finding *finding)
{
    Value *value = finding->value;
    if (!finding->type || value->type->kind != TYPE_TENSOR || !value_block(value) || value_constant(value) ||
        !fits_every_block(editor, finding))
        return;
    bool is_stored = with_stored_integers(editor->cx, value->type) != value->type;
    value->type = is_stored ? type_with_element(editor->cx, finding->type, value->type->element) : finding->type;
    if (finding->constant && !is_stored && value->uses) {
        Builder builder = builder_before(editor, value->op ? value->op : value->block->first);
        value_replace_uses(value, tf_constant(&builder, finding->constant));
    }
}

static Status refresh_signature(void *editor, Op *op)
{
    if (has_plain_body(op))
        function_update_type(editor, op);
    return STATUS_OK;
}

static bool is_any_op(const Op *op)
{
    return op != NULL;
}

static Status infer_shapes(Editor *editor)
{
    Survey survey = {0};
    TRY(separate_callees(editor, is_any_op));
    TRY(find_lists(editor, &survey.lists));
    FOR_EACH_OP (function, op_body(editor->module, 0))
        if (is_entry_function(function) && values_are_static(op_body(function, 0)->arguments))
            TRY(infer_function(&survey, function));
    for (int i = 0; i < survey.findings.count; i++)
        apply(editor, survey.findings.at[i]);
    return op_walk(editor->module, refresh_signature, editor);
}

Status infer_tensorflow_shapes(Context *cx, Op *module, const char *options)
{
    return edit_module(cx, module, options, infer_shapes);
}
