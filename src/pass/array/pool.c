/* Pools and the other ops that slide a window without multiplying. The variant is the input's rank. */
#include "pass/array/family.h"
#include "pass/array/rows.h"

/* Ops that write out every place in the window stop at this many. */
enum { MOST_TAPS = 4096 };

static Value *image_operand(const Call *call, int index)
{
    return operand_of_rank(call, index, call->lowering->variant, call->lowering->variant);
}

/* With an entry for the batch and the features too. */
static Window whole_window(const Call *call, Dims shape, Dims sizes)
{
    Window spatial = spatial_window(call, shape, sizes), window = unit_window(call, shape.count);
    Dims axes = spatial_axes(call, shape.count);
    for (int i = 0; i < axes.count; i++) {
        window.sizes.at[axes.at[i]] = spatial.sizes.at[i];
        window.strides.at[axes.at[i]] = spatial.strides.at[i];
        window.window_dilations.at[axes.at[i]] = spatial.window_dilations.at[i];
        window.low.at[axes.at[i]] = spatial.low.at[i];
        window.high.at[axes.at[i]] = spatial.high.at[i];
    }
    return window;
}

Window pool_window(const Call *call, Dims shape)
{
    static const char *const sizes[] = {"filter_depth", "filter_height", "filter_width"};
    return whole_window(call, shape, spatial_attribute(call, shape.count, "ksize|ksizes", sizes));
}

static const Attribute *with_sizes_and_strides(Context *cx, const Attribute *others, Dims sizes, Dims strides)
{
    others = attribute_with_field(cx, others, "ksize", attribute_dims(cx, sizes));
    return attribute_with_field(cx, others, "strides", attribute_dims(cx, strides));
}

static Value *lower_max_pool(Call *call)
{
    Value *x = image_operand(call, 0);
    if (call->operands.count == 3)
        call->attributes =
            with_sizes_and_strides(call->cx, call->attributes, constant_integers(call, 1), constant_integers(call, 2));
    return reduce_windows(call, OP_MAXIMUM, x, pool_window(call, value_shape(x)));
}

Term per_element(const Call *call, Term sums, Dims shape, Window window)
{
    if (dims_all(window.low, 0) && dims_all(window.high, 0))
        return divide(sums, number((double)dims_product(window.sizes)));
    Dims counts = value_shape(sums.value);
    Term held = number(1);
    for (int axis = 0; axis < shape.count; axis++) {
        if (window.sizes.at[axis] == 1)
            continue;
        Term start = multiply(positions_along(call, DIMS(counts.at[axis]), 0), number((double)window.strides.at[axis]));
        start = subtract(start, number((double)window.low.at[axis]));
        Term end = minimum(add(start, number((double)window.sizes.at[axis])), number((double)shape.at[axis]));
        Term along = term_cast_to(subtract(end, maximum(start, number(0))), term_element(sums));
        along = term(call->builder, broadcast_along(call, along.value, counts, axis));
        held = held.value ? multiply(held, along) : along;
    }
    return divide(sums, held);
}

static Term window_means(const Call *call, Term x, Window window)
{
    Term sums = term(call->builder, reduce_windows(call, OP_ADD, term_widen(x).value, window));
    return term_cast_to(per_element(call, sums, value_shape(x.value), window), term_element(x));
}

static Value *lower_average_pool(Call *call)
{
    Context *cx = call->cx;
    Window window = pool_window(call, value_shape(image_operand(call, 0)));
    const Attribute *attributes = window_attributes(cx, &window);
    Composite composite = composite_begin(call, float_operand(call, 0));
    Term means = window_means(call, term(call->builder, composite.argument), window);
    return composite_end(call, &composite, COMPOSITE_AVERAGE_POOL, attributes, means.value);
}

static Value *lower_l2_pool(Call *call)
{
    Term x = term(call->builder, image_operand(call, 0));
    return square_root(window_means(call, square(x), pool_window(call, value_shape(x.value)))).value;
}

static Value *lower_max_pool_with_argmax(Call *call)
{
    Builder *builder = call->builder;
    Value *x = image_operand(call, 0);
    Dims shape = value_shape(x);
    Value *maxima = reduce_windows(call, OP_MAXIMUM, x, pool_window(call, shape));
    int batched = integer_attribute(call, "include_batch_in_index", 0) != 0;
    Dims counted = dims_part(shape, !batched, 4);
    Value *positions = build_reshape(builder, positions_along(call, DIMS(dims_product(counted)), 0).value, counted);
    Values operands = VALUES(x, broadcast_to_shape(call, positions, shape), op_operand(maxima->op, 1),
                             build_identity(call->builder, OP_MINIMUM, type_i32(call->cx)));
    Op *op = build_op(builder, OP_REDUCE_WINDOW, operands,
                      TYPES(maxima->type, tensor_of(call, value_shape(maxima), type_i32(call->cx))),
                      maxima->op->attributes, 1);
    build_extreme_body(call, op, "GT");
    give_result(call, 1, build_convert(builder, op->results.at[1], result_element(call, 1)));
    return op_result(op);
}

