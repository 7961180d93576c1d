/* Encodes types, attributes and locations. What is not VHLO's is written as text, which every reader parses. */
#include <string.h>

#include "format/bytecode/writer.h"
#include "format/mlir/text.h"
#include "ir/element.h"
#include "ir/spelling.h"
#include "ir/vocabulary.h"

static Text begin_coded(BytecodeWriter *writer, Dialect dialect, int code)
{
    Text item = item_begin(writer, dialect, false);
    put_varint(&item, (uint64_t)code);
    return item;
}

static void put_number(Text *item, int number)
{
    put_varint(item, (uint64_t)number);
}

static void put_double(Text *item, double value)
{
    put_signed(item, (int64_t)float_encode(FLOAT_F64, value));
}

static void put_dims(Text *item, Dims dims)
{
    put_number(item, dims.count);
    for (int i = 0; i < dims.count; i++)
        put_signed(item, dims.at[i]);
}

static int recall(const Map *known, const void *source)
{
    const Item *item = map_get(known, source);
    return item ? item->number : -1;
}

static int remember(BytecodeWriter *writer, ItemTable *table, bool as_vhlo, const void *source, const Text *item,
                    Bytes blob)
{
    int number = item_number(writer, table, item, blob);
    map_put(writer->arena, &table->by_source[as_vhlo], source, table->items.at[number]);
    return number;
}

static Text begin_named(BytecodeWriter *writer, const VhloName *names, const char *name)
{
    int code = 0;
    while (code < VHLO_CODE_LIMIT && !(names[code].name && strcmp(names[code].name, name) == 0))
        code++;
    if (code < VHLO_CODE_LIMIT)
        require_version(writer, names[code].since, name);
    else
        cannot_write(writer, "has %s, which portable bytecode cannot hold", name);
    return begin_coded(writer, DIALECT_VHLO, code);
}

/* Types */

static void put_type(BytecodeWriter *writer, Text *item, const Type *type)
{
    put_number(item, type_number(writer, type, true));
}

static void put_types(BytecodeWriter *writer, Text *item, Types types)
{
    put_number(item, types.count);
    for (int i = 0; i < types.count; i++)
        put_type(writer, item, types.at[i]);
}

static Text encode_quantized(BytecodeWriter *writer, const Quantization *quantization)
{
    Text item = begin_coded(writer, DIALECT_VHLO, quantization->axis < 0 ? VHLO_QUANTIZED : VHLO_QUANTIZED_PER_AXIS);
    put_number(&item, quantization->storage->signedness != UNSIGNED);
    put_type(writer, &item, type_integer(writer->cx, quantization->storage->bits, SIGNLESS));
    put_type(writer, &item, quantization->expressed);
    if (quantization->axis < 0) {
        put_double(&item, quantization->scales[0]);
        put_signed(&item, quantization->zero_points[0]);
    } else {
        put_number(&item, quantization->axis);
    }
    put_signed(&item, quantization->storage_min);
    put_signed(&item, quantization->storage_max);
    if (quantization->axis >= 0) {
        put_number(&item, quantization->count);
        for (int i = 0; i < quantization->count; i++)
            put_double(&item, quantization->scales[i]);
        put_dims(&item, (Dims){(int64_t *)quantization->zero_points, quantization->count});
    }
    return item;
}

/* Buffers and futures are kept as text, and have the parameters of a tensor and of a tuple. NULL for another type. */
static const Type *read_as(BytecodeWriter *writer, const Type *opaque, const char *own, const char *other)
{
    const Attribute *parsed;
    if (opaque->kind != TYPE_OPAQUE || strncmp(opaque->text, own, strlen(own)) != 0)
        return NULL;
    const char *text = arena_format(writer->arena, "%s%s", other, opaque->text + strlen(own));
    return mlir_parse_attribute(writer->cx, (Bytes){text, strlen(text)}, "", &parsed) == STATUS_OK ? parsed->type
                                                                                                   : NULL;
}

