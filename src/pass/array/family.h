/* What the families of lowerings share among themselves. */
#pragma once

#include "dialect/stablehlo/attributes.h"
#include "ir/spelling.h"
#include "pass/array/array.h"
#include "pass/general/composites.h"

#define LOWERING_FAMILIES(FAMILY)                                                                                      \
    FAMILY(ACTIVATION)                                                                                                 \
    FAMILY(ARITHMETIC)                                                                                                 \
    FAMILY(COLOR)                                                                                                      \
    FAMILY(CONTROL)                                                                                                    \
    FAMILY(CONVOLUTION)                                                                                                \
    FAMILY(COORDINATE)                                                                                                 \
    FAMILY(CREATION)                                                                                                   \
    FAMILY(DIAGONAL)                                                                                                   \
    FAMILY(FOURIER)                                                                                                    \
    FAMILY(GATHER)                                                                                                     \
    FAMILY(GRADIENT)                                                                                                   \
    FAMILY(LINEAR_ALGEBRA)                                                                                             \
    FAMILY(POOL)                                                                                                       \
    FAMILY(PRODUCT)                                                                                                    \
    FAMILY(QUANTIZATION)                                                                                               \
    FAMILY(RANDOM)                                                                                                     \
    FAMILY(REARRANGEMENT)                                                                                              \
    FAMILY(REDUCTION)                                                                                                  \
    FAMILY(RESIZE)                                                                                                     \
    FAMILY(SCATTER)                                                                                                    \
    FAMILY(SELECTION)                                                                                                  \
    FAMILY(SHAPE)                                                                                                      \
    FAMILY(SLICE)                                                                                                      \
    FAMILY(SPECIAL)                                                                                                    \
    FAMILY(SUPPRESSION)                                                                                                \
    FAMILY(WARP)

#define DECLARE_FAMILY(name) extern const Lowering name##_LOWERINGS[];
LOWERING_FAMILIES(DECLARE_FAMILY)
#undef DECLARE_FAMILY

/* The most that a stride, a window or a padding may be, which keeps arithmetic on sizes from overflowing. */
enum { LARGEST_STEP = 1 << 20 };

#define SELU_SCALE 1.0507009873554805
#define SELU_SLOPE 1.6732632423543772

/* walk.c */
/* Verifies and folds what has been built so far, and returns `value` or the constant that it became. */
Value *settled(const Call *call, Value *value);

/* call.c */
bool is_tfl(const Call *call);
const Type *result_element(const Call *call, int index);
/* Where the op has that result. */
void give_result(Call *call, int index, Value *value);
/* The one element of a constant operand. */
double constant_number(const Call *call, int index);
int axis_operand(const Call *call, int index, int rank);
void expect_same_shape(const Call *call, Dims found, Dims expected);

/* pieces.c */
/* Operand `index`, in the shape that all operands broadcast to. */
Term broadcast_operand(const Call *call, int index);
Term float_term(const Call *call, int index);
const Type *tensor_of(const Call *call, Dims shape, const Type *element);
Value *constant_of(const Call *call, Dims shape, Dims numbers, const Type *element);
Value *zeros_of(const Call *call, Dims shape, const Type *element);
/* Each element's i32 index along `axis`. */
Term positions_along(const Call *call, Dims shape, int axis);
/* A scalar, or anything else that broadcasts, in the shape of `like`. */
Term spread_like(const Call *call, Value *x, Term like);
Value *reduce_over(const Call *call, OpKind combiner, Value *x, Dims axes);
/* The same, broadcast back to the shape of `x`. */
Term reduce_in_place(const Call *call, OpKind combiner, Term x, Dims axes);
/* Fails the run, with the op's location, unless all of `condition` holds. */
void assert_at_run(const Call *call, Term condition, const char *message);

/* bounds.c */
/* One element of a vector of sizes or indices: a constant, or an element of `base` plus a constant. */
typedef struct {
    Value *base; /* NULL for a constant */
    int64_t position, offset;
} Entry;

