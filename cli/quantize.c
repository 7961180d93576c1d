/* tensel quantize */
#include <unistd.h>

#include "job.h"
#include "output.h"
#include "paths.h"

/* Each file is one stack of samples. */
typedef struct {
    Words files;
    int next;
    tensel_arrays *arrays;
} SampleFiles;

static bool next_samples(void *user, tensel_tensors *tensors)
{
    SampleFiles *samples = user;
    tensel_arrays_free(samples->arrays);
    samples->arrays = NULL;
    if (samples->next == samples->files.count)
        return true;
    tensel_environment environment = command_environment();
    if (!succeeded(tensel_arrays_new(&environment, &samples->arrays)) ||
        !succeeded(tensel_arrays_read(samples->arrays, samples->files.at[samples->next++], NULL)))
        return false;
    *tensors = tensel_arrays_list(samples->arrays);
    return true;
}

/* The cursor is left at the start of the line, so that a message overwrites the bar. */
static bool show_progress(void *user, const char *stage, int64_t done, int64_t total)
{
    (void)user;
    static const char BAR[] = "##############################";
    const int width = sizeof BAR - 1;
    fputs("\033[K", stderr);
    if (total > 1 && done < total)
        fprintf(stderr, "%-12s[%-*.*s] %lld/%lld\r", stage, width, (int)(done * width / total), BAR, (long long)done,
                (long long)total);
    return true;
}

static void show_start_of_report(void *user, const char *text, size_t size)
{
    enum { SHOWN_LINES = 14 };
    int lines = 0;
    for (size_t i = 0; i < size; lines += text[i++] == '\n')
        if (lines < SHOWN_LINES)
            fputc(text[i], user);
    if (lines > SHOWN_LINES)
        fprintf(user, "and %d more, which --report FILE lists\n", lines - SHOWN_LINES);
}

static bool write_model(const Job *job, tensel_quantize_options quantize)
{
    const Options *options = job->options;
    Destination model, report = {0};
    if (!destination_open(&model, quantize.folder ? NULL : options->output))
        return false;
    if (options->report && !destination_open(&report, options->report))
        return destination_close(&model, false);
    if (options->report || !options->quiet)
        quantize.report = options->report ? stream_sink(report.stream) : (tensel_sink){show_start_of_report, stdout};
    tensel_error *error = tensel_quantize(job->model, job_inputs(job), &quantize, stream_sink(model.stream));
    if (quantize.progress.update)
        show_progress(NULL, "", 0, 0);
    return destination_close(&report, destination_close(&model, succeeded(error)));
}

int quantize_command(const Options *options)
{
    tensel_quantize_options quantize = options->quantize;
    if (!choose_format(options, &quantize.format))
        return EXIT_USAGE;
    if (quantize.format == TENSEL_FORMAT_MLIR && !has_extension(options->output, ".mlir"))
        return wrong_usage("give the file to write, as in -o model.tflite or -o model.mlir");
    SampleFiles samples = {options->calibration};
    quantize.folder = tensel_format_extension(quantize.format) ? NULL : options->output;
    quantize.samples = (tensel_samples){samples.files.count ? next_samples : NULL, &samples};
    quantize.keep_float = options->keep_float.at;
    quantize.keep_float_count = options->keep_float.count;
    quantize.threads = options->threads;
    quantize.progress.update = !options->quiet && isatty(STDERR_FILENO) ? show_progress : NULL;

    Job job = {options};
    bool success = job_load(&job) && job_gather_shapes(&job, false) && write_model(&job, quantize);
    tensel_arrays_free(samples.arrays);
    return job_finish(&job, success);
}
