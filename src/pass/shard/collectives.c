/* Every collective is an exchange of bytes with ordinary ops around it, so that its arithmetic is generated like any
 * other, and is done in the order of the group on whatever carries the bytes. */
#include "dialect/stablehlo/custom_call.h"
#include "pass/lower/lowering.h"
#include "pass/shard/shard.h"

/* From this size it pays for each member to reduce only its share, at the price of a second exchange. */
enum { LEAST_SHARED_BYTES = 64 << 10 };

typedef struct {
    Builder builder;
    GridPlace grid;
    const Op *op;
    /* The op's groups: a row for each device, its place in that row, and how many are in use. */
    Dims members, places, sizes;
    int width;
} Collective;

bool op_is_exchange(const Op *op)
{
    return is_custom_call_to(op, EXCHANGE_TARGET);
}

static Dims for_each_device(const Collective *collective, int64_t value)
{
    return dims_filled(collective->builder.scratch, (int)grid_size(collective->grid), value);
}

/* The parts have the shape `part`, and the result a first axis before that. */
static Value *exchange(Collective *collective, Value *x, Dims part, Dims sources, Dims parts)
{
    Context *cx = collective->builder.cx;
    Dims shape = dims_join(collective->builder.scratch, DIMS(sources.count / parts.count), part);
    return build_value(&collective->builder, OP_CUSTOM_CALL, VALUES(x), type_tensor(cx, shape, x->type->element),
                       attribute_dictionary(cx, FIELDS({"call_target_name", attribute_string(cx, EXCHANGE_TARGET)},
                                                       {"has_side_effect", attribute_bool(cx, true)},
                                                       {"collective", attribute_string(cx, collective->op->name)},
                                                       {"sources", attribute_dims(cx, sources)},
                                                       {"parts", attribute_dims(cx, parts)})));
}

/* This device's entry of a table, which it takes from itself. */
static Value *own_entry(Collective *collective, Dims table, const Type *element)
{
    Dims devices = dims_range(collective->builder.scratch, 0, table.count);
    return build_reshape(
        &collective->builder,
        exchange(collective, build_integers(&collective->builder, table, element), NO_DIMS, devices, devices), NO_DIMS);
}

static Value *from_one(Collective *collective, Value *x, Dims sources)
{
    return build_reshape(&collective->builder,
                         exchange(collective, x, value_shape(x), sources, for_each_device(collective, 0)),
                         value_shape(x));
}

/* Every member's `x`, along a new first axis. */
static Value *stacked(Collective *collective, Value *x)
{
    return exchange(collective, x, value_shape(x), collective->members, for_each_device(collective, 0));
}

/* The same of this device's share along `axis`. */
static Value *stacked_shares(Collective *collective, Value *x, int axis)
{
    Arena *scratch = collective->builder.scratch;
    Dims share = dims_copy(scratch, value_shape(x));
    share.at[axis] /= collective->width;
    int64_t outer = dims_product_between(share, 0, axis), inner = dims_product_between(share, axis, share.count);
    x = build_reshape(&collective->builder, x, DIMS(outer, collective->width, inner));
    return exchange(collective, build_transpose(&collective->builder, x, DIMS(1, 0, 2)), share, collective->members,
                    collective->places);
}

/* The entries of a stack, one after another along their `axis`. */
static Value *joined(Collective *collective, Value *stack, int axis)
{
    Dims shape = dims_without(collective->builder.scratch, value_shape(stack), 0);
    int64_t outer = dims_product_between(shape, 0, axis), inner = dims_product_between(shape, axis, shape.count);
    stack = build_reshape(&collective->builder, stack, DIMS(collective->width, outer, inner));
    shape.at[axis] *= collective->width;
    return build_reshape(&collective->builder, build_transpose(&collective->builder, stack, DIMS(1, 0, 2)), shape);
}

static Value *entry_of(Collective *collective, Value *stack, int64_t index)
{
    Value *entry = build_entries(&collective->builder, stack, 0, index, 1, 1);
    return build_reshape(&collective->builder, entry, dims_without(collective->builder.scratch, value_shape(stack), 0));
}

static Value *select_whole(Collective *collective, Value *condition, Value *on_true, Value *on_false)
{
    return build_select(&collective->builder,
                        build_broadcast(&collective->builder, condition, value_shape(on_true), NO_DIMS), on_true,
                        on_false);
}

