/* Ops that take shapes as operands, and the ordinary ops that they become once those are known. */
#pragma once

#include "ir/builder.h"

bool op_has_static_form(const Op *op);

/* Builds the replacements of the op's results, whose types may be more precise than theirs; none where too little is
 * known. Fails where what is known breaks the op's constraints. */
Status build_static_form(Builder *builder, Op *op, Values *results);

/* The most precise type that fits both, with the elements of the first; NULL where they contradict each other. */
const Type *type_refined(Context *cx, Arena *arena, const Type *declared, const Type *found);
/* Checks the op, and narrows its result types to what follows from its operands. */
Status refine_results(Context *cx, Arena *arena, Op *op);

/* A scalar for each of `rank` axes: element i of `indices` for the axis `axes[i]`, and zero for the others. */
Values build_start_indices(Builder *builder, Value *indices, Dims axes, int rank);
