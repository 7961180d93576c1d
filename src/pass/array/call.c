/* Checked access to the operands and attributes of the op being lowered. */
#include <string.h>

#include "pass/array/family.h"
#include "pass/array/walk.h"
#include "pass/general/match.h"

/* Sizes and paddings of every axis fit, and so do the sizes of a split. */
enum { LONGEST_CONSTANT_LIST = 1 << 16 };

#define MOST_ELEMENTS (INT64_C(1) << 40)

void refuse(const Call *call, const char *format, ...)
{
    Text message = {.arena = call->scratch};
    va_list arguments;
    va_start(arguments, format);
    text_format_list(&message, format, arguments);
    va_end(arguments);
    for (int i = 0; call->bounds && i < call->operands.count && !strstr(text_string(&message), "on the data"); i++)
        if (call->bounds[i].size)
            text_format(&message,
                        " (the size of operand %d along axis %d depends on the data, and counts as its limit)", i,
                        call->bounds[i].axis);
    Op located = *call->op;
    located.loc = call->builder->loc; /* with the calls that led here */
    op_error(call->cx, &located, "%s", text_string(&message));
    longjmp(call->walk->escape, 1);
}

void must(const Call *call, Status status)
{
    if (status != STATUS_OK)
        longjmp(call->walk->escape, 1);
}

bool is_tfl(const Call *call)
{
    return strncmp(call->name, "tfl.", 4) == 0;
}

const Type *result_element(const Call *call, int index)
{
    EXPECT(call, index < call->elements.count, "has %d results; expected more", call->elements.count);
    const Type *element = call->elements.at[index];
    EXPECT(call, element->kind <= TYPE_QUANTIZED, "gives %s, which is not supported", type_text(call->cx, element));
    return element;
}

void give_result(Call *call, int index, Value *value)
{
    if (index < call->results.count)
        call->results.at[index] = value;
}

Value *operand(const Call *call, int index)
{
    EXPECT(call, index >= 0 && index < call->operands.count, "has %d operands; expected more", call->operands.count);
    Value *value = call->operands.at[index];
    const Type *type = value->type;
    EXPECT(call, type->kind == TYPE_TENSOR && type_is_static(type) && type->element->kind <= TYPE_QUANTIZED,
           "has operand %d of type %s, which is not supported", index, type_text(call->cx, type));
    checked_shape(call, type->shape);
    return value;
}

Value *operand_of_rank(const Call *call, int index, int least, int most)
{
    Value *value = operand(call, index);
    int rank = value_rank(value);
    EXPECT(call, rank >= least && rank <= most, "has operand %d of rank %d; expected %s%d", index, rank,
           least == most  ? ""
           : rank < least ? "at least "
                          : "at most ",
           rank < least ? least : most);
    return value;
}

Value *optional_operand(const Call *call, int index)
{
    bool present = index < call->operands.count && call->operands.at[index]->type->kind == TYPE_TENSOR;
    return present ? operand(call, index) : NULL;
}

static Value *operand_of_kind(const Call *call, int index, bool (*matches)(const Type *type), const char *kind)
{
    Value *value = operand(call, index);
    EXPECT(call, matches(value->type), "has operand %d of type %s; expected %s", index,
           type_text(call->cx, value->type), kind);
    return value;
}

Value *index_operand(const Call *call, int index)
{
    return operand_of_kind(call, index, type_is_integer, "integers");
}

Value *float_operand(const Call *call, int index)
{
    return operand_of_kind(call, index, type_is_float, "floats");
}

Value *scalar_operand(const Call *call, int index)
{
    Value *value = operand(call, index);
    EXPECT(call, type_element_count(value->type) == 1, "has operand %d of type %s; expected one element", index,
           type_text(call->cx, value->type));
    return settled(call, build_reshape(call->builder, value, NO_DIMS));
}

Term operand_term(const Call *call, int index)
{
    return term(call->builder, operand(call, index));
}

static const Attribute *constant_elements(const Call *call, int index, Value *value)
{
    const Attribute *dense = known_elements(settled(call, value));
    EXPECT(call, dense, "needs operand %d to follow from constants and the shapes of the inputs", index);
    return dense;
}

Dims constant_integers(const Call *call, int index)
{
    Value *value = index_operand(call, index);
    int64_t count = type_element_count(value->type);
    EXPECT(call, count <= LONGEST_CONSTANT_LIST, "has too many elements in operand %d", index);
    return count ? attribute_integers(call->scratch, constant_elements(call, index, value)) : NO_DIMS;
}

