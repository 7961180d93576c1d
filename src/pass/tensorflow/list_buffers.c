/* Replaces each tensor list by a buffer of all its room, zero where nothing was written, and a tensor<1xi32> size. */
#include "pass/tensorflow/lists.h"

typedef struct {
    Lists lists;
    Map types; /* of the buffers, by list */
    Map sizes; /* by buffer */
} Decomposition;

/* One op on a list. */
typedef struct {
    Builder *builder;
    const Op *op;
    const List *list;
    const Type *type; /* of the buffer */
    bool checks;
    Value *buffer, *size; /* before the op, and then after it */
} ListStep;

static Value *reshaped(Builder *builder, Value *x, Dims shape)
{
    return tf_value(builder, OP_TF_RESHAPE, VALUES(x, tf_integers(builder, shape)),
                    type_tensor(builder->cx, shape, x->type->element));
}

static Value *zero_buffer(const ListStep *step)
{
    Builder *builder = step->builder;
    Value *zero = tf_cast(builder, tf_integer(builder, 0), type_scalar(builder->cx, step->type->element));
    return tf_value(builder, OP_TF_BROADCAST_TO, VALUES(zero, tf_integers(builder, step->type->shape)), step->type);
}

static Value *size_with(const ListStep *step, OpKind kind, Value *size, Value *other)
{
    return tf_value(step->builder, kind, VALUES(size, other ? other : tf_integers(step->builder, DIMS(1))), size->type);
}

static Dims one_item_shape(const ListStep *step)
{
    return dims_join(step->builder->scratch, DIMS(1), step->list->item->shape);
}

static Value *start_of_item(const ListStep *step, Value *position)
{
    Builder *builder = step->builder;
    int rank = step->list->item->shape.count;
    if (!rank)
        return position;
    Value *zeros = tf_integers(builder, dims_new(builder->scratch, rank));
    return tf_value(builder, OP_TF_CONCAT_V2, VALUES(position, zeros, tf_integer(builder, 0)),
                    tf_index_type(builder->cx, DIMS(rank + 1)));
}

static Value *read_item(const ListStep *step, Value *position)
{
    Builder *builder = step->builder;
    Dims shape = one_item_shape(step);
    Value *slice =
        tf_value(builder, OP_TF_SLICE, VALUES(step->buffer, start_of_item(step, position), tf_integers(builder, shape)),
                 type_tensor(builder->cx, shape, step->type->element));
    return reshaped(builder, slice, step->list->item->shape);
}

static void write_item(ListStep *step, Value *position, Value *item)
{
    Value *update = reshaped(step->builder, item, one_item_shape(step));
    step->buffer = tf_value(step->builder, OP_TF_XLA_DYNAMIC_UPDATE_SLICE,
                            VALUES(step->buffer, update, start_of_item(step, position)), step->type);
}

/* Whether `index` is a constant, or the counter of a loop, that is known to stay below `limit`. */
static bool stays_below(Arena *arena, Value *index, int64_t limit)
{
    int64_t start, stride;
    if (tf_known_number(arena, index, &start))
        return start >= 0 && start < limit;
    index = forwarded_source(index);
    const Op *loop = index->block ? index->block->region->owner : NULL;
    if (!loop || loop->kind != OP_TF_WHILE_REGION || index->block != op_body(loop, 1))
        return false;
    const Op *next = defined_by(forwarded_source(op_operand(index->block->last, index->index)), OP_TF_ADD_V2);
    int64_t trips = op_integer(loop, MOST_TRIPS, -1);
    return next && forwarded_source(op_operand(next, 0)) == index &&
           tf_known_number(arena, op_operand(next, 1), &stride) && stride == 1 &&
           tf_known_number(arena, op_operand(loop, index->index), &start) && start >= 0 && trips >= 0 &&
           trips <= limit - start;
}

static Value *position_of_item(const ListStep *step)
{
    Value *index = op_operand(step->op, 1), *position = reshaped(step->builder, index, DIMS(1));
    if (step->checks && !(list_is_full(step->list) && stays_below(step->builder->scratch, index, step->list->length)))
        check_position(step->builder, position, step->size);
    return position;
}

