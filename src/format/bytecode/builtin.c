/* The encodings of the builtin dialect's attributes, locations and types. */
#include "format/bytecode/reader.h"
#include "format/mlir/storage.h"
#include "ir/element.h"
#include "ir/spelling.h"
#include "ir/type_limits.h"

const Attribute *decode_list(Reader *reader, Cursor *cursor)
{
    int count = take_count(cursor);
    const Attribute **items = NEW_ARRAY(reader->scratch, const Attribute *, count);
    for (int i = 0; i < count; i++)
        items[i] = take_attribute(reader, cursor);
    return attribute_list(reader->cx, items, count);
}

const Attribute *checked_dictionary(Reader *reader, const Cursor *cursor, const DecodedFields *fields)
{
    const Attribute *dictionary = attribute_dictionary(reader->cx, fields->at, fields->count);
    const char *repeated = attribute_repeated_field(dictionary);
    if (repeated)
        cursor_fail(cursor, "the attribute '%s' is given twice", repeated);
    return dictionary;
}

const Attribute *decode_dictionary(Reader *reader, Cursor *cursor)
{
    DecodedFields fields = {0};
    for (int count = take_count(cursor); count > 0; count--) {
        const char *name = take_name(reader, cursor);
        if (!*name)
            cursor_fail(cursor, "an attribute's name cannot be empty");
        PUSH(reader->scratch, fields, {name, take_attribute(reader, cursor)});
    }
    return checked_dictionary(reader, cursor, &fields);
}

const Attribute *decode_string(Reader *reader, Cursor *cursor)
{
    return attribute_unique(reader->cx, (Attribute){ATTRIBUTE_STRING, .bytes = take_string(reader, cursor)});
}

static bool is_number_type(const Type *type, AttributeKind kind)
{
    return type->bits <= 64 && (kind == ATTRIBUTE_FLOAT ? type->kind == TYPE_FLOAT
                                                        : type->kind == TYPE_INTEGER || type->kind == TYPE_INDEX);
}

const Attribute *decode_number(Reader *reader, Cursor *cursor, AttributeKind kind)
{
    const Type *type = take_type(reader, cursor);
    if (!is_number_type(type, kind))
        cursor_fail(cursor, "this number cannot have type %s", type_text(reader->cx, type));
    uint64_t bits = type->bits <= 8 ? take_byte(cursor) : (uint64_t)take_signed(cursor);
    if (kind == ATTRIBUTE_INTEGER)
        return attribute_integer(reader->cx, type, (int64_t)bits);
    bits &= UINT64_MAX >> (64 - clamp64(type->bits, 1, 64));
    return attribute_unique(reader->cx, (Attribute){ATTRIBUTE_FLOAT, .type = type, .integer = (int64_t)bits});
}

static const Attribute *refuse_elements(Reader *reader, const Cursor *cursor, const Type *type, Bytes stored)
{
    cursor_fail(cursor, "%zu bytes are not the elements of %s", stored.size, type_text(reader->cx, type));
    return NULL;
}

const Attribute *decode_dense(Reader *reader, Cursor *cursor)
{
    const Type *tensor = take_type(reader, cursor);
    Bytes stored = take_blob(cursor);
    const Attribute *dense = storage_supports(tensor) ? dense_from_storage(reader->cx, tensor, stored) : NULL;
    return dense ? dense : refuse_elements(reader, cursor, tensor, stored);
}

static const Attribute *decode_resource(Reader *reader, Cursor *cursor)
{
    const Type *tensor = take_type(reader, cursor);
    uint64_t index = take_varint(cursor);
    if (!check_index(cursor, index, reader->resources.count, "resource"))
        return NULL;
    const Resource *resource = &reader->resources.at[index];
    if (!resource->blob.at)
        return missing_resource(reader->cx, tensor, resource->name);
    Attribute *dense = NEW(reader->cx->arena, Attribute);
    *dense = (Attribute){ATTRIBUTE_DENSE, .type = tensor, .name = resource->name};
    bool fits = storage_supports(tensor) && resource_from_storage(reader->cx, dense, resource->blob);
    return fits ? dense : refuse_elements(reader, cursor, tensor, resource->blob);
}

