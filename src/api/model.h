/* What a model, a program and an instance are made of. Programs live in their model's heap and share its lock. */
#pragma once

#include "api/owner.h"
#include "api/report/profile.h"
#include "api/tensor.h"
#include "codegen/codegen.h"
#include "eval/eval.h"
#include "target/x86/x86.h"
#include "tensel/model.h"

struct tensel_model {
    Owner owner;
    Op *module;        /* as it was read; NULL once a last compilation has taken it */
    const char *entry; /* the name of its function */
    TensorList inputs, outputs;
    VECTOR(tensel_program *) programs;
    bool warned_of_processor;
};

struct tensel_program {
    tensel_model *model;
    tensel_compile_options options; /* with the engine that it really has */
    TensorList inputs, outputs;
    Op *function;
    Generated generated; /* this and `code` are zero with the reference engine */
    MachineCode code;
};

struct tensel_instance {
    Owner owner;
    const tensel_program *program;
    void *arena;
    Host host;
    tensel_error *error; /* of the op that stopped the run in progress */
    Profile *profile;    /* NULL unless the program was compiled for it */
    bool running;        /* on these buffers */
    const void *const *inputs;
    void *const *outputs;
};

/* That no last compilation has taken the module. */
Status model_check_whole(const tensel_model *model);
Status model_check_inputs(const tensel_model *model, const tensel_tensor *given);
/* A module that may be changed, and the entry function in it. `last` takes the model's own. */
Status model_copy(tensel_model *model, Arena *scratch, bool last, Op **module, Op **function);
/* Specializes such a copy for the given inputs, which fit the model's. */
Status model_specialize(Context *cx, Arena *scratch, Op *module, Op *function, const tensel_tensor *inputs);
/* A copy of the entry function that the evaluator can run on these inputs, with calls inlined so that the location of
 * each op holds its whole stack. */
Status model_for_observing(tensel_model *model, Arena *scratch, const tensel_tensor *inputs, const Op **function);

/* The engines. They compile the module of program->function, whose shapes are known. */
Status native_compile(Context *cx, Arena *arena, tensel_program *program);
void native_set_up(tensel_instance *instance, int threads);
tensel_error *native_run(tensel_instance *instance, const void *const *inputs, void *const *outputs);

Status reference_compile(Context *cx, tensel_program *program);
/* `options` may be NULL. There is a result for each of the function's, with tuples left whole. */
Status reference_evaluate(Context *cx, Arena *arena, const Op *function, const void *const *inputs,
                          const EvalOptions *options, const Array **results);
tensel_error *reference_run(const tensel_program *program, const void *const *inputs, void *const *outputs);
