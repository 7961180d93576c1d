/* Reads the records and enumerations of ir/vocabulary.h. */
#include <string.h>

#include "dialect/ops.h"
#include "dialect/tf/types.h"
#include "format/mlir/parser.h"
#include "ir/spelling.h"

const Attribute *parse_enum_word(Parser *parser, const EnumInfo *info)
{
    for (int i = 0; i < MOST_ENUM_WORDS; i++)
        if (info->words[i] && scan_accept(parser->in, info->words[i]))
            return attribute_enum(parser->cx, info->name, info->words[i]);
    Text choices = {.arena = parser->scratch};
    for (int i = 0; i < MOST_ENUM_WORDS; i++)
        if (info->words[i])
            text_format(&choices, "%s%s", choices.size ? ", " : "one of ", info->words[i]);
    scan_expected(parser->in, text_string(&choices));
    return attribute_unit(parser->cx);
}

static const Type *parse_precision_type(Parser *parser)
{
    const char *where = parser->in->at;
    const Type *type = parse_type(parser);
    if (type->kind != TYPE_FLOAT)
        scan_fail(parser->in, where, "a precision is a float type, not %s", type_text(parser->cx, type));
    return type;
}

static const Attribute *parse_field_value(Parser *parser, const FieldInfo *field)
{
    Context *cx = parser->cx;
    if (field->positive)
        return attribute_i64(cx, scan_integer_between(parser->in, 1, INT64_MAX));
    switch (field->kind) {
    case FIELD_DIMS: return attribute_dims(cx, scan_dims(parser->in));
    case FIELD_INTEGER: return attribute_i64(cx, scan_integer(parser->in));
    case FIELD_DOUBLE: return parse_number_attribute(parser, type_float(cx, FLOAT_F64));
    case FIELD_BOOLEAN: return parse_number_attribute(parser, type_bool(cx));
    case FIELD_TYPE: return attribute_type(cx, parse_precision_type(parser));
    default: return parse_attribute(parser);
    }
}

static void refuse_field(Parser *parser, const RecordInfo *info)
{
    Text choices = {.arena = parser->scratch};
    for (const FieldInfo *field = info->fields; field->name; field++)
        text_format(&choices, "%s%s", choices.size ? ", " : "", field->name);
    scan_fail(parser->in, parser->in->at, "expected a field of #%s: %s", info->name, text_string(&choices));
}

/* Up to and with the closing >. */
static const Attribute *parse_record_fields(Parser *parser, const RecordInfo *info)
{
    Scanner *in = parser->in;
    const char *start = in->at;
    const Attribute *values[MOST_RECORD_FIELDS] = {0};
    for (int count = 0; scan_list(in, count, ">") && !scan_accept(in, ">"); count++) {
        const char *where = in->at;
        int i = 0;
        while (info->fields[i].name && !scan_accept(in, info->fields[i].name))
            i++;
        if (!info->fields[i].name) {
            refuse_field(parser, info);
        } else if (values[i]) {
            scan_fail(in, where, "the field '%s' is given twice", info->fields[i].name);
        } else {
            scan_expect(in, "=");
            values[i] = parse_field_value(parser, &info->fields[i]);
        }
    }
    for (int i = 0; info->fields[i].name; i++) {
        FieldKind kind = info->fields[i].kind;
        if (!values[i] && (!info->sparse || kind == FIELD_ATTRIBUTE))
            scan_fail(in, start, "#%s lacks its field '%s'", info->name, info->fields[i].name);
        else if (!values[i] && kind == FIELD_INTEGER)
            values[i] = attribute_i64(parser->cx, 0);
        else if (!values[i] && kind == FIELD_DOUBLE)
            values[i] = attribute_float(parser->cx, type_float(parser->cx, FLOAT_F64), 0);
    }
    return record_from_values(parser->cx, info, values);
}

/* 0 or 1 for a letter, 2 and up for a spatial dimension, -1 for a question mark. */
static int parse_dimension_role(Scanner *in, const char *letters)
{
    if (scan_accept(in, "?"))
        return -1;
    for (int role = 0; role < 2; role++)
        if (scan_accept(in, (char[]){letters[role], '\0'}))
            return role;
    if (!is_decimal_digit(scan_peek(in, 0)))
        scan_expected(in, arena_format(in->scratch, "'%c', '%c' or a spatial dimension", letters[0], letters[1]));
    return 2 + (int)scan_integer_between(in, 0, MAX_RANK - 3);
}

