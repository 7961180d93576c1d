/* The rules of the ops that make a tensor, or give its elements another shape. */
#include "dialect/rule.h"

Status rule_constant(Inference *in)
{
    const Type *type = op_attribute(in->op, "value")->type, *element = declared_element(in, 0);
    REQUIRE(in, type && type->kind == TYPE_TENSOR, "has a value that is not a tensor");
    /* A quantized constant holds its stored integers. */
    bool is_stored = type->element == element->quantization.storage;
    in->results.at[0] = is_stored ? type_with_element(in->cx, type, element) : type;
    return STATUS_OK;
}

Status rule_iota(Inference *in)
{
    return expect_axis(in, "'iota_dimension'", op_integer(in->op, "iota_dimension", 0), value_rank(op_result(in->op)));
}

Status rule_dynamic_iota(Inference *in)
{
    Dims extents;
    TRY(rule_iota(in));
    TRY(operand_shape(in, 0, &extents));
    return give(in, 0, extents, declared_element(in, 0));
}

Status rule_bitcast_convert(Inference *in)
{
    const Type *from = operand_element(in, 0), *to = declared_element(in, 0);
    REQUIRE(in,
            type_is_complex(from) == type_is_complex(to) &&
                max64(from->bits, to->bits) % min64(from->bits, to->bits) == 0,
            "cannot reinterpret %s as %s", type_text(in->cx, from), type_text(in->cx, to));
    Dims extents = operand_extents(in, 0);
    if (to->bits < from->bits)
        extents = dims_join(in->arena, extents, DIMS(from->bits / to->bits));
    if (to->bits > from->bits) {
        int parts = to->bits / from->bits;
        REQUIRE(in, extents.count && extents_agree(extents.at[extents.count - 1], parts),
                "has an operand of shape %s; expected a last dimension of %d", extents_text(in->arena, extents), parts);
        extents.count--;
    }
    return give(in, 0, extents, to);
}

/* The result has the operand's element type. A per-axis one moves to `axis`, where a lone scale may be repeated. */
static Status give_moved(Inference *in, Dims extents, int64_t axis)
{
    const Type *element = operand_element(in, 0);
    if (!is_per_axis(element))
        return give(in, 0, extents, element);
    Quantization moved = element->quantization;
    moved.axis = (int)axis;
    if (moved.count == 1 && is_per_axis(declared_type(in, 0))) {
        moved.count = declared_element(in, 0)->quantization.count;
        double *scales = NEW_ARRAY(in->arena, double, moved.count);
        for (int i = 0; i < moved.count; i++)
            scales[i] = moved.scales[0];
        moved.scales = scales;
        moved.zero_points = dims_filled(in->arena, moved.count, moved.zero_points[0]).at;
    }
    return give(in, 0, extents, type_quantized(in->cx, &moved));
}

/* Dimension `i` of the operand becomes `places[i]`. */
static Status give_placed(Inference *in, Dims extents, Dims places)
{
    const Type *element = operand_element(in, 0);
    return give_moved(in, extents, is_per_axis(element) ? places.at[element->quantization.axis] : -1);
}

Status rule_broadcast(Inference *in)
{
    Dims sizes = op_dims(in->op, "broadcast_sizes");
    TRY(expect_sizes(in, "broadcast sizes", sizes));
    return give(in, 0, dims_join(in->arena, sizes, operand_extents(in, 0)), operand_element(in, 0));
}

static Status give_broadcast_in_dim(Inference *in, Dims extents)
{
    Dims operand = operand_extents(in, 0), places = op_dims(in->op, "broadcast_dimensions");
    TRY(expect_count(in, "entries in 'broadcast_dimensions'", places.count, operand.count));
    TRY(expect_axes(in, "'broadcast_dimensions'", places, extents.count));
    for (int i = 0; i < operand.count; i++)
        REQUIRE(in,
                !extent_is_static(operand.at[i]) || operand.at[i] == 1 ||
                    extents_agree(operand.at[i], extents.at[places.at[i]]),
                "cannot broadcast dimension %d of %s to dimension %" PRId64 " of %s", i,
                extents_text(in->arena, operand), places.at[i], extents_text(in->arena, extents));
    return give_placed(in, extents, places);
}

