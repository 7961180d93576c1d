/* Reads MLIR's own attributes. */

#include "format/mlir/parser.h"
#include "format/mlir/printer.h"
#include "ir/element.h"
#include "ir/spelling.h"

static uint64_t float_bits(Parser *parser, Number number, const Type *type)
{
    if (number.is_float)
        return float_encode(type->float_kind, number.negative ? -number.real : number.real);
    if (!number.is_hex)
        scan_fail(parser->in, number.where, "expected a float, found an integer; write a point after it");
    else if (number.negative || (type->bits < 64 && number.magnitude >> type->bits))
        scan_fail(parser->in, number.where, "these are not the bits of a number of type %s",
                  type_text(parser->cx, type));
    return number.magnitude;
}

static uint64_t integer_bits(Parser *parser, Number number, const Type *type)
{
    uint64_t half = UINT64_C(1) << (min64(type->bits, 64) - 1);
    bool is_signed = type->signedness == SIGNED || type->kind == TYPE_INDEX || type->bits > 64;
    uint64_t largest = is_signed ? half - 1 : half - 1 + half;
    if (number.negative)
        largest = type->signedness == UNSIGNED ? 0 : half;
    if (number.is_float)
        scan_fail(parser->in, number.where, "expected an integer of type %s, found a float",
                  type_text(parser->cx, type));
    else if (number.magnitude > largest)
        scan_fail(parser->in, number.where, "this integer is out of range for %s", type_text(parser->cx, type));
    return (uint64_t)integer_wrap(type, (int64_t)(number.negative ? 0 - number.magnitude : number.magnitude));
}

static uint64_t number_bits(Parser *parser, Number number, const Type *type)
{
    if (type->kind == TYPE_FLOAT)
        return float_bits(parser, number, type);
    if (type->kind == TYPE_INTEGER || type->kind == TYPE_INDEX || type->kind == TYPE_QUANTIZED)
        return integer_bits(parser, number, type);
    scan_fail(parser->in, number.where, "a number cannot have type %s", type_text(parser->cx, type));
    return 0;
}

uint64_t parse_number_bits(Parser *parser, const Type *type)
{
    if (type_is_bool(type) && scan_accept(parser->in, "true"))
        return 1;
    if (type_is_bool(type) && scan_accept(parser->in, "false"))
        return 0;
    return number_bits(parser, scan_number(parser->in), type);
}

static const Attribute *number_attribute(Context *cx, const Type *type, uint64_t bits)
{
    AttributeKind kind = type->kind == TYPE_FLOAT ? ATTRIBUTE_FLOAT : ATTRIBUTE_INTEGER;
    return attribute_unique(cx, (Attribute){kind, .type = type, .integer = (int64_t)bits});
}

const Attribute *parse_number_attribute(Parser *parser, const Type *type)
{
    return number_attribute(parser->cx, type, parse_number_bits(parser, type));
}

static const Type *parse_optional_type(Parser *parser)
{
    return scan_accept(parser->in, ":") ? parse_type(parser) : NULL;
}

static const Attribute *parse_typed_number(Parser *parser)
{
    Number number = scan_number(parser->in);
    const Type *type = parse_optional_type(parser);
    if (!type)
        type = number.is_float ? type_float(parser->cx, FLOAT_F64) : type_i64(parser->cx);
    return number_attribute(parser->cx, type, number_bits(parser, number, type));
}

static const Attribute *parse_typed_text(Parser *parser, AttributeKind kind, Bytes text)
{
    return attribute_unique(parser->cx, (Attribute){kind, .bytes = text, .type = parse_optional_type(parser)});
}

static const Attribute *parse_array(Parser *parser)
{
    Scanner *in = parser->in;
    scan_expect(in, "<");
    const char *where = in->at;
    const Type *type = parse_type(parser);
    if (type->kind != TYPE_INTEGER && type->kind != TYPE_FLOAT)
        scan_fail(in, where, "an array holds integers or floats, not %s", type_text(parser->cx, type));
    VECTOR(int64_t) numbers = {0};
    for (bool more = scan_accept(in, ":"); more; more = scan_accept(in, ","))
        PUSH(parser->scratch, numbers, (int64_t)parse_number_bits(parser, type));
    scan_expect(in, ">");
    return attribute_unique(parser->cx,
                            (Attribute){ATTRIBUTE_ARRAY, .type = type, .numbers = {numbers.at, numbers.count}});
}

static const Attribute *parse_list(Parser *parser)
{
    VECTOR(const Attribute *) items = {0};
    while (scan_list(parser->in, items.count, "]"))
        PUSH(parser->scratch, items, parse_attribute(parser));
    return attribute_list(parser->cx, items.at, items.count);
}

void parse_fields(Parser *parser, FieldList *fields)
{
    Scanner *in = parser->in;
    scan_expect(in, "{");
    for (int i = 0; scan_list(in, i, "}"); i++) {
        const char *where = in->at, *name = scan_name(in, "the name of an attribute");
        if (!name[0])
            scan_fail(in, where, "an attribute's name cannot be empty");
        const Attribute *value = scan_accept(in, "=") ? parse_attribute(parser) : attribute_unit(parser->cx);
        PUSH(parser->scratch, *fields, {name, value});
    }
}

