/* Several arrays: a zip archive of .npy files. */
#include <string.h>

#include "format/numpy/numpy.h"
#include "format/numpy/zip.h"

static const char SUFFIX[] = ".npy";

static const char *without_suffix(Context *cx, const char *name)
{
    size_t size = strlen(name), suffix = sizeof SUFFIX - 1;
    return intern_bytes(cx,
                        (Bytes){name, size >= suffix && !strcmp(name + size - suffix, SUFFIX) ? size - suffix : size});
}

static Status read_member(Context *cx, Arena *scratch, const char *file, const ZipMember *member, NamedArray *array)
{
    const char *place = arena_format(scratch, "'%s' in %s", member->name, file);
    Bytes contents;
    TRY(zip_extract(cx, scratch, place, member, &contents));
    return npy_read(cx, scratch, place, contents, array);
}

Status npz_read(Context *cx, Arena *scratch, const char *file, Bytes contents, NamedArrays *arrays)
{
    ZipMembers members = {0};
    TRY(zip_list(cx, scratch, file, contents, &members));
    for (int i = 0; i < members.count; i++) {
        NamedArray array = {.name = without_suffix(cx, members.at[i].name)};
        Arena *inflated = arena_new(cx->heap);
        Status status = read_member(cx, inflated, file, &members.at[i], &array);
        arena_free(inflated);
        TRY(status);
        PUSH(cx->arena, *arrays, array);
    }
    return STATUS_OK;
}

Status npz_write(Context *cx, Arena *arena, NamedArrays arrays, Pieces *pieces)
{
    ZipWriter writer = {.pieces = pieces, .directory = {.arena = arena}};
    for (int i = 0; i < arrays.count; i++) {
        Pieces member = {0};
        npy_write(cx, arena, &arrays.at[i], &member);
        TRY(zip_add(cx, &writer, arena_format(arena, "%s%s", arrays.at[i].name, SUFFIX), member));
    }
    zip_finish(&writer);
    return STATUS_OK;
}
