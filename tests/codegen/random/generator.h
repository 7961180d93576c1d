/* What the families of random ops share.
 *
 * Each step takes operands from a pool of values and offers its results to it. Floats in the pool are whole numbers,
 * and are made small before arithmetic, so every order of summation gives the same answer and comparisons are safe.
 * Anything inexact goes straight to the results. */
#pragma once

#include "codegen/random/program.h"
#include "dialect/stablehlo/build.h"
#include "fixture/fixture.h"

typedef struct {
    Value *foreign, *plain;
} StandIn;

typedef struct {
    Context *cx;
    Arena *arena;
    Random random;
    RandomProgram *program;
    ProgramKind kind;
    Builder *builder;
    int64_t budget;    /* about the most elements that a tensor should have */
    int depth;         /* of loops, branches and calls */
    int empty_chances; /* one axis in so many has no elements */
    bool shortens_windows, is_tflite;
    int function_count;
    Value *counter; /* of the innermost loop, if any */
    const Type *favourite_element;
    VECTOR(Value *) pool;
    VECTOR(Value *) results;
    Map small, drawn_ops;
    Dims open_sizes; /* none, or that of the axes which only the run tells */
    VECTOR(Op *) scaffolds;
    VECTOR(StandIn) stand_ins;
} Generator;

typedef void Family(Generator *generator);

/* choices.c */

int64_t between(Generator *generator, int64_t low, int64_t high);
bool one_in(Generator *generator, int64_t chances);
#define ONE_OF(generator, array) ((array)[between(generator, 0, COUNT_OF(array) - 1)])

const Type *any_element(Generator *generator);
const Type *any_integer_element(Generator *generator);
const Type *any_float_element(Generator *generator);
const Type *any_index_element(Generator *generator);
/* Close to a power of two at which 32- or 64-bit arithmetic wraps. A sum of 16 of them does not. */
int64_t any_extreme_size(Generator *generator);
Dims any_shape(Generator *generator, int rank, int64_t budget);
Dims any_permutation(Generator *generator, int count);
/* Ascending. */
Dims any_axes(Generator *generator, int rank, int count);

/* values.c */

void offer(Generator *generator, Value *value);
void add_result(Generator *generator, Value *value, Accuracy accuracy);
Value *mark_small(Generator *generator, Value *value);
Value *made_small(Generator *generator, Value *value);

/* Mostly a recent one from the pool. */
Value *any_value(Generator *generator);
/* Not complex. */
Value *any_ordered_value(Generator *generator);
/* A scalar becomes a vector. */
Value *with_an_axis(Generator *generator, Value *value);
/* From the pool where one can be made to fit. */
Value *value_of(Generator *generator, Dims shape, const Type *element);
Value *value_like(Generator *generator, const Value *value);
Value *new_argument(Generator *generator, const Type *type, const void *data);
/* A new argument or constant. */
Value *fresh_value(Generator *generator, Dims shape, const Type *element);
Value *value_with_data(Generator *generator, const Type *type, const void *data);
/* Of any integer type; mostly from 0 to `limit`, but also out of range. */
Value *any_indices(Generator *generator, Dims shape, const Type *element, int64_t limit);

const Type *shaped(const Generator *generator, Dims shape, const Type *element);
const Type *plain_i32(const Generator *generator);
Value *splat_like(const Generator *generator, const Value *value, double number);
/* An attribute or a type, from its text. */
const Attribute *parsed(Generator *generator, const char *format, ...) PRINTF_LIKE(2);

/* elementwise.c */

/* Odd eighths between -2 and 2: exact in every float type, and never a zero whose sign could differ. */
Value *any_fractions(Generator *generator, Value *x);
/* NaN, infinities, zeros, and numbers at the ends of the integers' ranges. */
Value *edge_values(Generator *generator, const Type *type);

/* reductions.c */

/* One whose result over this many small elements does not depend on their order. */
OpKind any_combiner(Generator *generator, const Type *element, int64_t count);
Value *neutral_value(Generator *generator, OpKind combiner, const Type *element);
/* Gives a region of the op the body `combiner(a, b)`; OP_RETURN gives `b`. */
void add_combining_body(Generator *generator, Op *op, int region, OpKind combiner, const Type *element);

/* dot.c */

/* The element type of sums of products: the same or a wider one. */
const Type *any_accumulator(Generator *generator, const Type *element);

/* windows.c */

/* Each layout gives the places of [batch or output feature, spatial..., feature or input feature]. */
const Attribute *layout_attribute(Context *cx, Dims input, Dims kernel, Dims output);

/* operands.c */

const Type *plain_f32(const Generator *generator);
/* A new argument or constant; and one of those behind a view or a conversion. */
Value *plain_operand(Generator *generator, Dims shape, const Type *element, bool is_constant);
Value *any_operand(Generator *generator, Dims shape, const Type *element, bool is_constant);
/* In a loop, an activation changes with each trip, and weights mostly do not. */
Value *any_activation(Generator *generator, Dims shape, const Type *element);
Value *any_weights(Generator *generator, Dims shape, const Type *element);
/* Some of: a bias, a new layout, a residual, a ReLU and, for i32, a requantization. */
Value *with_any_epilogue(Generator *generator, Value *x);

/* indexing.c */

Value *any_update_of(Generator *generator, Value *x);

/* program.c */

void take_step(Generator *generator);

/* The families, by file. */
Family add_arithmetic, add_comparison, add_conversion, add_rounding, add_complex_part, add_inexact, add_edge_values;
Family add_views, add_pad, add_concatenate;
Family add_extreme_pad, add_extreme_slice, add_extreme_emptiness, add_part_of_vast;
Family add_reduce, add_argmax, add_sort, add_lawless_sort, add_map;
Family add_reduce_window, add_cumulative, add_select_and_scatter, add_convolution;
Family add_dot;
Family add_dynamic_slice, add_dynamic_update_slice, add_gather, add_scatter, add_indexing_of_nothing;
Family add_while, add_branches, add_call;
Family add_matmul, add_dense_convolution, add_depthwise_convolution, add_wide_convolution, add_normalization;
Family add_large_transpose, add_long_reduction, add_floor_division, add_small_floats, add_quantized_matmul;
Family add_special_function, add_function_of_two, add_broadcasting, add_broadcasting_choice, add_exact_chlo;
Family add_top_k, add_scan, add_ragged_dot;
Family add_dynamic_twin, add_dynamic_iota, add_bounded;
Family add_leading_broadcast, add_spelled_product, add_index_select;
Family add_tuple, add_barrier, add_annotation, add_check, add_collective, add_asynchronous, add_process_id;
Family add_batch_norm, add_fft, add_triangular, add_factorization, add_random_bits, add_random_numbers;
Family add_quantized_sum;
