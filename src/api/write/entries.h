/* A model's entries, as the writers of several signatures and the quantizer take them. */
#pragma once

#include "api/model.h"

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
    bool hybrid; /* products with quantized weights and float inputs quantize those as they arrive */
} Export;

/* Copies and specializes the model's entry, and brings it to the normal form of pass/to_tflite/to_tflite.h. What the
 * model has quantized is in quantize-dequantize form. `inputs` is as for tensel_compile. */
Status export_entry(tensel_model *model, Arena *scratch, const tensel_tensor *inputs, Export *export);

/* The same for any function of a module. The caller sets the export's inputs and outputs. */
Status export_function(const tensel_model *model, Arena *scratch, const Op *function, const tensel_tensor *inputs,
                       Export *export);
