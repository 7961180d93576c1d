/* The linear algebra routines, for each of four types. Freestanding: they need libm and their scratch. */
#include "runtime/linalg.h"

#include <complex.h>
#include <float.h>
#include <math.h>
#include <stdbool.h>
#include <string.h>

#include "runtime/wide.h"

typedef struct {
    int64_t m, n, r, options;
    int64_t k; /* the lesser of m and n */
} LinalgSizes;

static inline LinalgSizes linalg_sizes(const Word *parameters)
{
    int64_t m = parameters[LINALG_M].integer, n = parameters[LINALG_N].integer;
    return (LinalgSizes){m, n, parameters[LINALG_R].integer, parameters[LINALG_OPTIONS].integer, m < n ? m : n};
}

/* Takes memory from the front of the scratch, keeping the rest aligned for any type. */
static inline void *linalg_take(void **scratch, int64_t count, size_t size)
{
    char *taken = *scratch;
    *scratch = taken + ((size_t)count * size + 7) / 8 * 8;
    return taken;
}

#define TAKE(Type, count) ((Type *)linalg_take(&scratch, count, sizeof(Type)))
/* The current item's part of a capture that has `count` elements for each item. */
#define ITEM(Type, capture, count) ((Type *)captures[capture].pointer + item * (count))
#define FOR_EACH_ITEM(item) for (int64_t item = begin; item < end; item++)
#define LINALG_TASK(name) void T(linalg_##name)(const Word *captures, int64_t begin, int64_t end, void *scratch)

#include "runtime/linalg/diagonalize.inc"

#define SUFFIX f32
#define Real float
#define Scalar float
#include "runtime/linalg/each_type.inc"

#define SUFFIX f64
#define Real double
#define Scalar double
#include "runtime/linalg/each_type.inc"

#define SUFFIX c64
#define Real float
#define Scalar float _Complex
#include "runtime/linalg/each_type.inc"

#define SUFFIX c128
#define Real double
#define Scalar double _Complex
#include "runtime/linalg/each_type.inc"
