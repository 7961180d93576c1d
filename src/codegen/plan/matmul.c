/* Plans sums of products as register tiles. One factor, the columns' own, is read a vector at a time from panels; the
 * other is broadcast from wherever it lies, so a convolution needs no copy of its windows. */

#include "codegen/plan/plan.h"

enum {
    LEAST_WORK = 2048,
    LEAST_COLUMNS = 4,
    /* Each row takes a pointer register. */
    MOST_TILE_ROWS = 6,
    MOST_TILE_VECTORS = 8,
    /* Multiply-adds in flight that keep the units busy. */
    LATENCY = 8,
    /* With fewer rows, turning the columns' factor round on each call costs more than it saves. */
    LEAST_TRANSPOSING_ROWS = 8,
    /* A block of panels shares the second-level cache with the rows and the results. */
    BLOCK_BYTES = 192 << 10,
    WANTED_ITEMS = 16,
};

static int column_side(const Kernel *kernel)
{
    return term_uses(kernel->accumulators.at[0].next->operands[1], axes_innermost(kernel->parallel));
}

static Term *column_factor(const Kernel *kernel)
{
    return kernel->accumulators.at[0].next->operands[column_side(kernel)];
}

bool is_matmul(Planner *planner, const Kernel *kernel)
{
    if (kernel->combiner != OP_ADD || !kernel->parallel.count || !kernel->folded.count || kernel->updates)
        return false;
    const Term *product = kernel->accumulators.at[0].next, *columns = axes_innermost(kernel->parallel);
    if (product->operation != APPLY_MULTIPLY_ADD || product->operands[2]->kind != TERM_ACCUMULATOR ||
        type_is_bool(product->type) ||
        term_uses(product->operands[0], columns) == term_uses(product->operands[1], columns) ||
        !can_vectorize(kernel, columns))
        return false;
    for (int i = 0; i < kernel->terms.count; i++)
        if (kernel->terms.at[i]->kind == TERM_WITHIN && kernel->terms.at[i]->axes & axes_set(kernel->folded))
            return false;
    Term *factor = column_factor(kernel);
    return axis_extent(columns) >= LEAST_COLUMNS &&
           axes_points(kernel->parallel, ALL_AXES) * axes_points(kernel->folded, ALL_AXES) >= LEAST_WORK &&
           (reads_only_fixed(planner, factor) || !has_strided_load(planner, factor, columns) ||
            axes_points(kernel->parallel, ~factor->axes) >= LEAST_TRANSPOSING_ROWS);
}

static double tile_cycles(int64_t rows, int64_t vectors)
{
    /* The columns come from further away than the rows. */
    return rows && vectors ? (double)max64(rows * vectors, LATENCY) + 0.25 * (double)rows + 0.75 * (double)vectors : 0;
}

static void choose_register_tile(const Planner *planner, Kernel *kernel, int64_t rows, int64_t columns, bool halved,
                                 bool of_nibbles)
{
    int64_t vectors = divide_up(columns, kernel->tile.lanes);
    int temporaries = halved ? 4 : type_is_float(kernel->accumulators.at[0].next->type) ? 1 : 2;
    double best = 0;
    for (int64_t r = 1; r <= min64(rows, MOST_TILE_ROWS); r++) {
        for (int64_t v = 1; v <= min64(vectors, MOST_TILE_VECTORS); v++) {
            /* Words of nibbles, and their scales, are kept for several steps. */
            if (r * v + (r > 1 ? v << halved : 0) + 2 * v * of_nibbles + temporaries > planner->target.vector_registers)
                break;
            int64_t panels = vectors / v, tiles = rows / r;
            double across = (double)panels * tile_cycles(r, v) + tile_cycles(r, vectors % v);
            double last = (double)panels * tile_cycles(rows % r, v) + tile_cycles(rows % r, vectors % v);
            double cycles = (double)tiles * across + last;
            if (best == 0 || cycles < best) {
                best = cycles;
                kernel->tile.rows = (int)r;
                kernel->tile.vectors = (int)v;
            }
        }
    }
    kernel->tile.unroll = kernel->tile.rows > 1 && !halved ? 4 : 2;
    if (of_nibbles)
        kernel->tile.unroll = (int)axis_extent(axes_innermost(kernel->folded));
    kernel->cycles = best * (double)axes_points(kernel->folded, ALL_AXES) +
                     (double)(rows * vectors * kernel_cycles(kernel, ALL_AXES));
}

