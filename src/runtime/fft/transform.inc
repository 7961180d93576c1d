/* The FFT's task, for one type: its tables, and the way of the lines through the passes. */

typedef struct {
    FftPlan plan;
    Complex *scratch;
    Complex *data, *spare; /* the two buffers */
    int64_t width;         /* the lines in them */
} T(Fft);

/* After a step that wrote the spare buffer. */
static void T(fft_swap)(T(Fft) *fft)
{
    Complex *written = fft->spare;
    fft->spare = fft->data;
    fft->data = written;
}

/* Each root is the product of two exact ones, so few sines are needed and no error builds up. */
static void T(fft_fill_roots)(Complex *roots, int64_t n, int sign)
{
    enum { MOST_FINE = 256 };
    FftRoot fine[MOST_FINE] = {{1, 0}};
    int64_t computed = n % 4 == 0 ? n / 4 : n / 2 + 1, fine_count = 1;
    for (; fine_count < MOST_FINE && 64 < computed && fine_count * fine_count < computed; fine_count++)
        fine[fine_count] = fft_root(fine_count, n, sign);
    for (int64_t start = 0; start < computed; start += fine_count) {
        FftRoot coarse = fft_root(start, n, sign);
        for (int64_t k = 0; k < fine_count && start + k < computed; k++)
            roots[start + k] = (Complex){(Real)(coarse.re * fine[k].re - coarse.im * fine[k].im),
                                         (Real)(coarse.re * fine[k].im + coarse.im * fine[k].re)};
    }
    for (int64_t k = computed; k < n; k++) {
        if (n % 4 == 0)
            roots[k] = (Complex){(Real)-sign * roots[k - computed].im, (Real)sign * roots[k - computed].re};
        else
            roots[k] = (Complex){roots[n - k].re, -roots[n - k].im};
    }
}

static void T(fft_passes)(T(Fft) *fft, const FftAxis *axis)
{
    for (int64_t count = axis->padded, done = 1; count > 1;) {
        int radix = fft_radix(count);
        count /= radix;
        T(fft_pass)(&(T(FftPass)){fft->data, fft->spare, radix, fft->plan.sign, count, fft->width * done,
                                  fft->scratch + axis->roots, done});
        T(fft_swap)(fft);
        done *= radix;
    }
}

/* j k = (j^2 + k^2 - (k - j)^2) / 2 makes the transform a convolution with a conjugate chirp. */
static void T(fft_fill_filter)(T(Fft) *fft, const FftAxis *axis)
{
    int64_t n = axis->length, padded = axis->padded;
    memset(fft->data, 0, (size_t)padded * sizeof(Complex));
    for (int64_t k = 0, square = 0; k < n; square = (square + 2 * k + 1) % (2 * n), k++) {
        FftRoot root = fft_root(square, 2 * n, fft->plan.sign);
        fft->scratch[axis->chirp + k] = (Complex){(Real)root.re, (Real)root.im};
        /* One place late, so that the result comes out backwards from the last place and not from the first. */
        fft->data[1 + k] = fft->data[(padded + 1 - k) % padded] =
            (Complex){(Real)(root.re / (double)padded), (Real)(-root.im / (double)padded)};
    }
    fft->width = 1;
    T(fft_passes)(fft, axis);
    memcpy(fft->scratch + axis->filter, fft->data, (size_t)padded * sizeof(Complex));
}

/* Of the lines in the buffer, without scaling. */
static void T(fft_transform)(T(Fft) *fft, const FftAxis *axis)
{
    int64_t n = axis->length, padded = axis->padded, width = fft->width;
    if (padded == n) {
        T(fft_passes)(fft, axis);
        return;
    }
    T(fft_modulate)(fft->spare, fft->data, width, fft->scratch + axis->chirp, n, width);
    T(fft_swap)(fft);
    memset(fft->data + n * width, 0, (size_t)((padded - n) * width) * sizeof(Complex));
    T(fft_passes)(fft, axis);
    T(fft_modulate)(fft->spare, fft->data, width, fft->scratch + axis->filter, padded, width);
    T(fft_swap)(fft);
    /* A second transform in the same direction is the inverse, read backwards. */
    T(fft_passes)(fft, axis);
    T(fft_modulate)(fft->spare, fft->data + (padded - 1) * width, -width, fft->scratch + axis->chirp, n, width);
    T(fft_swap)(fft);
}

static void T(fft_gather)(T(Fft) *fft, const Complex *from, int64_t count, int64_t step, int64_t line_step)
{
    T(fft_copy)(&(T(FftCopy)){fft->data, from, {1, fft->width}, {line_step, step}, fft->width, count, 1});
}

static void T(fft_scatter)(T(Fft) *fft, Complex *to, int64_t count, int64_t step, int64_t line_step, Real scale)
{
    T(fft_copy)(&(T(FftCopy)){to, fft->data, {line_step, step}, {1, fft->width}, fft->width, count, scale});
}

static Real T(fft_scale)(const FftPlan *plan, int64_t length)
{
    return plan->sign > 0 ? 1 / (Real)length : 1;
}

static void T(fft_real_forward)(T(Fft) *fft, const Real *from, Complex *to)
{
    const FftPlan *plan = &fft->plan;
    int64_t n = plan->length, half = n / 2, width = fft->width;
    if (plan->halved)
        T(fft_gather)(fft, (const Complex *)from, half, 1, half);
    else
        for (int64_t k = 0; k < n; k++)
            for (int64_t line = 0; line < width; line++)
                fft->data[k * width + line] = (Complex){from[line * n + k], 0};
    T(fft_transform)(fft, &plan->axes[2]);
    if (plan->halved) {
        memcpy(fft->data + half * width, fft->data, (size_t)width * sizeof(Complex));
        T(fft_untangle)(fft->spare, fft->data, fft->scratch + plan->real_roots, plan->sign, half, width);
        T(fft_swap)(fft);
    }
    T(fft_scatter)(fft, to, half + 1, 1, half + 1, plan->halved ? (Real)0.5 : 1);
}

