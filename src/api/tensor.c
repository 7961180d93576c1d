#include "api/tensor.h"

#include "ir/element.h"
#include "ir/spelling.h"
#include "support/limits.h"

static_assert(TENSEL_MAX_RANK == MAX_RANK, "the interface states the limit");

static const ElementCode ELEMENTS[] = {
#define INTEGERS(bits) [TENSEL_I##bits] = {TYPE_INTEGER, bits}, [TENSEL_U##bits] = {TYPE_INTEGER, bits, UNSIGNED}
#define FLOAT(name) [TENSEL_##name] = {TYPE_FLOAT, FLOAT_##name}
    [TENSEL_BOOL] = {TYPE_INTEGER, 1},
    INTEGERS(2),
    INTEGERS(4),
    INTEGERS(8),
    INTEGERS(16),
    INTEGERS(32),
    INTEGERS(64),
    FLOAT(F4E2M1FN),
    FLOAT(F6E2M3FN),
    FLOAT(F6E3M2FN),
    FLOAT(F8E3M4),
    FLOAT(F8E4M3),
    FLOAT(F8E4M3FN),
    FLOAT(F8E4M3FNUZ),
    FLOAT(F8E4M3B11FNUZ),
    FLOAT(F8E5M2),
    FLOAT(F8E5M2FNUZ),
    FLOAT(F8E8M0FNU),
    FLOAT(BF16),
    FLOAT(F16),
    FLOAT(F32),
    FLOAT(F64),
    [TENSEL_COMPLEX_F32] = {TYPE_COMPLEX, FLOAT_F32},
    [TENSEL_COMPLEX_F64] = {TYPE_COMPLEX, FLOAT_F64},
};

const Type *element_from_public(Context *cx, tensel_element element)
{
    return element_of_code(cx, ELEMENTS[element]);
}

static bool element_to_public(const Type *type, tensel_element *element)
{
    if (type->kind == TYPE_QUANTIZED)
        type = type->quantization.storage;
    const Type *part = type->kind == TYPE_COMPLEX ? type->element : type;
    int detail = part->kind == TYPE_FLOAT ? (int)part->float_kind : type->bits;
    Signedness signedness = type->signedness == UNSIGNED ? UNSIGNED : SIGNLESS;
    for (int i = 0; i < COUNT_OF(ELEMENTS); i++)
        if (ELEMENTS[i].kind == type->kind && ELEMENTS[i].detail == detail && ELEMENTS[i].signedness == signedness) {
            *element = (tensel_element)i;
            return true;
        }
    return false;
}

bool type_to_public(Context *cx, const Type *type, tensel_type *described)
{
    if (type->kind == TYPE_TOKEN)
        type = type_tensor(cx, DIMS(0), type_bool(cx));
    Dims shape = type_is_static(type) ? type->shape : dims_copy(cx->arena, type->shape);
    for (int i = 0; i < shape.count; i++)
        if (shape.at[i] == DYNAMIC)
            shape.at[i] = TENSEL_DYNAMIC;
    *described = (tensel_type){.rank = type->unranked ? TENSEL_DYNAMIC : shape.count, .shape = shape.at};
    return type->kind == TYPE_TENSOR && element_to_public(type->element, &described->element);
}

const Type *type_from_public(Context *cx, tensel_type type)
{
    const Type *element = element_from_public(cx, type.element);
    if (type.rank == TENSEL_DYNAMIC)
        return type_unranked(cx, element);
    int64_t sizes[MAX_RANK];
    for (int i = 0; i < type.rank; i++)
        sizes[i] = type.shape[i] == TENSEL_DYNAMIC ? DYNAMIC : type.shape[i];
    return type_tensor(cx, (Dims){sizes, type.rank}, element);
}

const char *public_type_text(Context *cx, tensel_type type)
{
    return type_text(cx, type_from_public(cx, type));
}

size_t tensel_type_bytes(tensel_type type)
{
    if ((unsigned)type.element >= COUNT_OF(ELEMENTS) || type.rank < 0 || type.rank > MAX_RANK)
        return SIZE_MAX;
    for (int i = 0; i < type.rank; i++)
        if (type.shape[i] < 0)
            return SIZE_MAX;
    TypeKind kind = ELEMENTS[type.element].kind;
    int detail = ELEMENTS[type.element].detail;
    int bits = kind == TYPE_INTEGER ? detail : float_format((FloatKind)detail)->bits;
    int64_t count = dims_product((Dims){(int64_t *)type.shape, type.rank});
    int64_t bytes = dims_product(DIMS(count, divide_up(bits, 8), kind == TYPE_COMPLEX ? 2 : 1));
    return bytes == INT64_MAX ? SIZE_MAX : (size_t)bytes;
}

const tensel_tensor *first_without_size(TensorList tensors)
{
    for (int i = 0; i < tensors.count; i++)
        if (tensel_type_bytes(tensors.at[i].type) == SIZE_MAX)
            return &tensors.at[i];
    return NULL;
}

const void *const *tensor_buffers(Arena *arena, const tensel_tensor *tensors, int count)
{
    const void **buffers = NEW_ARRAY(arena, const void *, count);
    for (int i = 0; i < count; i++)
        buffers[i] = tensors[i].data;
    return buffers;
}

Status check_given_type(Context *cx, const char *name, tensel_type type)
{
    for (int axis = 0; type.shape && type.rank <= MAX_RANK && axis < type.rank; axis++)
        if (type.shape[axis] == TENSEL_DYNAMIC)
            return error_at(cx, NULL, "axis %d of '%s' is open; give the shapes of the inputs", axis, name);
    if (tensel_type_bytes(type) == SIZE_MAX)
        return error_at(cx, NULL, "'%s' needs a known element type and a shape that is complete and not too large",
                        name);
    if (tensel_type_bytes(type) > MOST_STORED_BYTES)
        return error_at(cx, NULL, "'%s' is a %s; a tensor can take at most %" PRId64 " GiB", name,
                        public_type_text(cx, type), MOST_STORED_BYTES >> 30);
    return STATUS_OK;
}

bool shape_fits(tensel_type given, tensel_type wanted)
{
    if (wanted.rank != TENSEL_DYNAMIC && wanted.rank != given.rank)
        return false;
    for (int i = 0; i < wanted.rank; i++)
        if (wanted.shape[i] != TENSEL_DYNAMIC && wanted.shape[i] != given.shape[i])
            return false;
    return true;
}

Status note_wanted_inputs(Context *cx, tensel_tensors wanted)
{
    Text list = {.arena = cx->arena};
    for (int i = 0; i < wanted.count; i++)
        text_format(&list, "\n  %s: %s", wanted.at[i].name, public_type_text(cx, wanted.at[i].type));
    diagnose(cx, SEVERITY_NOTE, NULL, "the model takes%s", wanted.count ? list.at : " no inputs");
    return STATUS_ERROR;
}
