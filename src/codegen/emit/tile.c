/* The innermost part of every kernel: a few rows of a few vectors, folded together and then stored. */
#include "codegen/emit/emit.h"

/* A fold is written out whole up to this cost. That also settles which of a window's places are padding. */
enum { MOST_UNROLLED_CYCLES = 480 };

typedef struct {
    Emitter *emitter;
    Rows rows;
    int vectors;   /* a row's, in the layout of `accumulators` */
    Binding start; /* along the vector axis */
    int64_t width; /* points along it */
    Ref *accumulators, *next;
    int step_cycles;
} Fold;

Binding begin_steps(LoopBuilder *builder, Binding start, int64_t count, int64_t step)
{
    if (count == 1)
        return start;
    Ref first = start.base ? start.base : loop_i64(builder, 0);
    Ref counter = loop_begin_for(builder, first, loop_binary_bits(builder, LOOP_ADD, first, count * step), step);
    return (Binding){counter, start.offset, start.low, start.high + (count - 1) * step};
}

void end_steps(LoopBuilder *builder, int64_t count)
{
    if (count > 1)
        loop_end(builder);
}

static bool folds_lanes(const Kernel *kernel)
{
    return kernel->tile.vector_axis && kernel->tile.vector_axis->axes & axes_set(kernel->folded);
}

static int accumulator_count(const Fold *fold)
{
    return fold->rows.count * fold->vectors * fold->emitter->kernel->accumulators.count;
}

/* Binds the axes for one vector of one row, or with -1 for the row as a scalar. Returns its accumulators. */
static Ref *enter(Fold *fold, int row, int vector)
{
    Emitter *emitter = fold->emitter;
    const Tile *tile = &emitter->kernel->tile;
    for (int i = 0; i < fold->rows.axes.count; i++)
        emitter->axes[fold->rows.axes.at[i]->number] = fold->rows.bindings[row * fold->rows.axes.count + i];
    emitter->vector_axis = vector < 0 ? NULL : tile->vector_axis;
    emitter->lanes = emitter->active = 1;
    if (emitter->vector_axis) {
        emitter->axes[emitter->vector_axis->number] = binding_plus(fold->start, (int64_t)vector * tile->lanes);
        emitter->lanes = tile->lanes;
        emitter->active = (int)min64(tile->lanes, fold->width - (int64_t)vector * tile->lanes);
    }
    emitter->square_axis =
        tile->turns && fold->rows.count == emitter->active && emitter->active == tile->lanes ? tile->row_axis : NULL;
    emitter->square_row = row;
    terms_begin_walk(emitter->terms);
    int64_t first = (row * fold->vectors + max64(vector, 0)) * emitter->kernel->accumulators.count;
    Ref *accumulators = fold->accumulators ? fold->accumulators + first : NULL;
    emitter->accumulators = accumulators;
    return accumulators;
}

static void fold_step(Fold *fold)
{
    Emitter *emitter = fold->emitter;
    const Kernel *kernel = emitter->kernel;
    for (int row = 0; row < fold->rows.count; row++) {
        for (int vector = 0; vector < divide_up(fold->width, kernel->tile.lanes); vector++) {
            Ref *accumulators = enter(fold, row, vector);
            for (int i = 0; i < kernel->accumulators.count; i++)
                fold->next[i] =
                    loop_splat(emitter->builder, emit_term(emitter, kernel->accumulators.at[i].next), emitter->lanes);
            if (emitter->active < emitter->lanes && folds_lanes(kernel)) {
                Ref lanes =
                    loop_add(emitter->builder, (Instruction){LOOP_LANE_INDEX, loop_type(LANE_I32, emitter->lanes)});
                fold->next[0] =
                    loop_select(emitter->builder, loop_binary_bits(emitter->builder, LOOP_LESS, lanes, emitter->active),
                                fold->next[0], accumulators[0]);
            }
            for (int i = 0; i < kernel->accumulators.count; i++)
                accumulators[i] = fold->next[i];
        }
    }
}

static void fold_axes(Fold *fold, int level);

/* `points` of one folded axis without a loop. */
static void fold_points(Fold *fold, int level, Binding start, int64_t points)
{
    const Term *axis = fold->emitter->kernel->folded.at[level];
    if (axis == fold->emitter->kernel->tile.vector_axis && points) {
        fold->start = start;
        fold->width = points;
        fold_axes(fold, level + 1);
        return;
    }
    for (int64_t i = 0; i < points; i++) {
        fold->emitter->axes[axis->number] = binding_plus(start, i);
        fold_axes(fold, level + 1);
    }
}

