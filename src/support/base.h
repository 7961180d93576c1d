/* Vocabulary that every folder shares. */
#pragma once

#include <assert.h>
#include <inttypes.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* A failure is described once, where it is found; callers only pass it up. */
typedef enum { STATUS_OK, STATUS_ERROR } Status;

#define TRY(call)                                                                                                      \
    do {                                                                                                               \
        if ((call) != STATUS_OK)                                                                                       \
            return STATUS_ERROR;                                                                                       \
    } while (0)

#define COUNT_OF(array) ((int)(sizeof(array) / sizeof((array)[0])))
#define PRINTF_LIKE(format_position) __attribute__((format(printf, format_position, (format_position) + 1)))

/* Bytes that someone else owns. */
typedef struct {
    const char *at;
    size_t size;
} Bytes;

static inline int64_t min64(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

static inline int64_t max64(int64_t a, int64_t b)
{
    return a > b ? a : b;
}

static inline int64_t clamp64(int64_t x, int64_t low, int64_t high)
{
    return min64(max64(x, low), high);
}

/* These three take a positive divisor and a dividend of either sign. */
static inline int64_t divide_down(int64_t x, int64_t divisor)
{
    return x / divisor - (x % divisor < 0);
}

static inline int64_t divide_up(int64_t x, int64_t divisor)
{
    return x / divisor + (x % divisor > 0);
}

static inline int64_t round_up(int64_t x, int64_t multiple)
{
    return divide_up(x, multiple) * multiple;
}

static inline int64_t greatest_common_divisor(int64_t a, int64_t b)
{
    return b == 0 ? a : greatest_common_divisor(b, a % b);
}
