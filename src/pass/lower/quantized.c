/* Quantized types become their storage integers. Ops that compute are rewritten first, with bitcasts between quantized
 * and storage types; then every type is changed at once, which is all that the ops that only move elements need. */
#include "pass/lower/quantized.h"

#include "dialect/stablehlo/dimensions.h"
#include "ir/element.h"

static const Quantization *quantization_of(const Value *value)
{
    return &value->type->element->quantization;
}

Term along_axis(Term like, int axis, const double *numbers, int count)
{
    if (axis < 0)
        return term_filled(like, numbers[0]);
    Builder *builder = like.builder;
    const Type *type = type_tensor(builder->cx, DIMS(count), term_element(like));
    void *data = arena_allocate_blob(builder->cx->arena, (size_t)type_bytes(type));
    for (int i = 0; i < count; i++) {
        if (type_is_float(type))
            element_set_float(type, data, i, numbers[i]);
        else
            element_set_integer(type, data, i, (int64_t)numbers[i]);
    }
    Value *vector = build_constant(builder, attribute_dense(builder->cx, type, data));
    return term(builder, build_broadcast_to(builder, vector, shape_of(builder, like.value), DIMS(axis)));
}

static Term scales_like(Term like, const Quantization *quantization)
{
    return along_axis(like, quantization->axis, quantization->scales, quantization->count);
}

Term zero_points_like(Term like, const Quantization *quantization)
{
    double *numbers = NEW_ARRAY(like.builder->scratch, double, quantization->count);
    for (int i = 0; i < quantization->count; i++)
        numbers[i] = (double)quantization->zero_points[i];
    return along_axis(like, quantization->axis, numbers, quantization->count);
}

bool is_symmetric(const Quantization *quantization)
{
    return dims_all((Dims){(int64_t *)quantization->zero_points, quantization->count}, 0);
}

Term less_zero_points(Term stored, const Quantization *quantization, const Type *element)
{
    Term wide = term_cast_to(stored, element);
    return is_symmetric(quantization) ? wide : subtract(wide, zero_points_like(wide, quantization));
}

Term real_values(Term stored, const Quantization *quantization)
{
    /* An f32 holds narrow integers and their differences exactly. */
    bool exact = quantization->storage->bits <= 16 && quantization->expressed->bits >= 32;
    const Type *wide = type_integer(stored.builder->cx, quantization->storage->bits < 32 ? 32 : 64, SIGNLESS);
    Term steps = term_cast_to(
        less_zero_points(stored, quantization, exact || is_symmetric(quantization) ? quantization->expressed : wide),
        quantization->expressed);
    return multiply(steps, scales_like(steps, quantization));
}

static Term centered(Builder *builder, Value *x, const Type *element)
{
    const Quantization *quantization = quantization_of(x);
    return less_zero_points(term_bitcast(term(builder, x), quantization->storage), quantization, element);
}

static Value *dequantize(Builder *builder, Value *x)
{
    if (!type_is_quantized(x->type))
        return x;
    const Quantization *quantization = quantization_of(x);
    return real_values(term_bitcast(term(builder, x), quantization->storage), quantization).value;
}

/* Gives the real tensor `x` the element type `element`, which may be quantized or not. */
static Value *quantize(Builder *builder, Value *x, const Type *element)
{
    if (!type_is_quantized(element))
        return build_convert(builder, x, element);
    const Quantization *quantization = &element->quantization;
    Term real = term_cast_to(term(builder, x), quantization->expressed);
    Term steps = divide(real, scales_like(real, quantization));
    if (!is_symmetric(quantization))
        steps = add(steps, zero_points_like(real, quantization));
    Term rounded =
        nearest_integer(term_clamp(steps, (double)quantization->storage_min, (double)quantization->storage_max));
    return term_bitcast(term_cast_to(rounded, quantization->storage), element).value;
}

static Value *requantize(Builder *builder, Value *x, const Type *element)
{
    return quantize(builder, dequantize(builder, x), element);
}

static Value *lower_conversion(Rewriter *rewriter, Op *op)
{
    if (!op_has_type(op, type_is_quantized))
        return NULL;
    return requantize(&rewriter->builder, op_operand(op, 0), op_result(op)->type->element);
}

