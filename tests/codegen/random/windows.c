/* Random ops with sliding windows. */
#include "codegen/random/generator.h"

typedef struct {
    Dims sizes, strides, base_dilations, window_dilations;
    Dims padding; /* low and high in turn */
    Dims places;
} RandomWindow;

static RandomWindow trivial_window(Generator *generator, Dims shape)
{
    Arena *arena = generator->arena;
    return (RandomWindow){dims_filled(arena, shape.count, 1), dims_filled(arena, shape.count, 1),
                          dims_filled(arena, shape.count, 1), dims_filled(arena, shape.count, 1),
                          dims_new(arena, 2 * shape.count),   dims_copy(arena, shape)};
}

/* The paddings make up for the rest, so that there are only a few places. */
static void stretch_axis(Generator *generator, RandomWindow window, int64_t axis, bool dilates)
{
    int64_t far = any_extreme_size(generator), size = window.places.at[axis];
    if (generator->shortens_windows)
        far = size + 8;
    int64_t stride = one_in(generator, 2) ? far : 1;
    int64_t spacing = dilates && size <= 8 && one_in(generator, 3) ? far : 1;
    int64_t reach = dilates && one_in(generator, 2) ? far : 1;
    window.sizes.at[axis] = between(generator, 1, 3);
    window.strides.at[axis] = stride;
    window.base_dilations.at[axis] = spacing;
    window.window_dilations.at[axis] = reach;
    window.places.at[axis] = between(generator, 1, 4);
    int64_t low = far * between(generator, -1, 2), extent = size ? (size - 1) * spacing + 1 : 0;
    window.padding.at[2 * axis] = low;
    window.padding.at[2 * axis + 1] =
        (window.places.at[axis] - 1) * stride + (window.sizes.at[axis] - 1) * reach + 1 - extent - low;
}

static void vary_axis(Generator *generator, RandomWindow window, int64_t axis, bool dilates)
{
    if (generator->kind == PROGRAM_OF_EXTREMES && one_in(generator, 2)) {
        stretch_axis(generator, window, axis, dilates);
        return;
    }
    window.sizes.at[axis] = one_in(generator, 2) ? 3 : between(generator, 1, 4);
    window.strides.at[axis] = one_in(generator, 3) ? between(generator, 2, 3) : 1;
    window.base_dilations.at[axis] = dilates && one_in(generator, 6) ? between(generator, 2, 3) : 1;
    window.window_dilations.at[axis] = dilates && one_in(generator, 5) ? 2 : 1;
    int64_t extent = window.places.at[axis] ? (window.places.at[axis] - 1) * window.base_dilations.at[axis] + 1 : 0;
    for (int side = 0; side < 2 && !one_in(generator, 4); side++) {
        window.padding.at[2 * axis + side] = between(generator, extent > 2 && one_in(generator, 3) ? -2 : 0, 2);
        extent += window.padding.at[2 * axis + side];
    }
    int64_t span = (window.sizes.at[axis] - 1) * window.window_dilations.at[axis] + 1;
    if (span > extent && !one_in(generator, 10))
        span = window.sizes.at[axis] = 1;
    window.places.at[axis] = span > extent ? 0 : (extent - span) / window.strides.at[axis] + 1;
}

static RandomWindow any_window(Generator *generator, Dims shape, bool dilates)
{
    RandomWindow window = trivial_window(generator, shape);
    Dims axes = any_axes(generator, shape.count, (int)min64(shape.count, between(generator, 1, 3)));
    for (int i = 0; i < axes.count && dims_product(window.places) <= 2 * generator->budget; i++)
        vary_axis(generator, window, axes.at[i], dilates);
    return window;
}

static const Attribute *padding_attribute(Generator *generator, RandomWindow window)
{
    const Type *type = shaped(generator, DIMS(window.sizes.count, 2), type_integer(generator->cx, 64, SIGNLESS));
    return attribute_dense(generator->cx, type, window.padding.at);
}