static Text encode_plain_or_opaque(BytecodeWriter *writer, const Type *type)
{
    const Type *buffer = read_as(writer, type, "memref<", "tensor<"),
               *future = read_as(writer, type, "!stablehlo.future<", "tuple<");
    if (!future && (!buffer || buffer->unranked || buffer->encoding))
        return begin_named(writer, VHLO_PLAIN_TYPES, type_text(writer->cx, type));
    require_version(writer, future ? SINCE_FUTURES : SINCE_BUFFERS, type->text);
    Text item = begin_coded(writer, DIALECT_VHLO, future ? VHLO_FUTURE : VHLO_BUFFER);
    if (future) {
        put_types(writer, &item, future->members);
    } else {
        put_dims(&item, buffer->shape);
        put_type(writer, &item, buffer->element);
    }
    return item;
}

static Text encode_vhlo_type(BytecodeWriter *writer, const Type *type)
{
    Text item;
    switch (type->kind) {
    case TYPE_QUANTIZED: return encode_quantized(writer, &type->quantization);
    case TYPE_COMPLEX:
    case TYPE_TENSOR:
        item = begin_coded(writer, DIALECT_VHLO,
                           type->kind == TYPE_COMPLEX ? VHLO_COMPLEX
                           : type->unranked           ? VHLO_UNRANKED
                           : type->encoding           ? VHLO_ENCODED_TENSOR
                                                      : VHLO_TENSOR);
        if (type->encoding)
            put_number(&item, attribute_number(writer, type->encoding, true));
        if (type->kind == TYPE_TENSOR && !type->unranked)
            put_dims(&item, type->shape);
        put_type(writer, &item, type->element);
        return item;
    case TYPE_FUNCTION:
    case TYPE_TUPLE:
        item = begin_coded(writer, DIALECT_VHLO, type->kind == TYPE_TUPLE ? VHLO_TUPLE : VHLO_FUNCTION);
        put_types(writer, &item, type->members);
        if (type->kind == TYPE_FUNCTION)
            put_types(writer, &item, type->results);
        return item;
    default: return encode_plain_or_opaque(writer, type);
    }
}

int type_number(BytecodeWriter *writer, const Type *type, bool as_vhlo)
{
    int number = recall(&writer->types.by_source[as_vhlo], type);
    if (number >= 0)
        return number;
    Text item = as_vhlo ? encode_vhlo_type(writer, type) : item_begin(writer, DIALECT_BUILTIN, true);
    if (!as_vhlo)
        type_write(&item, type);
    return remember(writer, &writer->types, as_vhlo, type, &item, (Bytes){0});
}

/* Attributes */

static int string_attribute_number(BytecodeWriter *writer, const char *string, bool as_vhlo)
{
    Text item =
        as_vhlo ? begin_coded(writer, DIALECT_VHLO, VHLO_STRING) : begin_coded(writer, DIALECT_BUILTIN, BUILTIN_STRING);
    put_number(&item, string_number(writer, (Bytes){string, strlen(string)}));
    return item_number(writer, &writer->attributes, &item, (Bytes){0});
}

int simple_attribute_number(BytecodeWriter *writer, int code, uint64_t value)
{
    Text item = begin_coded(writer, DIALECT_VHLO, code);
    put_varint(&item, value);
    return item_number(writer, &writer->attributes, &item, (Bytes){0});
}

static void put_vhlo(BytecodeWriter *writer, Text *item, const Attribute *attribute)
{
    put_number(item, attribute_number(writer, attribute, true));
}

/* Booleans go eight to a byte, and other narrow numbers have zeros above their width. */
static Bytes stored_elements(BytecodeWriter *writer, const Attribute *dense)
{
    const Type *element = dense->type->element;
    size_t step = (size_t)type_element_bytes(element), count = dense->bytes.size / step;
    if ((size_t)element->bits == 8 * step || type_element_count(dense->type) == 0)
        return type_element_count(dense->type) ? dense->bytes : (Bytes){0};
    if (type_is_bool(element) && (dense->splat || count == 1))
        return (Bytes){dense->bytes.at[0] ? "\xFF" : "", 1};
    size_t width = (size_t)(element->bits + 7) / 8, size = type_is_bool(element) ? (count + 7) / 8 : count * width;
    uint8_t *stored = NEW_ARRAY(writer->arena, uint8_t, size);
    for (size_t i = 0; i < count; i++) {
        uint64_t bits = element_bits(element, dense->bytes.at, (int64_t)i) & ((UINT64_C(1) << element->bits) - 1);
        if (type_is_bool(element))
            stored[i / 8] |= (uint8_t)(bits << i % 8);
        else
            memcpy(stored + i * width, &bits, width);
    }
    return (Bytes){(const char *)stored, size};
}

