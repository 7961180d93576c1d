/* The loops around a matmul's register tile. An item is a block of panels times a block of row tiles, in one batch. */
#include "codegen/emit/emit.h"

typedef struct {
    Emitter *emitter;
    const Matmul *matmul;
    const Kernel *kernel;
    Ref first_panel, end_panel;
} Panels;

static int64_t row_blocks(const Step *step)
{
    int64_t tiles = divide_up(axes_points(step->matmul.row_axes, ALL_AXES), step->kernels.at[0]->tile.rows);
    return divide_up(tiles, step->matmul.block_tiles);
}

static int64_t panel_blocks(const Step *step)
{
    return divide_up(axis_extent(step->matmul.panel_axis), step->matmul.block_panels);
}

int64_t matmul_items(const Step *step)
{
    return axes_points(step->matmul.batch_axes, ALL_AXES) * panel_blocks(step) * row_blocks(step);
}

/* Divides `*position`, and returns the remainder. */
static Ref take_digit(LoopBuilder *builder, Ref *position, int64_t radix)
{
    Ref whole = *position;
    *position = loop_binary_bits(builder, LOOP_DIVIDE_UNSIGNED, whole, radix);
    return radix == 1
               ? loop_i64(builder, 0)
               : loop_binary(builder, LOOP_SUBTRACT, whole, loop_binary_bits(builder, LOOP_MULTIPLY, *position, radix));
}

/* The axes' values at the row-major position `base` + `offset`. */
static void bind_position(LoopBuilder *builder, TermList axes, Ref base, int64_t offset, Binding *bindings)
{
    if (axes.count == 1) {
        bindings[0] = (Binding){base, offset, 0, axes.at[0]->high};
        return;
    }
    Ref position = loop_binary_bits(builder, LOOP_ADD, base, offset);
    for (int i = axes.count - 1; i >= 0; i--)
        bindings[i] =
            (Binding){i ? take_digit(builder, &position, axis_extent(axes.at[i])) : position, 0, 0, axes.at[i]->high};
}

/* Opens a scope that runs if the condition holds. False, with nothing opened, if it never does. */
static bool begin_if_possible(LoopBuilder *builder, Ref condition, bool *opened)
{
    int64_t holds = 1;
    *opened = !loop_is_constant(builder, condition, &holds);
    if (*opened)
        loop_begin_if(builder, condition, false);
    return *opened || holds;
}

/* Calls `body` for the steps from `first` to `end` of a length that is cut into `size`s, with the size of each: once
 * inside a loop over the whole ones, and once for a short last one. */
static void for_each_piece(LoopBuilder *builder, Ref first, Ref end, int64_t length, int64_t size,
                           void (*body)(const void *user, Ref step, int64_t size), const void *user)
{
    int64_t whole = length / size;
    bool opened = false;
    Ref whole_end = length % size ? loop_binary_bits(builder, LOOP_MINIMUM, end, whole) : end;
    if (whole &&
        (!(length % size) || begin_if_possible(builder, loop_binary(builder, LOOP_LESS, first, whole_end), &opened))) {
        body(user, whole > 1 ? loop_begin_for(builder, first, whole_end, 1) : loop_i64(builder, 0), size);
        end_steps(builder, whole);
        if (opened)
            loop_end(builder);
    }
    if (length % size &&
        begin_if_possible(builder, loop_binary(builder, LOOP_LESS, loop_i64(builder, whole), end), &opened)) {
        body(user, loop_i64(builder, whole), length % size);
        if (opened)
            loop_end(builder);
    }
}

static void for_each_panel(const Panels *panels, void (*body)(const void *user, Ref panel, int64_t width),
                           const void *user)
{
    for_each_piece(panels->emitter->builder, panels->first_panel, panels->end_panel, panels->matmul->columns,
                   axis_extent(panels->kernel->tile.vector_axis), body, user);
}

static void bind_panel(const Panels *panels, Ref panel)
{
    const Term *axis = panels->matmul->panel_axis;
    panels->emitter->axes[axis->number] = (Binding){panel, 0, 0, axis->high};
    panels->emitter->axes[panels->kernel->tile.vector_axis->number] = binding_constant(0);
}

typedef struct {
    const Panels *panels;
    Rows rows;
    int64_t width;
} Strip;

static void emit_panel(const void *user, Ref panel, int64_t width)
{
    const Strip *strip = user;
    bind_panel(strip->panels, panel);
    emit_tile(strip->panels->emitter, strip->rows, width);
}

static void emit_row_tile(const void *user, Ref tile, int64_t rows)
{
    const Panels *panels = user;
    Emitter *emitter = panels->emitter;
    TermList axes = panels->matmul->row_axes;
    Binding *bindings = NEW_ARRAY(emitter->terms->arena, Binding, rows * axes.count);
    Ref first = loop_binary_bits(emitter->builder, LOOP_MULTIPLY, tile, panels->kernel->tile.rows);
    for (int64_t row = 0; row < rows; row++)
        bind_position(emitter->builder, axes, first, row, bindings + row * axes.count);

    for_each_panel(panels, emit_panel, &(Strip){panels, {axes, bindings, (int)rows}});
}

