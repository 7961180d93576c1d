/* The rules of the ops that make shapes and rearrange elements. */
#include "pass/bounds/padded.h"
#include "pass/general/static_form.h"

Status pad_set_size(Padder *padder, Padded *in, Padded *out)
{
    int64_t axis = op_integer(padder->op, "dimension", 0);
    int64_t declared = extent_limit(type_extents(padder->builder.scratch, op_result(padder->op)->type).at[axis]);
    int64_t bound = declared > INT32_MAX ? bound_of(in, axis) : declared;
    Term size = as_size(padder, in[1].buffer);
    expect_within(padder, size, size_constant(padder, bound));
    *out = (Padded){resize_buffer(padder, in->buffer, axis, bound), in->sizes};
    out->sizes[axis] = size.value;
    return STATUS_OK;
}

Status pad_get_size(Padder *padder, Padded *in, Padded *out)
{
    Builder *builder = &padder->builder;
    int64_t axis = op_integer(padder->op, "dimension", 0);
    Value *size = size_of(padder, in, axis).value;
    map_put(builder->scratch, &padder->bounds, size, &value_shape(in->buffer).at[axis]);
    out->buffer = build_convert(builder, size, op_result(padder->op)->type->element);
    return STATUS_OK;
}

Status pad_iota(Padder *padder, Padded *in, Padded *out)
{
    Dims bounds;
    TRY(read_shape(padder, in->buffer, -1, out, &bounds));
    const Type *type = type_tensor(padder->builder.cx, bounds, op_result(padder->op)->type->element);
    out->buffer = build_iota(&padder->builder, type, op_integer(padder->op, "iota_dimension", 0));
    return STATUS_OK;
}

/* Only the run tells whether the axis has the result's size or is repeated. */
static void stretch_axis(Padder *padder, Padded *x, int axis, Term size, int64_t bound)
{
    Builder *builder = &padder->builder;
    Term own = size_of(padder, x, axis);
    x->buffer = resize_buffer(padder, x->buffer, axis, bound);
    if (own.value == size.value || bound == 0)
        return;
    Term is_one = equal(own, number(1));
    expect_at_run_time(padder, either(is_one, equal(own, size)), "cannot broadcast the size {0} to {1}", own, size);
    Value *repeated = build_broadcast(builder, build_prefix(builder, x->buffer, axis, 1), value_shape(x->buffer),
                                      all_axes(padder, x));
    x->buffer = build_select(builder, is_one.value, repeated, x->buffer);
}

Status pad_broadcast(Padder *padder, Padded *in, Padded *out)
{
    const Op *op = padder->op;
    Dims axes = op_dims(op, "broadcast_dimensions");
    Dims bounds = dims_copy(padder->builder.scratch, value_shape(op_result(op)));
    if (op->kind == OP_DYNAMIC_BROADCAST_IN_DIM)
        TRY(read_shape(padder, in[1].buffer, -1, out, &bounds));
    for (int i = 0; i < axes.count; i++) {
        int64_t *bound = &bounds.at[axes.at[i]];
        Value **size = &out->sizes[axes.at[i]];
        if (*bound == DYNAMIC) {
            *bound = bound_of(in, i);
            *size = in->sizes[i];
        } else if (in->sizes[i] || (*size && bound_of(in, i) != 1)) {
            stretch_axis(padder, in, i, *size ? term(&padder->builder, *size) : size_constant(padder, *bound), *bound);
        } else if (bound_of(in, i) != 1) {
            TRY(fix_size(padder, in, i, *bound));
        }
    }
    if (dims_contain(bounds, DYNAMIC))
        return refuse_open_result(padder, op_result(op)->type);
    out->buffer = build_broadcast(&padder->builder, in->buffer, bounds, axes);
    return STATUS_OK;
}

/* Whether the elements lie without gaps at the start of the buffer. */
static bool is_dense(Dims bounds, Value *const *sizes)
{
    int64_t outer = 1;
    for (int axis = 0; axis < bounds.count; outer *= bounds.at[axis++])
        if (sizes[axis] && outer > 1)
            return false;
    return true;
}

static Term spread_size(Term size, Dims shape)
{
    Value *narrow = build_convert(size.builder, size.value, type_i32(size.builder->cx));
    return term(size.builder, build_broadcast(size.builder, narrow, shape, NO_DIMS));
}

/* For each element of a buffer of shape `bounds`: where in the buffer of `x` the one with its row-major rank lies. */
static Value *reshaping_positions(Padder *padder, const Padded *x, Dims bounds, Value *const *sizes)
{
    Builder *builder = &padder->builder;
    Term rest = spread_size(size_constant(padder, 0), bounds), position = rest;
    for (int axis = 0; axis < bounds.count; axis++) {
        Term size = sizes[axis] ? term(builder, sizes[axis]) : size_constant(padder, bounds.at[axis]);
        rest =
            add(multiply(rest, spread_size(size, bounds)), term(builder, build_iota(builder, rest.value->type, axis)));
    }
    if (is_dense(value_shape(x->buffer), x->sizes))
        return rest.value;
    Dims strides = dims_strides(builder->scratch, value_shape(x->buffer));
    for (int axis = padded_rank(x) - 1; axis >= 0; axis--) {
        Term size = spread_size(size_of(padder, x, axis), bounds), outer = divide(rest, size);
        position = add(position, multiply(subtract(rest, multiply(outer, size)), number((double)strides.at[axis])));
        rest = outer;
    }
    return position.value;
}

