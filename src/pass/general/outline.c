#include "pass/general/outline.h"

#include "pass/general/match.h"

const Attribute *literal_of(const Value *value)
{
    const Attribute *splat = known_splat(value);
    return splat ? splat : value_constant(value);
}

void erase_if_unused_literal(Value *value)
{
    if (value->uses || !literal_of(value) || !value->op->block)
        return;
    Value *source = value->op->operands.count ? op_operand(value->op, 0) : NULL;
    op_erase(value->op);
    if (source)
        erase_if_unused_literal(source);
}

typedef struct {
    Arena *arena;
    VECTOR(Value *) list;
    Map listed;
} Distinct;

static Distinct distinct_after(Arena *arena, Values first)
{
    Distinct values = {arena};
    for (int i = 0; i < first.count; i++) {
        PUSH(arena, values.list, first.at[i]);
        map_put(arena, &values.listed, first.at[i], first.at[i]);
    }
    return values;
}

static void add_distinct(Distinct *values, Value *value)
{
    if (!map_get(&values->listed, value))
        PUSH(values->arena, values->list, value);
    map_put(values->arena, &values->listed, value, value);
}

Values outlining_arguments(const Editor *editor, const Op *op, Values first)
{
    Distinct arguments = distinct_after(editor->scratch, first);
    Values captures = op_captures(editor->scratch, op);
    for (int i = 0; i < captures.count; i++)
        if (!literal_of(captures.at[i]))
            add_distinct(&arguments, captures.at[i]);
    return (Values){arguments.list.at, arguments.list.count};
}

static Status take_inner_operands(void *inner_values, Op *op)
{
    for (int i = 0; i < op->operands.count; i++) {
        Value *inner = map_get(inner_values, op_operand(op, i));
        if (inner)
            op_set_operand(op, i, inner);
    }
    return STATUS_OK;
}

static Value *copy_literal(const Editor *editor, const Value *literal, Op *before)
{
    Op *copy = op_clone(editor->cx, literal->op, editor->scratch, &(Map){0});
    if (copy->operands.count)
        op_set_operand(copy, 0, copy_literal(editor, op_operand(copy, 0), before));
    op_insert(copy, before->block, before);
    return op_result(copy);
}

/* Ends the function's body, and cuts it off from outside: `captures` become arguments, and the rest are literals. */
static void close_function(const Editor *editor, Op *function, Values captures, Values returned)
{
    Block *body = op_body(function, 0);
    Builder builder = {editor->cx, editor->scratch, body, .loc = function->loc, .position = function->position};
    build_op(&builder, OP_FUNC_RETURN, returned, NO_TYPES, NULL, 0);
    Map inner = {0};
    for (int i = 0; i < captures.count; i++) {
        const Value *outer = captures.at[i];
        const Location *loc = outer->op ? outer->op->loc : outer->loc;
        map_put(editor->scratch, &inner, outer, block_add_argument(editor->cx, body, outer->type, loc));
    }
    Values outer = op_captures(editor->scratch, function);
    Op *first = body->first;
    for (int i = 0; i < outer.count; i++)
        if (!map_get(&inner, outer.at[i]))
            map_put(editor->scratch, &inner, outer.at[i], copy_literal(editor, outer.at[i], first));
    op_walk(function, take_inner_operands, &inner);
    function_update_type(editor, function);
}

Op *outline_region(Editor *editor, Region *region, const char *name, Values captures, Values also_returned)
{
    Op *function = add_function(editor, name, region->owner->loc);
    function->position = region->owner->position;
    region_move(region, &function->regions[0]);
    Op *terminator = op_body(function, 0)->last;
    Distinct returned = distinct_after(editor->scratch, terminator->operands);
    for (int i = 0; i < also_returned.count; i++)
        PUSH(editor->scratch, returned.list, also_returned.at[i]);
    op_erase(terminator);
    close_function(editor, function, captures, (Values){returned.list.at, returned.list.count});
    return function;
}

static Values escaping_results(const Editor *editor, const Op *function, Values first)
{
    Distinct results = distinct_after(editor->scratch, first);
    FOR_EACH_OP (op, op_body(function, 0))
        for (int i = 0; i < op->results.count; i++)
            FOR_EACH_USE (use, op->results.at[i])
                if (!op_contains(function, use->user))
                    add_distinct(&results, op->results.at[i]);
    return (Values){results.list.at, results.list.count};
}

Op *outline_ops(Editor *editor, OpList ops, const char *name, Values arguments, Values results)
{
    Op *last = ops.at[ops.count - 1];
    Builder builder = builder_before(editor, last);
    builder.before = last->next;
    builder.loc = location_join(editor->cx, ops.at[0]->loc, last->loc);
    Op *function = add_function(editor, name, builder.loc);
    function->position = last->position;
    Block *body = block_new(editor->cx, &function->regions[0]);
    for (int i = 0; i < ops.count; i++)
        op_insert(ops.at[i], body, NULL);

    Values outer = op_captures(editor->scratch, function);
    arguments = outlining_arguments(editor, function, arguments);
    results = escaping_results(editor, function, results);
    close_function(editor, function, arguments, results);
    Op *call = build_call(&builder, function, arguments);
    for (int i = 0; i < results.count; i++)
        FOR_EACH_USE (use, results.at[i])
            if (!op_contains(function, use->user))
                op_set_operand(use->user, use->index, call->results.at[i]);
    for (int i = 0; i < outer.count; i++)
        erase_if_unused_literal(outer.at[i]);
    return call;
}

Op *sole_call(const Block *block)
{
    Op *call = block->first;
    if (call->kind != OP_CALL || call->next != block->last || call->results.count != block->last->operands.count)
        return NULL;
    for (int i = 0; i < call->results.count; i++)
        if (call->results.at[i] != op_operand(block->last, i))
            return NULL;
    return call;
}
