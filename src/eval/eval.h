/* The reference evaluator: plain, slow and shaped like the specification. */
#pragma once

#include "ir/op.h"

/* A value at run time. Its type is static. A tuple has members in place of data; a token has neither. */
typedef struct Array {
    const Type *type;
    const void *data;
    const struct Array *members;
    struct Storage *storage; /* the evaluator's own bookkeeping; NULL in all that it is given and returns */
} Array;

typedef struct {
    /* Sees each op outside scalar bodies (reducers, comparators) once it has run. An error ends the run. */
    Status (*observe)(void *user, const Op *op, const Array *operands, const Array *results);
    void *user;
} EvalOptions;

/* A custom call without results that does nothing, but shows its operands to an observer. */
#define PROBE_TARGET "tensel.probe"

/* Results live in `arena`, or are arguments or constants. Intermediates are freed on the way. `options` may be NULL. */
Status eval_function(Context *cx, Arena *arena, const Op *function, const Array *arguments, const EvalOptions *options,
                     Array *results);

/* The same on each device that the function's module asks for. All get these arguments; the results are the first's. */
Status eval_on_devices(Context *cx, Arena *arena, const Op *function, const Array *arguments,
                       const EvalOptions *options, Array *results);

/* One op with its regions. `inputs` are its operands, then the values that op_captures lists. */
Status eval_op(Context *cx, Arena *arena, const Op *op, const Array *inputs, Array *results);

/* Whether the evaluator knows this kind of op, or for a custom call its target. */
bool eval_supports(const Op *op);
