/* Cholesky factors and triangular solves. */

/* Turns the lower triangle into L. Returns 0, or the order of the first minor that is not positive definite. */
static int32_t T(factor_lower)(Scalar *a, int64_t n)
{
    for (int64_t j = 0; j < n; j++) {
        Scalar *row = a + j * n;
        Real square = (Real)creal(row[j] - T(dot)(row, row, j));
        if (!(square > 0))
            return (int32_t)j + 1;
        Real root = (Real)sqrt((double)square);
        row[j] = root;
        for (int64_t i = j + 1; i < n; i++)
            a[i * n + j] = (a[i * n + j] - T(dot)(row, a + i * n, j)) / root;
    }
    return 0;
}

/* The transpose of U is the L of the transpose. */
static int32_t T(factor_triangle)(Scalar *factor, const Scalar *a, LinalgSizes sizes, Scalar *spare)
{
    int64_t n = sizes.n;
    if (!(sizes.options & LINALG_UPPER)) {
        T(copy)(factor, a, n * n);
        return T(factor_lower)(factor, n);
    }
    T(transpose)(spare, a, n, n);
    int32_t info = T(factor_lower)(spare, n);
    T(transpose)(factor, spare, n, n);
    return info;
}

LINALG_TASK(potrf)
{
    LinalgSizes sizes = linalg_sizes(captures + 3);
    int64_t area = sizes.n * sizes.n;
    FOR_EACH_ITEM (item)
        *ITEM(int32_t, 2, 1) = T(factor_triangle)(ITEM(Scalar, 1, area), ITEM(Scalar, 0, area), sizes, scratch);
}

LINALG_TASK(cholesky)
{
    LinalgSizes sizes = linalg_sizes(captures + 2);
    int64_t n = sizes.n;
    FOR_EACH_ITEM (item) {
        Scalar *factor = ITEM(Scalar, 1, n * n);
        if (T(factor_triangle)(factor, ITEM(Scalar, 0, n * n), sizes, scratch)) {
            T(fill_with_nan)(factor, n * n, sizeof *factor);
            continue;
        }
        for (int64_t i = 0; i < n; i++) {
            if (sizes.options & LINALG_UPPER)
                T(fill)(factor + i * n, i, 0);
            else
                T(fill)(factor + i * n + i + 1, n - i - 1, 0);
        }
    }
}

/* Solves op(a) x = b in place, for x of [n, columns]. `factors` has room for a row of a. */
static void T(substitute)(const Scalar *a, int64_t n, int64_t options, Scalar *x, int64_t columns, Scalar *factors)
{
    bool transposed = options & LINALG_TRANSPOSE, backwards = !(options & LINALG_UPPER) == transposed;
    bool conjugated = IS_COMPLEX && options & LINALG_CONJUGATE, single = columns == 1;
    for (int64_t solved = 0; solved < n; solved++) {
        int64_t i = backwards ? n - 1 - solved : solved, first = backwards ? i + 1 : 0;
        const Scalar *row = a + i * n + first;
        if (transposed || IS_COMPLEX) {
            for (int64_t k = 0; k < solved; k++)
                factors[k] = transposed ? a[(first + k) * n + i] : row[k];
            /* dot conjugates them again. */
            if (conjugated != single)
                T(conjugate_all)(factors, solved);
            row = factors;
        }
        if (single)
            x[i] -= T(dot)(row, x + first, solved);
        else
            T(subtract_rows)(x + i * columns, columns, row, (T(Rows)){x + first * columns, solved, columns});
        if (!(options & LINALG_UNIT_DIAGONAL))
            T(divide_all)(x + i * columns, columns, conjugated ? T(conjugate)(a[i * n + i]) : a[i * n + i]);
    }
}

LINALG_TASK(trsm)
{
    LinalgSizes sizes = linalg_sizes(captures + 3);
    int64_t m = sizes.m, n = sizes.n;
    Scalar *factors = TAKE(Scalar, sizes.r), *transposed = scratch;
    FOR_EACH_ITEM (item) {
        Scalar *a = ITEM(Scalar, 0, sizes.r * sizes.r), *b = ITEM(Scalar, 1, m * n), *x = ITEM(Scalar, 2, m * n);
        if (sizes.options & LINALG_RIGHT) {
            T(transpose)(transposed, b, m, n);
            T(substitute)(a, n, sizes.options ^ LINALG_TRANSPOSE, transposed, m, factors);
            T(transpose)(x, transposed, n, m);
        } else {
            T(copy)(x, b, m * n);
            T(substitute)(a, m, sizes.options, x, n, factors);
        }
    }
}
