/* TensorFlow's types, shapes, tensors and attributes, as the IR's. */
#include "format/tensorflow/import.h"
#include "ir/element.h"
#include "ir/spelling.h"
#include "support/limits.h"

Status import_element_type(const Importer *importer, int64_t number, const Type **element)
{
    *element = tf_data_type(importer->cx, number);
    if (!*element)
        return import_error(importer, "%" PRId64 " is no data type that is known", number);
    *element = tf_dereferenced(importer->cx, *element);
    return STATUS_OK;
}

Status import_tensor_type(const Importer *importer, Wire shape, const Type *element, const Type **tensor)
{
    int64_t sizes[MAX_RANK];
    int rank = 0;
    *tensor = type_unranked(importer->cx, element);
    FOR_EACH_FIELD (dimension, shape, TAG_SHAPE_DIM) {
        if (rank == MAX_RANK)
            return import_error(importer, "a tensor can have at most %d dimensions", MAX_RANK);
        int64_t size = wire_integer(dimension, TAG_DIMENSION_SIZE);
        sizes[rank++] = size < 0 ? DYNAMIC : size;
    }
    if (!wire_integer(shape, TAG_SHAPE_UNKNOWN_RANK))
        *tensor = type_tensor(importer->cx, (Dims){sizes, rank}, element);
    return STATUS_OK;
}

Status import_declared_type(const Importer *importer, const Node *node, const Type **tensor)
{
    /* Before this version, a placeholder's empty shape meant any shape. */
    enum { FIRST_WITH_SCALAR_PLACEHOLDERS = 22 };
    const Type *element;
    TRY(import_element_type(importer, wire_integer(node_attribute(node, "dtype"), TAG_ATTR_TYPE), &element));
    Wire shape = wire_message(node_attribute(node, "shape"), TAG_ATTR_SHAPE);
    int64_t producer = attribute_field_integer(op_attribute(importer->module, "tf.versions"), "producer", 0);
    bool legacy = !shape.bytes.size && producer < FIRST_WITH_SCALAR_PLACEHOLDERS && node_is(node, "Placeholder");
    *tensor = type_unranked(importer->cx, element);
    return !shape.tag || legacy ? STATUS_OK : import_tensor_type(importer, shape, element, tensor);
}

const Attribute *dense_from_stored(Context *cx, const Type *tensor, const char *data)
{
    size_t size = (size_t)type_bytes(tensor);
    bool narrow = tensor->element->bits < 8;
    if (!narrow && (uintptr_t)data % (uintptr_t)type_element_bytes(tensor) == 0)
        return attribute_dense(cx, tensor, data);
    char *copy = memcpy(arena_allocate_blob(cx->arena, size), data, size);
    for (size_t i = 0; narrow && i < size; i++)
        element_set_integer(tensor, copy, (int64_t)i, type_is_bool(tensor) ? copy[i] != 0 : copy[i]);
    return attribute_dense(cx, tensor, copy);
}

/* A constant may leave out its repeated last element, so a few bytes could ask for any amount of memory. */
static Status expect_listed(const Importer *importer, const Type *type, int64_t listed, int64_t element_bytes)
{
    int64_t count = type_element_count(type);
    if (listed > count)
        return import_error(importer, "a constant of type %s lists %" PRId64 " elements", type_text(importer->cx, type),
                            listed);
    if (listed <= 1 || listed == count)
        return STATUS_OK;
    if (count > (MOST_EXPANDED_BYTES - *importer->expanded_bytes) / element_bytes)
        return import_error(importer,
                            "a constant of type %s is too large; those that repeat their last element can take %" PRId64
                            " GiB in all",
                            type_text(importer->cx, type), MOST_EXPANDED_BYTES >> 30);
    *importer->expanded_bytes += count * element_bytes;
    return STATUS_OK;
}

static const Attribute *string_attribute(Context *cx, Bytes bytes)
{
    return attribute_unique(cx, (Attribute){ATTRIBUTE_STRING, .bytes = bytes});
}

static Status read_strings(const Importer *importer, Wire tensor, const Type *type, const Attribute **value)
{
    Context *cx = importer->cx;
    VECTOR(const Attribute *) strings = {0};
    FOR_EACH_FIELD (string, tensor, TAG_TENSOR_STRING_VAL)
        PUSH(importer->scratch, strings, string_attribute(cx, string.bytes));
    TRY(expect_listed(importer, type, strings.count, sizeof *strings.at));
    int64_t count = type_element_count(type);
    bool splat = strings.count <= 1 && count > 0;
    while (strings.count < (splat ? 1 : count))
        PUSH(importer->scratch, strings, strings.count ? strings.at[strings.count - 1] : attribute_string(cx, ""));
    *value = attribute_unique(cx, (Attribute){ATTRIBUTE_DENSE, splat, strings.count, type, .items = strings.at});
    return STATUS_OK;
}

