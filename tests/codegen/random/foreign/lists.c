/* Random ops on a tensor list. The twin keeps the items as values of their own. */
#include "codegen/random/foreign/foreign.h"

enum { LONGEST = 4 };

typedef struct {
    Generator *generator;
    Builder builder;
    const Type *item;
    Value *handle;
    VECTOR(Value *) items;
} ListModel;

static Value *item_shape(ListModel *list)
{
    return tf_integers(&list->builder, list->item->shape);
}

/* TensorFlow's own graphs mostly leave it open. */
static Value *any_item_shape(ListModel *list)
{
    return one_in(list->generator, 2) ? item_shape(list) : tf_integer(&list->builder, -1);
}

static void change(ListModel *list, OpKind kind, Values operands)
{
    Context *cx = list->builder.cx;
    const Type *item = one_in(list->generator, 2) ? list->item : type_unranked(cx, list->item->element);
    const Type *type = type_scalar(cx, tf_type(cx, TF_TYPE_VARIANT, item));
    list->handle = tf_value(&list->builder, kind, operands, type);
}

static void read_as(ListModel *list, OpKind kind, Values operands, Value *plain)
{
    offer(list->generator, standing_for(list->generator, tf_value(&list->builder, kind, operands, plain->type), plain));
}

static Value *new_item(ListModel *list)
{
    return made_small(list->generator, value_of(list->generator, list->item->shape, list->item->element));
}

static void resize_model(ListModel *list, int64_t length)
{
    while (list->items.count < length)
        PUSH(list->generator->arena, list->items, build_splat(list->generator->builder, list->item, 0));
    list->items.count = (int)length;
}

static Value *stacked(ListModel *list, Dims places)
{
    Builder *builder = list->generator->builder;
    Dims shape = dims_inserted(builder->scratch, list->item->shape, 0, 0);
    Values parts = values_new(builder, places.count + 1);
    parts.at[0] = build_splat(builder, shaped(list->generator, shape, list->item->element), 0);
    for (int i = 0; i < places.count; i++)
        parts.at[i + 1] =
            build_reshape(builder, list->items.at[places.at[i]], dims_with(builder->scratch, shape, 0, 1));
    return build_concatenate(builder, parts, 0);
}

static Dims all_places(ListModel *list)
{
    return dims_range(list->generator->arena, 0, list->items.count);
}

/* Some different places, which get new items. */
static Dims overwrite_some(ListModel *list)
{
    Dims places = any_permutation(list->generator, list->items.count);
    places.count = (int)between(list->generator, 0, places.count);
    for (int i = 0; i < places.count; i++)
        list->items.at[places.at[i]] = new_item(list);
    return places;
}

static void start_list(ListModel *list)
{
    Generator *generator = list->generator;
    Builder *builder = &list->builder;
    int64_t form = between(generator, 0, 3), length = form ? between(generator, 0, LONGEST) : 0;
    resize_model(list, length);
    Dims places = form >= 2 ? overwrite_some(list) : NO_DIMS;
    if (form == 0)
        change(list, OP_TF_EMPTY_TENSOR_LIST, VALUES(item_shape(list), tf_integer(builder, -1)));
    else if (form == 1)
        change(list, OP_TF_TENSOR_LIST_RESERVE, VALUES(item_shape(list), tf_integer(builder, length)));
    else if (form == 2)
        change(list, OP_TF_TENSOR_LIST_FROM_TENSOR, VALUES(stacked(list, all_places(list)), any_item_shape(list)));
    else
        change(list, OP_TF_TENSOR_LIST_SCATTER_V2,
               VALUES(stacked(list, places), tf_integers(builder, places), any_item_shape(list),
                      tf_integer(builder, length)));
}

/* The barrier hides it from the passes. */
static Value *position_of(ListModel *list, int64_t place)
{
    Value *known = tf_integer(&list->builder, place);
    return one_in(list->generator, 2) ? known
                                      : tf_value(&list->builder, OP_OPTIMIZATION_BARRIER, VALUES(known), known->type);
}

