/* Threads and memory that bare instances borrow for a run. */
#include "tensel/workspace.h"

#include "api/run/instance.h"

struct tensel_workspace {
    Owner owner;
    int threads;
    Pool *pool;
    Arena *memory; /* of `arena` and the pool's scratch */
    void *arena;
    int64_t arena_bytes, scratch_bytes; /* -1 while there is no memory */
};

static Status set_up(Context *cx, Arena *scratch, void *argument)
{
    (void)scratch;
    tensel_workspace *workspace = argument;
    TRY(settle_threads(cx, &workspace->threads));
    workspace->pool = pool_new(cx->arena, workspace->threads, 0);
    workspace->arena_bytes = workspace->scratch_bytes = -1;
    return STATUS_OK;
}

tensel_error *tensel_workspace_new(const tensel_environment *environment, int threads, tensel_workspace **workspace)
{
    *workspace = owner_new(environment, sizeof **workspace);
    if (!*workspace)
        return error_out_of_memory();
    (*workspace)->threads = threads;
    tensel_error *error = owner_call(&(*workspace)->owner, set_up, *workspace);
    if (error) {
        tensel_workspace_free(*workspace);
        *workspace = NULL;
    }
    return error;
}

void tensel_workspace_free(tensel_workspace *workspace)
{
    owner_free((Owner *)workspace);
}

typedef struct {
    tensel_workspace *workspace;
    const Generated *generated;
} GrowthRequest;

static Status grow(Context *cx, Arena *scratch, void *argument)
{
    (void)scratch;
    const GrowthRequest *request = argument;
    tensel_workspace *workspace = request->workspace;
    int64_t arena_bytes = max64(workspace->arena_bytes, request->generated->arena_bytes);
    int64_t scratch_bytes = max64(workspace->scratch_bytes, request->generated->scratch_bytes);

    /* In this order, running out of memory leaves an empty workspace. */
    arena_free(workspace->memory);
    workspace->memory = NULL;
    workspace->arena_bytes = workspace->scratch_bytes = -1;
    workspace->memory = arena_new(cx->heap);
    workspace->arena = arena_allocate_blob(workspace->memory, (size_t)arena_bytes);
    pool_set_scratch(workspace->pool, workspace->memory, (size_t)scratch_bytes);
    workspace->arena_bytes = arena_bytes;
    workspace->scratch_bytes = scratch_bytes;
    return STATUS_OK;
}

tensel_error *tensel_run_in(tensel_workspace *workspace, tensel_instance *instance, const void *const *inputs,
                            void *const *outputs)
{
    const Generated *generated = &instance->program->generated;
    if (!instance->bare)
        return tensel_run(instance, inputs, outputs);
    if (generated->arena_bytes > workspace->arena_bytes || generated->scratch_bytes > workspace->scratch_bytes) {
        tensel_error *error = owner_call(&workspace->owner, grow, &(GrowthRequest){workspace, generated});
        if (error)
            return error;
    }
    native_lend(instance, workspace->pool, workspace->arena);
    return instance_run(instance, inputs, outputs);
}
