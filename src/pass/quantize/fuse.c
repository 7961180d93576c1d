/* Each rule moves a dequantize past an op that follows it, or a quantize past one that precedes it, until they meet. */
#include "pass/quantize/fuse.h"

#include <math.h>

#include "pass/lower/quantized.h"
#include "pass/quantize/parameters.h"

enum { ACCUMULATOR_BITS = 32 };

static bool is_broadcast(const Op *op)
{
    return op && (op->kind == OP_BROADCAST_IN_DIM || op->kind == OP_DYNAMIC_BROADCAST_IN_DIM);
}

/* The quantized type that `real` was dequantized from, perhaps before a broadcast; or NULL. Broadcasts wait for their
 * users like this because one that stays float is cheaper after the dequantize. */
static const Type *dequantized_from(Context *cx, const Value *real)
{
    const Op *broadcast = is_broadcast(real->op) ? real->op : NULL;
    const Op *dequantize = defined_by(broadcast ? op_operand(broadcast, 0) : real, OP_UNIFORM_DEQUANTIZE);
    const Type *element = dequantize ? op_operand(dequantize, 0)->type->element : NULL;
    return element && broadcast ? moved_element(cx, broadcast, element) : element;
}

/* The integers of a value that dequantized_from knows. */
static Value *build_stored(Builder *builder, const Value *real)
{
    if (!is_broadcast(real->op))
        return op_operand(real->op, 0);
    Values operands = values_copy(builder, real->op->operands);
    operands.at[0] = op_operand(operands.at[0]->op, 0);
    return build_like(builder, real->op, operands, dequantized_from(builder->cx, real));
}

Value *build_on_quantized(Builder *builder, const Op *op, Values operands, const Type *element)
{
    const Type *type = type_with_element(builder->cx, op_result(op)->type, element);
    Op *twin = build_op(builder, op->kind, operands, TYPES(type), op->attributes, op->region_count);
    if (op->region_count)
        build_combiner(builder, twin, combiner_kind(op_body(op, 0)));
    return op_result(twin);
}

/* The quantized type of a product's right operand, if StableHLO takes it there. */
static const Type *usable_weights(Builder *builder, const Op *op)
{
    const Type *weights = dequantized_from(builder->cx, op_operand(op, 1));
    const Quantization *quantization = weights ? &weights->quantization : NULL;
    if (!quantization || op_operand(op, 0)->type->element != quantization->expressed ||
        op_result(op)->type->element != quantization->expressed || op_attribute(op, "algorithm") ||
        (quantization->axis >= 0 && product_axis(builder->scratch, op, quantization->axis) < 0))
        return NULL;
    return op->kind == OP_CONVOLUTION || is_symmetric(quantization) ? weights : NULL;
}

static Value *multiply_integers(Rewriter *rewriter, Op *op)
{
    Builder *builder = &rewriter->builder;
    const Type *input = dequantized_from(builder->cx, op_operand(op, 0)), *weights = usable_weights(builder, op);
    if (!input || !weights || input->quantization.axis >= 0 || input->bits > 8 ||
        input->quantization.storage != weights->quantization.storage)
        return NULL;
    int axis = product_axis(builder->scratch, op, weights->quantization.axis);
    Values factors = VALUES(build_stored(builder, op_operand(op, 0)), build_stored(builder, op_operand(op, 1)));
    const Type *sums = type_for_bias(builder->cx, input, weights, ACCUMULATOR_BITS, axis);
    return build_dequantize(builder, build_like(builder, op, factors, sums));
}

static Value *multiply_by_stored_weights(Rewriter *rewriter, Op *op)
{
    Builder *builder = &rewriter->builder;
    if (!usable_weights(builder, op))
        return NULL;
    return build_like(builder, op, VALUES(op_operand(op, 0), build_stored(builder, op_operand(op, 1))),
                      op_result(op)->type->element);
}

static bool is_sum_of_products(const Value *real)
{
    const Op *dequantize = defined_by(real, OP_UNIFORM_DEQUANTIZE);
    const Value *sums = dequantize ? op_operand(dequantize, 0) : NULL;
    return sums && sums->type->element->bits == ACCUMULATOR_BITS &&
           (defined_by(sums, OP_DOT_GENERAL) || defined_by(sums, OP_CONVOLUTION));
}

