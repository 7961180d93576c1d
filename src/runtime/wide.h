/* Inner loops that use the widest vectors of the processor they run on, with no compiler flags. Both versions round
 * alike, so results do not depend on the processor. */
#pragma once

#define ALWAYS_INLINE static inline __attribute__((always_inline))

#define PASTE(first, second) PASTE_EXPANDED(first, second)
#define PASTE_EXPANDED(first, second) first##second

/* In a body that is included once for each type: the name for the current one. */
#define T(name) PASTE(name##_, SUFFIX)

/* Defines the procedure `name`, which passes its arguments to the ALWAYS_INLINE `body`. */
#if defined(__x86_64__)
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

/* For loops of a constant count over values that should stay in registers. */
#define UNROLLED _Pragma("GCC unroll 8")

/* A Vector holds 32 bytes of the current Real, float or double. Vectors go through macros and pointers, because passing
 * them by value depends on the instruction set. */
typedef float VectorOf_float __attribute__((vector_size(32), aligned(4), may_alias));
typedef double VectorOf_double __attribute__((vector_size(32), aligned(8), may_alias));
#define Vector PASTE(VectorOf_, Real)
#define AT(pointer) (*(Vector *)(pointer))

/* For interleaved complex numbers: the same one in every pair of lanes, and a vector with each pair exchanged. */
#define PAIRS(re, im) ((Vector){PASTE(EACH_PAIR_, Real)(SAME_PAIR, re, im)})
#define SWAPPED(vector) ((Vector){PASTE(EACH_PAIR_, Real)(SWAPPED_PAIR, vector, 0)})
#define COMPLEX_PRODUCT(vector, re, im) ((vector) * (re) + SWAPPED(vector) * (PAIRS(-1, 1) * (im)))

#define EACH_PAIR_double(pair, a, b) pair(a, b, 0), pair(a, b, 2)
#define EACH_PAIR_float(pair, a, b) EACH_PAIR_double(pair, a, b), pair(a, b, 4), pair(a, b, 6)
#define SAME_PAIR(re, im, lane) re, im
#define SWAPPED_PAIR(vector, unused, lane) (vector)[(lane) + 1], (vector)[lane]
