/* Each registered pass, run alone, changes some random programs and keeps their results; or it has tests of its own. */
#include <string.h>

#include "codegen/random/native.h"
#include "fixture/fixture.h"
#include "pass/general/match.h"
#include "pass/pass.h"
#include "pass/shard/shard.h"
#include "support/file.h"

enum { SEEDS = 100, MOST_SEEDS = 2000 };

#define WRAP "stablehlo-replace-stablehlo-ops-in-main-function-with-xla-call-module-ops"

/* Where a pass needs options, or others before it. */
static const struct {
    const char *name, *pipeline;
} RECIPES[] = {
    {"convolution-phases", "convolution-channels-last,convolution-phases"},
    {"outline-repeats", "outline-repeats{min-length=2}"},
    {"pad-to-bounds", "inline,symbol-dce,stablehlo-refine-shapes,pad-to-bounds"},
    {"stablehlo-defer-activation-transpose", "stablehlo-defer-activation-transpose{all}"},
    {"strip-for-export", "chlo-legalize-to-stablehlo,strip-for-export"},
    {WRAP, WRAP "{platforms=CPU}"},
    {"tf-" WRAP, "tf-" WRAP "{platforms=CPU}"},
};

/* By the file under tests/ that runs them. */
static const struct {
    const char *file, *names;
} TESTED_APART[] = {
    /* Random programs, of the types that LiteRT has. */
    {"pass/to_tflite/round_trip_test.c",
     "prepare-for-tflite legalize-to-tflite fuse-tflite-quantization legalize-tflite "
     "legalize-arrays tfl-annotate-devices tfl-assign-devices tfl-raise-target-subgraphs"},
    /* No StableHLO program leads to the ops of TensorFlow's graphs and quantizer, to globals or to a mesh. */
    {"format/mlir/mhlo.mlir", "hlo-legalize-to-stablehlo"},
    {"pass/shard/manual.mlir", "lower-manual-sharding"},
    {"pass/state/refusals.mlir", "lower-globals"},
    {"pass/tensorflow/branches.mlir", "tf-structure-branches"},
    {"pass/tensorflow/composites.mlir", "tfl-prepare-composite-funcs-tf"},
    {"pass/tensorflow/control_flow.mlir", "tf-functional-control-flow-to-regions tfl-while-loop-outline "
                                          "tf-region-control-flow-to-functional tf-remove-unused-arguments"},
    {"pass/tensorflow/growing_lists.mlir", "tfl-lower-static-tensor-list"},
    {"pass/tensorflow/lists.mlir", "tf-tensor-list-ops-decomposition tf-shape-inference"},
    {"pass/tensorflow/refusals.mlir", "tf-to-stablehlo"},
    {"pass/tensorflow/steps.mlir", "tf-saved-model-lift-variables tf-saved-model-merge-initializers tf-simplify "
                                   "tf-resource-op-lifting-for-main-function tf-tensor-array-ops-decomposition"},
    {"pass/tensorflow/switch_merge.mlir",
     "tf-executor-to-functional-conversion tf-executor-graph-pruning tf-executor-structure-control-flow"},
    {"pass/tensorflow/variables.mlir", "tf-device-decompose-resource-ops tf-saved-model-freeze-global-tensors "
                                       "tf-resource-op-lifting tf-saved-model-lower-globals-to-mlprogram"},
    {"pass/tensorflow_device/merge_variables.mlir", "tf-tpu-merge-variables-with-execute"},
    {"pass/tensorflow_device/outlining.mlir",
     "tf-device-cluster-outlining tf-device-launch-outlining tf-device-to-calls"},
    {"pass/tensorflow_device/refusals.mlir", "tf-tpu-join-partitions tf-device-unroll-replicas"},
    {"pass/tensorflow_device/rewrites.mlir",
     "tf-tpu-annotate-dynamic-shape-inputs tf-embedding-program-key tf-rewrite-tpu-embedding-ops"},
    {"pass/tensorflow_device/test_clusters.py", "tf-tpu-partitioned-op-conversion tf-embedding-pipelining"},
    {"pass/tensorflow_quantize/test_cast_hacks.py", "quant-replace-cast-hacks-with-tf-xla-ops"},
    {"pass/tensorflow_quantize/test_lifted_calls.py",
     "stablehlo-quantize tf-stablehlo-quantize stablehlo-quantize-composite-functions "
     "tf-stablehlo-quantize-composite-functions"},
    {"pass/tensorflow_quantize/test_prepare_lifting.py", "quant-prepare-lifting"},
    {"pass/tensorflow_quantize/test_simulated.py", "quant-convert-simulated-quantization"},
    {"pass/tensorflow_quantize/test_uniform.py", "quant-convert-tf-quant-ops-to-mhlo"},
    {"pass/to_tensorflow/insert_main.mlir", "quant-insert-main-function"},
    {"pass/to_tensorflow/merge_initializers.mlir", "quant-merge-initializer-function-ops-to-main"},
};

