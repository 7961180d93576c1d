/* A matrix product or einsum of widened bytes, as a tf.XlaDotV2. With zero points a and b, over n terms:
 *   sum((x - a)(y - b)) = sum(xy) - (b sum(x) + a sum(y) - n a b) */
#include "pass/tensorflow_quantize/cast_hacks.h"
#include "pass/tensorflow_quantize/contraction.h"
#include "pass/tensorflow_quantize/numbers.h"

/* Its batch axes, or its last two. */
static Dims part_of(const Value *x, bool matrix)
{
    int batch = value_rank(x) - 2;
    return matrix ? dims_part(value_shape(x), batch, batch + 2) : dims_part(value_shape(x), 0, batch);
}

/* What two batches broadcast to; false if they cannot. */
static bool common_batch(Arena *arena, Value *const x[2], Dims *batch)
{
    Dims parts[2] = {part_of(x[0], false), part_of(x[1], false)};
    *batch = dims_filled(arena, (int)max64(parts[0].count, parts[1].count), 1);
    for (int side = 0; side < 2; side++)
        for (int i = 0; i < parts[side].count; i++) {
            int64_t *size = &batch->at[batch->count - parts[side].count + i], own = parts[side].at[i];
            if (own != 1 && own != DYNAMIC && *size != 1 && *size != DYNAMIC && own != *size)
                return false;
            *size = *size == 1 || (own != 1 && own != DYNAMIC) ? own : *size;
        }
    return true;
}

static Value *shape_part(Builder *builder, Value *x, Value *shape, bool matrix)
{
    Dims part = part_of(x, matrix);
    if (type_is_static(x->type))
        return tf_sizes(builder, part);
    Values operands = VALUES(shape, tf_integers(builder, DIMS(matrix ? value_rank(x) - 2 : 0)),
                             tf_integers(builder, DIMS(part.count)));
    return tf_value(builder, OP_TF_SLICE, operands, type_tensor(builder->cx, DIMS(part.count), shape->type->element));
}

static Value *build_shape(Builder *builder, Value *x)
{
    const Type *type = type_tensor(builder->cx, DIMS(value_rank(x)), type_i64(builder->cx));
    return tf_value(builder, OP_TF_SHAPE, VALUES(x), type);
}

/* XLA's product does not broadcast. */
static void broadcast_batches(Builder *builder, Value *x[2], Dims batch)
{
    bool known = type_is_static(x[0]->type) && type_is_static(x[1]->type);
    Value *parts[2][2], *sizes = NULL;
    for (int side = 0; !known && side < 2; side++) {
        Value *shape = build_shape(builder, x[side]);
        for (int matrix = 0; matrix < 2; matrix++)
            parts[side][matrix] = shape_part(builder, x[side], shape, matrix);
    }
    if (!known)
        sizes = tf_value(builder, OP_TF_BROADCAST_ARGS, VALUES(parts[0][0], parts[1][0]),
                         type_tensor(builder->cx, DIMS(batch.count), parts[0][0]->type->element));
    Dims shapes[2];
    Value *wanted[2];
    for (int side = 0; side < 2; side++) {
        shapes[side] = dims_join(builder->scratch, batch, part_of(x[side], true));
        wanted[side] =
            known ? tf_sizes(builder, shapes[side]) : tf_join_vectors(builder, VALUES(sizes, parts[side][1]));
    }
    for (int side = 0; side < 2; side++)
        if (!known || !dims_equal(shapes[side], value_shape(x[side])))
            x[side] = tf_value(builder, OP_TF_BROADCAST_TO, VALUES(x[side], wanted[side]),
                               type_tensor(builder->cx, shapes[side], x[side]->type->element));
}

static Dims swapped_last(Arena *arena, Dims dims)
{
    Dims swapped = dims_copy(arena, dims);
    swapped.at[dims.count - 2] = dims.at[dims.count - 1];
    swapped.at[dims.count - 1] = dims.at[dims.count - 2];
    return swapped;
}

