/* Induced sorting (Nong, Zhang and Chan, 2009), and common prefixes after Kasai and others (2001).
 *
 * A suffix "rises" if it is smaller than the next one, and a "valley" is a rising suffix after a falling one. Once the
 * valleys are in order, two sweeps put all others in place. The empty suffix is the smallest, and is not stored. */
#include "support/suffix_array.h"

#include <string.h>

enum { VACANT = -1 };

typedef struct {
    const int *text;
    int length, alphabet;
    bool *rises;
    int *buckets; /* where the suffixes that start with each symbol begin, and where the last ones end */
    int *cursors;
    int *suffixes;
} Sorter;

static bool is_valley(const Sorter *sorter, int at)
{
    return at > 0 && sorter->rises[at] && !sorter->rises[at - 1];
}

static void rewind_cursors(Sorter *sorter, bool to_ends)
{
    memcpy(sorter->cursors, sorter->buckets + to_ends, (size_t)sorter->alphabet * sizeof(int));
}

static void induce(Sorter *sorter, const int *valleys, int valley_count)
{
    const int *text = sorter->text;
    int *suffixes = sorter->suffixes, *cursors = sorter->cursors, last = sorter->length - 1;
    for (int i = 0; i <= last; i++)
        suffixes[i] = VACANT;
    rewind_cursors(sorter, true);
    for (int i = valley_count - 1; i >= 0; i--)
        suffixes[--cursors[text[valleys[i]]]] = valleys[i];

    rewind_cursors(sorter, false);
    suffixes[cursors[text[last]]++] = last; /* it precedes the empty suffix */
    for (int i = 0; i <= last; i++) {
        int before = suffixes[i] - 1;
        if (before >= 0 && !sorter->rises[before])
            suffixes[cursors[text[before]]++] = before;
    }
    rewind_cursors(sorter, true);
    for (int i = last; i >= 0; i--) {
        int before = suffixes[i] - 1;
        if (before >= 0 && sorter->rises[before])
            suffixes[--cursors[text[before]]] = before;
    }
}

/* Whether the text is the same from each of two valleys to the next. */
static bool same_stretch(const Sorter *sorter, int a, int b)
{
    for (int i = 0; a + i < sorter->length && b + i < sorter->length; i++) {
        if (sorter->text[a + i] != sorter->text[b + i] || sorter->rises[a + i] != sorter->rises[b + i])
            return false;
        if (i > 0 && is_valley(sorter, a + i))
            return true;
    }
    return false;
}

/* Inducing from unsorted valleys sorts their stretches. The ranks of those make a text of at most half the length,
 * whose suffixes are in the order of the valleys. */
static int *sort_valleys(Arena *arena, Sorter *sorter, const int *valleys, int count)
{
    induce(sorter, valleys, count);
    int *sorted = NEW_ARRAY(arena, int, count), *ranks = NEW_ARRAY(arena, int, sorter->length);
    int rank_count = 0;
    for (int i = 0, seen = 0; i < sorter->length; i++) {
        int at = sorter->suffixes[i];
        if (!is_valley(sorter, at))
            continue;
        rank_count += seen == 0 || !same_stretch(sorter, sorted[seen - 1], at);
        ranks[at] = rank_count - 1;
        sorted[seen++] = at;
    }
    if (rank_count == count)
        return sorted;

    int *summary = NEW_ARRAY(arena, int, count);
    for (int i = 0; i < count; i++)
        summary[i] = ranks[valleys[i]];
    const int *order = suffix_array(arena, summary, count, rank_count);
    for (int i = 0; i < count; i++)
        sorted[i] = valleys[order[i]];
    return sorted;
}

int *suffix_array(Arena *arena, const int *text, int length, int alphabet)
{
    Sorter sorter = {text, length, alphabet, .suffixes = NEW_ARRAY(arena, int, length)};
    if (length == 0)
        return sorter.suffixes;
    sorter.rises = NEW_ARRAY(arena, bool, length);
    sorter.buckets = NEW_ARRAY(arena, int, alphabet + 1);
    sorter.cursors = NEW_ARRAY(arena, int, alphabet);
    for (int i = length - 2; i >= 0; i--)
        sorter.rises[i] = text[i] == text[i + 1] ? sorter.rises[i + 1] : text[i] < text[i + 1];

    int *valleys = NEW_ARRAY(arena, int, length / 2), valley_count = 0;
    for (int i = 0; i < length; i++) {
        assert(text[i] >= 0 && text[i] < alphabet);
        sorter.buckets[text[i] + 1]++;
        if (is_valley(&sorter, i))
            valleys[valley_count++] = i;
    }
    for (int symbol = 0; symbol < alphabet; symbol++)
        sorter.buckets[symbol + 1] += sorter.buckets[symbol];
    induce(&sorter, sort_valleys(arena, &sorter, valleys, valley_count), valley_count);
    return sorter.suffixes;
}

int *suffix_common_prefixes(Arena *arena, const int *text, int length, const int *suffixes)
{
    int *ranks = NEW_ARRAY(arena, int, length), *common = NEW_ARRAY(arena, int, length);
    for (int i = 0; i < length; i++)
        ranks[suffixes[i]] = i;
    /* Dropping a suffix's first symbol loses at most one of the shared ones. */
    for (int at = 0, shared = 0; at<length; at++, shared -= shared> 0) {
        if (ranks[at] == 0)
            continue;
        int other = suffixes[ranks[at] - 1];
        while (at + shared < length && other + shared < length && text[at + shared] == text[other + shared])
            shared++;
        common[ranks[at]] = shared;
    }
    return common;
}
