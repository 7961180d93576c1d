/* Writing a model as a SavedModel. */
#include <errno.h>
#include <string.h>

#include "api/files/file_system.h"
#include "api/write/writer.h"
#include "dialect/ml_program/rules.h"
#include "ir/symbol.h"
#include "pass/quantize/fuse.h"
#include "pass/tensorflow/tensorflow.h"
#include "pass/to_tensorflow/to_tensorflow.h"

static const Attribute *names_of(Context *cx, TensorList tensors)
{
    const Attribute **items = NEW_ARRAY(cx->arena, const Attribute *, tensors.count);
    for (int i = 0; i < tensors.count; i++)
        items[i] = attribute_string(cx, tensors.at[i].name);
    return attribute_list(cx, items, tensors.count);
}

/* Only a SavedModel is ever replaced, and only one that holds nothing else. */
static Status write_folder(Context *cx, Arena *scratch, const char *uri, Folder folder)
{
    const char *path;
    FileNames names = {0};
    if (find_local_path(cx, uri, &path) != STATUS_OK ||
        (folder_list(scratch, path, &names) != STATUS_OK && errno != ENOENT))
        return report_file_error(cx, "write", uri);
    bool is_model = false;
    for (int i = 0; i < names.count; i++) {
        if (!saved_model_may_hold(names.at[i]))
            return error_at(
                cx, NULL,
                "cannot replace %s: it holds '%s', which would be lost; expected a new folder or a SavedModel", uri,
                names.at[i]);
        is_model |= strncmp(names.at[i], "saved_model.", strlen("saved_model.")) == 0;
    }
    if (names.count && !is_model)
        return error_at(cx, NULL, "cannot replace %s: it has no saved_model.pb; expected a new folder or a SavedModel",
                        uri);
    TRY(check_cancelled(cx, NULL));
    return folder_write(scratch, path, folder, is_model) == STATUS_OK ? STATUS_OK : report_file_error(cx, "write", uri);
}

static Status write_signatures(Context *cx, Arena *scratch, const Signature *signatures, int count,
                               WriteRequest *request)
{
    if (!request->options.folder || !*request->options.folder)
        return error_at(cx, NULL, "a SavedModel is a folder, and the options name none");
    SignatureNames *names = NEW_ARRAY(scratch, SignatureNames, count);
    for (int i = 0; i < count; i++)
        names[i] = signatures[i].names;
    Op *module;
    Folder folder = {0};
    TRY(assemble_saved_model(cx, scratch, signatures, count, request->minor, &module));
    TRY(saved_model_write(cx, scratch, module, names, count, &folder));
    for (int i = 0; i < folder.count; i++)
        for (int j = 0; j < folder.at[i].contents.count; j++)
            request->written_bytes += folder.at[i].contents.at[j].size;
    return write_folder(cx, scratch, request->options.folder, folder);
}

static const char DEFAULT_KEY[] = "serving_default";

/* Servers look for "serving_default" where other formats have @main. */
static const char *own_key(const tensel_model *model)
{
    bool is_main = strcmp(model->entry, "main") == 0 && !model->folder;
    return is_main && !symbol_find(model->module, DEFAULT_KEY) ? DEFAULT_KEY
                                                               : entry_key(symbol_find(model->module, model->entry));
}

Status write_saved_export(Context *cx, Arena *scratch, WriteRequest *request, const Export *export)
{
    TRY(fuse_quantization(cx, export->function));
    Signature signature = {{own_key(request->model), names_of(cx, export->inputs), names_of(cx, export->outputs)},
                           export->function,
                           export->state};
    TRY(prepare_signature(cx, &signature));
    return write_signatures(cx, scratch, &signature, 1, request);
}

typedef struct {
    const tensel_model *model;
    Arena *scratch;
    const Attribute *written; /* a dictionary of the variables that any signature writes */
    VECTOR(Signature) signatures;
    ModelEntries entries; /* of each */
} Exporter;

static bool has_prefix(const char *name, const char *prefix)
{
    return strncmp(name, prefix, strlen(prefix)) == 0;
}

