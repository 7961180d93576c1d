/* What the passes on devices and replicas share. */
#pragma once

#include "pass/tensorflow/build.h"

/* The name of the replicated TPU cluster that the op is marked with, as a string attribute; or NULL. */
const Attribute *cluster_of(const Op *op);
/* Marks the op and all in its regions, or with NULL takes their marks away. */
void set_cluster(Context *cx, Op *op, const Attribute *name);
/* Of a TPUReplicateMetadata. */
Status count_replicas(Context *cx, const Op *op, int *count);

/* The value that a launch returns for this result, through any number of launches. */
Value *launched_source(Value *value);
/* The operands, and then what the regions capture. */
Values inputs_of(Builder *builder, const Op *op);
/* The ops that name the function in an attribute. */
OpList users_of_function(const Editor *editor, const Op *function);

/* A list of integers of this many bits. */
const Attribute *integer_list(const Editor *editor, Dims numbers, int bits);
/* A constant of this static type whose strings are all `text`. */
Value *tf_string(Builder *builder, const Type *type, const char *text);
void tf_assert(Builder *builder, Value *condition, const char *message);
Op *tf_call(Builder *builder, const Attribute *callee, Values arguments, Types results);
Value *tf_concatenate(Builder *builder, Values pieces, int64_t axis);
Values tf_split(Builder *builder, Value *whole, Value *axis, int count);

bool is_tf_collective(const Op *op);
/* `operands` has the op's operands for each of `count` replicas. Fills in the result of each. */
Status build_tf_collective(Builder *builder, const Op *op, const Values *operands, int count, Value **results);
