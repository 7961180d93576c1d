#include "format/safetensors/safetensors.h"

#include <string.h>

#include "format/array/header.h"
#include "format/encoding.h"
#include "ir/element.h"
#include "ir/spelling.h"
#include "support/json.h"

enum { LENGTH_BYTES = 8 };

static const struct {
    const char *name;
    ElementCode code;
} ELEMENTS[] = {
    {"BOOL", {TYPE_INTEGER, 1}},
    {"I8", {TYPE_INTEGER, 8}},
    {"I16", {TYPE_INTEGER, 16}},
    {"I32", {TYPE_INTEGER, 32}},
    {"I64", {TYPE_INTEGER, 64}},
    {"U8", {TYPE_INTEGER, 8, UNSIGNED}},
    {"U16", {TYPE_INTEGER, 16, UNSIGNED}},
    {"U32", {TYPE_INTEGER, 32, UNSIGNED}},
    {"U64", {TYPE_INTEGER, 64, UNSIGNED}},
    {"F8_E4M3", {TYPE_FLOAT, FLOAT_F8E4M3FN}},
    {"F8_E5M2", {TYPE_FLOAT, FLOAT_F8E5M2}},
    {"F8_E8M0", {TYPE_FLOAT, FLOAT_F8E8M0FNU}},
    {"BF16", {TYPE_FLOAT, FLOAT_BF16}},
    {"F16", {TYPE_FLOAT, FLOAT_F16}},
    {"F32", {TYPE_FLOAT, FLOAT_F32}},
    {"F64", {TYPE_FLOAT, FLOAT_F64}},
    {"C64", {TYPE_COMPLEX, FLOAT_F32}},
};

bool safetensors_recognize(Bytes contents)
{
    return contents.size > LENGTH_BYTES && contents.at[LENGTH_BYTES] == '{' &&
           little_endian_read(contents.at, LENGTH_BYTES) <= UINT32_MAX;
}

typedef struct {
    const char *name, *element;
    Dims shape, offsets;
} Entry;

typedef VECTOR(Entry) Entries;

static bool scan_field(HeaderScanner *scanner, const char *key, void *user)
{
    Entry *entry = user;
    if (strcmp(key, "dtype") == 0) {
        entry->element = header_string(scanner);
        return entry->element != NULL;
    }
    if (strcmp(key, "shape") == 0)
        return header_numbers(scanner, "[", "]", &entry->shape);
    return strcmp(key, "data_offsets") == 0 && header_numbers(scanner, "[", "]", &entry->offsets);
}

static bool skip_string(HeaderScanner *scanner, const char *key, void *user)
{
    (void)key;
    (void)user;
    return header_string(scanner) != NULL;
}

static bool scan_entry(HeaderScanner *scanner, const char *key, void *user)
{
    if (strcmp(key, "__metadata__") == 0)
        return header_accept(scanner, "null") || header_dictionary(scanner, skip_string, NULL);
    Entry entry = {.name = key};
    if (!header_dictionary(scanner, scan_field, &entry) || !entry.element || !entry.shape.at ||
        entry.offsets.count != 2)
        return false;
    PUSH(scanner->arena, *(Entries *)user, entry);
    return true;
}

static Status read_tensor(Context *cx, const char *file, const Entry *entry, Bytes data, NamedArrays *arrays)
{
    int row = 0;
    while (row < COUNT_OF(ELEMENTS) && strcmp(ELEMENTS[row].name, entry->element) != 0)
        row++;
    if (row == COUNT_OF(ELEMENTS))
        return error_at(cx, NULL, "'%s' in %s has the unknown element type '%s'", entry->name, file, entry->element);
    const Type *type = type_tensor(cx, entry->shape, element_of_code(cx, ELEMENTS[row].code));
    int64_t begin = entry->offsets.at[0], end = entry->offsets.at[1];
    if ((uint64_t)end > data.size)
        return error_at(cx, NULL, "%s is cut short: the data of '%s' is not all there", file, entry->name);
    if (end - begin != type_bytes(type))
        return error_at(cx, NULL, "'%s' in %s has %" PRId64 " bytes of data, which does not fit %s", entry->name, file,
                        end - begin, type_text(cx, type));
    PUSH(cx->arena, *arrays, {intern(cx, entry->name), type, array_copy_data(cx->arena, type, data.at + begin)});
    return STATUS_OK;
}

Status safetensors_read(Context *cx, Arena *scratch, const char *file, Bytes contents, NamedArrays *arrays)
{
    uint64_t end = LENGTH_BYTES + little_endian_read(contents.at, LENGTH_BYTES);
    if (end > contents.size)
        return error_at(cx, NULL, "%s ends inside its header", file);
    HeaderScanner scanner = {scratch, contents.at + LENGTH_BYTES, contents.at + end};
    Entries entries = {0};
    if (!header_dictionary(&scanner, scan_entry, &entries))
        return error_at(cx, NULL, "%s has a damaged header, near byte %td", file, scanner.at - contents.at);
    for (int i = 0; i < entries.count; i++)
        TRY(read_tensor(cx, file, &entries.at[i], (Bytes){contents.at + end, contents.size - end}, arrays));
    return STATUS_OK;
}

static Status write_entry(Context *cx, const NamedArray *array, int64_t offset, Text *header)
{
    int row = 0;
    while (row < COUNT_OF(ELEMENTS) && element_of_code(cx, ELEMENTS[row].code) != array->type->element)
        row++;
    if (row == COUNT_OF(ELEMENTS))
        return error_at(cx, NULL, "'%s' is a %s, which .safetensors cannot hold; write .npz instead", array->name,
                        type_text(cx, array->type));
    json_write_string(header, array->name);
    text_format(header, ":{\"dtype\":\"%s\",\"shape\":%s,\"data_offsets\":[%" PRId64 ",%" PRId64 "]}",
                ELEMENTS[row].name, dims_text(header->arena, array->type->shape), offset,
                offset + type_bytes(array->type));
    return STATUS_OK;
}

Status safetensors_write(Context *cx, Arena *arena, NamedArrays arrays, Pieces *pieces)
{
    Text entries = {.arena = arena}, header = {.arena = arena};
    int64_t offset = 0;
    for (int i = 0; i < arrays.count; i++) {
        text_append(&entries, i ? "," : "{");
        TRY(write_entry(cx, &arrays.at[i], offset, &entries));
        offset += type_bytes(arrays.at[i].type);
    }
    text_append(&entries, arrays.count ? "}" : "{}");
    int length = (int)round_up((int64_t)entries.size, LENGTH_BYTES);
    little_endian_append(&header, (uint64_t)length, LENGTH_BYTES);
    text_format(&header, "%-*s", length, entries.at);
    PUSH(arena, *pieces, {header.at, header.size});
    for (int i = 0; i < arrays.count; i++)
        PUSH(arena, *pieces, {arrays.at[i].data, (size_t)type_bytes(arrays.at[i].type)});
    return STATUS_OK;
}
