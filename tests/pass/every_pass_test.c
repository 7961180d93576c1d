/* Each registered pass changes some random programs, and keeps their results. */
#include <string.h>

#include "codegen/random/native.h"
#include "fixture/fixture.h"
#include "pass/general/match.h"
#include "pass/pass.h"
#include "pass/shard/shard.h"

enum { MOST_SEEDS = 2000 };

#define WRAP "stablehlo-replace-stablehlo-ops-in-main-function-with-xla-call-module-ops{platforms=CPU}"
#define DEVICES "tfl-annotate-devices{devices=gpu,cpu}"
#define GENERAL "canonicalize,cse,inline,symbol-dce"
#define STRUCTURED "tf-structure-branches,tf-executor-structure-control-flow,tf-executor-to-functional-conversion,"
#define INLINED STRUCTURED "tf-functional-control-flow-to-regions,inline,tf-simplify,"
#define PLAIN_VARIABLES INLINED "tf-tensor-array-ops-decomposition,tf-device-decompose-resource-ops,"
#define LIFTED                                                                                                         \
    PLAIN_VARIABLES "tf-saved-model-lift-variables,tf-saved-model-merge-initializers,"                                 \
                    "tf-resource-op-lifting-for-main-function,tf-simplify,"
#define WITHOUT_VARIABLES LIFTED "tf-saved-model-lower-globals-to-mlprogram,tf-simplify,"

/* On a program of the kind, each of `passes` runs alone, after those that it needs `before` it. A pass that no row
 * names runs on programs of all StableHLO ops. */
typedef struct {
    ProgramKind kind;
    const char *before, *passes;
} Row;

static const Row ROWS[] = {
    {PROGRAM_OF_ALL_OPS, "", GENERAL ",outline-repeats{min-length=2},stablehlo-defer-activation-transpose{all}"},
    {PROGRAM_OF_ALL_OPS, "", WRAP ",tf-" WRAP},
    {PROGRAM_OF_ALL_OPS, "convolution-channels-last,", "convolution-phases"},
    {PROGRAM_OF_ALL_OPS, "inline,symbol-dce,stablehlo-refine-shapes,", "pad-to-bounds"},
    {PROGRAM_OF_ALL_OPS, "chlo-legalize-to-stablehlo,", "strip-for-export"},

    {PROGRAM_OF_TENSORFLOW, "",
     GENERAL ",tf-to-stablehlo,tf-structure-branches,tf-executor-graph-pruning,tf-executor-structure-control-flow,"
             "tf-functional-control-flow-to-regions,tf-remove-unused-arguments,tf-simplify,"
             "tf-device-decompose-resource-ops,tf-saved-model-lift-variables"},
    {PROGRAM_OF_TENSORFLOW, "tf-executor-structure-control-flow,", "tf-executor-to-functional-conversion"},
    {PROGRAM_OF_TENSORFLOW, STRUCTURED, "tf-region-control-flow-to-functional,tf-tensor-array-ops-decomposition"},
    {PROGRAM_OF_TENSORFLOW, PLAIN_VARIABLES "tf-saved-model-lift-variables,",
     "tf-saved-model-merge-initializers,tf-resource-op-lifting-for-main-function"},
    {PROGRAM_OF_TENSORFLOW, LIFTED, "tf-saved-model-freeze-global-tensors,tf-saved-model-lower-globals-to-mlprogram"},
    {PROGRAM_OF_TENSORFLOW, WITHOUT_VARIABLES, "tf-shape-inference"},
    {PROGRAM_OF_TENSORFLOW, WITHOUT_VARIABLES "tf-shape-inference,",
     "tfl-lower-static-tensor-list{allow-tensorlist-pass-through only-open-lists enable-dynamic-update-slice}"},
    {PROGRAM_OF_TENSORFLOW, WITHOUT_VARIABLES "tf-shape-inference,tfl-lower-static-tensor-list{only-open-lists},",
     "tf-tensor-list-ops-decomposition"},

    {PROGRAM_OF_TFLITE, "",
     "cse,legalize-tflite,tfl-while-loop-outline,tfl-prepare-composite-funcs-tf,fuse-tflite-quantization," DEVICES},
    {PROGRAM_OF_TFLITE, DEVICES ",", "tfl-assign-devices"},
    {PROGRAM_OF_TFLITE, DEVICES ",tfl-assign-devices,", "tfl-raise-target-subgraphs{ignore-inference-type}"},

    {PROGRAM_OF_TPUS, "",
     "tf-device-cluster-outlining,tf-device-launch-outlining,tf-device-to-calls,tf-resource-op-lifting,"
     "tf-tpu-merge-variables-with-execute,tf-tpu-partitioned-op-conversion,tf-tpu-join-partitions,"
     "tf-tpu-annotate-dynamic-shape-inputs,tf-embedding-program-key,tf-rewrite-tpu-embedding-ops,"
     "tf-embedding-pipelining"},
    {PROGRAM_OF_TPUS, "tf-device-to-calls,tf-functional-control-flow-to-regions,inline,", "tf-device-unroll-replicas"},

    {PROGRAM_OF_QUANTIZERS, "",
     "hlo-legalize-to-stablehlo,quant-convert-simulated-quantization,"
     "quant-prepare-lifting,quant-replace-cast-hacks-with-tf-xla-ops,stablehlo-quantize,tf-stablehlo-quantize,"
     "stablehlo-quantize-composite-functions,tf-stablehlo-quantize-composite-functions,"
     "quant-insert-main-function,quant-merge-initializer-function-ops-to-main"},
    {PROGRAM_OF_QUANTIZERS, STRUCTURED, "quant-convert-tf-quant-ops-to-mhlo"},

    {PROGRAM_OF_SHARDS, "", "lower-manual-sharding,lower-globals"},
};

