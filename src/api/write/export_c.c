/* Describing a compiled model to the C target. */
#include "tensel/export.h"

#include <string.h>

#include "api/report/kernel.h"
#include "dialect/stablehlo/custom_call.h"
#include "target/c/interface.h"
#include "target/c/quote.h"

typedef struct {
    tensel_model *model;
    const tensel_tensor *inputs;
    const char *prefix;
    tensel_export_sinks sinks;
} ExportRequest;

static Status drop_print(void *cx, Op *op)
{
    if (is_custom_call_to(op, PRINT_TARGET) && !op->results.count) {
        diagnose(cx, SEVERITY_WARNING, op_source(cx, op), "exported C does not print");
        op_erase(op);
    }
    return STATUS_OK;
}

/* Without the values that the evaluator would put into it. NULL if the op is not one that fails. */
static const char *failure_message(Arena *arena, const Op *op)
{
    const Attribute *texts = op_attribute(op, "texts");
    if (is_custom_call_to(op, "shape_assertion") && !op->results.count) {
        const char *message = op_string(op, "error_message");
        return arena_format(arena, "assertion failed: %s", message ? message : "");
    }
    if (!is_custom_call_to(op, FAIL_TARGET) || !eval_supports(op))
        return NULL;
    Text message = {.arena = arena};
    for (int i = 0; i < texts->count; i++)
        text_format(&message, "%s%s", i ? "..." : "assertion failed: ", texts->items[i]->bytes.at);
    return text_string(&message);
}

static Status list_errors(Context *cx, Arena *arena, const Generated *generated, CInterface *interface)
{
    Status status = STATUS_OK;
    for (int i = 0; i < generated->host_ops.count; i++) {
        const Op *op = generated->host_ops.at[i];
        const char *message = failure_message(arena, op), *place = source_line_of(cx, arena, op);
        if (message)
            PUSH(arena, interface->errors, arena_format(arena, "%s%s%s", place, *place ? ": " : "", message));
        else
            status = op_error(cx, op, "cannot be written as C: it needs tensel's library to run");
    }
    return status;
}

static Status check_routines(Context *cx, const Generated *generated)
{
    Status status = STATUS_OK;
    for (int i = 0; i < generated->kernels.count; i++) {
        const KernelInfo *kernel = &generated->kernels.at[i];
        const LoopFunction *function = kernel->function < 0 ? NULL : &generated->module.functions.at[kernel->function];
        if (function && !function->code && !c_has_routine(function->name))
            status = op_error(cx, kernel->op, "cannot be written as C: it needs tensel's library to run");
    }
    return status;
}

static CTensor describe_tensor(Context *cx, Arena *arena, const char *name, tensel_type type)
{
    return (CTensor){arena_format(arena, "%s: %s", name, public_type_text(cx, type)),
                     {(int64_t *)type.shape, type.rank},
                     (int64_t)tensel_type_bytes((tensel_type){type.element})};
}

static CTensors describe_tensors(Context *cx, Arena *arena, TensorList tensors)
{
    CTensors described = {0};
    for (int i = 0; i < tensors.count; i++)
        PUSH(arena, described, describe_tensor(cx, arena, tensors.at[i].name, tensors.at[i].type));
    return described;
}

static CInterface describe_program(Context *cx, Arena *arena, const tensel_program *program, const char *prefix)
{
    CInterface interface = {prefix,
                            arena_format(arena, "The function '%s' of a model, compiled by tensel %s.",
                                         program->model->entry, tensel_version()),
                            describe_tensors(cx, arena, program->inputs),
                            describe_tensors(cx, arena, program->outputs),
                            .arena_bytes = program->generated.arena_bytes,
                            .scratch_bytes = program->generated.scratch_bytes};
    for (int i = 0; i < program->state.count; i++) {
        tensel_type type;
        type_to_public(cx, program->state.at[i].type, &type);
        CTensor variable = describe_tensor(cx, arena, program->state.at[i].name, type);
        variable.initial = program->state.at[i].initial->bytes;
        PUSH(arena, interface.state, variable);
    }
    for (int i = 0; i < program->sized_axes.count; i++)
        PUSH(arena, interface.sized_axes, {program->sized_axes.at[i].result, program->sized_axes.at[i].axis});
    return interface;
}

/* Names the parameters of each function, and says where in the model each kernel comes from. */
static void annotate(Context *cx, Arena *arena, const Generated *generated, CRequest *code)
{
    static const char *const ENTRY[] = {"inputs", "outputs", "arena", "scratch", NULL};
    static const char *const TASK[] = {"tensors", "begin", "end", "scratch", NULL};
    const LoopModule *module = &generated->module;
    CFunctionNote *notes = NEW_ARRAY(arena, CFunctionNote, module->functions.count);
    const char **marks = NEW_ARRAY(arena, const char *, generated->kernels.count);
    for (int i = 0; i < module->functions.count; i++)
        notes[i].parameters = strcmp(module->functions.at[i].name, "entry") == 0 ? ENTRY : NULL;
    for (int i = generated->kernels.count - 1; i >= 0; i--) {
        const KernelInfo *kernel = &generated->kernels.at[i];
        const char *place = source_line_of(cx, arena, kernel->op);
        marks[i] = arena_format(arena, "%s%s%s", kernel_title(arena, kernel), *place ? ", " : "", place);
        if (kernel->function >= 0)
            notes[kernel->function] = (CFunctionNote){marks[i], TASK};
    }
    notes[generated->entry].parameters = ENTRY;
    code->notes = notes;
    code->marks = marks;
}

static Status export_c(Context *cx, Arena *scratch, void *argument)
{
    const ExportRequest *request = argument;
    if (!c_is_identifier(request->prefix))
        return error_at(cx, NULL, "the prefix '%s' is not an identifier of C", request->prefix);
    tensel_program program = {request->model, .standalone = true};
    TRY(model_check_inputs(request->model, request->inputs));
    TRY(program_settle_shapes(cx, scratch, request->inputs, &program));
    op_walk(op_parent(program.function), drop_print, cx);
    TRY(native_compile(cx, scratch, &program));
    if (program.device_count > 1)
        return op_error(cx, program.function, "cannot be written as C: it is for %d devices", program.device_count);

    const Generated *generated = &program.generated;
    CInterface interface = describe_program(cx, scratch, &program, request->prefix);
    TRY(list_errors(cx, scratch, generated, &interface));
    TRY(check_routines(cx, generated));
    Text source = {.arena = scratch}, header = source, weights = source;
    CRequest code = {&generated->module, &generated->entry, 1,
                     .side_file = request->sinks.weights.write ? &weights : NULL};
    annotate(cx, scratch, generated, &code);
    c_write_program(scratch, &code, &interface, &source, &header);
    sink_write(request->sinks.source, &source);
    sink_write(request->sinks.header, &header);
    sink_write(request->sinks.weights, &weights);
    return STATUS_OK;
}

tensel_error *tensel_export_c(tensel_model *model, const tensel_tensor *inputs, const tensel_export_options *options,
                              const tensel_export_sinks *sinks)
{
    ExportRequest request = {model, inputs ? inputs : model->inputs.at,
                             options && options->prefix ? options->prefix : "model", *sinks};
    return owner_call(&model->owner, export_c, &request);
}
