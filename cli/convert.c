/* tensel convert */
#include <string.h>

#include "job.h"
#include "output.h"
#include "paths.h"

static bool write_model(const Job *job, const tensel_convert_options *convert)
{
    Destination destination;
    return destination_open(&destination, convert->folder ? NULL : job->options->output) &&
           destination_close(&destination, succeeded(tensel_convert(job->model, job_inputs(job), convert,
                                                                    stream_sink(destination.stream))));
}

int convert_command(const Options *options)
{
    tensel_convert_options convert = options->convert;
    if (!choose_format(options, &convert.format))
        return EXIT_USAGE;
    convert.folder = tensel_format_extension(convert.format) ? NULL : options->output;
    convert.to_stablehlo = options->to && strcmp(options->to, "stablehlo") == 0;
    bool is_lowered =
        convert.to_stablehlo || (convert.format != TENSEL_FORMAT_MLIR && convert.format != TENSEL_FORMAT_BYTECODE);
    if (convert.to_stablehlo && convert.format == TENSEL_FORMAT_TFLITE)
        return wrong_usage("a .tflite file would hold no StableHLO; leave --to out, or write a .mlir file");
    if (convert.target_version && convert.format != TENSEL_FORMAT_BYTECODE && !convert.folder)
        return wrong_usage("--target-version is for bytecode; write a .mlirbc file");
    if (options->constants.count && !is_lowered)
        return wrong_usage("constants cannot be folded into the model's own dialect; give --to stablehlo");
    Job job = {options};
    return job_finish(&job, job_load(&job) && job_gather_shapes(&job, is_lowered) && write_model(&job, &convert));
}
