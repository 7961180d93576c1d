#include "target/c/quote.h"

#include "ir/spelling.h"

/* A question mark could start a trigraph. */
static bool is_harmless(char c)
{
    return c >= ' ' && c <= '~' && c != '\\' && c != '?';
}

const char *c_comment(Arena *arena, const char *text)
{
    Text comment = {.arena = arena};
    text_append(&comment, "/* ");
    for (const char *at = text; *at; at++)
        *text_extend(&comment, 1) = is_harmless(*at) && *at != '*' ? *at : '_';
    text_append(&comment, " */");
    return text_string(&comment);
}

const char *c_string(Arena *arena, const char *text)
{
    Text string = {.arena = arena};
    text_append(&string, "\"");
    for (const char *at = text; *at; at++)
        text_format(&string, is_harmless(*at) && *at != '"' ? "%c" : "\\%03o", (unsigned char)*at);
    text_append(&string, "\"");
    return text_string(&string);
}

bool c_is_identifier(const char *text)
{
    const char *at = text;
    while (starts_identifier(*at) || (at > text && *at >= '0' && *at <= '9'))
        at++;
    return at > text && !*at;
}