static Value *reduced(Collective *collective, Value *stack)
{
    Builder *builder = &collective->builder;
    const Block *body = op_body(collective->op, 0);
    stack = build_convert(builder, stack, body->arguments.at[0]->type->element);
    Value *total = entry_of(collective, stack, 0);
    Value *size = dims_all(collective->sizes, collective->width)
                      ? NULL
                      : own_entry(collective, collective->sizes, type_i32(builder->cx));
    for (int i = 1; i < collective->width; i++) {
        Value *next = build_mapped(builder, body, VALUES(total, entry_of(collective, stack, i))).at[0];
        total = size ? select_whole(collective,
                                    build_compare(builder, "GT", size, build_splat_integer(builder, size->type, i)),
                                    next, total)
                     : next;
    }
    return total;
}

static Value *all_reduced(Collective *collective, Value *x)
{
    Builder *builder = &collective->builder;
    if (collective->width <= 2 || type_bytes(x->type) < LEAST_SHARED_BYTES ||
        !dims_all(collective->sizes, collective->width))
        return reduced(collective, stacked(collective, x));
    int64_t count = type_element_count(x->type),
            padding = (collective->width - count % collective->width) % collective->width;
    Value *zero = build_scalar(builder, x->type->element, 0);
    Value *flat = build_pad(builder, build_reshape(builder, x, DIMS(count)), zero, DIMS(0), DIMS(padding), NO_DIMS);
    Value *total = joined(collective, stacked(collective, reduced(collective, stacked_shares(collective, flat, 0))), 0);
    return build_reshape(builder, build_slice(builder, total, DIMS(0), DIMS(count), NO_DIMS), value_shape(x));
}

/* The place in the group that one more operand gives for a result; NULL if the root is simply the first. */
static Value *dynamic_root(Collective *collective, int result)
{
    int count = collective->op->results.count;
    if (collective->op->operands.count == count)
        return NULL;
    Value *roots = op_operand(collective->op, count);
    return entry_of(collective, build_reshape(&collective->builder, roots, DIMS(type_element_count(roots->type))),
                    result);
}

static Value *broadcast_from_root(Collective *collective, Value *x, Value *root)
{
    if (root)
        return build_read_entry(&collective->builder, stacked(collective, x), 0, root);
    Dims firsts = for_each_device(collective, 0);
    for (int device = 0; device < firsts.count; device++)
        firsts.at[device] = collective->members.at[(int64_t)device * collective->width];
    return from_one(collective, x, firsts);
}

static Value *reduce_to_root(Collective *collective, Value *x, Value *root)
{
    Builder *builder = &collective->builder;
    Value *total = all_reduced(collective, x);
    Value *place = own_entry(collective, collective->places, root ? root->type->element : type_i32(builder->cx));
    Value *is_root = build_compare(builder, "EQ", place, root ? root : build_splat(builder, place->type, 0));
    return select_whole(collective, is_root, total, build_splat(builder, total->type, 0));
}

static Value *lower_result(Collective *collective, int result)
{
    const Op *op = collective->op;
    Value *x = op_operand(op, result);
    switch (op->kind) {
    case OP_ALL_GATHER: return joined(collective, stacked(collective, x), (int)op_integer(op, "all_gather_dim", 0));
    case OP_ALL_REDUCE: return all_reduced(collective, x);
    case OP_ALL_TO_ALL:
        return joined(collective, stacked_shares(collective, x, (int)op_integer(op, "split_dimension", 0)),
                      (int)op_integer(op, "concat_dimension", 0));
    case OP_COLLECTIVE_BROADCAST: return broadcast_from_root(collective, x, dynamic_root(collective, result));
    case OP_COLLECTIVE_REDUCE: return reduce_to_root(collective, x, dynamic_root(collective, result));
    case OP_COLLECTIVE_PERMUTE: return from_one(collective, x, collective->members);
    default: return reduced(collective, stacked_shares(collective, x, (int)op_integer(op, "scatter_dimension", 0)));
    }
}

/* A permutation's row has the one device that it takes from. */
static Status read_members(Collective *collective)
{
    Context *cx = collective->builder.cx;
    Arena *scratch = collective->builder.scratch;
    collective->places = for_each_device(collective, 0);
    collective->sizes = for_each_device(collective, 0);
    collective->width = 1;
    Dims *groups = NEW_ARRAY(scratch, Dims, collective->places.count);
    for (GridPlace place = collective->grid; place.self < collective->places.count; place.self++) {
        Dims *group = &groups[place.self];
        *group = dims_new(scratch, 1);
        TRY(collective->op->kind == OP_COLLECTIVE_PERMUTE
                ? own_partner(cx, scratch, collective->op, place, PAIR_TARGET, group->at)
                : own_group(cx, scratch, collective->op, place, group));
        collective->places.at[place.self] = dims_find(*group, place.self);
        collective->sizes.at[place.self] = group->count;
        collective->width = (int)max64(collective->width, group->count);
    }
    collective->members = dims_filled(scratch, collective->places.count * collective->width, -1);
    for (int device = 0; device < collective->places.count; device++)
        for (int i = 0; i < groups[device].count; i++)
            collective->members.at[device * collective->width + i] = groups[device].at[i];
    return STATUS_OK;
}

