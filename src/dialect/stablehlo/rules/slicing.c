/* The rules of the ops that cut, pad and join tensors. */
#include "dialect/rule.h"

Status rule_concatenate(Inference *in)
{
    Dims common = dims_copy(in->arena, operand_extents(in, 0));
    int64_t dimension = op_integer(in->op, "dimension", 0);
    TRY(expect_axis(in, "'dimension'", dimension, common.count));
    int64_t vaguest = 0;
    WideSize total = 0;
    for (int i = 0; i < in->op->operands.count; i++) {
        Dims part = operand_extents(in, i);
        TRY(expect_element(in, "an operand", operand_type(in, i), operand_type(in, 0)));
        common.at[dimension] = DYNAMIC;
        TRY(expect_shape(in, "an operand", part, common));
        common = shapes_meet(in->arena, common, part);
        vaguest = min64(vaguest, part.at[dimension]);
        total += extent_limit(part.at[dimension]);
    }
    common.at[dimension] = vaguest;
    TRY(resize_extent(in, &common.at[dimension], total));
    return give(in, 0, common, operand_element(in, 0));
}

static Status expect_one_each(Inference *in, const char *name, Dims entries)
{
    int rank = operand_type(in, 0)->shape.count;
    REQUIRE(in, entries.count == rank, "has %d entries in '%s'; expected one for each of %d dimensions", entries.count,
            name, rank);
    return STATUS_OK;
}

static Status give_sliced(Inference *in, Dims start, Dims limit, Dims strides)
{
    Dims operand = operand_extents(in, 0), sizes = dims_new(in->arena, operand.count);
    for (int i = 0; i < sizes.count; i++) {
        /* The start of a dynamic slice is clamped, so only its length must fit. */
        WideSize length = (WideSize)limit.at[i] - start.at[i];
        bool is_inside = in->op->kind != OP_SLICE || (start.at[i] >= 0 && limit.at[i] <= extent_limit(operand.at[i]));
        REQUIRE(in, is_inside && length >= 0 && length <= extent_limit(operand.at[i]),
                "takes %" PRId64 ":%" PRId64 " from dimension %d of shape %s", start.at[i], limit.at[i], i,
                extents_text(in->arena, operand));
        REQUIRE(in, strides.at[i] > 0, "has strides %s; expected positive ones", dims_text(in->arena, strides));
        sizes.at[i] = divide_up((int64_t)length, strides.at[i]);
    }
    return give(in, 0, sizes, operand_element(in, 0));
}

static Status give_padded(Inference *in, Dims low, Dims high, Dims interior)
{
    TRY(expect_sizes(in, "interior padding", interior));
    Dims extents = dims_copy(in->arena, operand_extents(in, 0));
    for (int i = 0; i < extents.count; i++) {
        WideSize size = extent_limit(extents.at[i]);
        TRY(resize_extent(in, &extents.at[i], size + low.at[i] + high.at[i] + (size ? size - 1 : 0) * interior.at[i]));
    }
    return give(in, 0, extents, operand_element(in, 0));
}

/* Slices and pads are steered by three lists, which are attributes or else the last three operands. */
typedef Status Steered(Inference *in, Dims first, Dims second, Dims third);

static Status steer_by_attributes(Inference *in, Steered *rule, const char *first, const char *second,
                                  const char *third)
{
    TRY(expect_one_each(in, first, op_dims(in->op, first)));
    TRY(expect_one_each(in, second, op_dims(in->op, second)));
    TRY(expect_one_each(in, third, op_dims(in->op, third)));
    return rule(in, op_dims(in->op, first), op_dims(in->op, second), op_dims(in->op, third));
}

static Status steer_by_operands(Inference *in, Steered *rule)
{
    int rank = operand_type(in, 0)->shape.count, first = in->op->operands.count - 3;
    Dims lists[3];
    bool are_constant = true;
    for (int i = 0; i < 3; i++) {
        TRY(expect_shape(in, "a list of amounts", operand_extents(in, first + i), DIMS(rank)));
        TRY(expect_element(in, "a list of amounts", operand_type(in, first + i), operand_type(in, first)));
        are_constant = are_constant && operand_constant(in, first + i, &lists[i]);
    }
    if (are_constant)
        return rule(in, lists[0], lists[1], lists[2]);
    return give(in, 0, dims_filled(in->arena, rank, DYNAMIC), operand_element(in, 0));
}

Status rule_slice(Inference *in)
{
    return steer_by_attributes(in, give_sliced, "start_indices", "limit_indices", "strides");
}

Status rule_real_dynamic_slice(Inference *in)
{
    return steer_by_operands(in, give_sliced);
}

Status rule_pad(Inference *in)
{
    TRY(expect_element(in, "a padding value", operand_type(in, 1), operand_type(in, 0)));
    return steer_by_attributes(in, give_padded, "edge_padding_low", "edge_padding_high", "interior_padding");
}

Status rule_dynamic_pad(Inference *in)
{
    TRY(expect_element(in, "a padding value", operand_type(in, 1), operand_type(in, 0)));
    TRY(steer_by_operands(in, give_padded));
    Dims interior;
    return operand_constant(in, 4, &interior) ? expect_sizes(in, "interior padding", interior) : STATUS_OK;
}

static Status check_start_indices(Inference *in, int first)
{
    TRY(expect_count(in, "start indices", in->op->operands.count - first, operand_type(in, 0)->shape.count));
    for (int i = first + 1; i < in->op->operands.count; i++)
        TRY(expect_element(in, "a start index", operand_type(in, i), operand_type(in, first)));
    return STATUS_OK;
}

Status rule_dynamic_slice(Inference *in)
{
    Dims sizes = op_dims(in->op, "slice_sizes");
    TRY(check_start_indices(in, 1));
    TRY(expect_sizes(in, "slice sizes", sizes));
    TRY(expect_window(in, "a slice", sizes, operand_extents(in, 0)));
    return give(in, 0, sizes, operand_element(in, 0));
}

Status rule_dynamic_update_slice(Inference *in)
{
    TRY(check_start_indices(in, 2));
    TRY(expect_element(in, "an update", operand_type(in, 1), operand_type(in, 0)));
    TRY(expect_window(in, "an update", operand_extents(in, 1), operand_extents(in, 0)));
    return give_all(in, TYPES(operand_type(in, 0)));
}
