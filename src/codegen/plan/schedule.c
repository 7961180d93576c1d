/* Chooses the kind of step that a kernel becomes, and adds the kernels that make it faster. */
#include "codegen/plan/plan.h"

enum {
    MOST_SCALAR_CYCLES = 3000,
    /* A longer fold over memory is better done with vectors. */
    MOST_SCALAR_FOLD = 8,
    /* Fewer points than this fill no vector. */
    LEAST_VECTOR_POINTS = 4,
    /* Up to here, gathering scalars from registers into vectors costs more than the vectors save. */
    MOST_POINTS_FROM_REGISTERS = 64,
    /* From packed 4-bit weights to f32. What grows more is cheaper to compute than to keep. */
    MOST_PREPARED_GROWTH = 8,
};

static bool is_tiny(const Kernel *kernel, bool may_use_registers)
{
    int64_t points = axes_points(kernel->parallel, ALL_AXES), fold = axes_points(kernel->folded, ALL_AXES);
    if (kernel->stores.at[0].tensor->home == HOME_REGISTERS || points * fold == 1)
        return true;
    if (points * fold > MOST_SCALAR_CYCLES / kernel_cycles(kernel, ALL_AXES))
        return false;
    bool reads_scalars = false, folds_memory = false;
    for (int i = 0; i < kernel->terms.count; i++) {
        const Term *load = kernel->terms.at[i];
        if (load->kind != TERM_LOAD || !load->axes)
            continue;
        reads_scalars |= load->tensor->home == HOME_REGISTERS;
        folds_memory |= load->tensor->home != HOME_REGISTERS && load->axes & axes_set(kernel->folded);
    }
    if (folds_memory && fold > MOST_SCALAR_FOLD)
        return false;
    return may_use_registers || points * fold < LEAST_VECTOR_POINTS ||
           (reads_scalars && points <= MOST_POINTS_FROM_REGISTERS);
}

void pack_term(Planner *planner, Kernel *kernel, Term *term)
{
    Terms *terms = &planner->terms;
    Kernel *packing = kernel_new(terms, "pack", kernel->op);
    packing->axes = term->axes;
    const TermList lists[] = {kernel->parallel, kernel->folded};
    for (int list = 0; list < COUNT_OF(lists); list++)
        for (int i = 0; i < lists[list].count; i++)
            if (term_uses(term, lists[list].at[i]) && lists[list].at[i] != kernel->tile.vector_axis)
                PUSH(planner->arena, packing->parallel, lists[list].at[i]);
    if (term_uses(term, kernel->tile.vector_axis))
        PUSH(planner->arena, packing->parallel, kernel->tile.vector_axis);

    Term *position = axes_position(terms, packing->parallel, ALL_AXES);
    Tensor *packed = tensor_new(planner, term->type, position->high + 1, op_result(kernel->op));
    PUSH(planner->arena, packing->stores, {packed, position, term});
    schedule_kernel_in(planner, reads_only_fixed(planner, term) ? &planner->preparation.steps : planner->steps,
                       packing);
    kernel_substitute(terms, kernel,
                      &(Substitution){.from = term, .to = term_load(terms, term->type, packed, position, NULL)});
}

static void schedule_nest(Planner *planner, Kernel *kernel)
{
    choose_tile(planner, kernel);
    pair_single_products(planner, kernel);
    TermList terms = kernel->terms;
    for (int i = 0; i < terms.count; i++)
        if (terms.at[i]->kind == TERM_LOAD && is_worth_packing(kernel, terms.at[i], kernel->tile.vector_axis))
            pack_term(planner, kernel, terms.at[i]);
    Step *step = find_nest_to_join(planner, kernel);
    step_add_kernel(planner, step ? step : step_add(planner, STEP_NEST, kernel->op), kernel);
}

static bool is_worth_preparing(const Planner *planner, const Kernel *kernel)
{
    int64_t read = 0, written = 0;
    for (int i = 0; i < kernel->reads.count; i++) {
        if (!kernel->reads.at[i]->is_fixed)
            return false;
        read += tensor_bytes(kernel->reads.at[i]);
    }
    for (int i = 0; i < kernel->stores.count; i++)
        written += axes_points(kernel->parallel, ALL_AXES) * type_element_bytes(kernel->stores.at[i].value->type);
    return planner->fold && !kernel->updates && written <= MOST_PREPARED_GROWTH * read;
}

void schedule_kernel_in(Planner *planner, Steps *steps, Kernel *kernel)
{
    Steps *growing = planner->steps;
    planner->steps = steps;
    schedule_kernel(planner, kernel, false);
    planner->steps = growing;
}

void schedule_kernel(Planner *planner, Kernel *kernel, bool may_use_registers)
{
    kernel_survey(&planner->terms, kernel);
    if (!is_preparing(planner) && is_worth_preparing(planner, kernel)) {
        schedule_kernel_in(planner, &planner->preparation.steps, kernel);
        return;
    }
    if (is_tiny(kernel, may_use_registers)) {
        for (int i = 0; i < kernel->stores.count && may_use_registers; i++)
            kernel->stores.at[i].tensor->home = HOME_REGISTERS;
        step_add_kernel(planner, step_add(planner, STEP_SCALARS, kernel->op), kernel);
        return;
    }

    kernel_simplify_axes(&planner->terms, kernel);
    if (fold_in_parts(planner, kernel))
        schedule_kernel(planner, kernel, may_use_registers);
    else if (is_matmul(planner, kernel))
        plan_matmul(planner, kernel);
    else
        schedule_nest(planner, kernel);
}
