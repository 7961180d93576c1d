/* The sets of types that operands and results are drawn from. */
#pragma once

#include "ir/type.h"

typedef uint32_t TypeSet;

enum {
    /* Ranked tensors, by their elements. */
    OF_BOOL = 1 << 0,
    OF_SIGNED = 1 << 1,
    OF_UNSIGNED = 1 << 2,
    OF_INDEX = 1 << 3,
    OF_FLOAT = 1 << 4,
    OF_COMPLEX = 1 << 5,
    OF_QUANTIZED = 1 << 6, /* with one scale */
    OF_PER_AXIS = 1 << 7,
    /* Other types. */
    A_TOKEN = 1 << 8,
    A_TUPLE = 1 << 9, /* of any types that StableHLO has */
    A_BUFFER = 1 << 10,
    A_FUTURE = 1 << 11,
    ANY_TYPE = 1 << 12,
    /* Conditions on a tensor's shape. */
    RANK_0 = 1 << 13,
    RANK_1 = 1 << 14,
    RANK_2 = 1 << 15,
    STATIC = 1 << 16,
    OR_ONE_BOUNDED = 1 << 17, /* beside STATIC */
    OR_UNRANKED = 1 << 18,
    /* In a list of sets, this one stands for any number of values. */
    MANY = 1 << 19,

    OF_INTEGER = OF_SIGNED | OF_UNSIGNED,
    OF_BITS = OF_BOOL | OF_INTEGER,
    OF_REAL = OF_FLOAT | OF_QUANTIZED,
    OF_INEXACT = OF_REAL | OF_COMPLEX,
    OF_NUMBER = OF_INTEGER | OF_INEXACT,
    OF_UNQUANTIZED = OF_BITS | OF_FLOAT | OF_COMPLEX,
    OF_MOST = OF_UNQUANTIZED | OF_QUANTIZED,
    OF_ALL = OF_MOST | OF_PER_AXIS,
    A_VALUE = OF_ALL | A_TOKEN | A_TUPLE | A_BUFFER | A_FUTURE,
    A_SHAPE = OF_INTEGER | OF_INDEX | RANK_1 | STATIC,
};

bool type_set_holds(TypeSet set, const Type *type);
/* "a rank-0 tensor of booleans or a token" */
const char *type_set_text(Arena *arena, TypeSet set);
/* What is wrong with a tensor type's bounds or quantization, or NULL. */
const char *tensor_type_fault(const Type *tensor);
