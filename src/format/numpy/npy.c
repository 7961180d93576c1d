/* One array in NumPy's format. */
#include <stdlib.h>
#include <string.h>

#include "format/array/header.h"
#include "format/encoding.h"
#include "format/numpy/numpy.h"
#include "ir/element.h"

static const char MAGIC[] = "\x93NUMPY";
enum { MAGIC_BYTES = sizeof MAGIC - 1, VERSION_BYTES = 2, HEADER_ALIGNMENT = 64 };

typedef struct {
    const char *description; /* such as "<f4" */
    bool has_shape, column_major, has_records;
    Dims shape;
} Header;

bool npy_recognize(Bytes contents)
{
    return contents.size >= MAGIC_BYTES && memcmp(contents.at, MAGIC, MAGIC_BYTES) == 0;
}

static bool scan_field(HeaderScanner *scanner, const char *key, void *user)
{
    Header *header = user;
    if (strcmp(key, "descr") == 0) {
        header->has_records = header_accept(scanner, "[");
        header->description = header_string(scanner);
        return header->description != NULL;
    }
    if (strcmp(key, "fortran_order") == 0) {
        header->column_major = header_accept(scanner, "True");
        return header->column_major || header_accept(scanner, "False");
    }
    header->has_shape = strcmp(key, "shape") == 0 && header_numbers(scanner, "(", ")", &header->shape);
    return header->has_shape;
}

/* Leaves `contents` at the data. */
static Status read_header(Context *cx, Arena *scratch, const char *file, Bytes *contents, Header *header)
{
    if (!npy_recognize(*contents) || contents->size < MAGIC_BYTES + VERSION_BYTES + 4)
        return error_at(cx, NULL, "%s is not a NumPy array", file);
    int version = (unsigned char)contents->at[MAGIC_BYTES];
    if (version < 1 || version > 3)
        return error_at(cx, NULL, "%s has version %d of NumPy's format; versions 1 to 3 can be read", file, version);
    int length_bytes = version == 1 ? 2 : 4;
    size_t start = MAGIC_BYTES + VERSION_BYTES + (size_t)length_bytes;
    size_t end = start + little_endian_read(contents->at + MAGIC_BYTES + VERSION_BYTES, length_bytes);
    if (end > contents->size)
        return error_at(cx, NULL, "%s ends inside its header", file);

    HeaderScanner scanner = {scratch, contents->at + start, contents->at + end};
    bool well_formed = header_dictionary(&scanner, scan_field, header);
    if (header->has_records)
        return error_at(cx, NULL, "%s holds records; only arrays of numbers can be read", file);
    if (!well_formed || !header->description || !header->has_shape)
        return error_at(cx, NULL, "%s has a damaged header, or more than %d dimensions", file, MAX_RANK);
    *contents = (Bytes){contents->at + end, contents->size - end};
    return STATUS_OK;
}

/* `code` is a kind and a size, such as "f4". NULL if it is no type of ours. */
static const Type *element_named(Context *cx, const char *code, bool *untyped)
{
    static const struct {
        const char *code;
        ElementCode element;
    } KNOWN[] = {
        {"b1", {TYPE_INTEGER, 1}},       {"f2", {TYPE_FLOAT, FLOAT_F16}},   {"f4", {TYPE_FLOAT, FLOAT_F32}},
        {"f8", {TYPE_FLOAT, FLOAT_F64}}, {"c8", {TYPE_COMPLEX, FLOAT_F32}}, {"c16", {TYPE_COMPLEX, FLOAT_F64}},
    };
    for (int i = 0; i < COUNT_OF(KNOWN); i++)
        if (strcmp(code, KNOWN[i].code) == 0)
            return element_of_code(cx, KNOWN[i].element);
    /* This is all that NumPy records of bfloat16, int4 and the other types that ml_dtypes adds to it. */
    *untyped = strcmp(code, "V1") == 0 || strcmp(code, "V2") == 0 || strcmp(code, "f1") == 0;
    if (strlen(code) != 2 || !strchr("1248", code[1]) || !(*untyped || code[0] == 'i' || code[0] == 'u'))
        return NULL;
    return type_integer(cx, 8 * (code[1] - '0'), code[0] == 'i' ? SIGNLESS : UNSIGNED);
}

