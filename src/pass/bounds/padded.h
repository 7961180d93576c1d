/* A tensor of run-time size as the corner of a static buffer, and what the rules for such tensors are written with.
 * The rest of the buffer holds anything, so a rule masks it wherever it could reach a result. */
#pragma once

#include "dialect/extent.h"
#include "pass/lower/formula.h"

typedef struct {
    Value *buffer;
    Value **sizes; /* a tensor<i64> for each axis; NULL where the size is the buffer's */
} Padded;

typedef struct {
    Builder builder; /* stands before `op` */
    Op *op;
    Map sizes;  /* from a buffer that stands for a value of open shape */
    Map bounds; /* from a size that the program has asked for, to an int64_t */
} Padder;

/* Builds the op anew. There is one of `in` for each operand, which the rule may change, and one of `out` for each
 * result. A rule that gives the results no buffers leaves that to build_on_buffers. */
typedef Status PaddingRule(Padder *padder, Padded *in, Padded *out);

PaddingRule pad_set_size, pad_get_size, pad_iota, pad_broadcast, pad_reshape, pad_transpose, pad_reverse, pad_pad,
    pad_concatenate;
PaddingRule pad_slice, pad_real_dynamic_slice, pad_dynamic_slice, pad_dynamic_update_slice, pad_gather, pad_scatter;
PaddingRule pad_elementwise, pad_barrier, pad_check, pad_reduce, pad_reduce_window, pad_dot, pad_convolution, pad_sort;

/* The same op on the first `count` buffers of `in`, with the result types that follow. */
Status build_on_buffers(Padder *padder, const Padded *in, int count, Padded *out);

static inline int padded_rank(const Padded *x)
{
    return value_rank(x->buffer);
}

static inline int64_t bound_of(const Padded *x, int64_t axis)
{
    return value_shape(x->buffer).at[axis];
}

bool is_padded(const Padded *x);
Term size_constant(Padder *padder, int64_t size);
Term size_of(Padder *padder, const Padded *x, int64_t axis);
Term element_count(Padder *padder, const Padded *x);
/* Any integer scalar as a tensor<i64>. */
Term as_size(Padder *padder, Value *integer);

/* Cuts the buffer, or pads it, along one axis. */
Value *resize_buffer(Padder *padder, Value *buffer, int64_t axis, int64_t bound);
/* `bound` entries along the axis, from `start`, which is at most the buffer's size. */
Value *shift_buffer(Padder *padder, Value *buffer, int64_t axis, Term start, int64_t bound);
/* The buffer with `fill`, a scalar or a tensor of its shape, in the padding along these axes. NULL is zero. */
Value *mask_padding(Padder *padder, const Padded *x, Dims axes, Value *fill);
Dims all_axes(Padder *padder, const Padded *x);

/* Stops the run unless `condition` holds. In `message`, which follows the op's name, {0} and {1} are the two sizes. */
void expect_at_run_time(Padder *padder, Term condition, const char *message, Term first, Term second);
void expect_within(Padder *padder, Term size, Term most);
/* For an axis that must have this size, at most this size, and the same size as another. */
Status fix_size(Padder *padder, Padded *x, int64_t axis, int64_t size);
void set_bound(Padder *padder, Padded *x, int64_t axis, int64_t bound);
Status match_sizes(Padder *padder, Padded *a, int64_t a_axis, Padded *b, int64_t b_axis);
/* Of tensors of one rank, along the given axes. Scalars are left out. */
Status match_shapes(Padder *padder, Padded *tensors, int count, Dims axes);
/* Fails if the axis has a size of its own; `role` names it, as in "a kernel's window". */
Status refuse_padded(Padder *padder, const Padded *x, int64_t axis, const char *role);
Status refuse_open_result(Padder *padder, const Type *type);

/* An element of an operand that lists sizes or indices, and what it can be. */
typedef struct {
    Term size;
    double least, most;
} ListedSize;

ListedSize listed_size(Padder *padder, Value *list, int64_t index);
/* The first result's sizes and bounds from a shape operand. `most` bounds its number of elements, if it is not -1. */
Status read_shape(Padder *padder, Value *shape, int64_t most, Padded *result, Dims *bounds);
