/* What the parts of the SavedModel writer share. */
#pragma once

#include "dialect/ops.h"
#include "dialect/tf/types.h"
#include "format/protobuf/write_wire.h"
#include "format/tensorflow/schema.h"
#include "format/tensorflow/tensorflow.h"

/* Writes the nodes of the main graph, or of one function. */
typedef struct {
    Context *cx;
    Text *out;
    bool in_function;
    Map taken;   /* from a name to how many nodes have asked for it */
    Map tensors; /* from a value to what an input calls it; from a control token, to its node's name */
} GraphWriter;

/* write_graph.c */
/* The fields of a GraphDef. `main` learns the names in the main graph. */
void put_graph_def(GraphWriter *main, const Op *module);
/* The nodes of a function, which end with its fetch. */
const Block *nodes_of(const Op *function);
/* A field that is a TensorShapeProto. */
void put_tensor_shape(Text *out, int tag, Dims shape);

/* write_checkpoint.c */
/* Of the module's global tensors, each under its name. */
void write_checkpoint(Context *cx, Arena *arena, const Op *module, Pieces *index, Pieces *data);
