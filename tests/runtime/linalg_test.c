/* The factorizations, reached as LAPACK calls: their factors multiply back to the operand, in LAPACK's conventions. */
#include "fixture/fixture.h"

#include <complex.h>
#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "dialect/stablehlo/routine.h"

typedef double _Complex Number;

/* A batch of one matrix; `rows` or `columns` is ABSENT for a vector or a scalar. */
typedef struct {
    int64_t rows, columns;
    char element; /* 0 for the call's own type, 'R' for its real part, 'I' for int32 */
    Number *at;
} Matrix;

enum { ABSENT = -1, BATCH = 2, MOST_TENSORS = 9 };

typedef struct {
    Context *cx;
    Random random;
    char letter; /* s, d, c or z */
    bool complex_type, wide;
} Bench;

#define AT(matrix, i, j) (matrix).at[(i) * (matrix).columns + (j)]
#define FOR_EACH_CELL(matrix, i, j)                                                                                    \
    for (int64_t i = 0; i < (matrix).rows; i++)                                                                        \
        for (int64_t j = 0; j < (matrix).columns; j++)
#define MATRICES(...) (Matrix[]){__VA_ARGS__}, (int)(sizeof((Matrix[]){__VA_ARGS__}) / sizeof(Matrix))

static int64_t count_of(Matrix a)
{
    return llabs(a.rows * a.columns);
}

static Matrix zeros(Bench *b, int64_t rows, int64_t columns, char element)
{
    return (Matrix){rows, columns, element, NEW_ARRAY(b->cx->arena, Number, llabs(rows * columns))};
}

/* Of numbers that every type holds exactly. */
static Matrix random_matrix(Bench *b, int64_t rows, int64_t columns)
{
    Matrix a = zeros(b, rows, columns, 0);
    for (int64_t i = 0; i < count_of(a); i++)
        a.at[i] =
            (random_between(&b->random, -64, 64) + I * b->complex_type * random_between(&b->random, -64, 64)) / 64;
    return a;
}

static Matrix transposed(Bench *b, Matrix a, bool conjugated)
{
    Matrix result = zeros(b, a.columns, a.rows, 0);
    FOR_EACH_CELL (a, i, j)
        AT(result, j, i) = conjugated ? conj(AT(a, i, j)) : AT(a, i, j);
    return result;
}

static Matrix product(Bench *b, Matrix x, Matrix y)
{
    Matrix result = zeros(b, x.rows, y.columns, 0);
    FOR_EACH_CELL (result, i, j)
        for (int64_t k = 0; k < x.columns; k++)
            AT(result, i, j) += AT(x, i, k) * AT(y, k, j);
    return result;
}

/* A triangle of the top left corner. */
static Matrix triangle(Bench *b, Matrix a, int64_t rows, int64_t columns, bool upper, bool unit)
{
    Matrix result = zeros(b, rows, columns, 0);
    FOR_EACH_CELL (result, i, j)
        AT(result, i, j) = i == j && unit ? 1 : (upper ? i <= j : i >= j) ? AT(a, i, j) : 0;
    return result;
}

static Matrix diagonal(Bench *b, const Matrix *values, int64_t rows, int64_t columns)
{
    Matrix result = zeros(b, rows, columns, 0);
    for (int64_t i = 0; i < min64(rows, columns); i++)
        AT(result, i, i) = values ? values->at[i] : 1;
    return result;
}

static void assert_near(Bench *b, Matrix found, Matrix wanted)
{
    double largest = 0, size = (double)(8 + llabs(wanted.rows) + llabs(wanted.columns));
    for (int64_t i = 0; i < count_of(wanted); i++)
        largest = fmax(largest, cabs(wanted.at[i]));
    for (int64_t i = 0; i < count_of(wanted); i++)
        if (!(cabs(found.at[i] - wanted.at[i]) <= 2 * size * largest * (b->wide ? DBL_EPSILON : FLT_EPSILON)))
            fail_msg("type %c, %" PRId64 " by %" PRId64 ": element %" PRId64 " is %.17g, not %.17g", b->letter,
                     wanted.rows, wanted.columns, i, creal(found.at[i]), creal(wanted.at[i]));
}

