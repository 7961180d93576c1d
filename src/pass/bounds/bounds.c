/* One forward walk gives each op that meets a run-time size to its rule, and carries sizes through control flow. */
#include "pass/bounds/bounds.h"

#include <string.h>

#include "ir/spelling.h"
#include "pass/bounds/padded.h"
#include "pass/general/dead.h"
#include "pass/general/match.h"
#include "pass/pipeline.h"
#include "pass/shape/refine.h"
#include "pass/shape/signature.h"

static PaddingRule pad_loop, pad_branches;

static PaddingRule *const RULES[OP_KIND_COUNT] = {
    [OP_BITCAST_CONVERT] = pad_elementwise,
    [OP_BROADCAST_IN_DIM] = pad_broadcast,
    [OP_CASE] = pad_branches,
    [OP_CHECK_EXPECT_ALMOST_EQ] = pad_check,
    [OP_CHECK_EXPECT_ALMOST_EQ_CONST] = pad_check,
    [OP_CHECK_EXPECT_EQ] = pad_check,
    [OP_CHECK_EXPECT_EQ_CONST] = pad_check,
    [OP_CONCATENATE] = pad_concatenate,
    [OP_CONVOLUTION] = pad_convolution,
    [OP_DOT_GENERAL] = pad_dot,
    [OP_DYNAMIC_BROADCAST_IN_DIM] = pad_broadcast,
    [OP_DYNAMIC_GATHER] = pad_gather,
    [OP_DYNAMIC_IOTA] = pad_iota,
    [OP_DYNAMIC_RESHAPE] = pad_reshape,
    [OP_DYNAMIC_SLICE] = pad_dynamic_slice,
    [OP_DYNAMIC_UPDATE_SLICE] = pad_dynamic_update_slice,
    [OP_GATHER] = pad_gather,
    [OP_GET_DIMENSION_SIZE] = pad_get_size,
    [OP_IF] = pad_branches,
    [OP_OPTIMIZATION_BARRIER] = pad_barrier,
    [OP_PAD] = pad_pad,
    [OP_REAL_DYNAMIC_SLICE] = pad_real_dynamic_slice,
    [OP_REDUCE] = pad_reduce,
    [OP_REDUCE_WINDOW] = pad_reduce_window,
    [OP_RESHAPE] = pad_reshape,
    [OP_REVERSE] = pad_reverse,
    [OP_SCATTER] = pad_scatter,
    [OP_SET_DIMENSION_SIZE] = pad_set_size,
    [OP_SLICE] = pad_slice,
    [OP_SORT] = pad_sort,
    [OP_TRANSPOSE] = pad_transpose,
    [OP_WHILE] = pad_loop,
};

/* Copies, which may be changed. */
static Padded *look_up(Padder *padder, Values values)
{
    Padded *padded = NEW_ARRAY(padder->builder.scratch, Padded, values.count);
    for (int i = 0; i < values.count; i++) {
        int rank = value_rank(values.at[i]);
        Value **sizes = map_get(&padder->sizes, values.at[i]);
        padded[i] = (Padded){values.at[i], NEW_ARRAY(padder->builder.scratch, Value *, rank)};
        if (sizes)
            memcpy(padded[i].sizes, sizes, (size_t)rank * sizeof(Value *));
    }
    return padded;
}

static void stand_before(Padder *padder, Op *place, Op *subject)
{
    builder_move_before(&padder->builder, place);
    padder->op = subject;
}

static Status pad_block(Padder *padder, Block *block);

/* The buffers, then the sizes. */
static Values spell_out(Padder *padder, const Padded *tensors, int count)
{
    VECTOR(Value *) values = {0};
    for (int i = 0; i < count; i++)
        PUSH(padder->builder.scratch, values, tensors[i].buffer);
    for (int i = 0; i < count; i++)
        for (int axis = 0; axis < padded_rank(&tensors[i]); axis++)
            if (tensors[i].sizes[axis])
                PUSH(padder->builder.scratch, values, tensors[i].sizes[axis]);
    return (Values){values.at, values.count};
}

