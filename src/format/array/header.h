/* Scanning the headers of array files: a Python literal in .npy, JSON in .safetensors. */
#pragma once

#include "support/dims.h"

typedef struct {
    Arena *arena;
    const char *at, *end;
} HeaderScanner;

/* Each skips blanks first, and returns false or NULL if something else comes next. */
bool header_accept(HeaderScanner *scanner, const char *word);
/* In single or double quotes, with JSON's escapes. */
const char *header_string(HeaderScanner *scanner);
/* At most MAX_RANK numbers that are not negative, between `open` and `close`. */
bool header_numbers(HeaderScanner *scanner, const char *open, const char *close, Dims *numbers);
/* A dictionary with strings for keys. `value` is called to scan the value of each. */
bool header_dictionary(HeaderScanner *scanner, bool (*value)(HeaderScanner *scanner, const char *key, void *user),
                       void *user);
