/* Compares compiled code with the evaluator on random programs. An argument such as "layers" chooses among the tests.
 */
#include <dlfcn.h>
#include <string.h>

#include "codegen/random/native.h"
#include "fixture/compiler.h"
#include "fixture/fixture.h"
#include "fixture/guarded.h"
#include "tensel/export.h"

static void append(void *text, const char *bytes, size_t size)
{
    text_append_bytes(text, bytes, size);
}

static const char *check_exported_c(const Trial *trial)
{
    Arena *arena = trial->cx->arena;
    Text source = {.arena = arena}, header = source;
    tensel_model *model = NULL;
    const char *problem =
        error_text(arena, tensel_model_load_bytes("random.mlir", trial->text, strlen(trial->text), NULL, &model));
    if (!problem)
        problem = error_text(
            arena, tensel_export_c(model, NULL, NULL, &(tensel_export_sinks){{append, &source}, {append, &header}}));
    tensel_model_free(model);
    if (problem)
        return strstr(problem, "needs tensel's library") ? NOT_TRIED : problem;

    void *library = build_and_load(arena, text_string(&source), C_FORMS[trial->seed % C_FORM_COUNT]);
    size_t (*workspace_bytes)(void) = (size_t(*)(void))dlsym(library, "model_workspace_bytes");
    void (*reset)(void *) = (void (*)(void *))dlsym(library, "model_reset");
    int (*run)(void **, void **, void *) = (int (*)(void **, void **, void *))dlsym(library, "model_run");
    void *workspace = guarded_memory(arena, workspace_bytes(), true), **outputs = guarded_outputs(trial, NULL, true);
    reset(workspace);
    int status = run(guarded_inputs(trial, true), outputs, workspace);
    dlclose(library);
    return status ? "the run fails" : trial_compare_outputs(trial, outputs);
}

static bool has_empty_tensor(Values values)
{
    for (int i = 0; i < values.count; i++) {
        const Type *type = values.at[i]->type;
        if (type->kind == TYPE_TENSOR && dims_contain(type->shape, 0))
            return true;
    }
    return false;
}

/* How far an op is from having been tried in full. */
typedef enum { TRIED, NEEDS_EMPTY_TENSOR, NEEDS_ANY_TENSOR, NEEDS_ANY_THEN_EMPTY } Need;

typedef struct {
    Need needs[OP_KIND_COUNT];
    int open; /* ops that are not TRIED */
    bool has_grown;
} Coverage;

static Status note_op(void *user, Op *op)
{
    const Dims without_tensors = DIMS(OP_AFTER_ALL, OP_CREATE_TOKEN, OP_PARTITION_ID, OP_REPLICA_ID);
    Coverage *coverage = user;
    bool is_full = has_empty_tensor(op->operands) || has_empty_tensor(op->results) ||
                   dims_contain(without_tensors, op->kind) || coverage->needs[op->kind] == NEEDS_ANY_TENSOR;
    Need left = is_full ? TRIED : NEEDS_EMPTY_TENSOR;
    if (left < coverage->needs[op->kind]) {
        coverage->needs[op->kind] = left;
        coverage->open -= is_full;
        coverage->has_grown = true;
    }
    return STATUS_OK;
}

static void need_all_ops(Context *cx, Coverage *coverage)
{
    /* These talk to a host or to other programs, */
    const Dims talkers = DIMS(OP_INFEED, OP_OUTFEED, OP_RECV, OP_SEND, OP_RUN_PARALLEL);
    /* and these are settled by the reader of a model's files, or have no meaning to run. */
    const Dims marks = DIMS(OP_TF_PLACEHOLDER, OP_TF_RESTORE_V2, OP_TF_SAVED_MODEL_ASSET, OP_UNREALIZED_CAST);
    for (int kind = 1; kind < OP_KIND_COUNT; kind++) {
        const char *name = cx->ops[kind].name;
        if (dims_contain(talkers, kind) || dims_contain(marks, kind))
            continue;
        bool is_hlo = strncmp(name, "stablehlo.", 10) == 0 || strncmp(name, "chlo.", 5) == 0;
        coverage->needs[kind] = is_hlo ? NEEDS_ANY_THEN_EMPTY : NEEDS_ANY_TENSOR;
        coverage->open++;
    }
}

