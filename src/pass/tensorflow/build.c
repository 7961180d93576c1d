#include "pass/tensorflow/build.h"

const Type *tf_index_type(Context *cx, Dims shape)
{
    return type_tensor(cx, shape, type_i32(cx));
}

Value *tf_constant(Builder *builder, const Attribute *dense)
{
    return build_value(builder, OP_TF_CONST, NO_VALUES, dense->type,
                       attribute_dictionary(builder->cx, FIELDS({"value", dense})));
}

static Value *index_constant(Builder *builder, Dims shape, Dims numbers)
{
    Dims within = dims_copy(builder->scratch, numbers);
    for (int i = 0; i < within.count; i++)
        within.at[i] = clamp64(within.at[i], -1, INT32_MAX);
    return tf_numbers(builder, shape, within, type_i32(builder->cx));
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

Value *tf_numbers(Builder *builder, Dims shape, Dims numbers, const Type *element)
{
    const Type *type = type_tensor(builder->cx, shape, element);
    return tf_constant(builder, attribute_dense_integers(builder->cx, type, numbers));
}

Value *tf_sizes(Builder *builder, Dims sizes)
{
    return tf_numbers(builder, DIMS(sizes.count), sizes, type_i64(builder->cx));
}

Value *tf_arithmetic(Builder *builder, OpKind kind, Value *x, Value *y)
{
    if (x->type->unranked || y->type->unranked)
        return tf_value(builder, kind, VALUES(x, y), type_unranked(builder->cx, x->type->element));
    bool x_is_longer = value_rank(x) >= value_rank(y);
    Dims shape = dims_copy(builder->scratch, value_shape(x_is_longer ? x : y)),
         other = value_shape(x_is_longer ? y : x);
    for (int i = 0; i < other.count; i++) {
        int64_t *size = &shape.at[shape.count - other.count + i];
        if (*size == 1 || (*size == DYNAMIC && other.at[i] != 1))
            *size = other.at[i];
    }
    return tf_value(builder, kind, VALUES(x, y), type_tensor(builder->cx, shape, x->type->element));
}

Value *tf_reshape(Builder *builder, Value *x, Dims shape)
{
    if (dims_equal(value_shape(x), shape))
        return x;
    Dims sizes = dims_copy(builder->scratch, shape);
    for (int i = 0; i < sizes.count; i++)
        sizes.at[i] = max64(sizes.at[i], -1);
    return tf_value(builder, OP_TF_RESHAPE, VALUES(x, tf_sizes(builder, sizes)),
                    type_tensor(builder->cx, shape, x->type->element));
}

Value *tf_transpose(Builder *builder, Value *x, Dims permutation)
{
    if (dims_is_identity(permutation))
        return x;
    return tf_value(
        builder, OP_TF_TRANSPOSE, VALUES(x, tf_integers(builder, permutation)),
        type_tensor(builder->cx, dims_pick(builder->scratch, value_shape(x), permutation), x->type->element));
}

Value *tf_join_vectors(Builder *builder, Values vectors)
{
    int64_t length = 0;
    for (int i = 0; i < vectors.count; i++)
        length += value_shape(vectors.at[i]).at[0];
    return tf_value(builder, OP_TF_CONCAT, values_join(builder, VALUES(tf_integer(builder, 0)), vectors),
                    type_tensor(builder->cx, DIMS(length), vectors.at[0]->type->element));
}

Value *tf_size_at(Builder *builder, Value *shape, int64_t axis, bool as_scalar)
{
    Context *cx = builder->cx;
    const Attribute *none = attribute_i64(cx, 0);
    Values operands = VALUES(shape, tf_integers(builder, DIMS(axis)), tf_integers(builder, DIMS(axis + 1)),
                             tf_integers(builder, DIMS(1)));
    return build_value(
        builder, OP_TF_STRIDED_SLICE, operands, type_tensor(cx, as_scalar ? NO_DIMS : DIMS(1), shape->type->element),
        attribute_dictionary(cx, FIELDS({"begin_mask", none}, {"ellipsis_mask", none}, {"end_mask", none},
                                        {"new_axis_mask", none}, {"shrink_axis_mask", attribute_i64(cx, as_scalar)})));
}

void replace_with_casts(const Editor *editor, Op *op, Values values)
{
    Builder builder = builder_before(editor, op);
    for (int i = 0; i < op->results.count; i++)
        if (op->results.at[i]->uses)
            value_replace_uses(op->results.at[i], tf_cast(&builder, values.at[i], op->results.at[i]->type));
    op_erase(op);
}