static Value *lower_max_pool_gradient(Call *call)
{
    Context *cx = call->cx;
    Value *x = image_operand(call, 0), *zero = build_zero(call->builder, x->type->element);
    Window window = pool_window(call, value_shape(x));
    const Attribute *attributes = window_attributes(cx, &window);
    Op *op = build_op(call->builder, OP_SELECT_AND_SCATTER, VALUES(x, image_operand(call, 2), zero), TYPES(x->type),
                      attributes, 2);
    for (int i = 0; i < 2; i++) {
        Builder inner = builder_at_end(call->builder, build_block(call->builder, op, i, TYPES(zero->type, zero->type)));
        Term first = term(&inner, inner.block->arguments.at[0]), second = term(&inner, inner.block->arguments.at[1]);
        build_return(&inner, VALUES((i ? add(first, second) : greater_equal(first, second)).value));
    }
    return op_result(op);
}

static Value *lower_average_pool_gradient(Call *call)
{
    Dims shape = constant_shape(call, 0);
    Value *slope = image_operand(call, 1);
    EXPECT(call, shape.count == value_rank(slope), "needs a shape of rank %d", value_rank(slope));
    Window forward = pool_window(call, shape), window = unit_window(call, shape.count);
    expect_same_shape(call, value_shape(slope), window_counts(call, shape, forward));
    Term shares = per_element(call, term(call->builder, slope), shape, forward);
    Dims gaps = dims_new(call->scratch, shape.count);
    window.sizes = forward.sizes;
    for (int i = 0; i < shape.count; i++) {
        gaps.at[i] = forward.strides.at[i] - 1;
        forward.high.at[i] = shape.at[i] + forward.low.at[i] - (value_shape(slope).at[i] - 1) * (gaps.at[i] + 1) - 1;
        forward.low.at[i] = forward.sizes.at[i] - 1 - forward.low.at[i];
    }
    Value *zero = build_zero(call->builder, slope->type->element);
    return reduce_windows(call, OP_ADD, build_pad(call->builder, shares.value, zero, forward.low, forward.high, gaps),
                          window);
}

/* For each place in the window, in row-major order, the elements that come to lie there. */
static Values window_taps(const Call *call, Value *x, Window window, Value *padding)
{
    Dims counts = checked_shape(call, window_counts(call, value_shape(x), window));
    int64_t count = dims_product(window.sizes);
    EXPECT(call, count <= MOST_TAPS && dims_product(counts), "has a window that is too large");
    Value *padded = build_pad(call->builder, x, padding, window.low, window.high, NO_DIMS);
    Values taps = values_new(call->builder, (int)count);
    Dims place = dims_new(call->scratch, counts.count);
    for (int i = 0; i < taps.count; i++, dims_advance(place, window.sizes)) {
        Dims start = dims_new(call->scratch, counts.count), limit = dims_new(call->scratch, counts.count);
        for (int axis = 0; axis < counts.count; axis++) {
            start.at[axis] = place.at[axis] * window.window_dilations.at[axis];
            limit.at[axis] = start.at[axis] + (counts.at[axis] - 1) * window.strides.at[axis] + 1;
        }
        taps.at[i] = build_slice(call->builder, padded, start, limit, window.strides);
    }
    return taps;
}

static Value *lower_patches(Call *call)
{
    Value *x = image_operand(call, 0);
    Values taps = window_taps(call, x, pool_window(call, value_shape(x)), build_zero(call->builder, x->type->element));
    return build_concatenate(call->builder, taps, value_rank(x) - 1);
}

static Value *lower_morphological_dilation(Call *call)
{
    Value *x = image_operand(call, 0), *filter = operand_of_rank(call, 1, 3, 3);
    Window window = whole_window(call, value_shape(x), dims_part(value_shape(filter), 0, 2));
    Values taps = window_taps(call, x, window, build_identity(call->builder, OP_MAXIMUM, x->type->element));
    filter = build_reshape(call->builder, filter, DIMS(taps.count, value_shape(filter).at[2]));
    Term best = {0};
    for (int i = 0; i < taps.count; i++) {
        Term tap = term(call->builder, taps.at[i]);
        tap = add(tap, spread_like(call, slice_along(call, filter, 0, i, i + 1), tap));
        best = i ? maximum(best, tap) : tap;
    }
    return best.value;
}

static Value *lower_reduce_window(Call *call)
{
    static const OpKind combiners[] = {OP_ADD, OP_MULTIPLY, OP_MINIMUM, OP_MAXIMUM, OP_AND, OP_OR};
    OpKind combiner = combiners[word_attribute(call, "reduce_function", "ADD|MUL|MINIMUM|MAXIMUM|ALL|ANY")];
    Value *x = operand(call, 0);
    Window window = unit_window(call, value_rank(x));
    Dims *lists[] = {&window.sizes, &window.strides, &window.window_dilations};
    for (int i = 0; i < COUNT_OF(lists); i++) {
        *lists[i] = constant_shape(call, 2 + i);
        EXPECT(call, lists[i]->count == value_rank(x) && !dims_contain(*lists[i], 0),
               "needs a positive number for each axis in operand %d", 2 + i);
    }
    Term reduced = term(call->builder, reduce_windows(call, combiner, x, window));
    return term_binary(combiner, reduced, spread_like(call, scalar_operand(call, 1), reduced)).value;
}

const Lowering POOL_LOWERINGS[] = {
#include "dialect/array/pool.def"
    {NULL},
};
