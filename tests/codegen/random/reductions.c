/* Random reductions and sorts. */
#include <math.h>

#include "codegen/random/generator.h"

OpKind any_combiner(Generator *generator, const Type *element, int64_t count)
{
    static const OpKind ON_INTEGERS[] = {OP_ADD, OP_ADD, OP_MULTIPLY, OP_AND, OP_OR, OP_XOR, OP_MAXIMUM, OP_MINIMUM};
    if (type_is_complex(element))
        return OP_ADD;
    if (!type_is_float(element))
        return ONE_OF(generator, ON_INTEGERS);
    bool sums_exactly = (count + 1) * SMALL <= INT64_C(2) << float_format(element->float_kind)->mantissa_bits;
    if (sums_exactly && !one_in(generator, 3))
        return OP_ADD;
    return one_in(generator, 2) ? OP_MAXIMUM : OP_MINIMUM;
}

Value *neutral_value(Generator *generator, OpKind combiner, const Type *element)
{
    const Type *type = shaped(generator, NO_DIMS, element);
    if (combiner != OP_MAXIMUM && combiner != OP_MINIMUM)
        return build_splat_integer(generator->builder, type, combiner == OP_AND ? -1 : combiner == OP_MULTIPLY);
    if (type_is_float(element))
        return build_splat(generator->builder, type, combiner == OP_MAXIMUM ? -INFINITY : INFINITY);
    int64_t lowest = type_is_unsigned(element) ? 0 : INT64_MIN >> (64 - element->bits);
    return build_splat_integer(generator->builder, type, combiner == OP_MAXIMUM ? lowest : ~lowest);
}

/* The region's arguments are scalars of these element types. */
static Builder enter_scalar_body(Generator *generator, Op *op, int region, Types elements)
{
    Types scalars = {NEW_ARRAY(generator->arena, const Type *, elements.count), elements.count};
    for (int i = 0; i < elements.count; i++)
        scalars.at[i] = shaped(generator, NO_DIMS, elements.at[i]);
    return builder_at_end(generator->builder, build_block(generator->builder, op, region, scalars));
}

void add_combining_body(Generator *generator, Op *op, int region, OpKind combiner, const Type *element)
{
    Builder body = enter_scalar_body(generator, op, region, TYPES(element, element));
    Value **pair = body.block->arguments.at;
    build_return(&body, VALUES(combiner == OP_RETURN ? pair[1] : build_binary(&body, combiner, pair[0], pair[1])));
}

static Dims any_reduced_axes(Generator *generator, const Value *x)
{
    int rank = value_rank(x);
    return any_axes(generator, rank, (int)(rank && one_in(generator, 2) ? 1 : between(generator, 0, rank)));
}

void add_reduce(Generator *generator)
{
    Value *x = made_small(generator, any_value(generator));
    Dims axes = any_reduced_axes(generator, x);
    OpKind combiner =
        any_combiner(generator, x->type->element, dims_product(dims_pick(generator->arena, value_shape(x), axes)));
    Value *reduced =
        build_reduce(generator->builder, combiner, x, neutral_value(generator, combiner, x->type->element), axes);
    offer(generator, reduced);
    /* As in a softmax, the result often meets the input again. */
    if (!type_is_bool(x->type) && one_in(generator, 3)) {
        Dims kept = dims_complement(generator->arena, value_rank(x), axes);
        Value *spread = build_broadcast(generator->builder, made_small(generator, reduced), value_shape(x), kept);
        offer(generator, build_binary(generator->builder, OP_SUBTRACT, x, spread));
    }
}

/* The extreme element and the lowest index that has it, in one variadic reduce. */
void add_argmax(Generator *generator)
{
    Context *cx = generator->cx;
    Value *x = with_an_axis(generator, any_ordered_value(generator));
    const Type *element = x->type->element, *index = plain_i32(generator);
    int64_t axis = between(generator, 0, value_rank(x) - 1);
    Dims shape =
        dims_pick(generator->arena, value_shape(x), dims_complement(generator->arena, value_rank(x), DIMS(axis)));
    bool greatest = one_in(generator, 2);
    Value *indices = build_iota(generator->builder, shaped(generator, value_shape(x), index), axis);
    Value *extreme = neutral_value(generator, greatest ? OP_MAXIMUM : OP_MINIMUM, element);
    Op *reduce =
        build_op(generator->builder, OP_REDUCE, VALUES(x, indices, extreme, neutral_value(generator, OP_ADD, index)),
                 TYPES(shaped(generator, shape, element), shaped(generator, shape, index)),
                 attribute_dictionary(cx, FIELDS({"dimensions", attribute_dims(cx, DIMS(axis))})), 1);

    Builder body = enter_scalar_body(generator, reduce, 0, TYPES(element, index, element, index));
    Value **at = body.block->arguments.at;
    Value *wins = build_compare(&body, greatest ? "GT" : "LT", at[0], at[2]),
          *ties = build_compare(&body, "EQ", at[0], at[2]);
    Value *wins_tie = build_binary(&body, OP_AND, ties, build_compare(&body, "LT", at[1], at[3]));
    Value *value = build_select(&body, wins, at[0], at[2]);
    build_return(&body, VALUES(value, build_select(&body, build_binary(&body, OP_OR, wins, wins_tie), at[1], at[3])));
    offer(generator, reduce->results.at[0]);
    offer(generator, reduce->results.at[1]);
}

