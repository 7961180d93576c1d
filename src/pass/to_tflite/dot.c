/* dot_general: a fully connected layer where one side is weights, else a batch of matrix products. */
#include "dialect/tfl/build.h"
#include "pass/to_tflite/legalize.h"

/* Sums of this many products of 8-bit integers are exact in f32. */
enum { MOST_EXACT_TERMS = 256, MOST_BATCH_AXES = 2 };

static Dims sizes_of(Builder *builder, const Value *x, Dims axes)
{
    return dims_pick(builder->scratch, value_shape(x), axes);
}

/* As `leading` axes, then one for `rows` and one for `columns`. */
static Value *as_matrices(Builder *builder, Value *x, Dims batching, Dims leading, Dims rows, Dims columns)
{
    Arena *arena = builder->scratch;
    Dims matrix = DIMS(dims_product(sizes_of(builder, x, rows)), dims_product(sizes_of(builder, x, columns)));
    return build_rearranged(builder, x, dims_join(arena, dims_join(arena, batching, rows), columns),
                            dims_join(arena, leading, matrix));
}

static bool translate_fully_connected(Rewriter *rewriter, Op *op)
{
    Builder *builder = &rewriter->builder;
    Context *cx = builder->cx;
    Arena *arena = builder->scratch;
    DotDimensions dot = dot_dimensions(arena, op);
    Value *x = op_operand(op, 0), *weights = op_operand(op, 1);
    if (!is_f32(op_result(op)) || dot.lhs_batching.count || (!is_weight(weights) && !is_weight(x)))
        return false;
    bool is_swapped = !is_weight(weights);
    if (is_swapped) {
        weights = x;
        x = op_operand(op, 1);
        dot = (DotDimensions){.lhs_contracting = dot.rhs_contracting,
                              .rhs_contracting = dot.lhs_contracting,
                              .lhs_free = dot.rhs_free,
                              .rhs_free = dot.lhs_free};
    }
    Dims rows = sizes_of(builder, x, dot.lhs_free), features = sizes_of(builder, weights, dot.rhs_free);
    int64_t depth = dims_product(sizes_of(builder, x, dot.lhs_contracting)), width = dims_product(features);
    bool turns = is_swapped && rows.count && features.count;
    Fused fused = fuse_users(builder, op, turns || !features.count ? 0 : width);
    Dims leading = rows.count && rows.count < 4 ? rows : DIMS(dims_product(rows));
    x = build_rearranged(builder, x, dims_join(arena, dot.lhs_free, dot.lhs_contracting),
                         dims_appended(arena, leading, depth));
    weights = as_matrices(builder, weights, NO_DIMS, NO_DIMS, dot.rhs_free, dot.rhs_contracting);
    Value *result = build_tfl(
        builder, OP_TFL_FULLY_CONNECTED, VALUES(x, weights, fused.bias ? fused.bias : build_no_value(builder)),
        dims_appended(arena, leading, width),
        attribute_dictionary(builder->cx, FIELDS({"fused_activation_function", fused.activation},
                                                 {"weights_format", attribute_string(cx, "DEFAULT")},
                                                 {"keep_num_dims", attribute_bool(cx, leading.count > 1)})));
    if (turns)
        result = build_transpose(builder, build_reshape(builder, result, DIMS(dims_product(rows), width)), DIMS(1, 0));
    return replace_fused(rewriter, &fused, build_reshape(builder, result, value_shape(op_result(op))));
}

static Value *build_matrix_products(Builder *builder, Value *lhs, Value *rhs, bool is_rhs_turned)
{
    int rank = value_rank(lhs);
    Dims shape = dims_with(builder->scratch, value_shape(lhs), rank - 1, value_shape(rhs).at[rank - 1 - is_rhs_turned]);
    return build_tfl(builder, OP_TFL_BATCH_MATMUL, VALUES(lhs, rhs), shape,
                     attribute_dictionary(builder->cx, FIELDS({"adj_x", attribute_bool(builder->cx, false)},
                                                              {"adj_y", attribute_bool(builder->cx, is_rhs_turned)})));
}

