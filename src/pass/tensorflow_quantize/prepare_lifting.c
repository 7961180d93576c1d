/* Leaves each product of a float graph followed by at most a tf.BiasAdd, which is the shape that is lifted. */
#include <math.h>
#include <string.h>

#include "ir/element.h"
#include "pass/lower/quantized.h"
#include "pass/tensorflow_quantize/contraction.h"
#include "pass/tensorflow_quantize/marks.h"

static bool has_channels_last(const Op *op)
{
    return strncmp(op_string(op, "data_format"), "NC", 2) != 0;
}

/* The op that gives `value`, if the last axis of its weights runs along the value's own. */
static Op *product_behind(const Value *value)
{
    Op *op = value->op;
    switch (op ? op->kind : OP_UNREGISTERED) {
    case OP_TF_CONV2D:
    case OP_TF_CONV3D:
    case OP_TF_DEPTHWISE_CONV2D_NATIVE: return has_channels_last(op) ? op : NULL;
    case OP_TF_MAT_MUL: return op_integer(op, "transpose_b", 0) ? NULL : op;
    case OP_TF_BATCH_MAT_MUL_V2: return op_integer(op, "adj_y", 0) ? NULL : op;
    default: return NULL;
    }
}

/* The length of a float constant whose elements lie along its last axis, and that has `rank` axes at most; or 0. */
static int64_t vector_length(const Value *value, int rank)
{
    const Attribute *dense = known_elements(value);
    Dims shape = dense && type_is_float(dense->type) ? dense->type->shape : NO_DIMS;
    return shape.count && shape.count <= rank && dims_product(shape) == shape.at[shape.count - 1]
               ? shape.at[shape.count - 1]
               : 0;
}

static bool fits_channels(const Value *vector, const Value *x)
{
    return is_ranked(x) && value_rank(x) >= 2 && vector_length(vector, 1) &&
           vector_length(vector, 1) == value_shape(x).at[value_rank(x) - 1] &&
           vector->type->element == x->type->element;
}

static Value *bypass(Rewriter *rewriter, Op *op)
{
    return tf_cast(&rewriter->builder, op_operand(op, 0), op_result(op)->type);
}

/* The identity on a result carries its name, and one with a device may be a copy. */
static Value *bypass_identity(Rewriter *rewriter, Op *op)
{
    const Attribute *device = op_attribute(op, "device");
    FOR_EACH_USE (use, op_result(op))
        if (use->user->traits & TRAIT_TERMINATOR ||
            (device && device->bytes.size && op_attribute(use->user, "device") != device))
            return NULL;
    return bypass(rewriter, op);
}

static Value *adopt_constant(Rewriter *rewriter, Op *op)
{
    const Attribute *dense = known_elements(op_result(op));
    return dense ? tf_constant(&rewriter->builder, dense) : NULL;
}

static Value *along_features(Builder *builder, const Op *norm, Value *vector)
{
    if (has_channels_last(norm))
        return vector;
    Dims shape = dims_filled(builder->scratch, (int)strlen(op_string(norm, "data_format")) - 1, 1);
    shape.at[0] = value_shape(vector).at[0];
    return tf_reshape(builder, vector, shape);
}

static bool expand_batch_norm(Rewriter *rewriter, Op *op)
{
    Builder *builder = &rewriter->builder;
    Context *cx = builder->cx;
    Value *x = op_operand(op, 0);
    bool expands = !op_integer(op, "is_training", 1) && x->type->kind == TYPE_TENSOR && type_is_float(x->type) &&
                   strlen(op_string(op, "data_format")) <= strlen("NCDHW");
    for (int i = 1; i < op->operands.count; i++)
        expands &= is_ranked(op_operand(op, i)) && value_rank(op_operand(op, i)) == 1 &&
                   op_operand(op, i)->type->element == type_element(x->type);
    for (int i = 1; i < op->results.count; i++)
        expands &= !op->results.at[i]->uses;
    if (!expands)
        return false;
    const Type *scalar = type_scalar(cx, x->type->element);
    double stored;
    element_set_float(scalar, &stored, 0,
                      op_attribute(op, "epsilon") ? attribute_float_value(op_attribute(op, "epsilon")) : 1e-4);
    Value *epsilon = tf_constant(builder, attribute_splat(cx, scalar, &stored));
    Value *variance = tf_arithmetic(builder, OP_TF_ADD_V2, op_operand(op, 4), epsilon);
    Value *factor = tf_arithmetic(builder, OP_TF_MUL, op_operand(op, 1),
                                  tf_value(builder, OP_TF_RSQRT, VALUES(variance), variance->type));
    Value *shift = tf_arithmetic(builder, OP_TF_SUB, op_operand(op, 2),
                                 tf_arithmetic(builder, OP_TF_MUL, op_operand(op, 3), factor));
    Value *scaled = tf_value(builder, OP_TF_MUL, VALUES(x, along_features(builder, op, factor)), op_result(op)->type);
    Value *shifted =
        tf_value(builder, OP_TF_ADD_V2, VALUES(scaled, along_features(builder, op, shift)), op_result(op)->type);
    rewriter_replace_uses(rewriter, op_result(op), shifted);
    rewriter_erase(rewriter, op);
    return true;
}

