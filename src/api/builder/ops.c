/* Adding ops to a builder. */

#include "api/attribute.h"
#include "api/builder/builder.h"
#include "api/entry.h"
#include "dialect/derive.h"
#include "dialect/stablehlo/build.h"
#include "ir/symbol.h"

static Status check_op(Context *cx, Arena *scratch, const tensel_builder *builder, Op *op, Types hints)
{
    if (op->kind == OP_CALL || op->kind == OP_COMPOSITE) {
        const char *name = op_string(op, op->kind == OP_CALL ? "callee" : "decomposition");
        const Op *callee = name ? symbol_find(builder->model.module, name) : NULL;
        if (!callee || callee == builder->function)
            return op_error(cx, op, "names no function that has been built");
        hints = hints.count ? hints : entry_result_types(callee);
    }
    return derive_results(cx, scratch, op, hints);
}

/* `state.results` are hints. */
Status builder_append_op(tensel_builder *builder, Arena *scratch, OpState state, Block *const *regions, Op **op)
{
    Context *cx = builder->model.owner.cx;
    Types hints = state.results;
    state.results = NO_TYPES;
    *op = op_create(cx, &state);
    for (int i = 0; i < state.region_count; i++)
        region_append(&(*op)->regions[i], regions[i]);
    op_insert(*op, innermost_scope(builder)->block, NULL);
    if (check_op(cx, scratch, builder, *op, hints) == STATUS_OK)
        return STATUS_OK;
    for (int i = 0; i < state.region_count; i++) {
        (*op)->regions[i] = (Region){*op};
        regions[i]->region = NULL;
    }
    op_erase(*op);
    return STATUS_ERROR;
}

static Status check_attachments(Context *cx, const tensel_builder *builder, const tensel_op_description *given)
{
    if (given->attribute_count < 0 || given->region_count < 0 || given->after_count < 0)
        return error_at(cx, NULL, "a count is negative");
    for (int i = 0; i < given->region_count; i++) {
        TRY(check_waiting_region(builder, given->regions[i]));
        for (int j = 0; j < i; j++)
            if (given->regions[j] == given->regions[i])
                return error_at(cx, NULL, "regions %d and %d are the same", j, i);
    }
    for (int i = 0; i < given->after_count; i++)
        if (!given->after[i] || !block_is_open(builder, ((const Op *)given->after[i])->block))
            return error_at(cx, NULL, "control dependency %d is NULL, or belongs to a closed loop or region", i);
    return STATUS_OK;
}

static Status describe_op(Context *cx, Arena *scratch, const tensel_builder *builder,
                          const tensel_op_description *given, OpState *state)
{
    if (!state->kind)
        return error_at(cx, NULL, "there is no such op");
    if (cx->ops[state->kind].traits & (TRAIT_TERMINATOR | TRAIT_SYMBOL | TRAIT_SYMBOL_TABLE))
        return error_at(cx, NULL, "the builder makes functions and the ends of regions itself");
    TRY(check_attachments(cx, builder, given));
    TRY(check_visible(builder, "operand", given->operands, given->operand_count, &state->operands));
    TRY(types_from_public(cx, scratch, given->result_types, given->result_count, &state->results));
    return attributes_from_public(cx, scratch, state->kind, given->attributes, given->attribute_count,
                                  &state->attributes);
}

static Status add_op(Context *cx, Arena *scratch, void *argument)
{
    BuildStep *step = argument;
    tensel_builder *builder = step->builder;
    const tensel_op_description *given = step->given;
    const char *name = intern(cx, given->name ? given->name : "");
    OpState state = {op_kind_named(cx, name), .region_count = given->region_count};
    if (given->file)
        state.loc = location_file(cx, intern(cx, given->file), given->line, 1);
    if (describe_op(cx, scratch, builder, given, &state) != STATUS_OK) {
        Diagnostic *fault = &cx->diagnostics.at[0];
        fault->loc = state.loc ? state.loc : fault->loc;
        fault->message = arena_format(scratch, "'%s': %s", name, fault->message);
        return STATUS_ERROR;
    }

    Op *op;
    TRY(builder_append_op(builder, scratch, state, (Block *const *)given->regions, &op));
    for (int i = 0; i < op->region_count; i++)
        forget_region(builder, op_body(op, i));
    for (int i = 0; i < given->after_count; i++) {
        PUSH(cx->arena, builder->ordered, (Op *)given->after[i]);
        PUSH(cx->arena, builder->ordered, op);
    }
    step->made = op;
    return STATUS_OK;
}

