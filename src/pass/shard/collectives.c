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

static Dims for_each_device(const Collective *c, int64_t value)
{
    return dims_filled(c->builder.scratch, (int)grid_size(c->grid), value);
}

/* The parts have the shape `part`, and the result a first axis before that. */
static Value *exchange(Collective *c, Value *x, Dims part, Dims sources, Dims parts)
{
    Context *cx = c->builder.cx;
    Dims shape = dims_join(c->builder.scratch, DIMS(sources.count / parts.count), part);
    return build_value(&c->builder, OP_CUSTOM_CALL, VALUES(x), type_tensor(cx, shape, x->type->element),
                       attribute_dictionary(cx, FIELDS({"call_target_name", attribute_string(cx, EXCHANGE_TARGET)},
                                                       {"has_side_effect", attribute_bool(cx, true)},
                                                       {"collective", attribute_string(cx, c->op->name)},
                                                       {"sources", attribute_dims(cx, sources)},
                                                       {"parts", attribute_dims(cx, parts)})));
}

/* This device's entry of a table, which it takes from itself. */
static Value *own_entry(Collective *c, Dims table, const Type *element)
{
    Dims devices = dims_range(c->builder.scratch, 0, table.count);
    return build_reshape(&c->builder,
                         exchange(c, build_integers(&c->builder, table, element), NO_DIMS, devices, devices), NO_DIMS);
}

static Value *from_one(Collective *c, Value *x, Dims sources)
{
    return build_reshape(&c->builder, exchange(c, x, value_shape(x), sources, for_each_device(c, 0)), value_shape(x));
}

/* Every member's `x`, along a new first axis. */
static Value *stacked(Collective *c, Value *x)
{
    return exchange(c, x, value_shape(x), c->members, for_each_device(c, 0));
}

/* The same of this device's share along `axis`. */
static Value *stacked_shares(Collective *c, Value *x, int axis)
{
    Arena *scratch = c->builder.scratch;
    Dims share = dims_copy(scratch, value_shape(x));
    share.at[axis] /= c->width;
    Dims outer = {share.at, axis}, inner = {share.at + axis, share.count - axis};
    x = build_reshape(&c->builder, x, DIMS(dims_product(outer), c->width, dims_product(inner)));
    return exchange(c, build_transpose(&c->builder, x, DIMS(1, 0, 2)), share, c->members, c->places);
}

/* The entries of a stack, one after another along their `axis`. */
static Value *joined(Collective *c, Value *stack, int axis)
{
    Dims shape = dims_without(c->builder.scratch, value_shape(stack), 0);
    Dims outer = {shape.at, axis}, inner = {shape.at + axis, shape.count - axis};
    stack = build_reshape(&c->builder, stack, DIMS(c->width, dims_product(outer), dims_product(inner)));
    shape.at[axis] *= c->width;
    return build_reshape(&c->builder, build_transpose(&c->builder, stack, DIMS(1, 0, 2)), shape);
}

static Value *entry_of(Collective *c, Value *stack, int64_t index)
{
    Value *entry = build_entries(&c->builder, stack, 0, index, 1, 1);
    return build_reshape(&c->builder, entry, dims_without(c->builder.scratch, value_shape(stack), 0));
}

static Value *choose(Collective *c, Value *condition, Value *on_true, Value *on_false)
{
    return build_select(&c->builder, build_broadcast(&c->builder, condition, value_shape(on_true), NO_DIMS), on_true,
                        on_false);
}

static Value *reduced(Collective *c, Value *stack)
{
    Builder *builder = &c->builder;
    const Block *body = op_body(c->op, 0);
    stack = build_convert(builder, stack, body->arguments.at[0]->type->element);
    Value *total = entry_of(c, stack, 0);
    Value *size = dims_all(c->sizes, c->width) ? NULL : own_entry(c, c->sizes, type_i32(builder->cx));
    for (int i = 1; i < c->width; i++) {
        Value *next = build_mapped(builder, body, VALUES(total, entry_of(c, stack, i))).at[0];
        total = size ? choose(c, build_compare(builder, "GT", size, build_splat_integer(builder, size->type, i)), next,
                              total)
                     : next;
    }
    return total;
}

