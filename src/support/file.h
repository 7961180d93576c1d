/* Whole files in and out. A failure sets errno. */
#pragma once

#include "support/arena.h"

/* A file being written, in pieces, so that tensor data need not be copied. */
typedef VECTOR(Bytes) Pieces;

/* "-" is standard input. The contents are mapped where that is possible, and live as long as the arena. */
Status file_read(Arena *arena, const char *path, Bytes *contents);
/* The same, but never mapped. */
Status file_copy(Arena *arena, const char *path, Bytes *contents);

/* What stands in for file_read where the program around the library has file systems of its own. */
typedef struct FileSystems FileSystems;
struct FileSystems {
    Status (*read)(const FileSystems *systems, Arena *arena, const char *path, Bytes *contents);
    void *user;
};

/* For all that a model's files hold. `systems` may be NULL. A folder is EISDIR. */
static inline Status file_read_from(const FileSystems *systems, Arena *arena, const char *path, Bytes *contents)
{
    return systems ? systems->read(systems, arena, path, contents) : file_read(arena, path, contents);
}

/* Lets the system take back the pages of the heap's large mapped files. They are read again if they are touched. */
void file_drop_pages(const Heap *heap);

/* Writes the pieces in turn; "-" is standard output. A regular file is replaced in one step, or left as it was. */
Status file_write(Arena *scratch, const char *path, const Bytes *pieces, int count);
