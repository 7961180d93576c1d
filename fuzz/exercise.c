#include "exercise.h"

#include <assert.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "folder.h"
#include "tensel/tensel.h"

enum { MEMORY_CAP = 64 << 20, SMALL_BYTES = 256 << 10, RUN_NANOSECONDS = 100 * 1000 * 1000 };
enum { MOST_TENSORS = 64, MOST_OPEN_RANK = 8, OPEN_SIZE = 2 };

#define PATH "memory://input"

typedef struct {
    tensel_environment environment;
    atomic_size_t used;
} Sandbox;

static bool succeeded(tensel_error *error)
{
    assert(!error || *tensel_error_text(error));
    tensel_error_free(error);
    return !error;
}

static void *allocate(void *user, size_t size)
{
    Sandbox *sandbox = user;
    void *memory = NULL;
    if (size > MEMORY_CAP || sandbox->used + size > MEMORY_CAP || posix_memalign(&memory, 64, size) != 0)
        return NULL;
    sandbox->used += size;
    return memory;
}

static void release(void *user, void *memory, size_t size)
{
    ((Sandbox *)user)->used -= size;
    free(memory);
}

static void open_sandbox(Sandbox *sandbox, const char *input, size_t size)
{
    tensel_environment *environment = &sandbox->environment;
    environment->allocator = (tensel_allocator){allocate, release, sandbox};
    if (!succeeded(tensel_file_systems_new(environment, &environment->file_systems)))
        abort();
    Member members[MOST_MEMBERS];
    int count = list_members(input, size, members);
    for (int i = 0; i < count; i++) {
        char path[sizeof PATH + sizeof members];
        snprintf(path, sizeof path, PATH "/%s", members[i].name);
        succeeded(tensel_write_file(environment, path, input + members[i].offset, members[i].size));
    }
    if (!count)
        succeeded(tensel_write_file(environment, PATH, input, size));
}

static void close_sandbox(Sandbox *sandbox)
{
    tensel_file_systems_free(sandbox->environment.file_systems);
    assert(sandbox->used == 0 && "memory was not released");
}

static void on_timer(int signal, siginfo_t *information, void *context)
{
    (void)signal;
    (void)context;
    tensel_cancel(information->si_value.sival_ptr);
}

/* A model may loop for ever, but must stop when it is told to. libFuzzer keeps SIGALRM for itself. */
static bool run_briefly(tensel_instance *instance, void **inputs, void **outputs)
{
    tensel_cancellation cancellation = {0};
    struct sigevent event = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGVTALRM};
    event.sigev_value.sival_ptr = &cancellation;
    timer_t timer;
    sigaction(SIGVTALRM, &(struct sigaction){.sa_sigaction = on_timer, .sa_flags = SA_SIGINFO | SA_RESTART}, NULL);
    if (timer_create(CLOCK_MONOTONIC, &event, &timer) != 0)
        abort();
    tensel_instance_set_cancellation(instance, &cancellation);
    timer_settime(timer, 0, &(struct itimerspec){.it_value.tv_nsec = RUN_NANOSECONDS}, NULL);
    bool finished = succeeded(tensel_run(instance, (const void *const *)inputs, outputs));
    timer_delete(timer);
    return finished;
}

/* False if the tensors are too many or too large for a short run. */
static bool make_buffers(tensel_arrays *arrays, tensel_tensors tensors, void **buffers)
{
    for (int i = 0; i < tensors.count; i++) {
        if (i == MOST_TENSORS || tensel_type_bytes(tensors.at[i].type) > SMALL_BYTES ||
            !succeeded(tensel_arrays_add_random(arrays, tensors.at[i], (uint64_t)i)))
            return false;
        tensel_tensors list = tensel_arrays_list(arrays);
        buffers[i] = list.at[list.count - 1].data;
    }
    return true;
}

