/* Reads types. */
#include <string.h>

#include "dialect/ops.h"
#include "dialect/tf/types.h"
#include "format/mlir/parser.h"
#include "ir/spelling.h"
#include "ir/type_limits.h"

static Types as_types(TypeList list)
{
    return (Types){list.at, list.count};
}

void parse_types(Parser *parser, TypeList *types)
{
    do
        PUSH(parser->scratch, *types, parse_type(parser));
    while (scan_accept(parser->in, ","));
}

static Types parse_enclosed_types(Parser *parser, const char *open, const char *close)
{
    TypeList types = {0};
    scan_expect(parser->in, open);
    while (scan_list(parser->in, types.count, close))
        PUSH(parser->scratch, types, parse_type(parser));
    return as_types(types);
}

static const Type *parse_function_type(Parser *parser)
{
    Types inputs = parse_enclosed_types(parser, "(", ")");
    scan_expect(parser->in, "->");
    if (scan_sees(parser->in, "("))
        return type_function(parser->cx, inputs, parse_enclosed_types(parser, "(", ")"));
    return type_function(parser->cx, inputs, TYPES(parse_type(parser)));
}

/* In a shape, 0x2 is two sizes and not a hexadecimal number. */
static int64_t parse_dimension(Scanner *in)
{
    if (!scan_sees(in, "0x"))
        return scan_size(in);
    scan_move(in, in->at + 1);
    return 0;
}

static void expect_times(Scanner *in)
{
    if (scan_peek(in, 0) == 'x')
        scan_move(in, in->at + 1);
    else
        scan_expected(in, "'x' after a dimension");
}

static const Type *parse_tensor(Parser *parser)
{
    Scanner *in = parser->in;
    int64_t sizes[MAX_RANK];
    Dims shape = {sizes, 0};
    scan_expect(in, "<");
    bool unranked = scan_accept(in, "*");
    if (unranked)
        expect_times(in);
    while (!unranked && (is_decimal_digit(scan_peek(in, 0)) || scan_sees(in, "?"))) {
        if (shape.count == MAX_RANK)
            scan_fail(in, in->at, "a tensor can have at most %d dimensions", MAX_RANK);
        else
            sizes[shape.count++] = parse_dimension(in);
        expect_times(in);
    }
    const char *where = in->at;
    const Type *element = parse_type(parser);
    if (!type_can_be_element(element))
        scan_fail(in, where, "a tensor cannot have elements of type %s", type_text(parser->cx, element));
    const Attribute *encoding = !unranked && scan_accept(in, ",") ? parse_attribute(parser) : NULL;
    scan_expect(in, ">");
    return unranked ? type_unranked(parser->cx, element) : type_tensor_encoded(parser->cx, shape, element, encoding);
}

static const Type *parse_complex(Parser *parser)
{
    scan_expect(parser->in, "<");
    const char *where = parser->in->at;
    const Type *part = parse_type(parser);
    if (!type_can_be_part(part))
        scan_fail(parser->in, where, "the parts of a complex number cannot be %s", type_text(parser->cx, part));
    scan_expect(parser->in, ">");
    return parser->in->failed ? part : type_complex(parser->cx, part);
}

/* The integer type that is written as `prefix` and a width, or NULL. */
static const Type *accept_integer_type(Parser *parser, const char *prefix, Signedness signedness)
{
    Bytes word = scan_peek_word(parser->in);
    size_t length = strlen(prefix);
    if (word.size <= length || memcmp(word.at, prefix, length) != 0 || !is_decimal_digit(word.at[length]))
        return NULL;
    scan_move(parser->in, word.at + length);
    return type_integer(parser->cx, (int)scan_integer_between(parser->in, 1, WIDEST_INTEGER), signedness);
}

static const Type *accept_scalar_type(Parser *parser)
{
    const Type *type = accept_integer_type(parser, "i", SIGNLESS);
    type = type ? type : accept_integer_type(parser, "ui", UNSIGNED);
    type = type ? type : accept_integer_type(parser, "si", SIGNED);
    for (int kind = FLOAT_KIND_COUNT - 1; kind >= 0 && !type; kind--)
        if (scan_accept(parser->in, float_format((FloatKind)kind)->name))
            type = type_float(parser->cx, (FloatKind)kind);
    return !type && scan_accept(parser->in, "index") ? type_index(parser->cx) : type;
}

static void parse_scales(Parser *parser, Quantization *quantization)
{
    Scanner *in = parser->in;
    VECTOR(double) scales = {0};
    VECTOR(int64_t) zero_points = {0};
    do {
        PUSH(parser->scratch, scales,
             float_decode(FLOAT_F64, parse_number_bits(parser, type_float(parser->cx, FLOAT_F64))));
        PUSH(parser->scratch, zero_points, scan_accept(in, ":") ? scan_integer(in) : 0);
    } while (quantization->axis >= 0 && scan_accept(in, ","));
    quantization->count = scales.count;
    quantization->scales = scales.at;
    quantization->zero_points = zero_points.at;
}

