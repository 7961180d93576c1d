/* Finding the repeats that are worth outlining.
 *
 * Suffixes that begin alike are neighbours in the suffix array, so each repeat is an interval of it. The intervals are
 * tried in order of the ops that they promise to save. A round stops after a linear amount of work, and the next one
 * sorts what is left. */
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "pass/general/repeat_calls.h"
#include "pass/pass.h"
#include "support/suffix_array.h"

enum { MOST_ROUNDS = 6, WORK_PER_ITEM = 16, LEAST_WORK = 1 << 16 };

typedef struct {
    int length;
    int begin, end;  /* in the suffix array */
    int first, last; /* the earliest start in the text, and the latest */
    int64_t saving;
} Candidate;

typedef VECTOR(Candidate) Candidates;

typedef struct {
    Editor *editor;
    Arena *arena; /* of this round */
    Sequence sequence;
    int min_length, max_length, min_repeats;
    int name_count;
    int64_t work_left;
} Search;

/* Each occurrence leaves a call, and the function has the ops, a return and itself. */
static int64_t ops_saved(const Search *search, int length, int64_t occurrences)
{
    return occurrences < search->min_repeats ? 0 : occurrences * (length - 1) - (length + 2);
}

static void propose(Search *search, Candidates *candidates, Candidate candidate)
{
    candidate.length = (int)min64(candidate.length, search->max_length);
    /* Were the starts evenly spaced, as in an unrolled loop, one in `stride` would be clear of the others. */
    int64_t gaps = candidate.end - candidate.begin - 1;
    int64_t stride = divide_up(candidate.length * gaps, candidate.last - candidate.first);
    candidate.saving = ops_saved(search, candidate.length, gaps / stride + 1);
    if (candidate.length >= search->min_length && candidate.saving > 0)
        PUSH(search->arena, *candidates, candidate);
}

static void widen(Candidate *candidate, const Candidate *part)
{
    candidate->first = (int)min64(candidate->first, part->first);
    candidate->last = (int)max64(candidate->last, part->last);
}

static int compare_candidates(const void *first, const void *second)
{
    const Candidate *a = first, *b = second;
    if (a->saving != b->saving)
        return a->saving > b->saving ? -1 : 1;
    return a->length != b->length ? b->length - a->length : a->first - b->first;
}

/* The intervals nest, so a stack holds those that are open. */
static Candidates find_candidates(Search *search, const int *suffixes, const int *common)
{
    int count = search->sequence.items.count;
    Candidates candidates = {0}, open = {0};
    PUSH(search->arena, open, (Candidate){0});
    for (int i = 1; i <= count; i++) {
        int shared = i < count ? common[i] : 0;
        Candidate inner = {.begin = i - 1, .first = suffixes[i - 1], .last = suffixes[i - 1]};
        while (open.at[open.count - 1].length > shared) {
            Candidate closed = open.at[--open.count];
            widen(&closed, &inner);
            closed.end = i;
            if (max64(shared, open.at[open.count - 1].length) < search->max_length)
                propose(search, &candidates, closed);
            inner = closed;
        }
        inner.length = shared;
        if (open.at[open.count - 1].length < shared)
            PUSH(search->arena, open, inner);
        else
            widen(&open.at[open.count - 1], &inner);
    }
    if (candidates.count)
        qsort(candidates.at, (size_t)candidates.count, sizeof(Candidate), compare_candidates);
    return candidates;
}

static bool is_intact(Search *search, int start, int length)
{
    int intact = 0;
    while (intact < length && search->sequence.items.at[start + intact]->op)
        intact++;
    search->work_left -= intact;
    return intact == length;
}

/* The occurrences in which each input comes from the same result inside, or from outside. */
typedef struct {
    VECTOR(int) sources;
    Repeat repeat;
} Wiring;

static bool same_wiring(const void *item, const void *key)
{
    const Wiring *a = item, *b = key;
    return !a->sources.count || memcmp(a->sources.at, b->sources.at, (size_t)a->sources.count * sizeof(int)) == 0;
}

static Wiring wiring_at(const Search *search, int start, int length)
{
    Wiring wiring = {.repeat = {length}};
    for (int offset = 0; offset < length; offset++) {
        const Item *item = search->sequence.items.at[start + offset];
        for (int i = 0; i < item->inputs.count; i++) {
            const Value *input = used_value(item->inputs.at[i]);
            int source = sequence_offset(&search->sequence, start, length, input->op);
            PUSH(search->arena, wiring.sources, source);
            PUSH(search->arena, wiring.sources, source < 0 ? 0 : input->index);
        }
    }
    return wiring;
}

