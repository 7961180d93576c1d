/* From VHLO's ops to StableHLO's. VHLO writes every attribute out, flat and in few kinds, so each is brought to the
 * form that the op's row asks for, and left out where it is the default. */
#include <string.h>

#include "dialect/syntax.h"
#include "format/bytecode/reader.h"
#include "ir/vocabulary.h"

enum { LONGEST_ARRAY = 1 << 16 };

bool find_vhlo_op(Context *cx, const char *versioned_name, OpName *name)
{
    const char *suffix = strrchr(versioned_name, '_');
    name->is_vhlo = true;
    for (const VhloOp *row = VHLO_OPS; row->name; row++)
        if (strcmp(row->name, versioned_name) == 0)
            name->vhlo = row;
    if (!suffix || (!name->vhlo && strcmp(suffix, "_v1") != 0))
        return false;
    static const char *const DIALECTS[] = {"stablehlo", "func"};
    for (int i = 0; i < COUNT_OF(DIALECTS) && !name->kind; i++) {
        const char *full =
            arena_format(cx->arena, "%s.%.*s", DIALECTS[i], (int)(suffix - versioned_name), versioned_name);
        name->kind = op_kind_named(cx, intern(cx, full));
    }
    return name->kind != OP_UNREGISTERED;
}

static bool is_integer_tensor(const Attribute *value)
{
    return value->kind == ATTRIBUTE_DENSE && value->type->element->kind == TYPE_INTEGER;
}

static const Attribute *as_array(Reader *reader, const Attribute *value)
{
    if (!is_integer_tensor(value) || value->type->shape.count != 1 || value->type->shape.at[0] > LONGEST_ARRAY)
        return value;
    Dims numbers = attribute_integers(reader->scratch, value);
    return attribute_unique(reader->cx, (Attribute){ATTRIBUTE_ARRAY, .type = value->type->element, .numbers = numbers});
}

/* What cannot be converted is left for the verifier to refuse. */
static const Attribute *in_form(Reader *reader, const Attribute *value, const Form *form)
{
    if (form->kind == ATTRIBUTE_ARRAY)
        return as_array(reader, value);
    if (form->kind == ATTRIBUTE_UNIT)
        return attribute_unit(reader->cx);
    if (form->kind == ATTRIBUTE_SYMBOL && value->kind == ATTRIBUTE_STRING)
        return attribute_symbol(reader->cx, value->bytes.at);
    if (form->kind != ATTRIBUTE_LIST || value->kind != ATTRIBUTE_LIST)
        return value;
    const Attribute **items = NEW_ARRAY(reader->scratch, const Attribute *, value->count);
    for (int i = 0; i < value->count; i++)
        items[i] = in_form(reader, value->items[i], form->item);
    return attribute_list(reader->cx, items, value->count);
}

/* False, nothing, or the first word of an enumeration. */
static bool is_blank(const Attribute *value)
{
    switch (value->kind) {
    case ATTRIBUTE_INTEGER: return type_is_bool(value->type) && !value->integer;
    case ATTRIBUTE_TYPE: return value->type->kind == TYPE_OPAQUE && strcmp(value->type->text, "none") == 0;
    case ATTRIBUTE_DENSE: return type_element_count(value->type) == 0;
    case ATTRIBUTE_STRING: return value->bytes.size == 0;
    case ATTRIBUTE_DICTIONARY: return value->count == 0;
    case ATTRIBUTE_ENUM: {
        const char *first = enum_info(value->name)->words[0];
        return first && strcmp(value->bytes.at, first) == 0;
    }
    case ATTRIBUTE_LIST:
        for (int i = 0; i < value->count; i++)
            if (value->items[i]->kind != ATTRIBUTE_ENUM || !is_blank(value->items[i]))
                return false;
        return true;
    default: return false;
    }
}

