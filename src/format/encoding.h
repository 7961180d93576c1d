/* Numbers and characters as several formats store them. */
#pragma once

#include <string.h>

#include "support/text.h"

/* `size` is at most 8. Each constant size becomes a single load. */
static inline uint64_t little_endian_read(const char *at, int size)
{
    uint64_t value = 0;
    switch (size) {
    case 4: memcpy(&value, at, 4); break;
    case 8: memcpy(&value, at, 8); break;
    default:
        for (int i = 0; i < size; i++)
            value |= (uint64_t)(unsigned char)at[i] << (8 * i);
    }
    return value;
}

/* The same, sign-extended. `size` is at least 1. */
static inline int64_t little_endian_signed(const char *at, int size)
{
    uint64_t sign = UINT64_C(1) << (8 * size - 1);
    return (int64_t)((little_endian_read(at, size) ^ sign) - sign);
}

void little_endian_append(Text *text, uint64_t value, int size);
void utf8_append(Text *text, uint32_t point);
