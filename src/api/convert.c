/* Writing a model in another form. */
#include "tensel/convert.h"

#include "api/convert.h"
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
    if (request->options.all_entries)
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

static Status choose_version(Context *cx, const ConvertRequest *request, int *minor)
{
    *minor = OLDEST_THAT_FITS;
    return request->options.target_version ? parse_stablehlo_version(cx, request->options.target_version, minor)
                                           : STATUS_OK;
}

static Status make_saved_model(Context *cx, Arena *scratch, const ConvertRequest *request)
{
    SavedModelOptions options = {request->options.folder, .all_entries = request->options.all_entries};
    TRY(choose_version(cx, request, &options.minor));
    return write_saved_model(request->model, scratch, request->inputs, &options);
}

/* A portable artifact has no CHLO. */
static Status write_bytecode(Context *cx, Arena *scratch, const ConvertRequest *request, const Op *module, Text *bytes)
{
    int minor;
    TRY(choose_version(cx, request, &minor));
    Op *copy = op_clone(cx, module, scratch, &(Map){0});
    TRY(legalize_chlo(cx, copy, ""));
    return bytecode_write(cx, copy, minor, bytes);
}

static Status convert(Context *cx, Arena *scratch, void *argument)
{
    const ConvertRequest *request = argument;
    TRY(model_check_whole(request->model));
    Op *module = request->model->module;
    if (request->options.format == TENSEL_CONVERT_TFLITE && !request->options.explicit_state)
        return make_tflite(scratch, request);
    if (request->options.devices && request->options.format != TENSEL_CONVERT_TFLITE)
        return error_at(cx, NULL, "only a .tflite file can be split between devices");
    if (request->options.format == TENSEL_CONVERT_SAVED_MODEL && !request->options.explicit_state)
        return make_saved_model(cx, scratch, request);
    if (request->options.format == TENSEL_CONVERT_STABLEHLO)
        TRY(make_stablehlo(cx, scratch, request, &module));
    else if (request->options.explicit_state)
        return error_at(cx, NULL, "state can only be made explicit in StableHLO; give --to stablehlo");
    else if (request->inputs && first_without_size(request->model->inputs))
        diagnose(cx, SEVERITY_WARNING, NULL, "the model's shapes stay open; --to stablehlo fixes them");
    if (module == request->model->module && request->model->is_from_tensorflow)
        module = without_executor(cx, scratch, request->model);

    Text text = {.arena = scratch};
    if (request->options.bytecode)
        TRY(write_bytecode(cx, scratch, request, module, &text));
    else
        mlir_print(cx, module, &(PrintOptions){.locations = request->options.print_locations}, &text);
    sink_write(request->output, &text);
    return STATUS_OK;
}

tensel_error *tensel_convert(tensel_model *model, const tensel_tensor *inputs, const tensel_convert_options *options,
                             tensel_sink output)
{
    ConvertRequest request = {model, inputs, options ? *options : (tensel_convert_options){0}, output};
    return owner_call(&model->owner, convert, &request);
}
