/* The sorts give a stable, ascending permutation at the lengths where they change method. */
#include "fixture/fixture.h"

#include "runtime/sort.h"

enum { OUTER = 2, INNER = 3, ROWS = OUTER * INNER };

static const int64_t lengths[] = {0, 1, 2, 12, 13, 50, 95, 96, 700, 2047, 2048, 5000};

static int64_t key_is_less(const Word *context, int64_t first, int64_t second)
{
    const uint64_t *keys = context->pointer;
    return keys[first] < keys[second];
}

static int64_t toss_a_coin(const Word *context, int64_t first, int64_t second)
{
    (void)first, (void)second;
    return random_between(context->pointer, 0, 1);
}

/* Checks that each row gets a permutation, and that it puts `expected` in order unless that is NULL. */
static void check_sort(Arena *arena, Task *task, int64_t length, Word keys, Word context, const uint64_t *expected)
{
    int32_t *order = NEW_ARRAY(arena, int32_t, ROWS * length);
    Word captures[] = {{order}, {.integer = length}, {.integer = INNER}, {.integer = length}, keys, {&context}};
    task(captures, 0, ROWS, arena_allocate_blob(arena, (size_t)sort_scratch_bytes(length)));
    for (int row = 0; row < ROWS; row++) {
        int64_t first = row / INNER * length * INNER + row % INNER;
        bool *seen = NEW_ARRAY(arena, bool, length);
        for (int64_t i = 0, previous = 0; i < length; i++) {
            int64_t position = order[first + i * INNER];
            assert_in_range(position, 0, length - 1);
            assert_false(seen[position]);
            seen[position] = true;
            if (expected && i) {
                uint64_t before = expected[first + previous * INNER], after = expected[first + position * INNER];
                assert_true(before < after || (before == after && previous < position));
            }
            previous = position;
        }
    }
}

static void sorts_stably(void **state)
{
    Arena *arena = ((Context *)*state)->arena;
    Random random = {2};
    /* All digits vary; many ties; constant digits; long runs of equal upper halves; nothing varies. */
    const uint64_t masks[] = {UINT64_MAX, 0x8000000380000003, 0x00ff0000ff0000ff, 0x1ffffffff, 0};
    for (int l = 0; l < COUNT_OF(lengths); l++) {
        for (int m = 0; m < COUNT_OF(masks); m++) {
            int64_t count = ROWS * lengths[l];
            uint64_t *wide = NEW_ARRAY(arena, uint64_t, count), *widened = NEW_ARRAY(arena, uint64_t, count);
            uint32_t *narrow = NEW_ARRAY(arena, uint32_t, count);
            for (int64_t i = 0; i < count; i++) {
                wide[i] = random_bits(&random) & masks[m];
                widened[i] = narrow[i] = (uint32_t)wide[i];
            }
            check_sort(arena, sort_by_key32, lengths[l], (Word){narrow}, (Word){0}, widened);
            check_sort(arena, sort_by_key64, lengths[l], (Word){wide}, (Word){0}, wide);
            check_sort(arena, sort_by_comparator, lengths[l], (Word){.integer = (intptr_t)key_is_less}, (Word){wide},
                       wide);
        }
    }
}

static void finds_the_first_places_alone(void **state)
{
    enum { LENGTH = 5000 };
    Arena *arena = ((Context *)*state)->arena;
    Random random = {4};
    uint32_t *keys = NEW_ARRAY(arena, uint32_t, LENGTH);
    int32_t *whole = NEW_ARRAY(arena, int32_t, LENGTH), *first = NEW_ARRAY(arena, int32_t, LENGTH);
    void *scratch = arena_allocate_blob(arena, (size_t)sort_scratch_bytes(LENGTH));
    for (int64_t wanted = 1; wanted < LENGTH; wanted *= 5) {
        /* Many ties, and falling keys, which keep raising the bar. */
        for (int i = 0; i < LENGTH; i++)
            keys[i] = (uint32_t)((LENGTH - i) / 50 + random_between(&random, 0, 20));
        sort_by_key32((Word[]){{whole}, {.integer = LENGTH}, {.integer = 1}, {.integer = LENGTH}, {keys}}, 0, 1,
                      scratch);
        sort_by_key32((Word[]){{first}, {.integer = LENGTH}, {.integer = 1}, {.integer = wanted}, {keys}}, 0, 1,
                      scratch);
        assert_memory_equal(first, whole, (size_t)wanted * sizeof *first);
    }
}

static void survives_an_inconsistent_comparator(void **state)
{
    Random random = {3};
    for (int l = 0; l < COUNT_OF(lengths); l++)
        check_sort(((Context *)*state)->arena, sort_by_comparator, lengths[l], (Word){.integer = (intptr_t)toss_a_coin},
                   (Word){&random}, NULL);
}

int main(void)
{
    const struct CMUnitTest tests[] = {CONTEXT_TEST(sorts_stably), CONTEXT_TEST(finds_the_first_places_alone),
                                       CONTEXT_TEST(survives_an_inconsistent_comparator)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
