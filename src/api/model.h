/* What a model, a program and an instance are made of. Programs live in their model's heap and share its lock. */
#pragma once

#include "api/owner.h"
#include "api/tensor.h"
#include "codegen/codegen.h"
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
};

/* A module that may be changed, and the entry function in it. `last` takes the model's own. */
Status model_copy(tensel_model *model, Arena *scratch, bool last, Op **module, Op **function);
/* Specializes such a copy for the given inputs, which fit the model's. */
Status model_specialize(Context *cx, Arena *scratch, Op *module, Op *function, const tensel_tensor *inputs);

/* The engines. They compile the module of program->function, whose shapes are known. */
Status native_compile(Context *cx, tensel_program *program);
void native_set_up(tensel_instance *instance, int threads);
tensel_error *native_run(tensel_instance *instance, const void *const *inputs, void *const *outputs);

Status reference_compile(Context *cx, tensel_program *program);
tensel_error *reference_run(const tensel_program *program, const void *const *inputs, void *const *outputs);
