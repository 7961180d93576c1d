/* Seeded random programs, for comparing compiled code with the evaluator. */
#pragma once

#include "eval/eval.h"

/* The largest magnitude of a small float. */
enum { SMALL = 7 };

typedef enum {
    IDENTICAL,         /* down to the sign of a zero */
    EXACT,             /* the same value however it is computed */
    ACCURATE,          /* but for a few units in each element's last place */
    NEARLY_ACCURATE,   /* but for a few bits of each f32 */
    ACCURATE_TO_SCALE, /* but for rounding at the size of the largest element */
    ACCURATE_TO_TERMS, /* the same, but small numbers may have cancelled on the way */
    UNSPECIFIED,
} Accuracy;

typedef enum {
    PROGRAM_OF_OPS,      /* those that the code generator sees, on tensors of any shape, mostly small */
    PROGRAM_OF_LAYERS,   /* of networks */
    PROGRAM_OF_ALL_OPS,  /* also those that passes lower, and many empty tensors */
    PROGRAM_OF_EXTREMES, /* small tensors, with strides, dilations and paddings around 2^31 and beyond */

    /* These mix other dialects with the first kind. */
    PROGRAM_OF_TENSORFLOW,
    PROGRAM_OF_TFLITE,
    PROGRAM_OF_TPUS,       /* TensorFlow's clusters, replicas and partitions */
    PROGRAM_OF_QUANTIZERS, /* what TensorFlow's quantizers take, in a SavedModel or as MHLO */
    PROGRAM_OF_SHARDS,     /* for a mesh of devices, with globals */
    PROGRAM_OF_OPEN_SIZES, /* one op of TensorFlow or TensorFlow Lite, on operands whose size only the run tells */
} ProgramKind;

typedef struct {
    int steps;        /* with fewer than its own number, a program is a prefix of itself */
    int64_t elements; /* of a tensor, roughly; layers ignore it */
    /* For the evaluator, which pads for real: a window's extreme distances become just too long to matter. */
    bool shortens_windows;
} ProgramLimits;

#define NO_LIMITS ((ProgramLimits){INT32_MAX, INT64_MAX})

#define SMALL_TENSORS ((ProgramLimits){INT32_MAX, 60})

typedef struct {
    Op *module, *function;
    Op *twin; /* gives the same results in plainer ops; NULL for StableHLO alone */
    VECTOR(Array) arguments;
    VECTOR(Accuracy) accuracies; /* of each result */
    bool needs_evaluator, has_extreme_sizes;
    int steps;
} RandomProgram;

/* A program takes a few steps of a few ops each. */
RandomProgram random_program(Context *cx, ProgramKind kind, uint64_t seed, ProgramLimits limits);
