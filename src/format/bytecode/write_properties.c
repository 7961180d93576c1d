/* From StableHLO's ops to VHLO's, which have every attribute written out, and the fields of records on their own. */
#include <string.h>

#include "dialect/syntax.h"
#include "format/bytecode/writer.h"
#include "format/mlir/text.h"
#include "ir/vocabulary.h"

/* A property's value in an op, if it has one, and what stands for it otherwise. */
typedef struct {
    const Attribute *given, *otherwise;
} Property;

static const Attribute *uniform_default(BytecodeWriter *writer, const Op *op, const char *name, int64_t element)
{
    Context *cx = writer->cx;
    int count = value_rank(op_operand(op, 0)) - (op->kind == OP_CONVOLUTION || op->kind == OP_DYNAMIC_CONV ? 2 : 0);
    const Type *type = strcmp(name, "window_reversal") == 0 ? type_bool(cx) : type_i64(cx);
    return attribute_splat(cx, type_tensor(cx, strcmp(name, "padding") == 0 ? DIMS(count, 2) : DIMS(count), type),
                           &element);
}

static const Attribute *first_word(Context *cx, const char *enumeration)
{
    return attribute_enum(cx, enumeration, enum_info(enumeration)->words[0]);
}

static const Attribute *default_of(BytecodeWriter *writer, const Op *op, const NamedForm *wanted)
{
    Context *cx = writer->cx;
    const Form *form = wanted->form;
    const Attribute *value = NULL;
    int64_t element;
    Bytes text = attribute_default_text(op->kind, wanted->name);
    if (has_uniform_default(wanted->name, &element))
        return uniform_default(writer, op, wanted->name, element);
    if (form == &FORM_PRECISIONS)
        return attribute_list(
            cx, (const Attribute *[]){first_word(cx, form->item->name), first_word(cx, form->item->name)}, 2);
    if (form == &FORM_ACCURACY)
        return attribute_record(cx, form->name, FIELDS({"mode", first_word(cx, FORM_ACCURACY_MODE.name)}));
    if (strcmp(wanted->name, "version") == 0)
        return attribute_i64(cx, 0);
    if (text.size && mlir_parse_attribute(cx, text, "", &value) == STATUS_OK)
        return value;
    switch (form->kind) {
    case ATTRIBUTE_ARRAY:
    case ATTRIBUTE_DENSE: return attribute_dims(cx, NO_DIMS);
    case ATTRIBUTE_DICTIONARY: return attribute_dictionary(cx, NULL, 0);
    case ATTRIBUTE_ENUM: return first_word(cx, form->name);
    case ATTRIBUTE_LIST: return attribute_list(cx, NULL, 0);
    case ATTRIBUTE_STRING: return attribute_string(cx, "");
    default: return attribute_bool(cx, false);
    }
}

/* False if the record has no such field. */
static bool field_property(BytecodeWriter *writer, const Op *op, const NamedForm *wanted, const char *name,
                           Property *property)
{
    Context *cx = writer->cx;
    if (wanted->form == &FORM_CHANNEL)
        name = strcmp(name, "channel_id") == 0 ? "handle" : strcmp(name, "channel_type") == 0 ? "type" : "";
    const FieldInfo *field = record_info(wanted->form->name)->fields;
    while (field->name && strcmp(field->name, name) != 0)
        field++;
    const Attribute *record = op_attribute(op, wanted->name), *given = attribute_field(record, name);
    const Attribute *blank = field->kind == FIELD_DIMS ? attribute_dims(cx, NO_DIMS) : attribute_i64(cx, 0);
    if (wanted->form == &FORM_DOT_ALGORITHM)
        blank = attribute_type(cx, type_opaque(cx, (Bytes){"none", strlen("none")}));
    *property = (Property){given, blank};
    return field->name;
}

static Property property_of(BytecodeWriter *writer, const Op *op, const char *name)
{
    Property property = {0};
    for (const NamedForm *wanted = inherent_attributes(op->kind); wanted->name; wanted++) {
        if (strcmp(wanted->name, name) == 0)
            return (Property){op_attribute(op, name), wanted->optional ? default_of(writer, op, wanted) : NULL};
        if (wanted->form->kind == ATTRIBUTE_RECORD && field_property(writer, op, wanted, name, &property))
            return property;
    }
    return (Property){NULL, attribute_list(writer->cx, NULL, 0)};
}

static bool has_property(const VhloOp *row, const char *name)
{
    for (int i = 0; row && i < MOST_PROPERTIES && row->properties[i]; i++)
        if (strcmp(row->properties[i], name) == 0)
            return true;
    return false;
}

/* `chosen` is NULL for a first version without a row. */
static void check_older_form(BytecodeWriter *writer, const Op *op, const VhloOp *chosen, const VhloOp *newer)
{
    bool is_first = strcmp(strrchr(newer->name, '_'), "_v1") == 0;
    bool is_collective = op->kind == OP_ALL_GATHER || op->kind == OP_ALL_REDUCE || op->kind == OP_ALL_TO_ALL ||
                         op->kind == OP_COLLECTIVE_BROADCAST;
    if (is_first || (is_collective && op->operands.count > 1) || (op->kind == OP_COMPOSITE && op->region_count))
        require_version(writer, newer->since, "a form");
    for (int i = 0; i < MOST_PROPERTIES && newer->properties[i]; i++) {
        Property property = property_of(writer, op, newer->properties[i]);
        if (!has_property(chosen, newer->properties[i]) && property.given && property.given != property.otherwise)
            require_version(writer, newer->since, arena_format(writer->arena, "'%s'", newer->properties[i]));
    }
}

static int properties_number(BytecodeWriter *writer, const Op *op, const VhloOp *row)
{
    Text item = item_begin(writer, DIALECT_VHLO, false);
    for (int i = 0; i < MOST_PROPERTIES && row->properties[i]; i++) {
        const char *name = row->properties[i];
        Property property = property_of(writer, op, name);
        const Attribute *value = property.given ? property.given : property.otherwise;
        if (strcmp(name, "backend_config") == 0 && value->kind == ATTRIBUTE_DICTIONARY)
            require_version(writer, SINCE_DICTIONARY_CONFIG, "a dictionary as its backend_config");
        put_varint(&item, (uint64_t)(strcmp(name, "api_version") == 0
                                         ? simple_attribute_number(writer, VHLO_API_VERSION, (uint64_t)value->integer)
                                         : attribute_number(writer, value, true)));
    }
    return item_number(writer, &writer->properties, &item, (Bytes){0});
}

const char *vhlo_form(BytecodeWriter *writer, const Op *op, int *properties)
{
    const char *bare = strchr(op->name, '.') + 1;
    size_t length = strlen(bare);
    const VhloOp *chosen = NULL;
    for (const VhloOp *row = VHLO_OPS; row->name; row++) {
        if (row->name[0] != bare[0] || strncmp(row->name, bare, length) != 0 ||
            row->name + length != strrchr(row->name, '_'))
            continue;
        if (row->since <= writer->minor)
            chosen = row;
        else
            check_older_form(writer, op, chosen, row);
    }
    *properties = chosen && chosen->properties[0] ? properties_number(writer, op, chosen) : -1;
    return chosen ? chosen->name : arena_format(writer->arena, "%s_v1", bare);
}