static Text encode_dense(BytecodeWriter *writer, const Attribute *dense, Bytes *blob)
{
    Text item = begin_coded(writer, DIALECT_VHLO, VHLO_DENSE);
    put_type(writer, &item, dense->type);
    if (!writer->failed)
        *blob = stored_elements(writer, dense);
    put_varint(&item, blob->size);
    return item;
}

static const Attribute *array_as_dense(BytecodeWriter *writer, const Attribute *array)
{
    const Type *type = type_tensor(writer->cx, DIMS(array->numbers.count), array->type);
    void *data = arena_allocate_blob(writer->cx->arena, (size_t)type_bytes(type));
    for (int i = 0; i < array->numbers.count; i++)
        element_set_bits(array->type, data, i, (uint64_t)array->numbers.at[i]);
    return attribute_dense(writer->cx, type, data);
}

static Text encode_number(BytecodeWriter *writer, const Attribute *number)
{
    const Type *type = number->type;
    Text item = begin_coded(writer, DIALECT_VHLO, number->kind == ATTRIBUTE_FLOAT ? VHLO_FLOAT : VHLO_INTEGER);
    put_type(writer, &item, type);
    uint64_t bits = (uint64_t)number->integer & UINT64_MAX >> (64 - clamp64(type->bits, 1, 64));
    if (type->bits <= 8)
        put_byte(&item, (unsigned)bits);
    else
        put_signed(&item, (int64_t)bits);
    return item;
}

static Text encode_enum(BytecodeWriter *writer, const Attribute *word)
{
    Text item = begin_named(writer, VHLO_NAMED_ATTRIBUTES, word->name);
    const EnumInfo *info = enum_info(word->name);
    for (int i = 0; info && i < MOST_ENUM_WORDS; i++)
        if (info->words[i] && strcmp(info->words[i], word->bytes.at) == 0)
            put_number(&item, i);
    return item;
}

static Text encode_record(BytecodeWriter *writer, const Attribute *record)
{
    Text item = begin_named(writer, VHLO_NAMED_ATTRIBUTES, record->name);
    for (const FieldInfo *field = record_info(record->name)->fields; field->name && !writer->failed; field++) {
        const Attribute *value = attribute_field(record, field->name);
        if (field->kind == FIELD_DIMS)
            put_dims(&item, value ? value->numbers : NO_DIMS);
        else if (field->kind == FIELD_INTEGER)
            put_signed(&item, value ? value->integer : 0);
        else if (field->kind == FIELD_DOUBLE)
            put_double(&item, value ? attribute_float_value(value) : 0);
        else if (value)
            put_vhlo(writer, &item, value);
        else
            cannot_write(writer, "has a #%s without its %s", record->name, field->name);
    }
    return item;
}

static Text encode_collection(BytecodeWriter *writer, const Attribute *collection)
{
    bool is_list = collection->kind == ATTRIBUTE_LIST;
    Text item = begin_coded(writer, DIALECT_VHLO, is_list ? VHLO_LIST : VHLO_DICTIONARY);
    put_number(&item, collection->count);
    for (int i = 0; i < collection->count; i++) {
        if (!is_list)
            put_number(&item, string_attribute_number(writer, collection->fields[i].name, true));
        put_vhlo(writer, &item, is_list ? collection->items[i] : collection->fields[i].value);
    }
    return item;
}

static Text encode_as_text(BytecodeWriter *writer, const Attribute *attribute)
{
    Text item = item_begin(writer, DIALECT_BUILTIN, true);
    attribute_write(&item, attribute);
    return item;
}