static void push_item(ListModel *list)
{
    Value *item = new_item(list);
    PUSH(list->generator->arena, list->items, item);
    change(list, OP_TF_TENSOR_LIST_PUSH_BACK, VALUES(list->handle, item));
}

static void pop_item(ListModel *list)
{
    Op *pop = build_op(&list->builder, OP_TF_TENSOR_LIST_POP_BACK, VALUES(list->handle, any_item_shape(list)),
                       TYPES(list->handle->type, list->item), NULL, 0);
    list->handle = op_result(pop);
    offer(list->generator, standing_for(list->generator, pop->results.at[1], list->items.at[--list->items.count]));
}

static void set_item(ListModel *list)
{
    bool may_grow = one_in(list->generator, 4);
    int64_t place = between(list->generator, 0, list->items.count - 1 + 2 * may_grow);
    resize_model(list, max64(list->items.count, place + 1));
    list->items.at[place] = new_item(list);
    Value *position = may_grow ? tf_integer(&list->builder, place) : position_of(list, place);
    change(list, OP_TF_TENSOR_LIST_SET_ITEM, VALUES(list->handle, position, list->items.at[place]));
    list->handle->op->attributes = may_grow ? parsed(list->generator, "{resize_if_index_out_of_bounds = true}") : NULL;
}

static void get_item(ListModel *list)
{
    int64_t place = between(list->generator, 0, list->items.count - 1);
    read_as(list, OP_TF_TENSOR_LIST_GET_ITEM, VALUES(list->handle, position_of(list, place), any_item_shape(list)),
            list->items.at[place]);
}

static void gather_items(ListModel *list)
{
    Dims places = dims_new(list->generator->arena, (int)between(list->generator, 0, LONGEST));
    for (int i = 0; i < places.count; i++)
        places.at[i] = between(list->generator, 0, list->items.count - 1);
    read_as(list, OP_TF_TENSOR_LIST_GATHER,
            VALUES(list->handle, tf_integers(&list->builder, places), any_item_shape(list)), stacked(list, places));
}

static void scatter_items(ListModel *list)
{
    Dims places = overwrite_some(list);
    change(list, OP_TF_TENSOR_LIST_SCATTER_INTO_EXISTING_LIST,
           VALUES(list->handle, stacked(list, places), tf_integers(&list->builder, places)));
}

static void resize_list(ListModel *list)
{
    resize_model(list, between(list->generator, 0, LONGEST));
    change(list, OP_TF_TENSOR_LIST_RESIZE, VALUES(list->handle, tf_integer(&list->builder, list->items.count)));
}

static void ask_sizes(ListModel *list)
{
    Builder *builder = list->generator->builder;
    const Type *element = plain_i32(list->generator);
    if (one_in(list->generator, 2))
        read_as(list, OP_TF_TENSOR_LIST_LENGTH, VALUES(list->handle),
                build_scalar(builder, element, list->items.count));
    else
        read_as(list, OP_TF_TENSOR_LIST_ELEMENT_SHAPE, VALUES(list->handle),
                build_integers(builder, list->item->shape, element));
}

void add_list_ops(Generator *generator)
{
    /* The first four can do without items. */
    static void (*const STEPS[])(ListModel *) = {push_item, scatter_items, resize_list, ask_sizes,
                                                 pop_item,  set_item,      get_item,    gather_items};
    Dims shape = any_shape(generator, (int)between(generator, 0, 2), generator->budget / LONGEST);
    ListModel list = {generator, scaffolding(generator), shaped(generator, shape, any_element(generator))};
    start_list(&list);
    for (int64_t count = between(generator, 0, 4); count > 0; count--)
        STEPS[between(generator, 0, list.items.count ? COUNT_OF(STEPS) - 1 : 3)](&list);
    read_as(&list, OP_TF_TENSOR_LIST_STACK, VALUES(list.handle, any_item_shape(&list)),
            stacked(&list, all_places(&list)));
}