static void assert_orthonormal(Bench *b, Matrix q)
{
    assert_near(b, product(b, transposed(b, q, true), q), diagonal(b, NULL, q.columns, q.columns));
}

static const Type *type_of(Bench *b, Matrix a)
{
    const Type *element = type_float(b->cx, b->wide ? FLOAT_F64 : FLOAT_F32);
    if (a.element == 'I')
        element = type_integer(b->cx, 32, SIGNLESS);
    else if (!a.element && b->complex_type)
        element = type_complex(b->cx, element);
    Dims shape = DIMS(BATCH, a.rows, a.columns);
    shape.count -= (a.rows == ABSENT) + (a.columns == ABSENT);
    return type_tensor(b->cx, shape, element);
}

/* Between a matrix and the last of a batch in memory. */
static void transfer(Bench *b, Matrix a, void *memory, bool storing)
{
    int parts = !a.element && b->complex_type ? 2 : 1;
    for (int64_t i = 0, at = (BATCH - 1) * count_of(a) * parts; i < count_of(a) * parts; i++, at++) {
        double *part = (double *)&a.at[i / parts] + i % parts;
        if (!storing)
            *part = a.element == 'I' ? ((int32_t *)memory)[at]
                    : b->wide        ? ((double *)memory)[at]
                                     : ((float *)memory)[at];
        else if (b->wide)
            ((double *)memory)[at] = *part;
        else
            ((float *)memory)[at] = (float)*part;
    }
}

/* `options` is "name=L name=L". The tensors are the operands, then the results; the batch's first matrix is zeros. */
static void call(Bench *b, const char *name, const char *options, int operand_count, Matrix *tensors, int count)
{
    Context *cx = b->cx;
    const Attribute *config = attribute_dictionary(cx, NULL, 0);
    for (const char *equals; (equals = strchr(options, '=')); options = equals + 2 + (equals[2] == ' '))
        config = attribute_with_field(cx, config, intern_bytes(cx, (Bytes){options, (size_t)(equals - options)}),
                                      attribute_i64(cx, equals[1]));
    const Attribute *target = attribute_string(cx, arena_format(cx->arena, "lapack_%c%s_ffi", b->letter, name));
    Block *block = block_new(cx, NULL);
    const Type *types[MOST_TENSORS];
    Word captures[MOST_TENSORS + 4];
    for (int i = 0; i < count; i++) {
        types[i] = type_of(b, tensors[i]);
        size_t bytes = (size_t)type_bytes(types[i]);
        captures[i].pointer = memset(test_malloc(bytes), i < operand_count ? 0 : -1, bytes);
        if (i < operand_count) {
            block_add_argument(cx, block, types[i], NULL);
            transfer(b, tensors[i], captures[i].pointer, true);
        }
    }
    Op *op = op_create(cx, &(OpState){OP_CUSTOM_CALL,
                                      .operands = block->arguments,
                                      {types + operand_count, count - operand_count},
                                      attribute_dictionary(
                                          cx, FIELDS({"call_target_name", target}, {"mhlo.backend_config", config}))});
    Routine routine;
    assert_true(op_has_routine(op));
    assert_int_equal(routine_for(cx, cx->arena, op, &routine), STATUS_OK);
    memcpy(captures + count, routine.parameters.at, (size_t)routine.parameters.count * sizeof(Word));
    /* cmocka's blocks have guards round them. */
    void *scratch = test_malloc((size_t)routine.scratch_bytes);
    if (routine.items)
        routine.task(captures, 0, routine.items, memset(scratch, -1, (size_t)routine.scratch_bytes));
    test_free(scratch);
    for (int i = 0; i < count; i++) {
        transfer(b, tensors[i], captures[i].pointer, false);
        test_free(captures[i].pointer);
    }
}

static Matrix integers(Bench *b, int64_t count)
{
    return zeros(b, count, ABSENT, 'I');
}

static Matrix hermitian(Bench *b, Matrix a)
{
    return product(b, transposed(b, a, true), a);
}

/* With NaNs in the triangle that is not to be read. */
static Matrix spoiled(Bench *b, Matrix a, bool upper)
{
    Matrix result = zeros(b, a.rows, a.columns, 0);
    FOR_EACH_CELL (a, i, j)
        AT(result, i, j) = (upper ? i <= j : i >= j) ? AT(a, i, j) : NAN;
    return result;
}

