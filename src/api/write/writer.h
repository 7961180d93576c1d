/* The formats that a model is written in. Each has a file in this folder, and a row in convert.c. */
#pragma once

#include "api/write/entries.h"
#include "tensel/convert.h"

typedef struct {
    tensel_model *model;
    const tensel_tensor *inputs; /* as for tensel_compile */
    tensel_convert_options options;
    tensel_sink output;
    int minor;            /* of the target version, as for bytecode_write */
    size_t written_bytes; /* so far */
} WriteRequest;

typedef Status WriteModel(Context *cx, Arena *scratch, WriteRequest *request);
/* For the one entry that the quantizer has worked on. */
typedef Status WriteExport(Context *cx, Arena *scratch, WriteRequest *request, const Export *export);

WriteModel write_mlir, write_tflite, write_saved_model;
WriteExport write_mlir_export, write_tflite_export, write_saved_export;

void write_output(WriteRequest *request, Bytes bytes);
/* In the format that the request names. */
Status write_export(Context *cx, Arena *scratch, WriteRequest *request, const Export *export);
