#include "codegen/random/trial.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "eval/scalar.h"
#include "fixture/fixture.h"
#include "format/mlir/text.h"
#include "ir/symbol.h"
#include "ir/verify.h"
#include "pass/general/editor.h"
#include "pass/general/match.h"
#include "pass/pipeline.h"
#include "pass/tensorflow/tensorflow.h"
#include "pass/tflite/tflite.h"

const char NOT_TRIED[] = "not tried";

/* A few units in the last place. */
static const double TOLERANCES[FLOAT_KIND_COUNT] = {
    [FLOAT_BF16] = 0x1p-7, [FLOAT_F16] = 0x1p-10, [FLOAT_F32] = 0x1p-20, [FLOAT_F64] = 0x1p-49};

/* Of the largest element of an f32 result. Winograd's transforms lose some five bits of the 24. */
static const double SCALE_TOLERANCE = 0x1p-17;

static bool agree(const ScalarType *type, Scalar got, Scalar wanted, Accuracy accuracy, double scale)
{
    if (type->domain < DOMAIN_REAL)
        return got.integer == wanted.integer;
    for (int part = 0; part < (type->domain == DOMAIN_COMPLEX ? 2 : 1); part++) {
        double a = got.parts[part], b = wanted.parts[part];
        double tolerance = accuracy == ACCURATE ? TOLERANCES[type->float_kind] : SCALE_TOLERANCE;
        double allowed = tolerance * (accuracy < ACCURATE_TO_SCALE ? fabs(b) : scale);
        bool same = a == b && (accuracy != IDENTICAL || !signbit(a) == !signbit(b));
        bool close = accuracy > EXACT && fabs(a - b) <= allowed;
        if (!same && !close && !(isnan(a) && isnan(b)))
            return false;
    }
    return true;
}

const char *array_difference(Arena *arena, Array got, Array wanted, Accuracy accuracy)
{
    if (got.type != wanted.type)
        return "its type has changed";
    ScalarType type = scalar_type(wanted.type);
    int64_t count = accuracy == UNSPECIFIED ? 0 : type_element_count(wanted.type);
    double scale = accuracy == ACCURATE_TO_TERMS ? SMALL : 0;
    for (int64_t i = 0; i < count && accuracy >= ACCURATE_TO_SCALE && type.domain >= DOMAIN_REAL; i++)
        for (int part = 0; part <= (type.domain == DOMAIN_COMPLEX); part++) {
            double size = fabs(scalar_load(&type, wanted.data, i).parts[part]);
            scale = isinf(size) ? scale : fmax(scale, size);
        }
    for (int64_t i = 0; i < count; i++) {
        Scalar x = scalar_load(&type, got.data, i), y = scalar_load(&type, wanted.data, i);
        if (type.domain == DOMAIN_BOOLEAN && ((const uint8_t *)got.data)[i] > 1)
            return arena_format(arena, "element %" PRId64 " is neither 0 nor 1", i);
        if (!agree(&type, x, y, accuracy, scale))
            return arena_format(arena, "element %" PRId64 " is %s, expected %s", i, scalar_text(arena, &type, x),
                                scalar_text(arena, &type, y));
    }
    return NULL;
}

static const char *result_difference(const Trial *trial, int result, Array got)
{
    Arena *arena = trial->cx->arena;
    const char *problem = array_difference(arena, got, trial->expected[result], trial->program.accuracies.at[result]);
    return problem ? arena_format(arena, "result %d: %s", result, problem) : NULL;
}

const char *trial_compare_outputs(const Trial *trial, void *const *outputs)
{
    const char *problem = NULL;
    for (int i = 0; i < trial->program.accuracies.count && !problem; i++)
        problem = result_difference(trial, i, (Array){trial->expected[i].type, outputs[i]});
    return problem;
}

const char *trial_compare_module(const Trial *trial, Op *module)
{
    Array *results = NULL;
    const char *problem = evaluate_main(trial->cx, module, trial->program.arguments.at, &results);
    for (int i = 0; i < trial->program.accuracies.count && !problem; i++)
        problem = result_difference(trial, i, results[i]);
    return problem;
}

const char *last_error(const Context *cx)
{
    for (int i = cx->diagnostics.count - 1; i >= 0; i--)
        if (cx->diagnostics.at[i].severity == SEVERITY_ERROR)
            return cx->diagnostics.at[i].message;
    return "a failure without a message";
}

const char *error_text(Arena *arena, tensel_error *error)
{
    const char *text = error ? arena_format(arena, "%s", tensel_error_text(error)) : NULL;
    tensel_error_free(error);
    return text;
}

static bool needs_specializing(const Op *op)
{
    return op_in_dialect(op, "ml_program") || op_in_dialect(op, "sdy");
}

/* What lower-globals has made the last arguments. */
static State labelled_state(Context *cx, const Op *function)
{
    State state = {0};
    for (int i = 0; i < op_body(function, 0)->arguments.count; i++)
        if (argument_attribute(function, i, "tensel.initial_value"))
            PUSH(cx->arena, state, (Variable){.initial = argument_attribute(function, i, "tensel.initial_value")});
    return state;
}

