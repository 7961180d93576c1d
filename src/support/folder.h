/* Whole folders out. A failure sets errno. */
#pragma once

#include "support/file.h"

typedef struct {
    const char *name; /* inside the folder, perhaps in folders of its own */
    Pieces contents;
} FolderFile;

typedef VECTOR(FolderFile) Folder;
typedef VECTOR(const char *) FileNames;

/* Without "." and "..". */
Status folder_list(Arena *arena, const char *path, FileNames *names);

/* The folder appears in one step, or all is left as it was. With `replace`, one that is there is removed with all that
 * it holds; without, it must be empty. */
Status folder_write(Arena *scratch, const char *path, Folder folder, bool replace);
