/* What the lowering passes share: ways to rebuild an op, and building blocks larger than one op. */
#pragma once

#include "dialect/stablehlo/build.h"
#include "ir/rewriter.h"
#include "pass/general/match.h"
#include "pass/pass.h"

/* apply_patterns, unless the module has no op of the patterns' kinds. */
Status lower_with_patterns(Context *cx, Op *module, const Pattern *patterns, int count);

/* Changes the type of every value, function signature and constant; `change` sees no tuple. */
typedef const Type *TypeChange(Context *cx, const Type *type);
void retype_module(Context *cx, Op *module, TypeChange *change);

/* An op like `op`, which has no regions, on other operands and with another element type for its one result. */
Value *build_like(Builder *builder, const Op *op, Values operands, const Type *element);
/* An op like `op`, with other operands and results. It takes over the regions. */
Op *build_successor(Builder *builder, Op *op, Values operands, Types results);

/* scalar_body.c */

/* Whether the op is in the body of a reduction, a scatter or the like. */
bool is_in_scalar_body(const Op *op);
bool is_elementwise_on_scalars(const Block *body);
/* What such a body returns for each index of `arguments`, which have one static shape. */
Values build_mapped(Builder *builder, const Block *body, Values arguments);
/* A stable sort of all `operands` by the first; `direction` is "LT" or "GT". */
Values build_sort_by_first(Builder *builder, Values operands, int axis, const char *direction);

/* compound.c */

/* A reduce_window that finds the positions, and a scatter that takes over the op's second region. */
Value *expand_select_and_scatter(Builder *builder, Op *op);

/* open_shapes.c */

/* The sizes of a tensor, which may be known only at run time. */
typedef struct {
    Dims sizes;
    Value *extents; /* tensor<RANKxi32> where a size is DYNAMIC, else NULL */
} Shape;

Shape shape_of(Builder *builder, Value *x);
Value *build_dimension_size(Builder *builder, Value *x, int axis); /* tensor<i32> */
Value *build_broadcast_to(Builder *builder, Value *x, Shape shape, Dims dimensions);
Value *build_iota_of(Builder *builder, Shape shape, const Type *element, int axis);
/* The first `count` entries along `axis`. */
Value *build_prefix(Builder *builder, Value *x, int axis, int64_t count);

/* counted_loop.c */

/* A while loop whose first value counts from 0 to `count`. Fill `body`, then call counted_loop_end. */
typedef struct {
    Op *op;
    Builder body;
    Value *counter; /* tensor<i64> */
    Values carried;
} CountedLoop;

CountedLoop counted_loop_begin(Builder *builder, int64_t count, Values initial);
/* Ends the loop early once the first value that it carries, a boolean, is false. */
void counted_loop_while_first(const CountedLoop *loop);
/* Returns the carried values after the loop. */
Values counted_loop_end(CountedLoop *loop, Values next);
/* Entry `index` along `axis`, which is dropped; and the reverse. Shapes are static. */
Value *build_read_entry(Builder *builder, Value *x, int axis, Value *index);
Value *build_write_entry(Builder *builder, Value *x, int axis, Value *index, Value *entry);
