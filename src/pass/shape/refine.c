/* One forward walk does it all: small ops on constants fold, which makes shapes constant, which makes ops static. */
#include "pass/shape/refine.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "dialect/extent.h"
#include "dialect/stablehlo/custom_call.h"
#include "ir/spelling.h"
#include "ir/symbol.h"
#include "pass/general/dead.h"
#include "pass/general/editor.h"
#include "pass/general/fold.h"
#include "pass/general/rules.h"
#include "pass/general/static_form.h"
#include "pass/pass.h"
#include "pass/shape/signature.h"

/* Each use of a composite gets its own copy of the decomposition, and those may use composites again. */
enum { DEEPEST_COMPOSITE = 16, MOST_COMPOSITES = 100000 };

typedef struct {
    Builder builder;
    SymbolTable symbols;
    int depth, copies;
} Refiner;

bool type_is_open(const Type *type)
{
    for (int i = 0; type->kind == TYPE_TUPLE && i < type->members.count; i++)
        if (type_is_open(type->members.at[i]))
            return true;
    return type->kind == TYPE_TENSOR && !type_is_static(type);
}

static const Type *first_open_type(Values values)
{
    for (int i = 0; i < values.count; i++)
        if (type_is_open(values.at[i]->type))
            return values.at[i]->type;
    return NULL;
}

bool values_are_closed(Values values)
{
    return !first_open_type(values);
}

static bool is_dynamic(const Op *op)
{
    bool dynamic = first_open_type(op->results) || op_has_static_form(op) || is_custom_call_to(op, "shape_assertion");
    for (int i = 0; i < op->region_count; i++)
        dynamic |= op_body(op, i) && first_open_type(op_body(op, i)->arguments);
    return dynamic;
}

bool needs_refinement(const Op *root)
{
    return is_dynamic(root) || op_holds(root, is_dynamic);
}

static Status require_static_op(void *user, Op *op)
{
    Context *cx = user;
    const Type *open = first_open_type(op->results);
    if (open)
        return op_error(cx, op, "gives %s, whose shape does not follow from the shapes of the inputs",
                        type_text(cx, open));
    return STATUS_OK;
}

Status require_static_shapes(Context *cx, Op *root)
{
    return op_walk(root, require_static_op, cx);
}

/* In the message, "{i}" stands for the i-th operand after the condition. */
static Status check_assertion(Refiner *refiner, Op *op)
{
    Context *cx = refiner->builder.cx;
    int64_t holds, number;
    if (!op->operands.count || op->results.count || !known_integer(op_operand(op, 0), &holds))
        return STATUS_OK;
    if (holds) {
        op_erase(op);
        return STATUS_OK;
    }
    const Attribute *pattern = op_attribute(op, "error_message");
    Text message = {.arena = refiner->builder.scratch};
    const char *at = pattern && pattern->kind == ATTRIBUTE_STRING ? pattern->bytes.at : "a shape assertion failed";
    for (; *at; at++) {
        char *end = NULL;
        long index = at[0] == '{' && isdigit((unsigned char)at[1]) ? strtol(at + 1, &end, 10) : -1;
        if (end && *end == '}' && index < op->operands.count - 1 &&
            known_integer(op_operand(op, (int)index + 1), &number)) {
            text_format(&message, "%" PRId64, number);
            at = end;
        } else {
            text_append_bytes(&message, at, 1);
        }
    }
    return error_at(cx, op_source(cx, op), "%s", text_string(&message));
}

static Status refine_block(Refiner *refiner, Block *block);

static Status narrow_values(Refiner *refiner, const Op *op, Values values, Values sources)
{
    Context *cx = refiner->builder.cx;
    for (int i = 0; i < values.count && i < sources.count; i++) {
        const Type *type = type_refined(cx, refiner->builder.scratch, values.at[i]->type, sources.at[i]->type);
        if (!type)
            return op_error(cx, op, "has %s where it needs %s, for these input shapes",
                            type_text(cx, sources.at[i]->type), type_text(cx, values.at[i]->type));
        values.at[i]->type = type;
    }
    return STATUS_OK;
}

