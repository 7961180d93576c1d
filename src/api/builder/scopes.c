/* The loops, regions and functions of a builder, and which values each may use. */
#include "api/builder/builder.h"
#include "dialect/stablehlo/build.h"
#include "ir/spelling.h"
#include "ir/symbol.h"
#include "pass/shape/signature.h"

/* Passes recurse through regions. */
enum { MOST_SCOPES = 64 };

Builder scope_builder(const tensel_builder *builder, Arena *scratch)
{
    return (Builder){builder->model.owner.cx, scratch, innermost_scope(builder)->block};
}

bool block_is_open(const tensel_builder *builder, const Block *block)
{
    for (int i = 0; i < builder->scopes.count; i++)
        if (builder->scopes.at[i].block == block)
            return true;
    return false;
}

Status check_visible(const tensel_builder *builder, const char *what, tensel_value *const *given, int count,
                     Values *values)
{
    Context *cx = builder->model.owner.cx;
    *values = (Values){(Value **)given, count};
    if (count < 0)
        return error_at(cx, NULL, "there cannot be %d %ss", count, what);
    for (int i = 0; i < count; i++) {
        if (!values->at[i])
            return error_at(cx, NULL, "%s %d is NULL", what, i);
        if (!block_is_open(builder, value_block(values->at[i])))
            return error_at(cx, NULL, "%s %d belongs to a closed loop or region, or to another builder", what, i);
    }
    return STATUS_OK;
}

static Status require_scope(const tensel_builder *builder, ScopeKind kind, const char *what)
{
    static const char *const NAMES[] = {"no loop or region", "a region", "a loop's condition", "a loop's body"};
    ScopeKind open = innermost_scope(builder)->kind;
    if (open != kind)
        return error_at(builder->model.owner.cx, NULL, "%s needs %s to be open, but %s is", what, NAMES[kind],
                        NAMES[open]);
    return STATUS_OK;
}

Status require_outermost(const tensel_builder *builder, const char *what)
{
    return require_scope(builder, SCOPE_MODEL, what);
}

static Block *block_taking(Context *cx, Types arguments)
{
    Block *block = block_new(cx, NULL);
    for (int i = 0; i < arguments.count; i++)
        block_add_argument(cx, block, arguments.at[i], NULL);
    return block;
}

static Status open_scope(tensel_builder *builder, ScopeKind kind, Types arguments, Values initial)
{
    Context *cx = builder->model.owner.cx;
    if (builder->scopes.count == MOST_SCOPES)
        return error_at(cx, NULL, "loops and regions cannot nest %d deep", MOST_SCOPES);
    initial.at = arena_copy(cx->arena, initial.at, (size_t)initial.count * sizeof *initial.at);
    PUSH(cx->arena, builder->scopes, (Scope){kind, block_taking(cx, arguments), initial, NULL, builder->regions.count});
    return STATUS_OK;
}

/* Ends the innermost block, which stays open. */
static void end_block(tensel_builder *builder, Arena *scratch, Values results)
{
    Builder end = scope_builder(builder, scratch);
    build_return(&end, results);
    erase_waiting_regions(builder, innermost_scope(builder)->first_region);
}

static void erase_ops(Block *block)
{
    while (block && block->last)
        op_erase(block->last);
}

tensel_value *tensel_builder_argument(tensel_builder *builder, int index)
{
    Values arguments = innermost_scope(builder)->block->arguments;
    return !builder->error && index >= 0 && index < arguments.count ? (tensel_value *)arguments.at[index] : NULL;
}

static Status abort_scope(Context *cx, Arena *scratch, void *argument)
{
    (void)scratch;
    tensel_builder *builder = ((BuildStep *)argument)->builder;
    const Scope *scope = innermost_scope(builder);
    if (scope->kind == SCOPE_MODEL)
        return error_at(cx, NULL, "no loop or region is open, so none can be aborted");
    erase_waiting_regions(builder, scope->first_region);
    erase_ops(scope->block);
    erase_ops(scope->condition);
    builder->scopes.count--;
    return STATUS_OK;
}

void tensel_builder_abort(tensel_builder *builder)
{
    builder_step(abort_scope, (BuildStep){builder});
}

/* Loops */

static Status begin_while(Context *cx, Arena *scratch, void *argument)
{
    (void)cx;
    const BuildStep *step = argument;
    Values initial;
    TRY(check_visible(step->builder, "initial value", step->values, step->count, &initial));
    return open_scope(step->builder, SCOPE_CONDITION, values_types(scratch, initial), initial);
}

void tensel_builder_begin_while(tensel_builder *builder, tensel_value *const *initial, int count)
{
    builder_step(begin_while, (BuildStep){builder, .values = initial, .count = count});
}

