/* Follows references into the tables of strings, attributes and types. */
#include <string.h>

#include "format/bytecode/reader.h"
#include "format/mlir/printer.h"
#include "ir/spelling.h"
#include "support/limits.h"

/* Entries share their parts, so what they stand for may be this many times the file, beyond MOST_EXPANSION. */
enum { MOST_REPEATS = 16 };

static const struct {
    const char *dialect;
    const Attribute *(*attribute)(Reader *reader, Cursor *cursor, uint64_t code);
    const Type *(*type)(Reader *reader, Cursor *cursor, uint64_t code);
} ENCODINGS[] = {
    {"builtin", decode_builtin_attribute, decode_builtin_type},
    {"vhlo", decode_vhlo_attribute, decode_vhlo_type},
    {"sdy", decode_sdy_attribute, NULL},
};

Bytes take_string(Reader *reader, Cursor *cursor)
{
    uint64_t index = take_varint(cursor);
    return check_index(cursor, index, reader->strings.count, "string") ? reader->strings.at[index] : (Bytes){"", 0};
}

static void decode_text(Reader *reader, Entry *entry, bool is_type)
{
    Bytes text = take_terminated(&entry->data);
    if (reader->source.failed ||
        mlir_parse_attribute(reader->cx, text, reader->source.file, &entry->attribute) != STATUS_OK)
        reader->source.failed = true;
    else if (is_type && entry->attribute->kind != ATTRIBUTE_TYPE)
        cursor_fail(&entry->data, "expected the text of a type");
    else
        entry->type = entry->attribute->type;
}

static void decode_binary(Reader *reader, Entry *entry, bool is_type)
{
    Cursor *data = &entry->data;
    uint64_t code = take_varint(data);
    if (!is_type && strcmp(entry->dialect, "builtin") == 0 && decode_location(reader, data, code, &entry->loc))
        return;
    for (int i = 0; i < COUNT_OF(ENCODINGS); i++) {
        if (strcmp(ENCODINGS[i].dialect, entry->dialect) != 0)
            continue;
        if (!is_type)
            entry->attribute = ENCODINGS[i].attribute(reader, data, code);
        else if (ENCODINGS[i].type)
            entry->type = ENCODINGS[i].type(reader, data, code);
    }
    if (!entry->attribute && !entry->type)
        cursor_fail(data, "%s %" PRIu64 " of the dialect '%s' cannot be read; only StableHLO's portable artifacts can",
                    is_type ? "type" : "attribute", code, entry->dialect);
}

static void decode(Reader *reader, Entry *entry, bool is_type)
{
    Entry *outer = reader->decoding;
    entry->state = ENTRY_DECODING;
    entry->size = (int64_t)cursor_left(&entry->data);
    reader->decoding = entry;
    reader->depth++;
    (entry->is_text ? decode_text : decode_binary)(reader, entry, is_type);
    reader->depth--;
    reader->decoding = outer;
    entry->state = ENTRY_DONE;
    if (cursor_left(&entry->data))
        cursor_fail(&entry->data, "%zu bytes are left over after an attribute or type", cursor_left(&entry->data));
    /* Locations are written through aliases, so they do not grow. */
    if (!is_type && !entry->attribute)
        entry->size = 0;
}

/* Shardy's axes and their like are read into text that only makes sense inside a whole attribute of that dialect. */
static bool is_misplaced_part(const Entry *entry, const Entry *outer)
{
    const Attribute *attribute = entry->attribute;
    return attribute && attribute->kind == ATTRIBUTE_OPAQUE && !entry->is_text && strcmp(entry->dialect, "sdy") == 0 &&
           (!attribute->bytes.size || attribute->bytes.at[0] != '#') && (!outer || strcmp(outer->dialect, "sdy") != 0);
}

/* NULL after failing. */
static const Entry *entry_at(Reader *reader, const Cursor *cursor, uint64_t index, bool is_type)
{
    if (!check_index(cursor, index, is_type ? reader->types.count : reader->attributes.count,
                     is_type ? "type" : "attribute"))
        return NULL;
    Entry *entry = is_type ? &reader->types.at[index] : &reader->attributes.at[index], *outer = reader->decoding;
    if (entry->state == ENTRY_DECODING)
        cursor_fail(cursor, "an attribute or type contains itself");
    else if (reader->depth + entry->depth > DEEPEST_ENTRY)
        cursor_fail(cursor, "attributes or types are nested more than %d levels deep", DEEPEST_ENTRY);
    else if (entry->state == ENTRY_WAITING)
        decode(reader, entry, is_type);
    if (is_misplaced_part(entry, outer))
        cursor_fail(cursor, "a part of a sharding or of a mesh stands alone");
    if (outer) {
        outer->depth = (int)max64(outer->depth, entry->depth + 1);
        outer->size += entry->size;
        if (outer->size > MOST_EXPANSION + MOST_REPEATS * (int64_t)reader->source.contents.size)
            cursor_fail(cursor, "an attribute or type repeats its parts too often");
    }
    return reader->source.failed ? NULL : entry;
}

static const Attribute *attribute_at(Reader *reader, const Cursor *cursor, uint64_t index)
{
    const Entry *entry = entry_at(reader, cursor, index, false);
    return !entry             ? attribute_unit(reader->cx)
           : entry->attribute ? entry->attribute
                              : location_as_attribute(reader->cx, entry->loc);
}

const Attribute *take_attribute(Reader *reader, Cursor *cursor)
{
    return attribute_at(reader, cursor, take_varint(cursor));
}

const Attribute *take_optional_attribute(Reader *reader, Cursor *cursor)
{
    bool present;
    uint64_t index = take_flagged(cursor, &present);
    return present ? attribute_at(reader, cursor, index) : NULL;
}

const Attribute *take_attribute_of_kind(Reader *reader, Cursor *cursor, AttributeKind kind)
{
    const Attribute *attribute = take_attribute(reader, cursor);
    if (attribute->kind == kind)
        return attribute;
    cursor_fail(cursor, "an attribute of another kind is expected in place of %.60s",
                attribute_text(reader->cx, attribute));
    return attribute_unit(reader->cx);
}

const char *take_name(Reader *reader, Cursor *cursor)
{
    return intern(reader->cx, take_attribute_of_kind(reader, cursor, ATTRIBUTE_STRING)->bytes.at);
}

const Location *take_location(Reader *reader, Cursor *cursor)
{
    const Entry *entry = entry_at(reader, cursor, take_varint(cursor), false);
    if (entry && entry->attribute)
        cursor_fail(cursor, "expected a location, found %.60s", attribute_text(reader->cx, entry->attribute));
    return entry ? entry->loc : NULL;
}

const Type *type_at(Reader *reader, const Cursor *cursor, uint64_t index)
{
    const Entry *entry = entry_at(reader, cursor, index, true);
    return entry ? entry->type : type_bool(reader->cx);
}

const Type *take_type(Reader *reader, Cursor *cursor)
{
    return type_at(reader, cursor, take_varint(cursor));
}

Types take_types(Reader *reader, Cursor *cursor)
{
    int count = take_count(cursor);
    Types types = {NEW_ARRAY(reader->scratch, const Type *, count), count};
    for (int i = 0; i < count; i++)
        types.at[i] = take_type(reader, cursor);
    return types;
}
