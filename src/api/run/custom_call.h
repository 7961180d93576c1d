/* Calls of registered functions, for both engines. */
#pragma once

#include "ir/op.h"
#include "runtime/task.h"

/* That the module's registered calls ask for nothing that tensel_call cannot give. */
Status check_registered_calls(Context *cx, Op *module);

/* An op with all that its function is told, but for the buffers. */
typedef struct CallSite CallSite;

/* NULL unless the op is a registered call. */
CallSite *call_site_new(Context *cx, Arena *arena, const Op *op);
/* Allocates nothing. `buffers` are those of the operands, and then of the results. Gives the function's message. */
const char *call_site_run(CallSite *site, const Word *buffers);
Status report_failed_call(Context *cx, const Op *op, const char *message);
