/* A collective among the replicas of a TPU computation. The twin works out what each replica gets. */
#include "codegen/random/foreign/foreign.h"

typedef enum { SUM, REDUCE, REDUCE_SCATTER, ALL_TO_ALL, PERMUTE } Collective;

typedef struct {
    Generator *generator;
    Collective collective;
    Values inputs;
    Dims order; /* of the replicas; each run of `group_size` is a group */
    int group_size, combiner;
} Replicas;

static const struct {
    const char *name;
    OpKind kind;
} COMBINERS[] = {{"Add", OP_ADD}, {"Max", OP_MAXIMUM}, {"Min", OP_MINIMUM}, {"Mul", OP_MULTIPLY}};

static Value *share_of(const Replicas *replicas, Value *x, int64_t place)
{
    int64_t rows = value_shape(x).at[0] / replicas->group_size;
    return build_entries(replicas->generator->builder, x, 0, place * rows, rows, 1);
}

static Value *plain_result(const Replicas *replicas, int replica)
{
    Builder *builder = replicas->generator->builder;
    int position = dims_find(replicas->order, replica), place = position % replicas->group_size;
    Values group = values_new(builder, replicas->group_size);
    for (int i = 0; i < group.count; i++)
        group.at[i] = replicas->inputs.at[replicas->order.at[position - place + i]];
    if (replicas->collective == PERMUTE)
        return place ? group.at[0] : splat_like(replicas->generator, group.at[0], 0);
    for (int i = 0; i < group.count && replicas->collective >= REDUCE_SCATTER; i++)
        group.at[i] = share_of(replicas, group.at[i], place);
    if (replicas->collective == ALL_TO_ALL)
        return build_concatenate(builder, group, 1);
    for (int i = 1; i < group.count; i++)
        group.at[0] = build_binary(builder, COMBINERS[replicas->combiner].kind, group.at[0], group.at[i]);
    return group.at[0];
}

/* Gives the collective's result, and the replica's number. */
static Values build_replica(const Replicas *replicas, Builder *builder, Value *x, const Type *type)
{
    static const OpKind KINDS[] = {OP_TF_CROSS_REPLICA_SUM, OP_TF_XLA_ALL_REDUCE, OP_TF_XLA_REDUCE_SCATTER,
                                   OP_TF_ALL_TO_ALL, OP_TF_COLLECTIVE_PERMUTE};
    Generator *generator = replicas->generator;
    Dims shape = DIMS(replicas->order.count / replicas->group_size, replicas->group_size);
    Values operands = VALUES(x, tf_numbers(builder, shape, replicas->order, plain_i32(generator)));
    if (replicas->collective == REDUCE_SCATTER)
        operands = values_join(builder, operands, VALUES(tf_integer(builder, 0)));
    const Attribute *attributes =
        replicas->collective == ALL_TO_ALL
            ? parsed(generator, "{split_dimension = 0, concat_dimension = 1, split_count = %d}", replicas->group_size)
            : parsed(generator, "{reduce_op = \"%s\"}", COMBINERS[replicas->combiner].name);
    Value *result = build_value(builder, KINDS[replicas->collective], operands, type, attributes);
    Value *id = tf_value(builder, OP_TF_XLA_REPLICA_ID, NO_VALUES, tf_index_type(generator->cx, NO_DIMS));
    return values_copy(builder, VALUES(result, id));
}

/* These two give the first result of each replica, and then the second. */
static Values replicate_in_region(const Replicas *replicas, const Type *type)
{
    Generator *generator = replicas->generator;
    Builder builder = scaffolding(generator);
    int count = replicas->inputs.count;
    Op *op = build_op(&builder, OP_TF_DEVICE_REPLICATE, replicas->inputs, NO_TYPES,
                      parsed(generator, "{n = %d : i32, operandSegmentSizes = array<i32: %d, 0>}", count, count), 1);
    Builder body = builder_at_end(generator->builder, build_block(&builder, op, 0, TYPES(op_operand(op, 0)->type)));
    Values own = build_replica(replicas, &body, body.block->arguments.at[0], type);
    build_op(&body, OP_TF_DEVICE_RETURN, own, NO_TYPES, NULL, 0);
    for (int i = 0; i < own.count * count; i++)
        op_add_result(generator->cx, op, own.at[i / count]->type);
    return op->results;
}

static Values replicate_by_marks(const Replicas *replicas, const Type *type)
{
    Generator *generator = replicas->generator;
    Builder builder = scaffolding(generator);
    const Attribute *cluster = parsed(generator, "\"cluster%d\"", generator->function_count++);
    Value *x = tf_value(&builder, OP_TF_TPU_REPLICATED_INPUT, replicas->inputs, replicas->inputs.at[0]->type);
    build_op(&builder, OP_TF_TPU_REPLICATE_METADATA, NO_VALUES, NO_TYPES,
             parsed(generator, "{num_replicas = %d}", replicas->inputs.count), 0);
    Values own = build_replica(replicas, &builder, x, type), all = NO_VALUES;
    for (Op *op = x->op->next; op; op = op->next)
        op_set_attribute(generator->cx, op, "_tpu_replicate", cluster);
    for (int i = 0; i < own.count; i++) {
        Op *output = build_op(&builder, OP_TF_TPU_REPLICATED_OUTPUT, VALUES(own.at[i]), NO_TYPES, NULL, 0);
        while (output->results.count < replicas->inputs.count)
            op_add_result(generator->cx, output, own.at[i]->type);
        all = values_join(&builder, all, output->results);
    }
    return all;
}

void add_replicas(Generator *generator)
{
    Builder *builder = generator->builder;
    Replicas replicas = {generator, (Collective)between(generator, SUM, PERMUTE)};
    replicas.group_size = replicas.collective == PERMUTE ? 2 : (int)between(generator, 2, 3);
    replicas.combiner = replicas.collective == SUM ? 0 : (int)between(generator, 0, COUNT_OF(COMBINERS) - 1);
    int count = replicas.group_size * (int)between(generator, 1, 2);
    replicas.order = any_permutation(generator, count);
    replicas.inputs = values_new(builder, count);
    int64_t rows = replicas.group_size * between(generator, 1, 2), columns = between(generator, 1, 3);
    const Type *element = one_in(generator, 2) ? plain_f32(generator) : plain_i32(generator);
    for (int i = 0; i < count; i++)
        replicas.inputs.at[i] = made_small(generator, value_of(generator, DIMS(rows, columns), element));

    Values plain = values_new(builder, 2 * count);
    for (int i = 0; i < count; i++) {
        plain.at[i] = plain_result(&replicas, i);
        plain.at[count + i] = build_scalar(builder, plain_i32(generator), i);
    }
    Values results = (one_in(generator, 2) ? replicate_in_region : replicate_by_marks)(&replicas, plain.at[0]->type);
    for (int i = 0; i < results.count; i++)
        offer(generator, standing_for(generator, results.at[i], plain.at[i]));
}
