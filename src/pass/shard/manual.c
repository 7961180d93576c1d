/* Where a program goes over from whole tensors to each device's own part of them, and back: slices and gathers. */
#include <string.h>

#include "ir/spelling.h"
#include "pass/lower/lowering.h"
#include "pass/shape/signature.h"
#include "pass/shard/shard.h"
#include "pass/shard/tiling.h"

typedef struct {
    Builder builder;
    Op *module;
    const Op *op; /* for messages */
} Sharder;

Op *build_collective(Builder *builder, int kind, Value *x, int axis, Dims groups, int group_size, bool global)
{
    Context *cx = builder->cx;
    Dims shape = dims_copy(builder->scratch, value_shape(x));
    if (shape.at[axis] != DYNAMIC)
        shape.at[axis] = kind == OP_ALL_GATHER ? shape.at[axis] * group_size : shape.at[axis] / group_size;
    const Type *matrix = type_tensor(cx, DIMS(groups.count / group_size, group_size), type_i64(cx));
    const Attribute *channel = attribute_record(
        cx, "stablehlo.channel_handle", FIELDS({"handle", attribute_i64(cx, 1)}, {"type", attribute_i64(cx, 0)}));
    const Attribute *attributes = attribute_dictionary(
        cx, FIELDS({kind == OP_ALL_GATHER ? "all_gather_dim" : "scatter_dimension", attribute_i64(cx, axis)},
                   {"replica_groups", attribute_dense(cx, matrix, dims_copy(cx->arena, groups).at)},
                   {"channel_handle", global ? channel : NULL},
                   {"use_global_device_ids", global ? attribute_unit(cx) : NULL}));
    return build_op(builder, kind, VALUES(x), TYPES(type_tensor(cx, shape, x->type->element)), attributes,
                    kind != OP_ALL_GATHER);
}

/* Among the devices whose tiles differ along this axis alone. */
static Op *build_along(Sharder *sharder, int kind, Value *x, Tiling tiling, int axis)
{
    Arena *scratch = sharder->builder.scratch;
    Dims order = dims_appended(scratch, dims_complement(scratch, tiling.shape.count, DIMS(axis)), axis);
    Dims groups = permuted_array(scratch, tiling.devices, tiling.shape, order);
    return build_collective(&sharder->builder, kind, x, axis, groups, (int)tiling.shape.at[axis], true);
}

static Value *own_slice(Sharder *sharder, Value *x, Tiling tiling, Dims sizes)
{
    Builder *builder = &sharder->builder;
    Context *cx = builder->cx;
    Value *id = build_value(builder, OP_PARTITION_ID, NO_VALUES, type_scalar(cx, type_integer(cx, 32, UNSIGNED)), NULL);
    Dims strides = dims_strides(builder->scratch, tiling.shape),
         starts = dims_new(builder->scratch, tiling.devices.count);
    Values start = values_new(builder, sizes.count);
    for (int axis = 0; axis < sizes.count; axis++) {
        for (int place = 0; place < starts.count; place++)
            starts.at[tiling.devices.at[place]] = place / strides.at[axis] % tiling.shape.at[axis] * sizes.at[axis];
        start.at[axis] = build_read_entry(builder, build_integers(builder, starts, type_i64(cx)), 0, id);
    }
    return build_dynamic_slice(builder, x, start, sizes);
}

/* A slice needs sizes. Where they are open, a scatter of equal tensors that keeps the first does the same. */
static Value *own_part(Sharder *sharder, Value *x, Tiling tiling, const Type *part)
{
    if (dims_product(tiling.shape) == tiling.shape.at[tiling.shape.count - 1])
        return x;
    if (type_is_static(part))
        return own_slice(sharder, x, tiling, part->shape);
    const Type *scalar = type_scalar(sharder->builder.cx, x->type->element);
    for (int axis = 0; axis < part->shape.count; axis++) {
        if (tiling.shape.at[axis] == 1)
            continue;
        Op *scatter = build_along(sharder, OP_REDUCE_SCATTER, x, tiling, axis);
        Builder body =
            builder_at_end(&sharder->builder, build_block(&sharder->builder, scatter, 0, TYPES(scalar, scalar)));
        build_return(&body, VALUES(body.block->arguments.at[0]));
        x = op_result(scatter);
    }
    return x;
}

static Value *whole(Sharder *sharder, Value *part, Tiling tiling)
{
    for (int axis = 0; axis + 1 < tiling.shape.count; axis++)
        if (tiling.shape.at[axis] > 1)
            part = op_result(build_along(sharder, OP_ALL_GATHER, part, tiling, axis));
    return part;
}

