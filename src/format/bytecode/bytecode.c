/* Reads the header and the tables that the ops refer to. */
#include "format/bytecode/bytecode.h"

#include <stdlib.h>
#include <string.h>

#include "dialect/ops.h"
#include "format/bytecode/reader.h"

bool is_mlir_bytecode(Bytes contents)
{
    return contents.size >= strlen(BYTECODE_MAGIC) && memcmp(contents.at, BYTECODE_MAGIC, strlen(BYTECODE_MAGIC)) == 0;
}

static void check_stablehlo_version(Reader *reader, const char *producer)
{
    if (strncmp(producer, PRODUCER_PREFIX, strlen(PRODUCER_PREFIX)) != 0)
        return;
    const char *version = producer + strlen(PRODUCER_PREFIX);
    char *end;
    long major = strtol(version, &end, 10), minor = *end == '.' ? strtol(end + 1, NULL, 10) : 0;
    bool newer = major > NEWEST_MAJOR || (major == NEWEST_MAJOR && minor > NEWEST_MINOR);
    if (!newer && major >= OLDEST_MAJOR)
        return;
    error_at(reader->cx, NULL,
             "%s holds StableHLO %.*s, but tensel reads versions %d.0 to %d.%d; export it for one of those",
             reader->source.file, (int)strspn(version, "0123456789."), version, OLDEST_MAJOR, NEWEST_MAJOR,
             NEWEST_MINOR);
    reader->source.failed = true;
}

static void read_header(Reader *reader, Cursor *file)
{
    if (!is_mlir_bytecode(reader->source.contents))
        cursor_fail(file, "this is not MLIR bytecode");
    take_part(file, strlen(BYTECODE_MAGIC));
    uint64_t version = take_varint(file);
    Bytes producer = take_terminated(file);
    if (!reader->source.failed)
        check_stablehlo_version(reader, producer.at);
    if (version != CONTAINER_VERSION)
        cursor_fail(file, "this is version %" PRIu64 " of MLIR's bytecode; expected version %d", version,
                    CONTAINER_VERSION);
}

/* The sizes come first, last string first, and count a terminating zero. */
static void read_strings(Reader *reader, Cursor section)
{
    int count = take_count(&section);
    uint64_t *sizes = NEW_ARRAY(reader->scratch, uint64_t, count);
    for (int i = 0; i < count; i++)
        sizes[i] = take_varint(&section);
    while (count-- > 0) {
        Cursor string = take_part(&section, sizes[count]);
        PUSH(reader->scratch, reader->strings, {string.at, cursor_left(&string) ? cursor_left(&string) - 1 : 0});
    }
}

static const char *take_flagged_string(Reader *reader, Cursor *cursor, bool *flag)
{
    uint64_t index = take_flagged(cursor, flag);
    return check_index(cursor, index, reader->strings.count, "string")
               ? intern_bytes(reader->cx, reader->strings.at[index])
               : "";
}

static const char *take_dialect(Reader *reader, Cursor *cursor)
{
    uint64_t index = take_varint(cursor);
    return check_index(cursor, index, reader->dialects.count, "dialect") ? reader->dialects.at[index] : "";
}

static OpName take_op_name(Reader *reader, Cursor *cursor, const char *dialect)
{
    OpName name = {0};
    const char *bare = take_flagged_string(reader, cursor, &name.was_registered);
    name.name = intern(reader->cx, arena_format(reader->scratch, "%s.%s", dialect, bare));
    if (strcmp(dialect, "vhlo") != 0)
        name.kind = op_kind_named(reader->cx, name.name);
    else if (!find_vhlo_op(reader->cx, bare, &name))
        cursor_fail(cursor, "there is no op '%s' in StableHLO %d.0 to %d.%d", name.name, OLDEST_MAJOR, NEWEST_MAJOR,
                    NEWEST_MINOR);
    if (!name.kind && dialect_is_complete(name.name))
        cursor_fail(cursor, "there is no op '%s'", name.name);
    return name;
}

