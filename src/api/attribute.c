#include "api/attribute.h"

#include <limits.h>
#include <string.h>

#include "dialect/ops.h"
#include "format/mlir/text.h"
#include "ir/spelling.h"
#include "ir/vocabulary.h"

enum { MOST_NESTING = 32 };

Status dense_from_public(Context *cx, const char *name, tensel_type type, const void *data, const Attribute **dense)
{
    TRY(check_given_type(cx, name, type));
    size_t size = tensel_type_bytes(type);
    if (size && !data)
        return error_at(cx, NULL, "'%s' has no data", name);
    *dense = attribute_dense(cx, type_from_public(cx, type), size ? arena_copy(cx->arena, data, size) : "");
    return STATUS_OK;
}

/* The conversion of one attribute of an op, with all that is nested in it. */
typedef struct {
    Context *cx;
    Arena *scratch;
    const char *name;
    int depth;
} Conversion;

static Status convert(Conversion conversion, const Form *form, const tensel_attribute *given, const Attribute **made);

static Status refuse(Conversion conversion, const char *fault)
{
    return error_at(conversion.cx, NULL, "the attribute '%s' %s", conversion.name, fault);
}

static bool is_form(const Form *form, AttributeKind kind)
{
    return form && form->kind == kind;
}

/* The type of the form's integers, which all of `values` must fit. */
static Status integer_type(Conversion conversion, const Form *form, Dims values, const Type **type)
{
    int bits = form && form->bits ? form->bits : 64;
    for (int i = 0; bits < 64 && i < values.count; i++)
        if (values.at[i] != (bits == 1 ? values.at[i] & 1 : (int32_t)values.at[i]))
            return refuse(conversion,
                          arena_format(conversion.scratch, "holds %" PRId64 ", which is no i%d", values.at[i], bits));
    *type = type_integer(conversion.cx, bits, SIGNLESS);
    return STATUS_OK;
}

static Status convert_integers(Conversion conversion, const Form *form, Dims values, const Attribute **made)
{
    const Type *type = NULL;
    TRY(integer_type(conversion, form, values, &type));
    if (is_form(form, ATTRIBUTE_LIST)) {
        const Attribute **items = NEW_ARRAY(conversion.scratch, const Attribute *, values.count);
        for (int i = 0; i < values.count; i++)
            items[i] = attribute_i64(conversion.cx, values.at[i]);
        *made = attribute_list(conversion.cx, items, values.count);
    } else {
        *made = attribute_unique(conversion.cx, (Attribute){ATTRIBUTE_ARRAY, .type = type, .numbers = values});
    }
    return STATUS_OK;
}

static Status convert_string(Conversion conversion, const Form *form, Bytes text, const Attribute **made)
{
    const char *word = intern_bytes(conversion.cx, text);
    if (!is_form(form, ATTRIBUTE_ENUM)) {
        *made = is_form(form, ATTRIBUTE_SYMBOL)
                    ? attribute_symbol(conversion.cx, word)
                    : attribute_unique(conversion.cx, (Attribute){ATTRIBUTE_STRING, .bytes = {word, text.size}});
        return STATUS_OK;
    }
    const char *const *words = enum_info(form->name)->words;
    Text known = {.arena = conversion.scratch};
    for (int i = 0; i < MOST_ENUM_WORDS; i++) {
        if (words[i] && strcmp(words[i], word) == 0) {
            *made = attribute_enum(conversion.cx, form->name, word);
            return STATUS_OK;
        }
        if (words[i])
            text_format(&known, " %s", words[i]);
    }
    return refuse(conversion, arena_format(conversion.scratch, "is '%s'; expected one of%s", word, known.at));
}

static Status convert_list(Conversion conversion, const Form *item, const tensel_attribute *given,
                           const Attribute **made)
{
    const Attribute **items = NEW_ARRAY(conversion.scratch, const Attribute *, given->count);
    for (size_t i = 0; i < given->count; i++)
        TRY(convert(conversion, item, &given->members[i], &items[i]));
    *made = attribute_list(conversion.cx, items, (int)given->count);
    return STATUS_OK;
}