static Status begin_body(Context *cx, Arena *scratch, void *argument)
{
    const BuildStep *step = argument;
    Values condition;
    TRY(require_scope(step->builder, SCOPE_CONDITION, "beginning a body"));
    TRY(check_visible(step->builder, "condition", step->values, 1, &condition));
    if (condition.at[0]->type != type_tensor(cx, NO_DIMS, type_bool(cx)))
        return error_at(cx, NULL, "a loop's condition is a %s; expected tensor<i1>",
                        type_text(cx, condition.at[0]->type));
    end_block(step->builder, scratch, condition);
    Scope *scope = innermost_scope(step->builder);
    scope->kind = SCOPE_BODY;
    scope->condition = scope->block;
    scope->block = block_taking(cx, values_types(scratch, scope->initial));
    return STATUS_OK;
}

void tensel_builder_begin_body(tensel_builder *builder, tensel_value *condition)
{
    builder_step(begin_body, (BuildStep){builder, .values = &condition});
}

static Status finish_while(Context *cx, Arena *scratch, void *argument)
{
    (void)cx;
    BuildStep *step = argument;
    tensel_builder *builder = step->builder;
    Values next;
    TRY(require_scope(builder, SCOPE_BODY, "finishing a loop"));
    TRY(check_visible(builder, "next value", step->values, step->count, &next));
    Builder end = scope_builder(builder, scratch);
    build_return(&end, next);

    Scope scope = builder->scopes.at[--builder->scopes.count];
    OpState state = {OP_WHILE, .operands = scope.initial, .region_count = 2};
    Op *loop;
    if (builder_append_op(builder, scratch, state, (Block *[]){scope.condition, scope.block}, &loop) != STATUS_OK) {
        op_erase(scope.block->last);
        builder->scopes.count++;
        return STATUS_ERROR;
    }
    erase_waiting_regions(builder, scope.first_region);
    step->made = loop;
    return STATUS_OK;
}

tensel_op *tensel_builder_finish_while(tensel_builder *builder, tensel_value *const *next, int count)
{
    return builder_step(finish_while, (BuildStep){builder, .values = next, .count = count});
}

/* Regions */

static Status begin_region(Context *cx, Arena *scratch, void *argument)
{
    const BuildStep *step = argument;
    Types arguments;
    TRY(types_from_public(cx, scratch, step->types, step->count, &arguments));
    return open_scope(step->builder, SCOPE_REGION, arguments, NO_VALUES);
}

void tensel_builder_begin_region(tensel_builder *builder, const tensel_type *arguments, int count)
{
    builder_step(begin_region, (BuildStep){builder, .types = arguments, .count = count});
}

static Status finish_region(Context *cx, Arena *scratch, void *argument)
{
    BuildStep *step = argument;
    tensel_builder *builder = step->builder;
    Values results;
    TRY(require_scope(builder, SCOPE_REGION, "finishing a region"));
    TRY(check_visible(builder, "result", step->values, step->count, &results));
    end_block(builder, scratch, results);
    step->made = builder->scopes.at[--builder->scopes.count].block;
    PUSH(cx->arena, builder->regions, step->made);
    return STATUS_OK;
}

tensel_region *tensel_builder_finish_region(tensel_builder *builder, tensel_value *const *results, int count)
{
    return builder_step(finish_region, (BuildStep){builder, .values = results, .count = count});
}

/* Its place in `regions`, if it was begun in the innermost block; else -1. */
static int waiting_place(const tensel_builder *builder, const void *region)
{
    for (int i = innermost_scope(builder)->first_region; i < builder->regions.count; i++)
        if (builder->regions.at[i] == region)
            return i;
    return -1;
}

Status check_waiting_region(const tensel_builder *builder, const tensel_region *region)
{
    if (waiting_place(builder, region) < 0)
        return error_at(builder->model.owner.cx, NULL, "a region is NULL, has been used, or was begun elsewhere");
    return STATUS_OK;
}

void forget_region(tensel_builder *builder, const Block *region)
{
    int place = waiting_place(builder, region);
    builder->regions.at[place] = builder->regions.at[--builder->regions.count];
}

void erase_waiting_regions(tensel_builder *builder, int first)
{
    while (builder->regions.count > first)
        erase_ops(builder->regions.at[--builder->regions.count]);
}

static Status make_function(Context *cx, Arena *scratch, void *argument)
{
    const BuildStep *step = argument;
    tensel_builder *builder = step->builder;
    TRY(require_outermost(builder, "a function"));
    TRY(check_waiting_region(builder, step->given));
    if (!step->name || !*step->name || symbol_find(builder->model.module, step->name))
        return error_at(cx, NULL, "a function needs a name that is new, and is not 'main'");
    Block *body = (Block *)step->given;
    Op *function = builder_add_function(builder, scratch, step->name, body);
    if (op_captures(scratch, function).count) {
        function->regions[0] = (Region){function};
        body->region = NULL;
        op_erase(function);
        return error_at(cx, NULL, "the function '%s' uses a value from outside its region", step->name);
    }
    forget_region(builder, body);
    Op *end = body->last;
    build_op(&(Builder){cx, scratch, body}, OP_FUNC_RETURN, end->operands, NO_TYPES, NULL, 0);
    op_erase(end);
    update_signature(cx, scratch, function);
    return STATUS_OK;
}

void tensel_builder_define_function(tensel_builder *builder, const char *name, tensel_region *region)
{
    builder_step(make_function, (BuildStep){builder, name, .given = region});
}