static Value *all_reduced(Collective *c, Value *x)
{
    Builder *builder = &c->builder;
    if (c->width <= 2 || type_bytes(x->type) < LEAST_SHARED_BYTES || !dims_all(c->sizes, c->width))
        return reduced(c, stacked(c, x));
    int64_t count = type_element_count(x->type), padding = (c->width - count % c->width) % c->width;
    Value *zero = build_scalar(builder, x->type->element, 0);
    Value *flat = build_pad(builder, build_reshape(builder, x, DIMS(count)), zero, DIMS(0), DIMS(padding), NO_DIMS);
    Value *total = joined(c, stacked(c, reduced(c, stacked_shares(c, flat, 0))), 0);
    return build_reshape(builder, build_slice(builder, total, DIMS(0), DIMS(count), NO_DIMS), value_shape(x));
}

/* The place in the group that one more operand gives for a result; NULL if the root is simply the first. */
static Value *dynamic_root(Collective *c, int result)
{
    int count = c->op->results.count;
    if (c->op->operands.count == count)
        return NULL;
    Value *roots = op_operand(c->op, count);
    return entry_of(c, build_reshape(&c->builder, roots, DIMS(type_element_count(roots->type))), result);
}

static Value *broadcast_from_root(Collective *c, Value *x, Value *root)
{
    if (root)
        return build_read_entry(&c->builder, stacked(c, x), 0, root);
    Dims firsts = for_each_device(c, 0);
    for (int device = 0; device < firsts.count; device++)
        firsts.at[device] = c->members.at[(int64_t)device * c->width];
    return from_one(c, x, firsts);
}

static Value *reduce_to_root(Collective *c, Value *x, Value *root)
{
    Builder *builder = &c->builder;
    Value *total = all_reduced(c, x);
    Value *place = own_entry(c, c->places, root ? root->type->element : type_i32(builder->cx));
    Value *is_root = build_compare(builder, "EQ", place, root ? root : build_splat(builder, place->type, 0));
    return choose(c, is_root, total, build_splat(builder, total->type, 0));
}

static Value *lower_result(Collective *c, int result)
{
    const Op *op = c->op;
    Value *x = op_operand(op, result);
    switch (op->kind) {
    case OP_ALL_GATHER: return joined(c, stacked(c, x), (int)op_integer(op, "all_gather_dim", 0));
    case OP_ALL_REDUCE: return all_reduced(c, x);
    case OP_ALL_TO_ALL:
        return joined(c, stacked_shares(c, x, (int)op_integer(op, "split_dimension", 0)),
                      (int)op_integer(op, "concat_dimension", 0));
    case OP_COLLECTIVE_BROADCAST: return broadcast_from_root(c, x, dynamic_root(c, result));
    case OP_COLLECTIVE_REDUCE: return reduce_to_root(c, x, dynamic_root(c, result));
    case OP_COLLECTIVE_PERMUTE: return from_one(c, x, c->members);
    default: return reduced(c, stacked_shares(c, x, (int)op_integer(op, "scatter_dimension", 0)));
    }
}

/* A permutation's row has the one device that it takes from. */
static Status read_members(Collective *c)
{
    Context *cx = c->builder.cx;
    Arena *scratch = c->builder.scratch;
    c->places = for_each_device(c, 0);
    c->sizes = for_each_device(c, 0);
    c->width = 1;
    Dims *groups = NEW_ARRAY(scratch, Dims, c->places.count);
    for (GridPlace place = c->grid; place.self < c->places.count; place.self++) {
        Dims *group = &groups[place.self];
        *group = dims_new(scratch, 1);
        TRY(c->op->kind == OP_COLLECTIVE_PERMUTE ? own_partner(cx, scratch, c->op, place, PAIR_TARGET, group->at)
                                                 : own_group(cx, scratch, c->op, place, group));
        c->places.at[place.self] = dims_find(*group, place.self);
        c->sizes.at[place.self] = group->count;
        c->width = (int)max64(c->width, group->count);
    }
    c->members = dims_filled(scratch, c->places.count * c->width, -1);
    for (int device = 0; device < c->places.count; device++)
        for (int i = 0; i < groups[device].count; i++)
            c->members.at[device * c->width + i] = groups[device].at[i];
    return STATUS_OK;
}

