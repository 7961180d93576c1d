/* Loading, compiling and running. */
#pragma once

#include "tensel/tensor.h"

/* A model as it was read. Several threads may use one at once. */
typedef struct tensel_model tensel_model;

typedef struct {
    tensel_environment environment;
    /* The function or signature to run. NULL: "main", "serving_default" or the only public one; in a file of tests,
     * whose public functions take and return nothing, all of them in turn. */
    const char *entry;
    /* For an export for several platforms: the CPU's place in their list. NULL: it is worked out from the code, with a
     * warning where that is a guess that matters. */
    const int *platform_index;
    /* A GraphDef's outputs, each "node" or "node:1". With none, they are the nodes that nothing consumes. */
    const char *const *fetches;
    int fetch_count;
    /* For a module of several replicas, as pmap makes: every input and output gets a first axis with an entry
     * for each. */
    bool per_replica;
    TENSEL_RESERVED;
} tensel_load_options;

/* The format is recognised by the content. A SavedModel is named by its folder. The path "-" is standard input. The
 * file must not be changed in place while the model lives. */
TENSEL_API tensel_error *tensel_model_load(const char *path, const tensel_load_options *options, tensel_model **model);
/* The bytes must outlive the model. `name` stands for them in messages. */
TENSEL_API tensel_error *tensel_model_load_bytes(const char *name, const void *bytes, size_t size,
                                                 const tensel_load_options *options, tensel_model **model);
/* With its programs. Free their instances first. */
TENSEL_API void tensel_model_free(tensel_model *model);

/* Tuples are flattened, and a token is an empty tensor of booleans. Inputs without a name of their own are "arg0",
 * "arg1", ...; outputs are "result0", "result1", ... */
TENSEL_API tensel_tensors tensel_model_inputs(const tensel_model *model);
TENSEL_API tensel_tensors tensel_model_outputs(const tensel_model *model);
/* Whether the model says that its caller has no use for that input after a run, as JAX's donate_argnums does. tensel
 * itself never writes to an input. */
TENSEL_API bool tensel_model_input_is_donated(const tensel_model *model, int input);

/* Folds a copy of `value` into the model, in place of the input that it names; the inputs after that one move up. It is
 * then packed as weights are, and may decide shapes. Programs that were compiled before keep their inputs. */
TENSEL_API tensel_error *tensel_model_set_constant(tensel_model *model, tensel_tensor value);

/* A model compiled for one set of input shapes. It never changes, and belongs to its model. */
typedef struct tensel_program tensel_program;

typedef enum {
    TENSEL_ENGINE_NATIVE,   /* machine code; on a processor without AVX2 and FMA, a warning and the other engine */
    TENSEL_ENGINE_REFERENCE /* a plain, slow evaluator */
} tensel_engine;

typedef struct {
    tensel_engine engine;
    bool no_fold; /* leave computations on constants to run time */
    bool profile; /* time each kernel, for tensel_instance_write_profile */
    /* Saves a copy of the model, which afterwards has only its signature and its programs, even if compiling fails. */
    bool consume_model;
    TENSEL_RESERVED;
} tensel_compile_options;

/* `inputs` has a tensor for each of the model's inputs, of which only the type counts. It may be NULL where the model
 * leaves no shape open. The same types and options give the same program again, without compiling. */
TENSEL_API tensel_error *tensel_compile(tensel_model *model, const tensel_tensor *inputs,
                                        const tensel_compile_options *options, const tensel_program **program);

/* As the model's, with every shape known. Where an output's size depends on the data, this is its bound. */
TENSEL_API tensel_tensors tensel_program_inputs(const tensel_program *program);
TENSEL_API tensel_tensors tensel_program_outputs(const tensel_program *program);
/* The memory that an instance holds for intermediate values. */
TENSEL_API size_t tensel_program_arena_bytes(const tensel_program *program);
/* How many ops the program leaves to the reference evaluator, checks aside. */
TENSEL_API int tensel_program_evaluator_ops(const tensel_program *program);

/* The memory, worker threads and variables to run a program. It serves one thread at a time: to run a program from
 * several, give each an instance. */
typedef struct tensel_instance tensel_instance;

#define TENSEL_MAX_THREADS 1024

/* `threads` counts the caller; 0 means the cores that the process may use. */
TENSEL_API tensel_error *tensel_instance_new(const tensel_program *program, int threads, tensel_instance **instance);
TENSEL_API void tensel_instance_free(tensel_instance *instance);

/* From now on its runs watch `cancellation`, which may be NULL, in place of the one in the model's environment. */
TENSEL_API void tensel_instance_set_cancellation(tensel_instance *instance, const tensel_cancellation *cancellation);

/* Takes a buffer for each input and output of the program, aligned for its elements; 64 bytes is fastest. No output
 * may overlap another buffer. Machine code neither copies the buffers nor allocates, but for starting the worker
 * threads when they are first needed. The evaluator does both, and serves one thread of a model at a time. A failed
 * check or assertion is an error. */
TENSEL_API tensel_error *tensel_run(tensel_instance *instance, const void *const *inputs, void *const *outputs);

/* The outputs' names and types after the last successful run. An output whose size depends on the data lies dense at
 * that shape, at the start of its buffer. */
TENSEL_API tensel_tensors tensel_instance_outputs(const tensel_instance *instance);

/* The variables that the model writes. They last from one run to the next, and a failed run leaves them as they were.
 * Their data may be read and changed between runs, but each run moves it. */
TENSEL_API tensel_tensors tensel_instance_state(const tensel_instance *instance);
/* Gives them their initial values again. */
TENSEL_API void tensel_instance_reset(tensel_instance *instance);