static void offer_reduce_window(Generator *generator, Value *x, RandomWindow window)
{
    Context *cx = generator->cx;
    const Type *element = x->type->element;
    OpKind combiner = any_combiner(generator, element, dims_product(window.sizes));
    const Attribute *attributes =
        attribute_dictionary(cx, FIELDS({"window_dimensions", attribute_dims(cx, window.sizes)},
                                        {"window_strides", attribute_dims(cx, window.strides)},
                                        {"base_dilations", attribute_dims(cx, window.base_dilations)},
                                        {"window_dilations", attribute_dims(cx, window.window_dilations)},
                                        {"padding", padding_attribute(generator, window)}));
    Op *op = build_op(generator->builder, OP_REDUCE_WINDOW, VALUES(x, neutral_value(generator, combiner, element)),
                      TYPES(shaped(generator, window.places, element)), attributes, 1);
    add_combining_body(generator, op, 0, combiner, element);
    offer(generator, op_result(op));
}

void add_reduce_window(Generator *generator)
{
    Value *x = made_small(generator, any_value(generator));
    offer_reduce_window(generator, x, any_window(generator, value_shape(x), true));
}

void add_cumulative(Generator *generator)
{
    Value *x = made_small(generator, any_value(generator));
    RandomWindow window = trivial_window(generator, value_shape(x));
    if (value_rank(x) > 0) {
        int64_t axis = between(generator, 0, value_rank(x) - 1);
        window.sizes.at[axis] = max64(value_shape(x).at[axis], 1);
        window.padding.at[2 * axis + one_in(generator, 3)] = window.sizes.at[axis] - 1;
    }
    offer_reduce_window(generator, x, window);
}

void add_select_and_scatter(Generator *generator)
{
    Context *cx = generator->cx;
    Value *x = any_ordered_value(generator);
    const Type *element = x->type->element, *scalar = shaped(generator, NO_DIMS, element);
    RandomWindow window = any_window(generator, value_shape(x), false);
    Value *source = made_small(generator, value_of(generator, window.places, element));
    OpKind combiner = any_combiner(generator, element, dims_product(window.sizes));
    const Attribute *attributes =
        attribute_dictionary(cx, FIELDS({"window_dimensions", attribute_dims(cx, window.sizes)},
                                        {"window_strides", attribute_dims(cx, window.strides)},
                                        {"padding", padding_attribute(generator, window)}));
    Op *op = build_op(generator->builder, OP_SELECT_AND_SCATTER,
                      VALUES(x, source, neutral_value(generator, combiner, element)), TYPES(x->type), attributes, 2);
    Builder select = builder_at_end(generator->builder, build_block(generator->builder, op, 0, TYPES(scalar, scalar)));
    Value **pair = select.block->arguments.at;
    build_return(&select, VALUES(build_compare(&select, one_in(generator, 3) ? "LT" : "GE", pair[0], pair[1])));
    add_combining_body(generator, op, 1, combiner, element);
    offer(generator, op_result(op));
}

/* Where each of [first, spatial..., last] lies: often as the frameworks have it, else anywhere. */
static Dims any_layout(Generator *generator, int rank)
{
    if (one_in(generator, 3))
        return any_permutation(generator, rank);
    Dims layout = dims_range(generator->arena, 0, rank);
    if (one_in(generator, 2))
        layout = dims_join(generator->arena,
                           dims_join(generator->arena, DIMS(0), dims_range(generator->arena, 2, rank - 2)), DIMS(1));
    return layout;
}

static Dims laid_out(Generator *generator, Dims layout, int64_t first, Dims spatial, int64_t last)
{
    Arena *arena = generator->arena;
    return dims_pick(arena, dims_join(arena, dims_join(arena, DIMS(first), spatial), DIMS(last)),
                     dims_inverse(arena, layout));
}

