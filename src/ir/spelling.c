#include "ir/spelling.h"

#include <string.h>

#include "ir/type_limits.h"
#include "ir/vocabulary.h"

static void separate(Text *text, int64_t position)
{
    if (position)
        text_append(text, ", ");
}

void string_write(Text *text, Bytes string)
{
    text_append(text, "\"");
    for (size_t i = 0; i < string.size; i++) {
        unsigned char c = (unsigned char)string.at[i];
        if (c == '\\')
            text_append(text, "\\\\");
        else if (c < ' ' || c > '~' || c == '"')
            text_format(text, "\\%02X", c);
        else
            *text_extend(text, 1) = (char)c;
    }
    text_append(text, "\"");
}

void name_write(Text *text, const char *name)
{
    size_t length = 0;
    while (continues_identifier(name[length]))
        length++;
    if (starts_identifier(name[0]) && !name[length])
        text_append(text, name);
    else
        string_write(text, (Bytes){name, strlen(name)});
}

static void size_write(Text *text, int64_t size)
{
    if (size == DYNAMIC)
        text_append(text, "?");
    else
        text_format(text, "%" PRId64, size);
}

static void sizes_write(Text *text, Dims sizes)
{
    for (int i = 0; i < sizes.count; i++) {
        separate(text, i);
        size_write(text, sizes.at[i]);
    }
}

void dims_write(Text *text, Dims dims)
{
    text_append(text, "[");
    sizes_write(text, dims);
    text_append(text, "]");
}

void types_write(Text *text, Types types)
{
    for (int i = 0; i < types.count; i++) {
        separate(text, i);
        type_write(text, types.at[i]);
    }
}

void signature_write(Text *text, Types inputs, Types results)
{
    bool bare = results.count == 1 && results.at[0]->kind != TYPE_FUNCTION;
    text_append(text, "(");
    types_write(text, inputs);
    text_append(text, bare ? ") -> " : ") -> (");
    types_write(text, results);
    text_append(text, bare ? "" : ")");
}

static void quantization_write(Text *text, const Quantization *quantization)
{
    static const Type DOUBLE = {.kind = TYPE_FLOAT, .bits = 64, .float_kind = FLOAT_F64};
    const Type *storage = quantization->storage;
    int64_t low, high;
    storage_range(storage, &low, &high);
    text_format(text, "!quant.uniform<%c%d", storage->signedness == UNSIGNED ? 'u' : 'i', storage->bits);
    if (quantization->storage_min != low || quantization->storage_max != high)
        text_format(text, "<%" PRId64 ":%" PRId64 ">", quantization->storage_min, quantization->storage_max);
    text_append(text, ":");
    type_write(text, quantization->expressed);
    if (quantization->axis >= 0)
        text_format(text, ":%d, {", quantization->axis);
    else
        text_append(text, ", ");
    for (int i = 0; i < quantization->count; i++) {
        text_append(text, i ? "," : "");
        number_write(text, &DOUBLE, float_encode(FLOAT_F64, quantization->scales[i]));
        if (quantization->zero_points[i])
            text_format(text, ":%" PRId64, quantization->zero_points[i]);
    }
    text_append(text, quantization->axis >= 0 ? "}>" : ">");
}

static void tensor_write(Text *text, const Type *tensor)
{
    text_append(text, tensor->unranked ? "tensor<*x" : "tensor<");
    for (int i = 0; i < tensor->shape.count; i++) {
        size_write(text, tensor->shape.at[i]);
        text_append(text, "x");
    }
    type_write(text, tensor->element);
    if (tensor->encoding) {
        text_append(text, ", ");
        attribute_write(text, tensor->encoding);
    }
    text_append(text, ">");
}

static void members_write(Text *text, const char *name, Types members)
{
    text_format(text, "%s<", name);
    types_write(text, members);
    text_append(text, ">");
}

void type_write(Text *text, const Type *type)
{
    static const char *const INTEGERS[] = {[SIGNLESS] = "i", [SIGNED] = "si", [UNSIGNED] = "ui"};
    switch (type->kind) {
    case TYPE_INTEGER: text_format(text, "%s%d", INTEGERS[type->signedness], type->bits); break;
    case TYPE_INDEX: text_append(text, "index"); break;
    case TYPE_FLOAT: text_append(text, float_format(type->float_kind)->name); break;
    case TYPE_COMPLEX:
        text_append(text, "complex<");
        type_write(text, type->element);
        text_append(text, ">");
        break;
    case TYPE_QUANTIZED: quantization_write(text, &type->quantization); break;
    case TYPE_TENSOR: tensor_write(text, type); break;
    case TYPE_TUPLE: members_write(text, "tuple", type->members); break;
    case TYPE_FUNCTION: signature_write(text, type->members, type->results); break;
    case TYPE_TOKEN: text_append(text, "!stablehlo.token"); break;
    case TYPE_OPAQUE:
        if (type->members.count)
            members_write(text, type->text, type->members);
        else
            text_append(text, type->text);
        break;
    }
}

