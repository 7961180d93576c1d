/* Arrays from the words of a command line. Each function reports its own failure. */
#pragma once

#include "options.h"

typedef enum { MAKE_UP_NONE, MAKE_UP_ZEROS, MAKE_UP_RANDOM } MakeUp;

/* Whether the options give inputs, or their shapes. */
bool has_inputs(const Options *options);
/* From the files that the options name, or made up if there are none. They come in the model's order. */
bool gather_inputs(const Options *options, const tensel_model *model, MakeUp make_up, tensel_arrays **inputs);
/* Folds those of --constant into the model. */
bool set_constants(const Options *options, tensel_model *model);
