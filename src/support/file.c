#include "support/file.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "support/text.h"

enum { READ_STEP_BYTES = 64 << 10, MOST_TEMPORARY_NAMES = 100, LEAST_DROPPED_BYTES = 32 << 20 };

typedef struct {
    int descriptor;
    void *mapping;
    size_t size;
} OpenFile;

static void close_keeping_errno(int descriptor)
{
    int reason = errno;
    (void)close(descriptor);
    errno = reason;
}

static void release(void *argument)
{
    OpenFile *file = argument;
    if (file->descriptor >= 0)
        (void)close(file->descriptor);
    if (file->mapping)
        (void)munmap(file->mapping, file->size);
}

static Status read_stream(Arena *arena, int descriptor, Bytes *contents)
{
    Text text = {.arena = arena};
    for (;;) {
        ssize_t got = read(descriptor, text_extend(&text, READ_STEP_BYTES), READ_STEP_BYTES);
        if (got < 0 && errno != EINTR)
            return STATUS_ERROR;
        text.size -= READ_STEP_BYTES - (size_t)max64(got, 0);
        if (got == 0)
            break;
    }
    *contents = (Bytes){text.at, text.size};
    return STATUS_OK;
}

static Status map_or_read(Arena *arena, OpenFile *file, Bytes *contents)
{
    struct stat status;
    if (fstat(file->descriptor, &status) != 0)
        return STATUS_ERROR;
    if (S_ISREG(status.st_mode) && status.st_size > 0) {
        file->size = (size_t)status.st_size;
        void *mapping = mmap(NULL, file->size, PROT_READ, MAP_PRIVATE, file->descriptor, 0);
        if (mapping != MAP_FAILED) {
            file->mapping = mapping;
            *contents = (Bytes){mapping, file->size};
            return STATUS_OK;
        }
    }
    return read_stream(arena, file->descriptor, contents);
}

static Status read_whole(Arena *arena, const char *path, bool may_map, Bytes *contents)
{
    if (strcmp(path, "-") == 0)
        return read_stream(arena, STDIN_FILENO, contents);
    OpenFile *file = NEW(arena, OpenFile);
    file->descriptor = -1;
    arena_on_free(arena, release, file);
    file->descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (file->descriptor < 0)
        return STATUS_ERROR;
    Status status = may_map ? map_or_read(arena, file, contents) : read_stream(arena, file->descriptor, contents);
    close_keeping_errno(file->descriptor);
    file->descriptor = -1;
    return status;
}

Status file_read(Arena *arena, const char *path, Bytes *contents)
{
    return read_whole(arena, path, true, contents);
}

Status file_copy(Arena *arena, const char *path, Bytes *contents)
{
    return read_whole(arena, path, false, contents);
}

static void drop_pages(void *argument)
{
    const OpenFile *file = argument;
    if (file->mapping && file->size >= LEAST_DROPPED_BYTES)
        (void)madvise(file->mapping, file->size, MADV_DONTNEED);
}

void file_drop_pages(const Heap *heap)
{
    heap_visit(heap, release, drop_pages);
}

static Status write_and_close(int descriptor, const Bytes *pieces, int count)
{
    for (int i = 0; i < count; i++) {
        for (size_t done = 0; done < pieces[i].size;) {
            ssize_t put = write(descriptor, pieces[i].at + done, pieces[i].size - done);
            if (put < 0 && errno != EINTR) {
                close_keeping_errno(descriptor);
                return STATUS_ERROR;
            }
            done += (size_t)max64(put, 0);
        }
    }
    return close(descriptor) == 0 ? STATUS_OK : STATUS_ERROR;
}

/* In the folder of `path`, since renaming cannot cross file systems. */
static int create_beside(Arena *scratch, const char *path, const char **temporary)
{
    const char *slash = strrchr(path, '/');
    int folder = slash ? (int)(slash + 1 - path) : 0;
    for (int attempt = 0;; attempt++) {
        *temporary = arena_format(scratch, "%.*s.tensel-%d-%d", folder, path, (int)getpid(), attempt);
        int descriptor = open(*temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
        if (descriptor >= 0 || errno != EEXIST || attempt == MOST_TEMPORARY_NAMES)
            return descriptor;
    }
}

Status file_write(Arena *scratch, const char *path, const Bytes *pieces, int count)
{
    /* Standard output may be a file that the shell has opened for appending, so it is never replaced. */
    if (strcmp(path, "-") == 0 || strcmp(path, "/dev/stdout") == 0) {
        int descriptor = dup(STDOUT_FILENO);
        return descriptor < 0 ? STATUS_ERROR : write_and_close(descriptor, pieces, count);
    }
    struct stat old;
    bool exists = stat(path, &old) == 0;
    if (exists && !S_ISREG(old.st_mode)) {
        int descriptor = open(path, O_WRONLY | O_CLOEXEC);
        return descriptor < 0 ? STATUS_ERROR : write_and_close(descriptor, pieces, count);
    }
    /* Write through a symbolic link instead of replacing it, and respect a read-only file. */
    char resolved[PATH_MAX];
    if (exists && (access(path, W_OK) != 0 || !realpath(path, resolved)))
        return STATUS_ERROR;
    const char *target = exists ? resolved : path, *temporary;
    int descriptor = create_beside(scratch, target, &temporary);
    if (descriptor < 0)
        return STATUS_ERROR;
    if (exists)
        (void)fchmod(descriptor, old.st_mode & 0777);
    if (write_and_close(descriptor, pieces, count) == STATUS_OK && rename(temporary, target) == 0)
        return STATUS_OK;
    int reason = errno;
    (void)unlink(temporary);
    errno = reason;
    return STATUS_ERROR;
}
