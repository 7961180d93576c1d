/* Building tf ops. */
#pragma once

#include "pass/lower/lowering.h"
#include "pass/tensorflow/flow.h"
#include "pass/tensorflow/match.h"

/* A tensor of i32. */
const Type *tf_index_type(Context *cx, Dims shape);
Value *tf_constant(Builder *builder, const Attribute *dense);
/* Of i32. These two are for sizes and axes: whatever is negative, as DYNAMIC is, becomes -1. */
Value *tf_integer(Builder *builder, int64_t number);
Value *tf_integers(Builder *builder, Dims numbers);
/* An op with one result and no attribute. */
Value *tf_value(Builder *builder, OpKind kind, Values operands, const Type *type);
/* `value` itself if it has the type. */
Value *tf_cast(Builder *builder, Value *value, const Type *type);
/* An op of any name, whether or not it has a row. */
Op *tf_op_named(Builder *builder, const char *name, Values operands, Types results, const Attribute *attributes);
Value *tf_read_variable(Builder *builder, Value *handle, const Type *type);
void tf_assign_variable(Builder *builder, Value *handle, Value *value);

Value *tf_numbers(Builder *builder, Dims shape, Dims numbers, const Type *element);
/* A vector of i64. */
Value *tf_sizes(Builder *builder, Dims sizes);
/* With the shape that both broadcast to, as far as it is known. */
Value *tf_arithmetic(Builder *builder, OpKind kind, Value *x, Value *y);
/* These two take a ranked tensor, and return it where they would change nothing. One size may be DYNAMIC. */
Value *tf_reshape(Builder *builder, Value *x, Dims shape);
Value *tf_transpose(Builder *builder, Value *x, Dims permutation);
/* Of one vector or more, of static sizes. */
Value *tf_join_vectors(Builder *builder, Values vectors);
/* One entry of a tf.Shape, as a scalar or as a vector. */
Value *tf_size_at(Builder *builder, Value *shape, int64_t axis, bool as_scalar);

/* Erases `op`, and gives its users these values, cast to the types that they expect. */
void replace_with_casts(const Editor *editor, Op *op, Values values);
