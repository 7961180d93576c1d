/* The pool does each item once, whatever state its workers are in. */
#include "fixture/fixture.h"

#include <sched.h>
#include <stdatomic.h>
#include <time.h>

#include "runtime/pool.h"

enum { MOST_ITEMS = 700, SCRATCH_BYTES = 64 };

static void count_visits(const Word *captures, int64_t begin, int64_t end, void *scratch)
{
    int *visits = captures[0].pointer;
    /* A shared scratch, or an empty range, spoils the counts. */
    volatile int64_t *own = scratch;
    *own = begin;
    int64_t i = begin;
    do
        visits[i] += *own == begin;
    while (++i < end);
}

static void does_each_item_once(void **state)
{
    Context *cx = *state;
    Random random = {1};
    for (int threads = 1; threads <= 5; threads++) {
        Arena *arena = arena_new(cx->heap);
        Pool *pool = pool_new(arena, threads, SCRATCH_BYTES);
        assert_int_equal((uintptr_t)pool_scratch(pool) % 64, 0);
        for (int round = 0; round < 400; round++) {
            int visits[MOST_ITEMS + 1] = {0};
            int64_t count = random_between(&random, 0, round % 2 ? 8 : MOST_ITEMS);
            pool_run(pool, count_visits, &(Word){visits}, count);
            for (int i = 0; i <= MOST_ITEMS; i++)
                assert_int_equal(visits[i], i < count);
        }
        arena_free(arena);
    }
}

static void cancel_at_once(const Word *captures, int64_t begin, int64_t end, void *scratch)
{
    count_visits(captures, begin, end, scratch);
    __atomic_store_n((int32_t *)captures[1].pointer, 1, __ATOMIC_RELAXED);
}

static void rounds_cover_the_items_until_cancelled(void **state)
{
    Context *cx = *state;
    Random random = {2};
    Pool *pool = pool_new(cx->arena, 3, SCRATCH_BYTES);
    for (int trial = 0; trial < 400; trial++) {
        int visits[MOST_ITEMS + 1] = {0};
        int32_t cancelled = 0;
        bool cancels = trial % 2;
        int64_t count = random_between(&random, cancels ? 200 : 0, MOST_ITEMS), round = random_between(&random, 0, 100);
        int64_t left = pool_run_in_rounds(pool, cancels ? cancel_at_once : count_visits,
                                          (Word[]){{visits}, {&cancelled}}, count, round, &cancelled);
        assert_int_equal(left > 0, cancels);
        for (int i = 0; i <= MOST_ITEMS; i++)
            assert_int_equal(visits[i], i < count - left);
    }
}

/* Returns only once every item has been started, which takes a thread for each. */
static void meet(const Word *captures, int64_t begin, int64_t end, void *scratch)
{
    (void)scratch;
    atomic_int *awaited = captures[0].pointer;
    atomic_fetch_sub(awaited, (int)(end - begin));
    while (atomic_load(awaited))
        sched_yield();
}

static void wakes_sleeping_workers(void **state)
{
    Context *cx = *state;
    Pool *pool = pool_new(cx->arena, 3, 0);
    for (int round = 0; round < 4; round++) {
        atomic_int awaited = 3;
        pool_run(pool, meet, &(Word){&awaited}, 3);
        assert_int_equal(atomic_load(&awaited), 0);
        nanosleep(&(struct timespec){.tv_nsec = 20000000}, NULL);
    }
}

static void respects_the_affinity_mask(void **state)
{
    (void)state;
    cpu_set_t all, one;
    assert_int_equal(sched_getaffinity(0, sizeof all, &all), 0);
    assert_in_range(pool_default_threads(), 1, CPU_COUNT(&all));
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    assert_int_equal(sched_setaffinity(0, sizeof one, &one), 0);
    assert_int_equal(pool_default_threads(), 1);
    assert_int_equal(sched_setaffinity(0, sizeof all, &all), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CONTEXT_TEST(does_each_item_once), CONTEXT_TEST(rounds_cover_the_items_until_cancelled),
        CONTEXT_TEST(wakes_sleeping_workers), cmocka_unit_test(respects_the_affinity_mask)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
