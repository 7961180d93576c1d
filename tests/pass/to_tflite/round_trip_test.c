/* Random programs keep their results on the way to a .tflite file and back. */
#include <math.h>

#include "codegen/random/trial.h"
#include "eval/scalar.h"
#include "fixture/fixture.h"
#include "format/tflite/tflite.h"
#include "ir/verify.h"
#include "pass/lower/lowering.h"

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

static Status run_pipeline(Context *cx, Op *module, const char *pipeline)
{
    PassList passes = {0};
    TRY(parse_pass_pipeline(cx, cx->arena, pipeline, &passes));
    return run_passes(cx, module, passes, &(PassHooks){.verify_each = true});
}

static Status convert_and_read(const Trial *trial, Op **module)
{
    Context *cx = trial->cx;
    TRY(run_pipeline(cx, *module, "prepare-for-tflite,legalize-to-tflite,fuse-tflite-quantization"));
    if (trial->seed % 4 == 0)
        TRY(run_pipeline(cx, *module,
                         "tfl-annotate-devices{devices=gpu,cpu},tfl-assign-devices,"
                         "tfl-raise-target-subgraphs{skip-raise-cpu-ops ignore-inference-type}"));
    Pieces pieces;
    TRY(tflite_write(cx, cx->arena, *module, FLAT_MOST_BYTES, &pieces));
    Text file = {.arena = cx->arena};
    for (int i = 0; i < pieces.count; i++)
        text_append_bytes(&file, pieces.at[i].at, pieces.at[i].size);
    TRY(tflite_read(cx, (Bytes){file.at, file.size}, "random.tflite", module));
    TRY(verify(cx, *module));
    return run_pipeline(cx, *module, trial->seed % 2 ? "legalize-tflite" : "legalize-arrays,legalize-tflite");
}

static const char *check_round_trip(const Trial *trial)
{
    const RandomProgram *program = &trial->program;
    if (op_holds_type(program->module, is_left_out))
        return NOT_TRIED;
    int count = program->accuracies.count;
    for (int i = 0; i < count + program->arguments.count; i++)
        if (!all_finite(i < count ? trial->expected[i] : program->arguments.at[i - count]))
            return NOT_TRIED;
    Op *module = trial_copy(trial);
    if (convert_and_read(trial, &module) != STATUS_OK)
        return last_error(trial->cx);
    /* Folding a factor into weights, and a formula in place of a function, cost a few more roundings. */
    for (Accuracy *accuracy = program->accuracies.at; accuracy < program->accuracies.at + count; accuracy++)
        *accuracy = *accuracy == ACCURATE ? NEARLY_ACCURATE : ACCURATE_TO_SCALE;
    return trial_compare_module(trial, module);
}

static void ops_keep_their_results(void **state)
{
    (void)state;
    try_seeds(PROGRAM_OF_OPS, 600, (ProgramLimits){MOST_STEPS, MOST_ELEMENTS / 2}, check_round_trip);
}

static void layers_keep_their_results(void **state)
{
    (void)state;
    try_seeds(PROGRAM_OF_LAYERS, 100, NO_LIMITS, check_round_trip);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(ops_keep_their_results),
                                       cmocka_unit_test(layers_keep_their_results)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