tensel_op *tensel_builder_op(tensel_builder *builder, const tensel_op_description *description)
{
    return builder_step(add_op, (BuildStep){builder, .given = description});
}

tensel_value *tensel_builder_apply(tensel_builder *builder, const char *name, tensel_value *const *operands, int count)
{
    return tensel_op_result(tensel_builder_op(builder, &(tensel_op_description){name, operands, count}), 0);
}

static Status add_constant(Context *cx, Arena *scratch, void *argument)
{
    BuildStep *step = argument;
    const Attribute *dense;
    TRY(dense_from_public(cx, "stablehlo.constant", *step->types, step->given, &dense));
    Builder end = scope_builder(step->builder, scratch);
    step->made = build_constant(&end, dense);
    return STATUS_OK;
}

tensel_value *tensel_builder_constant(tensel_builder *builder, tensel_type type, const void *data)
{
    return builder_step(add_constant, (BuildStep){builder, .types = &type, .given = data});
}

int tensel_op_result_count(const tensel_op *op)
{
    return op ? ((const Op *)op)->results.count : 0;
}

tensel_value *tensel_op_result(const tensel_op *op, int index)
{
    return index >= 0 && index < tensel_op_result_count(op) ? (tensel_value *)((const Op *)op)->results.at[index]
                                                            : NULL;
}

static Status describe_type(Context *cx, Arena *scratch, void *argument)
{
    (void)scratch;
    BuildStep *step = argument;
    const Type *type = ((const Value *)step->given)->type;
    if (type->kind != TYPE_TENSOR || !type_to_public(cx, type, step->made))
        step->made = NULL;
    return STATUS_OK;
}

bool tensel_builder_type_of(tensel_builder *builder, const tensel_value *value, tensel_type *type)
{
    return value && builder_step(describe_type, (BuildStep){builder, .given = value, .made = type});
}

/* Control dependencies. Ops stand in the order of their making, and those with effects keep it, while the others
 * cannot be told to have run. So a dependency matters only to a custom call that does not declare an effect. */

typedef struct {
    Arena *arena;
    VECTOR(Op *) found;
    Map seen;
} Search;

static Status reach(void *argument, Op *op)
{
    Search *search = argument;
    if (op && !map_get(&search->seen, op)) {
        map_put(search->arena, &search->seen, op, op);
        PUSH(search->arena, search->found, op);
    }
    return STATUS_OK;
}

void apply_control_dependencies(const tensel_builder *builder, Arena *scratch)
{
    Context *cx = builder->model.owner.cx;
    Search search = {scratch};
    for (int i = 0; i < builder->ordered.count; i++)
        if (builder->ordered.at[i | 1]->block) /* else it went with an aborted loop or an unused region */
            reach(&search, builder->ordered.at[i]);
    for (int i = 0; i < search.found.count; i++) {
        Op *op = search.found.at[i];
        if (op->kind == OP_CUSTOM_CALL)
            op_set_attribute(cx, op, "has_side_effect", attribute_bool(cx, true));
        if (op->kind == OP_CALL || op->kind == OP_COMPOSITE)
            reach(&search, symbol_find(op, op_string(op, op->kind == OP_CALL ? "callee" : "decomposition")));
        for (int j = 0; j < op->operands.count; j++)
            reach(&search, op_operand(op, j)->op);
        op_walk(op, reach, &search);
    }
}
