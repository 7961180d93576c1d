/* What follows a convolution or a product with weights: factors go into the weights, and terms into one bias. That is
 * what folds a batch norm. Sums are regrouped, so results change in the last places. */
#include <math.h>
#include <string.h>

#include "pass/to_tflite/normal_form.h"

/* The first row of a constant whose rows are all alike, as a broadcast that was folded leaves them; or NULL. */
static const char *repeated_row(const Value *value, int64_t features)
{
    const Attribute *dense = known_elements(value);
    size_t row = (size_t)features * (size_t)type_element_bytes(value->type);
    bool repeats =
        dense && !dense->splat && memcmp(dense->bytes.at, dense->bytes.at + row, dense->bytes.size - row) == 0;
    return repeats ? dense->bytes.at : NULL;
}

/* The features are the last axes, of that many elements together. */
static Value *source_over(Arena *arena, Value *value, int64_t features)
{
    Dims shape = value_shape(value);
    int first = shape.count;
    int64_t count = 1;
    while (first > 0 && count < features)
        count *= shape.at[--first];
    if (count != features || !shape.count || !type_is_plain(value->type) || !type_element_count(value->type))
        return NULL;
    if (known_splat(value) || repeated_row(value, features))
        return value;
    const Op *broadcast = defined_by(value, OP_BROADCAST_IN_DIM);
    Value *source = broadcast ? op_operand(broadcast, 0) : value;
    Dims axes = long_axes(arena, value_shape(source));
    if (broadcast)
        axes = dims_pick(arena, op_dims(broadcast, "broadcast_dimensions"), axes);
    bool fits =
        dims_ascend(axes) && (!axes.count || axes.at[0] >= first) && type_element_count(source->type) == features;
    return fits && is_weight(source) ? source : NULL;
}

static Value *build_over(Builder *builder, Value *value, int64_t features)
{
    const Type *type = type_tensor(builder->cx, DIMS(features), value->type->element);
    if (known_splat(value))
        return build_constant(builder, attribute_splat(builder->cx, type, known_splat(value)->bytes.at));
    if (repeated_row(value, features))
        return build_constant(builder, attribute_dense(builder->cx, type, repeated_row(value, features)));
    return build_reshape(builder, source_over(builder->scratch, value, features), type->shape);
}

int64_t last_size(const Value *value)
{
    return value_rank(value) ? value_shape(value).at[value_rank(value) - 1] : 1;
}

Value *per_feature_source(Arena *arena, Value *value)
{
    return source_over(arena, value, last_size(value));
}

Value *build_per_feature(Builder *builder, Value *value)
{
    return build_over(builder, value, last_size(value));
}

Value *clipped_operand(const Op *op, double *low, double *high)
{
    double least = -INFINITY, most = INFINITY;
    bool clips = op->kind == OP_CLAMP ? known_float(op_operand(op, 0), &least) && known_float(op_operand(op, 2), &most)
                                      : (op->kind == OP_MAXIMUM || op->kind == OP_MINIMUM) &&
                                            known_float(op_operand(op, 1), op->kind == OP_MAXIMUM ? &least : &most);
    if (!clips || isnan(least) || isnan(most) || fmax(*low, least) > fmin(*high, most))
        return NULL;
    *low = fmax(*low, least);
    *high = fmin(*high, most);
    return op_operand(op, op->kind == OP_CLAMP);
}

static Value *along_last_axis(Builder *builder, Value *vector, const Value *like)
{
    return build_broadcast(builder, vector, value_shape(like), DIMS(value_rank(like) - 1));
}

/* The axis of the weights that becomes the last of `value`, if that is a product with one use; else -1. */
static int feature_axis_of_weights(Arena *arena, const Value *value)
{
    const Op *op = value->op;
    if (!op || (op->kind != OP_CONVOLUTION && op->kind != OP_DOT_GENERAL) || !value_has_one_use(value) ||
        !op_is_plain(op) || !type_is_float(value->type) || op_operand(op, 1)->type->element != value->type->element)
        return -1;
    if (op->kind == OP_CONVOLUTION) {
        ConvolutionDimensions conv = convolution_dimensions(arena, op);
        return conv.output_feature == value_rank(value) - 1 ? (int)conv.kernel_output : -1;
    }
    Dims axes = dot_dimensions(arena, op).rhs_free;
    return axes.count ? (int)axes.at[axes.count - 1] : -1;
}

/* The product under a bias, or `value` itself. */
static Value *under_bias(Arena *arena, Value *value)
{
    const Op *add = defined_by(value, OP_ADD);
    return add && value_has_one_use(value) && per_feature_source(arena, op_operand(add, 1)) ? op_operand(add, 0)
                                                                                            : value;
}

static bool follows_product(Arena *arena, Value *value)
{
    const Op *op = value->op;
    Value *clipped =
        op && value_has_one_use(value) ? clipped_operand(op, &(double){-INFINITY}, &(double){INFINITY}) : NULL;
    return feature_axis_of_weights(arena, under_bias(arena, clipped ? clipped : value)) >= 0;
}

static bool is_finite_factor(Arena *arena, Value *value, bool inverted)
{
    Value *source = per_feature_source(arena, value);
    const Attribute *dense = !source ? NULL : known_splat(source) ? known_splat(source) : known_elements(source);
    for (int64_t i = 0; dense && i < attribute_stored_count(dense); i++) {
        double number = attribute_float_at(dense, i);
        if (!isfinite((float)(inverted ? 1 / number : number)))
            return false;
    }
    return dense;
}

static Value *put_constant_last(Rewriter *rewriter, Op *op)
{
    Arena *arena = rewriter->builder.scratch;
    if (!per_feature_source(arena, op_operand(op, 0)) || per_feature_source(arena, op_operand(op, 1)))
        return NULL;
    return build_binary(&rewriter->builder, op->kind, op_operand(op, 1), op_operand(op, 0));
}

