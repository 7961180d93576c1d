#include "format/flatbuffer/flexbuffer.h"

#include <string.h>

#include "format/encoding.h"
#include "support/limits.h"

enum {
    FLEX_NULL,
    FLEX_INTEGER,
    FLEX_UNSIGNED,
    FLEX_FLOAT,
    FLEX_KEY,
    FLEX_STRING,
    FLEX_INDIRECT_INTEGER,
    FLEX_INDIRECT_FLOAT = 8,
    FLEX_MAP,
    FLEX_VECTOR,
    FLEX_INTEGER_VECTOR,    /* then one for each type up to strings */
    FLEX_INTEGER_PAIR = 16, /* then pairs, triples and quadruples of the three kinds of number */
    FLEX_BLOB = 25,
    FLEX_BOOL,
    FLEX_BOOL_VECTOR = 36,
};

enum { READS_PER_BYTE = 16 };

typedef struct {
    Context *cx;
    Arena *scratch;
    Bytes bytes;
    int64_t allowance; /* values may be shared */
} FlexReader;

/* A slot of `width` bytes that holds a scalar, or the distance back to data whose own slots have `inner_width`. */
typedef struct {
    int64_t position;
    int width, type, inner_width;
} Reference;

static bool in_bounds(const FlexReader *reader, int64_t position, int64_t size)
{
    return position >= 0 && size >= 0 && position + size <= (int64_t)reader->bytes.size;
}

/* A count or a distance; -1 if it is out of bounds, or could not be one. */
static int64_t read_size(const FlexReader *reader, int64_t position, int width)
{
    if (!in_bounds(reader, position, width))
        return -1;
    uint64_t size = little_endian_read(reader->bytes.at + position, width);
    return size <= reader->bytes.size && size <= INT32_MAX ? (int64_t)size : -1;
}

static int64_t target_of(const FlexReader *reader, int64_t position, int width)
{
    int64_t distance = read_size(reader, position, width);
    return distance < 0 ? -1 : position - distance;
}

static bool is_width(int64_t width)
{
    return width == 1 || width == 2 || width == 4 || width == 8;
}

static Reference tagged_reference(const FlexReader *reader, int64_t position, int width, int64_t tag_position)
{
    int tag = (unsigned char)reader->bytes.at[tag_position];
    return (Reference){position, width, tag >> 2, 1 << (tag & 3)};
}

static const Attribute *read_scalar(const FlexReader *reader, int type, int64_t position, int width)
{
    Context *cx = reader->cx;
    if (!in_bounds(reader, position, width))
        return NULL;
    const char *at = reader->bytes.at + position;
    uint64_t bits = little_endian_read(at, width);
    switch (type) {
    case FLEX_INTEGER: return attribute_i64(cx, little_endian_signed(at, width));
    case FLEX_UNSIGNED: return attribute_i64(cx, (int64_t)bits);
    case FLEX_BOOL: return attribute_bool(cx, bits != 0);
    case FLEX_FLOAT:
        return width < 4 ? NULL
                         : attribute_float(cx, type_f32(cx), float_decode(width == 4 ? FLOAT_F32 : FLOAT_F64, bits));
    default: return attribute_unit(cx);
    }
}

static const Attribute *read_string(FlexReader *reader, int64_t position, int64_t size)
{
    if (!in_bounds(reader, position, size) || (reader->allowance -= size) < 0)
        return NULL;
    return attribute_unique(reader->cx,
                            (Attribute){ATTRIBUTE_STRING, .bytes = {reader->bytes.at + position, (size_t)size}});
}

static const Attribute *read_key(FlexReader *reader, int64_t position)
{
    const char *start = reader->bytes.at + position, *end = memchr(start, 0, reader->bytes.size - (size_t)position);
    return end ? read_string(reader, position, end - start) : NULL;
}

static const Attribute *read_value(FlexReader *reader, Reference reference, int depth);

/* `type` is that of all items, or FLEX_NULL where a tag for each follows them. */
static const Attribute *read_list(FlexReader *reader, int64_t position, int64_t count, int width, int type, int depth)
{
    if (!in_bounds(reader, position, count * (width + (type == FLEX_NULL))) || (reader->allowance -= count) < 0)
        return NULL;
    const Attribute **items = NEW_ARRAY(reader->scratch, const Attribute *, count);
    for (int64_t i = 0; i < count; i++) {
        Reference item = {position + i * width, width, type, 1};
        if (type == FLEX_NULL)
            item = tagged_reference(reader, item.position, width, position + count * width + i);
        items[i] = read_value(reader, item, depth + 1);
        if (!items[i])
            return NULL;
    }
    return attribute_list(reader->cx, items, (int)count);
}

static const Attribute *read_map(FlexReader *reader, int64_t position, int64_t count, int width, int depth)
{
    int64_t key_width = read_size(reader, position - INT64_C(2) * width, width);
    if (!is_width(key_width))
        return NULL;
    int64_t key_position = target_of(reader, position - INT64_C(3) * width, width);
    const Attribute *keys = read_list(reader, key_position, count, (int)key_width, FLEX_KEY, depth);
    const Attribute *values = read_list(reader, position, count, width, FLEX_NULL, depth);
    if (!keys || !values)
        return NULL;
    Field *fields = NEW_ARRAY(reader->scratch, Field, count);
    Map seen = {0};
    for (int i = 0; i < count; i++) {
        if (!keys->items[i]->bytes.size || map_get(&seen, keys->items[i]))
            return NULL;
        map_put(reader->scratch, &seen, keys->items[i], fields);
        fields[i] = (Field){keys->items[i]->bytes.at, values->items[i]};
    }
    return attribute_dictionary(reader->cx, fields, (int)count);
}

