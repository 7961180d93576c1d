/* Compares machine code with the evaluator on random programs.
 *
 * TENSEL_FIRST_SEED and TENSEL_SEED_COUNT choose the programs, and TENSEL_SHOW_PROGRAMS prints each before it runs.
 * An argument such as "layers*" chooses among the tests. */
#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "api/run/instance.h"
#include "codegen/random/program.h"
#include "eval/scalar.h"
#include "fixture/fixture.h"
#include "fixture/guarded.h"
#include "format/mlir/text.h"
#include "ir/symbol.h"
#include "ir/verify.h"
#include "pass/pipeline.h"

enum { UNWRITTEN = 0xA5 };

/* A few units in the last place. */
static const double TOLERANCES[FLOAT_KIND_COUNT] = {
    [FLOAT_BF16] = 0x1p-7, [FLOAT_F16] = 0x1p-10, [FLOAT_F32] = 0x1p-20, [FLOAT_F64] = 0x1p-49};

/* Of the largest element of an f32 result. Winograd's transforms lose some five bits of the 24. */
static const double SCALE_TOLERANCE = 0x1p-17;

typedef struct {
    Context *cx;
    RandomProgram program;
    const char *text;
    Array *expected;
    const char *problem; /* NULL while all is well */
} Trial;

static bool agree(const ScalarType *type, Scalar got, Scalar wanted, Accuracy accuracy, double scale)
{
    if (type->domain < DOMAIN_REAL)
        return got.integer == wanted.integer;
    for (int part = 0; part < (type->domain == DOMAIN_COMPLEX ? 2 : 1); part++) {
        double a = got.parts[part], b = wanted.parts[part];
        double allowed = accuracy == ACCURATE ? TOLERANCES[type->float_kind] * fabs(b) : SCALE_TOLERANCE * scale;
        bool close = accuracy != EXACT && fabs(a - b) <= allowed;
        if (a != b && !close && !(isnan(a) && isnan(b)))
            return false;
    }
    return true;
}

static const char *difference(const Trial *trial, int result, const uint8_t *output)
{
    Arena *arena = trial->cx->arena;
    Array expected = trial->expected[result];
    ScalarType type = scalar_type(expected.type);
    Accuracy accuracy = trial->program.accuracies.at[result];
    int64_t count = type_element_count(expected.type);
    double scale = 0;
    for (int64_t i = 0; i < count && accuracy == ACCURATE_TO_SCALE; i++)
        scale = fmax(scale, fabs(scalar_load(&type, expected.data, i).real));
    for (int64_t i = 0; i < count; i++) {
        Scalar got = scalar_load(&type, output, i), wanted = scalar_load(&type, expected.data, i);
        if (type.domain == DOMAIN_BOOLEAN && output[i] > 1)
            return arena_format(arena, "element %" PRId64 " of result %d is the boolean %d", i, result, output[i]);
        if (!agree(&type, got, wanted, accuracy, scale))
            return arena_format(arena, "element %" PRId64 " of result %d is %s, expected %s", i, result,
                                scalar_text(arena, &type, got), scalar_text(arena, &type, wanted));
    }
    return NULL;
}

static const char *error_text(const Trial *trial, tensel_error *error)
{
    const char *text = error ? arena_format(trial->cx->arena, "%s", tensel_error_text(error)) : NULL;
    tensel_error_free(error);
    return text;
}

