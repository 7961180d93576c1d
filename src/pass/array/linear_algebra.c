/* Solvers and factorizations of batches of matrices, on the runtime's LAPACK routines. */
#include "pass/array/family.h"

static Value *matrices_operand(const Call *call, int index)
{
    Value *x = operand_of_rank(call, index, 2, MAX_RANK);
    const Type *real = type_is_complex(x->type) ? x->type->element->element : x->type->element;
    EXPECT(call, type_is_float(real) && real->bits >= 32, "has operand %d of type %s; expected 32- or 64-bit floats",
           index, type_text(call->cx, x->type));
    return x;
}

static Dims batch_of(const Value *x)
{
    return dims_part(value_shape(x), 0, value_rank(x) - 2);
}

static int64_t rows_of(const Value *x)
{
    return value_shape(x).at[value_rank(x) - 2];
}

static int64_t columns_of(const Value *x)
{
    return value_shape(x).at[value_rank(x) - 1];
}

static Value *square_operand(const Call *call, int index)
{
    Value *x = matrices_operand(call, index);
    EXPECT(call, rows_of(x) == columns_of(x), "needs square matrices, not %s", type_text(call->cx, x->type));
    return x;
}

static const Type *batched(const Call *call, const Value *x, Dims each, const Type *element)
{
    return tensor_of(call, dims_join(call->scratch, batch_of(x), each), element);
}

static const Type *real_element(const Value *x)
{
    return type_is_complex(x->type) ? x->type->element->element : x->type->element;
}

static Value *adjoint(const Call *call, Value *x)
{
    int rank = value_rank(x);
    x = type_is_complex(x->type) ? build_unary(call->builder, OP_CHLO_CONJ, x) : x;
    return build_transpose(call->builder, x,
                           dims_join(call->scratch, dims_range(call->scratch, 0, rank - 2), DIMS(rank - 1, rank - 2)));
}

/* Where a row's number compares so with its column's. */
static Term triangle(const Call *call, const Value *x, const char *direction)
{
    Term rows = positions_along(call, value_shape(x), value_rank(x) - 2);
    return term_compare(direction, rows, positions_along(call, value_shape(x), value_rank(x) - 1));
}

static const Attribute *letter(const Call *call, char code)
{
    return attribute_integer(call->cx, type_integer(call->cx, 8, UNSIGNED), code);
}

static Values call_lapack(const Call *call, const char *real_name, const char *complex_name, Values operands,
                          Types results, const Attribute *options)
{
    Context *cx = call->cx;
    bool complex = type_is_complex(operands.at[0]->type), wide = real_element(operands.at[0])->bits == 64;
    const char *target =
        arena_format(call->scratch, "lapack_%c%s_ffi", "sdcz"[2 * complex + wide], complex ? complex_name : real_name);
    const Attribute *attributes = attribute_dictionary(
        cx, FIELDS({"call_target_name", attribute_string(cx, target)}, {"mhlo.backend_config", options}));
    return build_op(call->builder, OP_CUSTOM_CALL, operands, results, attributes, 0)->results;
}

static const Type *status_type(const Call *call, const Value *x)
{
    return batched(call, x, NO_DIMS, i32_element(call));
}

static Value *solve_triangle(const Call *call, Value *a, Value *b, bool lower, bool unit, bool adjoined)
{
    Context *cx = call->cx;
    const Attribute *transpose = attribute_enum(cx, "stablehlo.transpose", adjoined ? "ADJOINT" : "NO_TRANSPOSE");
    return build_value(
        call->builder, OP_TRIANGULAR_SOLVE, VALUES(a, b), b->type,
        attribute_dictionary(cx, FIELDS({"left_side", attribute_bool(cx, true)}, {"lower", attribute_bool(cx, lower)},
                                        {"unit_diagonal", attribute_bool(cx, unit)}, {"transpose_a", transpose})));
}

static Value *cholesky_factor(const Call *call, Value *x)
{
    Value *factor = build_value(call->builder, OP_CHOLESKY, VALUES(x), x->type,
                                attribute_dictionary(call->cx, FIELDS({"lower", attribute_bool(call->cx, true)})));
    return choose(triangle(call, x, "GE"), term(call->builder, factor), number(0)).value;
}

