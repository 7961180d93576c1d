/* Writing and combining entries by index: scatters, segments and counts. */
#include <math.h>

#include "pass/array/family.h"
#include "pass/array/rows.h"
#include "pass/general/match.h"

/* Variants beside the combiners. */
enum { SEGMENT_MEAN = -1, SEGMENT_ROOT_MEAN = -2 };

Value *scatter_entries(const Call *call, OpKind combiner, Value *x, Value *indices, Value *updates)
{
    Context *cx = call->cx;
    Dims listed = value_shape(indices), whole = value_shape(x);
    EXPECT(call, listed.count && listed.at[listed.count - 1] <= whole.count && type_is_integer(indices->type),
           "has indices of type %s for an operand of rank %d", type_text(cx, indices->type), whole.count);
    int depth = (int)listed.at[listed.count - 1], outer = listed.count - 1;
    Dims shape = dims_join(call->scratch, dims_part(listed, 0, outer), dims_part(whole, depth, whole.count));
    updates = value_rank(updates) ? updates : broadcast_to_shape(call, updates, shape);
    expect_same_shape(call, value_shape(updates), shape);
    if (!dims_product(shape) || !dims_product(whole))
        return x;
    const Attribute *indexed = axes_attribute(cx, dims_range(call->scratch, 0, depth));
    Dims window = dims_range(call->scratch, outer, whole.count - depth);
    const Attribute *numbers = attribute_record(
        cx, "stablehlo.scatter",
        FIELDS({"update_window_dims", axes_attribute(cx, window)}, {"inserted_window_dims", indexed},
               {"scatter_dims_to_operand_dims", indexed}, {"index_vector_dim", attribute_i64(cx, outer)}));
    Op *op = build_op(call->builder, OP_SCATTER, VALUES(x, indices, updates), TYPES(x->type),
                      attribute_dictionary(cx, FIELDS({"scatter_dimension_numbers", numbers})), 1);
    if (combiner != OP_UNREGISTERED) {
        build_combiner(call->builder, op, combiner);
        return op_result(op);
    }
    const Type *scalar = tensor_of(call, NO_DIMS, x->type->element);
    Builder inner = builder_at_end(call->builder, build_block(call->builder, op, 0, TYPES(scalar, scalar)));
    build_return(&inner, VALUES(inner.block->arguments.at[1]));
    return op_result(op);
}

Value *scatter_rows(const Call *call, OpKind combiner, Value *x, Value *rows, Value *updates)
{
    Dims shape = checked_shape(call, dims_inserted(call->scratch, value_shape(rows), value_rank(rows), 1));
    return scatter_entries(call, combiner, x, build_reshape(call->builder, rows, shape), updates);
}

/* Those past the bound point nowhere. */
static Value *indices_in_use(const Call *call, int index)
{
    const Type *element = index_operand(call, index)->type->element;
    return masked_operand(call, index, build_identity(call->builder, OP_MINIMUM, element));
}

/* Operand `index` lists places, and operand `updates` has an entry for each. */
static void pair_with_places(const Call *call, int index, int updates)
{
    pair_operands(call, index, updates, value_rank(operand_of_rank(call, index, 1, MAX_RANK)) - 1);
}

static Value *scatter_checked(const Call *call, OpKind combiner, Value *x, int index, Value *updates)
{
    Dims listed = value_shape(operand_of_rank(call, index, 1, MAX_RANK));
    int64_t depth = listed.at[listed.count - 1];
    EXPECT(call, depth <= value_rank(x), "indexes %" PRId64 " axes of %d", depth, value_rank(x));
    checked_indices(call, index, dims_part(value_shape(x), 0, (int)depth));
    return scatter_entries(call, combiner, x, indices_in_use(call, index), updates);
}

static Value *lower_scatter_nd(Call *call)
{
    pair_with_places(call, 0, 1);
    Value *updates = operand(call, 1);
    return scatter_checked(call, OP_ADD, zeros_of(call, constant_shape(call, 2), updates->type->element), 0, updates);
}