/* A carry with bounds may change its size from trip to trip. */
static Status narrow_carries(Refiner *refiner, const Op *loop, Values carries)
{
    for (int i = 0; i < carries.count; i++)
        if (!type_bounds(op_body(loop, 1)->arguments.at[i]->type).count)
            TRY(narrow_values(refiner, loop, VALUES(carries.at[i]), VALUES(op_operand(loop, i))));
    return STATUS_OK;
}

static Status refine_loop(Refiner *refiner, Op *loop)
{
    Context *cx = refiner->builder.cx;
    for (int i = 0; i < loop->region_count; i++) {
        TRY(narrow_carries(refiner, loop, op_body(loop, i)->arguments));
        TRY(refine_block(refiner, op_body(loop, i)));
    }
    const Block *body = op_body(loop, 1);
    for (int i = 0; i < loop->operands.count; i++) {
        const Type *before = body->arguments.at[i]->type, *after = op_operand(body->last, i)->type;
        if (!type_refined(cx, refiner->builder.scratch, before, after))
            return op_error(cx, loop, "carries a value from %s to %s, but its shape must stay the same",
                            type_text(cx, before), type_text(cx, after));
    }
    return narrow_carries(refiner, loop, loop->results);
}

static Status refine_branches(Refiner *refiner, Op *op)
{
    Block *taken = known_branch(op);
    if (taken) {
        TRY(refine_block(refiner, taken));
        builder_move_before(&refiner->builder, op);
        replace_op(op, build_moved(&refiner->builder, taken));
        return STATUS_OK;
    }
    for (int i = 0; i < op->region_count; i++)
        TRY(refine_block(refiner, op_body(op, i)));
    for (int i = 0; i < op->results.count; i++) {
        Value *first = op_operand(op_body(op, 0)->last, i);
        bool agree = true;
        for (int branch = 1; branch < op->region_count; branch++)
            agree &= op_operand(op_body(op, branch)->last, i)->type == first->type;
        if (agree)
            TRY(narrow_values(refiner, op, VALUES(op->results.at[i]), VALUES(first)));
    }
    return STATUS_OK;
}

static Status refine_body(Refiner *refiner, Op *function)
{
    Context *cx = refiner->builder.cx;
    Block *body = op_body(function, 0);
    if (!body || body->next)
        return STATUS_OK;
    /* A slice's start may be computed again for its limit, and a size may reach a loop's body as a carry. */
    TRY(eliminate_common_subexpressions(cx, function, ""));
    bypass_idle_carries(function);
    TRY(refine_block(refiner, body));
    sweep_dead_code(cx, function);
    update_signature(cx, refiner->builder.scratch, function);
    return STATUS_OK;
}

static Op *copy_function(Refiner *refiner, Op *function)
{
    Context *cx = refiner->builder.cx;
    Arena *arena = refiner->builder.scratch;
    const char *name;
    do
        name = arena_format(arena, "%s_%d", op_string(function, "sym_name"), refiner->copies++);
    while (symbol_table_find(&refiner->symbols, name));
    Op *copy = op_clone(cx, function, arena, &(Map){0});
    op_set_attribute(cx, copy, "sym_name", attribute_string(cx, name));
    op_set_attribute(cx, copy, "sym_visibility", attribute_string(cx, "private"));
    op_insert(copy, function->block, function);
    map_put(arena, &refiner->symbols.ops, intern(cx, name), copy);
    return copy;
}

