/* The loops that the routines spend their time in. Long ones go by blocks of a constant size, which vectorize. */

#ifndef IS_COMPLEX
#define IS_COMPLEX (sizeof(Scalar) != sizeof(Real))
#define EPSILON (sizeof(Real) == sizeof(float) ? FLT_EPSILON : DBL_EPSILON)
#define LANES ((int)(32 / sizeof(Scalar)))
/* Shorter loops stay inline, so that tiny matrices pay for no call. */
#define SHORTEST_WIDE_LOOP 8
#endif

static inline Scalar T(conjugate)(Scalar x)
{
    if (IS_COMPLEX)
        ((Real *)&x)[IS_COMPLEX] *= -1;
    return x;
}

/* |re| + |im|, by which LAPACK chooses pivots. */
static inline Real T(magnitude)(Scalar x)
{
    return (Real)(IS_COMPLEX ? fabs(creal(x)) + fabs(cimag(x)) : fabs(creal(x)));
}

/* The largest real or imaginary part; NaN if there is one. */
static Real T(largest_part)(const Scalar *x, int64_t count)
{
    Real largest = 0;
    for (int64_t i = 0; i < count * (1 + IS_COMPLEX); i++) {
        Real size = (Real)fabs(((const Real *)x)[i]);
        largest = size > largest || isnan(size) ? size : largest;
    }
    return largest;
}

/* Divides by the power of two that brings the largest part near one, and returns it: that is exact, and keeps squares
 * from overflowing or vanishing. NaN if x is not finite. */
static Real T(normalize)(Scalar *x, int64_t count)
{
    int exponent;
    Real largest = T(largest_part)(x, count);
    if (!isfinite(largest))
        return NAN;
    (void)frexp(largest, &exponent);
    Real unit = (Real)ldexp(0.5, exponent);
    for (int64_t i = 0; i < count; i++)
        x[i] /= unit;
    return unit;
}

static inline void T(copy)(Scalar *to, const Scalar *from, int64_t count)
{
    if (count > 0)
        memcpy(to, from, (size_t)count * sizeof(Scalar));
}

static inline void T(fill)(Scalar *x, int64_t count, Scalar value)
{
    for (int64_t i = 0; i < count; i++)
        x[i] = value;
}

/* `from` is [rows, columns]. */
static void T(transpose)(Scalar *to, const Scalar *from, int64_t rows, int64_t columns)
{
    enum { BAND = 16 };
    for (int64_t top = 0; top < rows; top += BAND)
        for (int64_t j = 0; j < columns; j++)
            for (int64_t i = top; i < rows && i < top + BAND; i++)
                to[j * rows + i] = from[i * columns + j];
}

static inline void T(conjugate_all)(Scalar *x, int64_t count)
{
    for (int64_t i = 0; IS_COMPLEX && i < count; i++)
        x[i] = T(conjugate)(x[i]);
}

/* Adds the first count / LANES * LANES products to `total`. */
ALWAYS_INLINE void T(dot_blocks_body)(Scalar *total, const Scalar *x, const Scalar *y, int64_t count)
{
    Scalar even[LANES] = {0}, odd[LANES] = {0};
    int64_t i = 0;
    for (; i + 2 * (int64_t)LANES <= count; i += 2 * (int64_t)LANES) {
        for (int lane = 0; lane < LANES; lane++)
            even[lane] += T(conjugate)(x[i + lane]) * y[i + lane];
        for (int lane = 0; lane < LANES; lane++)
            odd[lane] += T(conjugate)(x[i + LANES + lane]) * y[i + LANES + lane];
    }
    if (i + LANES <= count)
        for (int lane = 0; lane < LANES; lane++)
            even[lane] += T(conjugate)(x[i + lane]) * y[i + lane];
    for (int lane = 0; lane < LANES; lane++)
        *total += even[lane] + odd[lane];
}

WIDE_PROCEDURE(T(dot_blocks), (Scalar * total, const Scalar *x, const Scalar *y, int64_t count), T(dot_blocks_body),
               (total, x, y, count))

/* x^H y */
static inline Scalar T(dot)(const Scalar *x, const Scalar *y, int64_t count)
{
    Scalar total = 0;
    int64_t i = 0;
    if (count >= 2 * (int64_t)SHORTEST_WIDE_LOOP) {
        Scalar blocks = 0;
        T(dot_blocks)(&blocks, x, y, count);
        total = blocks;
        i = count / LANES * LANES;
    }
    for (; i < count; i++)
        total += T(conjugate)(x[i]) * y[i];
    return total;
}

