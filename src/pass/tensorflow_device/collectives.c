/* TensorFlow's collectives, as plain ops on the values of all replicas. */
#include <string.h>

#include "pass/tensorflow_device/device.h"

static const struct {
    const char *name;
    OpKind kind;
} REDUCTIONS[] = {
    {"Add", OP_TF_ADD_V2}, {"Mean", OP_TF_ADD_V2}, {"Mul", OP_TF_MUL}, {"Min", OP_TF_MINIMUM}, {"Max", OP_TF_MAXIMUM}};

bool is_tf_collective(const Op *op)
{
    return op->kind == OP_TF_CROSS_REPLICA_SUM || op->kind == OP_TF_XLA_ALL_REDUCE || op->kind == OP_TF_ALL_TO_ALL ||
           op->kind == OP_TF_XLA_REDUCE_SCATTER || op->kind == OP_TF_COLLECTIVE_PERMUTE;
}

/* A constant matrix of replicas, as its elements and the length of a row. */
static Status read_table(Builder *builder, const Op *op, Value *table, int count, Dims *replicas, int *width)
{
    const Attribute *dense = value_constant(forwarded_source(table));
    if (!dense || dense->name || !type_is_integer(dense->type) || dense->type->shape.count != 2 ||
        type_element_count(dense->type) > 2 * (int64_t)count)
        return op_error(builder->cx, op, "does not take a constant matrix that lists its %d replicas", count);
    *replicas = attribute_integers(builder->scratch, dense);
    *width = replicas->count ? (int)dense->type->shape.at[1] : 0;
    for (int i = 0; i < replicas->count; i++)
        if (replicas->at[i] < 0 || replicas->at[i] >= count)
            return op_error(builder->cx, op, "names replica %" PRId64 ", but there are %d", replicas->at[i], count);
    return STATUS_OK;
}

/* Gives every member the group's reduction, or its own piece of that along `axis` unless that is NULL. */
static Status reduce_group(Builder *builder, const Op *op, Values members, Value *axis)
{
    const char *name = op->kind == OP_TF_CROSS_REPLICA_SUM ? "Add" : op_string(op, "reduce_op");
    int row = 0;
    while (row < COUNT_OF(REDUCTIONS) && strcmp(REDUCTIONS[row].name, name) != 0)
        row++;
    if (row == COUNT_OF(REDUCTIONS))
        return op_error(builder->cx, op, "reduces with '%s'; expected Add, Mean, Mul, Min or Max", name);
    Value *total = members.at[0];
    for (int i = 1; i < members.count; i++)
        total = tf_value(builder, REDUCTIONS[row].kind, VALUES(total, members.at[i]), total->type);
    if (strcmp(name, "Mean") == 0) {
        const Type *scalar = type_tensor(builder->cx, NO_DIMS, type_element(total->type));
        Value *size = tf_cast(builder, tf_integer(builder, members.count), scalar);
        total = tf_value(builder, OP_TF_DIV, VALUES(total, size), total->type);
    }
    Values pieces = axis ? tf_split(builder, total, axis, members.count) : NO_VALUES;
    for (int i = 0; i < members.count; i++)
        members.at[i] = axis ? pieces.at[i] : total;
    return STATUS_OK;
}

static Status exchange_group(Builder *builder, const Op *op, Values members)
{
    int count = members.count;
    if (op_integer(op, "split_count", 0) != count)
        return op_error(builder->cx, op, "has a split_count other than the %d replicas of a group", count);
    Value *axis = tf_integer(builder, op_integer(op, "split_dimension", 0));
    Values *sent = NEW_ARRAY(builder->scratch, Values, count), received = values_new(builder, count);
    for (int i = 0; i < count; i++)
        sent[i] = tf_split(builder, members.at[i], axis, count);
    for (int i = 0; i < count; i++) {
        for (int j = 0; j < count; j++)
            received.at[j] = sent[j].at[i];
        members.at[i] = tf_concatenate(builder, received, op_integer(op, "concat_dimension", 0));
    }
    return STATUS_OK;
}

/* A replica that nothing is sent to gets zeros. */
static Status permute(Builder *builder, const Op *op, const Values *operands, Dims pairs, Values results)
{
    for (int i = 0; i < pairs.count; i += 2) {
        if (results.at[pairs.at[i + 1]])
            return op_error(builder->cx, op, "sends twice to replica %" PRId64, pairs.at[i + 1]);
        results.at[pairs.at[i + 1]] = operands[pairs.at[i]].at[0];
    }
    for (int i = 0; i < results.count; i++)
        if (!results.at[i])
            results.at[i] = tf_value(builder, OP_TF_ZEROS_LIKE, VALUES(operands[i].at[0]), operands[i].at[0]->type);
    return STATUS_OK;
}

Status build_tf_collective(Builder *builder, const Op *op, const Values *operands, int count, Value **results)
{
    Dims replicas = NO_DIMS;
    int width = 0;
    TRY(read_table(builder, op, operands[0].at[1], count, &replicas, &width));
    if (op->kind == OP_TF_COLLECTIVE_PERMUTE)
        return width == 2 || width == 0 ? permute(builder, op, operands, replicas, (Values){results, count})
                                        : op_error(builder->cx, op, "has rows of %d replicas; expected pairs", width);
    if (replicas.count == 0) {
        replicas = dims_range(builder->scratch, 0, count);
        width = count;
    }
    for (int i = 0; i < count; i++)
        if (replicas.count != count || !dims_contain(replicas, i))
            return op_error(builder->cx, op, "does not put each of its %d replicas in one group", count);
    Values members = values_new(builder, width);
    for (int first = 0; first < count; first += width) {
        for (int i = 0; i < width; i++)
            members.at[i] = operands[replicas.at[first + i]].at[0];
        TRY(op->kind == OP_TF_ALL_TO_ALL
                ? exchange_group(builder, op, members)
                : reduce_group(builder, op, members, op->kind == OP_TF_XLA_REDUCE_SCATTER ? operands[0].at[2] : NULL));
        for (int i = 0; i < width; i++)
            results[replicas.at[first + i]] = members.at[i];
    }
    return STATUS_OK;
}
