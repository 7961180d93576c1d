/* The steps from a model's file to its outputs, which the commands share. Each reports its own failure. */
#pragma once

#include "inputs.h"
#include "ranks.h"

/* Start with the options alone. */
typedef struct {
    const Options *options;
    Ranks *ranks; /* NULL unless under mpirun */
    tensel_model *model;
    tensel_arrays *inputs, *outputs;
    const tensel_program *program;
    tensel_instance *instance;
    void **input_buffers, **output_buffers;
} Job;

bool job_load(Job *job);
bool job_gather_inputs(Job *job, MakeUp make_up);
/* For commands that run nothing. Unless shapes are needed, the job has inputs only if the options give some. */
bool job_gather_shapes(Job *job, bool are_needed);
/* NULL where it has none. */
const tensel_tensor *job_inputs(const Job *job);
/* Makes the program and its instance, in place of any earlier ones. */
bool job_compile(Job *job, tensel_compile_options options);
/* The same, but if that fails, it tries again with the inputs that could be shapes as constants. */
bool job_compile_for_values(Job *job, tensel_compile_options options);
bool job_allocate_outputs(Job *job);
bool job_run(const Job *job);
/* Frees the job, and returns the exit status. */
int job_finish(Job *job, bool success);
