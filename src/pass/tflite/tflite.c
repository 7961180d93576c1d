/* Plugs TensorFlow Lite's lowerings into the walk over array ops. */
#include "pass/tflite/tflite.h"

#include <string.h>

#include "pass/general/editor.h"
#include "pass/general/match.h"
#include "pass/tflite/lowerings.h"

static bool is_tflite_op(const Op *op)
{
    return op_in_dialect(op, "tfl");
}

bool uses_tflite(const Op *module)
{
    return op_attribute(module, "tfl.schema_version") || op_holds(module, is_tflite_op);
}

bool tflite_lowers(const Op *op)
{
    if (is_tflite_op(op) && op->kind != OP_UNREGISTERED && op->kind != OP_TFL_CUSTOM)
        return true;
    for (const Lowering *row = CUSTOM_LOWERINGS; is_tflite_op(op) && row->names; row++) {
        const Attribute *code = op_attribute(op, "custom_code");
        if (code && code->kind == ATTRIBUTE_STRING && strcmp(row->names + strlen(CUSTOM_PREFIX), code->bytes.at) == 0)
            return true;
    }
    return false;
}

static void lower_call(Call *call)
{
    for (int i = 0; i < call->elements.count; i++)
        call->elements.at[i] = stored_element(call->cx, call->elements.at[i]);
    if (((const Model *)call->user)->keeps_quantized && lower_keeping_quantized(call))
        return;
    if (call->lowering->flags & TAKES_STORED || !is_quantized_call(call))
        run_lowering(call);
    else
        lower_quantized(call);
}

/* The walk finds a lowering by the op's name, and lists by name the ops that have none. */
static Status name_custom_op(void *cx, Op *op)
{
    if (op->kind == OP_TFL_CUSTOM) {
        op->kind = OP_UNREGISTERED;
        op->name = intern(cx, arena_format(((Context *)cx)->arena, CUSTOM_PREFIX "%s", op_string(op, "custom_code")));
    }
    return STATUS_OK;
}

Status lower_tflite(Context *cx, Op *function, Types arguments)
{
    static const Lowering *const tables[] = {TFLITE_LOWERINGS, NULL};
    Model model = {op_parent(function), op_attribute(function, KEEP_QUANTIZED)};
    const Type *declared = op_attribute(function, "function_type")->type;
    for (int i = 0; i < arguments.count; i++)
        if (arguments.at[i]->kind == TYPE_TENSOR)
            arguments.at[i] = type_with_element(cx, arguments.at[i], stored_element(cx, arguments.at[i]->element));
    TRY(update_lists_in_place(cx, model.module));
    TRY(op_walk(model.module, name_custom_op, cx));
    TRY(lower_arrays(cx, model.module, function, arguments, &(Frontend){tables, lower_call, .user = &model}));
    return model.keeps_quantized ? restore_quantized_ports(cx, function, declared, arguments) : STATUS_OK;
}

Status legalize_tflite(Context *cx, Op *module, const char *options)
{
    (void)options;
    FOR_EACH_OP (op, op_body(module, 0))
        if (op->kind == OP_FUNC && op_body(op, 0) && !symbol_is_private(op))
            TRY(lower_tflite(cx, op, values_types(cx->arena, op_body(op, 0)->arguments)));
    return eliminate_dead_symbols(cx, module, "");
}
