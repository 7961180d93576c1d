/* The part of fuse_tflite_quantization that deals with weights: products, their biases, and tables. */
#include <math.h>

#include "dialect/tfl/build.h"
#include "ir/element.h"
#include "pass/lower/lowering.h"
#include "pass/lower/quantized.h"
#include "pass/quantize/parameters.h"
#include "pass/to_tflite/quantization.h"

/* The weights are always the second operand. */
static int input_position(const Op *op)
{
    return op->kind == OP_TFL_TRANSPOSE_CONV ? 2 : 0;
}

/* -1 where there is none. */
static int bias_position(const Op *op)
{
    int last = op->operands.count - 1;
    return op->kind == OP_TFL_BATCH_MATMUL || defined_by(op_operand(op, last), OP_TFL_NO_VALUE) ? -1 : last;
}

static int channel_axis(const Op *op)
{
    return op->kind == OP_TFL_DEPTHWISE_CONV_2D ? 3 : 0;
}

static bool is_signed_and_symmetric(const Type *element)
{
    return !type_is_unsigned(element->quantization.storage) && is_symmetric(&element->quantization);
}

/* For the kernels of int8, int16 and float inputs. */
static bool takes_signed_weights(const Op *op, const Value *weights)
{
    unsigned traits = quantized_kernel(op->kind)->traits;
    const Type *element = weights->type->element;
    int axis = element->quantization.axis;
    return is_signed_and_symmetric(element) &&
           (element->bits == 8 || (element->bits == 4 && traits & TAKES_INT4_WEIGHTS && stored_integers(weights))) &&
           (axis < 0 || (traits & PER_CHANNEL && axis == channel_axis(op)));
}

static bool takes_weights(const Op *op, const Type *input, const Value *weights)
{
    const Type *element = weights->type->element;
    bool is_alike = element->quantization.storage == input->quantization.storage &&
                    kernel_takes(quantized_kernel(op->kind), element);
    if (op->kind == OP_TFL_BATCH_MATMUL || type_is_unsigned(input->quantization.storage))
        return is_alike;
    /* Only the dense kernel takes the weights' zero point off, and it has no other use for one. */
    if (op->kind == OP_TFL_FULLY_CONNECTED && input->bits == 8 && is_alike)
        return true;
    return takes_signed_weights(op, weights) && (input->bits == 8 || element->bits == 8);
}

/* What a constant vector stands for, or NULL. */
static double *constant_reals(Arena *arena, const Value *value)
{
    const Value *source = quantized_source(value);
    const Attribute *dense = source ? stored_integers(source) : value_constant(value);
    if (!dense || !dense->bytes.at || value_rank(value) != 1 || !dims_equal(dense->type->shape, value_shape(value)))
        return NULL;
    const Quantization *quantization = source ? &source->type->element->quantization : NULL;
    double *reals = NEW_ARRAY(arena, double, type_element_count(dense->type));
    for (int64_t i = 0; i < type_element_count(dense->type); i++) {
        int64_t channel = quantization && quantization->axis >= 0 ? i : 0;
        reals[i] = quantization ? quantization->scales[channel] *
                                      (double)(attribute_integer_at(dense, i) - quantization->zero_points[channel])
                                : attribute_float_at(dense, i);
    }
    return reals;
}

static Value *build_plain_constant(Builder *builder, const Type *type, const void *data)
{
    return build_value(builder, OP_TFL_PSEUDO_CONST, NO_VALUES, type,
                       attribute_dictionary(builder->cx, FIELDS({"value", attribute_dense(builder->cx, type, data)})));
}

/* In the units of the sums that it joins; NULL if it is not constant, or too large for them. */
static Value *build_integer_bias(Builder *builder, const Value *bias, const Type *input, const Type *weights)
{
    Context *cx = builder->cx;
    const double *reals = constant_reals(builder->scratch, bias);
    const Type *element = type_for_bias(cx, input, weights, input->bits == 16 ? 64 : 32, 0);
    const Quantization *quantization = &element->quantization;
    const Type *type = type_with_element(cx, bias->type, quantization->storage);
    if (!reals || (quantization->axis >= 0 && quantization->count != type_element_count(type)))
        return NULL;
    void *data = arena_allocate_blob(cx->arena, (size_t)type_bytes(type));
    for (int64_t i = 0; i < type_element_count(type); i++) {
        double steps = nearbyint(reals[i] / quantization->scales[quantization->axis < 0 ? 0 : i]);
        if (!(fabs(steps) < (double)quantization->storage_max + 2))
            return NULL;
        element_set_integer(type, data, i,
                            clamp64((int64_t)steps, quantization->storage_min, quantization->storage_max));
    }
    /* No quantized type has 64 bits. */
    return element->bits == 64 ? build_plain_constant(builder, type, data)
                               : build_tfl_quantized_constant(builder, attribute_dense(cx, type, data), element);
}

