/* TensorFlow's quantizer lifts each product, with its bias and activation, into a function that a tf.XlaCallModule
 * names. The call's attributes say how it is to be quantized. */
#pragma once

#include "pass/tensorflow_quantize/marks.h"

typedef enum { METHOD_NONE, METHOD_STATIC_RANGE, METHOD_WEIGHT_ONLY } Method;

bool is_lifted_call(const Op *op);
Method call_method(const Op *call);
/* Whether the method asks for a scale for each channel of the weights. */
bool call_asks_for_channels(const Op *call);
/* Fails unless it has the types of the call. */
Status find_lifted_function(const Editor *editor, const Op *call, Op **function);

/* Where casts surround a lifted call, calls a quantized copy of its function instead; ops that keep the scale follow
 * their neighbours. With `dequantize_inside`, a function whose result is only dequantized returns floats. */
Status quantize_lifted_calls(Editor *editor, bool dequantize_inside);
