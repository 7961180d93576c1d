#include "api/files/file_system.h"

#include <ctype.h>
#include <errno.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

/* One without `open` is the machine's own, which support/file.c serves. */
typedef struct {
    tensel_file_system system;
    tensel_file_option *options;
} Mount;

struct tensel_file_systems {
    Owner owner;
    FileSystems internal;
    VECTOR(Mount) mounts;
};

static const tensel_file_option MAP = {"map", "true", "whether to map files into memory instead of copying them"};

static int set_local_option(void *user, const char *name, const char *value)
{
    (void)user;
    (void)name;
    return strcmp(value, "true") == 0 || strcmp(value, "false") == 0 ? 0 : EINVAL;
}

static const tensel_file_system LOCAL = {"file", .options = &MAP, .option_count = 1, .set_option = set_local_option};

static Mount *find_mount(const tensel_file_systems *systems, const char *scheme, size_t length)
{
    for (int i = 0; i < systems->mounts.count; i++) {
        const char *name = systems->mounts.at[i].system.scheme;
        if (strlen(name) == length && strncasecmp(name, scheme, length) == 0)
            return &systems->mounts.at[i];
    }
    return NULL;
}

/* Of the scheme that `text` starts with, by RFC 3986. */
static size_t scheme_length(const char *text)
{
    size_t length = isalpha((unsigned char)*text) != 0;
    while (length && text[length] && (isalnum((unsigned char)text[length]) || strchr("+-.", text[length])))
        length++;
    return length;
}

/* Paths */

typedef struct {
    tensel_file_system system; /* a copy, so that it is used without the lock */
    const char *path;
    bool copies;
} Route;

static Status from_errno(int reason)
{
    errno = reason;
    return reason ? STATUS_ERROR : STATUS_OK;
}

static Status find_route(const FileSystems *internal, const char *path, Route *route)
{
    size_t length = scheme_length(path);
    bool is_uri = length && strncmp(path + length, "://", 3) == 0;
    Bytes scheme = is_uri ? (Bytes){path, length} : (Bytes){"file", 4};
    *route = (Route){LOCAL, is_uri ? path + length + 3 : path};
    tensel_file_systems *systems = internal->user;
    if (!systems || strcmp(path, "-") == 0)
        return from_errno(scheme.size == 4 && strncasecmp(scheme.at, "file", 4) == 0 ? 0 : EPROTONOSUPPORT);

    pthread_mutex_lock(&systems->owner.lock);
    const Mount *mount = find_mount(systems, scheme.at, scheme.size);
    if (mount) {
        route->system = mount->system;
        route->copies = !mount->system.open && strcmp(mount->options[0].value, "false") == 0;
    }
    pthread_mutex_unlock(&systems->owner.lock);
    return from_errno(mount ? 0 : EPROTONOSUPPORT);
}

typedef struct {
    void (*close)(void *user, const tensel_file *file); /* NULL until the file is open */
    void *user;
    tensel_file file;
} OpenFile;

static void close_file(void *argument)
{
    const OpenFile *open = argument;
    if (open->close)
        open->close(open->user, &open->file);
}

static Status read_path(const FileSystems *internal, Arena *arena, const char *path, Bytes *contents)
{
    Route route;
    TRY(find_route(internal, path, &route));
    if (!route.system.open)
        return (route.copies ? file_copy : file_read)(arena, route.path, contents);
    OpenFile *open = NEW(arena, OpenFile);
    arena_on_free(arena, close_file, open);
    TRY(from_errno(route.system.open(route.system.user, route.path, &open->file)));
    *open = (OpenFile){route.system.close, route.system.user, open->file};
    *contents = (Bytes){open->file.size ? open->file.bytes : "", open->file.size};
    return STATUS_OK;
}

const FileSystems *file_systems_of(const tensel_file_systems *systems)
{
    static const FileSystems ONLY_LOCAL = {read_path};
    return systems ? &systems->internal : &ONLY_LOCAL;
}