/* `kind` is that of the op whose own dictionary this is, or 0. */
static Status convert_dictionary(Conversion conversion, int kind, const tensel_attribute *members, int count,
                                 const Attribute **made)
{
    Field *fields = NEW_ARRAY(conversion.scratch, Field, count);
    for (int i = 0; i < count; i++) {
        if (!members[i].name || !*members[i].name)
            return error_at(conversion.cx, NULL, "an attribute or field has no name");
        const NamedForm *inherent = inherent_attribute(kind, members[i].name);
        conversion.name = fields[i].name = members[i].name;
        TRY(convert(conversion, inherent ? inherent->form : NULL, &members[i], &fields[i].value));
        /* A flag of this form is set by being there. */
        if (inherent && inherent->form->kind == ATTRIBUTE_UNIT && members[i].kind == TENSEL_ATTRIBUTE_BOOL)
            fields[i].value = members[i].integer ? attribute_unit(conversion.cx) : NULL;
    }
    *made = attribute_dictionary(conversion.cx, fields, count);
    conversion.name = attribute_repeated_field(*made);
    return conversion.name ? refuse(conversion, "is given twice") : STATUS_OK;
}

/* Fields that are left out are zero or empty. */
static Status record_from_dictionary(Conversion conversion, const RecordInfo *info, const Attribute **made)
{
    const Attribute *values[MOST_RECORD_FIELDS], *left = *made;
    for (int i = 0; info && info->fields[i].name; i++) {
        const FieldInfo *field = &info->fields[i];
        if (field->kind != FIELD_DIMS && field->kind != FIELD_INTEGER)
            return refuse(conversion, "can be given only as MLIR");
        const Attribute *zero =
            field->kind == FIELD_DIMS ? attribute_dims(conversion.cx, NO_DIMS) : attribute_i64(conversion.cx, 0);
        values[i] = attribute_field(left, field->name) ? attribute_field(left, field->name) : zero;
        if (values[i]->kind != zero->kind || values[i]->type != zero->type)
            return refuse(conversion, arena_format(conversion.scratch, "needs %s as '%s'",
                                                   field->kind == FIELD_DIMS ? "integers" : "an integer", field->name));
        left = attribute_with_field(conversion.cx, left, field->name, NULL);
    }
    if (!info)
        return refuse(conversion, "can be given only as MLIR");
    if (left && left->count)
        return refuse(conversion, arena_format(conversion.scratch, "has no field '%s'", left->fields[0].name));
    *made = record_from_values(conversion.cx, info, values);
    return STATUS_OK;
}

static Bytes text_of(const tensel_attribute *given)
{
    const char *text = given->string ? given->string : "";
    return (Bytes){text, given->string && given->count ? given->count : strlen(text)};
}

/* `form` is a hint, and may be NULL: whether the result has it is for the op's check to say. */
static Status convert(Conversion conversion, const Form *form, const tensel_attribute *given, const Attribute **made)
{
    if (++conversion.depth > MOST_NESTING || given->count > INT_MAX)
        return refuse(conversion, "is too large or too deeply nested");
    const Type *type = type_bool(conversion.cx);
    switch (given->kind) {
    case TENSEL_ATTRIBUTE_INTEGER:
        TRY(integer_type(conversion, form, DIMS(given->integer), &type));
        *made = attribute_integer(conversion.cx, type, given->integer);
        return STATUS_OK;
    case TENSEL_ATTRIBUTE_BOOL: *made = attribute_bool(conversion.cx, given->integer != 0); return STATUS_OK;
    case TENSEL_ATTRIBUTE_REAL:
        *made = attribute_float(conversion.cx, type_float(conversion.cx, form ? FLOAT_F32 : FLOAT_F64), given->real);
        return STATUS_OK;
    case TENSEL_ATTRIBUTE_STRING: return convert_string(conversion, form, text_of(given), made);
    case TENSEL_ATTRIBUTE_INTEGERS:
        return convert_integers(conversion, form, (Dims){(int64_t *)given->integers, (int)given->count}, made);
    case TENSEL_ATTRIBUTE_TENSOR:
        return given->tensor
                   ? dense_from_public(conversion.cx, conversion.name, given->tensor->type, given->tensor->data, made)
                   : refuse(conversion, "has no tensor");
    case TENSEL_ATTRIBUTE_LIST: return convert_list(conversion, form ? form->item : NULL, given, made);
    case TENSEL_ATTRIBUTE_FIELDS:
        TRY(convert_dictionary(conversion, OP_UNREGISTERED, given->members, (int)given->count, made));
        return is_form(form, ATTRIBUTE_RECORD) ? record_from_dictionary(conversion, record_info(form->name), made)
                                               : STATUS_OK;
    case TENSEL_ATTRIBUTE_MLIR: return mlir_parse_attribute(conversion.cx, text_of(given), conversion.name, made);
    }
    return refuse(conversion, "is of no known kind");
}

