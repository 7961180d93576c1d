/* Hash tables that are filled once and have integer keys: sorted while compiling, and searched by halving. */
#pragma once

#include "pass/array/family.h"

/* Both take the operands that TensorFlow and TensorFlow Lite have: a handle, keys, and values or a default. */
typedef struct {
    Value *keys, *values; /* in the keys' order */
    const Op *filler;
    Value *count; /* of the entries in use, as tensor<i32>; NULL if all are */
} Table;

void expect_table_types(const Call *call, const Type *key, const Type *value, int64_t count);
Table *table_from_operands(const Call *call);
Value *table_find_operand(const Call *call, const Table *table);
