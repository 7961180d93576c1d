/* The rules of CHLO's ops, beyond the element-wise ones that it shares with StableHLO. */
#include "dialect/stablehlo/rules/contraction.h"

/* The extent of a dimension that either side may stretch to. */
static bool stretch(int64_t *extent, int64_t other)
{
    if (*extent == 1 || other == 1 || *extent == other) {
        *extent = *extent == 1 ? other : *extent;
        return true;
    }
    if (extent_is_static(*extent) && extent_is_static(other))
        return false;
    /* An unknown size may turn out to be 1, so only a known one decides. */
    *extent = extent_is_static(*extent) || extent_is_static(other) ? max64(*extent, other) : min64(*extent, other);
    return true;
}

/* As in NumPy, unless `dimensions` says where those of the operand of lower rank go. */
static Status give_broadcast(Inference *in, const Attribute *dimensions, const Type *element)
{
    int rank = 0;
    for (int i = 0; i < in->op->operands.count; i++) {
        if (operand_type(in, i)->unranked) {
            in->results.at[0] = type_unranked(in->cx, element);
            return STATUS_OK;
        }
        rank = (int)max64(rank, operand_type(in, i)->shape.count);
    }
    Dims result = dims_filled(in->arena, rank, 1);
    for (int i = 0; i < in->op->operands.count; i++) {
        Dims extents = operand_extents(in, i), places = dims_range(in->arena, rank - extents.count, extents.count);
        if (dimensions && extents.count && extents.count < rank) {
            places = dimensions->numbers;
            TRY(expect_count(in, "entries in 'broadcast_dimensions'", places.count, extents.count));
            TRY(expect_axes(in, "'broadcast_dimensions'", places, rank));
        }
        for (int j = 0; j < extents.count; j++)
            REQUIRE(in, stretch(&result.at[places.at[j]], extents.at[j]), "cannot broadcast shape %s against %s",
                    extents_text(in->arena, extents), extents_text(in->arena, result));
    }
    return give(in, 0, result, element);
}

Status rule_broadcasting(Inference *in)
{
    TRY(expect_one_baseline(in));
    return give_broadcast(in, op_attribute(in->op, "broadcast_dimensions"), declared_element(in, 0));
}

Status rule_broadcasting_compare(Inference *in)
{
    TRY(expect_baseline(in, "an operand", operand_type(in, 1), operand_type(in, 0)));
    return give_broadcast(in, op_attribute(in->op, "broadcast_dimensions"), type_bool(in->cx));
}

Status rule_broadcasting_complex(Inference *in)
{
    TRY(expect_element(in, "an operand", operand_type(in, 1), operand_type(in, 0)));
    return give_broadcast(in, op_attribute(in->op, "broadcast_dimensions"),
                          type_complex(in->cx, operand_element(in, 0)));
}

Status rule_broadcasting_select(Inference *in)
{
    TRY(expect_element(in, "an operand", operand_type(in, 2), operand_type(in, 1)));
    return give_broadcast(in, NULL, operand_element(in, 1));
}

Status rule_constant_like(Inference *in)
{
    const Attribute *value = op_attribute(in->op, "value");
    REQUIRE(in,
            value && value->type && value->kind != ATTRIBUTE_TYPE && value->type->kind != TYPE_TENSOR &&
                (value->kind == ATTRIBUTE_INTEGER || value->kind == ATTRIBUTE_FLOAT || type_is_complex(value->type)),
            "has no number as its 'value'");
    in->results.at[0] = type_with_element(in->cx, operand_type(in, 0), value->type);
    return STATUS_OK;
}

Status rule_top_k(Inference *in)
{
    const Type *type = operand_type(in, 0);
    if (!type->unranked) {
        int64_t k = op_integer(in->op, "k", 0);
        Dims extents = dims_copy(in->arena, operand_extents(in, 0));
        REQUIRE(in, extents.count && k <= extent_limit(extents.at[extents.count - 1]),
                "takes %" PRId64 " elements from the last dimension of shape %s", k, extents_text(in->arena, extents));
        extents.at[extents.count - 1] = k;
        type = type_of_extents(in->cx, in->arena, extents, type->element);
    }
    return give_all(in, TYPES(type, type_with_element(in->cx, type, type_i32(in->cx))));
}

/* Unless they are one row, the group sizes have a row for each position of the left operand that comes before the
 * ragged dimension: among the batch dimensions, then among those of the ragged dimension's own kind. */
