#include "support/text.h"

#include <stdio.h>
#include <string.h>

char *text_extend(Text *text, size_t size)
{
    if (text->size + size >= text->capacity) {
        size_t capacity = text->size + size + text->capacity + 64;
        char *moved = arena_allocate_blob(text->arena, capacity);
        if (text->size)
            memcpy(moved, text->at, text->size);
        text->at = moved;
        text->capacity = capacity;
    }
    text->size += size;
    text->at[text->size] = '\0';
    return text->at + text->size - size;
}

void text_append_bytes(Text *text, const void *bytes, size_t size)
{
    if (size)
        memcpy(text_extend(text, size), bytes, size);
}

void text_append(Text *text, const char *string)
{
    text_append_bytes(text, string, strlen(string));
}

void text_format_list(Text *text, const char *format, va_list arguments)
{
    va_list measured;
    va_copy(measured, arguments);
    int size = vsnprintf(NULL, 0, format, measured);
    va_end(measured);
    if (size > 0)
        (void)vsnprintf(text_extend(text, (size_t)size), (size_t)size + 1, format, arguments);
}

void text_format(Text *text, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    text_format_list(text, format, arguments);
    va_end(arguments);
}

const char *text_string(const Text *text)
{
    return text->at ? text->at : "";
}

const char *arena_format(Arena *arena, const char *format, ...)
{
    Text text = {.arena = arena};
    va_list arguments;
    va_start(arguments, format);
    text_format_list(&text, format, arguments);
    va_end(arguments);
    return text_string(&text);
}
