/* Replaces the body of a function that says which fused op it implements by that op of TensorFlow Lite. */
#pragma once

#include "pass/tensorflow/build.h"

typedef struct {
    Builder builder; /* appends to the new body */
    const Op *function;
    Values arguments;
    Types results;
    const char *name;
    const Attribute *options; /* a dictionary, or NULL */
} Fusion;

/* Gives the function an empty body. */
Fusion begin_fusion(const Editor *editor, Op *function);

/* composite_lstms.c. False, with nothing changed, unless the function is an LSTM that the fused ops can express. */
bool fuse_lstm_function(const Editor *editor, Op *function);
