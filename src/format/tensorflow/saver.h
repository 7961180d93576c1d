/* Which keys of the checkpoint belong to which variables and tables. The graph that would restore them says so, in
 * TensorFlow 1 and 2 alike: this follows it without running it. */
#pragma once

#include "format/tensorflow/import.h"

typedef struct {
    const char *key; /* NULL if the value is not simply taken from the checkpoint */
    const char *part;
} Stored;

/* A variable's value, or a table's keys and values. */
typedef struct {
    Stored tensors[2];
} Restored;

/* Fills `restored`, from nodes of the main graph to their Restored. */
Status trace_saver(Importer *importer, const char *restore_node, Map *restored);
