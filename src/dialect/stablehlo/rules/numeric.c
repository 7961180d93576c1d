/* The rules of normalizations, factorizations, Fourier transforms and random numbers. */
#include <string.h>

#include "dialect/rule.h"

Status rule_batch_norm(Inference *in)
{
    Dims extents = operand_extents(in, 0);
    int64_t feature = op_integer(in->op, "feature_index", 0);
    TRY(expect_one_baseline(in));
    TRY(expect_axis(in, "'feature_index'", feature, extents.count));
    Dims features = {extents.at + feature, 1};
    for (int i = 1; i < in->op->operands.count; i++) {
        Dims *shared = in->op->kind == OP_BATCH_NORM_GRAD && i == 4 ? &extents : &features;
        TRY(expect_shape(in, "an operand", operand_extents(in, i), *shared));
        *shared = shapes_meet(in->arena, *shared, operand_extents(in, i));
    }
    for (int i = 0; i < in->results.count; i++)
        TRY(give(in, i, i == 0 ? extents : features, declared_element(in, i)));
    return STATUS_OK;
}

static Status expect_square_matrices(Inference *in)
{
    Dims extents = operand_extents(in, 0);
    REQUIRE(in, extents.count >= 2 && extents_agree(extents.at[extents.count - 2], extents.at[extents.count - 1]),
            "has an operand of shape %s; expected square matrices", extents_text(in->arena, extents));
    return expect_one_baseline(in);
}

Status rule_cholesky(Inference *in)
{
    TRY(expect_square_matrices(in));
    return give(in, 0, operand_extents(in, 0), declared_element(in, 0));
}

Status rule_triangular_solve(Inference *in)
{
    REQUIRE(in, strcmp(op_string(in->op, "transpose_a"), "TRANSPOSE_INVALID") != 0,
            "has transpose_a = TRANSPOSE_INVALID; expected NO_TRANSPOSE, TRANSPOSE or ADJOINT");
    TRY(expect_square_matrices(in));
    Dims expected = dims_copy(in->arena, operand_extents(in, 0));
    expected.at[expected.count - (op_integer(in->op, "left_side", 0) ? 1 : 2)] = DYNAMIC;
    TRY(expect_shape(in, "a right-hand side", operand_extents(in, 1), expected));
    return give(in, 0, operand_extents(in, 1), declared_element(in, 0));
}

Status rule_fft(Inference *in)
{
    const char *kind = op_string(in->op, "fft_type");
    bool from_real = strcmp(kind, "RFFT") == 0, to_real = strcmp(kind, "IRFFT") == 0;
    const Type *element = operand_element(in, 0);
    REQUIRE(in, from_real ? type_is_float(element) && element->bits >= 32 : type_is_complex(element),
            "takes the %s of %s; expected %s", kind, type_text(in->cx, element),
            from_real ? "f32 or f64" : "complex numbers");

    Dims lengths = op_dims(in->op, "fft_length"), extents = dims_copy(in->arena, operand_extents(in, 0));
    REQUIRE(in, lengths.count >= 1 && lengths.count <= min64(3, extents.count),
            "transforms %d dimensions of an operand of rank %d; expected 1 to 3 of them", lengths.count, extents.count);
    TRY(expect_sizes(in, "lengths", lengths));
    if (!from_real && !to_real)
        return give(in, 0, extents, element);

    Dims halved = dims_copy(in->arena, lengths),
         transformed = {extents.at + extents.count - lengths.count, lengths.count};
    int last = lengths.count - 1;
    halved.at[last] = lengths.at[last] ? lengths.at[last] / 2 + 1 : 0;
    TRY(expect_shape(in, "transformed dimensions", transformed, from_real ? lengths : halved));
    transformed.at[last] = (from_real ? halved : lengths).at[last];
    return give(in, 0, extents, from_real ? type_complex(in->cx, element) : element->element);
}

Status rule_rng(Inference *in)
{
    const Type *element = operand_element(in, 0);
    Dims extents;
    TRY(expect_element(in, "an operand", operand_type(in, 1), element));
    REQUIRE(in, type_is_float(element) || strcmp(op_string(in->op, "rng_distribution"), "NORMAL") != 0,
            "draws %s from a normal distribution; expected floats", type_text(in->cx, element));
    TRY(operand_shape(in, 2, &extents));
    return give(in, 0, extents, element);
}

/* Released artifacts have states of any size, so that is checked where the op runs. */
Status rule_rng_bit_generator(Inference *in)
{
    in->results.at[0] = operand_type(in, 0);
    return STATUS_OK;
}