/* The bits of the elements that are listed one by one; of their parts, if they are complex. */
static Dims listed_numbers(Arena *arena, Wire tensor, const Type *element)
{
    bool complex = type_is_complex(element);
    int bits = complex ? element->element->bits : element->bits;
    if ((complex || type_is_float(element)) && bits == 32)
        return wire_numbers(arena, tensor, complex ? TAG_TENSOR_SCOMPLEX_VAL : TAG_TENSOR_FLOAT_VAL, WIRE_FIXED32);
    if ((complex || type_is_float(element)) && bits == 64)
        return wire_numbers(arena, tensor, complex ? TAG_TENSOR_DCOMPLEX_VAL : TAG_TENSOR_DOUBLE_VAL, WIRE_FIXED64);
    if (type_is_float(element) && bits == 8) {
        Bytes bytes = wire_message(tensor, TAG_TENSOR_FLOAT8_VAL).bytes;
        Dims numbers = dims_new(arena, (int)bytes.size);
        for (int i = 0; i < numbers.count; i++)
            numbers.at[i] = (unsigned char)bytes.at[i];
        return numbers;
    }
    bool is_unsigned = type_is_unsigned(element);
    int tag = type_is_float(element)      ? TAG_TENSOR_HALF_VAL
              : bits == 1                 ? TAG_TENSOR_BOOL_VAL
              : bits == 64                ? (is_unsigned ? TAG_TENSOR_UINT64_VAL : TAG_TENSOR_INT64_VAL)
              : bits == 32 && is_unsigned ? TAG_TENSOR_UINT32_VAL
                                          : TAG_TENSOR_INT_VAL;
    return wire_numbers(arena, tensor, tag, WIRE_VARINT);
}

static Status read_listed(const Importer *importer, Wire tensor, const Type *type, const Attribute **value)
{
    Dims numbers = listed_numbers(importer->scratch, tensor, type->element);
    int parts = type_is_complex(type) ? 2 : 1, listed = numbers.count / parts;
    const Type *part = parts == 2 ? type->element->element : type->element;
    TRY(expect_listed(importer, type, listed, type_element_bytes(type)));
    int64_t count = listed <= 1 ? 1 : type_element_count(type);
    void *data = arena_allocate_blob(importer->cx->arena, (size_t)(count * type_element_bytes(type)));
    for (int64_t i = 0; i < count * parts; i++) {
        int64_t number = listed ? numbers.at[min64(i / parts, listed - 1) * parts + i % parts] : 0;
        element_set_bits(part, data, i, (uint64_t)(type_is_float(part) ? number : integer_wrap(part, number)));
    }
    *value = (listed <= 1 ? attribute_splat : attribute_dense)(importer->cx, type, data);
    return STATUS_OK;
}

static const Attribute *undecoded_tensor(const Importer *importer, Wire tensor, const Type *type)
{
    Text text = {.arena = importer->scratch};
    text_append(&text, "#tf_type<tensor_proto : \"0x");
    for (size_t i = 0; i < tensor.bytes.size; i++)
        text_format(&text, "%02X", (unsigned char)tensor.bytes.at[i]);
    text_append(&text, "\">");
    return attribute_unique(importer->cx, (Attribute){ATTRIBUTE_OPAQUE, .type = type, .bytes = {text.at, text.size}});
}

Status import_tensor(const Importer *importer, Wire tensor, const Attribute **value)
{
    const Type *element, *type;
    TRY(import_element_type(importer, wire_integer(tensor, TAG_TENSOR_DTYPE), &element));
    TRY(import_tensor_type(importer, wire_message(tensor, TAG_TENSOR_TENSOR_SHAPE), element, &type));
    if (!type_is_static(type) || type_bytes(type) == INT64_MAX)
        return import_error(importer, "a constant cannot have type %s", type_text(importer->cx, type));
    Bytes content = wire_message(tensor, TAG_TENSOR_TENSOR_CONTENT).bytes;
    if (tf_type_is(type, TF_TYPE_STRING) && !content.size)
        return read_strings(importer, tensor, type, value);
    if (element->kind == TYPE_OPAQUE)
        *value = undecoded_tensor(importer, tensor, type);
    else if (!content.size)
        return read_listed(importer, tensor, type, value);
    else if ((int64_t)content.size == type_bytes(type))
        *value = dense_from_stored(importer->cx, type, content.at);
    else
        return import_error(importer, "a constant of type %s has %zu bytes; expected %" PRId64,
                            type_text(importer->cx, type), content.size, type_bytes(type));
    return STATUS_OK;
}

