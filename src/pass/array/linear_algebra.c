/* Solvers and factorizations of batches of matrices, on the runtime's LAPACK routines. */
#include <float.h>
#include <math.h>

#include "pass/array/family.h"
#include "pass/array/rows.h"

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
    const Attribute *attributes = attribute_dictionary(cx, FIELDS({"mhlo.backend_config", options}));
    return build_custom_call(call->builder, target, operands, results, attributes)->results;
}

static const Type *status_type(const Call *call, const Value *x)
{
    return batched(call, x, NO_DIMS, type_i32(call->cx));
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
                       TYPES(x->type, batched(call, x, DIMS(rows_of(x)), type_i32(call->cx)), status_type(call, x)),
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
    Term step =
        subtract(number((double)shape.at[last] - 1), term_cast_to(term(body, loop.counter), type_i32(call->cx)));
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
    Value *reflectors = build_pad_along(call->builder, slice_along(call, packed.at[0], rank - 1, 0, least),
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

static Value *product(const Call *call, Value *a, Value *b)
{
    expect_same_shape(call, batch_of(b), batch_of(a));
    int rows = value_rank(a) - 2;
    Dims batch = dims_range(call->scratch, 0, rows);
    return build_dot_general(call->builder, a, b, (Dims[]){batch, batch}, (Dims[]){DIMS(rows + 1), DIMS(rows)},
                             a->type->element, NULL);
}

/* With the pseudo-inverse, in which singular values that are mere rounding count as zero. */
static Value *least_norm_solution(Call *call, Value *a, Value *b)
{
    const Type *element = a->type->element;
    Values parts = lower_as(call, "tf.Svd", VALUES(a), NULL, TYPES(element, element, element));
    Term values = term_cast_to(term(call->builder, parts.at[0]), real_element(a));
    int last = value_rank(values.value) - 1;
    Term noise =
        multiply(reduce_in_place(call, OP_MAXIMUM, values, DIMS(last)), by_precision(values, FLT_EPSILON, DBL_EPSILON));
    noise = multiply(noise, number((double)min64(rows_of(a), columns_of(a))));
    Term inverses = term_cast_to(choose(greater(values, noise), divide(number(1), values), number(0)), element);
    Value *along = product(call, adjoint(call, parts.at[1]), b);
    Value *factors =
        build_broadcast(call->builder, inverses.value, value_shape(along), dims_range(call->scratch, 0, last + 1));
    return product(call, parts.at[2], build_binary(call->builder, OP_MULTIPLY, along, factors));
}

/* The fast way solves the smaller of the two systems of normal equations. */
static Value *lower_least_squares(Call *call)
{
    Value *a = matrices_operand(call, 0), *b = matrices_operand(call, 1);
    if (!integer_attribute(call, "fast", 1))
        return least_norm_solution(call, a, b);
    bool is_tall = rows_of(a) >= columns_of(a);
    Value *turned = adjoint(call, a);
    Term gram = term(call->builder, is_tall ? product(call, turned, a) : product(call, a, turned));
    Term ridge = spread_like(call, build_convert(call->builder, scalar_operand(call, 2), a->type->element), gram);
    Value *factor = cholesky_factor(call, choose(triangle(call, gram.value, "EQ"), add(gram, ridge), gram).value);
    b = solve_triangle(call, factor, is_tall ? product(call, turned, b) : b, true, false, false);
    b = solve_triangle(call, factor, b, true, false, true);
    return is_tall ? b : product(call, turned, b);
}

/* Denman and Beavers' iteration, in 64 bits. The second matrix becomes the root's inverse. */
static Value *lower_square_root(Call *call)
{
    enum { STEPS = 64 }; /* a step halves the error until it is small, and then squares it */
    Value *given = square_operand(call, 0);
    const Type *wide = type_float(call->cx, FLOAT_F64);
    Value *x = build_convert(call->builder, given, type_is_complex(given->type) ? type_complex(call->cx, wide) : wide);
    Value *identity = term_cast_to(triangle(call, x, "EQ"), x->type->element).value;
    CountedLoop loop = counted_loop_begin(call->builder, STEPS, VALUES(x, identity));
    Call inner = *call;
    inner.builder = &loop.body;
    Value *next[2];
    for (int i = 0; i < 2; i++) {
        Term inverse = term(inner.builder, solve(&inner, loop.carried.at[!i], identity));
        next[i] = half(add(inverse, term(inner.builder, loop.carried.at[i]))).value;
    }
    return build_convert(call->builder, counted_loop_end(&loop, (Values){next, 2}).at[0], given->type->element);
}

/* The rows of operand 0 are the diagonals above, on and below the main one. */
static Value *lower_tridiagonal_solve(Call *call)
{
    Builder *builder = call->builder;
    Value *bands = matrices_operand(call, 0), *b = matrices_operand(call, 1), *diagonals[3];
    expect_same_shape(call, value_shape(bands), dims_join(call->scratch, batch_of(b), DIMS(3, rows_of(b))));
    const Type *vector = batched(call, b, DIMS(rows_of(b)), b->type->element);
    for (int i = 0; i < 3; i++)
        diagonals[i] = build_reshape(builder, slice_along(call, bands, value_rank(b) - 2, i, i + 1), vector->shape);
    Values results = call_lapack(call, "gtsv", "gtsv", VALUES(diagonals[2], diagonals[1], diagonals[0], b),
                                 TYPES(vector, vector, vector, b->type, status_type(call, b)), NULL);
    Value *solved = build_broadcast(builder, is_zero(term(builder, results.at[4])).value, value_shape(b),
                                    dims_range(call->scratch, 0, value_rank(b) - 2));
    return choose(term(builder, solved), term(builder, results.at[3]), number(NAN)).value;
}

static Value *lower_tridiagonal_product(Call *call)
{
    Value *b = matrices_operand(call, 3), *zero = build_zero(call->builder, b->type->element), *sum = NULL;
    int axis = value_rank(b) - 2;
    int64_t rows = rows_of(b);
    for (int i = 0; rows && i < 3; i++) {
        int low = i == 2, high = i == 0;
        expect_same_shape(call, value_shape(operand(call, i)), dims_join(call->scratch, batch_of(b), DIMS(1, rows)));
        Value *factors =
            build_reshape(call->builder, operand(call, i), dims_with(call->scratch, value_shape(b), axis + 1, 1));
        Term others = term(call->builder, slice_along(call, b, axis, high, rows - low));
        Term part = multiply(others, spread_like(call, slice_along(call, factors, axis, low, rows - high), others));
        part.value = build_pad_along(call->builder, part.value, zero, axis, low, high);
        sum = sum ? add(part, term(call->builder, sum)).value : part.value;
    }
    return sum ? sum : b;
}

static Value *lower_banded_solve(Call *call)
{
    Builder *builder = call->builder;
    Value *bands = matrices_operand(call, 0), *b = matrices_operand(call, 1);
    int64_t width = rows_of(bands) - 1;
    Dims reach = integer_attribute(call, "lower", 1) ? DIMS(-width, 0) : DIMS(0, width);
    if (!width)
        bands = build_reshape(builder, bands, dims_without(call->scratch, value_shape(bands), value_rank(bands) - 2));
    Value *size = build_scalar(builder, type_i32(call->cx), (double)rows_of(b));
    Value *a =
        lower_one_as(call, "tf.MatrixDiagV3",
                     VALUES(bands, build_integers(builder, reach, type_i32(call->cx)), size, size,
                            build_zero(builder, b->type->element)),
                     attribute_dictionary(call->cx, FIELDS({"align", attribute_string(call->cx, "LEFT_RIGHT")})));
    return lower_one_as(call, "tf.MatrixTriangularSolve", VALUES(a, b), call->attributes);
}

const Lowering LINEAR_ALGEBRA_LOWERINGS[] = {
#include "dialect/array/linear_algebra.def"
    {NULL},
};
