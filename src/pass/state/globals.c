/* Calls are inlined first. One walk then follows each variable's value, and adds it to the loops and branches that
 * write it. */
#include "pass/state/globals.h"

#include "dialect/ml_program/rules.h"
#include "ir/size_limit.h"
#include "pass/general/inline.h"
#include "pass/general/match.h"
#include "pass/lower/lowering.h"
#include "pass/shape/signature.h"

typedef struct {
    Variable variable;
    int position; /* in the state; -1 for one that is never written */
} Global;

typedef struct {
    Builder builder;
    Op *function;
    Map globals; /* by name */
    State *state;
    bool *stored; /* for each variable, while an op is searched for stores */
} Threader;

static Global *global_named_by(const Threader *threader, const Op *access)
{
    return map_get(&threader->globals, intern(threader->builder.cx, op_string(access, "global")));
}

/* Without an initial value, it starts as zeros. */
static Status describe_variable(Context *cx, const Op *global, Variable *variable)
{
    static const uint64_t zero[2] = {0};
    const Type *type = op_attribute(global, "type")->type;
    const Attribute *value = op_attribute(global, "value");
    if (value ? type->kind != TYPE_TENSOR || value->count : !type_is_static(type) || type_bytes(type) == INT64_MAX)
        return op_error(cx, global, "has type %s; expected a tensor of numbers with a static shape or an initial value",
                        type_text(cx, type));
    value = value ? value : attribute_splat(cx, type, zero);
    if (op_attribute(global, "is_mutable"))
        TRY(check_storable(cx, global, value->type));
    *variable = (Variable){op_string(global, "sym_name"), type_with_element(cx, value->type, type->element), value};
    if (type_element_bytes(value->type) != type_element_bytes(type))
        return op_error(cx, global, "has an initial value of type %s, which does not store a %s",
                        type_text(cx, value->type), type_text(cx, type));
    if (!value->bytes.size && type_bytes(value->type))
        return op_error(cx, global, "has an initial value whose elements were left out of the file");
    return STATUS_OK;
}

static Status note_written(void *user, Op *op)
{
    if (op->kind == OP_GLOBAL_STORE)
        global_named_by(user, op)->position = 0;
    return STATUS_OK;
}

static Status find_globals(Threader *threader, Op *module)
{
    Context *cx = threader->builder.cx;
    VECTOR(Global *) globals = {0};
    FOR_EACH_OP (op, op_body(module, 0)) {
        if (op->kind != OP_GLOBAL)
            continue;
        Global *global = NEW(threader->builder.scratch, Global);
        global->position = variable_is_shared(module, op_string(op, "sym_name")) ? 0 : -1;
        TRY(describe_variable(cx, op, &global->variable));
        map_put(threader->builder.scratch, &threader->globals, intern(cx, global->variable.name), global);
        PUSH(threader->builder.scratch, globals, global);
        op_erase(op);
    }
    op_walk(module, note_written, threader);
    for (int i = 0; i < globals.count; i++)
        if (globals.at[i]->position == 0) {
            globals.at[i]->position = threader->state->count;
            PUSH(cx->arena, *threader->state, globals.at[i]->variable);
        }
    return STATUS_OK;
}

static Value *build_initial(Builder *builder, Variable variable)
{
    return build_value(builder, OP_CONSTANT, NO_VALUES, variable.type,
                       attribute_dictionary(builder->cx, FIELDS({"value", variable.initial})));
}

static Status replace_load(Context *cx, Arena *scratch, Op *load, Value *value)
{
    if (!types_agree(scratch, op_result(load)->type, value->type))
        return op_error(cx, load, "has type %s, but @%s holds a %s", type_text(cx, op_result(load)->type),
                        op_string(load, "global"), type_text(cx, value->type));
    value_replace_uses(op_result(load), value);
    op_erase(load);
    return STATUS_OK;
}

static bool is_in_condition(const Op *op)
{
    return op_parent(op)->kind == OP_WHILE && op->block == op_body(op_parent(op), 0);
}