/* NULL for a pass that must change a random program. */
static const char *file_of(Arena *arena, const Pass *pass)
{
    const char *word = arena_format(arena, " %s ", pass->name);
    for (int i = 0; i < COUNT_OF(TESTED_APART); i++)
        if (strstr(arena_format(arena, " %s ", TESTED_APART[i].names), word))
            return TESTED_APART[i].file;
    return NULL;
}

static const char *pipeline_of(const Pass *pass)
{
    for (int i = 0; i < COUNT_OF(RECIPES); i++)
        if (strcmp(RECIPES[i].name, pass->name) == 0)
            return RECIPES[i].pipeline;
    return pass->name;
}

/* For each pass, the programs that it has changed. */
static int *changes; // NOLINT(cppcoreguidelines-avoid-non-const-global-variables)

static const char *try_pass(const Trial *trial, int index)
{
    Context *cx = trial->cx;
    Op *module = trial_copy(trial);
    PassList list = {0};
    assert_int_equal(parse_pass_pipeline(cx, cx->arena, pipeline_of(pass_at(index)), &list), STATUS_OK);
    if (run_passes(cx, module, (PassList){list.at, list.count - 1}, NULL) != STATUS_OK)
        return last_error(cx);
    const char *before = list.count > 1 ? module_text(cx, module) : trial->text;
    if (run_passes(cx, module, (PassList){list.at + list.count - 1, 1}, NULL) != STATUS_OK)
        return last_error(cx);
    cx->diagnostics.count = 0; /* warnings */
    if (strcmp(before, module_text(cx, module)) == 0)
        return NULL;
    changes[index]++;
    /* Only generated code can exchange bytes. */
    return op_holds(module, op_is_exchange) ? check_machine_code(trial) : trial_compare_module(trial, module);
}

static const char *try_passes(const Trial *trial)
{
    for (int i = 0; i < pass_count(); i++) {
        const char *problem = file_of(trial->cx->arena, pass_at(i)) ? NULL : try_pass(trial, i);
        if (problem)
            return arena_format(trial->cx->arena, "%s: %s", pass_at(i)->name, problem);
    }
    return NULL;
}

/* For a pass whose ops are rare. */
static bool changes_some_program(int index)
{
    for (uint64_t seed = SEEDS + 1; seed <= MOST_SEEDS && !changes[index]; seed++) {
        Trial trial = trial_new(PROGRAM_OF_ALL_OPS, seed, SMALL_TENSORS);
        const char *problem = trial.problem ? trial.problem : try_pass(&trial, index);
        if (problem)
            fail_msg("seed %" PRIu64 ", %s: %s", seed, pass_at(index)->name, problem);
        trial_free(&trial);
    }
    return changes[index] > 0;
}

static bool mentions(Arena *arena, const char *file, const char *name)
{
    Bytes contents;
    return file_read(arena, arena_format(arena, TESTS_FOLDER "/%s", file), &contents) == STATUS_OK &&
           memmem(contents.at, contents.size, name, strlen(name));
}

static void every_pass_is_tried(void **state)
{
    Arena *arena = ((Context *)*state)->arena;
    changes = NEW_ARRAY(arena, int, pass_count());
    try_seeds(PROGRAM_OF_ALL_OPS, SEEDS, SMALL_TENSORS, try_passes);
    int untried = 0;
    for (int i = 0; i < pass_count(); i++) {
        const char *name = pass_at(i)->name, *file = file_of(arena, pass_at(i));
        if (file ? mentions(arena, file, name) : changes_some_program(i))
            continue;
        print_error("%s %s%s\n", name, file ? "is not run by " : "changes no random program", file ? file : "");
        untried++;
    }
    assert_int_equal(untried, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {CONTEXT_TEST(every_pass_is_tried)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
