/* Calling the program's own functions from a model. */
#pragma once

#include "tensel/attribute.h"
#include "tensel/model.h"

/* One execution of a stablehlo.custom_call. It lives until the function returns. */
typedef struct {
    tensel_tensors operands; /* to read */
    tensel_tensors results;  /* to fill; one that the op aliases with an operand starts as a copy of it */
    /* The fields of the op's backend_config, where jax.ffi puts its keyword arguments. One that is a string is the
     * attribute "backend_config". */
    const tensel_attribute *attributes;
    int attribute_count;
} tensel_call;

/* NULL where there is none of that name. */
TENSEL_API const tensel_attribute *tensel_call_attribute(const tensel_call *call, const char *name);

/* Runs on the thread that called tensel_run, so instances may call it at the same time. Returns NULL, or a message that
 * fails the run; the message is copied as soon as the function has returned. */
typedef const char *tensel_call_function(void *user, const tensel_call *call);

/* Serves the calls of `target` in programs that are compiled from now on. A target is registered once, and one that
 * tensel implements itself keeps its meaning. A call without has_side_effect may be dropped, merged or moved. */
TENSEL_API tensel_error *tensel_model_register_call(tensel_model *model, const char *target,
                                                    tensel_call_function *function, void *user);
