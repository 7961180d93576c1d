/* Writing a model as a .tflite file. */
#include <string.h>

#include "api/write/convert.h"
#include "format/tflite/tflite.h"
#include "ir/symbol.h"
#include "ir/verify.h"
#include "pass/general/match.h"
#include "pass/pass.h"
#include "pass/tflite/tflite.h"

/* Only LiteRT's layers quantize their float inputs. StableHLO's dequantize their weights. */
static bool is_hybrid(const Op *op)
{
    /* An LSTM may lack its first weights. */
    for (int i = 1; i < op->operands.count && i <= 2; i++)
        if (defined_by(op_operand(op, i), OP_TFL_PSEUDO_QCONST) && type_is_float(op_operand(op, 0)->type))
            return !op->region_count && op->kind != OP_CALL;
    return false;
}

Status export_function(const tensel_model *model, Arena *scratch, const Op *function, const tensel_tensor *inputs,
                       Export *export)
{
    Context *cx = model->owner.cx;
    export->module = op_clone(cx, op_parent(function), scratch, &(Map){0});
    export->function = symbol_find(export->module, op_string(function, "sym_name"));
    export->hybrid = op_holds(export->module, is_hybrid);
    op_set_attribute(cx, export->function, KEEP_QUANTIZED, attribute_unit(cx));
    TRY(model_specialize(model, scratch, export->function, inputs, &export->state));
    op_set_attribute(cx, export->function, KEEP_QUANTIZED, NULL);
    /* The module no longer has tfl ops, and must not be taken for one that does if it is printed. */
    op_set_attribute(cx, export->module, "tfl.schema_version", NULL);
    TRY(split_quantized_ops(cx, export->module, ""));
    return prepare_for_tflite(cx, export->module, "");
}

Status export_entry(tensel_model *model, Arena *scratch, const tensel_tensor *inputs, Export *export)
{
    inputs = inputs ? inputs : model->inputs.at;
    *export = (Export){.inputs = model->inputs, .outputs = model->outputs};
    TRY(model_check_inputs(model, inputs));
    TRY(model_check_whole(model));
    return export_function(model, scratch, symbol_find(model->module, model->entry), inputs, export);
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

Status export_other_entries(const tensel_model *model, Arena *scratch, const tensel_tensor *inputs, Exports *exports)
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

static Status legalize_export(const tensel_model *model, Arena *scratch, const Export *export, TfliteOptions options)
{
    Context *cx = model->owner.cx;
    const Op *source = model->module ? symbol_find(model->module, op_string(export->function, "sym_name")) : NULL;
    op_set_attribute(cx, export->function, "arg_attrs", NULL);
    op_set_attribute(cx, export->function, "res_attrs", NULL);
    label_state(cx, export->function, export->state);
    TRY(legalize_to_tflite(cx, export->module, ""));
    TRY(fuse_tflite_quantization(cx, export->module, options.hybrid || export->hybrid ? "hybrid" : ""));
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

Status write_tflite(const tensel_model *model, Arena *scratch, const Export *exports, int count, TfliteOptions options,
                    tensel_sink output)
{
    Context *cx = model->owner.cx;
    Op *module = exports[0].module;
    TRY(legalize_export(model, scratch, &exports[0], options));
    for (const Export *other = exports + 1; other < exports + count; other++) {
        int reported = cx->diagnostics.count;
        if (legalize_export(model, scratch, other, options) == STATUS_OK &&
            inline_calls(cx, other->module, "") == STATUS_OK)
            op_insert(other->function, op_body(module, 0), NULL);
        else
            TRY(leave_entry_out(cx, op_string(other->function, "sym_name"), reported));
    }
    if (options.devices)
        TRY(partition(cx, scratch, module, options.devices));
    op_set_attribute(cx, module, "tfl.description", attribute_string(cx, "Written by tensel."));
    TRY(verify(cx, module));

    Pieces file;
    TRY(tflite_write(cx, scratch, module, FLAT_MOST_BYTES, &file));
    for (int i = 0; i < file.count; i++)
        sink_write(output, &(Text){.at = (char *)file.at[i].at, .size = file.at[i].size});
    return STATUS_OK;
}
