#include "ir/attribute.h"

#include <stdlib.h>
#include <string.h>

#include "ir/element.h"

/* Field names are interned before this looks at them, so items and fields are both plain runs of pointers. */
static Bytes children(const Attribute *attribute)
{
    if (attribute->fields)
        return (Bytes){(const char *)attribute->fields, (size_t)attribute->count * sizeof(Field)};
    return (Bytes){(const char *)attribute->items, (size_t)attribute->count * sizeof(Attribute *)};
}

static bool same_attribute(const void *item, const void *key)
{
    const Attribute *a = item, *b = key;
    return a->kind == b->kind && a->splat == b->splat && a->type == b->type && a->name == b->name &&
           a->integer == b->integer && bytes_equal(a->bytes, b->bytes) && dims_equal(a->numbers, b->numbers) &&
           bytes_equal(children(a), children(b));
}

static uint64_t hash_attribute(const Attribute *attribute)
{
    uint64_t hash = hash_combine(attribute->kind, (uint64_t)attribute->integer);
    hash = hash_pointer(hash_pointer(hash, attribute->type), attribute->name);
    hash = hash_bytes(hash, attribute->bytes.at, attribute->bytes.size);
    hash = hash_bytes(hash, attribute->numbers.at, (size_t)attribute->numbers.count * sizeof(int64_t));
    return hash_bytes(hash, children(attribute).at, children(attribute).size);
}

const Attribute *attribute_unique(Context *cx, Attribute prototype)
{
    if (prototype.name)
        prototype.name = intern(cx, prototype.name);
    uint64_t hash = hash_attribute(&prototype);
    Attribute *attribute = set_find(&cx->attributes, hash, same_attribute, &prototype);
    if (attribute)
        return attribute;

    attribute = arena_copy(cx->arena, &prototype, sizeof prototype);
    char *bytes = arena_allocate(cx->arena, 1, prototype.bytes.size + 1);
    attribute->bytes.at = prototype.bytes.size ? memcpy(bytes, prototype.bytes.at, prototype.bytes.size) : bytes;
    attribute->numbers = dims_copy(cx->arena, prototype.numbers);
    void *kept = arena_copy(cx->arena, children(&prototype).at, children(&prototype).size);
    attribute->fields = prototype.fields ? kept : NULL;
    attribute->items = prototype.fields ? NULL : kept;
    set_add(cx->arena, &cx->attributes, hash, attribute);
    return attribute;
}

const Attribute *attribute_unit(Context *cx)
{
    return attribute_unique(cx, (Attribute){.kind = ATTRIBUTE_UNIT});
}

const Attribute *attribute_bool(Context *cx, bool value)
{
    return attribute_integer(cx, type_bool(cx), value);
}

const Attribute *attribute_integer(Context *cx, const Type *type, int64_t value)
{
    return attribute_unique(cx, (Attribute){ATTRIBUTE_INTEGER, .type = type, .integer = integer_wrap(type, value)});
}

const Attribute *attribute_i64(Context *cx, int64_t value)
{
    return attribute_integer(cx, type_i64(cx), value);
}

const Attribute *attribute_i32(Context *cx, int64_t value)
{
    return attribute_integer(cx, type_i32(cx), value);
}

const Attribute *attribute_float(Context *cx, const Type *type, double value)
{
    int64_t bits = (int64_t)float_encode(type->float_kind, value);
    return attribute_unique(cx, (Attribute){ATTRIBUTE_FLOAT, .type = type, .integer = bits});
}

const Attribute *attribute_string(Context *cx, const char *string)
{
    return attribute_unique(cx, (Attribute){ATTRIBUTE_STRING, .bytes = {string, strlen(string)}});
}

const Attribute *attribute_type(Context *cx, const Type *type)
{
    return attribute_unique(cx, (Attribute){ATTRIBUTE_TYPE, .type = type});
}

const Attribute *attribute_symbol(Context *cx, const char *name)
{
    return attribute_unique(cx, (Attribute){ATTRIBUTE_SYMBOL, .name = name});
}

const Attribute *attribute_list(Context *cx, const Attribute *const *items, int count)
{
    return attribute_unique(cx, (Attribute){ATTRIBUTE_LIST, .items = (const Attribute **)items, .count = count});
}

const Attribute *attribute_dims(Context *cx, Dims dims)
{
    return attribute_unique(cx, (Attribute){ATTRIBUTE_ARRAY, .type = type_i64(cx), .numbers = dims});
}

const Attribute *attribute_enum(Context *cx, const char *name, const char *word)
{
    return attribute_unique(cx, (Attribute){ATTRIBUTE_ENUM, .name = name, .bytes = {word, strlen(word)}});
}

const Attribute *attribute_opaque(Context *cx, const Text *text)
{
    return attribute_unique(cx, (Attribute){ATTRIBUTE_OPAQUE, .bytes = {text->at, text->size}});
}

static int compare_fields(const void *a, const void *b)
{
    return strcmp(((const Field *)a)->name, ((const Field *)b)->name);
}

/* `replacement` takes the place of any field of its name. */
static const Attribute *with_fields(Context *cx, const char *name, const Field *fields, int count, Field replacement)
{
    Field few[16];
    Field *sorted = count < COUNT_OF(few) ? few : NEW_ARRAY(cx->arena, Field, count + 1);
    int kept = 0;
    for (int i = 0; i < count; i++)
        if (fields[i].value && !(replacement.name && strcmp(fields[i].name, replacement.name) == 0))
            sorted[kept++] = (Field){intern(cx, fields[i].name), fields[i].value};
    if (replacement.value)
        sorted[kept++] = (Field){intern(cx, replacement.name), replacement.value};
    qsort(sorted, (size_t)kept, sizeof *sorted, compare_fields);
    AttributeKind kind = name ? ATTRIBUTE_RECORD : ATTRIBUTE_DICTIONARY;
    return attribute_unique(cx, (Attribute){kind, .name = name, .fields = sorted, .count = kept});
}

