/* The client, which is also its one device and that device's one memory. */
#include <stdlib.h>
#include <string.h>

#include "plugin.h"

void *spares_take(Spares *spares)
{
    void *object = NULL;
    for (int i = 0; !object && i < MOST_SPARES; i++)
        object = atomic_exchange(&spares->slots[i], NULL);
    return object;
}

bool spares_keep(Spares *spares, void *object)
{
    for (int i = 0; i < MOST_SPARES; i++)
        if (atomic_compare_exchange_strong(&spares->slots[i], &(void *){NULL}, object))
            return true;
    return false;
}

static bool is_option(const NamedValue *option, const char *name)
{
    return option->kind == VALUE_INTEGER && option->name.count == strlen(name) &&
           memcmp(option->name.at, name, option->name.count) == 0;
}

static Error *read_options(const CreateClient *request, Client *client)
{
    for (size_t i = 0; i < request->option_count; i++) {
        const NamedValue *option = &request->options[i];
        if (is_option(option, "threads") && option->integer >= 0 && option->integer <= TENSEL_MAX_THREADS)
            client->threads = (int)option->integer;
        else if (is_option(option, "host_call"))
            client->host_call = (tensel_call_function *)option->integer;
        else if (is_option(option, "host_call_user"))
            client->host_call_user = (void *)option->integer;
        else
            return error_new(CODE_INVALID_ARGUMENT, "cannot take the option '%.*s'; expected threads, from 0 to %d",
                             (int)option->name.count, (const char *)option->name.at, TENSEL_MAX_THREADS);
    }
    return NULL;
}

Error *client_create(void *arguments)
{
    CreateClient *request = arguments;
    Client *client = calloc(1, sizeof *client);
    if (!client)
        return error_no_memory();
    client->itself = client;
    Error *error = read_options(request, client);
    if (error)
        free(client);
    else
        request->client = client;
    return error;
}

Error *client_destroy(void *arguments)
{
    Client *client = ((Query *)arguments)->subject;
    for (tensel_workspace *workspace; client && (workspace = spares_take(&client->workspaces));)
        tensel_workspace_free(workspace);
    free(client);
    return NULL;
}

Error *client_version(void *arguments)
{
    ((Query *)arguments)->span = (Span){tensel_version(), strlen(tensel_version())};
    return NULL;
}

Error *client_itself(void *arguments)
{
    Query *query = arguments;
    query->object = query->subject;
    return NULL;
}

Error *client_as_list(void *arguments)
{
    Query *query = arguments;
    query->span = (Span){&((Client *)query->subject)->itself, 1};
    return NULL;
}

Error *client_look_up_device(void *arguments)
{
    LookUpDevice *request = arguments;
    if (request->id != 0)
        return error_new(CODE_INVALID_ARGUMENT, "tensel has no device %d; its only one is 0", request->id);
    request->device = request->client;
    return NULL;
}

Error *client_assign_devices(void *arguments)
{
    AssignDevices *request = arguments;
    if (request->replicas != 1 || request->partitions != 1 || request->capacity < 1)
        return error_new(CODE_INVALID_ARGUMENT, "tensel has one device, so it cannot run %d replicas of %d partitions",
                         request->replicas, request->partitions);
    request->devices[0] = 0;
    return NULL;
}

Error *device_label(void *arguments)
{
    ((Query *)arguments)->span = (Span)TEXT_SPAN("tensel:0");
    return NULL;
}

Error *device_text(void *arguments)
{
    ((Query *)arguments)->span = (Span)TEXT_SPAN("TenselDevice(id=0)");
    return NULL;
}

Error *memory_kind(void *arguments)
{
    ((Query *)arguments)->span = (Span)TEXT_SPAN(MEMORY_KIND);
    return NULL;
}
