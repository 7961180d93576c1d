/* Writing a model in another form. */
#pragma once

#include "tensel/model.h"

typedef enum {
    TENSEL_CONVERT_MLIR,       /* MLIR text in the model's own dialect, with all its functions */
    TENSEL_CONVERT_STABLEHLO,  /* the entry as @main, for one set of input shapes, in func and stablehlo ops alone */
    TENSEL_CONVERT_TFLITE,     /* a .tflite file of builtin ops, for one set of input shapes; the sink is given bytes */
    TENSEL_CONVERT_SAVED_MODEL /* a folder that TensorFlow loads, for one set of input shapes; the sink is not used */
} tensel_convert_format;

typedef struct {
    tensel_convert_format format;
    /* For StableHLO: the variables that the model writes follow its inputs and its outputs. Otherwise every call starts
     * from their initial values, and there is a warning. */
    bool explicit_state;
    bool print_locations;
    /* For the first two formats: write a portable artifact, StableHLO's stable bytecode, in place of text. Its version
     * is such as "1.8.0"; NULL takes the oldest that can hold the model. The version holds for a SavedModel too. */
    bool bytecode;
    const char *target_version;
    /* For .tflite and a SavedModel: the model's other signatures or public functions are written too. */
    bool all_entries;
    /* For .tflite, unless NULL: "gpu,cpu", or one of the two. The file records the cheapest device for each op. An op
     * that the GPU delegate lacks gets a warning, or an error if there is no CPU. */
    const char *devices;
    /* Of a SavedModel. It appears whole or not at all, and replaces nothing but another SavedModel. */
    const char *folder;
    TENSEL_RESERVED;
} tensel_convert_options;

/* `inputs` is as for tensel_compile. Inputs and outputs keep their names and positions. */
TENSEL_API tensel_error *tensel_convert(tensel_model *model, const tensel_tensor *inputs,
                                        const tensel_convert_options *options, tensel_sink output);