static Status write_path(const FileSystems *internal, Arena *scratch, const char *path, const Bytes *pieces, int count)
{
    Route route;
    TRY(find_route(internal, path, &route));
    if (!route.system.open)
        return file_write(scratch, route.path, pieces, count);
    if (!route.system.write)
        return from_errno(EROFS);
    Text joined = {.arena = scratch};
    for (int i = 0; count > 1 && i < count; i++)
        text_append_bytes(&joined, pieces[i].at, pieces[i].size);
    Bytes whole = count == 1 ? pieces[0] : (Bytes){joined.at, joined.size};
    return from_errno(route.system.write(route.system.user, route.path, whole.at, whole.size));
}

static Status remove_path(const FileSystems *internal, const char *path)
{
    Route route;
    TRY(find_route(internal, path, &route));
    if (!route.system.open)
        return unlink(route.path) == 0 ? STATUS_OK : STATUS_ERROR;
    return from_errno(route.system.remove ? route.system.remove(route.system.user, route.path) : EROFS);
}

Status find_local_path(const Context *cx, const char *uri, const char **path)
{
    Route route;
    TRY(find_route(cx->file_systems, uri, &route));
    *path = route.path;
    return from_errno(route.system.open ? ENOTSUP : 0);
}

Status report_file_error(Context *cx, const char *verb, const char *path)
{
    return error_at(cx, NULL, "cannot %s %s: %s", verb, path,
                    errno == EPROTONOSUPPORT ? "no file system has its scheme" : strerror(errno));
}

Status read_or_report(Context *cx, Arena *arena, const char *path, Bytes *contents)
{
    return read_path(cx->file_systems, arena, path, contents) == STATUS_OK ? STATUS_OK
                                                                           : report_file_error(cx, "read", path);
}

Status write_or_report(Context *cx, Arena *scratch, const char *path, const Bytes *pieces, int count)
{
    return write_path(cx->file_systems, scratch, path, pieces, count) == STATUS_OK
               ? STATUS_OK
               : report_file_error(cx, "write", path);
}

typedef struct {
    const char *path;
    Bytes contents;
    tensel_sink sink;
} FileRequest;

static Status read_file(Context *cx, Arena *scratch, void *argument)
{
    FileRequest *request = argument;
    TRY(read_or_report(cx, scratch, request->path, &request->contents));
    if (request->sink.write)
        request->sink.write(request->sink.user, request->contents.at, request->contents.size);
    return STATUS_OK;
}

tensel_error *tensel_read_file(const tensel_environment *environment, const char *path, tensel_sink output)
{
    return owner_call_once(environment, read_file, &(FileRequest){path, .sink = output});
}

static Status write_file(Context *cx, Arena *scratch, void *argument)
{
    const FileRequest *request = argument;
    return write_or_report(cx, scratch, request->path, &request->contents, 1);
}

tensel_error *tensel_write_file(const tensel_environment *environment, const char *path, const void *bytes, size_t size)
{
    return owner_call_once(environment, write_file, &(FileRequest){path, {bytes, size}});
}

static Status remove_file(Context *cx, Arena *scratch, void *path)
{
    (void)scratch;
    return remove_path(cx->file_systems, path) == STATUS_OK ? STATUS_OK : report_file_error(cx, "remove", path);
}

tensel_error *tensel_remove_file(const tensel_environment *environment, const char *path)
{
    return owner_call_once(environment, remove_file, (void *)path);
}

/* The set */

static void mount(tensel_file_systems *systems, tensel_file_system system)
{
    Context *cx = systems->owner.cx;
    Mount added = {system, NEW_ARRAY(cx->arena, tensel_file_option, system.option_count)};
    added.system.scheme = intern(cx, system.scheme);
    for (int i = 0; i < system.option_count; i++) {
        tensel_file_option given = system.options[i];
        added.options[i] = (tensel_file_option){intern(cx, given.name), intern(cx, given.value ? given.value : ""),
                                                intern(cx, given.help ? given.help : "")};
    }
    Mount *earlier = find_mount(systems, system.scheme, strlen(system.scheme));
    if (earlier)
        *earlier = added;
    else
        PUSH(cx->arena, systems->mounts, added);
}

