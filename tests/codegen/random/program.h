/* Seeded random StableHLO programs, for comparing compiled code with the evaluator. */
#pragma once

#include "eval/eval.h"

typedef struct {
    Op *module, *function;
    VECTOR(Array) arguments;
    VECTOR(bool) is_approximate; /* for each result; any other has the same value however it is computed */
    int steps;
} RandomProgram;

/* A program takes a few steps of a few ops each. With fewer than its own number it is a prefix of itself. */
RandomProgram random_program(Context *cx, uint64_t seed, int most_steps);
