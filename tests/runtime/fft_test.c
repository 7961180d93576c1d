/* The FFT against the definition of the discrete Fourier transform. */
#include "fixture/fixture.h"

#include <complex.h>
#include <float.h>
#include <math.h>
#include <string.h>

#include "runtime/fft.h"

typedef double _Complex Number;
typedef struct {
    int64_t batch, lengths[FFT_AXES];
} Shape;

/* In place, along the middle axis of [count / length / inner, length, inner]. */
static void plain_transform(Arena *arena, Number *x, int64_t count, int64_t length, int64_t inner)
{
    Number *roots = NEW_ARRAY(arena, Number, length), *old = arena_copy(arena, x, (size_t)count * sizeof *x);
    for (int64_t k = 0; k < length; k++)
        roots[k] = (Number)cexpl(-2 * M_PIl * I * k / length);
    for (int64_t i = 0; i < count; i++) {
        int64_t k = i / inner % length;
        x[i] = 0;
        for (int64_t j = 0, power = 0; j < length; j++, power += power + k < length ? k : k - length)
            x[i] += old[i + (j - k) * inner] * roots[power];
    }
}

/* Keeps the first `kept` of every `length` numbers, as reals or as pairs of them. */
typedef struct {
    double *at;
    int64_t count;
} Parts;

static Parts parts_of(Arena *arena, const Number *x, int64_t count, int64_t length, int64_t kept, bool real)
{
    Parts parts = {NEW_ARRAY(arena, double, 2 * count)};
    for (int64_t i = 0; i < count; i++) {
        if (i % length < kept)
            parts.at[parts.count++] = creal(x[i]);
        if (i % length < kept && !real)
            parts.at[parts.count++] = cimag(x[i]);
    }
    return parts;
}

static void check_task(Arena *arena, FftKind kind, Shape shape, Parts operand, Parts wanted, bool wide)
{
    int64_t parameters[] = {kind, shape.batch, shape.lengths[0], shape.lengths[1], shape.lengths[2]};
    size_t real_bytes = wide ? sizeof(double) : sizeof(float);
    /* cmocka's blocks have guards round them. */
    size_t scratch_bytes = (size_t)fft_scratch_count(parameters) * 2 * real_bytes;
    void *result = test_malloc((size_t)wanted.count * real_bytes), *scratch = test_malloc(scratch_bytes);
    float *narrow = NEW_ARRAY(arena, float, operand.count);
    for (int64_t i = 0; i < operand.count; i++)
        narrow[i] = (float)operand.at[i];
    Word captures[2 + FFT_PARAMETER_COUNT] = {{wide ? (void *)operand.at : narrow}, {result}};
    memcpy(captures + 2, parameters, sizeof parameters);

    /* In two calls where it can be, on a scratch full of NaNs. */
    for (int64_t items = fft_items(parameters), begin = 0, end = 1; begin < items; begin = end, end = items)
        (wide ? fft_f64 : fft_f32)(captures, begin, end, memset(scratch, -1, scratch_bytes));
    double error = 0, norm = 0;
    for (int64_t i = 0; i < wanted.count; i++) {
        error += pow((wide ? ((double *)result)[i] : ((float *)result)[i]) - wanted.at[i], 2);
        norm += pow(wanted.at[i], 2);
    }
    test_free(result);
    test_free(scratch);
    if (!(sqrt(error) <= sqrt(norm) * (wide ? 16 * DBL_EPSILON : 4 * FLT_EPSILON)))
        fail_msg("kind %d of %s in f%d is off by %g", kind, dims_text(arena, (Dims){parameters + 1, 4}), wide ? 64 : 32,
                 sqrt(error / norm));
}

static void check_shape(Heap *heap, Random *random, Shape shape, bool real)
{
    Arena *arena = arena_new(heap);
    int64_t length = shape.lengths[2], count = shape.batch * shape.lengths[0] * shape.lengths[1] * length;
    Number *x = NEW_ARRAY(arena, Number, count);
    for (int64_t i = 0; i < count; i++)
        x[i] = random_fraction(random) - 0.5 + (real ? 0 : I * (random_fraction(random) - 0.5));
    Parts signal = parts_of(arena, x, count, length, length, real);
    for (int64_t axis = FFT_AXES - 1, inner = 1; axis >= 0; inner *= shape.lengths[axis--])
        plain_transform(arena, x, count, shape.lengths[axis], inner);
    Parts spectrum = parts_of(arena, x, count, length, real ? length / 2 + 1 : length, false);

    for (int wide = 0; wide < 2; wide++)
        check_task(arena, real ? FFT_REAL_FORWARD : FFT_FORWARD, shape, signal, spectrum, wide);
    /* The inverse ignores imaginary parts that no real signal can have. */
    if (real && count == shape.batch * length) {
        spectrum.at[1] = 7;
        spectrum.at[spectrum.count - 1] += length % 2 ? 0 : 7;
    }
    for (int wide = 0; wide < 2; wide++)
        check_task(arena, real ? FFT_REAL_INVERSE : FFT_INVERSE, shape, spectrum, signal, wide);
    arena_free(arena);
}

static void transforms_every_short_length(void **state)
{
    Random random = {5};
    for (int64_t length = 1; length <= 140; length++)
        for (int real = 0; real < 2; real++)
            check_shape(((Context *)*state)->heap, &random, (Shape){random_between(&random, 1, 19), {1, 1, length}},
                        real);
}

static void transforms_long_and_deep_shapes(void **state)
{
    static const Shape shapes[] = {{1, {1, 1, 1024}}, {3, {1, 1, 900}}, {2, {1, 1, 1009}}, {1, {1, 1, 686}},
                                   {2, {1, 6, 8}},    {1, {1, 67, 21}}, {3, {1, 9, 1}},    {2, {5, 1, 2}},
                                   {2, {3, 4, 5}},    {1, {16, 71, 6}}, {1, {2, 10, 134}}};
    Random random = {6};
    for (int i = 0; i < COUNT_OF(shapes); i++)
        for (int real = 0; real < 2; real++)
            check_shape(((Context *)*state)->heap, &random, shapes[i], real);
}

int main(void)
{
    const struct CMUnitTest tests[] = {CONTEXT_TEST(transforms_every_short_length),
                                       CONTEXT_TEST(transforms_long_and_deep_shapes)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
