/* The encodings of VHLO's attributes and types, which are read as the ones that they stand for. */
#include <string.h>

#include "format/bytecode/reader.h"
#include "format/mlir/text.h"
#include "ir/spelling.h"
#include "ir/type_limits.h"
#include "ir/vocabulary.h"

static double take_double(Cursor *cursor)
{
    return float_decode(FLOAT_F64, (uint64_t)take_signed(cursor));
}

static const Attribute *decode_enum(Reader *reader, Cursor *cursor, const EnumInfo *info)
{
    uint64_t number = take_varint(cursor);
    if (number < MOST_ENUM_WORDS && info->words[number])
        return attribute_enum(reader->cx, info->name, info->words[number]);
    cursor_fail(cursor, "#%s has no value %" PRIu64, info->name, number);
    return NULL;
}

static const Attribute *decode_record(Reader *reader, Cursor *cursor, const RecordInfo *info)
{
    Context *cx = reader->cx;
    const Attribute *values[MOST_RECORD_FIELDS];
    for (int i = 0; info->fields[i].name; i++) {
        switch (info->fields[i].kind) {
        case FIELD_DIMS: values[i] = attribute_dims(cx, take_dims(cursor, reader->scratch)); break;
        case FIELD_INTEGER: values[i] = attribute_i64(cx, take_signed(cursor)); break;
        case FIELD_DOUBLE: values[i] = attribute_float(cx, type_float(cx, FLOAT_F64), take_double(cursor)); break;
        default: values[i] = take_attribute(reader, cursor); break;
        }
    }
    return record_from_values(cx, info, values);
}

/* VHLO has no symbols, so a mesh is named by a string. */
static const Attribute *with_mesh_as_symbol(Context *cx, const Attribute *record)
{
    const Attribute *mesh = attribute_field(record, "mesh");
    return mesh && mesh->kind == ATTRIBUTE_STRING
               ? attribute_with_field(cx, record, "mesh", attribute_symbol(cx, mesh->bytes.at))
               : record;
}

static void write_mesh(Reader *reader, Cursor *cursor, Text *text)
{
    const Attribute *axes = take_attribute_of_kind(reader, cursor, ATTRIBUTE_LIST);
    text_append(text, "#stablehlo.mesh<axes=[");
    for (int i = 0; i < axes->count; i++) {
        text_append(text, i ? ", " : "");
        stripped_write(text, axes->items[i], "#stablehlo.mesh_axis");
    }
    text_append(text, "]");
    const Attribute *devices = take_optional_attribute(reader, cursor);
    if (devices) {
        text_append(text, ", device_ids=");
        attribute_write(text, devices);
    }
    text_append(text, ">");
}

/* The parts of a mesh are kept as text. */
static const Attribute *decode_mesh_part(Reader *reader, Cursor *cursor, uint64_t code)
{
    Text text = {.arena = reader->scratch};
    if (code == VHLO_MESH) {
        write_mesh(reader, cursor, &text);
    } else if (code == VHLO_SUB_AXIS) {
        text_format(&text, "#stablehlo<sub_axis_info(%" PRId64, take_signed(cursor));
        text_format(&text, ")%" PRId64 ">", take_signed(cursor));
    } else {
        text_format(&text, "#stablehlo.%s<name = ", code == VHLO_MESH_AXIS ? "mesh_axis" : "axis_ref");
        attribute_write(&text, take_attribute(reader, cursor));
        if (code == VHLO_MESH_AXIS) {
            text_format(&text, ", size = %" PRId64, take_signed(cursor));
        } else if (take_varint(cursor)) {
            text_append(&text, ", sub_axis_info = ");
            stripped_write(&text, take_attribute(reader, cursor), "#stablehlo<sub_axis_info");
            text.size--; /* its closing bracket */
        }
        text_append(&text, ">");
    }
    return attribute_opaque(reader->cx, &text);
}

