/* NumPy's files: .npy holds one array, and .npz is a zip archive of such files.
 * Arrays that are read live in the context. `file` names the contents in messages. */
#pragma once

#include "format/array/array.h"

bool npy_recognize(Bytes contents);
Status npy_read(Context *cx, Arena *scratch, const char *file, Bytes contents, NamedArray *array);
/* An element type that NumPy lacks is widened to float32, int8 or uint8. */
void npy_write(Context *cx, Arena *arena, const NamedArray *array, Pieces *pieces);

Status npz_read(Context *cx, Arena *scratch, const char *file, Bytes contents, NamedArrays *arrays);
Status npz_write(Context *cx, Arena *arena, NamedArrays arrays, Pieces *pieces);