int product_axis(Arena *arena, const Op *product, int axis)
{
    if (product->kind == OP_CONVOLUTION) {
        ConvolutionDimensions conv = convolution_dimensions(arena, product);
        return axis == conv.kernel_output ? (int)conv.output_feature : -1;
    }
    DotDimensions dot = dot_dimensions(arena, product);
    int free = dims_find(dot.rhs_free, axis);
    return free >= 0 ? dot.lhs_batching.count + dot.lhs_free.count + free : dims_find(dot.rhs_batching, axis);
}

/* Of each sum of a dot_general or convolution; DYNAMIC if unknown. */
static int64_t term_count(Arena *arena, const Op *op)
{
    Dims shape = value_shape(op_operand(op, 1));
    Dims summed = op->kind == OP_CONVOLUTION
                      ? dims_complement(arena, shape.count, DIMS(convolution_dimensions(arena, op).kernel_output))
                      : dot_dimensions(arena, op).rhs_contracting;
    Dims sizes = dims_pick(arena, shape, summed);
    return dims_contain(sizes, DYNAMIC) ? DYNAMIC : dims_product(sizes);
}

/* All of an i32, around 0. */
static bool is_accumulator(const Type *element)
{
    const Quantization *quantization = &element->quantization;
    return type_is_quantized(element) && quantization->storage->bits == 32 && quantization->storage_min == INT32_MIN &&
           quantization->storage_max == INT32_MAX && is_symmetric(quantization);
}

bool accumulates_steps(const Type *element, int axis, const double *scales, int count)
{
    const Quantization *quantization = &element->quantization;
    bool same = is_accumulator(element) && quantization->axis == axis && quantization->count == count &&
                quantization->expressed->bits <= 32;
    for (int i = 0; same && i < count; i++)
        same = (float)quantization->scales[i] == (float)scales[i];
    return same;
}

/* The sums are taken exactly, in integers, and scaled afterwards. */
static Value *lower_product(Rewriter *rewriter, Op *op)
{
    Builder *builder = &rewriter->builder;
    Context *cx = builder->cx;
    Value *lhs = op_operand(op, 0), *rhs = op_operand(op, 1);
    if (!type_is_quantized(lhs->type) || !type_is_quantized(rhs->type))
        return NULL;
    const Quantization *left = quantization_of(lhs), *right = quantization_of(rhs);
    int axis = product_axis(builder->scratch, op, right->axis);
    int64_t terms = term_count(builder->scratch, op);
    int bits = (int)max64(left->storage->bits, right->storage->bits);
    if (left->axis >= 0 || (right->axis >= 0 && axis < 0) || bits > 16)
        return NULL;

    bool as_stored = is_symmetric(left) && is_symmetric(right) && left->storage == right->storage && bits >= 8;
    const Type *factor = as_stored ? left->storage : type_integer(cx, bits <= 8 ? 16 : 32, SIGNLESS);
    bool fits = bits <= 8 && terms != DYNAMIC && terms <= INT32_MAX / (255 * 255);
    Value *sums =
        build_like(builder, op, VALUES(centered(builder, lhs, factor).value, centered(builder, rhs, factor).value),
                   type_integer(cx, fits ? 32 : 64, SIGNLESS));

    double *scales = NEW_ARRAY(builder->scratch, double, right->count);
    for (int i = 0; i < right->count; i++)
        scales[i] = left->scales[0] * right->scales[i];
    const Type *element = op_result(op)->type->element;
    if (fits && accumulates_steps(element, axis, scales, right->count))
        return build_bitcast(builder, sums, element);
    Term steps = term_cast_to(term(builder, sums), type_float(cx, left->expressed->bits == 64 ? FLOAT_F64 : FLOAT_F32));
    Term real = multiply(steps, along_axis(steps, axis, scales, right->count));
    return quantize(builder, real.value, element);
}

/* A bias joins the sums as integers. Clamping them first, to what it leaves room for, saturates the result. */
static Value *add_accumulators(Rewriter *rewriter, Op *op)
{
    Builder *builder = &rewriter->builder;
    const Type *type = op_result(op)->type;
    if (!is_accumulator(type->element) || op_operand(op, 0)->type != type || op_operand(op, 1)->type != type)
        return NULL;
    const Type *storage = type->element->quantization.storage;
    Term sums = term_bitcast(term(builder, op_operand(op, 0)), storage);
    Term bias = term_bitcast(term(builder, op_operand(op, 1)), storage);
    Term low = subtract(number(INT32_MIN), minimum(bias, number(0)));
    Term high = subtract(number(INT32_MAX), maximum(bias, number(0)));
    return term_bitcast(add(minimum(maximum(sums, low), high), bias), type->element).value;
}

