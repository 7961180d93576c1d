/* Random loops, branches and calls. */
#include "codegen/random/generator.h"

enum { MOST_CARRIES = 5 };

/* What to go back to when a region ends. */
typedef struct {
    Builder builder;
    int pool_count;
} Scope;

static Scope enter_region(Generator *generator, Op *op, int region, Types arguments)
{
    Scope outer = {*generator->builder, generator->pool.count};
    Block *block = build_block(generator->builder, op, region, arguments);
    *generator->builder = builder_at_end(generator->builder, block);
    generator->depth++;
    return outer;
}

static void leave_region(Generator *generator, Scope outer, OpKind terminator, Values results)
{
    build_op(generator->builder, terminator, results, NO_TYPES, NULL, 0);
    *generator->builder = outer.builder;
    generator->pool.count = outer.pool_count;
    generator->depth--;
}

/* Takes some steps, and gives `checksum` plus the elements of all that they leave unused, so that none is dead. */
static Value *take_checked_steps(Generator *generator, Value *checksum)
{
    Builder *builder = generator->builder;
    int first = generator->pool.count;
    for (int64_t count = between(generator, 0, 3); count > 0; count--)
        take_step(generator);
    for (int i = first; i < generator->pool.count; i++) {
        Value *value = generator->pool.at[i];
        if (value->uses)
            continue;
        if (type_is_complex(value->type))
            value = build_unary(builder, OP_REAL, value);
        value = build_convert(builder, value, plain_i32(generator));
        /* Weighted by place, so that elements in the wrong order show. */
        if (!one_in(generator, 4)) {
            const Type *flat = shaped(generator, DIMS(type_element_count(value->type)), value->type->element);
            Value *places = build_iota(builder, flat, 0), *odd = build_binary(builder, OP_ADD, places, places);
            odd = build_binary(builder, OP_ADD, odd, splat_like(generator, odd, 1));
            value = build_binary(builder, OP_MULTIPLY, value, build_reshape(builder, odd, value_shape(value)));
        }
        Value *zero = splat_like(generator, checksum, 0);
        checksum = build_binary(
            builder, OP_ADD, checksum,
            build_reduce(builder, OP_ADD, value, zero, dims_range(generator->arena, 0, value_rank(value))));
    }
    return checksum;
}

static Value *next_carry(Generator *generator, Values carries, Value *const *next, int number)
{
    Value *own = carries.at[number];
    int64_t other = between(generator, 2, carries.count - 1);
    if (carries.at[other]->type == own->type && one_in(generator, 2))
        return other < number && one_in(generator, 3) ? next[other] : carries.at[other];
    if (one_in(generator, 3))
        return any_update_of(generator, own);
    if (one_in(generator, 3))
        return value_like(generator, own);
    Value *turned = build_reverse(generator->builder, own,
                                  any_axes(generator, value_rank(own), (int)between(generator, 0, value_rank(own))));
    return build_binary(generator->builder, OP_ADD, turned, made_small(generator, value_like(generator, own)));
}

/* The first two carries are a counter and a checksum. */
void add_while(Generator *generator)
{
    Builder *builder = generator->builder;
    const Type *counter = shaped(generator, NO_DIMS, plain_i32(generator));
    Value *initial[2 + MOST_CARRIES], *next[2 + MOST_CARRIES];
    initial[0] = initial[1] = build_splat(builder, counter, 0);
    int count = 2 + (int)between(generator, 1, MOST_CARRIES);
    for (int i = 2; i < count; i++)
        initial[i] = made_small(generator, i > 2 && one_in(generator, 2) ? value_like(generator, initial[i - 1])
                                                                         : any_value(generator));
    int32_t *trips = NEW(generator->arena, int32_t);
    *trips = (int32_t)between(generator, 0, generator->budget > 2000 ? 2 : 5);
    Value *limit = value_with_data(generator, counter, trips);
    /* A hostile argument must not make it endless. */
    if (!limit->op)
        limit = build_binary(builder, OP_MINIMUM, limit, splat_like(generator, limit, *trips + 1));
    Types types = values_types(generator->arena, (Values){initial, count});
    Op *loop = build_op(builder, OP_WHILE, (Values){initial, count}, types, NULL, 2);

    Scope outer = enter_region(generator, loop, 0, types);
    leave_region(generator, outer, OP_RETURN,
                 VALUES(build_compare(builder, "LT", builder->block->arguments.at[0], limit)));

    outer = enter_region(generator, loop, 1, types);
    Values carries = builder->block->arguments;
    Value *outer_counter = generator->counter;
    generator->counter = carries.at[0];
    offer(generator, carries.at[0]);
    for (int i = 2; i < count; i++)
        offer(generator, type_is_integer(types.at[i]) ? carries.at[i] : mark_small(generator, carries.at[i]));
    next[1] = take_checked_steps(generator, carries.at[1]);
    for (int i = 2; i < count; i++)
        next[i] = made_small(generator, next_carry(generator, carries, next, i));
    next[0] = build_binary(builder, OP_ADD, carries.at[0], build_splat(builder, counter, 1));
    leave_region(generator, outer, OP_RETURN, (Values){next, count});
    generator->counter = outer_counter;
    for (int i = 1; i < count; i++)
        offer(generator, loop->results.at[i]);
}

