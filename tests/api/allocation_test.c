/* Running out of memory anywhere is an error that leaks nothing, and the same call succeeds when it is made again. So
 * is being cancelled.
 *
 * A session is a list of calls. It is played once for each chunk that it takes from the allocator, with that one
 * refused. Chunks are few, so it is also played once for each place in the library that asks an arena for memory. */
#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "api/client.h"

#define LAYERS TESTS_FOLDER "/api/Inputs/layers.mlir"
#define TENSORFLOW TESTS_FOLDER "/format/tensorflow/Inputs/"

enum { PLACE_SLOTS = 1 << 18, MOST_INPUTS = 4, MOST_CALLS = 12 };

typedef struct {
    bool is_armed, has_fired;
    bool is_thorough;              /* a place counts anew at each depth of the stack, which stands for the way to it */
    uintptr_t places[PLACE_SLOTS]; /* a hash table of those that have failed */
} Saboteur;

/* NOLINTNEXTLINE(cppcoreguidelines-avoid-non-const-global-variables): the wrappers have no other way to it */
static _Thread_local Saboteur *saboteur;

static void fail_if_new(Arena *arena, const void *code, const void *frame);

/* NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming): the linker's names */
#define WRAP(Result, function, parameters, arguments)                                                                  \
    __typeof__(function) __real_##function, __wrap_##function;                                                         \
    Result __wrap_##function parameters                                                                                \
    {                                                                                                                  \
        fail_if_new(arena, __builtin_return_address(0), __builtin_frame_address(0));                                   \
        return __real_##function arguments;                                                                            \
    }
WRAP(void *, arena_allocate, (Arena * arena, size_t count, size_t size), (arena, count, size))
WRAP(void *, arena_allocate_blob, (Arena * arena, size_t size), (arena, size))
WRAP(void *, arena_copy, (Arena * arena, const void *memory, size_t size), (arena, memory, size))
WRAP(void *, arena_grow, (Arena * arena, void *at, int *capacity, size_t size), (arena, at, capacity, size))
WRAP(void, arena_on_free, (Arena * arena, void (*cleanup)(void *), void *argument), (arena, cleanup, argument))
/* NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming) */

static void fail_if_new(Arena *arena, const void *code, const void *frame)
{
    if (!saboteur || !saboteur->is_armed)
        return;
    uintptr_t place = hash_combine((uintptr_t)code, saboteur->is_thorough ? (uintptr_t)frame : 0) | 1;
    size_t slot = place / 2 % PLACE_SLOTS;
    for (; saboteur->places[slot]; slot = (slot + 1) % PLACE_SLOTS)
        if (saboteur->places[slot] == place)
            return;
    saboteur->places[slot] = place;
    saboteur->is_armed = false;
    saboteur->has_fired = true;
    __real_arena_allocate_blob(arena, SIZE_MAX);
}

typedef struct {
    const char *path;
    tensel_environment environment;
    tensel_model *model;
    tensel_arrays *inputs, *outputs;
    const tensel_program *program;
    tensel_instance *instance;
    tensel_engine engine;
    char written[1 << 16]; /* by the latest call, as far as it fits */
    size_t written_size;
    char *file; /* that the model was loaded from */
    bool has_given_samples;
} Session;

typedef tensel_error *Call(Session *session);

static void keep(void *user, const char *bytes, size_t size)
{
    Session *session = user;
    size = (size_t)min64((int64_t)size, (int64_t)(sizeof session->written - session->written_size));
    memcpy(session->written + session->written_size, bytes, size);
    session->written_size += size;
}

static tensel_sink fresh_sink(Session *session)
{
    session->written_size = 0;
    return (tensel_sink){keep, session};
}

static const tensel_tensor *inputs_of(const Session *session)
{
    return tensel_arrays_list(session->inputs).at;
}

/* Open sizes are 2. */
static tensel_error *make_up(Session *session, tensel_tensors tensors, tensel_arrays **arrays)
{
    tensel_arrays_free(*arrays);
    *arrays = NULL;
    tensel_error *error = tensel_arrays_new(&session->environment, arrays);
    for (int i = 0; !error && i < tensors.count; i++) {
        tensel_tensor tensor = tensors.at[i];
        int64_t shape[MAX_RANK];
        tensor.type.rank = (int)max64(tensor.type.rank, 0);
        for (int axis = 0; axis < tensor.type.rank; axis++)
            shape[axis] = tensor.type.shape[axis] == TENSEL_DYNAMIC ? 2 : tensor.type.shape[axis];
        tensor.type.shape = shape;
        error = tensel_arrays_add_random(*arrays, tensor, (uint64_t)i);
    }
    return error;
}

static tensel_error *load(Session *session)
{
    return tensel_model_load(session->path, &(tensel_load_options){session->environment}, &session->model);
}

