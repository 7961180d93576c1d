#include "codegen/term/kernel.h"

#include <math.h>

#include "ir/element.h"

Kernel *kernel_new(Terms *terms, const char *name, const Op *op)
{
    Kernel *kernel = NEW(terms->arena, Kernel);
    *kernel = (Kernel){.name = name, .op = op, .tile = {.lanes = 1, .vectors = 1, .rows = 1, .unroll = 1}};
    return kernel;
}

Term *kernel_new_axis(Terms *terms, Kernel *kernel, int64_t extent)
{
    /* Each axis at least doubles the work, and the planner refuses work that could use up the numbers. */
    assert(kernel->axes != ALL_AXES);
    Term *axis = term_axis(terms, __builtin_ctzll(~kernel->axes), extent);
    kernel->axes |= axis->axes;
    return axis;
}

Term *kernel_add_axis(Terms *terms, Kernel *kernel, TermList *list, int64_t extent)
{
    if (extent == 1)
        return index_constant(terms, 0);
    PUSH(terms->arena, *list, kernel_new_axis(terms, kernel, extent));
    return index_of(terms, list->at[list->count - 1]);
}

bool tensors_contain(Tensors tensors, const Tensor *tensor)
{
    for (int i = 0; i < tensors.count; i++)
        if (tensors.at[i] == tensor)
            return true;
    return false;
}

void tensors_add(Arena *arena, Tensors *tensors, Tensor *tensor)
{
    if (!tensors_contain(*tensors, tensor))
        PUSH(arena, *tensors, tensor);
}

void kernel_survey(Terms *terms, Kernel *kernel)
{
    kernel->terms = (TermList){0};
    kernel->reads = (Tensors){0};
    terms_begin_walk(terms);
    for (int i = 0; i < kernel->accumulators.count; i++) {
        term_collect(terms, kernel->accumulators.at[i].initial, &kernel->terms);
        term_collect(terms, kernel->accumulators.at[i].next, &kernel->terms);
    }
    for (int i = 0; i < kernel->stores.count; i++) {
        term_collect(terms, kernel->stores.at[i].guard, &kernel->terms);
        term_collect(terms, kernel->stores.at[i].value, &kernel->terms);
        term_collect(terms, kernel->stores.at[i].address, &kernel->terms);
    }
    for (int i = 0; i < kernel->terms.count; i++)
        if (kernel->terms.at[i]->kind == TERM_LOAD)
            tensors_add(terms->arena, &kernel->reads, kernel->terms.at[i]->tensor);
}

void kernel_substitute(Terms *terms, Kernel *kernel, const Substitution *substitution)
{
    terms_begin_walk(terms);
    for (int i = 0; i < kernel->accumulators.count; i++) {
        Accumulator *accumulator = &kernel->accumulators.at[i];
        accumulator->initial = term_substitute(terms, accumulator->initial, substitution);
        accumulator->next = term_substitute(terms, accumulator->next, substitution);
    }
    for (int i = 0; i < kernel->stores.count; i++) {
        Store *store = &kernel->stores.at[i];
        store->address = term_substitute(terms, store->address, substitution);
        store->value = term_substitute(terms, store->value, substitution);
        store->guard = term_substitute(terms, store->guard, substitution);
    }
    kernel_survey(terms, kernel);
}

static TermList with_split(Arena *arena, TermList axes, const Term *axis, Term *outer, Term *inner)
{
    TermList split = {0};
    for (int i = 0; i < axes.count; i++) {
        if (axes.at[i] == axis)
            PUSH(arena, split, outer);
        PUSH(arena, split, axes.at[i] == axis ? inner : axes.at[i]);
    }
    return split;
}

void kernel_split_axis(Terms *terms, Kernel *kernel, Term *axis, int64_t inner_extent)
{
    Term *outer = kernel_new_axis(terms, kernel, axis_extent(axis) / inner_extent);
    Term *inner = term_axis(terms, (int)axis->number, inner_extent);
    if (kernel->ordered & axis->axes)
        kernel->ordered |= outer->axes;
    kernel->parallel = with_split(terms->arena, kernel->parallel, axis, outer, inner);
    kernel->folded = with_split(terms->arena, kernel->folded, axis, outer, inner);

    Substitution substitution = {.axes = axis->axes};
    substitution.indices[axis->number] = index_add(terms, index_of(terms, inner), inner_extent, index_of(terms, outer));
    kernel_substitute(terms, kernel, &substitution);
}

static bool split_for_a_quotient(Terms *terms, Kernel *kernel)
{
    for (int i = 0; i < kernel->terms.count; i++) {
        const Term *quotient = kernel->terms.at[i];
        for (int j = 0; quotient->kind == TERM_QUOTIENT && j < quotient->operands[0]->count; j++) {
            Term *atom = quotient->operands[0]->operands[j];
            int64_t coefficient = quotient->operands[0]->coefficients[j];
            int64_t period = quotient->number / greatest_common_divisor(quotient->number, coefficient);
            if (atom->kind == TERM_AXIS && period < axis_extent(atom) && axis_extent(atom) % period == 0) {
                kernel_split_axis(terms, kernel, atom, period);
                return true;
            }
        }
    }
    return false;
}

