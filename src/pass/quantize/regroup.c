/* Element-wise ops commute with any reshape, so the patterns look through those. */
#include "pass/quantize/regroup.h"

#include "pass/to_tflite/normal_form.h"

/* The op of this kind that gives `value` and nothing else, or NULL. */
static Op *sole_source(Value *value, OpKind kind)
{
    Value *inner = under_reshape(value);
    return value_has_one_use(value) && value_has_one_use(inner) ? defined_by(inner, kind) : NULL;
}

/* The x of -x, which may be broadcast; or NULL. */
static Value *build_negated(Builder *builder, Value *value)
{
    const Op *broadcast = defined_by(value, OP_BROADCAST_IN_DIM);
    const Op *negation = defined_by(broadcast ? op_operand(broadcast, 0) : value, OP_NEGATE);
    if (!negation || !broadcast)
        return negation ? op_operand(negation, 0) : NULL;
    return build_like(builder, broadcast, VALUES(op_operand(negation, 0)), value->type->element);
}

/* A broadcast stays one if only axes of size 1 come or go, so that an op can take its small operand. */
static Value *build_in_shape(Builder *builder, Value *value, Dims shape)
{
    Arena *arena = builder->scratch;
    const Op *broadcast = defined_by(value, OP_BROADCAST_IN_DIM);
    Dims from = long_axes(arena, value_shape(value)), to = long_axes(arena, shape);
    if (!broadcast || !dims_equal(dims_pick(arena, value_shape(value), from), dims_pick(arena, shape, to)))
        return build_reshape(builder, value, shape);
    Value *small = op_operand(broadcast, 0);
    Dims kept = long_axes(arena, value_shape(small));
    Dims axes = dims_pick(arena, op_dims(broadcast, "broadcast_dimensions"), kept);
    for (int i = 0; i < axes.count; i++)
        axes.at[i] = to.at[dims_find(from, axes.at[i])];
    return build_broadcast(builder, build_reshape(builder, small, dims_pick(arena, value_shape(small), kept)), shape,
                           axes);
}

/* TensorFlow normalizes as x * a + (b - mean * a). In (x - mean) * a + b nothing large cancels, the difference is that
 * of the variance, and the constant factor of `a` comes last, where weights can take it. */
static Value *center_first(Rewriter *rewriter, Op *op)
{
    Builder *builder = &rewriter->builder;
    const Op *scaled = sole_source(op_operand(op, 0), OP_MULTIPLY), *shift = sole_source(op_operand(op, 1), OP_ADD);
    bool subtracts = !shift;
    shift = subtracts ? sole_source(op_operand(op, 1), OP_SUBTRACT) : shift;
    const Op *offset = shift ? sole_source(op_operand(shift, subtracts), OP_MULTIPLY) : NULL;
    if (!scaled || !offset || !type_is_float(op_result(op)->type) ||
        under_reshape(op_operand(scaled, 1)) != under_reshape(op_operand(offset, 1)))
        return NULL;
    Value *mean = subtracts ? op_operand(offset, 0) : build_negated(builder, op_operand(offset, 0));
    if (!mean)
        return NULL;
    Dims shape = value_shape(op_result(scaled));
    Value *result = build_binary(builder, OP_SUBTRACT, op_operand(scaled, 0), build_in_shape(builder, mean, shape));
    Value *factor = under_reshape(op_operand(scaled, 1));
    Values factors = defined_by(factor, OP_MULTIPLY) ? factor->op->operands : (Values){&factor, 1};
    for (int i = 0; i < factors.count; i++)
        result = build_binary(builder, OP_MULTIPLY, result, build_in_shape(builder, factors.at[i], shape));
    result = build_binary(builder, OP_ADD, result, build_in_shape(builder, op_operand(shift, !subtracts), shape));
    *(bool *)rewriter->user = true;
    return build_reshape(builder, result, value_shape(op_result(op)));
}

/* Whether the op multiplies rows of its first operand by a matrix of weights that are its own. */
static bool is_dense_layer(Arena *arena, const Op *op)
{
    if (op->kind != OP_DOT_GENERAL || !op_is_plain(op) || !known_elements(op_operand(op, 1)) ||
        !value_has_one_use(op_operand(op, 1)) || value_rank(op_operand(op, 1)) != 2 ||
        op_operand(op, 1)->type->element != op_result(op)->type->element ||
        op_operand(op, 0)->type->element != op_result(op)->type->element)
        return false;
    DotDimensions dot = dot_dimensions(arena, op);
    return !dot.lhs_batching.count && dims_equal(dot.lhs_contracting, DIMS(value_rank(op_operand(op, 0)) - 1));
}

