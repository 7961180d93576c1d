/* Plans sums of products as register tiles. One factor, the columns' own, is read a vector at a time from panels; the
 * other is broadcast from wherever it lies, so a convolution needs no copy of its windows. */
#include <string.h>

#include "codegen/plan/plan.h"
#include "ir/element.h"

enum {
    LEAST_WORK = 2048,
    LEAST_COLUMNS = 4,
    /* Each row takes a pointer register. */
    MOST_TILE_ROWS = 6,
    MOST_TILE_VECTORS = 8,
    /* Multiply-adds in flight that keep the units busy. */
    LATENCY = 8,
    /* With fewer rows, packing costs more than it saves. */
    LEAST_PACKED_ROWS = 16,
    /* A block of panels shares the second-level cache with the rows and the results. */
    BLOCK_BYTES = 192 << 10,
    WANTED_ITEMS = 16,
};

static Term *last_axis(const Kernel *kernel)
{
    return kernel->parallel.at[kernel->parallel.count - 1];
}

static Term *column_factor(const Kernel *kernel)
{
    const Term *product = kernel->accumulators.at[0].next;
    return product->operands[term_uses(product->operands[1], last_axis(kernel))];
}

static bool is_strided_load(const Term *term)
{
    for (int i = 0; term->kind == TERM_LOAD && i < load_address(term)->count; i++)
        if (load_address(term)->operands[i]->kind != TERM_AXIS)
            return false;
    return term->kind == TERM_LOAD && !load_guard(term);
}

static bool is_weights(const Term *factor)
{
    return is_strided_load(factor) && factor->tensor->home == HOME_CONSTANT;
}

static bool is_contiguous(const Term *term, const Term *axis)
{
    if (term->kind == TERM_LOAD)
        return !term_uses(term, axis) ||
               (!index_is_irregular(load_address(term), axis) && index_coefficient(load_address(term), axis) == 1);
    for (int i = 0; i < term->count; i++)
        if (term->kind != TERM_APPLY || term->operation != OP_CONVERT || !is_contiguous(term->operands[i], axis))
            return false;
    return true;
}

bool is_matmul(const Kernel *kernel)
{
    if (kernel->combiner != OP_ADD || !kernel->parallel.count || !kernel->folded.count || kernel->updates)
        return false;
    const Term *product = kernel->accumulators.at[0].next, *columns = last_axis(kernel);
    if (product->operation != APPLY_MULTIPLY_ADD || product->operands[2]->kind != TERM_ACCUMULATOR ||
        type_is_bool(product->type) ||
        term_uses(product->operands[0], columns) == term_uses(product->operands[1], columns) ||
        !can_vectorize(kernel, columns))
        return false;
    for (int i = 0; i < kernel->terms.count; i++)
        if (kernel->terms.at[i]->kind == TERM_WITHIN && kernel->terms.at[i]->axes & axes_set(kernel->folded))
            return false;
    const Term *factor = column_factor(kernel);
    return axis_extent(columns) >= LEAST_COLUMNS &&
           axes_points(kernel->parallel, ALL_AXES) * axes_points(kernel->folded, ALL_AXES) >= LEAST_WORK &&
           (is_weights(factor) || is_contiguous(factor, columns) ||
            axes_points(kernel->parallel, ~factor->axes) >= LEAST_PACKED_ROWS / 2);
}

static double tile_cycles(int64_t rows, int64_t vectors)
{
    /* The columns come from further away than the rows. */
    return rows && vectors ? (double)max64(rows * vectors, LATENCY) + 0.25 * (double)rows + 0.75 * (double)vectors : 0;
}

static void choose_register_tile(const Planner *planner, Kernel *kernel, int64_t rows, int64_t columns)
{
    int64_t vectors = divide_up(columns, kernel->tile.lanes);
    double best = 0;
    for (int64_t r = 1; r <= min64(rows, MOST_TILE_ROWS); r++) {
        for (int64_t v = 1; v <= min64(vectors, MOST_TILE_VECTORS); v++) {
            if (r * v + (r > 1 ? v : 0) + 1 > planner->target.vector_registers)
                break;
            double across = (double)(vectors / v) * tile_cycles(r, v) + tile_cycles(r, vectors % v);
            double last = (double)(vectors / v) * tile_cycles(rows % r, v) + tile_cycles(rows % r, vectors % v);
            double cycles = (double)(rows / r) * across + last;
            if (best == 0 || cycles < best) {
                best = cycles;
                kernel->tile.rows = (int)r;
                kernel->tile.vectors = (int)v;
            }
        }
    }
    kernel->tile.unroll = kernel->tile.rows > 1 ? 4 : 2;
    kernel->cycles = best * (double)axes_points(kernel->folded, ALL_AXES) +
                     (double)(rows * vectors * kernel_cycles(kernel, ALL_AXES));
}

