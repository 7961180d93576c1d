/* Loops with a known number of trips, and the entries of tensors that they step through. */
#include "pass/lower/lowering.h"

CountedLoop counted_loop_begin(Builder *builder, int64_t count, Values initial)
{
    const Type *scalar = type_scalar(builder->cx, type_i64(builder->cx));
    Values operands = values_join(builder, VALUES(build_splat_integer(builder, scalar, 0)), initial);
    Types types = values_types(builder->scratch, operands);
    Op *op = build_op(builder, OP_WHILE, operands, types, NULL, 2);

    Builder test = builder_at_end(builder, build_block(builder, op, 0, types));
    Value *limit = build_splat_integer(&test, scalar, count);
    build_return(&test, VALUES(build_compare(&test, "LT", test.block->arguments.at[0], limit)));

    Block *body = build_block(builder, op, 1, types);
    return (CountedLoop){op, builder_at_end(builder, body), body->arguments.at[0],
                         values_range(body->arguments, 1, initial.count)};
}

void counted_loop_while_first(const CountedLoop *loop)
{
    Block *test = op_body(loop->op, 0);
    Builder builder = loop->body;
    builder_move_before(&builder, test->last);
    op_set_operand(test->last, 0, build_binary(&builder, OP_AND, op_operand(test->last, 0), test->arguments.at[1]));
}

Values counted_loop_end(CountedLoop *loop, Values next)
{
    Builder *body = &loop->body;
    Value *counter = build_binary(body, OP_ADD, loop->counter, build_splat_integer(body, loop->counter->type, 1));
    build_return(body, values_join(body, VALUES(counter), next));
    return values_range(loop->op->results, 1, next.count);
}

static Values entry_start(Builder *builder, const Value *x, int axis, Value *index)
{
    Values start = values_new(builder, value_rank(x));
    for (int i = 0; i < start.count; i++)
        start.at[i] = i == axis ? index : build_splat_integer(builder, index->type, 0);
    return start;
}

Value *build_read_entry(Builder *builder, Value *x, int axis, Value *index)
{
    Dims sizes = dims_with(builder->scratch, value_shape(x), axis, 1);
    Value *entry = build_dynamic_slice(builder, x, entry_start(builder, x, axis, index), sizes);
    return build_reshape(builder, entry, dims_without(builder->scratch, sizes, axis));
}

Value *build_write_entry(Builder *builder, Value *x, int axis, Value *index, Value *entry)
{
    Value *update = build_reshape(builder, entry, dims_with(builder->scratch, value_shape(x), axis, 1));
    return build_dynamic_update_slice(builder, x, update, entry_start(builder, x, axis, index));
}
