/* Any text, made harmless in C source. */
#pragma once

#include "support/text.h"

/* With its delimiters, on one line. */
const char *c_comment(Arena *arena, const char *text);
const char *c_string(Arena *arena, const char *text);
bool c_is_identifier(const char *text);
