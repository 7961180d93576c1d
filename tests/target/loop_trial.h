/* Runs a random function of the loop IR in several ways, which must all leave the same bits. */
#pragma once

#include "target/loop_interpreter.h"
#include "target/random_loops.h"

typedef struct {
    uint8_t memory[RANDOM_MEMORY_BYTES], log[RANDOM_LOG_BYTES];
    int64_t returned;
} LoopOutcome;

typedef struct {
    uint8_t *memory; /* between two pages that cannot be touched */
    LoopOutcome before, expected, actual;
    int64_t arguments[LOOP_MOST_ARGUMENTS];
} LoopTrial;

LoopTrial *loop_trial_new(Arena *arena);
/* Makes up the memory and the arguments, and interprets the function for what is expected. */
void loop_trial_start(LoopTrial *trial, Random *random, const LoopModule *module, int function);
/* Interprets the function if there is no code. `what` names the attempt in a failure. */
void loop_trial_expect(LoopTrial *trial, const LoopModule *module, int function, void (*code)(void), const char *what);
/* `count`, times TENSEL_TEST_ROUNDS for a longer search. */
int loop_trial_seeds(int count);
