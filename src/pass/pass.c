#include "pass/pass.h"

#include <ctype.h>
#include <string.h>

#include "ir/verify.h"
#include "support/clock.h"

static const Pass PASSES[] = {
#define PASS(...) {__VA_ARGS__},
#include "pass/all.def"
#undef PASS
};

static const char SPACES[] = " \t\n\v\f\r";

int pass_count(void)
{
    return COUNT_OF(PASSES);
}

const Pass *pass_at(int index)
{
    assert(index >= 0 && index < pass_count());
    return &PASSES[index];
}

const Pass *pass_named(const char *name)
{
    for (int i = 0; i < pass_count(); i++)
        if (strcmp(PASSES[i].name, name) == 0)
            return &PASSES[i];
    return NULL;
}

static const char *copy_span(Arena *arena, const char *start, const char *end)
{
    return arena_format(arena, "%.*s", (int)(end - start), start);
}

static const char *skip_spaces(const char *at)
{
    while (isspace((unsigned char)*at))
        at++;
    return at;
}

/* The first of `stops` that is outside quotes and braces, or the text's end. */
static const char *find_unnested(const char *at, const char *stops)
{
    char quote = 0;
    for (int depth = 0; *at; at++) {
        if (quote)
            quote = *at == quote ? '\0' : quote;
        else if (depth == 0 && strchr(stops, *at))
            break;
        else if (*at == '"' || *at == '\'')
            quote = *at;
        else
            depth += (*at == '{') - (*at == '}');
    }
    return at;
}

/* Reads the options that may follow the pass's name. */
static Status parse_step(Context *cx, Arena *arena, const char *name, const char **at, PassList *list)
{
    PassStep step = {pass_named(name), ""};
    if (!step.pass)
        return error_at(cx, NULL, "the pass pipeline names '%s', which is not a pass; --list-passes shows them", name);
    if (**at == '{') {
        const char *end = find_unnested(*at + 1, "}");
        if (!*end)
            return error_at(cx, NULL, "the options of '%s' in the pass pipeline lack their closing '}'", name);
        step.options = copy_span(arena, *at + 1, end);
        *at = skip_spaces(end + 1);
    }
    PUSH(arena, *list, step);
    return STATUS_OK;
}

Status parse_pass_pipeline(Context *cx, Arena *arena, const char *text, PassList *list)
{
    int depth = 0;
    for (const char *at = skip_spaces(text); *at;) {
        const char *end = at + strcspn(at, "(){}, \t\r\n");
        const char *name = copy_span(arena, at, end);
        at = skip_spaces(end);
        if (*at == '(') {
            if (strcmp(name, "builtin.module") != 0 && strcmp(name, "func.func") != 0 && strcmp(name, "any") != 0)
                return error_at(cx, NULL, "passes nest under builtin.module or func.func, not under '%s'", name);
            depth++;
            at = skip_spaces(at + 1);
            continue;
        }
        if (*name)
            TRY(parse_step(cx, arena, name, &at, list));
        for (; *at == ')' && depth > 0; depth--)
            at = skip_spaces(at + 1);
        if (*at && *at != ',')
            return error_at(cx, NULL, "the pass pipeline has '%s' where a ',' should be", at);
        at = skip_spaces(at + (*at == ','));
    }
    return depth ? error_at(cx, NULL, "the pass pipeline lacks a closing ')'") : STATUS_OK;
}

/* The key's last value; `at` is NULL where it has none. */
static Bytes find_option(const char *options, const char *key)
{
    Bytes value = {0};
    size_t length = strlen(key);
    for (const char *at = skip_spaces(options), *end; *at; at = skip_spaces(end)) {
        end = find_unnested(at, SPACES);
        if (strncmp(at, key, length) != 0)
            continue;
        if (at + length == end)
            value = (Bytes){"true", 4};
        else if (at[length] == '=')
            value = (Bytes){at + length + 1, (size_t)(end - at) - length - 1};
    }
    if (value.size >= 2 && strchr("\"'", value.at[0]) && value.at[value.size - 1] == value.at[0])
        return (Bytes){value.at + 1, value.size - 2};
    return value;
}

const char *pass_option(Arena *arena, const char *options, const char *key, const char *otherwise)
{
    Bytes value = find_option(options, key);
    return value.at ? copy_span(arena, value.at, value.at + value.size) : otherwise;
}

bool pass_flag(const char *options, const char *key, bool otherwise)
{
    Bytes value = find_option(options, key);
    return value.size ? strchr("tT1", value.at[0]) != NULL : otherwise;
}

static Status check_option(Context *cx, const Pass *pass, const char *word)
{
    const char *key = copy_span(cx->arena, word, word + strcspn(word, "="));
    const char *listed = arena_format(cx->arena, " %s ", pass->options ? pass->options : "");
    if (*key && strstr(listed, arena_format(cx->arena, " %s= ", key)))
        return STATUS_OK;
    if (!*key || !strstr(listed, arena_format(cx->arena, " %s ", key)))
        return error_at(cx, NULL, "the pass '%s' has no option '%s'; it takes %s", pass->name, key,
                        pass->options ? pass->options : "none");
    const char *value = pass_option(cx->arena, word, key, "");
    if (!strstr(" true True TRUE 1 false False FALSE 0 ", arena_format(cx->arena, " %s ", value)))
        return error_at(cx, NULL, "the option '%s' of '%s' is '%s'; expected true or false", key, pass->name, value);
    return STATUS_OK;
}

static Status check_options(Context *cx, const PassStep *step)
{
    for (const char *at = skip_spaces(step->options), *end; *at; at = skip_spaces(end)) {
        end = find_unnested(at, SPACES);
        TRY(check_option(cx, step->pass, copy_span(cx->arena, at, end)));
    }
    return STATUS_OK;
}

Status run_passes(Context *cx, Op *module, PassList list, const PassHooks *hooks)
{
    for (int i = 0; i < list.count; i++)
        TRY(check_options(cx, &list.at[i]));
    for (int i = 0; i < list.count; i++) {
        PassStep *step = &list.at[i];
        int64_t start = clock_nanoseconds();
        TRY(step->pass->run(cx, module, step->options));
        TRY(check_cancelled(cx, NULL));
        step->seconds += 1e-9 * (double)(clock_nanoseconds() - start);
        if (hooks && hooks->after_each)
            hooks->after_each(hooks->user, step, module);
        if (hooks && hooks->verify_each && verify(cx, module) != STATUS_OK) {
            diagnose(cx, SEVERITY_NOTE, NULL, "the IR became invalid in the pass '%s'", step->pass->name);
            return STATUS_ERROR;
        }
    }
    return STATUS_OK;
}