/* Leaves only the accesses that can be threaded. */
static Status freeze_or_check(void *user, Op *op)
{
    Threader *threader = user;
    Builder *builder = &threader->builder;
    if (!accesses_global(op))
        return STATUS_OK;
    const Global *global = global_named_by(threader, op);
    if (global->position < 0) {
        builder_move_before(builder, op);
        return replace_load(builder->cx, builder->scratch, op, build_initial(builder, global->variable));
    }
    const Op *inner = op;
    while (op_is_control_flow(op_parent(inner)) && !(op->kind == OP_GLOBAL_STORE && is_in_condition(inner)))
        inner = op_parent(inner);
    if (op_parent(inner) != threader->function || op_body(threader->function, 0)->next)
        return op_error(builder->cx, op, "uses the variable @%s in a part of '%s' that state cannot be carried through",
                        global->variable.name, op_parent(inner)->name);
    if (op->kind == OP_GLOBAL_STORE && !types_agree(builder->scratch, op_operand(op, 0)->type, global->variable.type))
        return op_error(builder->cx, op, "writes a %s to @%s, which must keep its initial type %s",
                        type_text(builder->cx, op_operand(op, 0)->type), global->variable.name,
                        type_text(builder->cx, global->variable.type));
    return STATUS_OK;
}

static Status note_stored(void *user, Op *op)
{
    Threader *threader = user;
    if (op->kind == OP_GLOBAL_STORE)
        threader->stored[global_named_by(threader, op)->position] = true;
    return STATUS_OK;
}

/* The positions of the variables that the op's regions write. */
static Dims stored_inside(Threader *threader, Op *op)
{
    VECTOR(int64_t) positions = {0};
    threader->stored = NEW_ARRAY(threader->builder.scratch, bool, threader->state->count);
    op_walk(op, note_stored, threader);
    for (int i = 0; i < threader->state->count; i++)
        if (threader->stored[i])
            PUSH(threader->builder.scratch, positions, i);
    return (Dims){positions.at, positions.count};
}

static Values pick(Builder *builder, Values values, Dims positions)
{
    Values picked = values_new(builder, positions.count);
    for (int i = 0; i < positions.count; i++)
        picked.at[i] = values.at[positions.at[i]];
    return picked;
}

static Status thread_block(Threader *threader, Block *block, Values current);

static Status thread_control_flow(Threader *threader, Op *op, Values current)
{
    Builder *builder = &threader->builder;
    Dims stored = stored_inside(threader, op);
    bool is_loop = op->kind == OP_WHILE;
    Values before = pick(builder, current, stored);
    Types types = values_types(builder->scratch, values_join(builder, op->results, before));
    const Type **added = types.at + op->results.count;

    for (int region = 0; region < op->region_count; region++) {
        Block *block = op_body(op, region);
        Values inside = values_copy(builder, current);
        for (int i = 0; is_loop && i < stored.count; i++)
            inside.at[stored.at[i]] = block_add_argument(builder->cx, block, before.at[i]->type, op->loc);
        TRY(thread_block(threader, block, inside));
        if (is_loop && region == 0)
            continue;
        Values after = pick(builder, inside, stored);
        op_set_operands(builder->cx, block->last, values_join(builder, block->last->operands, after));
        for (int i = 0; !is_loop && i < stored.count; i++)
            added[i] = types_join(builder->cx, builder->scratch, added[i], after.at[i]->type);
    }
    if (!stored.count)
        return STATUS_OK;

    builder_move_before(builder, op);
    Op *wider = build_successor(builder, op, values_join(builder, op->operands, is_loop ? before : NO_VALUES), types);
    for (int i = 0; i < op->results.count; i++)
        value_replace_uses(op->results.at[i], wider->results.at[i]);
    for (int i = 0; i < stored.count; i++)
        current.at[stored.at[i]] = wider->results.at[op->results.count + i];
    op_erase(op);
    return STATUS_OK;
}

/* `current` has each variable's value at the start of the block, and is left with those at its end. */
static Status thread_block(Threader *threader, Block *block, Values current)
{
    FOR_EACH_OP (op, block) {
        if (op_is_control_flow(op)) {
            TRY(thread_control_flow(threader, op, current));
        } else if (op->kind == OP_GLOBAL_STORE) {
            current.at[global_named_by(threader, op)->position] = op_operand(op, 0);
            op_erase(op);
        } else if (accesses_global(op)) {
            TRY(replace_load(threader->builder.cx, threader->builder.scratch, op,
                             current.at[global_named_by(threader, op)->position]));
        }
    }
    return STATUS_OK;
}

