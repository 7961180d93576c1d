#include "codegen/random/native.h"

#include <string.h>
#include <sys/mman.h>

#include "api/run/instance.h"
#include "fixture/fixture.h"
#include "fixture/guarded.h"
#include "pass/general/match.h"
#include "pass/pipeline.h"
#include "pass/shard/shard.h"

enum { UNWRITTEN = 0xA5, HOSTILE_RUNS = 2 };

/* Extreme sizes may need this much, and are then not run. */
enum { MOST_ARENA_BYTES = 1 << 28 };

/* Such an argument is neither copied nor changed. */
static bool is_vast(Array argument)
{
    return type_bytes(argument.type) >= 1 << 25;
}

void **guarded_inputs(const Trial *trial, bool at_end)
{
    Arena *arena = trial->cx->arena;
    void **inputs = NEW_ARRAY(arena, void *, trial->program.arguments.count);
    for (int i = 0; i < trial->program.arguments.count; i++) {
        Array argument = trial->program.arguments.at[i];
        size_t bytes = (size_t)type_bytes(argument.type);
        inputs[i] = is_vast(argument) ? (void *)argument.data : guarded_memory(arena, bytes, at_end);
        if (bytes && !is_vast(argument))
            memcpy(inputs[i], argument.data, bytes);
    }
    return inputs;
}

void **guarded_outputs(const Trial *trial, const tensel_program *program, bool at_end)
{
    void **outputs = NEW_ARRAY(trial->cx->arena, void *, trial->program.accuracies.count);
    for (int i = 0; i < trial->program.accuracies.count; i++) {
        const Type *type =
            program ? type_from_public(trial->cx, tensel_program_outputs(program).at[i].type) : trial->expected[i].type;
        size_t bytes = (size_t)type_bytes(type);
        outputs[i] = memset(guarded_memory(trial->cx->arena, bytes, at_end), UNWRITTEN, bytes);
    }
    return outputs;
}

/* Where buffers have pages of their own, the page after each becomes a guard. */
static void guard_buffers(const tensel_instance *instance)
{
    const Generated *generated = &instance->program->generated;
    for (int i = 0; i < generated->buffers.count && instance->program->model->isolates_buffers; i++) {
        int64_t end = round_up(generated->buffers.at[i].offset + generated->buffers.at[i].bytes, ISOLATION_BYTES);
        assert_int_equal(mprotect((char *)instance->arena + end, ISOLATION_BYTES, PROT_NONE), 0);
    }
}

/* The ends of each integer range, NaNs, booleans that are not 0 or 1, narrow integers that are not extended. */
static void fill_with_hostile_bytes(Random *random, const Type *type, uint8_t *data)
{
    static const uint8_t TOPS[] = {0x80, 0x7F, 0xFF, 0, 0x40}, RESTS[] = {0, 0xFF};
    int size = type_element_bytes(type);
    for (uint8_t *element = data, *end = data + type_bytes(type); element < end; element += size) {
        uint64_t choice = random_bits(random), bits[2] = {random_bits(random), choice};
        if (choice % 4 == 0) {
            memcpy(element, bits, (size_t)size);
        } else if (choice % 4 < 3) {
            memset(element, RESTS[bits[0] % COUNT_OF(RESTS)], (size_t)size);
            element[size - 1] = TOPS[choice / 4 % COUNT_OF(TOPS)];
        }
    }
}

/* Any results will do, and so will an error. */
static void run_on_hostile_bytes(const Trial *trial, tensel_instance *instance, void **inputs, void **outputs)
{
    Random random = {trial->seed};
    for (int run = 0; run < HOSTILE_RUNS; run++) {
        for (int i = 0; i < trial->program.arguments.count; i++)
            if (!is_vast(trial->program.arguments.at[i]))
                fill_with_hostile_bytes(&random, trial->program.arguments.at[i].type, inputs[i]);
        tensel_error_free(tensel_run(instance, (const void **)inputs, outputs));
    }
}

