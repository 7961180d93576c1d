/* The FFT: what does not depend on the type, then the rest for each type. Freestanding: it needs libm and its scratch.
 *
 * A few lines of the tensor at a time are gathered side by side, so that a vector holds the same place of each. */
#include "runtime/fft.h"

#include <math.h>
#include <stdbool.h>
#include <string.h>

#include "runtime/wide.h"

enum {
    LINES_AT_ONCE = 8,
    LARGEST_RADIX = 61, /* a larger prime factor goes by Bluestein's convolution */
    OVERRUN = 8,        /* room after a buffer, for vectors that are wider than its lines */
};

/* A complex transform along one axis. Offsets count complex numbers from the start of the scratch. */
typedef struct {
    int64_t length;
    int64_t padded;        /* the length of the convolution, or `length` if none is needed */
    int64_t roots;         /* exp(2 pi i k sign / padded) */
    int64_t chirp, filter; /* of the convolution */
} FftAxis;

typedef struct {
    FftKind kind;
    int sign; /* of the exponent */
    int64_t batch, entries_per_item;
    int64_t length;      /* of the last axis, as the caller counts it */
    int64_t frequencies; /* along the last axis */
    int64_t rows;        /* of one batch entry */
    bool halved;         /* pairs of reals go as complex numbers, through a transform of half the length */
    FftAxis axes[FFT_AXES];
    int64_t real_roots, buffers[2], spectrum, scratch_count;
} FftPlan;

/* The radix of the next pass; above LARGEST_RADIX if there is none. */
static int fft_radix(int64_t length)
{
    if (length % 8 == 0 && length != 16)
        return 8;
    if (length % 4 == 0)
        return 4;
    int radix = 2;
    while (radix <= LARGEST_RADIX && length % radix)
        radix++;
    return radix;
}

static int64_t fft_padded_length(int64_t length)
{
    int64_t rest = length;
    for (int radix; rest > 1 && (radix = fft_radix(rest)) <= LARGEST_RADIX;)
        rest /= radix;
    if (rest == 1)
        return length;
    int64_t eighth = 1;
    while (8 * eighth < 2 * length)
        eighth *= 2;
    return 5 * eighth >= 2 * length ? 5 * eighth : 6 * eighth >= 2 * length ? 6 * eighth : 8 * eighth;
}

static int64_t fft_reserve(FftPlan *plan, int64_t count)
{
    int64_t offset = plan->scratch_count;
    plan->scratch_count += (count + 2 * (int64_t)OVERRUN - 1) / OVERRUN * OVERRUN;
    return offset;
}

static int64_t fft_width(int64_t lines)
{
    return lines < LINES_AT_ONCE ? lines : LINES_AT_ONCE;
}

static FftPlan fft_plan(const int64_t *parameters)
{
    const int64_t *lengths = parameters + FFT_LENGTHS;
    FftPlan plan = {(FftKind)parameters[FFT_KIND], .batch = parameters[FFT_BATCH], .length = lengths[2]};
    bool real = plan.kind == FFT_REAL_FORWARD || plan.kind == FFT_REAL_INVERSE;
    plan.sign = plan.kind == FFT_INVERSE || plan.kind == FFT_REAL_INVERSE ? 1 : -1;
    plan.frequencies = real ? plan.length / 2 + 1 : plan.length;
    plan.rows = lengths[0] * lengths[1];
    plan.halved = real && plan.length % 2 == 0;
    plan.entries_per_item = plan.rows == 1 ? LINES_AT_ONCE : 1;

    int64_t lines[FFT_AXES] = {lengths[1] * plan.frequencies, plan.frequencies, plan.batch * plan.rows}, buffer = 0;
    for (int i = 0; i < FFT_AXES; i++) {
        FftAxis *axis = &plan.axes[i];
        axis->length = i == 2 && plan.halved ? lengths[i] / 2 : lengths[i];
        axis->padded = fft_padded_length(axis->length);
        axis->roots = fft_reserve(&plan, axis->padded);
        if (axis->padded != axis->length) {
            axis->chirp = fft_reserve(&plan, axis->length);
            axis->filter = fft_reserve(&plan, axis->padded);
        }
        int64_t needed = (axis->padded + 1) * fft_width(lines[i]);
        buffer = needed > buffer ? needed : buffer;
    }
    plan.real_roots = fft_reserve(&plan, plan.halved ? plan.length : 0);
    for (int i = 0; i < 2; i++)
        plan.buffers[i] = fft_reserve(&plan, buffer);
    bool keeps_spectrum = plan.kind == FFT_REAL_INVERSE && plan.rows > 1;
    plan.spectrum = fft_reserve(&plan, keeps_spectrum ? plan.rows * plan.frequencies : 0);
    return plan;
}

int64_t fft_items(const int64_t *parameters)
{
    FftPlan plan = fft_plan(parameters);
    return (plan.batch + plan.entries_per_item - 1) / plan.entries_per_item;
}

int64_t fft_scratch_count(const int64_t *parameters)
{
    return fft_plan(parameters).scratch_count;
}

typedef struct {
    double re, im;
} FftRoot;

/* exp(2 pi i k sign / n) for 0 <= k < n. Whole quarter turns are taken out exactly. */
static FftRoot fft_root(int64_t k, int64_t n, int sign)
{
    int64_t quarters = (8 * k + n) / (2 * n);
    double angle = 1.57079632679489661923 * (double)(4 * k - quarters * n) / (double)n;
    FftRoot root = {cos(angle), sin(angle)};
    for (; quarters > 0; quarters--)
        root = (FftRoot){-root.im, root.re};
    return (FftRoot){root.re, sign * root.im};
}

#define SUFFIX f32
#define Real float
#include "runtime/fft/passes.inc"
#include "runtime/fft/transform.inc"
#undef SUFFIX
#undef Real

#define SUFFIX f64
#define Real double
#include "runtime/fft/passes.inc"
#include "runtime/fft/transform.inc"
#undef SUFFIX
#undef Real