/* `count` rows that start `step` apart. */
typedef struct {
    Scalar *first;
    int64_t count, step;
} T(Rows);

/* Goes from `at` by blocks of `vectors` * `lanes` elements, which stay in registers, and returns where it stopped. */
ALWAYS_INLINE int64_t T(subtract_in_blocks)(Scalar *y, int64_t at, int64_t length, const Scalar *factors, T(Rows) rows,
                                            int vectors, int lanes)
{
    for (int size = vectors * lanes; at + size <= length; at += size) {
        Scalar block[4 * LANES];
        UNROLLED
        for (int v = 0; v < size; v += lanes)
            memcpy(block + v, y + at + v, (size_t)lanes * sizeof(Scalar));
        for (int64_t k = 0; k < rows.count; k++) {
            UNROLLED
            for (int v = 0; v < size; v += lanes)
                for (int lane = 0; lane < lanes; lane++)
                    block[v + lane] -= factors[k] * rows.first[k * rows.step + at + v + lane];
        }
        UNROLLED
        for (int v = 0; v < size; v += lanes)
            memcpy(y + at + v, block + v, (size_t)lanes * sizeof(Scalar));
    }
    return at;
}

ALWAYS_INLINE void T(subtract_long_body)(Scalar *y, int64_t length, const Scalar *factors, const T(Rows) *rows)
{
    int64_t at = T(subtract_in_blocks)(y, 0, length, factors, *rows, 4, LANES);
    at = T(subtract_in_blocks)(y, at, length, factors, *rows, 1, LANES);
    T(subtract_in_blocks)(y, at, length, factors, *rows, 1, 1);
}

WIDE_PROCEDURE(T(subtract_long), (Scalar * y, int64_t length, const Scalar *factors, const T(Rows) *rows),
               T(subtract_long_body), (y, length, factors, rows))

/* y -= the sum of factors[k] * row k */
ALWAYS_INLINE void T(subtract_rows)(Scalar *y, int64_t length, const Scalar *factors, T(Rows) rows)
{
    if (length >= SHORTEST_WIDE_LOOP) {
        T(subtract_long)(y, length, factors, &(T(Rows)){rows.first, rows.count, rows.step});
        return;
    }
    for (int64_t i = 0; i < length; i++) {
        Scalar rest = y[i];
        for (int64_t k = 0; k < rows.count; k++)
            rest -= factors[k] * rows.first[k * rows.step + i];
        y[i] = rest;
    }
}

/* y -= factor * x */
static inline void T(subtract_multiple)(Scalar *y, int64_t length, Scalar factor, Scalar *x)
{
    T(subtract_rows)(y, length, &factor, (T(Rows)){x, 1, 0});
}

static inline void T(divide_all)(Scalar *x, int64_t count, Scalar divisor)
{
    for (int64_t i = 0; i < count; i++)
        x[i] /= divisor;
}

static inline void T(exchange)(Scalar *x, Scalar *y, int64_t count)
{
    for (int64_t i = 0; i < count; i++) {
        Scalar kept = x[i];
        x[i] = y[i];
        y[i] = kept;
    }
}

ALWAYS_INLINE void T(rotate_body)(const Basis *basis, int64_t first, int64_t second, Rotation rotation)
{
    typedef Real Lanes __attribute__((vector_size(32), aligned(sizeof(Real)), may_alias));
    const int lanes = (int)(sizeof(Lanes) / sizeof(Real));
    int64_t length = basis->length * (1 + IS_COMPLEX), i = 0;
    Real *x = (Real *)basis->vectors + first * length, *y = (Real *)basis->vectors + second * length;
    Real cosine = (Real)rotation.cosine, sine = (Real)rotation.sine;
    for (; i + lanes <= length; i += lanes) {
        Lanes a = *(Lanes *)(x + i), b = *(Lanes *)(y + i);
        *(Lanes *)(x + i) = cosine * a + sine * b;
        *(Lanes *)(y + i) = cosine * b - sine * a;
    }
    for (; i < length; i++) {
        Real a = x[i], b = y[i];
        x[i] = cosine * a + sine * b;
        y[i] = cosine * b - sine * a;
    }
}

WIDE_PROCEDURE(T(rotate), (const Basis *basis, int64_t first, int64_t second, Rotation rotation), T(rotate_body),
               (basis, first, second, rotation))