const Attribute *fields_to_dictionary(Parser *parser, const char *where, const FieldList *fields)
{
    const Attribute *dictionary = attribute_dictionary(parser->cx, fields->at, fields->count);
    const char *repeated = attribute_repeated_field(dictionary);
    if (repeated)
        scan_fail(parser->in, where, "the attribute '%s' is given twice", repeated);
    return dictionary;
}

static const Attribute *parse_dictionary(Parser *parser)
{
    const char *where = parser->in->at;
    FieldList fields = {0};
    parse_fields(parser, &fields);
    return fields_to_dictionary(parser, where, &fields);
}

static const Attribute *parse_symbol_path(Parser *parser)
{
    const char *root = scan_symbol(parser->in);
    VECTOR(const Attribute *) nested = {0};
    while (scan_accept(parser->in, "::"))
        PUSH(parser->scratch, nested, attribute_symbol(parser->cx, scan_symbol(parser->in)));
    return attribute_unique(parser->cx,
                            (Attribute){ATTRIBUTE_SYMBOL, .name = root, .items = nested.at, .count = nested.count});
}

static const Attribute *parse_dialect_attribute(Parser *parser)
{
    const char *where = parser->in->at, *name = scan_sigil_name(parser->in, '#', "an attribute");
    if (parser->in->failed)
        return NULL;
    if (names_alias(parser, name)) {
        const Alias *alias = use_alias(parser, name, where);
        return !alias ? NULL : alias->attribute ? alias->attribute : location_as_attribute(parser->cx, alias->loc);
    }
    const Attribute *known = parse_known_attribute(parser, name + 1);
    return known ? known : parse_typed_text(parser, ATTRIBUTE_OPAQUE, parse_opaque_text(parser, name));
}

/* distinct[number]<attribute> */
static const Attribute *parse_distinct(Parser *parser)
{
    scan_expect(parser->in, "[");
    const char *name = arena_format(parser->scratch, "distinct[%" PRId64 "]", scan_integer(parser->in));
    scan_expect(parser->in, "]");
    return parse_typed_text(parser, ATTRIBUTE_OPAQUE, parse_opaque_text(parser, name));
}

static const Attribute *parse_keyword_attribute(Parser *parser)
{
    static const char *const KEPT_AS_TEXT[] = {"affine_map", "affine_set", "sparse", "strided"};
    Scanner *in = parser->in;
    if (scan_accept(in, "dense"))
        return parse_dense(parser);
    if (scan_accept(in, "array"))
        return parse_array(parser);
    if (scan_sees(in, "true") || scan_sees(in, "false"))
        return parse_number_attribute(parser, type_bool(parser->cx));
    if (scan_accept(in, "unit"))
        return attribute_unit(parser->cx);
    if (scan_accept(in, "dense_resource"))
        return parse_dense_resource(parser);
    if (scan_accept(in, "distinct"))
        return parse_distinct(parser);
    if (scan_sees(in, "loc"))
        return location_as_attribute(parser->cx, parse_location(parser));
    for (int i = 0; i < COUNT_OF(KEPT_AS_TEXT); i++)
        if (scan_accept(in, KEPT_AS_TEXT[i]))
            return parse_typed_text(parser, ATTRIBUTE_OPAQUE, parse_opaque_text(parser, KEPT_AS_TEXT[i]));
    return attribute_type(parser->cx, parse_type(parser));
}

static const Attribute *parse_any_attribute(Parser *parser)
{
    char first = scan_peek(parser->in, 0);
    if (first == '-' || is_decimal_digit(first))
        return parse_typed_number(parser);
    if (first == '"')
        return parse_typed_text(parser, ATTRIBUTE_STRING, scan_string(parser->in));
    if (scan_accept(parser->in, "["))
        return parse_list(parser);
    if (first == '{')
        return parse_dictionary(parser);
    if (first == '@')
        return parse_symbol_path(parser);
    if (first == '#')
        return parse_dialect_attribute(parser);
    if (starts_identifier(first) || first == '!' || first == '(')
        return parse_keyword_attribute(parser);
    scan_expected(parser->in, "an attribute");
    return NULL;
}

const Attribute *parse_attribute(Parser *parser)
{
    const Attribute *attribute = NULL;
    if (scan_enter(parser->in)) {
        attribute = parse_any_attribute(parser);
        scan_leave(parser->in);
    }
    return attribute && !parser->in->failed ? attribute : attribute_unit(parser->cx);
}

Status mlir_parse_attribute(Context *cx, Bytes source, const char *file, const Attribute **attribute)
{
    Arena *scratch = arena_new(cx->heap);
    Scanner in = scanner_new(cx, scratch, source, file, 1);
    Parser parser = {&in, cx, scratch};
    *attribute = parse_attribute(&parser);
    resolve_resources(&parser);
    if (in.at < in.end)
        scan_expected(&in, "the end of the attribute");
    arena_free(scratch);
    return in.failed ? STATUS_ERROR : STATUS_OK;
}