/* Some consecutive points of the packing's row axis, as the rows of one tile. */
static void emit_packed_rows(const void *user, Ref square, int64_t rows)
{
    const Strip *strip = user;
    Emitter *emitter = strip->panels->emitter;
    Term *axis = emitter->kernel->tile.row_axis;
    Binding *bindings = NEW_ARRAY(emitter->terms->arena, Binding, rows);
    for (int64_t row = 0; row < rows; row++)
        bindings[row] = (Binding){loop_binary_bits(emitter->builder, LOOP_MULTIPLY, square, emitter->kernel->tile.rows),
                                  row, 0, axis->high};
    emit_tile(emitter, (Rows){{&axis, 1}, bindings, (int)rows}, strip->width);
}

static void emit_turned_panel(const void *user, Ref panel, int64_t width)
{
    const Panels *panels = user;
    Emitter *emitter = panels->emitter;
    const Tile *tile = &emitter->kernel->tile;
    bind_panel(panels, panel);
    for (int64_t first = 0; first < width; first += tile->lanes) {
        emitter->axes[tile->vector_axis->number] = binding_constant(first);
        for_each_piece(emitter->builder, loop_i64(emitter->builder, 0),
                       loop_i64(emitter->builder, divide_up(axis_extent(tile->row_axis), tile->rows)),
                       axis_extent(tile->row_axis), tile->rows, emit_packed_rows,
                       &(Strip){panels, .width = min64(tile->lanes, width - first)});
    }
}

/* Goes through the source in the order in which it lies. */
static void emit_packing(const Panels *panels)
{
    Emitter *emitter = panels->emitter;
    TermList folded = panels->kernel->folded;
    const Tile *tile = &panels->matmul->packing->tile;
    emitter->kernel = panels->matmul->packing;
    for (int i = 0; i < folded.count; i++)
        if (folded.at[i] != tile->row_axis)
            emitter->axes[folded.at[i]->number] =
                begin_steps(emitter->builder, binding_constant(0), axis_extent(folded.at[i]), 1);
    if (tile->turns)
        for_each_panel(panels, emit_turned_panel, panels);
    else
        for_each_panel(panels, emit_panel, &(Strip){panels, {.count = 1}});
    for (int i = 0; i < folded.count; i++)
        if (folded.at[i] != tile->row_axis)
            end_steps(emitter->builder, axis_extent(folded.at[i]));
    emitter->kernel = panels->kernel;
}

void emit_matmul(Emitter *emitter, const Step *step, Ref begin, Ref end, Ref scratch)
{
    LoopBuilder *builder = emitter->builder;
    const Matmul *matmul = &step->matmul;
    const Kernel *kernel = step->kernels.at[0];
    int64_t items = matmul_items(step), rows = axes_points(matmul->row_axes, ALL_AXES);
    emitter_begin_kernel(emitter, kernel);
    begin = begin && items > 1 ? begin : loop_i64(builder, 0);
    Ref item = items > 1 ? loop_begin_for(builder, begin, end ? end : loop_i64(builder, items), 1) : begin,
        position = item;

    Ref row_block = take_digit(builder, &position, row_blocks(step));
    Ref first_panel = loop_binary_bits(builder, LOOP_MULTIPLY, take_digit(builder, &position, panel_blocks(step)),
                                       matmul->block_panels);
    Ref end_panel = loop_binary_bits(builder, LOOP_ADD, first_panel, matmul->block_panels);
    Panels panels = {emitter, matmul, kernel, first_panel,
                     loop_binary_bits(builder, LOOP_MINIMUM, end_panel, axis_extent(matmul->panel_axis))};
    Binding batch[MAX_AXES];
    bind_position(builder, matmul->batch_axes, position, 0, batch);
    for (int i = 0; i < matmul->batch_axes.count; i++)
        emitter->axes[matmul->batch_axes.at[i]->number] = batch[i];

    if (matmul->packing) {
        Tensor *packed = matmul->packing->stores.at[0].tensor;
        Ref skipped = loop_binary_bits(builder, LOOP_MULTIPLY, first_panel,
                                       tensor_bytes(packed) / axis_extent(matmul->panel_axis));
        packed->base = loop_binary(builder, LOOP_SUBTRACT, scratch, skipped);
        /* The item before leaves the same panels behind, unless this one starts a block of them. */
        bool opened;
        Ref fresh = loop_binary(builder, LOOP_OR, loop_binary_bits(builder, LOOP_EQUAL, row_block, 0),
                                loop_binary(builder, LOOP_EQUAL, item, begin));
        begin_if_possible(builder, fresh, &opened);
        emit_packing(&panels);
        if (opened)
            loop_end(builder);
        loop_fence(builder);
    }

    Ref first_tile = loop_binary_bits(builder, LOOP_MULTIPLY, row_block, matmul->block_tiles);
    Ref end_tile =
        loop_binary_bits(builder, LOOP_MINIMUM, loop_binary_bits(builder, LOOP_ADD, first_tile, matmul->block_tiles),
                         divide_up(rows, kernel->tile.rows));
    for_each_piece(builder, first_tile, end_tile, rows, kernel->tile.rows, emit_row_tile, &panels);
    end_steps(builder, items);
}
