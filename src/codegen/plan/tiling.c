/* Chooses the axis that a nest's vectors run along, and how many are worked on at once. */
#include "codegen/plan/plan.h"

enum {
    LEAST_REUSE = 16,
    /* Enough independent sums to hide the latency of adding. */
    ACCUMULATORS = 8,
    MOST_ROWS = 4,
    MOST_VECTORS_WITHOUT_FOLD = 4,
    /* A tile is widened until its body takes about this long. */
    FOLD_BODY_CYCLES = 6 * ACCUMULATORS,
    PLAIN_BODY_CYCLES = 24,
    SHUFFLED_LOAD_CYCLES = 3,
    JOINING_LANES_CYCLES = 8,
    LEAST_PREPARED_TILE_CYCLES = 1 << 17,
};

int lanes_along(const Planner *planner, const Kernel *kernel, const Term *axis)
{
    int bytes = axis_extent(axis) * 8 <= planner->target.vector_bytes ? 8 : 4;
    for (int i = 0; i < kernel->terms.count; i++)
        if (kernel->terms.at[i]->type && kernel->terms.at[i]->type->bits > 32 && term_uses(kernel->terms.at[i], axis))
            bytes = 8;
    for (int i = 0; i < kernel->stores.count; i++)
        if (kernel->stores.at[i].value->type->bits > 32)
            bytes = 8;
    return planner->target.vector_bytes / bytes;
}

/* Indices in vectors have 32 bits. */
static bool has_wide_index(const Kernel *kernel, const Term *axis)
{
    for (int i = 0; i < kernel->terms.count; i++) {
        const Term *term = kernel->terms.at[i];
        bool in_lanes = term->kind == TERM_QUOTIENT || term->kind == TERM_CLAMPED || term->kind == TERM_WITHIN ||
                        term->kind == TERM_FROM_INDEX ||
                        (term->kind == TERM_LOAD && (load_guard(term) || index_is_irregular(load_address(term), axis)));
        const Term *index = term->kind == TERM_CLAMPED ? term : in_lanes ? term->operands[0] : NULL;
        if (term_uses(term, axis) && index && (index->low < INT32_MIN / 2 || index->high > INT32_MAX / 2))
            return true;
    }
    return false;
}

bool can_vectorize(const Kernel *kernel, const Term *axis)
{
    for (int i = 0; i < kernel->stores.count; i++)
        if (term_uses(kernel->stores.at[i].guard, axis) || index_is_irregular(kernel->stores.at[i].address, axis))
            return false;
    return !(kernel->ordered & axis->axes) && !has_wide_index(kernel, axis);
}

bool is_worth_packing(const Kernel *kernel, const Term *load, const Term *vector_axis)
{
    if (!term_uses(load, vector_axis) || load_guard(load) || load_address(load)->depends_on_data ||
        kernel_writes(kernel, load->tensor))
        return false;
    bool contiguous =
        !index_is_irregular(load_address(load), vector_axis) && index_coefficient(load_address(load), vector_axis) == 1;
    return !contiguous &&
           axes_points(kernel->parallel, ~load->axes) * axes_points(kernel->folded, ~load->axes) >= LEAST_REUSE;
}

static int access_cycles(const Term *address, const Term *axis, int lanes)
{
    if (!term_uses(address, axis))
        return 1;
    int64_t stride = index_coefficient(address, axis);
    return index_is_irregular(address, axis) ? 2 * lanes : stride == 1 ? 1 : lanes + 1;
}

Term *axis_to_turn(TermList axes, const Term *load, const Term *vector_axis, int lanes)
{
    const Term *address = load_address(load);
    int64_t stride = index_coefficient(address, vector_axis);
    if (load_guard(load) || index_is_irregular(address, vector_axis) || (stride > -lanes && stride < lanes))
        return NULL;
    for (int i = 0; i < axes.count; i++)
        if (index_coefficient(address, axes.at[i]) == 1 && axis_extent(axes.at[i]) >= lanes &&
            !index_is_irregular(address, axes.at[i]))
            return axes.at[i];
    return NULL;
}

static Term *nest_axis_to_turn(const Kernel *kernel, const Term *term, const Term *axis, int lanes)
{
    bool possible = term->kind == TERM_LOAD && !kernel->accumulators.count && !kernel->ordered &&
                    term_uses(term, axis) && !is_worth_packing(kernel, term, axis);
    return possible ? axis_to_turn(kernel->parallel, term, axis, lanes) : NULL;
}

static int cycles_along(const Kernel *kernel, const Term *term, const Term *axis, int lanes)
{
    if (term->kind != TERM_LOAD || !term_uses(term, axis) || is_worth_packing(kernel, term, axis))
        return term_cycles(term);
    int64_t stride = index_coefficient(load_address(term), axis);
    bool shuffles = !index_is_irregular(load_address(term), axis) && (stride == 2 || stride == -1);
    return shuffles || nest_axis_to_turn(kernel, term, axis, lanes) ? SHUFFLED_LOAD_CYCLES
                                                                    : access_cycles(load_address(term), axis, lanes);
}

