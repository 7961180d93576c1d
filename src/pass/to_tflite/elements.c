/* Element types that LiteRT's kernels lack: the op is done in a wider one. */
#include "pass/to_tflite/legalize.h"

bool file_holds(const Type *type)
{
    const Type *element = type->element;
    if (type->kind != TYPE_TENSOR || type_is_quantized(type) || type_is_bool(type))
        return type->kind == TYPE_TENSOR;
    if (type_is_float(type))
        return element->bits >= 16 && element->float_kind != FLOAT_TF32;
    return type_is_complex(type) || (type_is_integer(type) && element->bits >= 8);
}

/* The element type that stands in, which may be the same; NULL if none can. */
static const Type *stand_in(Context *cx, const Type *element, Elements elements)
{
    if (elements == ON_ANY || type_is_bool(element))
        return element;
    if (type_is_float(element))
        return type_f32(cx);
    if (!type_is_integer(element))
        return elements == ON_STORED && type_is_quantized(element) ? element : NULL;
    bool is_unsigned = type_is_unsigned(element);
    if (elements == ON_STORED && (element->bits == 8 || (element->bits == 16 && !is_unsigned)))
        return element;
    if (elements == ON_NUMBERS && is_unsigned && element->bits >= 32)
        return element->bits == 32 ? type_i64(cx) : NULL;
    return type_integer(cx, element->bits > 32 ? 64 : 32, SIGNLESS);
}

typedef enum { FITS, WIDENS, STUCK } Fit;

/* Indices are left to the op's translation. */
static Elements operand_elements(const Op *op, int index, Elements elements)
{
    switch (op->kind) {
    case OP_GATHER:
    case OP_SCATTER: return index == op->results.count ? ON_ANY : elements;
    case OP_DYNAMIC_SLICE: return index >= 1 ? ON_ANY : elements;
    case OP_DYNAMIC_UPDATE_SLICE: return index >= 2 ? ON_ANY : elements;
    default: return elements;
    }
}

static Fit fit_of_op(Context *cx, const Op *op, Elements elements)
{
    Fit fit = FITS;
    for (int i = 0; i < op->operands.count + op->results.count && fit != STUCK; i++) {
        int result = i - op->operands.count;
        const Type *element = (result < 0 ? op_operand(op, i) : op->results.at[result])->type->element;
        const Type *wide = stand_in(cx, element, result < 0 ? operand_elements(op, i, elements) : elements);
        fit = !wide ? STUCK : wide != element ? WIDENS : fit;
    }
    return fit;
}

bool has_elements(Context *cx, const Op *op, Elements elements)
{
    return fit_of_op(cx, op, elements) == FITS;
}

static Value *as_elements(Builder *builder, Value *x, const Type *element)
{
    bool keeps_bits = type_is_integer(element) && x->type->element->bits == element->bits;
    return (keeps_bits ? build_bitcast : build_convert)(builder, x, element);
}

/* The body keeps its own types between conversions, unless it is one op that wraps round alike in any width. */
static void widen_body(Builder *builder, Block *body, Elements elements, bool yields_elements)
{
    Context *cx = builder->cx;
    Builder inside = {cx, builder->scratch};
    OpKind combiner = yields_elements ? combiner_kind(body) : OP_UNREGISTERED;
    for (int i = 0; i < body->arguments.count; i++) {
        Value *argument = body->arguments.at[i];
        const Type *narrow = argument->type->element;
        argument->type = type_with_element(cx, argument->type, stand_in(cx, narrow, elements));
        builder_move_before(&inside, body->first);
        Value *inner = combiner ? argument : as_elements(&inside, argument, narrow);
        if (inner != argument)
            value_replace_uses_except(argument, inner, inner->op);
    }
    if (combiner)
        op_result(body->first)->type = body->arguments.at[0]->type;
    builder_move_before(&inside, body->last);
    for (int i = 0; i < body->last->operands.count; i++) {
        Value *x = op_operand(body->last, i);
        op_set_operand(body->last, i, as_elements(&inside, x, stand_in(cx, x->type->element, elements)));
    }
}

static bool is_double(const Type *type)
{
    return type_is_float(type) && type->element->bits == 64;
}

bool widen_elements(Rewriter *rewriter, Widening *widening, Op *op, Elements elements)
{
    Builder *builder = &rewriter->builder;
    Context *cx = builder->cx;
    if (fit_of_op(cx, op, elements) != WIDENS)
        return false;
    if (op_has_type(op, is_double) && !widening->has_warned) {
        diagnose(cx, SEVERITY_WARNING, op_source(cx, op), "LiteRT has no f64 arithmetic, so this is computed in f32");
        widening->has_warned = true;
    }
    Values operands = values_new(builder, op->operands.count), results = values_new(builder, op->results.count);
    for (int i = 0; i < operands.count; i++) {
        Value *x = op_operand(op, i), *exact = map_get(&widening->narrowed, x) ? op_operand(x->op, 0) : NULL;
        operands.at[i] =
            exact ? exact : as_elements(builder, x, stand_in(cx, x->type->element, operand_elements(op, i, elements)));
    }
    Types types = values_types(builder->scratch, op->results);
    for (int i = 0; i < types.count; i++)
        types.at[i] = type_with_element(cx, types.at[i], stand_in(cx, types.at[i]->element, elements));
    Op *wide = build_successor(builder, op, operands, types);
    if (op->kind == OP_COMPARE && !type_is_float(op_operand(op, 0)->type))
        op_set_attribute(cx, wide, "compare_type", NULL);
    for (int i = 0; i < wide->region_count; i++)
        widen_body(builder, op_body(wide, i), elements, op->kind != OP_SORT);
    for (int i = 0; i < results.count; i++) {
        results.at[i] = as_elements(builder, wide->results.at[i], op->results.at[i]->type->element);
        if (type_is_float(types.at[i]) && results.at[i] != wide->results.at[i])
            map_put(builder->scratch, &widening->narrowed, results.at[i], op);
    }
    rewriter_replace(rewriter, op, results);
    return true;
}