int64_t constant_integer(const Call *call, int index)
{
    scalar_operand(call, index);
    return constant_integers(call, index).at[0];
}

double constant_number(const Call *call, int index)
{
    const Attribute *dense = constant_elements(call, index, scalar_operand(call, index));
    return type_is_float(dense->type) ? attribute_float_at(dense, 0) : (double)constant_integer(call, index);
}

Dims constant_shape(const Call *call, int index)
{
    return checked_shape(call, constant_integers(call, index));
}

int checked_axis(const Call *call, int64_t axis, int rank)
{
    EXPECT(call, axis >= -rank && axis < rank, "names axis %" PRId64 " of %d", axis, rank);
    return (int)(axis < 0 ? axis + rank : axis);
}

int axis_operand(const Call *call, int index, int rank)
{
    return checked_axis(call, constant_integer(call, index), rank);
}

Dims checked_shape(const Call *call, Dims shape)
{
    bool fits = shape.count <= MAX_RANK;
    int64_t count = 1; /* as if no axis were empty, so that any product of sizes is safe */
    for (int i = 0; fits && i < shape.count; i++) {
        fits = shape.at[i] >= 0 && shape.at[i] <= INT32_MAX && shape.at[i] <= MOST_ELEMENTS / count;
        count *= fits ? max64(shape.at[i], 1) : 1;
    }
    EXPECT(call, fits, "needs a tensor of shape %s, which cannot be made", dims_text(call->scratch, shape));
    return shape;
}

void expect_same_shape(const Call *call, Dims found, Dims expected)
{
    EXPECT(call, dims_equal(found, expected), "has an operand of shape %s; expected %s",
           dims_text(call->scratch, found), dims_text(call->scratch, expected));
}

const Attribute *find_attribute(const Call *call, const char *name)
{
    for (; *name; name += *name == '|') {
        size_t length = strcspn(name, "|");
        const Attribute *found = attribute_field(call->attributes, intern_bytes(call->cx, (Bytes){name, length}));
        if (found)
            return found;
        name += length;
    }
    return NULL;
}

static void expect_kind(const Call *call, const char *name, bool fits, const char *kind)
{
    EXPECT(call, fits, "has an attribute '%s' that is not %s", name, kind);
}

int64_t integer_attribute(const Call *call, const char *name, int64_t otherwise)
{
    const Attribute *found = find_attribute(call, name);
    expect_kind(call, name, !found || found->kind == ATTRIBUTE_INTEGER, "an integer");
    return found ? found->integer : otherwise;
}

double float_attribute(const Call *call, const char *name, double otherwise)
{
    const Attribute *found = find_attribute(call, name);
    expect_kind(call, name, !found || found->kind == ATTRIBUTE_FLOAT, "a float");
    return found ? attribute_float_value(found) : otherwise;
}

Dims integers_attribute(const Call *call, const char *name)
{
    const Attribute *found = find_attribute(call, name);
    if (!found)
        return NO_DIMS;
    bool fits = found->kind == ATTRIBUTE_LIST || (found->kind == ATTRIBUTE_ARRAY && type_is_integer(found->type));
    for (int i = 0; found->kind == ATTRIBUTE_LIST && i < found->count; i++)
        fits &= found->items[i]->kind == ATTRIBUTE_INTEGER;
    expect_kind(call, name, fits, "a list of integers");
    return attribute_integers(call->scratch, found);
}

int word_attribute(const Call *call, const char *name, const char *words)
{
    const Attribute *found = find_attribute(call, name);
    if (!found)
        return 0;
    bool opaque = found->kind == ATTRIBUTE_OPAQUE;
    expect_kind(call, name, opaque || found->kind == ATTRIBUTE_STRING || found->kind == ATTRIBUTE_ENUM, "a word");
    Bytes word = found->bytes;
    const char *space = opaque ? memchr(word.at, ' ', word.size) : NULL;
    if (space && word.at[word.size - 1] == '>') /* #dialect<enumeration WORD> */
        word = (Bytes){space + 1, (size_t)(word.at + word.size - space - 2)};
    int position = 0;
    for (const char *at = words; *at; at += *at == '|', position++) {
        size_t length = strcspn(at, "|");
        if (length == word.size && memcmp(at, word.at, length) == 0)
            return position;
        at += length;
    }
    refuse(call, "has %s = %s; expected one of %s", name, attribute_text(call->cx, found), words);
}
