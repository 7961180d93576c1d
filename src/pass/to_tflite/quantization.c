/* fuse_tflite_quantization: folds dequantize, op, quantize into a quantized op wherever LiteRT has that kernel.
 * Each rewrite makes one float op quantized, or removes one, so they come to an end. */
#include "pass/to_tflite/quantization.h"

#include <math.h>

#include "dialect/tfl/activation.h"
#include "ir/type_limits.h"
#include "pass/lower/lowering.h"
#include "pass/pass.h"
#include "pass/quantize/parameters.h"

Value *quantized_source(const Value *value)
{
    Value *source = defined_by(value, OP_TFL_DEQUANTIZE) ? op_operand(value->op, 0) : NULL;
    return source && type_is_quantized(source->type) ? source : NULL;
}

const Attribute *stored_integers(const Value *value)
{
    return value && defined_by(value, OP_TFL_PSEUDO_QCONST) ? op_attribute(value->op, "value") : NULL;
}

Value *build_tfl_quantized_constant(Builder *builder, const Attribute *stored, const Type *element)
{
    Context *cx = builder->cx;
    const Type *type = type_with_element(cx, stored->type, element);
    return build_value(builder, OP_TFL_PSEUDO_QCONST, NO_VALUES, type,
                       attribute_dictionary(cx, FIELDS({"value", stored}, {"qtype", attribute_type(cx, type)})));
}

Op *build_retyped(Builder *builder, const Op *op, Values operands, const Type *element)
{
    Types results = values_types(builder->scratch, op->results);
    for (int i = 0; i < results.count; i++)
        if (type_is_float(results.at[i]))
            results.at[i] = type_with_element(builder->cx, results.at[i], element);
    Builder in_place = *builder;
    in_place.loc = op->loc;
    return build_op(&in_place, op->kind, operands, results, op->attributes, 0);
}

static Value *build_tfl_quantize(Builder *builder, Value *x, const Type *element)
{
    const Type *type = type_with_element(builder->cx, x->type, element);
    return x->type == type
               ? x
               : build_value(builder, OP_TFL_QUANTIZE, VALUES(x), type,
                             attribute_dictionary(builder->cx, FIELDS({"qtype", attribute_type(builder->cx, type)})));
}

static const Attribute *float_constant(const Value *value)
{
    const Attribute *dense = value_constant(value);
    return dense && dense->bytes.at && dense->type == value->type && type_is_float(dense->type) ? dense : NULL;
}

/* Whether quantizing loses nothing of a constant. */
static bool holds_exactly(const Type *element, const Attribute *dense)
{
    const Quantization *quantization = &element->quantization;
    for (int64_t i = 0; i < attribute_stored_count(dense); i++) {
        double real = attribute_float_at(dense, i);
        if ((float)quantization->scales[0] *
                (float)(quantize_number(quantization, 0, real) - quantization->zero_points[0]) !=
            (float)real)
            return false;
    }
    return true;
}

/* The elements of the first operand that is dequantized, or NULL. */
static const Type *first_source_element(const Op *op)
{
    for (int i = 0; i < op->operands.count; i++)
        if (quantized_source(op_operand(op, i)))
            return quantized_source(op_operand(op, i))->type->element;
    return NULL;
}

/* The op's operands, with each float one quantized. The pairs that this makes cancel later. */
static Values quantized_operands(Builder *builder, const Op *op, const Type *element)
{
    Values operands = values_copy(builder, op->operands);
    for (int i = 0; i < operands.count; i++)
        if (type_is_float(operands.at[i]->type))
            operands.at[i] = build_tfl_quantize(builder, operands.at[i], element);
    return operands;
}

/* An op that picks among dequantized elements of one scale can pick among the integers. */
static bool defer_dequantization(Rewriter *rewriter, Op *op)
{
    const QuantizedKernel *kernel = quantized_kernel(op->kind);
    const Type *element = kernel->traits & (PICKS_ELEMENTS | GIVES_PLAIN) ? first_source_element(op) : NULL;
    if (!element || !kernel_takes(kernel, element) || is_activated(op))
        return false;
    for (int i = 0; i < op->operands.count; i++) {
        const Value *operand = op_operand(op, i), *source = quantized_source(operand);
        bool fits = source ? source->type->element == element
                           : float_constant(operand) && holds_exactly(element, float_constant(operand));
        if (type_is_float(operand->type) && !fits)
            return false;
    }
    Builder *builder = &rewriter->builder;
    Op *fused = build_retyped(builder, op, quantized_operands(builder, op, element), element);
    Values results = values_copy(builder, fused->results);
    for (int i = 0; i < results.count; i++)
        if (type_is_quantized(results.at[i]->type))
            results.at[i] =
                build_value(builder, OP_TFL_DEQUANTIZE, VALUES(results.at[i]), op->results.at[i]->type, NULL);
    rewriter_replace(rewriter, op, results);
    return true;
}

