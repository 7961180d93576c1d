/* Sorts types into the classes that StableHLO knows. */
#include "dialect/type_set.h"

#include <math.h>
#include <string.h>

#include "dialect/extent.h"

static bool is_integer_width(int bits, int widest)
{
    return bits >= 2 && bits <= widest && (bits & (bits - 1)) == 0;
}

static TypeSet element_class(const Type *element)
{
    switch (element->kind) {
    case TYPE_INTEGER:
        if (element->signedness == UNSIGNED)
            return is_integer_width(element->bits, 64) ? OF_UNSIGNED : 0;
        if (element->signedness == SIGNLESS)
            return element->bits == 1 ? OF_BOOL : is_integer_width(element->bits, 64) ? OF_SIGNED : 0;
        return 0;
    case TYPE_INDEX: return OF_INDEX;
    case TYPE_FLOAT: return element->float_kind == FLOAT_TF32 ? 0 : OF_FLOAT;
    case TYPE_COMPLEX: return type_is_float(element->element) && element->bits >= 64 ? OF_COMPLEX : 0;
    case TYPE_QUANTIZED:
        if (!is_integer_width(element->bits, 32))
            return 0;
        return element->quantization.axis < 0 ? OF_QUANTIZED : OF_PER_AXIS;
    default: return 0;
    }
}

static bool has_one_bounded_dimension(const Type *tensor)
{
    Dims bounds = type_bounds(tensor);
    int dynamic = 0, bounded = 0;
    for (int i = 0; i < tensor->shape.count; i++) {
        dynamic += tensor->shape.at[i] == DYNAMIC;
        bounded += i < bounds.count && bounds.at[i] >= 0;
    }
    return dynamic == 1 && bounded == 1;
}

static int required_rank(TypeSet set)
{
    return set & RANK_0 ? 0 : set & RANK_1 ? 1 : set & RANK_2 ? 2 : -1;
}

static bool holds_tensor(TypeSet set, const Type *tensor)
{
    if (!(set & element_class(tensor->element)))
        return false;
    if (tensor->unranked)
        return set & OR_UNRANKED;
    if (required_rank(set) >= 0 && required_rank(set) != tensor->shape.count)
        return false;
    return !(set & STATIC) || type_is_static(tensor) || (set & OR_ONE_BOUNDED && has_one_bounded_dimension(tensor));
}

static bool starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

bool type_set_holds(TypeSet set, const Type *type)
{
    if (set & ANY_TYPE)
        return true;
    switch (type->kind) {
    case TYPE_TENSOR: return holds_tensor(set, type);
    case TYPE_TOKEN: return set & A_TOKEN;
    case TYPE_TUPLE:
        for (int i = 0; set & A_TUPLE && i < type->members.count; i++)
            if (!type_set_holds(A_VALUE, type->members.at[i]))
                return false;
        return set & A_TUPLE;
    case TYPE_OPAQUE:
        return (set & A_BUFFER && starts_with(type->text, "memref<")) ||
               (set & A_FUTURE && starts_with(type->text, "!stablehlo.future<"));
    default: return false;
    }
}

/* In the order of their bits. */
static const char *const MEMBER_NAMES[] = {"booleans",
                                           "signed integers",
                                           "unsigned integers",
                                           "indices",
                                           "floats",
                                           "complex numbers",
                                           "per-tensor quantized values",
                                           "per-axis quantized values",
                                           "a token",
                                           "a tuple",
                                           "a buffer",
                                           "a future"};

static void write_members(Text *text, TypeSet members)
{
    for (int bit = 0; bit < COUNT_OF(MEMBER_NAMES); bit++) {
        if (!(members >> bit & 1))
            continue;
        int left = __builtin_popcount(members >> bit) - 1;
        text_format(text, "%s%s", MEMBER_NAMES[bit], left > 1 ? ", " : left ? " or " : "");
    }
}

const char *type_set_text(Arena *arena, TypeSet set)
{
    Text text = {.arena = arena};
    TypeSet elements = set & (OF_ALL | OF_INDEX), others = set & A_VALUE & ~OF_ALL;
    if (elements) {
        text_append(&text, set & OR_ONE_BOUNDED ? "a static or singly bounded " : set & STATIC ? "a static " : "a ");
        if (required_rank(set) >= 0)
            text_format(&text, "rank-%d ", required_rank(set));
        else if (!(set & (STATIC | OR_UNRANKED)))
            text_append(&text, "ranked ");
        text_append(&text, "tensor of ");
        write_members(&text, elements);
        text_append(&text, others ? ", or " : "");
    }
    write_members(&text, others);
    return text_string(&text);
}

static const char *quantized_tensor_fault(const Quantization *quantization, const Type *tensor)
{
    for (int i = 0; i < quantization->count; i++) {
        if (!(quantization->scales[i] > 0) || isinf(quantization->scales[i]))
            return "a scale is not a positive finite number";
        if (quantization->zero_points[i] < quantization->storage_min ||
            quantization->zero_points[i] > quantization->storage_max)
            return "a zero point lies outside the range of the storage";
    }
    if (quantization->axis < 0 || tensor->unranked)
        return NULL;
    if (quantization->axis >= tensor->shape.count)
        return "the quantized dimension lies beyond the rank";
    if (!extents_agree(tensor->shape.at[quantization->axis], quantization->count))
        return "the number of scales is not the size of the quantized dimension";
    return NULL;
}

const char *tensor_type_fault(const Type *tensor)
{
    Dims bounds = type_bounds(tensor);
    if (bounds.count && bounds.count != tensor->shape.count)
        return "the number of bounds is not the rank";
    for (int i = 0; i < bounds.count; i++)
        if (bounds.at[i] >= 0 && tensor->shape.at[i] != DYNAMIC)
            return "a static dimension has a bound";
    return type_is_quantized(tensor) ? quantized_tensor_fault(&tensor->element->quantization, tensor) : NULL;
}
