#include "pass/pipeline.h"
#include "dialect/stablehlo/routine.h"
#include "eval/grid.h"
#include "format/bytecode/bytecode.h"
#include "ir/spelling.h"
#include "ir/verify.h"
#include "pass/general/inline.h"
#include "pass/to_tensorflow/steps.h"
#include "pass/to_tflite/to_tflite.h"

static Status refuse_foreign_call(void *cx, Op *op)
{
    if (op->kind == OP_CALL)
        return op_error(cx, op, "calls @%s, which cannot be inlined; TensorFlow runs no recursive StableHLO",
                        op_string(op, "callee"));
    if (op->kind == OP_CUSTOM_CALL)
        return op_error(cx, op, "calls \"%s\", which TensorFlow lacks%s", op_string(op, "call_target_name"),
                        op_has_routine(op) ? "; of LAPACK, only triangular solves and Cholesky and LU factorizations "
                                             "of real matrices can be written"
                                           : "");
    return STATUS_OK;
}

static Status check_ports(Context *cx, const Op *function, Types types, int expected)
{
    if (types.count != expected)
        return op_error(cx, function, "has inputs or outputs that a SavedModel cannot hold");
    for (int i = 0; i < types.count; i++)
        if (!type_is_static(types.at[i]) || !tf_data_type_number(cx, types.at[i]))
            return op_error(cx, function, "takes, keeps or gives a %s, for which TensorFlow has no type",
                            type_text(cx, types.at[i]));
    return STATUS_OK;
}

Status prepare_signature(Context *cx, Signature *signature)
{
    static const Pattern factorization = {OP_CUSTOM_CALL, .rewrite = expand_routine};
    Op *function = signature->function, *module = op_parent(function);
    SignatureNames names = signature->names;
    GridPlace grid;
    TRY(needed_grid(cx, module, &grid));
    if (grid_size(grid) > 1)
        return op_error(cx, function, "is a program for several devices, but a SavedModel is written for one");
    if (!names.outputs->count)
        return op_error(cx, function, "has no output, so TensorFlow would never run it");
    return_sizes(cx, function, &signature->sized_axes);
    op_walk(module, allow_inlining, cx);
    TRY(prepare_for_export(cx, module));
    TRY(lower_with_patterns(cx, module, &factorization, 1));
    TRY(op_walk(function, refuse_foreign_call, cx));
    if (!has_plain_body(function))
        return op_error(cx, function, "has several blocks; expected one");
    const Type *type = op_attribute(function, "function_type")->type;
    TRY(check_ports(cx, function, type->members, names.inputs->count + signature->state.count));
    return check_ports(cx, function, type->results,
                       names.outputs->count + signature->state.count + signature->sized_axes.count);
}

static Op *new_module(Context *cx, const Location *loc)
{
    Op *module = op_create(cx, &(OpState){OP_MODULE, .loc = loc, .region_count = 1});
    block_new(cx, &module->regions[0]);
    return module;
}

static bool calls_module(const Op *op)
{
    return op->kind == OP_TF_XLA_CALL_MODULE;
}

/* Moves the function that the call names into its attribute "module", as bytecode. All shapes are static, so the module
 * does not ask for them to be refined. */
static Status serialize(const Editor *editor, Op *call, int minor)
{
    Context *cx = editor->cx;
    Op *function = function_named_by(editor, op_attribute(call, "_entry_function")),
       *module = new_module(cx, call->loc);
    op_insert(function, op_body(module, 0), NULL);
    function->attributes = attribute_dictionary(cx, FIELDS({"sym_name", attribute_string(cx, "main")},
                                                           {"function_type", op_attribute(function, "function_type")}));
    Text bytes = {.arena = editor->scratch};
    TRY(bytecode_write(cx, module, minor, &bytes));
    op_set_attribute(cx, call, "module",
                     attribute_unique(cx, (Attribute){ATTRIBUTE_STRING, .bytes = {bytes.at, bytes.size}}));
    op_set_attribute(cx, call, "_entry_function", NULL);
    op_set_attribute(cx, call, "_stablehlo_module_attrs", NULL);
    return STATUS_OK;
}

Status assemble_saved_model(Context *cx, Arena *scratch, const Signature *signatures, int count, int minor, Op **result)
{
    Op *module = *result = new_module(cx, signatures->function->loc);
    Editor editor = {cx, scratch, module, symbol_table_new(cx, scratch, module)};
    Globals globals = {&editor};
    /* No variable may take the name. */
    map_put(scratch, &editor.symbols.ops, intern(cx, "main"), module);
    for (int i = 0; i < count; i++)
        TRY(add_signature(&globals, &signatures[i]));
    add_restorer(&editor);
    TRY(insert_main_function(cx, module, ""));
    TRY(wrap_stablehlo(cx, module, "platforms=CPU,CUDA,ROCM,TPU"));
    TRY(verify(cx, module));

    editor.symbols = symbol_table_new(cx, scratch, module);
    OpList calls = ops_matching(scratch, module, calls_module);
    for (int i = 0; i < calls.count; i++)
        TRY(serialize(&editor, calls.at[i], minor));
    /* In the main graph the caller says what runs. */
    Op *main = find_main_function(&editor);
    FOR_EACH_OP (op, op_body(module, 0))
        if (op->kind == OP_FUNC && !graph_of(op))
            form_graph(&editor, op, op != main);
    TRY(merge_initializers_into_main(cx, module, ""));
    add_saver(&editor, main);
    return verify(cx, module);
}