/* Goes through the seeds of each kind in turn, and runs each program that has something new. */
static void every_op_is_tried(void **state)
{
    enum { MOST_SEEDS = 5000 };
    static const ProgramKind KINDS[] = {PROGRAM_OF_ALL_OPS, PROGRAM_OF_TENSORFLOW, PROGRAM_OF_TFLITE,
                                        PROGRAM_OF_TPUS,    PROGRAM_OF_QUANTIZERS, PROGRAM_OF_SHARDS};
    Coverage coverage = {0};
    need_all_ops(*state, &coverage);
    for (uint64_t turn = 0; turn < MOST_SEEDS * COUNT_OF(KINDS) && coverage.open; turn++) {
        ProgramKind kind = KINDS[turn % COUNT_OF(KINDS)];
        uint64_t seed = turn / COUNT_OF(KINDS) + 1;
        Context *cx = context_with_dialects(heap_new(NULL));
        Op *module = random_program(cx, kind, seed, SMALL_TENSORS).module;
        coverage.has_grown = false;
        (void)note_op(&coverage, module);
        (void)op_walk(module, note_op, &coverage);
        heap_free(cx->heap);
        if (!coverage.has_grown)
            continue;
        Trial trial = trial_new(kind, seed, SMALL_TENSORS);
        const char *problem = trial.problem ? trial.problem : check_machine_code(&trial);
        if (problem)
            fail_msg("kind %d, seed %" PRIu64 ": %s", kind, seed, problem);
        trial_free(&trial);
    }
    for (int kind = 1; kind < OP_KIND_COUNT; kind++)
        if (coverage.needs[kind] != TRIED)
            print_error("%s is never generated%s\n", ((Context *)*state)->ops[kind].name,
                        coverage.needs[kind] == NEEDS_EMPTY_TENSOR ? " with an empty tensor" : "");
    assert_int_equal(coverage.open, 0);
}

int main(int count, char **arguments)
{
    const struct CMUnitTest tests[] = {
        SEED_TEST("ops", PROGRAM_OF_OPS, 150, NO_LIMITS, check_machine_code),
        SEED_TEST("layers", PROGRAM_OF_LAYERS, 200, NO_LIMITS, check_machine_code),
        SEED_TEST("all_ops", PROGRAM_OF_ALL_OPS, 400, SMALL_TENSORS, check_machine_code),
        SEED_TEST("extreme_sizes", PROGRAM_OF_EXTREMES, 200, SMALL_TENSORS, check_machine_code),
        SEED_TEST("tensorflow", PROGRAM_OF_TENSORFLOW, 200, SMALL_TENSORS, check_machine_code),
        SEED_TEST("tflite", PROGRAM_OF_TFLITE, 100, SMALL_TENSORS, check_machine_code),
        SEED_TEST("tpus", PROGRAM_OF_TPUS, 40, SMALL_TENSORS, check_machine_code),
        SEED_TEST("quantizers", PROGRAM_OF_QUANTIZERS, 40, SMALL_TENSORS, check_machine_code),
        SEED_TEST("shards", PROGRAM_OF_SHARDS, 20, SMALL_TENSORS, check_machine_code),
        SEED_TEST("open_sizes", PROGRAM_OF_OPEN_SIZES, 600, SMALL_TENSORS, check_machine_code),
        SEED_TEST("exported_c", PROGRAM_OF_ALL_OPS, 6, SMALL_TENSORS, check_exported_c),
        CONTEXT_TEST(every_op_is_tried),
    };
    if (count > 1)
        cmocka_set_test_filter(arguments[1]);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
