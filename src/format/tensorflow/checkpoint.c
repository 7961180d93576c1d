#include "format/tensorflow/checkpoint.h"

#include <stdlib.h>

#include "format/tensorflow/folder.h"
#include "ir/spelling.h"

#define PREFIX "variables/variables"

/* A box of elements inside a tensor. */
typedef struct {
    Dims start, size;
} Box;

static Status open_index(Checkpoint *checkpoint)
{
    Importer *importer = checkpoint->importer;
    const char *path = PREFIX ".index";
    Bytes file;
    TRY(read_in_folder(importer, importer->scratch, path, &file, NULL));
    const char *fault = sorted_table_read(importer->scratch, file, &checkpoint->index);
    const Bytes *header = fault ? NULL : sorted_table_find(checkpoint->index, string_bytes(""));
    if (!header)
        return import_error(importer, "%s %s", path, fault ? fault : "has no header");
    if (wire_integer(wire_open(*header, &importer->damaged), TAG_BUNDLE_HEADER_ENDIANNESS))
        return import_error(importer, "%s is big-endian, which is not supported", path);
    checkpoint->shard_count = wire_integer(wire_open(*header, &importer->damaged), TAG_BUNDLE_HEADER_NUM_SHARDS);
    return STATUS_OK;
}

static Status find_entry(Checkpoint *checkpoint, Bytes key, const char *name, Wire *entry)
{
    if (!checkpoint->index.count)
        TRY(open_index(checkpoint));
    const Bytes *found = sorted_table_find(checkpoint->index, key);
    *entry = wire_open(found ? *found : string_bytes(""), &checkpoint->importer->damaged);
    return found ? STATUS_OK : import_error(checkpoint->importer, "the checkpoint has no value for '%s'", name);
}

static const char *shard_path(const Checkpoint *checkpoint, Wire entry)
{
    const Importer *importer = checkpoint->importer;
    return intern(importer->cx, arena_format(importer->scratch, PREFIX ".data-%05" PRId64 "-of-%05" PRId64,
                                             wire_integer(entry, TAG_BUNDLE_ENTRY_SHARD_ID), checkpoint->shard_count));
}

static Status read_stored(Checkpoint *checkpoint, Wire entry, const char *name, Bytes *stored)
{
    Importer *importer = checkpoint->importer;
    const char *path = shard_path(checkpoint, entry);
    Bytes *shard = map_get(&checkpoint->shards, path);
    if (!shard) {
        shard = NEW(importer->scratch, Bytes);
        TRY(read_in_folder(importer, importer->cx->arena, path, shard, NULL));
        map_put(importer->scratch, &checkpoint->shards, path, shard);
    }
    Bytes rest = *shard, skipped;
    if (!wire_take_bytes(&rest, (uint64_t)wire_integer(entry, TAG_BUNDLE_ENTRY_OFFSET), &skipped) ||
        !wire_take_bytes(&rest, (uint64_t)wire_integer(entry, TAG_BUNDLE_ENTRY_SIZE), stored))
        return import_error(importer, "%s is truncated: it ends before the value of '%s' does", path, name);
    return STATUS_OK;
}

static Status verify_checksum(const Checkpoint *checkpoint, Wire entry, const char *name, Bytes bytes)
{
    if (masked_checksum(bytes) == wire_field(entry, TAG_BUNDLE_ENTRY_CRC32C, WIRE_FIXED32).number)
        return STATUS_OK;
    return import_error(checkpoint->importer, "%s is damaged: the value of '%s' does not match its checksum",
                        shard_path(checkpoint, entry), name);
}

static Status read_data(Checkpoint *checkpoint, Wire entry, const char *name, int64_t size, const char **data)
{
    if (wire_integer(entry, TAG_BUNDLE_ENTRY_SIZE) != size)
        return import_error(checkpoint->importer, "the checkpoint has %" PRId64 " bytes for '%s'; expected %" PRId64,
                            wire_integer(entry, TAG_BUNDLE_ENTRY_SIZE), name, size);
    Bytes stored = {0};
    TRY(read_stored(checkpoint, entry, name, &stored));
    *data = stored.at;
    return verify_checksum(checkpoint, entry, name, stored);
}

