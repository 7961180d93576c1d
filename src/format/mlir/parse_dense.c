/* Reads dense attributes, and the blobs at the end of a file that dense_resource attributes name. */
#include <string.h>

#include "format/mlir/parser.h"
#include "format/mlir/storage.h"
#include "ir/element.h"
#include "ir/spelling.h"

typedef struct {
    const Type *tensor;
    int64_t count, capacity;
    char *data;
    const Attribute **strings; /* in place of `data` */
} Elements;

static void parse_element(Parser *parser, Elements *elements)
{
    Scanner *in = parser->in;
    const Type *type = elements->tensor->element;
    assert(elements->count < elements->capacity);
    int64_t position = elements->count++;
    if (elements->strings) {
        elements->strings[position] =
            attribute_unique(parser->cx, (Attribute){ATTRIBUTE_STRING, .bytes = scan_string(in)});
    } else if (type->kind == TYPE_COMPLEX) {
        for (int part = 0; part < 2; part++) {
            scan_expect(in, part ? "," : "(");
            element_set_bits(type->element, elements->data, 2 * position + part,
                             parse_number_bits(parser, type->element));
        }
        scan_expect(in, ")");
    } else {
        element_set_bits(type, elements->data, position, parse_number_bits(parser, type));
    }
}

static void parse_nested(Parser *parser, Elements *elements, int axis)
{
    Scanner *in = parser->in;
    Dims shape = elements->tensor->shape;
    if (axis == shape.count) {
        parse_element(parser, elements);
        return;
    }
    const char *where = in->at;
    int64_t count = 0;
    scan_expect(in, "[");
    while (scan_list(in, count > 0, "]") && count++ < shape.at[axis])
        parse_nested(parser, elements, axis + 1);
    if (count != shape.at[axis])
        scan_fail(in, where, "dimension %d of %s has size %" PRId64 ", but this list is %s", axis,
                  type_text(parser->cx, elements->tensor), shape.at[axis],
                  count > shape.at[axis] ? "longer" : "shorter");
}

static const Attribute *dense_strings(Context *cx, const Elements *elements)
{
    bool splat = elements->count > 0;
    for (int64_t i = 1; i < elements->count; i++)
        splat &= elements->strings[i] == elements->strings[0];
    return attribute_unique(cx, (Attribute){ATTRIBUTE_DENSE, splat, splat ? 1 : (int)elements->count, elements->tensor,
                                            .items = elements->strings});
}

static const Attribute *parse_literal(Parser *parser, const Type *tensor, size_t text_size)
{
    Scanner *in = parser->in;
    int64_t count = type_element_count(tensor);
    if (count == 0 && scan_sees(in, ">"))
        return attribute_splat(parser->cx, tensor, NULL);
    bool splat = !scan_sees(in, "[");
    /* Each element takes a character, so a short text cannot ask for much memory. */
    Elements elements = {tensor, .capacity = splat ? 1 : min64(count, (int64_t)text_size)};
    size_t size = (size_t)elements.capacity * (size_t)type_element_bytes(tensor);
    if (storage_supports(tensor))
        elements.data = arena_allocate_blob(size > SMALL_DENSE_BYTES ? parser->cx->arena : parser->scratch, size);
    else
        elements.strings = NEW_ARRAY(parser->scratch, const Attribute *, elements.capacity + 1);
    parse_nested(parser, &elements, splat ? tensor->shape.count : 0);
    if (in->failed)
        return NULL;
    if (elements.strings && count)
        return dense_strings(parser->cx, &elements);
    return (splat ? attribute_splat : attribute_dense)(parser->cx, tensor, elements.data);
}

/* Decodes all but the first `skipped` bytes. */
static Bytes decode_hex_string(Parser *parser, const char *where, Bytes string, size_t skipped)
{
    size_t prefix = 2 + 2 * skipped;
    if (string.size >= prefix && memcmp(string.at, "0x", 2) == 0) {
        Bytes digits = {string.at + prefix, string.size - prefix};
        char *data = arena_allocate_blob(parser->cx->arena, digits.size / 2);
        if (hex_decode(digits, data))
            return (Bytes){data, digits.size / 2};
    }
    scan_fail(parser->in, where, "expected \"0x\" and then pairs of hexadecimal digits");
    return (Bytes){"", 0};
}

