/* Ops that the specification has dropped, in terms of those that it has. */
#include <string.h>

#include "pass/lower/einsum.h"
#include "pass/lower/formula.h"

static Value *lower_broadcast(Rewriter *rewriter, Op *op)
{
    Builder *builder = &rewriter->builder;
    Value *x = op_operand(op, 0);
    Dims added = attribute_integers(builder->scratch, op_attribute(op, "broadcast_sizes"));
    Shape shape = shape_of(builder, x);
    shape.sizes = dims_join(builder->scratch, added, shape.sizes);
    if (shape.extents) {
        Value *leading = build_integers(builder, added, shape.extents->type->element);
        shape.extents = build_concatenate(builder, VALUES(leading, shape.extents), 0);
    }
    return build_broadcast_to(builder, x, shape, dims_range(builder->scratch, added.count, value_rank(x)));
}

static Value *lower_create_token(Rewriter *rewriter, Op *op)
{
    return build_value(&rewriter->builder, OP_AFTER_ALL, NO_VALUES, op_result(op)->type, NULL);
}

static Value *lower_cross_replica_sum(Rewriter *rewriter, Op *op)
{
    Builder *builder = &rewriter->builder;
    Op *sum = build_op(builder, OP_ALL_REDUCE, op->operands, TYPES(op_result(op)->type), op->attributes, 1);
    build_combiner(builder, sum, OP_ADD);
    return op_result(sum);
}

static Value *lower_dot(Rewriter *rewriter, Op *op)
{
    Value *lhs = op_operand(op, 0);
    Value *product = build_dot_general(&rewriter->builder, lhs, op_operand(op, 1), (Dims[]){NO_DIMS, NO_DIMS},
                                       (Dims[]){DIMS(value_rank(lhs) - 1), DIMS(0)}, op_result(op)->type->element,
                                       op_attribute(op, "precision_config"));
    product->type = op_result(op)->type;
    return product;
}

/* The result's axes: the operand's before `dim`, the index's after the batch, the operand's after `dim`. */
static Value *lower_torch_index_select(Rewriter *rewriter, Op *op)
{
    Builder *builder = &rewriter->builder;
    Context *cx = builder->cx;
    Arena *scratch = builder->scratch;
    Value *x = op_operand(op, 0), *index = op_operand(op, 1);
    int64_t axis = op_integer(op, "dim", 0), batch = op_integer(op, "batch_dims", 0);
    axis += axis < 0 ? value_rank(x) : 0;
    batch += batch < 0 ? value_rank(index) : 0;
    if (!type_is_static(x->type))
        return NULL;

    Dims batching = dims_range(scratch, 0, (int)batch), sizes = dims_copy(scratch, value_shape(x));
    Dims picked = dims_range(scratch, axis, value_rank(index) - (int)batch);
    for (int i = 0; i <= axis; i++)
        sizes.at[i] = i < batch || i == axis ? min64(sizes.at[i], 1) : sizes.at[i];
    Dims offsets = dims_complement(scratch, value_rank(op_result(op)), dims_join(scratch, batching, picked));
    const Attribute *numbers = attribute_record(cx, "stablehlo.gather",
                                                FIELDS({"offset_dims", attribute_dims(cx, offsets)},
                                                       {"collapsed_slice_dims", attribute_dims(cx, DIMS(axis))},
                                                       {"operand_batching_dims", attribute_dims(cx, batching)},
                                                       {"start_indices_batching_dims", attribute_dims(cx, batching)},
                                                       {"start_index_map", attribute_dims(cx, DIMS(axis))},
                                                       {"index_vector_dim", attribute_i64(cx, value_rank(index))}));
    return build_value(
        builder, OP_GATHER, op->operands, op_result(op)->type,
        attribute_dictionary(cx, FIELDS({"dimension_numbers", numbers}, {"slice_sizes", attribute_dims(cx, sizes)})));
}

/* Gives `x` the next letters of an equation. */
static Labelled read_labels(Arena *arena, const char **equation, Value *x)
{
    Dims labels = dims_new(arena, value_rank(x));
    *equation += strspn(*equation, ",->");
    for (int i = 0; i < labels.count; i++)
        labels.at[i] = (unsigned char)*(*equation)++;
    return (Labelled){x, labels};
}

static Value *lower_einsum(Rewriter *rewriter, Op *op)
{
    Builder *builder = &rewriter->builder;
    const char *equation = op_string(op, "einsum_config");
    Labelled tensors[2] = {0};
    for (int i = 0; i < op->operands.count; i++)
        tensors[i] = read_labels(builder->scratch, &equation, op_operand(op, i));
    Dims output = read_labels(builder->scratch, &equation, op_result(op)).labels;
    const Type *element = op_result(op)->type->element;
    Labelled x = op->operands.count == 2 ? contract_labels(builder, tensors[0], tensors[1], output, element)
                                         : reduce_labels(builder, tensors[0], output);
    Value *ordered = build_transpose(builder, x.value, label_positions(builder->scratch, x.labels, output));
    return build_convert(builder, ordered, element);
}

Status legalize_deprecated_ops(Context *cx, Op *module, const char *options)
{
    static const Pattern patterns[] = {
        {OP_BROADCAST, lower_broadcast},
        {OP_CREATE_TOKEN, lower_create_token},
        {OP_CROSS_REPLICA_SUM, lower_cross_replica_sum},
        {OP_DOT, lower_dot},
        {OP_EINSUM, lower_einsum},
        {OP_TORCH_INDEX_SELECT, lower_torch_index_select},
        {OP_UNARY_EINSUM, lower_einsum},
    };
    (void)options;
    return lower_with_patterns(cx, module, patterns, COUNT_OF(patterns));
}
