/* On the CPU, a function that is launched on a device is just called, and a TPU's program is run from its source. */
#include "format/mlir/text.h"
#include "ir/verify.h"

#include "pass/tensorflow_device/device.h"
#include "support/limits.h"

/* One step back along a call: from a result into the function, or from an argument to the function's one call. */
static Value *across_call(const Editor *editor, Value *value)
{
    Flow flow;
    if (value->op)
        return is_function_call(value->op) && flow_of(editor, value->op, &flow)
                   ? op_operand(flow.blocks[0]->last, value->index)
                   : NULL;
    const Op *function = value->block->region->owner;
    OpList users = function->kind == OP_FUNC ? users_of_function(editor, function) : (OpList){0};
    bool has_one_call = users.count == 1 && is_function_call(users.at[0]) && flow_of(editor, users.at[0], &flow) &&
                        flow.blocks[0] == value->block;
    return has_one_call ? op_operand(users.at[0], value->index) : NULL;
}

/* NULL where the key cannot be traced. */
static const Op *compilation_of(const Editor *editor, const Op *execute)
{
    Value *key = op_operand(execute, execute->operands.count - 1);
    for (int calls = 0; key && calls < DEEPEST_LOWERING; calls++) {
        key = launched_source(key);
        if (defined_by(key, OP_TF_TPU_COMPILE_MLIR))
            return key->op;
        key = across_call(editor, key);
    }
    return NULL;
}

/* The program's main function, with all that it calls inlined. */
static Status read_program(const Editor *editor, const Op *execute, Op **main)
{
    Context *cx = editor->cx;
    const Op *compilation = compilation_of(editor, execute);
    const Attribute *source = compilation ? op_attribute(compilation, "mlir_module") : NULL;
    if (!source || compilation->results.count != 2)
        return op_error(cx, execute, "does not take its key from the compilation of a program for one core");
    Op *module;
    TRY(mlir_parse(cx, source->bytes, &(ParseOptions){intern(cx, "<_TPUCompileMlir>")}, &module));
    TRY(verify(cx, module));
    TRY(functional_to_regions(cx, module, ""));
    TRY(inline_calls(cx, module, ""));
    *main = symbol_find(module, "main");
    if (!*main || !has_plain_body(*main) || (*main)->previous || (*main)->next)
        return op_error(cx, compilation, "holds no program that can be inlined into one function @main");
    return STATUS_OK;
}

static Status inline_program(void *user, Op *op)
{
    if (op->kind != OP_TF_TPU_EXECUTE && op->kind != OP_TF_TPU_EXECUTE_AND_UPDATE)
        return STATUS_OK;
    const Editor *editor = user;
    Context *cx = editor->cx;
    Op *main = NULL;
    TRY(read_program(editor, op, &main));
    const Block *body = op_body(main, 0);
    Dims reads = attribute_integers(editor->scratch, op_attribute(op, "device_var_reads_indices"));
    Dims updates = attribute_integers(editor->scratch, op_attribute(op, "device_var_updates_indices"));
    if (body->arguments.count != op->operands.count - 1 || reads.count != updates.count ||
        dims_find(reads, body->arguments.count) >= 0)
        return op_error(cx, op, "does not fit the %d arguments of its program", body->arguments.count);
    Builder builder = builder_before(editor, op);
    Values arguments = values_new(&builder, body->arguments.count);
    for (int i = 0; i < arguments.count; i++) {
        const Type *type = body->arguments.at[i]->type;
        arguments.at[i] =
            dims_contain(reads, i) ? tf_read_variable(&builder, op_operand(op, i), type) : op_operand(op, i);
        if (!tf_types_compatible(cx, arguments.at[i]->type, type))
            return op_error(cx, op, "has operand %d of another type than its program takes", i);
    }
    Values outputs = build_inlined(&builder, body, arguments), results = {outputs.at, 0};
    for (int i = 0; i < outputs.count; i++) {
        int place = dims_find(updates, i);
        if (place >= 0 && reads.at[place] >= 0 && reads.at[place] < arguments.count)
            tf_assign_variable(&builder, op_operand(op, (int)reads.at[place]), outputs.at[i]);
        else
            results.at[results.count++] = outputs.at[i];
    }
    bool fits = results.count == op->results.count;
    for (int i = 0; fits && i < results.count; i++)
        fits = tf_types_compatible(cx, results.at[i]->type, op->results.at[i]->type);
    if (!fits)
        return op_error(cx, op, "has other results than its program gives");
    replace_with_casts(editor, op, results);
    return STATUS_OK;
}

/* A call that is marked goes into a cluster, whose mark outlasts inlining. */
static void call_plainly(const Editor *editor, Op *op, const Attribute *callee, Values arguments)
{
    Builder builder = builder_before(editor, op);
    Types types = values_types(editor->scratch, op->results);
    Op *cluster = cluster_of(op) ? build_op(&builder, OP_TF_DEVICE_CLUSTER, NO_VALUES, types, NULL, 1) : NULL;
    if (cluster) {
        set_cluster(editor->cx, cluster, cluster_of(op));
        builder = builder_at_end(&builder, build_block(&builder, cluster, 0, NO_TYPES));
    }
    Op *call = tf_call(&builder, callee, arguments, types);
    if (cluster)
        build_op(&builder, OP_TF_DEVICE_RETURN, call->results, NO_TYPES, NULL, 0);
    replace_with_casts(editor, op, (cluster ? cluster : call)->results);
}

static Status make_call(void *user, Op *op)
{
    const Editor *editor = user;

    if (op->kind == OP_TF_DEVICE_CLUSTER_FUNC || op->kind == OP_TF_DEVICE_LAUNCH_FUNC)
        call_plainly(editor, op, op_attribute(op, "func"), op->operands);
    else if (op->kind == OP_TF_TPU_PARTITIONED_CALL)
        call_plainly(editor, op, op_attribute(op, "f"), values_range(op->operands, 0, op->operands.count - 1));
    else if (is_function_call(op) && cluster_of(op))
        call_plainly(editor, op, op_attribute(op, op->kind == OP_CALL ? "callee" : "f"), op->operands);
    return STATUS_OK;
}

/* No compilation for a TPU takes place, so none fails, and the one core is number 0. */
static Status settle_bookkeeping(void *user, Op *op)
{
    const Editor *editor = user;
    if (op->kind != OP_TF_TPU_COMPILE_MLIR && op->kind != OP_TF_TPU_COMPILATION_RESULT &&
        op->kind != OP_TF_TPU_COMPILE_SUCCEEDED_ASSERT && op->kind != OP_TF_TPU_ORDINAL_SELECTOR)
        return STATUS_OK;
    Builder builder = builder_before(editor, op);
    const Type *string = type_tensor(editor->cx, NO_DIMS, tf_type(editor->cx, TF_TYPE_STRING, NULL));
    Values results = values_new(&builder, op->results.count);
    for (int i = 0; i < results.count; i++) {
        const Type *type = op->results.at[i]->type;
        results.at[i] =
            op->kind == OP_TF_TPU_ORDINAL_SELECTOR
                ? tf_integers(&builder, DIMS(0))
                : tf_string(&builder, type_is_static(type) && type->element == string->element ? type : string, "");
    }
    replace_with_casts(editor, op, results);
    return STATUS_OK;
}

Status devices_to_calls(Context *cx, Op *module, const char *options)
{
    TRY(edit_each_op(cx, module, options, make_call));

    TRY(edit_each_op(cx, module, options, inline_program));
    return edit_each_op(cx, module, options, settle_bookkeeping);
}
