/* From the plan to the loop IR. */
#pragma once

#include "codegen/emit/element.h"
#include "codegen/plan/plan.h"

/* An i64 of base + offset, which lies from `low` to `high` wherever the code runs. `base` is 0 for a constant. */
typedef struct {
    Ref base;
    int64_t offset, low, high;
} Binding;

/* result = sum + x * factor */
typedef struct {
    Ref sum, x, result;
    int64_t factor;
} ScaledSum;

typedef struct {
    LoopBuilder *builder;
    Terms *terms;
    bool is_entry; /* whether this is the function whose registers hold the tiny tensors */

    const Kernel *kernel;
    Binding axes[MAX_AXES];  /* of the vector axis, the first lane */
    const Term *vector_axis; /* NULL in scalar code */
    int lanes, active;
    const Ref *accumulators;
    const Term *square_axis; /* set while the tile is a whole square; then this is row `square_row` of it */
    int square_row;

    ScaledSum sums[64]; /* recent ones, by hash */
} Emitter;

static inline Binding binding_constant(int64_t value)
{
    return (Binding){0, value, value, value};
}

static inline Binding binding_plus(Binding binding, int64_t amount)
{
    return (Binding){binding.base, binding.offset + amount, binding.low + amount, binding.high + amount};
}

/* terms.c. Values are remembered until the next terms_begin_walk, which is due after any change to the emitter. */
void emitter_begin_kernel(Emitter *emitter, const Kernel *kernel);
Ref emit_term(Emitter *emitter, Term *term);
void emit_stores(Emitter *emitter);

/* The range of an index over the present bindings. */
void index_range(const Emitter *emitter, const Term *index, int64_t *low, int64_t *high);

/* tile.c */
/* Some rows of a tile: for each, the bindings of the same axes. */
typedef struct {
    TermList axes;
    const Binding *bindings;
    int count;
} Rows;

/* The kernel's fold and stores for these rows and, if its vector axis is parallel, that many points along it. */
void emit_tile(Emitter *emitter, Rows rows, int64_t width);
/* Opens a loop of `count` steps, unless that is 1, and gives the value that goes from `start` by `step`. */
Binding begin_steps(LoopBuilder *builder, Binding start, int64_t count, int64_t step);
void end_steps(LoopBuilder *builder, int64_t count);

/* nest.c and matmul.c. Items run from `begin` to `end`; with 0 for both, all do. */
int64_t nest_items(const Step *step);
void emit_nests(Emitter *emitter, const Step *step, Ref begin, Ref end, Ref scratch);
void emit_scalars(Emitter *emitter, const Kernel *kernel);
int64_t matmul_items(const Step *step);
void emit_matmul(Emitter *emitter, const Step *step, Ref begin, Ref end, Ref scratch);

/* signature.c: equal for steps that can share one function, which captures these tensors. */
Bytes step_signature(Terms *terms, const Step *step, Tensors captured);

/* entry.c: gives the number of an EntryFunction that takes the steps. */
int emit_entry(Planner *planner, Steps steps, CodegenOptions options, Generated *generated);
