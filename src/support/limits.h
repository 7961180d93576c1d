/* How much a file may ask for. Each limit is far above real use; docs/limits.md lists them. MAX_RANK is in dims.h. */
#pragma once

#include <stdint.h>

/* Depths. Readers and passes recurse, and these keep them well within a thread's stack. */
enum {
    DEEPEST_NESTING = 256,        /* of regions, and of anything in MLIR text */
    DEEPEST_ALIAS = 2048,         /* through the aliases of MLIR text */
    DEEPEST_ENTRY = 1024,         /* through the attribute and type tables of bytecode */
    DEEPEST_MESSAGE = 100,        /* in text protobuf */
    DEEPEST_OPTION = 32,          /* in a TensorFlow attribute or a FlexBuffer */
    DEEPEST_CONSTRUCT = 64,       /* loops and conditionals made of Switch and Merge */
    DEEPEST_LOWERING = 100,       /* calls and regions of a tf or tfl module */
    DEEPEST_INLINED_REGION = 200, /* regions, once calls are inlined */
    DEEPEST_CALL_SITE = 200,      /* the frames that inlining adds to a location */
    DEEPEST_COMPILED_CALL = 64,   /* calls that are not inlined, in machine code */
    DEEPEST_EVALUATION = 500,     /* calls and regions in the evaluator, so also recursion */
};

/* Growth. What refers twice to something that does the same doubles with each line of the file. */
enum {
    MOST_EXPANSION = 1 << 24, /* what aliases or table entries stand for, beyond the file's size */
    MOST_INLINED_OPS = 2000000,
    MOST_LOWERED_OPS = 1000000,
    MOST_CALLED_OPS = 1000000000, /* with every call followed, and each loop's body counted once */
};

/* Of one tensor that is kept in memory. */
#define MOST_STORED_BYTES (INT64_C(1) << 38)
/* Of one that is computed where it is used. Low enough that no address overflows and no kernel runs out of axes. */
#define MOST_FUSED_BYTES (INT64_C(1) << 46)
/* Of all of a model's constants that its file only abbreviates: sparse ones, and those whose last element repeats. */
#define MOST_EXPANDED_BYTES (INT64_C(1) << 31)
