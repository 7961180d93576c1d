/* tensel_quantize: takes a model through the quantizer's steps, runs it between them, and writes it. */
#include "api/quantize/quantize.h"

#include "pass/pass.h"
#include "pass/quantize/calibration.h"
#include "pass/quantize/noise.h"

static const char *fault_of(const tensel_quantize_options *options, int bits)
{
    bool has_borders = options->input_type != TENSEL_BORDER_FLOAT || options->output_type != TENSEL_BORDER_FLOAT;
    if ((unsigned)options->mode > TENSEL_QUANTIZE_FLOAT16 || !tensel_format_name(options->format) ||
        (unsigned)options->ranges > TENSEL_RANGES_PERCENTILE || (unsigned)options->input_type > TENSEL_BORDER_INT16 ||
        (unsigned)options->output_type > TENSEL_BORDER_INT16)
        return "an option for quantizing has a value that is not in its enumeration";
    if (bits != 8 && bits != 16)
        return "activations have 8 or 16 bits";
    if (options->percentile != 0 && !(options->percentile > 50 && options->percentile <= 100))
        return "the percentile must be above 50, and at most 100";
    if (options->percentile != 0 && options->ranges == TENSEL_RANGES_MIN_MAX)
        return "ranges follow from a percentile or from the minimum and maximum, not from both";
    if (options->mode != TENSEL_QUANTIZE_INT8 && (has_borders || bits != 8))
        return "integer inputs and outputs, and 16-bit activations, are for the mode int8";
    for (int i = 0; i < 2; i++) {
        tensel_border_type type = i ? options->output_type : options->input_type;
        if (type != TENSEL_BORDER_FLOAT && (type == TENSEL_BORDER_INT16) != (bits == 16))
            return "integer inputs and outputs must have as many bits as the activations";
    }
    return NULL;
}

static Status settle_settings(const QuantizeRequest *request, QuantizerSettings *settings)
{
    static const IntegerFormat BORDERS[] = {
        [TENSEL_BORDER_INT8] = {8}, [TENSEL_BORDER_UINT8] = {8, true}, [TENSEL_BORDER_INT16] = {16}};
    const double default_percentile = 99.99;
    const tensel_quantize_options *options = &request->options;
    int bits = options->activation_bits ? options->activation_bits : 8;
    if (fault_of(options, bits))
        return error_at(request->model->owner.cx, NULL, "%s", fault_of(options, bits));
    bool is_int4 = options->mode == TENSEL_QUANTIZE_WEIGHT_INT4;
    *settings = (QuantizerSettings){
        .weight_bits = options->mode == TENSEL_QUANTIZE_FLOAT16 ? 16
                       : is_int4                                ? 4
                                                                : 8,
        .activation_bits = options->mode == TENSEL_QUANTIZE_INT8 ? bits : 0,
        .block = is_int4 ? LEAST_WEIGHT_BLOCK : 0,
        .percentile = options->ranges == TENSEL_RANGES_MIN_MAX ? 100 : 0,
        .input_format = BORDERS[options->input_type],
        .output_format = BORDERS[options->output_type],
        .input_count = request->model->inputs.count,
        .output_count = request->model->outputs.count,
        .keep_float = options->keep_float,
        .keep_float_count = options->keep_float_count,
    };
    if (options->ranges == TENSEL_RANGES_PERCENTILE || options->percentile != 0)
        settings->percentile = options->percentile != 0 ? options->percentile : default_percentile;
    return STATUS_OK;
}

static Status plan(QuantizeRequest *request, Quantizer *quantizer)
{
    tensel_model *model = request->model;
    Export *export = &request->export;
    const tensel_tensor *inputs = request->inputs ? request->inputs : model->inputs.at;
    *export = (Export){.inputs = model->inputs, .outputs = model->outputs};
    TRY(model_check_inputs(model, inputs));
    TRY(model_copy(model, quantizer->arena, false, &export->module, &export->function));
    TRY(mark_trained_ranges(quantizer->cx, export->module));
    TRY(model_specialize(model, quantizer->arena, export->function, inputs, &export->state));
    TRY(prepare_for_quantizer(quantizer->cx, export->function, &quantizer->settings));
    quantizer->function = export->function;
    const char **names = NEW_ARRAY(quantizer->arena, const char *, model->inputs.count);
    for (int i = 0; i < model->inputs.count; i++)
        names[i] = model->inputs.at[i].name;
    return plan_quantization(quantizer, names);
}

static Status calibrate(QuantizeRequest *request, Quantizer *quantizer)
{
    Calibration calibration;
    TRY(calibration_begin(&calibration, quantizer, request->samples.count));
    TRY(run_with_probes(request, &(Probing){"calibrating", calibration.run_count, calibration.watched,
                                            calibration_observe, &calibration}));
    calibration_end(&calibration);
    return STATUS_OK;
}

static Status write_and_report(QuantizeRequest *request, Arena *scratch, const Comparison *comparison)
{
    Context *cx = request->model->owner.cx;
    TRY(eliminate_dead_code(cx, request->export.module, ""));
    TRY(eliminate_common_subexpressions(cx, request->export.module, ""));
    int64_t bytes = constant_bytes(request->export.function);
    Text layers = {.arena = scratch}, report = {.arena = scratch};
    comparison_write(comparison, &layers);
    WriteRequest write = {request->model, .options = {request->options.format, request->options.folder},
                          .output = request->output};
    request->export.hybrid |= request->options.mode == TENSEL_QUANTIZE_DYNAMIC;
    TRY(write_export(cx, scratch, &write, &request->export));
    text_format(&report, "Constants: %" PRId64 " bytes before, %" PRId64 " after. The file has %zu bytes.\n",
                comparison->float_bytes, bytes, write.written_bytes);
    text_append(&report, text_string(&layers));
    sink_write(request->options.report, &report);
    return STATUS_OK;
}

static Status quantize(Context *cx, Arena *scratch, void *argument)
{
    QuantizeRequest *request = argument;
    Quantizer quantizer = {cx, scratch};
    TRY(settle_settings(request, &quantizer.settings));
    if (request->inputs)
        TRY(model_check_inputs(request->model, request->inputs));
    TRY(gather_samples(request, scratch));
    TRY(tell_progress(request, "preparing", 0, 1));
    TRY(plan(request, &quantizer));
    TRY(calibrate(request, &quantizer));

    Comparison comparison;
    comparison_begin(&comparison, &quantizer, request->options.report.write ? request->samples.count : 0);
    int64_t runs = comparison.run_count;
    TRY(run_with_probes(request, &(Probing){"recording", runs, comparison.watched, comparison_record, &comparison}));
    TRY(tell_progress(request, "rounding", 0, 1));
    TRY(apply_quantization(&quantizer));
    comparison_turn(&comparison);
    TRY(run_with_probes(request, &(Probing){"comparing", runs, comparison.watched, comparison_measure, &comparison}));
    TRY(quantize_inputs(&quantizer));
    TRY(tell_progress(request, "writing", 0, 1));
    return write_and_report(request, scratch, &comparison);
}

tensel_error *tensel_quantize(tensel_model *model, const tensel_tensor *inputs, const tensel_quantize_options *options,
                              tensel_sink output)
{
    QuantizeRequest request = {model, inputs, options ? *options : (tensel_quantize_options){0}, output};
    tensel_error *error = owner_call(&model->owner, quantize, &request);
    return error_prefer(request.cause, error);
}
