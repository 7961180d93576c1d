/* Fits a module to one entry point, one platform and the shapes of one set of inputs. */
#include "ir/spelling.h"
#include "pass/bounds/bounds.h"
#include "pass/general/static_form.h"
#include "pass/pass.h"
#include "pass/pipeline.h"
#include "pass/shape/platform.h"
#include "pass/shape/refine.h"
#include "pass/shape/signature.h"
#include "pass/tensorflow/tensorflow.h"
#include "pass/tensorflow_quantize/tensorflow_quantize.h"
#include "pass/tflite/tflite.h"

static Status bind_arguments(Context *cx, Arena *arena, Op *function, Types types)
{
    Values arguments = op_body(function, 0)->arguments;
    if (types.count != arguments.count)
        return op_error(cx, function, "takes %d inputs, but is given %d", arguments.count, types.count);
    for (int i = 0; i < types.count; i++) {
        const Type *type = type_refined(cx, arena, arguments.at[i]->type, types.at[i]);
        if (!type)
            return op_error(cx, function, "takes %s as input %d, but is given %s", type_text(cx, arguments.at[i]->type),
                            i, type_text(cx, types.at[i]));
        arguments.at[i]->type = type;
    }
    return STATUS_OK;
}

static Status specialize_in(Context *cx, Arena *arena, Op *module, Op *function, Specialization *how)
{
    if (!op_body(function, 0))
        return op_error(cx, function, "has no body to run");
    /* tfl.call_once names its function by a string, which would not keep it alive. */
    if (uses_tflite(module))
        TRY(lower_tflite(cx, function, how->arguments));
    TRY(lower_manual_sharding(cx, module, ""));
    TRY(keep_only_entry(cx, module, function));
    TRY(lower_quantization_marks(cx, module));
    if (is_tensorflow_module(module))
        TRY(lower_tensorflow(cx, module, function, how->arguments));
    bool has_platform = hidden_argument_count(function) > 0;
    if (has_platform) {
        TRY(inline_calls(cx, module, ""));
        bind_platform(cx, arena, function, how->platform_index);
    }
    bool is_open = has_platform || needs_refinement(module);
    TRY(bind_arguments(cx, arena, function, how->arguments));
    TRY(lower_globals(cx, module, function, &how->state));
    if (!is_open)
        return STATUS_OK;

    TRY(inline_calls(cx, module, ""));
    TRY(refine_function(cx, function));
    TRY(eliminate_dead_symbols(cx, module, ""));
    if (how->keeps_open_sizes)
        return STATUS_OK;
    TRY(pad_to_bounds(cx, function));
    FOR_EACH_OP (op, op_body(module, 0))
        if (op != function)
            TRY(require_static_shapes(cx, op));
    return check_state_shapes(cx, function, how->state);
}

Status specialize(Context *cx, Op *module, Op *function, Specialization *how)
{
    Arena *arena = arena_new(cx->heap);
    Status status = specialize_in(cx, arena, module, function, how);
    arena_free(arena);
    return status;
}