static Value *lower_cholesky(Call *call)
{
    return cholesky_factor(call, square_operand(call, 0));
}

static Value *lower_triangular_solve(Call *call)
{
    Value *a = square_operand(call, 0), *b = matrices_operand(call, 1);
    Dims batch = broadcast_shapes(call, batch_of(a), batch_of(b));
    a = broadcast_to_shape(call, a, dims_join(call->scratch, batch, DIMS(rows_of(a), rows_of(a))));
    b = broadcast_to_shape(call, b, dims_join(call->scratch, batch, DIMS(rows_of(b), columns_of(b))));
    return solve_triangle(call, a, b, integer_attribute(call, "lower", 1), false,
                          integer_attribute(call, "adjoint", 0));
}

/* Both triangles in one matrix, the row that each step swapped with (from 1), and a status. */
static Values factor_lu(const Call *call, Value *x)
{
    return call_lapack(call, "getrf", "getrf", VALUES(x),
                       TYPES(x->type, batched(call, x, DIMS(rows_of(x)), i32_element(call)), status_type(call, x)),
                       NULL);
}

/* Which row of the matrix each row of the factors stands for. Refuses a singular matrix. */
static Value *row_order(const Call *call, Values factored)
{
    assert_at_run(call, is_zero(term(call->builder, factored.at[2])), "is given a matrix that is not invertible");
    Dims shape = value_shape(factored.at[1]);
    int last = shape.count - 1;
    Value *unmoved = positions_along(call, shape, last).value;
    if (!shape.at[last])
        return unmoved;
    /* Each place is followed back through the swaps, from the last to the first. */
    CountedLoop loop = counted_loop_begin(call->builder, shape.at[last], VALUES(unmoved));
    Builder *body = &loop.body;
    Term step = subtract(number((double)shape.at[last] - 1), term_cast_to(term(body, loop.counter), i32_element(call)));
    Value *pivots = build_read_entry(body, factored.at[1], last, step.value);
    Term other =
        subtract(term(body, build_broadcast(body, pivots, shape, dims_range(call->scratch, 0, last))), number(1));
    Term own = term(body, build_broadcast(body, step.value, shape, NO_DIMS)), places = term(body, loop.carried.at[0]);
    Term swapped = choose(equal(places, other), own, places);
    return counted_loop_end(&loop, VALUES(choose(equal(places, own), other, swapped).value)).at[0];
}

static Value *lower_lu(Call *call)
{
    Values factored = factor_lu(call, square_operand(call, 0));
    give_result(call, 1, build_convert(call->builder, row_order(call, factored), result_element(call, 1)));
    return factored.at[0];
}

static Value *solve(const Call *call, Value *a, Value *b)
{
    expect_same_shape(call, dims_part(value_shape(b), 0, value_rank(b) - 1),
                      dims_part(value_shape(a), 0, value_rank(a) - 1));
    Values factored = factor_lu(call, integer_attribute(call, "adjoint", 0) ? adjoint(call, a) : a);
    b = take_along(call, b, value_rank(b) - 2, row_order(call, factored), value_rank(b) - 2);
    return solve_triangle(call, factored.at[0], solve_triangle(call, factored.at[0], b, true, true, false), false,
                          false, false);
}

static Value *lower_solve(Call *call)
{
    return solve(call, square_operand(call, 0), matrices_operand(call, 1));
}

static Value *lower_inverse(Call *call)
{
    Value *x = square_operand(call, 0);
    return solve(call, x, term_cast_to(triangle(call, x, "EQ"), x->type->element).value);
}

