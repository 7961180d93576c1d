#include "job.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "fault.h"
#include "output.h"

enum { MOST_DIMENSIONS = 32 };

/* "NAME=FILE" or "FILE". A file that exists may have "=" in its path. */
static bool read_input(tensel_arrays *inputs, const char *word)
{
    const char *equals = strchr(word, '=');
    if (!equals || access(word, F_OK) == 0)
        return succeeded(tensel_arrays_read(inputs, word, NULL));
    char *name = strndup(word, (size_t)(equals - word));
    bool read = name ? succeeded(tensel_arrays_read(inputs, equals + 1, name)) : fail("out of memory");
    free(name);
    return read;
}

static bool set_constants(Job *job)
{
    tensel_environment environment = command_environment();
    tensel_arrays *constants = NULL;
    bool good = succeeded(tensel_arrays_new(&environment, &constants));
    for (int i = 0; good && i < job->options->constants.count; i++)
        good = read_input(constants, job->options->constants.at[i]);
    for (int i = 0; good && i < tensel_arrays_list(constants).count; i++)
        good = succeeded(tensel_model_set_constant(job->model, tensel_arrays_list(constants).at[i]));
    tensel_arrays_free(constants);
    return good;
}

bool job_load(Job *job)
{
    tensel_load_options load = {command_environment(), job->options->entry, .fetches = job->options->fetches.at,
                                .fetch_count = job->options->fetches.count, .per_replica = job->options->per_replica};
    if (job->options->platform_index >= 0)
        load.platform_index = &job->options->platform_index;
    return succeeded(tensel_model_load(job->options->file, &load, &job->model)) && set_constants(job);
}

/* "2x3"; nothing at all for a scalar. */
static bool parse_shape(const char *text, int64_t *sizes, int *rank)
{
    for (*rank = 0; *text; ++*rank) {
        if (*rank == MOST_DIMENSIONS || (*rank > 0 && *text++ != 'x') || !isdigit((unsigned char)*text))
            return false;
        char *end;
        sizes[*rank] = strtoll(text, &end, 10);
        text = end;
    }
    return true;
}

/* The position of the input that "NAME=..." names; -1 if there is none. */
static int input_named(tensel_tensors inputs, const char *word)
{
    const char *equals = strrchr(word, '=');
    for (int i = 0; equals && i < inputs.count; i++) {
        char position[32];
        snprintf(position, sizeof position, "arg%d=", i);
        size_t size = strlen(inputs.at[i].name);
        if ((word + size == equals && strncmp(word, inputs.at[i].name, size) == 0) || strstr(word, position) == word)
            return i;
    }
    return -1;
}

static bool make_up_inputs(Job *job, MakeUp make_up)
{
    tensel_tensors wanted = tensel_model_inputs(job->model);
    Words shapes = job->options->shapes;
    for (int k = 0; k < shapes.count; k++)
        if (input_named(wanted, shapes.at[k]) < 0)
            return fail("--shape %s names no input of the model", shapes.at[k]);
    for (int i = 0; i < wanted.count; i++) {
        tensel_tensor input = wanted.at[i];
        int64_t sizes[MOST_DIMENSIONS];
        for (int k = 0; k < shapes.count; k++) {
            if (input_named(wanted, shapes.at[k]) != i)
                continue;
            input.type.shape = sizes;
            if (!parse_shape(strrchr(shapes.at[k], '=') + 1, sizes, &input.type.rank))
                return fail("--shape %s should look like %s=1x224x224x3", shapes.at[k], input.name);
        }
        if (tensel_type_bytes(input.type) == SIZE_MAX)
            return fail("the shape of '%s' is open or too large; give --shape '%s=...' or --inputs", input.name,
                        input.name);
        if (!succeeded(make_up == MAKE_UP_RANDOM ? tensel_arrays_add_random(job->inputs, input, (uint64_t)i)
                                                 : tensel_arrays_add(job->inputs, input)))
            return false;
    }
    return true;
}

static bool list_buffers(const tensel_arrays *arrays, void ***buffers)
{
    tensel_tensors tensors = tensel_arrays_list(arrays);
    *buffers = calloc((size_t)tensors.count + 1, sizeof **buffers);
    for (int i = 0; *buffers && i < tensors.count; i++)
        (*buffers)[i] = tensors.at[i].data;
    return *buffers || fail("out of memory");
}