/* Leaves both with the same batch, and the right one with its summed axis first. */
static bool plan_matrices(Builder *builder, const Op *op, Value *x[2], Contraction *contraction)
{
    Arena *arena = builder->scratch;
    bool plain = op->kind == OP_TF_MAT_MUL;
    bool flipped[2] = {op_integer(op, plain ? "transpose_a" : "adj_x", 0),
                       op_integer(op, plain ? "transpose_b" : "adj_y", 0)};
    Dims batch;
    if (min64(value_rank(x[0]), value_rank(x[1])) < 2 || !common_batch(arena, x, &batch))
        return false;
    int64_t depths[2] = {part_of(x[0], true).at[!flipped[0]], part_of(x[1], true).at[flipped[1]]};
    if (depths[0] != depths[1] && depths[0] != DYNAMIC && depths[1] != DYNAMIC)
        return false;
    if (batch.count)
        broadcast_batches(builder, x, batch);
    Dims axes = dims_range(arena, 0, batch.count + 2), shared = dims_range(arena, 0, batch.count);
    enum { ROW = MAX_RANK, DEPTH, COLUMN };
    if (flipped[1])
        x[1] = tf_transpose(builder, x[1], swapped_last(arena, axes));
    /* Then the sums of its rows can be taken where they lie, without knowing their length. */
    if (flipped[0] && !type_is_static(x[0]->type)) {
        x[0] = tf_transpose(builder, x[0], swapped_last(arena, axes));
        flipped[0] = false;
    }
    contraction->labels[0] = dims_join(arena, shared, flipped[0] ? DIMS(DEPTH, ROW) : DIMS(ROW, DEPTH));
    contraction->labels[1] = dims_join(arena, shared, DIMS(DEPTH, COLUMN));
    contraction->output = dims_join(arena, shared, DIMS(ROW, COLUMN));
    return plan_contraction(arena, x[0]->type, x[1]->type, contraction);
}

static Dims summed_axes(const Contraction *contraction, int side)
{
    return side ? contraction->dot.rhs_contracting : contraction->dot.lhs_contracting;
}

/* Whether the sums of a factor, with their axes kept, broadcast to the output. */
static bool sums_line_up(const Contraction *contraction, int side)
{
    Dims labels = contraction->labels[side], output = contraction->output;
    int extra = output.count - labels.count;
    for (int i = 0; extra >= 0 && i < labels.count; i++)
        if (!dims_contain(summed_axes(contraction, side), i) && labels.at[i] != output.at[extra + i])
            return false;
    return extra >= 0;
}

/* The same product, with ones in place of the other factor, puts the sums where the output has them. */
static Value *sum_by_product(Builder *builder, const Contraction *contraction, int side, Value *wide)
{
    Context *cx = builder->cx;
    Dims shapes[2];
    for (int which = 0; which < 2; which++) {
        Dims labels = which ? contraction->output : contraction->labels[!side];
        shapes[which] = dims_filled(builder->scratch, labels.count, 1);
        for (int i = 0; i < labels.count; i++)
            if (dims_contain(contraction->labels[side], labels.at[i]))
                shapes[which].at[i] = value_shape(wide).at[dims_find(contraction->labels[side], labels.at[i])];
    }
    Value *ones = tf_constant(builder, attribute_splat(cx, tf_index_type(cx, shapes[0]), &(int32_t){1}));
    return build_value(builder, OP_TF_EINSUM, side ? VALUES(ones, wide) : VALUES(wide, ones),
                       tf_index_type(cx, shapes[1]),
                       attribute_dictionary(cx, FIELDS({"equation", einsum_equation(cx, builder->scratch, contraction)},
                                                       {"__tf_quant_created_einsum", attribute_bool(cx, true)})));
}

static Value *build_sums(Builder *builder, const Contraction *contraction, int side, Value *x, int64_t multiplier)
{
    Context *cx = builder->cx;
    Dims axes = summed_axes(contraction, side), shape = dims_copy(builder->scratch, value_shape(x));
    bool lines_up = sums_line_up(contraction, side);
    if (lines_up && known_elements(x) && type_element_count(x->type) <= INT32_MAX)
        return build_weight_sums(builder, known_elements(x), axes, multiplier);
    Value *wide = tf_cast(builder, x, tf_index_type(cx, shape));
    for (int i = 0; i < axes.count; i++)
        shape.at[axes.at[i]] = 1;
    Value *sums = lines_up
                      ? build_value(builder, OP_TF_SUM, VALUES(wide, tf_sizes(builder, axes)), tf_index_type(cx, shape),
                                    attribute_dictionary(cx, FIELDS({"keep_dims", attribute_bool(cx, true)})))
                      : sum_by_product(builder, contraction, side, wide);
    return tf_arithmetic(builder, OP_TF_MUL, sums, tf_numbers(builder, NO_DIMS, DIMS(multiplier), wide->type->element));
}

