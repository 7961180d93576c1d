/* Text or bytes being put together. */
#pragma once

#include <stdarg.h>

#include "support/arena.h"

/* Start with `Text text = {.arena = arena}`. */
typedef struct {
    Arena *arena;
    char *at;
    size_t size, capacity;
} Text;

/* Adds `size` bytes for the caller to fill. */
char *text_extend(Text *text, size_t size);
void text_append_bytes(Text *text, const void *bytes, size_t size);
void text_append(Text *text, const char *string);
void text_format(Text *text, const char *format, ...) PRINTF_LIKE(2);
void text_format_list(Text *text, const char *format, va_list arguments) __attribute__((format(printf, 2, 0)));
/* Always terminated, and never NULL. */
const char *text_string(const Text *text);

const char *arena_format(Arena *arena, const char *format, ...) PRINTF_LIKE(2);
