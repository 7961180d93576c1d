/* Writes the header and the tables that the ops refer to. */
#include <stdlib.h>
#include <string.h>

#include "format/bytecode/bytecode.h"
#include "format/bytecode/writer.h"

enum { KEY_DIALECT, KEY_IS_TEXT, KEY_BYTES };

static const char *const DIALECT_NAMES[DIALECT_COUNT] = {"builtin", "vhlo", "sdy"};

void put_byte(Text *text, unsigned byte)
{
    *text_extend(text, 1) = (char)byte;
}

/* The trailing zeros of the first byte count the others. */
void put_varint(Text *text, uint64_t value)
{
    int size = 1;
    while (size <= 8 && value >> 7 * size)
        size++;
    if (size > 8)
        put_byte(text, 0);
    else
        value = (value << 1 | 1) << (size - 1);
    text_append_bytes(text, &value, (size_t)min64(size, 8));
}

void put_flagged(Text *text, uint64_t value, bool flag)
{
    put_varint(text, value << 1 | flag);
}

void put_signed(Text *text, int64_t value)
{
    put_varint(text, (uint64_t)value << 1 ^ (value < 0 ? UINT64_MAX : 0));
}

void put_section(Text *text, int id, const Text *contents)
{
    put_byte(text, (unsigned)id);
    put_varint(text, contents->size);
    text_append_bytes(text, contents->at, contents->size);
}

Text item_begin(BytecodeWriter *writer, Dialect dialect, bool is_text)
{
    Text item = {.arena = writer->arena};
    text_append_bytes(&item, (char[]){(char)dialect, (char)is_text}, KEY_BYTES);
    return item;
}

int item_number(BytecodeWriter *writer, ItemTable *table, const Text *item, Bytes blob)
{
    Bytes key = {item->at, item->size};
    uint64_t hash = hash_bytes(0, key.at, key.size);
    Item *known = blob.size ? NULL : set_find(&table->by_content, hash, same_bytes, &key);
    if (known)
        return known->number;
    Item *added = arena_copy(writer->arena, &(Item){key, blob, table->items.count}, sizeof(Item));
    PUSH(writer->arena, table->items, added);
    if (!blob.size)
        set_add(writer->arena, &table->by_content, hash, added);
    return added->number;
}

int string_number(BytecodeWriter *writer, Bytes string)
{
    Text item = item_begin(writer, DIALECT_BUILTIN, true);
    text_append_bytes(&item, string.at, string.size);
    return item_number(writer, &writer->strings, &item, (Bytes){0});
}

void cannot_write(BytecodeWriter *writer, const char *format, ...)
{
    Text text = {.arena = writer->arena};
    va_list arguments;
    va_start(arguments, format);
    text_format_list(&text, format, arguments);
    va_end(arguments);
    if (!writer->failed)
        op_error(writer->cx, writer->op, "%s", text_string(&text));
    writer->failed = true;
}

void require_version(BytecodeWriter *writer, int minor, const char *what)
{
    writer->needed = (int)max64(writer->needed, minor);
    if (minor > writer->minor && !writer->is_probing)
        cannot_write(writer, "has %s, which needs StableHLO 1.%d, but the target version is 1.%d", what, minor,
                     writer->minor);
}

/* Text is terminated. */
static size_t item_size(const Item *item)
{
    return item->key.size - KEY_BYTES + item->blob.size + (size_t)item->key.at[KEY_IS_TEXT];
}

static size_t table_size(const ItemTable *table)
{
    size_t size = 0;
    for (int i = 0; i < table->items.count; i++)
        size += item_size(table->items.at[i]);
    return size;
}

static void put_item(Text *text, const Item *item)
{
    text_append_bytes(text, item->key.at + KEY_BYTES, item->key.size - KEY_BYTES);
    if (item->blob.size)
        text_append_bytes(text, item->blob.at, item->blob.size);
    if (item->key.at[KEY_IS_TEXT])
        put_byte(text, 0);
}

static void put_items(Text *text, const ItemTable *table)
{
    for (int i = 0; i < table->items.count; i++)
        put_item(text, table->items.at[i]);
}

static void put_size_and_form(Text *text, const Item *item)
{
    put_flagged(text, item_size(item), !item->key.at[KEY_IS_TEXT]);
}

