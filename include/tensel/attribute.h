/* The constant settings of an op: what the builder takes, and what a custom call is told. */
#pragma once

#include "tensel/tensor.h"

typedef enum {
    TENSEL_ATTRIBUTE_INTEGER,
    TENSEL_ATTRIBUTE_BOOL, /* in `integer` */
    TENSEL_ATTRIBUTE_REAL,
    TENSEL_ATTRIBUTE_STRING,   /* also a word such as "LT", or the name of a function */
    TENSEL_ATTRIBUTE_INTEGERS, /* such as a list of dimensions */
    TENSEL_ATTRIBUTE_TENSOR,
    TENSEL_ATTRIBUTE_LIST,   /* of members without names */
    TENSEL_ATTRIBUTE_FIELDS, /* of named members: a dictionary, or a record such as a product's dimension numbers */
    TENSEL_ATTRIBUTE_MLIR    /* in `string`: any attribute, as MLIR writes it */
} tensel_attribute_kind;

typedef struct tensel_attribute {
    const char *name;
    tensel_attribute_kind kind;
    union {
        int64_t integer;
        double real;
        const char *string;
        const int64_t *integers;
        const tensel_tensor *tensor;
        const struct tensel_attribute *members;
    };
    size_t count; /* of integers or members; of a string's bytes, where 0 means all up to its terminator */
} tensel_attribute;
