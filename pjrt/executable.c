/* Compiling programs, and describing them. */
#include <stdlib.h>
#include <string.h>

#include "plugin.h"

static void signature_free(Signature *signature)
{
    free(signature->elements);
    free(signature->ranks);
    free(signature->dimensions);
    free(signature->layouts);
    free(signature->memory_kinds);
    free(signature->memory_kind_sizes);
}

static Error *describe(tensel_tensors tensors, Signature *signature)
{
    size_t count = (size_t)tensors.count, axes = 0;
    for (size_t i = 0; i < count; i++)
        axes += (size_t)tensors.at[i].type.rank;
    /* One more of each, so that NULL always means failure. */
    *signature = (Signature){count,
                             calloc(count + 1, sizeof(int)),
                             calloc(count + 1, sizeof(size_t)),
                             calloc(axes + 1, sizeof(int64_t)),
                             calloc(count + 1, sizeof(Layout)),
                             calloc(count + 1, sizeof(char *)),
                             calloc(count + 1, sizeof(size_t))};
    if (!signature->elements || !signature->ranks || !signature->dimensions || !signature->layouts ||
        !signature->memory_kinds || !signature->memory_kind_sizes)
        return error_no_memory();

    int64_t *dimension = signature->dimensions;
    for (size_t i = 0; i < count; i++) {
        const tensel_type *type = &tensors.at[i].type;
        signature->elements[i] = element_number(type->element);
        if (!signature->elements[i])
            return error_new(CODE_UNIMPLEMENTED, "'%s' has a type that the plugin cannot pass", tensors.at[i].name);
        signature->ranks[i] = (size_t)type->rank;
        for (int axis = 0; axis < type->rank; axis++)
            *dimension++ = type->shape[axis];
        signature->layouts[i] = &type->rank;
        signature->memory_kinds[i] = MEMORY_KIND;
        signature->memory_kind_sizes[i] = strlen(MEMORY_KIND);
    }
    return NULL;
}

static void executable_free(Executable *executable)
{
    for (tensel_instance *instance; (instance = spares_take(&executable->instances));)
        tensel_instance_free(instance);
    tensel_model_free(executable->model);
    signature_free(&executable->inputs);
    signature_free(&executable->outputs);
    free(executable);
}

static Error *compile(Executable *executable)
{
    TRY(error_from_tensel(
        tensel_model_load_bytes("the program", executable->code, executable->code_size, NULL, &executable->model)));
    const Client *client = executable->client;
    if (client->host_call)
        TRY(error_from_tensel(tensel_model_register_call(executable->model, "tensel.host_call", client->host_call,
                                                         client->host_call_user)));
    TRY(error_from_tensel(tensel_compile(executable->model, NULL, &(tensel_compile_options){.consume_model = true},
                                         &executable->program)));
    TRY(describe(tensel_program_inputs(executable->program), &executable->inputs));
    return describe(tensel_program_outputs(executable->program), &executable->outputs);
}

static Error *executable_new(Client *client, Span code, Executable **executable)
{
    Executable *made = malloc(sizeof *made + code.count);
    if (!made)
        return error_no_memory();
    *made = (Executable){client, .references = 1, .code_size = code.count};
    memcpy(made->code, code.at, code.count);
    Error *error = compile(made);
    if (error)
        executable_free(made);
    else
        *executable = made;
    return error;
}

Error *executable_compile(void *arguments)
{
    Compile *request = arguments;
    Span format = request->program->format;
    if (format.count != strlen("mlir") || memcmp(format.at, "mlir", format.count) != 0)
        return error_new(CODE_UNIMPLEMENTED, "tensel compiles MLIR, not '%.*s'", (int)format.count,
                         (const char *)format.at);
    return executable_new(request->client, request->program->code, &request->executable);
}

static Executable *subject(void *arguments)
{
    return ((Query *)arguments)->subject;
}

