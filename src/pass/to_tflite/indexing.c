/* Gathers, scatters and dynamic slices. A window's elements along the axes that it does not span are numbered, so that
 * one tfl.gather or one segment reduction on those numbers does the work. */
#include "pass/to_tflite/legalize.h"

/* The windows of a gather or a scatter. */
typedef struct {
    Dims addressed; /* the operand's axes that are numbered, ascending; the windows span the others */
    Dims others;
    Dims batch;       /* the sizes of the axes along which windows are listed */
    Dims sizes;       /* of a window, for each of the operand's axes */
    Value *positions; /* [batch..., the window along the addressed axes that it keeps] */
    Dims kept;        /* those axes */
    Term inside;      /* likewise, for a scatter; has no value where all are */
} Windows;

static Term clamped_index(Term index, int64_t low, int64_t high)
{
    Builder *builder = index.builder;
    Range range;
    bool is_known = integer_range(index.value, &range);
    if (term_element(index)->bits < 32)
        index = term_cast_to(index, type_i32(builder->cx));
    if (!type_is_unsigned(index.value->type) && (!is_known || range.low < low))
        index = maximum(index, term_filled_integer(index, low));
    if (!is_known || range.high > high)
        index = minimum(index, term_filled_integer(index, high));
    return term_cast_to(index, type_i32(builder->cx));
}

/* For each window, where it starts along an axis of the operand; without a value for 0. */
static Term start_along(Builder *builder, const IndexingDimensions *numbers, Value *indices, Dims batch, int axis)
{
    int component = dims_find(numbers->index_map, axis), batching = dims_find(numbers->operand_batching, axis);
    int vector = (int)numbers->index_vector_dimension;
    if (batching >= 0) {
        int along = (int)numbers->indices_batching.at[batching];
        return indices_along(builder, batch, along - (along > vector));
    }
    if (component < 0)
        return (Term){0};
    if (vector < value_rank(indices))
        indices = build_entries(builder, indices, vector, component, 1, 1);
    return term(builder, build_reshape(builder, indices, batch));
}

static void number_elements(Builder *builder, const Op *op, const IndexingDimensions *numbers, Windows *windows)
{
    Arena *arena = builder->scratch;
    Dims whole = value_shape(op_operand(op, 0)), leading = dims_range(arena, 0, windows->batch.count);
    Dims shape = dims_join(arena, windows->batch, dims_pick(arena, windows->sizes, windows->kept));
    Value *indices = op_operand(op, op->results.count);
    Term position = {0};
    for (int i = 0; i < windows->addressed.count; i++) {
        int axis = (int)windows->addressed.at[i], place = dims_find(windows->kept, axis);
        int64_t extent = whole.at[axis], size = windows->sizes.at[axis];
        bool is_given = dims_contain(numbers->index_map, axis), may_leave = is_given && op->kind == OP_SCATTER;
        Term index = start_along(builder, numbers, indices, windows->batch, axis);
        if (is_given)
            index = clamped_index(index, may_leave ? -size : 0, may_leave ? extent : extent - size);
        if (index.value)
            index.value = build_broadcast(builder, index.value, shape, leading);
        if (place >= 0) {
            Term offset = indices_along(builder, shape, leading.count + place);
            index = index.value ? add(index, offset) : offset;
        }
        if (may_leave) {
            Term within = both(greater_equal(index, number(0)), less(index, number((double)extent)));
            windows->inside = windows->inside.value ? both(windows->inside, within) : within;
        }
        position = position.value ? multiply(position, number((double)extent)) : position;
        position = !index.value ? position : position.value ? add(position, index) : index;
    }
    windows->positions =
        position.value ? position.value : build_broadcast(builder, build_index(builder, 0), shape, NO_DIMS);
}