/* Collects them, directly or behind a reshape that keeps the rows. False if anything else reads `value`. */
static bool find_dense_readers(Arena *arena, const Value *value, bool may_reshape, OpList *readers)
{
    for (const Use *use = value->uses; use; use = use->next) {
        Op *user = use->user;
        if (user->kind == OP_RESHAPE && may_reshape && last_size(op_result(user)) == last_size(value)) {
            if (!find_dense_readers(arena, op_result(user), false, readers))
                return false;
        } else if (use->index == 0 && is_dense_layer(arena, user)) {
            PUSH(arena, *readers, user);
        } else {
            return false;
        }
    }
    return true;
}

/* A constant factor or term for each feature, which only dense layers read, goes into their weights or biases. */
static bool pass_into_weights(Rewriter *rewriter, Op *op)
{
    Builder *builder = &rewriter->builder;
    OpList readers = {0};
    Value *source = per_feature_source(builder->scratch, op_operand(op, 1));
    if (!source || !type_is_float(source->type) || source->type->element->bits < 32 ||
        !find_dense_readers(builder->scratch, op_result(op), true, &readers))
        return false;
    Value *vector = build_per_feature(builder, op_operand(op, 1));
    for (int i = 0; i < readers.count; i++) {
        Op *product = readers.at[i];
        Value *weights = op_operand(product, 1), *sums = op_result(product);
        Dims summed = dot_dimensions(builder->scratch, product).rhs_contracting;
        builder_move_before(builder, product);
        if (op->kind == OP_MULTIPLY) {
            Value *factors = build_broadcast(builder, vector, value_shape(weights), summed);
            rewriter_set_operand(rewriter, product, 1, build_binary(builder, OP_MULTIPLY, weights, factors));
            continue;
        }
        Value *bias = build_dot_general(builder, vector, weights, (Dims[]){NO_DIMS, NO_DIMS}, (Dims[]){DIMS(0), summed},
                                        sums->type->element, NULL);
        Value *plain = build_like(builder, product, product->operands, sums->type->element);
        bias = build_broadcast(builder, bias, value_shape(sums), DIMS(value_rank(sums) - 1));
        rewriter_replace(rewriter, product, VALUES(build_binary(builder, OP_ADD, plain, bias)));
    }
    rewriter_replace(rewriter, op, VALUES(op_operand(op, 0)));
    *(bool *)rewriter->user = true;
    return true;
}

/* Keras pads before a strided convolution. With a pair between them, that could no longer become SAME padding. */
static bool absorb_padding(Rewriter *rewriter, Op *op)
{
    Context *cx = rewriter->builder.cx;
    const Op *pad = defined_by(op_operand(op, 0), OP_PAD);
    if (!pad || !known_to_be(op_operand(pad, 1), 0) || !dims_all(op_dims(pad, "interior_padding"), 0))
        return false;
    ConvolutionDimensions conv = convolution_dimensions(rewriter->builder.scratch, op);
    Dims edges[] = {op_dims(pad, "edge_padding_low"), op_dims(pad, "edge_padding_high")};
    Dims own[] = {conv.window.low, conv.window.high}, padding = dims_new(cx->arena, 2 * conv.input_spatial.count);
    if (!dims_all(conv.window.base_dilations, 1) || edges[0].at[conv.input_batch] || edges[1].at[conv.input_batch] ||
        edges[0].at[conv.input_feature] || edges[1].at[conv.input_feature])
        return false;
    for (int i = 0; i < padding.count; i++) {
        int64_t added = edges[i % 2].at[conv.input_spatial.at[i / 2]];
        if (added < 0)
            return false;
        padding.at[i] = own[i % 2].at[i / 2] + added;
    }
    const Type *type = type_tensor(cx, DIMS(conv.input_spatial.count, 2), type_i64(cx));
    op_set_attribute(cx, op, "padding", attribute_dense(cx, type, padding.at));
    rewriter_set_operand(rewriter, op, 0, op_operand(pad, 0));
    return true;
}

bool regroup_for_integers(Context *cx, Op *function)
{
    static const Pattern patterns[] = {
        {OP_ADD, center_first},
        {OP_CONVOLUTION, .rewrite = absorb_padding},
        {OP_ADD, .rewrite = pass_into_weights},
        {OP_MULTIPLY, .rewrite = pass_into_weights},
    };
    bool changed = false;
    apply_patterns(cx, function, patterns, COUNT_OF(patterns), &changed);
    return changed;
}
