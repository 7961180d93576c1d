#include "pass/tensorflow/lists.h"

#include "ir/spelling.h"

/* What an op's operands and results are, a letter each: the list, its items' shape, one item, several items stacked,
 * its length, the limit of its length, or something else. */
typedef struct {
    OpKind kind;
    const char *operands, *results;
} ListForm;

static const ListForm LIST_FORMS[] = {
    {OP_TF_EMPTY_TENSOR_LIST, "sm", "L"},        {OP_TF_TENSOR_LIST_CONCAT_V2, "L..", ".."},
    {OP_TF_TENSOR_LIST_ELEMENT_SHAPE, "L", "."}, {OP_TF_TENSOR_LIST_FROM_TENSOR, "Ss", "L"},
    {OP_TF_TENSOR_LIST_GATHER, "L.s", "S"},      {OP_TF_TENSOR_LIST_GET_ITEM, "L.s", "I"},
    {OP_TF_TENSOR_LIST_LENGTH, "L", "."},        {OP_TF_TENSOR_LIST_POP_BACK, "Ls", "LI"},
    {OP_TF_TENSOR_LIST_PUSH_BACK, "LI", "L"},    {OP_TF_TENSOR_LIST_RESERVE, "sn", "L"},
    {OP_TF_TENSOR_LIST_RESIZE, "Ln", "L"},       {OP_TF_TENSOR_LIST_SCATTER_INTO_EXISTING_LIST, "LS.", "L"},
    {OP_TF_TENSOR_LIST_SCATTER_V2, "S.sn", "L"}, {OP_TF_TENSOR_LIST_SET_ITEM, "L.I", "L"},
    {OP_TF_TENSOR_LIST_STACK, "Ls", "S"},
};

static const ListForm *form_of(const Op *op)
{
    for (int i = 0; i < COUNT_OF(LIST_FORMS); i++)
        if ((int)LIST_FORMS[i].kind == op->kind)
            return &LIST_FORMS[i];
    return NULL;
}

bool gives_item(const Op *op, int index)
{
    return form_of(op) && form_of(op)->results[index] == 'I';
}

static bool gives_stacked_items(const Op *op, int index)
{
    return form_of(op) && form_of(op)->results[index] == 'S';
}

List *list_of(Lists *lists, const Value *value)
{
    List *list = map_get(&lists->by_value, value);
    if (!list && is_tensor_list(value->type)) {
        list = NEW(lists->editor->scratch, List);
        *list = (List){.handle = (Value *)value, .length = -1, .limit = -1};
        list_adopt(lists, list, value);
    }
    for (; list && list->merged_into; list = list->merged_into)
        if (list->merged_into->merged_into)
            list->merged_into = list->merged_into->merged_into;
    return list;
}

void list_adopt(Lists *lists, List *list, const Value *value)
{
    map_put(lists->editor->scratch, &lists->by_value, value, list);
}

List *list_of_op(Lists *lists, const Op *op)
{
    if (op->traits & TRAIT_TERMINATOR || only_forwards(op) || flow_of(lists->editor, (Op *)op, &(Flow){0}))
        return NULL;
    List *list = op->results.count ? list_of(lists, op_result(op)) : NULL;
    for (int i = 0; !list && i < op->operands.count; i++)
        list = list_of(lists, op_operand(op, i));
    return list;
}

static void unite(void *lists, Value *from, Value *to)
{
    List *a = list_of(lists, from), *b = list_of(lists, to);
    if (a && b && a != b)
        b->merged_into = a;
}

static Status unite_op(void *user, Op *op)
{
    Lists *lists = user;
    for_each_link(lists->editor, op, unite, lists);
    const List *list = list_of_op(lists, op);
    for (int i = 0; list && i < op->operands.count; i++)
        unite(lists, list->handle, op_operand(op, i));
    const ListForm *form = form_of(op);
    for (int i = 0; form && i < op->operands.count + op->results.count; i++) {
        int result = i - op->operands.count;
        const Type *type = (result < 0 ? op_operand(op, i) : op->results.at[result])->type;
        if (type->kind != TYPE_TENSOR ||
            is_tensor_list(type) != ((result < 0 ? form->operands[i] : form->results[result]) == 'L'))
            return op_error(lists->editor->cx, op, "does not support the type %s there",
                            type_text(lists->editor->cx, type));
    }
    return STATUS_OK;
}

