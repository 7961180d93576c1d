/* TensorFlow Lite's file format. */
#pragma once

#include "ir/op.h"

bool tflite_recognize(Bytes contents);

/* Gives a module in the tfl dialect, not yet verified, with a function for each subgraph. Large constants point into
 * `contents`. `file` is for messages. */
Status tflite_read(Context *cx, Bytes contents, const char *file, Op **module);
