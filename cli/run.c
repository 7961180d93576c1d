/* tensel run */
#include "job.h"
#include "output.h"

static bool run_checks(const Job *job)
{
    const Options *options = job->options;
    const tensel_tensor *inputs = tensel_arrays_list(job->inputs).at;
    return (!options->check_nan || succeeded(tensel_check_nan(job->model, inputs))) &&
           (!options->verify || succeeded(tensel_verify(job->model, inputs, &options->compile, options->threads)));
}

static bool deliver_outputs(const Job *job)
{
    const char *path = job->options->output;
    return succeeded(path ? tensel_arrays_write(job->outputs, path)
                          : tensel_arrays_describe(job->outputs, stream_sink(stdout)));
}

int run_command(const Options *options)
{
    Job job = {options};
    tensel_compile_options compile = options->compile;
    compile.last = true;
    return job_finish(&job, job_load(&job) && job_gather_inputs(&job, false) && run_checks(&job) &&
                                job_compile(&job, compile) && job_allocate_outputs(&job) && job_run(&job) &&
                                deliver_outputs(&job));
}
