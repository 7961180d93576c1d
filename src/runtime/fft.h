/* Discrete Fourier transforms over the last three axes of [batch, length 0, length 1, length 2], for any lengths above
 * zero. Complex numbers are interleaved. A real transform keeps length 2 / 2 + 1 frequencies along the last axis. */
#pragma once

#include "runtime/task.h"

typedef enum { FFT_FORWARD, FFT_INVERSE, FFT_REAL_FORWARD, FFT_REAL_INVERSE } FftKind;

enum { FFT_AXES = 3 };
/* The captures are the operand, the result, and then these. */
enum { FFT_KIND, FFT_BATCH, FFT_LENGTHS, FFT_PARAMETER_COUNT = FFT_LENGTHS + FFT_AXES };

ROUTINE Task fft_f32, fft_f64;

ROUTINE int64_t fft_items(const int64_t *parameters);
/* In complex numbers. */
ROUTINE int64_t fft_scratch_count(const int64_t *parameters);