const Attribute *layout_attribute(Context *cx, Dims input, Dims kernel, Dims output)
{
    int last = input.count - 1;
    return attribute_record(cx, "stablehlo.conv",
                            FIELDS({"input_batch_dimension", attribute_i64(cx, input.at[0])},
                                   {"input_spatial_dimensions", attribute_dims(cx, (Dims){input.at + 1, last - 1})},
                                   {"input_feature_dimension", attribute_i64(cx, input.at[last])},
                                   {"kernel_output_feature_dimension", attribute_i64(cx, kernel.at[0])},
                                   {"kernel_spatial_dimensions", attribute_dims(cx, (Dims){kernel.at + 1, last - 1})},
                                   {"kernel_input_feature_dimension", attribute_i64(cx, kernel.at[last])},
                                   {"output_batch_dimension", attribute_i64(cx, output.at[0])},
                                   {"output_spatial_dimensions", attribute_dims(cx, (Dims){output.at + 1, last - 1})},
                                   {"output_feature_dimension", attribute_i64(cx, output.at[last])}));
}

static const Attribute *any_reversal(Generator *generator, int count)
{
    Dims reversed = dims_new(generator->arena, count);
    for (int i = 0; i < count; i++)
        reversed.at[i] = one_in(generator, 6);
    return attribute_unique(generator->cx,
                            (Attribute){ATTRIBUTE_ARRAY, .type = type_bool(generator->cx), .numbers = reversed});
}

void add_convolution(Generator *generator)
{
    static const int SPATIAL_RANKS[] = {0, 1, 1, 2, 2, 2, 2, 3};
    Context *cx = generator->cx;
    int64_t widest = clamp64(generator->budget / 50, 3, 40);
    int64_t groups = one_in(generator, 3) ? between(generator, 2, widest) : 1,
            batch_groups = one_in(generator, 4) ? groups : 1;
    int64_t feature_groups = groups / batch_groups;
    int64_t batch = between(generator, 1, 3), inputs = between(generator, 1, max64(widest / groups, 1));
    int64_t outputs = groups * between(generator, 1, max64(widest / groups, 1));
    Dims spatial = any_shape(generator, ONE_OF(generator, SPATIAL_RANKS),
                             max64(min64(generator->budget, 40000) / (batch * max64(inputs * groups, outputs)), 8));
    RandomWindow window = trivial_window(generator, spatial);
    for (int axis = 0; axis < spatial.count; axis++)
        vary_axis(generator, window, axis, true);

    int rank = spatial.count + 2;
    Dims input_layout = any_layout(generator, rank), kernel_layout = any_layout(generator, rank);
    Dims output_layout = one_in(generator, 3) ? any_layout(generator, rank) : input_layout;
    const Type *element = any_element(generator);
    Value *input = made_small(
        generator,
        value_of(generator, laid_out(generator, input_layout, batch * batch_groups, spatial, inputs * feature_groups),
                 element));
    Value *kernel = made_small(
        generator, value_of(generator, laid_out(generator, kernel_layout, outputs, window.sizes, inputs), element));
    const Attribute *attributes = attribute_dictionary(
        cx, FIELDS({"dimension_numbers", layout_attribute(cx, input_layout, kernel_layout, output_layout)},
                   {"window_strides", attribute_dims(cx, window.strides)},
                   {"padding", padding_attribute(generator, window)},
                   {"lhs_dilation", attribute_dims(cx, window.base_dilations)},
                   {"rhs_dilation", attribute_dims(cx, window.window_dilations)},
                   {"window_reversal", any_reversal(generator, spatial.count)},
                   {"feature_group_count", attribute_i64(cx, feature_groups)},
                   {"batch_group_count", attribute_i64(cx, batch_groups)}));
    const Type *type = shaped(generator, laid_out(generator, output_layout, batch, window.places, outputs),
                              any_accumulator(generator, element));
    offer(generator, build_value(generator->builder, OP_CONVOLUTION, VALUES(input, kernel), type, attributes));
}
