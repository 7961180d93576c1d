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

enum { READ_STEP_BYTES = 64 << 10, MOST_TEMPORARY_NAMES = 100, MOST_LINKS = 40, LEAST_DROPPED_BYTES = 32 << 20 };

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

static Status write_pieces(int descriptor, const Bytes *pieces, int count)
{
    for (int i = 0; i < count; i++) {
        for (size_t done = 0; done < pieces[i].size;) {
            ssize_t put = write(descriptor, pieces[i].at + done, pieces[i].size - done);
            if (put < 0 && errno != EINTR)
                return STATUS_ERROR;
            done += (size_t)max64(put, 0);
        }
    }
    return STATUS_OK;
}

/* Some file systems say only on closing that they are full. */
static Status write_and_close(int descriptor, const Bytes *pieces, int count)
{
    if (descriptor < 0)
        return STATUS_ERROR;
    if (write_pieces(descriptor, pieces, count) == STATUS_OK)
        return close(descriptor) == 0 ? STATUS_OK : STATUS_ERROR;
    close_keeping_errno(descriptor);
    return STATUS_ERROR;
}

/* With its last slash. */
static const char *folder_of(Arena *scratch, const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? arena_format(scratch, "%.*s", (int)(slash + 1 - path), path) : "./";
}

/* Where symbolic links lead, even if no file is there yet. NULL for a cycle. */
static const char *follow_links(Arena *scratch, const char *path)
{
    char link[PATH_MAX];
    for (int followed = 0; followed < MOST_LINKS; followed++) {
        ssize_t size = readlink(path, link, sizeof link);
        if (size <= 0)
            return path;
        path = arena_format(scratch, "%s%.*s", link[0] == '/' ? "" : folder_of(scratch, path), (int)size, link);
    }
    errno = ELOOP;
    return NULL;
}

/* The next contents of a file. They lie in its folder, since renaming cannot cross file systems. */
typedef struct {
    const char *folder;
    const struct stat *old; /* NULL for a new file */
    const Bytes *pieces;
    int count;
    char name[PATH_MAX]; /* empty until it has one */
} Draft;

/* Gives a free name to the open file `unnamed`, or to a new one if that is -1. Returns the file, or -1. */
static int name_draft(Draft *draft, int unnamed)
{
    char source[32];
    (void)snprintf(source, sizeof source, "/proc/self/fd/%d", unnamed);
    int file = -1;
    errno = EEXIST;
    for (int attempt = 0; file < 0 && errno == EEXIST && attempt < MOST_TEMPORARY_NAMES; attempt++) {
        if (snprintf(draft->name, PATH_MAX, "%s.tensel-%d-%d", draft->folder, (int)getpid(), attempt) >= PATH_MAX)
            errno = ENAMETOOLONG;
        else if (unnamed < 0)
            file = open(draft->name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
        else if (linkat(AT_FDCWD, source, AT_FDCWD, draft->name, AT_SYMLINK_FOLLOW) == 0)
            file = unnamed;
    }
    if (file < 0)
        draft->name[0] = '\0';
    return file;
}

static int with_old_mode(const Draft *draft, int descriptor)
{
    if (descriptor >= 0 && draft->old)
        (void)fchmod(descriptor, draft->old->st_mode & 0777);
    return descriptor;
}

/* Where the system allows it, the draft has no name until it is whole, so that a kill leaves nothing behind. */
static Status write_draft(Draft *draft)
{
    int unnamed = with_old_mode(draft, open(draft->folder, O_WRONLY | O_TMPFILE | O_CLOEXEC, 0666));
    if (unnamed >= 0) {
        Status status = write_pieces(unnamed, draft->pieces, draft->count);
        if (status == STATUS_OK && name_draft(draft, unnamed) >= 0)
            return close(unnamed) == 0 ? STATUS_OK : STATUS_ERROR;
        close_keeping_errno(unnamed);
        TRY(status);
    }
    return write_and_close(with_old_mode(draft, name_draft(draft, -1)), draft->pieces, draft->count);
}

Status file_write(Arena *scratch, const char *path, const Bytes *pieces, int count)
{
    /* Standard output may be a file that the shell has opened for appending, so it is never replaced. */
    if (strcmp(path, "-") == 0 || strcmp(path, "/dev/stdout") == 0)
        return write_and_close(dup(STDOUT_FILENO), pieces, count);
    struct stat old;
    bool exists = stat(path, &old) == 0;
    if (exists && !S_ISREG(old.st_mode))
        return write_and_close(open(path, O_WRONLY | O_CLOEXEC), pieces, count);
    const char *target = follow_links(scratch, path);
    if (!target || (exists && access(target, W_OK) != 0))
        return STATUS_ERROR;

    Draft draft = {folder_of(scratch, target), exists ? &old : NULL, pieces, count};
    if (write_draft(&draft) == STATUS_OK && rename(draft.name, target) == 0)
        return STATUS_OK;
    int reason = errno;
    if (draft.name[0])
        (void)unlink(draft.name);
    errno = reason;
    return STATUS_ERROR;
}
