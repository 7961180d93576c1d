/* Random layers of networks, at the sizes where the code generator's fast paths begin. */
#include "codegen/random/generator.h"

/* Mostly f32, or small integers that are summed in i32. */
static const Type *any_factor_element(Generator *generator)
{
    static const int WIDTHS[] = {8, 8, 8, 16, 4};
    if (one_in(generator, 6))
        return one_in(generator, 3) ? any_integer_element(generator) : any_float_element(generator);
    if (one_in(generator, 2))
        return plain_f32(generator);
    return type_integer(generator->cx, ONE_OF(generator, WIDTHS), one_in(generator, 4) ? UNSIGNED : SIGNLESS);
}

static const Type *sum_element(Generator *generator, const Type *element)
{
    return type_is_integer(element) && element->bits < 32 ? plain_i32(generator) : any_accumulator(generator, element);
}

/* Often a multiple of the vectors, and as often not. */
static int64_t any_size(Generator *generator, int64_t low, int64_t high)
{
    int64_t size = between(generator, low, high);
    return one_in(generator, 3) ? round_up(size, 8) : size;
}

void add_matmul(Generator *generator)
{
    /* The most rows, depth and columns: square, wide, tall, deep, and a matrix that is streamed. */
    static const int64_t SIZES[][3] = {{40, 80, 70},  {40, 80, 70},   {30, 100, 130}, {9, 70, 600},
                                       {300, 24, 40}, {16, 3600, 24}, {3, 9000, 12},  {1, 1100, 620}};
    Context *cx = generator->cx;
    const int64_t *most = ONE_OF(generator, SIZES);
    int64_t batch = most[1] < 1000 && one_in(generator, 4) ? between(generator, 2, 3) : 1;
    int64_t rows = between(generator, divide_up(most[0], 8), most[0]);
    int64_t depth = any_size(generator, most[1] < 1000 ? 2 : most[1] / 2, most[1]);
    int64_t columns = any_size(generator, most[2] < 610 ? most[2] / 6 : 500, most[2]);
    bool rows_last = one_in(generator, 5), depth_last = one_in(generator, 3);

    const Type *element = any_factor_element(generator);
    Value *x = any_activation(generator, rows_last ? DIMS(batch, depth, rows) : DIMS(batch, rows, depth), element);
    Value *y = any_weights(generator, depth_last ? DIMS(batch, columns, depth) : DIMS(batch, depth, columns), element);
    const Attribute *numbers =
        attribute_record(cx, "stablehlo.dot",
                         FIELDS({"lhs_batching_dimensions", attribute_dims(cx, DIMS(0))},
                                {"rhs_batching_dimensions", attribute_dims(cx, DIMS(0))},
                                {"lhs_contracting_dimensions", attribute_dims(cx, DIMS(rows_last ? 1 : 2))},
                                {"rhs_contracting_dimensions", attribute_dims(cx, DIMS(depth_last ? 2 : 1))}));
    Value *product = build_value(generator->builder, OP_DOT_GENERAL, VALUES(x, y),
                                 shaped(generator, DIMS(batch, rows, columns), sum_element(generator, element)),
                                 attribute_dictionary(cx, FIELDS({"dot_dimension_numbers", numbers})));
    offer(generator, with_any_epilogue(generator, product));
}

/* Four-bit values, in a type of their own or in bytes. */
static Value *any_nibbles(Generator *generator, Dims shape)
{
    Signedness signedness = one_in(generator, 4) ? UNSIGNED : SIGNLESS;
    const Attribute *dense =
        value_constant(plain_operand(generator, shape, type_integer(generator->cx, 4, signedness), true));
    const Type *type = shaped(generator, shape, type_integer(generator->cx, one_in(generator, 2) ? 4 : 8, signedness));
    return build_constant(generator->builder,
                          attribute_dense(generator->cx, type, attribute_elements(generator->arena, dense)));
}