/* The reverse, for values that were spelled out from tensors such as `like`. */
static void take_up(Values values, const Padded *like, int count, Padded *tensors)
{
    for (int i = 0, next = count; i < count; i++) {
        tensors[i].buffer = values.at[i];
        for (int axis = 0; axis < padded_rank(&like[i]); axis++)
            tensors[i].sizes[axis] = like[i].sizes[axis] ? values.at[next++] : NULL;
    }
}

/* Gives what a block returns the buffers' shapes and the sized axes of `like`. */
static Status return_like(Padder *padder, Op *owner, Block *block, const Padded *like)
{
    Op *last = block->last;
    stand_before(padder, last, owner);
    Padded *returned = look_up(padder, last->operands);
    for (int i = 0; i < last->operands.count; i++)
        for (int axis = 0; axis < padded_rank(&like[i]); axis++)
            if (like[i].sizes[axis])
                set_bound(padder, &returned[i], axis, bound_of(&like[i], axis));
            else
                TRY(fix_size(padder, &returned[i], axis, bound_of(&like[i], axis)));
    op_set_operands(padder->builder.cx, last, spell_out(padder, returned, last->operands.count));
    return STATUS_OK;
}

/* A carry has the bound that its type states, or else that of its initial value. */
static Status pad_loop(Padder *padder, Padded *in, Padded *out)
{
    Builder *builder = &padder->builder;
    Op *loop = padder->op;
    int count = loop->operands.count;
    for (int i = 0; i < count; i++) {
        Dims extents = type_extents(builder->scratch, op_body(loop, 1)->arguments.at[i]->type);
        for (int axis = 0; axis < extents.count; axis++)
            if (extent_is_static(extents.at[axis]))
                TRY(fix_size(padder, &in[i], axis, extents.at[axis]));
            else if (extent_limit(extents.at[axis]) <= INT32_MAX)
                set_bound(padder, &in[i], axis, extent_limit(extents.at[axis]));
    }
    Values initial = spell_out(padder, in, count);
    for (int region = 0; region < loop->region_count; region++) {
        Block *block = op_body(loop, region);
        for (int i = 0; i < initial.count; i++)
            if (i < count)
                block->arguments.at[i]->type = initial.at[i]->type;
            else
                block_add_argument(builder->cx, block, initial.at[i]->type, loop->loc);
        Padded *carried = look_up(padder, values_range(block->arguments, 0, count));
        take_up(block->arguments, in, count, carried);
        for (int i = 0; i < count; i++)
            if (is_padded(&carried[i]))
                map_put(builder->scratch, &padder->sizes, carried[i].buffer, carried[i].sizes);
        TRY(pad_block(padder, block));
    }
    TRY(return_like(padder, loop, op_body(loop, 1), in));
    stand_before(padder, loop, loop);
    take_up(build_successor(builder, loop, initial, values_types(builder->scratch, initial))->results, in, count, out);
    return STATUS_OK;
}

/* Makes `widest` hold `other` too. It only stands for a form, so its buffer and sizes are never computed. */
static void widen(Padder *padder, Padded *widest, const Padded *other)
{
    Builder *builder = &padder->builder;
    Dims bounds = dims_copy(builder->scratch, value_shape(widest->buffer));
    for (int axis = 0; axis < bounds.count; axis++) {
        if (other->sizes[axis] || bound_of(other, axis) != bounds.at[axis])
            widest->sizes[axis] = other->buffer;
        bounds.at[axis] = max64(bounds.at[axis], bound_of(other, axis));
    }
    if (dims_equal(bounds, value_shape(widest->buffer)))
        return;
    widest->buffer = NEW(builder->scratch, Value);
    widest->buffer->type = type_tensor(builder->cx, bounds, other->buffer->type->element);
}

