/* Building StableHLO. The caller vouches for the operands: nothing is checked. */
#pragma once

#include "dialect/ops.h"
#include "ir/builder.h"

Value *build_constant(Builder *builder, const Attribute *dense);
/* A constant of tensor type `type` whose elements all equal `value`, converted; for a complex, the real part. */
Value *build_splat(Builder *builder, const Type *type, double value);
Value *build_splat_integer(Builder *builder, const Type *type, int64_t value);
Value *build_scalar(Builder *builder, const Type *element, double value);
/* The scalar that stands for 0, which is the zero point of a quantized type. */
Value *build_zero(Builder *builder, const Type *element);
/* The scalar that `combiner` (add, multiply, minimum, maximum, and, or) leaves its other operand unchanged by. */
Value *build_identity(Builder *builder, OpKind combiner, const Type *element);
Value *build_integers(Builder *builder, Dims numbers, const Type *element); /* a vector */
Value *build_iota(Builder *builder, const Type *type, int64_t dimension);

/* Element-wise ops, with the result type that their kind implies. */
Value *build_unary(Builder *builder, OpKind kind, Value *x);
Value *build_binary(Builder *builder, OpKind kind, Value *x, Value *y);
/* `direction` is "EQ", "NE", "LT", "LE", "GT" or "GE". */
Value *build_compare(Builder *builder, const char *direction, Value *x, Value *y);
Value *build_select(Builder *builder, Value *condition, Value *on_true, Value *on_false);
Value *build_clamp(Builder *builder, Value *low, Value *x, Value *high);

/* These five return `x` itself where they would change nothing. */
Value *build_convert(Builder *builder, Value *x, const Type *element);
Value *build_bitcast(Builder *builder, Value *x, const Type *element);
Value *build_reshape(Builder *builder, Value *x, Dims shape);
Value *build_transpose(Builder *builder, Value *x, Dims permutation);
Value *build_broadcast(Builder *builder, Value *x, Dims shape, Dims dimensions);

/* Empty `strides` mean ones; empty `interior` means zeros. */
Value *build_slice(Builder *builder, Value *x, Dims start, Dims limit, Dims strides);
Value *build_pad(Builder *builder, Value *x, Value *padding, Dims low, Dims high, Dims interior);
/* The same along one axis, or `x` itself. The entries are `stride` apart. */
Value *build_entries(Builder *builder, Value *x, int axis, int64_t start, int64_t count, int64_t stride);
Value *build_pad_along(Builder *builder, Value *x, Value *padding, int axis, int64_t low, int64_t high);
Value *build_dynamic_slice(Builder *builder, Value *x, Values start, Dims sizes);
Value *build_dynamic_update_slice(Builder *builder, Value *x, Value *update, Values start);
Value *build_concatenate(Builder *builder, Values parts, int64_t dimension);
Value *build_reverse(Builder *builder, Value *x, Dims dimensions);
/* `combiner` is a binary element-wise op. */
Value *build_reduce(Builder *builder, OpKind combiner, Value *x, Value *initial, Dims dimensions);
/* Fills the empty region of a reduction or scatter with one result. */
void build_combiner(Builder *builder, Op *op, OpKind combiner);
/* `precision` may be NULL. */
Value *build_dot_general(Builder *builder, Value *lhs, Value *rhs, const Dims batching[2], const Dims contracting[2],
                         const Type *element, const Attribute *precision);
/* A stable sort with an empty comparator: the block has its arguments, and the caller fills it. */
Op *build_sort(Builder *builder, Values operands, int axis);

/* `others` holds any further attributes. One without results is marked as having a side effect. */
Op *build_custom_call(Builder *builder, const char *target, Values operands, Types results, const Attribute *others);
/* An if without results. Returns a builder for what is to run where the scalar `condition` is false. */
Builder build_unless(Builder *builder, Value *condition);

void build_return(Builder *builder, Values values);
