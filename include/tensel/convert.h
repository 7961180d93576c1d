/* Writing a model in another form. */
#pragma once

#include "tensel/model.h"

typedef enum {
    TENSEL_FORMAT_MLIR,       /* text */
    TENSEL_FORMAT_BYTECODE,   /* a portable artifact, which is StableHLO's stable bytecode */
    TENSEL_FORMAT_TFLITE,     /* builtin ops, for one set of input shapes */
    TENSEL_FORMAT_SAVED_MODEL /* a folder that TensorFlow loads, for one set of input shapes; the sink is not used */
} tensel_format;

/* Such as "tflite". NULL for a value beyond the last, so a client can list the formats of the library that it has. */
TENSEL_API const char *tensel_format_name(tensel_format format);
/* Such as ".tflite". NULL for a format that is a folder. */
TENSEL_API const char *tensel_format_extension(tensel_format format);

typedef struct {
    tensel_format format;
    /* Of a SavedModel. It appears whole or not at all, and replaces nothing but another SavedModel. */
    const char *folder;
    /* For text and bytecode: the entry as @main, for one set of input shapes, in func and stablehlo ops alone.
     * Otherwise they hold the whole model in its own dialect. */
    bool to_stablehlo;
    /* With to_stablehlo: the variables that the model writes follow its inputs and its outputs. Otherwise every call
     * starts from their initial values, and there is a warning. */
    bool explicit_state;
    bool print_locations; /* in text */
    /* For bytecode and a SavedModel: a version of StableHLO, such as "1.8.0". NULL: the oldest that fits. */
    const char *target_version;
    /* For .tflite, unless NULL: "gpu,cpu", or one of the two. The file records the cheapest device for each op. An op
     * that the GPU delegate lacks gets a warning, or an error if there is no CPU. */
    const char *devices;
    TENSEL_RESERVED;
} tensel_convert_options;

/* `inputs` is as for tensel_compile. Inputs and outputs keep their names and positions. A .tflite file or a SavedModel
 * gets the model's other signatures or public functions too, unless an entry was named when it was loaded. */
TENSEL_API tensel_error *tensel_convert(tensel_model *model, const tensel_tensor *inputs,
                                        const tensel_convert_options *options, tensel_sink output);
