/* Writing a model as C source that needs only a C11 compiler and libm. */
#pragma once

#include "tensel/model.h"

typedef struct {
    const char *prefix; /* of the functions' names; NULL: "model" */
    TENSEL_RESERVED;
} tensel_export_options;

typedef struct {
    tensel_sink source, header;
    /* With a function, this takes the large constants, as bytes for PREFIX_set_weights. Otherwise they are in the
     * source. */
    tensel_sink weights;
    TENSEL_RESERVED;
} tensel_export_sinks;

/* `inputs` is as for tensel_compile. The header describes the functions, inputs and outputs. Nothing is written unless
 * all is well. */
TENSEL_API tensel_error *tensel_export_c(tensel_model *model, const tensel_tensor *inputs,
                                         const tensel_export_options *options, const tensel_export_sinks *sinks);
