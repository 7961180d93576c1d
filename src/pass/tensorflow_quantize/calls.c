#include "pass/tensorflow_quantize/calls.h"

#include <string.h>

#include "ir/spelling.h"
#include "pass/quantize/fuse.h"
#include "pass/tensorflow_quantize/tensorflow_quantize.h"

bool is_lifted_call(const Op *op)
{
    return op->kind == OP_TF_XLA_CALL_MODULE && op_attribute(op, "_entry_function") &&
           !*attribute_field_string(op->attributes, "module");
}

Method call_method(const Op *call)
{
    const char *method = attribute_field_string(call->attributes, "_quantization_method");
    if (strcmp(attribute_field_string(call->attributes, "_tfl_quant_trait"), "fully_quantizable") != 0)
        return METHOD_NONE;
    return strstr(method, "static_range_ptq")  ? METHOD_STATIC_RANGE
           : strstr(method, "weight_only_ptq") ? METHOD_WEIGHT_ONLY
                                               : METHOD_NONE;
}

bool call_asks_for_channels(const Op *call)
{
    return strstr(attribute_field_string(call->attributes, "_quantization_method"), "dimension_specs") != NULL;
}

Status find_lifted_function(const Editor *editor, const Op *call, Op **function)
{
    Context *cx = editor->cx;
    *function = function_named_by(editor, op_attribute(call, "_entry_function"));
    if (!*function)
        return op_error(cx, call, "has an '_entry_function' that is not a function of this module");
    const Type *found = op_attribute(*function, "function_type")->type;
    const Type *wanted =
        type_function(cx, values_types(editor->scratch, call->operands), values_types(editor->scratch, call->results));
    if (found != wanted)
        return op_error(cx, call, "has type %s, but its entry function has type %s", type_text(cx, wanted),
                        type_text(cx, found));
    return STATUS_OK;
}

/* The qcast that all uses of a value are, or repeat; NULL otherwise. */
static Op *sole_qcast(const Value *value)
{
    FOR_EACH_USE (use, value)
        if (!IS_MARK(use->user, QCAST) || op_result(use->user)->type != op_result(value->uses->user)->type)
            return NULL;
    return value->uses ? value->uses->user : NULL;
}

static void replace_qcasts(Value *real, Value *quantized)
{
    FOR_EACH_USE (use, real) {
        value_replace_uses(op_result(use->user), quantized);
        op_erase(use->user);
    }
}

/* With the dcasts that only it used. */
static void erase_with_dcasts(Arena *scratch, Op *op)
{
    Value **operands = arena_copy(scratch, op->operands.at, (size_t)op->operands.count * sizeof(Value *));
    int count = op->operands.count;
    op_erase(op);
    for (int i = 0; i < count; i++)
        if (dcast_source(operands[i]) && !operands[i]->uses && operands[i]->op->block)
            op_erase(operands[i]->op);
}

static bool has_its_casts(const Op *call)
{
    int floats = 0, cast = 0;
    for (int i = 0; i < call->operands.count; i++) {
        floats += type_is_float(op_operand(call, i)->type);
        cast += dcast_source(op_operand(call, i)) != NULL;
    }
    if (call_method(call) != METHOD_STATIC_RANGE)
        return call_method(call) == METHOD_WEIGHT_ONLY && cast > 0;
    for (int i = 0; i < call->results.count; i++)
        if (type_is_float(call->results.at[i]->type) && !sole_qcast(call->results.at[i]))
            return false;
    return cast == floats && cast > 0;
}

static Op *copy_for_quantizing(Editor *editor, Op *function)
{
    static const char lifted[] = "composite_";
    const char *name = op_string(function, "sym_name");
    name += strncmp(name, lifted, strlen(lifted)) == 0 ? strlen(lifted) : 0;
    Op *copy = op_clone(editor->cx, function, editor->scratch, &(Map){0});
    add_symbol(editor, copy, arena_format(editor->scratch, "quantized_%s", name));
    op_set_attribute(editor->cx, copy, "sym_visibility", attribute_string(editor->cx, "private"));
    op_insert(copy, function->block, function);
    return copy;
}