/* The room of a list that grows is only an estimate, so it is always checked. */
static void set_item(ListStep *step)
{
    if (!list_may_grow(step->op)) {
        write_item(step, position_of_item(step), op_operand(step->op, 2));
        return;
    }
    Value *position = reshaped(step->builder, op_operand(step->op, 1), DIMS(1));
    check_position(step->builder, position, tf_integers(step->builder, DIMS(step->type->shape.at[0])));
    step->size = size_with(step, OP_TF_MAXIMUM, step->size, size_with(step, OP_TF_ADD_V2, position, NULL));
    write_item(step, position, op_operand(step->op, 2));
}

static void scatter_items(ListStep *step, Value *items, Value *indices)
{
    Builder *builder = step->builder;
    Value *column = tf_value(builder, OP_TF_EXPAND_DIMS, VALUES(indices, tf_integer(builder, 1)),
                             type_tensor(builder->cx, DIMS(DYNAMIC, 1), indices->type->element));
    step->buffer = tf_value(builder, OP_TF_TENSOR_SCATTER_UPDATE, VALUES(step->buffer, column, items), step->type);
}

static void grow_to_reach(ListStep *step, Value *indices)
{
    Builder *builder = step->builder;
    Value *last =
        tf_value(builder, OP_TF_MAX, VALUES(indices, tf_integer(builder, 0)), tf_index_type(builder->cx, NO_DIMS));
    step->size = size_with(step, OP_TF_MAXIMUM, step->size,
                           size_with(step, OP_TF_ADD_V2, reshaped(builder, last, DIMS(1)), NULL));
}

static Value *pop_item(ListStep *step)
{
    Builder *builder = step->builder;
    /* A buffer has one size, so the shorter list needs a value of its own. */
    step->buffer = tf_value(builder, OP_TF_IDENTITY, VALUES(step->buffer), step->type);
    step->size = size_with(step, OP_TF_SUB, step->size, NULL);
    if (step->checks)
        check_position(builder, step->size, tf_integers(builder, DIMS(step->type->shape.at[0])));
    Value *item = read_item(step, step->size);
    /* A write further on would bring it back. */
    if (step->list->is_written_in_place)
        write_item(step, step->size, tf_value(builder, OP_TF_ZEROS_LIKE, VALUES(item), item->type));
    return item;
}

static void start_from_tensor(ListStep *step, Value *items)
{
    Builder *builder = step->builder;
    int64_t length = value_shape(items).at[0], room = step->type->shape.at[0];
    step->size = tf_integers(builder, DIMS(length));
    Value *origin = length < room ? tf_integers(builder, dims_new(builder->scratch, step->type->shape.count)) : NULL;
    step->buffer =
        origin ? tf_value(builder, OP_TF_XLA_DYNAMIC_UPDATE_SLICE, VALUES(zero_buffer(step), items, origin), step->type)
               : tf_value(builder, OP_TF_IDENTITY, VALUES(items), step->type);
}

static Value *stack(const ListStep *step)
{
    Builder *builder = step->builder;
    /* The buffer itself stands for the list. */
    if (list_is_full(step->list))
        return tf_value(builder, OP_TF_IDENTITY, VALUES(step->buffer), step->type);
    int64_t count = op_integer(step->op, "num_elements", -1);
    Value *size = count < 0 ? reshaped(builder, step->size, NO_DIMS) : tf_integer(builder, count);
    Dims shape = dims_join(builder->scratch, DIMS(DYNAMIC), step->list->item->shape);
    return op_result(tf_op_named(builder, "tf.XlaSetDynamicDimensionSize",
                                 VALUES(step->buffer, tf_integer(builder, 0), size),
                                 TYPES(type_tensor(builder->cx, shape, step->type->element)), NULL));
}

/* All items are alike, so joining them only merges two axes. */
static void concatenate(const ListStep *step, Value **results)
{
    Builder *builder = step->builder;
    Dims shape = dims_copy(builder->scratch, step->list->item->shape);
    Value *lengths = tf_integers(builder, dims_filled(builder->scratch, (int)step->list->length, shape.at[0]));
    results[1] = tf_cast(builder, lengths,
                         type_with_element(builder->cx, lengths->type, type_element(step->op->results.at[1]->type)));
    shape.at[0] *= step->list->length;
    results[0] = reshaped(builder, step->buffer, shape);
}

