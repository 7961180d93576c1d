/* The .safetensors format: a JSON header, then the data of all tensors. */
#pragma once

#include "format/array/array.h"

bool safetensors_recognize(Bytes contents);
/* The contents have been recognized. The arrays live in the context. `file` names the contents in messages. */
Status safetensors_read(Context *cx, Arena *scratch, const char *file, Bytes contents, NamedArrays *arrays);
Status safetensors_write(Context *cx, Arena *arena, NamedArrays arrays, Pieces *pieces);
