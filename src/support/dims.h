/* Short lists of 64-bit integers: shapes, axes, strides, indices. */
#pragma once

#include "support/arena.h"

/* Tensors of a higher rank are refused where they are read. */
enum { MAX_RANK = 32 };

/* The size of a dimension that is not known yet. */
#define DYNAMIC INT64_MIN

/* A view. Only whoever made the list writes to it. */
typedef struct {
    int64_t *at;
    int count;
} Dims;

/* Lives until the end of the enclosing block. */
#define DIMS(...) ((Dims){(int64_t[]){__VA_ARGS__}, sizeof((int64_t[]){__VA_ARGS__}) / sizeof(int64_t)})
#define NO_DIMS ((Dims){NULL, 0})

Dims dims_new(Arena *arena, int count); /* zeros */
Dims dims_filled(Arena *arena, int count, int64_t value);
Dims dims_range(Arena *arena, int64_t first, int count); /* first, first + 1, ... */
Dims dims_copy(Arena *arena, Dims dims);
Dims dims_join(Arena *arena, Dims first, Dims second);
/* Copies with one change. The last puts `inserted` in the place of `removed` entries. */
Dims dims_with(Arena *arena, Dims dims, int position, int64_t value);
Dims dims_without(Arena *arena, Dims dims, int position);
Dims dims_inserted(Arena *arena, Dims dims, int position, int64_t value);
Dims dims_appended(Arena *arena, Dims dims, int64_t value);
Dims dims_spliced(Arena *arena, Dims dims, int position, int removed, Dims inserted);
/* A view of the entries from `first` to before `end`. */
Dims dims_part(Dims dims, int first, int end);
/* result[i] = dims[positions[i]] */
Dims dims_pick(Arena *arena, Dims dims, Dims positions);
/* The axes below `rank` that are not listed, ascending. */
Dims dims_complement(Arena *arena, int rank, Dims axes);
Dims dims_inverse(Arena *arena, Dims permutation);
/* Row-major, in elements. */
Dims dims_strides(Arena *arena, Dims shape);

bool dims_equal(Dims a, Dims b);
bool dims_all(Dims dims, int64_t value);
bool dims_is_identity(Dims permutation);
bool dims_ascend(Dims dims);
/* The position of `value`, or -1. */
int dims_find(Dims dims, int64_t value);
/* Of sizes that are not negative; INT64_MAX on overflow. */
int64_t dims_product(Dims dims);
int64_t dims_product_between(Dims dims, int first, int end);
/* Steps `index` through `shape` in row-major order; false once it wraps round to zeros. */
bool dims_advance(Dims index, Dims shape);
/* "[1, 2, ?]" */
const char *dims_text(Arena *arena, Dims dims);

static inline bool dims_contain(Dims dims, int64_t value)
{
    return dims_find(dims, value) >= 0;
}
