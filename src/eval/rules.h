/* The functions that evaluate ops, by the file that holds them. */
#pragma once

#include "eval/step.h"

/* batch_norm.c */
Evaluate eval_batch_norm_grad, eval_batch_norm_inference, eval_batch_norm_training;
/* check.c */
Evaluate eval_check, eval_shape_assertion;
bool eval_is_check_call(const Op *custom_call);
/* collective.c */
Evaluate eval_all_gather, eval_all_reduce, eval_all_to_all, eval_collective_broadcast, eval_collective_permute,
    eval_collective_reduce, eval_receive, eval_reduce_scatter, eval_send;
/* contraction.c */
Evaluate eval_convolution, eval_dot_general;
/* control.c */
Evaluate eval_async_start, eval_call, eval_case, eval_get_tuple_element, eval_identity, eval_if, eval_token, eval_tuple,
    eval_while;
/* convert.c */
Evaluate eval_bitcast_convert, eval_convert;
/* dynamic.c */
Evaluate eval_dynamic_broadcast_in_dim, eval_dynamic_conv, eval_dynamic_gather, eval_dynamic_iota, eval_dynamic_pad,
    eval_dynamic_reshape, eval_get_dimension_size, eval_real_dynamic_slice, eval_set_dimension_size;
/* elementwise.c */
Evaluate eval_elementwise, eval_iota, eval_map, eval_select;
/* fourier.c */
Evaluate eval_fft;
/* grid.c */
Evaluate eval_infeed, eval_outfeed, eval_partition_id, eval_replica_id, eval_run_parallel;
/* indexing.c */
Evaluate eval_gather, eval_scatter;
/* message.c */
Evaluate eval_message;
bool eval_is_message(const Op *custom_call);
/* movement.c */
Evaluate eval_broadcast_in_dim, eval_concatenate, eval_constant, eval_dynamic_slice, eval_dynamic_update_slice,
    eval_pad, eval_reshape, eval_reverse, eval_slice, eval_transpose;
/* random.c */
Evaluate eval_rng, eval_rng_bit_generator;
/* reduction.c */
Evaluate eval_reduce, eval_reduce_window, eval_select_and_scatter;
/* registered.c */
Evaluate eval_registered_call;
/* routine.c */
Evaluate eval_routine;
/* sort.c */
Evaluate eval_sort;
