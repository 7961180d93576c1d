/* Inner loops that use the widest vectors of the processor they run on, with no compiler flags. Both versions round
 * alike, so results do not depend on the processor. */
#pragma once

/* Exported C sets this to 0 for a compiler without vector extensions. */
#ifndef HAS_VECTORS
#define HAS_VECTORS 1
#endif

#if defined(__GNUC__)
#define ALWAYS_INLINE static inline __attribute__((always_inline))
#define MAY_ALIAS __attribute__((may_alias))
/* For loops of a constant count over values that should stay in registers. */
#define UNROLLED _Pragma("GCC unroll 8")
#else
#define ALWAYS_INLINE static inline
#define MAY_ALIAS
#define UNROLLED
#endif

#define PASTE(first, second) PASTE_EXPANDED(first, second)
#define PASTE_EXPANDED(first, second) first##second

/* In a body that is included once for each type: the name for the current one. */
#define T(name) PASTE(name##_, SUFFIX)

/* Defines the procedure `name`, which passes its arguments to the ALWAYS_INLINE `body`. */
#if HAS_VECTORS && defined(__x86_64__)
#define WIDE_PROCEDURE(name, parameters, body, arguments)                                                              \
    __attribute__((target("avx2"))) static void PASTE(name, _avx2) parameters                                          \
    {                                                                                                                  \
        body arguments;                                                                                                \
    }                                                                                                                  \
    __attribute__((noinline)) static void name parameters                                                              \
    {                                                                                                                  \
        if (__builtin_cpu_supports("avx2"))                                                                            \
            PASTE(name, _avx2) arguments;                                                                              \
        else                                                                                                           \
            body arguments;                                                                                            \
    }
#else
#define WIDE_PROCEDURE(name, parameters, body, arguments)                                                              \
    static void name parameters                                                                                        \
    {                                                                                                                  \
        body arguments;                                                                                                \
    }
#endif

/* A Vector holds several of the current Real, float or double. Vectors go through macros and pointers, because passing
 * them by value depends on the instruction set. They can be added, subtracted and scaled with operators. */
#define Vector PASTE(VectorOf_, Real)
#define AT(pointer) (*(Vector *)(pointer))
#if HAS_VECTORS
typedef float VectorOf_float __attribute__((vector_size(32), aligned(4), may_alias));
typedef double VectorOf_double __attribute__((vector_size(32), aligned(8), may_alias));
#define VECTOR_OF(...) ((Vector){__VA_ARGS__})
#define LANE_OF(vector, lane) (vector)[lane]
#define TIMES(a, b) ((a) * (b))
#define EACH_PAIR_double(pair, a, b) pair(a, b, 0), pair(a, b, 2)
#define EACH_PAIR_float(pair, a, b) EACH_PAIR_double(pair, a, b), pair(a, b, 4), pair(a, b, 6)
#else
/* Plain C has one type of two lanes with those operators. */
typedef float _Complex VectorOf_float MAY_ALIAS;
typedef double _Complex VectorOf_double MAY_ALIAS;
#define LANES_OR_VECTOR                                                                                                \
    union {                                                                                                            \
        Real lanes[2];                                                                                                 \
        Vector whole;                                                                                                  \
    }
#define VECTOR_OF(...) ((LANES_OR_VECTOR){{__VA_ARGS__}}.whole)
#define LANE_OF(vector, lane) (LANES_OR_VECTOR){.whole = (vector)}.lanes[lane]
#define TIMES(a, b) VECTOR_OF(LANE_OF(a, 0) * LANE_OF(b, 0), LANE_OF(a, 1) * LANE_OF(b, 1))
#define EACH_PAIR_double(pair, a, b) pair(a, b, 0)
#define EACH_PAIR_float EACH_PAIR_double
#endif

/* For interleaved complex numbers: the same one in every pair of lanes, and a vector with each pair exchanged. */
#define PAIRS(re, im) VECTOR_OF(PASTE(EACH_PAIR_, Real)(SAME_PAIR, re, im))
#define SWAPPED(vector) VECTOR_OF(PASTE(EACH_PAIR_, Real)(SWAPPED_PAIR, vector, 0))
#define COMPLEX_PRODUCT(vector, re, im) ((vector) * (re) + TIMES(SWAPPED(vector), PAIRS(-1, 1) * (im)))
#define SAME_PAIR(re, im, lane) re, im
#define SWAPPED_PAIR(vector, unused, lane) LANE_OF(vector, (lane) + 1), LANE_OF(vector, lane)