void add_sort(Generator *generator)
{
    Context *cx = generator->cx;
    Value *keys = with_an_axis(generator, any_ordered_value(generator));
    Value *operands[] = {keys, value_of(generator, value_shape(keys), any_integer_element(generator))};
    Value *captured = one_in(generator, 6) ? value_of(generator, NO_DIMS, type_bool(cx)) : NULL;
    Values sorted = {operands, (int)between(generator, 1, 2)};
    const Attribute *axis = attribute_i64(cx, between(generator, -1, value_rank(keys) - 1));
    Op *sort =
        build_op(generator->builder, OP_SORT, sorted, values_types(generator->arena, sorted),
                 attribute_dictionary(cx, FIELDS({"dimension", axis}, {"is_stable", attribute_bool(cx, true)})), 1);

    const Type *key = keys->type->element, *other = operands[1]->type->element;
    Builder body =
        enter_scalar_body(generator, sort, 0, (Types){(const Type *[]){key, key, other, other}, 2 * sorted.count});
    Value **at = body.block->arguments.at;
    Value *before = build_compare(&body, one_in(generator, 2) ? "LT" : "GT", at[0], at[1]);
    if (sorted.count == 2 && one_in(generator, 3)) {
        Value *ties = build_compare(&body, "EQ", at[0], at[1]);
        before = build_select(&body, ties, build_compare(&body, "LT", at[2], at[3]), before);
    }
    if (captured)
        before = build_select(&body, captured, before, build_compare(&body, "GT", at[0], at[1]));
    build_return(&body, VALUES(before));

    /* A top-k reads only the start of each row. */
    Dims wanted = dims_copy(generator->arena, value_shape(keys));
    for (int i = 0; i < wanted.count && one_in(generator, 3); i++)
        wanted.at[wanted.count - 1 - i] = min64(wanted.at[wanted.count - 1 - i], between(generator, 1, 8));
    for (int i = 0; i < sorted.count; i++)
        offer(generator, build_slice(generator->builder, sort->results.at[i], dims_new(generator->arena, wanted.count),
                                     wanted, NO_DIMS));
}

/* Its comparator is no order. */
void add_lawless_sort(Generator *generator)
{
    static const char *const DIRECTIONS[] = {"NE", "EQ", "GE", "LT"};
    Value *x = with_an_axis(generator, any_ordered_value(generator));
    Op *sort = build_op(generator->builder, OP_SORT, VALUES(x), TYPES(x->type), NULL, 1);
    Builder body = enter_scalar_body(generator, sort, 0, TYPES(x->type->element, x->type->element));
    Value **pair = body.block->arguments.at;
    Value *other = one_in(generator, 2) ? pair[1] : build_binary(&body, OP_MULTIPLY, pair[0], pair[1]);
    build_return(&body, VALUES(build_compare(&body, ONE_OF(generator, DIRECTIONS), pair[0], other)));
    add_result(generator, op_result(sort), UNSPECIFIED);
}

void add_map(Generator *generator)
{
    Context *cx = generator->cx;
    Value *x = made_small(generator, any_value(generator)), *y = made_small(generator, value_like(generator, x));
    const Attribute *axes = attribute_dims(cx, dims_range(generator->arena, 0, value_rank(x)));
    Op *map = build_op(generator->builder, OP_MAP, VALUES(x, y), TYPES(x->type),
                       attribute_dictionary(cx, FIELDS({"dimensions", axes})), 1);
    add_combining_body(generator, map, 0, any_combiner(generator, x->type->element, 2), x->type->element);
    offer(generator, op_result(map));
}