static tensel_error *load_what_was_written(Session *session)
{
    tensel_model_free(session->model);
    free(session->file);
    session->file = memcpy(malloc(session->written_size), session->written, session->written_size);
    return tensel_model_load_bytes("written", session->file, session->written_size,
                                   &(tensel_load_options){session->environment}, &session->model);
}

static tensel_error *make_inputs(Session *session)
{
    return make_up(session, tensel_model_inputs(session->model), &session->inputs);
}

static tensel_error *compile(Session *session)
{
    tensel_error *error = tensel_compile(session->model, inputs_of(session), &(tensel_compile_options){session->engine},
                                         &session->program);
    return error ? error : make_up(session, tensel_program_outputs(session->program), &session->outputs);
}

static tensel_error *instantiate(Session *session)
{
    return tensel_instance_new(session->program, 2, &session->instance);
}

static tensel_error *run(Session *session)
{
    const void *inputs[MOST_INPUTS];
    void *outputs[MOST_INPUTS];
    for (int i = 0; i < tensel_arrays_list(session->inputs).count; i++)
        inputs[i] = inputs_of(session)[i].data;
    for (int i = 0; i < tensel_arrays_list(session->outputs).count; i++)
        outputs[i] = tensel_arrays_list(session->outputs).at[i].data;
    return tensel_run(session->instance, inputs, outputs);
}

static tensel_error *describe(Session *session)
{
    return tensel_arrays_describe(session->outputs, fresh_sink(session));
}

static tensel_error *convert(Session *session, tensel_convert_options options)
{
    return tensel_convert(session->model, inputs_of(session), &options, fresh_sink(session));
}

static tensel_error *write_text(Session *session)
{
    return convert(session, (tensel_convert_options){TENSEL_FORMAT_MLIR, .print_locations = true});
}

static tensel_error *write_bytecode(Session *session)
{
    return convert(session, (tensel_convert_options){TENSEL_FORMAT_BYTECODE, .to_stablehlo = true});
}

static tensel_error *write_tflite(Session *session)
{
    return convert(session, (tensel_convert_options){TENSEL_FORMAT_TFLITE, .devices = "gpu,cpu"});
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    (void)status, (void)kind, (void)place;
    return remove(path);
}

static tensel_error *pass_through_saved_model(Session *session)
{
    char parent[64], folder[sizeof parent + 8]; /* the same each time, since locations name it */
    (void)snprintf(parent, sizeof parent, "/tmp/tensel-allocation-%d", (int)getpid());
    assert_int_equal(mkdir(parent, 0700), 0);
    (void)snprintf(folder, sizeof folder, "%s/saved", parent);
    tensel_model *read = NULL;
    tensel_error *error = convert(session, (tensel_convert_options){TENSEL_FORMAT_SAVED_MODEL, .folder = folder});
    error = error ? error : tensel_model_load(folder, &(tensel_load_options){session->environment}, &read);
    if (!error) {
        tensel_model_free(session->model);
        session->model = read;
    }
    (void)nftw(folder, remove_entry, 4, FTW_DEPTH | FTW_PHYS);
    assert_int_equal(rmdir(parent), 0); /* no draft is left */
    return error;
}

static tensel_error *write_c(Session *session)
{
    tensel_sink sink = fresh_sink(session);
    return tensel_export_c(session->model, inputs_of(session), NULL, &(tensel_export_sinks){sink, sink, sink});
}

static tensel_error *inspect(Session *session)
{
    return tensel_inspect(session->model, inputs_of(session), NULL, TENSEL_INSPECT_JSON, fresh_sink(session));
}

static bool give_samples(void *user, tensel_tensors *tensors)
{
    Session *session = user;
    if (!session->has_given_samples)
        *tensors = tensel_arrays_list(session->inputs);
    return session->has_given_samples = true;
}

static tensel_error *quantize(Session *session)
{
    session->has_given_samples = false;
    tensel_quantize_options options = {.format = TENSEL_FORMAT_TFLITE,
                                       .samples = {give_samples, session},
                                       .ranges = TENSEL_RANGES_MIN_MAX,
                                       .threads = 1};
    return tensel_quantize(session->model, inputs_of(session), &options, fresh_sink(session));
}

static tensel_error *pass_through_files(Session *session)
{
    static const char *const EXTENSIONS[] = {"npz", "npy", "safetensors"};
    tensel_error *error = make_up(session, (tensel_tensors){0}, &session->outputs);
    error = error ? error : tensel_arrays_read(session->outputs, TESTS_FOLDER "/../examples/digits/samples.npz", NULL);
    for (int i = 0; !error && i < COUNT_OF(EXTENSIONS); i++) {
        char path[64];
        (void)snprintf(path, sizeof path, "/tmp/tensel-allocation-%d.%s", (int)getpid(), EXTENSIONS[i]);
        error = tensel_arrays_write(session->inputs, path);
        error = error ? error : tensel_arrays_read(session->outputs, path, NULL);
        unlink(path);
    }
    return error ? error : tensel_arrays_match(session->inputs, session->model);
}

