/* The way from a module as it was read to one that can run. */
#pragma once

#include "pass/pass.h"
#include "pass/state/globals.h"

typedef struct {
    PassFunction *run;
    /* If set, the step is skipped unless the module has such an op. The lowering passes check for themselves. */
    bool (*needed_for)(const Op *op);
    const char *options; /* may be NULL */
} PipelineStep;

/* Each is given `shared_options` after its own. */
Status run_steps(Context *cx, Op *module, const PipelineStep *steps, int count, const char *shared_options);

/* How many leading arguments the caller does not supply, because `specialize` binds them: a platform index, say. */
int hidden_argument_count(const Op *function);

typedef struct {
    Types arguments;           /* static; without the hidden ones, which the function loses */
    const int *platform_index; /* NULL: the CPU's is worked out */
    bool keeps_open_sizes;     /* for the evaluator alone, which needs no padding */
    State state;               /* receives the variables that the function writes */
} Specialization;

/* Makes `function` the module's only public one, binds its arguments' types and any platform index, removes globals,
 * and works out every shape that follows. Sizes that depend on the data are left as pad_to_bounds describes. A failed
 * shape assertion is an error. */
Status specialize(Context *cx, Op *module, Op *function, Specialization *how);

/* Removes what the evaluator does not know (CHLO and the like) and changes nothing else. */
Status prepare_for_evaluator(Context *cx, Op *module);

/* Leaves a specialized module as one function in the subset that docs/architecture.md lists for the code generator.
 * Its arguments and results keep their positions; tuples are flattened and quantized types become their storage. */
Status prepare_for_codegen(Context *cx, Op *module, bool fold);

/* Leaves a specialized module in func and stablehlo ops alone, without tuples or quantized types. */
Status prepare_for_export(Context *cx, Op *module);
