/* Puts the normal form in the terms that quantize well. */
#include <math.h>

#include "eval/eval.h"
#include "ir/element.h"
#include "pass/quantize/fuse.h"
#include "pass/quantize/quantizer.h"
#include "pass/quantize/regroup.h"
#include "pass/quantize/trained.h"
#include "pass/to_tflite/normal_form.h"

/* Weights that were rounded before are floats again, so that factors fold into them. They stay on their grid, which
 * round_weights finds. */
static Value *unpack_weights(Rewriter *rewriter, Op *op)
{
    Builder *builder = &rewriter->builder;
    const Op *constant = stored_constant(op_result(op));
    if (!constant)
        return NULL;
    Array stored = {op_result(constant)->type, attribute_elements(builder->scratch, op_attribute(constant, "value"))};
    Array real;
    if ((rewriter->status = eval_op(builder->cx, builder->cx->arena, op, &stored, &real)) != STATUS_OK)
        return NULL;
    *(bool *)rewriter->user = true;
    return build_constant(builder, attribute_dense(builder->cx, real.type, real.data));
}

static Value *unpack_hybrid(Rewriter *rewriter, Op *op)
{
    Builder *builder = &rewriter->builder;
    if (!type_is_float(op_operand(op, 0)->type) || !type_is_quantized(op_operand(op, 1)->type))
        return NULL;
    return build_like(builder, op, VALUES(op_operand(op, 0), build_dequantize(builder, op_operand(op, 1))),
                      op_result(op)->type->element);
}

/* Scales by channel need the weights second, as [terms, channels]. */
static Value *make_weights_a_matrix(Rewriter *rewriter, Op *op)
{
    Builder *builder = &rewriter->builder;
    Arena *arena = builder->scratch;
    int side = known_elements(op_operand(op, 1)) != NULL;
    Value *weights = op_operand(op, side), *x = op_operand(op, !side);
    DotDimensions dot = dot_dimensions(arena, op);
    Dims free[] = {dot.lhs_free, dot.rhs_free}, summed[] = {dot.lhs_contracting, dot.rhs_contracting};
    if (!known_elements(weights) || !op_is_plain(op) || dot.lhs_batching.count ||
        (side && free[1].count == 1 && summed[1].count == 1))
        return NULL;
    Dims channels = dims_pick(arena, value_shape(weights), free[side]),
         rows = dims_pick(arena, value_shape(x), free[!side]);
    int64_t terms = dims_product(dims_pick(arena, value_shape(x), summed[!side]));
    weights = build_transpose(builder, weights, dims_join(arena, summed[side], free[side]));
    x = build_transpose(builder, x, dims_join(arena, free[!side], summed[!side]));
    Value *product =
        build_dot_general(builder, build_reshape(builder, x, DIMS(dims_product(rows), terms)),
                          build_reshape(builder, weights, DIMS(terms, dims_product(channels))),
                          (Dims[]){NO_DIMS, NO_DIMS}, (Dims[]){DIMS(1), DIMS(0)}, op_result(op)->type->element, NULL);
    product = build_reshape(builder, product, dims_join(arena, rows, channels));
    *(bool *)rewriter->user = true;
    Dims channels_first =
        dims_join(arena, dims_range(arena, rows.count, channels.count), dims_range(arena, 0, rows.count));
    return side ? product : build_transpose(builder, product, channels_first);
}

/* LiteRT neither negates nor divides integers. */
static Value *multiply_by_minus_one(Rewriter *rewriter, Op *op)
{
    Value *x = op_operand(op, 0);
    if (!type_is_float(x->type))
        return NULL;
    return build_binary(&rewriter->builder, OP_MULTIPLY, x, build_splat(&rewriter->builder, x->type, -1));
}

static Value *build_reciprocal(Builder *builder, const Value *divisor)
{
    if (defined_by(divisor, OP_SQRT))
        return build_unary(builder, OP_RSQRT, op_operand(divisor->op, 0));
    const Attribute *dense = known_elements(divisor);
    if (!dense)
        return NULL;
    int64_t count = attribute_stored_count(dense);
    void *data = arena_allocate_blob(builder->cx->arena, dense->bytes.size);
    for (int64_t i = 0; i < count; i++) {
        element_set_float(dense->type, data, i, 1 / attribute_float_at(dense, i));
        if (!isfinite(element_float(dense->type, data, i)))
            return NULL;
    }
    return build_constant(builder, (dense->splat ? attribute_splat : attribute_dense)(builder->cx, dense->type, data));
}

