/* What the formats of array files share. */
#pragma once

#include "ir/type.h"
#include "support/file.h"

typedef struct {
    const char *name; /* NULL where the file gives none */
    const Type *type; /* a static tensor */
    void *data;       /* aligned to 64 bytes */
    bool untyped;     /* the file gives only the width of an element; `type` says unsigned */
} NamedArray;

typedef VECTOR(NamedArray) NamedArrays;

/* Copies the data of a tensor into `arena`. Booleans become 0 or 1. */
void *array_copy_data(Arena *arena, const Type *type, const void *data);

/* The data with elements of `to`, which like the array's are floats, complex numbers or integers. Floats round.
 * NULL if an integer does not fit. */
void *named_array_convert(Arena *arena, const NamedArray *array, const Type *to);
