/* A product of two tensors as tf.Einsum would write it: a label for each axis of each. */
#pragma once

#include "dialect/stablehlo/dimensions.h"
#include "pass/tensorflow_quantize/folding.h"

typedef struct {
    Dims labels[2], output;
    DotDimensions dot;
    Dims order; /* the permutation that takes a dot_general's result to the output */
} Contraction;

/* False unless a dot_general and a transpose can do all that the labels ask of tensors of these ranked types. */
bool plan_contraction(Arena *arena, const Type *lhs, const Type *rhs, Contraction *contraction);
/* The same for a tf.Einsum of two operands, whose equation gives the labels. */
bool plan_einsum(Arena *arena, const Op *op, Contraction *contraction);
const Attribute *einsum_equation(Context *cx, Arena *arena, const Contraction *contraction);

/* A tf.Einsum as a tf.BatchMatMulV2 between transposes and reshapes; NULL where it is none. */
Value *einsum_as_matrix_product(Builder *builder, const Op *op);