static Status pad_branches(Padder *padder, Padded *in, Padded *out)
{
    Builder *builder = &padder->builder;
    Op *op = padder->op;
    for (int region = 0; region < op->region_count; region++)
        TRY(pad_block(padder, op_body(op, region)));
    Padded *widest = look_up(padder, op_body(op, 0)->last->operands);
    for (int region = 1; region < op->region_count; region++) {
        const Padded *returned = look_up(padder, op_body(op, region)->last->operands);
        for (int i = 0; i < op->results.count; i++)
            widen(padder, &widest[i], &returned[i]);
    }
    for (int region = 0; region < op->region_count; region++)
        TRY(return_like(padder, op, op_body(op, region), widest));
    stand_before(padder, op, op);
    Types types = values_types(builder->scratch, op_body(op, 0)->last->operands);
    take_up(build_successor(builder, op, VALUES(in->buffer), types)->results, widest, op->results.count, out);
    return STATUS_OK;
}

static Status replace_result(Padder *padder, Value *result, Padded *made)
{
    if (type_is_open(made->buffer->type))
        return refuse_open_result(padder, result->type);
    for (int axis = 0; axis < value_rank(result); axis++)
        if (value_shape(result).at[axis] != DYNAMIC)
            TRY(fix_size(padder, made, axis, value_shape(result).at[axis]));
    if (is_padded(made) && type_element_count(made->buffer->type) > INT32_MAX)
        return op_error(padder->builder.cx, padder->op, "needs a buffer of more than %d elements", INT32_MAX);
    /* Sizes belong to a value of its own, since a rule may hand on a buffer that has other sizes elsewhere. */
    Value *buffer = made->buffer;
    if (value_rank(result) && (type_is_open(result->type) || map_get(&padder->sizes, buffer))) {
        buffer = build_value(&padder->builder, OP_RESHAPE, VALUES(buffer), buffer->type, NULL);
        map_put(padder->builder.scratch, &padder->sizes, buffer, made->sizes);
    }
    value_replace_uses(result, buffer);
    return STATUS_OK;
}

static Status pad_op(Padder *padder, Op *op)
{
    bool is_open = false, was_open = false;
    for (int i = 0; i < op->operands.count; i++)
        was_open |= map_get(&padder->sizes, op_operand(op, i)) != NULL;
    for (int i = 0; !op_is_control_flow(op) && i < op->region_count; i++)
        FOR_EACH_BLOCK (block, &op->regions[i])
            TRY(pad_block(padder, block));
    stand_before(padder, op, op);
    for (int i = 0; i < op->results.count; i++) {
        if (op->results.at[i]->type->unranked)
            return refuse_open_result(padder, op->results.at[i]->type);
        is_open |= type_is_open(op->results.at[i]->type);
    }
    if (!is_open && !was_open && !op_is_control_flow(op) && op->kind != OP_GET_DIMENSION_SIZE)
        return STATUS_OK;

    PaddingRule *rule = op->traits & TRAIT_ELEMENTWISE ? pad_elementwise : RULES[op->kind];
    Padded *in = look_up(padder, op->operands), *out = look_up(padder, op->results);
    for (int i = 0; !rule && i < op->operands.count; i++)
        if (is_padded(&in[i]))
            return op_error(padder->builder.cx, op, "cannot take a size that is only known at run time");
    if (rule)
        TRY(rule(padder, in, out));
    if (op->results.count ? out->buffer == op_result(op) : !op_is_control_flow(op))
        TRY(build_on_buffers(padder, in, op->operands.count, out));
    for (int i = 0; i < op->results.count; i++)
        TRY(replace_result(padder, op->results.at[i], &out[i]));
    op_erase(op);
    return STATUS_OK;
}

static Status pad_block(Padder *padder, Block *block)
{
    FOR_EACH_OP (op, block)
        if (!(op->traits & TRAIT_TERMINATOR))
            TRY(pad_op(padder, op));
    return STATUS_OK;
}