static Windows find_windows(Builder *builder, const Op *op, const IndexingDimensions *numbers, Dims sizes)
{
    Arena *arena = builder->scratch;
    Dims whole = value_shape(op_operand(op, 0)), listed = value_shape(op_operand(op, op->results.count));
    int vector = (int)numbers->index_vector_dimension;
    Windows windows = {.batch = vector < listed.count ? dims_without(builder->scratch, listed, vector) : listed,
                       .sizes = sizes};
    for (int axis = 0; axis < whole.count; axis++) {
        bool is_dropped = dims_contain(numbers->collapsed, axis) || dims_contain(numbers->operand_batching, axis);
        if (is_dropped || sizes.at[axis] < whole.at[axis] ||
            (op->kind == OP_SCATTER && dims_contain(numbers->index_map, axis))) {
            windows.addressed = dims_appended(arena, windows.addressed, axis);
            windows.kept = is_dropped ? windows.kept : dims_appended(arena, windows.kept, axis);
        }
    }
    windows.others = dims_complement(arena, whole.count, windows.addressed);
    number_elements(builder, op, numbers, &windows);
    return windows;
}

/* The axes of a gather's result or a scatter's updates in the order: the first `outer` other axes, the batch, the kept
 * axes, the rest of the other axes. */
static Dims numbered_order(Builder *builder, const IndexingDimensions *numbers, const Windows *windows, int outer)
{
    Arena *arena = builder->scratch;
    Dims in_window =
        dims_complement(arena, windows->sizes.count, dims_join(arena, numbers->collapsed, numbers->operand_batching));
    Dims order = dims_spliced(builder->scratch, windows->others, outer, 0, windows->kept);
    for (int i = 0; i < order.count; i++)
        order.at[i] = numbers->window.at[dims_find(in_window, order.at[i])];
    return dims_spliced(builder->scratch, order, outer, 0,
                        dims_complement(arena, order.count + windows->batch.count, numbers->window));
}

static Value *translate_gather(Builder *builder, Op *op)
{
    Arena *arena = builder->scratch;
    Value *x = op_operand(op, 0);
    IndexingDimensions numbers = indexing_dimensions(op);
    Windows windows = find_windows(builder, op, &numbers, op_dims(op, "slice_sizes"));
    int outer = windows.addressed.count ? (int)windows.addressed.at[0] : 0;
    int64_t count = dims_product(dims_pick(arena, value_shape(x), windows.addressed));
    x = build_rearranged(
        builder, x, dims_spliced(builder->scratch, windows.others, outer, 0, windows.addressed),
        dims_inserted(builder->scratch, dims_pick(arena, value_shape(x), windows.others), outer, count));
    return build_rearranged(builder, build_tfl_gather(builder, x, outer, windows.positions),
                            dims_inverse(arena, numbered_order(builder, &numbers, &windows, outer)),
                            value_shape(op_result(op)));
}

/* A scatter of [updates, width] into [rows, width]. An update whose row is -1 is left out. */
typedef struct {
    Values targets, updates;
    Value *rows;
    const Block *body;
} Scatter;

static Term fold_segments(Builder *builder, OpKind kind, Value *x, const Scatter *scatter)
{
    int64_t rows = value_shape(scatter->targets.at[0]).at[0];
    return term(builder, build_tfl(builder, kind, VALUES(x, scatter->rows, build_index(builder, rows)),
                                   dims_with(builder->scratch, value_shape(x), 0, rows), NULL));
}

/* For each row, the last update that goes to it, or a negative number. */
static Term last_updates(Builder *builder, const Scatter *scatter)
{
    return fold_segments(builder, OP_TFL_UNSORTED_SEGMENT_MAX,
                         indices_along(builder, value_shape(scatter->rows), 0).value, scatter);
}

static Values where_updated(Builder *builder, const Scatter *scatter, Term last, Values changed)
{
    Value *is_updated =
        build_broadcast(builder, greater_equal(last, number(0)).value, value_shape(changed.at[0]), DIMS(0));
    Values results = values_new(builder, changed.count);
    for (int i = 0; i < changed.count; i++)
        results.at[i] = build_select(builder, is_updated, changed.at[i], scatter->targets.at[i]);
    return results;
}

