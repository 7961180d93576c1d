/* The rules of the ops that read and write windows. Starts are clamped to the run-time size, not to the buffer's. */
#include <math.h>

#include "dialect/stablehlo/dimensions.h"
#include "pass/bounds/padded.h"
#include "pass/general/match.h"
#include "pass/general/static_form.h"

Status pad_slice(Padder *padder, Padded *in, Padded *out)
{
    (void)out;
    Dims limits = op_dims(padder->op, "limit_indices");
    for (int axis = 0; axis < limits.count; axis++)
        if (in->sizes[axis])
            expect_within(padder, size_constant(padder, limits.at[axis]), size_of(padder, in, axis));
    return STATUS_OK;
}

/* Moves a window inside the axis, which it must fit. */
static Term clamp_start(Padder *padder, const Padded *x, int axis, Term start, Term length)
{
    Term size = size_of(padder, x, axis);
    expect_within(padder, length, size);
    return maximum(minimum(start, subtract(size, length)), number(0));
}

Status pad_real_dynamic_slice(Padder *padder, Padded *in, Padded *out)
{
    Builder *builder = &padder->builder;
    Dims strides;
    if (!known_integers(builder->scratch, in[3].buffer, &strides))
        return refuse_open_result(padder, op_result(padder->op)->type);
    Value *buffer = in->buffer;
    for (int axis = 0; axis < strides.count; axis++) {
        if (strides.at[axis] < 1)
            return op_error(builder->cx, padder->op, "has the stride %" PRId64 "; expected at least 1",
                            strides.at[axis]);
        ListedSize start = listed_size(padder, in[1].buffer, axis), limit = listed_size(padder, in[2].buffer, axis);
        bool from_zero = start.least == 0 && start.most == 0;
        int64_t bound = (int64_t)fmax(fmin(limit.most - start.least, (double)bound_of(in, axis)), 0);
        Term length = from_zero ? limit.size : subtract(limit.size, start.size);
        Term first = clamp_start(padder, in, axis, start.size, length);
        buffer =
            from_zero ? resize_buffer(padder, buffer, axis, bound) : shift_buffer(padder, buffer, axis, first, bound);
        Term stride = size_constant(padder, min64(strides.at[axis], bound + 1));
        if (start.least != start.most || limit.least != limit.most)
            out->sizes[axis] =
                (strides.at[axis] == 1 ? length : divide(add(length, subtract(stride, number(1))), stride)).value;
    }
    out->buffer = build_slice(builder, buffer, dims_new(builder->scratch, strides.count), value_shape(buffer), strides);
    return STATUS_OK;
}

Status pad_dynamic_slice(Padder *padder, Padded *in, Padded *out)
{
    (void)out;
    Dims lengths = op_dims(padder->op, "slice_sizes");
    for (int axis = 0; axis < lengths.count; axis++) {
        Value **start = &in[1 + axis].buffer;
        *start = clamp_start(padder, in, axis, as_size(padder, *start), size_constant(padder, lengths.at[axis])).value;
    }
    return STATUS_OK;
}

/* The update's padding is filled with what it would overwrite, and gets room to stick out. */
Status pad_dynamic_update_slice(Padder *padder, Padded *in, Padded *out)
{
    Builder *builder = &padder->builder;
    const Padded *update = &in[1];
    Values start = values_new(builder, padded_rank(in));
    Value *buffer = in->buffer;
    for (int axis = 0; axis < start.count; axis++) {
        start.at[axis] =
            clamp_start(padder, in, axis, as_size(padder, in[2 + axis].buffer), size_of(padder, update, axis)).value;
        if (update->sizes[axis] || bound_of(update, axis) > bound_of(in, axis))
            buffer = resize_buffer(padder, buffer, axis, bound_of(in, axis) + bound_of(update, axis));
    }
    Value *old = build_dynamic_slice(builder, buffer, start, value_shape(update->buffer));
    Value *window = mask_padding(padder, update, all_axes(padder, update), old);
    buffer = build_dynamic_update_slice(builder, buffer, window, start);
    for (int axis = 0; axis < start.count; axis++)
        buffer = resize_buffer(padder, buffer, axis, bound_of(in, axis));
    *out = (Padded){buffer, in->sizes};
    return STATUS_OK;
}