/* `axis` is NULL for scalar code. */
static double estimate(const Kernel *kernel, const Term *axis, int lanes)
{
    AxisSet folded = axes_set(kernel->folded);
    double each_step = 1, each_point = 0;
    for (int i = 0; i < kernel->terms.count; i++) {
        const Term *term = kernel->terms.at[i];
        *(term->axes & folded ? &each_step : &each_point) += cycles_along(kernel, term, axis, lanes);
    }
    for (int i = 0; i < kernel->stores.count; i++)
        each_point += access_cycles(kernel->stores.at[i].address, axis, lanes);

    double share = axis ? (double)divide_up(axis_extent(axis), lanes) / (double)axis_extent(axis) : 1;
    each_point = axis && axis->axes & folded ? each_point + JOINING_LANES_CYCLES : each_point * share;
    return (double)axes_points(kernel->parallel, ALL_AXES) *
           (each_point + each_step * share * (double)axes_points(kernel->folded, ALL_AXES));
}

static void consider_axes(const Planner *planner, Kernel *kernel, TermList axes)
{
    for (int i = axes.count - 1; i >= 0; i--) {
        int lanes = lanes_along(planner, kernel, axes.at[i]);
        double cycles = estimate(kernel, axes.at[i], lanes);
        if (cycles < kernel->cycles && can_vectorize(kernel, axes.at[i])) {
            kernel->cycles = cycles;
            kernel->tile.vector_axis = axes.at[i];
            kernel->tile.lanes = lanes;
        }
    }
}

/* The innermost other parallel axis, if some load of the fold can be shared along it. */
static Term *row_axis_for(const Kernel *kernel, int64_t vectors)
{
    int row = kernel->parallel.count - 1;
    row -= row >= 0 && kernel->parallel.at[row] == kernel->tile.vector_axis;
    if (row < 0 || kernel->ordered)
        return NULL;
    bool shares = vectors < ACCUMULATORS / 2;
    for (int i = 0; i < kernel->terms.count; i++) {
        const Term *load = kernel->terms.at[i];
        shares |= load->kind == TERM_LOAD && load->axes & axes_set(kernel->folded) &&
                  !term_uses(load, kernel->parallel.at[row]);
    }
    return shares ? kernel->parallel.at[row] : NULL;
}

/* What loads cost beyond one instruction each, because their lanes do not lie side by side. */
static int scattered_load_cycles(const Kernel *kernel, AxisSet among)
{
    const Tile *tile = &kernel->tile;
    int cycles = 0;
    for (int i = 0; i < kernel->terms.count; i++) {
        const Term *load = kernel->terms.at[i];
        if (load->kind == TERM_LOAD && load->axes & among)
            cycles += cycles_along(kernel, load, tile->vector_axis, tile->lanes) - 1;
    }
    return cycles;
}

static int64_t power_of_two_within(int64_t count)
{
    return INT64_C(1) << (63 - __builtin_clzll((uint64_t)count));
}

void choose_tile(const Planner *planner, Kernel *kernel)
{
    Tile *tile = &kernel->tile;
    kernel->cycles = estimate(kernel, NULL, 1);
    consider_axes(planner, kernel, kernel->parallel);
    if (kernel->combiner)
        consider_axes(planner, kernel, kernel->folded);

    /* What runs only once must be large to repay the compiling of a larger tile. */
    if (is_preparing(planner) && kernel->cycles < LEAST_PREPARED_TILE_CYCLES)
        return;

    for (int i = 0; i < kernel->terms.count && !tile->row_axis; i++)
        tile->row_axis = nest_axis_to_turn(kernel, kernel->terms.at[i], tile->vector_axis, tile->lanes);
    if (tile->row_axis) {
        tile->turns = true;
        tile->rows = tile->lanes;
        return;
    }

    /* A long body has independent work of its own, and a short one needs company. */
    AxisSet body = kernel->folded.count ? axes_set(kernel->folded) : ALL_AXES;
    int cycles = kernel_cycles(kernel, body) + scattered_load_cycles(kernel, body);
    int64_t together = kernel->folded.count ? clamp64(FOLD_BODY_CYCLES / cycles, 1, ACCUMULATORS)
                                            : clamp64(PLAIN_BODY_CYCLES / cycles, 1, MOST_VECTORS_WITHOUT_FOLD);
    together = max64(power_of_two_within(together) / max64(kernel->accumulators.count, 1), 1);
    int64_t vectors = tile->vector_axis ? divide_up(axis_extent(tile->vector_axis), tile->lanes) : 1;
    tile->row_axis = kernel->folded.count && together > 1 ? row_axis_for(kernel, vectors) : NULL;
    if (tile->row_axis)
        tile->rows = (int)min64(min64(together, MOST_ROWS), axis_extent(tile->row_axis));
    tile->vectors = (int)clamp64(together / tile->rows, 1, vectors);
}
