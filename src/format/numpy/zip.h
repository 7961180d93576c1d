/* Zip archives, as far as .npz needs them: stored or deflated members, and 64-bit sizes. */
#pragma once

#include "format/array/array.h"

typedef struct {
    const char *name;
    Bytes stored;
    uint64_t size; /* once extracted */
    uint32_t checksum;
    int method, flags;
} ZipMember;

typedef VECTOR(ZipMember) ZipMembers;

bool zip_recognize(Bytes contents);
Status zip_list(Context *cx, Arena *arena, const char *file, Bytes contents, ZipMembers *members);
/* `place` names the member in messages. The contents lie in the archive or in `arena`. */
Status zip_extract(Context *cx, Arena *arena, const char *place, const ZipMember *member, Bytes *contents);

/* Start with `pieces`, and the arena of `directory`, in which everything is put together. */
typedef struct {
    Pieces *pieces;
    Text directory;
    uint64_t offset, count;
} ZipWriter;

/* Uncompressed. */
Status zip_add(Context *cx, ZipWriter *writer, const char *name, Pieces contents);
void zip_finish(ZipWriter *writer);