void add_branches(Generator *generator)
{
    bool is_case = one_in(generator, 2);
    int branch_count = is_case ? (int)between(generator, 1, 4) : 2;
    Value *choice = is_case ? any_indices(generator, NO_DIMS, plain_i32(generator), branch_count - 1)
                            : value_of(generator, NO_DIMS, type_bool(generator->cx));
    Value *checksum = value_of(generator, NO_DIMS, plain_i32(generator));
    Value *first = any_value(generator), *second = any_value(generator);
    Op *op = build_op(generator->builder, is_case ? OP_CASE : OP_IF, VALUES(choice),
                      TYPES(checksum->type, first->type, second->type), NULL, branch_count);
    for (int branch = 0; branch < branch_count; branch++) {
        Scope outer = enter_region(generator, op, branch, NO_TYPES);
        Value *results[3] = {take_checked_steps(generator, checksum)};
        results[1] = one_in(generator, 3) ? any_update_of(generator, first) : value_like(generator, first);
        results[2] = one_in(generator, 3) ? second : value_like(generator, second);
        leave_region(generator, outer, OP_RETURN, (Values){results, COUNT_OF(results)});
    }
    for (int i = 0; i < op->results.count; i++)
        offer(generator, op->results.at[i]);
}

static Status use_arguments(void *arguments, Op *op)
{
    for (int i = 0; i < op->operands.count; i++)
        if (map_get(arguments, op_operand(op, i)))
            op_set_operand(op, i, map_get(arguments, op_operand(op, i)));
    return STATUS_OK;
}

/* The body is made as a region that captures what it likes; what it has captured then becomes its arguments. */
void add_call(Generator *generator)
{
    Context *cx = generator->cx;
    Arena *arena = generator->arena;
    Value *checksum = value_of(generator, NO_DIMS, plain_i32(generator)), *x = any_value(generator);
    const char *name = arena_format(arena, "callee%d", generator->function_count++);
    bool is_kept = generator->kind != PROGRAM_OF_ALL_OPS || one_in(generator, 3);
    Builder top = builder_at_end(generator->builder, op_body(generator->program->module, 0));
    Op *callee = build_op(&top, OP_FUNC, NO_VALUES, NO_TYPES,
                          attribute_dictionary(cx, FIELDS({"sym_name", attribute_string(cx, name)},
                                                          {"sym_visibility", attribute_string(cx, "private")},
                                                          {"no_inline", is_kept ? attribute_unit(cx) : NULL})),
                          1);
    Scope outer = enter_region(generator, callee, 0, NO_TYPES);
    Value *results[3] = {take_checked_steps(generator, checksum)};
    results[1] = one_in(generator, 2) ? any_update_of(generator, x) : value_like(generator, x);
    results[2] = one_in(generator, 2) ? x : results[1];
    leave_region(generator, outer, OP_FUNC_RETURN, (Values){results, COUNT_OF(results)});

    Values captures = op_captures(arena, callee);
    Map arguments = {0};
    for (int i = 0; i < captures.count; i++)
        map_put(arena, &arguments, captures.at[i],
                block_add_argument(cx, op_body(callee, 0), captures.at[i]->type, NULL));
    (void)op_walk(callee, use_arguments, &arguments);
    Types types = values_types(arena, (Values){results, COUNT_OF(results)});
    op_set_attribute(cx, callee, "function_type",
                     attribute_type(cx, type_function(cx, values_types(arena, captures), types)));
    if (!is_kept && one_in(generator, 8))
        return; /* a function that nothing calls */
    bool is_composite = !is_kept && one_in(generator, 2);
    const char *fields = is_composite ? "name = \"random.steps\", decomposition" : "callee";
    Op *call = build_op(generator->builder, is_composite ? OP_COMPOSITE : OP_CALL, captures, types,
                        parsed(generator, "{%s = @%s}", fields, name), 0);
    for (int i = 0; i < call->results.count; i++)
        offer(generator, call->results.at[i]);
}
