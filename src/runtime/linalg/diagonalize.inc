/* Implicitly shifted QR steps on a real symmetric tridiagonal or upper bidiagonal matrix of norm about one. The matrix
 * is in doubles whatever the type; only the vectors that follow its rotations are not. */

typedef struct {
    double cosine, sine;
} Rotation;

typedef struct Basis {
    void *vectors; /* NULL if they are not wanted */
    int64_t length;
    /* first, second = cosine * first + sine * second, cosine * second - sine * first */
    void (*rotate)(const struct Basis *basis, int64_t first, int64_t second, Rotation rotation);
} Basis;

typedef struct {
    double *diagonal, *beside; /* beside[i] joins i and i + 1 */
    int64_t size;
    double epsilon;
    Basis left, right; /* a tridiagonal matrix has only the left */
} Band;

/* Works on rows and columns `low` to `high`, which no zero divides. */
typedef void BandStep(Band *band, int64_t low, int64_t high);

/* The rotation that takes (*x, y) to (its length, 0). */
static Rotation rotation_clearing(double *x, double y)
{
    double square = *x * *x + y * y, length = square > DBL_MIN / DBL_EPSILON ? sqrt(square) : hypot(*x, y);
    Rotation rotation = length < DBL_MIN ? (Rotation){1, 0} : (Rotation){*x / length, y / length};
    *x = length;
    return rotation;
}

static void rotate_numbers(double *x, double *y, Rotation rotation)
{
    double first = rotation.cosine * *x + rotation.sine * *y;
    *y = rotation.cosine * *y - rotation.sine * *x;
    *x = first;
}

static void rotate_basis(const Basis *basis, int64_t first, int64_t second, Rotation rotation)
{
    if (basis->vectors)
        basis->rotate(basis, first, second, rotation);
}

/* The eigenvalue of [a b; b c] that is nearer to c. */
static double wilkinson_shift(double a, double b, double c)
{
    double gap = (a - c) / 2;
    return b == 0 ? c : c - b * (b / (gap + copysign(hypot(gap, b), gap)));
}

static void tridiagonal_step(Band *band, int64_t low, int64_t high)
{
    double *d = band->diagonal, *e = band->beside;
    double shifted = d[low] - wilkinson_shift(d[high - 1], e[high - 1], d[high]), bulge = e[low];
    for (int64_t i = low; i < high; i++) {
        Rotation rotation = rotation_clearing(i == low ? &shifted : &e[i - 1], bulge);
        /* As one amount that moves along the diagonal, which keeps the trace. */
        double mixed = rotation.sine * (d[i + 1] - d[i]) + 2 * rotation.cosine * e[i];
        d[i] += rotation.sine * mixed;
        d[i + 1] -= rotation.sine * mixed;
        e[i] = rotation.cosine * mixed - e[i];
        if (i + 1 < high) {
            bulge = rotation.sine * e[i + 1];
            e[i + 1] *= rotation.cosine;
        }
        rotate_basis(&band->left, i, i + 1, rotation);
    }
}

/* A zero on the diagonal stalls the shifts. Rotations push the element beside it out of the matrix instead: along its
 * row, or up the column if it is the last. */
static void split_at_zero(Band *band, int64_t low, int64_t high, int64_t zero)
{
    double *d = band->diagonal, *e = band->beside;
    int64_t way = zero < high ? 1 : -1, back = zero < high ? 0 : 1, last = zero < high ? high : low;
    double stray = e[zero - back];
    d[zero] = e[zero - back] = 0;
    for (int64_t i = zero; i != last;) {
        i += way;
        Rotation rotation = rotation_clearing(&d[i], stray);
        stray = 0;
        if (i != last)
            rotate_numbers(&e[i - back], &stray, rotation);
        rotate_basis(zero < high ? &band->left : &band->right, i, zero, rotation);
    }
}

/* Golub and Kahan's step: that of the tridiagonal B^T B, without forming it. */
static void bidiagonal_step(Band *band, int64_t low, int64_t high)
{
    double *d = band->diagonal, *e = band->beside, norm = fabs(d[high]);
    for (int64_t i = low; i < high; i++)
        norm = fmax(norm, fabs(d[i]) + fabs(e[i]));
    for (int64_t i = low; i <= high; i++) {
        if (fabs(d[i]) <= DBL_EPSILON * norm) {
            split_at_zero(band, low, high, i);
            return;
        }
    }

    double above = high - 1 > low ? e[high - 2] : 0;
    double shift = wilkinson_shift(d[high - 1] * d[high - 1] + above * above, d[high - 1] * e[high - 1],
                                   d[high] * d[high] + e[high - 1] * e[high - 1]);
    double shifted = d[low] * d[low] - shift, bulge = d[low] * e[low];
    for (int64_t i = low; i < high; i++) {
        Rotation across = rotation_clearing(i == low ? &shifted : &e[i - 1], bulge);
        bulge = 0;
        rotate_numbers(&d[i], &e[i], across);
        rotate_numbers(&bulge, &d[i + 1], across);
        rotate_basis(&band->right, i, i + 1, across);

        Rotation down = rotation_clearing(&d[i], bulge);
        bulge = 0;
        rotate_numbers(&e[i], &d[i + 1], down);
        if (i + 1 < high)
            rotate_numbers(&bulge, &e[i + 1], down);
        rotate_basis(&band->left, i, i + 1, down);
    }
}

static bool is_negligible(const Band *band, int64_t i)
{
    double neighbours = fabs(band->diagonal[i]) + fabs(band->diagonal[i + 1]);
    return fabs(band->beside[i]) <= band->epsilon / 2 * (neighbours + DBL_EPSILON);
}

/* False if it does not converge. */
static bool diagonalize(Band *band, BandStep *step)
{
    enum { STEPS_PER_VALUE = 60 };
    int64_t budget = STEPS_PER_VALUE * band->size;
    for (int64_t high = band->size - 1; high > 0;) {
        int64_t low = high;
        while (low > 0 && !is_negligible(band, low - 1))
            low--;
        if (low > 0)
            band->beside[low - 1] = 0;
        if (low == high)
            high--;
        else if (budget-- > 0)
            step(band, low, high);
        else
            return false;
    }
    return true;
}

/* The positions of the values in ascending order, or by descending magnitude. */
static void order_values(int64_t *order, const double *values, int64_t count, bool by_magnitude)
{
    for (int64_t i = 0; i < count; i++) {
        int64_t at = i;
        for (; at > 0; at--) {
            double other = values[order[at - 1]];
            if (by_magnitude ? fabs(other) >= fabs(values[i]) : other <= values[i])
                break;
            order[at] = order[at - 1];
        }
        order[at] = i;
    }
}