static Value *add_bias(Rewriter *rewriter, Op *op)
{
    Builder *builder = &rewriter->builder;
    int side = is_sum_of_products(op_operand(op, 1));
    const Type *sums = dequantized_from(builder->cx, op_operand(op, side));
    const Type *bias = dequantized_from(builder->cx, op_operand(op, !side));
    if (!is_sum_of_products(op_operand(op, side)) || !bias ||
        bias->quantization.storage != sums->quantization.storage ||
        (bias->quantization.axis >= 0 && bias->quantization.axis != sums->quantization.axis))
        return NULL;
    /* Two ways of rounding one product of scales would have the sums rescaled for nothing. */
    const Quantization *quantization = &sums->quantization;
    if (accumulates_steps(bias, quantization->axis, quantization->scales, quantization->count) &&
        value_has_one_use(op_operand(op, side))) {
        Value *product = op_operand(op_operand(op, side)->op, 0);
        sums = bias;
        product->type = type_with_element(builder->cx, product->type, sums);
    }
    Values terms = VALUES(build_stored(builder, op_operand(op, 0)), build_stored(builder, op_operand(op, 1)));
    return build_dequantize(builder, build_like(builder, op, terms, sums));
}

static bool measure_integers(Rewriter *rewriter, Op *op)
{
    const Op *dequantize = defined_by(op_operand(op, 0), OP_UNIFORM_DEQUANTIZE);
    if (dequantize)
        rewriter_set_operand(rewriter, op, 0, op_operand(dequantize, 0));
    return dequantize;
}

static Value *move_integers(Rewriter *rewriter, Op *op)
{
    Builder *builder = &rewriter->builder;
    int count = is_broadcast(op) ? 0 : scale_keeping_operands(op), first = op->kind == OP_SELECT;
    const Type *element = count ? dequantized_from(builder->cx, op_operand(op, first)) : NULL;
    const Type *moved = element ? moved_element(builder->cx, op, element) : NULL;
    if (!moved || op_result(op)->type->element != element->quantization.expressed)
        return NULL;
    for (int i = first; i < count; i++)
        if (dequantized_from(builder->cx, op_operand(op, i)) != element)
            return NULL;
    Values operands = values_copy(builder, op->operands);
    for (int i = first; i < count; i++)
        operands.at[i] = build_stored(builder, operands.at[i]);
    return build_dequantize(builder, build_on_quantized(builder, op, operands, moved));
}

static Value *cancel_pair(Rewriter *rewriter, Op *op)
{
    Builder *builder = &rewriter->builder;
    Value *x = op_operand(op, 0);
    if (x->type == op_result(op)->type)
        return x;
    if (!dequantized_from(builder->cx, x))
        return NULL;
    return build_value(builder, OP_UNIFORM_QUANTIZE, VALUES(build_stored(builder, x)), op_result(op)->type, NULL);
}

Value *store_quantized_constant(Rewriter *rewriter, Op *op)
{
    const Attribute *dense = known_elements(op_operand(op, 0));
    const Type *element = op_result(op)->type->element;
    if (!dense || !type_is_static(op_result(op)->type))
        return NULL;
    return build_quantized_constant(&rewriter->builder, quantize_constant(rewriter->builder.cx, dense, element),
                                    element);
}

/* The one number that a value holds, perhaps dequantized and broadcast. */
static bool known_bound(const Value *value, double *number)
{
    value = is_broadcast(value->op) ? op_operand(value->op, 0) : value;
    const Value *stored = defined_by(value, OP_UNIFORM_DEQUANTIZE) ? op_operand(value->op, 0) : NULL;
    const Attribute *dense = stored ? value_constant(stored) : NULL;
    const Quantization *quantization = stored ? &stored->type->element->quantization : NULL;
    if (!dense || !dense->splat || quantization->axis >= 0)
        return known_float(value, number) && !isnan(*number);
    *number = (double)(attribute_integer_at(dense, 0) - quantization->zero_points[0]) * quantization->scales[0];
    return true;
}

/* Whether saturating to `q` does what this bound of an activation would. */
static bool bound_is_implied(const Value *bound, bool is_lower, const Quantization *quantization)
{
    double number;
    if (!known_bound(bound, &number))
        return false;
    for (int i = 0; i < quantization->count; i++)
        if (quantize_number(quantization, i, number) !=
            (is_lower ? quantization->storage_min : quantization->storage_max))
            return false;
    return true;
}

static bool drop_implied_activation(Rewriter *rewriter, Op *op)
{
    const Op *activation = op_operand(op, 0)->op;
    const Quantization *quantization = &op_result(op)->type->element->quantization;
    int kind = activation ? activation->kind : OP_UNREGISTERED, kept = -1;
    if (kind == OP_CLAMP && bound_is_implied(op_operand(activation, 0), true, quantization) &&
        bound_is_implied(op_operand(activation, 2), false, quantization))
        kept = 1;
    for (int i = 0; (kind == OP_MAXIMUM || kind == OP_MINIMUM) && i < 2; i++)
        if (bound_is_implied(op_operand(activation, !i), kind == OP_MAXIMUM, quantization))
            kept = i;
    if (kept >= 0)
        rewriter_set_operand(rewriter, op, 0, op_operand(activation, kept));
    return kept >= 0;
}