static void parse_layout(Parser *parser, const char *letters, const Attribute **values)
{
    Scanner *in = parser->in;
    const char *start = in->at;
    int64_t axes[MAX_RANK] = {0};
    bool seen[MAX_RANK] = {0};
    int roles = 2;
    scan_expect(in, "[");
    for (int axis = 0; scan_list(in, axis, "]"); axis++) {
        const char *where = in->at;
        int role = parse_dimension_role(in, letters);
        if (role < 0)
            continue;
        if (seen[role])
            scan_fail(in, where, "this dimension is in the layout twice");
        seen[role] = true;
        axes[role] = axis;
        roles = (int)max64(roles, role + 1);
    }
    for (int role = 0; role < roles; role++) {
        if (!seen[role] && role < 2)
            scan_fail(in, start, "this layout lacks the dimension '%c'", letters[role]);
        else if (!seen[role])
            scan_fail(in, start, "this layout lacks the spatial dimension %d", role - 2);
    }
    values[0] = attribute_i64(parser->cx, axes[0]);
    values[1] = attribute_i64(parser->cx, axes[1]);
    values[2] = attribute_dims(parser->cx, (Dims){axes + 2, roles - 2});
}

const Attribute *parse_convolution_layouts(Parser *parser)
{
    const Attribute *values[MOST_RECORD_FIELDS];
    for (int layout = 0; layout < CONVOLUTION_LAYOUT_COUNT; layout++) {
        if (layout)
            scan_expect(parser->in, layout == 1 ? "x" : "->");
        parse_layout(parser, convolution_layout_letters(layout), &values[(size_t)layout * CONVOLUTION_LAYOUT_FIELDS]);
    }
    return record_from_values(parser->cx, record_info("stablehlo.conv"), values);
}

const Attribute *parse_record_body(Parser *parser, const RecordInfo *info)
{
    Scanner *in = parser->in;
    scan_expect(in, "<");
    if (strcmp(info->name, "stablehlo.bounds") == 0 && !scan_sees(in, "bounds"))
        return record_from_values(parser->cx, info,
                                  (const Attribute *[]){attribute_dims(parser->cx, scan_sizes(in, ">"))});
    if (strcmp(info->name, "stablehlo.conv") != 0 || scan_accept(in, "raw"))
        return parse_record_fields(parser, info);
    const Attribute *layouts = parse_convolution_layouts(parser);
    scan_expect(in, ">");
    return layouts;
}

static bool is_kept_as_text(const char *name)
{
    static const char *const PREFIXES[] = {"stablehlo.axis_ref", "stablehlo.mesh", "stablehlo.sub_axis_info"};
    for (int i = 0; i < COUNT_OF(PREFIXES); i++)
        if (strncmp(name, PREFIXES[i], strlen(PREFIXES[i])) == 0)
            return true;
    return false;
}

static const Attribute *parse_tf_function(Parser *parser)
{
    FieldList fields = {0};
    scan_expect(parser->in, "<");
    const char *where = parser->in->at, *name = scan_symbol(parser->in);
    scan_expect(parser->in, ",");
    parse_fields(parser, &fields);
    scan_expect(parser->in, ">");
    return tf_function_attribute(parser->cx, name, fields_to_dictionary(parser, where, &fields));
}

/* Of the attributes written #tfl<name ...>, the enumerations are known. */
static bool sees_tfl_enumeration(Parser *parser, const char *name)
{
    return strcmp(name, "tfl") == 0 &&
           (scan_sees(parser->in, "<mirror_pad_attr") || scan_sees(parser->in, "<lstm_kernel_type_attr"));
}

const Attribute *parse_known_attribute(Parser *parser, const char *name)
{
    Scanner *in = parser->in;
    const char *where = in->previous_end - strlen(name) - 1;
    if (strcmp(name, "tf_type.shape") == 0)
        return parse_tf_shape(parser);
    if (strcmp(name, "tf_type.func") == 0)
        return parse_tf_function(parser);
    name = stablehlo_name(parser, name);
    if (is_kept_as_text(name) || !(dialect_is_complete(name) || sees_tfl_enumeration(parser, name)))
        return NULL;
    /* #dialect<name ...> is another way to write #dialect.name... */
    bool enclosed = !strchr(name, '.');
    if (enclosed) {
        scan_expect(in, "<");
        name = arena_format(parser->scratch, "%s.%s", name, scan_word(in, "the name of an attribute"));
    }
    const RecordInfo *record = record_info(strcmp(name, "stablehlo.type_extensions") ? name : "stablehlo.bounds");
    const EnumInfo *words = enum_info(name);
    const Attribute *attribute = attribute_unit(parser->cx);
    if (record) {
        attribute = parse_record_body(parser, record);
    } else if (words) {
        bool bracketed = scan_accept(in, "<");
        attribute = parse_enum_word(parser, words);
        if (bracketed)
            scan_expect(in, ">");
    } else {
        scan_fail(in, where, "there is no attribute #%s", name);
    }
    if (enclosed)
        scan_expect(in, ">");
    return attribute;
}