/* Every buffer lies against a guard page: the one after it, or the one before. */
static const char *run_guarded(const Trial *trial, tensel_instance *instance, bool at_end, void **outputs)
{
    Arena *arena = trial->cx->arena;
    const Array *arguments = trial->program.arguments.at;
    int input_count = trial->program.arguments.count;
    const void **inputs = NEW_ARRAY(arena, const void *, input_count);
    for (int i = 0; i < input_count; i++) {
        size_t bytes = (size_t)type_bytes(arguments[i].type);
        inputs[i] = memcpy(guarded_memory(arena, bytes, at_end), arguments[i].data, bytes);
    }
    for (int i = 0; i < trial->program.accuracies.count; i++) {
        size_t bytes = (size_t)type_bytes(trial->expected[i].type);
        outputs[i] = memset(guarded_memory(arena, bytes, at_end), UNWRITTEN, bytes);
    }
    size_t bytes = tensel_program_arena_bytes(instance->program);
    instance->arena = memset(guarded_memory(arena, bytes, at_end), at_end ? UNWRITTEN : 0xFF, bytes);

    const char *problem = error_text(trial, tensel_run(instance, inputs, outputs));
    for (int i = 0; i < input_count && !problem; i++)
        if (memcmp(inputs[i], arguments[i].data, (size_t)type_bytes(arguments[i].type)) != 0)
            problem = arena_format(arena, "argument %d was written", i);
    return problem;
}

static const char *run_on_threads(const Trial *trial, const tensel_program *program, int threads, bool at_end,
                                  void **outputs)
{
    tensel_instance *instance = NULL;
    const char *problem = error_text(trial, tensel_instance_new(program, threads, &instance));
    problem = problem ? problem : run_guarded(trial, instance, at_end, outputs);
    tensel_instance_free(instance);
    return problem;
}

/* The second run also finds whatever the first has done to the constants. */
static const char *compile_and_compare(const Trial *trial, tensel_model *model, bool fold)
{
    Arena *arena = trial->cx->arena;
    int count = trial->program.accuracies.count;
    void **alone = NEW_ARRAY(arena, void *, count), **shared = NEW_ARRAY(arena, void *, count);
    const tensel_program *program = NULL;
    const char *problem =
        error_text(trial, tensel_compile(model, NULL, &(tensel_compile_options){.no_fold = !fold}, &program));
    if (!problem && tensel_program_evaluator_ops(program) > 0 && !trial->program.needs_evaluator)
        problem = "some ops were left to the evaluator";
    problem = problem ? problem : run_on_threads(trial, program, 1, true, alone);
    problem = problem ? problem : run_on_threads(trial, program, 3, false, shared);
    for (int i = 0; i < count && !problem; i++) {
        problem = difference(trial, i, alone[i]);
        if (!problem && memcmp(alone[i], shared[i], (size_t)type_bytes(trial->expected[i].type)) != 0)
            problem = arena_format(arena, "result %d differs on three threads", i);
    }
    return problem ? arena_format(arena, "%s folding: %s", fold ? "with" : "without", problem) : NULL;
}

/* Evaluates what the code generator is given, so that a fault of the passes is told from one of its own. */
static const char *prepare_and_compare(const Trial *trial, bool fold)
{
    Context *cx = trial->cx;
    Op *module = op_clone(cx, trial->program.module, cx->arena, &(Map){0});
    int count = trial->program.accuracies.count;
    Array *results = NEW_ARRAY(cx->arena, Array, count);
    const char *problem = NULL;
    if (prepare_for_codegen(cx, module, fold) != STATUS_OK || verify(cx, module) != STATUS_OK ||
        eval_function(cx, cx->arena, symbol_find(module, "main"), trial->program.arguments.at, NULL, results) !=
            STATUS_OK)
        problem = cx->diagnostics.at[0].message;
    for (int i = 0; i < count && !problem; i++)
        problem = difference(trial, i, results[i].data);
    return problem ? arena_format(cx->arena, "after the passes, %s folding: %s", fold ? "with" : "without", problem)
                   : NULL;
}