static void learn_item(const Lists *lists, List *list, const Type *item)
{
    Context *cx = lists->editor->cx;
    if (!item || item->kind != TYPE_TENSOR)
        return;
    if (list->item && !tf_types_compatible(cx, list->item, item)) {
        list->other_item = item;
    } else if (!list->item || list->item->unranked) {
        list->item = item;
    } else if (!item->unranked) {
        Dims shape = dims_copy(lists->editor->scratch, item->shape);
        for (int i = 0; i < shape.count; i++)
            shape.at[i] = max64(shape.at[i], list->item->shape.at[i]);
        list->item = type_tensor(cx, shape, item->element);
    }
}

static const Type *unstacked(Context *cx, const Type *type)
{
    if (type->unranked || !type->shape.count)
        return type_unranked(cx, type->element);
    return type_tensor(cx, dims_part(type->shape, 1, type->shape.count), type->element);
}

/* The scalar -1 stands for an unknown rank. */
static void learn_shape(const Lists *lists, List *list, Value *operand)
{
    Dims shape;
    if (!list->item || !tf_known_numbers(lists->editor->scratch, operand, &shape) ||
        value_constant(forwarded_source(operand))->type->shape.count != 1)
        return;
    shape = dims_copy(lists->editor->scratch, shape);
    for (int i = 0; i < shape.count; i++)
        shape.at[i] = shape.at[i] < 0 ? DYNAMIC : shape.at[i];
    learn_item(lists, list, type_tensor(lists->editor->cx, shape, list->item->element));
}

static void learn_length(List *list, int64_t length)
{
    list->length_varies |= list->length >= 0 && list->length != length;
    list->length = max64(list->length, length);
}

int64_t length_reached(Arena *arena, Value *positions)
{
    Dims known;
    int64_t length = 0;
    if (!tf_known_numbers(arena, positions, &known))
        return -1;
    for (int i = 0; i < known.count; i++)
        length = max64(length, min64(known.at[i], INT32_MAX - 1) + 1);
    return length;
}

int64_t length_made(Arena *arena, const Op *op, Values operands)
{
    int64_t length = -1;
    if (op->kind == OP_TF_EMPTY_TENSOR_LIST)
        return 0;
    if (op->kind == OP_TF_TENSOR_LIST_FROM_TENSOR)
        return value_rank(operands.at[0]) ? value_shape(operands.at[0]).at[0] : -1;
    tf_known_number(arena, operands.at[operands.count - 1], &length);
    if (op->kind == OP_TF_TENSOR_LIST_SCATTER_V2)
        length = max64(length, length_reached(arena, operands.at[1]));
    return length;
}

static bool sets_length(const Op *op)
{
    return form_of(op) && (form_of(op)->operands[0] != 'L' || op->kind == OP_TF_TENSOR_LIST_RESIZE);
}

bool list_may_grow(const Op *op)
{
    return op->kind == OP_TF_TENSOR_LIST_PUSH_BACK ||
           (op->kind == OP_TF_TENSOR_LIST_SET_ITEM && op_integer(op, "resize_if_index_out_of_bounds", false));
}

