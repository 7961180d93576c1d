/* A job is cut into pieces, and each thread is dealt a contiguous share of them: the same part of a tensor from kernel
 * to kernel. Pieces are claimed, not assigned, so nobody waits for a thread that has not started. */
#include "runtime/pool.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>

#include "support/clock.h"

enum {
    CACHE_LINE = 64,
    PIECES_PER_THREAD = 32,
    LEAST_ROUND_PER_THREAD = 8, /* with fewer items, threads would idle at the end of each round */
    CLAIM_DIVISOR = 3,          /* a claim takes this fraction of what is left, so the threads end close together */
    SPINS_PER_YIELD = 1024,
    NANOSECONDS_BEFORE_SLEEP = 1000000,
};

typedef struct {
    Task *task;
    const Word *captures;
    int64_t first, count, pieces;
} Job;

typedef struct {
    uint32_t begin, end;
} Range;

typedef struct {
    /* The unclaimed pieces, as a packed Range. */
    _Alignas(CACHE_LINE) _Atomic uint64_t share;
    /* A copy on the share's cache line. Read only while holding a claim, which keeps the next job from starting. */
    Job job;
    _Alignas(CACHE_LINE) Pool *pool;
    void *scratch;
    pthread_t thread;
} Worker;

struct Pool {
    _Alignas(CACHE_LINE) _Atomic int64_t unfinished_pieces;
    _Alignas(CACHE_LINE) atomic_bool has_sleepers;
    _Alignas(CACHE_LINE) atomic_bool stopping;
    Worker *workers; /* the first is the caller */
    int wanted;
    atomic_int running; /* 0 before the first job */
    pthread_mutex_t mutex;
    pthread_cond_t wake;
};

static uint64_t pack(Range range)
{
    return (uint64_t)range.end << 32 | range.begin;
}

static Range unpack(uint64_t bits)
{
    return (Range){(uint32_t)bits, (uint32_t)(bits >> 32)};
}

static bool has_pieces(Worker *worker)
{
    Range share = unpack(atomic_load_explicit(&worker->share, memory_order_relaxed));
    return share.begin < share.end;
}

/* The owner works from the front of a share, and thieves from its back. */
static bool claim(Worker *owner, bool stealing, Range *claimed)
{
    uint64_t seen = atomic_load_explicit(&owner->share, memory_order_relaxed);
    for (;;) {
        Range share = unpack(seen);
        if (share.begin == share.end)
            return false;
        uint32_t size = (share.end - share.begin + CLAIM_DIVISOR - 1) / CLAIM_DIVISOR;
        uint32_t cut = stealing ? share.end - size : share.begin + size;
        Range front = {share.begin, cut}, back = {cut, share.end};
        *claimed = stealing ? back : front;
        if (atomic_compare_exchange_weak_explicit(&owner->share, &seen, pack(stealing ? front : back),
                                                  memory_order_acquire, memory_order_relaxed))
            return true;
    }
}

static int64_t first_item(const Job *job, int64_t piece)
{
    if (job->count == job->pieces)
        return job->first + piece;
    return job->first + job->count / job->pieces * piece + job->count % job->pieces * piece / job->pieces;
}

static void work(Worker *self)
{
    Pool *pool = self->pool;
    Worker *end = pool->workers + atomic_load_explicit(&pool->running, memory_order_relaxed), *owner = self;
    int64_t finished = 0;
    do {
        for (Range pieces; claim(owner, owner != self, &pieces); finished += pieces.end - pieces.begin) {
            const Job *job = &owner->job;
            job->task(job->captures, first_item(job, pieces.begin), first_item(job, pieces.end), self->scratch);
        }
        owner = owner + 1 < end ? owner + 1 : pool->workers;
    } while (owner != self);
    if (finished)
        atomic_fetch_sub_explicit(&pool->unfinished_pieces, finished, memory_order_release);
}

/* One step of a busy wait. Now and then it offers the core to a thread with real work, and then returns true. */
static bool spin(unsigned *spins)
{
#if defined(__x86_64__)
    __builtin_ia32_pause();
#endif
    if (++*spins % SPINS_PER_YIELD)
        return false;
    sched_yield();
    return true;
}

static void sleep_until_woken(Worker *self)
{
    Pool *pool = self->pool;
    pthread_mutex_lock(&pool->mutex);
    /* Both sides exchange the flag: either the waker sees it set, or this thread sees what the waker wrote before. */
    atomic_exchange(&pool->has_sleepers, true);
    if (!has_pieces(self) && !atomic_load(&pool->stopping))
        pthread_cond_wait(&pool->wake, &pool->mutex);
    pthread_mutex_unlock(&pool->mutex);
}

