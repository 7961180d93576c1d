/* Writing a model as a .tflite file. */
#include <string.h>

#include "api/write/writer.h"
#include "format/tflite/tflite.h"
#include "ir/symbol.h"
#include "ir/verify.h"
#include "pass/pass.h"
#include "pass/to_tflite/to_tflite.h"

typedef VECTOR(Export) Exports;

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

static Status add_export(const tensel_model *model, Arena *scratch, const ModelEntry *entry, Exports *exports)
{
    /* Keras exports each model under this name too, and LiteRT would prepare the weights of both. */
    if (model->folder && strcmp(entry->key, "serve") == 0 && same_tensors(entry->inputs, model->inputs) &&
        same_tensors(entry->outputs, model->outputs))
        return STATUS_OK;
    Export export = {.inputs = entry->inputs, .outputs = entry->outputs};
    TRY(export_function(model, scratch, entry->function, entry->given, &export));
    /* An entry that only reads a variable has it as a constant, and would miss what another writes. */
    if (export.state.count || exports->at[0].state.count)
        return error_at(model->owner.cx, NULL, "entries cannot share variables; convert it with --entry");
    PUSH(scratch, *exports, export);
    return STATUS_OK;
}

/* Those that cannot be written are left out. */
static Status export_other_entries(const tensel_model *model, Arena *scratch, const tensel_tensor *inputs,
                                   Exports *exports)
{
    Context *cx = model->owner.cx;
    ModelEntries others = {0};
    TRY(find_other_entries(model, scratch, inputs, &others));
    for (int i = 0; i < others.count; i++) {
        int reported = cx->diagnostics.count;
        if (add_export(model, scratch, &others.at[i], exports) != STATUS_OK)
            TRY(leave_entry_out(cx, others.at[i].key, reported));
    }
    return STATUS_OK;
}

/* A .tflite file names the tensors of its inputs and outputs apart from its signature. */
static const char *source_tensor_name(const Op *source, bool is_input, int index)
{
    if (!source || !op_attribute(op_parent(source), "tfl.schema_version"))
        return NULL;
    Values values = is_input ? op_body(source, 0)->arguments : op_body(source, 0)->last->operands;
    const Value *value = index < values.count ? values.at[index] : NULL;
    const Location *loc = !value ? NULL : !value->op ? value->loc : value->index == 0 ? value->op->loc : NULL;
    return loc && loc->kind == LOCATION_NAME && *loc->name ? loc->name : NULL;
}

static Status name_ports(Context *cx, Arena *scratch, const Op *source, const Export *export, bool are_inputs)
{
    const Type *type = op_attribute(export->function, "function_type")->type;
    TensorList ports = are_inputs ? export->inputs : export->outputs;
    if (ports.count != (are_inputs ? type->members : type->results).count)
        return op_error(cx, export->function, "has %s that a .tflite file cannot hold",
                        are_inputs ? "inputs" : "outputs");
    const Attribute **items = NEW_ARRAY(scratch, const Attribute *, ports.count);
    for (int i = 0; i < ports.count; i++) {
        const Attribute *alias = attribute_string(cx, ports.at[i].name);
        const char *name = source_tensor_name(source, are_inputs, i);
        items[i] = attribute_dictionary(cx, FIELDS({TFLITE_SIGNATURE_NAME, attribute_list(cx, &alias, 1)},
                                                   {TFLITE_TENSOR_NAME, name ? attribute_string(cx, name) : NULL}));
    }
    op_set_attribute(cx, export->function, are_inputs ? "arg_attrs" : "res_attrs",
                     ports.count ? attribute_list(cx, items, ports.count) : NULL);
    return STATUS_OK;
}

static Status legalize_export(const tensel_model *model, Arena *scratch, const Export *export)
{
    Context *cx = model->owner.cx;
    const Op *source = model->module ? symbol_find(model->module, op_string(export->function, "sym_name")) : NULL;
    op_set_attribute(cx, export->function, "arg_attrs", NULL);
    op_set_attribute(cx, export->function, "res_attrs", NULL);
    label_state(cx, export->function, export->state);
    TRY(legalize_to_tflite(cx, export->module, ""));
    TRY(fuse_tflite_quantization(cx, export->module, export->hybrid ? "hybrid" : ""));
    TRY(protect_shared_tensors(cx, export->module));
    TRY(name_ports(cx, scratch, source, export, true));
    return name_ports(cx, scratch, source, export, false);
}

static Status partition(Context *cx, Arena *scratch, Op *module, const char *devices)
{
    if (strchr(devices, ' '))
        return error_at(cx, NULL, "'%s' is not a list of devices; expected commas between them", devices);
    TRY(annotate_devices(cx, module, arena_format(scratch, "devices=%s", devices)));
    TRY(assign_devices(cx, module, ""));
    /* The writer inlines the functions again, so each run's operators are next to each other in the file. */
    return raise_target_subgraphs(cx, module, "skip-raise-cpu-ops ignore-inference-type");
}

/* The first export is the default signature. */
static Status write_exports(Context *cx, Arena *scratch, WriteRequest *request, const Export *exports, int count)
{
    const tensel_model *model = request->model;
    Op *module = exports[0].module;
    TRY(legalize_export(model, scratch, &exports[0]));
    for (const Export *other = exports + 1; other < exports + count; other++) {
        int reported = cx->diagnostics.count;
        if (legalize_export(model, scratch, other) == STATUS_OK && inline_calls(cx, other->module, "") == STATUS_OK)
            op_insert(other->function, op_body(module, 0), NULL);
        else
            TRY(leave_entry_out(cx, op_string(other->function, "sym_name"), reported));
    }
    if (request->options.devices)
        TRY(partition(cx, scratch, module, request->options.devices));
    op_set_attribute(cx, module, "tfl.description", attribute_string(cx, "Written by tensel."));
    TRY(verify(cx, module));

    Pieces file;
    TRY(tflite_write(cx, scratch, module, FLAT_MOST_BYTES, &file));
    for (int i = 0; i < file.count; i++)
        write_output(request, file.at[i]);
    return STATUS_OK;
}

Status write_tflite(Context *cx, Arena *scratch, WriteRequest *request)
{
    Exports exports = {0};
    PUSH(scratch, exports, {0});
    TRY(export_entry(request->model, scratch, request->inputs, exports.at));
    TRY(export_other_entries(request->model, scratch, request->inputs, &exports));
    return write_exports(cx, scratch, request, exports.at, exports.count);
}

Status write_tflite_export(Context *cx, Arena *scratch, WriteRequest *request, const Export *export)
{
    return write_exports(cx, scratch, request, export, 1);
}
