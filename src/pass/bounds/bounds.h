/* Sizes that are only known at run time, but have a bound. */
#pragma once

#include "ir/op.h"

/* Leaves only static tensors in a function whose arguments are static and whose shapes have been refined. A result of
 * run-time size is its buffer, passed through a set_dimension_size for each such axis. Sizes that break an op's
 * constraints fail a shape assertion when it runs. */
Status pad_to_bounds(Context *cx, Op *function);

typedef struct {
    int result, axis;
} SizedAxis;

typedef VECTOR(SizedAxis) SizedAxes;

/* After that: returns the buffers themselves, and then a tensor<i32> for each of `axes`, which grows in the context. */
void return_sizes(Context *cx, Op *function, SizedAxes *axes);