static Value *lower_tensor_scatter(Call *call)
{
    /* Entries may be as long as those of the tensor that they go into. */
    if (!call->bounds[0].size || call->bounds[2].axis < value_rank(operand(call, 1)) - 1)
        pair_with_places(call, 1, 2);
    Value *result = scatter_checked(call, call->lowering->variant, operand(call, 0), 1, operand(call, 2));
    return build_bounded(call, result, call->bounds[0]);
}

static Value *lower_sparse_to_dense(Call *call)
{
    pair_operands(call, 0, 2, 1);
    Value *indices = indices_in_use(call, 0), *values = operand(call, 2);
    Value *dense = broadcast_to_shape(call, scalar_operand(call, 3), constant_shape(call, 1));
    if (value_rank(indices) < 2)
        return scatter_rows(call, OP_UNREGISTERED, dense, indices, values);
    return scatter_checked(call, OP_UNREGISTERED, dense, 0, values);
}

/* `variant` is a combiner or a mean. Segments that get no row hold `empty`, if given. */
static Value *combine_segments(const Call *call, int variant, Value *data, Value *segments, int64_t count, Value *empty)
{
    OpKind combiner = variant < 0 ? OP_ADD : (OpKind)variant;
    const Type *element = data->type->element;
    EXPECT(call, value_rank(segments) <= value_rank(data), "has segment numbers of a higher rank than its data");
    Dims shape =
        dims_inserted(call->scratch, dims_part(value_shape(data), value_rank(segments), value_rank(data)), 0, count);
    Value *start = broadcast_to_shape(call, build_identity(call->builder, combiner, element), shape);
    Term totals = term(call->builder, scatter_rows(call, combiner, start, segments, data));
    if (variant >= 0 && !empty)
        return totals.value;
    Value *one = build_scalar(call->builder, type_i32(call->cx), 1);
    Value *tally = scatter_rows(call, OP_ADD, zeros_of(call, DIMS(count), type_i32(call->cx)), segments, one);
    Term sizes = term(call->builder, broadcast_along(call, tally, shape, 0));
    if (variant >= 0) {
        Term filler = spread_like(call, empty, totals);
        return choose(is_zero(sizes), filler, totals).value;
    }
    sizes = term_cast_to(maximum(sizes, number(1)), element);
    return divide(totals, variant == SEGMENT_MEAN ? sizes : square_root(sizes)).value;
}

static Value *lower_unsorted_segments(Call *call)
{
    pair_operands(call, 0, 1, value_rank(operand(call, 1)));
    Value *data = operand(call, 0), *empty = NULL;
    const Type *element = data->type->element;
    int variant = call->lowering->variant;
    if (type_is_float(element) && (variant == OP_MINIMUM || variant == OP_MAXIMUM)) {
        uint64_t largest = float_encode(element->float_kind, INFINITY) - 1; /* just below infinity */
        empty = build_scalar(call->builder, element,
                             float_decode(element->float_kind, largest) * (variant == OP_MINIMUM ? 1 : -1));
    }
    Bound bound;
    Dims count = bounded_shape(call, 2, &bound);
    EXPECT(call, count.count == 1, "needs one number of segments");
    return build_bounded(call, combine_segments(call, variant, data, indices_in_use(call, 1), count.at[0], empty),
                         bound);
}

