/* From the addresses of a fault to the op and the buffer. */
#include "api/report/kernel.h"
#include "api/run/instance.h"
#include "ir/spelling.h"
#include "tensel/report.h"

typedef struct {
    const tensel_instance *instance;
    const CodeRange *range;
    uintptr_t data;
    tensel_sink sink;
} FaultRequest;

/* The search for the buffer nearest to an address. */
typedef struct {
    uintptr_t address, start, size, distance;
    const char *name;
} Nearest;

/* Whether this buffer is the nearest so far; if so, the caller names it. */
static bool is_nearer(Nearest *nearest, const void *buffer, size_t size)
{
    uintptr_t start = (uintptr_t)buffer, address = nearest->address;
    uintptr_t distance = address < start ? start - address : address - start < size ? 0 : address - start - size + 1;
    if (size == 0 || distance >= nearest->distance)
        return false;
    *nearest = (Nearest){address, start, size, distance};
    return true;
}

static Nearest find_nearest(Context *cx, Arena *scratch, const FaultRequest *request, int kernel)
{
    const tensel_instance *instance = request->instance;
    const tensel_program *program = instance->program;
    Nearest nearest = {request->data, .distance = UINTPTR_MAX};
    for (int i = 0; i < program->inputs.count; i++)
        if (is_nearer(&nearest, instance->all_inputs[i], tensel_type_bytes(program->inputs.at[i].type)))
            nearest.name = arena_format(scratch, "the input '%s'", program->inputs.at[i].name);
    for (int i = 0; i < program->outputs.count; i++)
        if (is_nearer(&nearest, instance->all_outputs[i], tensel_type_bytes(program->outputs.at[i].type)))
            nearest.name = arena_format(scratch, "the output '%s'", program->outputs.at[i].name);
    for (int i = 0; i < program->generated.module.data.count; i++)
        if (is_nearer(&nearest, program->generated.module.data.at[i].at, program->generated.module.data.at[i].size))
            nearest.name = "a constant";
    for (int i = 0; i < program->generated.buffers.count; i++) {
        const BufferInfo *buffer = &program->generated.buffers.at[i];
        bool live = kernel < 0 || (buffer->first_kernel <= kernel && kernel <= buffer->last_kernel);
        if (!live || !is_nearer(&nearest, (char *)instance->arena + buffer->offset, (size_t)buffer->bytes))
            continue;
        const Op *op = buffer->value ? buffer->value->op : NULL;
        nearest.name = !op ? "a working buffer"
                           : arena_format(scratch, "the %s that '%s' makes at %s", type_text(cx, buffer->value->type),
                                          op->name, source_line_of(cx, scratch, op));
    }
    return nearest;
}

static void write_place(Text *text, Nearest nearest)
{
    text_format(text, "note: the address %#" PRIxPTR " is ", nearest.address);
    if (nearest.distance == 0)
        text_format(text, "at byte %" PRIuPTR " of", nearest.address - nearest.start);
    else if (nearest.address < nearest.start)
        text_format(text, "%" PRIuPTR " bytes before", nearest.distance);
    else
        text_format(text, "%" PRIuPTR " bytes past the end of", nearest.distance - 1);
    text_format(text, " %s (%" PRIuPTR " bytes)\n", nearest.name, nearest.size);
}

static Status describe_fault(Context *cx, Arena *scratch, void *argument)
{
    const FaultRequest *request = argument;
    const tensel_program *program = request->instance->program;
    int sharing, number = kernel_of_range(program, request->range, &sharing);
    Diagnostic fault = {SEVERITY_ERROR, NULL, "fault in generated code, between kernels"};
    if (number >= 0) {
        const KernelInfo *kernel = &program->generated.kernels.at[number];
        fault.loc = kernel->op ? op_source(cx, kernel->op) : NULL;
        fault.message =
            arena_format(scratch, "fault in generated code, in kernel %d, %s", number, kernel_title(scratch, kernel));
    }
    Text text = {.arena = scratch};
    diagnostic_write(&text, &fault);
    if (sharing > 1)
        text_format(&text, "note: it may be any of %d equal kernels that share this code\n", sharing);
    if (request->data && request->instance->running) {
        Nearest nearest = find_nearest(cx, scratch, request, sharing > 1 ? -1 : number);
        if (nearest.name)
            write_place(&text, nearest);
    }
    sink_write(request->sink, &text);
    return STATUS_OK;
}

bool tensel_instance_describe_fault(tensel_instance *instance, const void *code, const void *data, tensel_sink output)
{
    const MachineCode *machine = &instance->program->code;
    for (int i = 0; i < machine->range_count; i++) {
        if ((uintptr_t)code - (uintptr_t)machine->ranges[i].start >= machine->ranges[i].size)
            continue;
        FaultRequest request = {instance, &machine->ranges[i], (uintptr_t)data, output};
        tensel_error_free(owner_call(&instance->owner, describe_fault, &request));
        return true;
    }
    return false;
}
