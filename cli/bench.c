/* tensel bench */
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#include "job.h"
#include "output.h"

enum { FEWEST_RUNS = 3, MOST_SAMPLES = 1 << 16 };

typedef struct {
    double load_ms, compile_ms, first_ms, median_ms, fastest_ms;
    long runs;
} Times;

static double now_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e3 + (double)now.tv_nsec * 1e-6;
}

static int compare_times(const void *a, const void *b)
{
    double first = *(const double *)a, second = *(const double *)b;
    return (first > second) - (first < second);
}

/* Each call is timed alone. Of very many, the latest count. */
static bool time_runs(const Job *job, Times *times)
{
    double *samples = malloc(MOST_SAMPLES * sizeof *samples);
    if (!samples)
        return fail("out of memory");
    bool good = true;
    double start = now_ms(), deadline = start + 1e3 * job->options->seconds;
    for (times->runs = 0; good && (times->runs < FEWEST_RUNS || start < deadline); times->runs++) {
        good = job_run(job);
        double end = now_ms();
        samples[times->runs % MOST_SAMPLES] = end - start;
        start = end;
    }
    size_t count = times->runs < MOST_SAMPLES ? (size_t)times->runs : MOST_SAMPLES;
    qsort(samples, count, sizeof *samples, compare_times);
    times->fastest_ms = samples[0];
    times->median_ms = (samples[(count - 1) / 2] + samples[count / 2]) / 2;
    free(samples);
    return good;
}

static bool wants_profile(const Options *options)
{
    return options->profile || options->trace;
}

static bool write_perf_map(const Job *job)
{
    char path[64];
    snprintf(path, sizeof path, "/tmp/perf-%ld.map", (long)getpid());
    Destination map;
    return destination_open(&map, path) &&
           destination_close(&map, succeeded(tensel_program_write_perf_map(job->program, stream_sink(map.stream))));
}

static bool measure(Job *job, Times *times)
{
    double start = now_ms();
    if (!job_load(job))
        return false;
    times->load_ms = now_ms() - start;
    if (!job_gather_inputs(job, MAKE_UP_RANDOM))
        return false;

    tensel_compile_options compile = job->options->compile;
    compile.consume_model = !wants_profile(job->options);
    start = now_ms();
    if (!job_compile(job, compile))
        return false;
    times->compile_ms = now_ms() - start;
    if (!job_allocate_outputs(job) || (job->options->perf_map && !write_perf_map(job)))
        return false;

    start = now_ms();
    if (!job_run(job))
        return false;
    times->first_ms = now_ms() - start;
    return time_runs(job, times);
}

/* Reading the clock around each kernel costs time, so the profile comes from a program and runs of its own. */
static bool gather_profile(Job *job)
{
    tensel_compile_options compile = job->options->compile;
    compile.profile = true;
    if (!job_compile(job, compile) || !time_runs(job, &(Times){0}))
        return false;
    Destination trace;
    return !job->options->trace ||
           (destination_open(&trace, job->options->trace) &&
            destination_close(&trace, succeeded(tensel_instance_write_profile(job->instance, TENSEL_PROFILE_TRACE,
                                                                              stream_sink(trace.stream)))));
}

static bool print_json(const Job *job, const tensel_program *timed, const Times *times)
{
    printf("{\"load_ms\": %.6f, \"compile_ms\": %.6f, \"first_run_ms\": %.6f, \"run_ms\": %.6f, "
           "\"fastest_run_ms\": %.6f, \"runs\": %ld, \"arena_bytes\": %zu, \"evaluator_ops\": %d%s",
           times->load_ms, times->compile_ms, times->first_ms, times->median_ms, times->fastest_ms, times->runs,
           tensel_program_arena_bytes(timed), tensel_program_evaluator_ops(timed),
           job->options->profile ? ", \"profile\": " : "");
    if (job->options->profile &&
        !succeeded(tensel_instance_write_profile(job->instance, TENSEL_PROFILE_JSON, stream_sink(stdout))))
        return false;
    puts("}");
    return true;
}

static bool print_text(const Job *job, const tensel_program *timed, const Times *times)
{
    printf("load      %10.3f ms\n", times->load_ms);
    printf("compile   %10.3f ms\n", times->compile_ms);
    printf("first run %10.3f ms\n", times->first_ms);
    printf("run       %10.4f ms (median of %ld, fastest %.4f)\n", times->median_ms, times->runs, times->fastest_ms);
    printf("arena     %10zu bytes\n", tensel_program_arena_bytes(timed));
    if (tensel_program_evaluator_ops(timed))
        printf("evaluator %10d ops\n", tensel_program_evaluator_ops(timed));
    return !job->options->profile ||
           succeeded(tensel_instance_write_profile(job->instance, TENSEL_PROFILE_TEXT, stream_sink(stdout)));
}

int bench_command(const Options *options)
{
    if (wants_profile(options) && options->compile.engine != TENSEL_ENGINE_NATIVE)
        return wrong_usage("only the native engine has kernels to profile");
    Job job = {options};
    Times times = {0};
    bool good = measure(&job, &times);
    const tensel_program *timed = job.program;
    good = good && (!wants_profile(options) || gather_profile(&job));
    return job_finish(&job, good && (options->json ? print_json : print_text)(&job, timed, &times));
}