void list_learn(const Lists *lists, List *list, const Op *op, Values operands)
{
    const ListForm *form = form_of(op);
    int64_t number;
    for (int i = 0; form && i < operands.count; i++) {
        const Type *type = operands.at[i]->type;
        if (form->operands[i] == 's')
            learn_shape(lists, list, operands.at[i]);
        else if (form->operands[i] == 'I' || form->operands[i] == 'S')
            learn_item(lists, list, form->operands[i] == 'I' ? type : unstacked(lists->editor->cx, type));
        else if (form->operands[i] == 'm' && tf_known_number(lists->editor->scratch, operands.at[i], &number))
            list->limit = max64(list->limit, number);
    }
    if (sets_length(op) && length_made(lists->editor->scratch, op, operands) >= 0)
        learn_length(list, length_made(lists->editor->scratch, op, operands));
    else if (op->kind == OP_TF_TENSOR_LIST_SET_ITEM && list_may_grow(op) &&
             tf_known_number(lists->editor->scratch, operands.at[1], &number))
        learn_length(list, min64(number, INT32_MAX));
    else if (op->kind == OP_TF_TENSOR_LIST_SCATTER_INTO_EXISTING_LIST && list->length >= 0)
        learn_length(list, max64(list->length, length_reached(lists->editor->scratch, operands.at[2])));
}

static Status learn_types(void *user, Op *op)
{
    Lists *lists = user;
    List *list = list_of_op(lists, op);
    for (int i = 0; list && i < op->results.count; i++) {
        const Type *type = op->results.at[i]->type;
        if (is_tensor_list(type))
            learn_item(lists, list, tf_subtype(type));
        else if (gives_item(op, i) || gives_stacked_items(op, i))
            learn_item(lists, list, gives_item(op, i) ? type : unstacked(lists->editor->cx, type));
    }
    return STATUS_OK;
}

static Status learn_operands(void *user, Op *op)
{
    Lists *lists = user;
    List *list = list_of_op(lists, op);
    if (!list)
        return STATUS_OK;
    list_learn(lists, list, op, op->operands);
    if (sets_length(op) && length_made(lists->editor->scratch, op, op->operands) < 0)
        list->open_maker = op;
    list->is_resized |= op->kind == OP_TF_TENSOR_LIST_RESIZE;
    list->is_written_in_place |= op->results.count && is_tensor_list(op_result(op)->type) &&
                                 op->kind != OP_TF_EMPTY_TENSOR_LIST && op->kind != OP_TF_TENSOR_LIST_PUSH_BACK &&
                                 op->kind != OP_TF_TENSOR_LIST_POP_BACK;
    if (list_may_grow(op))
        PUSH(lists->editor->scratch, list->growers, op);
    list->length_varies |= list_may_grow(op) || op->kind == OP_TF_TENSOR_LIST_POP_BACK;
    return STATUS_OK;
}

bool touches_lists(const Op *op)
{
    return op_has_type(op, is_tensor_list);
}

/* Items have one shape, so a split is a list of the reshaped tensor. */
static Status rewrite_split(void *editor, Op *op)
{
    if (op->kind != OP_TF_TENSOR_LIST_SPLIT)
        return STATUS_OK;
    Builder builder = builder_before(editor, op);
    Context *cx = builder.cx;
    const Type *indices = type_unranked(cx, tf_index_type(cx, NO_DIMS)->element);
    Value *whole = op_operand(op, 0), *lengths = tf_value(&builder, OP_TF_CAST, VALUES(op_operand(op, 2)), indices);
    Value *count = tf_value(&builder, OP_TF_SHAPE, VALUES(lengths), indices);
    Value *shape = tf_value(&builder, OP_TF_SHAPE, VALUES(whole), indices);
    Value *zero = tf_integer(&builder, 0), *sizes = tf_integers(&builder, DIMS(1, -1));
    Values parts =
        build_op(&builder, OP_TF_SPLIT_V, VALUES(shape, sizes, zero), TYPES(indices, indices), NULL, 0)->results;
    Value *rows = tf_value(&builder, OP_TF_FLOOR_DIV, VALUES(parts.at[0], count), indices);
    Value *alike = tf_value(&builder, OP_TF_EQUAL, VALUES(lengths, rows), type_unranked(cx, type_bool(cx)));
    const Attribute *message = attribute_string(cx, "a list's items must have one shape, but their lengths are");
    build_op(&builder, OP_TF_ASSERT, VALUES(alike, lengths), NO_TYPES,
             attribute_dictionary(cx, FIELDS({"message", message})), 0);
    shape = tf_value(&builder, OP_TF_CONCAT_V2, VALUES(count, rows, parts.at[1], zero), indices);
    Value *items =
        tf_value(&builder, OP_TF_RESHAPE, VALUES(whole, shape), type_unranked(cx, type_element(whole->type)));
    Value *list =
        tf_value(&builder, OP_TF_TENSOR_LIST_FROM_TENSOR, VALUES(items, tf_integer(&builder, -1)), op_result(op)->type);
    replace_with_casts(editor, op, VALUES(list));
    return STATUS_OK;
}

