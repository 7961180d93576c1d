/* Tables, lists of dimensions and text. */
#include <string.h>

#include "fixture/fixture.h"

static void a_map_keeps_its_entries_as_it_grows(void **state)
{
    Arena *arena = ((Context *)*state)->arena;
    enum { COUNT = 5000 };
    char *keys = NEW_ARRAY(arena, char, COUNT + 1);
    Map map = {0};
    assert_null(map_get(&map, keys));
    for (int i = 0; i < COUNT; i++)
        map_put(arena, &map, keys + i, keys + i + 1);
    for (int i = 0; i < COUNT; i += 2)
        map_put(arena, &map, keys + i, NULL);
    for (int i = 0; i <= COUNT; i++)
        assert_ptr_equal(map_get(&map, keys + i), i % 2 ? keys + i + 1 : NULL);
}

static bool same_number(const void *item, const void *key)
{
    return *(const int64_t *)item == *(const int64_t *)key;
}

static void a_set_tells_colliding_items_apart(void **state)
{
    Arena *arena = ((Context *)*state)->arena;
    Dims numbers = dims_range(arena, 0, 300);
    Set set = {0};
    for (int i = 0; i < numbers.count; i++)
        set_add(arena, &set, (uint64_t)i % 3, &numbers.at[i]);
    for (int64_t i = 0; i <= numbers.count; i++)
        assert_ptr_equal(set_find(&set, (uint64_t)i % 3, same_number, &i), i < numbers.count ? &numbers.at[i] : NULL);
}

static void dims_are_rearranged(void **state)
{
    Arena *arena = ((Context *)*state)->arena;
    assert_true(dims_equal(dims_pick(arena, DIMS(5, 6, 7), DIMS(2, 0)), DIMS(7, 5)));
    assert_true(dims_equal(dims_complement(arena, 4, DIMS(2, 0)), DIMS(1, 3)));
    assert_true(dims_equal(dims_inverse(arena, DIMS(1, 2, 0)), DIMS(2, 0, 1)));
    assert_true(dims_equal(dims_strides(arena, DIMS(2, 3, 4)), DIMS(12, 4, 1)));
    assert_true(dims_equal(dims_spliced(arena, DIMS(5, 6, 7, 8), 1, 2, DIMS(1, 2, 3)), DIMS(5, 1, 2, 3, 8)));
    assert_true(dims_equal(dims_with(arena, DIMS(5, 6), 1, 9), DIMS(5, 9)));
    assert_true(dims_equal(dims_inserted(arena, DIMS(5, 6), 2, 9), DIMS(5, 6, 9)));
    assert_true(dims_equal(dims_without(arena, DIMS(5), 0), NO_DIMS));
    assert_int_equal(dims_product_between(DIMS(5, 6, 7), 1, 3), 42);
    assert_int_equal(dims_product_between(DIMS(5, 6, 7), 0, -1), 1);
    assert_string_equal(dims_text(arena, dims_join(arena, DIMS(1), DIMS(DYNAMIC))), "[1, ?]");
    assert_int_equal(dims_product(DIMS(INT64_MAX / 2, 3)), INT64_MAX);
    assert_int_equal(dims_product(DIMS(INT64_MAX / 2, 3, 0)), 0);

    Dims index = DIMS(0, 0);
    int visited = 1;
    for (; dims_advance(index, DIMS(2, 3)); visited++)
        assert_int_equal(3 * index.at[0] + index.at[1], visited);
    assert_int_equal(visited, 6);
}

static void text_grows_and_stays_terminated(void **state)
{
    Text text = {.arena = ((Context *)*state)->arena};
    assert_string_equal(text_string(&text), "");
    for (int i = 0; i < 1000; i++)
        text_format(&text, "%04d", i);
    text_format(&text, "%9000s", "end");
    assert_int_equal(strlen(text_string(&text)), 13000);
    assert_memory_equal(text.at + 3992, "09980999 ", 9);
    assert_string_equal(text.at + 12996, " end");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CONTEXT_TEST(a_map_keeps_its_entries_as_it_grows), CONTEXT_TEST(a_set_tells_colliding_items_apart),
        CONTEXT_TEST(dims_are_rearranged), CONTEXT_TEST(text_grows_and_stays_terminated)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
