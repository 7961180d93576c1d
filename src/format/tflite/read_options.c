/* Turns an operator's builtin options into attributes, as format/tflite/options.def describes them. */
#include <string.h>

#include "format/flatbuffer/flexbuffer.h"
#include "format/tflite/reader.h"
#include "ir/vocabulary.h"

static Status find_subgraph(const Reader *reader, int64_t index, const Subgraph **subgraph)
{
    READER_REQUIRE(reader, index >= 0 && index < reader->subgraph_count,
                   "an operator refers to subgraph %" PRId64 ", but there are %d", index, reader->subgraph_count);
    *subgraph = &reader->subgraphs[index];
    return STATUS_OK;
}

static Status read_reference(const Reader *reader, FlatTable table, int slot, OptionKind kind, Settings *settings,
                             const Attribute **value)
{
    Dims indices = kind == OPTION_REGIONS ? read_integers(reader, table, slot, 4)
                                          : dims_filled(reader->scratch, 1, flat_integer(table, slot, 4, 0));
    for (int i = 0; i < indices.count; i++) {
        const Subgraph *subgraph;
        TRY(find_subgraph(reader, indices.at[i], &subgraph));
        if (kind == OPTION_SYMBOL)
            *value = attribute_symbol(reader->cx, subgraph->name);
        else if (kind == OPTION_FUNCTION_NAME)
            *value = attribute_string(reader->cx, subgraph->name);
        else
            PUSH(reader->scratch, settings->regions, subgraph);
    }
    return STATUS_OK;
}

static Status read_word(const Reader *reader, const Option *option, int64_t number, const Attribute **value)
{
    const char *at = option->words;
    for (int64_t i = 0; at && i < number; i++)
        at = strchr(at + 1, ' ');
    READER_REQUIRE(reader, at && number >= 0, "an operator has %s = %" PRId64 "; expected the number of one of %s",
                   option->name, number, option->words);
    at += *at == ' ';
    const char *word = intern_bytes(reader->cx, (Bytes){at, strcspn(at, " ")});
    *value = option->enumeration ? attribute_enum(reader->cx, option->enumeration, word)
                                 : attribute_string(reader->cx, word);
    return STATUS_OK;
}

static const Attribute *read_list(const Reader *reader, FlatVector vector, bool of_floats)
{
    Context *cx = reader->cx;
    const Attribute **items = NEW_ARRAY(reader->scratch, const Attribute *, vector.count);
    for (int i = 0; i < vector.count; i++)
        items[i] = of_floats ? attribute_float(cx, type_f32(cx), flat_float_at(vector, i))
                             : attribute_i32(cx, flat_integer_at(vector, i));
    return attribute_list(cx, items, vector.count);
}

static const Attribute *read_booleans(const Reader *reader, FlatTable table, int slot)
{
    Dims numbers = read_integers(reader, table, slot, 1);
    for (int i = 0; i < numbers.count; i++)
        numbers.at[i] = numbers.at[i] != 0;
    Attribute array = {ATTRIBUTE_ARRAY, .type = type_bool(reader->cx), .numbers = numbers};
    return numbers.count ? attribute_unique(reader->cx, array) : NULL;
}

static const Attribute *read_pairs(const Reader *reader, FlatTable table, int slot)
{
    Context *cx = reader->cx;
    Dims numbers = dims_copy(cx->arena, read_integers(reader, table, slot, 8));
    const Type *type = type_tensor(cx, DIMS(numbers.count / 2, 2), type_i64(cx));
    return numbers.count ? attribute_dense(cx, type, numbers.at) : NULL;
}

/* An empty list of these stands for all ones. */
static bool has_default(const char *name)
{
    return strcmp(name, "window_strides") == 0 || strstr(name, "_dilation");
}

static const Attribute *read_plain(const Reader *reader, FlatTable table, int slot, const Option *option)
{
    Context *cx = reader->cx;
    switch (option->kind) {
    case OPTION_BOOL: return attribute_bool(cx, flat_integer(table, slot, 1, option->otherwise) != 0);
    case OPTION_I32: return attribute_i32(cx, flat_integer(table, slot, 4, option->otherwise));
    case OPTION_I64: return attribute_i64(cx, flat_integer(table, slot, 8, option->otherwise));
    case OPTION_F32: return attribute_float(cx, type_f32(cx), flat_float(table, slot));
    case OPTION_STRING: return attribute_string(cx, intern_bytes(cx, flat_string(table, slot)));
    case OPTION_I32_LIST: return read_list(reader, flat_vector(table, slot, 4), false);
    case OPTION_F32_LIST: return read_list(reader, flat_vector(table, slot, 4), true);
    case OPTION_BOOL_ARRAY: return read_booleans(reader, table, slot);
    case OPTION_I64_PAIRS: return read_pairs(reader, table, slot);
    case OPTION_I64_ARRAY: {
        Dims numbers = read_integers(reader, table, slot, 8);
        return numbers.count == 0 && has_default(option->name) ? NULL : attribute_dims(cx, numbers);
    }
    default: return NULL;
    }
}

/* Moves the fields that the options' record has into it. */
static const Attribute *gather_record(const Reader *reader, const Options *options, const Attribute *attributes)
{
    const RecordInfo *record = record_info(options->record);
    const Attribute *values[MOST_RECORD_FIELDS] = {0};
    for (int i = 0; record->fields[i].name; i++) {
        values[i] = attribute_field(attributes, record->fields[i].name);
        attributes = attribute_with_field(reader->cx, attributes, record->fields[i].name, NULL);
    }
    return attribute_with_field(reader->cx, attributes, options->record_attribute,
                                record_from_values(reader->cx, record, values));
}

Status read_options(Reader *reader, FlatTable entry, const Options *options, Settings *settings)
{
    int tag_slot = options->in_second_union ? OPERATOR_SECOND_OPTIONS_TAG : OPERATOR_OPTIONS_TAG;
    bool present = flat_integer(entry, tag_slot, 1, 0) == options->tag;
    FlatTable table = present ? flat_table(entry, tag_slot + 1) : (FlatTable){entry.buffer};
    VECTOR(Field) fields = {0};
    for (int slot = 0; options->fields[slot].kind != OPTION_END; slot++) {
        const Option *option = &options->fields[slot];
        const Attribute *value = read_plain(reader, table, slot, option);
        if (option->kind == OPTION_WORD) {
            TRY(read_word(reader, option, flat_integer(table, slot, 1, 0), &value));
        } else if (option->kind == OPTION_FLEXBUFFER) {
            value = flexbuffer_read_map(reader->cx, reader->scratch, flat_string(table, slot));
            READER_REQUIRE(reader, value, "an operator has %s that are not a FlexBuffer map", option->name);
        } else if (option->kind >= OPTION_SYMBOL) {
            TRY(read_reference(reader, table, slot, option->kind, settings, &value));
        }
        if (value)
            PUSH(reader->scratch, fields, {option->name, value});
    }
    settings->attributes = fields.count ? attribute_dictionary(reader->cx, fields.at, fields.count) : NULL;
    if (options->record)
        settings->attributes = gather_record(reader, options, settings->attributes);
    return STATUS_OK;
}
