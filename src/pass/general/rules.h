/* The parts that canonicalization is made of. */
#pragma once

#include "dialect/stablehlo/build.h"
#include "ir/rewriter.h"
#include "pass/general/match.h"

/* Sees only plain ops with one result, which has elements. Returns its replacement, or NULL having built nothing. */
typedef struct {
    int kind; /* or ANY_OP */
    Value *(*replace)(Builder *builder, Op *op);
} Rule;

/* Each ends with an empty row. */
extern const Rule ARITHMETIC_RULES[], DIVISION_RULES[], INDEXING_RULES[], RANGE_RULES[], VIEW_RULES[];

/* An element-wise op on broadcasts and constants, done on the small tensors and then broadcast; or NULL. */
Value *compute_before_broadcast(Builder *builder, Op *op);

/* The axes whose size is not one. */
Dims long_axes(Arena *arena, Dims shape);
/* Whether a reshape does no more than add and drop axes of size one. */
bool moves_only_ones(Arena *arena, const Op *reshape);
/* One transpose, or none, for a transpose of a transpose. */
Value *merge_transposes(Builder *builder, const Op *outer);

typedef struct {
    int64_t low, high;
} Range;

/* Bounds on the elements of an integer tensor, where they fit. */
bool integer_range(const Value *value, Range *range);