static Value *multiply_by_reciprocal(Rewriter *rewriter, Op *op)
{
    Builder *builder = &rewriter->builder;
    const Op *views[3];
    int count = 0;
    Value *divisor = op_operand(op, 1);
    for (; count < COUNT_OF(views) && (defined_by(divisor, OP_BROADCAST_IN_DIM) || defined_by(divisor, OP_RESHAPE));
         divisor = op_operand(divisor->op, 0))
        views[count++] = divisor->op;
    Value *factor = type_is_float(divisor->type) ? build_reciprocal(builder, divisor) : NULL;
    while (factor && count-- > 0)
        factor = build_like(builder, views[count], VALUES(factor), factor->type->element);
    return factor ? build_binary(builder, OP_MULTIPLY, op_operand(op, 0), factor) : NULL;
}

/* A pair from training gets the format of all activations. Where that covers more, the clipping stays. */
static Value *reformat_pair(Rewriter *rewriter, Op *op)
{
    Builder *builder = &rewriter->builder;
    const Op *quantize = defined_by(op_operand(op, 0), OP_UNIFORM_QUANTIZE);
    IntegerFormat format = *(const IntegerFormat *)rewriter->user;
    if (!quantize || !type_is_float(op_operand(quantize, 0)->type))
        return NULL;
    const Quantization *quantization = &op_result(quantize)->type->element->quantization;
    int64_t highest = ((int64_t)1 << (format.bits - 1)) - 1;
    if (quantization->axis >= 0 || (quantization->storage_min == -highest - 1 && quantization->storage_max == highest &&
                                    !(format.symmetric && quantization->zero_points[0])))
        return NULL;
    RealRange range = quantized_range(quantization, 0);
    const Type *element = type_for_range(builder->cx, format, quantization->expressed, range);
    Value *x = op_operand(quantize, 0);
    RealRange covered = quantized_range(&element->quantization, 0);
    if (covered.low < range.low - quantization->scales[0])
        x = build_binary(builder, OP_MAXIMUM, x, build_splat(builder, x->type, range.low));
    if (covered.high > range.high + quantization->scales[0])
        x = build_binary(builder, OP_MINIMUM, x, build_splat(builder, x->type, range.high));
    return build_dequantize(builder, build_quantize(builder, x, element));
}

Status prepare_for_quantizer(Context *cx, Op *function, const QuantizerSettings *settings)
{
    enum { MOST_ROUNDS = 6 };
    static const Pattern for_weights[] = {
        {OP_UNIFORM_QUANTIZE, store_quantized_constant},
        {OP_UNIFORM_DEQUANTIZE, unpack_weights},
        {OP_CONVERT, unpack_weights},
        {OP_CONVOLUTION, unpack_hybrid},
        {OP_DOT_GENERAL, unpack_hybrid},
        {OP_DOT_GENERAL, make_weights_a_matrix},
    };
    static const Pattern for_activations[] = {{OP_NEGATE, multiply_by_minus_one},
                                              {OP_DIVIDE, multiply_by_reciprocal},
                                              {OP_UNIFORM_DEQUANTIZE, reformat_pair}};
    Op *module = op_parent(function);
    TRY(pair_trained_ranges(cx, module));
    TRY(prepare_for_tflite(cx, module, ""));
    for (int round = 0; round < MOST_ROUNDS; round++) {
        bool changed = false;
        TRY(apply_patterns(cx, function, for_weights, COUNT_OF(for_weights), &changed));
        if (!changed && !(settings->activation_bits && regroup_for_integers(cx, function)))
            break;
        TRY(prepare_for_tflite(cx, module, ""));
    }
    if (!settings->activation_bits)
        return STATUS_OK;
    return apply_patterns(cx, function, for_activations, COUNT_OF(for_activations),
                          &ACTIVATION_FORMAT(settings->activation_bits));
}