static void fold_axes(Fold *fold, int level)
{
    Emitter *emitter = fold->emitter;
    const Kernel *kernel = emitter->kernel;
    if (level == kernel->folded.count) {
        fold_step(fold);
        return;
    }
    const Term *axis = kernel->folded.at[level];
    TermList inner = {kernel->folded.at + level, kernel->folded.count - level};
    /* The rows that are left over do too little of the work to be worth long code. */
    bool is_remainder =
        kernel->tile.unroll > 1 && fold->rows.count < kernel->tile.rows && axis_extent(axis) > kernel->tile.unroll;
    int64_t extent = axis_extent(axis), step = inner.count == 1 && !is_remainder ? kernel->tile.unroll : 1;
    if (axis == kernel->tile.vector_axis)
        step = (int64_t)kernel->tile.lanes * fold->vectors;
    else if (!is_remainder && axes_points(inner, ALL_AXES) <= MOST_UNROLLED_CYCLES / fold->step_cycles)
        step = extent;

    int64_t count = extent / step;
    if (count) {
        Binding start = begin_steps(emitter->builder, binding_constant(0), count, step);
        int carried = count > 1 ? accumulator_count(fold) : 0;
        Ref *phis = NEW_ARRAY(emitter->terms->arena, Ref, carried);
        for (int i = 0; i < carried; i++)
            phis[i] = fold->accumulators[i] = loop_carry(emitter->builder, fold->accumulators[i]);
        fold_points(fold, level, start, step);
        for (int i = 0; i < carried; i++)
            loop_yield(emitter->builder, phis[i], fold->accumulators[i]);
        end_steps(emitter->builder, count);
        for (int i = 0; i < carried; i++)
            fold->accumulators[i] = loop_result(emitter->builder, phis[i]);
    }
    fold_points(fold, level, binding_constant(count * step), extent % step);
}

/* Joins a row's vectors, their lanes and the initial value into its first accumulator. */
static void join_lanes(Fold *fold, int row)
{
    Emitter *emitter = fold->emitter;
    const Kernel *kernel = emitter->kernel;
    Term *initial = kernel->accumulators.at[0].initial;
    Ref *partial = enter(fold, row, -1);
    for (int count = fold->vectors; count > 1; count = (count + 1) / 2)
        for (int i = 0; i < count / 2; i++)
            partial[i] =
                element_combine(emitter->builder, kernel->combiner, initial->type, partial[i], partial[count - 1 - i]);
    for (int distance = kernel->tile.lanes / 2; distance > 0; distance /= 2)
        partial[0] = element_combine(emitter->builder, kernel->combiner, initial->type, partial[0],
                                     loop_unary(emitter->builder, LOOP_SWAP_LANES, partial[0], distance));
    partial[0] = loop_extract(emitter->builder, partial[0], 0);
    if (initial != combiner_identity(emitter->terms, kernel->combiner, initial->type))
        partial[0] =
            element_combine(emitter->builder, kernel->combiner, initial->type, emit_term(emitter, initial), partial[0]);
}

static void start_accumulators(Fold *fold, int row, int vector)
{
    Emitter *emitter = fold->emitter;
    const Kernel *kernel = emitter->kernel;
    Ref *accumulators = enter(fold, row, vector);
    for (int i = 0; i < kernel->accumulators.count; i++) {
        Term *initial = kernel->accumulators.at[i].initial;
        if (folds_lanes(kernel))
            initial = combiner_identity(emitter->terms, kernel->combiner, initial->type);
        accumulators[i] = loop_splat(emitter->builder, emit_term(emitter, initial), emitter->lanes);
    }
}

void emit_tile(Emitter *emitter, Rows rows, int64_t width)
{
    const Kernel *kernel = emitter->kernel;
    const Tile *tile = &kernel->tile;
    bool across = folds_lanes(kernel);
    Fold fold = {emitter, rows, across ? tile->vectors : (int)divide_up(width, tile->lanes), .width = width};
    if (tile->vector_axis && !across)
        fold.start = emitter->axes[tile->vector_axis->number];

    if (kernel->accumulators.count) {
        fold.accumulators =
            NEW_ARRAY(emitter->terms->arena, Ref, accumulator_count(&fold) + kernel->accumulators.count);
        fold.next = fold.accumulators + accumulator_count(&fold);
        fold.step_cycles = rows.count * fold.vectors *
                           (int)min64(kernel_cycles(kernel, axes_set(kernel->folded)), 1 + kernel->terms.count);
        for (int i = 0; i < rows.count * fold.vectors; i++)
            start_accumulators(&fold, i / fold.vectors, i % fold.vectors);
        fold_axes(&fold, 0);
    }
    for (int row = 0; row < rows.count; row++) {
        if (across)
            join_lanes(&fold, row);
        for (int vector = 0; vector < (across ? 1 : fold.vectors); vector++) {
            enter(&fold, row, across ? -1 : vector);
            emit_stores(emitter);
        }
    }
    if (tile->vector_axis && !across)
        emitter->axes[tile->vector_axis->number] = fold.start;
    emitter->vector_axis = NULL;
}