static void check_potrf(Bench *b, Matrix source)
{
    int64_t n = source.columns;
    Matrix a = hermitian(b, source), factor = zeros(b, n, n, 0), info = integers(b, ABSENT);
    for (int64_t i = 0; i < n; i++)
        AT(a, i, i) += 1;
    for (int upper = 0; upper < 2; upper++) {
        call(b, "potrf", upper ? "uplo=U" : "uplo=L", 1, MATRICES(spoiled(b, a, upper), factor, info));
        assert_true(*info.at == 0);
        Matrix kept = triangle(b, factor, n, n, upper, false);
        assert_near(b, hermitian(b, upper ? kept : transposed(b, kept, true)), a);
    }
    if (n) {
        AT(a, n / 2, n / 2) = -1;
        call(b, "potrf", "uplo=L", 1, MATRICES(a, factor, info));
        assert_int_equal(creal(*info.at), n / 2 + 1);
    }
}

static void check_trsm(Bench *b, Matrix sides)
{
    for (int choice = 0; choice < 24; choice++) {
        bool right = choice & 1, upper = choice & 2, unit = choice & 4;
        char transpose = "NTC"[choice / 8];
        int64_t n = right ? sides.columns : sides.rows;
        Matrix a = random_matrix(b, n, n), x = zeros(b, sides.rows, sides.columns, 0);
        FOR_EACH_CELL (a, i, j)
            AT(a, i, j) = i != j ? AT(a, i, j) / 8 : unit ? NAN : AT(a, i, j) + 3;
        const char *options = arena_format(b->cx->arena, "side=%c uplo=%c diag=%c trans_x=%c", right ? 'R' : 'L',
                                           upper ? 'U' : 'L', unit ? 'U' : 'N', transpose);
        call(b, "trsm", options, 2, MATRICES(spoiled(b, a, upper), sides, x));
        a = triangle(b, a, n, n, upper, unit);
        a = transpose == 'N' ? a : transposed(b, a, transpose == 'C');
        assert_near(b, right ? product(b, x, a) : product(b, a, x), sides);
    }
}

static void check_getrf(Bench *b, Matrix a)
{
    int64_t m = a.rows, n = a.columns, k = min64(m, n);
    Matrix lu = zeros(b, m, n, 0), pivots = integers(b, k);
    call(b, "getrf", "", 1, MATRICES(a, lu, pivots, integers(b, ABSENT)));
    Matrix back = product(b, triangle(b, lu, m, k, false, true), triangle(b, lu, k, n, true, false));
    for (int64_t i = k - 1; i >= 0; i--) {
        int64_t other = (int64_t)creal(pivots.at[i]) - 1;
        assert_in_range(other, i, m - 1);
        for (int64_t j = 0; j < n; j++) {
            Number kept = AT(back, i, j);
            AT(back, i, j) = AT(back, other, j);
            AT(back, other, j) = kept;
        }
    }
    assert_near(b, back, a);
}

static void check_gtsv(Bench *b, Matrix x)
{
    int64_t m = x.rows;
    Matrix bands[3], dense = zeros(b, m, m, 0), found = zeros(b, m, x.columns, 0), info = integers(b, ABSENT);
    for (int band = 0; band < 3; band++)
        bands[band] = random_matrix(b, m, ABSENT);
    FOR_EACH_CELL (dense, i, j)
        AT(dense, i, j) = llabs(j - i) <= 1 ? bands[j - i + 1].at[i] : 0;
    Matrix sides = product(b, dense, x), unused = zeros(b, m, ABSENT, 0);
    call(b, "gtsv", "", 4, MATRICES(bands[0], bands[1], bands[2], sides, unused, unused, unused, found, info));
    assert_true(*info.at == 0);
    assert_near(b, product(b, dense, found), sides);
}

static void check_qr(Bench *b, Matrix a)
{
    int64_t m = a.rows, n = a.columns, k = min64(m, n);
    Matrix packed = zeros(b, m, n, 0), taus = zeros(b, k, ABSENT, 0), square = zeros(b, m, m, 0), q = zeros(b, m, m, 0);
    call(b, "geqrf", "", 1, MATRICES(a, packed, taus));
    FOR_EACH_CELL (square, i, j)
        AT(square, i, j) = j < k ? AT(packed, i, j) : NAN;
    call(b, b->complex_type ? "ungqr" : "orgqr", "", 2, MATRICES(square, taus, q));
    assert_orthonormal(b, q);
    assert_near(b, product(b, q, triangle(b, packed, m, n, true, false)), a);
}

