#include "pass/tensorflow/match.h"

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