static Value *build_bias_add(Builder *builder, Value *x, Value *bias, const Type *type)
{
    const Attribute *format = attribute_string(builder->cx, "NHWC");
    return build_value(builder, OP_TF_BIAS_ADD, VALUES(x, bias), type,
                       attribute_dictionary(builder->cx, FIELDS({"data_format", format})));
}

static Value *add_as_bias(Rewriter *rewriter, Op *op)
{
    Builder *builder = &rewriter->builder;
    Value *x = op_operand(op, 0), *added = op_operand(op, 1);
    const Op *earlier = defined_by(x, OP_TF_BIAS_ADD);
    int64_t channels = vector_length(added, is_ranked(x) ? value_rank(x) : 1);
    if (earlier && value_has_one_use(x) && has_channels_last(earlier) && channels &&
        vector_length(op_operand(earlier, 1), 1) == channels) {
        Value *bias =
            tf_arithmetic(builder, OP_TF_ADD_V2, op_operand(earlier, 1), tf_reshape(builder, added, DIMS(channels)));
        return build_bias_add(builder, op_operand(earlier, 0), bias, op_result(op)->type);
    }
    const Value *sums = defined_by(x, OP_TF_RESHAPE) ? op_operand(x->op, 0) : x;
    return product_behind(sums) && fits_channels(added, x) ? build_bias_add(builder, x, added, op_result(op)->type)
                                                           : NULL;
}

/* A tensor that is to be multiplied by one factor for each channel. */
typedef struct {
    Value *value;
    Dims factor_shape; /* in which the factors broadcast over it */
    int axis;          /* along which they vary; -1 if that takes two axes */
} Scaled;

static bool plan_scaling(Arena *arena, Value *value, bool depthwise, const Value *factors, Scaled *scaled)
{
    int rank = value_rank(value);
    if (!type_is_static(value->type) || rank < 1 + depthwise || value->type->element != factors->type->element)
        return false;
    const int64_t *last = &value_shape(value).at[rank - 1];
    *scaled = (Scaled){value, dims_copy(arena, depthwise ? DIMS(last[-1], last[0]) : DIMS(last[0])), rank - 1};
    if (depthwise && last[-1] > 1)
        scaled->axis = last[0] == 1 ? rank - 2 : -1;
    if (dims_product(scaled->factor_shape) != type_element_count(factors->type))
        return false;
    const Value *stored = dcast_source(value);
    if (!stored)
        return true;
    /* The same integers under other scales, or their negatives, must give the scaled tensor. */
    const Quantization *quantization = &stored->type->element->quantization;
    const Attribute *dense = known_elements(factors);
    for (int64_t i = 0; i < attribute_stored_count(dense); i++) {
        double factor = attribute_float_at(dense, i);
        if (!isfinite(factor) || (factor < 0 && quantization->storage_min != -quantization->storage_max))
            return false;
    }
    return IS_MARK(stored->op, QCAST) && op_operand(stored->op, 0)->type == value->type && is_symmetric(quantization) &&
           scaled->axis >= 0 && (quantization->axis < 0 || quantization->axis == scaled->axis);
}

static Value *build_scaled(Builder *builder, const Scaled *scaled, Value *factors)
{
    const Value *stored = dcast_source(scaled->value);
    Value *real = stored ? op_operand(stored->op, 0) : scaled->value;
    Value *product = tf_arithmetic(builder, OP_TF_MUL, real, tf_reshape(builder, factors, scaled->factor_shape));
    if (!stored)
        return product;
    const Attribute *dense = known_elements(factors);
    Quantization quantization = stored->type->element->quantization;
    int count = (int)type_element_count(dense->type);
    double *scales = NEW_ARRAY(builder->scratch, double, count);
    for (int i = 0; i < count; i++) {
        double old = quantization.scales[quantization.axis < 0 ? 0 : i];
        double scale = old * fabs(attribute_float_at(dense, i));
        scales[i] = isnormal((float)scale) ? scale : old;
    }
    quantization.axis = scaled->axis;
    quantization.count = count;
    quantization.scales = scales;
    quantization.zero_points = dims_new(builder->scratch, count).at;
    return build_dcast(builder, stored->op,
                       build_qcast(builder, stored->op, product, type_quantized(builder->cx, &quantization)));
}

