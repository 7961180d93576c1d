/* What can be worked out from quantized weights while compiling. */
#pragma once

#include "pass/tflite/lowerings.h"

typedef struct {
    Value *value;                     /* signed integers */
    const Attribute *dense;           /* their elements, if they are constant */
    int axis;                         /* of the outputs */
    int64_t outputs, terms;           /* of each sum */
    int64_t zero_point;               /* that is left in `value` */
    const Quantization *quantization; /* for its scales: one, or one for each output */
} Weights;

/* `axis` is the first or the last. Unless `may_keep_zero_point`, it is taken from the values, which are widened. */
Weights integer_weights(const Call *call, Stored stored, int axis, bool may_keep_zero_point);

/* Of constant weights: for each output, the sum of the values in `dense`. */
Dims weight_sums(const Call *call, const Weights *weights);
/* The most that the magnitudes of one output's weights add up to, with the zero point and without. */
int64_t weight_reach(const Call *call, const Weights *weights, bool exact);
