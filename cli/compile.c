/* tensel compile */
#include <stdlib.h>

#include "job.h"
#include "output.h"
#include "paths.h"

/* The source is written last, so that it is never newer than a header or weights that do not fit it. */
enum { WEIGHTS, HEADER, SOURCE, FILE_COUNT };

static bool write_files(Job *job, const char *header_path)
{
    const Options *options = job->options;
    const char *paths[FILE_COUNT] = {options->weights, header_path, options->output};
    Destination files[FILE_COUNT];
    tensel_sink sinks[FILE_COUNT] = {{0}};
    int first = options->weights ? WEIGHTS : HEADER, opened = first;
    for (; opened < FILE_COUNT && destination_open(&files[opened], paths[opened]); opened++)
        sinks[opened] = stream_sink(files[opened].stream);
    bool success = opened == FILE_COUNT &&
                   succeeded(tensel_export_c(job->model, job_inputs(job), &options->export_c,
                                             &(tensel_export_sinks){sinks[SOURCE], sinks[HEADER], sinks[WEIGHTS]}));
    for (int i = first; i < opened; i++)
        success = destination_close(&files[i], success);
    return success;
}

int compile_command(const Options *options)
{
    if (!has_extension(options->output, ".c"))
        return wrong_usage("give the file to write, as in -o model.c");
    char *header_path = header_beside(options->output);
    Job job = {options};
    bool success = (header_path || fail("out of memory")) && job_load(&job) && job_gather_shapes(&job, true) &&
                   write_files(&job, header_path);
    free(header_path);
    return job_finish(&job, success);
}
