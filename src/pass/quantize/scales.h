/* The quantized type of each signal: what must be measured for it, and how it follows from that. */
#pragma once

#include "pass/quantize/quantizer.h"

/* Gives a histogram to each signal whose range calibration must find. */
void ask_for_ranges(Quantizer *quantizer);

/* These are for after calibration. A layer that runs in integers is settled after those before it. */
void settle_result(const Quantizer *quantizer, Layer *layer);
/* Once the weights are rounded. Where terms cancel, the result's steps could be so much finer than theirs that LiteRT's
 * kernels refuse to scale up to them. They would resolve nothing but noise. */
void keep_result_within_reach(const Quantizer *quantizer, Layer *layer);
const Type *signal_element(const Quantizer *quantizer, Signal *signal);
/* The type in which a settled layer reads one of its inputs. */
const Type *slot_element(const Quantizer *quantizer, const Layer *layer, const Slot *slot);
