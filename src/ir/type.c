#include "ir/type.h"

#include <string.h>

static bool same_memory(const void *a, const void *b, int count, size_t size)
{
    return count == 0 || memcmp(a, b, (size_t)count * size) == 0;
}

static bool same_types(Types a, Types b)
{
    return a.count == b.count && same_memory(a.at, b.at, a.count, sizeof(Type *));
}

static bool same_quantization(const Quantization *a, const Quantization *b)
{
    return a->storage == b->storage && a->expressed == b->expressed && a->storage_min == b->storage_min &&
           a->storage_max == b->storage_max && a->axis == b->axis && a->count == b->count &&
           same_memory(a->scales, b->scales, a->count, sizeof(double)) &&
           same_memory(a->zero_points, b->zero_points, a->count, sizeof(int64_t));
}

static bool same_type(const void *item, const void *key)
{
    const Type *a = item, *b = key;
    return a->kind == b->kind && a->bits == b->bits && a->signedness == b->signedness &&
           a->float_kind == b->float_kind && a->element == b->element && a->unranked == b->unranked &&
           dims_equal(a->shape, b->shape) && a->encoding == b->encoding && a->text == b->text &&
           same_types(a->members, b->members) && same_types(a->results, b->results) &&
           same_quantization(&a->quantization, &b->quantization);
}

static uint64_t hash_type(const Type *type)
{
    uint64_t hash = hash_combine(type->kind, (uint64_t)type->bits << 16 | type->signedness << 8 | type->float_kind);
    hash = hash_pointer(hash_pointer(hash_pointer(hash, type->element), type->text), type->encoding);
    hash = hash_bytes(hash, type->shape.at, (size_t)type->shape.count * sizeof(int64_t));
    hash = hash_bytes(hash, type->members.at, (size_t)type->members.count * sizeof(Type *));
    hash = hash_bytes(hash, type->results.at, (size_t)type->results.count * sizeof(Type *));
    return hash_bytes(hash, type->quantization.scales, (size_t)type->quantization.count * sizeof(double));
}

static Types copy_types(Arena *arena, Types types)
{
    return (Types){arena_copy(arena, types.at, (size_t)types.count * sizeof(Type *)), types.count};
}

static const Type *unique(Context *cx, const Type *key)
{
    uint64_t hash = hash_type(key);
    Type *type = set_find(&cx->types, hash, same_type, key);
    if (type)
        return type;

    type = arena_copy(cx->arena, key, sizeof *key);
    type->shape = dims_copy(cx->arena, key->shape);
    type->members = copy_types(cx->arena, key->members);
    type->results = copy_types(cx->arena, key->results);
    size_t count = (size_t)key->quantization.count;
    type->quantization.scales = arena_copy(cx->arena, key->quantization.scales, count * sizeof(double));
    type->quantization.zero_points = arena_copy(cx->arena, key->quantization.zero_points, count * sizeof(int64_t));
    set_add(cx->arena, &cx->types, hash, type);
    return type;
}

const Type *type_integer(Context *cx, int bits, Signedness signedness)
{
    return unique(cx, &(Type){.kind = TYPE_INTEGER, .bits = bits, .signedness = signedness});
}

const Type *type_bool(Context *cx)
{
    return type_integer(cx, 1, SIGNLESS);
}

const Type *type_i32(Context *cx)
{
    return type_integer(cx, 32, SIGNLESS);
}

const Type *type_i64(Context *cx)
{
    return type_integer(cx, 64, SIGNLESS);
}

const Type *type_f32(Context *cx)
{
    return type_float(cx, FLOAT_F32);
}

const Type *type_index(Context *cx)
{
    return unique(cx, &(Type){.kind = TYPE_INDEX, .bits = 64});
}

const Type *type_float(Context *cx, FloatKind kind)
{
    return unique(cx, &(Type){.kind = TYPE_FLOAT, .bits = float_format(kind)->bits, .float_kind = kind});
}

const Type *type_complex(Context *cx, const Type *part)
{
    return unique(cx, &(Type){.kind = TYPE_COMPLEX, .bits = 2 * part->bits, .element = part});
}

const Type *type_quantized(Context *cx, const Quantization *quantization)
{
    return unique(cx, &(Type){.kind = TYPE_QUANTIZED,
                              .bits = quantization->storage->bits,
                              .signedness = quantization->storage->signedness,
                              .quantization = *quantization});
}

const Type *type_tensor(Context *cx, Dims shape, const Type *element)
{
    return type_tensor_encoded(cx, shape, element, NULL);
}

const Type *type_tensor_encoded(Context *cx, Dims shape, const Type *element, const Attribute *encoding)
{
    return unique(cx, &(Type){.kind = TYPE_TENSOR, .element = element, .shape = shape, .encoding = encoding});
}

const Type *type_scalar(Context *cx, const Type *element)
{
    return type_tensor(cx, NO_DIMS, element);
}

const Type *type_unranked(Context *cx, const Type *element)
{
    return unique(cx, &(Type){.kind = TYPE_TENSOR, .element = element, .unranked = true});
}

const Type *type_tuple(Context *cx, Types members)
{
    return unique(cx, &(Type){.kind = TYPE_TUPLE, .members = members});
}

const Type *type_function(Context *cx, Types inputs, Types results)
{
    return unique(cx, &(Type){.kind = TYPE_FUNCTION, .members = inputs, .results = results});
}

const Type *type_token(Context *cx)
{
    return unique(cx, &(Type){.kind = TYPE_TOKEN});
}

const Type *type_opaque(Context *cx, Bytes text)
{
    return unique(cx, &(Type){.kind = TYPE_OPAQUE, .text = intern_bytes(cx, text)});
}

const Type *type_opaque_of(Context *cx, const char *name, Types members)
{
    return unique(cx, &(Type){.kind = TYPE_OPAQUE, .text = intern(cx, name), .members = members});
}

const Type *type_with_element(Context *cx, const Type *tensor, const Type *element)
{
    assert(tensor->kind == TYPE_TENSOR);
    Type key = *tensor;
    key.element = element;
    return unique(cx, &key);
}

bool type_is_bool(const Type *type)
{
    return type_element(type)->kind == TYPE_INTEGER && type_element(type)->bits == 1;
}

bool type_is_integer(const Type *type)
{
    const Type *element = type_element(type);
    return (element->kind == TYPE_INTEGER && element->bits > 1) || element->kind == TYPE_INDEX;
}

bool type_is_unsigned(const Type *type)
{
    return type_element(type)->signedness == UNSIGNED || type_is_bool(type);
}

bool type_is_float(const Type *type)
{
    return type_element(type)->kind == TYPE_FLOAT;
}

bool type_is_complex(const Type *type)
{
    return type_element(type)->kind == TYPE_COMPLEX;
}

bool type_is_quantized(const Type *type)
{
    return type_element(type)->kind == TYPE_QUANTIZED;
}

bool type_is_static(const Type *type)
{
    return type->kind == TYPE_TENSOR && !type->unranked && !dims_contain(type->shape, DYNAMIC);
}

int64_t type_element_count(const Type *type)
{
    return dims_product(type->shape);
}

int type_element_bytes(const Type *type)
{
    const Type *element = type_element(type);
    if (element->kind == TYPE_COMPLEX)
        return 2 * type_element_bytes(element->element);
    return element->bits <= 8 ? 1 : 1 << (29 - __builtin_clz((unsigned)element->bits - 1));
}

int64_t type_bytes(const Type *type)
{
    return dims_product(DIMS(type_element_count(type), type_element_bytes(type)));
}
