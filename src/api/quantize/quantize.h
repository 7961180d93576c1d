/* What the parts of tensel_quantize share. */
#pragma once

#include "api/write/writer.h"
#include "tensel/quantize.h"

typedef struct {
    tensel_model *model;
    const tensel_tensor *inputs;
    tensel_quantize_options options;
    tensel_sink output;
    VECTOR(const void **) samples; /* a buffer for each input */
    Export export;
    tensel_error *cause; /* from a call on another object, or a nested one; it stands for the failure */
} QuantizeRequest;

/* Fills `samples`, and `inputs` if there are samples and it is NULL. */
Status gather_samples(QuantizeRequest *request, Arena *arena);

typedef struct {
    const char *stage;
    int64_t run_count; /* of samples, spread evenly over them all */
    Values watched;
    Status (*observe)(void *user, int64_t run, int probe, const float *elements);
    void *user;
} Probing;

/* Compiles the export's function as it stands, and runs it. Variables last from one sample to the next. */
Status run_with_probes(QuantizeRequest *request, const Probing *probing);
Status tell_progress(const QuantizeRequest *request, const char *stage, int64_t done, int64_t total);
