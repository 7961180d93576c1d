/* Matrix products and Einstein sums. */
#include <ctype.h>
#include <string.h>

#include "pass/array/family.h"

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

/* A tensor with a label for each axis: a letter, or for an axis under an ellipsis a negative number. */
typedef struct {
    Value *value;
    Dims labels;
} Labelled;

/* `hidden` axes stand under the ellipsis, if there is one; -1 means as many as `rank` leaves. */
static Dims parse_labels(const Call *call, Bytes text, int rank, int *hidden)
{
    VECTOR(int64_t) labels = {0};
    bool seen = false;
    for (size_t i = 0; i < text.size; i++) {
        if (isalpha((unsigned char)text.at[i])) {
            PUSH(call->scratch, labels, (unsigned char)text.at[i]);
            continue;
        }
        EXPECT(call, !seen && text.size - i >= 3 && memcmp(text.at + i, "...", 3) == 0, "has a malformed equation");
        seen = true;
        i += 2;
        *hidden = *hidden < 0 ? rank - ((int)text.size - 3) : *hidden;
        for (int left = *hidden; left > 0; left--)
            PUSH(call->scratch, labels, -left);
    }
    return (Dims){labels.at, labels.count};
}

static Labelled sum_out(const Call *call, Labelled x, int axis)
{
    return (Labelled){reduce_over(call, OP_ADD, x.value, DIMS(axis)), dims_without(call->scratch, x.labels, axis)};
}

static Value *keep_diagonal(const Call *call, Value *x, int first, int second)
{
    Dims shape = value_shape(x);
    EXPECT(call, shape.at[first] == shape.at[second], "repeats a label on axes of different sizes");
    Term rows = positions_along(call, shape, first), diagonal = equal(rows, positions_along(call, shape, second));
    return choose(diagonal, term(call->builder, x), number(0)).value;
}

/* Takes diagonals, and drops the axes that nothing else names or that only broadcast. */
static Labelled simplify_labels(const Call *call, Labelled x, Labelled other, Dims output)
{
    for (int axis = x.labels.count - 1; axis >= 0; axis--) {
        int64_t label = x.labels.at[axis];
        int first = dims_find(x.labels, label), shared = dims_find(other.labels, label);
        if (first != axis)
            x.value = keep_diagonal(call, x.value, first, axis);
        bool broadcasts = shared >= 0 && value_shape(x.value).at[axis] == 1 && value_shape(other.value).at[shared] != 1;
        if (first != axis || broadcasts || (shared < 0 && !dims_contain(output, label)))
            x = sum_out(call, x, axis);
    }
    return x;
}

static Labelled multiply_labelled(const Call *call, Labelled x, Labelled y, Dims output)
{
    Arena *arena = call->scratch;
    Dims axes[2][2] = {0}; /* batching and contracting, of each side */
    for (int i = 0; i < x.labels.count; i++) {
        int shared = dims_find(y.labels, x.labels.at[i]);
        if (shared < 0)
            continue;
        Dims *pair = axes[!dims_contain(output, x.labels.at[i])];
        pair[0] = dims_appended(arena, pair[0], i);
        pair[1] = dims_appended(arena, pair[1], shared);
    }
    Dims labels = dims_pick(arena, x.labels, axes[0][0]);
    for (int side = 0; side < 2; side++) {
        Dims own = side ? y.labels : x.labels, used = dims_join(arena, axes[0][side], axes[1][side]);
        labels = dims_join(arena, labels, dims_pick(arena, own, dims_complement(arena, own.count, used)));
    }
    return (Labelled){
        build_dot_general(call->builder, x.value, y.value, axes[0], axes[1], result_element(call, 0), NULL), labels};
}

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
            result = keep_diagonal(call, result, dims_find(output, output.at[i]), i);
    return result;
}

static Value *lower_einsum(Call *call)
{
    const char *at = attribute_field_string(call->attributes, "equation");
    int count = call->operands.count, most_hidden = 0;
    EXPECT(call, count == 1 || count == 2, "has %d operands; expected 1 or 2", count);
    Labelled inputs[2] = {0};
    for (int i = 0; i < count; i++) {
        const char *separator = i + 1 < count ? "," : "->", *end = strstr(at, separator);
        EXPECT(call, end, "has a malformed equation");
        int hidden = -1, rank = value_rank(operand(call, i));
        inputs[i] = (Labelled){operand(call, i), parse_labels(call, (Bytes){at, (size_t)(end - at)}, rank, &hidden)};
        EXPECT(call, inputs[i].labels.count == rank, "has labels that do not fit operand %d of rank %d", i, rank);
        most_hidden = (int)max64(most_hidden, hidden);
        at = end + strlen(separator);
    }
    Dims output = parse_labels(call, (Bytes){at, strlen(at)}, 0, &most_hidden);
    for (int i = 0; i < count; i++)
        inputs[i] = simplify_labels(call, inputs[i], inputs[!i], output);
    if (count == 2) {
        inputs[0] = simplify_labels(call, inputs[0], inputs[1], output);
        inputs[0] = multiply_labelled(call, inputs[0], inputs[1], output);
    }
    return arrange_output(call, inputs[0], output);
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
    {"tf.Cross", lower_cross_product},
    {"tf.Einsum tf.XlaEinsum", lower_einsum},
    {"tf.MatMul tf.BatchMatMul tf.BatchMatMulV2 tf.BatchMatMulV3 tfl.batch_matmul", lower_matrix_product, BY_ROW},
    {"tfl.fully_connected", lower_fully_connected, BY_ROW | ACTIVATED},
    {NULL},
};