/* (product + bias) * factors, or (product - mean) * factors, or the product alone times them. */
static Value *fold_factors(Rewriter *rewriter, Op *op)
{
    Builder *builder = &rewriter->builder;
    Value *x = op_operand(op, 0), *factors = op_operand(op, 1);
    bool subtracts = defined_by(x, OP_TF_SUB), adds = defined_by(x, OP_TF_BIAS_ADD) && has_channels_last(x->op);
    Value *sums = adds || subtracts ? op_operand(x->op, 0) : x, *shift = sums != x ? op_operand(x->op, 1) : NULL;
    const Op *product = product_behind(sums);
    int rank = subtracts && is_ranked(sums) ? value_rank(sums) : 1;
    int64_t channels = vector_length(factors, rank);
    Scaled weights, bias;
    if (!product || !channels || !value_has_one_use(x) || !value_has_one_use(sums) ||
        !plan_scaling(builder->scratch, op_operand(product, 1), product->kind == OP_TF_DEPTHWISE_CONV2D_NATIVE, factors,
                      &weights) ||
        (shift && !plan_scaling(builder->scratch, shift, false, factors, &bias)) ||
        (subtracts && vector_length(shift, rank) != channels))
        return NULL;
    Value *scaled =
        build_value(builder, product->kind, VALUES(op_operand(product, 0), build_scaled(builder, &weights, factors)),
                    shift ? sums->type : op_result(op)->type, product->attributes);
    if (!shift)
        return scaled;
    shift = tf_reshape(builder, build_scaled(builder, &bias, factors), DIMS(channels));
    return build_bias_add(builder, scaled, subtracts ? tf_value(builder, OP_TF_NEG, VALUES(shift), shift->type) : shift,
                          op_result(op)->type);
}

static bool takes_weights(const Use *use)
{
    int kind = use->user->kind;
    return IS_MARK(use->user, QCAST) ||
           (use->index == 1 && (kind == OP_TF_CONV2D || kind == OP_TF_CONV3D || kind == OP_TF_DEPTHWISE_CONV2D_NATIVE ||
                                kind == OP_TF_MAT_MUL || kind == OP_TF_BATCH_MAT_MUL_V2 || kind == OP_TF_EINSUM));
}

/* Whether it is weights, or will be once the ops that follow are folded too. */
static bool becomes_weights(const Value *value)
{
    enum { LONGEST_CHAIN = 16 };
    for (int step = 0; step < LONGEST_CHAIN; step++) {
        FOR_EACH_USE (use, value)
            if (takes_weights(use))
                return true;
        const Op *user = value_has_one_use(value) ? value->uses->user : NULL;
        for (int i = 0; user && i < user->operands.count; i++)
            if (op_operand(user, i) != value && !value_constant(op_operand(user, i)))
                return false;
        if (!user || user->results.count != 1)
            return false;
        value = op_result(user);
    }
    return false;
}

/* Only constant weights can be quantized, so these are folded even where that makes the model larger. */
static Value *evaluate_weights(Rewriter *rewriter, Op *op)
{
    return op->results.count == 1 && op->operands.count && value_constant(op_operand(op, 0)) &&
                   becomes_weights(op_result(op))
               ? evaluate_tf_op(&rewriter->builder, op)
               : NULL;
}

static Value *replace_einsum(Rewriter *rewriter, Op *op)
{
    return einsum_as_matrix_product(&rewriter->builder, op);
}

Status prepare_lifting(Context *cx, Op *module, const char *options)
{
    static const Pattern patterns[] = {
        {OP_TF_EINSUM, replace_einsum}, /* first, so that it can be left out */
        {OP_ARITH_CONSTANT, adopt_constant},
        {OP_TF_CHECK_NUMERICS, bypass},
        {OP_TF_STOP_GRADIENT, bypass},
        {OP_TF_IDENTITY, bypass_identity},
        {OP_TF_FUSED_BATCH_NORM, .rewrite = expand_batch_norm},
        {OP_TF_FUSED_BATCH_NORM_V2, .rewrite = expand_batch_norm},
        {OP_TF_FUSED_BATCH_NORM_V3, .rewrite = expand_batch_norm},
        TF_FOLDING_PATTERNS,
        {OP_TF_ADD_V2, add_as_bias},
        {OP_TF_MUL, fold_factors},
        {ANY_OP, evaluate_weights},
    };
    const char *target = pass_option(cx->arena, options, "target-opset", "TF");
    int keeps_einsum = strcmp(target, "XLA") == 0;
    if (!keeps_einsum && strcmp(target, "TF") != 0 && strcmp(target, "UNIFORM_QUANTIZED") != 0)
        return error_at(cx, NULL, "the option 'target-opset' is '%s'; expected TF, XLA or UNIFORM_QUANTIZED", target);
    TRY(apply_patterns(cx, module, patterns + keeps_einsum, COUNT_OF(patterns) - keeps_einsum, NULL));
    hoist_constants(cx, module);
    return STATUS_OK;
}