Status find_lists(Editor *editor, Lists *lists)
{
    *lists = (Lists){editor};
    op_walk(editor->module, rewrite_split, editor);
    TRY(separate_callees(editor, touches_lists));
    TRY(op_walk(editor->module, unite_op, lists));
    op_walk(editor->module, learn_types, lists);
    return op_walk(editor->module, learn_operands, lists);
}

void check_position(Builder *builder, Value *position, Value *limit)
{
    Context *cx = builder->cx;
    const Type *truth = type_tensor(cx, DIMS(1), type_bool(cx));
    Value *above = tf_value(builder, OP_TF_GREATER_EQUAL, VALUES(position, tf_integers(builder, DIMS(0))), truth);
    Value *below = tf_value(builder, OP_TF_LESS, VALUES(position, limit), truth);
    const Attribute *message = attribute_string(cx, "a position lies outside its tensor list; it and the limit are");
    build_op(builder, OP_TF_ASSERT,
             VALUES(tf_value(builder, OP_TF_LOGICAL_AND, VALUES(above, below), truth), position, limit), NO_TYPES,
             attribute_dictionary(cx, FIELDS({"message", message})), 0);
}

const Type *stacked_type(const Lists *lists, const List *list, int64_t count)
{
    const Type *item = list->item;
    Dims shape = dims_join(lists->editor->scratch, DIMS(count), item->shape);
    return item->unranked ? item : type_tensor(lists->editor->cx, shape, item->element);
}

static bool is_among(Lists *lists, const List *list, Values values)
{
    for (int i = 0; i < values.count; i++)
        if (list_of(lists, values.at[i]) == list)
            return true;
    return false;
}

/* How often an op can add to one list; -1 where that is not known. A loop that does not carry it starts anew. */
static int64_t most_runs(Lists *lists, const List *list, const Op *op)
{
    int64_t runs = 1;
    for (op = op_parent(op); op->kind != OP_FUNC && op_parent(op); op = op_parent(op)) {
        bool repeats =
            (op->kind == OP_TF_WHILE_REGION || op->kind == OP_TFL_WHILE) && is_among(lists, list, op->results);
        int64_t trips = repeats ? op_integer(op, MOST_TRIPS, -1) : 1;
        if (trips < 0)
            return -1;
        runs = min64(runs * min64(trips, INT32_MAX), INT32_MAX);
    }
    return symbol_is_private(op) && is_among(lists, list, op_body(op, 0)->arguments) ? -1 : runs;
}

Status list_capacity(Lists *lists, const List *list, const Op *asking, int64_t *capacity)
{
    Context *cx = lists->editor->cx;
    if (list->other_item)
        return op_error(cx, asking, "has a list with items of two types, %s and %s, which is not supported",
                        type_text(cx, list->item), type_text(cx, list->other_item));
    if (!list->item || !type_is_static(list->item) || list->item->shape.count == MAX_RANK)
        return op_error(cx, asking, "has a list whose items' shape is not known");
    if (list->length < 0)
        return op_error(cx, asking, "has a list whose length is not a constant");
    *capacity = max64(list->length, list->limit);
    for (int i = 0; list->limit < 0 && i < list->growers.count; i++) {
        int64_t runs = most_runs(lists, list, list->growers.at[i]);
        if (runs < 0)
            return op_error(cx, list->growers.at[i], "grows a list in a loop or function that has no known limit");
        *capacity = min64(*capacity, INT32_MAX) + runs;
    }
    if (*capacity >= INT32_MAX || type_bytes(stacked_type(lists, list, *capacity)) == INT64_MAX)
        return op_error(cx, asking, "has a list that is too large");
    return STATUS_OK;
}
