/* The loops over a kernel's parallel axes. A loop is cut where a guard changes its mind, so that the inside of a
 * padded tensor, and each part of a concatenation, runs without tests. */
#include "codegen/emit/emit.h"

enum { MOST_CUTS = 16, MOST_VERSIONS = 32, MOST_VERSION_CYCLES = 8000, SHORT_AXIS = 4 };

/* Ascending and distinct. */
typedef struct {
    int64_t at[MOST_CUTS + 1];
    int count;
} Cuts;

typedef struct {
    Emitter *emitter;
    Binding outer_start;
    int64_t outer_points;
    int64_t width;
    int rows;
} Nest;

static void add_cut(Cuts *cuts, int64_t cut, int64_t first, int64_t end)
{
    int at = 0;
    while (at < cuts->count && cuts->at[at] < cut)
        at++;
    if (cut <= first || cut >= end || cuts->count == MOST_CUTS || (at < cuts->count && cuts->at[at] == cut))
        return;
    for (int i = cuts->count++; i > at; i--)
        cuts->at[i] = cuts->at[i - 1];
    cuts->at[at] = cut;
}

/* Where, along the axis, a guard starts or stops holding for all points of the axes inside it, or for none. */
static Cuts find_cuts(Emitter *emitter, const Term *axis, int64_t first, int64_t end)
{
    Cuts cuts = {0};
    emitter->axes[axis->number] = binding_constant(0);
    for (int i = 0; i < emitter->kernel->terms.count; i++) {
        const Term *term = emitter->kernel->terms.at[i];
        if (term->kind == TERM_QUOTIENT && term_uses(term, axis) && axis_extent(axis) <= SHORT_AXIS &&
            axis != emitter->kernel->tile.vector_axis)
            for (int64_t point = 1; point < axis_extent(axis); point++)
                add_cut(&cuts, point, first, end);
        int64_t factor = term->kind == TERM_WITHIN ? index_coefficient(term->operands[0], axis) : 0, low, high;
        if (!factor || term->depends_on_data || index_is_irregular(term->operands[0], axis))
            continue;
        index_range(emitter, term->operands[0], &low, &high);
        if (high - low > term->high - term->low)
            continue;
        int64_t from = factor > 0 ? term->low - low : high - term->high,
                to = factor > 0 ? term->high - high : low - term->low;
        add_cut(&cuts, divide_up(from, factor > 0 ? factor : -factor), first, end);
        add_cut(&cuts, divide_down(to, factor > 0 ? factor : -factor) + 1, first, end);
    }
    return cuts;
}

static void emit_axes(Nest *nest, int level, int versions);

static void emit_block(Nest *nest, int level, int versions, Binding start, int64_t points)
{
    const Kernel *kernel = nest->emitter->kernel;
    const Term *axis = kernel->parallel.at[level];
    nest->emitter->axes[axis->number] = start;
    if (axis == kernel->tile.vector_axis)
        nest->width = points;
    else if (axis == kernel->tile.row_axis)
        nest->rows = (int)points;
    /* Guards further in are settled for the whole block. */
    nest->emitter->axes[axis->number].high += points - 1;
    emit_axes(nest, level + 1, versions);
}

static void emit_segment(Nest *nest, int level, int versions, Binding start, int64_t points)
{
    const Kernel *kernel = nest->emitter->kernel;
    int64_t step = tile_points(&kernel->tile, kernel->parallel.at[level]);
    int64_t count = points / step;
    if (count) {
        emit_block(nest, level, versions, begin_steps(nest->emitter->builder, start, count, step), step);
        end_steps(nest->emitter->builder, count);
    }
    if (points % step)
        emit_block(nest, level, versions, binding_plus(start, count * step), points % step);
}

static void emit_innermost(Nest *nest)
{
    Emitter *emitter = nest->emitter;
    Tile tile = emitter->kernel->tile;
    Binding bindings[8], saved[MAX_AXES];
    int used = MAX_AXES - __builtin_clzll(emitter->kernel->axes | 1);
    for (int i = 0; i < used; i++)
        saved[i] = emitter->axes[i];

    assert(nest->rows <= COUNT_OF(bindings));
    for (int row = 0; tile.row_axis && row < nest->rows; row++) {
        bindings[row] = binding_plus(emitter->axes[tile.row_axis->number], row);
        bindings[row].high -= nest->rows - 1;
    }
    if (tile.vector_axis)
        emitter->axes[tile.vector_axis->number].high -= nest->width - 1;
    emit_tile(emitter, (Rows){{&tile.row_axis, tile.row_axis != NULL}, bindings, nest->rows}, nest->width);
    for (int i = 0; i < used; i++)
        emitter->axes[i] = saved[i];
}

static void emit_axes(Nest *nest, int level, int versions)
{
    Emitter *emitter = nest->emitter;
    if (level == emitter->kernel->parallel.count) {
        emit_innermost(nest);
        return;
    }
    const Term *axis = emitter->kernel->parallel.at[level];
    Binding start = level ? binding_constant(0) : nest->outer_start;
    int64_t points = level ? axis_extent(axis) : nest->outer_points;
    Cuts cuts = start.base ? (Cuts){0} : find_cuts(emitter, axis, start.offset, start.offset + points);
    if (cuts.count >= versions)
        cuts.count = 0;
    cuts.at[cuts.count++] = start.offset + points;
    for (int i = 0; i < cuts.count; i++) {
        emit_segment(nest, level, versions / cuts.count, start, cuts.at[i] - start.offset);
        start = binding_plus(start, cuts.at[i] - start.offset);
    }
    emitter->axes[axis->number] = (Binding){.high = axis->high};
}

