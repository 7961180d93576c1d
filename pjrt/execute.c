/* Running an executable, on the caller's thread. */
#include <stdlib.h>
#include <string.h>

#include "plugin.h"

static bool same_type(tensel_type a, tensel_type b)
{
    return a.element == b.element && a.rank == b.rank &&
           (a.rank == 0 || memcmp(a.shape, b.shape, (size_t)a.rank * sizeof(int64_t)) == 0);
}

static Error *check_request(const Execute *request)
{
    tensel_tensors wanted = tensel_program_inputs(request->executable->program);
    if (atomic_load(&request->executable->deleted))
        return error_new(CODE_INVALID_ARGUMENT, "the executable has been deleted");
    if (request->device_count != 1 || request->input_count != (size_t)wanted.count)
        return error_new(CODE_INVALID_ARGUMENT, "got %zu arguments for %zu devices; expected %d for one",
                         request->input_count, request->device_count, wanted.count);
    for (int i = 0; i < wanted.count; i++)
        if (!same_type(request->inputs[0][i]->type, wanted.at[i].type))
            return error_new(CODE_INVALID_ARGUMENT, "the argument '%s' has another type than it was compiled for",
                             wanted.at[i].name);
    return NULL;
}

static Error *run(Executable *executable, const void *const *inputs, void *const *outputs)
{
    Client *client = executable->client;
    tensel_workspace *workspace = spares_take(&client->workspaces);
    tensel_instance *instance = spares_take(&executable->instances);
    tensel_error *error = workspace ? NULL : tensel_workspace_new(NULL, client->threads, &workspace);
    if (!error && !instance)
        error = tensel_instance_new_bare(executable->program, &instance);
    if (!error)
        error = tensel_run_in(workspace, instance, inputs, outputs);
    if (!spares_keep(&executable->instances, instance))
        tensel_instance_free(instance);
    if (!spares_keep(&client->workspaces, workspace))
        tensel_workspace_free(workspace);
    return error_from_tensel(error);
}

/* `addresses` has those of the inputs, and room for those of the outputs. */
static Error *run_into_new_buffers(const Execute *request, void **addresses)
{
    Executable *executable = request->executable;
    tensel_tensors outputs = tensel_program_outputs(executable->program);
    void **output_addresses = addresses + request->input_count;
    Buffer **buffers = request->outputs[0];
    Error *error = NULL;
    int made = 0;
    for (; made < outputs.count && !(error = buffer_new(executable->client, outputs.at[made].type, &buffers[made]));
         made++)
        output_addresses[made] = buffers[made]->data;
    if (!error)
        error = run(executable, (const void *const *)addresses, output_addresses);
    while (error && made > 0) {
        buffer_free(buffers[--made]);
        buffers[made] = NULL;
    }
    return error;
}

static bool is_donated(const Execute *request, int input)
{
    if (!tensel_model_input_is_donated(request->executable->model, input))
        return false;
    for (size_t i = 0; request->options && i < request->options->not_donatable.count; i++)
        if (request->options->not_donatable.at[i] == input)
            return false;
    return true;
}

Error *execute(void *arguments)
{
    const Execute *request = arguments;
    TRY(check_request(request));
    void **addresses = malloc((request->input_count + request->executable->outputs.count + 1) * sizeof(void *));
    if (!addresses)
        return error_no_memory();

    Buffer *const *inputs = request->inputs[0];
    Error *error = NULL;
    int held = 0;
    for (; held < (int)request->input_count && !(error = buffer_hold(inputs[held])); held++)
        addresses[held] = inputs[held]->data;
    if (!error)
        error = run_into_new_buffers(request, addresses);
    for (int i = 0; i < held; i++) {
        if (!error && is_donated(request, i))
            buffer_discard(inputs[i]);
        buffer_release(inputs[i]);
    }
    free(addresses);
    if (!error && request->done)
        request->done[0] = &SUCCESS;
    return error;
}
