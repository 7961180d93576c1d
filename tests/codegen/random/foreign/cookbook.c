/* Picks a recipe from a file, and makes its choices. recipes/words.txt explains the notation. */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "codegen/random/foreign/foreign.h"
#include "support/file.h"

typedef struct {
    Generator *generator;
    Map definitions, bound; /* texts, by interned word */
    const char *recipe;
    int op_count; /* of those that the recipe was drawn from */
} Cookbook;

static const char *word_of(const Cookbook *book, const char *at, size_t length)
{
    return intern_bytes(book->generator->cx, (Bytes){at, length});
}

static void bind_word(Cookbook *book, const char *word, const char *text)
{
    map_put(book->generator->arena, &book->bound, intern(book->generator->cx, word), (void *)text);
}

/* Each op that the file names is as likely as any other, but is drawn once: a model has one training loop, say. */
static void read_entry(Cookbook *book, const char *entry)
{
    Generator *generator = book->generator;
    size_t length = strcspn(entry, " ");
    if (strncmp(entry + length, " = ", 3) == 0) {
        map_put(generator->arena, &book->definitions, word_of(book, entry, length), (void *)(entry + length + 3));
        return;
    }
    const char *colon = strchr(entry, ':');
    for (const char *name = entry; name < colon; name += length + strspn(name + length, " \n")) {
        length = strcspn(name, " \n:");
        bool is_new = !map_get(&generator->drawn_ops, word_of(book, name, length));
        if (is_new && (strncmp(name, "tfl.", 4) == 0) == generator->is_tflite && one_in(generator, ++book->op_count)) {
            book->recipe = colon + 1;
            bind_word(book, "OP", word_of(book, name, length));
        }
    }
}

static void read_entries(Cookbook *book, const char *file)
{
    Arena *arena = book->generator->arena;
    Bytes contents;
    assert_int_equal(file_copy(arena, arena_format(arena, TESTS_FOLDER "/codegen/random/recipes/%s", file), &contents),
                     STATUS_OK);
    char *text = (char *)arena_format(arena, "%.*s", (int)contents.size, contents.at);
    for (char *entry = text, *end = strchr(text, '\n'); end; end = strchr(end + 1, '\n')) {
        if (end[1] == ' ')
            continue;
        *end = 0;
        if (isalpha(*entry))
            read_entry(book, entry);
        entry = end + 1;
    }
}

/* Just past the bracket that closes the one at `at`. Gives the places of the bars between them. */
static const char *skip_brackets(Arena *arena, const char *at, Dims *bars)
{
    const char *start = at;
    int depth = 0;
    do {
        assert(*at);
        depth += (*at == '(' || *at == '{') - (*at == ')' || *at == '}');
        if (*at == '|' && depth == 1)
            *bars = dims_appended(arena, *bars, at - start);
        at++;
    } while (depth);
    return at;
}

static int64_t calculate(Generator *generator, const char *text)
{
    char *at;
    int64_t value = strtoll(text, &at, 10);
    while (*at && *at != '~') {
        char sign = *at;
        int64_t other = strtoll(at + 1, &at, 10);
        assert(strchr("+-*/<", sign));
        value = sign == '+'   ? value + other
                : sign == '-' ? value - other
                : sign == '*' ? value * other
                : sign == '/' ? value / other
                              : min64(value, other);
    }
    return *at ? between(generator, value, calculate(generator, at + 1)) : value;
}

static const char *expanded(Cookbook *book, const char *at, const char *end);

static const char *meaning_of(Cookbook *book, const char *word)
{
    const char *text = map_get(&book->bound, word), *definition = map_get(&book->definitions, word);
    if (text || !definition)
        return text ? text : word;
    text = expanded(book, definition, definition + strlen(definition));
    if (!word[1])
        bind_word(book, word, text);
    return text;
}

/* Turns the element type at the end of `text`, and these sizes, into a tensor type. */
static void append_sizes(Text *text, const char *sizes)
{
    size_t start = text->size;
    for (int depth = 0; start && (depth || !strchr(" \n(,=<", text->at[start - 1])); start--)
        depth += (text->at[start - 1] == '>') - (text->at[start - 1] == '<');
    const char *element = arena_format(text->arena, "%.*s", (int)(text->size - start), text->at + start);
    text->size = start;
    text_append(text, "tensor<");
    for (const char *at = sizes; *at; at++)
        if (*at != ' ')
            text_format(text, "%c", *at == ',' ? 'x' : *at);
    text_format(text, "%s%s>", *sizes ? "x" : "", element);
}

static const char *expand_dollar(Cookbook *book, Text *text, const char *at)
{
    const char *open = strchr(at, '('), *end = skip_brackets(text->arena, open, &(Dims){0});
    const char *inside = expanded(book, open + 1, end - 1);
    if (open == at + 1)
        text_format(text, "%" PRId64, calculate(book->generator, inside));
    else
        bind_word(book, word_of(book, at + 1, (size_t)(open - at - 1)), inside);
    return end;
}

static const char *expand_braces(Cookbook *book, Text *text, const char *at)
{
    Dims bars = dims_new(text->arena, 1);
    const char *end = skip_brackets(text->arena, at, &bars);
    int64_t choice = between(book->generator, 0, bars.count - 1);
    const char *inside =
        expanded(book, at + bars.at[choice] + 1, choice + 1 < bars.count ? at + bars.at[choice + 1] : end - 1);
    text_format(text, bars.count > 1 ? "%s" : "{%s}", inside);
    return end;
}

static const char *expanded(Cookbook *book, const char *at, const char *end)
{
    static const char WORD[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_";
    Text text = {.arena = book->generator->arena};
    while (at < end) {
        char last = text.size ? text.at[text.size - 1] : ' ';
        size_t length = strspn(at + 1, WORD) + 1;
        if (*at == '$') {
            at = expand_dollar(book, &text, at);
        } else if (*at == '{') {
            at = expand_braces(book, &text, at);
        } else if (*at == '[' && (isalnum(last) || last == '>')) {
            const char *close = strchr(at, ']');
            append_sizes(&text, expanded(book, at + 1, close));
            at = close + 1;
        } else if (isalnum(*at) && strncmp(at + length, " = ", 3) != 0) {
            text_append(&text, meaning_of(book, word_of(book, at, length)));
            at += length;
        } else {
            length = isalnum(*at) || strchr("%@!#^.\\", *at) ? length : 1;
            text_append_bytes(&text, at, length);
            at += length;
        }
    }
    return text_string(&text);
}

const char *any_recipe_text(Generator *generator, const char *file)
{
    Cookbook book = {generator};
    read_entries(&book, "words.txt");
    read_entries(&book, file);
    if (!book.recipe)
        return NULL;
    map_put(generator->arena, &generator->drawn_ops, meaning_of(&book, intern(generator->cx, "OP")), generator);
    bind_word(&book, "NEW", arena_format(generator->arena, "%d", generator->function_count++));
    return expanded(&book, book.recipe, book.recipe + strlen(book.recipe));
}