static void wake_sleepers(Pool *pool)
{
    if (!atomic_exchange(&pool->has_sleepers, false))
        return;
    pthread_mutex_lock(&pool->mutex);
    pthread_mutex_unlock(&pool->mutex);
    pthread_cond_broadcast(&pool->wake);
}

/* False once the pool stops. */
static bool wait_for_pieces(Worker *self)
{
    int64_t deadline = 0;
    for (unsigned spins = 0; !has_pieces(self);) {
        if (atomic_load_explicit(&self->pool->stopping, memory_order_relaxed))
            return false;
        if (!spin(&spins))
            continue;
        if (!deadline) {
            deadline = clock_nanoseconds() + NANOSECONDS_BEFORE_SLEEP;
        } else if (clock_nanoseconds() > deadline) {
            sleep_until_woken(self);
            deadline = 0;
        }
    }
    return true;
}

static void *worker_main(void *argument)
{
    while (wait_for_pieces(argument))
        work(argument);
    return NULL;
}

static int start_workers(Pool *pool)
{
    int running = 1;
    for (; running < pool->wanted; running++) {
        Worker *worker = &pool->workers[running];
        atomic_store(&pool->running, running + 1); /* a running worker is always among those counted */
        if (pthread_create(&worker->thread, NULL, worker_main, worker) != 0)
            break;
    }
    atomic_store(&pool->running, running);
    return running;
}

static void stop_workers(void *argument)
{
    Pool *pool = argument;
    atomic_store(&pool->stopping, true);
    wake_sleepers(pool);
    for (int i = 1; i < atomic_load(&pool->running); i++)
        pthread_join(pool->workers[i].thread, NULL);
    pthread_cond_destroy(&pool->wake);
    pthread_mutex_destroy(&pool->mutex);
}

Pool *pool_new(Arena *arena, int threads, size_t scratch_bytes_each)
{
    assert(threads >= 1);
    Pool *pool = arena_allocate_blob(arena, sizeof(Pool));
    *pool = (Pool){.workers = arena_allocate_blob(arena, (size_t)threads * sizeof(Worker)),
                   .wanted = threads,
                   .mutex = PTHREAD_MUTEX_INITIALIZER,
                   .wake = PTHREAD_COND_INITIALIZER};
    for (int i = 0; i < threads; i++)
        pool->workers[i] = (Worker){.pool = pool};
    pool_set_scratch(pool, arena, scratch_bytes_each);
    arena_on_free(arena, stop_workers, pool);
    return pool;
}

void pool_set_scratch(Pool *pool, Arena *arena, size_t bytes_each)
{
    for (int i = 0; i < pool->wanted; i++)
        pool->workers[i].scratch = arena_allocate_blob(arena, bytes_each);
}

void *pool_scratch(const Pool *pool)
{
    return pool->workers[0].scratch;
}

static void run_items(Pool *pool, Task *task, const Word *captures, int64_t first, int64_t count)
{
    if (count <= 0)
        return;
    int threads = atomic_load_explicit(&pool->running, memory_order_relaxed);
    if (!threads && count > 1)
        threads = start_workers(pool);
    threads = (int)min64(threads, count);
    if (threads <= 1) {
        task(captures, first, first + count, pool_scratch(pool));
        return;
    }

    Job job = {task, captures, first, count, min64(count, (int64_t)threads * PIECES_PER_THREAD)};
    atomic_store_explicit(&pool->unfinished_pieces, job.pieces, memory_order_relaxed);
    uint32_t end = (uint32_t)job.pieces;
    for (int i = threads - 1; i >= 0; i--) {
        uint32_t begin = end - end / (uint32_t)(i + 1);
        pool->workers[i].job = job;
        atomic_store_explicit(&pool->workers[i].share, pack((Range){begin, end}), memory_order_release);
        end = begin;
    }
    wake_sleepers(pool);

    work(&pool->workers[0]);
    for (unsigned spins = 0; atomic_load_explicit(&pool->unfinished_pieces, memory_order_acquire);)
        spin(&spins);
}

void pool_run(Pool *pool, Task *task, const Word *captures, int64_t count)
{
    run_items(pool, task, captures, 0, count);
}

int64_t pool_run_in_rounds(Pool *pool, Task *task, const Word *captures, int64_t count, int64_t round,
                           const int32_t *cancelled)
{
    round = max64(round, (int64_t)pool->wanted * LEAST_ROUND_PER_THREAD);
    int64_t left = count;
    while (left > 0 && !__atomic_load_n(cancelled, __ATOMIC_RELAXED)) {
        int64_t size = left < 2 * round ? left : round;
        run_items(pool, task, captures, count - left, size);
        left -= size;
    }
    return left;
}
