/* #tfl<const_bytes : "0x...">, the attribute that holds a custom op's options. */
#pragma once

#include "ir/attribute.h"

const Attribute *const_bytes_new(Context *cx, Arena *scratch, Bytes bytes);
/* False if the attribute is of another kind. NULL holds no bytes. */
bool const_bytes_read(Arena *arena, const Attribute *attribute, Bytes *bytes);