Status attributes_from_public(Context *cx, Arena *scratch, int kind, const tensel_attribute *given, int count,
                              const Attribute **dictionary)
{
    *dictionary = NULL;
    return count ? convert_dictionary((Conversion){cx, scratch}, kind, given, count, dictionary) : STATUS_OK;
}

/* The other way */

static const tensel_attribute *members_to_public(Context *cx, Arena *arena, const Attribute *whole)
{
    tensel_attribute *members = NEW_ARRAY(arena, tensel_attribute, whole->count);
    for (int i = 0; i < whole->count; i++)
        members[i] = whole->kind == ATTRIBUTE_LIST
                         ? attribute_to_public(cx, arena, NULL, whole->items[i])
                         : attribute_to_public(cx, arena, whole->fields[i].name, whole->fields[i].value);
    return members;
}

/* Of an array of floats, or of a dense attribute. NULL if it has no public type. */
static const tensel_tensor *tensor_to_public(Context *cx, Arena *arena, const Attribute *attribute)
{
    bool is_dense = attribute->kind == ATTRIBUTE_DENSE;
    Dims numbers = attribute->numbers;
    const Type *type = is_dense ? attribute->type : type_tensor(cx, DIMS(numbers.count), attribute->type);
    tensel_tensor *tensor = NEW(arena, tensel_tensor);
    if (!type_to_public(cx, type, &tensor->type))
        return NULL;
    size_t each = (size_t)type_element_bytes(type), size = (size_t)type_bytes(type);
    tensor->data = arena_allocate_blob(arena, size);
    if (is_dense && size)
        memcpy(tensor->data, attribute_elements(arena, attribute), size);
    for (int i = 0; !is_dense && i < numbers.count; i++)
        memcpy((char *)tensor->data + (size_t)i * each, &numbers.at[i], each);
    return tensor;
}

tensel_attribute attribute_to_public(Context *cx, Arena *arena, const char *name, const Attribute *attribute)
{
    AttributeKind kind = attribute->kind;
    if (kind == ATTRIBUTE_INTEGER && type_is_bool(attribute->type))
        return (tensel_attribute){name, TENSEL_ATTRIBUTE_BOOL, .integer = attribute->integer != 0};
    if (kind == ATTRIBUTE_INTEGER)
        return (tensel_attribute){name, TENSEL_ATTRIBUTE_INTEGER, .integer = attribute->integer};
    if (kind == ATTRIBUTE_FLOAT)
        return (tensel_attribute){name, TENSEL_ATTRIBUTE_REAL, .real = attribute_float_value(attribute)};
    if (kind == ATTRIBUTE_STRING)
        return (tensel_attribute){
            name, TENSEL_ATTRIBUTE_STRING, {.string = attribute->bytes.at}, attribute->bytes.size};
    if (kind == ATTRIBUTE_ARRAY && !type_is_float(attribute->type))
        return (tensel_attribute){
            name, TENSEL_ATTRIBUTE_INTEGERS, {.integers = attribute->numbers.at}, (size_t)attribute->numbers.count};
    if (kind == ATTRIBUTE_LIST || kind == ATTRIBUTE_DICTIONARY)
        return (tensel_attribute){name,
                                  kind == ATTRIBUTE_LIST ? TENSEL_ATTRIBUTE_LIST : TENSEL_ATTRIBUTE_FIELDS,
                                  {.members = members_to_public(cx, arena, attribute)},
                                  (size_t)attribute->count};
    const tensel_tensor *tensor =
        kind == ATTRIBUTE_ARRAY || kind == ATTRIBUTE_DENSE ? tensor_to_public(cx, arena, attribute) : NULL;
    if (tensor)
        return (tensel_attribute){name, TENSEL_ATTRIBUTE_TENSOR, .tensor = tensor};
    Text text = {.arena = arena};
    attribute_write(&text, attribute);
    return (tensel_attribute){name, TENSEL_ATTRIBUTE_MLIR, {.string = text_string(&text)}, text.size};
}