static Value *translate_batch_matmul(Builder *builder, Op *op)
{
    DotDimensions dot = dot_dimensions(builder->scratch, op);
    Value *lhs = op_operand(op, 0), *rhs = op_operand(op, 1);
    Dims batch = sizes_of(builder, lhs, dot.lhs_batching);
    batch = batch.count > MOST_BATCH_AXES ? dims_filled(builder->scratch, 1, dims_product(batch)) : batch;
    bool is_turned = dims_contain(dot.rhs_contracting, value_rank(rhs) - 1) && dot.rhs_free.count;
    lhs = as_matrices(builder, lhs, dot.lhs_batching, batch, dot.lhs_free, dot.lhs_contracting);
    rhs = as_matrices(builder, rhs, dot.rhs_batching, batch, is_turned ? dot.rhs_free : dot.rhs_contracting,
                      is_turned ? dot.rhs_contracting : dot.rhs_free);
    return build_reshape(builder, build_matrix_products(builder, lhs, rhs, is_turned), value_shape(op_result(op)));
}

static bool is_byte(const Value *x)
{
    return !type_is_float(x->type) && x->type->element->bits <= 8;
}

/* [batch, rows, depth] by [batch, depth, columns], in stretches of the depth that f32 gets exactly. */
static Value *multiply_in_stretches(Builder *builder, Value *lhs, Value *rhs, const Type *element)
{
    const Type *f32 = type_f32(builder->cx);
    int64_t depth = value_shape(lhs).at[2];
    Value *sum = NULL;
    lhs = build_convert(builder, lhs, f32);
    rhs = build_convert(builder, rhs, f32);
    for (int64_t start = 0; start < depth; start += MOST_EXACT_TERMS) {
        int64_t count = min64(MOST_EXACT_TERMS, depth - start);
        Value *part = build_matrix_products(builder, build_entries(builder, lhs, 2, start, count, 1),
                                            build_entries(builder, rhs, 1, start, count, 1), false);
        part = build_convert(builder, build_convert(builder, part, type_i32(builder->cx)), element);
        sum = sum ? build_binary(builder, OP_ADD, sum, part) : part;
    }
    return sum;
}

/* LiteRT multiplies no matrices of plain integers, and one without depth is cheaper element by element. */
static Value *expand_to_sum(Builder *builder, Op *op)
{
    DotDimensions dot = dot_dimensions(builder->scratch, op);
    Value *lhs = op_operand(op, 0), *rhs = op_operand(op, 1);
    const Type *type = op_result(op)->type;
    if (!op_is_plain(op) || type_is_complex(type) || (type_is_float(type) && dot.lhs_contracting.count))
        return NULL;
    Dims batch = DIMS(dims_product(sizes_of(builder, lhs, dot.lhs_batching)));
    lhs = as_matrices(builder, lhs, dot.lhs_batching, batch, dot.lhs_free, dot.lhs_contracting);
    rhs = as_matrices(builder, rhs, dot.rhs_batching, batch, dot.rhs_contracting, dot.rhs_free);
    if (is_byte(lhs) && is_byte(rhs))
        return build_reshape(builder, multiply_in_stretches(builder, lhs, rhs, type->element), type->shape);
    Dims shape = dims_appended(builder->scratch, value_shape(lhs), value_shape(rhs).at[2]);
    lhs = build_broadcast(builder, build_convert(builder, lhs, type->element), shape, DIMS(0, 1, 2));
    rhs = build_broadcast(builder, build_convert(builder, rhs, type->element), shape, DIMS(0, 2, 3));
    Value *products = build_binary(builder, OP_MULTIPLY, lhs, rhs);
    Value *zero = build_scalar(builder, type->element, 0);
    return build_reshape(builder, shape.at[2] > 1 ? build_reduce(builder, OP_ADD, products, zero, DIMS(2)) : products,
                         type->shape);
}

Value *convert_factors_to_floats(Builder *builder, Op *op)
{
    const Type *element = op_result(op)->type->element;
    Value *lhs = op_operand(op, 0), *rhs = op_operand(op, 1);
    if (!op_is_plain(op) || !type_is_float(element) || (type_is_float(lhs->type) && type_is_float(rhs->type)))
        return NULL;
    return build_like(builder, op, VALUES(build_convert(builder, lhs, element), build_convert(builder, rhs, element)),
                      element);
}

const Translation DOT_TRANSLATIONS[] = {
    {OP_DOT_GENERAL, ON_ANY, convert_factors_to_floats},
    {OP_DOT_GENERAL, ON_ANY, expand_to_sum},
    {OP_DOT_GENERAL, ON_NUMBERS, .rewrite = translate_fully_connected},
    {OP_DOT_GENERAL, ON_NUMBERS, translate_batch_matmul},
    {0},
};
