/* A mark is an optimization_barrier, which lowerings copy, of the rounded tensor, the tensor before it, and the ends of
 * the range if those are operands. They may be variables, whose values are known only after specializing. */
#include "pass/quantize/trained.h"

#include <math.h>

#include "pass/lower/lowering.h"
#include "pass/quantize/quantizer.h"

#define RANGE_MARK "tensel.trained_range"

static double float_field(const Attribute *fields, const char *name, double otherwise)
{
    const Attribute *field = attribute_field(fields, name);
    return field && field->kind == ATTRIBUTE_FLOAT ? attribute_float_value(field) : otherwise;
}

/* What the mark of an op holds, or NULL; `*source` is the op whose operands it takes. */
static const Attribute *mark_for(Context *cx, Op *op, Op **source)
{
    const Attribute *fields = op->attributes ? op->attributes : attribute_dictionary(cx, NULL, 0);
    *source = op;
    switch (op->kind) {
    case OP_TF_FAKE_QUANT_WITH_MIN_MAX_ARGS:
    case OP_TFL_FAKE_QUANT: return op->operands.count == 1 ? fields : NULL;
    case OP_TF_FAKE_QUANT_WITH_MIN_MAX_VARS: return op->operands.count == 3 ? fields : NULL;
    case OP_TF_QUANTIZE_AND_DEQUANTIZE_V2:
    case OP_TF_QUANTIZE_AND_DEQUANTIZE_V4:
        if (op->operands.count != 3 || !op_integer(op, "range_given", 0) || op_integer(op, "axis", -1) != -1)
            return NULL;
        return attribute_with_field(cx, fields, "symmetric", attribute_bool(cx, op_integer(op, "signed_input", 1)));
    case OP_TFL_DEQUANTIZE:
        *source = defined_by(op_operand(op, 0), OP_TFL_QUANTIZE);
        if (!*source || !type_is_float(op_operand(*source, 0)->type) || !type_is_quantized(op_result(*source)->type))
            return NULL;
        return attribute_type(cx, type_element(op_result(*source)->type));
    default: return NULL;
    }
}

static bool computes_in_integers(const Op *op)
{
    return op->operands.count && op->kind != OP_TFL_QUANTIZE && op->kind != OP_UNIFORM_QUANTIZE && op->results.count &&
           type_is_quantized(op_result(op)->type);
}

static Status mark(void *user, Op *op)
{
    Context *cx = user;
    if (computes_in_integers(op))
        return op_error(cx, op, "is quantized already; expected a model that computes in floats");
    Op *source;
    const Attribute *fields = op->results.count == 1 ? mark_for(cx, op, &source) : NULL;
    if (!fields)
        return STATUS_OK;
    Builder builder = {cx, cx->arena, op->block, op->next, op->loc, op->position};
    Values held = values_join(&builder, op->results, source->operands);
    Op *barrier = build_op(&builder, OP_OPTIMIZATION_BARRIER, held, values_types(cx->arena, held),
                           attribute_dictionary(cx, FIELDS({RANGE_MARK, fields})), 0);
    value_replace_uses(op_result(op), op_result(barrier));
    op_set_operand(barrier, 0, op_result(op));
    return STATUS_OK;
}

Status mark_trained_ranges(Context *cx, Op *module)
{
    return op_walk(module, mark, cx);
}

/* NULL if the range is not known, or is empty. */
static const Type *marked_type(Context *cx, const Op *barrier)
{
    const Attribute *fields = op_attribute(barrier, RANGE_MARK);
    if (fields->kind == ATTRIBUTE_TYPE)
        return type_is_quantized(fields->type) && fields->type->quantization.axis < 0 ? fields->type : NULL;
    RealRange range = {float_field(fields, "min", -6), float_field(fields, "max", 6)};
    if (barrier->operands.count == 4 &&
        !(known_float(op_operand(barrier, 2), &range.low) && known_float(op_operand(barrier, 3), &range.high)))
        return NULL;
    int64_t bits = attribute_field_integer(fields, "num_bits", 8);
    if (!(range.low < range.high) || !isfinite(range.high - range.low) || bits < 2 || bits > 16)
        return NULL;
    IntegerFormat format = {(int)bits, .narrow = attribute_field_integer(fields, "narrow_range", 0),
                            .symmetric = attribute_field_integer(fields, "symmetric", 0)};

    return type_for_range(cx, format, type_f32(cx), slid_to_zero(range));
}

static bool is_mark(const Op *op)
{
    return op->kind == OP_OPTIMIZATION_BARRIER && op_attribute(op, RANGE_MARK) && op->operands.count >= 2;
}

static Status pair(void *cx, Op *op)
{
    if (!is_mark(op))
        return STATUS_OK;
    const Type *element = marked_type(cx, op);
    Builder builder = {cx};
    builder_move_before(&builder, op);
    Value *x = op_operand(op, 1);
    if (element && x->type == op_result(op)->type && type_element(x->type) == element->quantization.expressed)
        value_replace_uses(op_result(op), build_dequantize(&builder, build_quantize(&builder, x, element)));
    return STATUS_OK;
}

Status pair_trained_ranges(Context *cx, Op *module)
{
    if (!op_holds(module, is_mark))
        return STATUS_OK;
    TRY(inline_calls(cx, module, ""));
    TRY(fold_constants(cx, module, ""));
    return op_walk(module, pair, cx);
}
