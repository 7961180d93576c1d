/* The loops that the routines spend their time in. */

#ifndef IS_COMPLEX
#define IS_COMPLEX (sizeof(Scalar) != sizeof(Real))
#define EPSILON (sizeof(Real) == sizeof(float) ? FLT_EPSILON : DBL_EPSILON)
#define LANES ((int)(sizeof(Vector) / sizeof(Scalar)))
#define MOST_BLOCK_VECTORS 4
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
        Real size = (Real)fabs((double)((const Real *)x)[i]);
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
    (void)frexp((double)largest, &exponent);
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

/* `count` elements of `size` bytes, real or complex. */
static void T(fill_with_nan)(void *x, int64_t count, size_t size)
{
    for (int64_t i = 0; i < count * (int64_t)(size / sizeof(Real)); i++)
        ((Real *)x)[i] = NAN;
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

/* Of the first count / LANES * LANES products. */
ALWAYS_INLINE void T(dot_blocks_body)(Scalar *total, const Scalar *x, const Scalar *y, int64_t count)
{
    enum { CHAINS = 4, PARTS = 1 + IS_COMPLEX };
    Vector direct[CHAINS] = {0}, crossed = {0};
    int64_t i = 0;
    for (; !IS_COMPLEX && i + CHAINS * LANES <= count; i += CHAINS * LANES) {
        UNROLLED
        for (int chain = 0; chain < CHAINS; chain++)
            direct[chain] += TIMES(AT(x + i + chain * LANES), AT(y + i + chain * LANES));
    }
    for (; i + LANES <= count; i += LANES) {
        Vector second = AT(y + i);
        direct[0] += TIMES(AT(x + i), second);
        crossed += TIMES(AT(x + i), SWAPPED(second));
    }
    Vector sum = direct[0] + direct[1] + (direct[2] + direct[3]);
    Real parts[2] = {0};
    UNROLLED
    for (int lane = 0; lane < LANES * PARTS; lane += 2) {
        parts[0] += LANE_OF(sum, lane) + LANE_OF(sum, lane + 1);
        parts[1] += LANE_OF(crossed, lane) - LANE_OF(crossed, lane + 1);
    }
    memcpy(total, parts, sizeof *total);
}

WIDE_PROCEDURE(T(dot_blocks), (Scalar * total, const Scalar *x, const Scalar *y, int64_t count), T(dot_blocks_body),
               (total, x, y, count))

/* x^H y */
static inline Scalar T(dot)(const Scalar *x, const Scalar *y, int64_t count)
{
    Scalar total = 0;
    int64_t i = 0;
    if (count >= 2 * (int64_t)SHORTEST_WIDE_LOOP) {
        Scalar blocks;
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

/* Goes from `at` by blocks of `vectors`, which stay in registers, and returns where it stopped. */
ALWAYS_INLINE int64_t T(subtract_in_blocks)(Scalar *y, int64_t at, int64_t length, const Scalar *factors, T(Rows) rows,
                                            int vectors)
{
    for (; at + vectors * LANES <= length; at += vectors * LANES) {
        Vector block[MOST_BLOCK_VECTORS] = {0};
        UNROLLED
        for (int v = 0; v < vectors; v++)
            block[v] = AT(y + at + v * LANES);
        for (int64_t k = 0; k < rows.count; k++) {
            Real re = (Real)creal(factors[k]), im = (Real)cimag(factors[k]);
            UNROLLED
            for (int v = 0; v < vectors; v++) {
                Vector x = AT(rows.first + k * rows.step + at + v * LANES);
                block[v] -= IS_COMPLEX ? COMPLEX_PRODUCT(x, re, im) : x * re;
            }
        }
        UNROLLED
        for (int v = 0; v < vectors; v++)
            AT(y + at + v * LANES) = block[v];
    }
    return at;
}

ALWAYS_INLINE void T(subtract_singly)(Scalar *y, int64_t at, int64_t length, const Scalar *factors, T(Rows) rows)
{
    for (; at < length; at++) {
        Scalar rest = y[at];
        for (int64_t k = 0; k < rows.count; k++)
            rest -= factors[k] * rows.first[k * rows.step + at];
        y[at] = rest;
    }
}

ALWAYS_INLINE void T(subtract_long_body)(Scalar *y, int64_t length, const Scalar *factors, const T(Rows) *rows)
{
    int64_t at = T(subtract_in_blocks)(y, 0, length, factors, *rows, MOST_BLOCK_VECTORS);
    at = T(subtract_in_blocks)(y, at, length, factors, *rows, 1);
    T(subtract_singly)(y, at, length, factors, *rows);
}

WIDE_PROCEDURE(T(subtract_long), (Scalar * y, int64_t length, const Scalar *factors, const T(Rows) *rows),
               T(subtract_long_body), (y, length, factors, rows))

/* y -= the sum of factors[k] * row k */
ALWAYS_INLINE void T(subtract_rows)(Scalar *y, int64_t length, const Scalar *factors, T(Rows) rows)
{
    if (rows.count == 0)
        return;
    if (length >= SHORTEST_WIDE_LOOP)
        T(subtract_long)(y, length, factors, &(T(Rows)){rows.first, rows.count, rows.step});
    else
        T(subtract_singly)(y, 0, length, factors, rows);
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
    const int lanes = (int)(sizeof(Vector) / sizeof(Real));
    int64_t length = basis->length * (1 + IS_COMPLEX), i = 0;
    Real *x = (Real *)basis->vectors + first * length, *y = (Real *)basis->vectors + second * length;
    Real cosine = (Real)rotation.cosine, sine = (Real)rotation.sine;
    for (; i + lanes <= length; i += lanes) {
        Vector a = AT(x + i), b = AT(y + i);
        AT(x + i) = cosine * a + sine * b;
        AT(y + i) = cosine * b - sine * a;
    }
    for (; i < length; i++) {
        Real a = x[i], b = y[i];
        x[i] = cosine * a + sine * b;
        y[i] = cosine * b - sine * a;
    }
}

WIDE_PROCEDURE(T(rotate), (const Basis *basis, int64_t first, int64_t second, Rotation rotation), T(rotate_body),
               (basis, first, second, rotation))
