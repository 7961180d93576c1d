/* Turns an op's attributes into builtin options, as format/tflite/options.def describes them. */
#include <string.h>

#include "format/flatbuffer/flexbuffer.h"
#include "format/tflite/writer.h"

/* The number of `word` among `words`, or -1. */
static int word_number(const char *words, const char *word)
{
    for (int number = 0; *words; number++) {
        size_t size = strcspn(words, " ");
        if (bytes_equal((Bytes){words, size}, (Bytes){word, strlen(word)}))
            return number;
        words += size + (words[size] == ' ');
    }
    return -1;
}

static FlatReference add_list(Writer *writer, const Attribute *list, int width)
{
    Dims integers = attribute_integers(writer->scratch, list);
    return flat_add_integers(&writer->flat, integers.at, integers.count, width);
}

static FlatReference add_float_list(Writer *writer, const Attribute *list)
{
    double *floats = NEW_ARRAY(writer->scratch, double, list->count);
    for (int i = 0; i < list->count; i++)
        floats[i] = attribute_float_value(list->items[i]);
    return flat_add_floats(&writer->flat, floats, list->count);
}

static void write_plain(Writer *writer, const Option *option, const Attribute *value, FlatDraft *table, int slot)
{
    switch (option->kind) {
    case OPTION_BOOL: flat_set_integer(table, slot, 1, value->integer != 0, option->otherwise); break;
    case OPTION_I32: flat_set_integer(table, slot, 4, value->integer, option->otherwise); break;
    case OPTION_I64: flat_set_integer(table, slot, 8, value->integer, option->otherwise); break;
    case OPTION_F32: flat_set_float(table, slot, (float)attribute_float_value(value)); break;
    case OPTION_STRING: flat_set_reference(table, slot, flat_add_string(&writer->flat, value->bytes)); break;
    case OPTION_I32_LIST: flat_set_reference(table, slot, add_list(writer, value, 4)); break;
    case OPTION_F32_LIST: flat_set_reference(table, slot, add_float_list(writer, value)); break;
    case OPTION_BOOL_ARRAY: flat_set_reference(table, slot, add_list(writer, value, 1)); break;
    default: flat_set_reference(table, slot, add_list(writer, value, 8)); break;
    }
}

static Status write_attribute(Writer *writer, const Op *op, const Option *option, const Attribute *value,
                              FlatDraft *table, int slot)
{
    if (option->kind == OPTION_WORD) {
        int number = word_number(option->words, value->bytes.at);
        if (number < 0)
            return op_error(writer->cx, op, "has %s = %s; expected one of %s", option->name, value->bytes.at,
                            option->words);
        flat_set_integer(table, slot, 1, number, 0);
    } else if (option->kind == OPTION_FLEXBUFFER) {
        Bytes map;
        if (!flexbuffer_write_map(writer->scratch, value, &map))
            return op_error(writer->cx, op, "has %s other than numbers and strings", option->name);
        flat_set_reference(table, slot, flat_add_blob(&writer->flat, map));
    } else if (option->kind == OPTION_SYMBOL || option->kind == OPTION_FUNCTION_NAME) {
        int64_t index;
        TRY(function_subgraph(writer, op, op_string(op, option->name), &index));
        flat_set_integer(table, slot, 4, index, 0);
    } else {
        write_plain(writer, option, value, table, slot);
    }
    return STATUS_OK;
}

static bool gives_16_bits(const Op *op)
{
    return type_is_quantized(op_result(op)->type) && op_result(op)->type->element->bits == 16;
}

/* What the dialect says by types alone, as a byte. */
static int derived_field(Context *cx, const Op *op, const Option *option)
{
    if (option->kind == OPTION_RESULT_TYPE)
        return tflite_element_code(cx, op->results.at[op->results.count - 1]->type);
    if (option->kind == OPTION_POWER_OF_TWO)
        return !gives_16_bits(op);
    const Type *bias = op_operand(op, op->operands.count - 1)->type;
    return gives_16_bits(op) && type_element(bias)->bits == 32 ? tflite_element_code(cx, bias) : 0;
}

Status write_options(Writer *writer, const Op *op, const Options *options, Dims regions, FlatDraft *entry)
{
    if (options->tag == 0)
        return STATUS_OK;
    const Attribute *record = options->record ? op_attribute(op, options->record_attribute) : NULL;
    FlatDraft table = {0};
    int region = 0;
    for (int slot = 0; options->fields[slot].kind != OPTION_END; slot++) {
        const Option *option = &options->fields[slot];
        const Attribute *value = option->name ? op_attribute(op, option->name) : NULL;
        value = value || !option->name ? value : attribute_field(record, option->name);
        if (value)
            TRY(write_attribute(writer, op, option, value, &table, slot));
        else if (option->kind == OPTION_REGION)
            flat_set_integer(&table, slot, 4, regions.at[region++], 0);
        else if (option->kind == OPTION_REGIONS)
            flat_set_reference(&table, slot, flat_add_integers(&writer->flat, regions.at, regions.count, 4));
        else if (option->kind == OPTION_I64_ARRAY)
            flat_set_reference(&table, slot, flat_add_integers(&writer->flat, NULL, 0, 8));
        else if (option->kind >= OPTION_RESULT_TYPE && option->kind <= OPTION_POWER_OF_TWO)
            flat_set_integer(&table, slot, 1, derived_field(writer->cx, op, option), option->otherwise);
    }
    int tag_slot = options->in_second_union ? OPERATOR_SECOND_OPTIONS_TAG : OPERATOR_OPTIONS_TAG;
    flat_set_integer(entry, tag_slot, 1, options->tag, 0);
    flat_set_reference(entry, tag_slot + 1, flat_add_table(&writer->flat, &table));
    return STATUS_OK;
}
