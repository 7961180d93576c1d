/* Reductions, running totals and the positions of extremes. */
#include "pass/array/family.h"
#include "pass/array/rows.h"

static Dims reduced_axes(const Call *call, int rank)
{
    Dims listed = constant_integers(call, 1), axes = dims_new(call->scratch, listed.count);
    expect_unbounded(call, 1, -1);
    for (int i = 0; i < axes.count; i++)
        axes.at[i] = checked_axis(call, listed.at[i], (int)max64(rank, is_tfl(call)));
    return dims_complement(call->scratch, rank, dims_complement(call->scratch, rank, axes));
}

/* Puts back the reduced axes if asked, and the bound if its axis remains. */
static Value *finish_reduction(const Call *call, Value *result, Dims axes)
{
    Dims shape = dims_copy(call->scratch, value_shape(operand(call, 0)));
    Bound bound = dims_contain(axes, call->bounds[0].axis) ? (Bound){0} : call->bounds[0];
    if (integer_attribute(call, "keep_dims", 0)) {
        for (int i = 0; i < axes.count; i++)
            shape.at[axes.at[i]] = 1;
        result = build_reshape(call->builder, result, shape);
    } else {
        bound.axis = dims_find(dims_complement(call->scratch, shape.count, axes), bound.axis);
    }
    return build_bounded(call, result, bound);
}

static Term input_for(const Call *call, OpKind combiner)
{
    Value *filler = build_identity(call->builder, combiner, operand(call, 0)->type->element);
    return term_widen(term(call->builder, masked_operand(call, 0, filler)));
}

static Value *lower_reduction(Call *call)
{
    OpKind combiner = call->lowering->variant;
    Dims axes = reduced_axes(call, value_rank(operand(call, 0)));
    Value *result = reduce_over(call, combiner, input_for(call, combiner).value, axes);
    return finish_reduction(call, build_convert(call->builder, result, operand(call, 0)->type->element), axes);
}

static Value *lower_mean(Call *call)
{
    Term x = input_for(call, OP_ADD);
    if (type_is_integer(x.value->type) && term_element(x)->bits < 64)
        x = term_cast_to(x, type_i64(call->cx));
    Dims shape = value_shape(x.value), axes = reduced_axes(call, shape.count);
    Bound bound = call->bounds[0];
    bool varies = bound.size && dims_contain(axes, bound.axis);
    Term sum = term(call->builder, reduce_over(call, OP_ADD, x.value, axes));
    Dims sizes = dims_pick(call->scratch, varies ? dims_with(call->scratch, shape, bound.axis, 1) : shape, axes);
    Term count = number((double)dims_product(sizes));
    if (varies)
        count = multiply(spread_like(call, build_convert(call->builder, bound.size, term_element(x)), sum), count);
    return finish_reduction(call, term_cast_to(divide(sum, count), operand(call, 0)->type->element).value, axes);
}

static Value *lower_euclidean_norm(Call *call)
{
    float_operand(call, 0);
    Dims axes = reduced_axes(call, value_rank(operand(call, 0)));
    Term sum = term(call->builder, reduce_over(call, OP_ADD, square(input_for(call, OP_ADD)).value, axes));
    return finish_reduction(call, term_cast_to(square_root(sum), operand(call, 0)->type->element).value, axes);
}

static Value *lower_l2_loss(Call *call)
{
    Term x = input_for(call, OP_ADD);
    Value *sum = reduce_over(call, OP_ADD, square(x).value, dims_range(call->scratch, 0, value_rank(x.value)));
    return term_cast_to(half(term(call->builder, sum)), operand(call, 0)->type->element).value;
}

static Value *lower_bias_gradient(Call *call)
{
    int rank = value_rank(operand_of_rank(call, 0, 1, MAX_RANK));
    return reduce_over(call, OP_ADD, operand(call, 0),
                       dims_complement(call->scratch, rank, DIMS(feature_axis(call, rank))));
}

void build_extreme_body(const Call *call, Op *reduction, const char *direction)
{
    const Type *value = op_operand(reduction, 2)->type, *position = op_operand(reduction, 3)->type;
    Builder inner = builder_at_end(call->builder,
                                   build_block(call->builder, reduction, 0, TYPES(value, position, value, position)));
    Value **at = inner.block->arguments.at;
    Term x = term(&inner, at[0]), i = term(&inner, at[1]), y = term(&inner, at[2]), j = term(&inner, at[3]);
    Term better = term_compare(direction, x, y), tied = equal(x, y);
    Term first = either(better, both(tied, less(i, j)));
    Value *best = choose(first, x, y).value;
    build_return(&inner, VALUES(best, choose(first, i, j).value));
}