/* How the axes of a gather's result, or of a scatter's updates, answer to those of the indices and the operand. */
typedef struct {
    IndexingDimensions numbers;
    Dims batch, indices_batch, operand_window;
} Indexing;

static Status read_indexing(Padder *padder, Padded *operand, Padded *indices, int rank, Indexing *indexing)
{
    Arena *scratch = padder->builder.scratch;
    IndexingDimensions numbers = indexing_dimensions(padder->op);
    *indexing = (Indexing){numbers, dims_complement(scratch, rank, numbers.window),
                           dims_complement(scratch, padded_rank(indices), DIMS(numbers.index_vector_dimension)),
                           dims_complement(scratch, padded_rank(operand),
                                           dims_join(scratch, numbers.collapsed, numbers.operand_batching))};
    if (numbers.index_vector_dimension < padded_rank(indices))
        TRY(fix_size(padder, indices, numbers.index_vector_dimension, numbers.index_map.count));
    for (int i = 0; i < numbers.operand_batching.count; i++)
        TRY(match_sizes(padder, operand, numbers.operand_batching.at[i], indices, numbers.indices_batching.at[i]));
    /* Whatever the padding holds keeps no such promise. */
    op_set_attribute(padder->builder.cx, padder->op, "indices_are_sorted", NULL);
    op_set_attribute(padder->builder.cx, padder->op, "unique_indices", NULL);
    return STATUS_OK;
}

static void clamp_indices(Padder *padder, const Padded *operand, Padded *indices, IndexingDimensions numbers,
                          const Term *lengths)
{
    Builder *builder = &padder->builder;
    if (indices->buffer->type->element->bits < 32)
        indices->buffer = build_convert(builder, indices->buffer, type_i32(builder->cx));
    Values limits = values_new(builder, numbers.index_map.count);
    for (int i = 0; i < limits.count; i++) {
        int64_t axis = numbers.index_map.at[i];
        Term limit = subtract(size_of(padder, operand, axis), lengths[axis]);
        limits.at[i] = build_reshape(builder, term_cast_to(limit, indices->buffer->type->element).value, DIMS(1));
    }
    bool is_listed = numbers.index_vector_dimension < padded_rank(indices);
    Value *limit = is_listed ? build_concatenate(builder, limits, 0) : build_reshape(builder, limits.at[0], NO_DIMS);
    limit = build_broadcast(builder, limit, value_shape(indices->buffer),
                            (Dims){&numbers.index_vector_dimension, is_listed});
    indices->buffer = build_binary(builder, OP_MINIMUM, indices->buffer, limit);
}

/* A dynamic_gather may take a slice of run-time size along an axis that the indices do not move on. */
static Status read_slice_sizes(Padder *padder, const Padded *in, Indexing indexing, Term *lengths, Padded *out)
{
    Builder *builder = &padder->builder;
    Dims sizes = op_dims(padder->op, "slice_sizes");
    if (padder->op->kind == OP_GATHER) {
        for (int axis = 0; axis < sizes.count; axis++)
            lengths[axis] = size_constant(padder, sizes.at[axis]);
        return STATUS_OK;
    }
    sizes = dims_new(builder->scratch, padded_rank(in));
    for (int axis = 0; axis < sizes.count; axis++) {
        ListedSize listed = listed_size(padder, in[2].buffer, axis);
        int place = dims_find(indexing.operand_window, axis);
        lengths[axis] = listed.size;
        sizes.at[axis] = (int64_t)fmax(fmin(listed.most, (double)bound_of(in, axis)), 0);
        if (listed.least == listed.most)
            continue;
        if (place < 0 || dims_contain(indexing.numbers.index_map, axis))
            return refuse_open_result(padder, op_result(padder->op)->type);
        out->sizes[indexing.numbers.window.at[place]] = listed.size.value;
    }
    op_set_attribute(builder->cx, padder->op, "slice_sizes", attribute_dims(builder->cx, sizes));
    return STATUS_OK;
}