/* XNNPACK takes an op whose sums must be scaled up further than this, and then fails the whole model. */
static bool rescales_within_reach(const Type *input, const Type *weights, const Type *result)
{
    enum { LARGEST_FACTOR = 256 };
    for (int i = 0; i < weights->quantization.count; i++)
        if (input->quantization.scales[0] * weights->quantization.scales[i] >=
            LARGEST_FACTOR * result->quantization.scales[0])
            return false;
    return true;
}

bool quantize_product_operands(Builder *builder, const Op *op, const Type *result, Values operands)
{
    const QuantizedKernel *kernel = quantized_kernel(op->kind);
    Value *x = quantized_source(operands.at[input_position(op)]), *weights = quantized_source(operands.at[1]);
    const Type *input = x ? x->type->element : NULL;
    if (!x || !weights || !kernel_takes(kernel, input) || !kernel_takes(kernel, result) ||
        result->quantization.storage != input->quantization.storage || !takes_weights(op, input, weights) ||
        !rescales_within_reach(input, weights->type->element, result))
        return false;
    int bias = bias_position(op);
    if (bias >= 0)
        operands.at[bias] = build_integer_bias(builder, operands.at[bias], input, weights->type->element);
    operands.at[input_position(op)] = x;
    operands.at[1] = weights;
    return bias < 0 || operands.at[bias];
}

Value *build_tfl_floats(Builder *builder, const Type *type, const double *reals)
{
    void *data = arena_allocate_blob(builder->cx->arena, (size_t)type_bytes(type));
    for (int64_t i = 0; i < type_element_count(type); i++)
        element_set_float(type, data, i, reals[i]);
    return build_plain_constant(builder, type, data);
}

/* The product with weights that it takes as they are stored. A constant bias must be floats for that. */
static Value *build_hybrid(Builder *builder, const Op *op, Value *weights)
{
    Values operands = values_copy(builder, op->operands);
    operands.at[1] = weights;
    int bias = bias_position(op);
    const double *reals =
        bias >= 0 && quantized_source(operands.at[bias]) ? constant_reals(builder->scratch, operands.at[bias]) : NULL;
    if (reals)
        operands.at[bias] = build_tfl_floats(builder, operands.at[bias]->type, reals);
    Op *hybrid = build_retyped(builder, op, operands, op_result(op)->type->element);
    if (op->kind == OP_TFL_FULLY_CONNECTED || op->kind == OP_TFL_BATCH_MATMUL)
        op_set_attribute(builder->cx, hybrid, "asymmetric_quantize_inputs", attribute_bool(builder->cx, true));
    return op_result(hybrid);
}

/* The hybrid depthwise kernel takes no other weights. */
static Value *with_scale_for_each_channel(Builder *builder, const Op *op, Value *weights)
{
    Quantization quantization = weights->type->element->quantization;
    if (quantization.axis >= 0 || op->kind != OP_TFL_DEPTHWISE_CONV_2D)
        return weights;
    quantization.axis = channel_axis(op);
    quantization.count = (int)value_shape(weights).at[quantization.axis];
    double *scales = NEW_ARRAY(builder->scratch, double, quantization.count);
    for (int i = 0; i < quantization.count; i++)
        scales[i] = quantization.scales[0];
    quantization.scales = scales;
    quantization.zero_points = dims_new(builder->scratch, quantization.count).at;
    return build_tfl_quantized_constant(builder, stored_integers(weights), type_quantized(builder->cx, &quantization));
}

Value *fuse_hybrid_product(Rewriter *rewriter, Op *op)
{
    Value *weights = quantized_kernel(op->kind)->traits & HAS_HYBRID ? quantized_source(op_operand(op, 1)) : NULL;
    if (!stored_integers(weights) || !takes_signed_weights(op, weights) || op->results.count != 1 ||
        type_element_count(weights->type) == 0)
        return NULL;
    Dims shape = value_shape(weights), input = value_shape(op_operand(op, 0));
    bool is_convolution = op->kind == OP_TFL_CONV_2D || op->kind == OP_TFL_DEPTHWISE_CONV_2D;
    if (is_convolution && (shape.count != 4 || input.count != 4 || weights->type->element->bits != 8))
        return NULL;
    if (op->kind == OP_TFL_CONV_2D && input.at[3] != shape.at[3])
        return NULL;
    return build_hybrid(&rewriter->builder, op, with_scale_for_each_channel(&rewriter->builder, op, weights));
}

