/* tensel run */
#include "job.h"
#include "output.h"

static bool run_checks(const Job *job)
{
    const Options *options = job->options;
    const tensel_tensor *inputs = job_inputs(job);
    return (!options->check_nan || succeeded(tensel_check_nan(job->model, inputs))) &&
           (!options->verify || succeeded(tensel_verify(job->model, inputs, &options->compile, options->threads)));
}

static bool make_calls(const Job *job)
{
    bool good = true;
    for (int i = 0; good && i < job->options->calls; i++)
        good = job_run(job);
    return good;
}

/* The buffers are as large as the outputs can be. */
static bool cut_outputs_to_size(Job *job)
{
    tensel_tensors actual = tensel_instance_outputs(job->instance);
    tensel_arrays *cut;
    bool good = succeeded(tensel_arrays_new(NULL, &cut));
    for (int i = 0; good && i < actual.count; i++)
        good = succeeded(
            tensel_arrays_add(cut, (tensel_tensor){actual.at[i].name, actual.at[i].type, job->output_buffers[i]}));
    tensel_arrays_free(job->outputs);
    job->outputs = cut;
    return good;
}

static bool deliver_outputs(const Job *job)
{
    const char *path = job->options->output;
    if (!ranks_is_first(job->ranks))
        return true;
    return succeeded(path ? tensel_arrays_write(job->outputs, path)
                          : tensel_arrays_describe(job->outputs, stream_sink(stdout)));
}

int run_command(const Options *options)
{
    Job job = {options};
    tensel_compile_options compile = options->compile;
    compile.consume_model = !options->check_nan && !options->verify;
    return job_finish(&job, ranks_join(&job.ranks) && job_load(&job) && job_gather_inputs(&job, MAKE_UP_NONE) &&
                                job_compile_for_values(&job, compile) && run_checks(&job) &&
                                job_allocate_outputs(&job) && make_calls(&job) && cut_outputs_to_size(&job) &&
                                deliver_outputs(&job));
}