/* There are as many segments as the last number says. Unless that is known, there is room for one to each row. */
static Value *combine_sorted_segments(const Call *call, Value *data, int index)
{
    Value *listed = operand_of_rank(call, index, 1, 1), *segments = indices_in_use(call, index);
    int variant = call->lowering->variant;
    int64_t room = value_shape(listed).at[0];
    Bound bound = {0};
    if (call->operands.count > 3) {
        room = constant_integer(call, 3);
    } else if (known_elements(listed) && !call->bounds[index].size) {
        room = room ? min64(trace_entry(call, listed, room - 1).offset, INT32_MAX) + 1 : 0;
    } else {
        Value *in_use = masked_operand(call, index, build_scalar(call->builder, listed->type->element, -1));
        Term last =
            term_cast_to(term(call->builder, reduce_over(call, OP_MAXIMUM, in_use, DIMS(0))), type_i32(call->cx));
        assert_at_run(call, less(last, number((double)room)), "has more segments than rows, which is not supported");
        bound.size = minimum(add(maximum(last, number(-1)), number(1)), number((double)room)).value;
    }
    bool extreme = variant == OP_MINIMUM || variant == OP_MAXIMUM;
    Value *empty = extreme ? build_zero(call->builder, data->type->element) : NULL;
    return build_bounded(call, combine_segments(call, variant, data, segments, room, empty), bound);
}

static Value *lower_segments(Call *call)
{
    pair_operands(call, 0, 1, 1);
    return combine_sorted_segments(call, operand(call, 0), 1);
}

static Value *lower_sparse_segments(Call *call)
{
    pair_operands(call, 1, 2, 1);
    if (call->bounds[0].axis > 0)
        expect_unbounded(call, 0, -1);
    Value *data = operand_of_rank(call, 0, 1, MAX_RANK);
    Value *rows = checked_indices(call, 1, DIMS(value_shape(data).at[0]));
    return combine_sorted_segments(call, take_along(call, data, 0, rows, 0), 2);
}

/* The operands are the sparse matrix's indices, values and shape, and the dense matrix. */
static Value *lower_sparse_product(Call *call)
{
    Builder *builder = call->builder;
    pair_operands(call, 0, 1, 1);
    expect_unbounded(call, 3, -1);
    Value *dense = operand_of_rank(call, 3, 2, 2);
    if (integer_attribute(call, "adjoint_b", 0))
        dense = build_transpose(builder, dense, DIMS(1, 0));
    int turned = integer_attribute(call, "adjoint_a", 0) != 0;
    Dims shape = constant_shape(call, 2), listed = value_shape(operand_of_rank(call, 1, 1, 1));
    EXPECT(call, shape.count == 2 && shape.at[!turned] == value_shape(dense).at[0], "cannot multiply %s by %s",
           dims_text(call->scratch, shape), dims_text(call->scratch, value_shape(dense)));
    expect_same_shape(call, value_shape(operand(call, 0)), DIMS(listed.at[0], 2));
    checked_indices(call, 0, shape);
    Value *indices = indices_in_use(call, 0), *columns[2];
    for (int i = 0; i < 2; i++)
        columns[i] = build_reshape(builder, slice_along(call, indices, 1, i, i + 1), listed);
    Value *rows = take_along(call, dense, 0, columns[!turned], 0);
    rows =
        build_binary(builder, OP_MULTIPLY, rows, broadcast_along(call, float_operand(call, 1), value_shape(rows), 0));
    return combine_segments(call, OP_ADD, rows, columns[turned], shape.at[turned], NULL);
}

/* The variant says that each row of a matrix is counted by itself. */
static Value *lower_bin_count(Call *call)
{
    Builder *builder = call->builder;
    if (type_element_count(operand(call, 2)->type))
        pair_operands(call, 0, 2, MAX_RANK);
    Value *values = indices_in_use(call, 0), *weights = operand(call, 2);
    const Type *element = weights->type->element;
    bool binary = integer_attribute(call, "binary_output", 0);
    if (binary || !type_element_count(weights->type))
        weights = build_scalar(builder, element, 1);
    OpKind combiner = binary ? OP_UNREGISTERED : OP_ADD;
    Bound bound;
    Dims bins = bounded_shape(call, 1, &bound);
    EXPECT(call, bins.count == 1, "needs one number of bins");
    if (!call->lowering->variant || value_rank(values) != 2)
        return build_bounded(call, scatter_rows(call, combiner, zeros_of(call, bins, element), values, weights), bound);
    expect_unbounded(call, 0, -1);
    Dims shape = dims_inserted(call->scratch, value_shape(values), 2, 1);
    Value *rows = term_cast_to(positions_along(call, shape, 0), values->type->element).value;
    Value *places = build_concatenate(builder, VALUES(rows, build_reshape(builder, values, shape)), 2);
    Value *counts =
        scatter_entries(call, combiner, zeros_of(call, DIMS(shape.at[0], bins.at[0]), element), places, weights);
    return build_bounded(call, counts, (Bound){bound.size, 1});
}