/* NULL for what StableHLO has no meaning for: storage in floats or in si8 and its like, and scales by blocks. */
static const Type *parse_quantized(Parser *parser)
{
    Scanner *in = parser->in;
    scan_expect(in, "<");
    const char *where = in->at;
    const Type *storage = accept_integer_type(parser, "u", UNSIGNED);
    storage = storage ? storage : parse_type(parser);
    if (storage->kind != TYPE_INTEGER || storage->signedness == SIGNED)
        return NULL;

    Quantization quantization = {.storage = storage, .axis = -1};
    storage_range(storage, &quantization.storage_min, &quantization.storage_max);
    if (scan_accept(in, "<")) {
        quantization.storage_min = scan_integer(in);
        scan_expect(in, ":");
        quantization.storage_max = scan_integer(in);
        scan_expect(in, ">");
    }
    scan_expect(in, ":");
    quantization.expressed = parse_type(parser);
    if (scan_accept(in, ":")) {
        if (scan_sees(in, "{"))
            return NULL;
        quantization.axis = (int)scan_integer_between(in, 0, INT32_MAX);
    }
    scan_expect(in, ",");
    if (quantization.axis >= 0)
        scan_expect(in, "{");
    parse_scales(parser, &quantization);
    if (quantization.axis >= 0)
        scan_expect(in, "}");
    scan_expect(in, ">");
    const char *fault = quantization_fault(&quantization);
    if (fault)
        scan_fail(in, where, "a quantized type %s", fault);
    return type_quantized(parser->cx, &quantization);
}

/* Its members are read, so that equal futures have equal text. */
static const Type *parse_future(Parser *parser)
{
    Text text = {.arena = parser->scratch};
    text_append(&text, "!stablehlo.future<");
    types_write(&text, parse_enclosed_types(parser, "<", ">"));
    text_append(&text, ">");
    return type_opaque(parser->cx, (Bytes){text.at, text.size});
}

const Attribute *parse_tf_shape(Parser *parser)
{
    Scanner *in = parser->in;
    const Type *any = type_bool(parser->cx);
    VECTOR(int64_t) sizes = {0};
    scan_expect(in, "<");
    bool unranked = scan_accept(in, "*");
    while (!unranked && !in->failed && !scan_sees(in, ">")) {
        if (sizes.count == MAX_RANK)
            scan_fail(in, in->at, "a shape can have at most %d dimensions", MAX_RANK);
        if (sizes.count)
            expect_times(in);
        if (scan_peek(in, 0) == '-')
            scan_fail(in, in->at, "a size cannot be negative");
        PUSH(parser->scratch, sizes, parse_dimension(in));
    }
    scan_expect(in, ">");
    return tf_shape_of(parser->cx, unranked ? type_unranked(parser->cx, any)
                                            : type_tensor(parser->cx, (Dims){sizes.at, sizes.count}, any));
}

/* NULL, with nothing taken, unless `name` is that of a TfTypeKind. */
static const Type *parse_tf_type(Parser *parser, const char *name)
{
    const Type *bare = type_opaque_of(parser->cx, name, NO_TYPES);
    if (tf_type_is(bare, TF_TYPE_CONTROL) || tf_type_is(bare, TF_TYPE_TOKEN))
        return bare;
    if (!(tf_type_is(bare, TF_TYPE_RESOURCE) || tf_type_is(bare, TF_TYPE_VARIANT)) || !scan_sees(parser->in, "<"))
        return NULL;
    const char *where = parser->in->at;
    Types subtypes = parse_enclosed_types(parser, "<", ">");
    for (int i = 0; i < subtypes.count; i++)
        if (subtypes.at[i]->kind != TYPE_TENSOR)
            scan_fail(parser->in, where, "the subtypes of %s are tensors, not %s", name,
                      type_text(parser->cx, subtypes.at[i]));
    return type_opaque_of(parser->cx, name, subtypes);
}

static const Type *parse_dialect_type(Parser *parser)
{
    Scanner *in = parser->in;
    const char *where = in->at, *name = scan_sigil_name(in, '!', "a type"), *name_end = in->previous_end;
    const Type *of_tensorflow = parse_tf_type(parser, name);
    if (of_tensorflow)
        return of_tensorflow;
    if (strcmp(name, "!stablehlo.token") == 0 || strcmp(name, "!mhlo.token") == 0)
        return type_token(parser->cx);
    if (strcmp(name, "!stablehlo.future") == 0)
        return parse_future(parser);
    if (strcmp(name, "!quant.uniform") == 0) {
        const Type *quantized = parse_quantized(parser);
        if (quantized)
            return quantized;
        scan_move(in, name_end);
    } else if (names_alias(parser, name)) {
        const Alias *alias = use_alias(parser, name, where);
        return alias ? alias->type : NULL;
    } else if (dialect_is_complete(name + 1)) {
        scan_fail(in, where, "there is no type %s", name);
    }
    return type_opaque(parser->cx, parse_opaque_text(parser, name));
}

static const Type *parse_any_type(Parser *parser)
{
    static const char *const KEPT_AS_TEXT[] = {"memref", "vector", "none", "f80", "f128"};
    Scanner *in = parser->in;
    if (scan_accept(in, "tensor"))
        return parse_tensor(parser);
    if (scan_sees(in, "("))
        return parse_function_type(parser);
    if (scan_sees(in, "!"))
        return parse_dialect_type(parser);
    const Type *scalar = accept_scalar_type(parser);
    if (scalar)
        return scalar;
    if (scan_accept(in, "complex"))
        return parse_complex(parser);
    if (scan_accept(in, "tuple"))
        return type_tuple(parser->cx, parse_enclosed_types(parser, "<", ">"));
    for (int i = 0; i < COUNT_OF(KEPT_AS_TEXT); i++)
        if (scan_accept(in, KEPT_AS_TEXT[i]))
            return type_opaque(parser->cx, parse_opaque_text(parser, KEPT_AS_TEXT[i]));
    scan_expected(in, "a type");
    return NULL;
}

const Type *parse_type(Parser *parser)
{
    const Type *type = NULL;
    if (scan_enter(parser->in)) {
        type = parse_any_type(parser);
        scan_leave(parser->in);
    }
    return type ? type : type_bool(parser->cx);
}