static void read_dialects(Reader *reader, Cursor section)
{
    for (int count = take_count(&section); count > 0; count--) {
        bool has_version;
        PUSH(reader->scratch, reader->dialects, take_flagged_string(reader, &section, &has_version));
        if (has_version)
            take_section(&section, &(unsigned){0});
    }
    take_varint(&section); /* the number of names in all */
    while (cursor_left(&section)) {
        const char *dialect = take_dialect(reader, &section);
        for (int count = take_count(&section); count > 0; count--)
            PUSH(reader->scratch, reader->op_names, take_op_name(reader, &section, dialect));
    }
}

static void read_entries(Reader *reader, Cursor sizes, Cursor data)
{
    int attribute_count = take_count(&sizes);
    take_varint(&sizes); /* the number of types, which are the rest */
    while (cursor_left(&sizes)) {
        const char *dialect = take_dialect(reader, &sizes);
        for (int count = take_count(&sizes); count > 0; count--) {
            bool is_binary;
            Cursor part = take_part(&data, take_flagged(&sizes, &is_binary));
            if (reader->attributes.count < attribute_count)
                PUSH(reader->scratch, reader->attributes, {part, dialect, !is_binary});
            else
                PUSH(reader->scratch, reader->types, {part, dialect, !is_binary});
        }
    }
}

static void read_properties(Reader *reader, Cursor section)
{
    for (int count = cursor_left(&section) ? take_count(&section) : 0; count > 0; count--)
        PUSH(reader->scratch, reader->properties, take_part(&section, take_varint(&section)));
}

static Resource take_resource(Reader *reader, Cursor *sizes, Cursor *data)
{
    enum { KIND_BLOB };
    Resource resource = {intern_bytes(reader->cx, take_string(reader, sizes))};
    Cursor part = take_part(data, take_varint(sizes));
    if (take_byte(sizes) != KIND_BLOB || !cursor_left(&part))
        return resource;
    take_varint(&part); /* its alignment, for which padding comes before the bytes */
    uint64_t size = take_varint(&part);
    take_part(&part, size < cursor_left(&part) ? cursor_left(&part) - size : 0);
    Cursor blob = take_part(&part, size);
    resource.blob = (Bytes){blob.at, cursor_left(&blob)};
    return resource;
}

/* The first groups belong to outside tools, and attributes cannot refer to them. */
static void read_resources(Reader *reader, Cursor sizes, Cursor data)
{
    for (int outside = cursor_left(&sizes) ? take_count(&sizes) : 0; cursor_left(&sizes); outside -= outside > 0) {
        take_varint(&sizes); /* whose they are */
        for (int count = take_count(&sizes); count > 0; count--) {
            Resource resource = take_resource(reader, &sizes, &data);
            if (!outside)
                PUSH(reader->scratch, reader->resources, resource);
        }
    }
}

static Op *read_file(Reader *reader)
{
    Bytes contents = reader->source.contents;
    Cursor file = {&reader->source, contents.at, contents.at + contents.size}, sections[SECTION_COUNT];
    for (int id = 0; id < SECTION_COUNT; id++)
        sections[id] = (Cursor){&reader->source, file.end, file.end};
    read_header(reader, &file);
    while (cursor_left(&file)) {
        unsigned id;
        Cursor section = take_section(&file, &id);
        if (check_index(&section, id, SECTION_COUNT, "section"))
            sections[id] = section;
    }
    read_strings(reader, sections[SECTION_STRINGS]);
    read_dialects(reader, sections[SECTION_DIALECTS]);
    read_entries(reader, sections[SECTION_ENTRY_SIZES], sections[SECTION_ENTRIES]);
    read_properties(reader, sections[SECTION_PROPERTIES]);
    read_resources(reader, sections[SECTION_RESOURCE_SIZES], sections[SECTION_RESOURCES]);
    return decode_module(reader, &sections[SECTION_OPS]);
}

Status bytecode_read(Context *cx, Bytes contents, const char *file, Op **module)
{
    Reader reader = {{cx, intern(cx, file), contents.size ? contents : (Bytes){"", 0}}, cx, arena_new(cx->heap)};
    Op *read = read_file(&reader);
    arena_free(reader.scratch);
    *module = reader.source.failed ? NULL : read;
    return reader.source.failed ? STATUS_ERROR : STATUS_OK;
}
