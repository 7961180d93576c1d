/* Trying random programs: what the evaluator gives for each is compared with what something else does. */
#pragma once

#include "codegen/random/program.h"
#include "tensel/model.h"

typedef struct {
    Context *cx; /* of this trial alone */
    ProgramKind kind;
    uint64_t seed;
    RandomProgram program;
    const char *text;
    Array *expected;
    const char *problem; /* of the program itself; NULL if it is valid and the evaluator has run it */
} Trial;

Trial trial_new(ProgramKind kind, uint64_t seed, ProgramLimits limits);
void trial_free(Trial *trial);

Op *module_copy(Context *cx, const Op *module);
Op *trial_copy(const Trial *trial);
/* Generic once anything has gone wrong. */
const char *module_text(Context *cx, const Op *module);
/* These return NULL, or what is wrong. The first runs @main or else the first function, and lowers what the evaluator
 * does not know, in place. */
const char *evaluate_main(Context *cx, Op *module, const Array *arguments, Array **results);
const char *array_difference(Arena *arena, Array got, Array wanted, Accuracy accuracy);
const char *trial_compare_outputs(const Trial *trial, void *const *outputs);
const char *trial_compare_module(const Trial *trial, Op *module);
const char *last_error(const Context *cx);
/* Frees the error, which may be NULL. */
const char *error_text(Arena *arena, tensel_error *error);

/* Returns NULL, what is wrong, or NOT_TRIED for a program that is not for it. */
typedef const char *TrialCheck(const Trial *trial);
extern const char NOT_TRIED[];

/* Fails the test unless all pass, and at least a tenth are tried. Prints the shortest prefix of one that fails.
 * docs/development.md lists the variables of the environment that choose other programs. */
void try_seeds(ProgramKind kind, uint64_t count, ProgramLimits limits, TrialCheck *check);

/* The same as a row of cmocka's table of tests. */
#define SEED_TEST(name, ...)                                                                                           \
    {                                                                                                                  \
        name, run_seed_test, .initial_state = &(SeedTest)                                                              \
        {                                                                                                              \
            __VA_ARGS__                                                                                                \
        }                                                                                                              \
    }
typedef struct {
    ProgramKind kind;
    uint64_t count;
    ProgramLimits limits;
    TrialCheck *check;
} SeedTest;
void run_seed_test(void **state);
