#include "format/mlir/custom.h"

#include <string.h>

#include "dialect/syntax.h"
#include "format/mlir/parser.h"
#include "format/mlir/printer.h"
#include "ir/spelling.h"

typedef enum { STEP_TOKEN, STEP_SPACE, STEP_NEWLINE, STEP_DIRECTIVE, STEP_GROUP, STEP_GROUP_END } StepKind;

typedef struct {
    StepKind kind;
    const char *token;
    const Directive *directive;
    const char *arguments[MOST_DIRECTIVE_ARGUMENTS];
} Step;

struct Format {
    Step *at;
    int count, capacity;
};

static const Directive *directive_named(const char *name)
{
    const Directive *const tables[] = {VALUE_DIRECTIVES, ATTRIBUTE_DIRECTIVES, REGION_DIRECTIVES, STABLEHLO_DIRECTIVES,
                                       TENSORFLOW_DIRECTIVES};
    for (int i = 0; i < COUNT_OF(tables); i++)
        for (const Directive *directive = tables[i]; directive->name; directive++)
            if (strcmp(directive->name, name) == 0)
                return directive;
    assert(!"a format names a directive that does not exist");
    return NULL;
}

static const char *take_text(Arena *arena, const char **at, size_t length)
{
    *at += length;
    return arena_format(arena, "%.*s", (int)length, *at - length);
}

static const char *take_word(Arena *arena, const char **at)
{
    size_t length = 0;
    while ((*at)[length] != '$' && continues_identifier((*at)[length]))
        length++;
    return take_text(arena, at, length);
}

static Step take_directive(Arena *arena, const char **at)
{
    Step step = {STEP_DIRECTIVE, .directive = directive_named(take_word(arena, at))};
    if (**at == '(' && starts_identifier((*at)[1]))
        for (int i = 0; *(*at)++ != ')'; i++)
            step.arguments[i] = take_word(arena, at);
    return step;
}

static Step take_step(Arena *arena, const char **at)
{
    if (starts_identifier(**at))
        return (Step){STEP_TOKEN, take_word(arena, at)};
    bool is_pair = strncmp(*at, "{?", 2) == 0 || strncmp(*at, "?}", 2) == 0 || strncmp(*at, "->", 2) == 0;
    const char *token = take_text(arena, at, is_pair ? 2 : 1);
    switch (token[0]) {
    case ' ': return (Step){STEP_SPACE, token};
    case '\n': return (Step){STEP_NEWLINE};
    case '%': return (Step){STEP_DIRECTIVE, .directive = directive_named("operand")};
    case '$': return take_directive(arena, at);
    case '?': return (Step){STEP_GROUP_END};
    default: return (Step){token[1] == '?' ? STEP_GROUP : STEP_TOKEN, token};
    }
}

const Format *format_of(Formats *formats, int kind)
{
    if (!formats->by_kind)
        formats->by_kind = NEW_ARRAY(formats->arena, const Format *, OP_KIND_COUNT);
    const char *at = op_syntax(kind)->format;
    if (at && !formats->by_kind[kind]) {
        Format *format = NEW(formats->arena, Format);
        while (*at)
            PUSH(formats->arena, *format, take_step(formats->arena, &at));
        formats->by_kind[kind] = format;
    }
    return formats->by_kind[kind];
}

bool format_names_attribute(const Format *format, const char *name)
{
    for (const Step *step = format->at; step < format->at + format->count; step++)
        for (int i = 0; i < MOST_DIRECTIVE_ARGUMENTS && step->arguments[i]; i++)
            if (strcmp(step->arguments[i], name) == 0)
                return true;
    return false;
}

static const Step *skip_to(const Step *step, StepKind kind)
{
    while (step->kind != kind)
        step++;
    return step;
}

static bool group_is_written(Scanner ahead, const Step *group)
{
    const Step *step = group;
    for (; step->kind != STEP_DIRECTIVE; step++)
        if (step->kind == STEP_TOKEN && !scan_accept(&ahead, step->token))
            return false;
    return !step->directive->first_token || scan_sees(&ahead, step->directive->first_token);
}

void parse_custom_form(Parser *parser, Draft *draft, const Format *format)
{
    if (op_syntax(draft->kind)->generic_body && scan_sees(parser->in, "(")) {
        parse_generic_form(parser, draft);
        return;
    }
    for (const Step *step = format->at; step < format->at + format->count && !parser->in->failed; step++) {
        if (step->kind == STEP_TOKEN)
            scan_expect(parser->in, step->token);
        else if (step->kind == STEP_DIRECTIVE)
            step->directive->parse(parser, draft, step->arguments);
        else if (step->kind == STEP_GROUP && !group_is_written(*parser->in, step))
            step = skip_to(step, STEP_GROUP_END);
    }
}

static bool group_is_present(Printer *printer, const Op *op, const Step *group)
{
    const Step *anchor = skip_to(group, STEP_DIRECTIVE);
    if (anchor->directive->is_present)
        return anchor->directive->is_present(op);
    Field attribute = {anchor->arguments[0], op_attribute(op, anchor->arguments[0])};
    return attribute.value && !attribute_is_default(printer->scratch, op->kind, attribute);
}

bool print_custom_form(Printer *printer, const Op *op, const Format *format)
{
    Printing printing = {op, format};
    for (const Step *step = format->at; step < format->at + format->count; step++) {
        if (step->kind == STEP_TOKEN || step->kind == STEP_SPACE)
            text_append(printer->text, step->token);
        else if (step->kind == STEP_NEWLINE)
            print_newline(printer);
        else if (step->kind == STEP_DIRECTIVE && !step->directive->print(printer, &printing, step->arguments))
            return false;
        else if (step->kind == STEP_GROUP && !group_is_present(printer, op, step))
            step = skip_to(step, STEP_GROUP_END);
    }
    return printing.operands_printed == op->operands.count && printing.regions_printed == op->region_count;
}
