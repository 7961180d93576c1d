/* Mutations of text. Making one change everywhere keeps the types of a program in agreement, so that it verifies. */
#include <ctype.h>

#include "format/protobuf/wire.h"
#include "mutate.h"

typedef VECTOR(Bytes) Spans;

/* The length of what starts at `at`, or 0. The text is terminated, and a byte lies before it. */
typedef size_t Matcher(const char *at);

static const char *const ELEMENTS[] = {"i1",   "i4",  "i8",   "i16",      "i32",          "i64",
                                       "ui2",  "ui8", "ui16", "f16",      "ui32",         "ui64",
                                       "bf16", "f32", "f64",  "f8E4M3FN", "complex<f32>", "index"};

static size_t match_number(const char *at)
{
    bool inside_word = isalnum((unsigned char)at[-1]) && at[-1] != 'x';
    return inside_word || strchr("%_#", at[-1]) ? 0 : strspn(at, "0123456789");
}

static size_t match_element(const char *at)
{
    for (int i = 0; i < COUNT_OF(ELEMENTS) && strchr("x< ", at[-1]); i++) {
        size_t size = strlen(ELEMENTS[i]);
        if (strncmp(at, ELEMENTS[i], size) == 0 && !isalnum((unsigned char)at[size]))
            return size;
    }
    return 0;
}

static size_t match_type(const char *at)
{
    return strncmp(at, "tensor<", strlen("tensor<")) == 0 ? strcspn(at, ">") : 0;
}

static size_t match_name(const char *at)
{
    size_t size = *at && strchr("%@\"", *at);
    while (size && at[size] && (isalnum((unsigned char)at[size]) || strchr("_./:", at[size])))
        size++;
    return size > 1 ? size : 0;
}

/* With the comma that follows, so that lists grow and shrink. */
static size_t match_item(const char *at)
{
    size_t size = strchr(" ([{<", at[-1]) ? strcspn(at, ",()[]{}\n") : 0;
    return size && at[size] == ',' ? size + 1 : 0;
}

static size_t match_line(const char *at)
{
    size_t size = at[-1] == '\n' ? strcspn(at, "\n") : 0;
    return size ? size + (at[size] != 0) : 0;
}

static size_t match_op(const char *at)
{
    static const char LETTERS[] = "abcdefghijklmnopqrstuvwxyz_ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789";
    size_t dialect = strchr(" \"", at[-1]) && islower((unsigned char)*at) ? strspn(at, LETTERS) : 0;
    return dialect && at[dialect] == '.' ? dialect + 1 + strspn(at + dialect + 1, LETTERS) : 0;
}

static Bytes padded(Arena *arena, Bytes text)
{
    char *copy = NEW_ARRAY(arena, char, text.size + 2);
    copy[0] = '\n';
    return (Bytes){memcpy(copy + 1, text.at, text.size), text.size};
}

static Spans find_all(Arena *arena, Bytes text, Matcher *match)
{
    Spans spans = {0};
    for (size_t at = 0, size; at < text.size; at += size ? size : 1)
        if ((size = match(text.at + at)))
            PUSH(arena, spans, {text.at + at, size});
    return spans;
}

static Bytes substitute(Mutation *mutation, Matcher *match, Bytes old)
{
    Arena *arena = mutation->cx->arena;
    if (match == match_number)
        return string_bytes(pick(mutation, 16) ? arena_format(arena, "%" PRId64, edge_number(mutation)) : "?");
    if (match == match_element)
        return string_bytes(ELEMENTS[pick(mutation, COUNT_OF(ELEMENTS))]);
    if ((match == match_line || match == match_item) && pick(mutation, 3))
        return pick(mutation, 2) ? string_bytes("") : with_part(mutation, old, (Bytes){old.at, 0}, old);
    Spans others = find_all(arena, padded(arena, mutation->donor), match);
    Bytes other = others.count ? others.at[pick(mutation, (size_t)others.count)] : old;
    if (match != match_type || pick(mutation, 2))
        return other;
    static const char *const AXES[] = {"0x", "1x", "?x", "3x"};
    return with_part(mutation, old, (Bytes){strchr(old.at, '<') + 1, 0},
                     string_bytes(AXES[pick(mutation, COUNT_OF(AXES))]));
}

Bytes mutate_text(Mutation *mutation, Bytes input)
{
    static Matcher *const MATCHERS[] = {match_number, match_number, match_number, match_element, match_type,
                                        match_type,   match_name,   match_item,   match_line,    match_op};
    Arena *arena = mutation->cx->arena;
    Bytes text = padded(arena, input);
    Matcher *match = MATCHERS[pick(mutation, COUNT_OF(MATCHERS))];
    Spans spans = find_all(arena, text, match);
    if (!spans.count || !pick(mutation, 8))
        return mutate_bytes(mutation, input);
    Bytes old = spans.at[pick(mutation, (size_t)spans.count)], fresh = substitute(mutation, match, old);
    if (pick(mutation, 2))
        return with_part(mutation, text, old, fresh);
    Text result = {.arena = arena};
    const char *copied = text.at;
    for (int i = 0; i < spans.count; i++)
        if (bytes_equal(spans.at[i], old)) {
            text_append_bytes(&result, copied, (size_t)(spans.at[i].at - copied));
            text_append_bytes(&result, fresh.at, fresh.size);
            copied = spans.at[i].at + old.size;
        }
    return with_part(mutation, text, (Bytes){text.at, (size_t)(copied - text.at)}, (Bytes){result.at, result.size});
}
