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
