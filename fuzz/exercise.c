#include "exercise.h"

#include <stdio.h>
#include <stdlib.h>

#include "sandbox.h"
#include "support/base.h"

enum { SMALL_BYTES = 256 << 10, MOST_TENSORS = 64, MOST_OPEN_RANK = 8, OPEN_SIZE = 2 };
enum { RUN_MILLISECONDS = 50, QUANTIZE_MILLISECONDS = 900 };

#define OUTPUT_FOLDER "memory://output"

typedef struct {
    Sandbox *sandbox;
    tensel_model *model;
    const tensel_tensor *types; /* of the inputs */
    tensel_tensors sample;      /* empty unless the model ran */
} Trial;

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

static Reached compile_and_run(Trial *trial, tensel_engine engine, tensel_arrays *arrays)
{
    const tensel_program *program;
    if (!succeeded(tensel_compile(trial->model, trial->types, &(tensel_compile_options){.engine = engine}, &program)))
        return REACHED_LOADED;
    tensel_instance *instance = NULL;
    void *inputs[MOST_TENSORS], *outputs[MOST_TENSORS];
    if (tensel_program_arena_bytes(program) > SMALL_BYTES ||
        !make_buffers(arrays, tensel_program_inputs(program), inputs) ||
        !make_buffers(arrays, tensel_program_outputs(program), outputs) ||
        !succeeded(tensel_instance_new(program, 1, &instance)))
        return REACHED_COMPILED;
    sandbox_start_timer(trial->sandbox, RUN_MILLISECONDS);
    bool finished = succeeded(tensel_run(instance, (const void *const *)inputs, outputs));
    sandbox_stop_timer(trial->sandbox);
    tensel_instance_free(instance);
    if (finished)
        trial->sample = (tensel_tensors){tensel_arrays_list(arrays).at, tensel_program_inputs(program).count};
    return finished ? REACHED_RUN : REACHED_COMPILED;
}

/* Each use has a few variants. */

static void evaluate(Trial trial, int variant)
{
    (void)variant;
    tensel_arrays *arrays;
    if (!succeeded(tensel_arrays_new(&trial.sandbox->environment, &arrays)))
        return;
    compile_and_run(&trial, TENSEL_ENGINE_REFERENCE, arrays);
    tensel_arrays_free(arrays);
}

static void append(void *stream, const char *bytes, size_t size)
{
    fwrite(bytes, 1, size, stream);
}

typedef struct {
    FILE *stream;
    char *bytes;
    size_t size;
} Written;

static tensel_sink start_writing(Written *written)
{
    written->stream = open_memstream(&written->bytes, &written->size);
    return (tensel_sink){append, written->stream};
}

/* What we have written must load. */
static void read_back(const Trial *trial, Written *written, tensel_format format, tensel_error *of_writing)
{
    fclose(written->stream);
    tensel_load_options options = {trial->sandbox->environment};
    tensel_model *model = NULL;
    tensel_error *error = !succeeded(of_writing) ? NULL
                          : tensel_format_extension(format)
                              ? tensel_model_load_bytes("output", written->bytes, written->size, &options, &model)
                              : tensel_model_load(OUTPUT_FOLDER, &options, &model);
    if (error && tensel_error_cause(error) != TENSEL_ERROR_OUT_OF_MEMORY) {
        fprintf(stderr, "the written %s does not load: %s", tensel_format_name(format), tensel_error_text(error));
        abort();
    }
    tensel_error_free(error);
    tensel_model_free(model);
    free(written->bytes);
}

static const tensel_convert_options CONVERSIONS[] = {
    {TENSEL_FORMAT_MLIR, .print_locations = true},
    {TENSEL_FORMAT_BYTECODE, .to_stablehlo = true},
    {TENSEL_FORMAT_TFLITE},
    {TENSEL_FORMAT_TFLITE, .devices = "gpu,cpu"},
    {TENSEL_FORMAT_SAVED_MODEL, OUTPUT_FOLDER},
};

static void convert(Trial trial, int variant)
{
    Written written;
    tensel_error *error = tensel_convert(trial.model, trial.types, &CONVERSIONS[variant], start_writing(&written));
    read_back(&trial, &written, CONVERSIONS[variant].format, error);
}

static bool give_sample(void *trial, tensel_tensors *tensors)
{
    *tensors = ((Trial *)trial)->sample;
    ((Trial *)trial)->sample.count = 0;
    return true;
}

static const tensel_quantize_options QUANTIZATIONS[] = {
    {TENSEL_QUANTIZE_INT8, TENSEL_FORMAT_TFLITE},
    {TENSEL_QUANTIZE_INT8, TENSEL_FORMAT_MLIR},
    {TENSEL_QUANTIZE_DYNAMIC, TENSEL_FORMAT_TFLITE},
    {TENSEL_QUANTIZE_WEIGHT_INT4, TENSEL_FORMAT_TFLITE},
};

