/* The FFT's vector loops, for one type. Each goes from one buffer to another. A place of a buffer holds `width`
 * complex numbers that are all treated alike. */

#ifndef Complex
#define Complex T(FftComplex)
#define VECTOR_PAIRS ((int64_t)(sizeof(Vector) / sizeof(Complex)))

#if HAS_VECTORS
/* Eight bytes each: a complex number of floats, or half of one of doubles. */
typedef int64_t Quarters __attribute__((vector_size(32)));
#if defined(__clang__)
#define SHUFFLED(first, second, ...) __builtin_shufflevector(first, second, __VA_ARGS__)
#else
#define SHUFFLED(first, second, ...) __builtin_shuffle(first, second, (Quarters){__VA_ARGS__})
#endif
#endif

/* The last vector steps back to end with the place. A place narrower than a vector spills into the following ones, so
 * places are written in ascending order. */
#define FOR_EACH_VECTOR(at, width)                                                                                     \
    for (int64_t at = 0, at##_last = (width)-VECTOR_PAIRS, at##_more = 1; at##_more;                                   \
         at##_more = at < at##_last, at = at + VECTOR_PAIRS < at##_last ? at + VECTOR_PAIRS : at##_last)
#endif

typedef struct {
    Real re, im;
} MAY_ALIAS Complex;

ALWAYS_INLINE void T(fft_multiply)(Vector *v, Real re, Real im)
{
    Vector x = *v;
    *v = COMPLEX_PRODUCT(x, re, im);
}

/* Multiplies by i or -i, as `turn` says. */
ALWAYS_INLINE void T(fft_turn)(Vector *v, const Vector *turn)
{
    Vector x = *v;
    *v = TIMES(SWAPPED(x), *turn);
}

ALWAYS_INLINE void T(fft_butterfly4)(Vector *v, const Vector *turn)
{
    Vector even_sum = v[0] + v[2], even_difference = v[0] - v[2], odd_sum = v[1] + v[3], odd_difference = v[1] - v[3];
    T(fft_turn)(&odd_difference, turn);
    v[0] = even_sum + odd_sum;
    v[1] = even_difference + odd_difference;
    v[2] = even_sum - odd_sum;
    v[3] = even_difference - odd_difference;
}

ALWAYS_INLINE void T(fft_butterfly8)(Vector *v, const Vector *turn)
{
    const Real half_root = (Real)0.70710678118654752440;
    Vector even[4] = {v[0], v[2], v[4], v[6]}, odd[4] = {v[1], v[3], v[5], v[7]};
    T(fft_butterfly4)(even, turn);
    T(fft_butterfly4)(odd, turn);
    Vector first = odd[1], third = odd[3];
    UNROLLED
    for (int k = 1; k < 4; k++)
        T(fft_turn)(&odd[k], turn);
    odd[1] = (odd[1] + first) * half_root;
    odd[3] = (odd[3] - third) * half_root;
    UNROLLED
    for (int k = 0; k < 4; k++) {
        v[k] = even[k] + odd[k];
        v[k + 4] = even[k] - odd[k];
    }
}

/* Inputs j and radix - j meet conjugate roots, which halves the work. Root k of the radix is roots[k * step]. */
ALWAYS_INLINE void T(fft_butterfly_odd)(Vector *v, int radix, const Complex *roots, int64_t step)
{
    Vector sums[LARGEST_RADIX / 2], differences[LARGEST_RADIX / 2], first = v[0];
    for (int j = 0; j < radix / 2; j++) {
        sums[j] = v[j + 1] + v[radix - 1 - j];
        differences[j] = v[j + 1] - v[radix - 1 - j];
        v[0] += sums[j];
    }
    for (int k = 1; k <= radix / 2; k++) {
        Vector even = first, odd = {0};
        for (int j = 0, power = k; j < radix / 2; j++, power += power + k < radix ? k : k - radix) {
            even += sums[j] * roots[power * step].re;
            odd += differences[j] * roots[power * step].im;
        }
        T(fft_turn)(&odd, &PAIRS(-1, 1));
        v[k] = even + odd;
        v[radix - k] = even - odd;
    }
}

/* A pass of Stockham's FFT: it leaves `radix` transforms of `count` places, which lie side by side as one. */
typedef struct {
    const Complex *from;
    Complex *to;
    int radix, sign;
    int64_t count, width;
    const Complex *roots;
    int64_t root_step; /* from one root of radix * count to the next */
} T(FftPass);

/* `v` has room for the radix. */
ALWAYS_INLINE void T(fft_pass_of)(T(FftPass) pass, int radix, Vector *v)
{
    Vector turn = PAIRS((Real)-pass.sign, (Real)pass.sign);
    for (int64_t place = 0; place < pass.count; place++) {
        const Complex *from = pass.from + place * pass.width;
        Complex *to = pass.to + place * radix * pass.width;
        FOR_EACH_VECTOR (at, pass.width) {
            const Complex *source = from + at, *root = pass.roots;
            UNROLLED
            for (int j = 0; j < radix; j++, source += pass.count * pass.width)
                v[j] = AT(source);
            if (radix == 8) {
                T(fft_butterfly8)(v, &turn);
            } else if (radix == 4) {
                T(fft_butterfly4)(v, &turn);
            } else if (radix == 2) {
                Vector difference = v[0] - v[1];
                v[0] += v[1];
                v[1] = difference;
            } else {
                T(fft_butterfly_odd)(v, radix, pass.roots, pass.count * pass.root_step);
            }
            if (place) {
                UNROLLED
                for (int j = 1; j < radix; j++) {
                    root += place * pass.root_step;
                    T(fft_multiply)(&v[j], root->re, root->im);
                }
            }
            UNROLLED
            for (int j = 0; j < radix; j++)
                AT(to + j * pass.width + at) = v[j];
        }
    }
}

ALWAYS_INLINE void T(fft_pass_body)(const T(FftPass) *pass)
{
    /* An array that sees only constant indices becomes registers. */
    Vector few[8], many[LARGEST_RADIX];
    switch (pass->radix) {
    case 2: T(fft_pass_of)(*pass, 2, few); break;
    case 4: T(fft_pass_of)(*pass, 4, few); break;
    case 8: T(fft_pass_of)(*pass, 8, few); break;
    case 3: T(fft_pass_of)(*pass, 3, many); break;
    case 5: T(fft_pass_of)(*pass, 5, many); break;
    default: T(fft_pass_of)(*pass, pass->radix | 1, many); break;
    }
}

WIDE_PROCEDURE(T(fft_pass), (const T(FftPass) *pass), T(fft_pass_body), (pass))

/* Place k of `to` is factors[k] times the place that starts at from[k * step]. */
ALWAYS_INLINE void T(fft_modulate_body)(Complex *to, const Complex *from, int64_t step, const Complex *factors,
                                        int64_t count, int64_t width)
{
    for (int64_t k = 0; k < count; k++) {
        FOR_EACH_VECTOR (at, width) {
            Vector v = AT(from + k * step + at);
            T(fft_multiply)(&v, factors[k].re, factors[k].im);
            AT(to + k * width + at) = v;
        }
    }
}

WIDE_PROCEDURE(T(fft_modulate),
               (Complex * to, const Complex *from, int64_t step, const Complex *factors, int64_t count, int64_t width),
               T(fft_modulate_body), (to, from, step, factors, count, width))

/* Between the spectrum of 2 * half reals and that of their pairs, both with places 0 to `half`; the formula is the
 * same both ways. `roots` are those of 2 * half. */
ALWAYS_INLINE void T(fft_untangle_body)(Complex *to, const Complex *from, const Complex *roots, int sign, int64_t half,
                                        int64_t width)
{
    for (int64_t k = 0; k <= half; k++) {
        Real re = (Real)-sign * roots[k].im, im = (Real)sign * roots[k].re;
        FOR_EACH_VECTOR (at, width) {
            Vector own = AT(from + k * width + at), mirror = TIMES(AT(from + (half - k) * width + at), PAIRS(1, -1));
            Vector difference = own - mirror;
            T(fft_multiply)(&difference, re, im);
            AT(to + k * width + at) = own + mirror + difference;
        }
    }
}

WIDE_PROCEDURE(T(fft_untangle),
               (Complex * to, const Complex *from, const Complex *roots, int sign, int64_t half, int64_t width),
               T(fft_untangle_body), (to, from, roots, sign, half, width))

typedef struct {
    int64_t line, place;
} T(FftSteps);

/* A scaled copy between a tensor and a buffer. */
typedef struct {
    Complex *to;
    const Complex *from;
    T(FftSteps) to_steps, from_steps;
    int64_t lines, places;
    Real scale;
} T(FftCopy);

#if HAS_VECTORS
/* A vector's worth of lines by as many places, each complex number moving as one. */
ALWAYS_INLINE void T(fft_transpose_square)(Complex *to, int64_t to_step, const Complex *from, int64_t from_step,
                                           Real scale)
{
    Quarters v[4] = {0};
    UNROLLED
    for (int i = 0; i < VECTOR_PAIRS; i++)
        v[i] = (Quarters)(AT(from + i * from_step) * scale);
    if (VECTOR_PAIRS == 4) {
        Quarters odd = SHUFFLED(v[0], v[1], 1, 5, 3, 7);
        v[0] = SHUFFLED(v[0], v[1], 0, 4, 2, 6);
        v[1] = SHUFFLED(v[2], v[3], 0, 4, 2, 6);
        v[3] = SHUFFLED(v[2], v[3], 1, 5, 3, 7);
        v[2] = odd;
    }
    UNROLLED
    for (int i = 0; i < VECTOR_PAIRS / 2; i++) {
        AT(to + i * to_step) = (Vector)SHUFFLED(v[2 * i], v[2 * i + 1], 0, 1, 4, 5);
        AT(to + (i + VECTOR_PAIRS / 2) * to_step) = (Vector)SHUFFLED(v[2 * i], v[2 * i + 1], 2, 3, 6, 7);
    }
}
#endif

ALWAYS_INLINE void T(fft_copy_body)(const T(FftCopy) *copy)
{
    T(FftCopy) c = *copy;
#if HAS_VECTORS
    /* On each side one of the two steps is 1, so their product is the other. */
    int64_t to_step = c.to_steps.line * c.to_steps.place, from_step = c.from_steps.line * c.from_steps.place;
    bool transposes = c.to_steps.line != c.from_steps.line;
    if (transposes && c.lines >= VECTOR_PAIRS && c.places >= VECTOR_PAIRS) {
        FOR_EACH_VECTOR (place, c.places)
            FOR_EACH_VECTOR (line, c.lines)
                T(fft_transpose_square)(c.to + line * c.to_steps.line + place * c.to_steps.place, to_step,
                                        c.from + line * c.from_steps.line + place * c.from_steps.place, from_step,
                                        c.scale);
        return;
    }
#endif
    for (int64_t place = 0; place < c.places; place++)
        for (int64_t line = 0; line < c.lines; line++) {
            Complex number = c.from[line * c.from_steps.line + place * c.from_steps.place];
            c.to[line * c.to_steps.line + place * c.to_steps.place] =
                (Complex){number.re * c.scale, number.im * c.scale};
        }
}

WIDE_PROCEDURE(T(fft_copy), (const T(FftCopy) *copy), T(fft_copy_body), (copy))