static Values scatter_by_segments(Builder *builder, const Scatter *scatter, OpKind kind)
{
    const Value *target = scatter->targets.at[0];
    Term folded = fold_segments(builder, kind, scatter->updates.at[0], scatter);
    if (kind == OP_TFL_UNSORTED_SEGMENT_SUM &&
        is_identity_of(OP_ADD, defined_by(target, OP_RESHAPE) ? op_operand(target->op, 0) : target))
        return values_copy(builder, VALUES(folded.value));
    Values results = build_combined(builder, scatter->body, scatter->targets, VALUES(folded.value));
    /* An empty segment's extreme is finite. */
    bool is_extreme = kind == OP_TFL_UNSORTED_SEGMENT_MAX || kind == OP_TFL_UNSORTED_SEGMENT_MIN;
    return is_extreme && is_f32(folded.value) ? where_updated(builder, scatter, last_updates(builder, scatter), results)
                                              : results;
}

/* Where a row has one update, or only its last counts. */
static Values scatter_by_gathering(Builder *builder, const Scatter *scatter)
{
    Term last = last_updates(builder, scatter);
    Value *safe = maximum(last, number(0)).value;
    Values chosen = values_new(builder, scatter->updates.count);
    for (int i = 0; i < chosen.count; i++)
        chosen.at[i] = build_tfl_gather(builder, scatter->updates.at[i], 0, safe);
    return where_updated(builder, scatter, last, build_combined(builder, scatter->body, scatter->targets, chosen));
}

static Values scatter_in_a_loop(Builder *builder, const Scatter *scatter)
{
    CountedLoop loop = counted_loop_begin(builder, value_shape(scatter->rows).at[0], scatter->targets);
    Builder *body = &loop.body;
    Term row = term(body, build_read_entry(body, scatter->rows, 0, loop.counter));
    Values held = values_new(builder, scatter->targets.count), offered = values_new(builder, held.count);
    for (int i = 0; i < held.count; i++) {
        held.at[i] = build_read_entry(body, loop.carried.at[i], 0, row.value);
        offered.at[i] = build_read_entry(body, scatter->updates.at[i], 0, loop.counter);
    }
    Values next = build_combined(body, scatter->body, held, offered);
    for (int i = 0; i < held.count; i++) {
        Value *entry = build_select(body, is_negative(row).value, held.at[i], next.at[i]);
        next.at[i] = build_write_entry(body, loop.carried.at[i], 0, row.value, entry);
    }
    return counted_loop_end(&loop, next);
}

static Values build_scatter(Builder *builder, const Op *op, const Scatter *scatter)
{
    static const OpKind SEGMENTS[][2] = {{OP_ADD, OP_TFL_UNSORTED_SEGMENT_SUM},
                                         {OP_MULTIPLY, OP_TFL_UNSORTED_SEGMENT_PROD},
                                         {OP_MAXIMUM, OP_TFL_UNSORTED_SEGMENT_MAX},
                                         {OP_MINIMUM, OP_TFL_UNSORTED_SEGMENT_MIN}};
    const Block *body = scatter->body;
    const Value *x = scatter->targets.at[0];
    for (int i = 0; i < COUNT_OF(SEGMENTS); i++)
        if (combiner_kind(body) == SEGMENTS[i][0] && (is_f32(x) || x->type->element == type_i32(builder->cx)))
            return scatter_by_segments(builder, scatter, SEGMENTS[i][1]);
    bool overwrites = true;
    for (int i = 0; i < scatter->targets.count; i++)
        overwrites &= !body->arguments.at[i]->uses;
    bool is_unique = op_integer(op, "unique_indices", false) || value_shape(scatter->rows).at[0] == 1;
    return (overwrites || is_unique ? scatter_by_gathering : scatter_in_a_loop)(builder, scatter);
}