const Attribute *decode_vhlo_attribute(Reader *reader, Cursor *cursor, uint64_t code)
{
    Context *cx = reader->cx;
    const char *name = code < VHLO_CODE_LIMIT ? VHLO_NAMED_ATTRIBUTES[code].name : NULL;
    if (name && enum_info(name))
        return decode_enum(reader, cursor, enum_info(name));
    if (name)
        return with_mesh_as_symbol(cx, decode_record(reader, cursor, record_info(name)));
    switch (code) {
    case VHLO_LIST: return decode_list(reader, cursor);
    case VHLO_BOOLEAN: return attribute_bool(cx, take_varint(cursor) != 0);
    case VHLO_API_VERSION: return attribute_i32(cx, (int64_t)take_varint(cursor));
    case VHLO_DICTIONARY: return decode_dictionary(reader, cursor);
    case VHLO_FLOAT: return decode_number(reader, cursor, ATTRIBUTE_FLOAT);
    case VHLO_INTEGER: return decode_number(reader, cursor, ATTRIBUTE_INTEGER);
    case VHLO_STRING: return decode_string(reader, cursor);
    case VHLO_DENSE: return decode_dense(reader, cursor);
    case VHLO_TYPE: return attribute_type(cx, take_type(reader, cursor));
    case VHLO_SUB_AXIS:
    case VHLO_AXIS_REFERENCE:
    case VHLO_MESH_AXIS:
    case VHLO_MESH: return decode_mesh_part(reader, cursor, code);
    default: return NULL;
    }
}

static void take_storage_range(Cursor *cursor, Quantization *quantization)
{
    quantization->storage_min = take_signed(cursor);
    quantization->storage_max = take_signed(cursor);
}

static const Type *decode_quantized(Reader *reader, Cursor *cursor, bool per_axis)
{
    enum { IS_SIGNED = 1 };
    Signedness signedness = take_varint(cursor) & IS_SIGNED ? SIGNLESS : UNSIGNED;
    Quantization quantization = {take_type(reader, cursor), .axis = -1, .count = 1};
    quantization.expressed = take_type(reader, cursor);
    if (per_axis) {
        quantization.axis = (int)(take_varint(cursor) & INT32_MAX);
        take_storage_range(cursor, &quantization);
        quantization.count = take_count(cursor);
    }
    double *scales = NEW_ARRAY(reader->scratch, double, quantization.count);
    for (int i = 0; i < quantization.count; i++)
        scales[i] = take_double(cursor);
    Dims zero_points =
        per_axis ? take_dims(cursor, reader->scratch) : dims_filled(reader->scratch, 1, take_signed(cursor));
    if (!per_axis)
        take_storage_range(cursor, &quantization);
    quantization.scales = scales;
    quantization.zero_points = zero_points.at;
    if (quantization.storage->kind == TYPE_INTEGER)
        quantization.storage = type_integer(reader->cx, quantization.storage->bits, signedness);

    const char *fault = zero_points.count == quantization.count ? quantization_fault(&quantization)
                                                                : "needs a zero point for each scale";
    if (fault)
        cursor_fail(cursor, "a quantized type %s", fault);
    return fault ? NULL : type_quantized(reader->cx, &quantization);
}

static const Type *type_from_text(Reader *reader, const char *text)
{
    const Attribute *attribute;
    if (reader->source.failed ||
        mlir_parse_attribute(reader->cx, (Bytes){text, strlen(text)}, reader->source.file, &attribute) != STATUS_OK) {
        reader->source.failed = true;
        return NULL;
    }
    return attribute->type;
}

static const Type *decode_buffer(Reader *reader, Cursor *cursor)
{
    const char *tensor = type_text(reader->cx, decode_tensor(reader, cursor, NULL));
    return type_from_text(reader, arena_format(reader->scratch, "memref%s", strchr(tensor, '<')));
}

static const Type *decode_future(Reader *reader, Cursor *cursor)
{
    const char *tuple = type_text(reader->cx, type_tuple(reader->cx, take_types(reader, cursor)));
    return type_from_text(reader, arena_format(reader->scratch, "!stablehlo.future%s", strchr(tuple, '<')));
}

const Type *decode_vhlo_type(Reader *reader, Cursor *cursor, uint64_t code)
{
    if (code < VHLO_CODE_LIMIT && VHLO_PLAIN_TYPES[code].name)
        return type_from_text(reader, VHLO_PLAIN_TYPES[code].name);
    switch (code) {
    case VHLO_COMPLEX: return decode_complex(reader, cursor);
    case VHLO_FUNCTION: return decode_function(reader, cursor);
    case VHLO_TENSOR: return decode_tensor(reader, cursor, NULL);
    case VHLO_ENCODED_TENSOR: return decode_tensor(reader, cursor, take_attribute(reader, cursor));
    case VHLO_TUPLE: return type_tuple(reader->cx, take_types(reader, cursor));
    case VHLO_QUANTIZED: return decode_quantized(reader, cursor, false);
    case VHLO_UNRANKED: return decode_unranked(reader, cursor);
    case VHLO_QUANTIZED_PER_AXIS: return decode_quantized(reader, cursor, true);
    case VHLO_BUFFER: return decode_buffer(reader, cursor);
    case VHLO_FUTURE: return decode_future(reader, cursor);
    default: return NULL;
    }
}
