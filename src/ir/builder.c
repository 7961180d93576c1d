#include "ir/builder.h"

void builder_move_before(Builder *builder, Op *op)
{
    builder->block = op->block;
    builder->before = op;
    builder->loc = op->loc;
    builder->position = op->position;
}

Builder builder_at_end(const Builder *builder, Block *block)
{
    Builder inner = *builder;
    inner.block = block;
    inner.before = NULL;
    return inner;
}

static Status announce(void *user, Op *op)
{
    Builder *builder = user;
    builder->on_insert(builder->listener, op);
    return STATUS_OK;
}

Op *builder_insert(Builder *builder, Op *op)
{
    op_insert(op, builder->block, builder->before);
    if (builder->on_insert) {
        op_walk(op, announce, builder);
        announce(builder, op);
    }
    return op;
}

Op *build_op(Builder *builder, int kind, Values operands, Types results, const Attribute *attributes, int region_count)
{
    Op *op = op_create(builder->cx, &(OpState){kind, NULL, builder->loc, operands, results, attributes, region_count});
    op->position = builder->position;
    return builder_insert(builder, op);
}

Value *build_value(Builder *builder, int kind, Values operands, const Type *result, const Attribute *attributes)
{
    return op_result(build_op(builder, kind, operands, TYPES(result), attributes, 0));
}

Block *build_block(Builder *builder, Op *op, int region, Types arguments)
{
    Block *block = block_new(builder->cx, &op->regions[region]);
    for (int i = 0; i < arguments.count; i++)
        block_add_argument(builder->cx, block, arguments.at[i], builder->loc);
    return block;
}

Values build_inlined(Builder *builder, const Block *block, Values arguments)
{
    Map mapping = {0};
    for (int i = 0; i < arguments.count; i++)
        map_put(builder->scratch, &mapping, block->arguments.at[i], arguments.at[i]);
    for (const Op *op = block->first; op != block->last; op = op->next)
        builder_insert(builder, op_clone(builder->cx, op, builder->scratch, &mapping));

    Values passed = block->last->operands;
    Values results = {NEW_ARRAY(builder->scratch, Value *, passed.count), passed.count};
    for (int i = 0; i < passed.count; i++) {
        Value *copy = map_get(&mapping, passed.at[i]);
        results.at[i] = copy ? copy : passed.at[i];
    }
    return results;
}

Values build_moved(Builder *builder, Block *block)
{
    while (block->first != block->last)
        builder_insert(builder, block->first);
    return block->last->operands;
}

Values values_new(Builder *builder, int count)
{
    return (Values){NEW_ARRAY(builder->scratch, Value *, count), count};
}

Values values_copy(Builder *builder, Values values)
{
    return values_join(builder, values, NO_VALUES);
}

Values values_join(Builder *builder, Values first, Values second)
{
    Values joined = values_new(builder, first.count + second.count);
    for (int i = 0; i < joined.count; i++)
        joined.at[i] = i < first.count ? first.at[i] : second.at[i - first.count];
    return joined;
}
