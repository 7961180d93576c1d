/* What the inliner knows of calls. */
#pragma once

#include "ir/op.h"

/* An error if calls and composites multiply the function's ops beyond MOST_CALLED_OPS: it would never end. */
Status check_call_growth(Context *cx, Op *function);

/* For op_walk: takes no_inline from functions and calls. */
Status allow_inlining(void *cx, Op *op);
