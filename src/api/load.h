/* From the contents of a model file to a module. */
#pragma once

#include "format/mlir/text.h"

/* What messages call the file. */
const char *path_for_messages(const char *path);

typedef struct {
    Bytes contents;     /* which outlive the module */
    const char *folder; /* of a SavedModel, which takes their place */
    /* Of a TensorFlow model only what these need is read. */
    const char *entry;
    const char *const *fetches;
    int fetch_count;
} ModelSource;

/* Sets the contents or the folder. */
Status open_model(Context *cx, Arena *arena, const char *path, ModelSource *source);
/* Whether it is a SavedModel or a GraphDef. */
bool is_tensorflow_source(const ModelSource *source);
/* Recognises the format, reads it and verifies the result. */
Status load_module(Context *cx, const ModelSource *source, const ParseOptions *options, Op **module);
