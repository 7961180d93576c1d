/* The constraints that many ops share. */
#include "dialect/rule.h"

#include <string.h>

Status rule_none(Inference *in)
{
    (void)in;
    return STATUS_OK;
}

bool operand_constant(const Inference *in, int index, Dims *elements)
{
    const Attribute *constant = value_constant(op_operand(in->op, index));
    /* In a graph region the constant may not have been verified yet. */
    if (!constant || constant->type != operand_type(in, index))
        return false;
    *elements = attribute_integers(in->arena, constant);
    return true;
}

Status operand_shape(Inference *in, int index, Dims *extents)
{
    Dims sizes;
    *extents = declared_extents(in, 0);
    TRY(expect_count(in, "sizes in its shape operand", type_element_count(operand_type(in, index)), extents->count));
    if (!operand_constant(in, index, &sizes))
        return STATUS_OK;
    TRY(expect_sizes(in, "output sizes", sizes));
    TRY(expect_shape(in, "a result", *extents, sizes));
    *extents = sizes;
    return STATUS_OK;
}

Status common_shape(Inference *in, int first, int end, Dims *extents)
{
    *extents = operand_extents(in, first);
    for (int i = first + 1; i < end; i++) {
        TRY(expect_shape(in, "an operand", operand_extents(in, i), *extents));
        *extents = shapes_meet(in->arena, *extents, operand_extents(in, i));
    }
    return STATUS_OK;
}

Status resize_extent(Inference *in, int64_t *extent, WideSize size)
{
    if (*extent == DYNAMIC)
        return STATUS_OK;
    REQUIRE(in, size >= 0, "would have a dimension of negative size");
    REQUIRE(in, size < INT64_MAX, "would have a dimension too large for 64 bits");
    *extent = extent_like(*extent, (int64_t)size);
    return STATUS_OK;
}

Types returned_types(const Inference *in, int region)
{
    return values_types(in->arena, op_body(in->op, region)->last->operands);
}

Status give(Inference *in, int index, Dims extents, const Type *element)
{
    in->results.at[index] = type_of_extents(in->cx, in->arena, extents, element);
    return STATUS_OK;
}

Status give_all(Inference *in, Types types)
{
    TRY(expect_count(in, "results", in->results.count, types.count));
    for (int i = 0; i < types.count; i++)
        in->results.at[i] = types.at[i];
    return STATUS_OK;
}

Status expect_count(Inference *in, const char *what, int64_t found, int64_t expected)
{
    REQUIRE(in, found == expected, "has %" PRId64 " %s; expected %" PRId64, found, what, expected);
    return STATUS_OK;
}

Status expect_axis(Inference *in, const char *what, int64_t axis, int rank)
{
    REQUIRE(in, axis >= 0 && axis < rank, "names dimension %" PRId64 " in %s, but the rank is %d", axis, what, rank);
    return STATUS_OK;
}

Status expect_axes(Inference *in, const char *what, Dims axes, int rank)
{
    for (int i = 0; i < axes.count; i++) {
        TRY(expect_axis(in, what, axes.at[i], rank));
        REQUIRE(in, dims_find(axes, axes.at[i]) == i, "names dimension %" PRId64 " twice in %s", axes.at[i], what);
    }
    return STATUS_OK;
}

Status expect_shape(Inference *in, const char *what, Dims found, Dims expected)
{
    REQUIRE(in, shapes_agree(found, expected), "has %s of shape %s; expected %s", what, extents_text(in->arena, found),
            extents_text(in->arena, expected));
    return STATUS_OK;
}

Status expect_sizes(Inference *in, const char *what, Dims sizes)
{
    for (int i = 0; i < sizes.count; i++)
        REQUIRE(in, sizes.at[i] >= 0, "has %s %s; expected none below 0", what, dims_text(in->arena, sizes));
    return STATUS_OK;
}

Status expect_window(Inference *in, const char *what, Dims window, Dims whole)
{
    bool fits = window.count == whole.count;
    for (int i = 0; fits && i < window.count; i++)
        fits = window.at[i] <= extent_limit(whole.at[i]);
    REQUIRE(in, fits, "has %s of shape %s, which does not fit into %s", what, extents_text(in->arena, window),
            extents_text(in->arena, whole));
    return STATUS_OK;
}

Status expect_element(Inference *in, const char *what, const Type *found, const Type *expected)
{
    REQUIRE(in, type_element(found) == type_element(expected), "has %s of element type %s; expected %s", what,
            type_text(in->cx, type_element(found)), type_text(in->cx, type_element(expected)));
    return STATUS_OK;
}

