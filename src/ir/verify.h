/* Whether a module is well formed. */
#pragma once

#include "ir/op.h"

/* Checks structure (terminators, dominance, isolation, symbols), then each op's own constraints. */
Status verify(Context *cx, const Op *root);
