/* Seeded random StableHLO programs, for comparing compiled code with the evaluator. */
#pragma once

#include "eval/eval.h"

typedef enum {
    EXACT,             /* the same value however it is computed */
    ACCURATE,          /* but for a few units in each element's last place */
    ACCURATE_TO_SCALE, /* but for rounding at the size of the largest element */
} Accuracy;

/* Any op on tensors of any shape, mostly small; or the layers of networks. */
typedef enum { PROGRAM_OF_OPS, PROGRAM_OF_LAYERS } ProgramKind;

typedef struct {
    Op *module, *function;
    VECTOR(Array) arguments;
    VECTOR(Accuracy) accuracies; /* of each result */
    bool needs_evaluator;
    int steps;
} RandomProgram;

/* A program takes a few steps of a few ops each. With fewer than its own number it is a prefix of itself. */
RandomProgram random_program(Context *cx, ProgramKind kind, uint64_t seed, int most_steps);
