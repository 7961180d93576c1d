/* The ways from a model to a .tflite file and to a SavedModel, each in two halves, so that the quantizer can work
 * between them. */
#pragma once

#include "api/model.h"
#include "tensel/convert.h"

/* As text or bytecode. */
Status write_mlir(Context *cx, Arena *scratch, const Op *module, const tensel_convert_options *options,
                  tensel_sink output);

/* An entry as it was read. */
typedef struct {
    const char *key; /* of its signature */
    const Op *function;
    TensorList inputs, outputs;
    const tensel_tensor *given; /* the inputs, with every size known */
} ModelEntry;

typedef VECTOR(ModelEntry) ModelEntries;

const char *entry_key(const Op *function);
/* Those beside the model's own, which was given `inputs`; none if that was named. Open sizes are taken from its input
 * of the same name, and an open batch size from its first input. Entries whose shapes stay open, or that cannot be
 * read, are left out. */
Status find_other_entries(const tensel_model *model, Arena *scratch, const tensel_tensor *inputs,
                          ModelEntries *entries);
/* Turns the diagnostics from number `first` on into one warning, unless the call was cancelled. */
Status leave_entry_out(Context *cx, const char *name, int first);

/* One entry of a model, in a module of its own. */
typedef struct {
    Op *module, *function;
    State state; /* the function's last arguments and results */
    TensorList inputs, outputs;
    bool hybrid; /* the model has hybrid products, as TfliteOptions describes them */
} Export;

typedef struct {
    bool hybrid;         /* products with quantized weights and float inputs quantize those as they arrive */
    const char *devices; /* as in tensel_convert_options */
} TfliteOptions;

/* Copies and specializes the model's entry, and brings it to the normal form of pass/to_tflite/to_tflite.h. What the
 * model has quantized is in quantize-dequantize form. `inputs` is as for tensel_compile. */
Status export_entry(tensel_model *model, Arena *scratch, const tensel_tensor *inputs, Export *export);

/* The same for any function of a module. The caller sets the export's inputs and outputs. */
Status export_function(const tensel_model *model, Arena *scratch, const Op *function, const tensel_tensor *inputs,
                       Export *export);

typedef VECTOR(Export) Exports;

/* Appends the model's other entries to its own, which was given `inputs`. Those that cannot be written are left out. */
Status export_other_entries(const tensel_model *model, Arena *scratch, const tensel_tensor *inputs, Exports *exports);

/* Legalizes, fuses quantization and writes the file. The first export is the default signature. */
Status write_tflite(const tensel_model *model, Arena *scratch, const Export *exports, int count, TfliteOptions options,
                    tensel_sink output);

typedef struct {
    const char *folder;
    int minor;            /* as for bytecode_write */
    size_t written_bytes; /* is set */
} SavedModelOptions;

/* Both halves at once; `inputs` is as for tensel_compile. */
Status write_saved_model(const tensel_model *model, Arena *scratch, const tensel_tensor *inputs,
                         SavedModelOptions *options);
/* The second half, for one entry. */
Status write_saved_export(const tensel_model *model, Arena *scratch, const Export *export, SavedModelOptions *options);
