/* The way from StableHLO to a module that saved_model_write takes. */
#pragma once

#include "format/tensorflow/tensorflow.h"
#include "pass/bounds/bounds.h"
#include "pass/state/globals.h"

/* A specialized function, in a module of its own. It takes the inputs and the state, and gives the outputs and the
 * state. Signatures share the variables of one name. */
typedef struct {
    SignatureNames names;
    Op *function;
    State state;
    SizedAxes sized_axes; /* prepare_signature sets these, and the function then returns the sizes last */
} Signature;

/* Leaves one function without calls, or fails at what TensorFlow could not run. */
Status prepare_signature(Context *cx, Signature *signature);

/* Takes prepared signatures. `minor` is as for bytecode_write. */
Status assemble_saved_model(Context *cx, Arena *scratch, const Signature *signatures, int count, int minor,
                            Op **result);
