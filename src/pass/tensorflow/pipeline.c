#include "pass/tensorflow/tensorflow.h"

#include <string.h>

#include "ir/spelling.h"
#include "pass/general/match.h"
#include "pass/pipeline.h"
#include "pass/tensorflow/frontend.h"
#include "pass/tensorflow/lists.h"
#include "pass/tensorflow/variables.h"

static bool is_tensorflow_op(const Op *op)
{
    return op_in_dialect(op, "tf") || strncmp(op->name, "tf_", 3) == 0 || is_quantization_mark(op) ||
           op->traits & TRAIT_BRANCH || op_in_dialect(op, "arith") || op_in_dialect(op, "tensor");
}

bool is_tensorflow_module(const Op *module)
{
    return op_holds(module, is_tensorflow_op);
}

int bound_argument_count(const Op *function)
{
    int all = op_body(function, 0)->arguments.count, count = 0;
    while (count < all && bound_input(function, all - 1 - count))
        count++;
    return count;
}

/* Functions cannot hold regions in TensorFlow's own formats, so those made of Switch and Merge become functions. */
Status make_functional(Context *cx, Op *module)
{
    static const PipelineStep steps[] = {
        {prune_graphs}, {structure_control_flow}, {dissolve_graphs}, {regions_to_functional}};
    return run_steps(cx, module, steps, COUNT_OF(steps), "");
}

static Status bind_argument_types(Context *cx, Op *function, Types types)
{
    Values arguments = op_body(function, 0)->arguments;
    if (arguments.count != types.count)
        return op_error(cx, function, "takes %d inputs, but is given %d", arguments.count, types.count);
    for (int i = 0; i < types.count; i++)
        arguments.at[i]->type = types.at[i];
    return STATUS_OK;
}

Status prepare_tensorflow(Context *cx, Op *module)
{
    static const PipelineStep steps[] = {
        {fuse_composite_functions, .options = "only-stand-ins"},
        {structure_branches},
        {prune_graphs},
        {eliminate_dead_symbols},
        {structure_control_flow},
        {dissolve_graphs},
        {devices_to_calls},
        {functional_to_regions},
        {remove_unused_arguments},
        {inline_calls},
        {unroll_replicas},
        {simplify_tensorflow},
        {store_quantized_integers},

        {decompose_tensor_arrays},
        {decompose_resource_ops},
        {join_partitions},
        {bind_variables},
        {merge_initializers},
        {lift_function_resources},
        {simplify_tensorflow},
        {freeze_global_tensors},
        {lower_global_tensors},
        {simplify_tensorflow},
    };
    return run_steps(cx, module, steps, COUNT_OF(steps), "");
}

static const Lowering *const TABLES[] = {TENSORFLOW_LOWERINGS, NULL};

bool tensorflow_lowers(const Op *op)
{
    return has_lowering(TABLES, op->name) || (op->kind != OP_UNREGISTERED && touches_lists(op));
}

Status lower_tensorflow(Context *cx, Op *module, Op *function, Types arguments)
{
    /* A list's buffer needs its shape before the walk gets there, so this takes a walk of its own. */
    static const PipelineStep without_lists[] = {
        {infer_tensorflow_shapes},
        {simplify_tensorflow},
        {lower_static_tensor_lists, .options = "only-open-lists check-positions enable-dynamic-update-slice"},
        {decompose_tensor_lists, .options = "check-positions"},
    };

    TRY(prepare_tensorflow(cx, module));
    if (!has_plain_body(function))
        return op_error(cx, function, "does not end in a return");
    TRY(bind_argument_types(cx, function, arguments));
    if (op_holds_type(module, is_tensor_list))
        TRY(run_steps(cx, module, without_lists, COUNT_OF(without_lists), ""));
    Handles handles = {0};
    TRY(lower_arrays(cx, module, function, arguments, &(Frontend){TABLES, .user = &handles}));
    FOR_EACH_OP (op, op_body(module, 0))
        if (op->kind == OP_TF_SAVED_MODEL_ASSET)
            op_erase(op);
    return eliminate_dead_symbols(cx, module, "");
}

Status legalize_tensorflow(Context *cx, Op *module, const char *options)
{
    (void)options;
    Op *entry = NULL;
    FOR_EACH_OP (op, op_body(module, 0)) {
        if (op->kind != OP_FUNC || !op_body(op, 0) || symbol_is_private(op) ||
            op_attribute(op, "tf_saved_model.initializer_type"))
            continue;
        if (entry)
            return op_error(cx, op, "is a second public function; expected one");
        entry = op;
    }
    if (!entry)
        return op_error(cx, module, "has no public function");
    Values arguments = op_body(entry, 0)->arguments;
    arguments.count -= bound_argument_count(entry);
    if (!values_are_static(arguments))
        return op_error(cx, entry, "has an argument whose shape is not static");
    TRY(lower_quantization_marks(cx, module));
    return lower_tensorflow(cx, module, entry, values_types(cx->arena, arguments));
}