Status rule_broadcast_in_dim(Inference *in)
{
    return give_broadcast_in_dim(in, declared_extents(in, 0));
}

Status rule_dynamic_broadcast_in_dim(Inference *in)
{
    Dims extents, hints = dims_join(in->arena, op_dims(in->op, "known_expanding_dimensions"),
                                    op_dims(in->op, "known_nonexpanding_dimensions"));
    TRY(expect_axes(in, "its hints on expansion", hints, operand_type(in, 0)->shape.count));
    TRY(operand_shape(in, 1, &extents));
    return give_broadcast_in_dim(in, extents);
}

/* The number of elements; DYNAMIC if it is not known. */
static int64_t volume(Dims extents)
{
    for (int i = 0; i < extents.count; i++)
        if (!extent_is_static(extents.at[i]))
            return DYNAMIC;
    return dims_product(extents);
}

static Status give_reshaped(Inference *in, Dims extents)
{
    Dims operand = operand_extents(in, 0);
    REQUIRE(in, extents_agree(volume(operand), volume(extents)), "reshapes %" PRId64 " elements into %" PRId64,
            volume(operand), volume(extents));
    if (!is_per_axis(operand_type(in, 0)) || !is_per_axis(declared_type(in, 0)))
        return give(in, 0, extents, operand_element(in, 0));
    int from = operand_element(in, 0)->quantization.axis, to = declared_element(in, 0)->quantization.axis;
    REQUIRE(in,
            extents_agree(operand.at[from], extents.at[to]) &&
                extents_agree(volume((Dims){operand.at, from}), volume((Dims){extents.at, to})),
            "does not map quantized dimension %d of %s onto dimension %d of %s", from, extents_text(in->arena, operand),
            to, extents_text(in->arena, extents));
    return give_moved(in, extents, to);
}

Status rule_reshape(Inference *in)
{
    return give_reshaped(in, declared_extents(in, 0));
}

Status rule_dynamic_reshape(Inference *in)
{
    Dims extents;
    TRY(operand_shape(in, 1, &extents));
    return give_reshaped(in, extents);
}

Status rule_transpose(Inference *in)
{
    Dims extents = operand_extents(in, 0), permutation = op_dims(in->op, "permutation");
    TRY(expect_count(in, "entries in 'permutation'", permutation.count, extents.count));
    TRY(expect_axes(in, "'permutation'", permutation, extents.count));
    return give_placed(in, dims_pick(in->arena, extents, permutation), dims_inverse(in->arena, permutation));
}

Status rule_reverse(Inference *in)
{
    TRY(expect_axes(in, "'dimensions'", op_dims(in->op, "dimensions"), operand_type(in, 0)->shape.count));
    return rule_identity(in);
}

Status rule_get_dimension_size(Inference *in)
{
    TRY(expect_axis(in, "'dimension'", op_integer(in->op, "dimension", 0), operand_type(in, 0)->shape.count));
    return give(in, 0, NO_DIMS, type_i32(in->cx));
}

Status rule_set_dimension_size(Inference *in)
{
    Dims extents = dims_copy(in->arena, operand_extents(in, 0)), size;
    int64_t dimension = op_integer(in->op, "dimension", 0);
    TRY(expect_axis(in, "'dimension'", dimension, extents.count));
    TRY(expect_element(in, "a size", operand_type(in, 1), type_i32(in->cx)));
    int64_t *extent = &extents.at[dimension], limit = extent_limit(*extent);
    if (operand_constant(in, 1, &size)) {
        REQUIRE(in, size.at[0] >= 0 && size.at[0] <= limit,
                "sets size %" PRId64 " in dimension %" PRId64 " of shape %s", size.at[0], dimension,
                extents_text(in->arena, extents));
        *extent = size.at[0];
    } else if (*extent != DYNAMIC) {
        *extent = extent_at_most(limit);
    }
    return give(in, 0, extents, operand_element(in, 0));
}