/* Stored as its length, a checksum of that, and its bytes. The entry's checksum takes the length as four bytes. */
Status checkpoint_read_string(Checkpoint *checkpoint, const char *key, Bytes *string)
{
    Wire entry;
    uint64_t length;
    TRY(find_entry(checkpoint, string_bytes(key), key, &entry));
    TRY(read_stored(checkpoint, entry, key, string));
    if (!wire_take_varint(string, &length) || string->size < sizeof(uint32_t) ||
        length != string->size - sizeof(uint32_t))
        return import_error(checkpoint->importer, "the checkpoint's '%s' is not one string", key);
    Text summed = {.arena = checkpoint->importer->scratch};
    little_endian_append(&summed, length, sizeof(uint32_t));
    text_append_bytes(&summed, string->at, string->size);
    *string = (Bytes){string->at + sizeof(uint32_t), length};
    return verify_checksum(checkpoint, entry, key, (Bytes){summed.at, summed.size});
}

/* Big-endian, behind as many one bits as it has bytes, so that bytes sort as numbers do. */
static void append_ordered(Text *key, int64_t number)
{
    int bytes = 1;
    while (bytes < 8 && (number < 0 ? ~number : number) >> (7 * bytes - 1))
        bytes++;
    uint64_t bits = (uint64_t)number ^ ((UINT64_C(1) << bytes) - 1) << (7 * bytes);
    while (bytes--)
        *text_extend(key, 1) = (char)(bits >> (8 * bytes));
}

static bool box_fits(Box box, Dims shape)
{
    for (int i = 0; i < shape.count; i++)
        if (box.start.at[i] < 0 || box.size.at[i] < 0 || box.start.at[i] > shape.at[i] - box.size.at[i])
            return false;
    return true;
}

/* A piece of a tensor is stored under a key that holds the tensor's name and the piece's place. */
static bool read_piece(Arena *arena, Wire slice, const char *name, Dims shape, Box *box, Bytes *key)
{
    Text text = {.arena = arena};
    text_append_bytes(&text, "", 1);
    text_append(&text, name);
    text_append_bytes(&text, (char[]){0, 1, shape.count > 0, (char)shape.count}, shape.count ? 4 : 3);
    *box = (Box){dims_new(arena, shape.count), dims_new(arena, shape.count)};
    int axis = 0;
    FOR_EACH_FIELD (extent, slice, TAG_SLICE_EXTENT) {
        if (axis == shape.count)
            return false;
        Wire length = wire_field(extent, TAG_EXTENT_LENGTH, WIRE_VARINT);
        box->start.at[axis] = wire_integer(extent, TAG_EXTENT_START);
        box->size.at[axis] = length.tag ? (int64_t)length.number : shape.at[axis];
        append_ordered(&text, box->start.at[axis++]);
        append_ordered(&text, length.tag ? (int64_t)length.number : -1);
    }
    *key = (Bytes){text.at, text.size};
    return axis == shape.count && box_fits(*box, shape);
}

static int64_t offset_in(Box box, Box part, Dims index)
{
    int64_t offset = 0;
    for (int i = 0; i < index.count; i++)
        offset = offset * box.size.at[i] + part.start.at[i] + index.at[i] - box.start.at[i];
    return offset;
}

/* Copies the elements that the boxes share, a row at a time, and counts them. */
static int64_t copy_overlap(Arena *arena, Box from, const char *source, Box to, char *target, int64_t element_bytes)
{
    int rank = to.size.count;
    Box shared = {dims_new(arena, rank), dims_new(arena, rank)};
    for (int i = 0; i < rank; i++) {
        shared.start.at[i] = max64(from.start.at[i], to.start.at[i]);
        int64_t end = min64(from.start.at[i] + from.size.at[i], to.start.at[i] + to.size.at[i]);
        shared.size.at[i] = max64(end - shared.start.at[i], 0);
    }
    int64_t count = dims_product(shared.size), row = rank ? shared.size.at[rank - 1] : 1;
    Dims index = dims_new(arena, rank), rows = {shared.size.at, rank ? rank - 1 : 0};
    for (bool more = count > 0; more; more = dims_advance((Dims){index.at, rows.count}, rows))
        memcpy(target + offset_in(to, shared, index) * element_bytes,
               source + offset_in(from, shared, index) * element_bytes, (size_t)(row * element_bytes));
    return count;
}