const Attribute *attribute_dictionary(Context *cx, const Field *fields, int count)
{
    return with_fields(cx, NULL, fields, count, (Field){0});
}

const Attribute *attribute_record(Context *cx, const char *name, const Field *fields, int count)
{
    return with_fields(cx, name, fields, count, (Field){0});
}

const Attribute *attribute_with_field(Context *cx, const Attribute *attribute, const char *name, const Attribute *value)
{
    if (!attribute)
        return with_fields(cx, NULL, NULL, 0, (Field){name, value});
    return with_fields(cx, attribute->name, attribute->fields, attribute->count, (Field){name, value});
}

const Attribute *attribute_splat(Context *cx, const Type *tensor, const void *element)
{
    if (type_element_count(tensor) == 0)
        return attribute_unique(cx, (Attribute){ATTRIBUTE_DENSE, .type = tensor});
    Bytes bytes = {element, (size_t)type_element_bytes(tensor)};
    return attribute_unique(cx, (Attribute){ATTRIBUTE_DENSE, .splat = true, .type = tensor, .bytes = bytes});
}

const Attribute *attribute_dense(Context *cx, const Type *tensor, const void *data)
{
    Attribute dense = {ATTRIBUTE_DENSE, .type = tensor, .bytes = {data, (size_t)type_bytes(tensor)}};
    size_t step = (size_t)type_element_bytes(tensor);
    /* Weights differ within their first few elements, so this reads little of them. */
    if (dense.bytes.size == 0 || memcmp(data, dense.bytes.at + step, dense.bytes.size - step) == 0)
        return attribute_splat(cx, tensor, data);
    if (dense.bytes.size <= SMALL_DENSE_BYTES)
        return attribute_unique(cx, dense);
    return arena_copy(cx->arena, &dense, sizeof dense);
}

const Attribute *attribute_dense_integers(Context *cx, const Type *tensor, Dims numbers)
{
    void *data = arena_allocate_blob(cx->arena, (size_t)type_bytes(tensor));
    for (int i = 0; i < numbers.count; i++)
        element_set_integer(tensor, data, i, numbers.at[i]);
    return attribute_dense(cx, tensor, data);
}

const Attribute *attribute_retyped(Context *cx, const Attribute *dense, const Type *tensor)
{
    return dense->splat ? attribute_splat(cx, tensor, dense->bytes.at) : attribute_dense(cx, tensor, dense->bytes.at);
}

const Attribute *attribute_field(const Attribute *attribute, const char *name)
{
    if (!attribute || !attribute->fields)
        return NULL;
    for (int i = 0; i < attribute->count; i++)
        if (attribute->fields[i].name[0] == name[0] && strcmp(attribute->fields[i].name, name) == 0)
            return attribute->fields[i].value;
    return NULL;
}

const char *attribute_repeated_field(const Attribute *dictionary)
{
    for (int i = 1; i < dictionary->count; i++)
        if (dictionary->fields[i].name == dictionary->fields[i - 1].name)
            return dictionary->fields[i].name;
    return NULL;
}

Dims attribute_field_dims(const Attribute *attribute, const char *name)
{
    const Attribute *field = attribute_field(attribute, name);
    return field ? field->numbers : NO_DIMS;
}

int64_t attribute_field_integer(const Attribute *attribute, const char *name, int64_t otherwise)
{
    const Attribute *field = attribute_field(attribute, name);
    return field ? field->integer : otherwise;
}

const char *attribute_field_string(const Attribute *attribute, const char *name)
{
    const Attribute *field = attribute_field(attribute, name);
    return field && field->kind == ATTRIBUTE_STRING ? field->bytes.at : "";
}

double attribute_float_value(const Attribute *attribute)
{
    return float_decode(attribute->type->float_kind, (uint64_t)attribute->integer);
}

Dims attribute_integers(Arena *arena, const Attribute *attribute)
{
    if (!attribute || attribute->kind == ATTRIBUTE_ARRAY)
        return attribute ? attribute->numbers : NO_DIMS;
    bool dense = attribute->kind == ATTRIBUTE_DENSE;
    Dims integers =
        dims_new(arena, dense ? (int)min64(type_element_count(attribute->type), INT32_MAX) : attribute->count);
    for (int i = 0; i < integers.count; i++)
        integers.at[i] = dense ? attribute_integer_at(attribute, i) : attribute->items[i]->integer;
    return integers;
}

const void *attribute_elements(Arena *arena, const Attribute *dense)
{
    size_t size = (size_t)type_bytes(dense->type);
    if (size == dense->bytes.size)
        return dense->bytes.at;
    char *elements = arena_allocate_blob(arena, size);
    memcpy(elements, dense->bytes.at, dense->bytes.size);
    for (size_t filled = dense->bytes.size; filled < size; filled *= 2)
        memcpy(elements + filled, elements, filled < size - filled ? filled : size - filled);
    return elements;
}

int64_t attribute_integer_at(const Attribute *dense, int64_t position)
{
    return element_integer(dense->type, dense->bytes.at, dense->splat ? 0 : position);
}

double attribute_float_at(const Attribute *dense, int64_t position)
{
    return element_float(dense->type, dense->bytes.at, dense->splat ? 0 : position);
}

int64_t attribute_stored_count(const Attribute *dense)
{
    return dense->splat ? 1 : type_element_count(dense->type);
}
