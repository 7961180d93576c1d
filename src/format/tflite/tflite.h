/* TensorFlow Lite's file format. */
#pragma once

#include "format/flatbuffer/builder.h"
#include "ir/op.h"

#define TFLITE_DEFAULT_SIGNATURE "serving_default"
/* Of an argument or result: what the signature calls it, as a list of one string, and its tensor's name if that
 * differs. */
#define TFLITE_SIGNATURE_NAME "tf_saved_model.index_path"
#define TFLITE_TENSOR_NAME "tfl.tensor_name"
/* Of the module: a dictionary of strings. */
#define TFLITE_METADATA "tfl.metadata"

bool tflite_recognize(Bytes contents);

/* Gives a module in the tfl dialect, not yet verified, with a function for each subgraph. Large constants point into
 * `contents`. `file` is for messages. */
Status tflite_read(Context *cx, Bytes contents, const char *file, Op **module);

/* The reverse, for a verified module. Each public function becomes a signature, and @main the default one. Constants
 * follow the FlatBuffer if it would pass `most_flat_bytes` with them. The pieces point into `arena` and the module. */
Status tflite_write(Context *cx, Arena *arena, const Op *module, size_t most_flat_bytes, Pieces *file);
