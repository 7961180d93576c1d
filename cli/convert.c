/* tensel convert */
#include <stdlib.h>
#include <string.h>

#include "job.h"
#include "output.h"

static bool write_model(Job *job)
{
    const Options *options = job->options;
    tensel_convert_options convert = options->convert;
    bool has_shapes = options->archives.count + options->inputs.count + options->shapes.count > 0;
    bool needs_shapes = convert.format == TENSEL_CONVERT_STABLEHLO;
    if ((has_shapes || needs_shapes) && !job_gather_inputs(job, true))
        return false;
    const tensel_tensor *inputs = job->inputs ? tensel_arrays_list(job->inputs).at : NULL;

    Destination destination;
    if (!destination_open(&destination, options->output))
        return false;
    return destination_close(&destination,
                             succeeded(tensel_convert(job->model, inputs, &convert, stream_sink(destination.stream))));
}

int convert_command(const Options *options)
{
    const char *extension = options->output ? strrchr(options->output, '.') : NULL;
    if (extension && strcmp(extension, ".tflite") == 0) {
        fail("cannot write %s: convert does not write .tflite files, only MLIR", options->output);
        return EXIT_FAILURE;
    }
    if (options->constants.count && options->convert.format != TENSEL_CONVERT_STABLEHLO) {
        fail("constants can only be folded into StableHLO; give --to stablehlo");
        return EXIT_FAILURE;
    }
    Job job = {options};
    return job_finish(&job, job_load(&job) && write_model(&job));
}
