/* tensel bench */
#include <stdlib.h>
#include <time.h>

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

static bool measure(Job *job, Times *times)
{
    double start = now_ms();
    if (!job_load(job))
        return false;
    times->load_ms = now_ms() - start;
    if (!job_gather_inputs(job, true))
        return false;

    tensel_compile_options compile = job->options->compile;
    compile.last = true;
    start = now_ms();
    if (!job_compile(job, compile))
        return false;
    times->compile_ms = now_ms() - start;
    if (!job_allocate_outputs(job))
        return false;

    start = now_ms();
    if (!job_run(job))
        return false;
    times->first_ms = now_ms() - start;
    return time_runs(job, times);
}

static void print_times(const Job *job, const Times *times)
{
    size_t arena_bytes = tensel_program_arena_bytes(job->program);
    int evaluator_ops = tensel_program_evaluator_ops(job->program);
    if (job->options->json) {
        printf("{\"load_ms\": %.6f, \"compile_ms\": %.6f, \"first_run_ms\": %.6f, \"run_ms\": %.6f, "
               "\"fastest_run_ms\": %.6f, \"runs\": %ld, \"arena_bytes\": %zu, \"evaluator_ops\": %d}\n",
               times->load_ms, times->compile_ms, times->first_ms, times->median_ms, times->fastest_ms, times->runs,
               arena_bytes, evaluator_ops);
        return;
    }
    printf("load      %10.3f ms\ncompile   %10.3f ms\nfirst run %10.3f ms\n", times->load_ms, times->compile_ms,
           times->first_ms);
    printf("run       %10.4f ms (median of %ld, fastest %.4f)\n", times->median_ms, times->runs, times->fastest_ms);
    printf("arena     %10zu bytes\n", arena_bytes);
    if (evaluator_ops)
        printf("evaluator %10d ops\n", evaluator_ops);
}

int bench_command(const Options *options)
{
    Job job = {options};
    Times times = {0};
    bool measured = measure(&job, &times);
    if (measured)
        print_times(&job, &times);
    return job_finish(&job, measured);
}