/* Between the types that kernels take. There is none from int16 to uint8. */
static bool can_requantize(const Type *from, const Type *to)
{
    const QuantizedKernel *any = quantized_kernel(OP_TFL_RESHAPE);
    return kernel_takes(any, from) && kernel_takes(any, to) &&
           !(from->bits == 16 && type_is_unsigned(to->quantization.storage));
}

static Value *simplify_quantize(Rewriter *rewriter, Op *op)
{
    Builder *builder = &rewriter->builder;
    const Type *element = op_result(op)->type->element;
    const Attribute *constant = float_constant(op_operand(op, 0));
    if (constant && type_is_quantized(element) && dims_equal(constant->type->shape, value_shape(op_result(op))))
        return build_tfl_quantized_constant(builder, quantize_constant(builder->cx, constant, element), element);
    Value *source = quantized_source(op_operand(op, 0));
    bool merges = source && (source->type->element == element || can_requantize(source->type->element, element));
    return merges ? build_tfl_quantize(builder, source, element) : NULL;
}

/* A constant that was left in floats gets the scale of its own range. */
static Value *own_quantization(Builder *builder, Value *operand, const Type *like)
{
    IntegerFormat format = ACTIVATION_FORMAT(like->bits);
    format.is_unsigned = type_is_unsigned(like->quantization.storage);
    const Attribute *constant = float_constant(operand);
    return constant ? build_tfl_quantize(builder, operand, type_for_constant(builder->cx, format, constant, -1))
                    : quantized_source(operand);
}

static bool is_finite_constant(const Value *value)
{
    const Attribute *dense = float_constant(value);
    for (int64_t i = 0; dense && i < attribute_stored_count(dense); i++)
        if (!isfinite(attribute_float_at(dense, i)))
            return false;
    return dense != NULL;
}

/* For an op whose operands may each have a scale of their own, but have one storage type. */
static bool quantize_plain_operands(Builder *builder, const Op *op, const Type *first, Values operands)
{
    for (int i = 0; i < operands.count; i++) {
        const Value *source = quantized_source(operands.at[i]);
        bool fits = source ? kernel_takes(quantized_kernel(op->kind), source->type->element) &&
                                 source->type->element->quantization.storage == first->quantization.storage
                           : is_finite_constant(operands.at[i]);
        if (type_is_float(operands.at[i]->type) && !fits)
            return false;
    }
    for (int i = 0; i < operands.count; i++)
        if (type_is_float(operands.at[i]->type))
            operands.at[i] = own_quantization(builder, operands.at[i], first);
    return true;
}

/* The op as a quantized one, or NULL. Its result has the `wanted` elements, unless the kernel demands others. */
static Op *build_fused(Builder *builder, const Op *op, const Type *wanted)
{
    const QuantizedKernel *kernel = quantized_kernel(op->kind);
    if (kernel->traits & PICKS_ELEMENTS)
        return kernel_takes(kernel, wanted)
                   ? build_retyped(builder, op, quantized_operands(builder, op, wanted), wanted)
                   : NULL;
    const Type *input = first_source_element(op);
    Values operands = values_copy(builder, op->operands);
    if (kernel->traits & HAS_WEIGHTS)
        return quantize_product_operands(builder, op, wanted, operands) ? build_retyped(builder, op, operands, wanted)
                                                                        : NULL;
    if (!input || !kernel_takes(kernel, input))
        return NULL;
    const Type *fixed = kernel->traits & SHARES_SCALE ? input : fixed_result_element(builder->cx, kernel, input);
    bool result_fits =
        fixed ? can_requantize(fixed, wanted)
              : kernel_takes(kernel, wanted) && wanted->quantization.storage == input->quantization.storage;
    return result_fits && quantize_plain_operands(builder, op, input, operands)
               ? build_retyped(builder, op, operands, fixed ? fixed : wanted)
               : NULL;
}

/* The type that all users of the op's one float result quantize it to, or NULL. */
static const Type *quantized_by_all(const Op *op)
{
    const Value *real = op && op->results.count == 1 ? op_result(op) : NULL;
    if (!real || !real->uses || !type_is_float(real->type))
        return NULL;
    FOR_EACH_USE (use, real)
        if (use->user->kind != OP_TFL_QUANTIZE || op_result(use->user)->type != op_result(real->uses->user)->type)
            return NULL;
    return op_result(real->uses->user)->type;
}

