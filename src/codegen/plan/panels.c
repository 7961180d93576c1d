/* Lays out the columns' factor of a matmul in panels: for a tile's worth of columns, all of the fold, end to end.
 * That is done as seldom as can be: once for weights, before a loop that leaves the factor alone, or else by each
 * thread for the block that it is about to use. */
#include "codegen/plan/plan.h"

enum {
    /* With fewer rows, packing on each call costs more than it saves. */
    LEAST_PACKED_ROWS = 16,
    /* Rows this close together are as good as a panel. */
    MOST_DIRECT_STRIDE = 64,
    /* A larger factor comes from memory either way. */
    MOST_HOISTED_BYTES = 8 << 20,
};

bool has_strided_load(Planner *planner, Term *term, const Term *axis)
{
    TermList loads = term_loads(&planner->terms, term);
    for (int i = 0; i < loads.count; i++) {
        const Term *address = load_address(loads.at[i]);
        if (term_uses(address, axis) && (index_is_irregular(address, axis) || index_coefficient(address, axis) != 1))
            return true;
    }
    return false;
}

/* The part of the factor that is worth packing: what widens or scales it is cheaper to redo than to read. */
static Term *narrow_source(Term *factor, AxisSet folded)
{
    Term *source = NULL;
    for (int i = 0; factor->kind == TERM_APPLY && i < factor->count; i++) {
        if (!(factor->operands[i]->axes & folded))
            continue;
        if (source || factor->operands[i]->axes != factor->axes)
            return factor;
        source = narrow_source(factor->operands[i], folded);
    }
    return source && source->type->bits < factor->type->bits ? source : factor;
}

static bool is_loop_invariant(Planner *planner, Term *term)
{
    TermList loads = term_loads(&planner->terms, term);
    for (int i = 0; i < loads.count; i++)
        if (!loads.at[i]->tensor->is_fixed && loads.at[i]->tensor->loop_depth >= planner->loop_depth)
            return false;
    return planner->loop_depth > 0 && !is_preparing(planner);
}

static TermList folded_axes_of(Planner *planner, const Kernel *kernel, const Term *source)
{
    TermList used = {0};
    for (int i = 0; i < kernel->folded.count; i++)
        if (term_uses(source, kernel->folded.at[i]))
            PUSH(planner->arena, used, kernel->folded.at[i]);
    return used;
}

static Term *panel_position(Planner *planner, const Kernel *kernel, const Matmul *matmul, TermList batch_axes,
                            TermList folded)
{
    TermList order = {0};
    axes_append(planner->arena, &order, batch_axes);
    PUSH(planner->arena, order, matmul->panel_axis);
    axes_append(planner->arena, &order, folded);
    PUSH(planner->arena, order, kernel->tile.vector_axis);
    return axes_position(&planner->terms, order, ALL_AXES);
}

/* Fills `count` panels from the `first`, of `width` columns each. */
static void pack_panels(Planner *planner, Steps *steps, const Kernel *kernel, const Matmul *matmul, Store store,
                        int64_t first, int64_t count, int64_t width)
{
    Terms *terms = &planner->terms;
    const Term *column = kernel->tile.vector_axis;
    if (count == 0 || width == 0)
        return;
    Kernel *packing = kernel_new(terms, "pack", kernel->op);
    packing->axes = kernel->axes;
    packing->updates = true;
    TermList folded = folded_axes_of(planner, kernel, store.value);
    bool by_rows = !has_strided_load(planner, store.value, column);
    axes_append(planner->arena, &packing->parallel, matmul->batch_axes);
    axes_append(planner->arena, &packing->parallel, by_rows ? folded : (TermList){0});
    Substitution substitution = {.axes = matmul->panel_axis->axes | column->axes};
    substitution.indices[matmul->panel_axis->number] =
        index_affine(terms, 1, kernel_add_axis(terms, packing, &packing->parallel, count), first);
    axes_append(planner->arena, &packing->parallel, by_rows ? (TermList){0} : folded);
    substitution.indices[column->number] = kernel_add_axis(terms, packing, &packing->parallel, width);
    PUSH(planner->arena, packing->stores, store);
    kernel_substitute(terms, packing, &substitution);
    schedule_kernel_in(planner, steps, packing);
}

static Tensor *panels_new(Planner *planner, const Kernel *kernel, const Term *source, const Term *position)
{
    Tensor *panels = tensor_new(planner, source->type, position->high + 1, op_result(kernel->op));
    panels->is_padded = true;
    return panels;
}

static Term *pack_ahead(Planner *planner, Steps *steps, const Kernel *kernel, const Matmul *matmul, Term *source)
{
    Terms *terms = &planner->terms;
    Term *position =
        panel_position(planner, kernel, matmul, matmul->batch_axes, folded_axes_of(planner, kernel, source));
    /* A term that tells one packing from any other. */
    Term *key = term_apply(terms, OP_TRANSPOSE, matmul->columns, source->type, source, position, NULL);
    Tensor *panels = map_get(&planner->packed, key);
    if (!panels || panels->writer->list != steps) {
        panels = panels_new(planner, kernel, source, position);
        int64_t width = axis_extent(kernel->tile.vector_axis), whole = matmul->columns / width;
        pack_panels(planner, steps, kernel, matmul, (Store){panels, position, source}, 0, whole, width);
        pack_panels(planner, steps, kernel, matmul, (Store){panels, position, source}, whole, 1,
                    matmul->columns % width);
        map_put(planner->arena, &planner->packed, key, panels);
    }
    return term_load(terms, source->type, panels, position, NULL);
}