bool job_gather_inputs(Job *job, MakeUp make_up)
{
    const Options *options = job->options;
    tensel_environment environment = command_environment();
    bool good = succeeded(tensel_arrays_new(&environment, &job->inputs));
    for (int i = 0; good && i < options->archives.count; i++)
        good = succeeded(tensel_arrays_read(job->inputs, options->archives.at[i], NULL));
    for (int i = 0; good && i < options->inputs.count; i++)
        good = read_input(job->inputs, options->inputs.at[i]);
    if (good && make_up != MAKE_UP_NONE && options->archives.count + options->inputs.count == 0)
        good = make_up_inputs(job, make_up);
    else if (good && options->shapes.count)
        good = fail("--shape is for inputs that are made up, but these come from files");
    return good && succeeded(tensel_arrays_match(job->inputs, job->model)) &&
           list_buffers(job->inputs, &job->input_buffers);
}

static void drop_instance(Job *job)
{
    watch_for_faults(NULL);
    tensel_instance_free(job->instance);
    job->instance = NULL;
}

static tensel_error *compile(Job *job, const tensel_compile_options *options)
{
    drop_instance(job);
    return tensel_compile(job->model, tensel_arrays_list(job->inputs).at, options, &job->program);
}

/* A program for one device runs whole on each rank. */
static tensel_error *new_instance(Job *job)
{
    if (job->ranks && tensel_program_device_count(job->program) > 1)
        return tensel_instance_new_device(job->program, job->options->threads, ranks_network(job->ranks),
                                          &job->instance);
    return tensel_instance_new(job->program, job->options->threads, &job->instance);
}

static bool make_instance(Job *job)
{
    bool good = succeeded(new_instance(job));
    watch_for_faults(job->instance);
    return good;
}

bool job_compile(Job *job, tensel_compile_options options)
{
    return succeeded(compile(job, &options)) && make_instance(job);
}

static bool may_be_shape(tensel_type type)
{
    return (type.element == TENSEL_I32 || type.element == TENSEL_I64) && type.rank <= 2 &&
           tensel_type_bytes(type) <= MOST_DIMENSIONS * sizeof(int32_t);
}

/* Starts again with a fresh model, in which such inputs are constants. */
static bool fold_shapes(Job *job)
{
    tensel_arrays *given = job->inputs;
    tensel_tensors list = tensel_arrays_list(given);
    tensel_model_free(job->model);
    free(job->input_buffers);
    *job = (Job){job->options, job->ranks};
    bool good = job_load(job) && succeeded(tensel_arrays_new(NULL, &job->inputs));
    for (int i = 0; good && i < list.count; i++)
        good = succeeded(may_be_shape(list.at[i].type) ? tensel_model_set_constant(job->model, list.at[i])
                                                       : tensel_arrays_add(job->inputs, list.at[i]));
    tensel_arrays_free(given);
    return good && list_buffers(job->inputs, &job->input_buffers);
}

bool job_compile_for_values(Job *job, tensel_compile_options options)
{
    tensel_error *error = compile(job, &options);
    tensel_tensors inputs = tensel_arrays_list(job->inputs);
    bool has_shapes = false;
    for (int i = 0; i < inputs.count; i++)
        has_shapes |= may_be_shape(inputs.at[i].type);
    if (!error || !has_shapes)
        return succeeded(error) && make_instance(job);
    /* If the values do not help, the first error is the one about the model as it was given. */
    bool folded = fold_shapes(job);
    tensel_error *again = folded ? compile(job, &options) : NULL;
    tensel_error_free(again ? again : error);
    return again ? succeeded(error) : folded && make_instance(job);
}

bool job_allocate_outputs(Job *job)
{
    tensel_tensors outputs = tensel_program_outputs(job->program);
    bool good = succeeded(tensel_arrays_new(NULL, &job->outputs));
    for (int i = 0; good && i < outputs.count; i++)
        good = succeeded(tensel_arrays_add(job->outputs, outputs.at[i]));
    return good && list_buffers(job->outputs, &job->output_buffers);
}

bool job_run(const Job *job)
{
    return succeeded(tensel_run(job->instance, (const void *const *)job->input_buffers, job->output_buffers));
}

int job_finish(Job *job, bool success)
{
    free(job->input_buffers);
    free(job->output_buffers);
    tensel_arrays_free(job->inputs);
    tensel_arrays_free(job->outputs);
    drop_instance(job);
    tensel_model_free(job->model);
    ranks_leave(job->ranks, success);
    return success ? EXIT_SUCCESS : EXIT_FAILURE;
}
