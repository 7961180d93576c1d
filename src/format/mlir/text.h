/* MLIR's textual form. */
#pragma once

#include "ir/op.h"

typedef struct {
    const char *file; /* its name, for locations */
    int first_line;   /* of `source` within the file; 0 means 1 */
    bool allow_unregistered_dialects;
} ParseOptions;

/* Gives a builtin.module, not yet verified. Nothing in it points into `source`. */
Status mlir_parse(Context *cx, Bytes source, const ParseOptions *options, Op **module);
/* One attribute, or a type as an attribute. */
Status mlir_parse_attribute(Context *cx, Bytes source, const char *file, const Attribute **attribute);

typedef struct {
    bool generic;
    bool locations;
} PrintOptions;

void mlir_print(Context *cx, const Op *op, const PrintOptions *options, Text *text);