static void check_syevd(Bench *b, Matrix source)
{
    int64_t n = min64(source.rows, source.columns);
    const char *name = b->complex_type ? "heevd" : "syevd";
    Matrix a = zeros(b, n, n, 0), vectors = zeros(b, n, n, 0), info = integers(b, ABSENT);
    Matrix values = zeros(b, n, ABSENT, 'R'), alone = zeros(b, n, ABSENT, 'R');
    FOR_EACH_CELL (a, i, j)
        AT(a, i, j) = AT(source, i, j) + conj(AT(source, j, i));
    call(b, name, "mode=N uplo=U", 1, MATRICES(spoiled(b, a, true), vectors, alone, info));
    call(b, name, "mode=V uplo=L", 1, MATRICES(spoiled(b, a, false), vectors, values, info));
    assert_true(*info.at == 0);
    assert_near(b, alone, values);
    for (int64_t i = 1; i < n; i++)
        assert_true(creal(values.at[i - 1]) <= creal(values.at[i]));
    assert_orthonormal(b, vectors);
    assert_near(b, product(b, product(b, vectors, diagonal(b, &values, n, n)), transposed(b, vectors, true)), a);
}

static void check_gesdd(Bench *b, Matrix a)
{
    int64_t m = a.rows, n = a.columns, k = min64(m, n);
    Matrix values = zeros(b, k, ABSENT, 'R'), alone = zeros(b, k, ABSENT, 'R'), info = integers(b, ABSENT);
    for (int full = 0; full < 2; full++) {
        Matrix u = zeros(b, m, full ? m : k, 0), v = zeros(b, full ? n : k, n, 0), unused = zeros(b, m, n, 0);
        call(b, "gesdd", "mode=N", 1, MATRICES(a, unused, alone, u, v, info));
        call(b, "gesdd", full ? "mode=A" : "mode=S", 1, MATRICES(a, unused, values, u, v, info));
        assert_true(*info.at == 0);
        assert_near(b, alone, values);
        for (int64_t i = 0; i < k; i++)
            assert_true(creal(values.at[i]) >= (i + 1 < k ? creal(values.at[i + 1]) : 0));
        assert_orthonormal(b, u);
        assert_orthonormal(b, transposed(b, v, true));
        assert_near(b, product(b, product(b, u, diagonal(b, &values, u.columns, v.rows)), v), a);
    }
}

/* Matrices that try convergence and scaling: of rank one, sparse, bidiagonal with zeros, graded, tiny and huge. */
static Matrix awkward_matrix(Bench *b, int64_t m, int64_t n, int kind)
{
    Matrix a = random_matrix(b, m, n);
    int range = b->wide ? 900 : 100;
    FOR_EACH_CELL (a, i, j) {
        double factors[] = {0,
                            random_between(&b->random, 0, 7) == 0,
                            j == i + 1 || (j == i && i % 3 != 1),
                            ldexp(1, -(int)(m - i + n - j)),
                            ldexp(1, -range),
                            ldexp(1, range)};
        AT(a, i, j) = kind ? AT(a, i, j) * factors[kind] : 1;
    }
    return a;
}

static void for_each_matrix(void **state, void (*check)(Bench *, Matrix), bool awkward_too)
{
    static const int64_t shapes[][2] = {{0, 0}, {0, 2}, {3, 0}, {1, 1},  {2, 2},  {3, 3},  {1, 5},
                                        {6, 1}, {4, 9}, {9, 7}, {19, 1}, {3, 41}, {21, 18}};
    for (int type = 0; type < 4; type++) {
        Bench b = {*state, {7}, "sdcz"[type], type >= 2, type % 2};
        for (int i = 0; i < COUNT_OF(shapes); i++) {
            check(&b, random_matrix(&b, shapes[i][0], shapes[i][1]));
            for (int kind = 0; awkward_too && kind < 6; kind++)
                check(&b, awkward_matrix(&b, shapes[i][0], shapes[i][1], kind));
        }
    }
}

