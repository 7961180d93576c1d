/* tensel inspect */
#include "job.h"
#include "output.h"

static bool print_report(const Job *job)
{
    const Options *options = job->options;
    tensel_inspect_format format = options->graphviz ? TENSEL_INSPECT_GRAPHVIZ
                                   : options->json   ? TENSEL_INSPECT_JSON
                                                     : TENSEL_INSPECT_TEXT;
    return succeeded(tensel_inspect(job->model, job_inputs(job), &options->compile, format, stream_sink(stdout)));
}

int inspect_command(const Options *options)
{
    if (options->json && options->graphviz)
        return wrong_usage("give --json or --graphviz, not both");
    Job job = {options};
    return job_finish(&job, job_load(&job) && job_gather_shapes(&job, false) && print_report(&job));
}
