/* The file system "memory". A folder is there while the path of some file starts with it. */
#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "api/files/file_system.h"

typedef struct MemoryFile {
    struct MemoryFile *next;
    Arena *arena; /* which holds this too */
    const char *path;
    Bytes contents;
    int holders; /* the list, and those who have it open */
} MemoryFile;

typedef struct {
    Owner *owner;
    MemoryFile *first;
    size_t used, capacity;
} Store;

/* Whether `path` is `prefix` or lies inside it, with any run of slashes counting as one. Gives what follows,
 * or NULL. */
static const char *after_prefix(const char *path, const char *prefix)
{
    for (bool at_start = true;; at_start = false) {
        size_t slashes = strspn(path, "/"), theirs = strspn(prefix, "/");
        if (!prefix[theirs])
            return at_start || slashes || !*path ? path + slashes : NULL;
        if ((!at_start && !slashes != !theirs) || path[slashes] != prefix[theirs])
            return NULL;
        path += slashes + 1;
        prefix += theirs + 1;
    }
}

/* Gives the link to the file, or a value of errno. */
static int find(Store *store, const char *path, MemoryFile ***link)
{
    for (*link = &store->first; **link; *link = &(**link)->next) {
        const char *rest = after_prefix((**link)->path, path);
        if (rest)
            return *rest ? EISDIR : 0;
        if (after_prefix(path, (**link)->path))
            return ENOTDIR;
    }
    return ENOENT;
}

static void let_go(MemoryFile *file)
{
    if (--file->holders == 0)
        arena_free(file->arena);
}

static void unlist(Store *store, MemoryFile **link)
{
    MemoryFile *file = *link;
    *link = file->next;
    store->used -= file->contents.size;
    let_go(file);
}

static int open_file(void *user, const char *path, tensel_file *file)
{
    Store *store = user;
    MemoryFile **link;
    pthread_mutex_lock(&store->owner->lock);
    int reason = find(store, path, &link);
    if (!reason) {
        (*link)->holders++;
        *file = (tensel_file){(*link)->contents.at, (*link)->contents.size, *link};
    }
    pthread_mutex_unlock(&store->owner->lock);
    return reason;
}

static void close_file(void *user, const tensel_file *file)
{
    Store *store = user;
    pthread_mutex_lock(&store->owner->lock);
    let_go(file->handle);
    pthread_mutex_unlock(&store->owner->lock);
}

typedef struct {
    Store *store;
    MemoryFile file;
} Writing;

static Status copy_in(void *argument)
{
    Writing *writing = argument;
    MemoryFile *file = &writing->file;
    file->arena = arena_new(writing->store->owner->cx->heap);
    file->path = arena_copy(file->arena, file->path, strlen(file->path) + 1);
    void *copy = arena_allocate_blob(file->arena, file->contents.size);
    file->contents.at = file->contents.size ? memcpy(copy, file->contents.at, file->contents.size) : "";
    file->next = writing->store->first;
    writing->store->first = arena_copy(file->arena, file, sizeof *file);
    return STATUS_OK;
}

static int replace(Store *store, const char *path, Bytes contents)
{
    MemoryFile **link;
    int reason = path[strspn(path, "/")] ? find(store, path, &link) : EISDIR;
    if (reason && reason != ENOENT)
        return reason;
    MemoryFile *old = *link;
    size_t others = store->used - (old ? old->contents.size : 0);
    if (others > store->capacity || contents.size > store->capacity - others)
        return ENOSPC;
    Writing writing = {store, {.path = path, .contents = contents, .holders = 1}};
    size_t refused;
    if (heap_protect(store->owner->cx->heap, copy_in, &writing, &refused) != STATUS_OK) {
        arena_free(writing.file.arena);
        return ENOMEM;
    }
    store->used += contents.size;
    if (old)
        unlist(store, link == &store->first ? &store->first->next : link);
    return 0;
}

static int write_file(void *user, const char *path, const void *bytes, size_t size)
{
    Store *store = user;
    pthread_mutex_lock(&store->owner->lock);
    int reason = replace(store, path, (Bytes){bytes, size});
    pthread_mutex_unlock(&store->owner->lock);
    return reason;
}

static int remove_file(void *user, const char *path)
{
    Store *store = user;
    MemoryFile **link;
    pthread_mutex_lock(&store->owner->lock);
    int reason = find(store, path, &link);
    if (!reason)
        unlist(store, link);
    pthread_mutex_unlock(&store->owner->lock);
    return reason;
}

/* The set holds the lock. */
static int set_capacity(void *user, const char *name, const char *value)
{
    (void)name;
    char *end;
    size_t bytes = strtoull(value, &end, 10);
    if (strcmp(value, "unlimited") == 0)
        bytes = SIZE_MAX;
    else if (!isdigit((unsigned char)*value) || *end)
        return EINVAL;
    ((Store *)user)->capacity = bytes;
    return 0;
}

tensel_file_system memory_file_system(Owner *owner)
{
    static const tensel_file_option CAPACITY = {"capacity", "unlimited", "the most bytes that its files may hold"};
    Store *store = arena_copy(owner->cx->arena, &(Store){owner, .capacity = SIZE_MAX}, sizeof *store);
    return (tensel_file_system){"memory",    store,     open_file, close_file,  write_file,
                                remove_file, &CAPACITY, 1,         set_capacity};
}
