/* A kernel: for each point of its parallel axes, an optional fold over its folded axes, and then some stores. */
#pragma once

#include "codegen/term/term.h"

typedef struct {
    Tensor *tensor;
    Term *address, *value, *guard;
} Store;

typedef struct {
    Term *initial, *next;
} Accumulator;

typedef VECTOR(Tensor *) Tensors;

/* How many elements of the innermost loops are worked on at once. */
typedef struct {
    Term *vector_axis; /* parallel or folded; NULL for scalar code */
    int lanes, vectors;
    Term *row_axis; /* parallel; may be NULL */
    int rows;
    bool turns; /* the rows make squares with the lanes, so a load that runs along the rows is transposed */
    int unroll; /* of the innermost folded axis */
} Tile;

typedef struct {
    const char *name;
    const Op *op;
    TermList parallel, folded; /* outermost first; every extent is above 1 */
    AxisSet axes;
    AxisSet ordered; /* parallel axes whose points may meet in memory, and so are taken one by one */
    VECTOR(Accumulator) accumulators;
    int combiner; /* if the fold may be regrouped, the op that joins two partial results */
    VECTOR(Store) stores;
    bool updates; /* it writes only part of its tensor, whose other elements stay */

    /* Kept up to date by kernel_survey. */
    TermList terms;
    Tensors reads;

    Tile tile;
    double cycles; /* a rough guess */
} Kernel;

Kernel *kernel_new(Terms *terms, const char *name, const Op *op);
/* An axis that is in neither list yet. */
Term *kernel_new_axis(Terms *terms, Kernel *kernel, int64_t extent);
/* Appends an axis to one of the kernel's lists, unless the extent is 1, and gives its index. */
Term *kernel_add_axis(Terms *terms, Kernel *kernel, TermList *list, int64_t extent);
void kernel_survey(Terms *terms, Kernel *kernel);
/* Leaves the lists of axes to the caller. */
void kernel_substitute(Terms *terms, Kernel *kernel, const Substitution *substitution);
/* Replaces `axis` by an outer and an inner one; the inner has this extent, which divides the axis's. */
void kernel_split_axis(Terms *terms, Kernel *kernel, Term *axis, int64_t inner_extent);
/* Splits axes until addresses need no division, where that can be done; then merges those that move as one. */
void kernel_simplify_axes(Terms *terms, Kernel *kernel);

/* The sum of term_cycles over the terms that depend on any of these axes. */
int kernel_cycles(const Kernel *kernel, AxisSet among);
bool kernel_writes(const Kernel *kernel, const Tensor *tensor);
/* The value that leaves the other operand of a combiner as it is. */
Term *combiner_identity(Terms *terms, int combiner, const Type *type);

/* How many points along the axis one tile takes. */
int64_t tile_points(const Tile *tile, const Term *axis);

AxisSet axes_set(TermList axes);
void axes_append(Arena *arena, TermList *list, TermList axes);
/* The number of points of those axes that are in `among`. */
int64_t axes_points(TermList axes, AxisSet among);
/* The row-major position of a point of those axes that are in `among`. */
Term *axes_position(Terms *terms, TermList axes, AxisSet among);
bool tensors_contain(Tensors tensors, const Tensor *tensor);
/* Unless it is there already. */
void tensors_add(Arena *arena, Tensors *tensors, Tensor *tensor);

static inline Term *axes_innermost(TermList axes)
{
    return axes.at[axes.count - 1];
}
