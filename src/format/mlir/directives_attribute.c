/* Directives for attributes. The arguments name the attributes, and then any record or enumeration that they are. */
#include <string.h>

#include "dialect/syntax.h"
#include "format/mlir/directive.h"

static bool print_other_attributes(Printer *printer, const Printing *printing, const char *opening)
{
    const Op *op = printing->op;
    int printed = 0;
    for (int i = 0; op->attributes && i < op->attributes->count; i++) {
        Field field = op->attributes->fields[i];
        if (format_names_attribute(printing->format, field.name) ||
            attribute_is_default(printer->scratch, op->kind, field))
            continue;
        text_append(printer->text, printed++ ? ", " : opening);
        field_write(printer->text, field);
    }
    text_append(printer->text, printed ? "}" : "");
    return true;
}

PARSE(attributes)
{
    if (scan_sees(parser->in, "{") && !scan_sees(parser->in, "{-#"))
        parse_fields(parser, &draft->attributes);
}

PRINT(attributes)
{
    return print_other_attributes(printer, printing, " {");
}

/* For where a bare { would open a region. */
PARSE(keyword_attributes)
{
    if (scan_accept(parser->in, "attributes"))
        parse_fields(parser, &draft->attributes);
}

PRINT(keyword_attributes)
{
    return print_other_attributes(printer, printing, " attributes {");
}

static bool print_number(Printer *printer, const Attribute *number, const Type *type)
{
    if (!number || number->type != type || (number->kind != ATTRIBUTE_INTEGER && number->kind != ATTRIBUTE_FLOAT))
        return false;
    number_write(printer->text, type, (uint64_t)number->integer);
    return true;
}

/* A number whose type goes without saying. */
#define NUMBER_DIRECTIVE(name, constructor, ...)                                                                       \
    PARSE(name)                                                                                                        \
    {                                                                                                                  \
        draft_set(parser, draft, arguments[0], parse_number_attribute(parser, constructor(parser->cx, __VA_ARGS__)));  \
    }                                                                                                                  \
    PRINT(name)                                                                                                        \
    {                                                                                                                  \
        return print_number(printer, op_attribute(printing->op, arguments[0]), constructor(printer->cx, __VA_ARGS__)); \
    }

NUMBER_DIRECTIVE(boolean, type_integer, 1, SIGNLESS)
NUMBER_DIRECTIVE(i32, type_integer, 32, SIGNLESS)
NUMBER_DIRECTIVE(i64, type_integer, 64, SIGNLESS)
NUMBER_DIRECTIVE(ui64, type_integer, 64, UNSIGNED)
NUMBER_DIRECTIVE(f64, type_float, FLOAT_F64)

PARSE(dims)
{
    draft_set(parser, draft, arguments[0], parse_dims_attribute(parser));
}

PRINT(dims)
{
    const Attribute *array = attribute_of_kind(printing, arguments[0], ATTRIBUTE_ARRAY);
    if (array)
        dims_write(printer->text, array->numbers);
    return array && array->type == type_i64(printer->cx);
}

PARSE(string)
{
    draft_set(parser, draft, arguments[0],
              attribute_unique(parser->cx, (Attribute){ATTRIBUTE_STRING, .bytes = scan_string(parser->in)}));
}

PRINT(string)
{
    const Attribute *string = attribute_of_kind(printing, arguments[0], ATTRIBUTE_STRING);
    if (string)
        string_write(printer->text, string->bytes);
    return string;
}

PARSE(symbol)
{
    draft_set(parser, draft, arguments[0], attribute_symbol(parser->cx, scan_symbol(parser->in)));
}

PRINT(symbol)
{
    const Attribute *symbol = attribute_of_kind(printing, arguments[0], ATTRIBUTE_SYMBOL);
    if (symbol)
        attribute_write(printer->text, symbol);
    return symbol && !symbol->count;
}

/* A string that is written as a symbol. */
PARSE(symbol_name)
{
    draft_set(parser, draft, arguments[0], attribute_string(parser->cx, scan_symbol(parser->in)));
}

PRINT(symbol_name)
{
    return print_symbol_name(printer, op_attribute(printing->op, arguments[0]));
}

PARSE(visibility)
{
    parse_visibility(parser, draft, arguments[0]);
}

PRINT(visibility)
{
    const char *visibility = op_string(printing->op, arguments[0]);
    text_append(printer->text, *visibility ? visibility : "public");
    return !*visibility || !strcmp(visibility, "public") || !strcmp(visibility, "private") ||
           !strcmp(visibility, "nested");
}