/* Quantized weights times bytes, or times floats with a scale and perhaps a zero point for each block of a row. */
void add_quantized_matmul(Generator *generator)
{
    Context *cx = generator->cx;
    Builder *builder = generator->builder;
    int64_t rows = one_in(generator, 3) ? 1 : between(generator, 2, 28), columns = any_size(generator, 50, 90);
    int64_t blocks = between(generator, 3, 5), size = one_in(generator, 6) ? 30 : 8 * between(generator, 1, 4);
    Dims split = DIMS(columns, blocks, size), shape = DIMS(columns, blocks * size);
    const Type *byte = type_integer(cx, 8, SIGNLESS),
               *sum = one_in(generator, 2) ? plain_f32(generator) : plain_i32(generator);
    Value *weights = one_in(generator, 4) ? plain_operand(generator, shape, byte, true) : any_nibbles(generator, shape);
    weights = build_convert(builder, weights, type_is_float(sum) ? sum : byte);
    for (int i = one_in(generator, 2); i < 2 && type_is_float(sum); i++) {
        int rank = (int)between(generator, 1, 2);
        Value *numbers = plain_operand(generator, (Dims){split.at, rank}, sum, true);
        numbers = build_broadcast(builder, numbers, split, dims_range(generator->arena, 0, rank));
        weights = build_binary(builder, i ? OP_MULTIPLY : OP_SUBTRACT, weights, build_reshape(builder, numbers, shape));
    }
    Value *x = any_activation(generator, DIMS(rows, blocks * size), weights->type->element);
    const Attribute *numbers = attribute_record(cx, "stablehlo.dot",
                                                FIELDS({"lhs_contracting_dimensions", attribute_dims(cx, DIMS(1))},
                                                       {"rhs_contracting_dimensions", attribute_dims(cx, DIMS(1))}));
    x = build_value(builder, OP_DOT_GENERAL, VALUES(x, weights), shaped(generator, DIMS(rows, columns), sum),
                    attribute_dictionary(cx, FIELDS({"dot_dimension_numbers", numbers})));
    if (!type_is_float(sum) && one_in(generator, 3)) {
        Value *least = splat_like(generator, x, INT8_MIN - one_in(generator, 2));
        x = build_convert(builder, build_clamp(builder, least, x, splat_like(generator, x, INT8_MAX)), byte);
    }
    offer(generator, x);
}

/* Images are [batch, rows, columns, features], and filters [rows, columns, inputs, outputs]. */
static Value *convolved(Generator *generator, Value *image, Value *filter, int64_t stride)
{
    Context *cx = generator->cx;
    Dims from = value_shape(image), taps = value_shape(filter), to = DIMS(from.at[0], 0, 0, taps.at[3]);
    int64_t padding[2][2];
    for (int i = 0; i < 2; i++) {
        bool is_same = taps.at[i] > from.at[1 + i] || !one_in(generator, 3);
        padding[i][0] = is_same ? (taps.at[i] - 1) / 2 : 0;
        padding[i][1] = is_same ? taps.at[i] / 2 : 0;
        to.at[1 + i] = (from.at[1 + i] + padding[i][0] + padding[i][1] - taps.at[i]) / stride + 1;
    }
    const Type *pairs = shaped(generator, DIMS(2, 2), type_integer(cx, 64, SIGNLESS));
    const Attribute *attributes = attribute_dictionary(
        cx, FIELDS({"dimension_numbers", layout_attribute(cx, DIMS(0, 1, 2, 3), DIMS(3, 0, 1, 2), DIMS(0, 1, 2, 3))},
                   {"window_strides", attribute_dims(cx, DIMS(stride, stride))},
                   {"padding", attribute_dense(cx, pairs, padding)},
                   {"feature_group_count", attribute_i64(cx, from.at[3] / taps.at[2])},
                   {"batch_group_count", attribute_i64(cx, 1)}));
    return build_value(generator->builder, OP_CONVOLUTION, VALUES(image, filter),
                       shaped(generator, to, sum_element(generator, image->type->element)), attributes);
}