static Status mount_built_in(Context *cx, Arena *scratch, void *argument)
{
    (void)cx;
    (void)scratch;
    tensel_file_systems *systems = argument;
    systems->internal = (FileSystems){read_path, systems};
    mount(systems, LOCAL);
    mount(systems, memory_file_system(&systems->owner));
    return STATUS_OK;
}

tensel_error *tensel_file_systems_new(const tensel_environment *environment, tensel_file_systems **systems)
{
    return owner_start(environment, sizeof **systems, mount_built_in, (void **)systems);
}

void tensel_file_systems_free(tensel_file_systems *systems)
{
    owner_free((Owner *)systems);
}

typedef struct {
    tensel_file_systems *systems;
    const tensel_file_system *system;
    const char *scheme, *name, *value;
} SetRequest;

static Status add(Context *cx, Arena *scratch, void *argument)
{
    (void)scratch;
    const SetRequest *request = argument;
    const tensel_file_system *system = request->system;
    if (!system->scheme || !*system->scheme || system->scheme[scheme_length(system->scheme)])
        return error_at(cx, NULL, "'%s' is no scheme; expected a letter, then letters, digits, '+', '-' or '.'",
                        system->scheme ? system->scheme : "");
    bool is_whole = system->open && system->option_count >= 0;
    for (int i = 0; i < system->option_count; i++)
        is_whole = is_whole && system->options[i].name;
    if (!is_whole)
        return error_at(cx, NULL, "the file system '%s' needs an 'open', and a name for each option", system->scheme);
    mount(request->systems, *system);
    return STATUS_OK;
}

tensel_error *tensel_file_systems_add(tensel_file_systems *systems, const tensel_file_system *system)
{
    return owner_call(&systems->owner, add, &(SetRequest){systems, system});
}

const char *tensel_file_systems_scheme(tensel_file_systems *systems, int index)
{
    pthread_mutex_lock(&systems->owner.lock);
    const char *scheme = index >= 0 && index < systems->mounts.count ? systems->mounts.at[index].system.scheme : NULL;
    pthread_mutex_unlock(&systems->owner.lock);
    return scheme;
}

tensel_file_option tensel_file_systems_option(tensel_file_systems *systems, const char *scheme, int index)
{
    pthread_mutex_lock(&systems->owner.lock);
    const Mount *found = find_mount(systems, scheme, strlen(scheme));
    tensel_file_option option =
        found && index >= 0 && index < found->system.option_count ? found->options[index] : (tensel_file_option){0};
    pthread_mutex_unlock(&systems->owner.lock);
    return option;
}

static Status set_option(Context *cx, Arena *scratch, void *argument)
{
    const SetRequest *request = argument;
    const Mount *found = find_mount(request->systems, request->scheme, strlen(request->scheme));
    if (!found)
        return error_at(cx, NULL, "no file system has the scheme '%s'", request->scheme);
    const tensel_file_system *system = &found->system;
    const char *name = intern(cx, request->name), *value = intern(cx, request->value);
    Text known = {.arena = scratch};
    for (int i = 0; i < system->option_count; i++) {
        text_format(&known, " %s", found->options[i].name);
        if (found->options[i].name != name)
            continue;
        int reason = system->set_option ? system->set_option(system->user, name, value) : 0;
        if (reason)
            return error_at(cx, NULL, "cannot set the option '%s' of '%s' to '%s': %s", name, system->scheme, value,
                            strerror(reason));
        found->options[i].value = value;
        return STATUS_OK;
    }
    return error_at(cx, NULL, "the file system '%s' has no option '%s'; it has%s", system->scheme, name,
                    known.size ? known.at : " none");
}

tensel_error *tensel_file_systems_set_option(tensel_file_systems *systems, const char *scheme, const char *name,
                                             const char *value)
{
    return owner_call(&systems->owner, set_option, &(SetRequest){systems, NULL, scheme, name, value});
}