static void choose_blocks(Matmul *matmul, const Kernel *kernel, bool packs)
{
    int64_t panels = axis_extent(matmul->panel_axis), batches = axes_points(matmul->batch_axes, ALL_AXES);
    int64_t tiles = divide_up(axes_points(matmul->row_axes, ALL_AXES), kernel->tile.rows);
    int64_t panel_bytes = axes_points(kernel->folded, ALL_AXES) * axis_extent(kernel->tile.vector_axis) *
                          type_element_bytes(kernel->accumulators.at[0].next->type);
    int64_t blocks = divide_up(panels, max64(BLOCK_BYTES / panel_bytes, 1));
    int64_t wanted = is_worth_threads(kernel->cycles) ? divide_up(WANTED_ITEMS, batches) : 1;
    /* Threads that share a block each read it, or even pack it; so they do that only where the rows are many. */
    if (tiles < (packs ? 8 : 2) * WANTED_ITEMS && tiles < 2 * panels)
        blocks = max64(blocks, min64(panels, wanted / 2));
    int64_t row_blocks = min64(tiles, divide_up(2 * wanted, blocks));
    matmul->block_panels = divide_up(panels, blocks);
    matmul->block_tiles = divide_up(tiles, row_blocks);
}

/* `order` is the batch axes, the panel axis, the folded axes and the columns of a panel. */
static const void *pack_weights(Planner *planner, const Term *load, TermList order, const Matmul *matmul)
{
    const Term *address = load_address(load), *column = order.at[order.count - 1];
    size_t size = (size_t)type_element_bytes(load->type), row_bytes = (size_t)axis_extent(column) * size;
    char *packed = arena_allocate_blob(planner->constant_arena, (size_t)axes_points(order, ALL_AXES) * size);

    /* The panel axis goes last, so that the weights are read in order. */
    int outer = order.count - 2;
    Dims extents = dims_new(planner->arena, outer), index = dims_new(planner->arena, outer);
    Dims from = dims_new(planner->arena, outer), to = dims_new(planner->arena, outer);
    Term *position = axes_position(&planner->terms, order, ALL_AXES);
    for (int i = 0, next = 0; i <= outer; i++) {
        if (order.at[i] == matmul->panel_axis)
            continue;
        extents.at[next] = axis_extent(order.at[i]);
        from.at[next] = index_coefficient(address, order.at[i]);
        to.at[next++] = index_coefficient(position, order.at[i]);
    }
    int64_t stride = index_coefficient(address, column) * (int64_t)size;
    int64_t panel_bytes = index_coefficient(position, matmul->panel_axis) * (int64_t)size;
    do {
        const char *source = (const char *)load->tensor->data + address->number * (int64_t)size;
        char *target = packed;
        for (int i = 0; i < outer; i++) {
            source += index.at[i] * from.at[i] * (int64_t)size;
            target += index.at[i] * to.at[i] * (int64_t)size;
        }
        for (int64_t first = 0; first < matmul->columns; first += axis_extent(column), target += panel_bytes) {
            size_t count = (size_t)min64(axis_extent(column), matmul->columns - first);
            if (stride == (int64_t)size)
                memcpy(target, source + first * stride, count * size);
            else
                for (size_t i = 0; i < count; i++)
                    element_set_bits(load->type, target, (int64_t)i,
                                     element_bits(load->type, source + (first + (int64_t)i) * stride, 0));
            if (count * size < row_bytes)
                memset(target + count * size, 0, row_bytes - count * size);
        }
    } while (dims_advance(index, extents));
    return packed;
}

