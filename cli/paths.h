/* What the paths on a command line say, and whether they get in each other's way. */
#pragma once

#include "options.h"

/* `path` may be NULL. */
bool has_extension(const char *path, const char *extension);
/* Of a C file that ends in ".c", or NULL when out of memory. The caller frees it. */
char *header_beside(const char *source);

/* These report wrong usage and return false. */

/* By --to, or else by the name of the output. */
bool choose_format(const Options *options, tensel_format *format);
/* That no file would be written twice, and that only a model would take the place of the model. */
bool check_paths(const Command *command, const Options *options);
