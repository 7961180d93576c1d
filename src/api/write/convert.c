/* Writing a model in another form. */
#include "api/write/convert.h"
#include "api/entry.h"
#include "format/bytecode/bytecode.h"
#include "format/mlir/text.h"
#include "ir/verify.h"
#include "pass/pass.h"
#include "pass/pipeline.h"
#include "pass/tensorflow/tensorflow.h"

typedef struct {
    tensel_model *model;
    const tensel_tensor *inputs;
    tensel_convert_options options;
    tensel_sink output;
} ConvertRequest;

static void warn_of_frozen_state(Context *cx, const Op *function, State state)
{
    const char *others = state.count > 1 ? arena_format(cx->arena, " and %d more", state.count - 1) : "";
    diagnose(cx, SEVERITY_WARNING, op_source(cx, function),
             "the model writes the variable '%s'%s, but each call will start from the initial values; "
             "--explicit-state makes variables arguments and results",
             state.at[0].name, others);
}

static Status make_stablehlo(Context *cx, Arena *scratch, const ConvertRequest *request, Op **module)
{
    tensel_model *model = request->model;
    const tensel_tensor *inputs = request->inputs ? request->inputs : model->inputs.at;
    Op *function;
    State state;
    TRY(model_check_inputs(model, inputs));
    TRY(model_copy(model, scratch, false, module, &function));
    TRY(model_specialize(model, scratch, function, inputs, &state));
    if (state.count && !request->options.explicit_state) {
        warn_of_frozen_state(cx, function, state);
        freeze_state(cx, function, state);
        state.count = 0;
    }
    TRY(prepare_for_export(cx, *module));
    name_entry(cx, function, model->inputs, model->outputs);
    label_state(cx, function, state);
    return verify(cx, *module);
}

static Status make_tflite(Arena *scratch, const ConvertRequest *request)
{
    Exports exports = {0};
    PUSH(scratch, exports, {0});
    TRY(export_entry(request->model, scratch, request->inputs, exports.at));
    TRY(export_other_entries(request->model, scratch, request->inputs, &exports));
    TfliteOptions options = {.devices = request->options.devices};
    return write_tflite(request->model, scratch, exports.at, exports.count, options, request->output);
}

/* A graph whose control flow has no such form stays as it was read. */
static Op *without_executor(Context *cx, Arena *scratch, tensel_model *model)
{
    Op *module, *function;
    int earlier = cx->diagnostics.count;
    if (model_copy(model, scratch, false, &module, &function) == STATUS_OK && make_functional(cx, module) == STATUS_OK)
        return module;
    cx->diagnostics.count = earlier;
    return model->module;
}

static Status choose_version(Context *cx, const char *version, int *minor)
{
    *minor = OLDEST_THAT_FITS;
    return version ? parse_stablehlo_version(cx, version, minor) : STATUS_OK;
}

static Status make_saved_model(Context *cx, Arena *scratch, const ConvertRequest *request)
{
    SavedModelOptions options = {request->options.folder};
    TRY(choose_version(cx, request->options.target_version, &options.minor));
    return write_saved_model(request->model, scratch, request->inputs, &options);
}

Status write_mlir(Context *cx, Arena *scratch, const Op *module, const tensel_convert_options *options,
                  tensel_sink output)
{
    Text text = {.arena = scratch};
    if (options->format == TENSEL_FORMAT_BYTECODE) {
        int minor;
        TRY(choose_version(cx, options->target_version, &minor));
        Op *copy = op_clone(cx, module, scratch, &(Map){0});
        TRY(legalize_chlo(cx, copy, "")); /* which a portable artifact lacks */
        TRY(bytecode_write(cx, copy, minor, &text));
    } else {
        mlir_print(cx, module, &(PrintOptions){.locations = options->print_locations}, &text);
    }
    sink_write(output, &text);
    return STATUS_OK;
}

static Status make_mlir(Context *cx, Arena *scratch, const ConvertRequest *request)
{
    tensel_model *model = request->model;
    Op *module = model->module;
    if (!request->options.to_stablehlo && request->inputs && first_without_size(model->inputs))
        diagnose(cx, SEVERITY_WARNING, NULL, "the model's shapes stay open; --to stablehlo fixes them");
    if (request->options.to_stablehlo)
        TRY(make_stablehlo(cx, scratch, request, &module));
    else if (model->is_from_tensorflow)
        module = without_executor(cx, scratch, model);
    return write_mlir(cx, scratch, module, &request->options, request->output);
}

static const char *fault_of(const tensel_convert_options *options)
{
    tensel_format format = options->format;
    if ((unsigned)format > TENSEL_FORMAT_SAVED_MODEL)
        return "the format is not in its enumeration";
    if (options->to_stablehlo && format != TENSEL_FORMAT_MLIR && format != TENSEL_FORMAT_BYTECODE)
        return "only text and bytecode can hold a model as StableHLO alone";
    if (options->explicit_state && !options->to_stablehlo)
        return "state can only be made explicit in StableHLO; give --to stablehlo";
    if (options->target_version && format != TENSEL_FORMAT_BYTECODE && format != TENSEL_FORMAT_SAVED_MODEL)
        return "only bytecode and a SavedModel have a target version";
    if (options->devices && format != TENSEL_FORMAT_TFLITE)
        return "only a .tflite file can be split between devices";
    return NULL;
}

static Status convert(Context *cx, Arena *scratch, void *argument)
{
    const ConvertRequest *request = argument;
    const char *fault = fault_of(&request->options);
    if (fault)
        return error_at(cx, NULL, "%s", fault);
    TRY(model_check_whole(request->model));
    switch (request->options.format) {
    case TENSEL_FORMAT_TFLITE: return make_tflite(scratch, request);
    case TENSEL_FORMAT_SAVED_MODEL: return make_saved_model(cx, scratch, request);
    default: return make_mlir(cx, scratch, request);
    }
}

tensel_error *tensel_convert(tensel_model *model, const tensel_tensor *inputs, const tensel_convert_options *options,
                             tensel_sink output)
{
    ConvertRequest request = {model, inputs, options ? *options : (tensel_convert_options){0}, output};
    return owner_call(&model->owner, convert, &request);
}