/* The verifier cannot check these, as it does not know how large a group of all devices is. */
static Status check_sizes(const Collective *collective, int result)
{
    const Op *op = collective->op;
    const char *split = op->kind == OP_ALL_TO_ALL       ? "split_dimension"
                        : op->kind == OP_REDUCE_SCATTER ? "scatter_dimension"
                                                        : NULL;
    const char *join = op->kind == OP_ALL_TO_ALL   ? "concat_dimension"
                       : op->kind == OP_ALL_GATHER ? "all_gather_dim"
                                                   : NULL;
    Dims shape = dims_copy(collective->builder.scratch, value_shape(op_operand(op, result)));
    bool fits = !(split || join) || dims_all(collective->sizes, collective->width);
    if (split) {
        fits &= shape.at[op_integer(op, split, 0)] % collective->width == 0;
        shape.at[op_integer(op, split, 0)] /= collective->width;
    }
    if (join)
        fits &= !__builtin_mul_overflow(shape.at[op_integer(op, join, 0)], collective->width,
                                        &shape.at[op_integer(op, join, 0)]);
    if (op->operands.count > op->results.count)
        fits &= type_element_count(op_operand(op, op->results.count)->type) > result;
    if (!fits || !dims_equal(shape, value_shape(op->results.at[result])))
        return op_error(collective->builder.cx, op, "has shapes that do not fit groups of %d devices",
                        collective->width);
    return STATUS_OK;
}

static Status lower_collective(Collective *collective, Op *op)
{
    if (op->kind == OP_SEND || op->kind == OP_RECV || op_parent(op)->kind == OP_ASYNC_START || !op_is_plain(op) ||
        (op->region_count && !is_elementwise_on_scalars(op_body(op, 0))))
        return grid_size(collective->grid) == 1
                   ? STATUS_OK
                   : op_error(collective->builder.cx, op,
                              "cannot be compiled for several devices in this form; --engine reference may run it");
    if (op->kind == OP_PARTITION_ID || op->kind == OP_REPLICA_ID) {
        Dims ids = for_each_device(collective, 0);
        for (int device = 0; device < ids.count; device++)
            ids.at[device] =
                op->kind == OP_REPLICA_ID ? device / collective->grid.partitions : device % collective->grid.partitions;
        value_replace_uses(op_result(op), own_entry(collective, ids, op_result(op)->type->element));
    } else {
        TRY(read_members(collective));
        for (int i = 0; i < op->results.count; i++) {
            TRY(check_sizes(collective, i));
            value_replace_uses(op->results.at[i], build_convert(&collective->builder, lower_result(collective, i),
                                                                op->results.at[i]->type->element));
        }
    }
    op_erase(op);
    return STATUS_OK;
}

static Status visit(void *user, Op *op)
{
    Collective *collective = user;
    if (op_is_exchange(op))
        return op_error(collective->builder.cx, op, "calls \"%s\", which only the compiler may", EXCHANGE_TARGET);
    if (!op_spans_processes(op))
        return STATUS_OK;
    collective->op = op;
    collective->builder.scratch = arena_new(collective->builder.cx->heap);
    builder_move_before(&collective->builder, op);
    Status status = lower_collective(collective, op);
    arena_free(collective->builder.scratch);
    return status;
}

/* An exchange is over before the next op starts, so there is nothing to wait for. */
static bool finish_at_once(Rewriter *rewriter, Op *start)
{
    FOR_EACH_USE (use, op_result(start))
        if (use->user->kind != OP_ASYNC_DONE)
            return false;
    Values results = build_inlined(&rewriter->builder, op_body(start, 0), start->operands);
    FOR_EACH_USE (use, op_result(start))
        rewriter_replace(rewriter, use->user, results);
    rewriter_erase(rewriter, start);
    return true;
}

Status lower_collectives(Context *cx, Op *module, const char *options)
{
    (void)options;
    static const Pattern pattern = {OP_ASYNC_START, .rewrite = finish_at_once};
    TRY(lower_with_patterns(cx, module, &pattern, 1));
    Collective collective = {{cx}};
    TRY(needed_grid(cx, module, &collective.grid));
    return op_holds_kind(module, OP_RUN_PARALLEL) ? STATUS_OK : op_walk(module, visit, &collective);
}
