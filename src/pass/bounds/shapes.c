/* Reads operands that list sizes, and bounds their elements by following how each was computed. */
#include <math.h>

#include "pass/bounds/padded.h"
#include "pass/general/match.h"

/* A query visits at most two to this power ops. */
enum { DEEPEST_ARITHMETIC = 12 };

typedef struct {
    Value *tensor;
    int64_t index;
} Element;

typedef struct {
    double least, most;
} Interval;

static bool keeps_sizes(const Op *convert)
{
    const Type *from = op_operand(convert, 0)->type, *to = op_result(convert)->type;
    return type_is_integer(from) && !type_is_unsigned(from) && !type_is_unsigned(to) && to->element->bits >= 32;
}

/* Goes back through ops that only move the element. */
static Element origin(const Padder *padder, Element element)
{
    for (const Op *op; (op = element.tensor->op) && !map_get(&padder->bounds, element.tensor);) {
        int operand = 0;
        if (op->kind == OP_CONCATENATE && value_rank(element.tensor) == 1)
            while (element.index >= value_shape(op_operand(op, operand)).at[0])
                element.index -= value_shape(op_operand(op, operand++)).at[0];
        else if (op->kind == OP_SLICE && value_rank(element.tensor) == 1)
            element.index = op_dims(op, "start_indices").at[0] + element.index * op_dims(op, "strides").at[0];
        else if (op->kind == OP_BROADCAST_IN_DIM && type_element_count(op_operand(op, 0)->type) == 1)
            element.index = 0;
        else if (op->kind != OP_RESHAPE && !(op->kind == OP_CONVERT && keeps_sizes(op)))
            break;
        element.tensor = op_operand(op, operand);
    }
    return element;
}

static Interval combine(int kind, Interval a, Interval b)
{
    bool natural = a.least >= 0 && b.least >= 0 && isfinite(a.most + b.most);
    switch (kind) {
    case OP_ADD: return (Interval){a.least + b.least, a.most + b.most};
    case OP_SUBTRACT: return (Interval){a.least - b.most, a.most - b.least};
    case OP_MAXIMUM: return (Interval){fmax(a.least, b.least), fmax(a.most, b.most)};
    case OP_MINIMUM: return (Interval){fmin(a.least, b.least), fmin(a.most, b.most)};
    case OP_SELECT: return (Interval){fmin(a.least, b.least), fmax(a.most, b.most)};
    default: break;
    }
    if (kind == OP_MULTIPLY && natural)
        return (Interval){a.least * b.least, a.most * b.most};
    if (kind == OP_DIVIDE && b.least > 0 && isfinite(b.most))
        return (Interval){trunc(a.least / (a.least < 0 ? b.least : b.most)), trunc(fmax(a.most, 0) / b.least)};
    return (Interval){-INFINITY, INFINITY};
}

static Interval interval_of(const Padder *padder, Element element, int depth)
{
    element = origin(padder, element);
    const Attribute *constant = known_elements(element.tensor);
    const int64_t *bound = map_get(&padder->bounds, element.tensor);
    if (constant) {
        double value = (double)attribute_integer_at(constant, element.index);
        return (Interval){value, value};
    }
    if (bound)
        return (Interval){0, (double)*bound};
    const Op *op = element.tensor->op;
    if (!op || !depth || !(op->traits & TRAIT_ELEMENTWISE) || op->operands.count < 2)
        return (Interval){-INFINITY, INFINITY};

    Interval operands[3] = {{0}};
    for (int i = op->kind == OP_SELECT; i < op->operands.count && i < COUNT_OF(operands); i++) {
        Value *operand = op_operand(op, i);
        operands[i] = interval_of(padder, (Element){operand, value_rank(operand) ? element.index : 0}, depth - 1);
    }
    if (op->kind == OP_CLAMP)
        return combine(OP_MINIMUM, combine(OP_MAXIMUM, operands[0], operands[1]), operands[2]);
    return combine(op->kind, operands[op->kind == OP_SELECT], operands[1 + (op->kind == OP_SELECT)]);
}

ListedSize listed_size(Padder *padder, Value *list, int64_t index)
{
    Builder *builder = &padder->builder;
    Element element = origin(padder, (Element){list, index});
    Value *scalar = element.tensor;
    if (value_rank(scalar)) {
        Value *flat = build_reshape(builder, scalar, DIMS(type_element_count(scalar->type)));
        scalar = build_reshape(
            builder, build_slice(builder, flat, DIMS(element.index), DIMS(element.index + 1), NO_DIMS), NO_DIMS);
    }
    Interval interval = interval_of(padder, element, DEEPEST_ARITHMETIC);
    return (ListedSize){as_size(padder, scalar), interval.least, interval.most};
}

Status read_shape(Padder *padder, Value *shape, int64_t most, Padded *result, Dims *bounds)
{
    const Type *declared = op_result(padder->op)->type;
    Dims extents = type_extents(padder->builder.scratch, declared);
    ListedSize *listed = NEW_ARRAY(padder->builder.scratch, ListedSize, extents.count);
    double fixed = 1;
    for (int axis = 0; axis < extents.count; axis++) {
        listed[axis] = listed_size(padder, shape, axis);
        fixed *= listed[axis].least == listed[axis].most ? fmax(listed[axis].most, 1) : 1;
    }
    *bounds = dims_new(padder->builder.scratch, extents.count);
    for (int axis = 0; axis < extents.count; axis++) {
        bool is_known = listed[axis].least == listed[axis].most && listed[axis].most >= 0;
        double bound = is_known ? listed[axis].most : fmin(listed[axis].most, (double)extent_limit(extents.at[axis]));
        if (bound > INT32_MAX && most >= 0 && !is_known)
            bound = floor((double)most / fixed);
        if (bound > INT32_MAX)
            return refuse_open_result(padder, declared);
        bounds->at[axis] = (int64_t)fmax(bound, 0);
        if (is_known)
            continue;
        result->sizes[axis] = listed[axis].size.value;
        expect_within(padder, listed[axis].size, size_constant(padder, bounds->at[axis]));
    }
    return dims_product(*bounds) > INT32_MAX ? refuse_open_result(padder, declared) : STATUS_OK;
}