static Value *take_elements(Builder *builder, Value *vector, Value *positions)
{
    Context *cx = builder->cx;
    const Attribute *first = attribute_dims(cx, DIMS(0));
    const Attribute *numbers = attribute_record(cx, "stablehlo.gather",
                                                FIELDS({"collapsed_slice_dims", first}, {"start_index_map", first},
                                                       {"index_vector_dim", attribute_i64(cx, value_rank(positions))}));
    return build_value(
        builder, OP_GATHER, VALUES(vector, positions), type_with_element(cx, positions->type, vector->type->element),
        attribute_dictionary(cx, FIELDS({"dimension_numbers", numbers}, {"slice_sizes", attribute_dims(cx, DIMS(1))})));
}

Status pad_reshape(Padder *padder, Padded *in, Padded *out)
{
    Builder *builder = &padder->builder;
    int64_t most = type_element_count(in->buffer->type);
    Dims bounds = dims_copy(builder->scratch, value_shape(op_result(padder->op)));
    int open = dims_find(bounds, DYNAMIC);
    if (padder->op->kind == OP_DYNAMIC_RESHAPE) {
        TRY(read_shape(padder, in[1].buffer, most, out, &bounds));
    } else if (open >= 0) {
        bounds.at[open] = 1;
        int64_t others = max64(dims_product(bounds), 1);
        bounds.at[open] = most / others;
        out->sizes[open] = divide(element_count(padder, in), size_constant(padder, others)).value;
    }

    Value *flat = build_reshape(builder, in->buffer, DIMS(most));
    if (most == 0 || (is_dense(value_shape(in->buffer), in->sizes) && is_dense(bounds, out->sizes)))
        out->buffer = build_reshape(builder, resize_buffer(padder, flat, 0, dims_product(bounds)), bounds);
    else
        out->buffer = take_elements(builder, flat, reshaping_positions(padder, in, bounds, out->sizes));
    Term before = element_count(padder, in), after = element_count(padder, out);
    expect_at_run_time(padder, equal(before, after), "cannot make {1} elements of {0}", before, after);
    return STATUS_OK;
}

Status pad_transpose(Padder *padder, Padded *in, Padded *out)
{
    Dims permutation = op_dims(padder->op, "permutation");
    for (int axis = 0; axis < permutation.count; axis++)
        out->sizes[axis] = in->sizes[permutation.at[axis]];
    return STATUS_OK;
}

Status pad_reverse(Padder *padder, Padded *in, Padded *out)
{
    Dims axes = op_dims(padder->op, "dimensions");
    *out = (Padded){build_reverse(&padder->builder, in->buffer, axes), in->sizes};
    for (int i = 0; i < axes.count; i++) {
        int64_t axis = axes.at[i], bound = bound_of(in, axis);
        if (in->sizes[axis])
            out->buffer = shift_buffer(padder, out->buffer, axis,
                                       subtract(size_constant(padder, bound), size_of(padder, in, axis)), bound);
    }
    return STATUS_OK;
}

/* The old padding, once it holds the op's value, serves as the high edge. */
Status pad_pad(Padder *padder, Padded *in, Padded *out)
{
    const Op *op = padder->op;
    in->buffer = mask_padding(padder, in, all_axes(padder, in), in[1].buffer);
    TRY(build_on_buffers(padder, in, 2, out));
    for (int axis = 0; axis < padded_rank(in); axis++) {
        if (!in->sizes[axis])
            continue;
        Term size = size_of(padder, in, axis), gaps = maximum(subtract(size, number(1)), number(0));
        size = add(size, multiply(gaps, size_constant(padder, op_dims(op, "interior_padding").at[axis])));
        size = add(add(size, size_constant(padder, op_dims(op, "edge_padding_low").at[axis])),
                   size_constant(padder, op_dims(op, "edge_padding_high").at[axis]));
        expect_within(padder, size, size_constant(padder, bound_of(out, axis)));
        out->sizes[axis] = size.value;
    }
    return STATUS_OK;
}

/* Each part is written where the one before it ends, over that one's padding. */
Status pad_concatenate(Padder *padder, Padded *in, Padded *out)
{
    Builder *builder = &padder->builder;
    int count = padder->op->operands.count, rank = padded_rank(in);
    int64_t axis = op_integer(padder->op, "dimension", 0), bound = 0;
    TRY(match_shapes(padder, in, count, dims_complement(builder->scratch, rank, DIMS(axis))));
    bool has_gaps = false;
    for (int i = 0; i < count; i++) {
        bound += bound_of(&in[i], axis);
        has_gaps |= in[i].sizes[axis] != NULL;
    }
    out->sizes = in->sizes;
    if (!has_gaps)
        return STATUS_OK;

    Term end = size_of(padder, in, axis);
    out->buffer = resize_buffer(padder, in->buffer, axis, bound);
    for (int i = 1; i < count; i++) {
        Values start = build_start_indices(builder, end.value, DIMS(axis), rank);
        out->buffer = build_dynamic_update_slice(builder, out->buffer, in[i].buffer, start);
        end = add(end, size_of(padder, &in[i], axis));
    }
    out->sizes[axis] = end.value;
    return STATUS_OK;
}
