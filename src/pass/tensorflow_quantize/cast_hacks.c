#include "pass/tensorflow_quantize/cast_hacks.h"

static bool has_integers(const Value *value, int bits)
{
    return value->type->kind == TYPE_TENSOR && type_is_integer(value->type) && !type_is_unsigned(value->type) &&
           value->type->element->bits == bits;
}

/* Whether subtracting `zero_points` from `x` leaves its shape as it is. */
static bool keeps_shape(const Value *x, const Value *zero_points)
{
    Dims shape = value_shape(zero_points);
    int extra = value_rank(x) - shape.count;
    for (int i = 0; extra >= 0 && i < shape.count; i++)
        if (shape.at[i] != 1 && shape.at[i] != value_shape(x).at[extra + i])
            return false;
    return extra >= 0;
}

static bool known_zero_point(const Value *value, int64_t *zero_point)
{
    const Attribute *dense = known_elements(value);
    int64_t count = !dense || !has_integers(value, 32) ? 0 : attribute_stored_count(dense);
    for (int64_t i = 0; i < count; i++) {
        if (i && attribute_integer_at(dense, i) != *zero_point)
            return false;
        *zero_point = attribute_integer_at(dense, i);
    }
    return count && *zero_point >= INT8_MIN && *zero_point <= INT8_MAX;
}

static bool match_factor(Value *wide, bool as_floats, Factor *factor)
{
    if (as_floats &&
        (!defined_by(wide, OP_TF_CAST) || !type_is_float(wide->type) || type_element(wide->type)->bits < 32))
        return false;
    wide = as_floats ? op_operand(wide->op, 0) : wide;
    const Op *shift = defined_by(wide, OP_TF_SUB);
    const Op *cast = defined_by(shift ? op_operand(shift, 0) : wide, OP_TF_CAST);
    *factor = (Factor){cast ? op_operand(cast, 0) : NULL};
    return cast && has_integers(op_result(cast), 32) && has_integers(factor->bytes, 8) &&
           !factor->bytes->type->unranked &&
           (!shift || (known_zero_point(op_operand(shift, 1), &factor->zero_point) &&
                       keeps_shape(factor->bytes, op_operand(shift, 1))));
}

Value *behind_identity(Value *x)
{
    return defined_by(x, OP_TF_IDENTITY) && op_operand(x->op, 0)->type == x->type ? op_operand(x->op, 0) : x;
}

Value *build_weight_sums(Builder *builder, const Attribute *weights, Dims axes, int64_t multiplier)
{
    Arena *arena = builder->scratch;
    Dims whole = weights->type->shape, shape = dims_copy(arena, whole), index = dims_new(arena, whole.count);
    for (int i = 0; i < axes.count; i++)
        shape.at[axes.at[i]] = 1;
    Dims strides = dims_strides(arena, shape);
    int64_t terms = dims_product(dims_pick(arena, whole, axes));
    int64_t first = weights->splat ? attribute_integer_at(weights, 0) : 0;
    /* Sums wrap round at 32 bits, as the product's do. */
    Dims sums = dims_filled(arena, (int)dims_product(shape), first * (uint32_t)terms * multiplier);
    for (int64_t i = 0; !weights->splat && i < dims_product(whole); i++, dims_advance(index, whole)) {
        int64_t place = 0;
        for (int axis = 0; axis < shape.count; axis++)
            place += shape.at[axis] > 1 ? index.at[axis] * strides.at[axis] : 0;
        sums.at[place] += attribute_integer_at(weights, i) * multiplier;
    }
    return tf_numbers(builder, shape, sums, type_i32(builder->cx));
}

/* Convolutions that have no kernels for i32 either are done in floats, and cast back. */
static Value *replace_product(Rewriter *rewriter, Op *op)
{
    bool as_floats = op->kind == OP_TF_CAST;
    const Op *product = as_floats ? op_operand(op, 0)->op : op;
    int kind = product ? product->kind : OP_UNREGISTERED;
    bool convolves = kind == OP_TF_CONV2D || kind == OP_TF_CONV3D || kind == OP_TF_DEPTHWISE_CONV2D_NATIVE;
    bool multiplies = kind == OP_TF_MAT_MUL || kind == OP_TF_BATCH_MAT_MUL_V2 || kind == OP_TF_EINSUM;
    Factor factors[2];
    if (!(convolves || multiplies) || product->operands.count != 2 || !has_integers(op_result(op), 32) ||
        !match_factor(op_operand(product, 0), as_floats, &factors[0]) ||
        !match_factor(op_operand(product, 1), as_floats, &factors[1]))
        return NULL;
    const Attribute *weights = known_elements(behind_identity(factors[1].bytes));
    if (weights && type_element_count(weights->type) > INT32_MAX)
        return NULL;
    return (convolves ? convolve_bytes : multiply_bytes)(&rewriter->builder, product, factors, op_result(op)->type);
}

Status replace_cast_hacks(Context *cx, Op *module, const char *options)
{
    static const Pattern patterns[] = {TF_FOLDING_PATTERNS, {ANY_OP, replace_product}};
    (void)options;
    TRY(apply_patterns(cx, module, patterns, COUNT_OF(patterns), NULL));
    hoist_constants(cx, module);
    return STATUS_OK;
}
