#include "support/folder.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "support/text.h"

enum { MOST_OPEN_FOLDERS = 16 };

static void close_folder(void *argument)
{
    DIR **folder = argument;
    if (*folder)
        (void)closedir(*folder);
}

Status folder_list(Arena *arena, const char *path, FileNames *names)
{
    DIR **folder = NEW(arena, DIR *);
    arena_on_free(arena, close_folder, (void *)folder);
    if (!(*folder = opendir(path)))
        return STATUS_ERROR;
    for (const struct dirent *entry; errno = 0, (entry = readdir(*folder));)
        if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0)
            PUSH(arena, *names, arena_format(arena, "%s", entry->d_name));
    return errno ? STATUS_ERROR : STATUS_OK;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    (void)status, (void)kind, (void)place;
    (void)remove(path);
    return 0;
}

/* Links are removed, not followed. */
static void remove_tree(void *path)
{
    int reason = errno;
    if (*(const char **)path)
        (void)nftw(*(const char **)path, remove_entry, MOST_OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS | FTW_MOUNT);
    *(const char **)path = NULL;
    errno = reason;
}

static Status fill(Arena *scratch, const char *root, Folder folder)
{
    FOR_EACH_IN (file, folder) {
        for (const char *slash = strchr(file->name, '/'); slash; slash = strchr(slash + 1, '/'))
            if (mkdir(arena_format(scratch, "%s/%.*s", root, (int)(slash - file->name), file->name), 0777) != 0 &&
                errno != EEXIST)
                return STATUS_ERROR;
        TRY(file_write(scratch, arena_format(scratch, "%s/%s", root, file->name), file->contents.at,
                       file->contents.count));
    }
    return STATUS_OK;
}

/* Afterwards `*fresh` is where the old folder lies. Not every file system can do that in one step. */
static Status trade_places(Arena *scratch, const char **fresh, const char *target)
{
    const char *aside = arena_format(scratch, "%s.old", *fresh);
    if (renameat2(AT_FDCWD, *fresh, AT_FDCWD, target, RENAME_EXCHANGE) == 0)
        return STATUS_OK;
    if ((errno != EINVAL && errno != ENOSYS) || rename(target, aside) != 0)
        return STATUS_ERROR;
    if (rename(*fresh, target) == 0) {
        *fresh = aside;
        return STATUS_OK;
    }
    int reason = errno;
    (void)rename(aside, target);
    errno = reason;
    return STATUS_ERROR;
}

Status folder_write(Arena *scratch, const char *path, Folder folder, bool replace)
{
    /* Write through a symbolic link instead of replacing it, and respect a read-only folder. */
    char *target = NEW_ARRAY(scratch, char, PATH_MAX + strlen(path));
    struct stat old;
    bool exists = stat(path, &old) == 0;
    if (exists && (access(path, W_OK) != 0 || !realpath(path, target)))
        return STATUS_ERROR;
    if (!exists)
        memcpy(target, path, strlen(path) + 1);
    for (size_t size = strlen(target); size > 1 && target[size - 1] == '/';)
        target[--size] = '\0';

    /* It goes with the arena too, should memory run out. */
    const char **doomed = NEW(scratch, const char *);
    arena_on_free(scratch, remove_tree, (void *)doomed);
    for (int attempt = 0; !*doomed; attempt++) {
        const char *name = arena_format(scratch, "%s.tensel-%d-%d", target, (int)getpid(), attempt);
        if (mkdir(name, 0777) == 0)
            *doomed = name;
        else if (errno != EEXIST)
            return STATUS_ERROR;
    }
    Status status = fill(scratch, *doomed, folder);
    if (status == STATUS_OK && exists)
        (void)chmod(*doomed, old.st_mode & 0777);
    if (status == STATUS_OK && exists && replace)
        status = trade_places(scratch, doomed, target);
    else if (status == STATUS_OK && rename(*doomed, target) == 0)
        *doomed = NULL;
    else
        status = STATUS_ERROR;
    remove_tree((void *)doomed);
    return status;
}
