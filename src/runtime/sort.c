/* Stable sorting of rows. Freestanding: it needs only its scratch. */
#include "runtime/sort.h"

#include <stdbool.h>
#include <string.h>

/* 32 bits of key above a position. Entries are distinct, and equal keys compare in their first order. */
typedef uint64_t Entry;

enum {
    KEY_SHIFT = 32,
    LONGEST_INSERTION = 12,
    SHORTEST_RADIX = 96,
    NARROW_DIGIT = 8,
    WIDE_DIGIT = 11, /* saves a pass, but has more counters to clear and sum */
    SHORTEST_WIDE = 2048,
    COUNTER_COUNT = 3 << WIDE_DIGIT,
};

/* The scratch. */
typedef struct {
    uint32_t counters[COUNTER_COUNT];
    Entry entries[]; /* a row, and as many again to spare */
} Workspace;

/* One row of the tensors. */
typedef struct {
    int64_t first, stride, length;
} Row;

int64_t sort_scratch_bytes(int64_t length)
{
    return (int64_t)sizeof(Workspace) + 2 * length * (int64_t)sizeof(Entry);
}

static Row row_of(const Word *captures, int64_t item)
{
    int64_t length = captures[SORT_LENGTH].integer, inner = captures[SORT_INNER].integer;
    return (Row){item / inner * length * inner + item % inner, inner, length};
}

static void write_order(const Word *captures, Row row, const Entry *sorted)
{
    int32_t *order = captures[SORT_ORDER].pointer;
    for (int64_t i = 0; i < captures[SORT_WANTED].integer; i++)
        order[row.first + i * row.stride] = (int32_t)(uint32_t)sorted[i];
}