static void choose_blocks(Matmul *matmul, const Kernel *kernel, bool packs)
{
    int64_t panels = axis_extent(matmul->panel_axis), batches = axes_points(matmul->batch_axes, ALL_AXES);
    int64_t tiles = divide_up(axes_points(matmul->row_axes, ALL_AXES), kernel->tile.rows);
    int64_t panel_bytes = axes_points(kernel->folded, ALL_AXES) * axis_extent(kernel->tile.vector_axis) *
                          type_element_bytes(column_factor(kernel)->type);
    int64_t blocks = divide_up(panels, max64(BLOCK_BYTES / panel_bytes, 1));
    int64_t wanted = is_worth_threads(kernel->cycles) ? divide_up(WANTED_ITEMS, batches) : 1;
    /* Threads that share a block each read it, or even pack it; so they do that only where the rows are many. */
    if (tiles < (packs ? 8 : 2) * WANTED_ITEMS && tiles < 2 * panels)
        blocks = max64(blocks, min64(panels, wanted / 2));
    int64_t row_blocks = min64(tiles, divide_up(2 * wanted, blocks));
    matmul->block_panels = divide_up(panels, blocks);
    matmul->block_tiles = divide_up(tiles, row_blocks);
}

void plan_matmul(Planner *planner, Kernel *kernel)
{
    Terms *terms = &planner->terms;
    /* A factor that repeats itself across a panel stops using the columns' axis, so it is known by its side. */
    int side = column_side(kernel);
    Nibbles nibbles = find_nibbles(planner, kernel, side);
    pair_matmul_products(planner, kernel, side);
    if (nibbles.load)
        read_from_nibbles(planner, kernel, side, &nibbles);
    Term *columns = axes_innermost(kernel->parallel), *factor = column_factor(kernel);
    bool halved = !nibbles.load && can_halve_products(planner, kernel, factor);
    if (halved)
        plan_halving_corrections(planner, kernel);
    Matmul matmul = {.columns = axis_extent(columns)};
    for (int i = 0; i + 1 < kernel->parallel.count; i++) {
        TermList *list = term_uses(factor, kernel->parallel.at[i]) ? &matmul.batch_axes : &matmul.row_axes;
        PUSH(planner->arena, *list, kernel->parallel.at[i]);
    }
    kernel->tile.lanes = lanes_along(planner, kernel, columns);
    choose_register_tile(planner, kernel, axes_points(matmul.row_axes, ALL_AXES), matmul.columns, halved,
                         nibbles.load && !dequantizes_by_blocks(planner, kernel, &matmul, factor));
    kernel->cycles *= (double)axes_points(matmul.batch_axes, ALL_AXES);

    /* The last panel may reach past the last column; the emitter stops there. */
    int64_t width = (int64_t)kernel->tile.lanes * kernel->tile.vectors;
    matmul.panel_axis = kernel_new_axis(terms, kernel, divide_up(matmul.columns, width));
    kernel->tile.vector_axis = term_axis(terms, (int)columns->number, width);
    Substitution substitution = {.axes = columns->axes};
    substitution.indices[columns->number] =
        index_add(terms, index_of(terms, kernel->tile.vector_axis), width, index_of(terms, matmul.panel_axis));
    kernel_substitute(terms, kernel, &substitution);
    plan_panels(planner, kernel, &matmul, side, nibbles.load != NULL);
    choose_blocks(&matmul, kernel, matmul.packing != NULL);
    if (halved)
        halve_products(planner, kernel);

    Step *step = step_add(planner, STEP_MATMUL, kernel->op);
    step->matmul = matmul;
    step_add_kernel(planner, step, kernel);
    if (matmul.packing) {
        note_readers(planner, matmul.packing->reads);
        step->scratch_bytes =
            tensor_bytes(matmul.packing->stores.at[0].tensor) / axis_extent(matmul.panel_axis) * matmul.block_panels;
    }
}