/* n a b */
static Value *build_cross_term(Builder *builder, const Contraction *contraction, Value *rhs, int64_t zero_points)
{
    const Type *i32 = type_i32(builder->cx);
    Dims axes = summed_axes(contraction, 1);
    uint64_t known = (uint64_t)zero_points;
    for (int i = 0; i < axes.count; i++)
        known *= value_shape(rhs).at[axes.at[i]] == DYNAMIC ? 1 : (uint64_t)value_shape(rhs).at[axes.at[i]];
    Value *term = tf_numbers(builder, NO_DIMS, DIMS((int64_t)known), i32);
    for (int i = 0; i < axes.count; i++) {
        if (value_shape(rhs).at[axes.at[i]] != DYNAMIC)
            continue;
        Value *size = tf_size_at(builder, build_shape(builder, rhs), axes.at[i], !contraction->output.count);
        term = tf_arithmetic(builder, OP_TF_MUL,
                             tf_cast(builder, size, type_with_element(builder->cx, size->type, i32)), term);
    }
    return term;
}

static bool plan_product(Builder *builder, const Op *op, const Factor factors[2], Value *x[2], Contraction *contraction)
{
    if (op->kind != OP_TF_EINSUM)
        return plan_matrices(builder, op, x, contraction);
    if (op_attribute(op, "__tf_quant_created_einsum") || !plan_einsum(builder->scratch, op, contraction) ||
        !einsum_equation(builder->cx, builder->scratch, contraction) ||
        !plan_contraction(builder->scratch, x[0]->type, x[1]->type, contraction))
        return false;
    for (int side = 0; side < 2; side++)
        if (factors[!side].zero_point && !sums_line_up(contraction, side) && !type_is_static(x[side]->type))
            return false;
    return true;
}

Value *multiply_bytes(Builder *builder, const Op *op, const Factor factors[2], const Type *type)
{
    Context *cx = builder->cx;
    Value *x[2] = {factors[0].bytes, factors[1].bytes};
    /* The identities stay where TensorFlow's own pass leaves them. */
    bool bypasses = op->kind != OP_TF_MAT_MUL && factors[1].zero_point;
    x[0] = op->kind == OP_TF_EINSUM ? behind_identity(x[0]) : x[0];
    if (bypasses || (known_elements(behind_identity(x[1])) && !factors[1].zero_point))
        x[1] = behind_identity(x[1]);
    Contraction contraction;
    if (!plan_product(builder, op, factors, x, &contraction))
        return NULL;
    const DotDimensions *dot = &contraction.dot;
    Dims shape =
        dims_pick(builder->scratch, value_shape(x[0]), dims_join(builder->scratch, dot->lhs_batching, dot->lhs_free));
    shape = dims_join(builder->scratch, shape, dims_pick(builder->scratch, value_shape(x[1]), dot->rhs_free));
    Value *sums = build_value(builder, OP_TF_XLA_DOT_V2, (Values){x, 2}, tf_index_type(cx, shape),
                              xla_product_attributes(cx, dot_numbers(cx, builder->scratch, dot)));
    sums = tf_transpose(builder, sums, contraction.order);
    Value *excess = NULL;
    for (int side = 0; side < 2; side++) {
        int64_t other = factors[!side].zero_point;
        Value *part = other ? build_sums(builder, &contraction, side, x[side], other) : NULL;
        excess = excess && part ? tf_arithmetic(builder, OP_TF_ADD, excess, part) : part ? part : excess;
    }
    int64_t both = factors[0].zero_point * factors[1].zero_point;
    if (both)
        excess = tf_arithmetic(builder, OP_TF_SUB, excess, build_cross_term(builder, &contraction, x[1], both));
    return excess ? tf_value(builder, OP_TF_SUB, VALUES(sums, excess), type) : tf_cast(builder, sums, type);
}
