/* What an instance is made of, and the steps of a run. */
#pragma once

#include "api/devices/link.h"
#include "api/devices/team.h"
#include "api/report/profile.h"
#include "api/run/program.h"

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
    bool model_is_held;    /* by a call that runs the team, such as tensel_quantize */
    bool running;
    const void **all_inputs; /* a buffer for each argument of the function, and for each result */
    void **all_outputs;
    /* As the last run left it. The next writes to other buffers, which then trade places with these. */
    TensorList state;
    int32_t *sizes;
    TensorList actual_outputs;
};

/* Checks a number of threads from the caller, and replaces 0. */
Status settle_threads(Context *cx, int *threads);
/* The error of a run that has stopped at `op`, which may be NULL. */
tensel_error *instance_cancelled(tensel_instance *instance, const Op *op);
tensel_error *instance_run(tensel_instance *instance, const void *const *inputs, void *const *outputs);

/* Around a run: these fill `all_inputs` and `all_outputs`, and take over the new state and sizes after a success. */
void extras_set_up(tensel_instance *instance);
void extras_begin_run(tensel_instance *instance, const void *const *inputs, void *const *outputs);
void extras_end_run(tensel_instance *instance);

void native_set_up(tensel_instance *instance, int threads);
void native_lend(tensel_instance *instance, Pool *pool, void *arena);
tensel_error *native_run(tensel_instance *instance);
tensel_error *reference_run(tensel_instance *instance);
