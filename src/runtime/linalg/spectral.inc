/* Hermitian eigenproblems and singular values: reflectors make the matrix a real band, and rotations diagonalize that.
 * The sign of each vector is arbitrary. A matrix that is not finite gives NaNs and an info of 1. */

/* What both need from the scratch. Matrices are held by columns. */
typedef struct {
    Band band;
    int64_t *order;
    Scalar *matrix, *taus, *right_taus, *right_reflectors, *image;
    Real scale; /* taken out of the matrix */
} T(Spectrum);

/* For a matrix of n <= m columns of m, and `left` and `right` vectors of it. */
static T(Spectrum) T(new_spectrum)(void *scratch, int64_t m, int64_t n, int64_t left, int64_t right, bool singular)
{
    T(Spectrum) s = {{.size = n, .epsilon = EPSILON, {NULL, m, T(rotate)}, {NULL, n, T(rotate)}}};
    s.matrix = TAKE(Scalar, m * n);
    s.band.left.vectors = left ? TAKE(Scalar, left * m) : NULL;
    s.band.right.vectors = right ? TAKE(Scalar, right * n) : NULL;
    s.right_reflectors = TAKE(Scalar, singular ? n * n : 0);
    s.band.diagonal = TAKE(double, n);
    s.band.beside = TAKE(double, n);
    s.order = TAKE(int64_t, n);
    s.taus = TAKE(Scalar, n);
    s.right_taus = TAKE(Scalar, n);
    s.image = TAKE(Scalar, m);
    return s;
}

static void T(tridiagonalize)(T(Spectrum) *s, int64_t n)
{
    for (int64_t k = 0; k < n; k++) {
        Scalar *v = s->matrix + k * n + k + 1;
        s->band.diagonal[k] = creal(v[-1]);
        if (k + 1 == n)
            break;
        T(Rows) rest = {v + n, n - k - 1, n};
        s->taus[k] = T(make_reflector)(v, rest.count);
        s->band.beside[k] = creal(v[0]);
        T(reflect)(rest, rest.count, v, T(conjugate)(s->taus[k]));
        T(reflect_across)(rest, rest.count, v, s->taus[k], s->image);
    }
    if (s->band.left.vectors)
        T(multiply_reflectors)(s->band.left.vectors, n, n, (T(Rows)){s->matrix, n - 1, n}, s->taus, 1);
}

static bool T(find_eigenvalues)(T(Spectrum) *s, const Scalar *a, int64_t n, bool upper)
{
    for (int64_t i = 0; i < n; i++) {
        for (int64_t j = 0; j < i; j++) {
            s->matrix[j * n + i] = upper ? T(conjugate)(a[j * n + i]) : a[i * n + j];
            s->matrix[i * n + j] = T(conjugate)(s->matrix[j * n + i]);
        }
        s->matrix[i * n + i] = (Real)creal(a[i * n + i]);
    }
    s->scale = T(normalize)(s->matrix, n * n);
    if (isnan(s->scale))
        return false;
    T(tridiagonalize)(s, n);
    return diagonalize(&s->band, tridiagonal_step);
}

LINALG_TASK(syevd)
{
    LinalgSizes sizes = linalg_sizes(captures + 4);
    int64_t n = sizes.n;
    T(Spectrum) s = T(new_spectrum)(scratch, n, n, sizes.options & LINALG_VALUES_ONLY ? 0 : n, 0, false);
    const Scalar *basis = s.band.left.vectors;
    FOR_EACH_ITEM (item) {
        Scalar *vectors = ITEM(Scalar, 1, n * n);
        Real *values = ITEM(Real, 2, n);
        bool found = T(find_eigenvalues)(&s, ITEM(Scalar, 0, n * n), n, sizes.options & LINALG_UPPER);
        *ITEM(int32_t, 3, 1) = !found;
        if (!found) {
            T(fill_with_nan)(values, n, sizeof *values);
            T(fill_with_nan)(vectors, n * n, sizeof *vectors);
            continue;
        }
        order_values(s.order, s.band.diagonal, n, false);
        for (int64_t j = 0; j < n; j++) {
            values[j] = (Real)(s.band.diagonal[s.order[j]] * s.scale);
            for (int64_t i = 0; i < n; i++)
                vectors[i * n + j] = basis ? basis[s.order[j] * n + i] : 0;
        }
    }
}

