#include "format/tensorflow/folder.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "support/file.h"

static const char *path_of(const Importer *importer, const char *name)
{
    return arena_format(importer->scratch, "%s/%s", importer->folder, name);
}

Status expect_in_folder(const Importer *importer, const char *name)
{
    if (name[0] == '/' || strstr(arena_format(importer->scratch, "/%s/", name), "/../"))
        return import_error(importer, "'%s' lies outside the model's folder", name);
    char *root = NEW_ARRAY(importer->scratch, char, PATH_MAX), *file = NEW_ARRAY(importer->scratch, char, PATH_MAX);
    if (!realpath(importer->folder, root) || !realpath(path_of(importer, name), file))
        return errno == ENOENT ? STATUS_OK
                               : import_error(importer, "cannot read %s: %s", path_of(importer, name), strerror(errno));
    size_t length = root[1] ? strlen(root) : 0;
    if (strncmp(file, root, length) == 0 && file[length] == '/')
        return STATUS_OK;
    return import_error(importer,
                        "'%s' leads by a symbolic link to %s, outside the model's folder; if a cache or a build tool "
                        "that you trust made the links, copy the folder with `cp -RL` and load the copy",
                        name, file);
}

Status read_in_folder(const Importer *importer, Arena *arena, const char *name, Bytes *contents, bool *is_missing)
{
    TRY(expect_in_folder(importer, name));
    const char *path = path_of(importer, name);
    struct stat status;
    if (stat(path, &status) == 0 && !S_ISREG(status.st_mode)) /* a pipe would never end */
        return import_error(importer, "%s is not a regular file", path);
    bool failed = file_read_from(importer->cx->file_systems, arena, path, contents) != STATUS_OK;
    if (is_missing)
        *is_missing = failed && errno == ENOENT;
    if (failed && !(is_missing && *is_missing))
        return import_error(importer, "cannot read %s: %s", path, strerror(errno));
    return STATUS_OK;
}