static void read_from_panels(Planner *planner, Kernel *kernel, Step *step, Term *factor)
{
    Terms *terms = &planner->terms;
    Matmul *matmul = &step->matmul;
    TermList order = {0};
    for (int i = 0; i < matmul->batch_axes.count && is_weights(factor); i++)
        PUSH(planner->arena, order, matmul->batch_axes.at[i]);
    PUSH(planner->arena, order, matmul->panel_axis);
    for (int i = 0; i < kernel->folded.count; i++)
        PUSH(planner->arena, order, kernel->folded.at[i]);
    PUSH(planner->arena, order, kernel->tile.vector_axis);
    Term *position = axes_position(terms, order, ALL_AXES);

    /* A term that tells one packing of the weights from any other. */
    Term *key = term_apply(terms, OP_TRANSPOSE, matmul->columns, factor->type, factor, position, NULL);
    Tensor *panels = is_weights(factor) ? map_get(&planner->packed, key) : NULL;
    if (!panels)
        panels = tensor_new(planner, factor->type, position->high + 1, op_result(kernel->op));
    if (!is_weights(factor)) {
        panels->home = HOME_SCRATCH;
        step->scratch_bytes = tensor_bytes(panels) / axis_extent(matmul->panel_axis) * matmul->block_panels;
        matmul->packing = kernel_new(terms, "pack", kernel->op);
        matmul->packing->tile = kernel->tile;
        PUSH(planner->arena, matmul->packing->stores, {panels, position, factor});
        kernel_survey(terms, matmul->packing);
        for (int i = 0; i < matmul->packing->reads.count; i++)
            matmul->packing->reads.at[i]->readers++;
    } else if (!panels->data) {
        panels->home = HOME_CONSTANT;
        panels->data = pack_weights(planner, factor, order, matmul);
        map_put(planner->arena, &planner->packed, key, panels);
    }

    Term **next = &kernel->accumulators.at[0].next, *load = term_load(terms, factor->type, panels, position, NULL);
    Term *other = (*next)->operands[(*next)->operands[0] == factor];
    *next = term_apply(terms, APPLY_MULTIPLY_ADD, 0, load->type, other, load, (*next)->operands[2]);
    kernel_survey(terms, kernel);
}

void plan_matmul(Planner *planner, Kernel *kernel, Step *step)
{
    Terms *terms = &planner->terms;
    Matmul *matmul = &step->matmul;
    Term *columns = last_axis(kernel), *factor = column_factor(kernel);
    for (int i = 0; i + 1 < kernel->parallel.count; i++) {
        TermList *list = term_uses(factor, kernel->parallel.at[i]) ? &matmul->batch_axes : &matmul->row_axes;
        PUSH(planner->arena, *list, kernel->parallel.at[i]);
    }
    int64_t rows = axes_points(matmul->row_axes, ALL_AXES);
    bool direct = !is_weights(factor) && is_contiguous(factor, columns) &&
                  (rows < LEAST_PACKED_ROWS ||
                   (factor->kind == TERM_LOAD && axis_extent(columns) <= 64 &&
                    index_coefficient(load_address(factor), kernel->folded.at[kernel->folded.count - 1]) <= 64));
    matmul->columns = axis_extent(columns);
    kernel->tile.lanes = lanes_along(planner, kernel, columns);
    choose_register_tile(planner, kernel, rows, matmul->columns);
    kernel->cycles *= (double)axes_points(matmul->batch_axes, ALL_AXES);

    /* The last panel may reach past the last column; the emitter stops there. */
    int64_t width = (int64_t)kernel->tile.lanes * kernel->tile.vectors;
    matmul->panel_axis = kernel_new_axis(terms, kernel, divide_up(matmul->columns, width));
    kernel->tile.vector_axis = term_axis(terms, (int)columns->number, width);
    Substitution substitution = {.axes = columns->axes};
    substitution.indices[columns->number] =
        index_add(terms, index_of(terms, kernel->tile.vector_axis), width, index_of(terms, matmul->panel_axis));
    kernel_substitute(terms, kernel, &substitution);

    factor = column_factor(kernel);
    choose_blocks(matmul, kernel, !direct && !is_weights(factor));
    if (!direct)
        read_from_panels(planner, kernel, step, factor);
    step_add_kernel(planner, step, kernel);
}
