/* What the files that define directives share. */
#pragma once

#include <string.h>

#include "format/mlir/parser.h"
#include "format/mlir/printer.h"
#include "ir/spelling.h"

/* These begin the two halves of a directive, which seldom need all that they are given. */
#define MAYBE_UNUSED __attribute__((unused))
#define PARSE(name) static void read_##name(Parser *parser, Draft *draft, DirectiveArguments arguments MAYBE_UNUSED)
#define PRINT(name)                                                                                                    \
    static bool write_##name(Printer *printer MAYBE_UNUSED, Printing *printing MAYBE_UNUSED,                           \
                             DirectiveArguments arguments MAYBE_UNUSED)
#define DIRECTIVE(name) #name, read_##name, write_##name

/* [1, 2], or the attribute in full. */
static inline const Attribute *parse_dims_attribute(Parser *parser)
{
    return scan_sees(parser->in, "array") ? parse_attribute(parser) : attribute_dims(parser->cx, scan_dims(parser->in));
}

/* NULL where it is absent or of another kind. */
static inline const Attribute *attribute_of_kind(const Printing *printing, const char *name, AttributeKind kind)
{
    const Attribute *attribute = op_attribute(printing->op, name);
    return attribute && attribute->kind == kind ? attribute : NULL;
}

static inline const Attribute *record_named(const Printing *printing, const char *attribute, const char *name)
{
    const Attribute *record = attribute_of_kind(printing, attribute, ATTRIBUTE_RECORD);
    return record && strcmp(record->name, name) == 0 ? record : NULL;
}

static inline void print_remaining_operands(Printer *printer, Printing *printing)
{
    Values operands = printing->op->operands;
    print_values(printer,
                 (Values){operands.at + printing->operands_printed, operands.count - printing->operands_printed});
    printing->operands_printed = operands.count;
}

static inline bool print_next_region(Printer *printer, Printing *printing, EntryStyle style)
{
    if (printing->regions_printed == printing->op->region_count)
        return false;
    print_region(printer, &printing->op->regions[printing->regions_printed++], style);
    return true;
}

static inline void parse_visibility(Parser *parser, Draft *draft, const char *name)
{
    Scanner *in = parser->in;
    if (scan_sees(in, "public") || scan_sees(in, "private") || scan_sees(in, "nested"))
        draft_set(parser, draft, name, attribute_string(parser->cx, scan_word(in, "a visibility")));
}