static Value *any_image(Generator *generator, int64_t most_size, int64_t features, const Type *element)
{
    Dims shape = DIMS(between(generator, 1, 2), 0, 0, features);
    for (int i = 1; i < 3; i++)
        shape.at[i] = between(generator, 3, most_size);
    Value *image = any_activation(generator, shape, element);
    if (!one_in(generator, 3))
        return image;
    Dims low = DIMS(0, 0, 0, 0), high = DIMS(0, 0, 0, 0);
    for (int i = 1; i < 3; i++) {
        low.at[i] = between(generator, -1, 2);
        high.at[i] = between(generator, 0, 2);
    }
    return build_pad(generator->builder, image, plain_operand(generator, NO_DIMS, element, true), low, high, NO_DIMS);
}

void add_dense_convolution(Generator *generator)
{
    const Type *element = any_factor_element(generator);
    int64_t taps = between(generator, 1, 3), groups = one_in(generator, 6) ? 2 : 1;
    int64_t inputs = any_size(generator, 1, 20), outputs = groups * any_size(generator, 4, 40);
    Value *image = any_image(generator, 11, groups * inputs, element);
    Value *filter = any_weights(generator, DIMS(taps, between(generator, 1, 3), inputs, outputs), element);
    offer(generator, with_any_epilogue(generator, convolved(generator, image, filter, 1 + one_in(generator, 4))));
}

void add_depthwise_convolution(Generator *generator)
{
    const Type *element = any_factor_element(generator);
    int64_t taps = one_in(generator, 4) ? 5 : 3, features = any_size(generator, 2, 40);
    Value *image = any_image(generator, 18, features, element);
    Value *filter = any_weights(generator, DIMS(taps, taps, 1, features << one_in(generator, 5)), element);
    offer(generator, with_any_epilogue(generator, convolved(generator, image, filter, 1 + one_in(generator, 3))));
}

/* Just large enough for Winograd's method, with tiles that are whole or cut short. */
void add_wide_convolution(Generator *generator)
{
    const Type *element = plain_f32(generator);
    Dims shape = one_in(generator, 3) ? DIMS(3, 9, 7, 64) : DIMS(1, 15, 15, 64);
    for (int i = 1; i < 4; i++)
        shape.at[i] += one_in(generator, 3) ? 0 : between(generator, 0, 3);
    Value *image = any_activation(generator, shape, element);
    Value *filter = any_operand(generator, DIMS(3, 3, shape.at[3], between(generator, 64, 67)), element, true);
    add_result(generator, with_any_epilogue(generator, convolved(generator, image, filter, 1)), ACCURATE_TO_SCALE);
}

static Value *spread_reduction(Generator *generator, OpKind combiner, Value *x)
{
    int last = value_rank(x) - 1;
    Value *reduced =
        build_reduce(generator->builder, combiner, x, neutral_value(generator, combiner, x->type->element), DIMS(last));
    return build_broadcast(generator->builder, reduced, value_shape(x), dims_range(generator->arena, 0, last));
}

/* A softmax, or a layer norm in whole numbers: several passes over each row. */
void add_normalization(Generator *generator)
{
    Builder *builder = generator->builder;
    int64_t batch = between(generator, 1, 6), rows = between(generator, 4, 30);
    Value *x = any_activation(generator, DIMS(batch, rows, any_size(generator, 20, 300)), plain_f32(generator));
    if (generator->depth == 0 && one_in(generator, 3)) {
        x = build_binary(builder, OP_SUBTRACT, x, spread_reduction(generator, OP_MAXIMUM, x));
        x = build_unary(builder, OP_EXPONENTIAL, x);
        add_result(generator, build_binary(builder, OP_DIVIDE, x, spread_reduction(generator, OP_ADD, x)),
                   ACCURATE_TO_SCALE);
        return;
    }
    x = made_small(generator, build_binary(builder, OP_SUBTRACT, x, spread_reduction(generator, OP_ADD, x)));
    Value *squares = spread_reduction(generator, OP_ADD, build_binary(builder, OP_MULTIPLY, x, x));
    if (one_in(generator, 4))
        offer(generator, x);
    offer(generator, with_any_epilogue(generator, build_binary(builder, OP_MULTIPLY, x, squares)));
}