typedef struct {
    const char *name, *path;
    Call *calls[MOST_CALLS];
    tensel_engine engine;
} Script;

#define RUN compile, instantiate, run, describe

static const Script SCRIPTS[] = {
    {"machine code", LAYERS, {load, make_inputs, RUN}},
    {"the evaluator", LAYERS, {load, make_inputs, RUN}, TENSEL_ENGINE_REFERENCE},
    {"devices", TESTS_FOLDER "/api/Inputs/devices.mlir", {load, make_inputs, RUN}},
    {"devices in the evaluator",
     TESTS_FOLDER "/api/Inputs/devices.mlir",
     {load, make_inputs, RUN},
     TENSEL_ENGINE_REFERENCE},
    {"text", LAYERS, {load, make_inputs, write_text, load_what_was_written, inspect}},
    {"bytecode", LAYERS, {load, make_inputs, write_bytecode, load_what_was_written, write_text}},
    {".tflite", LAYERS, {load, make_inputs, write_tflite, load_what_was_written, RUN}},
    {"quantization", LAYERS, {load, make_inputs, quantize, load_what_was_written, write_bytecode}},
    {"C", LAYERS, {load, make_inputs, write_c}},
    {"arrays", LAYERS, {load, make_inputs, pass_through_files, describe}},
    {"a SavedModel", TENSORFLOW "signatures", {load, make_inputs, RUN}},
    {"a written SavedModel", TENSORFLOW "signatures", {load, make_inputs, pass_through_saved_model, write_bytecode}},
    {"a GraphDef", TENSORFLOW "loop.pbtxt", {load, make_inputs, write_bytecode}},
};

/* Returns a hash of what the last call wrote. */
static uint64_t play(const Script *script, Ledger *ledger)
{
    Session *session = calloc(1, sizeof *session);
    *session = (Session){
        script->path, {counting_allocator(ledger), .cancellation = ledger->cancellation}, .engine = script->engine};
    int free_descriptor = dup(STDIN_FILENO), errors = 0;
    close(free_descriptor);
    for (Call *const *call = script->calls; *call; call++) {
        tensel_error *error = (*call)(session);
        if (!error)
            continue;
        tensel_cause cause = tensel_error_cause(error);
        assert_error(error, ledger->cancellation ? "cancelled" : "out of memory");
        assert_int_equal(cause, ledger->cancellation ? TENSEL_ERROR_CANCELLED : TENSEL_ERROR_OUT_OF_MEMORY);
        if (ledger->cancellation)
            tensel_cancellation_reset(ledger->cancellation);
        assert_success((*call)(session));
        errors++;
    }
    if (!ledger->cancellation) /* which may come too late */
        assert_int_equal(errors, ledger->failing ? ledger->allocations >= ledger->failing : saboteur->has_fired);

    uint64_t hash = hash_bytes(0, session->written, session->written_size);
    tensel_instance_free(session->instance);
    tensel_model_free(session->model);
    tensel_arrays_free(session->inputs);
    tensel_arrays_free(session->outputs);
    free(session->file);
    free(session);
    assert_int_equal(ledger->outstanding, 0);
    assert_int_equal(fcntl(free_descriptor, F_GETFD), -1);
    return hash;
}

static void any_request_may_fail(void **state)
{
    const Script *script = *state;
    saboteur->is_armed = saboteur->has_fired = false;
    Ledger clean = {0};
    uint64_t expected = play(script, &clean);
    for (int failing = 1; failing <= clean.allocations; failing++) {
        assert_int_equal(play(script, &(Ledger){.failing = failing}), expected);
        if (failing % 4 == 0 || saboteur->is_thorough)
            assert_int_equal(play(script, &(Ledger){.failing = failing, .cancellation = &(tensel_cancellation){0}}),
                             expected);
    }

    int places = -1;
    do {
        saboteur->is_armed = true;
        saboteur->has_fired = false;
        assert_int_equal(play(script, &(Ledger){0}), expected);
        places++;
    } while (saboteur->has_fired);
    assert_true(places > 0);
    print_message("%d chunks, %d new places\n", clean.allocations, places);
}

int main(void)
{
    alarm(600); /* a thread that is left waiting would otherwise hang this */
    struct CMUnitTest tests[COUNT_OF(SCRIPTS)];
    for (int i = 0; i < COUNT_OF(SCRIPTS); i++)
        tests[i] = (struct CMUnitTest){SCRIPTS[i].name, any_request_may_fail, .initial_state = (void *)&SCRIPTS[i]};
    saboteur = calloc(1, sizeof *saboteur);
    saboteur->is_thorough = getenv("TENSEL_THOROUGH");
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    free(saboteur);
    return failures;
}
