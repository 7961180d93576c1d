/* Files by URI: the sets of file systems that environments name. */
#pragma once

#include "api/owner.h"
#include "support/file.h"
#include "tensel/file_system.h"

/* For NULL, the machine's own files alone. */
const FileSystems *file_systems_of(const tensel_file_systems *systems);

/* Through the context's file systems, with a diagnostic. */
Status read_or_report(Context *cx, Arena *arena, const char *path, Bytes *contents);
Status write_or_report(Context *cx, Arena *scratch, const char *path, const Bytes *pieces, int count);
/* For folders, which only the machine's own file system has. A failure sets errno. */
Status find_local_path(const Context *cx, const char *uri, const char **path);
/* That `path` cannot be read, written or removed, as `verb` says, for the reason in errno. */
Status report_file_error(Context *cx, const char *verb, const char *path);

/* Its files live in the owner's heap, and are guarded by its lock. */
tensel_file_system memory_file_system(Owner *owner);