/* The casts move into the copy, which still computes on floats. Returns the new call. */
static Op *call_quantized_copy(Editor *editor, Op *call, Op *function)
{
    Op *copy = copy_for_quantizing(editor, function);
    Block *body = op_body(copy, 0);
    Builder inside = builder_before(editor, body->first), outside = builder_before(editor, call);
    Values operands = values_copy(&outside, call->operands);
    for (int i = 0; i < operands.count; i++) {
        Value *source = dcast_source(operands.at[i]), *argument = body->arguments.at[i];
        if (!source)
            continue;
        Value *real = tf_value(&inside, OP_UNIFORM_DEQUANTIZE, NO_VALUES, argument->type);
        value_replace_uses(argument, real);
        op_add_operand(editor->cx, real->op, argument);
        argument->type = source->type;
        operands.at[i] = source;
    }
    bool quantizes_results = call_method(call) == METHOD_STATIC_RANGE;
    builder_move_before(&inside, body->last);
    for (int i = 0; quantizes_results && i < call->results.count; i++) {
        const Op *qcast = sole_qcast(call->results.at[i]);
        if (qcast)
            op_set_operand(
                body->last, i,
                tf_value(&inside, OP_UNIFORM_QUANTIZE, VALUES(op_operand(body->last, i)), op_result(qcast)->type));
    }
    function_update_type(editor, copy);

    Op *quantized = build_call(&outside, copy, operands);
    op_set_attribute(editor->cx, quantized, "_quantization_method", op_attribute(call, "_quantization_method"));
    for (int i = 0; i < call->results.count; i++) {
        Value *old = call->results.at[i], *new = quantized->results.at[i];
        (old->type == new->type ? value_replace_uses : replace_qcasts)(old, new);
    }
    erase_with_dcasts(editor->scratch, call);
    return quantized;
}

static bool keeps_scale(const Op *op)
{
    return scale_keeping_operands(op) > 0 && type_is_float(op_result(op)->type);
}

static bool works_on_integers(const Op *op)
{
    return op && (op->kind == OP_CALL || scale_keeping_operands(op));
}

/* Between floats, such an op would gain nothing but two more casts. */
static bool follow_neighbours(const Editor *editor, Op *op)
{
    const Op *qcast = op->block ? sole_qcast(op_result(op)) : NULL;
    const Type *element = qcast ? op_result(qcast)->type->element : NULL;
    if (!element || element->quantization.axis >= 0)
        return false;
    Builder builder = builder_before(editor, op);
    Values operands = values_copy(&builder, op->operands);
    bool has_neighbour = false;
    for (int i = op->kind == OP_SELECT; i < scale_keeping_operands(op); i++) {
        operands.at[i] = dcast_source(operands.at[i]);
        if (!operands.at[i] || operands.at[i]->type->element != element || operands.at[i]->type->unranked)
            return false;
        has_neighbour |= works_on_integers(operands.at[i]->op);
    }
    FOR_EACH_USE (cast, op_result(op))
        FOR_EACH_USE (use, op_result(cast->user))
            has_neighbour |= works_on_integers(use->user);
    if (has_neighbour) {
        replace_qcasts(op_result(op), build_on_quantized(&builder, op, operands, element));
        erase_with_dcasts(editor->scratch, op);
    }
    return has_neighbour;
}

static void spread_integers(const Editor *editor)
{
    OpList ops = ops_matching(editor->scratch, editor->module, keeps_scale);
    for (bool changed = true; changed;) {
        changed = false;
        for (int i = 0; i < 2 * ops.count; i++) /* forwards, then backwards */
            changed |= follow_neighbours(editor, ops.at[i < ops.count ? i : 2 * ops.count - 1 - i]);
    }
}

/* The rounding that this saves was all that told the two results apart. */
static void return_floats(const Editor *editor, Op *call, Op *function)
{
    Op *exit = op_body(function, 0)->last;
    for (int i = 0; i < call->results.count; i++) {
        Value *result = call->results.at[i];
        Op *quantize = defined_by(op_operand(exit, i), OP_UNIFORM_QUANTIZE);
        Op *dcast = value_has_one_use(result) ? result->uses->user : NULL;
        if (!quantize || !IS_MARK(dcast, DCAST) || op_operand(quantize, 0)->type != op_result(dcast)->type)
            continue;
        op_set_operand(exit, i, op_operand(quantize, 0));
        result->type = op_result(dcast)->type;
        value_replace_uses(op_result(dcast), result);
        op_erase(dcast);
    }
    function_update_type(editor, function);
}

