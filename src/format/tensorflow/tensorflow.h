/* Reads TensorFlow's models. Each graph becomes a function that holds one tf_executor.graph with an island for each
 * node, of which there are only those that the outputs need. Shapes are left to inference.
 *
 * TensorFlow 1's reference variables become resource variables. A node's location is its name, followed by @function
 * in the library. */
#pragma once

#include "ir/op.h"

/* A GraphDef, binary or text, becomes @main. Its arguments are the placeholders that the outputs need, in the
 * graph's order. A fetch is "node" or "node:1"; with none, the outputs are the nodes that
 * nothing consumes. `contents` outlives the module. */
bool graph_def_recognize(Bytes contents);
Status graph_def_read(Context *cx, Bytes contents, const char *file, const char *const *fetches, int fetch_count,
                      Op **module);

/* The signature, NULL for the default one, becomes the one exported function beside any initializers, under its own
 * name. Its arguments are the inputs, sorted by name, and then one for each global tensor or asset that is bound. */
bool saved_model_recognize(Bytes contents); /* of saved_model.pb or saved_model.pbtxt */
Status saved_model_read(Context *cx, const char *folder, const char *signature, Op **module);
/* The keys of its signatures, as a list of strings. */
Status saved_model_signatures(Context *cx, const char *folder, const Attribute **keys);
