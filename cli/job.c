#include "job.h"

#include <stdlib.h>

#include "fault.h"
#include "output.h"

bool job_load(Job *job)
{
    tensel_load_options load = {command_environment(), job->options->entry, .fetches = job->options->fetches.at,
                                .fetch_count = job->options->fetches.count, .per_replica = job->options->per_replica};
    if (job->options->platform_index >= 0)
        load.platform_index = &job->options->platform_index;
    return succeeded(tensel_model_load(job->options->file, &load, &job->model)) &&
           set_constants(job->options, job->model);
}

static bool list_buffers(const tensel_arrays *arrays, void ***buffers)
{
    tensel_tensors tensors = tensel_arrays_list(arrays);
    free(*buffers);
    *buffers = calloc((size_t)tensors.count + 1, sizeof **buffers);
    for (int i = 0; *buffers && i < tensors.count; i++)
        (*buffers)[i] = tensors.at[i].data;
    return *buffers || fail("out of memory");
}

bool job_gather_inputs(Job *job, MakeUp make_up)
{
    return gather_inputs(job->options, job->model, make_up, &job->inputs) &&
           list_buffers(job->inputs, &job->input_buffers);
}

bool job_gather_shapes(Job *job, bool are_needed)
{
    return !(are_needed || has_inputs(job->options)) ||
           gather_inputs(job->options, job->model, MAKE_UP_ZEROS, &job->inputs);
}

const tensel_tensor *job_inputs(const Job *job)
{
    return job->inputs ? tensel_arrays_list(job->inputs).at : NULL;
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
    return tensel_compile(job->model, job_inputs(job), options, &job->program);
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
           tensel_type_bytes(type) <= TENSEL_MAX_RANK * sizeof(int32_t);
}

/* Makes such inputs constants of the model, and keeps the others. */
static tensel_error *fold_shapes(Job *job)
{
    tensel_arrays *given = job->inputs;
    tensel_tensors list = tensel_arrays_list(given);
    tensel_error *error = tensel_arrays_new(NULL, &job->inputs);
    for (int i = 0; !error && i < list.count; i++)
        error = may_be_shape(list.at[i].type) ? tensel_model_set_constant(job->model, list.at[i])
                                              : tensel_arrays_add(job->inputs, list.at[i]);
    tensel_arrays_free(given);
    return error;
}

bool job_compile_for_values(Job *job, tensel_compile_options options)
{
    tensel_tensors inputs = tensel_arrays_list(job->inputs);
    bool has_shapes = false;
    for (int i = 0; i < inputs.count; i++)
        has_shapes |= may_be_shape(inputs.at[i].type);
    if (!has_shapes)
        return job_compile(job, options);

    options.consume_model = false;
    tensel_error *first = compile(job, &options);
    if (!first)
        return make_instance(job);
    tensel_error *second = fold_shapes(job);
    if (!second)
        second = compile(job, &options);
    if (second) {
        /* The values did not help, and the first error is the one about the model as it was given. */
        tensel_error_free(second);
        return succeeded(first);
    }
    tensel_error_free(first);
    return list_buffers(job->inputs, &job->input_buffers) && make_instance(job);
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
