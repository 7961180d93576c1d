/* Brings an entry to the form from which it is quantized, or written as a .tflite file. */
#include "api/write/entries.h"
#include "ir/symbol.h"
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
