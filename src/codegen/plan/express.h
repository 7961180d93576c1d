/* From a StableHLO value, and the ops fused into it, to the term for one of its elements. */
#pragma once

#include "codegen/plan/plan.h"

/* An element's place in a tensor. It lies inside the tensor wherever the guard holds. */
typedef struct {
    Term *at[MAX_RANK];
    Term *position; /* row-major */
    Term *guard;
} Point;

typedef struct {
    Planner *planner;
    Terms *terms;
    Kernel *kernel;
    Map arguments; /* values whose term is given, such as those of the scalar body being expressed */
    Set known;
} Expresser;

Expresser expresser_new(Planner *planner, const char *name, const Op *op);

/* Adds a parallel axis for each dimension. */
Point point_of_new_axes(Expresser *expresser, Dims shape);
/* Works out the position, once `at` is set. */
void point_finish(Expresser *expresser, Point *point, Dims shape);
Point point_at_position(Expresser *expresser, Term *position, Dims shape, Term *guard);
/* The index into a dimension of `size` elements that are `dilation` apart; narrows the guard to where there is one. */
Term *index_undilated(Expresser *expresser, Term *index, int64_t size, int64_t dilation, Term **guard);

Term *express(Expresser *expresser, const Value *value, const Point *point);
/* Finishes the point first. */
Term *express_at(Expresser *expresser, const Value *value, Point *point);
Term *express_scalar(Expresser *expresser, const Value *value);
/* Converts the arguments to the types that the body takes. */
void express_body(Expresser *expresser, const Block *body, Term *const *arguments, Term **results);
/* The element of a gather's or scatter's operand that belongs to `point` of its result or updates. A gather's slice
 * sizes keep each window inside; without them, the guard leaves out what falls outside. */
Point express_indexing(Expresser *expresser, const Op *op, const Value *indices, const Point *point, int rank,
                       const Dims *slice_sizes);

/* fold.c: gives the kernel the op's fold, and returns the terms of its results. */
void express_fold(Expresser *expresser, const Op *op, const Point *point, Term **results);
/* Adds an axis to the kernel's fold, and gives its index. */
Term *folded_axis(Expresser *expresser, int64_t extent);
/* Gives the kernel a fold that sums x * y, as the dot or convolution `op` does. */
Term *sum_of_products(Expresser *expresser, const Op *op, Term *x, Term *y);
/* The op that a body applies to its two arguments, if regrouping it changes nothing but rounding; else 0. */
int body_combiner(const Block *body);

void add_store(Expresser *expresser, Tensor *tensor, Term *address, Term *value, Term *guard);