static void swap_bytes(const Type *type, char *data)
{
    int64_t size = type_bytes(type), width = type_element_bytes(type) / (type_is_complex(type) ? 2 : 1);
    for (int64_t start = 0; start < size; start += width)
        for (int64_t low = start, high = start + width - 1; low < high; low++, high--) {
            char byte = data[low];
            data[low] = data[high];
            data[high] = byte;
        }
}

static const char *to_row_major(Arena *scratch, const Type *type, const char *data)
{
    int64_t width = type_element_bytes(type), count = type_element_count(type);
    char *rows = arena_allocate_blob(scratch, (size_t)type_bytes(type));
    Dims index = dims_new(scratch, type->shape.count);
    for (int64_t i = 0; i < count; i++, dims_advance(index, type->shape)) {
        int64_t position = 0;
        for (int axis = index.count - 1; axis >= 0; axis--)
            position = position * type->shape.at[axis] + index.at[axis];
        memcpy(rows + i * width, data + position * width, (size_t)width);
    }
    return rows;
}

Status npy_read(Context *cx, Arena *scratch, const char *file, Bytes contents, NamedArray *array)
{
    Header header = {.description = NULL};
    TRY(read_header(cx, scratch, file, &contents, &header));
    assert(header.description);
    const char *code = header.description + strspn(header.description, "<>|=");
    const Type *element = element_named(cx, code, &array->untyped);
    if (!element)
        return error_at(cx, NULL, "%s has elements of NumPy type '%s'; expected booleans or numbers of up to 64 bits",
                        file, header.description);
    array->type = type_tensor(cx, header.shape, element);
    if ((uint64_t)type_bytes(array->type) > contents.size)
        return error_at(cx, NULL, "%s is cut short: it has %zu bytes of data for the shape %s", file, contents.size,
                        dims_text(scratch, header.shape));

    const char *data = header.column_major ? to_row_major(scratch, array->type, contents.at) : contents.at;
    array->data = array_copy_data(cx->arena, array->type, data);
    if (header.description[0] == '>')
        swap_bytes(array->type, array->data);
    return STATUS_OK;
}

static const Type *nearest_in_numpy(Context *cx, const Type *element)
{
    if (type_is_integer(element) && element->bits < 8)
        return type_integer(cx, 8, element->signedness);
    if (type_is_float(element) && element->float_kind != FLOAT_F16 && element->float_kind != FLOAT_F64)
        return type_f32(cx);
    return element;
}

static const char *kind_letter(const Type *element)
{
    if (type_is_integer(element))
        return type_is_unsigned(element) ? "u" : "i";
    return type_is_bool(element) ? "b" : type_is_complex(element) ? "c" : "f";
}

void npy_write(Context *cx, Arena *arena, const NamedArray *array, Pieces *pieces)
{
    const Type *element = nearest_in_numpy(cx, array->type->element);
    int width = type_element_bytes(element);
    Text fields = {.arena = arena}, header = {.arena = arena};
    text_format(&fields, "{'descr': '%c%s%d', 'fortran_order': False, 'shape': (", width == 1 ? '|' : '<',
                kind_letter(element), width);
    for (int i = 0; i < array->type->shape.count; i++)
        text_format(&fields, "%" PRId64 ",", array->type->shape.at[i]);
    text_append(&fields, ")}");

    int before = MAGIC_BYTES + VERSION_BYTES + 2;
    int length = (int)round_up(before + (int64_t)fields.size + 1, HEADER_ALIGNMENT) - before;
    text_append(&header, MAGIC);
    little_endian_append(&header, 1, VERSION_BYTES);
    little_endian_append(&header, (uint64_t)length, 2);
    text_format(&header, "%-*s\n", length - 1, fields.at);
    PUSH(arena, *pieces, {header.at, header.size});

    const void *data = element == array->type->element ? array->data : named_array_convert(arena, array, element);
    PUSH(arena, *pieces, {data, (size_t)type_element_count(array->type) * (size_t)width});
}