static const Attribute *decode_array(Reader *reader, Cursor *cursor)
{
    const Type *type = take_type(reader, cursor);
    Dims numbers = dims_new(reader->scratch, take_count(cursor));
    Bytes stored = take_blob(cursor);
    bool is_float = is_number_type(type, ATTRIBUTE_FLOAT);
    if (!(is_float || is_number_type(type, ATTRIBUTE_INTEGER)) ||
        stored.size != (size_t)numbers.count * (size_t)type_element_bytes(type))
        return refuse_elements(reader, cursor, type, stored);
    for (int i = 0; i < numbers.count; i++)
        numbers.at[i] = is_float ? (int64_t)element_bits(type, stored.at, i) : element_integer(type, stored.at, i);
    return attribute_unique(reader->cx, (Attribute){ATTRIBUTE_ARRAY, .type = type, .numbers = numbers});
}

static const Attribute *decode_nested_symbol(Reader *reader, Cursor *cursor)
{
    Attribute symbol = {ATTRIBUTE_SYMBOL, .name = take_name(reader, cursor)};
    symbol.count = take_count(cursor);
    symbol.items = NEW_ARRAY(reader->scratch, const Attribute *, symbol.count);
    for (int i = 0; i < symbol.count; i++)
        symbol.items[i] = take_attribute_of_kind(reader, cursor, ATTRIBUTE_SYMBOL);
    return attribute_unique(reader->cx, symbol);
}

static const Attribute *decode_typed_string(Reader *reader, Cursor *cursor)
{
    Bytes bytes = take_string(reader, cursor);
    return attribute_unique(reader->cx,
                            (Attribute){ATTRIBUTE_STRING, .type = take_type(reader, cursor), .bytes = bytes});
}

const Attribute *decode_builtin_attribute(Reader *reader, Cursor *cursor, uint64_t code)
{
    switch (code) {
    case BUILTIN_LIST: return decode_list(reader, cursor);
    case BUILTIN_DICTIONARY: return decode_dictionary(reader, cursor);
    case BUILTIN_STRING: return decode_string(reader, cursor);
    case BUILTIN_TYPED_STRING: return decode_typed_string(reader, cursor);
    case BUILTIN_SYMBOL: return attribute_symbol(reader->cx, take_name(reader, cursor));
    case BUILTIN_NESTED_SYMBOL: return decode_nested_symbol(reader, cursor);
    case BUILTIN_TYPE: return attribute_type(reader->cx, take_type(reader, cursor));
    case BUILTIN_UNIT: return attribute_unit(reader->cx);
    case BUILTIN_INTEGER: return decode_number(reader, cursor, ATTRIBUTE_INTEGER);
    case BUILTIN_FLOAT: return decode_number(reader, cursor, ATTRIBUTE_FLOAT);
    case BUILTIN_RESOURCE: return decode_resource(reader, cursor);
    case BUILTIN_ARRAY: return decode_array(reader, cursor);
    case BUILTIN_DENSE: return decode_dense(reader, cursor);
    default: return NULL;
    }
}

/* A line and a column, then the last column or the last line and column. */
static const Location *decode_file_location(Reader *reader, Cursor *cursor, bool is_range)
{
    const char *file = take_name(reader, cursor);
    int numbers[4] = {0}, count = is_range ? take_count(cursor) : 2;
    for (int i = 0; i < count && check_index(cursor, (uint64_t)i, COUNT_OF(numbers), "a range's number"); i++)
        numbers[i] = (int)(take_varint(cursor) & INT32_MAX);
    return location_range(reader->cx, file, numbers[0], numbers[1], numbers[count == 4 ? 2 : 0],
                          numbers[clamp64(count - 1, 1, 3)]);
}

static const Location *decode_fused(Reader *reader, Cursor *cursor, bool has_metadata)
{
    int count = take_count(cursor);
    const Location **parts = NEW_ARRAY(reader->scratch, const Location *, count);
    for (int i = 0; i < count; i++)
        parts[i] = take_location(reader, cursor);
    return location_fused(reader->cx, parts, count, has_metadata ? take_attribute(reader, cursor) : NULL);
}