static bool is_default(Reader *reader, int kind, const Attribute *properties, Field property)
{
    const Attribute *value = property.value;
    int64_t element;
    if (has_uniform_default(property.name, &element))
        return is_integer_tensor(value) && value->splat && attribute_integer_at(value, 0) == element;
    /* A custom call has layouts for both its operands and its results, or for neither. */
    if (strcmp(property.name, "operand_layouts") == 0 || strcmp(property.name, "result_layouts") == 0)
        return is_blank(attribute_field(properties, "operand_layouts")) &&
               is_blank(attribute_field(properties, "result_layouts"));
    /* A composite's version has another type where it is the default. */
    if (strcmp(property.name, "version") == 0)
        return value == attribute_i64(reader->cx, 0) || attribute_is_default(reader->scratch, kind, property);
    return is_blank(value) || attribute_is_default(reader->scratch, kind, property);
}

/* Channel 0 of a collective means that it has none. */
static const Attribute *gather_channel(Context *cx, const Attribute *properties, bool optional)
{
    int64_t handle = attribute_field_integer(properties, "channel_id", 0),
            type = attribute_field_integer(properties, "channel_type", 0);
    if (optional && !handle)
        return NULL;
    return attribute_record(cx, FORM_CHANNEL.name,
                            FIELDS({"handle", attribute_i64(cx, handle)}, {"type", attribute_i64(cx, type)}));
}

/* A record's fields are properties of their own. NULL if none of an optional one's is set. */
static bool fits_field(const FieldInfo *field, const Attribute *value)
{
    switch (field->kind) {
    case FIELD_DIMS: return value->kind == ATTRIBUTE_ARRAY;
    case FIELD_INTEGER:
        return value->kind == ATTRIBUTE_INTEGER && !type_is_bool(value->type) &&
               (!field->positive || value->integer > 0);
    case FIELD_DOUBLE: return value->kind == ATTRIBUTE_FLOAT;
    case FIELD_BOOLEAN: return value->kind == ATTRIBUTE_INTEGER && type_is_bool(value->type);
    case FIELD_TYPE: return value->kind == ATTRIBUTE_TYPE && value->type->kind == TYPE_FLOAT;
    default: return true;
    }
}

/* The verifier takes a record's fields on trust, since text cannot give them another kind. */
static const Attribute *gather_record(Reader *reader, const Cursor *cursor, const Attribute *properties,
                                      const NamedForm *wanted)
{
    if (wanted->form == &FORM_CHANNEL)
        return gather_channel(reader->cx, properties, wanted->optional);
    const RecordInfo *info = record_info(wanted->form->name);
    const Attribute *values[MOST_RECORD_FIELDS];
    bool present = !wanted->optional;
    for (int i = 0; info->fields[i].name; i++) {
        values[i] = attribute_field(properties, info->fields[i].name);
        present |= values[i] && !is_blank(values[i]);
        if (values[i] && info->fields[i].kind == FIELD_DIMS)
            values[i] = as_array(reader, values[i]);
    }
    for (int i = 0; present && info->fields[i].name; i++)
        if (values[i] && !fits_field(&info->fields[i], values[i]))
            cursor_fail(cursor, "the attribute '%s' has a value of the wrong kind", info->fields[i].name);
    return present ? record_from_values(reader->cx, info, values) : NULL;
}

void decode_vhlo_properties(Reader *reader, Cursor *cursor, const OpName *name, DecodedFields *fields)
{
    Field stored[MOST_PROPERTIES];
    int count = 0;
    for (; name->vhlo && count < MOST_PROPERTIES && name->vhlo->properties[count]; count++)
        stored[count] = (Field){name->vhlo->properties[count], take_attribute(reader, cursor)};
    const Attribute *properties = attribute_dictionary(reader->cx, stored, count);

    for (const NamedForm *wanted = inherent_attributes(name->kind); wanted->name; wanted++) {
        Field field = {wanted->name, attribute_field(properties, wanted->name)};
        if (!field.value && wanted->form->kind == ATTRIBUTE_RECORD)
            field.value = gather_record(reader, cursor, properties, wanted);
        else if (field.value && wanted->optional && is_default(reader, name->kind, properties, field))
            continue;
        if (field.value)
            PUSH(reader->scratch, *fields, {field.name, in_form(reader, field.value, wanted->form)});
    }
}