static bool parse_part(const char *part, Dims shape, Box *box)
{
    char *at = (char *)part;
    for (int i = 0; i < shape.count; i++)
        if (strtoll(at, &at, 10) != shape.at[i])
            return false;
    for (int i = 0; i < shape.count; i++) {
        if (*at++ != (i ? ':' : ' '))
            return false;
        if (*at == '-') {
            at++;
            continue;
        }
        box->start.at[i] = strtoll(at, &at, 10);
        if (*at != ',')
            return false;
        box->size.at[i] = strtoll(at + 1, &at, 10);
    }
    return !*at && box_fits(*box, shape);
}

/* For a tensor that is stored in pieces, or of which a part is wanted. */
static Status assemble(Checkpoint *checkpoint, Wire entry, const char *name, const Type *whole, Box wanted,
                       char *target)
{
    Arena *scratch = checkpoint->importer->scratch;
    int64_t element_bytes = type_element_bytes(whole), filled = 0;
    const char *data;
    if (!wire_message(entry, TAG_BUNDLE_ENTRY_SLICES).tag) {
        TRY(read_data(checkpoint, entry, name, type_bytes(whole), &data));
        Box all = {dims_new(scratch, whole->shape.count), whole->shape};
        filled = copy_overlap(scratch, all, data, wanted, target, element_bytes);
    }
    FOR_EACH_FIELD (slice, entry, TAG_BUNDLE_ENTRY_SLICES) {
        Box box;
        Bytes key;
        Wire piece;
        if (!read_piece(scratch, slice, name, whole->shape, &box, &key))
            return import_error(checkpoint->importer, "the checkpoint has a piece of '%s' that lies outside it", name);
        TRY(find_entry(checkpoint, key, name, &piece));
        TRY(read_data(checkpoint, piece, name, dims_product(box.size) * element_bytes, &data));
        filled += copy_overlap(scratch, box, data, wanted, target, element_bytes);
    }
    if (filled != dims_product(wanted.size))
        return import_error(checkpoint->importer, "the checkpoint's pieces of '%s' do not make it up", name);
    return STATUS_OK;
}

Status checkpoint_read(Checkpoint *checkpoint, const char *key, const char *part, const Attribute **value)
{
    Importer *importer = checkpoint->importer;
    Context *cx = importer->cx;
    Wire entry;
    const Type *element, *type;
    const char *data;
    TRY(find_entry(checkpoint, string_bytes(key), key, &entry));
    TRY(import_element_type(importer, wire_integer(entry, TAG_BUNDLE_ENTRY_DTYPE), &element));
    TRY(import_tensor_type(importer, wire_message(entry, TAG_BUNDLE_ENTRY_SHAPE), element, &type));
    if (element->kind == TYPE_OPAQUE || !type_is_static(type) || type_bytes(type) == INT64_MAX)
        return import_error(importer, "the checkpoint has a %s for '%s'; only tensors of numbers can be restored",
                            type_text(cx, type), key);
    if (!*part && !wire_message(entry, TAG_BUNDLE_ENTRY_SLICES).tag) {
        TRY(read_data(checkpoint, entry, key, type_bytes(type), &data));
        *value = dense_from_stored(cx, type, data);
        return STATUS_OK;
    }
    Box wanted = {dims_new(importer->scratch, type->shape.count), dims_copy(importer->scratch, type->shape)};
    if (*part && !parse_part(part, type->shape, &wanted))
        return import_error(importer, "'%s' is no part of '%s', which is a %s", part, key, type_text(cx, type));
    const Type *result = type_tensor(cx, wanted.size, element);
    char *target = arena_allocate_blob(cx->arena, (size_t)type_bytes(result));
    TRY(assemble(checkpoint, entry, key, type, wanted, target));
    *value = dense_from_stored(cx, result, target);
    return STATUS_OK;
}
