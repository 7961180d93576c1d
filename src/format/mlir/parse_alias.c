/* Reads aliases, and locations, which are mostly written through them. */
#include <string.h>

#include "format/mlir/parser.h"
#include "format/mlir/printer.h"
#include "ir/spelling.h"
#include "support/limits.h"

static bool is_location(const Alias *alias)
{
    return !alias->type && !alias->attribute;
}

void parse_alias_definition(Parser *parser)
{
    Scanner *in = parser->in;
    const char *where = in->at, *name = scan_sigil_name(in, *where, "the name of an alias");
    if (strchr(name, '.'))
        scan_fail(in, where, "an alias cannot have a dot in its name");
    if (map_get(&parser->aliases, name))
        scan_fail(in, where, "the alias %s is defined twice", name);
    scan_expect(in, "=");

    Alias *alias = NEW(parser->scratch, Alias);
    in->deepest = 0;
    parser->expansion = 0;
    if (name[0] == '!')
        alias->type = parse_type(parser);
    else if (scan_sees(in, "loc"))
        alias->loc = parse_location(parser);
    else
        alias->attribute = parse_attribute(parser);
    alias->depth = in->deepest;
    alias->size = (in->at - where) + parser->expansion;
    if (parser->expansion > MOST_EXPANSION + (in->end - in->start))
        scan_fail(in, where, "the alias %s stands for too much text", name);
    map_put(parser->scratch, &parser->aliases, name, alias);
}

const Alias *use_alias(Parser *parser, const char *name, const char *where)
{
    Scanner *in = parser->in;
    const Alias *alias = map_get(&parser->aliases, name);
    if (!alias) {
        scan_fail(in, where, "the alias %s is not defined", name);
        return NULL;
    }
    in->deepest = (int)max64(in->deepest, in->depth + alias->depth);
    if (in->deepest > DEEPEST_ALIAS)
        scan_fail(in, where, "the alias %s is nested too deeply", name);
    /* Locations are written through aliases again, so they do not grow. */
    if (!is_location(alias))
        parser->expansion += alias->size;
    return in->failed ? NULL : alias;
}

static bool touches_bracket(const Scanner *in)
{
    return in->at == in->previous_end && scan_sees(in, "<");
}

bool names_alias(const Parser *parser, const char *name)
{
    return !strchr(name, '.') && !touches_bracket(parser->in);
}

/* Writes what the name at `at` stands for, if it is an alias, and returns where the name ends. */
static const char *expand_name(Parser *parser, Text *text, const char *at, const char *end)
{
    const char *start = at++;
    while (at < end && continues_identifier(*at))
        at++;
    const char *name = intern_bytes(parser->cx, (Bytes){start, (size_t)(at - start)});
    const Alias *alias = *at != '<' && map_get(&parser->aliases, name) ? use_alias(parser, name, start) : NULL;
    if (!alias)
        text_append(text, name);
    else if (alias->type)
        type_write(text, alias->type);
    else
        attribute_write(text, alias->attribute ? alias->attribute : location_as_attribute(parser->cx, alias->loc));
    return at;
}

Bytes parse_opaque_text(Parser *parser, const char *name)
{
    Text text = {.arena = parser->scratch};
    text_append(&text, name);
    Bytes body = touches_bracket(parser->in) ? scan_balanced(parser->in) : (Bytes){"", 0};
    bool quoted = false;
    for (const char *at = body.at, *end = at + body.size; at < end;) {
        if (!quoted && (*at == '#' || *at == '!')) {
            at = expand_name(parser, &text, at, end);
            continue;
        }
        size_t length = quoted && *at == '\\' && at + 1 < end ? 2 : 1;
        quoted ^= *at == '"';
        text_append_bytes(&text, at, length);
        at += length;
    }
    return (Bytes){text_string(&text), text.size};
}

static const Location *parse_bare_location(Parser *parser);

static int parse_position(Scanner *in)
{
    return (int)scan_integer_between(in, 0, INT32_MAX);
}