/* Of n <= m columns of m. */
static void T(bidiagonalize)(T(Spectrum) *s, int64_t m, int64_t n)
{
    for (int64_t k = 0; k < n; k++) {
        Scalar *corner = s->matrix + k * m + k, *v = s->right_reflectors + k * n + k + 1;
        s->taus[k] = T(clear_column)(s->matrix, m, n, k);
        s->band.diagonal[k] = creal(*corner);
        if (k + 1 == n)
            break;
        T(Rows) rest = {corner + m + 1, n - k - 1, m};
        for (int64_t j = 0; j < rest.count; j++)
            v[j] = T(conjugate)(corner[(j + 1) * m]);
        s->right_taus[k] = T(make_reflector)(v, rest.count);
        s->band.beside[k] = creal(v[0]);
        T(reflect_across)(rest, m - k - 1, v, s->right_taus[k], s->image);
    }
}

/* A wide matrix is taken as its adjoint, which exchanges the left and right vectors. */
static bool T(find_singular_values)(T(Spectrum) *s, const Scalar *a, LinalgSizes sizes)
{
    int64_t m = s->band.left.length, n = sizes.k;
    if (sizes.m >= sizes.n) {
        T(transpose)(s->matrix, a, m, n);
    } else {
        T(copy)(s->matrix, a, m * n);
        T(conjugate_all)(s->matrix, m * n);
    }
    s->scale = T(normalize)(s->matrix, m * n);
    if (isnan(s->scale))
        return false;
    T(bidiagonalize)(s, m, n);
    if (s->band.left.vectors)
        T(multiply_reflectors)(s->band.left.vectors, sizes.r, m, (T(Rows)){s->matrix, n, m}, s->taus, 0);
    if (s->band.right.vectors)
        T(multiply_reflectors)(s->band.right.vectors, n, n, (T(Rows)){s->right_reflectors, n - 1, n}, s->right_taus, 1);
    return diagonalize(&s->band, bidiagonal_step);
}

/* Writes `count` vectors as the columns of U, or conjugated as the rows of V^H. The latter takes the values' signs. */
static void T(write_singular_vectors)(const T(Spectrum) *s, const Basis *basis, int64_t count, Scalar *to, bool as_rows)
{
    int64_t length = basis->length;
    for (int64_t j = 0; j < count; j++) {
        int64_t source = j < s->band.size ? s->order[j] : j;
        const Scalar *vector = (const Scalar *)basis->vectors + source * length;
        Real sign = j < s->band.size && s->band.diagonal[source] < 0 ? -1 : 1;
        for (int64_t i = 0; i < length; i++) {
            if (as_rows)
                to[j * length + i] = sign * T(conjugate)(vector[i]);
            else
                to[i * count + j] = vector[i];
        }
    }
}

LINALG_TASK(gesdd)
{
    LinalgSizes sizes = linalg_sizes(captures + 6);
    int64_t m = sizes.m, n = sizes.n, k = sizes.k;
    bool tall = m >= n, wanted = !(sizes.options & LINALG_VALUES_ONLY);
    int64_t u_count = tall ? sizes.r : k, v_count = tall ? k : sizes.r;
    T(Spectrum) s = T(new_spectrum)(scratch, tall ? m : n, k, wanted ? sizes.r : 0, wanted ? k : 0, true);
    FOR_EACH_ITEM (item) {
        Scalar *a = ITEM(Scalar, 0, m * n), *u = ITEM(Scalar, 3, m * u_count), *v = ITEM(Scalar, 4, v_count * n);
        Real *values = ITEM(Real, 2, k);
        T(copy)(ITEM(Scalar, 1, m * n), a, m * n);
        bool found = T(find_singular_values)(&s, a, sizes);
        *ITEM(int32_t, 5, 1) = !found;
        if (found) {
            order_values(s.order, s.band.diagonal, k, true);
            for (int64_t j = 0; j < k; j++)
                values[j] = (Real)(fabs(s.band.diagonal[s.order[j]]) * s.scale);
        } else {
            T(fill_with_nan)(values, k, sizeof *values);
        }
        if (found && wanted) {
            T(write_singular_vectors)(&s, tall ? &s.band.left : &s.band.right, u_count, u, false);
            T(write_singular_vectors)(&s, tall ? &s.band.right : &s.band.left, v_count, v, true);
        } else {
            T(fill)(u, m * u_count, found ? 0 : NAN);
            T(fill)(v, v_count * n, found ? 0 : NAN);
        }
    }
}
