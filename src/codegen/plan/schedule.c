/* Chooses the kind of step that a kernel becomes, and adds the kernels that make it faster. */
#include "codegen/plan/plan.h"

enum {
    MOST_SCALAR_CYCLES = 3000,
    /* A longer fold over memory is better done with vectors. */
    MOST_SCALAR_FOLD = 8,
    /* A fold with fewer results than this cannot keep the threads busy. */
    FEW_RESULTS = 128,
    LEAST_PART_WORK = 1 << 14,
    MOST_PARTS = 32,
    /* Several of a matmul's panels have to fit the second-level cache, unless each is used by one tile alone. */
    MOST_PANEL_DEPTH = 1536,
    PART_DEPTH = 1024,
    FEW_ROWS = 8,
    /* From packed 4-bit weights to f32. What grows more is cheaper to compute than to keep. */
    MOST_PREPARED_GROWTH = 8,
    LEAST_STREAMED_BYTES = 1 << 20,
    STREAMED_ROWS = 8,
    STREAMED_PARTS = 8,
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
    return may_use_registers || points * fold < 4 || (reads_scalars && points <= 64);
}

/* Whether the fold goes down the long rows of a matrix that is too large for the cache, and is read only once. Memory
 * is much quicker to give a few whole rows at a time than a strip of them all. */
static bool streams_rows(const Kernel *kernel)
{
    if (kernel->parallel.count != 1 || kernel->folded.count != 1 ||
        axis_extent(kernel->folded.at[0]) < STREAMED_PARTS * 4 * STREAMED_ROWS)
        return false;
    const Term *columns = kernel->parallel.at[0], *rows = kernel->folded.at[0];
    for (int i = 0; i < kernel->terms.count; i++) {
        const Term *load = kernel->terms.at[i];
        if (load->kind == TERM_LOAD && !load->tensor->is_fixed && term_uses(load, rows) &&
            index_coefficient(load_address(load), columns) == 1 && axis_extent(columns) > FEW_RESULTS &&
            axis_extent(columns) * axis_extent(rows) * type_element_bytes(load->type) >= LEAST_STREAMED_BYTES)
            return true;
    }
    return false;
}

/* Makes most of the fold an outer loop, which keeps the running totals in the kernel's one tensor. */
static void keep_totals_in_memory(Terms *terms, Kernel *kernel)
{
    int64_t extent = axis_extent(kernel->folded.at[0]), rows = STREAMED_ROWS;
    while (extent % rows)
        rows--;
    if (rows > 1)
        kernel_split_axis(terms, kernel, kernel->folded.at[0], rows);
    Term *trip = kernel->folded.at[0], *columns = kernel->parallel.at[1];
    kernel->folded = (TermList){kernel->folded.at + 1, kernel->folded.count - 1};
    kernel->parallel.at[1] = trip;
    PUSH(terms->arena, kernel->parallel, columns);
    kernel->ordered = trip->axes;
    kernel->updates = true;
    const Store *store = &kernel->stores.at[0];
    Term **initial = &kernel->accumulators.at[0].initial;
    *initial = term_choose(terms, guard_within(terms, index_of(terms, trip), 0, 0), *initial,
                           term_load(terms, store->value->type, store->tensor, store->address, NULL));
}

/* Results that lie side by side in memory go into one tile, and so count as one. */
static bool has_few_items(const Kernel *kernel)
{
    int64_t points = axes_points(kernel->parallel, ALL_AXES);
    for (int i = 0; i < kernel->terms.count && points > FEW_ROWS && points <= FEW_RESULTS; i++) {
        const Term *load = kernel->terms.at[i];
        if (load->kind == TERM_LOAD && load->axes & axes_set(kernel->folded) &&
            index_coefficient(load_address(load), axes_innermost(kernel->parallel)) == 1)
            return true;
    }
    return points <= FEW_ROWS;
}

/* How many points of the outermost folded axis go to each part, if the fold is better done in parts; else 0. */
static int64_t part_extent(Planner *planner, const Kernel *kernel)
{
    if (!kernel->combiner || !kernel->folded.count || kernel->ordered)
        return 0;
    int64_t points = axes_points(kernel->parallel, ALL_AXES), depth = axes_points(kernel->folded, ALL_AXES);
    int64_t parts = has_few_items(kernel) && depth > 256
                        ? min64(points * depth / LEAST_PART_WORK, min64(MOST_PARTS, depth / 64))
                        : 0;
    parts = parts < 3 ? 0 : parts;
    if (streams_rows(kernel))
        parts = STREAMED_PARTS;
    else if (depth > MOST_PANEL_DEPTH && is_matmul(planner, kernel) &&
             points / axis_extent(axes_innermost(kernel->parallel)) > FEW_ROWS)
        parts = max64(parts, divide_up(depth, PART_DEPTH));
    if (!parts)
        return 0;
    int64_t extent = axis_extent(kernel->folded.at[0]);
    for (int64_t count = min64(parts, extent); count <= min64(4 * parts, extent); count++)
        if (extent % count == 0)
            return extent / count;
    return 0;
}

/* The parts depend on shapes alone, so the result does not depend on the threads. */
static void fold_in_parts(Planner *planner, Kernel *kernel, int64_t extent)
{
    Terms *terms = &planner->terms;
    bool streams = streams_rows(kernel) && extent > STREAMED_ROWS;
    if (extent > 1)
        kernel_split_axis(terms, kernel, kernel->folded.at[0], extent);
    Term *part = kernel->folded.at[0];
    Accumulator whole = kernel->accumulators.at[0];
    Term *total = term_accumulator(terms, whole.next->type, 0);

    Kernel *partial = kernel_new(terms, kernel->name, kernel->op);
    partial->axes = kernel->axes;
    partial->combiner = kernel->combiner;
    PUSH(planner->arena, partial->parallel, part);
    axes_append(planner->arena, &partial->parallel, kernel->parallel);
    for (int i = 1; i < kernel->folded.count; i++)
        PUSH(planner->arena, partial->folded, kernel->folded.at[i]);
    Term *position = axes_position(terms, partial->parallel, ALL_AXES);
    Tensor *parts = tensor_new(planner, total->type, position->high + 1, kernel->stores.at[0].tensor->value);
    PUSH(planner->arena, partial->accumulators, {combiner_identity(terms, kernel->combiner, total->type), whole.next});
    PUSH(planner->arena, partial->stores, {parts, position, total});
    if (streams)
        keep_totals_in_memory(terms, partial);
    schedule_kernel(planner, partial, false);

    kernel->name = "reduce";
    kernel->folded.count = 1;
    kernel->accumulators.at[0].next = term_apply(terms, kernel->combiner, 0, total->type, total,
                                                 term_load(terms, total->type, parts, position, NULL), NULL);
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
    int64_t extent = part_extent(planner, kernel);
    if (extent) {
        fold_in_parts(planner, kernel, extent);
        schedule_kernel(planner, kernel, may_use_registers);
    } else if (is_matmul(planner, kernel)) {
        plan_matmul(planner, kernel);
    } else {
        schedule_nest(planner, kernel);
    }
}
