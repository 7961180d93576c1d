/* The way from a module as it was read to one that can run. */
#pragma once

#include "ir/op.h"

/* How many leading arguments the caller does not supply, because `specialize` binds them: a platform index, say. */
int hidden_argument_count(const Op *function);

/* Makes `function` the module's only public one, gives its arguments these static types, binds a platform index to
 * the CPU, and works out every shape that follows. `arguments` leaves out the hidden ones, which the function loses.
 * A failed shape assertion is an error. */
Status specialize(Context *cx, Op *module, Op *function, Types arguments);

/* Removes what the evaluator does not know (CHLO and the like) and changes nothing else. */
Status prepare_for_evaluator(Context *cx, Op *module);

/* Leaves a specialized module as one function in the subset that docs/architecture.md lists for the code generator.
 * Its arguments and results keep their positions; tuples are flattened and quantized types become their storage. */
Status prepare_for_codegen(Context *cx, Op *module, bool fold);
