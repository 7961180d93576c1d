/* tensel inspect */
#include "job.h"
#include "output.h"

static bool print_report(Job *job)
{
    const Options *options = job->options;
    bool has_shapes = options->archives.count + options->inputs.count + options->shapes.count > 0;
    if (has_shapes && !job_gather_inputs(job, MAKE_UP_ZEROS))
        return false;
    tensel_inspect_format format = options->graphviz ? TENSEL_INSPECT_GRAPHVIZ
                                   : options->json   ? TENSEL_INSPECT_JSON
                                                     : TENSEL_INSPECT_TEXT;
    const tensel_tensor *inputs = has_shapes ? tensel_arrays_list(job->inputs).at : NULL;
    return succeeded(tensel_inspect(job->model, inputs, &options->compile, format, stream_sink(stdout)));
}

int inspect_command(const Options *options)
{
    Job job = {options};
    return job_finish(&job, job_load(&job) && print_report(&job));
}
