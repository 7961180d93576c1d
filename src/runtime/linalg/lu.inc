/* Gaussian elimination with partial pivoting, dense and tridiagonal. Info is the first pivot that is zero. */

/* In Crout's order: each element is finished by one long sum, and so is stored once. */
static int32_t T(factor_lu)(Scalar *a, LinalgSizes sizes, int32_t *pivots, Scalar *column)
{
    int64_t m = sizes.m, n = sizes.n;
    int32_t info = 0;
    for (int64_t j = 0; j < sizes.k; j++) {
        for (int64_t i = 0; i < j; i++)
            column[i] = T(conjugate)(a[i * n + j]);
        int64_t pivot = j;
        Real largest = 0;
        for (int64_t i = j; i < m; i++) {
            a[i * n + j] -= T(dot)(column, a + i * n, j);
            Real size = T(magnitude)(a[i * n + j]);
            if (i == j || size > largest) {
                largest = size;
                pivot = i;
            }
        }
        pivots[j] = (int32_t)pivot + 1;
        Scalar *row = a + j * n;
        if (pivot != j)
            T(exchange)(row, a + pivot * n, n);
        if (largest == 0 && !info)
            info = (int32_t)j + 1;
        for (int64_t i = j + 1; largest != 0 && i < m; i++)
            a[i * n + j] /= row[j];
        T(subtract_rows)(row + j + 1, n - j - 1, row, (T(Rows)){a + j + 1, j, n});
    }
    return info;
}

LINALG_TASK(getrf)
{
    LinalgSizes sizes = linalg_sizes(captures + 4);
    int64_t area = sizes.m * sizes.n;
    FOR_EACH_ITEM (item) {
        T(copy)(ITEM(Scalar, 1, area), ITEM(Scalar, 0, area), area);
        *ITEM(int32_t, 3, 1) = T(factor_lu)(ITEM(Scalar, 1, area), sizes, ITEM(int32_t, 2, sizes.k), scratch);
    }
}

/* Row i is lower[i], diagonal[i], upper[i]. As U it becomes diagonal[i], upper[i], lower[i + 1]. */
static int32_t T(solve_tridiagonal)(Scalar *lower, Scalar *diagonal, Scalar *upper, Scalar *x, int64_t m, int64_t n)
{
    for (int64_t i = 0; i + 1 < m; i++) {
        Scalar top[3] = {diagonal[i], upper[i], 0};
        Scalar bottom[3] = {lower[i + 1], diagonal[i + 1], i + 2 < m ? upper[i + 1] : 0};
        if (T(magnitude)(bottom[0]) > T(magnitude)(top[0])) {
            T(exchange)(top, bottom, 3);
            T(exchange)(x + i * n, x + (i + 1) * n, n);
        }
        if (top[0] == 0)
            return (int32_t)i + 1;
        Scalar factor = bottom[0] / top[0];
        diagonal[i] = top[0];
        upper[i] = top[1];
        diagonal[i + 1] = bottom[1] - factor * top[1];
        if (i + 2 < m) {
            lower[i + 1] = top[2];
            upper[i + 1] = bottom[2] - factor * top[2];
        }
        T(subtract_multiple)(x + (i + 1) * n, n, factor, x + i * n);
    }
    if (m > 0 && diagonal[m - 1] == 0)
        return (int32_t)m;
    for (int64_t i = m - 1; i >= 0; i--) {
        Scalar factors[2] = {upper[i], i + 2 < m ? lower[i + 1] : 0};
        T(subtract_rows)(x + i * n, n, factors, (T(Rows)){x + (i + 1) * n, i + 2 < m ? 2 : m - 1 - i, n});
        T(divide_all)(x + i * n, n, diagonal[i]);
    }
    return 0;
}

LINALG_TASK(gtsv)
{
    (void)scratch;
    LinalgSizes sizes = linalg_sizes(captures + 9);
    int64_t m = sizes.m, n = sizes.n;
    FOR_EACH_ITEM (item) {
        for (int band = 0; band < 3; band++)
            T(copy)(ITEM(Scalar, 4 + band, m), ITEM(Scalar, band, m), m);
        Scalar *x = ITEM(Scalar, 7, m * n);
        T(copy)(x, ITEM(Scalar, 3, m * n), m * n);
        *ITEM(int32_t, 8, 1) =
            T(solve_tridiagonal)(ITEM(Scalar, 4, m), ITEM(Scalar, 5, m), ITEM(Scalar, 6, m), x, m, n);
    }
}