/* Each run of items of one dialect starts with that and their number. */
static void put_by_dialect(Text *text, const ItemTable *table, void (*put)(Text *text, const Item *item))
{
    for (int first = 0, end = 0; first < table->items.count; first = end) {
        char dialect = table->items.at[first]->key.at[KEY_DIALECT];
        while (end < table->items.count && table->items.at[end]->key.at[KEY_DIALECT] == dialect)
            end++;
        put_varint(text, (uint64_t)dialect);
        put_varint(text, (uint64_t)(end - first));
        for (int i = first; i < end; i++)
            put(text, table->items.at[i]);
    }
}

/* A reader may load each dialect that is listed, so the last is left out unless an op is of it. */
static void put_dialects(BytecodeWriter *writer, Text *file)
{
    Text section = {.arena = writer->arena};
    int count = DIALECT_SDY;
    for (int i = 0; i < writer->op_names.items.count; i++)
        count = (int)max64(count, writer->op_names.items.at[i]->key.at[KEY_DIALECT] + 1);
    put_varint(&section, (uint64_t)count);
    for (int i = 0; i < count; i++)
        put_flagged(&section, (uint64_t)string_number(writer, (Bytes){DIALECT_NAMES[i], strlen(DIALECT_NAMES[i])}),
                    false);
    put_varint(&section, (uint64_t)writer->op_names.items.count);
    put_by_dialect(&section, &writer->op_names, put_item);
    put_section(file, SECTION_DIALECTS, &section);
}

static void put_entries(BytecodeWriter *writer, Text *file)
{
    Text sizes = {.arena = writer->arena};
    put_varint(&sizes, (uint64_t)writer->attributes.items.count);
    put_varint(&sizes, (uint64_t)writer->types.items.count);
    put_by_dialect(&sizes, &writer->attributes, put_size_and_form);
    put_by_dialect(&sizes, &writer->types, put_size_and_form);
    put_section(file, SECTION_ENTRY_SIZES, &sizes);
    put_byte(file, SECTION_ENTRIES);
    put_varint(file, table_size(&writer->attributes) + table_size(&writer->types));
    put_items(file, &writer->attributes);
    put_items(file, &writer->types);
}

static void put_strings_and_properties(BytecodeWriter *writer, Text *file)
{
    Text strings = {.arena = writer->arena}, properties = strings;
    put_varint(&strings, (uint64_t)writer->strings.items.count);
    for (int i = writer->strings.items.count - 1; i >= 0; i--)
        put_varint(&strings, item_size(writer->strings.items.at[i]));
    put_items(&strings, &writer->strings);
    put_section(file, SECTION_STRINGS, &strings);
    put_varint(&properties, (uint64_t)writer->properties.items.count);
    for (int i = 0; i < writer->properties.items.count; i++) {
        put_varint(&properties, item_size(writer->properties.items.at[i]));
        put_item(&properties, writer->properties.items.at[i]);
    }
    put_section(file, SECTION_PROPERTIES, &properties);
}

Status parse_stablehlo_version(Context *cx, const char *text, int *minor)
{
    char *end = NULL;
    long number = strncmp(text, "1.", 2) == 0 && strspn(text + 2, "0123456789") ? strtol(text + 2, &end, 10) : -1;
    if (number < 0 || number > NEWEST_MINOR ||
        (*end && (*end != '.' || !end[1] || end[1 + strspn(end + 1, "0123456789")])))
        return error_at(cx, NULL, "cannot write version '%s' of StableHLO; expected 1.0.0 to 1.%d.0", text,
                        NEWEST_MINOR);
    *minor = (int)number;
    return STATUS_OK;
}

Status bytecode_write(Context *cx, Op *module, int minor, Text *bytes)
{
    Arena *arena = arena_new(cx->heap);
    add_casts(cx, arena, module);
    bool is_probing = minor == OLDEST_THAT_FITS;
    BytecodeWriter writer = {cx, arena, is_probing ? 0 : minor, .is_probing = is_probing};
    Text ops = {.arena = arena};
    put_module(&writer, &ops, module);
    if (writer.needed > writer.minor && !writer.failed) {
        writer = (BytecodeWriter){cx, arena, writer.needed};
        ops.size = 0;
        put_module(&writer, &ops, module);
    }
    if (!writer.failed) {
        text_append(bytes, BYTECODE_MAGIC);
        put_varint(bytes, CONTAINER_VERSION);
        text_format(bytes, "%s1.%d.0", PRODUCER_PREFIX, writer.minor);
        put_byte(bytes, 0);
        put_dialects(&writer, bytes);
        put_entries(&writer, bytes);
        put_section(bytes, SECTION_OPS, &ops);
        put_strings_and_properties(&writer, bytes);
    }
    arena_free(arena);
    return writer.failed ? STATUS_ERROR : STATUS_OK;
}
