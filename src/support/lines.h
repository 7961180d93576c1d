/* Text as editors save it. */
#pragma once

#include "support/base.h"

/* Without the byte-order mark of UTF-8. */
Bytes without_byte_order_mark(Bytes text);
/* Whether it looks like UTF-16 or UTF-32, with or without a mark. */
bool is_wide_text(Bytes text);
#define WIDE_TEXT_ERROR "%s is text in UTF-16 or UTF-32; save it as UTF-8"

/* The first carriage return or line feed, or else `end`. */
const char *line_end(const char *at, const char *end);
/* What to count the lines by: a carriage return if the first line ends in one alone, else a line feed. */
char line_terminator(Bytes text);
