/* The plan: a function as a list of steps over tensors, with every choice made but that of instructions. */
#pragma once

#include "codegen/codegen.h"
#include "codegen/term/kernel.h"
#include "dialect/stablehlo/routine.h"

typedef enum {
    STEP_SCALARS, /* a tiny kernel, written out element by element */
    STEP_NEST,    /* loop nests that take turns on each slab of rows */
    STEP_MATMUL,
    STEP_COPY, /* a nest that is left out if its two tensors come to share memory */
    STEP_ROUTINE,
    STEP_HOST,
    STEP_CALL,
    STEP_WHILE,
    STEP_BRANCH,
} StepKind;

typedef struct Step Step;
typedef VECTOR(Step *) Steps;

/* Has buffers of its own in the arena, and becomes an EntryFunction. */
typedef struct Procedure {
    Steps steps;
    Tensors tensors; /* those that its steps write */
    int function;    /* in the module, once it is emitted */
} Procedure;

/* A kernel whose fold is a sum of products, of which only one factor moves with the innermost parallel axis. */
typedef struct {
    TermList batch_axes, row_axes;
    Term *panel_axis; /* counts groups of columns; the tile's vector axis runs through one */
    int64_t columns;
    int64_t block_panels, block_tiles; /* the size of one thread's item */
    Kernel *packing;                   /* fills the scratch with a block's panels; NULL if there is no need */
} Matmul;

typedef struct {
    Steps steps;
    Tensors yields; /* for each carried tensor that is in registers, its next value; else NULL */
} Arm;

struct Step {
    StepKind kind;
    const Op *op;
    const Steps *list; /* the one that it is in */
    int position;      /* there */

    VECTOR(Kernel *) kernels;
    int64_t rows, slab_rows; /* each kernel's outermost axis is a multiple of `rows` */
    Matmul matmul;
    int64_t scratch_bytes;

    /* Of the steps without kernels. A while's operands start those of its results that are in registers. */
    Tensors operands, results;
    Routine routine;
    Kernel *comparator; /* of a sort: its one store's value compares the elements at its two axes */
    const Procedure *callee;
    Tensor *selector; /* in registers: whether a while goes on or an assertion holds, or which arm a branch takes */
    Arm *arms;        /* a while has two: its condition and its body */
    int arm_count;

    int number; /* its place on the timeline, which is also that of its KernelInfo */
};

typedef struct {
    Context *cx;
    Arena *arena;          /* for the plan */
    Arena *constant_arena; /* for data that generated code reads */
    LoopTarget target;
    Terms terms;
    Map decisions;   /* from op to Decision */
    Map values;      /* from each value that is stored so far to its tensor */
    Map packed;      /* from a term of fixed weights to the tensor that holds them in panels */
    Tensors tensors; /* of the function being planned */
    bool fold, isolates_buffers;
    Procedure preparation;
    VECTOR(Procedure *) procedures; /* each after those that it calls, so the entry function is last */

    Map callees;        /* from a function to its procedure */
    Steps *steps;       /* the list that is growing */
    Steps *before_loop; /* the list that the innermost loop is going to join */
    int loop_depth;
} Planner;

/* Whether the steps being planned run once, ahead of the entry function. */
static inline bool is_preparing(const Planner *planner)
{
    return planner->steps == &planner->preparation.steps;
}

/* steps.c */
Status plan_function(Planner *planner, const Op *function);

/* plan.c */
Tensor *tensor_new(Planner *planner, const Type *element, int64_t count, const Value *value);
/* A new one for all of `value`, not yet known as the value's. */
Tensor *tensor_for(Planner *planner, const Value *value);
/* Where the value is stored; NULL if it is fused. */
Tensor *stored_tensor(Planner *planner, const Value *value);
void tensor_bind(Planner *planner, const Value *value, Tensor *tensor);
bool fits_registers(const Planner *planner, const Value *value);
/* A step is appended to the growing list by step_append; step_add does both. */
Step *step_new(Planner *planner, StepKind kind, const Op *op);
Step *step_append(Planner *planner, Step *step);
Step *step_add(Planner *planner, StepKind kind, const Op *op);
void note_readers(const Planner *planner, Tensors tensors);
/* Whether the term reads something, and only what is fixed. */
bool reads_only_fixed(Planner *planner, Term *term);
/* Notes that the step reads its operands and writes its results. */
void step_connect(const Planner *planner, Step *step);
void step_add_kernel(Planner *planner, Step *step, Kernel *kernel);
/* Those that its kernels read or write, but for the ones in the scratch. */
Tensors step_tensors(Arena *arena, const Step *step);
double step_cycles(const Step *step);
/* Whether it is a copy between tensors that share their memory. */
bool step_is_idle(const Step *step);
void plan_copy(Planner *planner, const Op *op, Tensor *from, Tensor *to);
/* The tensor itself, or a copy. */
Tensor *plan_in_registers(Planner *planner, const Op *op, Tensor *tensor);