static Value *build_bounded_result(Builder *builder, const Padded *x)
{
    Context *cx = builder->cx;
    Dims extents = dims_copy(builder->scratch, value_shape(x->buffer));
    Value *result = x->buffer;
    for (int axis = 0; axis < extents.count; axis++) {
        if (!x->sizes[axis])
            continue;
        extents.at[axis] = extent_at_most(extents.at[axis]);
        Value *size = build_convert(builder, x->sizes[axis], type_i32(cx));
        result = build_value(builder, OP_SET_DIMENSION_SIZE, VALUES(result, size),
                             type_of_extents(cx, builder->scratch, extents, result->type->element),
                             attribute_dictionary(cx, FIELDS({"dimension", attribute_i64(cx, axis)})));
    }
    return result;
}

static Status pad_function(Padder *padder, Op *function)
{
    Context *cx = padder->builder.cx;
    Block *body = op_body(function, 0);
    if (body->next || !values_are_closed(body->arguments))
        return op_error(cx, function, "needs one block and arguments of static shape, for its shapes to be known");
    TRY(pad_block(padder, body));
    stand_before(padder, body->last, function);
    const Padded *results = look_up(padder, body->last->operands);
    for (int i = 0; i < body->last->operands.count; i++)
        op_set_operand(body->last, i, build_bounded_result(&padder->builder, &results[i]));
    sweep_dead_code(cx, function);
    update_signature(cx, padder->builder.scratch, function);
    return STATUS_OK;
}

static bool has_open_result(const Op *op)
{
    return !values_are_closed(op->results);
}

static bool computes_with_open_shape(const Op *op)
{
    return op->kind != OP_SET_DIMENSION_SIZE && op->kind != OP_GET_DIMENSION_SIZE && op->kind != OP_FUNC_RETURN &&
           (has_open_result(op) || !values_are_closed(op->operands));
}

/* Leaves only ops that have rules, as far as there are lowerings. */
static Status lower_to_basic_ops(Context *cx, Op *function)
{
    static const PipelineStep STEPS[] = {
        {legalize_custom_calls},   {legalize_composites}, {inline_calls},     {legalize_chlo},
        {legalize_deprecated_ops}, {flatten_tuples},      {expand_quantized}, {expand_compound_ops},
    };
    TRY(run_steps(cx, op_parent(function), STEPS, COUNT_OF(STEPS), ""));
    return refine_function(cx, function);
}

Status pad_to_bounds(Context *cx, Op *function)
{
    if (!op_holds(function, has_open_result))
        return STATUS_OK;
    if (op_holds(function, computes_with_open_shape))
        TRY(lower_to_basic_ops(cx, function));
    Padder padder = {{cx, arena_new(cx->heap)}};
    Status status = pad_function(&padder, function);
    arena_free(padder.builder.scratch);
    return status;
}

void return_sizes(Context *cx, Op *function, SizedAxes *axes)
{
    Builder builder = {cx, cx->arena};
    Op *last = op_body(function, 0)->last;
    for (int i = 0, count = last->operands.count; i < count; i++)
        for (Op *set; (set = defined_by(op_operand(last, i), OP_SET_DIMENSION_SIZE)) && has_open_result(set);) {
            PUSH(cx->arena, *axes, {i, (int)op_integer(set, "dimension", 0)});
            op_set_operand(last, i, op_operand(set, 0));
            op_set_operands(cx, last, values_join(&builder, last->operands, VALUES(op_operand(set, 1))));
            op_erase(set);
        }
    if (axes->count)
        update_signature(cx, cx->arena, function);
}

Status pad_bounded_tensors(Context *cx, Op *module, const char *options)
{
    TRY(refine_shapes(cx, module, options));
    for (Op *op = op_body(module, 0)->first; op; op = op->next)
        if (op->kind == OP_FUNC && strcmp(op_string(op, "sym_visibility"), "private") != 0)
            TRY(pad_to_bounds(cx, op));
    return STATUS_OK;
}
