/* What a model, a program and an instance are made of. Programs live in their model's heap and share its lock. */
#pragma once

#include "api/custom_call.h"
#include "api/devices/link.h"
#include "api/devices/team.h"
#include "api/owner.h"
#include "api/report/profile.h"
#include "api/tensor.h"
#include "codegen/codegen.h"
#include "eval/eval.h"
#include "pass/bounds/bounds.h"
#include "pass/state/globals.h"
#include "target/x86/x86.h"
#include "tensel/model.h"

struct tensel_model {
    Owner owner;
    Op *module;         /* as it was read; NULL once a compilation has consumed it */
    const char *entry;  /* the name of its function */
    const char *folder; /* of a SavedModel, whose other signatures were not read */
    const int *platform_index;
    TensorList inputs, outputs;
    Map donated; /* has the names of such inputs */
    VECTOR(tensel_program *) programs;
    bool is_entry_named;     /* by the caller, who then has no use for the others */
    bool is_from_tensorflow; /* from its own formats, not from MLIR */
    bool warned_of_processor;
};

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

struct tensel_instance {
    Owner owner;
    const tensel_program *program;
    void *arena;
    Host host;
    CallSite **call_sites; /* for each host op; NULL for those of the evaluator */
    tensel_error *error;   /* of the op that stopped the run in progress */
    Profile *profile;      /* NULL unless the program was compiled for it */
    Link link;             /* zero unless it is one of several devices */
    Team *team;            /* the others, if they are its threads */
    bool bare;             /* `arena` and the host's pool are a workspace's */
    bool running;
    const void **all_inputs; /* a buffer for each argument of the function, and for each result */
    void **all_outputs;
    TensorList
        state; /* as the last run left it; the next writes to other buffers, which then trade places with these */
    int32_t *sizes;
    TensorList actual_outputs;
};

/* Makes a function of its module the one that the model runs. */
Status model_set_entry(tensel_model *model, Arena *scratch, const Op *function);
/* That no compilation has consumed the module. */
Status model_check_whole(const tensel_model *model);
Status model_check_inputs(const tensel_model *model, const tensel_tensor *given);
/* A module that may be changed, and the entry function in it. `consume` takes the model's own. */
Status model_copy(tensel_model *model, Arena *scratch, bool consume, Op **module, Op **function);
/* Specializes such a copy for the given inputs, which fit the model's. */
Status model_specialize(const tensel_model *model, Arena *scratch, Op *function, const tensel_tensor *inputs,
                        State *state);
/* A copy of the entry function that the evaluator can run on these inputs, with calls inlined so that the location of
 * each op holds its whole stack. Variables have their initial values. */
Status model_for_observing(tensel_model *model, Arena *scratch, const tensel_tensor *inputs, const Op **function);

/* Checks a number of threads from the caller, and replaces 0. */
Status settle_threads(Context *cx, int *threads);
/* The error of a run that has stopped at `op`, which may be NULL. */
tensel_error *instance_cancelled(tensel_instance *instance, const Op *op);
tensel_error *instance_run(tensel_instance *instance, const void *const *inputs, void *const *outputs);

/* Gives a program that has only its model and options a function, inputs and outputs of known shapes. */
Status program_settle_shapes(Context *cx, Arena *scratch, const tensel_tensor *inputs, tensel_program *program);

/* Around a run: these fill `all_inputs` and `all_outputs`, and take over the new state and sizes after a success. */
void extras_set_up(tensel_instance *instance);
void extras_begin_run(tensel_instance *instance, const void *const *inputs, void *const *outputs);
void extras_end_run(tensel_instance *instance);

/* The engines. They compile the module of program->function, whose shapes are known. */
Status native_compile(Context *cx, Arena *arena, tensel_program *program);
void native_set_up(tensel_instance *instance, int threads);
void native_lend(tensel_instance *instance, Pool *pool, void *arena);
tensel_error *native_run(tensel_instance *instance);

Status reference_compile(Context *cx, tensel_program *program);
/* `options` may be NULL. There is a result for each of the function's, with tuples left whole. */
Status reference_evaluate(Context *cx, Arena *arena, const Op *function, const void *const *inputs,
                          const EvalOptions *options, const Array **results);
tensel_error *reference_run(tensel_instance *instance);