/* Compiling is fast enough for a program to be its own stored form. */
Error *executable_serialize(void *arguments)
{
    const Executable *executable = subject(arguments);
    void *copy = malloc(executable->code_size);
    if (!copy)
        return error_no_memory();
    lend(arguments, (Span){memcpy(copy, executable->code, executable->code_size), executable->code_size}, copy);
    return NULL;
}

Error *executable_deserialize(void *arguments)
{
    Deserialize *request = arguments;
    return executable_new(request->client, request->code, &request->executable);
}

Error *executable_share(void *arguments)
{
    atomic_fetch_add(&subject(arguments)->references, 1);
    ((Query *)arguments)->object = subject(arguments);
    return NULL;
}

Error *executable_destroy(void *arguments)
{
    Executable *executable = subject(arguments);
    if (executable && atomic_fetch_sub(&executable->references, 1) == 1)
        executable_free(executable);
    return NULL;
}

Error *executable_delete(void *arguments)
{
    atomic_store(&subject(arguments)->deleted, true);
    return NULL;
}

Error *executable_is_deleted(void *arguments)
{
    ((Query *)arguments)->flag = atomic_load(&subject(arguments)->deleted);
    return NULL;
}

Error *executable_devices(void *arguments)
{
    ((Query *)arguments)->span = (Span){&subject(arguments)->client->itself, 1};
    return NULL;
}

Error *executable_logical_devices(void *arguments)
{
    static const int REPLICA_AND_PARTITION[2] = {0};
    ((Query *)arguments)->span = (Span){REPLICA_AND_PARTITION, 1};
    return NULL;
}

Error *executable_assignment(void *arguments)
{
    /* A DeviceAssignmentProto: one replica (field 1) of one computation (field 2), whose devices (field 3) are [0]. */
    static const char ASSIGNMENT[] = {0x08, 1, 0x10, 1, 0x1a, 3, 0x0a, 1, 0};
    lend(arguments, (Span){ASSIGNMENT, sizeof ASSIGNMENT}, NULL);
    return NULL;
}

Error *executable_output_count(void *arguments)
{
    ((Query *)arguments)->count = subject(arguments)->outputs.count;
    return NULL;
}

Error *executable_output_elements(void *arguments)
{
    const Signature *outputs = &subject(arguments)->outputs;
    ((Query *)arguments)->span = (Span){outputs->elements, outputs->count};
    return NULL;
}

static Error *answer_list(Query *query, size_t count, const void *at, const size_t *sizes)
{
    query->list.count = count;
    query->list.at = at;
    query->list.sizes = sizes;
    return NULL;
}

Error *executable_output_shapes(void *arguments)
{
    const Signature *outputs = &subject(arguments)->outputs;
    return answer_list(arguments, outputs->count, outputs->dimensions, outputs->ranks);
}

Error *executable_output_memories(void *arguments)
{
    const Signature *outputs = &subject(arguments)->outputs;
    return answer_list(arguments, outputs->count, outputs->memory_kinds, outputs->memory_kind_sizes);
}

Error *executable_input_memories(void *arguments)
{
    const Signature *inputs = &subject(arguments)->inputs;
    return answer_list(arguments, inputs->count, inputs->memory_kinds, inputs->memory_kind_sizes);
}

static int64_t total_bytes(tensel_tensors tensors)
{
    size_t total = 0;
    for (int i = 0; i < tensors.count; i++)
        total += tensel_type_bytes(tensors.at[i].type);
    return (int64_t)total;
}

Error *executable_memory_statistics(void *arguments)
{
    MemoryStatistics *request = arguments;
    const tensel_program *program = request->executable->program;
    MemoryStatistics answer = {request->head, request->executable,
                               .argument_bytes = total_bytes(tensel_program_inputs(program)),
                               .output_bytes = total_bytes(tensel_program_outputs(program)),
                               .temporary_bytes = (int64_t)tensel_program_arena_bytes(program)};
    answer.peak_bytes = answer.total_bytes = answer.argument_bytes + answer.output_bytes + answer.temporary_bytes;
    /* An older caller knows fewer figures. */
    memcpy(request, &answer, request->head.size < sizeof answer ? request->head.size : sizeof answer);
    return NULL;
}
