/* Usage: machine THREADS. Prints, as JSON, the best rates seen for f32 multiply-adds and for reading memory.
 * Compile it with -march=native, so that it uses the widest vectors that the processor has. */
#include <immintrin.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>

#if defined(__AVX512F__)
#define INSTRUCTIONS "AVX-512"
#define MULTIPLY_ADD _mm512_fmadd_ps
typedef __m512 Vector;
#elif defined(__FMA__)
#define INSTRUCTIONS "AVX2 with FMA"
#define MULTIPLY_ADD _mm256_fmadd_ps
typedef __m256 Vector;
#else
#define INSTRUCTIONS "SSE, without FMA"
#define MULTIPLY_ADD(a, b, c) ((a) * (b) + (c))
typedef __m128 Vector;
#endif

enum {
    MOST_THREADS = 1024,
    TRIALS = 10,
    CHAINS = 12, /* enough independent sums to hide the latency on two ports, and few enough for 16 registers */
    STEPS = 20000000,
    MEMORY_BYTES = 1 << 30, /* far more than any cache */
    MOST_STREAMS = 8,
};

typedef struct {
    const Vector *memory;
    size_t count; /* of vectors */
    size_t streams;
    volatile float seed; /* volatile, so that the compiler can neither foresee the sums nor drop them */
    volatile Vector outcome;
} Job;

static void *multiply_and_add(void *argument)
{
    Job *job = argument;
    Vector factor = (Vector){0} + job->seed, term = (Vector){0} + job->seed, sums[CHAINS];
    for (int i = 0; i < CHAINS; i++)
        sums[i] = term + (float)i;
    for (int step = 0; step < STEPS; step++) {
#pragma GCC unroll 12
        for (int i = 0; i < CHAINS; i++)
            sums[i] = MULTIPLY_ADD(factor, term, sums[i]);
    }
#pragma GCC unroll 12
    for (int i = 0; i < CHAINS; i++)
        job->outcome = sums[i];
    return NULL;
}

/* Several streams at once keep more misses in flight than one does. */
static void *read_memory(void *argument)
{
    Job *job = argument;
    size_t length = job->count / job->streams;
    Vector sum = {0};
    for (size_t i = 0; i + 4 <= length; i += 4)
        for (size_t stream = 0; stream < job->streams; stream++) {
            const Vector *at = job->memory + stream * length + i;
            sum += (at[0] + at[1]) + (at[2] + at[3]);
        }
    job->outcome = sum;
    return NULL;
}

static double seconds_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

static _Noreturn void fail(const char *message)
{
    (void)fprintf(stderr, "error: %s\n", message);
    exit(1);
}

static double least_seconds(void *(*work)(void *), Job *jobs, int count)
{
    double least = 0;
    for (int trial = 0; trial < TRIALS; trial++) {
        pthread_t threads[MOST_THREADS];
        double start = seconds_now();
        for (int i = 1; i < count; i++)
            if (pthread_create(&threads[i], NULL, work, &jobs[i]) != 0)
                fail("cannot start a thread");
        work(&jobs[0]);
        for (int i = 1; i < count; i++)
            pthread_join(threads[i], NULL);
        double seconds = seconds_now() - start;
        least = trial == 0 || seconds < least ? seconds : least;
    }
    return least;
}

int main(int argument_count, char **arguments)
{
    long count = argument_count == 2 ? strtol(arguments[1], NULL, 10) : 0;
    if (count < 1 || count > MOST_THREADS)
        fail("expected the number of threads");
    Vector *memory = mmap(NULL, MEMORY_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED)
        fail("cannot allocate the memory to read");
    madvise(memory, MEMORY_BYTES, MADV_HUGEPAGE);
    memset(memory, 0x3C, MEMORY_BYTES); /* untouched pages would all be one page of zeros */

    Job jobs[MOST_THREADS];
    size_t share = MEMORY_BYTES / sizeof(Vector) / (size_t)count;
    for (int i = 0; i < count; i++)
        jobs[i] = (Job){memory + (size_t)i * share, share, .seed = 0.5F};
    double operations = 2.0 * (double)sizeof(Vector) / sizeof(float) * CHAINS * STEPS * (double)count;
    double peak = operations / least_seconds(multiply_and_add, jobs, (int)count), bandwidth = 0;
    for (size_t streams = 1; streams <= MOST_STREAMS; streams *= 2) {
        for (int i = 0; i < count; i++)
            jobs[i].streams = streams;
        double rate = MEMORY_BYTES / least_seconds(read_memory, jobs, (int)count);
        bandwidth = rate > bandwidth ? rate : bandwidth;
    }
    printf("{\"instructions\": \"%s\", \"peak_gflops\": %.2f, \"read_gb_per_s\": %.2f}\n", INSTRUCTIONS, peak / 1e9,
           bandwidth / 1e9);
    return 0;
}
