/* Triangular solves and the Cholesky and LU factorizations of real matrices, as ops or as JAX's calls of LAPACK. Each
 * is a loop whose steps update the whole matrix. */
#include <math.h>
#include <string.h>

#include "dialect/stablehlo/routine.h"
#include "pass/to_tflite/legalize.h"
#include "pass/to_tflite/to_tflite.h"
#include "runtime/linalg.h"

static Value *as_batch(Builder *builder, Value *x, bool is_turned)
{
    Dims shape = value_shape(x);
    x = build_reshape(builder, x,
                      dims_spliced(builder->scratch, shape, 0, shape.count - 2,
                                   DIMS(dims_product_between(shape, 0, shape.count - 2))));
    return is_turned ? build_transpose(builder, x, DIMS(0, 2, 1)) : x;
}

static Term spread_over(Term x, const Value *like, Dims axes)
{
    return term(x.builder, build_broadcast(x.builder, x.value, value_shape(like), axes));
}

static Term entry_of(Builder *builder, Value *x, int axis, Value *index)
{
    return term(builder, build_read_entry(builder, x, axis, index));
}

/* Compares each index along an axis of `like` with `step`. */
static Term compare_index(Builder *builder, const char *direction, const Value *like, int axis, Value *step)
{
    return term_compare(direction, indices_along(builder, value_shape(like), axis),
                        filled_with(builder, build_convert(builder, step, type_i32(builder->cx)), like));
}

/* Each step finishes one row of the solution, and takes it out of the rows that are still to come. */
static void solve_triangular(Builder *builder, const Op *op, int64_t options, Value **results)
{
    bool is_right = options & LINALG_RIGHT, is_turned = (bool)(options & LINALG_TRANSPOSE) != is_right;
    bool is_lower = (bool)(options & LINALG_UPPER) == is_turned;
    Value *a = as_batch(builder, op_operand(op, 0), is_turned), *b = as_batch(builder, op_operand(op, 1), is_right);
    int64_t size = value_shape(a).at[1];
    CountedLoop loop = counted_loop_begin(builder, size, VALUES(b));
    Builder *body = &loop.body;
    Value *step = is_lower ? loop.counter : subtract(number((double)size - 1), term(body, loop.counter)).value;
    Term x = term(body, loop.carried.at[0]), column = entry_of(body, a, 2, step),
         row = entry_of(body, x.value, 1, step);
    if (!(options & LINALG_UNIT_DIAGONAL))
        row = divide(row, spread_over(entry_of(body, column.value, 1, step), row.value, DIMS(0)));
    row = spread_over(row, b, DIMS(0, 2));
    Term reduced = subtract(x, multiply(spread_over(column, b, DIMS(0, 1)), row));
    x = choose(compare_index(body, is_lower ? "GT" : "LT", b, 1, step), reduced,
               choose(compare_index(body, "EQ", b, 1, step), row, x));
    results[0] = as_batch(builder, counted_loop_end(&loop, VALUES(x.value)).at[0], is_right);
}

/* For each row of booleans, the first position that is set; the length if there is none. */
static Term first_position(Term is_set)
{
    Builder *builder = is_set.builder;
    int64_t length = value_shape(is_set.value).at[1];
    Term positions = choose(is_set, indices_along(builder, value_shape(is_set.value), 1), number((double)length));
    return term(builder, build_reduce(builder, OP_MINIMUM, positions.value, build_index(builder, INT32_MAX), DIMS(1)));
}

/* LAPACK's info: the first bad entry of the diagonal, counted from 1, or 0. */
static Value *first_failure(Builder *builder, Value *factors, bool needs_positive)
{
    Dims shape = value_shape(factors);
    int64_t count = min64(shape.at[1], shape.at[2]);
    Value *flat = build_reshape(builder, factors, DIMS(shape.at[0], shape.at[1] * shape.at[2]));
    Term diagonal = term(builder, build_entries(builder, flat, 1, 0, count, shape.at[2] + 1));
    Term first = first_position(needs_positive ? term_unary(OP_NOT, greater(diagonal, number(0))) : is_zero(diagonal));
    return choose(less(first, number((double)count)), add(first, number(1)), number(0)).value;
}

/* Each step finishes one column of the lower factor, and takes its outer product out of the columns after it. */
static void factor_cholesky(Builder *builder, const Op *op, int64_t options, Value **results)
{
    Value *a = as_batch(builder, op_operand(op, 0), options & LINALG_UPPER);
    CountedLoop loop = counted_loop_begin(builder, value_shape(a).at[1], VALUES(a));
    Builder *body = &loop.body;
    Value *step = loop.counter;
    Term x = term(body, loop.carried.at[0]), column = entry_of(body, x.value, 2, step);
    column = divide(column, spread_over(square_root(entry_of(body, column.value, 1, step)), column.value, DIMS(0)));
    Term across = spread_over(column, a, DIMS(0, 1));
    Term reduced = subtract(x, multiply(across, spread_over(column, a, DIMS(0, 2))));
    x = choose(compare_index(body, "GT", a, 2, step), reduced,
               choose(compare_index(body, "EQ", a, 2, step), across, x));
    x = term(builder, counted_loop_end(&loop, VALUES(x.value)).at[0]);
    results[1] = first_failure(builder, x.value, true);
    Term is_factor =
        greater_equal(indices_along(builder, value_shape(a), 1), indices_along(builder, value_shape(a), 2));
    x = choose(is_factor, x, op->kind == OP_CHOLESKY ? number(0) : term(builder, a));
    results[0] = as_batch(builder, x.value, options & LINALG_UPPER);
}

