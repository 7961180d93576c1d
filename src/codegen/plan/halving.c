/* Winograd's inner product, a b + c d = (a + d) (c + b) - a c - b d, trades half of the multiplications for additions,
 * of which processors do more at once. */
#include "codegen/plan/plan.h"

/* Whether an operand of the kernel's op was widened from a type so narrow that a sum of two fits 16 bits. */
static bool was_narrow(const Kernel *kernel, int operand)
{
    const Value *x = op_operand(kernel->op, operand);
    x = defined_by(x, OP_CONVERT) ? op_operand(x->op, 0) : x;
    return type_is_integer(x->type) && x->type->element->bits < 15;
}

bool can_halve_products(Planner *planner, const Kernel *kernel, Term *factor)
{
    enum { LEAST_DEPTH = 16, LEAST_COLUMNS = 24, LEAST_ROWS = 8 };
    return kernel->accumulators.at[0].next->operation == APPLY_MULTIPLY_ADD_PAIRS && was_narrow(kernel, 0) &&
           was_narrow(kernel, 1) && axis_extent(axes_innermost(kernel->folded)) % 2 == 0 &&
           axes_points(kernel->folded, ALL_AXES) >= LEAST_DEPTH &&
           axis_extent(axes_innermost(kernel->parallel)) >= LEAST_COLUMNS &&
           axes_points(kernel->parallel, ~factor->axes) >= LEAST_ROWS && reads_only_fixed(planner, factor);
}

static Term *half_axis(Terms *terms, const Kernel *kernel)
{
    const Term *depth = axes_innermost(kernel->folded);
    return term_axis(terms, (int)depth->number, axis_extent(depth) / 2);
}

/* Plans the sum of the products of a factor's two halves, and gives its load. */
static Term *plan_self_products(Planner *planner, const Kernel *kernel, Term *factor)
{
    Terms *terms = &planner->terms;
    Term *half = half_axis(terms, kernel), *sum = term_accumulator(terms, factor->type, 0);
    Kernel *own = kernel_new(terms, "reduce", kernel->op);
    own->axes = kernel->axes;
    own->combiner = OP_ADD;
    for (int i = 0; i < kernel->parallel.count; i++)
        if (term_uses(factor, kernel->parallel.at[i]))
            PUSH(planner->arena, own->parallel, kernel->parallel.at[i]);
    for (int i = 0; i < kernel->folded.count; i++)
        if (i + 1 < kernel->folded.count || axis_extent(half) > 1)
            PUSH(planner->arena, own->folded, i + 1 < kernel->folded.count ? kernel->folded.at[i] : half);
    Term *next = term_apply(terms, APPLY_MULTIPLY_ADD_PAIRS, 0, factor->type, at_every(terms, factor, half, 1, 0),
                            at_every(terms, factor, half, 1, axis_extent(half)), sum);
    Term *position = axes_position(terms, own->parallel, ALL_AXES);
    Tensor *sums = tensor_new(planner, factor->type, position->high + 1, op_result(kernel->op));
    PUSH(planner->arena, own->accumulators, {term_constant(terms, factor->type, 0), next});
    PUSH(planner->arena, own->stores, {sums, position, term_apply(terms, OP_NEGATE, 0, sum->type, sum, NULL, NULL)});
    schedule_kernel(planner, own, false);
    return term_load(terms, factor->type, sums, position, NULL);
}

void plan_halving_corrections(Planner *planner, Kernel *kernel)
{
    Accumulator *sum = &kernel->accumulators.at[0];
    Term *rows = plan_self_products(planner, kernel, sum->next->operands[0]);
    Term *columns = plan_self_products(planner, kernel, sum->next->operands[1]);
    sum->initial = term_apply(&planner->terms, OP_ADD, 0, rows->type, rows, columns, NULL);
}

void halve_products(Planner *planner, Kernel *kernel)
{
    Terms *terms = &planner->terms;
    Term *half = half_axis(terms, kernel), **next = &kernel->accumulators.at[0].next, *sums[2];
    for (int i = 0; i < 2; i++)
        sums[i] = term_apply(terms, APPLY_ADD_PAIRS, 0, (*next)->type,
                             at_every(terms, (*next)->operands[0], half, 1, i * axis_extent(half)),
                             at_every(terms, (*next)->operands[1], half, 1, (1 - i) * axis_extent(half)), NULL);
    *next = term_apply(terms, APPLY_MULTIPLY_ADD_PAIRS, 0, (*next)->type, sums[0], sums[1], (*next)->operands[2]);
    kernel->folded.at[kernel->folded.count - 1] = half;
    kernel_survey(terms, kernel);
}
