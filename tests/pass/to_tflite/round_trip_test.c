/* Random programs keep their results on the way to the tfl dialect and back. TENSEL_SEED_COUNT tries more. */
#include <math.h>
#include <stdlib.h>

#include "codegen/random/program.h"
#include "eval/scalar.h"
#include "fixture/fixture.h"
#include "ir/verify.h"
#include "pass/lower/lowering.h"
#include "pass/pipeline.h"

enum { MOST_STEPS = 4, MOST_ELEMENTS = 4000 };

/* Those that a file cannot hold or LiteRT computes in another precision, and those that take the evaluator long. */
static bool is_left_out(const Type *type)
{
    const Type *element = type_is_complex(type) ? type->element->element : type->element;
    return type_element_count(type) > MOST_ELEMENTS || type_is_complex(type) ||
           (type_is_float(element) ? element->float_kind != FLOAT_F32 : element->bits > 1 && element->bits < 8);
}

/* LiteRT promises nothing about infinities and NaN. */
static bool all_finite(Array array)
{
    ScalarType type = scalar_type(array.type);
    for (int64_t i = 0; type.domain == DOMAIN_REAL && i < type_element_count(array.type); i++)
        if (!(fabs(scalar_load(&type, array.data, i).real) < 1e30))
            return false;
    return true;
}

static bool agree(Array got, Array wanted, Accuracy accuracy)
{
    ScalarType type = scalar_type(wanted.type);
    int64_t count = type_element_count(wanted.type);
    double largest = 0;
    for (int64_t i = 0; type.domain == DOMAIN_REAL && i < count; i++)
        largest = fmax(largest, fabs(scalar_load(&type, wanted.data, i).real));
    for (int64_t i = 0; got.type == wanted.type && i < count; i++) {
        Scalar x = scalar_load(&type, got.data, i), y = scalar_load(&type, wanted.data, i);
        /* Folding a factor into weights, and a formula in place of a function, cost a few more roundings. */
        double allowed = 0x1p-17 * (accuracy == ACCURATE ? fabs(y.real) : largest);
        if (type.domain == DOMAIN_REAL ? !(fabs(x.real - y.real) <= allowed) : x.integer != y.integer)
            return false;
    }
    return got.type == wanted.type;
}

static Status convert_and_evaluate(Context *cx, const RandomProgram *program, Array *results)
{
    Specialization how = {values_types(cx->arena, op_body(program->function, 0)->arguments)};
    TRY(prepare_for_tflite(cx, program->module, ""));
    TRY(verify(cx, program->module));
    TRY(legalize_to_tflite(cx, program->module, ""));
    TRY(verify(cx, program->module));
    TRY(specialize(cx, program->module, program->function, &how));
    TRY(prepare_for_evaluator(cx, program->module));
    return eval_function(cx, cx->arena, program->function, program->arguments.at, NULL, results);
}

/* Says whether the program was one to try. */
static bool try_program(Context *cx, ProgramKind kind, uint64_t seed)
{
    RandomProgram program = random_program(cx, kind, seed, MOST_STEPS);
    int count = program.accuracies.count;
    Array *before = NEW_ARRAY(cx->arena, Array, count), *after = NEW_ARRAY(cx->arena, Array, count);
    if (op_holds_type(program.module, is_left_out))
        return false;
    assert_int_equal(eval_function(cx, cx->arena, program.function, program.arguments.at, NULL, before), STATUS_OK);
    for (int i = 0; i < count + program.arguments.count; i++)
        if (!all_finite(i < count ? before[i] : program.arguments.at[i - count]))
            return false;
    if (convert_and_evaluate(cx, &program, after) != STATUS_OK)
        fail_msg("seed %" PRIu64 ": %s", seed, cx->diagnostics.at[cx->diagnostics.count - 1].message);
    for (int i = 0; i < count; i++)
        if (!agree(after[i], before[i], program.accuracies.at[i]))
            fail_msg("seed %" PRIu64 ": result %d has changed", seed, i);
    return true;
}

static void try_programs(ProgramKind kind, uint64_t seeds)
{
    const char *setting = getenv("TENSEL_SEED_COUNT");
    uint64_t tried = 0;
    seeds = setting ? strtoull(setting, NULL, 10) : seeds;
    for (uint64_t seed = 1; seed <= seeds; seed++) {
        Context *cx = context_with_dialects(heap_new(NULL));
        tried += try_program(cx, kind, seed);
        heap_free(cx->heap);
    }
    assert_true(tried >= seeds / 10);
}

static void ops_keep_their_results(void **state)
{
    (void)state;
    try_programs(PROGRAM_OF_OPS, 600);
}

static void layers_keep_their_results(void **state)
{
    (void)state;
    try_programs(PROGRAM_OF_LAYERS, 100);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(ops_keep_their_results),
                                       cmocka_unit_test(layers_keep_their_results)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
