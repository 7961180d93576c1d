#include "pass/shape/platform.h"

#include <string.h>

#include "pass/general/rules.h"
#include "pass/pipeline.h"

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

/* What follows from taking one index for the CPU's. */
typedef struct {
    int64_t score; /* how much the code that runs looks like the CPU's */
    uint64_t path; /* equal for indices that run the same code */
} Choice;

static Status score_custom_call(void *choice, Op *op)
{
    if (op->kind == OP_CUSTOM_CALL)
        ((Choice *)choice)->score += strncmp(op_string(op, "call_target_name"), "lapack_", 7) == 0 ? 1 : -1;
    return STATUS_OK;
}

static void follow_index(Choice *choice, const Value *value, int64_t index, int depth)
{
    FOR_EACH_USE (use, value) {
        Op *user = use->user;
        if (depth > 0 && (user->kind == OP_CONVERT || user->kind == OP_CLAMP)) {
            follow_index(choice, op_result(user), index, depth - 1);
            continue;
        }
        if (user->kind != OP_CASE) {
            choice->path = hash_combine(choice->path, (uint64_t)index + 1);
            continue;
        }
        const Block *branch = op_body(user, (int)clamp64(index, 0, user->region_count - 1));
        FOR_EACH_OP (op, branch) {
            score_custom_call(choice, op);
            op_walk(op, score_custom_call, choice);
        }
        int64_t next;
        if (depth > 0 && user->results.count == 1 && known_integer(op_operand(branch->last, 0), &next))
            follow_index(choice, op_result(user), next, depth - 1);
        else
            choice->path = hash_pointer(choice->path, branch);
    }
}

/* A module does not list its platforms. The CPU is the one that calls LAPACK, and no other vendor's library. */
static int guess_platform(Context *cx, const Op *function, const Value *platform)
{
    Choice best = {INT64_MIN};
    int guess = 0, rival = 0;
    for (int index = 0; index < MOST_PLATFORMS; index++) {
        Choice choice = {0};
        follow_index(&choice, platform, index, DEEPEST_DISPATCH);
        if (choice.score > best.score) {
            best = choice;
            guess = rival = index;
        } else if (choice.score == best.score && choice.path != best.path && rival == guess) {
            rival = index;
        }
    }
    if (rival != guess)
        diagnose(cx, SEVERITY_WARNING, op_source(cx, function),
                 "taking platform %d for the CPU, though it may be platform %d, which runs other code; give "
                 "--platform-index to choose",
                 guess, rival);
    return guess;
}

void bind_platform(Context *cx, Arena *arena, Op *function, const int *index)
{
    Block *body = op_body(function, 0);
    Value *platform = body->arguments.at[0];
    int chosen = index ? *index : guess_platform(cx, function, platform);
    Builder builder = {cx, arena};
    builder_move_before(&builder, body->first);
    value_replace_uses(platform, build_splat_integer(&builder, platform->type, chosen));
    block_erase_argument(body, 0);
    const Attribute *arguments = op_attribute(function, "arg_attrs");
    op_set_attribute(cx, function, "arg_attrs", attribute_list(cx, arguments->items + 1, arguments->count - 1));
}
