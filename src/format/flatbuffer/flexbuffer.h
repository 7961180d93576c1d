/* FlexBuffers: the FlatBuffers' kin that describe themselves. */
#pragma once

#include "ir/attribute.h"

/* A map as a dictionary of i64s, f32s, booleans, strings, lists and dictionaries; no bytes are an empty map. NULL if
 * the bytes are damaged or hold anything else. */
const Attribute *flexbuffer_read_map(Context *cx, Arena *scratch, Bytes bytes);
/* The reverse, for a dictionary of scalars and strings, which may be NULL. False if it holds anything else. */
bool flexbuffer_write_map(Arena *arena, const Attribute *dictionary, Bytes *bytes);
