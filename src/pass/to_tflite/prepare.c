/* prepare_for_tflite: the steps to the normal form that to_tflite.h describes. */
#include <string.h>

#include "ir/size_limit.h"
#include "pass/general/inline.h"
#include "pass/pipeline.h"
#include "pass/to_tflite/normal_form.h"

bool is_channels_last(Arena *arena, const ConvolutionDimensions *conv)
{
    int count = conv->input_spatial.count;
    Dims middle = dims_range(arena, 1, count);
    return !conv->input_batch && !conv->output_batch && conv->kernel_input == count &&
           dims_is_identity(conv->kernel_spatial) && dims_equal(conv->input_spatial, middle) &&
           dims_equal(conv->output_spatial, middle);
}

/* A GELU is known by its error function. */
static Value *restore_error_function(Rewriter *rewriter, Op *op)
{
    const char *name = op_string(op, "name");
    OpKind kind = strcmp(name, "chlo.erf") == 0 ? OP_CHLO_ERF : strcmp(name, "chlo.erfc") == 0 ? OP_CHLO_ERFC : 0;
    if (!kind || op->operands.count != 1 || op->results.count != 1 || !op_is_plain(op) ||
        op_operand(op, 0)->type != op_result(op)->type || !type_is_float(op_result(op)->type))
        return NULL;
    return build_unary(&rewriter->builder, kind, op_operand(op, 0));
}

/* These composites stay. The others that LiteRT has are found again after simplifying, which they would hinder. */
#define KEPT "except=" COMPOSITE_AVERAGE_POOL "," COMPOSITE_GELU "," COMPOSITE_RESIZE "," COMPOSITE_SOFTMAX

static Status erase_unused_composite(void *user, Op *op)
{
    if (op->kind == OP_COMPOSITE && op_is_unused(op)) {
        const Op *function = function_named_by(user, op_attribute(op, "decomposition"));
        if (function && !op_holds(function, op_has_effects))
            op_erase(op);
    }
    return STATUS_OK;
}

static Status decompose(Context *cx, Op *module)
{
    static const Pattern pattern = {OP_COMPOSITE, restore_error_function};
    static const PipelineStep STEPS[] = {
        {inline_calls},
        {drop_checks},
        {legalize_deprecated_ops},
        {flatten_tuples},
        {drop_optimization_barriers},
        {expand_compound_ops},
        {expand_random},
        {convert_to_channels_last},
        {eliminate_dead_symbols},
    };
    op_walk(module, allow_inlining, cx);
    TRY(legalize_custom_calls(cx, module, ""));
    TRY(lower_with_patterns(cx, module, &pattern, 1));
    TRY(legalize_composites(cx, module, KEPT));
    return run_steps(cx, module, STEPS, COUNT_OF(STEPS), "");
}

static Status raise_in_entries(Editor *editor)
{
    OpList functions = ops_matching(editor->scratch, editor->module, is_entry_function);
    for (int i = 0; i < functions.count; i++) {
        TRY(fold_into_products(editor->cx, functions.at[i]));
        TRY(raise_composites(editor, functions.at[i]));
    }
    return STATUS_OK;
}

/* LiteRT fuses nothing. */
static Status check_results_storable(void *cx, Op *op)
{
    return check_all_storable(cx, op, op->results);
}

Status prepare_for_tflite(Context *cx, Op *module, const char *options)
{
    TRY(decompose(cx, module));
    TRY(op_walk(module, check_results_storable, cx));
    TRY(simplify_with_weights(cx, module));
    if (op_holds_kind(module, OP_TRANSPOSE)) {
        TRY(defer_transposes(cx, module, "all=true fold=false"));
        TRY(simplify_with_weights(cx, module));
    }
    TRY(edit_module(cx, module, options, raise_in_entries));
    TRY(edit_each_op(cx, module, options, erase_unused_composite));
    TRY(legalize_chlo(cx, module, ""));
    TRY(flatten_tuples(cx, module, ""));
    TRY(expand_complex(cx, module, ""));
    TRY(simplify_with_weights(cx, module));
    return eliminate_dead_symbols(cx, module, "");
}
