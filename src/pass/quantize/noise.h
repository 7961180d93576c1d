/* How far each layer of the quantized model strays from the float one, and the report that says so. */
#pragma once

#include "pass/quantize/quantizer.h"

typedef struct LayerNoise LayerNoise;

typedef struct {
    Quantizer *quantizer;
    int64_t float_bytes; /* of the constants */
    Values watched;      /* the layers' results, then the outputs */
    LayerNoise *layers;  /* one for each of those */
    int layer_count;
    int64_t run_count; /* fewer for a larger model, of which each run says more */
} Comparison;

/* Before apply_quantization. The float model is then run with probes, and comparison_record told what they show. */
void comparison_begin(Comparison *comparison, Quantizer *quantizer, int64_t sample_count);
Status comparison_record(void *comparison, int64_t run, int probe, const float *elements);
/* After it: changes `watched` to what the quantized model has in their place. The same runs go to comparison_measure.
 */
void comparison_turn(Comparison *comparison);
Status comparison_measure(void *comparison, int64_t run, int probe, const float *elements);

/* The bytes that the function's constants take in a file, scales included. */
int64_t constant_bytes(Op *function);
/* The figure of the worst output, with a warning if it is very low, and a table of the layers, worst first. */
void comparison_write(const Comparison *comparison, Text *text);