static Value *quantize_operand(Builder *builder, Value *x, const Type *element)
{
    double number;
    if (!is_broadcast(x->op) || !known_bound(x, &number))
        return build_quantize(builder, x, element);
    Values operands = values_copy(builder, x->op->operands);
    operands.at[0] = build_quantize(builder, operands.at[0], element);
    return build_like(builder, x->op, operands, element);
}

/* Quantizing keeps the order of numbers, so an op that only picks among its operands may as well come after it. That
 * takes in the padding values and bounds that are floats, and rescales the parts of a concatenation. */
static Value *quantize_before_picking(Rewriter *rewriter, Op *op)
{
    Builder *builder = &rewriter->builder;
    Value *picked = op_operand(op, 0);
    const Op *picker = picked->op;
    const Type *element = op_result(op)->type->element;
    if (!picker || !value_has_one_use(picked) || !type_is_float(picked->type) || element->quantization.axis >= 0)
        return NULL;
    bool compares = picker->kind == OP_MAXIMUM || picker->kind == OP_MINIMUM || picker->kind == OP_CLAMP;
    int count = compares ? picker->operands.count : scale_keeping_operands(picker), first = picker->kind == OP_SELECT;
    bool meets_dequantize = false;
    for (int i = first; i < count; i++) {
        if (op_operand(picker, i)->type->element != picked->type->element)
            return NULL;
        meets_dequantize |= dequantized_from(builder->cx, op_operand(picker, i)) != NULL;
    }
    if (!meets_dequantize || count - first < 2)
        return NULL;
    Values operands = values_copy(builder, picker->operands);
    for (int i = first; i < count; i++)
        operands.at[i] = quantize_operand(builder, operands.at[i], element);
    return build_on_quantized(builder, picker, operands, element);
}

static bool same_integers(const Quantization *a, const Quantization *b)
{
    return a->storage == b->storage && a->storage_min == b->storage_min && a->storage_max == b->storage_max &&
           a->expressed == b->expressed && a->axis < 0 && b->axis < 0;
}

/* On quantized types an element-wise op means just this: dequantize, compute, quantize. */
static Value *map_integers(Rewriter *rewriter, Op *op)
{
    Builder *builder = &rewriter->builder;
    const Value *real = op_operand(op, 0);
    const Op *map = real->op;
    const Type *element = op_result(op)->type->element;
    if (!map || !(map->traits & TRAIT_ELEMENTWISE) || !value_has_one_use(real) || !type_is_float(real->type) ||
        map->kind == OP_CONVERT || map->kind == OP_REAL || map->kind == OP_IMAG || !op_in_dialect(map, "stablehlo"))
        return NULL;
    for (int i = 0; i < map->operands.count; i++) {
        const Type *stored = dequantized_from(builder->cx, op_operand(map, i));
        if (!stored || !same_integers(&stored->quantization, &element->quantization))
            return NULL;
    }
    Values operands = values_copy(builder, map->operands);
    for (int i = 0; i < operands.count; i++)
        operands.at[i] = build_stored(builder, operands.at[i]);
    return build_value(builder, map->kind, operands, op_result(op)->type, map->attributes);
}

Status store_quantized_constants(Context *cx, Op *root)
{
    return apply_patterns(cx, root, &(Pattern){OP_UNIFORM_QUANTIZE, store_quantized_constant}, 1, NULL);
}

Status fuse_quantization(Context *cx, Op *root)
{
    static const Pattern integer[] = {
        {OP_CONVOLUTION, multiply_integers},
        {OP_DOT_GENERAL, multiply_integers},
        {OP_ADD, add_bias},
        {OP_GET_DIMENSION_SIZE, .rewrite = measure_integers},
        {OP_UNIFORM_QUANTIZE, cancel_pair},
        {OP_UNIFORM_QUANTIZE, store_quantized_constant},
        {OP_UNIFORM_QUANTIZE, .rewrite = drop_implied_activation},
        {OP_UNIFORM_QUANTIZE, map_integers},
        {OP_UNIFORM_QUANTIZE, quantize_before_picking},
        {ANY_OP, move_integers},
    };
    static const Pattern hybrid[] = {{OP_CONVOLUTION, multiply_by_stored_weights},
                                     {OP_DOT_GENERAL, multiply_by_stored_weights}};
    TRY(apply_patterns(cx, root, integer, COUNT_OF(integer), NULL));
    return apply_patterns(cx, root, hybrid, COUNT_OF(hybrid), NULL);
}
