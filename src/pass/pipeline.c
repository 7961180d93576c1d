#include "pass/pipeline.h"

#include "eval/registered.h"
#include "pass/general/match.h"
#include "pass/lower/lowering.h"

static bool is_call(const Op *op)
{
    return op->kind == OP_CALL;
}

static bool is_transpose(const Op *op)
{
    return op->kind == OP_TRANSPOSE;
}

/* Such a function compiles far sooner as calls, and runs no slower. One with weights would lose their packing, one with
 * large tensors its fusion across the calls, and one with loops the registers that they carry. */
static bool is_long_and_light(const Op *function)
{
    enum { LEAST_OPS = 4096, MOST_BYTES = 64 << 10 };
    if (function->kind != OP_FUNC || !op_body(function, 0))
        return false;
    int count = 0;
    FOR_EACH_OP (op, op_body(function, 0)) {
        const Attribute *constant = op->results.count ? value_constant(op_result(op)) : NULL;
        if (op_is_control_flow(op) || !op_is_plain(op) || (constant && constant->bytes.size > SMALL_DENSE_BYTES) ||
            (op->results.count && type_bytes(op_result(op)->type) > MOST_BYTES))
            return false;
        count++;
    }
    return count >= LEAST_OPS;
}

static Status refuse_unknown_op(void *cx, Op *op)
{
    if (op->kind == OP_CONSTANT && !value_constant(op_result(op)))
        return op_error(cx, op, "cannot be run: its elements are not in the file");
    if (op->kind == OP_CUSTOM_CALL && !eval_supports(op) && !registered_call(cx, op))
        return op_error(cx, op, "calls \"%s\", which is not a known target, or does not fit it",
                        op_string(op, "call_target_name"));
    return STATUS_OK;
}

static Status refuse_unknown_calls(Context *cx, Op *module, const char *options)
{
    (void)options;
    return op_walk(module, refuse_unknown_op, cx);
}

Status run_steps(Context *cx, Op *module, const PipelineStep *steps, int count, const char *shared_options)
{
    for (int i = 0; i < count; i++) {
        const PipelineStep *step = &steps[i];
        TRY(check_cancelled(cx, NULL));
        if (!step->needed_for || op_holds(module, step->needed_for))
            TRY(step->run(cx, module,
                          arena_format(cx->arena, "%s %s", step->options ? step->options : "", shared_options)));
    }
    return STATUS_OK;
}

Status prepare_for_evaluator(Context *cx, Op *module)
{
    static const PipelineStep steps[] = {
        {lower_manual_sharding},   {legalize_custom_calls}, {legalize_chlo},
        {legalize_deprecated_ops}, {refuse_unknown_calls},
    };
    return run_steps(cx, module, steps, COUNT_OF(steps), "");
}

Status prepare_for_codegen(Context *cx, Op *module, bool fold)
{
    static const PipelineStep steps[] = {
        {legalize_custom_calls},
        {legalize_composites},
        {inline_calls, is_call},
        {eliminate_dead_symbols},
        {refuse_unknown_calls},

        {legalize_chlo},
        {legalize_deprecated_ops},
        {flatten_tuples},
        {expand_quantized},
        {lower_collectives},
        {expand_compound_ops},
        {expand_random},
        {expand_complex},

        {eliminate_common_subexpressions},
        {canonicalize_module},
        {simplify_loops},
        {convert_to_channels_last},
        {defer_transposes, is_transpose, "all=true"},
        {expand_complex}, /* folding and moving transposes make complex ops at the borders */
        {eliminate_common_subexpressions},
        {split_convolution_phases},
        {make_padding_explicit},
        {widen_integer_products},
        {drop_optimization_barriers},
        {eliminate_dead_code},
        {outline_repeats, is_long_and_light, "min-length=16"},
    };
    return run_steps(cx, module, steps, COUNT_OF(steps), fold ? "" : "fold=false");
}

Status prepare_for_export(Context *cx, Op *module)
{
    static const PipelineStep steps[] = {
        {legalize_custom_calls},
        {legalize_composites},
        {inline_calls, is_call},
        {legalize_chlo},
        {legalize_deprecated_ops},
        {flatten_tuples},
        {expand_quantized},

        {eliminate_common_subexpressions},
        {canonicalize_module},
        {eliminate_dead_symbols},
        {strip_for_export},
        {eliminate_dead_code},
    };
    return run_steps(cx, module, steps, COUNT_OF(steps), "");
}

Status run_codegen_pipeline(Context *cx, Op *module, const char *options)
{
    return prepare_for_codegen(cx, module, pass_flag(options, "fold", true));
}