static const Attribute *read_value(FlexReader *reader, Reference reference, int depth)
{
    int type = reference.type, width = reference.inner_width;
    if (type <= FLEX_FLOAT || type == FLEX_BOOL)
        return read_scalar(reader, type, reference.position, reference.width);
    int64_t position = target_of(reader, reference.position, reference.width);
    if (position < 0 || depth > DEEPEST_OPTION)
        return NULL;
    if (type >= FLEX_INDIRECT_INTEGER && type <= FLEX_INDIRECT_FLOAT)
        return read_scalar(reader, type - FLEX_INDIRECT_INTEGER + FLEX_INTEGER, position, width);
    if (type >= FLEX_INTEGER_PAIR && type < FLEX_BLOB)
        return read_list(reader, position, 2 + (type - FLEX_INTEGER_PAIR) / 3, width,
                         FLEX_INTEGER + (type - FLEX_INTEGER_PAIR) % 3, depth);

    int64_t count = read_size(reader, position - width, width);
    if (type >= FLEX_INTEGER_VECTOR && type < FLEX_INTEGER_PAIR)
        return read_list(reader, position, count, width,
                         (int)min64(type - FLEX_INTEGER_VECTOR + FLEX_INTEGER, FLEX_KEY), depth);
    switch (type) {
    case FLEX_KEY: return read_key(reader, position);
    case FLEX_STRING:
    case FLEX_BLOB: return read_string(reader, position, count);
    case FLEX_MAP: return read_map(reader, position, count, width, depth);
    case FLEX_VECTOR: return read_list(reader, position, count, width, FLEX_NULL, depth);
    case FLEX_BOOL_VECTOR: return read_list(reader, position, count, width, FLEX_BOOL, depth);
    default: return NULL;
    }
}

const Attribute *flexbuffer_read_map(Context *cx, Arena *scratch, Bytes bytes)
{
    if (bytes.size == 0)
        return attribute_dictionary(cx, NULL, 0);
    /* The root comes last: its slot, its tag and its width. */
    int width = (unsigned char)bytes.at[bytes.size - 1];
    int64_t tag_position = (int64_t)bytes.size - 2;
    if (!is_width(width) || tag_position < width)
        return NULL;
    FlexReader reader = {cx, scratch, bytes, (int64_t)bytes.size * READS_PER_BYTE};
    Reference root = tagged_reference(&reader, tag_position - width, width, tag_position);
    return root.type == FLEX_MAP ? read_value(&reader, root, 0) : NULL;
}

/* Every slot that is written has 8 bytes, which a type's lowest two bits say. */
enum { WRITTEN_WIDTH = 8, WRITTEN_WIDTH_CODE = 3 };

/* Returns where it starts. */
static uint64_t write_slot(Text *out, uint64_t bits)
{
    text_append_bytes(out, &(uint64_t){0}, -out->size % WRITTEN_WIDTH);
    text_append_bytes(out, &bits, WRITTEN_WIDTH);
    return out->size - WRITTEN_WIDTH;
}

static uint64_t write_terminated(Text *out, const char *text, size_t size)
{
    text_append_bytes(out, text, size + 1);
    return out->size - size - 1;
}

static int written_type(const Attribute *value)
{
    if (value->kind == ATTRIBUTE_INTEGER)
        return type_is_bool(value->type) ? FLEX_BOOL : FLEX_INTEGER;
    return value->kind == ATTRIBUTE_FLOAT ? FLEX_FLOAT : value->kind == ATTRIBUTE_STRING ? FLEX_STRING : FLEX_NULL;
}

static uint64_t scalar_bits(const Attribute *value)
{
    uint64_t bits = written_type(value) == FLEX_BOOL ? value->integer != 0 : (uint64_t)value->integer;
    if (value->kind == ATTRIBUTE_FLOAT)
        memcpy(&bits, &(double){attribute_float_value(value)}, sizeof bits);
    return bits;
}

bool flexbuffer_write_map(Arena *arena, const Attribute *dictionary, Bytes *bytes)
{
    int count = dictionary ? dictionary->count : 0;
    Text out = {.arena = arena}, types = {.arena = arena};
    uint64_t *keys = NEW_ARRAY(arena, uint64_t, count), *strings = NEW_ARRAY(arena, uint64_t, count);
    for (int i = 0; i < count; i++) {
        Field field = dictionary->fields[i];
        if (written_type(field.value) == FLEX_NULL)
            return false;
        *text_extend(&types, 1) = (char)(written_type(field.value) << 2 | WRITTEN_WIDTH_CODE);
        keys[i] = write_terminated(&out, field.name, strlen(field.name));
        if (field.value->kind == ATTRIBUTE_STRING) {
            write_slot(&out, field.value->bytes.size);
            strings[i] = write_terminated(&out, field.value->bytes.at, field.value->bytes.size);
        }
    }
    uint64_t key_vector = write_slot(&out, (uint64_t)count) + WRITTEN_WIDTH;
    for (int i = 0; i < count; i++)
        write_slot(&out, out.size - keys[i]);
    write_slot(&out, out.size - key_vector);
    write_slot(&out, WRITTEN_WIDTH);
    uint64_t map = write_slot(&out, (uint64_t)count) + WRITTEN_WIDTH;
    for (int i = 0; i < count; i++)
        write_slot(&out, strings[i] ? out.size - strings[i] : scalar_bits(dictionary->fields[i].value));
    text_append_bytes(&out, text_string(&types), types.size);
    write_slot(&out, (uint64_t)round_up((int64_t)out.size, WRITTEN_WIDTH) - map);
    text_append_bytes(&out, (char[]){FLEX_MAP << 2 | WRITTEN_WIDTH_CODE, WRITTEN_WIDTH}, 2);
    *bytes = (Bytes){out.at, out.size};
    return true;
}