void stripped_write(Text *text, const Attribute *attribute, const char *prefix)
{
    if (attribute->kind == ATTRIBUTE_OPAQUE && strncmp(attribute->bytes.at, prefix, strlen(prefix)) == 0)
        text_append(text, attribute->bytes.at + strlen(prefix));
    else
        attribute_write(text, attribute);
}

void field_write(Text *text, Field field)
{
    name_write(text, field.name);
    if (field.value->kind != ATTRIBUTE_UNIT) {
        text_append(text, " = ");
        attribute_write(text, field.value);
    }
}

static bool layout_write(Text *text, const Attribute *record, int layout)
{
    const FieldInfo *fields = &record_info(record->name)->fields[(size_t)layout * CONVOLUTION_LAYOUT_FIELDS];
    Dims spatial = attribute_field_dims(record, fields[2].name);
    int roles[MAX_RANK] = {0}; /* 1 and 2 for the letters, then the spatial dimensions */
    int64_t rank = 0;
    for (int i = 0; i < spatial.count + 2; i++) {
        int64_t axis = i < 2 ? attribute_field_integer(record, fields[i].name, 0) : spatial.at[i - 2];
        if (axis < 0 || axis >= MAX_RANK || roles[axis])
            return false;
        roles[axis] = i + 1;
        rank = max64(rank, axis + 1);
    }
    text_append(text, (const char *[]){"[", "x[", "->["}[layout]);
    for (int axis = 0; axis < rank; axis++) {
        separate(text, axis);
        if (roles[axis] > 2)
            text_format(text, "%d", roles[axis] - 3);
        else
            text_format(text, "%c", roles[axis] ? convolution_layout_letters(layout)[roles[axis] - 1] : '?');
    }
    text_append(text, "]");
    return true;
}

bool convolution_layouts_write(Text *text, const Attribute *record)
{
    Text layouts = {.arena = text->arena};
    for (int layout = 0; layout < CONVOLUTION_LAYOUT_COUNT; layout++)
        if (!layout_write(&layouts, record, layout))
            return false;
    text_append(text, text_string(&layouts));
    return true;
}

static void record_fields_write(Text *text, const Attribute *record)
{
    const RecordInfo *info = record_info(record->name);
    int written = 0;
    assert(info);
    for (const FieldInfo *field = info->fields; field->name; field++) {
        const Attribute *value = attribute_field(record, field->name);
        bool is_number = field->kind == FIELD_INTEGER || field->kind == FIELD_DOUBLE || field->kind == FIELD_BOOLEAN;
        bool is_zero = !value || (is_number && !value->integer) || (field->kind == FIELD_DIMS && !value->numbers.count);
        if (is_zero && info->sparse)
            continue;
        separate(text, written++);
        text_format(text, "%s = ", field->name);
        if (field->kind == FIELD_DIMS)
            dims_write(text, value ? value->numbers : NO_DIMS);
        else if (!value)
            text_append(text, "0");
        else if (is_number && (value->kind == ATTRIBUTE_INTEGER || value->kind == ATTRIBUTE_FLOAT))
            number_write(text, value->type, (uint64_t)value->integer);
        else
            attribute_write(text, value);
    }
}

/* 2x?x3, or * for NULL. */
static void shape_write(Text *text, const Attribute *sizes)
{
    text_append(text, sizes ? "" : "*");
    for (int i = 0; sizes && i < sizes->numbers.count; i++) {
        text_append(text, i ? "x" : "");
        size_write(text, sizes->numbers.at[i]);
    }
}

void record_body_write(Text *text, const Attribute *record)
{
    text_append(text, "<");
    if (strcmp(record->name, "stablehlo.bounds") == 0) {
        sizes_write(text, attribute_field_dims(record, "bounds"));
    } else if (strcmp(record->name, "tf_type.shape") == 0) {
        shape_write(text, attribute_field(record, "sizes"));
    } else if (strcmp(record->name, "tf_type.func") == 0) {
        attribute_write(text, attribute_field(record, "name"));
        text_append(text, ", ");
        attribute_write(text, attribute_field(record, "attributes"));
    } else if (strcmp(record->name, "stablehlo.conv") != 0) {
        record_fields_write(text, record);
    } else if (!convolution_layouts_write(text, record)) {
        text_append(text, "raw ");
        record_fields_write(text, record);
    }
    text_append(text, ">");
}

