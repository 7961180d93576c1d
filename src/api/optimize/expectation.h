/* Comments that announce diagnostics, as in "// expected-error @+1 {{part of the message}}". */
#pragma once

#include "ir/context.h"

/* Compares the diagnostics from number `first` on with the comments of `source`, which starts at `first_line` of
 * `file`, and replaces them by an error for each that is missing or unexpected. */
Status check_expectations(Context *cx, Arena *scratch, const char *file, Bytes source, int first_line, int first);