/* Gives the op's results that are no list. False for an op that is not supported. */
static bool take_step(ListStep *step, Value **result)
{
    Builder *builder = step->builder;
    const Op *op = step->op;
    switch (op->kind) {
    case OP_TF_EMPTY_TENSOR_LIST:
    case OP_TF_TENSOR_LIST_RESERVE:
        step->buffer = zero_buffer(step);
        step->size = op->kind == OP_TF_EMPTY_TENSOR_LIST ? tf_integers(builder, DIMS(0))
                                                         : reshaped(builder, op_operand(op, 1), DIMS(1));
        return true;
    case OP_TF_TENSOR_LIST_FROM_TENSOR: start_from_tensor(step, op_operand(op, 0)); return true;
    case OP_TF_TENSOR_LIST_SCATTER_V2:
        step->buffer = zero_buffer(step);
        step->size = tf_integers(builder, DIMS(length_made(builder->scratch, op, op->operands)));
        scatter_items(step, op_operand(op, 0), op_operand(op, 1));
        return true;
    case OP_TF_TENSOR_LIST_SCATTER_INTO_EXISTING_LIST:
        scatter_items(step, op_operand(op, 1), op_operand(op, 2));
        if (step->list->length_varies)
            grow_to_reach(step, op_operand(op, 2));
        return true;
    case OP_TF_TENSOR_LIST_SET_ITEM: set_item(step); return true;
    case OP_TF_TENSOR_LIST_PUSH_BACK:
        if (step->checks && step->list->limit >= 0)
            check_position(step->builder, step->size, tf_integers(builder, DIMS(step->list->limit)));
        write_item(step, step->size, op_operand(op, 1));
        step->size = size_with(step, OP_TF_ADD_V2, step->size, NULL);
        return true;
    case OP_TF_TENSOR_LIST_POP_BACK: result[1] = pop_item(step); return true;
    case OP_TF_TENSOR_LIST_GET_ITEM: *result = read_item(step, position_of_item(step)); return true;
    case OP_TF_TENSOR_LIST_GATHER:
        *result = tf_value(builder, OP_TF_GATHER_V2, VALUES(step->buffer, op_operand(op, 1), tf_integer(builder, 0)),
                           op_result(op)->type);
        return true;
    case OP_TF_TENSOR_LIST_STACK: *result = stack(step); return true;
    case OP_TF_TENSOR_LIST_CONCAT_V2:
        if (!list_is_full(step->list) || !step->list->item->shape.count)
            return false;
        concatenate(step, result);
        return true;
    case OP_TF_TENSOR_LIST_LENGTH: *result = reshaped(builder, step->size, NO_DIMS); return true;
    case OP_TF_TENSOR_LIST_ELEMENT_SHAPE: *result = tf_integers(builder, step->list->item->shape); return true;
    case OP_TF_ADD_N:
    case OP_TF_ZEROS_LIKE: step->buffer = tf_value(builder, op->kind, op->operands, step->type); return true;
    default: return false;
    }
}

/* Worked out at the list's first op, while the ops that grow it are still in place. */
static Status buffer_type(Decomposition *decomposition, const List *list, const Op *op, const Type **type)
{
    const Editor *editor = decomposition->lists.editor;
    int64_t capacity;
    if ((*type = map_get(&decomposition->types, list)))
        return STATUS_OK;
    if (list->open_maker)
        return op_error(editor->cx, list->open_maker, "makes a list whose length is not a constant");
    TRY(list_capacity(&decomposition->lists, list, op, &capacity));
    *type = stacked_type(&decomposition->lists, list, capacity);
    map_put(editor->scratch, &decomposition->types, list, (void *)*type);
    return STATUS_OK;
}

static void note_buffer(Decomposition *decomposition, List *list, Value *buffer, Value *size)
{
    list_adopt(&decomposition->lists, list, buffer);
    map_put(decomposition->lists.editor->scratch, &decomposition->sizes, buffer, size);
}

static Status size_of(Decomposition *decomposition, const Op *user, const Value *buffer, Value **size)
{
    *size = map_get(&decomposition->sizes, buffer);
    return *size ? STATUS_OK
                 : op_error(decomposition->lists.editor->cx, user, "takes a list that the model does not make");
}

static Status decompose_op(Decomposition *decomposition, Op *op, List *list)
{
    const Editor *editor = decomposition->lists.editor;
    Builder builder = builder_before(editor, op);
    ListStep step = {&builder, op, list, .checks = pass_flag(editor->options, "check-positions", false)};
    TRY(buffer_type(decomposition, list, op, &step.type));
    if (op->operands.count && list_of(&decomposition->lists, op_operand(op, 0)))
        TRY(size_of(decomposition, op, step.buffer = op_operand(op, 0), &step.size));
    Value *results[2] = {NULL, NULL};
    if (!take_step(&step, results))
        return op_error(editor->cx, op, "is not supported on this tensor list");
    if (is_tensor_list(op_result(op)->type)) {
        note_buffer(decomposition, list, step.buffer, step.size);
        value_replace_uses(op_result(op), step.buffer);
    }
    replace_with_casts(editor, op, (Values){results, 2});
    return STATUS_OK;
}

