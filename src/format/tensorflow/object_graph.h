/* The other way to a variable's key in the checkpoint, for a TensorFlow 2 model whose saver graph does not give it. */
#pragma once

#include "format/tensorflow/checkpoint.h"

/* `*key` is NULL if the model's objects do not include the variable, which is a node of the main graph. */
Status find_object_key(Checkpoint *checkpoint, Wire meta_graph, const Node *variable, const char **key);
