/* What the rules of TensorFlow's dialects share. */
#pragma once

#include "dialect/rule.h"

/* The same number of values, with compatible types pair by pair; `what` names the first list's, in the singular. */
Status expect_compatible(Inference *in, const char *what, Values found, Values expected);
