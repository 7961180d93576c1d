/* Types. They are interned, so equal types are the same pointer. */
#pragma once

#include "ir/context.h"
#include "support/dims.h"
#include "support/float_format.h"

typedef enum {
    TYPE_INTEGER, /* i1 is the boolean */
    TYPE_INDEX,
    TYPE_FLOAT,
    TYPE_COMPLEX,
    TYPE_QUANTIZED,
    TYPE_TENSOR,
    TYPE_TUPLE,
    TYPE_FUNCTION,
    TYPE_TOKEN,
    TYPE_OPAQUE, /* any other type, kept as its text */
} TypeKind;

/* StableHLO treats signless integers as signed. */
typedef enum { SIGNLESS, SIGNED, UNSIGNED } Signedness;

typedef struct {
    const Type **at;
    int count;
} Types;

/* Lives until the end of the enclosing block. */
#define TYPES(...) ((Types){(const Type *[]){__VA_ARGS__}, sizeof((const Type *[]){__VA_ARGS__}) / sizeof(Type *)})
#define NO_TYPES ((Types){NULL, 0})

/* real = (stored - zero_point) * scale */
typedef struct {
    const Type *storage; /* SIGNLESS or UNSIGNED */
    const Type *expressed;
    int64_t storage_min, storage_max;
    int axis;  /* -1: one scale for the whole tensor */
    int count; /* of scales and of zero points */
    const double *scales;
    const int64_t *zero_points;
} Quantization;

struct Type {
    TypeKind kind;
    int bits; /* of an element type; both parts of a complex, the storage of a quantized */
    Signedness signedness;
    FloatKind float_kind;
    const Type *element;       /* of a tensor, or the parts of a complex */
    bool unranked;             /* tensor<*xT> */
    Dims shape;                /* DYNAMIC where unknown */
    const Attribute *encoding; /* of a tensor, such as its bounds; may be NULL */
    Types members;             /* of a tuple or an opaque type, or a function's inputs */
    Types results;             /* of a function */
    Quantization quantization;
    const char *text; /* of an opaque type */
};

/* These copy what they are given. */
const Type *type_integer(Context *cx, int bits, Signedness signedness);
const Type *type_bool(Context *cx);
const Type *type_i32(Context *cx);
const Type *type_i64(Context *cx);
const Type *type_f32(Context *cx);
const Type *type_index(Context *cx);
const Type *type_float(Context *cx, FloatKind kind);
const Type *type_complex(Context *cx, const Type *part);
const Type *type_quantized(Context *cx, const Quantization *quantization);
const Type *type_tensor(Context *cx, Dims shape, const Type *element);
const Type *type_scalar(Context *cx, const Type *element); /* a tensor of rank 0 */
const Type *type_tensor_encoded(Context *cx, Dims shape, const Type *element, const Attribute *encoding);
const Type *type_unranked(Context *cx, const Type *element);
const Type *type_tuple(Context *cx, Types members);
const Type *type_function(Context *cx, Types inputs, Types results);
const Type *type_token(Context *cx);
const Type *type_opaque(Context *cx, Bytes text);
/* name<members>, or the name alone if there are none. */
const Type *type_opaque_of(Context *cx, const char *name, Types members);
/* The same tensor type with other elements. */
const Type *type_with_element(Context *cx, const Type *tensor, const Type *element);

/* A tensor's element type; any other type itself. */
static inline const Type *type_element(const Type *type)
{
    return type->kind == TYPE_TENSOR ? type->element : type;
}

/* These ask about the element type, and take a tensor type too. A boolean is not an integer, but is unsigned. */
bool type_is_bool(const Type *type);
bool type_is_integer(const Type *type);
bool type_is_unsigned(const Type *type);
bool type_is_float(const Type *type);
bool type_is_complex(const Type *type);
bool type_is_quantized(const Type *type);

/* A ranked tensor with no dynamic dimension. */
bool type_is_static(const Type *type);
/* Of a static tensor; INT64_MAX on overflow. */
int64_t type_element_count(const Type *type);

/* In memory an element takes 1, 2, 4, 8 or 16 bytes, little-endian, and tensors are dense and row-major. A boolean is
 * 0 or 1, a narrow integer is extended to fill its bytes, and a narrow float sits in the low bits. */
int type_element_bytes(const Type *type);
/* Of a static tensor; INT64_MAX on overflow. */
int64_t type_bytes(const Type *type);
