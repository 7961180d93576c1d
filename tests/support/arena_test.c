/* Arenas, with an allocator that counts and fails on demand. */
#include <stdlib.h>

#include "fixture/fixture.h"

typedef struct {
    int allowed, cleanups;
    size_t held;
    Heap *heap;
} Ledger;

static void *allocate(void *user, size_t size)
{
    Ledger *ledger = user;
    if (ledger->allowed-- <= 0)
        return NULL;
    ledger->held += size;
    return aligned_alloc(64, (size_t)round_up((int64_t)size, 64));
}

static void release(void *user, void *memory, size_t size)
{
    ((Ledger *)user)->held -= size;
    free(memory);
}

static void count_cleanup(void *user)
{
    ((Ledger *)user)->cleanups++;
}

static Status grow_a_vector(void *user)
{
    Ledger *ledger = user;
    Arena *arena = arena_new(ledger->heap);
    arena_on_free(arena, count_cleanup, ledger);
    VECTOR(int) numbers = {0};
    for (int i = 0; i < 100000; i++)
        PUSH(arena, numbers, i);
    for (int i = 0; i < numbers.count; i++)
        assert_int_equal(numbers.at[i], i);
    return STATUS_OK;
}

static void exhaustion_at_any_point_leaks_nothing(void **state)
{
    (void)state;
    size_t refused = 1;
    int allowed = 1;
    for (; refused; allowed++) {
        Ledger ledger = {allowed};
        ledger.heap = heap_new(&(Allocator){allocate, release, &ledger});
        Status status = heap_protect(ledger.heap, grow_a_vector, &ledger, &refused);
        assert_int_equal(status, refused ? STATUS_ERROR : STATUS_OK);
        heap_free(ledger.heap);
        assert_int_equal(ledger.held, 0);
        assert_int_equal(ledger.cleanups, allowed > 1);
    }
    assert_true(allowed > 5);
    assert_null(heap_new(&(Allocator){allocate, release, &(Ledger){0}}));
}

static Status allocate_too_much(void *arena)
{
    arena_allocate(arena, SIZE_MAX / 2, 4);
    return STATUS_OK;
}

static Status survive_inner_exhaustion(void *arena)
{
    size_t refused;
    assert_int_equal(heap_protect(arena_heap(arena), allocate_too_much, arena, &refused), STATUS_ERROR);
    assert_true(refused);
    return allocate_too_much(arena);
}

static void protection_nests(void **state)
{
    Context *cx = *state;
    size_t refused;
    assert_int_equal(heap_protect(cx->heap, survive_inner_exhaustion, cx->arena, &refused), STATUS_ERROR);
    assert_true(refused);
}

static void memory_is_aligned_and_zeroed(void **state)
{
    Arena *arena = ((Context *)*state)->arena;
    for (size_t size = 1; size < 1000000; size = 3 * size + 2) {
        const char *zeros = arena_allocate(arena, 1, size);
        assert_int_equal((uintptr_t)zeros % 16, 0);
        assert_true(zeros[0] == 0 && zeros[size - 1] == 0);
        assert_int_equal((uintptr_t)arena_allocate_blob(arena, size) % 64, 0);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(exhaustion_at_any_point_leaks_nothing),
                                       CONTEXT_TEST(protection_nests), CONTEXT_TEST(memory_is_aligned_and_zeroed)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