/* The verifier cannot check these, as it does not know how large a group of all devices is. */
static Status check_sizes(const Collective *c, int result)
{
    const Op *op = c->op;
    const char *split = op->kind == OP_ALL_TO_ALL       ? "split_dimension"
                        : op->kind == OP_REDUCE_SCATTER ? "scatter_dimension"
                                                        : NULL;
    const char *join = op->kind == OP_ALL_TO_ALL   ? "concat_dimension"
                       : op->kind == OP_ALL_GATHER ? "all_gather_dim"
                                                   : NULL;
    Dims shape = dims_copy(c->builder.scratch, value_shape(op_operand(op, result)));
    bool fits = !(split || join) || dims_all(c->sizes, c->width);
    if (split) {
        fits &= shape.at[op_integer(op, split, 0)] % c->width == 0;
        shape.at[op_integer(op, split, 0)] /= c->width;
    }
    if (join)
        fits &=
            !__builtin_mul_overflow(shape.at[op_integer(op, join, 0)], c->width, &shape.at[op_integer(op, join, 0)]);
    if (op->operands.count > op->results.count)
        fits &= type_element_count(op_operand(op, op->results.count)->type) > result;
    if (!fits || !dims_equal(shape, value_shape(op->results.at[result])))
        return op_error(c->builder.cx, op, "has shapes that do not fit groups of %d devices", c->width);
    return STATUS_OK;
}

static Status lower_collective(Collective *c, Op *op)
{
    if (op->kind == OP_SEND || op->kind == OP_RECV || op_parent(op)->kind == OP_ASYNC_START || !op_is_plain(op) ||
        (op->region_count && !is_elementwise_on_scalars(op_body(op, 0))))
        return grid_size(c->grid) == 1
                   ? STATUS_OK
                   : op_error(c->builder.cx, op,
                              "cannot be compiled for several devices in this form; --engine reference may run it");
    if (op->kind == OP_PARTITION_ID || op->kind == OP_REPLICA_ID) {
        Dims ids = for_each_device(c, 0);
        for (int device = 0; device < ids.count; device++)
            ids.at[device] = op->kind == OP_REPLICA_ID ? device / c->grid.partitions : device % c->grid.partitions;
        value_replace_uses(op_result(op), own_entry(c, ids, op_result(op)->type->element));
    } else {
        TRY(read_members(c));
        for (int i = 0; i < op->results.count; i++) {
            TRY(check_sizes(c, i));
            value_replace_uses(op->results.at[i],
                               build_convert(&c->builder, lower_result(c, i), op->results.at[i]->type->element));
        }
    }
    op_erase(op);
    return STATUS_OK;
}

static Status visit(void *user, Op *op)
{
    Collective *c = user;
    if (op_is_exchange(op))
        return op_error(c->builder.cx, op, "calls \"%s\", which only the compiler may", EXCHANGE_TARGET);
    if (!op_spans_processes(op))
        return STATUS_OK;
    c->op = op;
    c->builder.scratch = arena_new(c->builder.cx->heap);
    builder_move_before(&c->builder, op);
    Status status = lower_collective(c, op);
    arena_free(c->builder.scratch);
    return status;
}

static bool starts_grid(const Op *op)
{
    return op->kind == OP_RUN_PARALLEL;
}

Status lower_collectives(Context *cx, Op *module, const char *options)
{
    (void)options;
    Collective collective = {{cx}};
    TRY(needed_grid(cx, module, &collective.grid));
    return op_holds(module, starts_grid) ? STATUS_OK : op_walk(module, visit, &collective);
}
