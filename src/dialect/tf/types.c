#include "dialect/tf/types.h"

#include <string.h>
#include <strings.h>

#include "ir/element.h"

static const char *const TYPE_NAMES[] = {
    [TF_TYPE_RESOURCE] = "!tf_type.resource", [TF_TYPE_VARIANT] = "!tf_type.variant",
    [TF_TYPE_STRING] = "!tf_type.string",     [TF_TYPE_CONTROL] = "!tf_executor.control",
    [TF_TYPE_TOKEN] = "!tf_executor.token",
};

typedef struct {
    const char *name;
    const char *stem; /* of the !tf_type of a reference to it, and of its own if it is opaque */
    ElementCode code;
} DataType;

static const DataType DATA_TYPES[] = {
    [1] = {"float", "f32", {TYPE_FLOAT, FLOAT_F32}},
    [2] = {"double", "f64", {TYPE_FLOAT, FLOAT_F64}},
    [3] = {"int32", "int32", {TYPE_INTEGER, 32}},
    [4] = {"uint8", "uint8", {TYPE_INTEGER, 8, UNSIGNED}},
    [5] = {"int16", "int16", {TYPE_INTEGER, 16}},
    [6] = {"int8", "int8", {TYPE_INTEGER, 8}},
    [7] = {"string", "string", {TYPE_OPAQUE}},
    [8] = {"complex64", "complex64", {TYPE_COMPLEX, FLOAT_F32}},
    [9] = {"int64", "int64", {TYPE_INTEGER, 64}},
    [10] = {"bool", "bool", {TYPE_INTEGER, 1}},
    [11] = {"qint8", "qint8", {TYPE_OPAQUE}},
    [12] = {"quint8", "quint8", {TYPE_OPAQUE}},
    [13] = {"qint32", "qint32", {TYPE_OPAQUE}},
    [14] = {"bfloat16", "bfloat16", {TYPE_FLOAT, FLOAT_BF16}},
    [15] = {"qint16", "qint16", {TYPE_OPAQUE}},
    [16] = {"quint16", "quint16", {TYPE_OPAQUE}},
    [17] = {"uint16", "uint16", {TYPE_INTEGER, 16, UNSIGNED}},
    [18] = {"complex128", "complex128", {TYPE_COMPLEX, FLOAT_F64}},
    [19] = {"half", "half", {TYPE_FLOAT, FLOAT_F16}},
    [20] = {"resource", "resource", {TYPE_OPAQUE}},
    [21] = {"variant", "variant", {TYPE_OPAQUE}},
    [22] = {"uint32", "uint32", {TYPE_INTEGER, 32, UNSIGNED}},
    [23] = {"uint64", "uint64", {TYPE_INTEGER, 64, UNSIGNED}},
    [24] = {"float8_e5m2", "float8e5m2", {TYPE_FLOAT, FLOAT_F8E5M2}},
    [25] = {"float8_e4m3fn", "float8e4m3fn", {TYPE_FLOAT, FLOAT_F8E4M3FN}},
    [26] = {"float8_e4m3fnuz", "float8e4m3fnuz", {TYPE_FLOAT, FLOAT_F8E4M3FNUZ}},
    [27] = {"float8_e4m3b11fnuz", "float8e4m3b11fnuz", {TYPE_FLOAT, FLOAT_F8E4M3B11FNUZ}},
    [28] = {"float8_e5m2fnuz", "float8e5m2fnuz", {TYPE_FLOAT, FLOAT_F8E5M2FNUZ}},
    [29] = {"int4", "int4", {TYPE_INTEGER, 4}},
    [30] = {"uint4", "uint4", {TYPE_INTEGER, 4, UNSIGNED}},
};

const Type *tf_type(Context *cx, TfTypeKind kind, const Type *subtype)
{
    return type_opaque_of(cx, TYPE_NAMES[kind], subtype ? TYPES(subtype) : NO_TYPES);
}

bool tf_type_is(const Type *type, TfTypeKind kind)
{
    const Type *element = type_element(type);
    return element->kind == TYPE_OPAQUE && strcmp(element->text, TYPE_NAMES[kind]) == 0;
}

