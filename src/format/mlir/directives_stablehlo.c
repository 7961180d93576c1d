/* Directives for the attributes to which StableHLO and Shardy give a syntax of their own. */
#include <string.h>

#include "dialect/syntax.h"
#include "format/mlir/directive.h"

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
    const Type *type = type_tensor(parser->cx, DIMS(edges.count / 2, 2), type_i64(parser->cx));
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
        draft_set(parser, draft, arguments[key],
                  key == WINDOW_PADDING    ? parse_padding(parser)
                  : key == WINDOW_REVERSAL ? parse_flags(parser)
                                           : parse_dims_attribute(parser));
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

const Directive STABLEHLO_DIRECTIVES[] = {
    {DIRECTIVE(layouts)},   {DIRECTIVE(dot_dimensions)}, {DIRECTIVE(ranges)},
    {DIRECTIVE(window)},    {DIRECTIVE(mesh)},           {DIRECTIVE(sharding)},
    {DIRECTIVE(shardings)}, {DIRECTIVE(manual_axes)},    {0},
};