/* The kernels of an op that is stored: kernels.c, update.c, and the files named after the others. */
/* Binds the results of an op that has no elements to compute; false for any other. */
bool plan_empty(Planner *planner, const Op *op);
void plan_elements(Planner *planner, const Op *op);
void plan_complex(Planner *planner, const Op *op);
void plan_concatenate(Planner *planner, const Op *op);
/* False if the reduce_window is no running total. */
bool plan_cumulative(Planner *planner, const Op *op);
void plan_select_and_scatter(Planner *planner, const Op *op);
void plan_dynamic_update_slice(Planner *planner, const Op *op);
void plan_scatter(Planner *planner, const Op *op);
void plan_sort(Planner *planner, const Op *op);
/* `root` is the op that the convolution is fused into. False if it is better done directly. */
bool plan_winograd(Planner *planner, const Op *root, const Op *conv);

/* schedule.c: makes a kernel into steps. If it is tiny and `may_use_registers`, its results move there. */
void schedule_kernel(Planner *planner, Kernel *kernel, bool may_use_registers);
/* Schedules it at the end of another list: the preparation, or the one before a loop. */
void schedule_kernel_in(Planner *planner, Steps *steps, Kernel *kernel);
/* Replaces a term by a load of its values, stored in the order in which the kernel reads them. */
void pack_term(Planner *planner, Kernel *kernel, Term *term);
/* parts.c: if that pays, schedules the parts of a fold, and leaves the kernel to join their results. */
bool fold_in_parts(Planner *planner, Kernel *kernel);
/* tiling.c */
/* The one of `axes` along which the load is contiguous, if it is better read that way and transposed; or NULL. */
Term *axis_to_turn(TermList axes, const Term *load, const Term *vector_axis, int lanes);
bool can_vectorize(const Kernel *kernel, const Term *axis);
int lanes_along(const Planner *planner, const Kernel *kernel, const Term *axis);
void choose_tile(const Planner *planner, Kernel *kernel);
bool is_worth_packing(const Kernel *kernel, const Term *load, const Term *vector_axis);
/* matmul.c */
bool is_matmul(Planner *planner, const Kernel *kernel);
void plan_matmul(Planner *planner, Kernel *kernel);
/* panels.c: lays out the columns' factor, on this `side` of the product, in panels, where that pays. */
void plan_panels(Planner *planner, Kernel *kernel, Matmul *matmul, int side, bool of_nibbles);
/* Whether integer weights have so many rows to serve that each thread had better expand a block of them first. */
bool dequantizes_by_blocks(Planner *planner, const Kernel *kernel, const Matmul *matmul, Term *factor);
bool has_strided_load(Planner *planner, Term *term, const Term *axis);
/* nibbles.c: weights of four bits, on this `side` of the product. They are found before pairing, and read after it. */
typedef struct {
    Term *load; /* NULL if there are none */
    const Term *axis;
    bool is_signed;
} Nibbles;

Nibbles find_nibbles(Planner *planner, Kernel *kernel, int side);
void read_from_nibbles(Planner *planner, Kernel *kernel, int side, const Nibbles *nibbles);
/* pairs.c: multiplies 16-bit integers two at a time. The factors keep their sides. */
void pair_matmul_products(Planner *planner, Kernel *kernel, int side);
void pair_single_products(Planner *planner, Kernel *kernel);
/* The term at points `factor` * i + `offset` of an axis, where i is the axis `shorter` of the same number. */
Term *at_every(Terms *terms, Term *term, Term *shorter, int64_t factor, int64_t offset);
/* halving.c, for paired products. The corrections are planned before the panels, and the halving after them. */
bool can_halve_products(Planner *planner, const Kernel *kernel, Term *factor);
void plan_halving_corrections(Planner *planner, Kernel *kernel);
void halve_products(Planner *planner, Kernel *kernel);
/* slabs.c */
Step *find_nest_to_join(const Planner *planner, const Kernel *kernel);
void plan_slabs(Step *step);
bool is_worth_threads(double cycles);

/* liveness.c: returns the steps in order of time; one with arms comes again after each. */
Steps plan_sharing(Planner *planner);

/* buffers.c */
/* So that no offset in the arena can overflow. */
Status check_total_bytes(const Planner *planner, const Op *function);
void plan_buffers(Planner *planner, Steps timeline, Arena *arena, Generated *generated);
