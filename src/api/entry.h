/* The function of a module that a model runs, and its signature. */
#pragma once

#include "api/tensor.h"
#include "ir/op.h"

/* Whether the op is a function that a user may run. */
bool is_entry_candidate(const Op *op);
/* As tensel_load_options.entry describes. `file` is for messages. */
Status choose_entry(Context *cx, Arena *scratch, const char *file, Op *module, const char *name, Op **function);

/* Without the hidden ones. */
Values entry_arguments(const Op *function);
Types entry_result_types(const Op *function);

/* With tuples flattened. */
Status entry_inputs(Context *cx, Arena *scratch, const Op *function, TensorList *inputs);
/* Adds the names of the donated ones among `inputs`. */
void entry_donations(Context *cx, const Op *function, TensorList inputs, Map *donated);
Status entry_outputs(Context *cx, const Op *function, TensorList *outputs);

/* Calls the function @main, and records in its attributes the names of its first arguments and results. */
void name_entry(Context *cx, Op *function, TensorList inputs, TensorList outputs);
