/* What a program is made of. It lives in its model's heap, and shares its lock. */
#pragma once

#include "api/model.h"
#include "api/run/custom_call.h"
#include "codegen/codegen.h"
#include "eval/eval.h"
#include "pass/bounds/bounds.h"
#include "target/target.h"

struct tensel_program {
    tensel_model *model;
    tensel_compile_options options; /* with the engine that it really has */
    TensorList inputs, outputs;
    /* The function takes the inputs and the state. It gives the outputs, the state and the sizes. */
    State state;
    SizedAxes sized_axes;
    Op *function;
    const CustomCalls *custom_calls; /* those that were registered when its code was generated */
    EvalOptions observer;            /* of the ops that are left to the evaluator */
    Generated generated;             /* this and `code` are zero with the reference engine */
    MachineCode code;
    int device_count;
    bool standalone; /* the code is for export, and no instance can run it */
};

/* Gives a program that has only its model and options a function, inputs and outputs of known shapes. */
Status program_settle_shapes(Context *cx, Arena *scratch, const tensel_tensor *inputs, tensel_program *program);

/* The engines. They compile the module of program->function, whose shapes are known. */
Status native_compile(Context *cx, Arena *arena, tensel_program *program);
Status reference_compile(Context *cx, tensel_program *program);

/* `options` may be NULL. There is a result for each of the function's, with tuples left whole. */
Status reference_evaluate(Context *cx, Arena *arena, const Op *function, const void *const *inputs,
                          const EvalOptions *options, const Array **results);
