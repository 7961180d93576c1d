/* Suffix arrays and common prefixes, against sorting by comparison. */
#include "support/suffix_array.h"

#include <stdlib.h>

#include "fixture/fixture.h"

typedef struct {
    const int *at;
    int length;
} Suffix;

static int shared_length(Suffix a, Suffix b)
{
    int shared = 0;
    while (shared < a.length && shared < b.length && a.at[shared] == b.at[shared])
        shared++;
    return shared;
}

static int compare_suffixes(const void *first, const void *second)
{
    Suffix a = *(const Suffix *)first, b = *(const Suffix *)second;
    int shared = shared_length(a, b);
    return shared == a.length || shared == b.length ? a.length - b.length : a.at[shared] - b.at[shared];
}

static void check_text(Context *cx, const int *text, int length, int alphabet)
{
    Arena *arena = arena_new(cx->heap);
    Suffix *sorted = NEW_ARRAY(arena, Suffix, length);
    for (int i = 0; i < length; i++)
        sorted[i] = (Suffix){text + i, length - i};
    qsort(sorted, (size_t)length, sizeof *sorted, compare_suffixes);

    const int *suffixes = suffix_array(arena, text, length, alphabet);
    for (int i = 0; i < length; i++)
        assert_int_equal(suffixes[i], sorted[i].at - text);
    const int *common = suffix_common_prefixes(arena, text, length, suffixes);
    for (int i = 0; i < length; i++)
        assert_int_equal(common[i], i ? shared_length(sorted[i - 1], sorted[i]) : 0);
    arena_free(arena);
}

static void every_short_text_is_sorted(void **state)
{
    enum { LONGEST = 8, ALPHABET = 3 };
    int text[LONGEST];
    for (int length = 0, text_count = 1; length <= LONGEST; length++, text_count *= ALPHABET)
        for (int number = 0; number < text_count; number++) {
            for (int i = 0, rest = number; i < length; i++, rest /= ALPHABET)
                text[i] = rest % ALPHABET;
            check_text(*state, text, length, ALPHABET);
        }
}

static void nearly_periodic_texts_are_sorted(void **state)
{
    enum { LONGEST = 400 };
    Random random = {1};
    int text[LONGEST];
    for (int trial = 0; trial < 300; trial++) {
        int length = (int)random_between(&random, 1, LONGEST), period = (int)random_between(&random, 1, 40);
        int alphabet = (int)random_between(&random, 1, trial % 2 ? 4 : 1000);
        for (int i = 0; i < length; i++) {
            bool fresh = i < period || random_fraction(&random) < 0.01;
            text[i] = fresh ? (int)random_between(&random, 0, alphabet - 1) : text[i - period];
        }
        check_text(*state, text, length, alphabet);
    }
}

/* Its summary is another such word, so the recursion goes as deep as it can. */
static void a_fibonacci_word_is_sorted(void **state)
{
    enum { LENGTH = 2584 };
    int text[LENGTH] = {0, 1};
    for (int read = 1, written = 2; written < LENGTH; read++) {
        text[written++] = 0;
        if (text[read] == 0 && written < LENGTH)
            text[written++] = 1;
    }
    check_text(*state, text, LENGTH, 2);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CONTEXT_TEST(every_short_text_is_sorted),
        CONTEXT_TEST(nearly_periodic_texts_are_sorted),
        CONTEXT_TEST(a_fibonacci_word_is_sorted),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
