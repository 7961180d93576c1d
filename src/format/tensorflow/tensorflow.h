/* Reads and writes TensorFlow's models. Each graph becomes a function that holds one tf_executor.graph with an island
 * for each node, of which there are only those that the outputs need. Shapes are left to inference.
 *
 * TensorFlow 1's reference variables become resource variables. A node's location is its name, followed by @function
 * in the library. */
#pragma once

#include "ir/op.h"
#include "support/folder.h"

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

typedef struct {
    const char *key;
    const Attribute *inputs, *outputs; /* lists of strings */
} SignatureNames;

/* Takes the module that assemble_saved_model leaves. The signatures' tensors are, in turn, the first arguments and the
 * results of @main. Its graph then fetches the nodes that restore and that save its global tensors, if there are any.
 */
Status saved_model_write(Context *cx, Arena *arena, const Op *module, const SignatureNames *signatures, int count,
                         Folder *folder);
/* Whether a file or folder of this name is part of a SavedModel. */
bool saved_model_may_hold(const char *name);
/* The text with what a node's name may not have replaced. */
const char *node_name_for(Arena *arena, const char *text);
