/* Replaces each tensor list by one tensor of its items, whose length may be dynamic, with ops that TensorFlow Lite has.
 */
#include "pass/tensorflow/lists.h"

typedef struct {
    Builder *builder;
    const Op *op;
    const List *list;
    const char *options;
} ListOp;

static Value *index_op(Builder *builder, OpKind kind, Values operands, Dims shape)
{
    return tf_value(builder, kind, operands, tf_index_type(builder->cx, shape));
}

static Value *as_vector(Builder *builder, Value *scalar)
{
    return index_op(builder, OP_TF_EXPAND_DIMS, VALUES(scalar, tf_integer(builder, 0)), DIMS(1));
}

static Value *joined(Builder *builder, Values parts, const Type *type)
{
    return tf_value(builder, OP_TF_CONCAT, values_join(builder, VALUES(tf_integer(builder, 0)), parts), type);
}

static Value *joined_indices(Builder *builder, Value *first, Value *rest)
{
    return joined(builder, VALUES(first, rest), tf_index_type(builder->cx, DIMS(DYNAMIC)));
}

/* False where a size is unknown and may not be assumed. */
static bool known_item_shape(Arena *arena, const List *list, const char *options, Dims *shape)
{
    *shape = dims_copy(arena, list->item->shape);
    if (shape->count && shape->at[0] == DYNAMIC && pass_flag(options, "default-to-single-batch", false))
        shape->at[0] = 1;
    return !list->item->unranked && !dims_contain(*shape, DYNAMIC);
}

static Value *zero_items(const ListOp *at, Value *count, Value *item_shape)
{
    Builder *builder = at->builder;
    Context *cx = builder->cx;
    Dims shape;
    int64_t known = 0;
    if (!item_shape || value_constant(forwarded_source(item_shape))) {
        known_item_shape(builder->scratch, at->list, at->options, &shape);
        item_shape = tf_integers(builder, shape);
    }
    bool is_known = !count || tf_known_number(builder->scratch, count, &known);
    Value *sizes =
        joined_indices(builder, is_known ? tf_integers(builder, DIMS(known)) : as_vector(builder, count), item_shape);
    Value *zero = tf_cast(builder, tf_integer(builder, 0), type_scalar(cx, at->list->item->element));
    return tf_value(builder, OP_TF_FILL, VALUES(sizes, zero), op_result(at->op)->type);
}

/* [first, rest, rest, ...], with a `rest` for each axis of an item. */
static Value *item_indices(Builder *builder, Value *rank, Value *first, int rest)
{
    return joined_indices(builder, as_vector(builder, first),
                          index_op(builder, OP_TF_FILL, VALUES(rank, tf_integer(builder, rest)), DIMS(DYNAMIC)));
}

static Value *one_item(Builder *builder, Value *item)
{
    return tf_value(builder, OP_TF_EXPAND_DIMS, VALUES(item, tf_integer(builder, 0)),
                    type_unranked(builder->cx, item->type->element));
}

static Value *length_of(Builder *builder, Value *items)
{
    Value *shape = index_op(builder, OP_TF_SHAPE, VALUES(items), DIMS(DYNAMIC));
    return index_op(builder, OP_TF_GATHER, VALUES(shape, tf_integer(builder, 0)), NO_DIMS);
}

static Value *set_item(const ListOp *at, Value *items, Value *index, Value *item)
{
    Builder *builder = at->builder;
    const Type *type = op_result(at->op)->type;
    Value *rank = as_vector(builder, index_op(builder, OP_TF_RANK, VALUES(item), NO_DIMS));
    Value *middle = one_item(builder, item);
    if (pass_flag(at->options, "check-positions", false))
        check_position(builder, as_vector(builder, index), as_vector(builder, length_of(builder, items)));
    if (pass_flag(at->options, "enable-dynamic-update-slice", false))
        return tf_value(builder, OP_TF_XLA_DYNAMIC_UPDATE_SLICE,
                        VALUES(items, middle, item_indices(builder, rank, index, 0)), type);
    Value *next = index_op(builder, OP_TF_ADD, VALUES(index, tf_integer(builder, 1)), NO_DIMS);
    Value *starts[] = {tf_integer(builder, 0), next}, *counts[] = {index, tf_integer(builder, -1)}, *sides[2];
    for (int i = 0; i < 2; i++) {
        Value *start = item_indices(builder, rank, starts[i], 0), *sizes = item_indices(builder, rank, counts[i], -1);
        sides[i] = tf_value(builder, OP_TF_SLICE, VALUES(items, start, sizes), middle->type);
    }
    return joined(builder, VALUES(sides[0], middle, sides[1]), type);
}

