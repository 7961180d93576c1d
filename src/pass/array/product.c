/* Matrix products and Einstein sums. */

#include "pass/array/family.h"
#include "pass/array/rows.h"
#include "pass/lower/einsum.h"

static Value *contract(const Call *call, Value *x, Value *y, int batch_axes, int x_axis, int y_axis)
{
    EXPECT(call, value_shape(x).at[x_axis] == value_shape(y).at[y_axis], "cannot multiply %s by %s",
           dims_text(call->scratch, value_shape(x)), dims_text(call->scratch, value_shape(y)));
    Dims batch = dims_range(call->scratch, 0, batch_axes);
    return build_dot_general(call->builder, x, y, (Dims[]){batch, batch}, (Dims[]){DIMS(x_axis), DIMS(y_axis)},
                             result_element(call, 0), NULL);
}

static Value *matrix_operand(const Call *call, int index)
{
    Value *x = operand_of_rank(call, index, 2, MAX_RANK - 1);
    bool conjugated = type_is_complex(x->type) && integer_attribute(call, index ? "adj_y" : "adj_x", 0);
    return conjugated ? build_unary(call->builder, OP_CHLO_CONJ, x) : x;
}

static Value *lower_matrix_product(Call *call)
{
    Arena *arena = call->scratch;
    Value *x = matrix_operand(call, 0), *y = matrix_operand(call, 1);
    int x_turned = integer_attribute(call, "transpose_a|adj_x", 0) != 0;
    int y_turned = integer_attribute(call, "transpose_b|adj_y", 0) != 0;
    Dims x_shape = value_shape(x), y_shape = value_shape(y);
    int x_batch = x_shape.count - 2, y_batch = y_shape.count - 2;
    if (x_turned && !x_batch)
        expect_unbounded(call, 0, -1);
    Dims batch = broadcast_shapes(call, dims_part(x_shape, 0, x_batch), dims_part(y_shape, 0, y_batch));
    Dims x_matrix = dims_part(x_shape, x_batch, x_batch + 2), y_matrix = dims_part(y_shape, y_batch, y_batch + 2);
    x = broadcast_to_shape(call, x, dims_join(arena, batch, x_matrix));
    /* Weights that the whole batch shares make one large product. */
    if (dims_all(dims_part(y_shape, 0, y_batch), 1))
        return contract(call, x, build_reshape(call->builder, y, y_matrix), 0, batch.count + !x_turned, y_turned);
    y = broadcast_to_shape(call, y, dims_join(arena, batch, y_matrix));
    return contract(call, x, y, batch.count, batch.count + !x_turned, batch.count + y_turned);
}

static Value *lower_fully_connected(Call *call)
{
    Value *x = operand_of_rank(call, 0, 1, MAX_RANK), *weights = operand_of_rank(call, 1, 2, 2);
    word_attribute(call, "weights_format", "DEFAULT");
    int64_t depth = value_shape(weights).at[1], count = type_element_count(x->type);
    EXPECT(call, depth && count % depth == 0, "cannot make rows of %" PRId64 " from %s", depth,
           dims_text(call->scratch, value_shape(x)));
    if (!integer_attribute(call, "keep_num_dims", 0))
        x = build_reshape(call->builder, x, DIMS(count / depth, depth));
    int last = value_rank(x) - 1;
    Value *product = contract(call, x, weights, 0, last, 1), *bias = optional_operand(call, 2);
    if (!bias)
        return product;
    return build_binary(call->builder, OP_ADD, product, broadcast_along(call, bias, value_shape(product), last));
}

/* Drops the axes of size one that only broadcast against the other operand's. */
static Labelled without_broadcast_axes(const Call *call, Labelled x, Labelled other)
{
    Dims kept = NO_DIMS;
    for (int axis = 0; axis < x.labels.count; axis++) {
        int shared = dims_find(other.labels, x.labels.at[axis]);
        if (shared < 0 || value_shape(x.value).at[axis] != 1 || value_shape(other.value).at[shared] == 1)
            kept = dims_appended(call->scratch, kept, x.labels.at[axis]);
    }
    return reduce_labels(call->builder, x, kept);
}

/* A label that the output repeats asks for a diagonal matrix. */
static Value *arrange_output(const Call *call, Labelled x, Dims output)
{
    Dims shape = dims_new(call->scratch, output.count), order = NO_DIMS, places = NO_DIMS;
    for (int i = 0; i < output.count; i++) {
        int axis = dims_find(x.labels, output.at[i]);
        EXPECT(call, axis >= 0, "has a label in its output that no input has");
        shape.at[i] = value_shape(x.value).at[axis];
        if (dims_find(output, output.at[i]) == i) {
            order = dims_appended(call->scratch, order, axis);
            places = dims_appended(call->scratch, places, i);
        }
    }
    Value *result = build_transpose(call->builder, x.value, order);
    result = build_broadcast(call->builder, result, checked_shape(call, shape), places);
    for (int i = 0; i < output.count; i++)
        if (!dims_contain(places, i))
            result = build_diagonal(call->builder, result, dims_find(output, output.at[i]), i);
    return result;
}

static Value *lower_einsum(Call *call)
{
    int count = call->operands.count;
    EXPECT(call, count == 1 || count == 2, "has %d operands; expected 1 or 2", count);
    Dims ranks = dims_part(DIMS(value_rank(operand(call, 0)), value_rank(operand(call, count - 1))), 0, count),
         labels[3];
    EXPECT(call, read_equation(call->scratch, attribute_field_string(call->attributes, "equation"), ranks, labels),
           "has a malformed equation");
    Labelled inputs[2];
    for (int i = 0; i < count; i++) {
        inputs[i] = (Labelled){operand(call, i), labels[i]};
        Dims shape = value_shape(inputs[i].value);
        EXPECT(call, labels[i].count == shape.count, "has labels that do not fit operand %d of rank %d", i,
               shape.count);
        Dims firsts = label_positions(call->scratch, labels[i], labels[i]);
        EXPECT(call, dims_equal(dims_pick(call->scratch, shape, firsts), shape),
               "repeats a label on axes of different sizes");
    }
    Dims output = labels[count];
    if (count == 1)
        return arrange_output(call, reduce_labels(call->builder, inputs[0], output), output);
    for (int i = 0; i < 2; i++)
        inputs[i] = without_broadcast_axes(call, inputs[i], inputs[!i]);
    return arrange_output(call, contract_labels(call->builder, inputs[0], inputs[1], output, result_element(call, 0)),
                          output);
}

static Value *lower_cross_product(Call *call)
{
    int last = value_rank(operand_of_rank(call, 0, 1, MAX_RANK)) - 1;
    expect_same_shape(call, value_shape(operand(call, 1)), value_shape(operand(call, 0)));
    EXPECT(call, value_shape(operand(call, 0)).at[last] == 3, "needs vectors of 3 elements");
    Term parts[2][3];
    for (int i = 0; i < 6; i++)
        parts[i / 3][i % 3] = term(call->builder, slice_along(call, operand(call, i / 3), last, i % 3, i % 3 + 1));
    Values results = values_new(call->builder, 3);
    for (int i = 0; i < 3; i++) {
        Term forward = multiply(parts[0][(i + 1) % 3], parts[1][(i + 2) % 3]);
        results.at[i] = subtract(forward, multiply(parts[0][(i + 2) % 3], parts[1][(i + 1) % 3])).value;
    }
    return build_concatenate(call->builder, results, last);
}

const Lowering PRODUCT_LOWERINGS[] = {
#include "dialect/array/product.def"
    {NULL},
};