static Reached compile_and_run(Sandbox *sandbox, tensel_model *model, const tensel_tensor *types, tensel_engine engine)
{
    const tensel_program *program;
    if (!succeeded(tensel_compile(model, types, &(tensel_compile_options){.engine = engine}, &program)))
        return REACHED_LOADED;
    tensel_arrays *arrays = NULL;
    tensel_instance *instance = NULL;
    void *inputs[MOST_TENSORS], *outputs[MOST_TENSORS];
    bool finished = tensel_program_arena_bytes(program) <= SMALL_BYTES &&
                    succeeded(tensel_arrays_new(&sandbox->environment, &arrays)) &&
                    make_buffers(arrays, tensel_program_inputs(program), inputs) &&
                    make_buffers(arrays, tensel_program_outputs(program), outputs) &&
                    succeeded(tensel_instance_new(program, 1, &instance)) && run_briefly(instance, inputs, outputs);
    tensel_instance_free(instance);
    tensel_arrays_free(arrays);
    return finished ? REACHED_RUN : REACHED_COMPILED;
}

static tensel_type with_sizes_chosen(tensel_type type, int64_t shape[MOST_OPEN_RANK])
{
    if (type.rank > MOST_OPEN_RANK)
        return type;
    int rank = type.rank == TENSEL_DYNAMIC ? 1 : type.rank;
    for (int i = 0; i < rank; i++)
        shape[i] = type.rank == TENSEL_DYNAMIC || type.shape[i] == TENSEL_DYNAMIC ? OPEN_SIZE : type.shape[i];
    return (tensel_type){type.element, rank, shape};
}

static Reached use_model(Sandbox *sandbox, tensel_model *model)
{
    tensel_tensors declared = tensel_model_inputs(model);
    tensel_tensor chosen[MOST_TENSORS];
    int64_t shapes[MOST_TENSORS][MOST_OPEN_RANK];
    const tensel_tensor *types = declared.count <= MOST_TENSORS ? chosen : NULL;
    for (int i = 0; types && i < declared.count; i++)
        chosen[i] = (tensel_tensor){.type = with_sizes_chosen(declared.at[i].type, shapes[i])};

    tensel_sink nowhere = {0};
    succeeded(tensel_convert(model, types, &(tensel_convert_options){.print_locations = true}, nowhere));
    Reached reached = compile_and_run(sandbox, model, types, TENSEL_ENGINE_NATIVE);
    if (reached == REACHED_LOADED) /* the others start with the same passes */
        return reached;
    compile_and_run(sandbox, model, types, TENSEL_ENGINE_REFERENCE);
    tensel_convert_options portable = {TENSEL_FORMAT_BYTECODE, .to_stablehlo = true}, lite = {TENSEL_FORMAT_TFLITE};
    succeeded(tensel_convert(model, types, &portable, nowhere));
    succeeded(tensel_convert(model, types, &lite, nowhere));
    return reached;
}

Reached exercise_model(const char *input, size_t size)
{
    Sandbox sandbox = {0};
    open_sandbox(&sandbox, input, size);
    tensel_model *model = NULL;
    bool loaded = succeeded(tensel_model_load(PATH, &(tensel_load_options){sandbox.environment}, &model));
    Reached reached = loaded ? use_model(&sandbox, model) : REACHED_NOTHING;
    tensel_model_free(model);
    close_sandbox(&sandbox);
    return reached;
}

Reached exercise_arrays(const char *input, size_t size)
{
    Sandbox sandbox = {0};
    open_sandbox(&sandbox, input, size);
    tensel_arrays *arrays = NULL;
    bool loaded = succeeded(tensel_arrays_new(&sandbox.environment, &arrays)) &&
                  succeeded(tensel_arrays_read(arrays, PATH, NULL));
    if (loaded) {
        succeeded(tensel_arrays_describe(arrays, (tensel_sink){0}));
        succeeded(tensel_arrays_write(arrays, "memory://output.npz"));
        succeeded(tensel_arrays_write(arrays, "memory://output.safetensors"));
    }
    tensel_arrays_free(arrays);
    close_sandbox(&sandbox);
    return loaded ? REACHED_LOADED : REACHED_NOTHING;
}