void add_large_transpose(Generator *generator)
{
    Dims shape = DIMS(between(generator, 1, 4), 0, 0);
    for (int i = 1; i < 3; i++)
        shape.at[i] = any_size(generator, 7, 100);
    const Type *element = one_in(generator, 2) ? any_float_element(generator) : any_integer_element(generator);
    Value *x = any_activation(generator, shape, element);
    x = build_transpose(generator->builder, x, one_in(generator, 2) ? DIMS(0, 2, 1) : any_permutation(generator, 3));
    offer(generator, with_any_epilogue(generator, x));
}

/* Long enough to be done in parts, along the rows or down them. */
void add_long_reduction(Generator *generator)
{
    static const int64_t SHAPES[][2] = {{3, 40000}, {12000, 12}, {900, 500}};
    const int64_t *most = ONE_OF(generator, SHAPES);
    Dims shape = DIMS(0, 0);
    for (int i = 0; i < 2; i++)
        shape.at[i] = any_size(generator, most[i] * 3 / 4, most[i]);
    const Type *element = one_in(generator, 2) ? plain_f32(generator) : plain_i32(generator);
    OpKind combiner = one_in(generator, 3) ? OP_MINIMUM : OP_ADD;
    Dims axes = one_in(generator, 5) ? DIMS(0, 1) : DIMS(most[1] > most[0]);
    Value *x = plain_operand(generator, shape, element, false);
    offer(generator, build_reduce(generator->builder, combiner, x, neutral_value(generator, combiner, element), axes));
}

/* As JAX writes x // d and x % d. */
void add_floor_division(Generator *generator)
{
    Builder *builder = generator->builder;
    const Type *element = any_integer_element(generator);
    Value *x = any_activation(generator, DIMS(between(generator, 1, 200)), element);
    int64_t magnitude = (int64_t)(random_bits(&generator->random) >> between(generator, 65 - element->bits, 63));
    Value *divisor = build_splat_integer(builder, x->type, one_in(generator, 3) ? -magnitude : magnitude);
    Value *zero = splat_like(generator, x, 0), *quotient = build_binary(builder, OP_DIVIDE, x, divisor);
    Value *remainder = build_binary(builder, OP_REMAINDER, x, divisor);
    Value *sign = build_compare(builder, "LT", x, zero);
    Value *differ = build_compare(builder, "NE", sign, build_compare(builder, "LT", divisor, zero));
    Value *adjusts = build_binary(builder, OP_AND, differ, build_compare(builder, "NE", remainder, zero));
    Value *lower = build_binary(builder, OP_SUBTRACT, quotient, splat_like(generator, x, 1));
    offer(generator, build_select(builder, adjusts, lower, quotient));
    offer(generator, build_select(builder, adjusts, build_binary(builder, OP_ADD, remainder, divisor), remainder));
}

/* Generated code moves 8-bit floats about, and leaves their arithmetic to the evaluator. */
void add_small_floats(Generator *generator)
{
    Builder *builder = generator->builder;
    const Type *element = type_float(generator->cx, one_in(generator, 2) ? FLOAT_F8E4M3FN : FLOAT_F8E5M2);
    int64_t rows = between(generator, 1, 20), columns = between(generator, 1, 20);
    Value *x = plain_operand(generator, DIMS(rows, columns), element, one_in(generator, 4));
    if (one_in(generator, 2))
        x = build_convert(builder, any_activation(generator, DIMS(rows, columns), plain_f32(generator)), element);
    Value *padding = plain_operand(generator, NO_DIMS, element, false);
    x = build_pad(builder, build_transpose(builder, x, DIMS(1, 0)), padding, DIMS(1, 0), DIMS(0, 2), DIMS(0, 1));
    x = build_concatenate(builder, VALUES(x, build_reverse(builder, x, DIMS(1))), one_in(generator, 2));
    offer(generator, build_bitcast(builder, x, type_integer(generator->cx, 8, SIGNLESS)));
    offer(generator, build_convert(builder, build_binary(builder, OP_MAXIMUM, x, build_unary(builder, OP_NEGATE, x)),
                                   plain_f32(generator)));
    generator->program->needs_evaluator = true;
}
