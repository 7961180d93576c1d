/* tensel run */
#include "job.h"
#include "output.h"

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
    return job_finish(&job, job_load(&job) && job_gather_inputs(&job, false) && job_compile(&job, compile) &&
                                job_allocate_outputs(&job) && job_run(&job) && deliver_outputs(&job));
}
