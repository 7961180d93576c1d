/* The custom forms of ops. One format (see dialect/syntax.h) drives both the parser and the printer:
 *
 *   %                 the next operand
 *   $directive        a row of one of the tables below; $directive(a b) gives it arguments, mostly names of attributes
 *   {? ... ?}         printed if its first directive has something to say, and read if the text goes on that way
 *   space, newline    only printed
 *   anything else     itself
 *
 * $attributes stands for all the attributes that no directive names. */
#pragma once

#include "ir/op.h"

typedef struct Draft Draft;
typedef struct Format Format;
typedef struct Parser Parser;
typedef struct Printer Printer;

/* An op on its way out. */
typedef struct {
    const Op *op;
    const Format *format;
    int operands_printed, regions_printed;
} Printing;

enum { MOST_DIRECTIVE_ARGUMENTS = 5 };
typedef const char *const DirectiveArguments[MOST_DIRECTIVE_ARGUMENTS];

typedef struct {
    const char *name;
    void (*parse)(Parser *parser, Draft *draft, DirectiveArguments arguments);
    /* False if the op cannot be put this way, which sends it to the generic form. */
    bool (*print)(Printer *printer, Printing *printing, DirectiveArguments arguments);
    /* For the start of an optional group: the token that the text then has, and whether the op has anything to print.
     * Without the latter, that is whether the attribute named first is there and is not its default. */
    const char *first_token;
    bool (*is_present)(const Op *op);
} Directive;

/* Each ends with a row without a name. */
extern const Directive ATTRIBUTE_DIRECTIVES[], VALUE_DIRECTIVES[], REGION_DIRECTIVES[], STABLEHLO_DIRECTIVES[],
    TENSORFLOW_DIRECTIVES[];

/* Formats, each taken apart when first needed. Start with `{arena}`. */
typedef struct {
    Arena *arena;
    const Format **by_kind;
} Formats;

/* NULL if the op has no custom form. */
const Format *format_of(Formats *formats, int kind);
bool format_names_attribute(const Format *format, const char *name);

/* What follows the op's name. */
void parse_custom_form(Parser *parser, Draft *draft, const Format *format);
bool print_custom_form(Printer *printer, const Op *op, const Format *format);