static const char *run_guarded(const Trial *trial, tensel_instance *instance, bool at_end, Bytes *results)
{
    Arena *arena = trial->cx->arena;
    void **inputs = guarded_inputs(trial, at_end), **outputs = guarded_outputs(trial, instance->program, at_end);
    size_t arena_bytes = tensel_program_arena_bytes(instance->program);
    instance->arena = memset(guarded_memory(arena, arena_bytes, at_end), at_end ? UNWRITTEN : 0xFF, arena_bytes);
    if (at_end)
        guard_buffers(instance);
    const char *problem = error_text(arena, tensel_run(instance, (const void **)inputs, outputs));
    for (int i = 0; i < trial->program.arguments.count && !problem; i++) {
        Array argument = trial->program.arguments.at[i];
        if (type_bytes(argument.type) && !is_vast(argument) &&
            memcmp(inputs[i], argument.data, (size_t)type_bytes(argument.type)) != 0)
            problem = arena_format(arena, "argument %d was written", i);
    }
    for (int i = 0; i < trial->program.accuracies.count && !problem; i++)
        if (!dims_equal(type_from_public(trial->cx, tensel_instance_outputs(instance).at[i].type)->shape,
                        trial->expected[i].type->shape))
            problem = arena_format(arena, "result %d has another shape", i);
    problem = problem ? problem : trial_compare_outputs(trial, outputs);
    for (int i = 0; i < trial->program.accuracies.count && !problem; i++) {
        size_t bytes = (size_t)type_bytes(trial->expected[i].type);
        if (results[i].size && memcmp(results[i].at, outputs[i], bytes) != 0)
            problem = arena_format(arena, "result %d depends on the threads", i);
        results[i] = (Bytes){arena_copy(arena, outputs[i], bytes), bytes};
    }
    if (!problem)
        run_on_hostile_bytes(trial, instance, inputs, outputs);
    if (at_end && instance->program->model->isolates_buffers)
        assert_int_equal(mprotect(instance->arena, arena_bytes, PROT_READ | PROT_WRITE), 0);
    return problem;
}

/* The second run also finds whatever the first has done to the constants. */
static const char *run_twice(const Trial *trial, const tensel_program *program)
{
    Bytes *results = NEW_ARRAY(trial->cx->arena, Bytes, trial->program.accuracies.count);
    const char *problem = NULL;
    for (int threads = 1; threads <= 3 && !problem; threads += 2) {
        tensel_instance *instance = NULL;
        problem = error_text(trial->cx->arena, tensel_instance_new(program, threads, &instance));
        problem = problem ? problem : run_guarded(trial, instance, threads == 1, results);
        tensel_instance_free(instance);
    }
    return problem;
}

static const char *compile_and_run(const Trial *trial, tensel_model *model, bool fold)
{
    const tensel_program *program = NULL;
    model->isolates_buffers = fold == trial->seed % 2;
    const char *problem = error_text(
        trial->cx->arena, tensel_compile(model, NULL, &(tensel_compile_options){.no_fold = !fold}, &program));
    if (trial->program.has_extreme_sizes && (problem || tensel_program_arena_bytes(program) > MOST_ARENA_BYTES))
        return NOT_TRIED;

    if (!problem && tensel_program_evaluator_ops(program) > 0 && !trial->program.needs_evaluator)
        return "some ops were left to the evaluator";
    return problem ? problem : run_twice(trial, program);
}

/* Evaluates what the code generator is given, so that a fault of the passes is told from one of its own. */
static const char *blame(const Trial *trial, bool fold, const char *problem)
{
    Op *module = trial_copy(trial);
    const char *earlier = NULL;
    if (!trial->program.has_extreme_sizes && prepare_for_codegen(trial->cx, module, fold) == STATUS_OK &&
        !op_holds(module, op_is_exchange))
        earlier = trial_compare_module(trial, module);
    return arena_format(trial->cx->arena, "%s folding: %s%s%s", fold ? "with" : "without", problem,
                        earlier ? "; after the passes already: " : "", earlier ? earlier : "");
}

static bool refuses_open_size(const char *problem)
{
    return strstr(problem, "on the data") || strstr(problem, "to follow from constants");
}

const char *check_machine_code(const Trial *trial)
{
    tensel_model *model = NULL;
    /* This puts a guard after each large constant, packed weight and thread's scratch. */
    tensel_load_options options = {.environment.allocator = {GUARDED_ALLOCATOR.allocate, GUARDED_ALLOCATOR.release}};
    const char *problem = error_text(
        trial->cx->arena, tensel_model_load_bytes("random.mlir", trial->text, strlen(trial->text), &options, &model));
    for (int fold = 0; fold < 2 && !problem; fold++) {
        problem = compile_and_run(trial, model, fold);
        if (trial->kind == PROGRAM_OF_OPEN_SIZES && problem && refuses_open_size(problem))
            problem = NOT_TRIED;
        if (problem && problem != NOT_TRIED)
            problem = blame(trial, fold, problem);
    }
    tensel_model_free(model);
    return problem;
}
