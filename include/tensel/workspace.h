/* Running many programs on one set of threads, and in one block of memory. */
#pragma once

#include "tensel/model.h"

/* Worker threads, and memory for intermediate values that grows to what the largest program needs. It keeps nothing
 * from one run to the next, and serves one run at a time. */
typedef struct tensel_workspace tensel_workspace;

/* `threads` is as for tensel_instance_new. */
TENSEL_API tensel_error *tensel_workspace_new(const tensel_environment *environment, int threads,
                                              tensel_workspace **workspace);
TENSEL_API void tensel_workspace_free(tensel_workspace *workspace);

/* An instance that has its variables, but no threads or memory of its own: only tensel_run_in runs it. */
TENSEL_API tensel_error *tensel_instance_new_bare(const tensel_program *program, tensel_instance **instance);

/* As tensel_run. It allocates only if the workspace has to grow. An instance that is not bare uses its own. */
TENSEL_API tensel_error *tensel_run_in(tensel_workspace *workspace, tensel_instance *instance,
                                       const void *const *inputs, void *const *outputs);
