/* split_quantized_ops: writes a StableHLO op on quantized types as its specification defines it, in floats between
 * uniform_dequantize and uniform_quantize. */
#include <math.h>

#include "ir/element.h"
#include "pass/general/match.h"
#include "pass/quantize/parameters.h"
#include "pass/to_tflite/normal_form.h"

typedef struct {
    Editor *editor;
    Map unrounded; /* from a quantized value to the floats that it was made from, where that lost nothing */
} Splitter;

static const Type *expressed_type(Context *cx, const Type *type)
{
    return type_is_quantized(type) ? type_with_element(cx, type, type->element->quantization.expressed) : type;
}

/* Patterns look for plain zeros, limits and identities. */
static Value *build_real_splat(Builder *builder, const Op *user, const Value *constant)
{
    const Quantization *quantization = &constant->type->element->quantization;
    int64_t stored = element_integer(constant->type, value_constant(constant)->bytes.at, 0);
    double real = quantization->scales[0] * (double)(stored - quantization->zero_points[0]);
    bool folds_alike = (user->kind == OP_REDUCE || user->kind == OP_REDUCE_WINDOW) &&
                       op_operand(user, 0)->type->element == constant->type->element;
    OpKind combiner = folds_alike ? combiner_kind(op_body(user, 0)) : OP_UNREGISTERED;
    if ((combiner == OP_MAXIMUM && stored == quantization->storage_min) ||
        (combiner == OP_MINIMUM && stored == quantization->storage_max))
        real = combiner == OP_MAXIMUM ? -INFINITY : INFINITY;
    return build_splat(builder, expressed_type(builder->cx, constant->type), real);
}

static Value *real_operand(const Splitter *splitter, Builder *builder, const Op *op, int index)
{
    Value *x = op_operand(op, index), *unrounded = map_get(&splitter->unrounded, x);
    if (unrounded || !type_is_quantized(x->type))
        return unrounded ? unrounded : x;
    const Attribute *constant = value_constant(x);
    bool is_factor = op->kind == OP_CONVOLUTION || op->kind == OP_DOT_GENERAL;
    return constant && constant->splat && x->type->element->quantization.axis < 0 && !is_factor
               ? build_real_splat(builder, op, x)
               : build_dequantize(builder, x);
}

static bool names_quantized_values(const Op *op)
{
    return (op->traits & TRAIT_CONSTANT || op->kind == OP_UNIFORM_QUANTIZE || op->kind == OP_UNIFORM_DEQUANTIZE ||
            op->kind == OP_BITCAST_CONVERT) &&
           op_has_type(op, type_is_quantized);
}

static bool computes_on_reals(const Op *op)
{
    if (op->kind == OP_UNIFORM_QUANTIZE)
        return type_is_quantized(op_operand(op, 0)->type);
    bool hands_on = op_is_control_flow(op) || op->traits & TRAIT_TERMINATOR || op->kind == OP_TUPLE ||
                    op->kind == OP_GET_TUPLE_ELEMENT || op->kind == OP_OPTIMIZATION_BARRIER || op->kind == OP_COMPOSITE;
    return op->traits & TRAIT_PURE && !hands_on && op_in_dialect(op, "stablehlo") &&
           op_has_type(op, type_is_quantized) && !names_quantized_values(op) && !op_holds(op, names_quantized_values);
}

static Status make_results_real(void *cx, Op *op)
{
    for (int i = 0; i < op->results.count; i++)
        op->results.at[i]->type = expressed_type(cx, op->results.at[i]->type);
    return STATUS_OK;
}

/* Sums of 32 bits are as exact as floats, and must not part a product from its bias. */
static bool rounding_is_idle(const Op *op, const Value *result)
{
    return result->type->element->bits == 32 || op->kind == OP_RESHAPE || op->kind == OP_TRANSPOSE ||
           op->kind == OP_BROADCAST_IN_DIM;
}

static Status split_op(void *user, Op *op)
{
    Splitter *splitter = user;
    Context *cx = splitter->editor->cx;
    if (!computes_on_reals(op) || is_in_scalar_body(op))
        return STATUS_OK;
    Builder builder = builder_before(splitter->editor, op);
    for (int i = op->operands.count - 1; i >= 0; i--)
        op_set_operand(op, i, real_operand(splitter, &builder, op, i));
    if (op->kind == OP_UNIFORM_QUANTIZE)
        return STATUS_OK;

    op_walk(op, make_results_real, cx);
    for (int region = 0; region < op->region_count; region++) {
        Values arguments = op_body(op, region)->arguments;
        for (int i = 0; i < arguments.count; i++)
            arguments.at[i]->type = expressed_type(cx, arguments.at[i]->type);
    }
    builder.before = op->next;
    for (int i = 0; i < op->results.count; i++) {
        Value *real = op->results.at[i];
        const Type *element = real->type->element;
        if (!type_is_quantized(real->type))
            continue;
        real->type = expressed_type(cx, real->type);
        Value *quantized = build_quantize(&builder, real, element);
        value_replace_uses_except(real, quantized, quantized->op);
        if (rounding_is_idle(op, quantized))
            map_put(builder.scratch, &splitter->unrounded, quantized, real);
    }
    return STATUS_OK;
}

static Status split_in_module(Editor *editor)
{
    return op_walk(editor->module, split_op, &(Splitter){editor});
}

Status split_quantized_ops(Context *cx, Op *module, const char *options)
{
    return edit_module(cx, module, options, split_in_module);
}