/* The points of the kernel's outermost axis in each of the step's rows. */
static int64_t row_points(const Step *step, const Kernel *kernel)
{
    return kernel->parallel.count ? axis_extent(kernel->parallel.at[0]) / step->rows : 1;
}

static void emit_slab(Emitter *emitter, const Step *step, Binding slab, int64_t rows, Ref scratch)
{
    Ref number = slab.base ? slab.base : loop_i64(emitter->builder, slab.offset);
    for (int i = 0; i < step->kernels.count; i++) {
        const Kernel *kernel = step->kernels.at[i];
        for (int j = 0; j < kernel->stores.count; j++) {
            Tensor *tensor = kernel->stores.at[j].tensor;
            if (tensor->home != HOME_SCRATCH)
                continue;
            Ref skipped = loop_binary_bits(emitter->builder, LOOP_MULTIPLY, number,
                                           tensor_bytes(tensor) / step->rows * step->slab_rows);
            tensor->base =
                loop_binary_bits(emitter->builder, LOOP_ADD,
                                 loop_binary(emitter->builder, LOOP_SUBTRACT, scratch, skipped), tensor->offset);
        }
        int64_t stride = row_points(step, kernel) * step->slab_rows;
        Nest nest = {emitter,
                     {0, slab.offset * stride, slab.low * stride, slab.high * stride},
                     rows * row_points(step, kernel),
                     1,
                     1};
        if (slab.base)
            nest.outer_start.base = loop_binary_bits(emitter->builder, LOOP_MULTIPLY, slab.base, stride);
        emitter_begin_kernel(emitter, kernel);
        if (step->kernels.count > 1)
            loop_fence(emitter->builder);
        int cycles = kernel_cycles(kernel, ALL_AXES) * kernel->tile.rows * kernel->tile.vectors;
        emit_axes(&nest, 0, (int)clamp64(MOST_VERSION_CYCLES / cycles, 9, MOST_VERSIONS));
    }
}

int64_t nest_items(const Step *step)
{
    return divide_up(step->rows, step->slab_rows);
}

/* A slab with a cut in it, and a short last one, get code of their own. */
static Cuts slab_cuts(Emitter *emitter, const Step *step)
{
    int64_t slabs = nest_items(step);
    Cuts cuts = {0};
    add_cut(&cuts, step->rows / step->slab_rows, 0, slabs);
    for (int i = 0; i < step->kernels.count && slabs > 1; i++) {
        const Kernel *kernel = step->kernels.at[i];
        emitter_begin_kernel(emitter, kernel);
        Cuts own = find_cuts(emitter, kernel->parallel.at[0], 0, axis_extent(kernel->parallel.at[0]));
        for (int j = 0; j < own.count; j++) {
            add_cut(&cuts, divide_down(own.at[j], row_points(step, kernel) * step->slab_rows), 0, slabs);
            add_cut(&cuts, divide_up(own.at[j], row_points(step, kernel) * step->slab_rows), 0, slabs);
        }
    }
    cuts.at[cuts.count++] = slabs;
    return cuts;
}

void emit_nests(Emitter *emitter, const Step *step, Ref begin, Ref end, Ref scratch)
{
    LoopBuilder *builder = emitter->builder;
    Cuts cuts = slab_cuts(emitter, step);
    for (int64_t i = 0, first = 0; i < cuts.count; first = cuts.at[i++]) {
        int64_t last = cuts.at[i] - 1;
        Ref from = begin ? loop_binary_bits(builder, LOOP_MAXIMUM, begin, first) : loop_i64(builder, first);
        Ref to = end ? loop_binary_bits(builder, LOOP_MINIMUM, end, last + 1) : loop_i64(builder, last + 1);
        bool may_be_empty = begin && cuts.count > 1;
        if (may_be_empty)
            loop_begin_if(builder, loop_binary(builder, LOOP_LESS, from, to), false);
        Binding slab =
            first == last ? binding_constant(first) : (Binding){loop_begin_for(builder, from, to, 1), 0, first, last};
        emit_slab(emitter, step, slab, min64(step->slab_rows, step->rows - first * step->slab_rows), scratch);
        end_steps(builder, last - first + 1);
        if (may_be_empty)
            loop_end(builder);
    }
}

/* Sets the axes to the next point in row-major order; false after the last. */
static bool next_point(Emitter *emitter, TermList axes)
{
    for (int i = axes.count - 1; i >= 0; i--) {
        Binding *binding = &emitter->axes[axes.at[i]->number];
        *binding = binding_constant(binding->offset < axes.at[i]->high ? binding->offset + 1 : 0);
        if (binding->offset)
            return true;
    }
    return false;
}

void emit_scalars(Emitter *emitter, const Kernel *kernel)
{
    int count = kernel->accumulators.count;
    Ref *accumulators = NEW_ARRAY(emitter->terms->arena, Ref, 2 * count), *next = accumulators + count;
    emitter_begin_kernel(emitter, kernel);
    emitter->accumulators = accumulators;
    for (int i = 0; i < MAX_AXES && kernel->axes >> i; i++)
        emitter->axes[i] = binding_constant(0);
    do {
        terms_begin_walk(emitter->terms);
        for (int i = 0; i < count; i++)
            accumulators[i] = emit_term(emitter, kernel->accumulators.at[i].initial);
        for (bool more = count > 0; more; more = next_point(emitter, kernel->folded)) {
            for (int i = 0; i < count; i++)
                next[i] = emit_term(emitter, kernel->accumulators.at[i].next);
            for (int i = 0; i < count; i++)
                accumulators[i] = next[i];
            terms_begin_walk(emitter->terms);
        }
        emit_stores(emitter);
    } while (next_point(emitter, kernel->parallel));
}