static bool scales_fit_halves(const Quantization *quantization)
{
    for (int i = 0; i < quantization->count; i++)
        if (float_decode(FLOAT_F16, float_encode(FLOAT_F16, quantization->scales[i])) != quantization->scales[i])
            return false;
    return true;
}

/* A type has scales along one axis only, so such weights arrive with a row for each block, and are then reshaped. */
Value *fuse_weight_blocks(Rewriter *rewriter, Op *op)
{
    Builder *builder = &rewriter->builder;
    Context *cx = builder->cx;
    const Value *matrix = op_operand(op, 1);
    const Value *rows = defined_by(matrix, OP_TFL_RESHAPE) ? quantized_source(op_operand(matrix->op, 0)) : NULL;
    const Attribute *stored = stored_integers(rows);
    if (!stored || value_rank(rows) != 2 || value_rank(matrix) != 2 || op->results.count != 1)
        return NULL;
    const Type *element = rows->type->element;
    int64_t block = value_shape(rows).at[1], outputs = value_shape(matrix).at[0], depth = value_shape(matrix).at[1];
    if (element->bits != 4 || element->quantization.axis != 0 || !is_signed_and_symmetric(element) || block == 0 ||
        block % LEAST_WEIGHT_BLOCK != 0 || depth % block != 0 || outputs < LEAST_BLOCK_OUTPUTS ||
        !scales_fit_halves(&element->quantization))
        return NULL;

    Value *integers = build_plain_constant(builder, type_with_element(cx, matrix->type, stored->type->element),
                                           attribute_elements(cx->arena, stored));
    Value *scales = build_tfl_floats(builder, type_tensor(cx, DIMS(outputs, depth / block), type_float(cx, FLOAT_F16)),
                                     element->quantization.scales);
    Value *weights = build_value(builder, OP_TFL_BLOCKWISE_DEQUANTIZE,
                                 VALUES(integers, scales, build_no_value(builder)), matrix->type,
                                 attribute_dictionary(cx, FIELDS({"block_shape", attribute_dims(cx, DIMS(1, block))})));
    return build_hybrid(builder, op, weights);
}

static Value *build_tfl_reshape(Builder *builder, Value *x, Dims shape)
{
    Context *cx = builder->cx;
    if (dims_equal(value_shape(x), shape))
        return x;
    const Attribute *sizes = attribute_dense_integers(cx, type_tensor(cx, DIMS(shape.count), type_i32(cx)), shape);
    Value *operand = build_plain_constant(builder, sizes->type, sizes->bytes.at);
    return build_value(builder, OP_TFL_RESHAPE, VALUES(x, operand), type_tensor(cx, shape, x->type->element), NULL);
}

/* Only the rows that are looked up are then dequantized. */
Value *fuse_table_lookup(Rewriter *rewriter, Op *op)
{
    Builder *builder = &rewriter->builder;
    Context *cx = builder->cx;
    Value *table = quantized_source(op_operand(op, 0)), *indices = op_operand(op, 1);
    if (!stored_integers(table) || value_rank(table) != 2 || op_integer(op, "axis", 0) != 0 ||
        op_integer(op, "batch_dims", 0) != 0 || indices->type->element != type_i32(cx) ||
        !type_is_static(indices->type) || !type_is_static(op_result(op)->type))
        return NULL;
    const Type *element = table->type->element;
    int64_t width = value_shape(table).at[1], count = type_element_count(indices->type);
    bool rows_are_bytes = element->bits == 8 || (element->bits == 4 && width % 2 == 0);
    if (!rows_are_bytes || element->quantization.axis > 0 || !is_signed_and_symmetric(element))
        return NULL;
    Value *rows =
        build_value(builder, OP_TFL_EMBEDDING_LOOKUP, VALUES(build_tfl_reshape(builder, indices, DIMS(count)), table),
                    type_tensor(cx, DIMS(count, width), op_result(op)->type->element), NULL);
    return build_tfl_reshape(builder, rows, value_shape(op_result(op)));
}
