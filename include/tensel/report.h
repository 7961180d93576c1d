/* Reports that lead back to the user's source: NaNs, wrong results, time, faults, and what a model holds.
 * Where `inputs` is a parameter, it has a tensor for each of the model's inputs, in order. */
#pragma once

#include "tensel/model.h"

/* Runs the model on the evaluator. The error names the first op that makes a NaN from operands that have none. */
TENSEL_API tensel_error *tensel_check_nan(tensel_model *model, const tensel_tensor *inputs);

/* Runs the model as machine code and on the evaluator. If their outputs differ by more than rounding explains, the
 * error names the op at which they part. */
TENSEL_API tensel_error *tensel_verify(tensel_model *model, const tensel_tensor *inputs,
                                       const tensel_compile_options *options, int threads);

typedef enum { TENSEL_INSPECT_TEXT, TENSEL_INSPECT_JSON, TENSEL_INSPECT_GRAPHVIZ } tensel_inspect_format;

/* The signature, the ops, the weights and all ops that cannot run; and, where shapes are known, the arithmetic, memory
 * and code of the compiled program. Only the types of `inputs` count, and it may be NULL. If compiling fails for
 * another reason than an unsupported op, the report is written without those figures and the error is returned. */
TENSEL_API tensel_error *tensel_inspect(tensel_model *model, const tensel_tensor *inputs,
                                        const tensel_compile_options *options, tensel_inspect_format format,
                                        tensel_sink output);

typedef enum {
    TENSEL_PROFILE_TEXT,  /* tables by kernel and by source line, averaged over the instance's runs */
    TENSEL_PROFILE_JSON,  /* the same as one object */
    TENSEL_PROFILE_TRACE, /* the latest run, in Chrome's trace event format */
} tensel_profile_format;

/* The instance's program was compiled with `profile`. */
TENSEL_API tensel_error *tensel_instance_write_profile(tensel_instance *instance, tensel_profile_format format,
                                                       tensel_sink output);

/* A line for each piece of machine code, as `perf` expects them in /tmp/perf-PID.map. */
TENSEL_API tensel_error *tensel_program_write_perf_map(const tensel_program *program, tensel_sink output);

/* For a signal handler, while `instance` runs. If `code` lies in its machine code, describes the kernel, the op, the
 * user's stack and the buffer nearest to `data`, which may be NULL. Otherwise returns false at once, which is always
 * safe. It allocates only in the first case, where the interrupted thread is not in the allocator. */
TENSEL_API bool tensel_instance_describe_fault(tensel_instance *instance, const void *code, const void *data,
                                               tensel_sink output);
