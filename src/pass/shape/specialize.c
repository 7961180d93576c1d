/* Fits a module to one entry point, one platform and the shapes of one set of inputs. */
#include <string.h>

#include "ir/spelling.h"
#include "pass/general/rules.h"
#include "pass/general/static_form.h"
#include "pass/pass.h"
#include "pass/pipeline.h"
#include "pass/shape/refine.h"

/* JAX has four platforms, and goes from a platform to a rule and from that to a branch. */
enum { MOST_PLATFORMS = 8, DEEPEST_DISPATCH = 6 };

int hidden_argument_count(const Op *function)
{
    const Attribute *arguments = op_attribute(function, "arg_attrs");
    const Block *body = op_body(function, 0);
    if (!arguments || !arguments->count || !body || !body->arguments.count)
        return 0;
    const Attribute *role = attribute_field(arguments->items[0], "jax.global_constant");
    const Type *type = body->arguments.at[0]->type;
    return role && role->kind == ATTRIBUTE_STRING && strcmp(role->bytes.at, "_platform_index") == 0 &&
           type_is_plain(type) && type_is_integer(type);
}

static Status score_custom_call(void *score, Op *op)
{
    if (op->kind == OP_CUSTOM_CALL)
        *(int64_t *)score += strncmp(op_string(op, "call_target_name"), "lapack_", 7) == 0 ? 1 : -1;
    return STATUS_OK;
}

/* How much the branches that are taken when `value` is `index` look like the CPU's. */
static int64_t score_choice(const Value *value, int64_t index, int depth)
{
    int64_t score = 0, next;
    FOR_EACH_USE (use, value) {
        Op *user = use->user;
        if (depth > 0 && (user->kind == OP_CONVERT || user->kind == OP_CLAMP))
            score += score_choice(op_result(user), index, depth - 1);
        if (user->kind != OP_CASE)
            continue;
        const Block *branch = op_body(user, (int)clamp64(index, 0, user->region_count - 1));
        FOR_EACH_OP (op, branch) {
            score_custom_call(&score, op);
            op_walk(op, score_custom_call, &score);
        }
        if (depth > 0 && user->results.count == 1 && known_integer(op_operand(branch->last, 0), &next))
            score += score_choice(op_result(user), next, depth - 1);
    }
    return score;
}

/* A module does not list its platforms. The CPU is the one that calls LAPACK, and no other vendor's library; where
 * that does not tell them apart, every platform's code is portable and the first will do. */
static void bind_platform(Context *cx, Arena *arena, Op *function)
{
    Block *body = op_body(function, 0);
    Value *platform = body->arguments.at[0];
    int64_t best = 0, best_score = INT64_MIN;
    for (int64_t index = 0; index < MOST_PLATFORMS; index++) {
        int64_t score = score_choice(platform, index, DEEPEST_DISPATCH);
        best = score > best_score ? index : best;
        best_score = max64(score, best_score);
    }
    Builder builder = {cx, arena};
    builder_move_before(&builder, body->first);
    value_replace_uses(platform, build_splat_integer(&builder, platform->type, best));
    block_erase_argument(body, 0);
    const Attribute *arguments = op_attribute(function, "arg_attrs");
    op_set_attribute(cx, function, "arg_attrs", attribute_list(cx, arguments->items + 1, arguments->count - 1));
}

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

static Status specialize_in(Context *cx, Arena *arena, Op *module, Op *function, Types arguments)
{
    if (!op_body(function, 0))
        return op_error(cx, function, "has no body to run");
    FOR_EACH_OP (op, op_body(module, 0))
        if (op->kind == OP_FUNC)
            op_set_attribute(cx, op, "sym_visibility", attribute_string(cx, op == function ? "public" : "private"));
    TRY(eliminate_dead_symbols(cx, module, ""));
    bool has_platform = hidden_argument_count(function) > 0;
    if (!has_platform && !needs_refinement(module))
        return bind_arguments(cx, arena, function, arguments);

    TRY(inline_calls(cx, module, ""));
    if (has_platform)
        bind_platform(cx, arena, function);
    TRY(bind_arguments(cx, arena, function, arguments));
    TRY(refine_function(cx, function));
    TRY(eliminate_dead_symbols(cx, module, ""));
    return require_static_shapes(cx, module);
}

Status specialize(Context *cx, Op *module, Op *function, Types arguments)
{
    Arena *arena = arena_new(cx->heap);
    Status status = specialize_in(cx, arena, module, function, arguments);
    arena_free(arena);
    return status;
}
