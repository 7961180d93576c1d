/* Einstein sums: tensors with a label for each axis. */
#pragma once

#include "ir/builder.h"

typedef struct {
    Value *value;
    Dims labels;
} Labelled;

/* Fills `labels` for operands of these ranks, and then for the result. A label is a letter; the axes under an ellipsis
 * are -1, -2, ... from the last. False if the text is malformed; the caller checks that the counts are the ranks. */
bool read_equation(Arena *arena, const char *equation, Dims ranks, Dims *labels);
/* Where each of `wanted` is, or -1. */
Dims label_positions(Arena *arena, Dims labels, Dims wanted);

/* With zeros where the indices along the two axes differ. */
Value *build_diagonal(Builder *builder, Value *x, int first, int second);
/* Takes the diagonal for a label that repeats, and sums over those that are not `needed`. */
Labelled reduce_labels(Builder *builder, Labelled x, Dims needed);
/* The product, with each label of `output` that a factor has, once and in some order. */
Labelled contract_labels(Builder *builder, Labelled lhs, Labelled rhs, Dims output, const Type *element);