/* The variant asks for the sign and the logarithm of the size. */
static Value *lower_determinant(Call *call)
{
    Builder *builder = call->builder;
    Value *x = square_operand(call, 0);
    Values factored = factor_lu(call, x);
    Dims last = DIMS(value_rank(x) - 2);
    Term pivots = term(builder, factored.at[1]),
         diagonal = term(builder, lower_one_as(call, "tf.MatrixDiagPart", VALUES(factored.at[0]), NULL));
    Term unmoved = equal(pivots, add(positions_along(call, value_shape(pivots.value), (int)last.at[0]), number(1)));
    diagonal = choose(unmoved, diagonal, negate(diagonal));
    if (!call->lowering->variant)
        return reduce_over(call, OP_MULTIPLY, diagonal.value, last);
    Value *size = reduce_over(call, OP_ADD, logarithm(absolute(diagonal)).value, last);
    give_result(call, 1, build_convert(builder, size, x->type->element));
    return reduce_over(call, OP_MULTIPLY, term_unary(OP_SIGN, diagonal).value, last);
}

static Value *lower_qr(Call *call)
{
    Value *x = matrices_operand(call, 0);
    int rank = value_rank(x);
    int64_t least = min64(rows_of(x), columns_of(x)),
            width = integer_attribute(call, "full_matrices", 0) ? rows_of(x) : least;
    Values packed = call_lapack(call, "geqrf", "geqrf", VALUES(x),
                                TYPES(x->type, batched(call, x, DIMS(least), x->type->element)), NULL);
    Value *upper = choose(triangle(call, x, "LE"), term(call->builder, packed.at[0]), number(0)).value;
    give_result(call, 1, slice_along(call, upper, rank - 2, 0, width));
    Value *reflectors = pad_along(call, slice_along(call, packed.at[0], rank - 1, 0, least),
                                  build_zero(call->builder, x->type->element), rank - 1, 0, width - least);
    return call_lapack(call, "orgqr", "ungqr", VALUES(reflectors, packed.at[1]), TYPES(reflectors->type), NULL).at[0];
}

static Value *lower_eigenvectors(Call *call)
{
    Value *x = square_operand(call, 0);
    bool vectors = integer_attribute(call, "compute_v", 1);
    const Attribute *options = attribute_dictionary(
        call->cx, FIELDS({"mode", letter(call, vectors ? 'V' : 'N')}, {"uplo", letter(call, 'L')}));
    Values results =
        call_lapack(call, "syevd", "heevd", VALUES(x),
                    TYPES(x->type, batched(call, x, DIMS(rows_of(x)), real_element(x)), status_type(call, x)), options);
    give_result(call, 1, vectors ? results.at[0] : zeros_of(call, DIMS(0), x->type->element));
    return build_convert(call->builder, results.at[1], x->type->element);
}

static Value *lower_singular_values(Call *call)
{
    Value *x = matrices_operand(call, 0);
    const Type *element = x->type->element;
    bool vectors = integer_attribute(call, "compute_uv", 1),
         full = vectors && integer_attribute(call, "full_matrices", 0);
    int64_t rows = rows_of(x), columns = columns_of(x), least = min64(rows, columns);
    const Attribute *options = attribute_dictionary(call->cx, FIELDS({"mode", letter(call, "NSA"[vectors + full])}));
    Values results =
        call_lapack(call, "gesdd", "gesdd", VALUES(x),
                    TYPES(x->type, batched(call, x, DIMS(least), real_element(x)),
                          batched(call, x, DIMS(rows, full ? rows : least), element),
                          batched(call, x, DIMS(full ? columns : least, columns), element), status_type(call, x)),
                    options);
    give_result(call, 1, vectors ? results.at[2] : zeros_of(call, DIMS(0), element));
    give_result(call, 2, vectors ? adjoint(call, results.at[3]) : zeros_of(call, DIMS(0), element));
    return build_convert(call->builder, results.at[1], element);
}

const Lowering LINEAR_ALGEBRA_LOWERINGS[] = {
    {"tf.Cholesky", lower_cholesky},
    {"tf.LogMatrixDeterminant", lower_determinant, 0, true},
    {"tf.Lu", lower_lu},
    {"tf.MatrixDeterminant", lower_determinant, 0, false},
    {"tf.MatrixInverse", lower_inverse},
    {"tf.MatrixSolve", lower_solve},
    {"tf.MatrixTriangularSolve", lower_triangular_solve},
    {"tf.Qr", lower_qr},
    {"tf.SelfAdjointEigV2", lower_eigenvectors},
    {"tf.Svd", lower_singular_values},
    {NULL},
};
