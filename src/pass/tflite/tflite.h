/* From the tfl dialect to StableHLO. */
#pragma once

#include "ir/op.h"

bool uses_tflite(const Op *module);
/* Whether it is a tfl op that has a lowering. */
bool tflite_lowers(const Op *op);

/* A unit attribute of a function. It asks for quantized ops in quantize-dequantize form, and for its quantized
 * arguments and results to keep their types. */
#define KEEP_QUANTIZED "tensel.keep_quantized"

/* Lowers `function` for arguments of these static types. Quantized tensors become the integers that they store, in its
 * signature too, and variables become ml_program's globals. */
Status lower_tflite(Context *cx, Op *function, Types arguments);
