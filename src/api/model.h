/* What a model is made of, and the copies of it that are compiled, observed or written. */
#pragma once

#include "api/owner.h"
#include "api/tensor.h"
#include "pass/state/globals.h"
#include "tensel/model.h"

struct tensel_model {
    Owner owner;
    Op *module;         /* as it was read; NULL once a compilation has consumed it */
    const char *entry;  /* the name of its function */
    const char *folder; /* of a SavedModel, whose other signatures were not read */
    const int *platform_index;
    TensorList inputs, outputs;
    Map donated; /* has the names of such inputs */
    VECTOR(tensel_program *) programs;
    bool is_entry_named;     /* by the caller, who then has no use for the others */
    bool is_from_tensorflow; /* from its own formats, not from MLIR */
    bool warned_of_processor;
    bool isolates_buffers; /* as in CodegenOptions */
};

/* Makes a function of its module the one that the model runs. */
Status model_set_entry(tensel_model *model, Arena *scratch, const Op *function);
/* That no compilation has consumed the module. */
Status model_check_whole(const tensel_model *model);
Status model_check_inputs(const tensel_model *model, const tensel_tensor *given);
/* A module that may be changed, and the entry function in it. `consume` takes the model's own. */
Status model_copy(tensel_model *model, Arena *scratch, bool consume, Op **module, Op **function);
/* Specializes such a copy for the given inputs, which fit the model's. */
Status model_specialize(const tensel_model *model, Arena *scratch, Op *function, const tensel_tensor *inputs,
                        State *state);
/* A copy of the entry function that the evaluator can run on these inputs, with calls inlined so that the location of
 * each op holds its whole stack. Variables have their initial values. If `padded`, a tensor of run-time size fills its
 * bound, as in compiled code. */
Status model_for_observing(tensel_model *model, Arena *scratch, const tensel_tensor *inputs, bool padded,
                           const Op **function);
