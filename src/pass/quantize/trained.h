/* Ranges from quantization-aware training, on their way through the lowering of tf and tfl ops. */
#pragma once

#include "ir/op.h"

/* After specializing: what mark_trained_ranges marked becomes a uniform_quantize and a uniform_dequantize. */
Status pair_trained_ranges(Context *cx, Op *module);
