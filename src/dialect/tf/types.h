/* The types and attributes of TensorFlow's dialects. The types are opaque ones whose members are their subtypes. */
#pragma once

#include "ir/attribute.h"

typedef enum {
    TF_TYPE_RESOURCE, /* a handle; its subtype is the variable's tensor */
    TF_TYPE_VARIANT,  /* a tensor list; its subtype is an element's tensor */
    TF_TYPE_STRING,
    TF_TYPE_CONTROL, /* !tf_executor.control, which is no tensor's element */
    TF_TYPE_TOKEN,   /* !tf_executor.token, likewise */
} TfTypeKind;

/* `subtype` is a tensor type, or NULL where it is unknown or the kind has none. */
const Type *tf_type(Context *cx, TfTypeKind kind, const Type *subtype);
/* These ask about the element type, and take a tensor type too. */
bool tf_type_is(const Type *type, TfTypeKind kind);
/* NULL unless there is exactly one. */
const Type *tf_subtype(const Type *type);
/* With f32 for !tf_type.f32ref and so on; any other type as it is. */
const Type *tf_dereferenced(Context *cx, const Type *type);
/* Whether one value could have both types: they differ only in references and in what they leave unknown. */
bool tf_types_compatible(Context *cx, const Type *a, const Type *b);

/* TensorFlow's DataType. The numbers of references are those of their values plus TF_FIRST_REFERENCE. */
enum { TF_FIRST_REFERENCE = 100 };
/* NULL for a number that is no element type. */
const Type *tf_data_type(Context *cx, int64_t number);
/* Of a tensor or its element; 0 where TensorFlow has no such type. */
int tf_data_type_number(Context *cx, const Type *type);
/* The number of "float", "int32" and so on, in either case; 0 where there is none. */
int tf_data_type_named(Bytes name);

/* #tf_type.shape<2x?>, a record whose field "sizes" is absent if the rank is unknown, to and from a tensor type. */
const Attribute *tf_shape_of(Context *cx, const Type *tensor);
const Type *tf_shaped_type(Context *cx, const Attribute *shape, const Type *element);
/* #tf_type.func<@name, {...}>, a record of the symbol "name" and the dictionary "attributes". */
const Attribute *tf_function_attribute(Context *cx, const char *name, const Attribute *attributes);