static Status read_nested_attribute(const Importer *importer, Wire value, int depth, const Attribute **attribute);

/* A symbol, unless it has attributes of its own. */
static Status read_callee(const Importer *importer, Wire callee, int depth, const Attribute **attribute)
{
    Context *cx = importer->cx;
    const Attribute *attributes = NULL;
    FOR_EACH_FIELD (entry, callee, TAG_CALLEE_ATTR) {
        const Attribute *value;
        const char *key = import_name(importer, entry, MAP_KEY);
        TRY(read_nested_attribute(importer, wire_message(entry, MAP_VALUE), depth + 1, &value));
        attributes = *key ? attribute_with_field(cx, attributes, key, value) : attributes;
    }
    const char *name = import_name(importer, callee, TAG_CALLEE_NAME);
    *attribute = attributes ? tf_function_attribute(cx, name, attributes) : attribute_symbol(cx, name);
    return STATUS_OK;
}

/* A field of an AttrValue. */
static Status read_item(const Importer *importer, Wire item, int depth, const Attribute **attribute)
{
    Context *cx = importer->cx;
    const Type *type;
    switch (item.tag) {
    case TAG_ATTR_S: *attribute = string_attribute(cx, item.bytes); return STATUS_OK;
    case TAG_ATTR_I: *attribute = attribute_i64(cx, (int64_t)item.number); return STATUS_OK;
    case TAG_ATTR_B: *attribute = attribute_bool(cx, item.number); return STATUS_OK;
    case TAG_ATTR_F:
        *attribute = attribute_float(cx, type_f32(cx), float_decode(FLOAT_F32, (uint32_t)item.number));
        return STATUS_OK;
    case TAG_ATTR_TYPE:
        TRY(import_element_type(importer, (int64_t)item.number, &type));
        *attribute = attribute_type(cx, type);
        return STATUS_OK;
    case TAG_ATTR_SHAPE:
        TRY(import_tensor_type(importer, item, type_bool(cx), &type));
        *attribute = tf_shape_of(cx, type);
        return STATUS_OK;
    case TAG_ATTR_TENSOR: return import_tensor(importer, item, attribute);
    case TAG_ATTR_FUNC: return read_callee(importer, item, depth, attribute);
    default: return import_error(importer, "functions whose attributes are left to the caller are not supported");
    }
}

static WireKind item_kind(int tag)
{
    return tag == TAG_ATTR_F                                                ? WIRE_FIXED32
           : tag == TAG_ATTR_I || tag == TAG_ATTR_B || tag == TAG_ATTR_TYPE ? WIRE_VARINT
                                                                            : WIRE_BYTES;
}

/* A list has the tags of an AttrValue, but for that of functions. */
static Status read_list(const Importer *importer, Wire list, int depth, const Attribute **attribute)
{
    VECTOR(Wire) fields = {0};
    Wire first, rest = list;
    int tag = wire_next(&rest, &first) ? first.tag : TAG_ATTR_LIST_S;
    if (item_kind(tag) == WIRE_BYTES) {
        FOR_EACH_FIELD (item, list, tag)
            PUSH(importer->scratch, fields, item);
    } else {
        Dims numbers = wire_numbers(importer->scratch, list, tag, item_kind(tag));
        for (int i = 0; i < numbers.count; i++)
            PUSH(importer->scratch, fields, {.number = (uint64_t)numbers.at[i]});
    }
    const Attribute **items = NEW_ARRAY(importer->scratch, const Attribute *, fields.count);
    for (int i = 0; i < fields.count; i++) {
        fields.at[i].tag = tag == TAG_ATTR_LIST_FUNC ? TAG_ATTR_FUNC : tag;
        TRY(read_item(importer, fields.at[i], depth, &items[i]));
    }
    *attribute = attribute_list(importer->cx, items, fields.count);
    return STATUS_OK;
}

static Status read_nested_attribute(const Importer *importer, Wire value, int depth, const Attribute **attribute)
{
    Wire item;
    *attribute = NULL;
    if (depth > DEEPEST_OPTION)
        return import_error(importer, "attributes are nested more than %d deep", DEEPEST_OPTION);
    if (!wire_next(&value, &item))
        return STATUS_OK;
    *value.damaged |= item.kind != item_kind(item.tag);
    return (item.tag == TAG_ATTR_LIST ? read_list : read_item)(importer, item, depth, attribute);
}

Status import_attribute(const Importer *importer, Wire value, const Attribute **attribute)
{
    return read_nested_attribute(importer, value, 0, attribute);
}