static void factors_multiply_back(void **state)
{
    for_each_matrix(state, check_potrf, false);
    for_each_matrix(state, check_getrf, true);
    for_each_matrix(state, check_qr, true);
}

static void solutions_satisfy_their_systems(void **state)
{
    for_each_matrix(state, check_trsm, false);
    for_each_matrix(state, check_gtsv, false);
}

static void spectra_multiply_back(void **state)
{
    for_each_matrix(state, check_syevd, true);
    for_each_matrix(state, check_gesdd, true);
}

static void nan_gives_nan(void **state)
{
    Bench *b = &(Bench){*state, {8}, 's'};
    Matrix a = random_matrix(b, 4, 4), out = zeros(b, 4, 4, 0), values = zeros(b, 4, ABSENT, 'R');
    Matrix info = integers(b, ABSENT);
    AT(a, 2, 1) = NAN;
    call(b, "syevd", "mode=V uplo=L", 1, MATRICES(a, out, values, info));
    assert_true(*info.at == 1 && isnan(creal(values.at[0])) && isnan(creal(out.at[0])));
    call(b, "gesdd", "mode=A", 1, MATRICES(a, out, values, out, out, info));
    assert_true(*info.at == 1 && isnan(creal(values.at[0])) && isnan(creal(out.at[0])));
    call(b, "geqrf", "", 1, MATRICES(a, out, values));
    assert_true(isnan(creal(AT(out, 3, 3))));
    call(b, "getrf", "", 1, MATRICES(a, out, integers(b, 4), info));
    assert_true(isnan(creal(AT(out, 3, 3))));
}

#define LITERAL(rows, columns, ...) ((Matrix){rows, columns, 0, (Number[]){__VA_ARGS__}})

/* What multiplying back leaves open: the choice of pivots, info, and the reflectors' signs. The values are LAPACK's. */
static void follows_lapack_conventions(void **state)
{
    Bench *b = &(Bench){*state, {9}, 'd', .wide = true};
    Matrix a = LITERAL(4, 3, 1, -2, 3, 4, 0, -1, -2, 5, 2, 2, 1, 7), out = zeros(b, 4, 3, 0);
    Matrix pivots = integers(b, 3), info = integers(b, ABSENT), taus = zeros(b, 3, ABSENT, 0);
    call(b, "getrf", "", 1, MATRICES(a, out, pivots, info));
    assert_near(b, out, LITERAL(4, 3, 4, 0, -1, -0.5, 5, 1.5, 0.5, 0.2, 7.2, 0.25, -0.4, 0.534722222222222));
    assert_near(b, pivots, LITERAL(3, 1, 2, 3, 4));
    assert_true(*info.at == 0);

    call(b, "getrf", "", 1, MATRICES(LITERAL(3, 3, 1, 2, 3, 2, 4, 6, 1, 2, 5), zeros(b, 3, 3, 0), pivots, info));
    assert_near(b, pivots, LITERAL(3, 1, 2, 2, 3));
    assert_true(*info.at == 2);

    call(b, "geqrf", "", 1, MATRICES(a, out, taus));
    assert_near(b, out,
                LITERAL(4, 3, -5, 2, -1.8, 2.0 / 3, -5.099019513592785, -2.863295573017488, -1.0 / 3, 0.472162611462129,
                        -7.180636354915799, 1.0 / 3, 0.300467116384991, 0.508390157864414));
    assert_near(b, taus, LITERAL(3, 1, 1.2, 1.52297636036849, 1.589243298764245));

    b = &(Bench){*state, {9}, 'z', true, true};
    taus.rows = 2;
    call(b, "geqrf", "", 1, MATRICES(LITERAL(2, 2, 1 + 2 * I, 3, -I, 2 - I), zeros(b, 2, 2, 0), taus));
    assert_near(b, taus,
                LITERAL(2, 1, 1.408248290463863 + 0.816496580927726 * I, 1.997684241822905 - 0.068015833584955 * I));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CONTEXT_TEST(factors_multiply_back), CONTEXT_TEST(solutions_satisfy_their_systems),
        CONTEXT_TEST(spectra_multiply_back), CONTEXT_TEST(nan_gives_nan), CONTEXT_TEST(follows_lapack_conventions)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