static Status thread_function(Threader *threader)
{
    Context *cx = threader->builder.cx;
    Block *body = op_body(threader->function, 0);
    Values current = values_new(&threader->builder, threader->state->count);
    for (int i = 0; i < current.count; i++) {
        Variable variable = threader->state->at[i];
        current.at[i] = block_add_argument(cx, body, variable.type, location_name(cx, intern(cx, variable.name), NULL));
    }
    TRY(thread_block(threader, body, current));
    op_set_operands(cx, body->last, values_join(&threader->builder, body->last->operands, current));
    update_signature(cx, threader->builder.scratch, threader->function);
    return STATUS_OK;
}

static Status lower_in(Threader *threader, Op *module)
{
    bool has_globals = false;
    FOR_EACH_OP (op, op_body(module, 0))
        if (op->kind == OP_GLOBAL) {
            op_set_attribute(threader->builder.cx, op, "sym_visibility",
                             attribute_string(threader->builder.cx, "private"));
            has_globals = true;
        }
    if (!has_globals)
        return STATUS_OK;
    TRY(inline_calls(threader->builder.cx, module, ""));
    bool is_used_elsewhere = false;
    FOR_EACH_OP (op, op_body(module, 0))
        is_used_elsewhere |= op != threader->function && op_holds(op, accesses_global);
    if (is_used_elsewhere) {
        op_walk(module, allow_inlining, threader->builder.cx);
        TRY(inline_calls(threader->builder.cx, module, ""));
    }
    TRY(find_globals(threader, module));
    FOR_EACH_OP (op, op_body(module, 0))
        if (op->kind == OP_FUNC)
            TRY(op_walk(op, freeze_or_check, threader));
    return op_body(threader->function, 0)->next ? STATUS_OK : thread_function(threader);
}

Status lower_globals(Context *cx, Op *module, Op *function, State *state)
{
    Threader threader = {{cx, arena_new(cx->heap)}, function, .state = state};
    Status status = lower_in(&threader, module);
    arena_free(threader.builder.scratch);
    return status;
}

Status check_state_shapes(Context *cx, const Op *function, State state)
{
    Values returned = op_body(function, 0)->last->operands;
    for (int i = 0; i < state.count; i++) {
        const Type *type = returned.at[returned.count - state.count + i]->type;
        if (!dims_equal(type->shape, state.at[i].type->shape))
            return op_error(cx, function, "leaves a %s in @%s, which must keep its initial type %s",
                            type_text(cx, type), state.at[i].name, type_text(cx, state.at[i].type));
    }
    return STATUS_OK;
}

void freeze_state(Context *cx, Op *function, State state)
{
    if (!state.count)
        return;
    Block *body = op_body(function, 0);
    Builder builder = {cx, cx->arena};
    builder_move_before(&builder, body->first);
    op_set_operands(cx, body->last, values_range(body->last->operands, 0, body->last->operands.count - state.count));
    for (int i = state.count - 1; i >= 0; i--) {
        Value *argument = body->arguments.at[body->arguments.count - 1];
        /* By now a quantized type may have become its storage. */
        value_replace_uses(argument, build_initial(&builder, (Variable){NULL, argument->type, state.at[i].initial}));
        block_erase_argument(body, argument->index);
    }
    update_signature(cx, cx->arena, function);
}

void label_state(Context *cx, Op *function, State state)
{
    const Attribute **arguments = NEW_ARRAY(cx->arena, const Attribute *, state.count);
    const Attribute **results = NEW_ARRAY(cx->arena, const Attribute *, state.count);
    for (int i = 0; i < state.count; i++) {
        results[i] = attribute_dictionary(cx, FIELDS({"tensel.state", attribute_string(cx, state.at[i].name)}));
        arguments[i] = attribute_with_field(cx, results[i], "tensel.initial_value", state.at[i].initial);
    }
    set_last_port_attributes(cx, function, "arg_attrs", arguments, state.count);
    set_last_port_attributes(cx, function, "res_attrs", results, state.count);
}

Status lower_globals_of_entry(Context *cx, Op *module, const char *options)
{
    const char *name = pass_option(cx->arena, options, "entry", "main");
    Op *function = symbol_find(module, name);
    if (!function || function->kind != OP_FUNC || !op_body(function, 0))
        return op_error(cx, module, "has no function @%s; name the entry with entry=NAME", name);
    State state = {0};
    TRY(keep_only_entry(cx, module, function));
    TRY(lower_globals(cx, module, function, &state));
    label_state(cx, function, state);
    return STATUS_OK;
}
