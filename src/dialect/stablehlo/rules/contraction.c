/* The rules of dot products. */
#include "dialect/stablehlo/rules/contraction.h"

#include <string.h>

Status check_precisions(Inference *in)
{
    const Attribute *precisions = op_attribute(in->op, "precision_config");
    REQUIRE(in, !precisions || precisions->count <= 2, "has %d precisions; expected at most one for each operand",
            precisions->count);
    return STATUS_OK;
}

Status dot_extents(Inference *in, const DotDimensions *dot, Dims rhs_groups, Dims *extents)
{
    Arena *arena = in->arena;
    Dims lhs = operand_extents(in, 0), rhs = operand_extents(in, 1);
    Dims lhs_used = dims_join(arena, dot->lhs_batching, dot->lhs_contracting);
    Dims rhs_used = dims_join(arena, dims_join(arena, dot->rhs_batching, dot->rhs_contracting), rhs_groups);
    TRY(expect_axes(in, "the roles of its left operand", lhs_used, lhs.count));
    TRY(expect_axes(in, "the roles of its right operand", rhs_used, rhs.count));

    Dims lhs_batch = dims_pick(arena, lhs, dot->lhs_batching), rhs_batch = dims_pick(arena, rhs, dot->rhs_batching);
    TRY(expect_shape(in, "right batching dimensions", rhs_batch, lhs_batch));
    TRY(expect_shape(in, "right contracting dimensions", dims_pick(arena, rhs, dot->rhs_contracting),
                     dims_pick(arena, lhs, dot->lhs_contracting)));
    Dims rows = dims_pick(arena, lhs, dims_complement(arena, lhs.count, lhs_used));
    Dims columns = dims_pick(arena, rhs, dims_complement(arena, rhs.count, rhs_used));
    *extents = dims_join(arena, dims_join(arena, shapes_meet(arena, lhs_batch, rhs_batch), rows), columns);
    return STATUS_OK;
}

Status check_quantized_contraction(Inference *in)
{
    const Type *lhs = operand_element(in, 0), *rhs = operand_element(in, 1), *result = declared_element(in, 0);
    REQUIRE(in, type_is_quantized(lhs) == type_is_quantized(result) && type_is_quantized(lhs) <= type_is_quantized(rhs),
            "multiplies %s by %s into %s; expected all quantized, none, or the right operand alone",
            type_text(in->cx, lhs), type_text(in->cx, rhs), type_text(in->cx, result));
    if (!type_is_quantized(rhs))
        return STATUS_OK;
    const Type *expressed = rhs->quantization.expressed;
    if (!type_is_quantized(lhs)) {
        TRY(expect_element(in, "a left operand", lhs, expressed));
        return expect_element(in, "a result", result, expressed);
    }
    TRY(expect_element(in, "left storage", lhs->quantization.storage, rhs->quantization.storage));
    TRY(expect_element(in, "left expressed values", lhs->quantization.expressed, expressed));
    TRY(expect_element(in, "expressed results", result->quantization.expressed, expressed));
    REQUIRE(in, is_per_axis(rhs) || !is_per_axis(result), "has a per-axis quantized result, but no such operand");
    return STATUS_OK;
}

static Status check_quantized_weights(Inference *in, Dims contracting)
{
    if (!type_is_quantized(operand_type(in, 1)))
        return STATUS_OK;
    const Quantization *weights = &operand_element(in, 1)->quantization;
    for (int i = 0; i < weights->count; i++)
        REQUIRE(in, weights->zero_points[i] == 0, "has zero point %" PRId64 " in its right operand; expected 0",
                weights->zero_points[i]);
    REQUIRE(in, !dims_contain(contracting, weights->axis),
            "contracts dimension %d of its right operand, the quantized one", weights->axis);
    return STATUS_OK;
}

static Status check_algorithm(Inference *in)
{
    const Attribute *precisions = op_attribute(in->op, "precision_config");
    if (!op_attribute(in->op, "algorithm"))
        return STATUS_OK;
    for (int i = 0; precisions && i < precisions->count; i++)
        REQUIRE(in, strcmp(precisions->items[i]->bytes.at, "DEFAULT") == 0,
                "has precision %s beside an algorithm; expected DEFAULT", precisions->items[i]->bytes.at);
    return STATUS_OK;
}

/* The specification asks for equal element types, but frameworks mix them and XLA accepts that. */
Status rule_dot_general(Inference *in)
{
    DotDimensions dot = dot_dimensions(in->arena, in->op);
    Dims extents;
    TRY(check_precisions(in));
    TRY(check_algorithm(in));
    TRY(dot_extents(in, &dot, NO_DIMS, &extents));
    TRY(check_quantized_contraction(in));
    TRY(check_quantized_weights(in, dot.rhs_contracting));
    return give(in, 0, extents, declared_element(in, 0));
}

Status rule_dot(Inference *in)
{
    int lhs_rank = operand_type(in, 0)->shape.count, rhs_rank = operand_type(in, 1)->shape.count;
    REQUIRE(in, min64(lhs_rank, rhs_rank) >= 1 && max64(lhs_rank, rhs_rank) <= 2,
            "has operands of rank %d and %d; expected vectors or matrices", lhs_rank, rhs_rank);
    DotDimensions dot = {.lhs_contracting = DIMS(lhs_rank - 1), .rhs_contracting = DIMS(0)};
    Dims extents;
    TRY(check_precisions(in));
    TRY(dot_extents(in, &dot, NO_DIMS, &extents));
    return give(in, 0, extents, declared_element(in, 0));
}

/* "ab,bc->ac": a letter for each dimension of each operand, then of the result. */
Status rule_einsum(Inference *in)
{
    static const char LETTERS[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";
    const char *config = op_string(in->op, "einsum_config"), *at = config;
    Dims letters = NO_DIMS, sizes = NO_DIMS;
    for (int i = 0; i < in->op->operands.count; i++) {
        Dims extents = operand_extents(in, i), own = dims_new(in->arena, extents.count);
        const char *separator = i + 1 < in->op->operands.count ? "," : "->";
        REQUIRE(
            in, strspn(at, LETTERS) == (size_t)own.count && strncmp(at + own.count, separator, strlen(separator)) == 0,
            "has the equation \"%s\"; expected %d letters for operand %d, then '%s'", config, own.count, i, separator);
        for (int j = 0; j < own.count; j++)
            own.at[j] = (unsigned char)*at++;
        at += strlen(separator);
        letters = dims_join(in->arena, letters, own);
        sizes = dims_join(in->arena, sizes, extents);
    }
    for (int i = 0; i < letters.count; i++)
        REQUIRE(in, extents_agree(sizes.at[i], sizes.at[dims_find(letters, letters.at[i])]),
                "gives '%c' two sizes in \"%s\"", (char)letters.at[i], config);

    TRY(expect_count(in, "letters for its result", (int64_t)strlen(at), declared_type(in, 0)->shape.count));
    Dims places = dims_new(in->arena, (int)strlen(at));
    for (int i = 0; i < places.count; i++) {
        places.at[i] = dims_find(letters, (unsigned char)at[i]);
        REQUIRE(in, places.at[i] >= 0 && !strchr(at + i + 1, at[i]),
                "has the equation \"%s\"; expected distinct letters of the operands for the result", config);
    }
    return give(in, 0, dims_pick(in->arena, sizes, places), declared_element(in, 0));
}