static bool translate_scatter(Rewriter *rewriter, Op *op)
{
    Builder *builder = &rewriter->builder;
    Arena *arena = builder->scratch;
    if (!op_is_plain(op) || !is_elementwise_on_scalars(op_body(op, 0)))
        return false;
    int count = op->results.count;
    IndexingDimensions numbers = indexing_dimensions(op);
    Dims whole = value_shape(op_operand(op, 0)), sizes = dims_filled(arena, whole.count, 1);
    Dims in_window = dims_complement(arena, whole.count, dims_join(arena, numbers.collapsed, numbers.operand_batching));
    for (int i = 0; i < in_window.count; i++)
        sizes.at[in_window.at[i]] = value_shape(op_operand(op, count + 1)).at[numbers.window.at[i]];
    Windows windows = find_windows(builder, op, &numbers, sizes);
    Term rows = term(builder, windows.positions);
    rows = windows.inside.value ? choose(windows.inside, rows, number(-1)) : rows;
    int64_t updates = type_element_count(rows.value->type),
            width = dims_product(dims_pick(arena, whole, windows.others));
    Dims order = dims_join(arena, windows.addressed, windows.others);
    Scatter scatter = {values_new(builder, count), values_new(builder, count),
                       build_reshape(builder, rows.value, DIMS(updates)), op_body(op, 0)};
    for (int i = 0; i < count; i++) {
        const Type *element = op->results.at[i]->type->element;
        scatter.targets.at[i] = build_rearranged(builder, build_convert(builder, op_operand(op, i), element), order,
                                                 DIMS(dims_product(whole) / width, width));
        scatter.updates.at[i] =
            build_rearranged(builder, build_convert(builder, op_operand(op, count + 1 + i), element),
                             numbered_order(builder, &numbers, &windows, 0), DIMS(updates, width));
    }
    Values scattered = build_scatter(builder, op, &scatter), results = values_new(builder, count);
    for (int i = 0; i < count; i++)
        results.at[i] =
            build_rearranged(builder, build_reshape(builder, scattered.at[i], dims_pick(arena, whole, order)),
                             dims_inverse(arena, order), whole);
    rewriter_replace(rewriter, op, results);
    return true;
}

/* By gathers, because LiteRT takes a slice at a computed place to have a computed size too. */
static Value *translate_dynamic_slice(Builder *builder, Op *op)
{
    Value *x = op_operand(op, 0);
    Dims sizes = value_shape(op_result(op));
    for (int axis = 0; axis < sizes.count; axis++) {
        int64_t size = sizes.at[axis], room = value_shape(x).at[axis] - size, known;
        if (room == 0 || known_integer(op_operand(op, axis + 1), &known)) {
            x = room ? build_entries(builder, x, axis, clamp64(known, 0, room), size, 1) : x;
            continue;
        }
        Term places =
            term(builder, build_broadcast(builder, clamped_index(operand_of(builder, op, axis + 1), 0, room).value,
                                          DIMS(size), NO_DIMS));
        x = build_tfl_gather(builder, x, axis,
                             (size > 1 ? add(places, indices_along(builder, DIMS(size), 0)) : places).value);
    }
    return x;
}

static Value *translate_dynamic_update_slice(Builder *builder, Op *op)
{
    Value *x = op_operand(op, 0), *update = op_operand(op, 1);
    if (x->type == update->type)
        return update;
    Values starts = values_new(builder, value_rank(x));
    for (int axis = 0; axis < starts.count; axis++) {
        Term start = operand_of(builder, op, axis + 2);
        if (term_element(start) != type_i32(builder->cx)) /* the kernel clamps */
            start = clamped_index(start, 0, value_shape(x).at[axis]);
        starts.at[axis] = build_reshape(builder, start.value, DIMS(1));
    }
    Value *vector = starts.count > 1 ? build_concatenate(builder, starts, 0) : starts.at[0];
    return build_tfl(builder, OP_TFL_DYNAMIC_UPDATE_SLICE, VALUES(x, update, vector), value_shape(x), NULL);
}

const Translation INDEXING_TRANSLATIONS[] = {
    {OP_DYNAMIC_SLICE, ON_STORED, translate_dynamic_slice},
    {OP_DYNAMIC_UPDATE_SLICE, ON_STORED, translate_dynamic_update_slice},
    {OP_GATHER, ON_STORED, translate_gather},
    {OP_SCATTER, ON_NUMBERS, .rewrite = translate_scatter},
    {OP_SCATTER, ON_ANY, .rewrite = translate_scatter},
    {0},
};
