/* Types and attributes as MLIR writes them, for the printer and for messages. */
#pragma once

#include "ir/attribute.h"

void type_write(Text *text, const Type *type);
void attribute_write(Text *text, const Attribute *attribute);

/* For messages; the text lives as long as the context. */
const char *type_text(Context *cx, const Type *type);
const char *attribute_text(Context *cx, const Attribute *attribute);
