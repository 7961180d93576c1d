/* Chooses the writer of a format, and checks its options. */
#include "api/write/writer.h"
#include "format/bytecode/bytecode.h"

enum { TAKES_STABLEHLO = 1, TAKES_VERSION = 2, TAKES_DEVICES = 4 };

static const struct {
    const char *name, *extension;
    WriteModel *write_model;
    WriteExport *write_export;
    unsigned takes;
} WRITERS[] = {
    [TENSEL_FORMAT_MLIR] = {"mlir", ".mlir", write_mlir, write_mlir_export, TAKES_STABLEHLO},
    [TENSEL_FORMAT_BYTECODE] = {"bytecode", ".mlirbc", write_mlir, write_mlir_export, TAKES_STABLEHLO | TAKES_VERSION},
    [TENSEL_FORMAT_TFLITE] = {"tflite", ".tflite", write_tflite, write_tflite_export, TAKES_DEVICES},
    [TENSEL_FORMAT_SAVED_MODEL] = {"saved-model", NULL, write_saved_model, write_saved_export, TAKES_VERSION},
};

const char *tensel_format_name(tensel_format format)
{
    return (unsigned)format < COUNT_OF(WRITERS) ? WRITERS[format].name : NULL;
}

const char *tensel_format_extension(tensel_format format)
{
    return tensel_format_name(format) ? WRITERS[format].extension : NULL;
}

void write_output(WriteRequest *request, Bytes bytes)
{
    request->written_bytes += bytes.size;
    sink_write(request->output, &(Text){.at = (char *)bytes.at, .size = bytes.size});
}

static const char *fault_of(const tensel_convert_options *options)
{
    if (!tensel_format_name(options->format))
        return "the format is not in its enumeration";
    unsigned takes = WRITERS[options->format].takes;
    if (options->to_stablehlo && !(takes & TAKES_STABLEHLO))
        return "only text and bytecode can hold a model as StableHLO alone";
    if (options->explicit_state && !options->to_stablehlo)
        return "state can only be made explicit in StableHLO; give --to stablehlo";
    if (options->target_version && !(takes & TAKES_VERSION))
        return "only bytecode and a SavedModel have a target version";
    if (options->devices && !(takes & TAKES_DEVICES))
        return "only a .tflite file can be split between devices";
    return NULL;
}

static Status settle_options(Context *cx, WriteRequest *request)
{
    const char *fault = fault_of(&request->options), *version = request->options.target_version;
    if (fault)
        return error_at(cx, NULL, "%s", fault);
    request->minor = OLDEST_THAT_FITS;
    return version ? parse_stablehlo_version(cx, version, &request->minor) : STATUS_OK;
}

Status write_export(Context *cx, Arena *scratch, WriteRequest *request, const Export *export)
{
    TRY(settle_options(cx, request));
    return WRITERS[request->options.format].write_export(cx, scratch, request, export);
}

static Status convert(Context *cx, Arena *scratch, void *argument)
{
    WriteRequest *request = argument;
    TRY(settle_options(cx, request));
    TRY(model_check_whole(request->model));
    return WRITERS[request->options.format].write_model(cx, scratch, request);
}

tensel_error *tensel_convert(tensel_model *model, const tensel_tensor *inputs, const tensel_convert_options *options,
                             tensel_sink output)
{
    WriteRequest request = {model, inputs, options ? *options : (tensel_convert_options){0}, output};
    return owner_call(&model->owner, convert, &request);
}
