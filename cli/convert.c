/* tensel convert */
#include <stdlib.h>
#include <string.h>

#include "job.h"
#include "output.h"

static bool writes(const Options *options, const char *extension)
{
    const char *dot = options->output ? strrchr(options->output, '.') : NULL;
    return dot && strcmp(dot, extension) == 0;
}

static tensel_convert_format chosen_format(const Options *options)
{
    bool is_folder = options->convert.format == TENSEL_CONVERT_SAVED_MODEL;
    return writes(options, ".tflite") && !is_folder ? TENSEL_CONVERT_TFLITE : options->convert.format;
}

static bool write_model(Job *job)
{
    const Options *options = job->options;
    tensel_convert_options convert = options->convert;
    convert.format = chosen_format(options);
    convert.bytecode = writes(options, ".mlirbc");
    convert.all_entries = !options->entry;
    convert.folder = options->output;
    bool has_shapes = options->archives.count + options->inputs.count + options->shapes.count > 0;
    bool needs_shapes = convert.format != TENSEL_CONVERT_MLIR;
    if ((has_shapes || needs_shapes) && !job_gather_inputs(job, MAKE_UP_ZEROS))
        return false;
    const tensel_tensor *inputs = job->inputs ? tensel_arrays_list(job->inputs).at : NULL;

    if (convert.format == TENSEL_CONVERT_SAVED_MODEL)
        return succeeded(tensel_convert(job->model, inputs, &convert, (tensel_sink){0}));
    Destination destination;
    if (!destination_open(&destination, options->output))
        return false;
    return destination_close(&destination,
                             succeeded(tensel_convert(job->model, inputs, &convert, stream_sink(destination.stream))));
}

int convert_command(const Options *options)
{
    tensel_convert_format format = chosen_format(options);
    if (format == TENSEL_CONVERT_TFLITE && options->convert.format == TENSEL_CONVERT_STABLEHLO) {
        fail("%s would hold no StableHLO; leave --to out, or write a .mlir file", options->output);
        return EXIT_USAGE;
    }
    if (format == TENSEL_CONVERT_SAVED_MODEL && !names_folder(options->output))
        return EXIT_USAGE;
    if (options->convert.target_version && !writes(options, ".mlirbc") && format != TENSEL_CONVERT_SAVED_MODEL) {
        fail("--target-version is for bytecode; write a .mlirbc file");
        return EXIT_USAGE;
    }
    if (options->constants.count && format == TENSEL_CONVERT_MLIR) {
        fail("constants can only be folded into StableHLO or a .tflite file; give --to stablehlo");
        return EXIT_FAILURE;
    }
    Job job = {options};
    return job_finish(&job, job_load(&job) && write_model(&job));
}