static void quantize(Trial trial, int variant)
{
    tensel_quantize_options options = QUANTIZATIONS[variant];
    options.samples = (tensel_samples){trial.sample.count ? give_sample : NULL, &trial};
    options.threads = 1;
    Written written;
    sandbox_start_timer(trial.sandbox, QUANTIZE_MILLISECONDS);
    tensel_error *error = tensel_quantize(trial.model, trial.types, &options, start_writing(&written));
    sandbox_stop_timer(trial.sandbox);
    read_back(&trial, &written, options.format, error);
}

static void export_c(Trial trial, int variant)
{
    (void)variant;
    succeeded(tensel_export_c(trial.model, trial.types, NULL, &(tensel_export_sinks){0}));
}

static void inspect(Trial trial, int variant)
{
    succeeded(tensel_inspect(trial.model, trial.types, NULL, (tensel_inspect_format)variant, (tensel_sink){0}));
}

static const struct {
    void (*use)(Trial trial, int variant);
    unsigned variants;
} USES[] = {
    {evaluate, 1}, {convert, COUNT_OF(CONVERSIONS)},       {quantize, COUNT_OF(QUANTIZATIONS)},
    {export_c, 1}, {inspect, TENSEL_INSPECT_GRAPHVIZ + 1},
};

static bool is_chosen(unsigned choice, unsigned option, unsigned count)
{
    return choice == EVERY_USE || choice % count == option;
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

static Reached use_model(Sandbox *sandbox, tensel_model *model, unsigned choice)
{
    tensel_tensors declared = tensel_model_inputs(model);
    tensel_tensor chosen[MOST_TENSORS];
    int64_t shapes[MOST_TENSORS][MOST_OPEN_RANK];
    Trial trial = {sandbox, model, declared.count <= MOST_TENSORS ? chosen : NULL};
    for (int i = 0; trial.types && i < declared.count; i++)
        chosen[i] = (tensel_tensor){.type = with_sizes_chosen(declared.at[i].type, shapes[i])};

    tensel_arrays *arrays;
    if (!succeeded(tensel_arrays_new(&sandbox->environment, &arrays)))
        return REACHED_LOADED;
    Reached reached = compile_and_run(&trial, TENSEL_ENGINE_NATIVE, arrays);
    for (unsigned i = 0; i < COUNT_OF(USES); i++)
        for (unsigned variant = 0; variant < USES[i].variants; variant++)
            if (is_chosen(choice, i + variant * COUNT_OF(USES), USES[i].variants * COUNT_OF(USES)))
                USES[i].use(trial, (int)variant);
    tensel_arrays_free(arrays);
    return reached;
}

static void run_passes(const Sandbox *sandbox, unsigned choice)
{
    for (int i = 0; i < tensel_pass_count(); i++) {
        const char *name = tensel_pass_at(i).name;
        tensel_optimize_options options = {sandbox->environment, &name, 1, .allow_unregistered_dialects = true};
        if (is_chosen(choice, (unsigned)i, (unsigned)tensel_pass_count()))
            succeeded(tensel_optimize(INPUT_PATH, &options, (tensel_sink){0}));
    }
}

Reached exercise_model(const char *input, size_t size, unsigned choice)
{
    Sandbox sandbox = {0};
    sandbox_open(&sandbox, input, size);
    tensel_model *model = NULL;
    bool loaded = succeeded(tensel_model_load(INPUT_PATH, &(tensel_load_options){sandbox.environment}, &model));
    Reached reached = loaded ? use_model(&sandbox, model, choice) : REACHED_NOTHING;
    tensel_model_free(model);
    run_passes(&sandbox, choice);
    sandbox_close(&sandbox);
    return reached;
}

Reached exercise_arrays(const char *input, size_t size, unsigned choice)
{
    (void)choice;
    Sandbox sandbox = {0};
    sandbox_open(&sandbox, input, size);
    tensel_arrays *arrays = NULL;
    bool loaded = succeeded(tensel_arrays_new(&sandbox.environment, &arrays)) &&
                  succeeded(tensel_arrays_read(arrays, INPUT_PATH, NULL));
    if (loaded) {
        succeeded(tensel_arrays_describe(arrays, (tensel_sink){0}));
        succeeded(tensel_arrays_write(arrays, "memory://output.npz"));
        succeeded(tensel_arrays_write(arrays, "memory://output.safetensors"));
    }
    tensel_arrays_free(arrays);
    sandbox_close(&sandbox);
    return loaded ? REACHED_LOADED : REACHED_NOTHING;
}
