/* The rules of control flow, tuples, and the ops that apply a region to scalars. */
#include "dialect/rule.h"

Status rule_identity(Inference *in)
{
    return give_all(in, operand_types(in));
}

Status rule_tuple(Inference *in)
{
    return give_all(in, TYPES(type_tuple(in->cx, operand_types(in))));
}

Status rule_get_tuple_element(Inference *in)
{
    Types members = operand_type(in, 0)->members;
    int64_t index = op_integer(in->op, "index", 0);
    REQUIRE(in, index < members.count, "takes element %" PRId64 " from a tuple of %d", index, members.count);
    return give_all(in, TYPES(members.at[index]));
}

Status rule_branches(Inference *in)
{
    if (in->op->kind == OP_CASE)
        TRY(expect_element(in, "an index", operand_type(in, 0), type_i32(in->cx)));
    Types common = returned_types(in, 0);
    for (int i = 0; i < in->op->region_count; i++) {
        TRY(expect_region(in, "branch", i, NO_TYPES, in->results));
        TRY(expect_region(in, "branch", i, NO_TYPES, common));
        Types returned = returned_types(in, i);
        for (int j = 0; j < common.count; j++)
            common.at[j] = types_join(in->cx, in->arena, common.at[j], returned.at[j]);
    }
    return give_all(in, common);
}

Status rule_while(Inference *in)
{
    Types carried = operand_types(in);
    TRY(expect_region(in, "condition", 0, carried, TYPES(type_scalar(in->cx, type_bool(in->cx)))));
    TRY(expect_region(in, "body", 1, carried, carried));
    return give_all(in, carried);
}

/* We keep a future as its text. */
static const Type *future_of(const Inference *in, const Type *type)
{
    const char *text = arena_format(in->arena, "!stablehlo.future<%s>", type_text(in->cx, type));
    return type_opaque_of(in->cx, text, NO_TYPES);
}

Status rule_async_start(Inference *in)
{
    Dims allowed = DIMS(OP_ALL_GATHER, OP_ALL_REDUCE, OP_ALL_TO_ALL, OP_COLLECTIVE_BROADCAST, OP_COLLECTIVE_PERMUTE,
                        OP_REDUCE_SCATTER, OP_SLICE, OP_DYNAMIC_SLICE, OP_DYNAMIC_UPDATE_SLICE);
    const Block *body = op_body(in->op, 0);
    REQUIRE(in,
            body->first->next == body->last && dims_contain(allowed, body->first->kind) &&
                body->first->results.count == 1,
            "must hold one collective or slice of one result, and then return");
    const Type *result = op_result(body->first)->type;
    TRY(expect_region(in, "body", 0, operand_types(in), TYPES(result)));
    return give_all(in, TYPES(future_of(in, result)));
}

Status rule_async_done(Inference *in)
{
    return expect_types(in, "operand", operand_types(in), TYPES(future_of(in, declared_type(in, 0))));
}

Status rule_reduce(Inference *in)
{
    Dims input, dimensions = op_dims(in->op, "dimensions");
    TRY(reduction_inputs(in, &input));
    TRY(expect_axes(in, "'dimensions'", dimensions, input.count));
    Dims kept = dims_pick(in->arena, input, dims_complement(in->arena, input.count, dimensions));
    return give_reduced(in, 0, in->results.count, kept);
}

/* A scalar for each operand, `copies` times in a row. */
static Types operand_scalars(const Inference *in, int copies)
{
    int count = copies * in->op->operands.count;
    Types scalars = {NEW_ARRAY(in->arena, const Type *, count), count};
    for (int i = 0; i < count; i++)
        scalars.at[i] = type_scalar(in->cx, operand_element(in, i / copies));
    return scalars;
}

Status rule_map(Inference *in)
{
    Dims extents, dimensions = op_dims(in->op, "dimensions");
    TRY(common_shape(in, 0, in->op->operands.count, &extents));
    REQUIRE(in, dimensions.count == extents.count && dims_is_identity(dimensions),
            "maps over dimensions %s; expected all %d in order", dims_text(in->arena, dimensions), extents.count);
    TRY(expect_region(in, "body", 0, operand_scalars(in, 1), TYPES(type_scalar(in->cx, declared_element(in, 0)))));
    return give(in, 0, extents, declared_element(in, 0));
}

Status rule_sort(Inference *in)
{
    Dims extents;
    int64_t dimension = op_integer(in->op, "dimension", -1);
    TRY(expect_count(in, "results", in->results.count, in->op->operands.count));
    TRY(common_shape(in, 0, in->op->operands.count, &extents));
    REQUIRE(in, dimension >= -extents.count && dimension < extents.count,
            "sorts along dimension %" PRId64 ", but the rank is %d", dimension, extents.count);
    TRY(expect_region(in, "comparator", 0, operand_scalars(in, 2), TYPES(type_scalar(in->cx, type_bool(in->cx)))));
    for (int i = 0; i < in->results.count; i++)
        TRY(give(in, i, extents, operand_element(in, i)));
    return STATUS_OK;
}