static Value *first_items(const ListOp *at, Value *items, Value *count)
{
    Builder *builder = at->builder;
    Value *kept =
        index_op(builder, OP_TF_RANGE, VALUES(tf_integer(builder, 0), count, tf_integer(builder, 1)), DIMS(DYNAMIC));
    return tf_value(builder, OP_TF_GATHER, VALUES(items, kept), op_result(at->op)->type);
}

static Value *resize(const ListOp *at, Value *items, Value *count)
{
    const Type *open = type_unranked(at->builder->cx, op_result(at->op)->type->element);
    return first_items(at, joined(at->builder, VALUES(items, zero_items(at, count, NULL)), open), count);
}

/* Only positions that are constants can lengthen a list; any other must lie inside it. */
static Value *grown_to_reach(const ListOp *at, Value *items, Value *positions)
{
    Builder *builder = at->builder;
    int64_t length = length_reached(builder->scratch, positions);
    if (length <= 0 || list_is_full(at->list))
        return items;
    return resize(
        at, items,
        index_op(builder, OP_TF_MAXIMUM, VALUES(length_of(builder, items), tf_integer(builder, length)), NO_DIMS));
}

static Value *scatter(const ListOp *at, Value *items, Value *others, Value *positions)
{
    Builder *builder = at->builder;
    Value *column = index_op(builder, OP_TF_EXPAND_DIMS, VALUES(positions, tf_integer(builder, 1)), DIMS(DYNAMIC, 1));
    return tf_value(builder, OP_TF_TENSOR_SCATTER_UPDATE, VALUES(items, column, others), op_result(at->op)->type);
}

static Value *scatter_into_zeros(const ListOp *at, Value *items, Value *positions, Value *count)
{
    Builder *builder = at->builder;
    Value *least = tf_integer(builder, max64(length_reached(builder->scratch, positions), 0));
    count = index_op(builder, OP_TF_MAXIMUM, VALUES(count, least), NO_DIMS);
    return scatter(at, zero_items(at, count, NULL), items, positions);
}

static Values pop_item(const ListOp *at, Value *items)
{
    Builder *builder = at->builder;
    Value *last = index_op(builder, OP_TF_SUB, VALUES(length_of(builder, items), tf_integer(builder, 1)), NO_DIMS);
    Value *item = tf_value(builder, OP_TF_GATHER, VALUES(items, last), at->op->results.at[1]->type);
    return values_copy(builder, VALUES(first_items(at, items, last), item));
}

/* All items are alike, so joining them only merges two axes. */
static Values concatenate(const ListOp *at, Value *items)
{
    Builder *builder = at->builder;
    Dims shape = dims_copy(builder->scratch, at->list->item->shape);
    Value *lengths = index_op(builder, OP_TF_FILL,
                              VALUES(as_vector(builder, length_of(builder, items)), tf_integer(builder, shape.at[0])),
                              DIMS(DYNAMIC));
    shape.at[0] = -1;
    Value *whole =
        tf_value(builder, OP_TF_RESHAPE, VALUES(items, tf_integers(builder, shape)), op_result(at->op)->type);
    return values_join(builder, VALUES(whole), VALUES(tf_cast(builder, lengths, at->op->results.at[1]->type)));
}

static Value *lower_list_op(const ListOp *at)
{
    Builder *builder = at->builder;
    const Op *op = at->op;
    const Type *type = op_result(op)->type;
    Value *first = op_operand(op, 0), *second = op_operand(op, op->operands.count > 1);
    switch (op->kind) {
    case OP_TF_EMPTY_TENSOR_LIST: return zero_items(at, NULL, first);
    case OP_TF_TENSOR_LIST_RESERVE: return zero_items(at, second, first);
    case OP_TF_TENSOR_LIST_FROM_TENSOR: return first;
    case OP_TF_TENSOR_LIST_SET_ITEM:
        return set_item(at, list_may_grow(op) ? grown_to_reach(at, first, second) : first, second, op_operand(op, 2));
    case OP_TF_TENSOR_LIST_SCATTER_V2: return scatter_into_zeros(at, first, second, op_operand(op, 3));
    case OP_TF_TENSOR_LIST_SCATTER_INTO_EXISTING_LIST:
        return scatter(at, grown_to_reach(at, first, op_operand(op, 2)), second, op_operand(op, 2));
    case OP_TF_TENSOR_LIST_ELEMENT_SHAPE: return tf_integers(builder, at->list->item->shape);
    case OP_TF_TENSOR_LIST_PUSH_BACK: return joined(builder, VALUES(first, one_item(builder, second)), type);
    case OP_TF_TENSOR_LIST_RESIZE: return resize(at, first, second);
    case OP_TF_TENSOR_LIST_GET_ITEM:
    case OP_TF_TENSOR_LIST_GATHER: return tf_value(builder, OP_TF_GATHER, VALUES(first, second), type);
    case OP_TF_TENSOR_LIST_LENGTH: return length_of(builder, first);
    default: break;
    }
    Value *shape = index_op(builder, OP_TF_SHAPE, VALUES(first), DIMS(DYNAMIC));
    return tf_value(builder, OP_TF_RESHAPE, VALUES(first, shape), type);
}