static Value *hoist_above_reshape(Rewriter *rewriter, Op *op)
{
    Builder *builder = &rewriter->builder;
    bool scales = op->kind == OP_ADD || op->kind == OP_SUBTRACT || op->kind == OP_MULTIPLY || op->kind == OP_DIVIDE;
    Value *x = scales ? op_operand(op, 0) : clipped_operand(op, &(double){-INFINITY}, &(double){INFINITY});
    if (!x || !defined_by(x, OP_RESHAPE) || !value_has_one_use(x) || !op_is_plain(op))
        return NULL;
    Value *inner = op_operand(x->op, 0);
    while (defined_by(inner, OP_RESHAPE) && value_has_one_use(inner))
        inner = op_operand(inner->op, 0);
    if (!follows_product(builder->scratch, inner) ||
        (scales && !source_over(builder->scratch, op_operand(op, 1), last_size(inner))))
        return NULL;
    Values operands = values_new(builder, op->operands.count);
    for (int i = 0; i < operands.count; i++) {
        Value *other = op_operand(op, i);
        const Attribute *splat = other == x ? NULL : known_splat(other);
        operands.at[i] = splat ? build_constant(builder, attribute_splat(builder->cx, inner->type, splat->bytes.at))
                         : other == x ? inner
                                      : along_last_axis(builder, build_over(builder, other, last_size(inner)), inner);
    }
    return build_reshape(builder, build_value(builder, op->kind, operands, inner->type, NULL), value_shape(x));
}

/* Attention's weights have an axis for the heads and one within a head. As one, they take one bias. */
static Value *join_feature_axes(Rewriter *rewriter, Op *op)
{
    Builder *builder = &rewriter->builder;
    Arena *arena = builder->scratch;
    Value *weights = op_operand(op, 1);
    DotDimensions dot = dot_dimensions(arena, op);
    if (!op_is_plain(op) || !known_elements(weights) || dot.rhs_batching.count || dot.rhs_free.count < 2)
        return NULL;
    Dims depth = dims_pick(arena, value_shape(weights), dot.rhs_contracting);
    int64_t features = dims_product(dims_pick(arena, value_shape(weights), dot.rhs_free));
    weights = build_transpose(builder, weights, dims_join(arena, dot.rhs_contracting, dot.rhs_free));
    Value *product = build_dot_general(
        builder, op_operand(op, 0), build_reshape(builder, weights, dims_appended(arena, depth, features)),
        (Dims[]){NO_DIMS, NO_DIMS}, (Dims[]){dot.lhs_contracting, dims_range(arena, 0, depth.count)},
        op_result(op)->type->element, NULL);
    return build_reshape(builder, product, value_shape(op_result(op)));
}

static Value *absorb_term(Rewriter *rewriter, Op *op)
{
    Builder *builder = &rewriter->builder;
    Value *x = op_operand(op, 0), *product = under_bias(builder->scratch, x);
    if (feature_axis_of_weights(builder->scratch, product) < 0 || (op->kind == OP_ADD && product == x) ||
        !is_finite_factor(builder->scratch, op_operand(op, 1), false) ||
        (product != x && !is_finite_factor(builder->scratch, op_operand(x->op, 1), false)))
        return NULL;
    Value *bias = build_per_feature(builder, op_operand(op, 1));
    bias = product == x ? build_unary(builder, OP_NEGATE, bias)
                        : build_binary(builder, op->kind, build_per_feature(builder, op_operand(x->op, 1)), bias);
    return build_binary(builder, OP_ADD, product, along_last_axis(builder, bias, product));
}

static Value *absorb_factor(Rewriter *rewriter, Op *op)
{
    Builder *builder = &rewriter->builder;
    Value *x = op_operand(op, 0), *product = under_bias(builder->scratch, x);
    int axis = feature_axis_of_weights(builder->scratch, product);
    if (axis < 0 || !known_elements(op_operand(product->op, 1)) || x->type->element->bits < 32 ||
        !is_finite_factor(builder->scratch, op_operand(op, 1), op->kind == OP_DIVIDE) ||
        (product != x && !is_finite_factor(builder->scratch, op_operand(x->op, 1), false)))
        return NULL;
    Value *factor = build_per_feature(builder, op_operand(op, 1)), *weights = op_operand(product->op, 1);
    weights =
        build_binary(builder, op->kind, weights, build_broadcast(builder, factor, value_shape(weights), DIMS(axis)));
    Value *scaled = build_like(builder, product->op, VALUES(op_operand(product->op, 0), weights), x->type->element);
    scaled->op->loc = product->op->loc;
    if (product == x)
        return scaled;
    Value *bias = build_binary(builder, op->kind, build_per_feature(builder, op_operand(x->op, 1)), factor);
    return build_binary(builder, OP_ADD, scaled, along_last_axis(builder, bias, scaled));
}

Status fold_into_products(Context *cx, Op *function)
{
    static const Pattern patterns[] = {
        {ANY_OP, .rewrite = fold_weights},
        {OP_DOT_GENERAL, join_feature_axes},
        {OP_TRANSPOSE, restore_dilation},
        {OP_ADD, put_constant_last},
        {OP_MULTIPLY, put_constant_last},
        {ANY_OP, hoist_above_reshape},
        {OP_ADD, absorb_term},
        {OP_SUBTRACT, absorb_term},
        {OP_MULTIPLY, absorb_factor},
        {OP_DIVIDE, absorb_factor},
    };
    return apply_patterns(cx, function, patterns, COUNT_OF(patterns), NULL);
}
