/* Folding for a model that is written out: all that depends on constants alone, unless the file would grow. */
#include "pass/general/fold.h"
#include "pass/quantize/parameters.h"
#include "pass/to_tflite/normal_form.h"

/* A broadcast or an iota is written out to fold its user, up to this many elements. */
enum { MOST_WRITTEN_OUT = 1 << 20, MOST_ROUNDS = 8 };

Op *stored_constant(const Value *value)
{
    const Op *op = value->op;
    if (!op || (op->kind != OP_UNIFORM_DEQUANTIZE && op->kind != OP_CONVERT) || !value_constant(op_operand(op, 0)))
        return NULL;
    const Type *stored = op_operand(op, 0)->type->element;
    bool is_half = type_is_float(stored) && stored->float_kind == FLOAT_F16 && type_is_float(value->type) &&
                   value->type->element->bits == 32 && !known_splat(op_operand(op, 0));
    /* XNNPACK takes such a conversion for a constant, and then cannot give it as an output. */
    FOR_EACH_USE (use, value)
        is_half &= !(use->user->traits & TRAIT_TERMINATOR);
    return op->kind == OP_UNIFORM_DEQUANTIZE || is_half ? op_operand(op, 0)->op : NULL;
}

static bool rearranges(const Op *op)
{
    return op && (op->kind == OP_RESHAPE || op->kind == OP_TRANSPOSE || op->kind == OP_REVERSE);
}

bool is_weight(const Value *value)
{
    while (rearranges(value->op))
        value = op_operand(value->op, 0);
    return known_elements(value) || stored_constant(value);
}

/* The scratch of one evaluation is as large as the weights, so it is given back at once. */
static Value *folded(Builder *builder, const Op *op)
{
    Builder brief = *builder;
    brief.scratch = arena_new(builder->cx->heap);
    Values constants;
    Value *result = fold_op(&brief, op, NULL, &constants) ? constants.at[0] : NULL;
    arena_free(brief.scratch);
    return result;
}

static Value *rearrange_stored_weight(Rewriter *rewriter, Op *op)
{
    Builder *builder = &rewriter->builder;
    Context *cx = builder->cx;
    const Op *constant = rearranges(op) ? stored_constant(op_operand(op, 0)) : NULL;
    if (!constant)
        return NULL;
    const Type *element = op_result(constant)->type->element, *type = op_result(op)->type;
    if (type_is_quantized(element) && !(element = moved_element(cx, op, element)))
        return NULL;
    const Attribute *stored = op_attribute(constant, "value");
    Value *plain = build_like(builder, op, VALUES(build_constant(builder, stored)), stored->type->element);
    if (!(plain = folded(builder, plain->op)))
        return NULL;
    Value *moved =
        build_value(builder, OP_CONSTANT, NO_VALUES, type_with_element(cx, type, element), plain->op->attributes);
    return build_value(builder, op_operand(op, 0)->op->kind, VALUES(moved), type, NULL);
}

/* How many elements the file holds for a constant, its broadcast or an iota; -1 for any other value. */
static int64_t stored_elements(const Value *value)
{
    if (defined_by(value, OP_IOTA))
        return 0;
    const Attribute *dense = known_elements(defined_by(value, OP_BROADCAST_IN_DIM) ? op_operand(value->op, 0) : value);
    return !dense ? -1 : attribute_stored_count(dense);
}

static bool fold_small(Rewriter *rewriter, Op *op)
{
    int64_t budget = FOLD_WORK_PER_OP;
    Values constants;
    if (op->results.count == 1 && stored_constant(op_result(op)))
        return false;
    /* An element-wise op takes the small operand of a broadcast. */
    if (op->kind == OP_BROADCAST_IN_DIM && !known_splat(op_result(op)))
        return false;
    if (!fold_op(&rewriter->builder, op, &budget, &constants))
        return false;
    rewriter_replace(rewriter, op, constants);
    return true;
}

static Value *fold_large(Rewriter *rewriter, Op *op)
{
    Builder *builder = &rewriter->builder;
    if (op->results.count != 1 || !op->operands.count || op->kind == OP_BROADCAST_IN_DIM || !op_is_plain(op) ||
        op_is_control_flow(op) || stored_constant(op_result(op)))
        return NULL;
    int64_t stored = 0, largest = 0;
    for (int i = 0; i < op->operands.count; i++) {
        if (stored_elements(op_operand(op, i)) < 0)
            return NULL;
        /* A constant that is joined to itself doubles. */
        stored += i && op_operand(op, i) == op_operand(op, i - 1) ? 0 : stored_elements(op_operand(op, i));
        largest = max64(largest, type_element_count(op_operand(op, i)->type));
    }
    /* Constants that are written out already would only gain a broadcast of axes of size one. */
    bool grows = type_element_count(op_result(op)->type) > stored;
    Value *result = grows && op_maps_elements(op) ? compute_before_broadcast(builder, op) : NULL;
    if (!result && largest <= min64(max64(stored, MOST_WRITTEN_OUT), FOLD_MOST_WORK) &&
        type_element_count(op_result(op)->type) <= max64(stored, FREE_ELEMENTS)) {
        /* The copy and its operands stand in a block of their own, so that nothing is left if this fails. */
        Builder aside = {builder->cx, builder->scratch, block_new(builder->cx, NULL)};
        Map written_out = {0};
        for (int i = 0; i < op->operands.count; i++)
            if (!known_elements(op_operand(op, i)))
                map_put(builder->scratch, &written_out, op_operand(op, i), folded(&aside, op_operand(op, i)->op));
        Op *copy = builder_insert(&aside, op_clone(builder->cx, op, builder->scratch, &written_out));
        result = folded(builder, copy);
        op_erase(copy);
    }
    return result;
}

bool fold_weights(Rewriter *rewriter, Op *op)
{
    if (fold_small(rewriter, op))
        return true;
    Value *result = fold_large(rewriter, op);
    result = result ? result : rearrange_stored_weight(rewriter, op);
    if (result)
        rewriter_replace(rewriter, op, VALUES(result));
    return result;
}

static bool fold_and_tell(Rewriter *rewriter, Op *op)
{
    bool changed = fold_weights(rewriter, op);
    *(bool *)rewriter->user |= changed;
    return changed;
}

Status simplify_with_weights(Context *cx, Op *module)
{
    static const Pattern pattern = {ANY_OP, .rewrite = fold_and_tell};
    bool changed = true;
    for (int round = 0; changed && round < MOST_ROUNDS; round++) {
        changed = round == 0;
        TRY(apply_patterns(cx, module, &pattern, 1, &changed));
        TRY(eliminate_common_subexpressions(cx, module, ""));
        TRY(canonicalize_module(cx, module, "fold=false"));
    }
    return STATUS_OK;
}
