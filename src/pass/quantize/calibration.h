/* What the quantizer learns from runs of the float model. Passes never run one: the caller does, with probes in it. */
#pragma once

#include "pass/quantize/quantizer.h"

/* A copy of the function's module, in which a probe shows each of `watched` as it is computed, on every trip of a loop.
 * Returns the copy of the function, which has lost its first `output_count` results. */
Op *copy_with_probes(Context *cx, Arena *arena, const Op *function, int output_count, Values watched);
/* A probe's place in `watched`; -1 for any other op. */
int probe_number(const Op *op);

typedef struct Probe Probe;

typedef struct {
    Quantizer *quantizer;
    int64_t run_count;
    Values watched;
    Probe *probes; /* one for each */
} Calibration;

/* With no runs to come, fails if a range is needed. */
Status calibration_begin(Calibration *calibration, Quantizer *quantizer, int64_t run_count);
/* `user` is the calibration. Fails on NaN. */
Status calibration_observe(void *user, int64_t run, int probe, const float *elements);
/* Warns of tensors that were always 0, and leaves in floats the branches that no sample took. */
void calibration_end(const Calibration *calibration);
