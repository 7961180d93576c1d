/* Compiling a model for the shapes of its inputs. */
#include "api/run/program.h"

#include "api/entry.h"
#include "dialect/ml_program/rules.h"
#include "ir/size_limit.h"
#include "pass/general/inline.h"
#include "pass/general/match.h"
#include "pass/pipeline.h"
#include "pass/tensorflow/tensorflow.h"
#include "pass/tflite/tflite.h"
#include "tensel/devices.h"

typedef struct {
    tensel_model *model;
    const tensel_tensor *inputs;
    tensel_compile_options options;
    const tensel_program *program;
} CompileRequest;

static bool serves(const tensel_program *program, const CompileRequest *request)
{
    for (int i = 0; i < program->inputs.count; i++)
        if (!shape_fits(request->inputs[i].type, program->inputs.at[i].type))
            return false;
    return program->options.engine == request->options.engine && program->options.no_fold == request->options.no_fold &&
           program->options.profile == request->options.profile;
}

/* The evaluator is the oracle for the passes, so it is spared them where it can do without. */
static bool runs_as_read(const tensel_model *model, const tensel_program *program)
{
    return program->options.engine == TENSEL_ENGINE_REFERENCE && hidden_argument_count(program->function) == 0 &&
           !first_without_size(model->inputs) && !first_without_size(model->outputs) &&
           !op_holds(op_parent(program->function), accesses_global) && !uses_tflite(op_parent(program->function)) &&
           !is_tensorflow_module(op_parent(program->function));
}

static Status check_within_limits(Context *cx, Op *function)
{
    TRY(check_all_storable(cx, function, entry_arguments(function)));
    Types results = entry_result_types(function);
    for (int i = 0; i < results.count; i++)
        TRY(check_storable(cx, function, results.at[i]));
    return check_call_growth(cx, function);
}

Status program_settle_shapes(Context *cx, Arena *scratch, const tensel_tensor *inputs, tensel_program *program)
{
    tensel_model *model = program->model;
    Op *module;
    TRY(model_copy(model, scratch, program->options.consume_model, &module, &program->function));
    if (!runs_as_read(model, program)) {
        TRY(model_specialize(model, scratch, program->function, inputs, &program->state));
        return_sizes(cx, program->function, &program->sized_axes);
    }
    TRY(check_registered_calls(cx, module));

    for (int i = 0; i < model->inputs.count; i++) {
        tensel_tensor input = {model->inputs.at[i].name};
        type_to_public(cx, type_from_public(cx, inputs[i].type), &input.type);
        PUSH(cx->arena, program->inputs, input);
    }
    TRY(entry_outputs(cx, program->function, &program->outputs));
    program->outputs.count = model->outputs.count;
    const tensel_tensor *open = first_without_size(program->outputs);
    if (open)
        return op_error(cx, program->function,
                        "gives %s, a %s whose size is too large or does not follow from the inputs' shapes", open->name,
                        public_type_text(cx, open->type));
    return check_within_limits(cx, program->function);
}

static tensel_engine available_engine(tensel_model *model, tensel_engine wanted)
{
    if (wanted != TENSEL_ENGINE_NATIVE || host_target())
        return wanted;
    if (!model->warned_of_processor)
        diagnose(model->owner.cx, SEVERITY_WARNING, NULL, "native code needs %s; using the slow reference engine",
                 baseline_target()->needs);
    model->warned_of_processor = true;
    return TENSEL_ENGINE_REFERENCE;
}

static Status compile(Context *cx, Arena *scratch, void *argument)
{
    CompileRequest *request = argument;
    tensel_model *model = request->model;
    TRY(model_check_inputs(model, request->inputs));
    request->options.engine = available_engine(model, request->options.engine);
    for (int i = 0; i < model->programs.count; i++)
        if (serves(model->programs.at[i], request)) {
            request->program = model->programs.at[i];
            return STATUS_OK;
        }

    tensel_program *program = NEW(cx->arena, tensel_program);
    *program = (tensel_program){model, request->options};
    TRY(program_settle_shapes(cx, scratch, request->inputs, program));
    TRY(program->options.engine == TENSEL_ENGINE_NATIVE ? native_compile(cx, cx->arena, program)
                                                        : reference_compile(cx, program));
    PUSH(cx->arena, model->programs, program);
    request->program = program;
    return STATUS_OK;
}

tensel_error *tensel_compile(tensel_model *model, const tensel_tensor *inputs, const tensel_compile_options *options,
                             const tensel_program **program)
{
    CompileRequest request = {model, inputs ? inputs : model->inputs.at,
                              options ? *options : (tensel_compile_options){0}};
    tensel_error *error = owner_call(&model->owner, compile, &request);
    *program = error ? NULL : request.program;
    return error;
}

tensel_tensors tensel_program_inputs(const tensel_program *program)
{
    return tensor_list_view(program->inputs);
}

tensel_tensors tensel_program_outputs(const tensel_program *program)
{
    return tensor_list_view(program->outputs);
}

int tensel_program_device_count(const tensel_program *program)
{
    return program->device_count;
}

size_t tensel_program_arena_bytes(const tensel_program *program)
{
    return (size_t)program->generated.arena_bytes;
}

static Status count_op(void *count, Op *op)
{
    *(int *)count += !(op->traits & (TRAIT_TERMINATOR | TRAIT_SYMBOL));
    return STATUS_OK;
}

int tensel_program_evaluator_ops(const tensel_program *program)
{
    int count = program->generated.evaluator_ops;
    if (program->options.engine != TENSEL_ENGINE_NATIVE)
        op_walk(op_parent(program->function), count_op, &count);
    return count;
}