bool decode_location(Reader *reader, Cursor *cursor, uint64_t code, const Location **loc)
{
    if (code == BUILTIN_CALL_SITE) {
        const Location *callee = take_location(reader, cursor);
        *loc = location_call_site(reader->cx, callee, take_location(reader, cursor));
    } else if (code == BUILTIN_NAME_LOCATION) {
        const char *name = take_name(reader, cursor);
        *loc = location_name(reader->cx, name, take_location(reader, cursor));
    } else if (code == BUILTIN_FILE_POSITION || code == BUILTIN_FILE_RANGE) {
        *loc = decode_file_location(reader, cursor, code == BUILTIN_FILE_RANGE);
    } else if (code == BUILTIN_FUSED || code == BUILTIN_FUSED_WITH_METADATA) {
        *loc = decode_fused(reader, cursor, code == BUILTIN_FUSED_WITH_METADATA);
    }
    return *loc || code == BUILTIN_UNKNOWN_LOCATION;
}

const Type *decode_function(Reader *reader, Cursor *cursor)
{
    Types inputs = take_types(reader, cursor);
    return type_function(reader->cx, inputs, take_types(reader, cursor));
}

static const Type *take_element(Reader *reader, Cursor *cursor, bool (*is_allowed)(const Type *type))
{
    const Type *element = take_type(reader, cursor);
    if (is_allowed(element))
        return element;
    cursor_fail(cursor, "%s cannot be an element here", type_text(reader->cx, element));
    return type_bool(reader->cx);
}

const Type *decode_complex(Reader *reader, Cursor *cursor)
{
    return type_complex(reader->cx, take_element(reader, cursor, type_can_be_part));
}

const Type *decode_tensor(Reader *reader, Cursor *cursor, const Attribute *encoding)
{
    Dims shape = take_dims(cursor, reader->scratch);
    if (shape.count > MAX_RANK)
        cursor_fail(cursor, "a tensor has %d dimensions; it can have at most %d", shape.count, MAX_RANK);
    for (int i = 0; i < shape.count; i++)
        if (shape.at[i] < 0 && shape.at[i] != DYNAMIC)
            cursor_fail(cursor, "a tensor has a dimension of size %" PRId64, shape.at[i]);
    return type_tensor_encoded(reader->cx, shape, take_element(reader, cursor, type_can_be_element), encoding);
}

const Type *decode_unranked(Reader *reader, Cursor *cursor)
{
    return type_unranked(reader->cx, take_element(reader, cursor, type_can_be_element));
}

static const Type *decode_integer_type(Reader *reader, Cursor *cursor)
{
    uint64_t packed = take_varint(cursor), bits = packed >> 2, signedness = packed & 3;
    if (bits == 0 || bits > WIDEST_INTEGER || signedness > UNSIGNED)
        return NULL;
    return type_integer(reader->cx, (int)bits, (Signedness)signedness);
}

const Type *decode_builtin_type(Reader *reader, Cursor *cursor, uint64_t code)
{
    Context *cx = reader->cx;
    switch (code) {
    case BUILTIN_INTEGER_TYPE: return decode_integer_type(reader, cursor);
    case BUILTIN_INDEX: return type_index(cx);
    case BUILTIN_FUNCTION: return decode_function(reader, cursor);
    case BUILTIN_BF16: return type_float(cx, FLOAT_BF16);
    case BUILTIN_F16: return type_float(cx, FLOAT_F16);
    case BUILTIN_F32: return type_f32(cx);
    case BUILTIN_F64: return type_float(cx, FLOAT_F64);
    case BUILTIN_COMPLEX: return decode_complex(reader, cursor);
    case BUILTIN_NONE: return type_opaque_of(cx, "none", NO_TYPES);
    case BUILTIN_TENSOR: return decode_tensor(reader, cursor, NULL);
    case BUILTIN_ENCODED_TENSOR: return decode_tensor(reader, cursor, take_attribute(reader, cursor));
    case BUILTIN_TUPLE: return type_tuple(cx, take_types(reader, cursor));
    case BUILTIN_UNRANKED: return decode_unranked(reader, cursor);
    default: return NULL;
    }
}