Entry trace_entry(const Call *call, Value *vector, int64_t position);
Value *entry_value(const Call *call, Entry entry); /* tensor<i32> */
/* Tells entry_limit the most that any element of `value` can be. */
void note_limit(const Call *call, const Value *value, int64_t limit);
/* The most that the entry can be; INT32_MAX where that is not known. */
int64_t entry_limit(const Call *call, Entry entry);
/* A shape operand in which one size may depend on the data: then it stands as its limit, and `bound` tells it. */
Dims bounded_shape(const Call *call, int index, Bound *bound);
/* Operand `index` with `filler` in place of what lies past its bound. */
Value *masked_operand(const Call *call, int index, Value *filler);
/* A bounded operand as a static one. The run checks the size. */
Value *operand_with_size(const Call *call, int index, int64_t size);
/* For operands that have their first `axes` axes in common: leaves both static, or both with one bound. Refuses a bound
 * on another axis. */
void pair_operands(const Call *call, int first, int second, int axes);
/* Where operands broadcast, a static one tells the size of one that is bounded along the same axis. */
void fit_bounds_to_others(const Call *call);
/* Refuses a bound on operand `index`, on any axis if `axis` is negative. */
void expect_unbounded(const Call *call, int index, int axis);

/* coordinates.c */
/* For each row-major position in a tensor of this shape, a row of its coordinates. */
Term coordinates_of(const Call *call, Value *flat, Dims shape);

/* random.c */
/* A counter of two 64-bit words, the low one first, advanced by a scalar of the same type. */
Value *advanced_counter(const Call *call, Value *counter, Value *steps);

/* selection.c */
/* The rows whose flag is set, moved to the front. */
Value *compacted(const Call *call, Value *rows, Term flags);
Term count_of(const Call *call, Term flags);

/* gather.c */
/* The entries along `axis` that `indices` name, whose axes take its place. Indices are clamped. */
Value *take_along(const Call *call, Value *x, int axis, Value *indices, int batch_axes);
/* Operand `index`, which the run checks against `sizes`: one for all, or one for each place along its last axis. */
Value *checked_indices(const Call *call, int index, Dims sizes);

/* scatter.c */
/* Combines `updates` into the entries of `x` that the last axis of `indices` names; OP_UNREGISTERED overwrites. Indices
 * out of range are skipped. */
Value *scatter_entries(const Call *call, OpKind combiner, Value *x, Value *indices, Value *updates);
/* The same where each index names a row. */
Value *scatter_rows(const Call *call, OpKind combiner, Value *x, Value *rows, Value *updates);

/* reduction.c */
Value *accumulate_along(const Call *call, OpKind combiner, Value *x, int axis, bool exclusive, bool reverse);
/* The i32 position of the first largest ("GT") or smallest ("LT") element. */
Value *position_of_extreme(const Call *call, Value *x, int axis, const char *direction);
/* Fills the region of a reduction over values and their positions, to keep the first of the best. */
void build_extreme_body(const Call *call, Op *reduction, const char *direction);

/* pool.c */
/* The window that the op's attributes describe, with an entry for every axis of an input of this shape. */
Window pool_window(const Call *call, Dims shape);
/* Divides by how many elements of an input of this shape each window holds. */
Term per_element(const Call *call, Term sums, Dims shape, Window window);

/* window.c */
/* Where the features are: the last axis, or axis 1 if the attribute data_format says so. */
int feature_axis(const Call *call, int rank);
Dims spatial_axes(const Call *call, int rank);
/* The window that the op's attributes move over an input of this shape; one entry for each spatial axis. */
Window spatial_window(const Call *call, Dims input, Dims sizes);
/* A list attribute of tf, or the three integer attributes of tfl, with one entry for each spatial axis. */
Dims spatial_attribute(const Call *call, int rank, const char *list, const char *const single[3]);
/* How many places the window takes along each of its axes. */
Dims window_counts(const Call *call, Dims sizes, Window window);
/* As a reduce_window or a select_and_scatter has them. The base is not dilated. */
const Attribute *window_attributes(Context *cx, const Window *window);
/* A window of single elements, to change. */
Window unit_window(const Call *call, int rank);
Value *reduce_windows(const Call *call, OpKind combiner, Value *x, Window window);
