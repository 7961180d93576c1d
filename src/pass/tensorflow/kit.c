#include "pass/tensorflow/kit.h"

#include "ir/element.h"
#include "pass/general/match.h"

const Type *tf_index_type(Context *cx, Dims shape)
{
    return type_tensor(cx, shape, type_integer(cx, 32, SIGNLESS));
}

Value *tf_constant(Builder *builder, const Attribute *dense)
{
    return build_value(builder, OP_TF_CONST, NO_VALUES, dense->type,
                       attribute_dictionary(builder->cx, FIELDS({"value", dense})));
}

static Value *index_constant(Builder *builder, Dims shape, Dims numbers)
{
    const Type *type = tf_index_type(builder->cx, shape);
    int32_t *data = NEW_ARRAY(builder->cx->arena, int32_t, numbers.count);
    for (int i = 0; i < numbers.count; i++)
        data[i] = (int32_t)clamp64(numbers.at[i], -1, INT32_MAX);
    return tf_constant(builder, attribute_dense(builder->cx, type, data));
}

Value *tf_integer(Builder *builder, int64_t number)
{
    return index_constant(builder, NO_DIMS, DIMS(number));
}

Value *tf_integers(Builder *builder, Dims numbers)
{
    return index_constant(builder, DIMS(numbers.count), numbers);
}

Value *tf_value(Builder *builder, OpKind kind, Values operands, const Type *type)
{
    return build_value(builder, kind, operands, type, NULL);
}

Value *tf_cast(Builder *builder, Value *value, const Type *type)
{
    return value->type == type ? value : tf_value(builder, OP_TF_CAST, VALUES(value), type);
}

Op *tf_op_named(Builder *builder, const char *name, Values operands, Types results, const Attribute *attributes)
{
    int kind = op_kind_named(builder->cx, intern(builder->cx, name));
    Op *op = op_create(builder->cx, &(OpState){kind, name, builder->loc, operands, results, attributes});
    op->position = builder->position;
    return builder_insert(builder, op);
}

Value *tf_read_variable(Builder *builder, Value *handle, const Type *type)
{
    return tf_value(builder, OP_TF_READ_VARIABLE_OP, VALUES(handle), type);
}

void tf_assign_variable(Builder *builder, Value *handle, Value *value)
{
    build_op(builder, OP_TF_ASSIGN_VARIABLE_OP, VALUES(handle, value), NO_TYPES, NULL, 0);
}

void replace_with_casts(const Editor *editor, Op *op, Values values)
{
    Builder builder = builder_before(editor, op);
    for (int i = 0; i < op->results.count; i++)
        if (op->results.at[i]->uses)
            value_replace_uses(op->results.at[i], tf_cast(&builder, values.at[i], op->results.at[i]->type));
    op_erase(op);
}

Values hoist_block(Block *block, Block *into, Op *before)
{
    while (block->first != block->last)
        op_insert(block->first, into, before);
    return block->last->operands;
}

bool same_values(Values a, Values b)
{
    for (int i = 0; a.count == b.count && i < a.count; i++)
        if (a.at[i] != b.at[i])
            return false;
    return a.count == b.count;
}

bool is_resource(const Type *type)
{
    return tf_type_is(type, TF_TYPE_RESOURCE);
}

bool is_tensor_list(const Type *type)
{
    return tf_type_is(type, TF_TYPE_VARIANT);
}

bool only_forwards(const Op *op)
{
    if (op->kind == OP_TF_CAST) {
        const Type *from = op_operand(op, 0)->type, *to = op_result(op)->type;
        return type_element(from) == type_element(to) || (is_resource(from) && is_resource(to)) ||
               (is_tensor_list(from) && is_tensor_list(to));
    }
    return op->kind == OP_TF_IDENTITY || op->kind == OP_TF_STOP_GRADIENT || op->kind == OP_TF_SNAPSHOT ||
           op->kind == OP_TENSOR_CAST || (op->kind == OP_TF_IDENTITY_N && op->operands.count == op->results.count);
}

Value *forwarded_source(Value *value)
{
    while (value->op && only_forwards(value->op))
        value = op_operand(value->op, value->index);
    return value;
}

static bool must_stay(const Op *op)
{
    switch (op->kind) {
    case OP_TF_CASE_REGION:
    case OP_TF_DISABLE_COPY_ON_READ:
    case OP_TF_HASH_TABLE_V2:
    case OP_TF_IF_REGION:
    case OP_TF_MUTABLE_HASH_TABLE_V2:
    case OP_TF_NO_OP:
    case OP_TF_READ_VARIABLE_OP:
    case OP_TF_VAR_HANDLE_OP:
    case OP_TF_WHILE_REGION: return false;
    default: return !(op->traits & (TRAIT_PURE | TRAIT_TERMINATOR));
    }
}

bool is_removable(const Op *op)
{
    return !(op->traits & TRAIT_TERMINATOR) && !must_stay(op) && !op_holds(op, must_stay);
}

bool tf_known_numbers(Arena *arena, Value *value, Dims *numbers)
{
    const Attribute *dense = value_constant(forwarded_source(value));
    if (!dense || dense->kind != ATTRIBUTE_DENSE || dense->name || dense->type->element->kind != TYPE_INTEGER ||
        type_element_count(dense->type) > MAX_RANK)
        return false;
    *numbers = attribute_integers(arena, dense);
    return true;
}

bool tf_known_number(Arena *arena, Value *value, int64_t *number)
{
    Dims numbers;
    if (!tf_known_numbers(arena, value, &numbers) || numbers.count != 1)
        return false;
    *number = numbers.at[0];
    return true;
}
