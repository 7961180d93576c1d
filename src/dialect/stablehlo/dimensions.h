/* The attributes of the structured ops, read once, with defaults filled in. The op must be verified. */
#pragma once

#include "ir/op.h"

typedef struct {
    Dims lhs_batching, rhs_batching, lhs_contracting, rhs_contracting;
    Dims lhs_free, rhs_free;
} DotDimensions;

/* Also of a chlo.ragged_dot, whose group dimension counts as free. */
DotDimensions dot_dimensions(Arena *arena, const Op *dot_general);

/* One entry for each dimension that the window moves along. */
typedef struct {
    Dims sizes, strides, low, high, base_dilations, window_dilations;
} Window;

/* Of a reduce_window or select_and_scatter. */
Window op_window(Arena *arena, const Op *op);

typedef struct {
    int64_t input_batch, input_feature, kernel_input, kernel_output, output_batch, output_feature;
    Dims input_spatial, kernel_spatial, output_spatial;
    int64_t feature_groups, batch_groups;
    Window window;
    Dims reversal; /* 0 or 1 */
} ConvolutionDimensions;

/* Also of a dynamic_conv, whose padding reads as zeros unless that operand is a constant. */
ConvolutionDimensions convolution_dimensions(Arena *arena, const Op *convolution);
/* Whether each group has too few output features to make a matrix product of. Shapes are static. */
bool convolution_is_depthwise(Arena *arena, const Op *convolution);

/* Gather and scatter are mirror images: one reads, and the other writes, windows of the operand. */
typedef struct {
    Dims window;           /* offset_dims, update_window_dims */
    Dims collapsed;        /* collapsed_slice_dims, inserted_window_dims */
    Dims operand_batching; /* operand_batching_dims, input_batching_dims */
    Dims indices_batching; /* start_indices_batching_dims, scatter_indices_batching_dims */
    Dims index_map;        /* start_index_map, scatter_dims_to_operand_dims */
    int64_t index_vector_dimension;
} IndexingDimensions;

/* Also of a dynamic_gather. */
IndexingDimensions indexing_dimensions(const Op *gather_or_scatter);