/* Each step brings the largest entry of its column to the diagonal, and eliminates those below. */
static void factor_lu(Builder *builder, const Op *op, int64_t options, Value **results)
{
    (void)options;
    Value *a = as_batch(builder, op_operand(op, 0), false);
    Dims shape = value_shape(a);
    int64_t count = min64(shape.at[1], shape.at[2]);
    CountedLoop loop =
        counted_loop_begin(builder, count, VALUES(a, indices_along(builder, DIMS(shape.at[0], count), 1).value));
    Builder *body = &loop.body;
    Value *step = loop.counter;
    Term sizes = absolute(entry_of(body, loop.carried.at[0], 2, step));
    Term is_left = compare_index(body, "GE", sizes.value, 1, step);
    sizes = choose(is_left, sizes, number(-1));
    Value *lowest = build_scalar(body, a->type->element, -INFINITY);
    Term largest =
        spread_over(term(body, build_reduce(body, OP_MAXIMUM, sizes.value, lowest, DIMS(1))), sizes.value, DIMS(0));
    Term pivot = first_position(both(is_left, term_unary(OP_NOT, less(sizes, largest))));

    Term x = term(body, loop.carried.at[0]),
         is_pivot = equal(indices_along(body, shape, 1), spread_over(pivot, a, DIMS(0)));
    Term row = term(body, build_reduce(body, OP_ADD, choose(is_pivot, x, number(0)).value,
                                       build_splat(body, lowest->type, 0), DIMS(1)));
    Term rows = spread_over(row, a, DIMS(0, 2)),
         displaced = spread_over(entry_of(body, x.value, 1, step), a, DIMS(0, 2));
    x = choose(compare_index(body, "EQ", a, 1, step), rows, choose(is_pivot, displaced, x));

    Term corner = entry_of(body, row.value, 1, step);
    corner = spread_over(choose(is_zero(corner), number(1), corner), sizes.value, DIMS(0));
    Term factors = spread_over(divide(entry_of(body, x.value, 2, step), corner), a, DIMS(0, 1));
    Term below = choose(compare_index(body, "GT", a, 2, step), subtract(x, multiply(factors, rows)),
                        choose(compare_index(body, "EQ", a, 2, step), factors, x));
    x = choose(compare_index(body, "GT", a, 1, step), below, x);
    Value *pivots = build_write_entry(body, loop.carried.at[1], 1, step, add(pivot, number(1)).value);
    Values done = counted_loop_end(&loop, VALUES(x.value, pivots));
    results[0] = done.at[0];
    results[1] = done.at[1];
    results[2] = first_failure(builder, done.at[0], false);
}

bool expand_routine(Rewriter *rewriter, Op *op)
{
    static const struct {
        const char *task; /* without its type */
        void (*expand)(Builder *builder, const Op *op, int64_t options, Value **results);
    } ROUTINES[] = {{"linalg_trsm_f", solve_triangular},
                    {"linalg_cholesky_f", factor_cholesky},
                    {"linalg_potrf_f", factor_cholesky},
                    {"linalg_getrf_f", factor_lu}};
    Builder *builder = &rewriter->builder;
    Routine routine;
    if (!op_has_routine(op) ||
        (rewriter->status = routine_for(builder->cx, builder->scratch, op, &routine)) != STATUS_OK)
        return false;
    for (int i = 0; i < COUNT_OF(ROUTINES); i++) {
        if (strncmp(routine.name, ROUTINES[i].task, strlen(ROUTINES[i].task)) != 0)
            continue;
        Value *results[3];
        ROUTINES[i].expand(builder, op, routine.parameters.at[LINALG_OPTIONS], results);
        for (int j = 0; j < op->results.count; j++)
            results[j] = build_reshape(builder, results[j], value_shape(op->results.at[j]));
        rewriter_replace(rewriter, op, (Values){results, op->results.count});
        return true;
    }
    return false;
}

const Translation LINEAR_ALGEBRA_EXPANSIONS[] = {
    {OP_CHOLESKY, ON_NUMBERS, .rewrite = expand_routine},
    {OP_CUSTOM_CALL, ON_ANY, .rewrite = expand_routine},
    {OP_TRIANGULAR_SOLVE, ON_NUMBERS, .rewrite = expand_routine},
    {0},
};
