/* Making a model smaller and faster by storing its numbers in fewer bits. */
#pragma once

#include "tensel/convert.h"

typedef enum {
    TENSEL_QUANTIZE_INT8,        /* weights by channel, and activations; needs samples or ranges from training */
    TENSEL_QUANTIZE_DYNAMIC,     /* int8 weights; LiteRT quantizes the inputs of each product as it runs */
    TENSEL_QUANTIZE_WEIGHT_INT8, /* these three store the weights so, and compute in float */
    TENSEL_QUANTIZE_WEIGHT_INT4,
    TENSEL_QUANTIZE_FLOAT16,
} tensel_quantize_mode;

/* How the range of an activation follows from the values that it takes. */
typedef enum {
    TENSEL_RANGES_LEAST_ERROR, /* the least squared error, from rounding and clipping together */
    TENSEL_RANGES_MIN_MAX,
    TENSEL_RANGES_PERCENTILE,
} tensel_range_method;

/* What the float inputs or outputs of the model become. Integers are for TENSEL_QUANTIZE_INT8. */
typedef enum {
    TENSEL_BORDER_FLOAT,
    TENSEL_BORDER_INT8,
    TENSEL_BORDER_UINT8,
    TENSEL_BORDER_INT16, /* with 16-bit activations */
} tensel_border_type;

/* Inputs like those that the model will meet. They are asked for once, and copied. */
typedef struct {
    /* Sets `*tensors`, which must stay valid until the next call, or leaves it empty when there are no more. False
     * stops the work with an error.
     *
     * The tensors are matched to the inputs as by tensel_arrays_match. They hold one sample, which may lack a batch
     * axis of 1, or a stack of samples along the first axis. */
    bool (*next)(void *user, tensel_tensors *tensors);
    void *user;
} tensel_samples;

typedef struct {
    /* Told after each run of the model, and of each stage's start. False stops the work with an error. */
    bool (*update)(void *user, const char *stage, int64_t done, int64_t total);
    void *user;
} tensel_progress;

typedef struct {
    tensel_quantize_mode mode;
    tensel_format format;
    const char *folder;     /* as in tensel_convert_options */
    tensel_samples samples; /* the other modes use them, if given, to round weights better and for the report */
    tensel_range_method ranges;
    double percentile;   /* the share of the values that a range covers, which picks that method; 0 means 99.99 */
    int activation_bits; /* 8 or 16; 0 means 8 */
    tensel_border_type input_type, output_type;
    /* Layers that stay in float: those whose name or source location, as in the report, contains one of these. */
    const char *const *keep_float;
    int keep_float_count;
    int threads; /* as for tensel_instance_new */
    tensel_progress progress;
    /* Sizes before and after and, given samples, each layer's signal-to-noise ratio. It costs up to 64 more runs. */
    tensel_sink report;
    TENSEL_RESERVED;
} tensel_quantize_options;

/* Writes the bytes of the quantized model to `output`. `inputs` is as for tensel_compile; without it, the first sample
 * settles the shapes that the model leaves open, and an open batch size is 1. The callbacks must not use `model`. */
TENSEL_API tensel_error *tensel_quantize(tensel_model *model, const tensel_tensor *inputs,
                                         const tensel_quantize_options *options, tensel_sink output);