/* :line, :line:column, and either "to line:column" or "to :column". */
static const Location *parse_file_location(Parser *parser, const char *file)
{
    Scanner *in = parser->in;
    int line = parse_position(in);
    int column = scan_accept(in, ":") ? parse_position(in) : 0;
    if (!scan_accept(in, "to"))
        return location_file(parser->cx, file, line, column);
    int end_line = scan_sees(in, ":") ? line : parse_position(in);
    scan_expect(in, ":");
    return location_range(parser->cx, file, line, column, end_line, parse_position(in));
}

static const Location *parse_enclosed_location(Parser *parser)
{
    scan_expect(parser->in, "(");
    const Location *loc = parse_bare_location(parser);
    scan_expect(parser->in, ")");
    return loc;
}

static const Location *parse_fused(Parser *parser)
{
    Scanner *in = parser->in;
    const Attribute *metadata = NULL;
    if (scan_accept(in, "<")) {
        metadata = parse_attribute(parser);
        scan_expect(in, ">");
    }
    VECTOR(const Location *) parts = {0};
    scan_expect(in, "[");
    while (scan_list(in, parts.count, "]"))
        PUSH(parser->scratch, parts, parse_bare_location(parser));
    return location_fused(parser->cx, parts.at, parts.count, metadata);
}

static const Location *aliased_location(Parser *parser, const char *name, const char *where)
{
    const Alias *alias = use_alias(parser, name, where);
    if (alias && !is_location(alias))
        scan_fail(parser->in, where, "the alias %s is not a location", name);
    return alias ? alias->loc : NULL;
}

static const Location *parse_any_location(Parser *parser)
{
    Scanner *in = parser->in;
    const char *where = in->at;
    if (scan_sees(in, "#"))
        return aliased_location(parser, scan_sigil_name(in, '#', "a location"), where);
    if (scan_sees(in, "\"")) {
        const char *name = intern_bytes(parser->cx, scan_string(in));
        if (scan_accept(in, ":"))
            return parse_file_location(parser, name);
        return location_name(parser->cx, name, scan_sees(in, "(") ? parse_enclosed_location(parser) : NULL);
    }
    if (scan_accept(in, "callsite")) {
        scan_expect(in, "(");
        const Location *callee = parse_bare_location(parser);
        scan_expect(in, "at");
        const Location *caller = parse_bare_location(parser);
        scan_expect(in, ")");
        return location_call_site(parser->cx, callee, caller);
    }
    if (scan_accept(in, "fused"))
        return parse_fused(parser);
    if (!scan_accept(in, "unknown"))
        scan_expected(in, "a location");
    return NULL;
}

static const Location *parse_bare_location(Parser *parser)
{
    if (!scan_enter(parser->in))
        return NULL;
    const Location *loc = parse_any_location(parser);
    scan_leave(parser->in);
    return loc;
}

const Location *parse_location(Parser *parser)
{
    scan_expect(parser->in, "loc");
    return parse_enclosed_location(parser);
}

WrittenLocation parse_trailing_location(Parser *parser, const Location *otherwise)
{
    Scanner *in = parser->in;
    if (!scan_accept(in, "loc"))
        return (WrittenLocation){otherwise};
    scan_expect(in, "(");
    WrittenLocation written = {.where = in->at};
    if (scan_sees(in, "#"))
        written.alias = scan_sigil_name(in, '#', "a location");
    else
        written.loc = parse_bare_location(parser);
    scan_expect(in, ")");
    return written;
}

void assign_location(Parser *parser, WrittenLocation written, const Location **slot)
{
    *slot = written.loc;
    written.slot = slot;
    if (written.alias)
        PUSH(parser->scratch, parser->late_locations, written);
}

void resolve_locations(Parser *parser)
{
    for (int i = 0; i < parser->late_locations.count; i++) {
        const WrittenLocation *written = &parser->late_locations.at[i];
        *written->slot = aliased_location(parser, written->alias, written->where);
    }
}