static const char *fresh_name(Search *search)
{
    for (;;) {
        const char *name = arena_format(search->arena, "repeat_%d", search->name_count++);
        if (!symbol_table_find(&search->editor->symbols, name))
            return name;
    }
}

static int compare_starts(const void *first, const void *second)
{
    return *(const int *)first - *(const int *)second;
}

static void try_candidate(Search *search, const Candidate *candidate, const int *suffixes)
{
    Arena *arena = search->arena;
    int count = candidate->end - candidate->begin, length = candidate->length;
    int *starts = arena_copy(arena, suffixes + candidate->begin, (size_t)count * sizeof(int));
    qsort(starts, (size_t)count, sizeof(int), compare_starts);
    search->work_left -= count;

    Set known = {0};
    VECTOR(Wiring *) wirings = {0};
    for (int i = 0, clear_from = 0; i < count && search->work_left > 0; i++) {
        if (starts[i] < clear_from || !is_intact(search, starts[i], length))
            continue;
        clear_from = starts[i] + length;
        Wiring found = wiring_at(search, starts[i], length);
        uint64_t hash = hash_bytes(0, found.sources.at, (size_t)found.sources.count * sizeof(int));
        Wiring *wiring = set_find(&known, hash, same_wiring, &found);
        if (!wiring) {
            wiring = arena_copy(arena, &found, sizeof found);
            set_add(arena, &known, hash, wiring);
            PUSH(arena, wirings, wiring);
        }
        PUSH(arena, wiring->repeat.starts, starts[i]);
    }
    for (int i = 0; i < wirings.count; i++) {
        const Repeat *repeat = &wirings.at[i]->repeat;
        if (ops_saved(search, length, repeat->starts.count) > 0)
            call_repeat(search->editor, &search->sequence, repeat, fresh_name(search));
    }
}

static void search_once(Search *search)
{
    Item *const *items = search->sequence.items.at;
    int count = search->sequence.items.count, alphabet = search->sequence.alphabet;
    int *text = NEW_ARRAY(search->arena, int, count);
    for (int i = 0; i < count; i++)
        text[i] = items[i]->op ? items[i]->symbol : alphabet++;
    const int *suffixes = suffix_array(search->arena, text, count, alphabet);
    Candidates candidates =
        find_candidates(search, suffixes, suffix_common_prefixes(search->arena, text, count, suffixes));

    search->work_left = LEAST_WORK + (int64_t)WORK_PER_ITEM * count;
    for (int i = 0; i < candidates.count && search->work_left > 0; i++) {
        const Candidate *candidate = &candidates.at[i];
        /* Most are variants of one that was just outlined. What remains of them shows up in the next round. */
        if (items[candidate->first + candidate->length - 1]->op && items[candidate->last]->op)
            try_candidate(search, candidate, suffixes);
    }
}

static Status read_count(Context *cx, const char *options, const char *key, const char *otherwise, int *count)
{
    const char *text = pass_option(cx->arena, options, key, otherwise);
    char *end = NULL;
    long long number = strtoll(text, &end, 10);
    if (*end || number < 2 || number > INT_MAX)
        return error_at(cx, NULL, "the option %s of outline-repeats is '%s', but must be a number from 2 up", key,
                        text);
    *count = (int)number;
    return STATUS_OK;
}

static Status search_rounds(Editor *editor)
{
    Context *cx = editor->cx;
    Search search = {editor};
    TRY(read_count(cx, editor->options, "min-length", "8", &search.min_length));
    TRY(read_count(cx, editor->options, "max-length", "1024", &search.max_length));
    TRY(read_count(cx, editor->options, "min-repeats", "2", &search.min_repeats));

    search.sequence = sequence_of(editor->scratch, editor->module);
    for (int round = 0, names_before = -1; round < MOST_ROUNDS && search.name_count > names_before; round++) {
        names_before = search.name_count;
        search.arena = arena_new(cx->heap);
        search_once(&search);
        arena_free(search.arena);
    }
    return STATUS_OK;
}

Status outline_repeats(Context *cx, Op *module, const char *options)
{
    return edit_module(cx, module, options, search_rounds);
}