static void T(fft_real_inverse)(T(Fft) *fft, const Complex *from, Real *to)
{
    const FftPlan *plan = &fft->plan;
    int64_t n = plan->length, half = n / 2, width = fft->width;
    T(fft_gather)(fft, from, half + 1, 1, half + 1);
    /* A frequency that is its own mirror image is real. */
    for (int64_t line = 0; line < width; line++)
        fft->data[line].im = fft->data[(plan->halved ? half * width : 0) + line].im = 0;

    if (plan->halved) {
        T(fft_untangle)(fft->spare, fft->data, fft->scratch + plan->real_roots, plan->sign, half, width);
        T(fft_swap)(fft);
        T(fft_transform)(fft, &plan->axes[2]);
        T(fft_scatter)(fft, (Complex *)to, half, 1, half, T(fft_scale)(plan, n));
        return;
    }
    for (int64_t k = 1; k <= half; k++)
        for (int64_t line = 0; line < width; line++) {
            Complex mirror = fft->data[k * width + line];
            fft->data[(n - k) * width + line] = (Complex){mirror.re, -mirror.im};
        }
    T(fft_transform)(fft, &plan->axes[2]);
    for (int64_t k = 0; k < n; k++)
        for (int64_t line = 0; line < width; line++)
            to[line * n + k] = fft->data[k * width + line].re / (Real)n;
}

/* Along the last axis. */
static void T(fft_rows)(T(Fft) *fft, const Real *from, Real *to, int64_t rows)
{
    const FftPlan *plan = &fft->plan;
    int64_t n = plan->length;
    for (int64_t row = 0; row < rows; row += fft->width) {
        fft->width = fft_width(rows - row);
        if (plan->kind == FFT_REAL_FORWARD) {
            T(fft_real_forward)(fft, from + row * n, (Complex *)to + row * plan->frequencies);
        } else if (plan->kind == FFT_REAL_INVERSE) {
            T(fft_real_inverse)(fft, (const Complex *)from + row * plan->frequencies, to + row * n);
        } else {
            T(fft_gather)(fft, (const Complex *)from + row * n, n, 1, n);
            T(fft_transform)(fft, &plan->axes[2]);
            T(fft_scatter)(fft, (Complex *)to + row * n, n, 1, n, T(fft_scale)(plan, n));
        }
    }
}

/* Along the other axes of one batch entry, in place. */
static void T(fft_columns)(T(Fft) *fft, Complex *entry)
{
    const FftPlan *plan = &fft->plan;
    int64_t inner = plan->frequencies, total = plan->rows * inner;
    for (int i = 1; i >= 0; inner *= plan->axes[i--].length) {
        int64_t n = plan->axes[i].length;
        for (Complex *slab = entry; n > 1 && slab < entry + total; slab += n * inner)
            for (int64_t line = 0; line < inner; line += fft->width) {
                fft->width = fft_width(inner - line);
                T(fft_gather)(fft, slab + line, n, inner, 1);
                T(fft_transform)(fft, &plan->axes[i]);
                T(fft_scatter)(fft, slab + line, n, inner, 1, T(fft_scale)(plan, n));
            }
    }
}

static void T(fft_begin)(T(Fft) *fft, const Word *words, Complex *scratch)
{
    int64_t parameters[FFT_PARAMETER_COUNT];
    for (int i = 0; i < FFT_PARAMETER_COUNT; i++)
        parameters[i] = words[i].integer;
    FftPlan plan = fft_plan(parameters);
    *fft = (T(Fft)){plan, scratch, scratch + plan.buffers[0], scratch + plan.buffers[1]};
    for (const FftAxis *axis = plan.axes; axis < plan.axes + FFT_AXES; axis++) {
        if (axis->length > 1)
            T(fft_fill_roots)(scratch + axis->roots, axis->padded, plan.sign);
        if (axis->padded != axis->length)
            T(fft_fill_filter)(fft, axis);
    }
    if (plan.halved)
        T(fft_fill_roots)(scratch + plan.real_roots, plan.length, plan.sign);
}

void T(fft)(const Word *captures, int64_t begin, int64_t end, void *scratch)
{
    T(Fft) fft;
    T(fft_begin)(&fft, captures + 2, scratch);
    const FftPlan *plan = &fft.plan;
    /* The reals in one batch entry. */
    int64_t signal = plan->rows * plan->length, spectrum = 2 * plan->rows * plan->frequencies;
    for (int64_t item = begin; item < end; item++) {
        int64_t entry = item * plan->entries_per_item;
        int64_t rows = plan->rows == 1 ? fft_width(plan->batch - entry) : plan->rows;
        const Real *from = (Real *)captures[0].pointer + entry * (plan->kind == FFT_REAL_FORWARD ? signal : spectrum);
        Real *to = (Real *)captures[1].pointer + entry * (plan->kind == FFT_REAL_INVERSE ? signal : spectrum);
        if (plan->rows > 1 && plan->kind == FFT_REAL_INVERSE) {
            from = memcpy(fft.scratch + plan->spectrum, from, (size_t)spectrum * sizeof(Real));
            T(fft_columns)(&fft, fft.scratch + plan->spectrum);
        }
        T(fft_rows)(&fft, from, to, rows);
        if (plan->rows > 1 && plan->kind != FFT_REAL_INVERSE)
            T(fft_columns)(&fft, (Complex *)to);
    }
}