/* Variables start from their initial values. */
static Status lower_other_dialects(Context *cx, Op *module, Op *function)
{
    freeze_state(cx, function, labelled_state(cx, function));
    if (!is_tensorflow_module(module) && !uses_tflite(module) && !op_holds(module, needs_specializing))
        return STATUS_OK;
    Values arguments = op_body(function, 0)->arguments;
    arguments.count -= bound_argument_count(function);
    Specialization how = {values_types(cx->arena, arguments), .keeps_open_sizes = true};
    TRY(specialize(cx, module, function, &how));
    freeze_state(cx, function, how.state);
    return STATUS_OK;
}

const char *evaluate_main(Context *cx, Op *module, const Array *arguments, Array **results)
{
    Op *function = symbol_find(module, "main");
    function = function ? function : op_body(module, 0)->first;
    if (verify(cx, module) != STATUS_OK || lower_other_dialects(cx, module, function) != STATUS_OK ||
        prepare_for_evaluator(cx, module) != STATUS_OK)
        return last_error(cx);
    *results = NEW_ARRAY(cx->arena, Array, op_body(function, 0)->last->operands.count);
    return eval_on_devices(cx, cx->arena, function, arguments, NULL, *results) == STATUS_OK ? NULL : last_error(cx);
}

const char *module_text(Context *cx, const Op *module)
{
    Text text = {.arena = cx->arena};
    mlir_print(cx, module, &(PrintOptions){.generic = cx->diagnostics.count > 0}, &text);
    return text_string(&text);
}

Op *module_copy(Context *cx, const Op *module)
{
    Op *copy = op_clone(cx, module, cx->arena, &(Map){0});
    copy->is_mhlo = module->is_mhlo;
    return copy;
}

Op *trial_copy(const Trial *trial)
{
    return module_copy(trial->cx, trial->program.module);
}

Trial trial_new(ProgramKind kind, uint64_t seed, ProgramLimits limits)
{
    Context *cx = context_with_dialects(heap_new(NULL));
    Trial trial = {cx, kind, seed, random_program(cx, kind, seed, limits)};
    trial.problem = verify(cx, trial.program.module) == STATUS_OK ? NULL : last_error(cx);
    trial.text = module_text(cx, trial.program.module);
    if (getenv("TENSEL_SHOW_PROGRAMS"))
        (void)fprintf(stderr, "// seed %" PRIu64 "\n%s", seed, trial.text);
    if (trial.problem)
        return trial;
    limits.shortens_windows = true;
    Op *twin = trial.program.has_extreme_sizes ? random_program(cx, kind, seed, limits).module : trial.program.twin;
    twin = twin ? twin : trial_copy(&trial);
    trial.problem = evaluate_main(cx, twin, trial.program.arguments.at, &trial.expected);
    return trial;
}

void trial_free(Trial *trial)
{
    heap_free(trial->cx->heap);
}

static void report_shortest_failure(const Trial *whole, ProgramLimits limits, TrialCheck *check, bool with_program)
{
    bool found = false;
    for (limits.steps = 1; limits.steps <= whole->program.steps && !found; limits.steps++) {
        Trial trial = trial_new(whole->kind, whole->seed, limits);
        const char *problem = trial.problem ? trial.problem : check(&trial);
        found = problem && problem != NOT_TRIED;
        if (found)
            (void)fprintf(stderr, "seed %" PRIu64 ", after %d steps: %s\n%s", trial.seed, limits.steps, problem,
                          with_program ? trial.text : "");
        trial_free(&trial);
    }
}

static uint64_t setting(const char *name, uint64_t otherwise)
{
    const char *text = getenv(name);
    return text ? strtoull(text, NULL, 10) : otherwise;
}

/* So that a crash, which cmocka survives, can be traced. */
static const uint64_t NO_SEED = UINT64_MAX;
static uint64_t current_seed = UINT64_MAX; // NOLINT(cppcoreguidelines-avoid-non-const-global-variables)

__attribute__((destructor)) static void name_unfinished_seed(void)
{
    if (current_seed != NO_SEED)
        (void)fprintf(stderr, "stopped in seed %" PRIu64 "\n", current_seed);
    current_seed = NO_SEED;
}

void try_seeds(ProgramKind kind, uint64_t count, ProgramLimits limits, TrialCheck *check)
{
    uint64_t first = setting("TENSEL_FIRST_SEED", 1), failures = 0, tried = 0;
    count = setting("TENSEL_SEED_COUNT", count);
    limits.steps = (int)setting("TENSEL_MOST_STEPS", (uint64_t)limits.steps);
    limits.elements = (int64_t)setting("TENSEL_MOST_ELEMENTS", (uint64_t)limits.elements);
    name_unfinished_seed();
    for (current_seed = first; current_seed < first + count; current_seed++) {
        Trial trial = trial_new(kind, current_seed, limits);
        const char *problem = trial.problem ? trial.problem : check(&trial);
        tried += problem != NOT_TRIED;
        if (problem && problem != NOT_TRIED) {
            (void)fprintf(stderr, "seed %" PRIu64 ": %s\n", trial.seed, problem);
            report_shortest_failure(&trial, limits, check, failures++ == 0);
        }
        trial_free(&trial);
    }
    current_seed = NO_SEED;
    print_message("%" PRIu64 " programs tried, %" PRIu64 " failed\n", tried, failures);
    assert_int_equal(failures, 0);
    assert_true(tried >= (count + 9) / 10);
}

void run_seed_test(void **state)
{
    const SeedTest *test = *state;
    try_seeds(test->kind, test->count, test->limits, test->check);
}