const Type *tf_subtype(const Type *type)
{
    const Type *element = type_element(type);
    return element->kind == TYPE_OPAQUE && element->members.count == 1 ? element->members.at[0] : NULL;
}

static const Type *type_of_stem(Context *cx, const DataType *row, const char *suffix)
{
    return type_opaque_of(cx, arena_format(cx->arena, "!tf_type.%s%s", row->stem, suffix), NO_TYPES);
}

const Type *tf_data_type(Context *cx, int64_t number)
{
    bool reference = number > TF_FIRST_REFERENCE;
    number -= reference ? TF_FIRST_REFERENCE : 0;
    if (number < 1 || number >= COUNT_OF(DATA_TYPES))
        return NULL;
    const DataType *row = &DATA_TYPES[number];
    if (reference || row->code.kind == TYPE_OPAQUE)
        return type_of_stem(cx, row, reference ? "ref" : "");
    return element_of_code(cx, row->code);
}

int tf_data_type_number(Context *cx, const Type *type)
{
    const Type *element = tf_type_is(type, TF_TYPE_RESOURCE) ? tf_type(cx, TF_TYPE_RESOURCE, NULL) : type_element(type);
    for (int number = 1; number < COUNT_OF(DATA_TYPES); number++)
        if (DATA_TYPES[number].code.kind == element->kind && tf_data_type(cx, number) == element)
            return number;
    return 0;
}

int tf_data_type_named(Bytes name)
{
    for (int number = 1; number < COUNT_OF(DATA_TYPES); number++)
        if (strlen(DATA_TYPES[number].name) == name.size && !strncasecmp(DATA_TYPES[number].name, name.at, name.size))
            return number;
    return 0;
}

const Type *tf_dereferenced(Context *cx, const Type *type)
{
    const Type *element = type_element(type);
    if (element->kind != TYPE_OPAQUE || !strstr(element->text, "ref"))
        return type;
    for (int number = 1; number < COUNT_OF(DATA_TYPES); number++)
        if (element == tf_data_type(cx, TF_FIRST_REFERENCE + number))
            return type == element ? tf_data_type(cx, number) : type_with_element(cx, type, tf_data_type(cx, number));
    return type;
}

static bool shapes_compatible(const Type *a, const Type *b)
{
    if (a->unranked || b->unranked)
        return true;
    for (int i = 0; i < a->shape.count && i < b->shape.count; i++)
        if (a->shape.at[i] != b->shape.at[i] && a->shape.at[i] != DYNAMIC && b->shape.at[i] != DYNAMIC)
            return false;
    return a->shape.count == b->shape.count;
}

bool tf_types_compatible(Context *cx, const Type *a, const Type *b)
{
    if (a->kind == TYPE_TENSOR && b->kind == TYPE_TENSOR)
        return shapes_compatible(a, b) && tf_types_compatible(cx, a->element, b->element);
    a = tf_dereferenced(cx, a);
    b = tf_dereferenced(cx, b);
    if (a->kind != TYPE_OPAQUE || b->kind != TYPE_OPAQUE || a->text != b->text)
        return a == b;
    /* A list may come to hold elements of another shape. */
    return tf_type_is(a, TF_TYPE_VARIANT) || !tf_subtype(a) || !tf_subtype(b) ||
           tf_types_compatible(cx, tf_subtype(a), tf_subtype(b));
}

const Attribute *tf_shape_of(Context *cx, const Type *tensor)
{
    const Attribute *sizes = tensor->unranked ? NULL : attribute_dims(cx, tensor->shape);
    return attribute_record(cx, "tf_type.shape", FIELDS({"sizes", sizes}));
}

const Type *tf_shaped_type(Context *cx, const Attribute *shape, const Type *element)
{
    const Attribute *sizes = attribute_field(shape, "sizes");
    return sizes ? type_tensor(cx, sizes->numbers, element) : type_unranked(cx, element);
}

const Attribute *tf_function_attribute(Context *cx, const char *name, const Attribute *attributes)
{
    return attribute_record(cx, "tf_type.func",
                            FIELDS({"name", attribute_symbol(cx, name)}, {"attributes", attributes}));
}