static Status decompose_block(Decomposition *decomposition, Block *block);

static Status decompose_flow(Decomposition *decomposition, const Flow *flow)
{
    Context *cx = flow->editor->cx;
    Op *op = flow->op;
    Value *size;
    for (int i = 0, count = flow_inputs(flow).count; i < count; i++) {
        Value *buffer = flow_inputs(flow).at[i];
        List *list = list_of(&decomposition->lists, buffer);
        if (!list)
            continue;
        TRY(size_of(decomposition, op, buffer, &size));
        flow_add_input(flow, size);
        for (int j = 0; j < flow->count; j++) {
            Values arguments = flow->blocks[j]->arguments;
            arguments.at[i]->type = buffer->type;
            note_buffer(decomposition, list, arguments.at[i], arguments.at[arguments.count - 1]);
        }
    }
    for (int i = 0; i < flow->count; i++)
        TRY(decompose_block(decomposition, flow->blocks[i]));
    for (int i = 0, count = op->results.count; i < count; i++) {
        Value *result = op->results.at[i];
        if (!is_tensor_list(result->type))
            continue;
        for (int j = flow_first_yielding(flow); j < flow->count; j++) {
            Op *yield = flow->blocks[j]->last;
            TRY(size_of(decomposition, yield, op_operand(yield, i), &size));
            op_add_operand(cx, yield, size);
            result->type = op_operand(yield, i)->type;
        }
        note_buffer(decomposition, list_of(&decomposition->lists, result), result,
                    op_add_result(cx, op, tf_index_type(cx, DIMS(1))));
    }
    flow_update_types(flow);
    return STATUS_OK;
}

/* Whether the op, which only forwards, has nothing else to do. */
static bool bypass_lists(Op *op)
{
    int count = op->results.count;
    for (int i = count - 1; i >= 0; i--)
        if (is_tensor_list(op->results.at[i]->type)) {
            value_replace_uses(op->results.at[i], op_operand(op, i));
            op_erase_result(op, i);
            op_erase_operand(op, i);
        }
    return count && !op->results.count;
}

static bool passes_lists(Lists *lists, const Op *op)
{
    for (int i = 0; i < op->operands.count; i++)
        if (list_of(lists, op_operand(op, i)))
            return true;
    return touches_lists(op);
}

static Status decompose_block(Decomposition *decomposition, Block *block)
{
    Lists *lists = &decomposition->lists;
    FOR_EACH_OP (op, block) {
        if (only_forwards(op) || (op->kind == OP_TF_CAST && is_tensor_list(op_result(op)->type))) {
            if (bypass_lists(op))
                op_erase(op);
            continue;
        }
        Flow flow;
        List *list = list_of_op(lists, op);
        if (list)
            TRY(decompose_op(decomposition, op, list));
        else if (flow_of(lists->editor, op, &flow) && (op->region_count || passes_lists(lists, op)))
            TRY(decompose_flow(decomposition, &flow));
        else if (op->kind == OP_FUNC_RETURN && !symbol_is_private(op_parent(op)) && passes_lists(lists, op))
            return op_error(lists->editor->cx, op, "returns a tensor list, which is not supported");
    }
    return STATUS_OK;
}

/* A function that lists go into or come out of is reached through its caller. */
static Status decompose_lists(Editor *editor)
{
    Decomposition decomposition = {0};
    TRY(find_lists(editor, &decomposition.lists));
    OpList roots = {0};
    FOR_EACH_OP (function, op_body(editor->module, 0)) {
        const Block *body = has_plain_body(function) ? op_body(function, 0) : NULL;
        if (body && !values_have_type(body->arguments, is_tensor_list) &&
            !(symbol_is_private(function) && values_have_type(body->last->operands, is_tensor_list)))
            PUSH(editor->scratch, roots, function);
    }
    for (int i = 0; i < roots.count; i++)
        TRY(decompose_block(&decomposition, op_body(roots.at[i], 0)));
    return STATUS_OK;
}

Status decompose_tensor_lists(Context *cx, Op *module, const char *options)
{
    return edit_module(cx, module, options, decompose_lists);
}
