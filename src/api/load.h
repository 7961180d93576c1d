/* From the contents of a model file to a module. */
#pragma once

#include "format/mlir/text.h"

/* What messages call the file. */
const char *path_for_messages(const char *path);

/* Recognises the format, reads it and verifies the result. `contents` outlives the module. */
Status load_module(Context *cx, Bytes contents, const ParseOptions *options, Op **module);
