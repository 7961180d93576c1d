#include "api/load.h"

#include <string.h>

#include "format/bytecode/bytecode.h"
#include "format/numpy/numpy.h"
#include "format/numpy/zip.h"
#include "format/safetensors/safetensors.h"
#include "format/tflite/tflite.h"
#include "ir/verify.h"

const char *path_for_messages(const char *path)
{
    return strcmp(path, "-") == 0 ? "<stdin>" : path;
}

static Status read_module(Context *cx, Bytes contents, const ParseOptions *options, Op **module)
{
    if (tflite_recognize(contents))
        return tflite_read(cx, contents, options->file, module);
    if (npy_recognize(contents) || zip_recognize(contents) || safetensors_recognize(contents))
        return error_at(cx, NULL, "%s is an archive or holds arrays; expected a model in MLIR", options->file);
    if (is_mlir_bytecode(contents))
        return bytecode_read(cx, contents, options->file, module);
    return mlir_parse(cx, contents, options, module);
}

Status load_module(Context *cx, Bytes contents, const ParseOptions *options, Op **module)
{
    TRY(read_module(cx, contents, options, module));
    return verify(cx, *module);
}