/* A module that does not say how many partitions it has takes that from its first sharding. */
static Status check_tiling(Sharder *sharder, Tiling tiling, const Type *global, const Type *part)
{
    Context *cx = sharder->builder.cx;
    bool fits = global->kind == TYPE_TENSOR && part->kind == TYPE_TENSOR && global->element == part->element &&
                global->shape.count == part->shape.count && global->shape.count + 1 == tiling.shape.count;
    for (int axis = 0; fits && axis < global->shape.count; axis++) {
        int64_t size = global->shape.at[axis], tiles = tiling.shape.at[axis];
        fits = size == DYNAMIC ? part->shape.at[axis] == DYNAMIC
                               : size % tiles == 0 && part->shape.at[axis] == size / tiles;
    }
    if (!fits && !(global == part && global->kind == TYPE_TOKEN))
        return op_error(cx, sharder->op, "cannot cut %s into %s tiles of %s", type_text(cx, global),
                        dims_text(sharder->builder.scratch, dims_part(tiling.shape, 0, tiling.shape.count - 1)),
                        type_text(cx, part));
    if (tiling.devices.count == 1)
        return STATUS_OK;
    if (!op_attribute(sharder->module, "mhlo.num_partitions"))
        op_set_attribute(cx, sharder->module, "mhlo.num_partitions", attribute_i32(cx, tiling.devices.count));
    GridPlace grid;
    TRY(declared_grid(cx, sharder->module, &grid));
    if (grid.replicas != 1 || grid.partitions != tiling.devices.count)
        return op_error(cx, sharder->op,
                        "is sharded over %d devices, but the module has %" PRId64 " replicas of %" PRId64 " partitions",
                        tiling.devices.count, grid.replicas, grid.partitions);
    return STATUS_OK;
}

static Status lower_computation(Sharder *sharder, Op *op)
{
    Context *cx = sharder->builder.cx;
    Arena *scratch = sharder->builder.scratch;
    const Block *body = op_body(op, 0);
    if (!body || body->next || body->arguments.count != op->operands.count || !body->last ||
        body->last->kind != OP_SDY_RETURN || body->last->operands.count != op->results.count)
        return op_error(cx, op, "needs one block that takes each operand and returns each result");
    Tiling *inputs = NEW_ARRAY(scratch, Tiling, op->operands.count),
           *outputs = NEW_ARRAY(scratch, Tiling, op->results.count);
    TRY(shardy_tilings(cx, scratch, op, "in_shardings", op->operands, inputs));
    TRY(shardy_tilings(cx, scratch, op, "out_shardings", op->results, outputs));
    Values parts = values_new(&sharder->builder, op->operands.count);
    for (int i = 0; i < parts.count; i++) {
        TRY(check_tiling(sharder, inputs[i], op_operand(op, i)->type, body->arguments.at[i]->type));
        parts.at[i] = own_part(sharder, op_operand(op, i), inputs[i], body->arguments.at[i]->type);
    }
    parts = build_inlined(&sharder->builder, body, parts);
    for (int i = 0; i < parts.count; i++) {
        TRY(check_tiling(sharder, outputs[i], op->results.at[i]->type, parts.at[i]->type));
        value_replace_uses(op->results.at[i], whole(sharder, parts.at[i], outputs[i]));
    }
    return STATUS_OK;
}

/* On the way in, the sharding is that of the annotation before the call. */
static Status lower_border(Sharder *sharder, Op *op, bool enters)
{
    if (op->operands.count != 1 || op->results.count != 1 || (enters && !op_operand(op, 0)->op))
        return op_error(sharder->builder.cx, op, "must take one value that has a sharding, and give one");
    Value *from = op_operand(op, 0), *to = op_result(op);
    Tiling tiling;
    TRY(hlo_tiling(sharder->builder.cx, sharder->builder.scratch, enters ? from->op : op, value_rank(from), &tiling));
    TRY(check_tiling(sharder, tiling, (enters ? from : to)->type, (enters ? to : from)->type));
    value_replace_uses(to, enters ? own_part(sharder, from, tiling, to->type) : whole(sharder, from, tiling));
    return STATUS_OK;
}

static Status lower_op(void *user, Op *op)
{
    Sharder *sharder = user;
    const char *target = op->kind == OP_CUSTOM_CALL ? op_string(op, "call_target_name") : "";
    bool enters = strcmp(target, "SPMDFullToShardShape") == 0;
    if (op->kind != OP_SDY_MANUAL_COMPUTATION && !enters && strcmp(target, "SPMDShardToFullShape") != 0)
        return STATUS_OK;
    sharder->op = op;
    builder_move_before(&sharder->builder, op);
    TRY(op->kind == OP_CUSTOM_CALL ? lower_border(sharder, op, enters) : lower_computation(sharder, op));
    op_erase(op);
    return STATUS_OK;
}

Status lower_manual_sharding(Context *cx, Op *module, const char *options)
{
    (void)options;
    Sharder sharder = {{cx, arena_new(cx->heap)}, module};
    Status status = op_walk(module, lower_op, &sharder);
    arena_free(sharder.builder.scratch);
    return status;
}
