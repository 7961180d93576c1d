/* Attributes. They are interned, so equal attributes are the same pointer; only large dense ones are not. */
#pragma once

#include "ir/type.h"

typedef enum {
    ATTRIBUTE_UNIT,
    ATTRIBUTE_INTEGER,    /* type, integer; `true` and `false` have type i1 */
    ATTRIBUTE_FLOAT,      /* type, integer (the number's bits) */
    ATTRIBUTE_STRING,     /* bytes, which are terminated; type, if one was written */
    ATTRIBUTE_TYPE,       /* type */
    ATTRIBUTE_SYMBOL,     /* name; items, the symbols nested in it */
    ATTRIBUTE_LIST,       /* items */
    ATTRIBUTE_DICTIONARY, /* fields */
    ATTRIBUTE_ARRAY,      /* array<i64: 1, 2>: type (of an element), numbers (a float's bits, for floats) */
    ATTRIBUTE_DENSE,  /* type (a static tensor), bytes, splat; name, if it is a dense_resource; items, if of strings */
    ATTRIBUTE_ENUM,   /* #stablehlo<precision HIGH>: name "stablehlo.precision", bytes "HIGH" */
    ATTRIBUTE_RECORD, /* #stablehlo.dot<...>: name "stablehlo.dot", fields; a list of axes is an i64 array */
    ATTRIBUTE_OPAQUE, /* any other attribute: bytes, its text; type, if one was written */
} AttributeKind;

typedef struct {
    const char *name;
    const Attribute *value;
} Field;

/* Lives until the end of the enclosing block. */
#define FIELDS(...) (Field[]){__VA_ARGS__}, (int)(sizeof((Field[]){__VA_ARGS__}) / sizeof(Field))

struct Attribute {
    AttributeKind kind;
    bool splat; /* the bytes hold one element, which stands for all */
    int count;  /* of items or fields */
    const Type *type;
    const char *name;
    int64_t integer;
    Bytes bytes;
    Dims numbers;
    const Attribute **items;
    Field *fields; /* sorted by name */
};

/* These copy what they are given. */
const Attribute *attribute_unit(Context *cx);
const Attribute *attribute_bool(Context *cx, bool value);
const Attribute *attribute_integer(Context *cx, const Type *type, int64_t value);
const Attribute *attribute_i64(Context *cx, int64_t value);
const Attribute *attribute_i32(Context *cx, int64_t value);
const Attribute *attribute_float(Context *cx, const Type *type, double value);
const Attribute *attribute_string(Context *cx, const char *string);
const Attribute *attribute_type(Context *cx, const Type *type);
const Attribute *attribute_symbol(Context *cx, const char *name);
const Attribute *attribute_list(Context *cx, const Attribute *const *items, int count);
const Attribute *attribute_dims(Context *cx, Dims dims); /* array<i64> */
const Attribute *attribute_enum(Context *cx, const char *name, const char *word);
const Attribute *attribute_opaque(Context *cx, const Text *text);
/* Fields come in any order, with distinct names; those whose value is NULL are left out. */
const Attribute *attribute_dictionary(Context *cx, const Field *fields, int count);
const Attribute *attribute_record(Context *cx, const char *name, const Field *fields, int count);
/* Any attribute but a dense one, from a prototype whose fields are sorted. */
const Attribute *attribute_unique(Context *cx, Attribute prototype);

/* Small data is copied, and becomes a splat if it is one. Larger data is shared and must outlive the context. */
enum { SMALL_DENSE_BYTES = 512 };
const Attribute *attribute_dense(Context *cx, const Type *tensor, const void *data);
const Attribute *attribute_splat(Context *cx, const Type *tensor, const void *element);
/* A number for each element of a tensor of integers. */
const Attribute *attribute_dense_integers(Context *cx, const Type *tensor, Dims numbers);
/* The same bytes under another shape, or as other elements of their size. */
const Attribute *attribute_retyped(Context *cx, const Attribute *dense, const Type *tensor);

/* Of a dictionary or record, which may be NULL. NULL where the field is absent. */
const Attribute *attribute_field(const Attribute *attribute, const char *name);
/* For readers, to refuse a dictionary that was built from input: a name that is there twice, or NULL. */
const char *attribute_repeated_field(const Attribute *dictionary);
/* The dictionary or record with one field set, or removed if `value` is NULL. */
const Attribute *attribute_with_field(Context *cx, const Attribute *attribute, const char *name,
                                      const Attribute *value);
/* A field that is an i64 array, empty where absent; a field that is an integer, `otherwise` where absent. */
Dims attribute_field_dims(const Attribute *attribute, const char *name);
int64_t attribute_field_integer(const Attribute *attribute, const char *name, int64_t otherwise);
/* "" where the field is absent or no string. */
const char *attribute_field_string(const Attribute *attribute, const char *name);

double attribute_float_value(const Attribute *attribute);
/* The elements of an integer array, a dense integer tensor or a list of integers; none for NULL. */
Dims attribute_integers(Arena *arena, const Attribute *attribute);
/* All elements of a dense attribute: its own bytes, or a splat written out in `arena`. */
const void *attribute_elements(Arena *arena, const Attribute *dense);
/* One of them, and how many are stored: 1 for a splat. */
int64_t attribute_integer_at(const Attribute *dense, int64_t position);
double attribute_float_at(const Attribute *dense, int64_t position);
int64_t attribute_stored_count(const Attribute *dense);
