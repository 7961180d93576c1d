/* The entries of a model beside the one that was loaded, which become further signatures of the file. */
#include <string.h>

#include "api/entry.h"
#include "api/load.h"
#include "api/write/entries.h"
#include "format/tensorflow/tensorflow.h"
#include "ir/symbol.h"

typedef struct {
    const tensel_model *model;
    Arena *scratch;
    const tensel_tensor *inputs; /* of the model's own entry; may be NULL */
    ModelEntries *entries;
} Collector;

Status leave_entry_out(Context *cx, const char *name, int first)
{
    int error = first;
    while (cx->diagnostics.at[error].severity != SEVERITY_ERROR)
        error++;
    Diagnostic cause = cx->diagnostics.at[error];
    cx->diagnostics.count = first;
    diagnose(cx, SEVERITY_WARNING, cause.loc, "'%s' is left out: %s", name, cause.message);
    return check_cancelled(cx, NULL);
}

const char *entry_key(const Op *function)
{
    const Attribute *names = op_attribute(function, "tf_saved_model.exported_names");
    bool has_one = names && names->kind == ATTRIBUTE_LIST && names->count && names->items[0]->kind == ATTRIBUTE_STRING;
    return has_one ? names->items[0]->bytes.at : op_string(function, "sym_name");
}

static Status find_function(const Collector *collector, const char *name, const Op **function)
{
    const tensel_model *model = collector->model;
    Op *module = model->module;
    if (model->folder)
        TRY(load_module(model->owner.cx, &(ModelSource){.folder = model->folder, .entry = name},
                        &(ParseOptions){.file = model->folder}, &module));
    *function = symbol_find(module, name);
    return *function ? STATUS_OK : error_at(model->owner.cx, NULL, "it has no function of that name");
}

static tensel_type settled_type(const Collector *collector, tensel_tensor wanted)
{
    TensorList own = collector->model->inputs;
    if (!collector->inputs || !own.count)
        return wanted.type;
    for (int i = 0; i < own.count; i++) {
        tensel_type given = collector->inputs[i].type;
        if (strcmp(own.at[i].name, wanted.name) == 0 && given.element == wanted.type.element &&
            shape_fits(given, wanted.type))
            return given;
    }
    if (wanted.type.rank > 0 && wanted.type.shape[0] < 0 && own.at->type.rank > 0 && own.at->type.shape[0] < 0) {
        int64_t *shape = arena_copy(collector->scratch, wanted.type.shape, (size_t)wanted.type.rank * sizeof *shape);
        shape[0] = collector->inputs->type.shape[0];
        wanted.type.shape = shape;
    }
    return wanted.type;
}

static Status add_entry(const Collector *collector, const char *name)
{
    Context *cx = collector->model->owner.cx;
    ModelEntry entry = {0};
    TRY(find_function(collector, name, &entry.function));
    TRY(entry_inputs(cx, collector->scratch, entry.function, &entry.inputs));
    TRY(entry_outputs(cx, entry.function, &entry.outputs));
    TensorList given = {0};
    for (int i = 0; i < entry.inputs.count; i++)
        PUSH(collector->scratch, given, {entry.inputs.at[i].name, settled_type(collector, entry.inputs.at[i])});
    if (first_without_size(given))
        return error_at(cx, NULL, "its shapes are open; convert it with --entry and --shape");
    entry.key = entry_key(entry.function);
    entry.given = given.at;
    PUSH(collector->scratch, *collector->entries, entry);
    return STATUS_OK;
}

static Status try_entry(const Collector *collector, const char *name)
{
    Context *cx = collector->model->owner.cx;
    int reported = cx->diagnostics.count;
    if (strcmp(name, collector->model->entry) == 0 || add_entry(collector, name) == STATUS_OK)
        return STATUS_OK;
    return leave_entry_out(cx, name, reported);
}

Status find_other_entries(const tensel_model *model, Arena *scratch, const tensel_tensor *inputs, ModelEntries *entries)
{
    if (model->is_entry_named)
        return STATUS_OK;
    Collector collector = {model, scratch, inputs, entries};
    if (!model->folder) {
        FOR_EACH_OP (op, op_body(model->module, 0))
            if (is_entry_candidate(op))
                TRY(try_entry(&collector, op_string(op, "sym_name")));
        return STATUS_OK;
    }
    const Attribute *keys;
    TRY(saved_model_signatures(model->owner.cx, model->folder, &keys));
    for (int i = 0; i < keys->count; i++)
        TRY(try_entry(&collector, keys->items[i]->bytes.at));
    return STATUS_OK;
}
