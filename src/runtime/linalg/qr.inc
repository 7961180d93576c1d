/* Householder reflectors H = I - tau v v^H, and QR. The first element of v is 1, and is not stored. Matrices are worked
 * on transposed, so that their columns are contiguous. */

/* Finds the H whose adjoint takes x to a real multiple of the first axis, leaves that and v in x, and returns tau. */
static Scalar T(make_reflector)(Scalar *x, int64_t length)
{
    if (T(largest_part)(x + 1, length - 1) == 0 && cimag(x[0]) == 0)
        return 0;
    Real unit = T(normalize)(x, length);
    Real beta = (Real)-copysign(sqrt(creal(T(dot)(x, x, length))), creal(x[0]));
    Scalar tau = (beta - x[0]) / beta;
    T(divide_all)(x + 1, length - 1, x[0] - beta);
    x[0] = beta * unit;
    return tau;
}

/* Multiplies by H from the left. */
static void T(reflect)(T(Rows) columns, int64_t length, Scalar *v, Scalar tau)
{
    for (int64_t j = 0; tau != 0 && j < columns.count; j++) {
        Scalar *y = columns.first + j * columns.step, factor = tau * (y[0] + T(dot)(v + 1, y + 1, length - 1));
        y[0] -= factor;
        T(subtract_multiple)(y + 1, length - 1, factor, v + 1);
    }
}

/* Multiplies by H from the right. `image` has room for a column. */
static void T(reflect_across)(T(Rows) columns, int64_t length, const Scalar *v, Scalar tau, Scalar *image)
{
    if (tau == 0)
        return;
    for (int64_t i = 0; i < length; i++)
        image[i] = -columns.first[i];
    T(subtract_rows)(image, length, v + 1, (T(Rows)){columns.first + columns.step, columns.count - 1, columns.step});
    for (int64_t j = 0; j < columns.count; j++)
        T(subtract_multiple)(columns.first + j * columns.step, length, j ? -tau * T(conjugate)(v[j]) : -tau, image);
}

/* The first `count` columns of the product of the reflectors, whose k-th starts at element k + shift of its row. */
static void T(multiply_reflectors)(Scalar *q, int64_t count, int64_t length, T(Rows) reflectors, const Scalar *taus,
                                   int shift)
{
    T(fill)(q, count * length, 0);
    for (int64_t j = 0; j < count; j++)
        q[j * length + j] = 1;
    for (int64_t k = reflectors.count - 1; k >= 0; k--) {
        int64_t corner = k + shift;
        T(reflect)((T(Rows)){q + corner * length + corner, count - corner, length}, length - corner,
                   reflectors.first + k * reflectors.step + corner, taus[k]);
    }
}

/* Clears column k below the diagonal, in a matrix of n columns of m. Returns tau. */
static Scalar T(clear_column)(Scalar *columns, int64_t m, int64_t n, int64_t k)
{
    Scalar *v = columns + k * m + k, tau = T(make_reflector)(v, m - k);
    if (k + 1 < n)
        T(reflect)((T(Rows)){v + m, n - k - 1, m}, m - k, v, T(conjugate)(tau));
    return tau;
}

LINALG_TASK(geqrf)
{
    LinalgSizes sizes = linalg_sizes(captures + 3);
    int64_t m = sizes.m, n = sizes.n;
    FOR_EACH_ITEM (item) {
        T(transpose)(scratch, ITEM(Scalar, 0, m * n), m, n);
        for (int64_t k = 0; k < sizes.k; k++)
            ITEM(Scalar, 2, sizes.k)[k] = T(clear_column)(scratch, m, n, k);
        T(transpose)(ITEM(Scalar, 1, m * n), scratch, n, m);
    }
}

LINALG_TASK(orgqr)
{
    LinalgSizes sizes = linalg_sizes(captures + 3);
    int64_t m = sizes.m, n = sizes.n;
    FOR_EACH_ITEM (item) {
        Scalar *result = ITEM(Scalar, 2, m * n);
        T(transpose)(result, ITEM(Scalar, 0, m * n), m, n);
        T(multiply_reflectors)(scratch, n, m, (T(Rows)){result, sizes.r, m}, ITEM(Scalar, 1, sizes.r), 0);
        T(transpose)(result, scratch, n, m);
    }
}
