/* Regrouping sums and products so that fewer tensors are rounded. */
#pragma once

#include "ir/op.h"

/* Takes the normal form. Says whether prepare_for_tflite must restore that. */
bool regroup_for_integers(Context *cx, Op *function);
