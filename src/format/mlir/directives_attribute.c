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

/* [1, 2], or the attribute in full. */
PARSE(dims)
{
    bool in_full = scan_sees(parser->in, "array");
    draft_set(parser, draft, arguments[0],
              in_full ? parse_attribute(parser) : attribute_dims(parser->cx, scan_dims(parser->in)));
}

PRINT(dims)
{
    const Attribute *array = attribute_of_kind(printing, arguments[0], ATTRIBUTE_ARRAY);
    if (array)
        dims_write(printer->text, array->numbers);
    return array && array->type == type_integer(printer->cx, 64, SIGNLESS);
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
    Scanner *in = parser->in;
    if (scan_sees(in, "public") || scan_sees(in, "private") || scan_sees(in, "nested"))
        draft_set(parser, draft, arguments[0], attribute_string(parser->cx, scan_word(in, "a visibility")));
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

static const Attribute *record_named(const Printing *printing, const char *attribute, const char *name)
{
    const Attribute *record = attribute_of_kind(printing, attribute, ATTRIBUTE_RECORD);
    return record && strcmp(record->name, name) == 0 ? record : NULL;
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

PARSE(layouts)
{
    draft_set(parser, draft, arguments[0], parse_convolution_layouts(parser));
}

PRINT(layouts)
{
    const Attribute *record = record_named(printing, arguments[0], "stablehlo.conv");
    return record && convolution_layouts_write(printer->text, record);
}

static void parse_axis_pair(Parser *parser, const Attribute **sides)
{
    for (int side = 0; side < 2; side++) {
        scan_expect(parser->in, side ? "x" : "=");
        sides[side] = attribute_dims(parser->cx, scan_dims(parser->in));
    }
}

/* batching_dims = [0] x [0], contracting_dims = [2] x [1] */
PARSE(dot_dimensions)
{
    const Attribute *axes[4] = {0};
    if (scan_accept(parser->in, "batching_dims")) {
        parse_axis_pair(parser, axes);
        scan_expect(parser->in, ",");
    }
    scan_expect(parser->in, "contracting_dims");
    parse_axis_pair(parser, axes + 2);
    draft_set(parser, draft, arguments[0], record_from_values(parser->cx, record_info("stablehlo.dot"), axes));
}

PRINT(dot_dimensions)
{
    static const char *const BEFORE[] = {"batching_dims = ", " x ", "contracting_dims = ", " x "};
    const Attribute *record = record_named(printing, arguments[0], "stablehlo.dot");
    const FieldInfo *fields = record_info("stablehlo.dot")->fields;
    bool batched =
        attribute_field_dims(record, fields[0].name).count || attribute_field_dims(record, fields[1].name).count;
    for (int i = batched ? 0 : 2; i < COUNT_OF(BEFORE); i++) {
        text_append(printer->text, BEFORE[i]);
        dims_write(printer->text, attribute_field_dims(record, fields[i].name));
        text_append(printer->text, i == 1 ? ", " : "");
    }
    return record;
}

/* [start:limit:stride, ...] */
PARSE(ranges)
{
    VECTOR(int64_t) lists[3] = {0};
    scan_expect(parser->in, "[");
    while (scan_list(parser->in, lists[0].count, "]")) {
        PUSH(parser->scratch, lists[0], scan_integer(parser->in));
        scan_expect(parser->in, ":");
        PUSH(parser->scratch, lists[1], scan_integer(parser->in));
        PUSH(parser->scratch, lists[2], scan_accept(parser->in, ":") ? scan_integer(parser->in) : 1);
    }
    for (int i = 0; i < COUNT_OF(lists); i++)
        draft_set(parser, draft, arguments[i], attribute_dims(parser->cx, (Dims){lists[i].at, lists[i].count}));
}

PRINT(ranges)
{
    Dims starts = op_dims(printing->op, arguments[0]), limits = op_dims(printing->op, arguments[1]);
    Dims strides = op_dims(printing->op, arguments[2]);
    if (limits.count != starts.count || strides.count != starts.count)
        return false;
    text_append(printer->text, "[");
    for (int i = 0; i < starts.count; i++) {
        text_format(printer->text, "%s%" PRId64 ":%" PRId64, i ? ", " : "", starts.at[i], limits.at[i]);
        if (strides.at[i] != 1)
            text_format(printer->text, ":%" PRId64, strides.at[i]);
    }
    text_append(printer->text, "]");
    return true;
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

/* stride = [2], pad = [[0, 1]], ...: any of these, in the order of the directive's arguments. */
enum { WINDOW_PADDING = 1, WINDOW_REVERSAL = 4 };
static const char *const WINDOW_KEYS[] = {"stride", "pad", "lhs_dilate", "rhs_dilate", "reverse"};

static const Attribute *parse_padding(Parser *parser)
{
    VECTOR(int64_t) edges = {0};
    scan_expect(parser->in, "[");
    while (scan_list(parser->in, edges.count, "]")) {
        const char *where = parser->in->at;
        Dims pair = scan_dims(parser->in);
        if (pair.count != 2)
            scan_fail(parser->in, where, "expected a low and a high padding, found %d numbers", pair.count);
        for (int i = 0; i < pair.count; i++)
            PUSH(parser->cx->arena, edges, pair.at[i]);
    }
    const Type *type = type_tensor(parser->cx, DIMS(edges.count / 2, 2), type_integer(parser->cx, 64, SIGNLESS));
    return attribute_dense(parser->cx, type, edges.at);
}

static const Attribute *parse_flags(Parser *parser)
{
    const Type *boolean = type_bool(parser->cx);
    VECTOR(int64_t) flags = {0};
    scan_expect(parser->in, "[");
    while (scan_list(parser->in, flags.count, "]"))
        PUSH(parser->scratch, flags, (int64_t)parse_number_bits(parser, boolean));
    return attribute_unique(parser->cx,
                            (Attribute){ATTRIBUTE_ARRAY, .type = boolean, .numbers = {flags.at, flags.count}});
}

PARSE(window)
{
    Scanner *in = parser->in;
    bool seen[COUNT_OF(WINDOW_KEYS)] = {0};
    for (bool more = true; more && !scan_sees(in, "}"); more = scan_accept(in, ",")) {
        int key = 0;
        while (key < COUNT_OF(WINDOW_KEYS) && (seen[key] || !scan_accept(in, WINDOW_KEYS[key])))
            key++;
        if (key == COUNT_OF(WINDOW_KEYS)) {
            scan_fail(in, in->at, "expected stride, pad, lhs_dilate, rhs_dilate or reverse, each at most once");
            return;
        }
        seen[key] = true;
        scan_expect(in, "=");
        if (key == WINDOW_PADDING || key == WINDOW_REVERSAL)
            draft_set(parser, draft, arguments[key],
                      key == WINDOW_PADDING ? parse_padding(parser) : parse_flags(parser));
        else
            read_dims(parser, draft, (DirectiveArguments){arguments[key]});
    }
}

static bool print_window_entry(Printer *printer, const Attribute *value, bool is_padding)
{
    bool is_pairs = value->kind == ATTRIBUTE_DENSE && type_is_integer(value->type) && value->type->shape.count == 2 &&
                    value->type->shape.at[0] <= MAX_RANK && value->type->shape.at[1] == 2;
    if (is_padding ? !is_pairs : value->kind != ATTRIBUTE_ARRAY)
        return false;
    Dims numbers = attribute_integers(printer->scratch, value);
    text_append(printer->text, "[");
    for (int i = 0; i < numbers.count; i += is_padding ? 2 : 1) {
        text_append(printer->text, i ? ", " : "");
        if (is_padding)
            dims_write(printer->text, (Dims){numbers.at + i, 2});
        else
            number_write(printer->text, value->type, (uint64_t)numbers.at[i]);
    }
    text_append(printer->text, "]");
    return true;
}

PRINT(window)
{
    for (int key = 0, printed = 0; key < COUNT_OF(WINDOW_KEYS); key++) {
        const Attribute *value = op_attribute(printing->op, arguments[key]);
        if (!value)
            continue;
        text_format(printer->text, "%s%s = ", printed++ ? ", " : "", WINDOW_KEYS[key]);
        if (!print_window_entry(printer, value, key == WINDOW_PADDING))
            return false;
    }
    return true;
}

/* An attribute that is kept as text, without what comes before and after its outermost brackets. */
static void parse_stripped(Parser *parser, Draft *draft, const char *name, const char *before, const char *open,
                           const char *after)
{
    if (!scan_sees(parser->in, open))
        scan_expect(parser->in, open);
    Bytes body = scan_balanced(parser->in);
    Text text = {.arena = parser->scratch};
    text_format(&text, "%s%.*s%s", before, (int)body.size, body.at, after);
    draft_set(parser, draft, name, attribute_opaque(parser->cx, &text));
}

static bool print_stripped(Printer *printer, const Attribute *attribute, const char *before, const char *open,
                           const char *after)
{
    size_t start = strlen(before), stripped = start + strlen(after);
    if (!attribute || attribute->bytes.size <= stripped || strncmp(attribute->bytes.at, before, start) != 0)
        return false;
    text_append_bytes(printer->text, attribute->bytes.at + start, attribute->bytes.size - stripped);
    return attribute->bytes.at[start] == open[0];
}

#define STRIPPED_DIRECTIVE(name, ...)                                                                                  \
    PARSE(name)                                                                                                        \
    {                                                                                                                  \
        parse_stripped(parser, draft, arguments[0], __VA_ARGS__);                                                      \
    }                                                                                                                  \
    PRINT(name)                                                                                                        \
    {                                                                                                                  \
        return print_stripped(printer, attribute_of_kind(printing, arguments[0], ATTRIBUTE_OPAQUE), __VA_ARGS__);      \
    }

STRIPPED_DIRECTIVE(mesh, "#sdy.mesh", "<", "")
STRIPPED_DIRECTIVE(sharding, "#sdy.sharding", "<", "")
STRIPPED_DIRECTIVE(shardings, "#sdy.sharding_per_value<", "[", ">")
STRIPPED_DIRECTIVE(manual_axes, "#sdy<manual_axes", "{", ">")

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
    {DIRECTIVE(layouts)},
    {DIRECTIVE(dot_dimensions)},
    {DIRECTIVE(ranges)},
    {DIRECTIVE(float_format)},
    {DIRECTIVE(window)},
    {DIRECTIVE(mesh)},
    {DIRECTIVE(sharding)},
    {DIRECTIVE(shardings)},
    {DIRECTIVE(manual_axes)},
    {0},
};