static Trial trial_new(ProgramKind kind, uint64_t seed, int most_steps)
{
    Context *cx = context_with_dialects(heap_new(NULL));
    Trial trial = {cx, random_program(cx, kind, seed, most_steps)};
    Text text = {.arena = cx->arena};
    Status verified = verify(cx, trial.program.module);
    mlir_print(cx, trial.program.module, &(PrintOptions){.generic = verified != STATUS_OK}, &text);
    trial.text = text_string(&text);
    if (getenv("TENSEL_SHOW_PROGRAMS"))
        (void)fprintf(stderr, "// seed %" PRIu64 "\n%s", seed, trial.text);

    trial.expected = NEW_ARRAY(cx->arena, Array, trial.program.accuracies.count);
    if (verified != STATUS_OK || eval_function(cx, cx->arena, trial.program.function, trial.program.arguments.at, NULL,
                                               trial.expected) != STATUS_OK) {
        trial.problem = cx->diagnostics.at[0].message;
        return trial;
    }
    tensel_model *model = NULL;
    /* This puts a guard after each large constant, packed weight and thread's scratch. */
    tensel_load_options options = {.environment.allocator = {GUARDED_ALLOCATOR.allocate, GUARDED_ALLOCATOR.release}};
    trial.problem =
        error_text(&trial, tensel_model_load_bytes("random.mlir", trial.text, strlen(trial.text), &options, &model));
    for (int fold = 0; fold < 2 && !trial.problem; fold++) {
        trial.problem = compile_and_compare(&trial, model, fold);
        /* Layers take the evaluator too long to do it again for nothing. */
        bool checks_passes = trial.problem || (kind == PROGRAM_OF_OPS && fold == (seed % 3 > 0));
        const char *earlier = checks_passes ? prepare_and_compare(&trial, fold) : NULL;
        trial.problem = earlier ? earlier : trial.problem;
    }
    tensel_model_free(model);
    return trial;
}

static void report_shortest_failure(ProgramKind kind, uint64_t seed, int steps, bool with_program)
{
    for (int prefix = 1; prefix <= steps; prefix++) {
        Trial trial = trial_new(kind, seed, prefix);
        if (trial.problem) {
            (void)fprintf(stderr, "seed %" PRIu64 ", after %d of %d steps: %s\n%s", seed, prefix, steps, trial.problem,
                          with_program ? trial.text : "");
            prefix = steps;
        }
        heap_free(trial.cx->heap);
    }
}

static uint64_t setting(const char *name, uint64_t otherwise)
{
    const char *text = getenv(name);
    return text ? strtoull(text, NULL, 10) : otherwise;
}

/* The state is the seed being tried, so that a crash can be traced to it. */
static void try_seeds(void **state, ProgramKind kind, uint64_t default_count)
{
    uint64_t *seed = *state, first = setting("TENSEL_FIRST_SEED", 1), failures = 0;
    for (*seed = first; *seed < first + setting("TENSEL_SEED_COUNT", default_count); ++*seed) {
        Trial trial = trial_new(kind, *seed, INT_MAX);
        if (trial.problem) {
            (void)fprintf(stderr, "seed %" PRIu64 ": %s\n", *seed, trial.problem);
            report_shortest_failure(kind, *seed, trial.program.steps, failures++ == 0);
        }
        heap_free(trial.cx->heap);
    }
    *state = NULL;
    assert_int_equal(failures, 0);
}

static void ops_agree_with_the_evaluator(void **state)
{
    try_seeds(state, PROGRAM_OF_OPS, 200);
}

static void layers_agree_with_the_evaluator(void **state)
{
    try_seeds(state, PROGRAM_OF_LAYERS, 200);
}

static int name_unfinished_seed(void **state)
{
    if (*state)
        (void)fprintf(stderr, "stopped in seed %" PRIu64 "\n", *(uint64_t *)*state);
    return 0;
}

int main(int count, char **arguments)
{
    uint64_t seed = 0;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_prestate_setup_teardown(ops_agree_with_the_evaluator, NULL, name_unfinished_seed, &seed),
        cmocka_unit_test_prestate_setup_teardown(layers_agree_with_the_evaluator, NULL, name_unfinished_seed, &seed),
    };
    if (count > 1)
        cmocka_set_test_filter(arguments[1]);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