/* A unit attribute that is written as the word in the second argument. */
PARSE(keyword)
{
    if (scan_accept(parser->in, arguments[1]))
        draft_set(parser, draft, arguments[0], attribute_unit(parser->cx));
}

PRINT(keyword)
{
    text_append(printer->text, arguments[1]);
    return attribute_of_kind(printing, arguments[0], ATTRIBUTE_UNIT);
}

PARSE(attribute)
{
    draft_set(parser, draft, arguments[0], parse_attribute(parser));
}

PRINT(attribute)
{
    const Attribute *attribute = op_attribute(printing->op, arguments[0]);
    if (attribute)
        attribute_write(printer->text, attribute);
    return attribute;
}

PARSE(type_attribute)
{
    draft_set(parser, draft, arguments[0], attribute_type(parser->cx, parse_type(parser)));
}

PRINT(type_attribute)
{
    return attribute_of_kind(printing, arguments[0], ATTRIBUTE_TYPE) && write_attribute(printer, printing, arguments);
}

static const Attribute *parse_enum_of(Parser *parser, const char *name)
{
    return scan_sees(parser->in, "#") ? parse_attribute(parser) : parse_enum_word(parser, enum_info(name));
}

static bool print_enum_of(Printer *printer, const Attribute *attribute, const char *name)
{
    if (!attribute || attribute->kind != ATTRIBUTE_ENUM)
        return false;
    text_append(printer->text, attribute->bytes.at);
    return strcmp(attribute->name, name) == 0;
}

PARSE(enum)
{
    draft_set(parser, draft, arguments[0], parse_enum_of(parser, arguments[1]));
}

PRINT(enum)
{
    return print_enum_of(printer, op_attribute(printing->op, arguments[0]), arguments[1]);
}

PARSE(enums)
{
    VECTOR(const Attribute *) items = {0};
    scan_expect(parser->in, "[");
    while (scan_list(parser->in, items.count, "]"))
        PUSH(parser->scratch, items, parse_enum_of(parser, arguments[1]));
    draft_set(parser, draft, arguments[0], attribute_list(parser->cx, items.at, items.count));
}

PRINT(enums)
{
    const Attribute *list = attribute_of_kind(printing, arguments[0], ATTRIBUTE_LIST);
    bool fits = list;
    text_append(printer->text, "[");
    for (int i = 0; fits && i < list->count; i++) {
        text_append(printer->text, i ? ", " : "");
        fits = print_enum_of(printer, list->items[i], arguments[1]);
    }
    text_append(printer->text, "]");
    return fits;
}

/* <...>, without the record's name. */
PARSE(record)
{
    draft_set(parser, draft, arguments[0], parse_record_body(parser, record_info(arguments[1])));
}

PRINT(record)
{
    const Attribute *record = record_named(printing, arguments[0], arguments[1]);
    if (record)
        record_body_write(printer->text, record);
    return record;
}

/* e5m10 */
PARSE(float_format)
{
    Scanner *in = parser->in;
    for (int i = 0; i < 2; i++) {
        if (scan_peek(in, 0) == "em"[i] && is_decimal_digit(scan_peek(in, 1)))
            scan_move(in, in->at + 1);
        else
            scan_expected(in, "the bits of the exponent and the mantissa, as in e5m10");
        read_i32(parser, draft, (DirectiveArguments){arguments[i]});
    }
}

PRINT(float_format)
{
    bool fits = true;
    for (int i = 0; i < 2; i++) {
        text_append(printer->text, i ? "m" : "e");
        fits &= write_i32(printer, printing, (DirectiveArguments){arguments[i]}) &&
                op_integer(printing->op, arguments[i], 0) >= 0;
    }
    return fits;
}

const Directive ATTRIBUTE_DIRECTIVES[] = {
    {DIRECTIVE(attributes)},
    {DIRECTIVE(keyword_attributes)},
    {DIRECTIVE(boolean)},
    {DIRECTIVE(i32)},
    {DIRECTIVE(i64)},
    {DIRECTIVE(ui64)},
    {DIRECTIVE(f64)},
    {DIRECTIVE(dims)},
    {DIRECTIVE(string)},
    {DIRECTIVE(symbol)},
    {DIRECTIVE(symbol_name), "@"},
    {DIRECTIVE(visibility)},
    {DIRECTIVE(keyword)},
    {DIRECTIVE(attribute)},
    {DIRECTIVE(type_attribute)},
    {DIRECTIVE(enum)},
    {DIRECTIVE(enums)},
    {DIRECTIVE(record)},
    {DIRECTIVE(float_format)},
    {0},
};
