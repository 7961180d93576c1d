/* Whole files in and out. A failure sets errno. */
#pragma once

#include "support/arena.h"

/* A file being written, in pieces, so that tensor data need not be copied. */
typedef VECTOR(Bytes) Pieces;

/* "-" is standard input. The contents are mapped where that is possible, and live as long as the arena. */
Status file_read(Arena *arena, const char *path, Bytes *contents);

/* Lets the system take back the pages of the heap's large mapped files. They are read again if they are touched. */
void file_drop_pages(const Heap *heap);

/* Writes the pieces in turn; "-" is standard output. A regular file is replaced in one step, or left as it was. */
Status file_write(Arena *scratch, const char *path, const Bytes *pieces, int count);
