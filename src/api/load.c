#include "api/load.h"

#include <errno.h>
#include <string.h>

#include "api/files/file_system.h"
#include "format/bytecode/bytecode.h"
#include "format/jax/exported.h"
#include "format/numpy/numpy.h"
#include "format/numpy/zip.h"
#include "format/safetensors/safetensors.h"
#include "format/tensorflow/tensorflow.h"
#include "format/tflite/tflite.h"
#include "ir/verify.h"
#include "support/lines.h"

const char *path_for_messages(const char *path)
{
    return strcmp(path, "-") == 0 ? "<stdin>" : path;
}

Status open_model(Context *cx, Arena *arena, const char *path, ModelSource *source)
{
    const char *slash = strrchr(path, '/'), *name = slash ? slash + 1 : path;
    if (file_read_from(cx->file_systems, arena, path, &source->contents) != STATUS_OK) {
        source->folder = path;
        return errno == EISDIR && strcmp(path, "-") != 0 ? STATUS_OK : report_file_error(cx, "read", path);
    }
    if (saved_model_recognize(source->contents) &&
        (!strcmp(name, "saved_model.pb") || !strcmp(name, "saved_model.pbtxt")))
        source->folder = slash ? arena_format(arena, "%.*s", (int)(slash - path), path) : ".";
    return STATUS_OK;
}

/* HDF5, or the archive that Keras 3 writes. */
static bool is_keras_file(Bytes contents)
{
    static const char HDF5[] = "\x89HDF", WEIGHTS[] = "model.weights.h5";
    return (contents.size > strlen(HDF5) && memcmp(contents.at, HDF5, strlen(HDF5)) == 0) ||
           (zip_recognize(contents) && memmem(contents.at, contents.size, WEIGHTS, strlen(WEIGHTS)));
}

bool is_tensorflow_source(const ModelSource *source)
{
    return source->folder || (!tflite_recognize(source->contents) && graph_def_recognize(source->contents));
}

static Status read_module(Context *cx, const ModelSource *source, const ParseOptions *options, Op **module)
{
    Bytes contents = source->contents;
    if (!source->folder && is_tensorflow_source(source))
        return graph_def_read(cx, contents, options->file, source->fetches, source->fetch_count, module);
    if (source->fetch_count)
        return error_at(cx, NULL, "%s is no GraphDef, so it has no nodes to fetch", options->file);
    if (source->folder)
        return saved_model_read(cx, source->folder, source->entry, module);
    if (tflite_recognize(contents))
        return tflite_read(cx, contents, options->file, module);
    if (saved_model_recognize(contents))
        return error_at(cx, NULL, "%s is part of a SavedModel; give the path of its folder", options->file);
    if (is_keras_file(contents))
        return error_at(
            cx, NULL,
            "%s is in Keras' own format; write a SavedModel with keras.models.load_model(FILE).export(FOLDER)",
            options->file);
    if (npy_recognize(contents) || zip_recognize(contents) || safetensors_recognize(contents))
        return error_at(cx, NULL, "%s is an archive or holds arrays; expected a model", options->file);
    if (is_mlir_bytecode(contents))
        return bytecode_read(cx, contents, options->file, module);
    Bytes exported = jax_exported_read(contents).bytecode;
    if (exported.size)
        return bytecode_read(cx, exported, options->file, module);
    if (is_wide_text(contents))
        return error_at(cx, NULL, WIDE_TEXT_ERROR, options->file);
    return mlir_parse(cx, contents, options, module);
}

Status load_module(Context *cx, const ModelSource *source, const ParseOptions *options, Op **module)
{
    TRY(read_module(cx, source, options, module));
    return verify(cx, *module);
}