static Status make_signature(const Exporter *exporter, const ModelEntry *entry, Signature *signature)
{
    Context *cx = exporter->model->owner.cx;
    Op *module = op_clone(cx, op_parent(entry->function), exporter->scratch, &(Map){0});
    op_set_attribute(cx, module, SHARED_VARIABLES, exporter->written);
    *signature = (Signature){{entry->key, names_of(cx, entry->inputs), names_of(cx, entry->outputs)},
                             symbol_find(module, op_string(entry->function, "sym_name"))};
    TRY(model_specialize(exporter->model, exporter->scratch, signature->function, entry->given, &signature->state));
    /* Each random op has a generator of its own, though the names repeat from one signature to the next. */
    FOR_EACH_IN (variable, signature->state)
        if (has_prefix(variable->name, "tensel.generator"))
            variable->name = arena_format(exporter->scratch, "%s/%s", entry->key, variable->name);
    return prepare_signature(cx, signature);
}

/* Whether it has state that is named while it is lowered, so that another signature could not tell it for its own. */
static bool has_nameless_state(const Signature *signature)
{
    for (int i = 0; i < signature->state.count; i++)
        if (has_prefix(signature->state.at[i].name, "tensel.table") ||
            has_prefix(signature->state.at[i].name, LOWERED_GLOBAL_PREFIX "initialized"))
            return true;
    return false;
}

static Status add_other_signature(Exporter *exporter, const ModelEntry *entry)
{
    Signature signature;
    for (int i = 0; i < exporter->entries.count; i++)
        if (strcmp(exporter->entries.at[i].key, entry->key) == 0)
            return error_at(exporter->model->owner.cx, NULL, "another signature has that name");
    TRY(make_signature(exporter, entry, &signature));
    if (has_nameless_state(&signature) || has_nameless_state(exporter->signatures.at))
        return error_at(exporter->model->owner.cx, NULL,
                        "signatures cannot share tables that change, or variables that an initializer computes; "
                        "convert it with --entry");
    PUSH(exporter->scratch, exporter->signatures, signature);
    PUSH(exporter->scratch, exporter->entries, *entry);
    return STATUS_OK;
}

/* A signature has frozen the variables that it only reads. Once it is known which are written, it is made again. */
static Status share_variables(Exporter *exporter)
{
    Context *cx = exporter->model->owner.cx;
    VECTOR(Field) written = {0};
    Map seen = {0};
    for (int i = 0; i < exporter->signatures.count; i++)
        for (int j = 0; j < exporter->signatures.at[i].state.count; j++) {
            const char *name = intern(cx, exporter->signatures.at[i].state.at[j].name);
            if (!map_get(&seen, name))
                PUSH(exporter->scratch, written, {name, attribute_unit(cx)});
            map_put(exporter->scratch, &seen, name, exporter);
        }
    exporter->written = attribute_dictionary(cx, written.at, written.count);
    for (int i = 0; i < exporter->signatures.count; i++) {
        if (exporter->signatures.at[i].state.count == written.count)
            continue;
        int reported = cx->diagnostics.count;
        TRY(make_signature(exporter, &exporter->entries.at[i], &exporter->signatures.at[i]));
        cx->diagnostics.count = reported; /* its warnings have been given */
    }
    return STATUS_OK;
}

Status write_saved_model(Context *cx, Arena *scratch, WriteRequest *request)
{
    const tensel_model *model = request->model;
    const tensel_tensor *inputs = request->inputs;
    Exporter exporter = {model, scratch};
    ModelEntry own = {own_key(model), symbol_find(model->module, model->entry), model->inputs, model->outputs,
                      inputs ? inputs : model->inputs.at};
    TRY(model_check_inputs(model, own.given));
    PUSH(scratch, exporter.entries, own);
    PUSH(scratch, exporter.signatures, {0});
    TRY(make_signature(&exporter, &own, exporter.signatures.at));

    ModelEntries others = {0};
    TRY(find_other_entries(model, scratch, inputs, &others));
    for (int i = 0; i < others.count; i++) {
        int reported = cx->diagnostics.count;
        if (add_other_signature(&exporter, &others.at[i]) != STATUS_OK)
            TRY(leave_entry_out(cx, others.at[i].key, reported));
    }
    TRY(share_variables(&exporter));
    return write_signatures(cx, scratch, exporter.signatures.at, exporter.signatures.count, request);
}
