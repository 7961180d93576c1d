/* Where the commands' messages and files go. */
#pragma once

#include <stdio.h>

#include "options.h"

/* Prints and frees the error, if there is one. */
bool succeeded(tensel_error *error);
/* Prints "error: ..." and returns false. */
__attribute__((format(printf, 1, 2))) bool fail(const char *format, ...);
/* Prints the same, and returns the exit status. */
int wrong_usage(const char *message);

tensel_sink stream_sink(FILE *stream);
/* Prints warnings to standard error. */
tensel_environment command_environment(void);

/* Text on its way to a file that is written whole or not at all. NULL and "-" are standard output. */
typedef struct {
    const char *path;
    FILE *stream;
    char *text;
    size_t size;
} Destination;

bool destination_open(Destination *destination, const char *path);
/* Writes the file only if `complete`. Returns whether it was, and all went well. */
bool destination_close(Destination *destination, bool complete);