static const Attribute *dense_from_hex(Parser *parser, const char *where, const Type *tensor, Bytes string)
{
    Bytes stored = decode_hex_string(parser, where, string, 0);
    const Attribute *dense = dense_from_storage(parser->cx, tensor, stored);
    if (!dense)
        scan_fail(parser->in, where, "%zu bytes are not the elements of %s", stored.size,
                  type_text(parser->cx, tensor));
    return dense;
}

/* An opaque type, such as a vector, is let through. */
static const Type *parse_dense_type(Parser *parser)
{
    scan_expect(parser->in, ":");
    const char *where = parser->in->at;
    const Type *type = parse_type(parser);
    if (type->kind != TYPE_OPAQUE && !type_is_static(type))
        scan_fail(parser->in, where, "expected a tensor type of static shape, found %s", type_text(parser->cx, type));
    return type;
}

/* The type comes after the elements, so they are skipped at first. */
const Attribute *parse_dense(Parser *parser)
{
    Scanner *in = parser->in;
    const char *open = in->at;
    Bytes string = {0};
    scan_expect(in, "<");
    if (scan_sees(in, "\"")) {
        string = scan_string(in);
        scan_expect(in, ">");
    } else {
        scan_move(in, open);
        scan_balanced(in);
    }
    size_t size = (size_t)(in->previous_end - open);
    const Type *tensor = parse_dense_type(parser);
    const char *end = in->previous_end;
    if (in->failed)
        return NULL;
    if (string.at && storage_supports(tensor))
        return dense_from_hex(parser, open, tensor, string);

    const Attribute *dense;
    scan_move(in, open);
    if (tensor->kind == TYPE_OPAQUE || (tensor->element->bits && !storage_supports(tensor))) {
        Attribute opaque = {ATTRIBUTE_OPAQUE, .type = tensor, .bytes = parse_opaque_text(parser, "dense")};
        dense = attribute_unique(parser->cx, opaque);
    } else {
        scan_expect(in, "<");
        dense = parse_literal(parser, tensor, size);
        scan_expect(in, ">");
    }
    scan_move(in, end);
    return dense;
}

const Attribute *parse_dense_resource(Parser *parser)
{
    ResourceUse use = {NEW(parser->cx->arena, Attribute), parser->in->at};
    scan_expect(parser->in, "<");
    const char *name = scan_name(parser->in, "the name of a resource");
    scan_expect(parser->in, ">");
    const Type *tensor = parse_dense_type(parser);
    if (!storage_supports(tensor))
        scan_fail(parser->in, use.where, "a resource cannot hold a %s", type_text(parser->cx, tensor));
    *use.dense = (Attribute){ATTRIBUTE_DENSE, .type = tensor, .name = name};
    PUSH(parser->scratch, parser->resource_uses, use);
    return use.dense;
}

static const char *parse_section_key(Scanner *in)
{
    const char *key = scan_name(in, "a key");
    scan_expect(in, ":");
    return key;
}

static void parse_resource_group(Parser *parser, bool holds_tensors)
{
    enum { ALIGNMENT_BYTES = 4 };
    Scanner *in = parser->in;
    scan_expect(in, "{");
    for (int i = 0; scan_list(in, i, "}"); i++) {
        const char *name = parse_section_key(in), *where = in->at;
        if (!holds_tensors) {
            parse_attribute(parser);
            continue;
        }
        Bytes blob = decode_hex_string(parser, where, scan_string(in), ALIGNMENT_BYTES);
        map_put(parser->scratch, &parser->resources, name, arena_copy(parser->scratch, &blob, sizeof blob));
    }
}

void parse_file_metadata(Parser *parser)
{
    Scanner *in = parser->in;
    for (int i = 0; scan_list(in, i, "#-}"); i++) {
        bool of_dialects = strcmp(parse_section_key(in), "dialect_resources") == 0;
        scan_expect(in, "{");
        for (int j = 0; scan_list(in, j, "}"); j++)
            parse_resource_group(parser, strcmp(parse_section_key(in), "builtin") == 0 && of_dialects);
    }
}

void resolve_resources(Parser *parser)
{
    for (int i = 0; i < parser->resource_uses.count && !parser->in->failed; i++) {
        Attribute *dense = parser->resource_uses.at[i].dense;
        const Bytes *blob = map_get(&parser->resources, dense->name);
        if (!blob)
            *dense = *missing_resource(parser->cx, dense->type, dense->name);
        else if (!resource_from_storage(parser->cx, dense, *blob))
            scan_fail(parser->in, parser->resource_uses.at[i].where,
                      "the %zu bytes of the resource '%s' are not the elements of %s", blob->size, dense->name,
                      type_text(parser->cx, dense->type));
    }
}