/* Either end may be the last to change, so this matches the op or a quantization of it. */
static bool fuse_quantize(Rewriter *rewriter, Op *op)
{
    op = op->kind == OP_TFL_QUANTIZE ? op_operand(op, 0)->op : op;
    const Type *type = quantized_by_all(op);
    if (!type || !quantized_kernel(op->kind)->traits)
        return false;
    Builder *builder = &rewriter->builder;
    builder_move_before(builder, op);
    Op *fused = build_fused(builder, op, type->element);
    if (!fused)
        return false;
    Value *result = build_tfl_quantize(builder, op_result(fused), type->element);
    while (op_result(op)->uses)
        rewriter_replace(rewriter, op_result(op)->uses->user, VALUES(result));
    rewriter_erase(rewriter, op);
    return true;
}

static Value *build_scalar_like(Builder *builder, const Value *like, double number)
{
    return build_tfl_floats(builder, type_scalar(builder->cx, like->type->element), &number);
}

/* The same arithmetic in an op that has a quantized kernel. */
static Value *restate_for_kernel(Rewriter *rewriter, Op *op)
{
    Builder *builder = &rewriter->builder;
    if (!quantized_by_all(op) || is_activated(op))
        return NULL;
    Value *x = op_operand(op, 0);
    const Type *type = op_result(op)->type;
    const Op *difference = defined_by(x, OP_TFL_SUB);
    bool squares = op->kind == OP_TFL_SQUARE || (op->kind == OP_TFL_MUL && op_operand(op, 1) == x);
    if (squares && difference && !is_activated(difference) && first_source_element(difference))
        return build_value(builder, OP_TFL_SQUARED_DIFFERENCE, difference->operands, type, NULL);
    if (op->kind == OP_TFL_MUL || !quantized_source(x))
        return NULL;
    return build_value(builder, OP_TFL_MUL, VALUES(x, squares ? x : build_scalar_like(builder, x, -1)), type, NULL);
}

static Value *reshape_constant(Rewriter *rewriter, Op *op)
{
    Context *cx = rewriter->builder.cx;
    const Attribute *stored = stored_integers(op_operand(op, 0));
    const Type *type = op_result(op)->type;
    if (!stored || !type_is_static(type) || type_element_count(type) != type_element_count(stored->type) ||
        !type_is_quantized(type) || type->element->quantization.axis >= 0)
        return NULL;
    const Type *reshaped = type_with_element(cx, type, stored->type->element);
    return build_tfl_quantized_constant(&rewriter->builder, attribute_retyped(cx, stored, reshaped), type->element);
}

/* A file cannot say that a type uses only part of its storage, so the floats are kept within that part. */
static Status clamp_to_narrow_range(void *user, Op *op)
{
    if (op->kind != OP_TFL_QUANTIZE || !type_is_quantized(op_result(op)->type) || float_constant(op_operand(op, 0)) ||
        !type_is_float(op_operand(op, 0)->type))
        return STATUS_OK;
    const Quantization *quantization = &op_result(op)->type->element->quantization;
    int64_t least, most;
    storage_range(quantization->storage, &least, &most);
    Builder builder = {user, ((Context *)user)->arena};
    builder_move_before(&builder, op);
    for (int is_top = 0; is_top < 2; is_top++) {
        if (is_top ? quantization->storage_max == most : quantization->storage_min == least)
            continue;
        if (quantization->axis >= 0)
            return op_error(builder.cx, op, "has several scales and a narrow range, which a .tflite file cannot say");
        Value *x = op_operand(op, 0);
        Value *bound = build_scalar_like(
            &builder, x, is_top ? quantized_range(quantization, 0).high : quantized_range(quantization, 0).low);
        op_set_operand(
            op, 0, build_value(&builder, is_top ? OP_TFL_MINIMUM : OP_TFL_MAXIMUM, VALUES(x, bound), x->type, NULL));
    }
    return STATUS_OK;
}

Status fuse_tflite_quantization(Context *cx, Op *module, const char *options)
{
    static const Pattern ON_INTEGERS[] = {
        {OP_TFL_QUANTIZE, simplify_quantize}, {OP_TFL_MUL, restate_for_kernel},
        {OP_TFL_NEG, restate_for_kernel},     {OP_TFL_SQUARE, restate_for_kernel},
        {OP_TFL_RESHAPE, reshape_constant},   {ANY_OP, .rewrite = defer_dequantization},
        {ANY_OP, .rewrite = fuse_quantize},
    };
    static const Pattern ON_FLOATS[] = {
        {OP_TFL_FULLY_CONNECTED, fuse_weight_blocks},
        {OP_TFL_GATHER, fuse_table_lookup},
        {ANY_OP, fuse_hybrid_product}, /* the last, so that it can be left out */
    };
    TRY(op_walk(module, clamp_to_narrow_range, cx));
    TRY(apply_patterns(cx, module, ON_INTEGERS, COUNT_OF(ON_INTEGERS), NULL));
    return apply_patterns(cx, module, ON_FLOATS, COUNT_OF(ON_FLOATS) - !pass_flag(options, "hybrid", false), NULL);
}