static Text encode_vhlo_attribute(BytecodeWriter *writer, const Attribute *attribute, Bytes *blob)
{
    Text item;
    switch (attribute->kind) {
    case ATTRIBUTE_INTEGER:
    case ATTRIBUTE_FLOAT: return encode_number(writer, attribute);
    case ATTRIBUTE_DENSE: return encode_dense(writer, attribute, blob);
    case ATTRIBUTE_ARRAY: return encode_dense(writer, array_as_dense(writer, attribute), blob);
    case ATTRIBUTE_DICTIONARY:
    case ATTRIBUTE_LIST: return encode_collection(writer, attribute);
    case ATTRIBUTE_ENUM: return encode_enum(writer, attribute);
    case ATTRIBUTE_RECORD: return encode_record(writer, attribute);
    case ATTRIBUTE_STRING:
        item = begin_coded(writer, DIALECT_VHLO, VHLO_STRING);
        put_number(&item, string_number(writer, attribute->bytes));
        return item;
    case ATTRIBUTE_TYPE:
        item = begin_coded(writer, DIALECT_VHLO, VHLO_TYPE);
        put_type(writer, &item, attribute->type);
        return item;
    default:
        if (strncmp(attribute->bytes.at, "#sdy", strlen("#sdy")) != 0)
            cannot_write(writer, "has %.60s, which portable bytecode cannot hold", attribute->bytes.at);
        require_version(writer, SINCE_OTHER_DIALECTS, "an attribute of Shardy");
        return encode_as_text(writer, attribute);
    }
}

/* VHLO has no unit and no symbols. */
int attribute_number(BytecodeWriter *writer, const Attribute *attribute, bool as_vhlo)
{
    if (as_vhlo &&
        (attribute->kind == ATTRIBUTE_UNIT || (attribute->kind == ATTRIBUTE_INTEGER && type_is_bool(attribute->type))))
        return simple_attribute_number(writer, VHLO_BOOLEAN, attribute->kind == ATTRIBUTE_UNIT || attribute->integer);
    if (as_vhlo && attribute->kind == ATTRIBUTE_SYMBOL)
        return string_attribute_number(writer, attribute->name, true);
    int number = recall(&writer->attributes.by_source[as_vhlo], attribute);
    if (number >= 0)
        return number;
    Bytes blob = {0};
    Text item = as_vhlo ? encode_vhlo_attribute(writer, attribute, &blob) : encode_as_text(writer, attribute);
    return remember(writer, &writer->attributes, as_vhlo, attribute, &item, blob);
}

int op_dictionary_number(BytecodeWriter *writer, const Field *fields, int count, bool as_vhlo)
{
    Text item = begin_coded(writer, DIALECT_BUILTIN, BUILTIN_DICTIONARY);
    put_number(&item, count);
    for (int i = 0; i < count; i++) {
        put_number(&item, string_attribute_number(writer, fields[i].name, false));
        put_number(&item, attribute_number(writer, fields[i].value, as_vhlo));
    }
    return item_number(writer, &writer->attributes, &item, (Bytes){0});
}

/* Locations. A range is written as its start, which is all that older readers know. */

static Text encode_location(BytecodeWriter *writer, const Location *loc)
{
    static const int CODES[] = {[LOCATION_FILE] = BUILTIN_FILE_POSITION,
                                [LOCATION_NAME] = BUILTIN_NAME_LOCATION,
                                [LOCATION_CALL_SITE] = BUILTIN_CALL_SITE,
                                [LOCATION_FUSED] = BUILTIN_FUSED};
    Text item = begin_coded(writer, DIALECT_BUILTIN, CODES[loc->kind]);
    if (loc->kind == LOCATION_FILE || loc->kind == LOCATION_NAME)
        put_number(&item, string_attribute_number(writer, loc->name, false));
    if (loc->kind == LOCATION_FILE) {
        put_number(&item, loc->line);
        put_number(&item, loc->column);
    } else if (loc->kind == LOCATION_FUSED) {
        put_number(&item, loc->part_count);
        for (int i = 0; i < loc->part_count; i++)
            put_number(&item, location_number(writer, loc->parts[i]));
    } else {
        put_number(&item, location_number(writer, loc->inner));
        if (loc->kind == LOCATION_CALL_SITE)
            put_number(&item, location_number(writer, loc->caller));
    }
    return item;
}

int location_number(BytecodeWriter *writer, const Location *loc)
{
    static const char UNKNOWN = 0;
    const void *source = loc ? (const void *)loc : &UNKNOWN;
    int number = recall(&writer->attributes.by_source[false], source);
    if (number >= 0)
        return number;
    Text item = loc ? encode_location(writer, loc) : begin_coded(writer, DIALECT_BUILTIN, BUILTIN_UNKNOWN_LOCATION);
    return remember(writer, &writer->attributes, false, source, &item, (Bytes){0});
}
