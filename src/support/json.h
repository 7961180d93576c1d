/* Writing JSON. */
#pragma once

#include "support/text.h"

/* In quotes. A byte that is not part of valid UTF-8 becomes the replacement character. */
void json_write_string(Text *text, const char *string);
