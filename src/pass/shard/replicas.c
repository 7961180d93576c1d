/* Replicas that take and give different values, as those of pmap do. */
#include "pass/lower/lowering.h"
#include "pass/shape/signature.h"
#include "pass/shard/shard.h"

static bool can_be_stacked(Values values)
{
    for (int i = 0; i < values.count; i++)
        if (values.at[i]->type->kind != TYPE_TENSOR || !type_is_plain(values.at[i]->type) ||
            value_rank(values.at[i]) == MAX_RANK)
            return false;
    return true;
}

Status spread_over_replicas(Context *cx, Arena *scratch, Op *function)
{
    GridPlace grid;
    TRY(declared_grid(cx, op_parent(function), &grid));
    Block *body = op_body(function, 0);
    if (!body || body->next || body->last->kind != OP_FUNC_RETURN || !can_be_stacked(body->arguments) ||
        !can_be_stacked(body->last->operands))
        return op_error(cx, function,
                        "must take and give tensors of static shapes to be given a value for each replica");

    Builder builder = {cx, scratch};
    builder_move_before(&builder, body->first);
    Value *id = build_value(&builder, OP_REPLICA_ID, NO_VALUES, type_scalar(cx, type_integer(cx, 32, UNSIGNED)), NULL);
    for (int count = body->arguments.count; count > 0; count--) {
        Value *own = body->arguments.at[0];
        const Type *stack =
            type_tensor(cx, dims_join(scratch, DIMS(grid.replicas), value_shape(own)), own->type->element);
        value_replace_uses(own, build_read_entry(&builder, block_add_argument(cx, body, stack, own->loc), 0, id));
        block_erase_argument(body, 0);
    }
    builder_move_before(&builder, body->last);
    Dims all = dims_range(scratch, 0, (int)grid.replicas);
    for (int i = 0; i < body->last->operands.count; i++) {
        Value *own = op_operand(body->last, i);
        own = build_reshape(&builder, own, dims_join(scratch, DIMS(1), value_shape(own)));
        op_set_operand(body->last, i,
                       op_result(build_collective(&builder, OP_ALL_GATHER, own, 0, all, all.count, false)));
    }
    update_signature(cx, scratch, function);
    return STATUS_OK;
}
