#include "pass/tensorflow_quantize/contraction.h"

#include "pass/lower/einsum.h"

static bool has_repeats(Dims labels)
{
    for (int i = 0; i < labels.count; i++)
        if (dims_find(labels, labels.at[i]) != i)
            return true;
    return false;
}

static void plan_shared_axis(Arena *arena, Contraction *contraction, int left, int right)
{
    DotDimensions *dot = &contraction->dot;
    bool batches = dims_contain(contraction->output, contraction->labels[0].at[left]);
    Dims *lhs = batches ? &dot->lhs_batching : &dot->lhs_contracting;
    Dims *rhs = batches ? &dot->rhs_batching : &dot->rhs_contracting;
    *lhs = dims_appended(arena, *lhs, left);
    *rhs = dims_appended(arena, *rhs, right);
}

bool plan_contraction(Arena *arena, const Type *lhs, const Type *rhs, Contraction *contraction)
{
    Dims left = contraction->labels[0], right = contraction->labels[1], output = contraction->output;
    DotDimensions *dot = &contraction->dot;
    if (left.count != lhs->shape.count || right.count != rhs->shape.count || output.count > MAX_RANK ||
        has_repeats(left) || has_repeats(right) || has_repeats(output))
        return false;
    *dot = (DotDimensions){0};
    for (int i = 0; i < left.count; i++) {
        int shared = dims_find(right, left.at[i]);
        int64_t size = lhs->shape.at[i], other = shared < 0 ? size : rhs->shape.at[shared];
        if (size != other && size != DYNAMIC && other != DYNAMIC)
            return false;
        if (shared < 0)
            dot->lhs_free = dims_appended(arena, dot->lhs_free, i);
        else
            plan_shared_axis(arena, contraction, i, shared);
    }
    dot->rhs_free = dims_complement(arena, right.count, dims_join(arena, dot->rhs_batching, dot->rhs_contracting));
    Dims made = dims_pick(arena, left, dims_join(arena, dot->lhs_batching, dot->lhs_free));
    made = dims_join(arena, made, dims_pick(arena, right, dot->rhs_free));
    contraction->order = label_positions(arena, made, output);
    return made.count == output.count && !dims_contain(contraction->order, -1);
}

bool plan_einsum(Arena *arena, const Op *op, Contraction *contraction)
{
    Dims labels[3];
    if (op->operands.count != 2 || !is_ranked(op_operand(op, 0)) || !is_ranked(op_operand(op, 1)) ||
        !read_equation(arena, op_string(op, "equation"),
                       DIMS(value_rank(op_operand(op, 0)), value_rank(op_operand(op, 1))), labels))
        return false;
    *contraction = (Contraction){{labels[0], labels[1]}, labels[2]};
    return plan_contraction(arena, op_operand(op, 0)->type, op_operand(op, 1)->type, contraction);
}

const Attribute *einsum_equation(Context *cx, Arena *arena, const Contraction *contraction)
{
    static const char letters[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";
    Dims parts[] = {contraction->labels[0], contraction->labels[1], contraction->output}, seen = NO_DIMS;
    Text text = {.arena = arena};
    for (int part = 0; part < COUNT_OF(parts); part++) {
        text_append(&text, part == 1 ? "," : part ? "->" : "");
        for (int i = 0; i < parts[part].count; i++) {
            if (!dims_contain(seen, parts[part].at[i]))
                seen = dims_appended(arena, seen, parts[part].at[i]);
            if (seen.count >= COUNT_OF(letters))
                return NULL;
            text_append_bytes(&text, &letters[dims_find(seen, parts[part].at[i])], 1);
        }
    }
    return attribute_string(cx, text_string(&text));
}

static int64_t merged_size(Dims sizes)
{
    return dims_contain(sizes, DYNAMIC) ? DYNAMIC : dims_product(sizes);
}

/* tf.Reshape works out one size by itself. */
static bool can_reshape(Dims from, Dims to)
{
    int unknown = 0;
    for (int i = 0; i < to.count; i++)
        unknown += to.at[i] == DYNAMIC;
    return unknown <= 1 || dims_equal(from, to);
}

Value *einsum_as_matrix_product(Builder *builder, const Op *op)
{
    Arena *arena = builder->scratch;
    Contraction contraction;
    if (!plan_einsum(arena, op, &contraction))
        return NULL;
    const DotDimensions *dot = &contraction.dot;
    Dims orders[2] = {dims_join(arena, dims_join(arena, dot->lhs_batching, dot->lhs_free), dot->lhs_contracting),
                      dims_join(arena, dims_join(arena, dot->rhs_batching, dot->rhs_contracting), dot->rhs_free)};
    Dims left = value_shape(op_operand(op, 0)), right = value_shape(op_operand(op, 1));
    Dims batch = dims_pick(arena, left, dot->lhs_batching), rows = dims_pick(arena, left, dot->lhs_free);
    Dims columns = dims_pick(arena, right, dot->rhs_free);
    int64_t depth = merged_size(dims_pick(arena, left, dot->lhs_contracting));
    int64_t right_depth = merged_size(dims_pick(arena, right, dot->rhs_contracting));
    /* Without a batch the right operand is one matrix, which broadcasts, so the rows need not be merged. */
    Dims leading = !batch.count && rows.count ? rows : dims_appended(arena, batch, merged_size(rows));
    Dims shapes[2] = {dims_appended(arena, leading, depth), dims_join(arena, dims_pick(arena, right, dot->rhs_batching),
                                                                      DIMS(right_depth, merged_size(columns)))};
    Dims made = dims_appended(arena, leading, merged_size(columns));
    Dims unmerged = dims_join(arena, dims_join(arena, batch, rows), columns);
    if (!can_reshape(dims_pick(arena, left, orders[0]), shapes[0]) ||
        !can_reshape(dims_pick(arena, right, orders[1]), shapes[1]) || !can_reshape(made, unmerged) ||
        max64(shapes[0].count, shapes[1].count) > MAX_RANK)
        return NULL;
    Value *factors[2];
    for (int side = 0; side < 2; side++)
        factors[side] = tf_reshape(builder, tf_transpose(builder, op_operand(op, side), orders[side]), shapes[side]);
    Context *cx = builder->cx;
    const Attribute *no = attribute_bool(cx, false);
    Value *product = build_value(builder, OP_TF_BATCH_MAT_MUL_V2, (Values){factors, 2},
                                 type_tensor(cx, made, type_element(op_result(op)->type)),
                                 attribute_dictionary(cx, FIELDS({"adj_x", no}, {"adj_y", no})));
    return tf_cast(builder, tf_transpose(builder, tf_reshape(builder, product, unmerged), contraction.order),
                   op_result(op)->type);
}
