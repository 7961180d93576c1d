/* Writing a model as MLIR text or bytecode. */
#include "api/entry.h"
#include "api/write/writer.h"
#include "format/bytecode/bytecode.h"
#include "format/mlir/text.h"
#include "ir/verify.h"
#include "pass/pass.h"
#include "pass/pipeline.h"
#include "pass/quantize/fuse.h"
#include "pass/tensorflow/tensorflow.h"

static void warn_of_frozen_state(Context *cx, const Op *function, State state)
{
    const char *others = state.count > 1 ? arena_format(cx->arena, " and %d more", state.count - 1) : "";
    diagnose(cx, SEVERITY_WARNING, op_source(cx, function),
             "the model writes the variable '%s'%s, but each call will start from the initial values; "
             "--explicit-state makes variables arguments and results",
             state.at[0].name, others);
}

static Status make_stablehlo(Context *cx, Arena *scratch, const WriteRequest *request, Op **module)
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

static Status write_module(Context *cx, Arena *scratch, WriteRequest *request, const Op *module)
{
    Text text = {.arena = scratch};
    if (request->options.format == TENSEL_FORMAT_BYTECODE) {
        Op *copy = op_clone(cx, module, scratch, &(Map){0});
        TRY(legalize_chlo(cx, copy, "")); /* which a portable artifact lacks */
        TRY(bytecode_write(cx, copy, request->minor, &text));
    } else {
        mlir_print(cx, module, &(PrintOptions){.locations = request->options.print_locations}, &text);
    }
    write_output(request, (Bytes){text.at, text.size});
    return STATUS_OK;
}

Status write_mlir(Context *cx, Arena *scratch, WriteRequest *request)
{
    tensel_model *model = request->model;
    Op *module = model->module;
    if (!request->options.to_stablehlo && request->inputs && first_without_size(model->inputs))
        diagnose(cx, SEVERITY_WARNING, NULL, "the model's shapes stay open; --to stablehlo fixes them");
    if (request->options.to_stablehlo)
        TRY(make_stablehlo(cx, scratch, request, &module));
    else if (model->is_from_tensorflow)
        module = without_executor(cx, scratch, model);
    return write_module(cx, scratch, request, module);
}

Status write_mlir_export(Context *cx, Arena *scratch, WriteRequest *request, const Export *export)
{
    TRY(fuse_quantization(cx, export->function));
    TRY(eliminate_common_subexpressions(cx, export->module, ""));
    TRY(strip_for_export(cx, export->module, ""));
    name_entry(cx, export->function, export->inputs, export->outputs);
    label_state(cx, export->function, export->state);
    TRY(verify(cx, export->module));
    return write_module(cx, scratch, request, export->module);
}