static Status check_group_sizes(Inference *in, const DotDimensions *dot, int64_t ragged, int64_t *groups)
{
    Dims sizes = operand_extents(in, 2);
    REQUIRE(in, sizes.count > 0, "has a scalar for its group sizes");
    *groups = sizes.at[sizes.count - 1];
    if (sizes.count == 1)
        return STATUS_OK;
    Dims own_kind = dims_contain(dot->lhs_contracting, ragged) ? dot->lhs_contracting : dot->lhs_free;
    Dims before = dims_join(in->arena, dot->lhs_batching, own_kind);
    before.count = dims_find(before, ragged);
    Dims rows = dims_pick(in->arena, operand_extents(in, 0), before);
    return expect_shape(in, "group sizes", sizes, dims_join(in->arena, rows, DIMS(*groups)));
}

Status rule_ragged_dot(Inference *in)
{
    const Attribute *numbers = op_attribute(in->op, "ragged_dot_dimension_numbers");
    Dims ragged = attribute_field_dims(numbers, "lhs_ragged_dimensions");
    Dims group = attribute_field_dims(numbers, "rhs_group_dimensions"), extents;
    DotDimensions dot = dot_dimensions(in->arena, in->op);
    TRY(check_precisions(in));
    TRY(dot_extents(in, &dot, group, &extents));
    TRY(expect_count(in, "ragged dimensions", ragged.count, 1));
    TRY(expect_axes(in, "'lhs_ragged_dimensions'", ragged, operand_type(in, 0)->shape.count));

    int64_t groups;
    TRY(check_group_sizes(in, &dot, ragged.at[0], &groups));
    TRY(expect_count(in, "group dimensions", group.count, dims_contain(dot.lhs_free, ragged.at[0])));
    if (group.count)
        TRY(expect_shape(in, "a group dimension", dims_pick(in->arena, operand_extents(in, 1), group), DIMS(groups)));
    if (dims_contain(dot.lhs_contracting, ragged.at[0]))
        extents = dims_join(in->arena, DIMS(groups), extents);
    return give(in, 0, extents, declared_element(in, 0));
}

/* Turns the first `count` of `types` into their slices along `dimension`, whose extent they must share. */
static Status slice_scanned(Inference *in, Types types, int count, int64_t dimension, int64_t *length)
{
    for (int i = 0; i < count; i++) {
        Dims extents = type_extents(in->arena, types.at[i]);
        TRY(expect_axis(in, "'dimension'", dimension, extents.count));
        TRY(expect_shape(in, "a scanned dimension", DIMS(extents.at[dimension]), DIMS(*length)));
        *length = max64(*length, extents.at[dimension]);
        extents = dims_without(in->arena, extents, (int)dimension);
        types.at[i] = type_of_extents(in->cx, in->arena, extents, types.at[i]->element);
    }
    return STATUS_OK;
}

Status rule_scan(Inference *in)
{
    const Op *op = in->op;
    Dims segments = op_dims(op, "operandSegmentSizes");
    REQUIRE(in,
            segments.count == 2 && min64(segments.at[0], segments.at[1]) >= 0 &&
                segments.at[0] + segments.at[1] == op->operands.count && segments.at[1] <= op->results.count,
            "splits its %d operands as %s; expected the inputs, then carries that it also returns", op->operands.count,
            dims_text(in->arena, segments));
    int inputs = (int)segments.at[0], carries = (int)segments.at[1], outputs = op->results.count - carries;
    Dims result_segments = op_dims(op, "resultSegmentSizes");
    REQUIRE(in, !result_segments.count || dims_equal(result_segments, DIMS(outputs, carries)),
            "splits its results as %s; expected [%d, %d]", dims_text(in->arena, result_segments), outputs, carries);

    int64_t dimension = op_integer(op, "dimension", 0), length = op_integer(op, "scan_dim_size", DYNAMIC);
    Types arguments = operand_types(in), returned = values_types(in->arena, op->results);
    TRY(slice_scanned(in, arguments, inputs, dimension, &length));
    TRY(slice_scanned(in, returned, outputs, dimension, &length));
    for (int i = 0; i < carries; i++)
        in->results.at[outputs + i] = returned.at[outputs + i] = arguments.at[inputs + i];
    TRY(expect_region(in, "body", 0, arguments, returned));

    returned = returned_types(in, 0);
    for (int i = 0; i < outputs; i++) {
        Dims extents = dims_inserted(in->arena, type_extents(in->arena, returned.at[i]), (int)dimension, length);
        TRY(give(in, i, extents, returned.at[i]->element));
    }
    return STATUS_OK;
}
