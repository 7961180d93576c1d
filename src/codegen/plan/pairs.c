/* Sums of products of small integers, two to a lane. Nothing here saturates, so the sums are exact. */
#include "codegen/plan/plan.h"

/* The integer of at most 16 signed bits that a factor was widened from; or NULL. */
static Term *narrow_factor(Term *factor)
{
    while (factor->operation == OP_CONVERT && type_is_integer(factor->operands[0]->type) &&
           factor->operands[0]->type->bits < factor->type->bits &&
           (type_is_unsigned(factor->operands[0]->type) || !type_is_unsigned(factor->type)))
        factor = factor->operands[0];
    return type_is_integer(factor->type) && factor->type->bits + type_is_unsigned(factor->type) <= 16 ? factor : NULL;
}

static Term *narrow_products(const Kernel *kernel)
{
    Term *next = kernel->combiner == OP_ADD ? kernel->accumulators.at[0].next : NULL;
    bool fits = next && next->operation == APPLY_MULTIPLY_ADD && next->type->bits == 32 &&
                type_is_integer(next->type) && narrow_factor(next->operands[0]) && narrow_factor(next->operands[1]);
    return fits ? next : NULL;
}

/* `x` in the low half of a `type`, and zeros in the high. */
static Term *low_half(Terms *terms, Term *x, const Type *type)
{
    Term *ones = term_constant(terms, type, (UINT64_C(1) << type->bits / 2) - 1);
    return term_apply(terms, OP_AND, 0, type, term_convert(terms, x, type), ones, NULL);
}

/* One load for both, if they are neighbours that fill a `type` and are aligned to it; or NULL. */
static Term *load_of_both(Terms *terms, const Term *first, const Term *second, const Type *type)
{
    if (first->kind != TERM_LOAD || second->kind != TERM_LOAD || load_guard(first) ||
        2 * first->type->bits != type->bits)
        return NULL;
    Term *address = load_address(first), *half = index_quotient(terms, address, 2);
    bool neighbours =
        load_address(second) == index_affine(terms, 1, address, 1) && address == index_affine(terms, 2, half, 0);
    return neighbours ? term_load(terms, type, first->tensor, half, NULL) : NULL;
}

/* An i32 of two i16. Signed bytes stay bytes for as long as they can. */
static Term *pair_of(Terms *terms, Term *first, Term *second, const Type *lane)
{
    bool bytes = first->type->bits + type_is_unsigned(first->type) <= 8;
    const Type *type = bytes ? type_integer(terms->cx, 16, UNSIGNED) : lane;
    Term *pair = load_of_both(terms, first, second, type);
    if (!pair) {
        Term *high = term_apply(terms, OP_SHIFT_LEFT, 0, type, term_convert(terms, second, type),
                                term_number(terms, type, bytes ? 8 : 16), NULL);
        pair = term_apply(terms, OP_OR, 0, type, low_half(terms, first, type), high, NULL);
    }
    return bytes ? term_apply(terms, APPLY_WIDEN_PAIR, 0, lane, pair, NULL, NULL) : pair;
}

Term *at_every(Terms *terms, Term *term, Term *shorter, int64_t factor, int64_t offset)
{
    return term_at(terms, term, shorter, index_affine(terms, factor, index_of(terms, shorter), offset));
}

void pair_matmul_products(Planner *planner, Kernel *kernel, int side)
{
    Terms *terms = &planner->terms;
    const Term *product = narrow_products(kernel);
    Term **depth = &kernel->folded.at[kernel->folded.count - 1];
    if (!product || axis_extent(*depth) % 2)
        return;
    Term *half = term_axis(terms, (int)(*depth)->number, axis_extent(*depth) / 2);
    Term *rows = narrow_factor(product->operands[!side]), *columns = narrow_factor(product->operands[side]);
    rows = load_of_both(terms, at_every(terms, rows, half, 2, 0), at_every(terms, rows, half, 2, 1), product->type);
    if (!rows)
        return;

    columns = pair_of(terms, at_every(terms, columns, half, 2, 0), at_every(terms, columns, half, 2, 1), product->type);
    kernel->accumulators.at[0].next = term_apply(terms, APPLY_MULTIPLY_ADD_PAIRS, 0, product->type,
                                                 side ? rows : columns, side ? columns : rows, product->operands[2]);
    *depth = half;
    kernel_survey(terms, kernel);
}

/* Beside a zero, a weight multiplies only the low half of the other factor, and does it sooner than a
 * whole multiply. */
void pair_single_products(Planner *planner, Kernel *kernel)
{
    Terms *terms = &planner->terms;
    const Term *product = narrow_products(kernel);
    if (!product || !kernel->tile.vector_axis)
        return;
    int side = reads_only_fixed(planner, product->operands[1]);
    if (!reads_only_fixed(planner, product->operands[side]) ||
        axes_points(kernel->parallel, ~product->operands[side]->axes) < 4)
        return;
    Term *weights = low_half(terms, product->operands[side], product->type);
    kernel->accumulators.at[0].next = term_apply(terms, APPLY_MULTIPLY_ADD_PAIRS, 0, product->type,
                                                 product->operands[!side], weights, product->operands[2]);
    pack_term(planner, kernel, weights);
}