Status pad_gather(Padder *padder, Padded *in, Padded *out)
{
    Builder *builder = &padder->builder;
    Padded *indices = &in[1];
    Indexing indexing;
    Term *lengths = NEW_ARRAY(builder->scratch, Term, padded_rank(in));
    int rank = value_rank(op_result(padder->op));
    TRY(read_indexing(padder, in, indices, rank, &indexing));
    TRY(read_slice_sizes(padder, in, indexing, lengths, out));
    for (int axis = 0; axis < padded_rank(in); axis++) {
        Term size = size_of(padder, in, axis), fits = less_equal(lengths[axis], size);
        expect_at_run_time(
            padder,
            either(both(fits, greater_equal(lengths[axis], number(0))), is_zero(element_count(padder, indices))),
            "takes slices of size {0} from a size of {1}", lengths[axis], size);
    }
    if (is_padded(in) && indexing.numbers.index_map.count)
        clamp_indices(padder, in, indices, indexing.numbers, lengths);
    for (int i = 0; i < indexing.batch.count; i++)
        out->sizes[indexing.batch.at[i]] = indices->sizes[indexing.indices_batch.at[i]];

    const Type *type =
        type_tensor(builder->cx, dims_filled(builder->scratch, rank, DYNAMIC), op_result(padder->op)->type->element);
    out->buffer = build_value(builder, OP_GATHER, VALUES(in->buffer, indices->buffer), type, padder->op->attributes);
    return refine_results(builder->cx, builder->scratch, out->buffer->op);
}

/* The padding of the indices points outside. Updates that miss the operand land in its padding. */
Status pad_scatter(Padder *padder, Padded *in, Padded *out)
{
    Builder *builder = &padder->builder;
    int count = padder->op->results.count;
    Padded *indices = &in[count], *updates = indices + 1;
    Indexing indexing;
    /* Sizes pass from the updates to the indices to the operands, and back. */
    for (int round = 0; round < 3; round++) {
        TRY(match_shapes(padder, in, count, all_axes(padder, in)));
        TRY(match_shapes(padder, updates, count, all_axes(padder, updates)));
        TRY(read_indexing(padder, in, indices, padded_rank(updates), &indexing));
        for (int i = 0; i < indexing.batch.count; i++)
            TRY(match_sizes(padder, indices, indexing.indices_batch.at[i], updates, indexing.batch.at[i]));
        for (int i = 0; i < indexing.operand_window.count; i++) {
            int64_t axis = indexing.operand_window.at[i], window = indexing.numbers.window.at[i];
            if (!in->sizes[axis] || dims_contain(indexing.numbers.index_map, axis))
                TRY(refuse_padded(padder, updates, window, "a window, unless it spans an axis of the operand"));
            if (updates->sizes[window])
                TRY(match_sizes(padder, in, axis, updates, window));
        }
    }
    for (int axis = 0; !indexing.numbers.index_map.count && axis < padded_rank(indices); axis++)
        TRY(refuse_padded(padder, indices, axis, "indices that are empty"));
    if (is_padded(indices)) {
        Term outside = size_constant(padder, INT32_MIN);
        indices->buffer = build_convert(builder, indices->buffer, term_element(outside));
        indices->buffer = mask_padding(padder, indices, all_axes(padder, indices), outside.value);
    }
    for (int i = 0; i < count; i++)
        out[i].sizes = in[i].sizes;
    return STATUS_OK;
}
