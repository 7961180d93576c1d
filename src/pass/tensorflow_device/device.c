#include "pass/tensorflow_device/device.h"

enum { MOST_REPLICAS = 4096 };

/* The second is the name in graphs that TensorFlow's bridge has not yet seen. */
static const char *const CLUSTER_MARKS[] = {"_replication_info", "_tpu_replicate"};

const Attribute *cluster_of(const Op *op)
{
    for (int i = 0; i < COUNT_OF(CLUSTER_MARKS); i++) {
        const Attribute *name = op_attribute(op, CLUSTER_MARKS[i]);
        if (name && name->kind == ATTRIBUTE_STRING)
            return name;
    }
    return NULL;
}

void set_cluster(Context *cx, Op *op, const Attribute *name)
{
    for (int i = 0; i < COUNT_OF(CLUSTER_MARKS); i++)
        if (op_attribute(op, CLUSTER_MARKS[i]))
            op_set_attribute(cx, op, CLUSTER_MARKS[i], NULL);
    if (name && !(op->traits & TRAIT_TERMINATOR))
        op_set_attribute(cx, op, CLUSTER_MARKS[0], name);
    for (int i = 0; i < op->region_count; i++)
        FOR_EACH_BLOCK (block, &op->regions[i])
            FOR_EACH_OP (inner, block)
                set_cluster(cx, inner, name);
}

Status count_replicas(Context *cx, const Op *op, int *count)
{
    int64_t replicas = op_integer(op, op->kind == OP_TF_DEVICE_REPLICATE ? "n" : "num_replicas", 1);
    if (replicas < 1 || replicas > MOST_REPLICAS)
        return op_error(cx, op, "has %" PRId64 " replicas; expected 1 to %d", replicas, MOST_REPLICAS);
    *count = (int)replicas;
    return STATUS_OK;
}

Value *launched_source(Value *value)
{
    while (defined_by(value, OP_TF_DEVICE_LAUNCH))
        value = op_operand(op_body(value->op, 0)->last, value->index);
    return value;
}

Values inputs_of(Builder *builder, const Op *op)
{
    return op->region_count ? values_join(builder, op->operands, op_captures(builder->scratch, op)) : op->operands;
}

typedef struct {
    Arena *arena;
    const Attribute *symbol;
    OpList users;
} Search;

static bool names_symbol(const Attribute *attribute, const Attribute *symbol)
{
    for (int i = 0; attribute && attribute->kind != ATTRIBUTE_DENSE && i < attribute->count; i++)
        if (names_symbol(attribute->fields ? attribute->fields[i].value : attribute->items[i], symbol))
            return true;
    return attribute == symbol;
}

static Status note_user(void *user, Op *op)
{
    Search *search = user;
    if (names_symbol(op->attributes, search->symbol) || names_symbol(op->properties, search->symbol))
        PUSH(search->arena, search->users, op);
    return STATUS_OK;
}

OpList users_of_function(const Editor *editor, const Op *function)
{
    Search search = {editor->scratch, attribute_symbol(editor->cx, op_string(function, "sym_name"))};
    op_walk(editor->module, note_user, &search);
    return search.users;
}

const Attribute *integer_list(const Editor *editor, Dims numbers, int bits)
{
    const Attribute **items = NEW_ARRAY(editor->scratch, const Attribute *, numbers.count);
    for (int i = 0; i < numbers.count; i++)
        items[i] = attribute_integer(editor->cx, type_integer(editor->cx, bits, SIGNLESS), numbers.at[i]);
    return attribute_list(editor->cx, items, numbers.count);
}

Value *tf_string(Builder *builder, const Type *type, const char *text)
{
    const Attribute *item = attribute_string(builder->cx, text);
    return tf_constant(builder,
                       attribute_unique(builder->cx, (Attribute){ATTRIBUTE_DENSE, true, 1, type, .items = &item}));
}

void tf_assert(Builder *builder, Value *condition, const char *message)
{
    const Type *type = type_tensor(builder->cx, NO_DIMS, tf_type(builder->cx, TF_TYPE_STRING, NULL));
    build_op(builder, OP_TF_ASSERT, VALUES(condition, tf_string(builder, type, message)), NO_TYPES, NULL, 0);
}

Op *tf_call(Builder *builder, const Attribute *callee, Values arguments, Types results)
{
    const Attribute *empty = attribute_string(builder->cx, "");
    const Attribute *attributes = attribute_dictionary(
        builder->cx, FIELDS({"f", callee}, {"config", empty}, {"config_proto", empty}, {"executor_type", empty}));
    return build_op(builder, OP_TF_STATEFUL_PARTITIONED_CALL, arguments, results, attributes, 0);
}

Value *tf_concatenate(Builder *builder, Values pieces, int64_t axis)
{
    if (pieces.count == 1)
        return pieces.at[0];
    return tf_value(builder, OP_TF_CONCAT_V2, values_join(builder, pieces, VALUES(tf_integer(builder, axis))),
                    type_unranked(builder->cx, type_element(pieces.at[0]->type)));
}

Values tf_split(Builder *builder, Value *whole, Value *axis, int count)
{
    Op *split = build_op(builder, OP_TF_SPLIT, VALUES(axis, whole), NO_TYPES, NULL, 0);
    for (int i = 0; i < count; i++)
        op_add_result(builder->cx, split, type_unranked(builder->cx, type_element(whole->type)));
    return split->results;
}
