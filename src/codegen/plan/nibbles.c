/* Weights that fit four bits lie in a matmul's panels eight to a word, along the innermost axis of the fold. */
#include "codegen/plan/plan.h"

enum { NIBBLE_BITS = 4, NIBBLE_MASK = 15, WORD_NIBBLES = 8, SIGNED_BIAS = 8, SCANNED_BYTES = 64 };

/* Whether all elements lie from `low` to `low` + 15. Weights of eight bits give themselves away at once. */
static bool fits_nibbles(const Tensor *tensor, int low)
{
    const Type *type = tensor->element;
    if (type->bits <= NIBBLE_BITS || !tensor_is_known(tensor) || type_element_bytes(type) > 1)
        return type->bits <= NIBBLE_BITS && type_is_unsigned(type) == !low;
    if (low && type_is_unsigned(type))
        return false;
    const uint8_t *bytes = tensor->data;
    uint8_t seen = 0;
    int64_t i = 0;
    for (; i + SCANNED_BYTES <= tensor->count && seen <= NIBBLE_MASK; i += SCANNED_BYTES)
        for (int j = 0; j < SCANNED_BYTES; j++)
            seen |= (uint8_t)(bytes[i + j] - low);
    for (; i < tensor->count && seen <= NIBBLE_MASK; i++)
        seen |= (uint8_t)(bytes[i] - low);
    return seen <= NIBBLE_MASK;
}

/* The factor's one load that moves along the innermost axis, if all else that it does is to widen or scale it. */
static Term *weights_of(Term *factor, const Term *axis)
{
    while (factor->kind == TERM_APPLY && term_uses(factor->operands[0], axis) &&
           (factor->operation == OP_CONVERT || type_is_float(factor->type))) {
        for (int i = 1; i < factor->count; i++)
            if (term_uses(factor->operands[i], axis))
                return NULL;
        if (type_is_integer(factor->type) && factor->type->bits <= factor->operands[0]->type->bits)
            return NULL;
        factor = factor->operands[0];
    }
    bool is_plain = factor->kind == TERM_LOAD && !load_guard(factor) && factor->type == factor->tensor->element;
    return is_plain && type_is_integer(factor->type) && term_uses(factor, axis) ? factor : NULL;
}

Nibbles find_nibbles(Planner *planner, Kernel *kernel, int side)
{
    Term *factor = kernel->accumulators.at[0].next->operands[side],
         *load = weights_of(factor, axes_innermost(kernel->folded));
    if (!load || axis_extent(axes_innermost(kernel->folded)) % WORD_NIBBLES || !reads_only_fixed(planner, factor) ||
        is_preparing(planner))
        return (Nibbles){0};
    bool is_signed = fits_nibbles(load->tensor, -SIGNED_BIAS);
    if (!is_signed && !fits_nibbles(load->tensor, 0))
        return (Nibbles){0};
    if (axis_extent(axes_innermost(kernel->folded)) > WORD_NIBBLES)
        kernel_split_axis(&planner->terms, kernel, axes_innermost(kernel->folded), WORD_NIBBLES);
    load = weights_of(kernel->accumulators.at[0].next->operands[side], axes_innermost(kernel->folded));
    return (Nibbles){load, axes_innermost(kernel->folded), is_signed};
}

static Term *combined(Terms *terms, int operation, Term *x, double number)
{
    return term_apply(terms, operation, 0, x->type, x, term_number(terms, x->type, number), NULL);
}

/* Single weights lie from the top of the word down. A pair has the same place in each half, and a bias that keeps it
 * from being negative. */
static Term *word_of(Terms *terms, const Nibbles *nibbles, bool paired)
{
    const Type *type = type_i32(terms->cx);
    Term *word = NULL;
    for (int i = 0; i < WORD_NIBBLES; i++) {
        Term *weight =
            term_convert(terms, term_at(terms, nibbles->load, nibbles->axis, index_constant(terms, i)), type);
        weight = paired && nibbles->is_signed ? combined(terms, OP_ADD, weight, SIGNED_BIAS)
                                              : combined(terms, OP_AND, weight, NIBBLE_MASK);
        int place = paired ? i / 2 + i % 2 * (WORD_NIBBLES / 2) : WORD_NIBBLES - 1 - i;
        weight = combined(terms, OP_SHIFT_LEFT, weight, NIBBLE_BITS * place);
        word = word ? term_apply(terms, OP_OR, 0, type, word, weight, NULL) : weight;
    }
    return word;
}

void read_from_nibbles(Planner *planner, Kernel *kernel, int side, const Nibbles *nibbles)
{
    Terms *terms = &planner->terms;
    Term **next = &kernel->accumulators.at[0].next;
    bool paired = (*next)->operation == APPLY_MULTIPLY_ADD_PAIRS;
    Term *word = word_of(terms, nibbles, paired);
    const Type *type = word->type;
    Term *distance = term_from_index(
        terms, type, index_affine(terms, NIBBLE_BITS, index_of(terms, axes_innermost(kernel->folded)), 0));
    Term *weights = term_apply(terms, paired ? OP_SHIFT_RIGHT_LOGICAL : OP_SHIFT_LEFT, 0, type, word, distance, NULL);
    if (paired) {
        weights = combined(terms, OP_AND, weights, NIBBLE_MASK << 16 | NIBBLE_MASK);
        uint32_t unbias = (uint16_t)-SIGNED_BIAS;
        if (nibbles->is_signed)
            weights = term_apply(terms, APPLY_ADD_PAIRS, 0, type, weights,
                                 term_constant(terms, type, unbias << 16 | unbias), NULL);
    } else {
        weights = combined(terms, nibbles->is_signed ? OP_SHIFT_RIGHT_ARITHMETIC : OP_SHIFT_RIGHT_LOGICAL, weights,
                           type->bits - NIBBLE_BITS);
        weights = term_apply(terms, OP_CONVERT, CONVERT_FITS, nibbles->load->type, weights, NULL, NULL);
        terms_begin_walk(terms);
        weights =
            term_substitute(terms, (*next)->operands[side], &(Substitution){.from = nibbles->load, .to = weights});
    }
    Term **operands = (*next)->operands;
    *next = term_apply(terms, (*next)->operation, 0, (*next)->type, side ? operands[0] : weights,
                       side ? weights : operands[1], operands[2]);
    kernel_survey(terms, kernel);
}
