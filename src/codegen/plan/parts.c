/* A deep or narrow fold, done in parts. They depend on shapes alone, so the result does not depend on the threads. */
#include "codegen/plan/plan.h"

enum {
    /* A fold with fewer results than this cannot keep the threads busy. */
    FEW_RESULTS = 128,
    FEW_ROWS = 8,
    /* Below these, joining the parts costs more than the threads save. */
    MOST_WHOLE_DEPTH = 256,
    LEAST_PART_DEPTH = 64,
    LEAST_PART_WORK = 1 << 14,
    LEAST_PARTS = 3,
    MOST_PARTS = 32,
    /* Parts are equal, so there may be this many times more of them than were wanted. */
    MOST_PART_EXCESS = 4,
    /* Several of a matmul's panels have to fit the second-level cache, unless each is used by one tile alone. */
    MOST_PANEL_DEPTH = 1536,
    PANEL_PART_DEPTH = 1024,
    LEAST_STREAMED_BYTES = 1 << 20,
    STREAMED_ROWS = 8,
    STREAMED_PARTS = 8,
    LEAST_STREAMED_TRIPS = 4,
};

/* Whether the fold goes down the long rows of a matrix that is too large for the cache, and is read only once. Memory
 * is much quicker to give a few whole rows at a time than a strip of them all. */
static bool streams_rows(const Kernel *kernel)
{
    if (kernel->parallel.count != 1 || kernel->folded.count != 1 ||
        axis_extent(kernel->folded.at[0]) < STREAMED_PARTS * LEAST_STREAMED_TRIPS * STREAMED_ROWS)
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
    int64_t parts = has_few_items(kernel) && depth > MOST_WHOLE_DEPTH
                        ? min64(points * depth / LEAST_PART_WORK, min64(MOST_PARTS, depth / LEAST_PART_DEPTH))
                        : 0;
    parts = parts < LEAST_PARTS ? 0 : parts;
    if (streams_rows(kernel))
        parts = STREAMED_PARTS;
    else if (depth > MOST_PANEL_DEPTH && is_matmul(planner, kernel) &&
             points / axis_extent(axes_innermost(kernel->parallel)) > FEW_ROWS)
        parts = max64(parts, divide_up(depth, PANEL_PART_DEPTH));
    if (!parts)
        return 0;
    int64_t extent = axis_extent(kernel->folded.at[0]);
    for (int64_t count = min64(parts, extent); count <= min64(MOST_PART_EXCESS * parts, extent); count++)
        if (extent % count == 0)
            return extent / count;
    return 0;
}

bool fold_in_parts(Planner *planner, Kernel *kernel)
{
    int64_t extent = part_extent(planner, kernel);
    if (!extent)
        return false;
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
    return true;
}
