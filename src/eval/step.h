/* What the functions that evaluate ops share: the state of a run, the op at hand, and the arrays' memory. */
#pragma once

#include "dialect/ops.h"
#include "eval/eval.h"

typedef struct Process Process;
typedef struct Storage Storage;

enum { STORAGE_CLASS_COUNT = 12 };

typedef struct {
    Context *cx;
    Arena *arena;
    const EvalOptions *options; /* NULL while nothing is to be observed */
    Process *process;           /* NULL outside a grid */
    int depth;                  /* of calls and regions */
    uint64_t random_state;      /* of stablehlo.rng */
    Map plans, captures, callees;
    Storage *unused[STORAGE_CLASS_COUNT], *large;
} Evaluator;

/* One evaluation of one op. It holds a reference to each operand, and to each array made for it, until it ends. */
typedef struct {
    Evaluator *evaluator;
    Context *cx;
    const Op *op;
    Array *operands; /* then the captures */
    Array *results;  /* they arrive with their types, unless the op's rule says otherwise */
    Arena *scratch;  /* see step_scratch */
    Storage *made;
    VECTOR(Array) adopted;
} Step;

typedef Status Evaluate(Step *step);

/* storage.c. Arrays are counted by reference; one without storage belongs to someone outside the run. */

Evaluator *evaluator_new(Context *cx);
void evaluator_free(Evaluator *evaluator);

Array array_retain(Array array);
void array_release(Evaluator *evaluator, Array array);
/* The array with all that the run owns copied to `arena`. */
Array array_export(Arena *arena, Array array);

/* Gives `array`, which has its type, uninitialized memory and returns that. */
void *array_allocate(Step *step, Array *array);
Array array_tuple(Step *step, const Type *type, const Array *members);
/* Makes `array` safe to overwrite: a copy, unless nobody else can see it. */
void *array_make_writable(Step *step, Array *array);

Arena *step_scratch(Step *step);
/* Takes over a reference. */
void step_adopt(Step *step, Array array);
/* The operands, with the step's references to them: a callee that holds the only one can update in place. */
Array *step_take_operands(Step *step);
/* Retains the results and lets go of all else but the operands. */
void step_finish(Step *step);

/* Cheap enough for each element of an op whose work is out of proportion to its size. */
static inline Status step_check_cancelled(const Step *step)
{
    const int32_t *cancelled = step->cx->cancelled;
    return cancelled && __atomic_load_n(cancelled, __ATOMIC_RELAXED)
               ? check_cancelled(step->cx, op_source(step->cx, step->op))
               : STATUS_OK;
}

static inline Dims array_shape(Array array)
{
    return array.type->shape;
}

static inline int64_t array_count(Array array)
{
    return type_element_count(array.type);
}

/* run.c. These take over the references to their arguments, and give the caller those to their results. */

Status eval_region(Step *step, int region, const Array *arguments, Array *results);
Status eval_callee(Evaluator *evaluator, const Op *function, const Array *arguments, Array *results);
/* The values that follow the op's operands in a step. */
Values eval_captures(Evaluator *evaluator, const Op *op);

/* dispatch.c */

/* Works out the result types and applies the op's rule. */
Status eval_step(Step *step);
/* A stand-in for the step's op that has the types of these arrays. It is in no use list. */
Op *step_retyped_op(Step *step, const Array *operands, int operand_count, const Array *results);
/* Checks the constraints of such an op and sets the step's result types from it. */
Status step_infer_results(Step *step, const Op *op);
/* Applies the rule of such an op, once the result types are set. */
Status eval_as(Step *step, const Op *op);
/* Fails if the op's result type rules out this shape. */
Status step_set_result_shape(Step *step, int result, Dims shape);