static Term *pack_by_blocks(Planner *planner, const Kernel *kernel, Matmul *matmul, Term *source)
{
    Terms *terms = &planner->terms;
    Term *position = panel_position(planner, kernel, matmul, (TermList){0}, kernel->folded);
    Tensor *panels = panels_new(planner, kernel, source, position);
    panels->home = HOME_SCRATCH;
    Kernel *packing = matmul->packing = kernel_new(terms, "pack", kernel->op);
    packing->tile = kernel->tile;
    PUSH(planner->arena, packing->stores, {panels, position, source});
    kernel_survey(terms, packing);
    for (int i = 0; i < packing->terms.count && !packing->tile.row_axis; i++)
        if (packing->terms.at[i]->kind == TERM_LOAD)
            packing->tile.row_axis =
                axis_to_turn(kernel->folded, packing->terms.at[i], kernel->tile.vector_axis, kernel->tile.lanes);
    packing->tile.turns = packing->tile.row_axis != NULL;
    packing->tile.rows = kernel->tile.lanes;
    return term_load(terms, source->type, panels, position, NULL);
}

static bool can_read_in_place(Planner *planner, const Kernel *kernel, const Matmul *matmul, Term *source,
                              bool only_if_close)
{
    if (has_strided_load(planner, source, kernel->tile.vector_axis))
        return false;
    int64_t stride =
        source->kind == TERM_LOAD ? index_coefficient(load_address(source), axes_innermost(kernel->folded)) : -1;
    return (stride >= 0 && stride <= MOST_DIRECT_STRIDE) ||
           (!only_if_close && axes_points(matmul->row_axes, ALL_AXES) < LEAST_PACKED_ROWS);
}

static void replace_source(Planner *planner, Kernel *kernel, Term *source, Term *packed)
{
    terms_begin_walk(&planner->terms);
    Term **next = &kernel->accumulators.at[0].next;
    *next = term_substitute(&planner->terms, *next, &(Substitution){.from = source, .to = packed});
    kernel_survey(&planner->terms, kernel);
}

/* Beside `source`, what changes only with outer axes of the fold has panels of its own: a block's scales, or a word of
 * nibbles. */
static void pack_fixed_parts(Planner *planner, Kernel *kernel, const Matmul *matmul, Term *term, const Term *source)
{
    bool is_outer = !term_uses(term, axes_innermost(kernel->folded));
    if (term == source || (is_outer && term->depends_on_data && term->axes & axes_set(kernel->folded)))
        replace_source(planner, kernel, term, pack_ahead(planner, &planner->preparation.steps, kernel, matmul, term));
    else if (!is_outer && term->kind == TERM_APPLY)
        for (int i = 0; i < term->count; i++)
            pack_fixed_parts(planner, kernel, matmul, term->operands[i], source);
}

bool dequantizes_by_blocks(Planner *planner, const Kernel *kernel, const Matmul *matmul, Term *factor)
{
    TermList loads = term_loads(&planner->terms, factor);
    bool reads_integers = false;
    for (int i = 0; i < loads.count; i++)
        reads_integers |= type_is_integer(loads.at[i]->type) && loads.at[i]->axes & axes_set(kernel->folded);
    return reads_integers && type_is_float(factor->type) &&
           axes_points(matmul->row_axes, ALL_AXES) >= LEAST_PACKED_ROWS;
}

void plan_panels(Planner *planner, Kernel *kernel, Matmul *matmul, int side, bool of_nibbles)
{
    Term *factor = kernel->accumulators.at[0].next->operands[side];
    if (reads_only_fixed(planner, factor) && !is_preparing(planner)) {
        AxisSet innermost = axes_innermost(kernel->folded)->axes;
        pack_fixed_parts(planner, kernel, matmul, factor, of_nibbles ? NULL : narrow_source(factor, innermost));
        factor = kernel->accumulators.at[0].next->operands[side];
        if (dequantizes_by_blocks(planner, kernel, matmul, factor))
            replace_source(planner, kernel, factor, pack_by_blocks(planner, kernel, matmul, factor));
        return;
    }
    Term *source = narrow_source(factor, axes_set(kernel->folded)), *packed;
    int64_t bytes = axes_points(kernel->folded, ALL_AXES) * axes_points(matmul->batch_axes, ALL_AXES) *
                    matmul->columns * type_element_bytes(source->type);
    bool can_hoist = bytes <= MOST_HOISTED_BYTES && is_loop_invariant(planner, source);
    if (reads_only_fixed(planner, source) && !is_preparing(planner))
        packed = pack_ahead(planner, &planner->preparation.steps, kernel, matmul, source);
    else if (can_read_in_place(planner, kernel, matmul, source, can_hoist))
        return;
    else if (can_hoist)
        packed = pack_ahead(planner, planner->before_loop, kernel, matmul, source);
    else
        packed = pack_by_blocks(planner, kernel, matmul, source);
    replace_source(planner, kernel, source, packed);
}