static bool move_as_one(const Kernel *kernel, const Term *outer, const Term *inner)
{
    if (!(kernel->ordered & outer->axes) != !(kernel->ordered & inner->axes))
        return false;
    for (int i = 0; i < kernel->terms.count; i++) {
        const Term *sum = kernel->terms.at[i];
        if (sum->kind == TERM_SUM &&
            index_coefficient(sum, outer) != (__int128_t)index_coefficient(sum, inner) * axis_extent(inner))
            return false;
    }
    return true;
}

/* Each run of axes that move as one becomes its innermost, stretched over them all. */
static void merge_runs(Terms *terms, Kernel *kernel, TermList *axes, Substitution *substitution)
{
    TermList merged = {0};
    int64_t extent = 1;
    for (int i = 0; i < axes->count; i++) {
        Term *axis = axes->at[i];
        extent *= axis_extent(axis);
        if (i + 1 < axes->count && move_as_one(kernel, axis, axes->at[i + 1])) {
            substitution->axes |= axis->axes;
            substitution->indices[axis->number] = index_constant(terms, 0);
            continue;
        }
        Term *stretched = term_axis(terms, (int)axis->number, extent);
        if (stretched != axis) {
            substitution->axes |= axis->axes;
            substitution->indices[axis->number] = index_of(terms, stretched);
        }
        PUSH(terms->arena, merged, stretched);
        extent = 1;
    }
    *axes = merged;
}

void kernel_simplify_axes(Terms *terms, Kernel *kernel)
{
    while (split_for_a_quotient(terms, kernel))
        continue;
    Substitution substitution = {0};
    merge_runs(terms, kernel, &kernel->parallel, &substitution);
    merge_runs(terms, kernel, &kernel->folded, &substitution);
    if (substitution.axes)
        kernel_substitute(terms, kernel, &substitution);
    kernel->axes = axes_set(kernel->parallel) | axes_set(kernel->folded);
    kernel->ordered &= kernel->axes;
}

int kernel_cycles(const Kernel *kernel, AxisSet among)
{
    int cycles = 1;
    for (int i = 0; i < kernel->terms.count; i++)
        if (kernel->terms.at[i]->axes & among)
            cycles += term_cycles(kernel->terms.at[i]);
    return cycles;
}

bool kernel_writes(const Kernel *kernel, const Tensor *tensor)
{
    for (int i = 0; i < kernel->stores.count; i++)
        if (kernel->stores.at[i].tensor == tensor)
            return true;
    return false;
}

Term *combiner_identity(Terms *terms, int combiner, const Type *type)
{
    if (type_is_float(type))
        return term_number(terms, type,
                           combiner == OP_ADD        ? -0.0
                           : combiner == OP_MULTIPLY ? 1
                           : combiner == OP_MAXIMUM  ? -INFINITY
                                                     : INFINITY);
    uint64_t least = type_is_unsigned(type) ? 0 : (uint64_t)1 << (type->bits - 1);
    uint64_t value = combiner == OP_MULTIPLY  ? 1
                     : combiner == OP_AND     ? UINT64_MAX
                     : combiner == OP_MAXIMUM ? least
                     : combiner == OP_MINIMUM ? ~least
                                              : 0;
    uint64_t bits = 0;
    element_set_integer(type, &bits, 0, (int64_t)value);
    return term_constant(terms, type, bits);
}

int64_t tile_points(const Tile *tile, const Term *axis)
{
    if (axis == tile->vector_axis)
        return (int64_t)tile->lanes * tile->vectors;
    return axis == tile->row_axis ? tile->rows : 1;
}

AxisSet axes_set(TermList axes)
{
    AxisSet set = 0;
    for (int i = 0; i < axes.count; i++)
        set |= axes.at[i]->axes;
    return set;
}

void axes_append(Arena *arena, TermList *list, TermList axes)
{
    for (int i = 0; i < axes.count; i++)
        PUSH(arena, *list, axes.at[i]);
}

int64_t axes_points(TermList axes, AxisSet among)
{
    int64_t points = 1;
    for (int i = 0; i < axes.count; i++)
        if (axes.at[i]->axes & among)
            points *= axis_extent(axes.at[i]);
    return points;
}

Term *axes_position(Terms *terms, TermList axes, AxisSet among)
{
    Term *position = index_constant(terms, 0);
    for (int i = 0; i < axes.count; i++)
        if (axes.at[i]->axes & among)
            position = index_add(terms, index_of(terms, axes.at[i]), axis_extent(axes.at[i]), position);
    return position;
}
