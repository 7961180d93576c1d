/* The functions that evaluate ops. An op's row in dialect/stablehlo/ops.def names its own, and that declares it. */
#pragma once

#include "eval/step.h"

typedef enum {
    ON_STORED_VALUES, /* quantized elements are moved as they are, or left to the op's body */
    ON_REAL_VALUES,   /* quantized operands are dequantized, and the results quantized */
    FINDS_OWN_TYPES,  /* the results' types depend on more than the operands' types */
} Treatment;

/* What a row may say, unless it is NOT_EVALUATED: a terminator, or an op that a pass rewrites first. */
#define ON_STORED(evaluate) EVALUATION(evaluate, ON_STORED_VALUES)
#define ON_REALS(evaluate) EVALUATION(evaluate, ON_REAL_VALUES)
#define FINDS_TYPES(evaluate) EVALUATION(evaluate, FINDS_OWN_TYPES)
#define BY_ELEMENT ON_REALS(eval_elementwise) /* with a case in eval/arithmetic.c */

#define NOT_EVALUATED
#define EVALUATION(evaluate, treatment) Evaluate evaluate;
#define HLO(id, name, traits, rule, evaluation, ...) evaluation
#include "dialect/stablehlo/ops.def"
#undef EVALUATION
#undef NOT_EVALUATED

/* For ops of other dialects, and for custom calls. */
Evaluate eval_check, eval_message, eval_registered_call, eval_run_parallel, eval_shape_assertion;
bool eval_is_check_call(const Op *custom_call);
bool eval_is_message(const Op *custom_call);