static Value *lower_invert_permutation(Call *call)
{
    Dims shape = value_shape(operand_of_rank(call, 0, 1, 1));
    Value *order = checked_indices(call, 0, shape);
    Value *places = term_cast_to(positions_along(call, shape, 0), order->type->element).value;
    return scatter_rows(call, OP_UNREGISTERED, places, order, places);
}

/* Indices that are not constants are taken to name each row once, as those from a partition do. */
static int64_t stitched_row_count(const Call *call, int parts)
{
    int64_t rows = 0;
    for (int i = 0; i < parts; i++) {
        if (!known_elements(operand(call, i))) {
            EXPECT(call, call->bounds[i].size, "needs operand %d to follow from constants and shapes", i);
            rows = max64(rows, type_element_count(operand(call, i)->type));
            continue;
        }
        Dims listed = constant_integers(call, i);
        for (int j = 0; j < listed.count; j++)
            rows = max64(rows, min64(listed.at[j], INT32_MAX) + 1);
    }
    return rows;
}

static Value *lower_stitch(Call *call)
{
    int parts = call->operands.count / 2;
    for (int i = 0; i < parts; i++)
        pair_operands(call, i, parts + i, value_rank(operand(call, i)));
    Value *first = operand(call, parts);
    Dims rest = dims_part(value_shape(first), value_rank(operand(call, 0)), value_rank(first));
    int64_t rows = stitched_row_count(call, parts);
    Value *merged = zeros_of(call, dims_inserted(call->scratch, rest, 0, rows), first->type->element);
    for (int i = 0; i < parts; i++) {
        checked_indices(call, i, DIMS(rows));
        merged = scatter_rows(call, OP_UNREGISTERED, merged, indices_in_use(call, i), operand(call, parts + i));
    }
    return merged;
}

static Value *lower_row_update(Call *call)
{
    Value *x = operand_of_rank(call, 0, 1, MAX_RANK);
    Value *rows = checked_indices(call, 1, DIMS(value_shape(x).at[0]));
    return scatter_rows(call, call->lowering->variant, x, rows, operand(call, 2));
}

/* Values outside the range count for the bin at that end. */
static Value *lower_histogram(Call *call)
{
    Builder *builder = call->builder;
    const Type *f64 = type_float(call->cx, FLOAT_F64), *element = result_element(call, 0);
    int64_t bins = constant_integer(call, 2);
    EXPECT(call, bins > 0, "needs a positive number of bins");
    expect_same_shape(call, value_shape(operand(call, 1)), DIMS(2));
    Term x = operand_term(call, 0), ends[2];
    for (int i = 0; i < 2; i++)
        ends[i] = term(builder, build_reshape(builder, slice_along(call, operand(call, 1), 0, i, i + 1), NO_DIMS));
    assert_at_run(call, less(ends[0], ends[1]), "needs a range that starts below its end");
    Term step = divide(term_cast_to(subtract(ends[1], ends[0]), f64), number((double)bins));
    Term low = spread_like(call, ends[0].value, x);
    Term place = divide(term_cast_to(subtract(maximum(x, low), low), f64), spread_like(call, step.value, x));
    place = term_cast_to(minimum(place, number((double)(bins - 1))), type_i32(call->cx));
    return scatter_rows(call, OP_ADD, zeros_of(call, DIMS(bins), element), place.value,
                        build_scalar(builder, element, 1));
}

const Lowering SCATTER_LOWERINGS[] = {
#include "dialect/array/scatter.def"
    {NULL},
};