static bool computes_on_reals(const Op *op)
{
    switch (op->kind) {
    case OP_BATCH_NORM_GRAD:
    case OP_BATCH_NORM_INFERENCE:
    case OP_BATCH_NORM_TRAINING:
    case OP_CHOLESKY:
    case OP_CONVOLUTION:
    case OP_DOT_GENERAL:
    case OP_DYNAMIC_CONV:
    case OP_DYNAMIC_IOTA:
    case OP_IOTA:
    case OP_TRIANGULAR_SOLVE: return true;
    default: return op->traits & TRAIT_ELEMENTWISE;
    }
}

static bool dequantize_op_quantize(Rewriter *rewriter, Op *op)
{
    if (!computes_on_reals(op) || !op_has_type(op, type_is_quantized))
        return false;
    Builder *builder = &rewriter->builder;
    Values operands = values_new(builder, op->operands.count), results = values_new(builder, op->results.count);
    for (int i = 0; i < operands.count; i++)
        operands.at[i] = dequantize(builder, op_operand(op, i));
    Types types = values_types(builder->scratch, op->results);
    for (int i = 0; i < types.count; i++)
        if (type_is_quantized(types.at[i]))
            types.at[i] = type_with_element(builder->cx, types.at[i], types.at[i]->element->quantization.expressed);

    Op *real = build_successor(builder, op, operands, types);
    if (op->kind == OP_COMPARE)
        op_set_attribute(builder->cx, real, "compare_type", NULL);
    for (int i = 0; i < results.count; i++)
        results.at[i] = quantize(builder, real->results.at[i], op->results.at[i]->type->element);
    rewriter_replace(rewriter, op, results);
    return true;
}

/* The body of a reduction may have wider types than its operands, and those of other scales. */
static bool promote_to_body(Rewriter *rewriter, Op *op)
{
    bool changed = false;
    for (int i = 0; i < op->operands.count; i++) {
        int after_indices = op->kind == OP_SCATTER && i > op->results.count;
        Value *operand = op_operand(op, i);
        const Type *wanted = op->results.at[(i - after_indices) % op->results.count]->type->element;
        bool only_selected_from = op->kind == OP_SELECT_AND_SCATTER && i == 0;
        if (!type_is_quantized(operand->type) || operand->type->element == wanted || only_selected_from)
            continue;
        rewriter_set_operand(rewriter, op, i, requantize(&rewriter->builder, operand, wanted));
        changed = true;
    }
    return changed;
}

static const Type *storage_type(Context *cx, const Type *type)
{
    return type->kind == TYPE_TENSOR && type_is_quantized(type)
               ? type_with_element(cx, type, type->element->quantization.storage)
               : type;
}

static Value *drop_idle_bitcast(Rewriter *rewriter, Op *op)
{
    (void)rewriter;
    return op_operand(op, 0)->type == op_result(op)->type ? op_operand(op, 0) : NULL;
}

Status expand_quantized(Context *cx, Op *module, const char *options)
{
    static const Pattern patterns[] = {
        {OP_CONVERT, lower_conversion},
        {OP_UNIFORM_DEQUANTIZE, lower_conversion},
        {OP_UNIFORM_QUANTIZE, lower_conversion},
        {OP_CONVOLUTION, lower_product},
        {OP_DOT_GENERAL, lower_product},
        {OP_ADD, add_accumulators},
        {OP_REDUCE, .rewrite = promote_to_body},
        {OP_REDUCE_WINDOW, .rewrite = promote_to_body},
        {OP_SCATTER, .rewrite = promote_to_body},
        {OP_SELECT_AND_SCATTER, .rewrite = promote_to_body},
        {ANY_OP, .rewrite = dequantize_op_quantize},
    };
    static const Pattern clean_up = {OP_BITCAST_CONVERT, drop_idle_bitcast};
    (void)options;
    if (!op_holds_type(module, type_is_quantized))
        return STATUS_OK;
    TRY(apply_patterns(cx, module, patterns, COUNT_OF(patterns), NULL));
    retype_module(cx, module, storage_type);
    return lower_with_patterns(cx, module, &clean_up, 1);
}