static Status refine_composite(Refiner *refiner, Op *op)
{
    Context *cx = refiner->builder.cx;
    Op *original = symbol_table_find(&refiner->symbols, op_string(op, "decomposition"));
    if (!original || !op_body(original, 0) || op_body(original, 0)->next || !needs_refinement(original))
        return STATUS_OK;
    if (refiner->depth == DEEPEST_COMPOSITE || refiner->copies > MOST_COMPOSITES)
        return op_error(cx, op, "has a decomposition that is recursive, or too deep to refine");

    Op *function = copy_function(refiner, original);
    Block *body = op_body(function, 0);
    TRY(narrow_values(refiner, op, body->arguments, op->operands));
    builder_move_before(&refiner->builder, body->first);
    for (int i = 0; i < op->operands.count; i++)
        if (value_rank(op_operand(op, i)) == 0 && known_elements(op_operand(op, i)))
            value_replace_uses(body->arguments.at[i],
                               build_constant(&refiner->builder, known_elements(op_operand(op, i))));
    refiner->depth++;
    TRY(refine_body(refiner, function));
    refiner->depth--;
    op_set_attribute(cx, op, "decomposition", attribute_symbol(cx, op_string(function, "sym_name")));
    return narrow_values(refiner, op, op->results, body->last->operands);
}

/* Annotations whose result is their operand, which no verifier knows. */
static bool passes_operand_on(const Op *op)
{
    return is_custom_call_to(op, "Sharding") || is_custom_call_to(op, "annotate_device_placement") ||
           is_custom_call_to(op, "LayoutConstraint") || strcmp(op->name, "sdy.sharding_constraint") == 0 ||
           strcmp(op->name, "tensor.cast") == 0;
}

static Status refine_op(Refiner *refiner, Op *op)
{
    Builder *builder = &refiner->builder;
    if (op_is_control_flow(op))
        return op->kind == OP_WHILE ? refine_loop(refiner, op) : refine_branches(refiner, op);
    if (op->kind == OP_COMPOSITE)
        return refine_composite(refiner, op);
    if (is_custom_call_to(op, "shape_assertion"))
        return check_assertion(refiner, op);
    if (passes_operand_on(op))
        return narrow_values(refiner, op, op->results, op->operands);
    if (op->kind == OP_UNREGISTERED || op->traits & (TRAIT_TERMINATOR | TRAIT_CONSTANT) || op->kind == OP_CALL)
        return STATUS_OK;

    for (int i = 0; i < op->region_count; i++)
        FOR_EACH_BLOCK (block, &op->regions[i])
            TRY(refine_block(refiner, block));
    builder_move_before(builder, op);
    Values replacements = NO_VALUES;
    if (op_has_static_form(op))
        TRY(build_static_form(builder, op, &replacements));
    if (!replacements.count) {
        TRY(refine_results(builder->cx, builder->scratch, op));
        /* Without a budget, only what is as small as a shape folds. */
        if (!fold_op(builder, op, &(int64_t){0}, &replacements))
            return STATUS_OK;
    } else if (replacements.at[0]->op && replacements.at[0]->op == op->previous) {
        Op *made = op->previous;
        replace_op(op, replacements);
        return refine_op(refiner, made);
    }
    replace_op(op, replacements);
    return STATUS_OK;
}

static Status refine_block(Refiner *refiner, Block *block)
{
    FOR_EACH_OP (op, block)
        TRY(refine_op(refiner, op));
    return STATUS_OK;
}

Status refine_function(Context *cx, Op *function)
{
    Refiner refiner = {{cx, arena_new(cx->heap)}};
    refiner.symbols = symbol_table_new(cx, refiner.builder.scratch, op_parent(function));
    Status status = refine_body(&refiner, function);
    arena_free(refiner.builder.scratch);
    return status;
}

Status refine_shapes(Context *cx, Op *module, const char *options)
{
    (void)options;
    if (!needs_refinement(module))
        return STATUS_OK;
    TRY(inline_calls(cx, module, ""));
    FOR_EACH_OP (op, op_body(module, 0))
        if (op->kind == OP_FUNC && strcmp(op_string(op, "sym_visibility"), "private") != 0)
            TRY(refine_function(cx, op));
    return eliminate_dead_symbols(cx, module, "");
}