/* TensorFlow's later passes look for a requantization at the end of a function that only moves elements, too. */
static Status fuse_function(const Editor *editor, Op *function)
{
    TRY(lower_marks(editor->cx, function));
    TRY(fuse_quantization(editor->cx, function));
    Op *exit = op_body(function, 0)->last;
    Builder builder = builder_before(editor, exit);
    for (int i = 0; i < exit->operands.count; i++) {
        Value *result = op_operand(exit, i);
        if (result->op && scale_keeping_operands(result->op) && type_is_quantized(result->type))
            op_set_operand(exit, i, build_quantize(&builder, result, result->type->element));
    }
    return STATUS_OK;
}

typedef struct {
    const Editor *editor;
    Map functions;
} Mentions;

static void note_mention(Mentions *mentions, const Attribute *attribute)
{
    Op *function = function_named_by(mentions->editor, attribute);
    if (function)
        map_put(mentions->editor->scratch, &mentions->functions, function, function);
    for (int i = 0; attribute->kind == ATTRIBUTE_LIST && i < attribute->count; i++)
        note_mention(mentions, attribute->items[i]);
    for (int i = 0; attribute->fields && i < attribute->count; i++)
        note_mention(mentions, attribute->fields[i].value);
}

static Status note_mentions(void *mentions, Op *op)
{
    if (op->attributes)
        note_mention(mentions, op->attributes);
    if (op->properties)
        note_mention(mentions, op->properties);
    return STATUS_OK;
}

/* Only these: at this stage of TensorFlow's pipeline even @main may be private. */
static void erase_if_unused(const Editor *editor, OpList functions)
{
    Mentions mentions = {editor};
    op_walk(editor->module, note_mentions, &mentions);
    for (int i = 0; i < functions.count; i++)
        if (functions.at[i]->block && symbol_is_private(functions.at[i]) &&
            !map_get(&mentions.functions, functions.at[i]))
            op_erase(functions.at[i]);
}

Status quantize_lifted_calls(Editor *editor, bool dequantize_inside)
{
    OpList calls = ops_matching(editor->scratch, editor->module, is_lifted_call), originals = {0}, quantized = {0};
    for (int i = 0; i < calls.count; i++) {
        Op *function;
        if (!has_its_casts(calls.at[i]))
            continue;
        TRY(find_lifted_function(editor, calls.at[i], &function));
        PUSH(editor->scratch, originals, function);
        PUSH(editor->scratch, quantized, call_quantized_copy(editor, calls.at[i], function));
    }
    spread_integers(editor);
    for (int i = 0; i < quantized.count; i++) {
        Op *function = function_named_by(editor, op_attribute(quantized.at[i], "callee"));
        if (dequantize_inside)
            return_floats(editor, quantized.at[i], function);
        TRY(fuse_function(editor, function));
    }
    erase_if_unused(editor, originals);
    return STATUS_OK;
}

static Status quantize_between_casts(Editor *editor)
{
    return quantize_lifted_calls(editor, false);
}

Status quantize_calls(Context *cx, Op *module, const char *options)
{
    return edit_module(cx, module, options, quantize_between_casts);
}

static Status call_directly(void *editor, Op *op)
{
    Op *function;
    if (!is_lifted_call(op))
        return STATUS_OK;
    TRY(find_lifted_function(editor, op, &function));
    Builder builder = builder_before(editor, op);
    replace_with_casts(editor, op, build_call(&builder, function, op->operands)->results);
    return STATUS_OK;
}

Status lower_quantization_marks(Context *cx, Op *module)
{
    TRY(lower_marks(cx, module));
    return op_holds(module, is_lifted_call) ? edit_each_op(cx, module, "", call_directly) : STATUS_OK;
}