static int64_t shorter(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

/* Without branches on the keys, which would mostly be mispredicted. */
static void insertion_sort(Entry *entries, int64_t count)
{
    for (int64_t i = 1; i < count; i++) {
        Entry sinking = entries[i];
        for (int64_t j = i; j > 0; j--) {
            Entry below = entries[j - 1];
            entries[j] = below < sinking ? sinking : below;
            sinking = below < sinking ? below : sinking;
        }
        entries[0] = sinking;
    }
}

/* Merges sorted runs of `run` entries until one is left, and returns the array that holds it. With a comparator, the
 * entries are flat offsets. Every index is bounded by counting, whatever the comparator answers. */
static inline Entry *merge_runs(Entry *from, Entry *to, int64_t count, int64_t run, SortComparator *goes_before,
                                const Word *context)
{
    for (; run < count; run *= 2) {
        for (int64_t out = 0; out < count;) {
            int64_t left = out, middle = shorter(left + run, count), right = middle, end = shorter(middle + run, count);
            while (left < middle && right < end) {
                Entry a = from[left], b = from[right];
                bool take_right = goes_before ? goes_before(context, (int64_t)b, (int64_t)a) != 0 : b < a;
                to[out++] = take_right ? b : a;
                right += take_right;
                left += !take_right;
            }
            for (int64_t rest = left < middle ? left : right; out < end;)
                to[out++] = from[rest++];
        }
        Entry *merged = to;
        to = from;
        from = merged;
    }
    return from;
}

/* Least significant digit first. Returns the array that holds the result. */
static inline Entry *radix_sort(Entry *from, Entry *to, int64_t count, uint32_t *counters, int digit_bits)
{
    int digits = (KEY_SHIFT + digit_bits - 1) / digit_bits;
    uint32_t radix = 1U << digit_bits, mask = radix - 1;
    memset(counters, 0, (size_t)digits * radix * sizeof *counters);
    for (int64_t i = 0; i < count; i++) {
        uint32_t key = (uint32_t)(from[i] >> KEY_SHIFT);
#pragma GCC unroll 4
        for (int digit = 0; digit < digits; digit++)
            counters[digit * radix + (key >> digit * digit_bits & mask)]++;
    }

    for (int shift = KEY_SHIFT; shift < 64; shift += digit_bits, counters += radix) {
        if (counters[from[0] >> shift & mask] == count)
            continue;
        for (uint32_t value = 0, start = 0; value < radix; value++) {
            uint32_t size = counters[value];
            counters[value] = start;
            start += size;
        }
        for (int64_t i = 0; i < count; i++)
            to[counters[from[i] >> shift & mask]++] = from[i];
        Entry *sorted = to;
        to = from;
        from = sorted;
    }
    return from;
}

/* The positions must ascend. Returns the array that holds the result. */
static Entry *sort_entries(Entry *entries, Entry *spare, int64_t count, uint32_t *counters)
{
    if (count >= SHORTEST_WIDE)
        return radix_sort(entries, spare, count, counters, WIDE_DIGIT);
    if (count >= SHORTEST_RADIX)
        return radix_sort(entries, spare, count, counters, NARROW_DIGIT);
    for (int64_t i = 0; i < count; i += LONGEST_INSERTION)
        insertion_sort(entries + i, shorter(LONGEST_INSERTION, count - i));
    return merge_runs(entries, spare, count, LONGEST_INSERTION, NULL, NULL);
}

/* Leaves entries among which the `wanted` least are, and returns how many. Whenever they grow too many, all but those
 * are dropped, and the bar is raised. */
static int64_t collect_candidates(const uint32_t *keys, Row row, int64_t wanted, Workspace *space)
{
    int64_t count = 0, room = 8 * wanted <= row.length ? 2 * wanted + LONGEST_INSERTION : row.length + 1;
    uint64_t bar = UINT64_MAX;
    for (int64_t i = 0; i < row.length; i++) {
        uint32_t key = keys[row.first + i * row.stride];
        if (key >= bar)
            continue;
        space->entries[count++] = (Entry)key << KEY_SHIFT | (Entry)i;
        if (count < room)
            continue;
        const Entry *sorted = sort_entries(space->entries, space->entries + row.length, count, space->counters);
        memmove(space->entries, sorted, (size_t)wanted * sizeof *sorted);
        count = wanted;
        bar = sorted[wanted - 1] >> KEY_SHIFT;
    }
    return count;
}

void sort_by_key32(const Word *captures, int64_t begin, int64_t end, void *scratch)
{
    const uint32_t *keys = captures[SORT_KEYS].pointer;
    Workspace *space = scratch;
    for (int64_t item = begin; item < end; item++) {
        Row row = row_of(captures, item);
        int64_t count = collect_candidates(keys, row, captures[SORT_WANTED].integer, space);
        write_order(captures, row, sort_entries(space->entries, space->entries + row.length, count, space->counters));
    }
}

/* Sorts by the upper halves of the keys, then each run of equal ones, mostly short, by the lower halves. */
static const Entry *sort_row64(const uint64_t *keys, Row row, Workspace *space)
{
    Entry *first = space->entries, *second = first + row.length;
    for (int64_t i = 0; i < row.length; i++)
        first[i] = keys[row.first + i * row.stride] >> KEY_SHIFT << KEY_SHIFT | (Entry)i;
    Entry *sorted = sort_entries(first, second, row.length, space->counters), *spare = sorted == first ? second : first;

    for (int64_t start = 0, count; start < row.length; start += count) {
        Entry *run = sorted + start;
        for (count = 1; start + count < row.length && (run[count] ^ run[0]) >> KEY_SHIFT == 0;)
            count++;
        if (count == 1)
            continue;
        for (int64_t i = 0; i < count; i++) {
            uint32_t position = (uint32_t)run[i];
            run[i] = keys[row.first + position * row.stride] << KEY_SHIFT | position;
        }
        if (sort_entries(run, spare, count, space->counters) != run)
            memcpy(run, spare, (size_t)count * sizeof *run);
    }
    return sorted;
}

void sort_by_key64(const Word *captures, int64_t begin, int64_t end, void *scratch)
{
    for (int64_t item = begin; item < end; item++) {
        Row row = row_of(captures, item);
        write_order(captures, row, sort_row64(captures[SORT_KEYS].pointer, row, scratch));
    }
}

void sort_by_comparator(const Word *captures, int64_t begin, int64_t end, void *scratch)
{
    SortComparator *goes_before;
    memcpy((void *)&goes_before, &captures[SORT_KEYS], sizeof goes_before);
    Entry *entries = ((Workspace *)scratch)->entries;
    for (int64_t item = begin; item < end; item++) {
        Row row = row_of(captures, item);
        for (int64_t i = 0; i < row.length; i++)
            entries[i] = (Entry)(row.first + i * row.stride);
        Entry *sorted =
            merge_runs(entries, entries + row.length, row.length, 1, goes_before, captures[SORT_CONTEXT].pointer);
        for (int64_t i = 0; i < row.length; i++)
            sorted[i] = (sorted[i] - (Entry)row.first) / (Entry)row.stride;
        write_order(captures, row, sorted);
    }
}