Status expect_baseline(Inference *in, const char *what, const Type *found, const Type *expected)
{
    const Quantization *a = &type_element(found)->quantization, *b = &type_element(expected)->quantization;
    if (type_is_quantized(found) && a->storage == b->storage && a->expressed == b->expressed &&
        a->storage_min == b->storage_min && a->storage_max == b->storage_max && a->axis == b->axis)
        return STATUS_OK;
    return expect_element(in, what, found, expected);
}

Status expect_one_baseline(Inference *in)
{
    for (int i = 1; i < in->op->operands.count; i++)
        TRY(expect_baseline(in, "an operand", operand_type(in, i), operand_type(in, 0)));
    for (int i = 0; i < in->results.count; i++)
        TRY(expect_baseline(in, "a result", declared_type(in, i), operand_type(in, 0)));
    return STATUS_OK;
}

static Status expect_types_of(Inference *in, const char *owner, const char *what, Types found, Types expected)
{
    const char *space = *owner ? " " : "";
    REQUIRE(in, found.count == expected.count, "has %d %s%s%ss; expected %d", found.count, owner, space, what,
            expected.count);
    for (int i = 0; i < found.count; i++)
        REQUIRE(in, types_agree(in->arena, found.at[i], expected.at[i]), "has %s%s%s %d of type %s; expected %s", owner,
                space, what, i, type_text(in->cx, found.at[i]), type_text(in->cx, expected.at[i]));
    return STATUS_OK;
}

Status expect_types(Inference *in, const char *what, Types found, Types expected)
{
    return expect_types_of(in, "", what, found, expected);
}

Status expect_body(Inference *in, int region, int terminator)
{
    const Block *block = op_body(in->op, region);
    REQUIRE(in, block && !block->next, "has %s in region %d; expected one", block ? "several blocks" : "no block",
            region);
    REQUIRE(in, block->last && block->last->kind == terminator, "does not end region %d with '%s'", region,
            in->cx->ops[terminator].name);
    return STATUS_OK;
}

Status expect_region(Inference *in, const char *what, int region, Types arguments, Types returned)
{
    TRY(expect_types_of(in, what, "argument", values_types(in->arena, op_body(in->op, region)->arguments), arguments));
    return expect_types_of(in, what, "result", returned_types(in, region), returned);
}

static bool is_promotable(const Type *from, const Type *to)
{
    return from->kind == to->kind && type_is_bool(from) == type_is_bool(to) && from->bits <= to->bits &&
           from->quantization.expressed == to->quantization.expressed;
}

Status expect_reducer(Inference *in, int region, Types inputs, Types *accumulators)
{
    int count = inputs.count;
    Values arguments = op_body(in->op, region)->arguments;
    TRY(expect_count(in, "body arguments", arguments.count, 2 * (int64_t)count));
    Types scalars = {NEW_ARRAY(in->arena, const Type *, arguments.count), arguments.count};
    for (int i = 0; i < count; i++) {
        const Type *type = arguments.at[i]->type;
        REQUIRE(in, type_set_holds(OF_MOST, type) && is_promotable(inputs.at[i]->element, type->element),
                "has body argument %d of type %s; expected a tensor of %s or of a wider type of its kind", i,
                type_text(in->cx, type), type_text(in->cx, inputs.at[i]->element));
        scalars.at[i] = scalars.at[count + i] = type_scalar(in->cx, type->element);
    }
    *accumulators = (Types){scalars.at, count};
    return expect_region(in, "body", region, scalars, *accumulators);
}

Status give_reduced(Inference *in, int region, int count, Dims extents)
{
    Types accumulators;
    TRY(expect_reducer(in, region, (Types){operand_types(in).at, count}, &accumulators));
    for (int i = 0; i < count; i++)
        TRY(give(in, i, extents, accumulators.at[i]->element));
    return STATUS_OK;
}

Status reduction_inputs(Inference *in, Dims *extents)
{
    int count = in->results.count;
    REQUIRE(in, count > 0, "has no result");
    TRY(expect_count(in, "operands", in->op->operands.count, 2 * (int64_t)count));
    for (int i = 0; i < count; i++) {
        TRY(expect_shape(in, "an initial value", operand_extents(in, count + i), NO_DIMS));
        TRY(expect_element(in, "an initial value", operand_type(in, count + i), operand_type(in, i)));
    }
    return common_shape(in, 0, count, extents);
}
