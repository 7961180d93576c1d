/* Small builders and questions that the TensorFlow passes share. */
#pragma once

#include "pass/lower/lowering.h"
#include "pass/tensorflow/flow.h"

/* A tensor of i32. */
const Type *tf_index_type(Context *cx, Dims shape);
Value *tf_constant(Builder *builder, const Attribute *dense);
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

/* Erases `op`, and gives its users these values, cast to the types that they expect. */
void replace_with_casts(const Editor *editor, Op *op, Values values);
/* Moves the ops of a region's block before the op that holds it, and returns what the terminator passes on. */
Values hoist_block(Block *block, Block *into, Op *before);

bool same_values(Values a, Values b);
bool is_resource(const Type *type);
bool is_tensor_list(const Type *type);
/* Whether each result is the operand of its number, perhaps under a more or less precise type. */
bool only_forwards(const Op *op);
/* The value that such ops hand on. */
Value *forwarded_source(Value *value);
/* Whether the op, with all in its regions, can go once its results are unused. */
bool is_removable(const Op *op);

/* The elements of a short integer constant, seen through ops that only forward. */
bool tf_known_numbers(Arena *arena, Value *value, Dims *numbers);
bool tf_known_number(Arena *arena, Value *value, int64_t *number);
