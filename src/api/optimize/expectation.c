#include "api/optimize/expectation.h"

#include <regex.h>
#include <stdlib.h>
#include <string.h>

#include "ir/location.h"
#include "support/lines.h"

static const char MARKER[] = "expected-";

/* Lines that are no number in the file. */
enum { LINE_UNKNOWN = -1, LINE_BELOW = -2 };

typedef struct {
    Severity severity;
    int line;
    const char *text;
    bool has_patterns; /* "{{...}}" within the text is a regular expression */
    bool met;
    const Location *loc; /* of the comment */
} Expectation;

typedef VECTOR(Expectation) Expectations;

static bool accept(const char **at, const char *word)
{
    *at += strspn(*at, " \t");
    bool found = strncmp(*at, word, strlen(word)) == 0;
    *at += found ? strlen(word) : 0;
    return found;
}

/* `at` follows the marker. `above` is the last line that announces nothing. */
static bool parse_expectation(Arena *arena, const char *at, int line, int above, Expectation *expectation)
{
    while (!accept(&at, severity_name(expectation->severity)))
        if (expectation->severity++ == SEVERITY_REMARK)
            return false;
    expectation->has_patterns = accept(&at, "-re");
    expectation->line = line;
    if (accept(&at, "@above")) {
        expectation->line = above;
    } else if (accept(&at, "@below")) {
        expectation->line = LINE_BELOW;
    } else if (accept(&at, "@unknown")) {
        expectation->line = LINE_UNKNOWN;
    } else if (accept(&at, "@")) {
        char *end;
        expectation->line = (int)clamp64(line + clamp64(strtol(at, &end, 10), INT32_MIN, INT32_MAX), 0, INT32_MAX);
        at = end;
    }
    const char *close = strrchr(at, '}');
    if (!accept(&at, "{{") || !close || close <= at || close[-1] != '}')
        return false;
    expectation->text = arena_format(arena, "%.*s", (int)(close - 1 - at), at);
    return true;
}

static Expectations find_expectations(Context *cx, Arena *arena, const char *file, Bytes source, int line)
{
    Expectations found = {0};
    int above = 0, settled = 0;
    source = without_byte_order_mark(source);
    char newline = line_terminator(source);
    for (const char *at = source.at, *end = at + source.size, *stop; at < end; at = stop + (stop < end), line++) {
        stop = memchr(at, newline, (size_t)(end - at));
        stop = stop ? stop : end;
        const char *marker = memmem(at, (size_t)(stop - at), MARKER, sizeof MARKER - 1);
        const char *rest = marker ? arena_format(arena, "%.*s", (int)(stop - marker), marker) + strlen(MARKER) : NULL;
        Expectation expectation = {0};
        if (rest && parse_expectation(arena, rest, line, above, &expectation)) {
            expectation.loc = location_file(cx, file, line, (int)(marker - at) + 1);
            PUSH(arena, found, expectation);
            continue;
        }
        above = line;
        for (; settled < found.count; settled++)
            if (found.at[settled].line == LINE_BELOW)
                found.at[settled].line = line;
    }
    return found;
}

static bool matches_pattern(Arena *arena, const char *text, const char *message)
{
    Text pattern = {.arena = arena};
    for (const char *at = text; *at; at++) {
        const char *close = strncmp(at, "{{", 2) == 0 ? strstr(at, "}}") : NULL;
        if (close) {
            text_format(&pattern, "(%.*s)", (int)(close - at - 2), at + 2);
            at = close + 1;
        } else {
            text_format(&pattern, "%s%c", strchr("\\^$.|?*+()[{", *at) ? "\\" : "", *at);
        }
    }
    regex_t compiled;
    if (regcomp(&compiled, text_string(&pattern), REG_EXTENDED | REG_NOSUB) != 0)
        return false;
    bool found = regexec(&compiled, message, 0, NULL, 0) == 0;
    regfree(&compiled);
    return found;
}

static bool meet(Arena *arena, Expectations expectations, const Diagnostic *diagnostic)
{
    Frames frames = location_frames(arena, diagnostic->loc);
    int line = frames.count ? frames.at[0].line : LINE_UNKNOWN;
    for (int i = 0; i < expectations.count; i++) {
        Expectation *expected = &expectations.at[i];
        if (expected->met || expected->severity != diagnostic->severity || expected->line != line)
            continue;
        expected->met = expected->has_patterns ? matches_pattern(arena, expected->text, diagnostic->message)
                                               : strstr(diagnostic->message, expected->text) != NULL;
        if (expected->met)
            return true;
    }
    return false;
}

Status check_expectations(Context *cx, Arena *scratch, const char *file, Bytes source, int first_line, int first)
{
    Expectations expectations = find_expectations(cx, scratch, intern(cx, file), source, first_line);
    int count = cx->diagnostics.count;
    cx->diagnostics.count = first;
    for (int i = first; i < count; i++) {
        Diagnostic found = cx->diagnostics.at[i];
        if (!meet(scratch, expectations, &found))
            error_at(cx, found.loc, "unexpected %s: %s", severity_name(found.severity), found.message);
    }
    for (int i = 0; i < expectations.count; i++)
        if (!expectations.at[i].met)
            error_at(cx, expectations.at[i].loc, "expected %s \"%s\" was not produced",
                     severity_name(expectations.at[i].severity), expectations.at[i].text);
    return cx->diagnostics.count == first ? STATUS_OK : STATUS_ERROR;
}