/* These refuse what LiteRT has no op or type for. to_tflite/round_trip_test.c takes all other programs through them. */
static const char TO_TFLITE[] = "prepare-for-tflite,legalize-to-tflite,legalize-arrays";

static PassList passes_of(Context *cx, const char *pipeline)
{
    PassList list = {0};
    size_t length = strlen(pipeline);
    const char *text = arena_format(cx->arena, "%.*s", (int)length - (length && pipeline[length - 1] == ','), pipeline);
    if (length && parse_pass_pipeline(cx, cx->arena, text, &list) != STATUS_OK)
        fail_msg("%s", last_error(cx));
    return list;
}

static bool names(Context *cx, const char *pipeline, const Pass *pass)
{
    PassList list = passes_of(cx, pipeline);
    for (int i = 0; i < list.count; i++)
        if (list.at[i].pass == pass)
            return true;
    return false;
}

static Row row_of_other_passes(Context *cx)
{
    Text others = {.arena = cx->arena};
    for (int i = 0; i < pass_count(); i++) {
        bool is_named = names(cx, TO_TFLITE, pass_at(i));
        for (int row = 0; row < COUNT_OF(ROWS); row++)
            is_named |= names(cx, ROWS[row].passes, pass_at(i));
        if (!is_named)
            text_format(&others, "%s,", pass_at(i)->name);
    }
    return (Row){PROGRAM_OF_ALL_OPS, "", text_string(&others)};
}

static struct {
    Row others;
    int *changes; /* for each pass, the programs that it has changed */
} tally;          // NOLINT(cppcoreguidelines-avoid-non-const-global-variables)

static Row row_at(int index)
{
    return index < COUNT_OF(ROWS) ? ROWS[index] : tally.others;
}

static const char *try_pass(const Trial *trial, const Op *start, const char *text, PassStep step)
{
    Context *cx = trial->cx;
    Op *module = module_copy(cx, start);
    if (run_passes(cx, module, (PassList){&step, 1}, NULL) != STATUS_OK)
        return last_error(cx);
    cx->diagnostics.count = 0; /* warnings */
    if (strcmp(text, module_text(cx, module)) == 0)
        return NULL;
    tally.changes[step.pass - pass_at(0)]++;
    /* Only generated code can exchange bytes. */
    return op_holds(module, op_is_exchange) ? check_machine_code(trial) : trial_compare_module(trial, module);
}

static const char *try_row(const Trial *trial, Row row)
{
    Context *cx = trial->cx;
    Op *start = trial_copy(trial);
    if (run_passes(cx, start, passes_of(cx, row.before), NULL) != STATUS_OK)
        return arena_format(cx->arena, "%s %s", row.before, last_error(cx));
    cx->diagnostics.count = 0;
    const char *text = *row.before ? module_text(cx, start) : trial->text;
    PassList list = passes_of(cx, row.passes);
    for (int i = 0; i < list.count; i++) {
        const char *problem = try_pass(trial, start, text, list.at[i]);
        if (problem)
            return arena_format(cx->arena, "%s: %s", list.at[i].pass->name, problem);
    }
    return NULL;
}

static const char *try_passes(const Trial *trial)
{
    const char *problem = NULL;
    for (int i = 0; i <= COUNT_OF(ROWS) && !problem; i++)
        problem = row_at(i).kind == trial->kind ? try_row(trial, row_at(i)) : NULL;
    return problem;
}

/* Goes on through the seeds, for a pass whose ops are rare. */
static bool changes_some_program(Context *cx, int index)
{
    int row = 0;
    while (!names(cx, row_at(row).passes, pass_at(index)))
        row++;
    for (uint64_t seed = 1; seed <= MOST_SEEDS && !tally.changes[index]; seed++) {
        Trial trial = trial_new(row_at(row).kind, seed, SMALL_TENSORS);
        const char *problem = trial.problem ? trial.problem : try_row(&trial, row_at(row));
        if (problem)
            fail_msg("seed %" PRIu64 ", %s", seed, problem);
        trial_free(&trial);
    }
    return tally.changes[index] > 0;
}

static void every_pass_is_tried(void **state)
{
    int untried = 0;
    for (int i = 0; i < pass_count(); i++)
        if (!names(*state, TO_TFLITE, pass_at(i)) && !changes_some_program(*state, i)) {
            print_error("%s changes no random program\n", pass_at(i)->name);
            untried++;
        }
    assert_int_equal(untried, 0);
}

/* An argument such as "tensorflow" chooses among the tests. */
int main(int count, char **arguments)
{
    const struct CMUnitTest tests[] = {
        SEED_TEST("all_ops", PROGRAM_OF_ALL_OPS, 100, SMALL_TENSORS, try_passes),
        SEED_TEST("tensorflow", PROGRAM_OF_TENSORFLOW, 40, SMALL_TENSORS, try_passes),
        SEED_TEST("tflite", PROGRAM_OF_TFLITE, 40, SMALL_TENSORS, try_passes),
        SEED_TEST("tpus", PROGRAM_OF_TPUS, 30, SMALL_TENSORS, try_passes),
        SEED_TEST("quantizers", PROGRAM_OF_QUANTIZERS, 40, SMALL_TENSORS, try_passes),
        SEED_TEST("shards", PROGRAM_OF_SHARDS, 10, SMALL_TENSORS, try_passes),
        CONTEXT_TEST(every_pass_is_tried),
    };
    if (count > 1)
        cmocka_set_test_filter(arguments[1]);
    Context *cx = context_with_dialects(heap_new(NULL));
    tally.others = row_of_other_passes(cx);
    tally.changes = NEW_ARRAY(cx->arena, int, pass_count());
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    heap_free(cx->heap);
    return failures;
}