Value *position_of_extreme(const Call *call, Value *x, int axis, const char *direction)
{
    Context *cx = call->cx;
    Dims shape = value_shape(x), kept = dims_without(call->scratch, shape, axis);
    Value *worst = build_identity(call->builder, direction[0] == 'G' ? OP_MAXIMUM : OP_MINIMUM, x->type->element);
    Term values = term(call->builder, x);
    if (type_is_float(x->type)) { /* NaN never wins */
        Term filler = spread_like(call, worst, values);
        values = choose(is_nan(values), filler, values);
    }
    Value *positions = positions_along(call, shape, axis).value;
    Op *op =
        build_op(call->builder, OP_REDUCE,
                 VALUES(values.value, positions, worst, build_identity(call->builder, OP_MINIMUM, type_i32(call->cx))),
                 TYPES(tensor_of(call, kept, x->type->element), tensor_of(call, kept, type_i32(call->cx))),
                 attribute_dictionary(cx, FIELDS({"dimensions", attribute_dims(cx, DIMS(axis))})), 1);
    build_extreme_body(call, op, direction);
    return op->results.at[1];
}

static Value *lower_arg_extreme(Call *call)
{
    OpKind combiner = call->lowering->variant;
    int axis = axis_operand(call, 1, value_rank(operand(call, 0)));
    Value *x = input_for(call, combiner).value;
    EXPECT(call, value_shape(x).at[axis], "looks along an empty axis");
    Value *position = position_of_extreme(call, x, axis, combiner == OP_MAXIMUM ? "GT" : "LT");
    return finish_reduction(call, build_convert(call->builder, position, result_element(call, 0)), DIMS(axis));
}

/* Moves the entries towards the end, or the start, and fills up with the combiner's identity. */
static Value *shifted(const Call *call, OpKind combiner, Value *x, int axis, int64_t distance, bool reverse)
{
    int64_t size = value_shape(x).at[axis], low = reverse ? 0 : min64(distance, size),
            high = min64(distance, size) - low;
    return build_pad_along(call->builder, slice_along(call, x, axis, high, size - low),
                           build_identity(call->builder, combiner, x->type->element), axis, low, high);
}

Value *accumulate_along(const Call *call, OpKind combiner, Value *x, int axis, bool exclusive, bool reverse)
{
    int64_t size = value_shape(x).at[axis];
    if (!size)
        return x;
    Window window = unit_window(call, value_rank(x));
    window.sizes.at[axis] = size;
    (reverse ? window.high : window.low).at[axis] = size - 1;
    Value *totals = reduce_windows(call, combiner, x, window);
    return exclusive ? shifted(call, combiner, totals, axis, 1, reverse) : totals;
}

static Value *lower_running_total(Call *call)
{
    OpKind combiner = call->lowering->variant;
    Value *x = input_for(call, combiner).value;
    Value *totals = accumulate_along(call, combiner, x, axis_operand(call, 1, value_rank(x)),
                                     integer_attribute(call, "exclusive", 0), integer_attribute(call, "reverse", 0));
    return build_convert(call->builder, totals, operand(call, 0)->type->element);
}

static Term log_of_sum(Term x, Term y)
{
    Term larger = maximum(x, y);
    Term sum = add(larger, log_plus_one(exponential(subtract(minimum(x, y), larger))));
    return choose(is_finite(larger), sum, larger);
}

/* Each step doubles the run of entries that a total covers. */
static Value *lower_running_log_sum(Call *call)
{
    float_operand(call, 0);
    Term x = input_for(call, OP_MAXIMUM);
    int axis = axis_operand(call, 1, value_rank(x.value));
    if (integer_attribute(call, "exclusive", 0))
        x.value = shifted(call, OP_MAXIMUM, x.value, axis, 1, integer_attribute(call, "reverse", 0));
    for (int64_t reach = 1; reach < value_shape(x.value).at[axis]; reach *= 2)
        x = log_of_sum(x, term(call->builder,
                               shifted(call, OP_MAXIMUM, x.value, axis, reach, integer_attribute(call, "reverse", 0))));
    return term_cast_to(x, operand(call, 0)->type->element).value;
}

const Lowering REDUCTION_LOWERINGS[] = {
#include "dialect/array/reduction.def"
    {NULL},
};