/* Words to follow the op's name, or NULL if it can be lowered. */
static const char *obstacle(const Editor *editor, const Op *op, const List *list)
{
    Dims shape;
    if (!list->item || list->other_item)
        return "has a list whose items are not of one known type";
    bool is_known = known_item_shape(editor->scratch, list, editor->options, &shape);
    switch (op->kind) {
    case OP_TF_EMPTY_TENSOR_LIST:
    case OP_TF_TENSOR_LIST_RESERVE:
        is_known |= !value_constant(forwarded_source(op_operand(op, 0)));
        return is_known ? NULL : "makes a list whose items' shape is not known";
    case OP_TF_TENSOR_LIST_RESIZE: return is_known ? NULL : "resizes a list whose items' shape is not known";
    case OP_TF_TENSOR_LIST_ELEMENT_SHAPE:
    case OP_TF_TENSOR_LIST_SCATTER_INTO_EXISTING_LIST:
    case OP_TF_TENSOR_LIST_SCATTER_V2: return is_known ? NULL : "has a list whose items' shape is not known";
    case OP_TF_TENSOR_LIST_SET_ITEM:
        return !list_may_grow(op) || (is_known && length_reached(editor->scratch, op_operand(op, 1)) >= 0)
                   ? NULL
                   : "may grow its list by a number of items that only the run tells, which is not supported";
    case OP_TF_TENSOR_LIST_CONCAT_V2:
        return is_known && shape.count ? NULL : "joins items that are scalars, or whose shape is not known";
    case OP_TF_TENSOR_LIST_FROM_TENSOR:
    case OP_TF_TENSOR_LIST_GATHER:
    case OP_TF_TENSOR_LIST_GET_ITEM:
    case OP_TF_TENSOR_LIST_LENGTH:
    case OP_TF_TENSOR_LIST_POP_BACK:
    case OP_TF_TENSOR_LIST_PUSH_BACK:
    case OP_TF_TENSOR_LIST_STACK: return NULL;
    default: return "is not supported on a tensor list";
    }
}

static const List *if_chosen(const Lists *lists, const List *list)
{
    return list && (list_is_open(list) || !pass_flag(lists->editor->options, "only-open-lists", false)) ? list : NULL;
}

static void retype_values(Lists *lists, Values values)
{
    for (int i = 0; i < values.count; i++) {
        const List *list = if_chosen(lists, list_of(lists, values.at[i]));
        if (list && list->item)
            values.at[i]->type = stacked_type(
                lists, list, list->open_maker || list->length_varies || list->length < 0 ? DYNAMIC : list->length);
    }
}

static Status retype_op(void *user, Op *op)
{
    Lists *lists = user;
    retype_values(lists, op->results);
    for (int i = 0; i < op->region_count; i++)
        FOR_EACH_BLOCK (block, &op->regions[i])
            retype_values(lists, block->arguments);
    if (has_plain_body(op))
        function_update_type(lists->editor, op);
    return STATUS_OK;
}

static Status lower_lists(Editor *editor)
{
    Lists lists;
    TRY(find_lists(editor, &lists));
    OpList ops = ops_matching(editor->scratch, editor->module, touches_lists);
    const List **of_op = NEW_ARRAY(editor->scratch, const List *, ops.count);
    for (int i = 0; i < ops.count; i++) {
        of_op[i] = if_chosen(&lists, list_of_op(&lists, ops.at[i]));
        const char *reason = of_op[i] ? obstacle(editor, ops.at[i], of_op[i]) : NULL;
        if (reason)
            return pass_flag(editor->options, "allow-tensorlist-pass-through", false)
                       ? STATUS_OK
                       : op_error(editor->cx, ops.at[i], "%s", reason);
    }
    op_walk(editor->module, retype_op, &lists);
    for (int i = 0; i < ops.count; i++)
        if (of_op[i]) {
            Builder builder = builder_before(editor, ops.at[i]);
            ListOp at = {&builder, ops.at[i], of_op[i], editor->options};
            replace_with_casts(editor, ops.at[i],
                               at.op->kind == OP_TF_TENSOR_LIST_CONCAT_V2  ? concatenate(&at, op_operand(at.op, 0))
                               : at.op->kind == OP_TF_TENSOR_LIST_POP_BACK ? pop_item(&at, op_operand(at.op, 0))
                                                                           : VALUES(lower_list_op(&at)));
        }
    return STATUS_OK;
}

Status lower_static_tensor_lists(Context *cx, Op *module, const char *options)
{
    return edit_module(cx, module, options, lower_lists);
}
