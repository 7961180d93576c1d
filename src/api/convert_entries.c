/* The entries of a model beside the one that was loaded, which become further signatures of a .tflite file. */
#include <string.h>

#include "api/convert.h"
#include "api/entry.h"
#include "api/load.h"
#include "format/tensorflow/tensorflow.h"
#include "ir/symbol.h"

typedef struct {
    const tensel_model *model;
    Arena *scratch;
    const tensel_tensor *inputs; /* of the model's own entry; may be NULL */
    Exports *exports;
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

static bool same_tensors(TensorList a, TensorList b)
{
    for (int i = 0; i < a.count && a.count == b.count; i++) {
        tensel_type first = a.at[i].type, second = b.at[i].type;
        if (strcmp(a.at[i].name, b.at[i].name) != 0 || first.element != second.element || first.rank != second.rank ||
            (first.rank > 0 && memcmp(first.shape, second.shape, (size_t)first.rank * sizeof *first.shape) != 0))
            return false;
    }
    return a.count == b.count;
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

static Status add_entry(const Collector *collector, const char *name)
{
    const tensel_model *model = collector->model;
    Context *cx = model->owner.cx;
    const Op *function;
    Export export = {0};
    TRY(find_function(collector, name, &function));
    TRY(entry_inputs(cx, collector->scratch, function, &export.inputs));
    TRY(entry_outputs(cx, function, &export.outputs));
    bool takes_the_same = same_tensors(export.inputs, model->inputs);
    /* Keras exports each model under this name too, and LiteRT would prepare the weights of both. */
    if (model->folder && strcmp(name, "serve") == 0 && takes_the_same && same_tensors(export.outputs, model->outputs))
        return STATUS_OK;

    /* An entry that only reads a variable has it as a constant, and would miss what another writes. */
    static const char SHARING[] = "entries cannot share variables; convert it with --entry";
    if (collector->exports->at[0].state.count)
        return error_at(cx, NULL, SHARING);
    const tensel_tensor *inputs = takes_the_same && collector->inputs ? collector->inputs : export.inputs.at;
    if (inputs == export.inputs.at && first_without_size(export.inputs))
        return error_at(cx, NULL, "its shapes are open; convert it with --entry and --shape");
    TRY(export_function(model, collector->scratch, function, inputs, &export));
    if (export.state.count)
        return error_at(cx, NULL, SHARING);
    PUSH(collector->scratch, *collector->exports, export);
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

Status export_other_entries(const tensel_model *model, Arena *scratch, const tensel_tensor *inputs, Exports *exports)
{
    Collector collector = {model, scratch, inputs, exports};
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