static void enum_write(Text *text, const Attribute *attribute)
{
    const EnumInfo *info = enum_info(attribute->name);
    const char *dot = strchr(attribute->name, '.');
    if (!dot || (info && info->dotted))
        text_format(text, "#%s<%s>", attribute->name, attribute->bytes.at);
    else
        text_format(text, "#%.*s<%s %s>", (int)(dot - attribute->name), attribute->name, dot + 1, attribute->bytes.at);
}

static void array_write(Text *text, const Attribute *array)
{
    text_append(text, "array<");
    type_write(text, array->type);
    for (int i = 0; i < array->numbers.count; i++) {
        text_append(text, i ? ", " : ": ");
        number_write(text, array->type, (uint64_t)array->numbers.at[i]);
    }
    text_append(text, ">");
}

static void suffix_write(Text *text, const Type *type)
{
    if (type) {
        text_append(text, " : ");
        type_write(text, type);
    }
}

/* A list leaves out the types that a bare number has anyway. */
static void typed_number_write(Text *text, const Attribute *number, bool in_list)
{
    const Type *type = number->type;
    bool decimal = number_write(text, type, (uint64_t)number->integer);
    bool signless = type->kind == TYPE_INTEGER && type->signedness == SIGNLESS;
    bool implied = in_list && decimal && type->bits == 64 && (signless || type->kind == TYPE_FLOAT);
    if (!implied && !(signless && type->bits == 1))
        suffix_write(text, type);
}

static void children_write(Text *text, const Attribute *attribute)
{
    bool list = attribute->kind == ATTRIBUTE_LIST;
    text_append(text, list ? "[" : "{");
    for (int i = 0; i < attribute->count; i++) {
        separate(text, i);
        if (!list)
            field_write(text, attribute->fields[i]);
        else if (attribute->items[i]->kind == ATTRIBUTE_INTEGER || attribute->items[i]->kind == ATTRIBUTE_FLOAT)
            typed_number_write(text, attribute->items[i], true);
        else
            attribute_write(text, attribute->items[i]);
    }
    text_append(text, list ? "]" : "}");
}

void attribute_write(Text *text, const Attribute *attribute)
{
    switch (attribute->kind) {
    case ATTRIBUTE_UNIT: text_append(text, "unit"); break;
    case ATTRIBUTE_INTEGER:
    case ATTRIBUTE_FLOAT: typed_number_write(text, attribute, false); break;
    case ATTRIBUTE_STRING:
        string_write(text, attribute->bytes);
        suffix_write(text, attribute->type);
        break;
    case ATTRIBUTE_TYPE: type_write(text, attribute->type); break;
    case ATTRIBUTE_SYMBOL:
        for (int i = -1; i < attribute->count; i++) {
            text_append(text, i < 0 ? "@" : "::@");
            name_write(text, i < 0 ? attribute->name : attribute->items[i]->name);
        }
        break;
    case ATTRIBUTE_LIST:
    case ATTRIBUTE_DICTIONARY: children_write(text, attribute); break;
    case ATTRIBUTE_ARRAY: array_write(text, attribute); break;
    case ATTRIBUTE_DENSE:
        text_append(text, attribute->name ? "dense_resource<" : "dense<");
        if (attribute->name)
            name_write(text, attribute->name);
        else
            dense_elements_write(text, attribute);
        text_append(text, ">");
        suffix_write(text, attribute->type);
        break;
    case ATTRIBUTE_ENUM: enum_write(text, attribute); break;
    case ATTRIBUTE_RECORD:
        text_format(text, "#%s", attribute->name);
        record_body_write(text, attribute);
        break;
    case ATTRIBUTE_OPAQUE:
        text_append_bytes(text, attribute->bytes.at, attribute->bytes.size);
        suffix_write(text, attribute->type);
        break;
    }
}

const char *type_text(Context *cx, const Type *type)
{
    Text text = {.arena = cx->arena};
    type_write(&text, type);
    return text_string(&text);
}

const char *attribute_text(Context *cx, const Attribute *attribute)
{
    Text text = {.arena = cx->arena};
    attribute_write(&text, attribute);
    return text_string(&text);
}
